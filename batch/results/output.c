#include "batch/results/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "batch/results/sheet.h"
#include "batch/rows/csv.h"
#include "batch/runner.h"

#define BOM "\xEF\xBB\xBF"

static tw_status cannot_write(tw_op *op, const tw_output *output)
{
    return tw_op_fail(op, TW_EIO, "cannot write %s: %s", output->path, tw_errno_text(errno));
}

static tw_status open_and_lock(tw_op *op, tw_output *output)
{
    struct stat info;
    int fd = open(output->path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    tw_status rc = fd < 0 || fstat(fd, &info) != 0 ? cannot_write(op, output) : TW_OK;
    if (!rc && !S_ISREG(info.st_mode))
        rc = tw_op_fail(
            op, TW_EUSAGE,
            "--output: %s is not a file; without the flag, results go to standard output",
            output->path);
    if (!rc && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        rc = tw_op_fail(op, TW_EUSAGE, "another batch is writing %s", output->path);
    tw_close(&output->fd);
    output->fd = fd;
    return rc;
}

/* In one step. */
static tw_status replace_file(tw_op *op, tw_output *output, const tw_buf *text)
{
    struct stat info;
    tw_status rc =
        fstat(output->fd, &info) == 0 ? tw_buf_check(op, text) : cannot_write(op, output);
    if (!rc)
        rc = tw_file_write(op, output->path, tw_buf_text(text), text->size, info.st_mode & 0777);
    return rc ? rc : open_and_lock(op, output);
}

static tw_status rewrite(tw_op *op, tw_output *output, const cJSON *lines)
{
    tw_buf text = {0};
    const cJSON *line;
    tw_buf_puts(&text, BOM); /* or Excel does not read it as UTF-8 */
    tw_csv_write_line(&text, output->columns, NULL);
    cJSON_ArrayForEach(line, lines)
        tw_csv_write_line(&text, output->columns, line);
    tw_status rc = replace_file(op, output, &text);
    tw_buf_clear(&text);
    return rc;
}

/* ---- Resuming ---- */

typedef struct {
    tw_rows *rows;
    size_t known, unknown, reopened;
} tally;

static bool is_reopened(const tw_rows *rows, const cJSON *result)
{
    const tw_row_entry *row = tw_rows_find(rows, tw_json_string(result, "key", ""));
    return row && row->reopened;
}

/* A row that failed is run again if that can do no harm. The first release's results do not say. */
static tw_status count_result(tw_op *op, const char *path, tally *t, const cJSON *result,
                              bool success)
{
    const char *key = tw_json_string(result, "key", ""),
               *wrote = tw_json_string(result, "wrote", "");
    if (key[0] == 'v' && tw_is_digit(key[1]) && !tw_str_starts(key, TW_KEY_PREFIX))
        return tw_op_fail(op, TW_EUSAGE,
                          "%s was written by a newer tabwright; upgrade to resume it", path);
    tw_row_entry *row = tw_rows_find(t->rows, key);
    t->known += row != NULL;
    t->unknown += row == NULL;
    if (!row)
        return TW_OK;
    t->reopened -= row->reopened;
    row->done |= success || !*wrote || !tw_may_run_again(row->safe_to_retry, wrote);
    row->succeeded = success;
    row->reopened = !row->done;
    t->reopened += row->reopened;
    return tw_op_check(op);
}

static tw_status check_tally(tw_op *op, const tw_output *output, const tally *t)
{
    if (t->unknown && !t->known)
        return tw_op_fail(op, TW_EUSAGE,
                          "none of the results in %s is for these rows; name another --output",
                          output->path);
    if (t->unknown)
        tw_batch_tell(output->listener, TW_BATCH_WARNING,
                      "%s: %zu of its lines are for rows that have since changed or gone.",
                      output->path, t->unknown);
    if (t->reopened)
        tw_batch_tell(output->listener, TW_BATCH_NOTE,
                      "Running again %zu of the rows that failed, since that can do no harm.",
                      t->reopened);
    return TW_OK;
}

/* The sheet goes on in UTF-8, and the encoding that was assumed for it may be wrong. */
static tw_status keep_original(tw_op *op, const tw_output *output, const char *warning)
{
    char id[7];
    tw_random_hex(id, sizeof id - 1);
    char *kept = tw_format("%s.%s.original", output->path, id);
    tw_status rc = !kept                      ? tw_op_nomem(op)
                   : link(output->path, kept) ? cannot_write(op, output)
                                              : TW_OK;
    if (!rc) {
        tw_batch_tell(output->listener, TW_BATCH_WARNING, "%.400s", warning);
        tw_batch_tell(output->listener, TW_BATCH_WARNING, "It is kept unchanged as %s.", kept);
    }
    free(kept);
    return rc;
}

static tw_status resume_sheet(tw_op *op, tw_output *output, tally *t)
{
    cJSON *lines;
    const cJSON *line;
    tw_decoding how = {output->encoding};
    cJSON_Delete(output->columns);
    tw_status rc = tw_sheet_read(op, output->path, &how, &output->columns, &lines);
    cJSON_ArrayForEach(line, lines)
        if (!rc)
            rc = count_result(op, output->path, t, line,
                              tw_str_equal_nocase(tw_json_string(line, "success", ""), "true"));
    if (!rc && !(rc = check_tally(op, output, t)) && how.warnings.size)
        rc = keep_original(op, output, tw_str_trim(how.warnings.data));
    for (cJSON *each = rc ? NULL : lines->child, *next; each; each = next) {
        next = each->next;
        if (is_reopened(t->rows, each))
            cJSON_Delete(cJSON_DetachItemViaPointer(lines, each));
    }
    if (!rc)
        rc = rewrite(op, output, lines);
    tw_buf_clear(&how.warnings);
    cJSON_Delete(lines);
    return rc;
}

/* Counts one line. *torn says that it is the start of one of ours, and no more. */
static tw_status read_line(tw_op *op, const tw_output *output, tally *t, char *line, size_t size,
                           bool *torn)
{
    static const char start[] = "{\"row\":";
    cJSON *result = NULL;
    tw_status rc = tw_str_blank(line) ? TW_OK : tw_json_parse_text(op, line, &result);
    *torn = rc && line[size - 1] != '\n' && !strncmp(line, start, strnlen(line, strlen(start)));
    if (tw_json_string(result, "key", NULL))
        rc = count_result(op, output->path, t, result, tw_json_bool(result, "success", false));
    else if (rc != TW_ENOMEM && !*torn && !tw_str_blank(line))
        rc = tw_op_fail(op, TW_EUSAGE, "%s has a line that is not a batch's result: %.60s",
                        output->path, line);
    cJSON_Delete(result);
    return *torn && rc != TW_ENOMEM ? TW_OK : rc;
}

/* Each row has one result, so the old one goes. The journal still has its run. */
static tw_status drop_reopened(tw_op *op, tw_output *output, const tw_rows *rows, FILE *file)
{
    tw_buf kept = {0};
    char *line = NULL;
    size_t capacity = 0;
    tw_status rc = fseeko(file, 0, SEEK_SET) == 0 ? TW_OK : cannot_write(op, output);
    while (!rc && getline(&line, &capacity, file) > 0 && !(rc = tw_op_check(op))) {
        cJSON *result = NULL;
        if (tw_json_parse_text(op, line + (tw_str_starts(line, BOM) ? 3 : 0), &result) == TW_ENOMEM)
            rc = TW_ENOMEM;
        if (result && !is_reopened(rows, result))
            tw_buf_puts(&kept, line);
        cJSON_Delete(result);
    }
    if (!rc)
        rc = feof(file) ? replace_file(op, output, &kept) : cannot_write(op, output);
    tw_buf_clear(&kept);
    free(line);
    return rc;
}

static tw_status resume_lines(tw_op *op, tw_output *output, tally *t)
{
    FILE *file = fopen(output->path, "re");
    char *line = NULL;
    size_t capacity = 0;
    off_t whole = 0;
    bool torn = false, ended = true;
    tw_status rc = file ? TW_OK : cannot_write(op, output);
    for (ssize_t size; !rc && (size = getline(&line, &capacity, file)) > 0;) {
        size_t mark = tw_str_starts(line, BOM) ? 3 : 0;
        rc = read_line(op, output, t, line + mark, (size_t)size - mark, &torn);
        if (!torn && line[0]) {
            whole += size;
            ended = line[size - 1] == '\n';
        }
    }
    if (!rc && !feof(file))
        rc = cannot_write(op, output);
    if (!rc && !(rc = check_tally(op, output, t)) && torn && ftruncate(output->fd, whole) != 0)
        rc = cannot_write(op, output);
    if (!rc && !ended)
        rc = tw_write_all(op, output->fd, "\n", 1);
    if (!rc && t->reopened)
        rc = drop_reopened(op, output, t->rows, file);
    free(line);
    if (file)
        fclose(file);
    return rc;
}

tw_status tw_output_open(tw_op *op, const char *path, const char *encoding, bool resume,
                         tw_rows *rows, const tw_batch_listener *listener, tw_output *out)
{
    tally t = {rows};
    *out = (tw_output){path, -1, listener, encoding};
    if (!path)
        return resume ? tw_op_fail(op, TW_EUSAGE, "--resume needs --output, the file to go on with")
                      : TW_OK;
    if (tw_str_ends_nocase(path, ".xlsx") && !(resume && tw_file_exists(path)))
        return tw_op_fail(
            op, TW_EUSAGE,
            "--output: workbooks are read but not written; name a .csv, which spreadsheets open");
    if (tw_str_ends_nocase(path, ".csv") && !(out->columns = tw_json("[]")))
        return tw_op_nomem(op);
    tw_status rc = open_and_lock(op, out);
    if (rc || lseek(out->fd, 0, SEEK_END) == 0)
        return rc;
    if (!resume)
        return tw_op_fail(op, TW_EUSAGE,
                          "%s exists already; add --resume to go on with it, or remove it", path);
    return out->columns ? resume_sheet(op, out, &t) : resume_lines(op, out, &t);
}

/* ---- Writing ---- */

/* A result may bring columns that no earlier one had. */
static tw_status add_new_columns(tw_op *op, tw_output *output, const cJSON *lines)
{
    cJSON *columns = NULL, *earlier = NULL;
    int before = cJSON_GetArraySize(output->columns);
    tw_status rc = tw_sheet_widen(op, output->columns, lines);
    if (!rc && cJSON_GetArraySize(output->columns) > before &&
        !(rc = tw_sheet_read(op, output->path, NULL, &columns, &earlier)))
        rc = rewrite(op, output, earlier);
    cJSON_Delete(columns);
    cJSON_Delete(earlier);
    return rc;
}

static tw_status format_sheet(tw_op *op, tw_output *output, const tw_row *row, const cJSON *result,
                              tw_buf *text)
{
    cJSON *lines;
    const cJSON *line;
    tw_status rc = tw_sheet_lines(op, row, result, &lines);
    if (!rc)
        rc = add_new_columns(op, output, lines);
    cJSON_ArrayForEach(line, lines)
        tw_csv_write_line(text, output->columns, line);
    cJSON_Delete(lines);
    return rc;
}

static tw_status format_line(tw_op *op, const tw_row *row, const cJSON *result, tw_buf *text)
{
    cJSON *line = tw_json("{row:%d, key:%s, input:%j}", row->number, row->key, row->input);
    const cJSON *field;
    tw_status rc = line ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(field, result)
        if (!rc && !tw_json_get(line, field->string))
            rc = tw_json_set(op, line, field->string, tw_json("%j", field));
    char *json = rc ? NULL : tw_json_print(line);
    if (json)
        tw_utf8_escape_steering(text, json);
    tw_buf_putc(text, '\n');
    cJSON_Delete(line);
    free(json);
    return json ? TW_OK : tw_op_nomem(op);
}

tw_status tw_output_write(tw_op *op, tw_output *output, const tw_row *row, const cJSON *result)
{
    tw_buf text = {0};
    tw_status rc = output->columns ? format_sheet(op, output, row, result, &text)
                                   : format_line(op, row, result, &text);
    if (!rc)
        rc = tw_buf_check(op, &text);
    if (!rc && !output->path)
        rc = output->listener->on_result_line(op, output->listener->user, &text);
    else if (!rc && (rc = tw_write_all(op, output->fd, text.data, text.size)))
        tw_op_prefix_message(op, "cannot write to %s", output->path);
    tw_buf_clear(&text);
    return rc;
}

void tw_output_close(tw_output *output)
{
    tw_close(&output->fd);
    cJSON_Delete(output->columns);
}
