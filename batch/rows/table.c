#include "batch/rows/table.h"

#include <string.h>

#include "base/text/letters.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

#define HARD_SPACE "\xC2\xA0"

static tw_column plain_form(const char *name, size_t size)
{
    tw_column column = {0};
    size_t used = 0;
    bool gap = false;
    for (size_t i = 0; i < size && name[i] && used + 2 < sizeof column.text; i++) {
        bool is_hard_space = name[i] & 0x80 && tw_str_starts(name + i, HARD_SPACE);
        if (is_hard_space || !(tw_is_alpha(name[i]) || tw_is_digit(name[i]) || name[i] & 0x80)) {
            i += is_hard_space;
            gap = used > 0;
            continue;
        }
        if (gap)
            column.text[used++] = '_';
        column.text[used++] = tw_to_lower(name[i]);
        gap = false;
    }
    return column;
}

tw_column tw_column_for_key(const char *name)
{
    return plain_form(name, SIZE_MAX);
}

tw_column tw_column_of(const char *name, size_t size)
{
    tw_column column = plain_form(name, size);
    for (char *at = column.text; *at; at++) {
        uint32_t code = 0;
        tw_buf lower = {0};
        size_t bytes = *at & 0x80 ? tw_utf8_decode(at, strlen(at), &code) : 0;
        if (bytes && tw_lower_letter(code) != code)
            tw_utf8_encode(&lower, tw_lower_letter(code));
        if (bytes && lower.size == bytes)
            memcpy(at, lower.data, bytes);
        tw_buf_clear(&lower);
    }
    return column;
}

/* ---- Lines ---- */

static char *trim(char *text)
{
    for (size_t before = 0; before != strlen(text);) {
        before = strlen(text);
        tw_str_trim(text);
        if (tw_str_ends(text, HARD_SPACE))
            text[strlen(text) - 2] = '\0';
        if (tw_str_starts(text, HARD_SPACE))
            text += 2;
    }
    return text;
}

tw_status tw_line_add(tw_op *op, tw_record *line, char *text)
{
    if (!line->cells && !(line->cells = cJSON_CreateArray()))
        return tw_op_nomem(op);
    text = trim(text);
    /* Past the limit, one cell with text is all that it takes to refuse the line. */
    if (line->width > TW_MAX_COLUMNS || (line->width == TW_MAX_COLUMNS && !*text))
        return TW_OK;
    line->width++;
    return tw_json_push(op, line->cells, cJSON_CreateString(text));
}

bool tw_line_is_blank(const tw_record *line)
{
    const cJSON *cell;
    cJSON_ArrayForEach(cell, line->cells)
        if (*cell->valuestring)
            return false;
    return true;
}

/* ---- The header ---- */

bool tw_header_is_better(const tw_header_guess *a, const tw_header_guess *b)
{
    if (a->known != b->known)
        return a->known > b->known;
    if (a->filled != b->filled)
        return a->filled > b->filled;
    return a->line != b->line ? a->line < b->line : a->width > b->width;
}

tw_status tw_header_weigh(tw_op *op, void *guess, tw_record *line)
{
    tw_header_guess *best = guess, g = {best->expected, line->line, .width = line->width};
    const cJSON *cell;
    cJSON_ArrayForEach(cell, line->cells) {
        g.known += tw_json_contains(g.expected, tw_column_of(cell->valuestring, SIZE_MAX).text);
        g.filled += cell->valuestring[0] != '\0';
    }
    if (tw_header_is_better(&g, best))
        *best = g;
    return tw_op_check(op);
}

static tw_status take_header(tw_op *op, tw_table *table, tw_record *line)
{
    const cJSON *name;
    table->header = line->cells;
    line->cells = NULL;
    if (line->width > TW_MAX_COLUMNS)
        return tw_op_fail(op, TW_EUSAGE, "there are more than %d columns", TW_MAX_COLUMNS);
    cJSON_ArrayForEach(name, table->header) {
        if (cJSON_IsRaw(name))
            return tw_op_fail(op, TW_EUSAGE, "a column's name %s", name->valuestring);
        for (const cJSON *other = name->next; other && *name->valuestring; other = other->next)
            if (tw_str_equal(name->valuestring, other->valuestring))
                return tw_op_fail(op, TW_EUSAGE, "two columns are named \"%s\"; rename one",
                                  name->valuestring);
    }
    return TW_OK;
}

/* ---- Records ---- */

/* Moves the line's cells into the record. One in a column that has no name is dropped. */
static tw_status name_cells(tw_op *op, const cJSON *header, tw_record *line, tw_record *record)
{
    const cJSON *name;
    cJSON_ArrayForEach(name, header) {
        cJSON *cell = cJSON_DetachItemFromArray(line->cells, 0);
        record->width += cell && *name->valuestring;
        if (!*name->valuestring) {
            cJSON_Delete(cell);
            continue;
        }
        cell = cell ? cell : cJSON_CreateString("");
        if (!cJSON_AddItemToObject(record->cells, name->valuestring, cell)) {
            cJSON_Delete(cell);
            return tw_op_nomem(op);
        }
    }
    if (!tw_line_is_blank(line))
        return tw_op_fail(op, TW_EUSAGE,
                          "the row has more cells than the header; name that column, or put a cell "
                          "that holds the separator in quotes");
    return TW_OK;
}

tw_status tw_table_take(tw_op *op, void *table, tw_record *line)
{
    tw_table *t = table;
    if (line->line == t->header_line)
        return take_header(op, t, line);
    if (!t->header || cJSON_Compare(t->header, line->cells, true))
        return TW_OK;
    tw_record record = {line->line, cJSON_CreateObject(), .may_be_footer = line->may_be_footer};
    tw_status rc = record.cells ? name_cells(op, t->header, line, &record) : tw_op_nomem(op);
    if (!rc)
        rc = t->visit(op, t->user, &record);
    cJSON_Delete(record.cells);
    return rc;
}
