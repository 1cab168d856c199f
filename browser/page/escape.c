/* Makes a page's text safe to stand among our own. */
#include <string.h>

#include "base/text/utf8.h"
#include "browser/page/internal.h"

static bool is_blank(uint32_t code)
{
    return code == ' ' || (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= 0x1F) ||
           code == 0x85 || code == 0xA0 || code == 0x2028 || code == 0x2029;
}

/* Controls, and characters that are not drawn but that a model or a terminal would read. The
 * joiners stay, because scripts and emoji need them. */
static bool is_unseen(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0xAD || code == 0x200B ||
           (code >= 0x202A && code <= 0x202E) || (code >= 0x2060 && code <= 0x2069) ||
           code == 0xFEFF || (code >= 0xE0000 && code <= 0xE01EF);
}

static void flatten(const char *text, bool keeps_lines, tw_buf *out)
{
    bool spaced = false;
    for (size_t left = strlen(text); left;) {
        uint32_t code = TW_REPLACEMENT_CHARACTER;
        size_t size = tw_utf8_decode(text, left, &code);
        if (!size) {
            code = TW_REPLACEMENT_CHARACTER;
            size = 1;
        }
        if (keeps_lines && (code == '\n' || code == '\t' || code == ' ')) {
            tw_buf_putc(out, (char)code);
        } else if (is_blank(code)) {
            spaced = out->size > 0;
        } else if (!is_unseen(code)) {
            if (spaced)
                tw_buf_putc(out, ' ');
            tw_utf8_encode(out, code);
            spaced = false;
        }
        text += size;
        left -= size;
    }
}

/* "a < b" and "<5 left" are harmless as they are. */
static bool could_open_tag(const char *text, const char *at)
{
    const char *next = at + 1 + (at[1] == ' ');
    if (at > text && at[-1] == ']')
        return true;
    if (at[1] == ' ')
        return *next == '/' || strcspn(next, "> ") < strcspn(next, " ");
    return !tw_is_digit(*next) && *next != '=' && *next != '$' && *next != '-';
}

static void escape(const char *text, bool has_placeholders, tw_buf *out)
{
    for (const char *at = text; *at; at++) {
        bool ours = *at == '<' && has_placeholders && (at == text || at[-1] != ']') &&
                    (tw_str_starts(at, "<secret>") || tw_str_starts(at, "</secret>"));
        if (*at == '<' && !ours && could_open_tag(text, at))
            tw_buf_puts(out, "&lt;");
        else if (*at == '>' && at > text && at[-1] == '/')
            tw_buf_puts(out, "&gt;");
        else
            tw_buf_putc(out, *at);
    }
}

static void quote(const tw_page *page, const char *text, bool keeps_lines, size_t limit,
                  tw_buf *out)
{
    tw_buf masked = {0};
    tw_buf flat = {0};
    /* Masked before and after: flattening may break up a secret, or bring its parts together. */
    bool changed = tw_page_mask_text(page, text, &masked);
    flatten(tw_buf_text(&masked), keeps_lines, &flat);
    tw_buf_truncate(&masked, 0);
    changed |= tw_page_mask_text(page, tw_buf_text(&flat), &masked);
    tw_buf_truncate(&flat, 0);
    tw_utf8_shorten(&flat, tw_buf_text(&masked), limit ? limit : masked.size);
    escape(tw_buf_text(&flat), changed, out);
    if (page->quoted && flat.size)
        tw_buf_printf(page->quoted, "%s\n", flat.data);
    out->failed |= masked.failed || flat.failed;
    tw_buf_clear(&masked);
    tw_buf_clear(&flat);
}

void tw_page_quote(const tw_page *page, const char *text, size_t limit, tw_buf *out)
{
    quote(page, text, false, limit, out);
}

void tw_page_quote_lines(const tw_page *page, const char *text, size_t limit, tw_buf *out)
{
    quote(page, text, true, limit, out);
}

bool tw_mimics_state_line(const char *line)
{
    static const char *const starts[] = {"Current tab:", "Page:",    "Notice:", "|SCROLL",
                                         "|SHADOW",      "|IFRAME",  "|TOOL",   "[Start",
                                         "[End of p",    "[Left out"};
    for (size_t i = 0; i < TW_COUNT(starts); i++)
        if (tw_str_starts(line, starts[i]))
            return true;
    return tw_str_starts(line, "Tab ") && line[4 + strcspn(line + 4, ": ")] == ':';
}
