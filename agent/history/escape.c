#include "agent/history/escape.h"

#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"

/* Every other tag of ours has an underscore, which no HTML tag has. */
static const char *const plain_tags[] = {"step", "plan", "result", "system", "claim"};

static bool opens_our_tag(const char *at, const char *end)
{
    while (at < end && (*at == '/' || *at == ' ' || *at == '\t'))
        at++;
    size_t length = 0;
    while (at + length < end && tw_is_alpha(at[length]))
        length++;
    if (length && at + length < end && at[length] == '_')
        return true;
    for (size_t i = 0; i < TW_COUNT(plain_tags); i++)
        if (length == strlen(plain_tags[i]) && tw_str_starts_nocase(at, plain_tags[i]))
            return true;
    return false;
}

static bool follows_an_index(const char *start, const char *at)
{
    return at - start >= 2 && at[-1] == ']' && tw_is_digit(at[-2]);
}

static void escape_tags(tw_buf *out, const char *text, size_t size)
{
    const char *end = text + size;
    const char *copied = text;

    for (const char *at = text; (at = memchr(at, '<', (size_t)(end - at))); at++) {
        if (!opens_our_tag(at + 1, end) && !follows_an_index(text, at))
            continue;
        tw_buf_add(out, copied, (size_t)(at - copied));
        tw_buf_puts(out, "&lt;");
        copied = at + 1;
    }
    tw_buf_add(out, copied, (size_t)(end - copied));
}

/* Controls go, and Unicode's tag characters, which spell out words that are never drawn. */
void tw_message_escape(tw_buf *out, const char *text, size_t size)
{
    tw_buf drawn = {0}, plain = {0};
    const char *end = text + size;

    for (const char *at = text; (at = memchr(at, 0xF3, (size_t)(end - at))); at++) {
        uint32_t code = 0;
        size_t length = tw_utf8_decode(at, (size_t)(end - at), &code);
        if (length && code >= 0xE0000 && code <= 0xE007F) {
            tw_buf_add(&drawn, text, (size_t)(at - text));
            text = at + length;
        }
    }
    tw_buf_add(&drawn, text, (size_t)(end - text));
    tw_utf8_printable(&plain, tw_buf_text(&drawn));
    escape_tags(out, tw_buf_text(&plain), plain.size);
    out->failed |= drawn.failed || plain.failed;
    tw_buf_clear(&drawn);
    tw_buf_clear(&plain);
}

static size_t without_final_space(const char *text, size_t size)
{
    while (size && tw_is_space(text[size - 1]))
        size--;
    return size;
}

void tw_message_escape_line(tw_buf *out, const char *text, size_t max_size)
{
    size_t fit = tw_utf8_fit(text, max_size);
    const char *end = text + without_final_space(text, fit);

    for (const char *at = text; at < end;) {
        size_t length = strcspn(at, "\r\n");
        if (length > (size_t)(end - at))
            length = (size_t)(end - at);
        tw_message_escape(out, at, length);
        at += length;
        if (at < end)
            tw_buf_puts(out, "\n  ");
        at += strspn(at, "\r\n");
    }
    if (!tw_str_blank(text + fit))
        tw_buf_puts(out, "…");
}

void tw_message_block(tw_buf *out, const char *tag, const char *text, size_t max_size)
{
    if (tw_str_blank(text))
        return;
    size_t fit = tw_utf8_fit(text, max_size);
    tw_buf_printf(out, "<%s>\n", tag);
    tw_message_escape(out, text, without_final_space(text, fit));
    if (!tw_str_blank(text + fit))
        tw_buf_puts(out, "\n[cut here; there is more]");
    tw_buf_printf(out, "\n</%s>\n", tag);
}
