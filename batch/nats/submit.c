/* A batch's side: submit the rows, then collect a result for each. */
#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdio.h>

#include "base/text/encoding.h"
#include "batch/nats/queue.h"
#include "batch/runner.h"

enum { POLL_MS = 100, HINT_AFTER_MS = 10000, WITHDRAW_MS = 1000 };

typedef struct {
    tw_queue *queue;
    tw_batch *batch;
    char jobs[TW_SUBJECT_SIZE], tasks[TW_SUBJECT_SIZE];
    uint64_t read; /* the last entry that was seen */
} submission;

/* Takes the batch's jobs off the queue. One that a worker has already taken runs to its end. */
static bool withdraw(const submission *s)
{
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = WITHDRAW_MS;
    options.Stream.Purge.Subject = s->jobs;
    return js_PurgeStream(s->queue->js, TW_JOBS_STREAM, &options, NULL) == NATS_OK;
}

/* Records the results that have come since the last call. */
static tw_status collect(tw_op *op, submission *s)
{
    cJSON *entry;
    tw_status rc;
    while (!(rc = tw_op_check(op)) &&
           !(rc = tw_queue_next(op, s->queue, s->tasks, &entry, &s->read)) && entry) {
        tw_row *row = tw_rows_find(s->batch->rows, tw_json_string(entry, "key", ""));
        if (tw_json_int(entry, "version", 0) > TW_MESSAGE_VERSION)
            rc = tw_op_fail(op, TW_EUSAGE,
                            "a worker is newer than this tabwright; upgrade, then --resume");
        else if (row && cJSON_IsObject(tw_json_get(entry, "result")))
            rc = tw_batch_record(op, s->batch, row, tw_json_get(entry, "result"));
        cJSON_Delete(entry);
        if (rc)
            break;
    }
    return rc;
}

static tw_status submit_row(tw_op *op, submission *s, tw_row *row, const cJSON *schema)
{
    char id[25];
    tw_random_hex(id, sizeof id - 1);
    cJSON *job = tw_json("{version:%d, batch:%s, key:%s, output_schema:%j}", TW_MESSAGE_VERSION,
                         s->batch->id, row->key, schema);
    tw_status rc = job ? tw_json_merge(op, job, tw_json("%j", row->job)) : tw_op_nomem(op);
    if (!rc && (rc = tw_queue_submit(op, s->queue, s->jobs, id, job)) == TW_ELIMIT) {
        cJSON *result = tw_failed_result("error", op->message);
        rc = tw_batch_record(op, s->batch, row, result);
        cJSON_Delete(result);
    }
    cJSON_Delete(job);
    return rc;
}

static tw_status submit(tw_op *op, submission *s, const cJSON *schema)
{
    tw_rows *rows = s->batch->rows;
    tw_status rc = TW_OK;
    for (size_t i = 0; i < rows->count && !rc; i++)
        if (!(rc = tw_op_check(op)) && !rows->items[i].done)
            rc = submit_row(op, s, &rows->items[i], schema);
    return rc;
}

static tw_status await_results(tw_op *op, submission *s)
{
    const tw_batch_counts *counts = &s->batch->counts;
    int64_t hint_at = tw_now_ms() + HINT_AFTER_MS;
    tw_status rc;
    while (!(rc = collect(op, s)) && counts->done < counts->total &&
           !(rc = tw_op_sleep(op, POLL_MS)))
        if (!s->read && tw_now_ms() > hint_at) {
            tw_batch_tell(s->batch->listener, TW_BATCH_NOTE,
                          "No result yet. The rows wait for `tabwright worker --nats URL`.");
            hint_at = INT64_MAX;
        }
    return rc;
}

tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema)
{
    submission s = {queue, batch};
    snprintf(s.jobs, sizeof s.jobs, "tabwright.jobs.%s", batch->id);
    snprintf(s.tasks, sizeof s.tasks, "tabwright.tasks.%s.*", batch->id);
    /* After a kill, jobs may be queued or running still. A second copy of one does no harm. */
    tw_status rc = collect(op, &s);
    if (!rc && !(rc = submit(op, &s, schema)))
        rc = await_results(op, &s);
    if (!withdraw(&s) && rc)
        tw_batch_tell(batch->listener, TW_BATCH_WARNING,
                      "The rows that are queued could not be withdrawn, so workers will run them.");
    return rc;
}

#endif
