#include "llm/loose_json.h"

#include <string.h>

#include "base/text/str.h"

typedef struct {
    const char *at;
    const char *expected;
    int depth;
    tw_buf *out;
} reader;

static bool read_value(reader *r);

static bool fail(reader *r, const char *expected)
{
    r->expected = expected;
    return false;
}

static void skip_blanks(reader *r)
{
    for (;;) {
        if (tw_is_space(*r->at)) {
            r->at++;
        } else if (tw_str_starts(r->at, "//")) {
            r->at += strcspn(r->at, "\n");
        } else if (tw_str_starts(r->at, "/*")) {
            const char *end = strstr(r->at + 2, "*/");
            r->at = end ? end + 2 : r->at + strlen(r->at);
        } else {
            return;
        }
    }
}

static size_t word_size(const char *text)
{
    size_t size = 0;

    while (tw_is_alpha(text[size]) || tw_is_digit(text[size]) || text[size] == '_')
        size++;
    return size;
}

static bool is_unicode_escape(const char *text)
{
    if (*text != 'u')
        return false;
    for (int i = 1; i <= 4; i++)
        if (!text[i] || !strchr("0123456789abcdefABCDEF", text[i]))
            return false;
    return true;
}

/* A backslash that starts no escape, as in the pattern \d+, stands for itself. */
static void read_escape(reader *r)
{
    char next = r->at[1];

    if (next == '\'') {
        tw_buf_putc(r->out, *++r->at);
    } else if ((next && strchr("\"\\/bfnrt", next)) || is_unicode_escape(r->at + 1)) {
        tw_buf_add(r->out, r->at++, 2);
    } else {
        tw_buf_puts(r->out, "\\\\");
    }
}

static bool read_string(reader *r)
{
    char quote = *r->at++;

    tw_buf_putc(r->out, '"');
    for (; *r->at != quote; r->at++) {
        if (!*r->at)
            return fail(r, "a closing quote");
        if (*r->at == '\\')
            read_escape(r);
        else if (*r->at == '"' || (unsigned char)*r->at < ' ')
            tw_buf_printf(r->out, "\\u%04x", (unsigned)*r->at);
        else
            tw_buf_putc(r->out, *r->at);
    }
    r->at++;
    tw_buf_putc(r->out, '"');
    return true;
}

static bool read_key(reader *r)
{
    size_t size = word_size(r->at);

    if (size) {
        tw_buf_printf(r->out, "\"%.*s\"", (int)size, r->at);
        r->at += size;
    } else if (*r->at != '"' && *r->at != '\'') {
        return fail(r, "a key in quotes");
    } else if (!read_string(r)) {
        return false;
    }
    skip_blanks(r);
    if (*r->at != ':')
        return fail(r, "a colon");
    tw_buf_putc(r->out, *r->at++);
    return true;
}

static bool read_container(reader *r, char close)
{
    if (++r->depth > TW_JSON_MAX_DEPTH)
        return fail(r, "less nesting");
    tw_buf_putc(r->out, *r->at++);
    skip_blanks(r);
    while (*r->at != close) {
        if ((close == '}' && !read_key(r)) || !read_value(r))
            return false;
        skip_blanks(r);
        if (*r->at == close)
            break;
        if (*r->at != ',')
            return fail(r, close == '}' ? "a comma or }" : "a comma or ]");
        r->at++;
        skip_blanks(r);
        if (*r->at != close)
            tw_buf_putc(r->out, ',');
    }
    tw_buf_putc(r->out, *r->at++);
    r->depth--;
    return true;
}

static bool read_scalar(reader *r)
{
    static const char *const words[][2] = {{"true", "True"}, {"false", "False"}, {"null", "None"}};
    size_t size = word_size(r->at);

    for (size_t i = 0; i < TW_COUNT(words); i++)
        if (size == strlen(words[i][0]) &&
            (tw_str_starts(r->at, words[i][0]) || tw_str_starts(r->at, words[i][1]))) {
            tw_buf_puts(r->out, words[i][0]);
            r->at += size;
            return true;
        }
    if (!tw_is_digit(r->at[*r->at == '-']))
        return fail(r, "a value");
    size = strspn(r->at, "0123456789+-.eE");
    tw_buf_add(r->out, r->at, size);
    r->at += size;
    return true;
}

static bool read_value(reader *r)
{
    skip_blanks(r);
    switch (*r->at) {
    case '{':
        return read_container(r, '}');
    case '[':
        return read_container(r, ']');
    case '"':
    case '\'':
        return read_string(r);
    default:
        return read_scalar(r);
    }
}

tw_loose_result tw_loose_json_read(const char *text, tw_buf *out)
{
    reader r = {.at = text, .out = out};

    read_value(&r);
    return (tw_loose_result){r.at, r.expected, r.depth};
}
