/* A batch's side: submit the rows, then collect a result for each. */
#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdio.h>
#include <string.h>

#include "base/text/encoding.h"
#include "batch/nats/queue.h"
#include "batch/runner.h"

enum { POLL_MS = 100, HINT_AFTER_MS = 10000, PURGE_MS = 1000, MOST_LEARNING_ROWS = 3 };

typedef struct {
    tw_queue *queue;
    tw_batch *batch;
    cJSON *learning; /* what each job carries under --reuse: {reuse, kept_flow?}; or NULL */
    char jobs[TW_SUBJECT_SIZE], tasks[TW_SUBJECT_SIZE];
    uint64_t read;   /* the last entry that was seen */
    uint64_t warned; /* the hash of the last warning, which many rows may share */
    bool has_submitted;
} submission;

static bool purge(const submission *s, const char *stream, const char *subject)
{
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = PURGE_MS;
    options.Stream.Purge.Subject = subject;
    return js_PurgeStream(s->queue->js, stream, &options, NULL) == NATS_OK;
}

/* A resumed batch finds the results that its output has dropped. No worker would run such a row
 * again while that result is there. */
static bool forget_failure(const submission *s, const tw_row_entry *row, const cJSON *entry)
{
    const cJSON *result = tw_json_get(entry, "result");
    char subject[TW_SUBJECT_SIZE];
    snprintf(subject, sizeof subject, "tabwright.tasks.%s.%s", s->batch->id,
             tw_json_string(entry, "key", ""));
    return !s->has_submitted && row->reopened && !tw_json_bool(result, "success", false) &&
           tw_may_run_again(row->safe_to_retry, tw_json_string(result, "wrote", NULL)) &&
           purge(s, TW_TASKS_STREAM, subject);
}

static tw_status record(tw_op *op, submission *s, tw_row_entry *row, const cJSON *result)
{
    const char *warning = tw_json_string(result, "warning", NULL);
    uint64_t hash = warning ? tw_hash(warning, strlen(warning)) : s->warned;
    if (hash != s->warned)
        tw_batch_tell(s->batch->listener, TW_BATCH_WARNING, "%s", warning);
    s->warned = hash;
    return tw_batch_record(op, s->batch, row, result);
}

/* Records the results that have come since the last call. */
static tw_status collect(tw_op *op, submission *s)
{
    cJSON *entry;
    tw_status rc;
    while (!(rc = tw_op_check(op)) &&
           !(rc = tw_queue_next(op, s->queue, s->tasks, &entry, &s->read)) && entry) {
        tw_row_entry *row = tw_rows_find(s->batch->rows, tw_json_string(entry, "key", ""));
        cJSON *flow =
            cJSON_DetachItemFromObjectCaseSensitive(tw_json_get(entry, "result"), "kept_flow");
        if (!flow || !cJSON_AddItemToObject(s->learning, "kept_flow", flow))
            cJSON_Delete(flow);
        if (tw_json_int(entry, "version", 0) > TW_MESSAGE_VERSION)
            rc = tw_op_fail(op, TW_EUSAGE,
                            "a worker is newer than this tabwright; upgrade, then --resume");
        else if (row && cJSON_IsObject(tw_json_get(entry, "result")) &&
                 !forget_failure(s, row, entry))
            rc = record(op, s, row, tw_json_get(entry, "result"));
        cJSON_Delete(entry);
        if (rc)
            break;
    }
    return rc;
}

static tw_status submit_row(tw_op *op, submission *s, tw_row_entry *entry, const cJSON *schema)
{
    char id[25];
    tw_row row;
    tw_random_hex(id, sizeof id - 1);
    tw_status rc = tw_rows_load(op, s->batch->rows, entry, &row);
    if (!rc)
        rc = tw_json_merge(op, row.job,
                           tw_json("{version:%d, batch:%s, key:%s, output_schema:%j}",
                                   TW_MESSAGE_VERSION, s->batch->id, row.key, schema));
    if (!rc && s->learning)
        rc = tw_json_merge(op, row.job, tw_json("%j", s->learning));
    if (!rc && (rc = tw_queue_submit(op, s->queue, s->jobs, id, row.job)) == TW_ELIMIT) {
        cJSON *result = tw_failed_result("error", op->message);
        rc = tw_batch_record(op, s->batch, entry, result);
        cJSON_Delete(result);
    }
    tw_row_clear(&row);
    return rc;
}

static tw_status await_results(tw_op *op, submission *s, size_t wanted)
{
    const tw_batch_counts *counts = &s->batch->counts;
    int64_t hint_at = tw_now_ms() + HINT_AFTER_MS;
    tw_status rc;
    while (!(rc = collect(op, s)) && counts->done < wanted && !(rc = tw_op_sleep(op, POLL_MS)))
        if (!s->read && tw_now_ms() > hint_at) {
            tw_batch_tell(s->batch->listener, TW_BATCH_NOTE,
                          "No result yet. The rows wait for `tabwright worker --nats URL`.");
            hint_at = INT64_MAX;
        }
    return rc;
}

static tw_status submit(tw_op *op, submission *s, const cJSON *schema)
{
    tw_rows *rows = s->batch->rows;
    tw_status rc = TW_OK;
    s->has_submitted = true;
    int learners = s->learning ? MOST_LEARNING_ROWS : 0;
    for (size_t i = 0; i < rows->count && !rc; i++) {
        size_t done = s->batch->counts.done;
        if ((rc = tw_op_check(op)) || rows->entries[i].done)
            continue;
        rc = submit_row(op, s, &rows->entries[i], schema);
        /* A row goes out alone until one has come back with a flow for the others. */
        if (!rc && !tw_json_get(s->learning, "kept_flow") && learners-- > 0)
            rc = await_results(op, s, done + 1);
    }
    return rc;
}

tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema,
                             bool reuse)
{
    submission s = {queue, batch, reuse ? tw_json("{reuse:true}") : NULL};
    if (reuse && !s.learning)
        return tw_op_nomem(op);
    snprintf(s.jobs, sizeof s.jobs, "tabwright.jobs.%s", batch->id);
    snprintf(s.tasks, sizeof s.tasks, "tabwright.tasks.%s.*", batch->id);
    /* After a kill, jobs may be queued or running still. A second copy of one does no harm. */
    tw_status rc = collect(op, &s);
    if (!rc && !(rc = submit(op, &s, schema)))
        rc = await_results(op, &s, batch->counts.total);
    /* A job that a worker has already taken runs to its end. */
    if (!purge(&s, TW_JOBS_STREAM, s.jobs) && rc)
        tw_batch_tell(batch->listener, TW_BATCH_WARNING,
                      "The rows that are queued could not be withdrawn, so workers will run them.");
    cJSON_Delete(s.learning);
    return rc;
}

#endif
