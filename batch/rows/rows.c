#include "batch/rows/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "batch/rows/csv.h"

enum { MAX_FILE_SIZE = 32 << 20, MAX_FIELDS = 1000 };
static const double LARGEST_EXACT_NUMBER = 9007199254740991.0;

static tw_status add_field(tw_op *op, cJSON *cells, const cJSON *field)
{
    if (cJSON_IsNumber(field) && fabs(field->valuedouble) > LARGEST_EXACT_NUMBER)
        return tw_op_fail(op, TW_EUSAGE, "\"%s\" is too long to stay exact; put it in quotes",
                          field->string);
    if (cJSON_IsString(field) || cJSON_IsNull(field))
        return tw_json_set(op, cells, field->string,
                           tw_json("%s", cJSON_IsNull(field) ? "" : field->valuestring));
    char *text = tw_json_print(field);
    tw_status rc = tw_json_set(op, cells, field->string, text ? tw_json("%s", text) : NULL);
    free(text);
    return rc;
}

static tw_status add_record(tw_op *op, cJSON *records, int line, const cJSON *value)
{
    const cJSON *field;
    if (!cJSON_IsObject(value) || cJSON_GetArraySize(value) > MAX_FIELDS)
        return tw_op_fail(op, TW_EUSAGE,
                          "a row is an object such as {\"task\": \"...\"}, of up to %d fields",
                          MAX_FIELDS);
    cJSON *record = tw_json("{line:%d, cells:{}}", line);
    tw_status rc = tw_json_push(op, records, record);
    cJSON_ArrayForEach(field, value)
        if (!rc)
            rc = add_field(op, tw_json_get(record, "cells"), field);
    return rc;
}

static tw_status read_json_lines(tw_op *op, const char *path, char *text, cJSON *records)
{
    tw_status rc = TW_OK;
    int number = 0;
    for (char *line; !rc && (line = strsep(&text, "\n"));) {
        cJSON *value = NULL;
        number++;
        if (!tw_str_blank(line) && !(rc = tw_json_parse_text(op, line, &value)))
            rc = add_record(op, records, number, value);
        cJSON_Delete(value);
    }
    return rc ? tw_op_wrap(op, rc, "%s:%d", path, number) : TW_OK;
}

/* One array of rows will do as well. Their places stand in for lines. */
static tw_status read_json(tw_op *op, const char *path, char *text, cJSON **records)
{
    cJSON *list = NULL;
    const cJSON *value;
    int number = 0;
    if (!(*records = tw_json("[]")))
        return tw_op_nomem(op);
    if (text[strspn(text, " \t\n")] != '[')
        return read_json_lines(op, path, text, *records);
    tw_status rc = tw_json_parse_text(op, text, &list);
    cJSON_ArrayForEach(value, list)
        if (!rc && (rc = add_record(op, *records, ++number, value)))
            tw_op_prefix_message(op, "row %d", number);
    cJSON_Delete(list);
    return rc ? tw_op_wrap(op, rc, "%s", path) : TW_OK;
}

static bool is_json(const char *path, const char *text)
{
    char first = text[strspn(text, " \t\n")];
    if (tw_str_ends_nocase(path, ".csv") || tw_str_ends_nocase(path, ".tsv"))
        return false;
    return first == '{' || first == '[' || tw_str_ends_nocase(path, ".jsonl");
}

static tw_status read_records(tw_op *op, const char *path, const tw_row_defaults *defaults,
                              cJSON **records)
{
    char *text;
    cJSON *expected = NULL, *header = NULL;
    tw_status rc = tw_file_read_text(op, path, MAX_FILE_SIZE, defaults->decoding, &text);
    if (rc == TW_EUSAGE)
        rc = tw_op_wrap(op, rc, "the rows must be CSV or JSON Lines");
    if (!rc && is_json(path, text))
        rc = read_json(op, path, text, records);
    else if (!rc && !(rc = tw_job_columns(op, defaults, &expected)))
        rc = tw_csv_read(op, path, text, expected, false, &header, records);
    if (!rc && !(*records)->child)
        rc =
            tw_op_fail(op, TW_EUSAGE, "%s has no rows; a CSV file needs a header above them", path);
    cJSON_Delete(header);
    cJSON_Delete(expected);
    free(text);
    return rc;
}

static void set_key(tw_row *row, uint64_t hash)
{
    snprintf(row->key, sizeof row->key, TW_KEY_PREFIX "%016" PRIx64, hash);
}

/* The columns' order and letter case, and empty cells, make no difference. */
static uint64_t hash_of(const cJSON *input)
{
    const cJSON *cell;
    uint64_t sum = 0;
    cJSON_ArrayForEach(cell, input) {
        tw_column column = tw_column_of(cell->string, SIZE_MAX);
        uint64_t pair[] = {tw_hash(column.text, strlen(column.text)),
                           tw_hash(cell->valuestring, strlen(cell->valuestring))};
        if (*cell->valuestring && !tw_str_equal(column.text, "safe_to_retry"))
            sum += tw_hash(pair, sizeof pair);
    }
    return sum;
}

static int by_key(const void *a, const void *b)
{
    const tw_row *first = *(tw_row *const *)a, *second = *(tw_row *const *)b;
    int order = strcmp(first->key, second->key);
    return order ? order : first->number - second->number;
}

/* Rows that are alike are each run, so the later ones get keys of their own. */
static void index_rows(tw_rows *rows)
{
    qsort((void *)rows->by_key, rows->count, sizeof(tw_row *), by_key);
    for (size_t first = 0, i = 1; i < rows->count; i++)
        if (tw_str_equal(rows->by_key[i]->key, rows->by_key[first]->key))
            set_key(rows->by_key[i], hash_of(rows->by_key[i]->input) + (i - first));
        else
            first = i;
    qsort((void *)rows->by_key, rows->count, sizeof(tw_row *), by_key);
}

static bool sums_up(const cJSON *input)
{
    static const char *const words[] = {"total", "totals", "grand_total", "sum"};
    const cJSON *cell;
    bool has_word = false, has_blank = false;
    cJSON_ArrayForEach(cell, input) {
        has_blank |= !*cell->valuestring;
        for (size_t i = 0; cell == input->child && i < TW_COUNT(words); i++)
            has_word |= tw_str_equal(tw_column_of(cell->valuestring, SIZE_MAX).text, words[i]);
    }
    return has_word && has_blank;
}

/* A spreadsheet may have rows that are no work, such as units or totals. */
static tw_status look_for_strays(tw_op *op, const char *path, tw_rows *rows)
{
    const tw_row *last = &rows->items[rows->count - 1];
    if (rows->count > 1 && sums_up(last->input))
        return tw_op_fail(
            op, TW_EUSAGE,
            "%s:%d: this looks like a row of totals; remove it, or move it up if it is work", path,
            last->line);
    for (size_t i = 0; i < rows->count; i++)
        if (tw_json_get(rows->items[i].job, "has_blanks")) {
            cJSON_DeleteItemFromObjectCaseSensitive(rows->items[i].job, "has_blanks");
            if (!rows->with_blanks++)
                rows->first_blank_line = rows->items[i].line;
        }
    return TW_OK;
}

tw_status tw_rows_read(tw_op *op, const char *path, const tw_row_defaults *defaults, tw_rows *out)
{
    cJSON *records = NULL;
    tw_status rc = read_records(op, path, defaults, &records);
    size_t count = (size_t)cJSON_GetArraySize(records);
    *out = (tw_rows){calloc(count + 1, sizeof(tw_row)),
                     (tw_row **)calloc(count + 1, sizeof(tw_row *))};
    if (!rc && !(out->items && out->by_key))
        rc = tw_op_nomem(op);
    for (cJSON *record = rc ? NULL : records->child; record && !rc; record = record->next) {
        tw_row *row = out->by_key[out->count] = &out->items[out->count];
        row->number = (int)++out->count;
        row->line = tw_json_int(record, "line", 0);
        row->input = cJSON_DetachItemFromObjectCaseSensitive(record, "cells");
        set_key(row, hash_of(row->input));
        if ((rc = tw_job_make(op, row->input, defaults, &row->job)))
            tw_op_prefix_message(op, "%s:%d", path, row->line);
    }
    if (!rc && !(rc = look_for_strays(op, path, out)))
        index_rows(out);
    cJSON_Delete(records);
    return rc;
}

static int has_key(const void *key, const void *row)
{
    return strcmp(key, (*(tw_row *const *)row)->key);
}

tw_row *tw_rows_find(const tw_rows *rows, const char *key)
{
    tw_row **found =
        (tw_row **)bsearch(key, (void *)rows->by_key, rows->count, sizeof(tw_row *), has_key);
    return found ? *found : NULL;
}

void tw_rows_clear(tw_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        cJSON_Delete(rows->items[i].input);
        cJSON_Delete(rows->items[i].job);
    }
    free(rows->items);
    free((void *)rows->by_key);
    *rows = (tw_rows){0};
}
