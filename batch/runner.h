/* Runs jobs from many threads, each in a context of its own in a few shared browsers. */
#pragma once

#include "base/config.h"

typedef struct tw_runner tw_runner;

/* Checks the options and starts the first browser. config must outlive the runner. */
tw_status tw_runner_new(tw_op *op, const tw_config *config, tw_runner **out);
void tw_runner_free(tw_runner *runner);

typedef struct {
    const cJSON *job;
    const char *name; /* of its folder under option "workspace" */
    /* Called before the first action that could change something, unless the job is safe to
     * retry. If it fails, the action does not run. */
    tw_status (*before_acting)(tw_op *op, void *user);
    void *user;

    atomic_bool committed; /* it has begun to act, and must not be run again */
    cJSON *result;
} tw_attempt;

/* Sets attempt->result however the job ends, unless memory runs out. The status is the run's. */
tw_status tw_runner_run(tw_op *op, tw_runner *runner, tw_attempt *attempt);

/* Whether the job has what it needs, such as a key or a sound flow. Starts no browser. */
tw_status tw_runner_check(tw_op *op, const tw_config *config, const cJSON *job);

/* A result for a job that has none of its own. NULL when memory runs out. */
cJSON *tw_failed_result(const char *stop_reason, const char *text);
/* For a job that was cut off after it had begun to act. run_id may be NULL. */
cJSON *tw_interrupted_result(const char *run_id);

/* A model or a browser that fails this many jobs in a row would fail all the rest. */
enum { TW_MAX_OUTAGES = 5 };

static inline bool tw_is_outage(tw_status status)
{
    return status == TW_EMODEL || status == TW_EBROWSER;
}
