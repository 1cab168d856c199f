/* The two streams.
 *
 * A job waits on tabwright.jobs.BATCH until a worker acknowledges it, and may be delivered more
 * than once. What happened to it is on tabwright.tasks.BATCH.KEY: nothing yet, then perhaps
 * {acting, run_id}, then {result}. Each entry is added only if the one before it is the one that
 * its writer saw, so one worker at most acts, and there is one result. */
#pragma once

#include <nats/nats.h>

#include "batch/nats/nats.h"

#define TW_JOBS_STREAM "TABWRIGHT_JOBS"
#define TW_TASKS_STREAM "TABWRIGHT_TASKS"
#define TW_CONSUMER "workers"

enum { TW_MESSAGE_VERSION = 1, TW_SUBJECT_SIZE = 96 };

struct tw_queue {
    const tw_batch_listener *listener;
    natsConnection *connection;
    jsCtx *js;
    int64_t lease_ms; /* how long a silent worker keeps a job */
    atomic_bool closing;
};

/* Makes the streams and the consumer if they are missing. */
tw_status tw_queue_set_up(tw_op *op, tw_queue *queue);
/* Why this thread's last call failed, in the library's words but without its source line. */
const char *tw_nats_reason(natsStatus status);

/* These wait out a server that is away, until op ends. A message that is too large is TW_ELIMIT. */

/* A second message with the same id is dropped. */
tw_status tw_queue_submit(tw_op *op, tw_queue *queue, const char *subject, const char *id,
                          const cJSON *job);
/* Adds an entry if the subject's last is *sequence (0 for none), and updates that. TW_EBLOCKED if
 * somebody else came first. */
tw_status tw_queue_append(tw_op *op, tw_queue *queue, const char *subject, const cJSON *entry,
                          uint64_t *sequence);
/* The subject's last entry, or the first after *sequence. With none, *entry is NULL. */
tw_status tw_queue_last(tw_op *op, tw_queue *queue, const char *subject, cJSON **entry,
                        uint64_t *sequence);
tw_status tw_queue_next(tw_op *op, tw_queue *queue, const char *subject, cJSON **entry,
                        uint64_t *sequence);

/* After a failed call: TW_OK, a little later, if it is worth another try. */
tw_status tw_queue_recover(tw_op *op, tw_queue *queue, natsStatus status, jsErrCode code);
