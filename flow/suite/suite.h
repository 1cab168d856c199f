/* Runs many flows as tests: see docs/reference/testing.md. */
#pragma once

#include "flow/flow.h"

/* Finds the tests in files and folders. *out gets [{file, name, serve?, login?, options?}], sorted
 * within each folder. filter, which may be NULL, is a pattern for names and paths. Of `shards`,
 * only those of `shard`, from 1, are kept. */
tw_status tw_suite_find(tw_op *op, const char *const *paths, int count, const char *filter,
                        int shard, int shards, cJSON **out);

typedef struct {
    const char *path;
    tw_browser *browser;
    const tw_config *config;
    tw_flow_options options;
    const cJSON *storage; /* from the login, or NULL */
} tw_test_attempt;

typedef struct {
    const tw_config *config;
    int jobs, repeat, retries;
    /* Runs one flow in an isolated context, on any thread, and ends as tw_agent_replay() does. With
     * options.login_only, *storage gets the context's. */
    tw_status (*play)(tw_op *op, void *user, const tw_test_attempt *attempt, cJSON **result,
                      cJSON **storage);
    /* Sees each outcome as it comes, one at a time, and may add to it. */
    void (*report)(void *user, cJSON *outcome);
    void *user;
} tw_suite_options;

/* *out gets {success, passed, flaky, failed, ms, tests: [{name, file, status, attempts, ms, text,
 * run_id?, failure?, values?}]}. A status is passed, flaky, failed, or error for a test that could
 * not run; the text and run of a flaky one are its last failure's. *out is set after an
 * interruption too. */
tw_status tw_suite_run(tw_op *op, const cJSON *tests, const tw_suite_options *options, cJSON **out);

void tw_suite_write_junit(tw_buf *out, const cJSON *summary);
void tw_suite_write_tap(tw_buf *out, const cJSON *summary);
