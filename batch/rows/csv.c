#include "batch/rows/csv.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/cells.h"
#include "base/text/str.h"

enum { LINES_SEARCHED = 100, NO_SEPARATOR = 1, MAX_COLUMNS = 1000 };

tw_column tw_column_of(const char *name, size_t size)
{
    tw_column column = {0};
    size_t used = 0;
    bool gap = false;
    for (size_t i = 0; i < size && name[i] && used + 2 < sizeof column.text; i++) {
        bool is_hard_space = tw_str_starts(name + i, "\xC2\xA0");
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

/* ---- Text to lines of cells ---- */

typedef struct {
    tw_op *op;
    tw_status status;
    cJSON *lines; /* [{line, cells: [text]}] */
    cJSON *cells;
    int line, first_line;
    bool filled;
} splitter;

static char *trim(char *text)
{
    for (size_t before = 0; before != strlen(text);) {
        before = strlen(text);
        tw_str_trim(text);
        if (tw_str_ends(text, "\xC2\xA0"))
            text[strlen(text) - 2] = '\0';
        if (tw_str_starts(text, "\xC2\xA0"))
            text += 2;
    }
    return text;
}

static void on_cell(void *bytes, size_t size, void *user)
{
    splitter *s = user;
    const char *text = size ? trim(bytes) : "";
    s->filled |= *text != '\0';
    if (!s->cells)
        s->cells = tw_json("[]");
    if (!s->status)
        s->status = s->cells ? tw_json_push(s->op, s->cells, tw_json("%s", text)) : TW_ENOMEM;
}

static void on_line(int end, void *user)
{
    splitter *s = user;
    (void)end;
    if (s->filled && !s->status)
        s->status =
            tw_json_push(s->op, s->lines, tw_json("{line:%d, cells:%o}", s->first_line, s->cells));
    else
        cJSON_Delete(s->cells);
    s->cells = NULL;
    s->filled = false;
    s->first_line = s->line + 1;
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

static tw_status split(tw_op *op, const char *text, char separator, extent how, cJSON **out)
{
    struct csv_parser parser;
    splitter s = {op, .lines = tw_json("[]"), .first_line = 1};
    bool sound = true;
    if (!(*out = s.lines))
        return tw_op_nomem(op);
    csv_init(&parser,
             CSV_APPEND_NULL | CSV_REPALL_NL | CSV_STRICT_FINI | (how == SAMPLE ? 0 : CSV_STRICT));
    csv_set_delim(&parser, (unsigned char)separator);
    while (*text && sound && !s.status && (how != SAMPLE || s.line < LINES_SEARCHED)) {
        size_t size = strcspn(text, "\n");
        size += text[size] == '\n';
        /* Text that was pasted from Markdown may still have its fence. */
        bool is_fence = tw_str_starts(text, "```") && !parser.quoted;
        s.line++;
        sound = is_fence ? feed(&parser, &s, "\n", 1) : feed(&parser, &s, text, size);
        text += size;
    }
    if (sound && csv_fini(&parser, on_cell, on_line, &s) != 0)
        sound = how != WHOLE;
    csv_free(&parser);
    cJSON_Delete(s.cells);
    if (s.status)
        return tw_op_nomem(op);
    if (!sound)
        return tw_op_fail(op, TW_EUSAGE,
                          "%d: a cell that starts with \" must end with one; write \"\" for a "
                          "quote inside it",
                          s.first_line);
    return TW_OK;
}

/* ---- The header ---- */

typedef struct {
    char separator;
    int line, known, filled, width;
} guess;

static guess weigh(const cJSON *line, char separator, const cJSON *expected)
{
    guess g = {separator, tw_json_int(line, "line", 0)};
    const cJSON *cell;
    cJSON_ArrayForEach(cell, tw_json_get(line, "cells")) {
        g.known += tw_json_contains(expected, tw_column_of(cell->valuestring, SIZE_MAX).text);
        g.filled += cell->valuestring[0] != '\0';
        g.width++;
    }
    return g;
}

static bool is_better(const guess *a, const guess *b)
{
    if (a->known != b->known)
        return a->known > b->known;
    if (a->filled != b->filled)
        return a->filled > b->filled;
    return a->line != b->line ? a->line < b->line : a->width > b->width;
}

static tw_status find_header(tw_op *op, const char *text, const cJSON *expected, guess *best)
{
    tw_status rc = TW_OK;
    for (const char *separator = ",;\t|"; *separator && !rc; separator++) {
        cJSON *lines;
        const cJSON *line;
        rc = split(op, text, *separator, SAMPLE, &lines);
        cJSON_ArrayForEach(line, lines) {
            guess g = weigh(line, *separator, expected);
            if (is_better(&g, best))
                *best = g;
        }
        cJSON_Delete(lines);
    }
    /* In a file of one column, any separator is part of the text. */
    if (best->width <= 1)
        best->separator = NO_SEPARATOR;
    return rc;
}

static tw_status check_header(tw_op *op, const cJSON *header, int line)
{
    const cJSON *name;
    if (cJSON_GetArraySize(header) > MAX_COLUMNS)
        return tw_op_fail(op, TW_EUSAGE, "%d: there are more than %d columns", line, MAX_COLUMNS);
    cJSON_ArrayForEach(name, header)
        for (const cJSON *other = name->next; other && *name->valuestring; other = other->next)
            if (tw_str_equal(name->valuestring, other->valuestring))
                return tw_op_fail(op, TW_EUSAGE, "%d: two columns are named \"%s\"; rename one",
                                  line, name->valuestring);
    return TW_OK;
}

static tw_status name_cells(tw_op *op, const cJSON *header, cJSON *line)
{
    const cJSON *name, *cell = tw_json_get(line, "cells")->child;
    cJSON *named = tw_json("{}");
    tw_status rc = named ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(name, header) {
        if (!rc && *name->valuestring)
            rc = tw_json_set(op, named, name->valuestring,
                             tw_json("%s", cell ? cell->valuestring : ""));
        cell = cell ? cell->next : NULL;
    }
    for (; cell && !rc; cell = cell->next)
        if (*cell->valuestring)
            rc = tw_op_fail(op, TW_EUSAGE,
                            "%d: the row has more cells than the header; put a cell that holds "
                            "the separator in quotes",
                            tw_json_int(line, "line", 0));
    if (!rc)
        return tw_json_set(op, line, "cells", named);
    cJSON_Delete(named);
    return rc;
}

/* Leaves the lines below the header, less those that repeat it. */
static tw_status take_header(tw_op *op, cJSON *lines, int header_line, cJSON **header)
{
    tw_status rc = TW_OK;
    for (cJSON *line = lines->child, *next; line && !rc; line = next) {
        next = line->next;
        if (tw_json_int(line, "line", 0) == header_line) {
            *header = cJSON_DetachItemFromObjectCaseSensitive(line, "cells");
            rc = check_header(op, *header, header_line);
        } else if (*header && !cJSON_Compare(*header, tw_json_get(line, "cells"), true)) {
            rc = name_cells(op, *header, line);
            continue;
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(lines, line));
    }
    return rc;
}

tw_status tw_csv_read(tw_op *op, const char *path, const char *text, const cJSON *expected,
                      bool may_be_torn, cJSON **header, cJSON **records)
{
    guess best = {0};
    *header = *records = NULL;
    tw_status rc = find_header(op, text, expected, &best);
    if (!rc &&
        !(rc = split(op, text, best.separator, may_be_torn ? WHOLE_BUT_TORN : WHOLE, records)))
        rc = take_header(op, *records, best.line, header);
    if (!rc)
        return TW_OK;
    cJSON_Delete(*header);
    cJSON_Delete(*records);
    *header = *records = NULL;
    char reason[TW_MESSAGE_SIZE];
    memcpy(reason, op->message, sizeof reason);
    return tw_op_fail(op, rc, "%s:%s", path, reason);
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
