#include "batch/xlsx/worksheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "batch/xlsx/number_format.h"

enum { MAX_ROW = 1 << 24, MAX_CELL_SIZE = 1 << 18 };

/* A cell that is merged with those below it, and so shows in each of their rows. */
typedef struct {
    int top, bottom, column;
} merge;

typedef struct {
    const tw_workbook *book;
    tw_table *table; /* NULL while the header is being looked for */
    tw_header_guess *guess;
    tw_worksheet_report report;
    int lines, last_line;
    bool has_enough;

    tw_buf merges; /* by their top row */
    size_t next_merge;

    int row, column, width;
    bool is_hidden;
    struct {
        cJSON *value;
        int until; /* the last row that it shows in */
    } cells[TW_MAX_COLUMNS];

    /* The cell under way. */
    char type[16];
    int style;
    bool has_formula, has_value;
    tw_buf value;
    tw_rich_text rich;
} reader;

/* "C7" is column 2 of row 7. Returns what follows it. */
static const char *read_place(const char *text, int *column, int *row)
{
    for (*column = -1; tw_is_alpha(*text); text++)
        if (*column < TW_MAX_COLUMNS)
            *column = (*column + 1) * 26 + tw_to_lower(*text) - 'a';
    *row = tw_xml_count(text);
    return text + strspn(text, "0123456789");
}

/* ---- Cells ---- */

/* Returns false if the value is not known, and then appends why. */
static bool show_cell(reader *r, tw_buf *out)
{
    const char *value = tw_buf_text(&r->value);
    bool is_regional = false, is_number = !*r->type || tw_str_equal(r->type, "n");
    const char *format = tw_workbook_format(r->book, r->style, &is_regional);
    double number;
    if (r->has_formula && (!r->has_value || (is_number && !*value) ||
                           (is_number && r->book->is_uncalculated && tw_str_equal(value, "0")))) {
        tw_buf_puts(out, "is a formula that was never calculated; open the file in a spreadsheet, "
                         "recalculate and save it");
        return false;
    }
    if (tw_str_equal(r->type, "e")) {
        tw_buf_printf(out, "shows the error %s; mend the cell", value);
        return false;
    }
    if (tw_str_equal(r->type, "s") && *value &&
        !(value = tw_workbook_text(r->book, tw_xml_count(value)))) {
        tw_buf_puts(out, "has lost its text, as the workbook is damaged");
        return false;
    }
    if (tw_str_equal(r->type, "b")) {
        tw_buf_puts(out, !*value ? "" : tw_xml_count(value) || *value == 't' ? "TRUE" : "FALSE");
    } else if (is_number && tw_str_equal_nocase(format, "General") &&
               !value[strspn(value, "0123456789")]) {
        tw_buf_puts(out, value); /* a long number keeps every digit that was stored */
    } else if (is_number ? tw_str_number(value, &number)
                         : tw_str_equal(r->type, "d") &&
                               tw_date_number(value, r->book->counts_from_1904, &number)) {
        tw_number_show(out, number, format, r->book->counts_from_1904);
        r->report.has_regional_dates |= is_regional;
    } else if (*value) {
        tw_text_show(out, value, format);
    }
    return true;
}

static tw_status close_cell(tw_op *op, reader *r)
{
    tw_buf text = {0};
    if (r->column < 0 || r->column >= TW_MAX_COLUMNS || r->cells[r->column].until >= r->row)
        return TW_OK;
    bool is_known = show_cell(r, &text);
    tw_status rc = r->value.failed ? tw_op_nomem(op) : tw_buf_check(op, &text);
    if (!rc && text.size) {
        cJSON_Delete(r->cells[r->column].value);
        r->cells[r->column].value =
            is_known ? cJSON_CreateString(text.data) : cJSON_CreateRaw(text.data);
        r->cells[r->column].until = r->row;
        r->width = r->column < r->width ? r->width : r->column + 1;
        rc = r->cells[r->column].value ? TW_OK : tw_op_nomem(op);
    }
    tw_buf_clear(&text);
    return rc;
}

/* ---- Rows ---- */

static void extend_merged_cells(reader *r)
{
    merge m;
    for (; r->next_merge < r->merges.size; r->next_merge += sizeof m) {
        memcpy(&m, r->merges.data + r->next_merge, sizeof m);
        if (m.top > r->row)
            break;
        if (r->cells[m.column].until == m.top)
            r->cells[m.column].until = m.bottom;
    }
}

/* Below the header, a line is as wide as it: what stands further right is a note. */
static tw_status make_line(tw_op *op, reader *r, tw_record *line)
{
    int width = r->table && r->table->header ? cJSON_GetArraySize(r->table->header) : r->width;
    tw_status rc = TW_OK;
    for (int i = 0; i < width && !rc; i++) {
        char empty[] = "";
        cJSON *cell = r->cells[i].until >= r->row ? r->cells[i].value : NULL;
        if (!(rc = tw_line_add(op, line, cell ? cell->valuestring : empty)) && cJSON_IsRaw(cell))
            line->cells->child->prev->type = cJSON_Raw;
    }
    return rc;
}

static tw_status close_row(tw_op *op, reader *r)
{
    tw_record line = {r->row, .may_be_footer = true};
    extend_merged_cells(r);
    tw_status rc = r->width ? make_line(op, r, &line) : TW_OK;
    bool is_shown = !rc && !tw_line_is_blank(&line);
    if (is_shown && !r->table) {
        r->last_line = r->row;
        r->has_enough = ++r->lines == TW_LINES_SEARCHED;
        rc = tw_header_weigh(op, r->guess, &line);
    } else if (is_shown && r->is_hidden && r->table->header) {
        r->report.hidden_rows++;
    } else if (is_shown && (rc = tw_table_take(op, r->table, &line))) {
        r->report.failed_line = r->row;
    }
    cJSON_Delete(line.cells);
    return rc;
}

static tw_status on_open(tw_op *op, void *user, const char *name, const char **attributes)
{
    reader *r = user;
    tw_rich_text_open(&r->rich, name);
    r->has_formula |= tw_str_equal(name, "f");
    if (tw_str_equal(name, "c")) {
        const char *place = tw_xml_attribute(attributes, "r");
        if (*place)
            read_place(place, &r->column, &(int){0});
        else
            r->column++;
        snprintf(r->type, sizeof r->type, "%s", tw_xml_attribute(attributes, "t"));
        r->style = tw_xml_count(tw_xml_attribute(attributes, "s"));
        r->has_formula = r->has_value = false;
        tw_buf_truncate(&r->value, 0);
    } else if (tw_str_equal(name, "row")) {
        int number = tw_xml_count(tw_xml_attribute(attributes, "r"));
        if ((number && number <= r->row) || (r->row = number ? number : r->row + 1) > MAX_ROW)
            return tw_op_fail(op, TW_EUSAGE,
                              "the sheet's rows are misnumbered; save it again, or as CSV");
        r->is_hidden = tw_xml_flag(attributes, "hidden");
        r->column = -1;
        r->width = 0;
    }
    return TW_OK;
}

static tw_status on_close(tw_op *op, void *user, const char *name, const char *text)
{
    reader *r = user;
    bool is_value = tw_str_equal(name, "v");
    tw_rich_text_close(&r->rich, is_value ? "t" : name, text);
    r->has_value |= is_value || tw_str_equal(name, "t");
    if (r->value.size > MAX_CELL_SIZE)
        return tw_op_fail(op, TW_EUSAGE, "a cell of row %d is longer than a spreadsheet allows",
                          r->row);
    if (tw_str_equal(name, "c"))
        return close_cell(op, r);
    return tw_str_equal(name, "row") ? close_row(op, r) : TW_OK;
}

/* ---- Merged cells, which the sheet lists after its rows ---- */

static tw_status open_merge(tw_op *op, void *user, const char *name, const char **attributes)
{
    reader *r = user;
    merge m;
    if (!tw_str_equal(name, "mergeCell"))
        return TW_OK;
    const char *rest = read_place(tw_xml_attribute(attributes, "ref"), &m.column, &m.top);
    read_place(rest + (*rest == ':'), &(int){0}, &m.bottom);
    if (m.top > r->table->header_line && m.bottom > m.top && m.column >= 0 &&
        m.column < TW_MAX_COLUMNS)
        tw_buf_add(&r->merges, &m, sizeof m);
    return tw_buf_check(op, &r->merges);
}

static int by_top(const void *a, const void *b)
{
    return ((const merge *)a)->top - ((const merge *)b)->top;
}

static tw_status read_merges(tw_op *op, reader *r, const char *part)
{
    tw_status rc =
        tw_archive_read(op, r->book->archive, part, &(tw_xml_visitor){open_merge, NULL, r});
    if (!rc && r->merges.size)
        qsort(r->merges.data, r->merges.size / sizeof(merge), sizeof(merge), by_top);
    return rc;
}

static tw_status read_rows(tw_op *op, reader *r, const char *part)
{
    r->rich.text = &r->value;
    tw_status rc = r->table ? read_merges(op, r, part) : TW_OK;
    if (!rc)
        rc = tw_archive_read(op, r->book->archive, part,
                             &(tw_xml_visitor){on_open, on_close, r, &r->has_enough});
    for (size_t i = 0; i < TW_COUNT(r->cells); i++)
        cJSON_Delete(r->cells[i].value);
    tw_buf_clear(&r->merges);
    tw_buf_clear(&r->value);
    return rc;
}

tw_status tw_worksheet_find_header(tw_op *op, const tw_workbook *book, const char *part,
                                   tw_header_guess *guess, bool *has_rows)
{
    reader r = {book, .guess = guess};
    tw_status rc = read_rows(op, &r, part);
    *has_rows = r.last_line > guess->line || r.has_enough;
    return rc;
}

tw_status tw_worksheet_read(tw_op *op, const tw_workbook *book, const char *part, tw_table *table,
                            tw_worksheet_report *report)
{
    reader r = {book, table};
    tw_status rc = read_rows(op, &r, part);
    *report = r.report;
    return rc;
}
