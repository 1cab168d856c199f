#include "base/text/utf8.h"

#include <string.h>

static bool is_continuation(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

size_t tw_utf8_decode(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!size)
        return 0;
    unsigned char lead = (unsigned char)text[0];
    if (lead < 0x80) {
        *code = lead;
        return 1;
    }
    size_t length = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (!length || length > size)
        return 0;
    uint32_t value = lead & (0xFFu >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        value = value << 6 | ((unsigned char)text[i] & 0x3Fu);
    }
    if (value < smallest[length] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code = value;
    return length;
}

void tw_utf8_encode(tw_buf *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        code = TW_REPLACEMENT_CHARACTER;
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3F);
    bytes[0] = (unsigned char)(lead[length] | code);
    tw_buf_add(out, bytes, length);
}

static size_t valid_prefix(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size && text[at]) {
        uint32_t code;
        size_t length =
            (unsigned char)text[at] < 0x80 ? 1 : tw_utf8_decode(text + at, size - at, &code);
        if (!length)
            break;
        at += length;
    }
    return at;
}

bool tw_utf8_valid(const char *text, size_t size)
{
    return valid_prefix(text, size) == size;
}

void tw_utf8_repair(tw_buf *out, const char *bytes, size_t size)
{
    for (;;) {
        size_t good = valid_prefix(bytes, size);
        tw_buf_add(out, bytes, good);
        if (good == size)
            return;
        tw_utf8_encode(out, TW_REPLACEMENT_CHARACTER);
        bytes += good + 1;
        size -= good + 1;
    }
}

size_t tw_utf8_length(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += !is_continuation(*text);
    return count;
}

size_t tw_utf8_offset(const char *text, size_t characters)
{
    size_t at = 0;
    for (; text[at]; at++)
        if (!is_continuation(text[at]) && characters-- == 0)
            break;
    return at;
}

size_t tw_utf8_fit(const char *text, size_t max_bytes)
{
    size_t size = strnlen(text, max_bytes);
    while (size && is_continuation(text[size]))
        size--;
    return size;
}

void tw_utf8_shorten(tw_buf *out, const char *text, size_t max_characters)
{
    size_t size = tw_utf8_offset(text, max_characters);
    tw_buf_add(out, text, size);
    if (text[size])
        tw_buf_puts(out, "…");
}

static bool steers_a_terminal(uint32_t code)
{
    if (code == '\n' || code == '\t')
        return false;
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x202A && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_without_steering(tw_buf *out, const char *text, bool escape)
{
    for (size_t left = strlen(text); left;) {
        uint32_t code = TW_REPLACEMENT_CHARACTER;
        size_t length = tw_utf8_decode(text, left, &code);
        if (!steers_a_terminal(code))
            tw_utf8_encode(out, code);
        else if (escape)
            tw_buf_printf(out, "\\u%04x", (unsigned)code);
        length += !length;
        text += length;
        left -= length;
    }
}

void tw_utf8_printable(tw_buf *out, const char *text)
{
    add_without_steering(out, text, false);
}

void tw_utf8_escape_steering(tw_buf *out, const char *json)
{
    add_without_steering(out, json, true);
}
