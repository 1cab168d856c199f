#include <string.h>

#include "base/text/regex.h"
#include "tools/schema/internal.h"

/* PCRE2 spells \uABCD and \u{ABCD} as \x{ABCD}. */
static void translate(tw_buf *out, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (at[0] != '\\' || !at[1]) {
            tw_buf_putc(out, *at);
        } else if (at[1] == 'u' && strspn(at + 2, "0123456789abcdefABCDEF") >= 4) {
            tw_buf_printf(out, "\\x{%.4s}", at + 2);
            at += 5;
        } else {
            at++;
            tw_buf_printf(out, "\\%c", *at == 'u' ? 'x' : *at);
        }
    }
}

tw_status tw_schema_test_pattern(tw_op *op, const char *pattern, const char *text, bool *found)
{
    tw_buf translated = {0};
    translate(&translated, pattern);
    tw_status rc = tw_buf_check(op, &translated);
    if (!rc)
        rc = tw_regex_test(op, tw_buf_text(&translated), 0, text, found);
    tw_buf_clear(&translated);
    return rc;
}
