/* Runs jobs from many threads, each in a context of its own in a few shared browsers. */
#pragma once

#include "base/config.h"
#include "batch/throttle.h"

typedef struct tw_runner tw_runner;

/* Checks the options and starts the first browser. config and listener must outlive the runner. */
tw_status tw_runner_new(tw_op *op, const tw_config *config, int jobs,
                        const tw_batch_listener *listener, tw_runner **out);
void tw_runner_free(tw_runner *runner);

/* A job needs a place, of which there are fewer while the browser is starved. */
tw_throttle *tw_runner_throttle(tw_runner *runner);

typedef struct {
    const cJSON *job;
    const char *name; /* of its folder under option "workspace" */
    /* Called before a run's first action that could change something, unless the job is safe to
     * retry. If it fails, the action does not run. */
    tw_status (*before_acting)(tw_op *op, void *user, const char *run_id);
    void *user;

    atomic_bool committed; /* before_acting has succeeded */
    cJSON *result;
} tw_attempt;

/* Sets attempt->result however the job ends, unless memory runs out. The status is the run's. The
 * caller holds a place. */
tw_status tw_runner_run(tw_op *op, tw_runner *runner, tw_attempt *attempt);

/* Whether the job has what it needs, such as a key or a sound flow. Starts no browser. */
tw_status tw_runner_check(tw_op *op, const tw_config *config, const cJSON *job);

/* Whether running the job again can do no harm, given its result's `wrote`, which may be NULL. */
bool tw_may_run_again(bool safe_to_retry, const char *wrote);
bool tw_attempt_may_run_again(const tw_attempt *attempt);

/* A result for a job that never ran. NULL when memory runs out. */
cJSON *tw_failed_result(const char *stop_reason, const char *text);
/* For a job that was cut off after it had begun to act. run_id and worker may be NULL. */
cJSON *tw_interrupted_result(const char *run_id, const char *worker);

/* A model or a browser that fails this many jobs in a row would fail all the rest. */
enum { TW_MAX_OUTAGES = 5 };

static inline bool tw_is_outage(tw_status status)
{
    return status == TW_EMODEL || status == TW_EBROWSER;
}
