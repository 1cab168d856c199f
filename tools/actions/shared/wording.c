/* The sentences in which actions say what happened. */
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/actions/shared.h"

enum { QUOTE_LENGTH = 100, ROW_LENGTH = 50 };

static void quote(tw_buf *out, const char *text, size_t length)
{
    tw_buf shortened = {0};
    tw_utf8_shorten(&shortened, text, length);
    tw_json_write_string(out, tw_buf_text(&shortened));
    out->failed |= shortened.failed;
    tw_buf_clear(&shortened);
}

void tw_say_quoted(tw_buf *out, const char *text)
{
    quote(out, text, QUOTE_LENGTH);
}

void tw_say_target(tw_outcome *outcome, const cJSON *args)
{
    const char *role = tw_json_string(outcome->target, "role", "");
    const char *name = tw_json_string(outcome->target, "name", "");
    int index = tw_json_int(args, "index", 0);
    tw_buf_puts(&outcome->text, *role && !tw_str_equal(role, "generic")
                                    ? role
                                    : tw_json_string(outcome->target, "tag", "the page"));
    if (*name) {
        tw_buf_putc(&outcome->text, ' ');
        tw_say_quoted(&outcome->text, name);
    }
    if (index)
        tw_buf_printf(&outcome->text, " (element %d)", index);
    const char *row = tw_json_string(outcome->target, "row", "");
    if (*row && !strstr(name, row) && !tw_json_bool(outcome->target, "distinct", false)) {
        tw_buf_puts(&outcome->text, " in the row ");
        quote(&outcome->text, row, ROW_LENGTH);
    }
}

tw_status tw_say_note(tw_outcome *outcome, tw_buf *note, tw_status status)
{
    if (note->size)
        tw_buf_printf(&outcome->text, "%s%s", outcome->text.size ? ". " : "",
                      tw_str_trim(note->data));
    outcome->text.failed |= note->failed;
    tw_buf_clear(note);
    return status;
}

void tw_say_as_data(tw_buf *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c == '<' && (c[1] == '/' || tw_is_alpha(c[1])))
            tw_buf_puts(out, "&lt;");
        else
            tw_buf_putc(out, *c);
    }
}
