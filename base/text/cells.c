#include "base/text/cells.h"

#include <string.h>

#include "base/text/str.h"

static bool is_formula(const char *text)
{
    double number;
    const char *start = text + strspn(text, " \t\r\n");
    bool is_negative_number = *text == '-' && tw_str_number(text, &number);
    return *start && strchr("=+-@", *start) && !is_negative_number;
}

void tw_cell_defuse(tw_buf *out, const char *text)
{
    if (is_formula(text))
        tw_buf_putc(out, '\'');
    tw_buf_puts(out, text);
}

/* Up to the quote that closes a cell. */
static size_t quoted_size(const char *text)
{
    size_t size = strcspn(text, "\"");
    while (text[size] && text[size + 1] == '"')
        size += 2 + strcspn(text + size + 2, "\"");
    return size;
}

/* Any separator may start a cell, since the spreadsheet's locale decides which one counts. */
int tw_cells_defuse(tw_buf *out, const char *text)
{
    tw_buf cell = {0};
    int count = 0;
    while (*text) {
        bool quoted = *text == '"';
        tw_buf_add(out, text, quoted);
        text += quoted;
        size_t size = quoted ? quoted_size(text) : strcspn(text, ",;\t\r\n");
        tw_buf_truncate(&cell, 0);
        tw_buf_add(&cell, text, size);
        count += is_formula(tw_buf_text(&cell));
        tw_cell_defuse(out, tw_buf_text(&cell));
        text += size;
        if (*text)
            tw_buf_putc(out, *text++);
    }
    out->failed |= cell.failed;
    tw_buf_clear(&cell);
    return count;
}
