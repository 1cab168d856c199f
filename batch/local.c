/* A batch on this machine: a thread for each task that may run at once. */
#include <stdlib.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "batch/batch.h"
#include "batch/runner.h"

typedef struct {
    tw_batch *batch;
    tw_runner *runner;
    tw_op *op;

    pthread_mutex_t lock; /* for the rest */
    size_t next;
    tw_op stopped; /* why no more rows are started */
    tw_status status;
    /* Rows that an outage failed before they wrote. They are written once another row gets through;
     * if none does, they are left for --resume. */
    int outages, held;
    tw_row_entry *held_rows[TW_MAX_OUTAGES];
    cJSON *held_results[TW_MAX_OUTAGES];
} pool;

typedef struct {
    tw_batch *batch;
    tw_row row;
} assignment;

static tw_status note_acting(tw_op *op, void *user, const char *run_id)
{
    assignment *a = user;
    return tw_batch_note_acting(op, a->batch, a->row.key, run_id);
}

static tw_status release_held(tw_op *op, pool *p, bool write)
{
    tw_status rc = TW_OK;
    for (int i = 0; i < p->held; i++) {
        if (write && !rc)
            rc = tw_batch_record(op, p->batch, p->held_rows[i], p->held_results[i]);
        cJSON_Delete(p->held_results[i]);
    }
    p->held = 0;
    return rc;
}

/* Returns a failure that stops the batch. */
static tw_status finish_row(tw_op *op, pool *p, tw_row_entry *row, tw_attempt *attempt,
                            tw_status status)
{
    tw_status rc = TW_OK;
    if (!tw_attempt_may_run_again(attempt) || !(tw_is_outage(status) || status == TW_ECANCELLED)) {
        rc = tw_batch_record(op, p->batch, row, attempt->result);
    } else if (tw_is_outage(status) && p->held < TW_MAX_OUTAGES) {
        p->held_rows[p->held] = row;
        p->held_results[p->held++] = attempt->result;
        attempt->result = NULL;
    }
    if (rc || p->status || status == TW_ECANCELLED)
        return rc;
    p->outages = tw_is_outage(status) ? p->outages + 1 : 0;
    if (p->outages >= TW_MAX_OUTAGES)
        return tw_op_wrap(op, status, "stopped after %d such failures in a row", p->outages);
    return p->outages ? TW_OK : release_held(op, p, true);
}

/* NULL when there is none, or the batch has stopped. */
static tw_row_entry *next_row(pool *p)
{
    tw_rows *rows = p->batch->rows;
    pthread_mutex_lock(&p->lock);
    while (p->next < rows->count && rows->entries[p->next].done)
        p->next++;
    tw_row_entry *entry = !p->status && p->next < rows->count ? &rows->entries[p->next++] : NULL;
    pthread_mutex_unlock(&p->lock);
    return entry;
}

static void run_row(tw_op *op, pool *p, tw_row_entry *entry)
{
    assignment a = {p->batch};
    tw_status rc = tw_rows_load(op, p->batch->rows, entry, &a.row);
    tw_attempt attempt = {a.row.job, a.row.key, note_acting, &a};
    tw_status ran = rc ? rc : tw_runner_run(op, p->runner, &attempt);
    pthread_mutex_lock(&p->lock);
    if ((rc || (rc = finish_row(op, p, entry, &attempt, ran))) && !p->status)
        p->status = tw_op_adopt(&p->stopped, op, rc);
    pthread_mutex_unlock(&p->lock);
    cJSON_Delete(attempt.result);
    tw_row_clear(&a.row);
}

static void *work(void *argument)
{
    pool *p = argument;
    tw_throttle *throttle = tw_runner_throttle(p->runner);
    tw_op op;
    tw_op_init(&op, p->op, 0);
    for (bool more = true; more && !tw_throttle_enter(&op, throttle); tw_throttle_leave(throttle)) {
        tw_row_entry *entry = next_row(p);
        if ((more = entry != NULL))
            run_row(&op, p, entry);
    }
    return NULL;
}

tw_status tw_batch_run(tw_op *op, tw_batch *batch, const tw_config *config, int jobs)
{
    size_t left = batch->counts.total - batch->counts.done, started = 0;
    if (!left)
        return TW_OK;
    size_t helpers = ((size_t)jobs < left ? (size_t)jobs : left) - 1;
    pool p = {batch, .op = op};
    pthread_t *threads = calloc(helpers + 1, sizeof *threads);
    tw_status rc = threads ? tw_runner_new(op, config, (int)helpers + 1, batch->listener, &p.runner)
                           : tw_op_nomem(op);
    pthread_mutex_init(&p.lock, NULL);
    while (!rc && started < helpers && !tw_thread_start(op, &threads[started], work, &p))
        started++;
    if (!rc)
        work(&p);
    while (started)
        pthread_join(threads[--started], NULL);
    if (!rc && !(rc = tw_op_adopt(op, &p.stopped, p.status)))
        rc = tw_op_check(op);
    tw_status written = release_held(op, &p, !rc);
    pthread_mutex_destroy(&p.lock);
    tw_runner_free(p.runner);
    free(threads);
    return rc ? rc : written;
}

/* Rows with one flow and the same variables need one check, and so do all rows with a task. */
static tw_status check_once(tw_op *op, const tw_config *config, const cJSON *job, cJSON *checked)
{
    const char *flow = tw_json_string(job, "flow", NULL);
    tw_buf kind = {0};
    const cJSON *var;
    tw_buf_puts(&kind, flow);
    cJSON_ArrayForEach(var, (flow ? tw_json_get(job, "vars") : NULL))
        tw_buf_printf(&kind, "\n%s", var->string);
    tw_status rc = tw_buf_check(op, &kind);
    if (!rc && !tw_json_contains(checked, tw_buf_text(&kind)) &&
        !(rc = tw_runner_check(op, config, job)))
        rc = tw_json_push(op, checked, tw_json("%s", tw_buf_text(&kind)));
    tw_buf_clear(&kind);
    return rc;
}

static tw_status check_row(tw_op *op, const tw_config *config, const tw_row *row, cJSON *checked)
{
    const char *login = tw_json_string(row->job, "login", NULL);
    if (login && !tw_file_exists(login))
        return tw_op_fail(op, TW_EUSAGE,
                          "row %d: there is no saved login %s; make one with `tabwright login`, "
                          "or rename the column \"login\" if it holds something else",
                          row->number, login);
    tw_status rc = check_once(op, config, row->job, checked);
    return rc && tw_json_get(row->job, "flow") ? tw_op_wrap(op, rc, "row %d", row->number) : rc;
}

tw_status tw_batch_check(tw_op *op, const tw_rows *rows, const tw_config *config)
{
    cJSON *checked = tw_json("[]");
    tw_status rc = checked ? tw_runner_check(op, config, NULL) : tw_op_nomem(op);
    for (size_t i = 0; i < rows->count && !rc; i++) {
        tw_row row;
        if (rows->entries[i].like_previous || (rc = tw_op_check(op)))
            continue;
        if (!(rc = tw_rows_load(op, rows, &rows->entries[i], &row)))
            rc = check_row(op, config, &row, checked);
        tw_row_clear(&row);
    }
    cJSON_Delete(checked);
    return rc;
}
