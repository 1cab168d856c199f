#include "batch/results/sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/cells.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "batch/rows/csv.h"

enum { MAX_SHEET_SIZE = 1 << 30 };

#define OWN_COLUMNS                                                                                \
    "['row', 'success', 'stop_reason', 'wrote', 'text', 'error', 'ungrounded', 'files', 'item', "  \
    "'items', "                                                                                    \
    "'run_id', 'key']"

static void write_value(tw_buf *out, const cJSON *value)
{
    if (cJSON_IsString(value))
        tw_buf_puts(out, value->valuestring);
    else if (value && !cJSON_IsNull(value))
        tw_json_write(out, value);
}

/* A name that is taken gets the prefix. */
static tw_status add_cell(tw_op *op, cJSON *line, const char *prefix, const char *name,
                          const cJSON *value)
{
    tw_buf column = {0}, text = {0};
    tw_cell_defuse(&column, tw_str_blank(name) ? "value" : name);
    char *taken = column.failed ? NULL : tw_format("%s.%s", prefix, tw_str_trim(column.data));
    write_value(&text, value);
    tw_status rc = taken ? tw_buf_check(op, &text) : tw_op_nomem(op);
    if (!rc && tw_json_get(line, column.data))
        rc = add_cell(op, line, prefix, taken, value);
    else if (!rc)
        rc = tw_json_set(op, line, column.data, tw_json("%s", tw_buf_text(&text)));
    free(taken);
    tw_buf_clear(&column);
    tw_buf_clear(&text);
    return rc;
}

/* Objects become columns, as in price.amount. A list that is not the result's stays JSON. */
static tw_status add_data(tw_op *op, cJSON *line, const char *name, const cJSON *value,
                          const cJSON *except)
{
    const cJSON *member;
    tw_status rc = TW_OK;
    if (!value || value == except)
        return TW_OK;
    if (!cJSON_IsObject(value))
        return add_cell(op, line, "data", name, value);
    cJSON_ArrayForEach(member, value) {
        char *inner = tw_format("%s%s%s", name, *name ? "." : "", member->string);
        if (!rc)
            rc = inner ? add_data(op, line, inner, member, except) : tw_op_nomem(op);
        free(inner);
    }
    return rc;
}

/* The data itself, or else its only list. */
static const cJSON *list_in(const cJSON *data)
{
    const cJSON *member, *list = NULL;
    if (cJSON_IsArray(data))
        return data;
    cJSON_ArrayForEach(member, data) {
        if (cJSON_IsArray(member) && list)
            return NULL;
        list = cJSON_IsArray(member) ? member : list;
    }
    return list;
}

static void join(tw_buf *out, const cJSON *list)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        tw_buf_puts(out, out->size ? "\n" : "");
        write_value(out, item);
    }
}

static tw_status common_cells(tw_op *op, const tw_row *row, const cJSON *result, bool has_data,
                              cJSON **line)
{
    bool success = tw_json_bool(result, "success", false);
    tw_buf number = {0}, ungrounded = {0}, files = {0};
    const cJSON *cell;
    tw_buf_printf(&number, "%d", row->number);
    join(&ungrounded, tw_json_get(result, "ungrounded"));
    join(&files, tw_json_get(result, "files"));
    join(&files, tw_json_get(result, "downloads"));
    /* With data, the text would only repeat it on every line. */
    *line = tw_json(
        "{row:%s, success:%s, stop_reason:%s, wrote:%s, text:%s, error:%s, ungrounded:%s, files:%s,"
        " item:'', items:'', run_id:%s, worker:%s, key:%s}",
        tw_buf_text(&number), success ? "true" : "false", tw_json_string(result, "stop_reason", ""),
        tw_json_string(result, "wrote", ""),
        success && has_data ? "" : tw_json_string(result, "text", ""),
        tw_json_string(result, "error", ""), tw_buf_text(&ungrounded), tw_buf_text(&files),
        tw_json_string(result, "run_id", ""), tw_json_string(result, "worker", NULL), row->key);
    bool failed = !*line || number.failed || ungrounded.failed || files.failed;
    tw_status rc = failed ? tw_op_nomem(op) : TW_OK;
    cJSON_ArrayForEach(cell, row->input)
        if (!rc)
            rc = add_cell(op, *line, "input", cell->string, cell);
    tw_buf_clear(&number);
    tw_buf_clear(&ungrounded);
    tw_buf_clear(&files);
    return rc;
}

static tw_status set_count(tw_op *op, cJSON *line, const char *column, int count)
{
    char *text = tw_format("%d", count);
    tw_status rc = tw_json_set(op, line, column, text ? tw_json("%s", text) : NULL);
    free(text);
    return rc;
}

static tw_status add_items(tw_op *op, cJSON *lines, cJSON *common, const cJSON *list)
{
    const cJSON *item;
    int number = 0;
    tw_status rc = list ? set_count(op, common, "items", cJSON_GetArraySize(list)) : TW_OK;
    if (!rc && !(list && list->child))
        return tw_json_push(op, lines, tw_json("%j", common));
    cJSON_ArrayForEach(item, list) {
        bool is_named = list->string && !cJSON_IsObject(item) && strcmp(list->string, "data") != 0;
        cJSON *line = rc ? NULL : tw_json("%j", common);
        if (!rc && !(rc = tw_json_push(op, lines, line)) &&
            !(rc = set_count(op, line, "item", ++number)))
            rc = add_data(op, line, is_named ? list->string : "", item, NULL);
    }
    return rc;
}

tw_status tw_sheet_lines(tw_op *op, const tw_row *row, const cJSON *result, cJSON **lines)
{
    const cJSON *data = tw_json_get(result, tw_json_get(result, "data") ? "data" : "values");
    const cJSON *list = list_in(data);
    cJSON *common = NULL;
    tw_status rc = (*lines = tw_json("[]")) ? TW_OK : tw_op_nomem(op);
    if (!rc && !(rc = common_cells(op, row, result, data && data->child, &common)) &&
        !(rc = add_data(op, common, "", data, list)))
        rc = add_items(op, *lines, common, list);
    cJSON_Delete(common);
    return rc;
}

/* Where a new column goes: the row's and the data's stand between `success` and `text`. */
static int place_for(const cJSON *columns)
{
    const cJSON *column;
    int place = 0;
    cJSON_ArrayForEach(column, columns) {
        if (tw_str_equal(column->valuestring, "text") || !column->next)
            break;
        place++;
    }
    return place;
}

static tw_status insert(tw_op *op, cJSON *columns, int place, const char *name)
{
    tw_status rc = tw_json_push(op, columns, tw_json("%s", name));
    for (int behind = cJSON_GetArraySize(columns) - 1 - place; !rc && behind > 0; behind--)
        cJSON_AddItemToArray(columns, cJSON_DetachItemFromArray(columns, place));
    return rc;
}

tw_status tw_sheet_widen(tw_op *op, cJSON *columns, const cJSON *lines)
{
    cJSON *own = columns->child ? NULL : tw_json(OWN_COLUMNS);
    const cJSON *line, *cell;
    tw_status rc = columns->child || own ? TW_OK : tw_op_nomem(op);
    while (own && own->child)
        cJSON_AddItemToArray(columns, cJSON_DetachItemFromArray(own, 0));
    cJSON_Delete(own);
    cJSON_ArrayForEach(line, lines)
        cJSON_ArrayForEach(cell, line)
            if (!rc && !tw_json_contains(columns, cell->string))
                rc = insert(op, columns, place_for(columns), cell->string);
    return rc;
}

/* ---- Reading ---- */

static tw_status read_text(tw_op *op, const char *path, tw_decoding *how, tw_buf *text)
{
    tw_buf bytes = {0};
    tw_status rc = tw_file_read(op, path, MAX_SHEET_SIZE, &bytes);
    /* Half a character at the end is a write that was cut off. */
    if (tw_str_starts(tw_buf_text(&bytes), "\xEF\xBB\xBF"))
        while (bytes.size && (bytes.data[bytes.size - 1] & 0x80 || !bytes.data[bytes.size - 1]))
            tw_buf_truncate(&bytes, bytes.size - 1);
    if (!rc)
        rc = tw_text_decode(op, &bytes, path, how, text);
    tw_buf_clear(&bytes);
    return rc ? rc : tw_buf_check(op, text);
}

static cJSON *last_of(const cJSON *lines)
{
    return lines->child ? lines->child->prev : NULL;
}

static void drop_torn_result(cJSON *lines, bool ends_whole)
{
    cJSON *last = last_of(lines);
    if (last && !ends_whole && strlen(tw_json_string(last, "key", "")) < TW_KEY_SIZE - 1)
        cJSON_Delete(cJSON_DetachItemViaPointer(lines, last));
    double items;
    char key[TW_KEY_SIZE] = "";
    const cJSON *line;
    if (!(last = last_of(lines)) || !tw_str_number(tw_json_string(last, "items", ""), &items))
        return;
    snprintf(key, sizeof key, "%s", tw_json_string(last, "key", ""));
    cJSON_ArrayForEach(line, lines)
        items -= tw_json_is(line, "key", key);
    while (items > 0 && (last = last_of(lines)) && tw_json_is(last, "key", key))
        cJSON_Delete(cJSON_DetachItemViaPointer(lines, last));
}

static tw_status keep_line(tw_op *op, void *lines, tw_record *record)
{
    cJSON *cells = record->cells;
    record->cells = NULL;
    return tw_json_push(op, lines, cells);
}

tw_status tw_sheet_read(tw_op *op, const char *path, tw_decoding *how, cJSON **columns,
                        cJSON **lines)
{
    tw_buf text = {0};
    cJSON *expected = tw_json(OWN_COLUMNS);
    tw_table table = {expected, keep_line, *lines = tw_json("[]")};
    tw_status rc = *lines && expected ? read_text(op, path, how, &text) : tw_op_nomem(op);
    if (!rc)
        rc = tw_csv_read(op, path, tw_buf_text(&text), true, &table);
    *columns = table.header;
    if (!rc && !*columns && !(*columns = tw_json("[]")))
        rc = tw_op_nomem(op);
    if (!rc && (*columns)->child &&
        !(tw_json_contains(*columns, "key") && tw_json_contains(*columns, "success")))
        rc = tw_op_fail(op, TW_EUSAGE, "%s does not hold a batch's results", path);
    if (!rc)
        drop_torn_result(*lines, tw_str_ends(tw_buf_text(&text), "\n"));
    cJSON_Delete(expected);
    tw_buf_clear(&text);
    return rc;
}
