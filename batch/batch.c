#include "batch/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "batch/runner.h"

/* Version 1 named no runs. */
enum { STATE_VERSION = 2, MAX_STATE_SIZE = 256 << 20 };

static void count(tw_batch_counts *counts, const tw_row_entry *entry)
{
    counts->done += entry->done;
    counts->failed += entry->done && !entry->succeeded;
}

static tw_status write_result(tw_op *op, tw_batch *batch, tw_row_entry *entry, const cJSON *result)
{
    tw_row row;
    tw_status rc = tw_rows_load(op, batch->rows, entry, &row);
    if (!rc && !(rc = tw_output_write(op, &batch->output, &row, result))) {
        entry->done = true;
        entry->succeeded = tw_json_bool(result, "success", false);
        count(&batch->counts, entry);
        batch->counts.retryable +=
            !entry->succeeded &&
            tw_may_run_again(entry->safe_to_retry, tw_json_string(result, "wrote", NULL));
        batch->listener->on_progress(batch->listener->user, &batch->counts, &row, result);
    }
    tw_row_clear(&row);
    return rc;
}

tw_status tw_batch_record(tw_op *op, tw_batch *batch, tw_row_entry *entry, const cJSON *result)
{
    tw_op writing; /* a result is kept even after Ctrl-C */
    tw_op_init(&writing, NULL, 0);
    tw_status rc = result ? TW_OK : tw_op_nomem(&writing);
    pthread_mutex_lock(&batch->lock);
    /* Nothing may follow half a line, or the file could not be resumed. */
    if (!rc && batch->lost_result)
        rc = tw_op_fail(&writing, TW_EIO, "an earlier result could not be written");
    if (!rc && !entry->done)
        rc = write_result(&writing, batch, entry, result);
    batch->lost_result |= rc != TW_OK;
    pthread_mutex_unlock(&batch->lock);
    return tw_op_adopt(op, &writing, rc);
}

tw_status tw_batch_note_acting(tw_op *op, tw_batch *batch, const char *key, const char *run_id)
{
    if (batch->state_fd < 0)
        return TW_OK;
    char *line = tw_format("%s %s\n", key, run_id);
    tw_status rc = line ? tw_write_all(op, batch->state_fd, line, strlen(line)) : tw_op_nomem(op);
    free(line);
    return rc;
}

static tw_status read_header(tw_op *op, tw_batch *batch, const char *line)
{
    cJSON *header = NULL;
    tw_status rc = tw_json_parse_text(op, line, &header);
    const char *id = tw_json_string(header, "batch", "");
    int version = tw_json_int(header, "version", 0);
    if (rc || version < 1 || version > STATE_VERSION ||
        strspn(id, "0123456789abcdef") != TW_BATCH_ID_SIZE - 1)
        rc = tw_op_fail(op, TW_EUSAGE, "%s is damaged, or was written by a newer tabwright",
                        batch->state_path);
    else if (tw_json_bool(header, "nats", false) != batch->remote)
        rc = tw_op_fail(op, TW_EUSAGE,
                        "this batch began %s --nats; resume it the same way, or remove %s",
                        batch->remote ? "without" : "with", batch->state_path);
    else
        memcpy(batch->id, id, TW_BATCH_ID_SIZE - 1);
    cJSON_Delete(header);
    return rc;
}

static tw_status record_interrupted(tw_op *op, tw_batch *batch, char *line)
{
    tw_row_entry *entry = tw_rows_find(batch->rows, strsep(&line, " "));
    if (!entry || entry->done || entry->reopened || entry->safe_to_retry)
        return TW_OK;
    cJSON *result = tw_interrupted_result(line, NULL);
    tw_status rc = tw_batch_record(op, batch, entry, result);
    cJSON_Delete(result);
    return rc;
}

/* A row that acted and had no result was cut off by a kill. Its last run is the one to check. */
static tw_status load_state(tw_op *op, tw_batch *batch)
{
    char *text, *rest;
    tw_status rc = tw_file_read_text(op, batch->state_path, MAX_STATE_SIZE, NULL, &text);
    if ((rest = text))
        rc = read_header(op, batch, strsep(&rest, "\n"));
    for (char *at = rest ? rest + strlen(rest) : NULL; at && !rc; at = at > rest ? at - 1 : NULL) {
        if (*at == '\n')
            *at = '\0';
        if (at == rest || at[-1] == '\n')
            rc = record_interrupted(op, batch, at);
    }
    free(text);
    return rc;
}

static tw_status open_state(tw_op *op, tw_batch *batch, bool resume)
{
    if (!(batch->state_path = tw_format("%s.state", batch->output.path)))
        return tw_op_nomem(op);
    bool unfinished = tw_file_exists(batch->state_path);
    if (unfinished && !resume)
        return tw_op_fail(
            op, TW_EUSAGE,
            "an earlier batch is unfinished; add --resume to go on with it, or remove %s",
            batch->state_path);
    tw_status rc = unfinished ? load_state(op, batch) : TW_OK;
    char header[128];
    int size = snprintf(header, sizeof header, "{\"version\":%d,\"batch\":\"%s\",\"nats\":%s}\n",
                        STATE_VERSION, batch->id, batch->remote ? "true" : "false");
    if (rc || (rc = tw_file_write(op, batch->state_path, header, (size_t)size, 0666)))
        return rc;
    if ((batch->state_fd = open(batch->state_path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
        return tw_op_fail(op, TW_EIO, "cannot write %s: %s", batch->state_path,
                          tw_errno_text(errno));
    return TW_OK;
}

tw_status tw_batch_open(tw_op *op, tw_rows *rows, const tw_batch_options *options, tw_batch *out)
{
    *out = (tw_batch){rows, options->listener, .remote = options->remote, .state_fd = -1};
    pthread_mutex_init(&out->lock, NULL);
    tw_random_hex(out->id, sizeof out->id - 1);
    tw_status rc = tw_output_open(op, options->output, options->encoding, options->resume, rows,
                                  out->listener, &out->output);
    if (rc)
        return rc;
    for (size_t i = 0; i < rows->count; i++)
        count(&out->counts, &rows->entries[i]);
    out->counts.total = rows->count;
    out->counts.skipped = out->counts.done;
    out->listener->on_progress(out->listener->user, &out->counts, NULL, NULL);
    return options->output ? open_state(op, out, options->resume) : TW_OK;
}

void tw_batch_close(tw_batch *batch)
{
    bool is_needed =
        batch->lost_result || (batch->remote && batch->counts.done < batch->counts.total);
    if (batch->state_fd >= 0 && !is_needed)
        unlink(batch->state_path);
    tw_close(&batch->state_fd);
    tw_output_close(&batch->output);
    free(batch->state_path);
    pthread_mutex_destroy(&batch->lock);
}
