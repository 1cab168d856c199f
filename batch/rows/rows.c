#include "batch/rows/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "batch/rows/csv.h"
#include "batch/rows/json_rows.h"
#include "batch/rows/survey.h"
#include "batch/xlsx/xlsx.h"

enum {
    MAX_FILE_SIZE = 32 << 20,
    MAX_ROWS = 5000000,
    MAX_STORED_SIZE = 1 << 30, /* a workbook can repeat one long text in every cell */
    WRITE_SIZE = 64 << 10
};

typedef struct {
    tw_rows *rows;
    size_t capacity;
    tw_table table;
    tw_survey survey;
    tw_buf unwritten;
    uint64_t last_kind;
} reader;

/* ---- Keys ---- */

/* The columns' order and letter case, and empty cells, make no difference. */
static uint64_t hash_of(const cJSON *input)
{
    const cJSON *cell;
    uint64_t sum = 0;
    cJSON_ArrayForEach(cell, input) {
        tw_column column = tw_column_for_key(cell->string);
        uint64_t pair[] = {tw_hash(column.text, strlen(column.text)),
                           tw_hash(cell->valuestring, strlen(cell->valuestring))};
        if (*cell->valuestring && !tw_str_equal(column.text, "safe_to_retry"))
            sum += tw_hash(pair, sizeof pair);
    }
    return sum;
}

static int has_hash(const void *hash, const void *entry)
{
    uint64_t a = *(const uint64_t *)hash, b = (*(tw_row_entry *const *)entry)->hash;
    return (a > b) - (a < b);
}

static int by_hash(const void *a, const void *b)
{
    const tw_row_entry *first = *(tw_row_entry *const *)a, *second = *(tw_row_entry *const *)b;
    int order = has_hash(&first->hash, b);
    return order ? order : (first > second) - (first < second);
}

/* Rows that are alike are each run, so the later ones get keys of their own. */
static tw_status index_rows(tw_op *op, tw_rows *rows)
{
    bool is_sorted = true;
    if (!(rows->by_key = (tw_row_entry **)calloc(rows->count, sizeof(tw_row_entry *))))
        return tw_op_nomem(op);
    for (size_t i = 0; i < rows->count; i++)
        rows->by_key[i] = &rows->entries[i];
    qsort((void *)rows->by_key, rows->count, sizeof(tw_row_entry *), by_hash);
    for (size_t first = 0, i = 1; i < rows->count; i++) {
        if (rows->by_key[i]->hash == rows->by_key[first]->hash)
            rows->by_key[i]->hash += i - first;
        else
            first = i;
        is_sorted &= rows->by_key[i]->hash > rows->by_key[i - 1]->hash;
    }
    if (!is_sorted)
        qsort((void *)rows->by_key, rows->count, sizeof(tw_row_entry *), by_hash);
    return tw_op_check(op);
}

tw_row_entry *tw_rows_find(const tw_rows *rows, const char *key)
{
    const size_t prefix = strlen(TW_KEY_PREFIX);
    if (!tw_str_starts(key, TW_KEY_PREFIX) || strlen(key) != TW_KEY_SIZE - 1 ||
        key[prefix + strspn(key + prefix, "0123456789abcdef")])
        return NULL;
    uint64_t hash = strtoull(key + prefix, NULL, 16);
    tw_row_entry **found = (tw_row_entry **)bsearch(&hash, (void *)rows->by_key, rows->count,
                                                    sizeof(tw_row_entry *), has_hash);
    return found ? *found : NULL;
}

/* ---- The temporary file: each cell's text, after its name unless there is a header ---- */

static tw_status open_store(tw_op *op, tw_rows *rows)
{
    char *path = tw_path_join(tw_temp_folder(), "tabwright-rows-XXXXXX");
    tw_status rc = path ? TW_OK : tw_op_nomem(op);
    if (!rc && (rows->fd = mkostemp(path, O_CLOEXEC)) < 0)
        rc = tw_op_fail(op, TW_EIO, "cannot keep the rows in %s: %s; set TMPDIR", tw_temp_folder(),
                        tw_errno_text(errno));
    if (!rc)
        unlink(path);
    free(path);
    return rc;
}

static tw_status flush(tw_op *op, reader *r)
{
    tw_status rc = tw_buf_check(op, &r->unwritten);
    if (!rc && (rc = tw_write_all(op, r->rows->fd, r->unwritten.data, r->unwritten.size)))
        tw_op_prefix_message(op, "cannot keep the rows in %s", tw_temp_folder());
    tw_buf_truncate(&r->unwritten, 0);
    return rc;
}

static tw_status store(tw_op *op, reader *r, const cJSON *input)
{
    const cJSON *cell;
    size_t before = r->unwritten.size;
    cJSON_ArrayForEach(cell, input) {
        if (!r->table.header)
            tw_buf_add(&r->unwritten, cell->string, strlen(cell->string) + 1);
        tw_buf_add(&r->unwritten, cell->valuestring, strlen(cell->valuestring) + 1);
    }
    if ((r->rows->size += r->unwritten.size - before) > MAX_STORED_SIZE)
        return tw_op_fail(op, TW_EUSAGE, "the rows hold more than 1 GiB of text; split the file");
    return r->unwritten.size < WRITE_SIZE ? TW_OK : flush(op, r);
}

static tw_status unpack(tw_op *op, const cJSON *columns, const char *at, const char *end,
                        cJSON *input)
{
    for (const cJSON *column = columns ? columns->child : NULL; at < end;
         column = column ? column->next : NULL) {
        const char *name = column ? column->valuestring : at;
        if (column && !*name)
            continue;
        at += column ? 0 : strlen(at) + 1;
        if (!cJSON_AddStringToObject(input, name, at))
            return tw_op_nomem(op);
        at += strlen(at) + 1;
    }
    return TW_OK;
}

tw_status tw_rows_load(tw_op *op, const tw_rows *rows, const tw_row_entry *entry, tw_row *out)
{
    size_t number = (size_t)(entry - rows->entries) + 1;
    size_t size = (number < rows->count ? entry[1].offset : rows->size) - entry->offset;
    char *bytes = calloc(size + 1, 1);
    tw_job_use use = {0};
    *out = (tw_row){(int)number, .input = tw_json("{}")};
    snprintf(out->key, sizeof out->key, TW_KEY_PREFIX "%016" PRIx64, entry->hash);
    tw_status rc = bytes && out->input ? TW_OK : tw_op_nomem(op);
    if (!rc && pread(rows->fd, bytes, size, entry->offset) != (ssize_t)size)
        rc = tw_op_fail(op, TW_EIO, "cannot read row %zu back: %s", number, tw_errno_text(errno));
    if (!rc && !(rc = unpack(op, rows->columns, bytes, bytes + size, out->input)))
        rc = tw_job_make(op, out->input, rows->defaults, &out->job, &use);
    tw_buf_clear(&use.fit.defaults);
    free(bytes);
    return rc;
}

void tw_row_clear(tw_row *row)
{
    cJSON_Delete(row->input);
    cJSON_Delete(row->job);
}

/* ---- Reading ---- */

static uint64_t kind_of(const cJSON *job)
{
    const char *flow = tw_json_string(job, "flow", ""), *login = tw_json_string(job, "login", "");
    uint64_t kind = tw_hash(flow, strlen(flow)) * 3 + tw_hash(login, strlen(login));
    const cJSON *var;
    cJSON_ArrayForEach(var, tw_json_get(job, "vars"))
        kind += tw_hash(var->string, strlen(var->string));
    return kind;
}

static tw_status add_entry(tw_op *op, reader *r, const cJSON *input, const cJSON *job)
{
    tw_rows *rows = r->rows;
    if (rows->count == MAX_ROWS)
        return tw_op_fail(op, TW_EUSAGE, "there are more than %d rows; split the file", MAX_ROWS);
    if (rows->count == r->capacity) {
        r->capacity = r->capacity * 2 + 64;
        tw_row_entry *more = realloc(rows->entries, r->capacity * sizeof *more);
        if (!more)
            return tw_op_nomem(op);
        rows->entries = more;
    }
    uint64_t kind = kind_of(job);
    rows->entries[rows->count] = (tw_row_entry){hash_of(input), (uint32_t)rows->size,
                                                tw_json_bool(job, "safe_to_retry", false),
                                                rows->count && kind == r->last_kind};
    rows->count++;
    r->last_kind = kind;
    return store(op, r, input);
}

/* What is wrong with a cell that the job does not use is of no concern. */
static void empty_unknown_cells(cJSON *cells)
{
    cJSON *cell;
    cJSON_ArrayForEach(cell, cells)
        if (cJSON_IsRaw(cell))
            cell->valuestring[0] = '\0';
}

static tw_status take_record(tw_op *op, void *user, tw_record *record)
{
    reader *r = user;
    cJSON *job;
    tw_job_use use;
    tw_status rc = tw_job_make(op, record->cells, r->rows->defaults, &job, &use);
    if (!rc && !(rc = tw_survey_row(op, &r->survey, record, job, &use))) {
        empty_unknown_cells(record->cells);
        rc = add_entry(op, r, record->cells, job);
    }
    tw_buf_clear(&use.fit.defaults);
    cJSON_Delete(job);
    return rc ? rc : tw_op_check(op);
}

static bool is_json(const char *path, const char *text)
{
    char first = text[strspn(text, " \t\n")];
    if (tw_str_ends_nocase(path, ".csv") || tw_str_ends_nocase(path, ".tsv"))
        return false;
    return first == '{' || first == '[' || tw_str_ends_nocase(path, ".jsonl");
}

/* Frees the bytes as soon as it can. */
static tw_status read_text(tw_op *op, const tw_row_source *source, tw_buf *bytes, reader *r)
{
    tw_buf text = {0};
    if (source->sheet)
        return tw_op_fail(op, TW_EUSAGE, "--sheet: %s is not an .xlsx workbook", source->path);
    tw_status rc = tw_text_decode(op, bytes, source->path, source->how, &text);
    tw_buf_clear(bytes);
    if (rc == TW_EUSAGE)
        tw_op_prefix_message(op, "the rows must be CSV, .xlsx or JSON Lines");
    if (!rc && is_json(source->path, tw_buf_text(&text)))
        rc = text.size ? tw_json_rows_read(op, source->path, text.data, take_record, r) : TW_OK;
    else if (!rc)
        rc = tw_csv_read(op, source->path, tw_buf_text(&text), false, &r->table);
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_rows_read(tw_op *op, const tw_row_source *source, const tw_row_defaults *defaults,
                       tw_rows *out)
{
    tw_buf bytes = {0};
    cJSON *expected = NULL;
    *out = (tw_rows){.defaults = defaults, .fd = -1};
    tw_status rc = tw_job_columns(op, defaults, &expected);
    reader r = {out, .table = {expected, take_record, &r}};
    if (!rc && !(rc = tw_file_read(op, source->path, MAX_FILE_SIZE, &bytes)) &&
        !(rc = open_store(op, out)))
        rc = tw_is_workbook(&bytes) ? tw_xlsx_read(op, source->path, &bytes, source->sheet,
                                                   &r.table, &source->how->warnings)
                                    : read_text(op, source, &bytes, &r);
    tw_buf_clear(&bytes);
    out->columns = r.table.header;
    if (!rc && !out->count)
        rc = tw_op_fail(op, TW_EUSAGE, "%s has no rows; a sheet needs a header above them",
                        source->path);
    if (!rc && !(rc = flush(op, &r)) &&
        !(rc = tw_survey_finish(op, &r.survey, source->path, defaults, &source->how->warnings)))
        rc = index_rows(op, out);
    tw_survey_clear(&r.survey);
    tw_buf_clear(&r.unwritten);
    cJSON_Delete(expected);
    return rc;
}

void tw_rows_clear(tw_rows *rows)
{
    if (rows->defaults)
        tw_close(&rows->fd);
    cJSON_Delete(rows->columns);
    free(rows->entries);
    free((void *)rows->by_key);
    *rows = (tw_rows){0};
}
