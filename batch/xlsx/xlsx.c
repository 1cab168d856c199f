#include "batch/xlsx/xlsx.h"

#include "base/text/str.h"
#include "batch/xlsx/worksheet.h"

#define ZIP_START "PK\x03\x04"
#define COMPOUND_START "\xD0\xCF\x11\xE0" /* of .xls, and of a workbook with a password */

bool tw_is_workbook(const tw_buf *bytes)
{
    return tw_str_starts(tw_buf_text(bytes), ZIP_START) ||
           tw_str_starts(tw_buf_text(bytes), COMPOUND_START);
}

static void add_name(tw_buf *list, const cJSON *sheet)
{
    tw_buf_printf(list, "%s\"%s\"", list->size ? ", " : "", tw_json_string(sheet, "name", ""));
}

typedef struct {
    const cJSON *sheet;
    tw_header_guess header;
    int with_rows, rivals; /* sheets that have rows, and those that fit as well as this one */
    tw_buf all, best;      /* their names */
} choice;

static tw_status weigh_sheet(tw_op *op, const tw_workbook *book, const cJSON *sheet, choice *c)
{
    tw_header_guess header = {c->header.expected};
    bool has_rows;
    tw_status rc =
        tw_worksheet_find_header(op, book, tw_json_string(sheet, "part", ""), &header, &has_rows);
    c->with_rows += has_rows;
    if (rc || !has_rows || (c->sheet && header.known < c->header.known))
        return rc;
    if (!c->sheet || header.known > c->header.known) {
        c->sheet = sheet;
        c->header = header;
        c->rivals = 0;
        tw_buf_truncate(&c->best, 0);
    }
    c->rivals += c->sheet != sheet;
    add_name(&c->best, sheet);
    return TW_OK;
}

/* To take the first of January and February could do the wrong month's work. */
static tw_status choose_sheet(tw_op *op, const tw_workbook *book, const char *name, choice *c)
{
    const cJSON *sheet;
    bool is_named = false;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(sheet, book->sheets) {
        bool fits = name ? tw_str_equal_nocase(name, tw_json_string(sheet, "name", ""))
                         : !tw_json_bool(sheet, "hidden", false);
        add_name(&c->all, sheet);
        is_named |= fits;
        if (!rc && fits)
            rc = weigh_sheet(op, book, sheet, c);
    }
    if (!rc && name && !is_named)
        return tw_op_fail(op, TW_EUSAGE, "there is no sheet \"%s\", only %s", name,
                          tw_buf_text(&c->all));
    if (!rc && c->rivals)
        return tw_op_fail(op, TW_EUSAGE,
                          "any of the sheets %s could be meant; name one with --sheet",
                          tw_buf_text(&c->best));
    return rc;
}

static void add_warnings(tw_buf *out, const char *path, const choice *c,
                         const tw_worksheet_report *report)
{
    if (c->with_rows > 1)
        tw_buf_printf(out, "%s: the rows are those of the sheet %s; give --sheet for another.\n",
                      path, tw_buf_text(&c->best));
    if (report->hidden_rows)
        tw_buf_printf(out, "%s: rows that are hidden or filtered out are left out (%d of them).\n",
                      path, report->hidden_rows);
    if (report->has_regional_dates)
        tw_buf_printf(out,
                      "%s: dates in the format that each computer shows its own way are read as "
                      "year-month-day. For another order, give them a custom format.\n",
                      path);
}

tw_status tw_xlsx_read(tw_op *op, const char *path, const tw_buf *bytes, const char *sheet,
                       tw_table *table, tw_buf *warnings)
{
    if (tw_str_starts(tw_buf_text(bytes), COMPOUND_START))
        return tw_op_fail(
            op, TW_EUSAGE,
            "%s is an old .xls file or has a password; save it as .xlsx with none, or as CSV",
            path);
    tw_workbook book;
    choice c = {.header.expected = table->expected};
    tw_worksheet_report report = {0};
    tw_status rc = tw_workbook_open(op, bytes, &book);
    if (!rc && !(rc = choose_sheet(op, &book, sheet, &c)) && c.sheet) {
        table->header_line = c.header.line;
        rc = tw_worksheet_read(op, &book, tw_json_string(c.sheet, "part", ""), table, &report);
        add_warnings(warnings, path, &c, &report);
    }
    tw_buf_clear(&c.all);
    tw_buf_clear(&c.best);
    tw_workbook_clear(&book);
    if (report.failed_line)
        return tw_op_wrap(op, rc, "%s:%d", path, report.failed_line);
    return rc ? tw_op_wrap(op, rc, "%s", path) : TW_OK;
}
