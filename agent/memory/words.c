#include "agent/memory/words.h"

#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_QUERY_CHARS = 500, MAX_STOP_WORD = 8 };

typedef enum { SEPARATOR, SPACED, UNSPACED } script;

static bool is_ideograph(uint32_t c)
{
    return (c >= 0x3400 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) ||
           (c >= 0x20000 && c <= 0x323AF);
}

static script script_of(uint32_t c)
{
    if (c < 0x80)
        return tw_is_alpha((char)c) || tw_is_digit((char)c) ? SPACED : SEPARATOR;
    bool kana = (c >= 0x3041 && c <= 0x30FF && c != 0x30FB) || (c >= 0xFF66 && c <= 0xFF9F);
    bool hangul = c >= 0xAC00 && c <= 0xD7A3, thai = c >= 0x0E01 && c <= 0x0E30;
    if (is_ideograph(c) || kana || hangul || thai || c == 0x3005)
        return UNSPACED;
    bool punctuation = (c >= 0x2000 && c <= 0x206F) || (c >= 0x3000 && c <= 0x30FF) ||
                       (c >= 0xFF5F && c <= 0xFF65);
    return punctuation ? SEPARATOR : SPACED;
}

/* Full-width letters and digits, which Chinese and Japanese keyboards type, become ASCII. */
static uint32_t take(const char **text)
{
    uint32_t code = 0;
    size_t size = tw_utf8_decode(*text, strnlen(*text, 4), &code);
    *text += size ? size : 1;
    if (!size)
        return ' ';
    return code >= 0xFF01 && code <= 0xFF5E ? code - 0xFEE0 : code;
}

void tw_words_for_index(tw_buf *out, const char *text)
{
    while (*text) {
        uint32_t code = take(&text);
        const char *gap = script_of(code) == UNSPACED ? " " : "";
        tw_buf_puts(out, gap);
        tw_utf8_encode(out, code);
        tw_buf_puts(out, gap);
    }
}

static bool is_stop_word(const uint32_t *codes, size_t count)
{
    static const char list[] = " a an and are as at be by do does for from how i in is it me my of "
                               "on or s that the this to was what when where which who with ";
    char word[MAX_STOP_WORD + 3] = " ";
    if (count > MAX_STOP_WORD)
        return false;
    for (size_t i = 0; i < count; i++)
        word[i + 1] = codes[i] < 0x80 ? tw_to_lower((char)codes[i]) : '?';
    word[count + 1] = ' ';
    return strstr(list, word) != NULL;
}

static void add_term(tw_buf *out, const uint32_t *codes, size_t count, const char *gap)
{
    tw_buf_puts(out, out->size ? " OR \"" : "\"");
    for (size_t i = 0; i < count; i++) {
        tw_buf_puts(out, i ? gap : "");
        tw_utf8_encode(out, codes[i]);
    }
    tw_buf_putc(out, '"');
}

static void add_unspaced(tw_buf *out, const uint32_t *codes, size_t count, bool loose)
{
    for (size_t i = 0; i < count; i++) {
        if (count == 1 || (loose && count > 2 && is_ideograph(codes[i])))
            add_term(out, codes + i, 1, "");
        if (i + 1 < count)
            add_term(out, codes + i, 2, " ");
    }
}

void tw_words_for_query(tw_buf *out, const char *text, bool loose)
{
    uint32_t codes[MAX_QUERY_CHARS];
    size_t count = 0;
    while (*text && count < MAX_QUERY_CHARS)
        codes[count++] = take(&text);
    for (size_t start = 0, end = 0; start < count; start = end) {
        script run = script_of(codes[start]);
        while (end < count && script_of(codes[end]) == run)
            end++;
        if (run == UNSPACED)
            add_unspaced(out, codes + start, end - start, loose);
        else if (run == SPACED &&
                 (end - start == count || !is_stop_word(codes + start, end - start)))
            add_term(out, codes + start, end - start, "");
    }
}
