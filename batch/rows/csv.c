#include "batch/rows/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/cells.h"
#include "base/text/str.h"

enum { NO_SEPARATOR = 1 };

/* ---- Reading ---- */

typedef struct {
    tw_op *op;
    tw_record_visitor visit;
    void *user;
    tw_status status;
    tw_record record; /* under way, or else the one that failed */
    int line;
} splitter;

static void on_cell(void *bytes, size_t size, void *user)
{
    splitter *s = user;
    char empty[] = "";
    if (!s->status)
        s->status = tw_line_add(s->op, &s->record, size ? bytes : empty);
}

static void on_line(int end, void *user)
{
    splitter *s = user;
    bool is_blank = tw_line_is_blank(&s->record);
    (void)end;
    if (s->status || (!is_blank && (s->status = s->visit(s->op, s->user, &s->record))))
        return;
    cJSON_Delete(s->record.cells);
    s->record = (tw_record){s->line + 1, .may_be_footer = is_blank};
}

/* A quote inside a bare cell, as in 5" disk, is text. Any other mistake could swallow rows. */
static bool feed(struct csv_parser *parser, splitter *s, const char *text, size_t size)
{
    const char *end = text + size;
    while ((text += csv_parse(parser, text, (size_t)(end - text), on_cell, on_line, s)) < end) {
        if (parser->quoted || *text != '"')
            return false;
        int options = csv_get_opts(parser);
        csv_set_opts(parser, options & ~CSV_STRICT);
        size_t taken = csv_parse(parser, text++, 1, on_cell, on_line, s);
        csv_set_opts(parser, options);
        if (!taken)
            return false;
    }
    return true;
}

typedef enum { SAMPLE, WHOLE, WHOLE_BUT_TORN } extent;

static tw_status split(splitter *s, const char *text, char separator, extent how)
{
    struct csv_parser parser;
    bool sound = true;
    s->record.line = 1;
    csv_init(&parser,
             CSV_APPEND_NULL | CSV_REPALL_NL | CSV_STRICT_FINI | (how == SAMPLE ? 0 : CSV_STRICT));
    csv_set_delim(&parser, (unsigned char)separator);
    while (*text && sound && !s->status && !(s->status = tw_op_check(s->op)) &&
           (how != SAMPLE || s->line < TW_LINES_SEARCHED)) {
        size_t size = strcspn(text, "\n");
        size += text[size] == '\n';
        /* Text that was pasted from Markdown may still have its fence. */
        bool is_fence = tw_str_starts(text, "```") && !parser.quoted;
        s->line++;
        sound = is_fence ? feed(&parser, s, "\n", 1) : feed(&parser, s, text, size);
        text += size;
    }
    if (sound && csv_fini(&parser, on_cell, on_line, s) != 0)
        sound = how != WHOLE;
    csv_free(&parser);
    cJSON_Delete(s->record.cells);
    if (!sound && !s->status)
        return tw_op_fail(s->op, TW_EUSAGE,
                          "a cell that starts with \" must end with one; write \"\" for a "
                          "quote inside it");
    return s->status;
}

static tw_status find_header(tw_op *op, const char *text, tw_table *table, char *separator)
{
    tw_header_guess best = {0};
    tw_status rc = TW_OK;
    for (const char *each = ",;\t|"; *each && !rc; each++) {
        tw_header_guess guess = {table->expected};
        rc = split(&(splitter){op, tw_header_weigh, &guess}, text, *each, SAMPLE);
        if (tw_header_is_better(&guess, &best)) {
            best = guess;
            *separator = *each;
        }
    }
    /* In a file of one column, any separator is part of the text. */
    if (best.width <= 1)
        *separator = NO_SEPARATOR;
    table->header_line = best.line;
    return rc;
}

tw_status tw_csv_read(tw_op *op, const char *path, const char *text, bool may_be_torn,
                      tw_table *table)
{
    splitter s = {op, tw_table_take, table};
    char separator = NO_SEPARATOR;
    tw_status rc = find_header(op, text, table, &separator);
    if (!rc)
        rc = split(&s, text, separator, may_be_torn ? WHOLE_BUT_TORN : WHOLE);
    return rc ? tw_op_wrap(op, rc, "%s:%d", path, s.record.line) : TW_OK;
}

/* ---- Writing ---- */

/* A spreadsheet in another locale splits at semicolons, which could start a formula too. */
static void write_cell(tw_buf *out, const char *text)
{
    tw_buf safe = {0};
    tw_cell_defuse(&safe, text);
    const char *quote = strpbrk(text, ",;\t|\"\r\n") ? "\"" : "";
    tw_buf_puts(out, quote);
    tw_str_replace(out, tw_buf_text(&safe), "\"", "\"\"");
    tw_buf_puts(out, quote);
    out->failed |= safe.failed;
    tw_buf_clear(&safe);
}

void tw_csv_write_line(tw_buf *out, const cJSON *columns, const cJSON *cells)
{
    const cJSON *column;
    cJSON_ArrayForEach(column, columns) {
        write_cell(out,
                   cells ? tw_json_string(cells, column->valuestring, "") : column->valuestring);
        tw_buf_puts(out, column->next ? "," : "\r\n");
    }
}
