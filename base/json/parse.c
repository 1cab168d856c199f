#include <errno.h>
#include <string.h>

#include "base/json.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

/* The code of the \uXXXX escape at text, or -1. */
static long escape_code(const char *text, const char *end)
{
    if (end - text < 6 || text[0] != '\\' || text[1] != 'u')
        return -1;
    long code = 0;
    for (int i = 2; i < 6; i++) {
        char c = tw_to_lower(text[i]);
        if (!tw_is_digit(c) && (c < 'a' || c > 'f'))
            return -1;
        code = code * 16 + (tw_is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    return code;
}

static bool is_low_surrogate(long code)
{
    return code >= 0xDC00 && code <= 0xDFFF;
}

/* The next escape that cJSON cannot hold: a lone surrogate fails its parse, and \u0000 cuts. */
static const char *next_bad_escape(const char *text, const char *end)
{
    while (text < end && (text = memchr(text, '\\', (size_t)(end - text)))) {
        long code = escape_code(text, end);
        bool high = code >= 0xD800 && code <= 0xDBFF;
        if (high && is_low_surrogate(escape_code(text + 6, end)))
            text += 12;
        else if (high || code == 0 || is_low_surrogate(code))
            return text;
        else
            text += end - text > 1 ? 2 : 1;
    }
    return NULL;
}

static void repair(tw_buf *out, const char *text, const char *end)
{
    for (const char *bad; (bad = next_bad_escape(text, end)); text = bad + 6) {
        tw_utf8_repair(out, text, (size_t)(bad - text));
        tw_buf_puts(out, "\\ufffd");
    }
    tw_utf8_repair(out, text, (size_t)(end - text));
}

static bool too_deep(const char *text, const char *end)
{
    int depth = 0;
    bool in_string = false;
    for (; text < end; text++) {
        if (*text == '"')
            in_string = !in_string;
        else if (in_string)
            text += *text == '\\' && text + 1 < end;
        else if (*text == '[' || *text == '{')
            depth++;
        else if (*text == ']' || *text == '}')
            depth--;
        if (depth > TW_JSON_MAX_DEPTH)
            return true;
    }
    return false;
}

static tw_status syntax_error(tw_op *op, const char *text, const char *at)
{
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + 1;
    }
    return tw_op_fail(op, TW_EUSAGE, "invalid JSON at line %zu, column %zu", line, column);
}

static tw_status parse_repaired(tw_op *op, const char *text, size_t size, cJSON **out)
{
    const char *end = text + size, *stop = text;
    if (too_deep(text, end))
        return tw_op_fail(op, TW_ELIMIT, "JSON is nested more than %d deep", TW_JSON_MAX_DEPTH);
    errno = 0;
    cJSON *value = cJSON_ParseWithLengthOpts(text, size, &stop, false);
    if (!value && errno == ENOMEM)
        return tw_op_nomem(op);
    while (value && stop < end && tw_is_space(*stop))
        stop++;
    if (!value || stop < end) {
        cJSON_Delete(value);
        return syntax_error(op, text, stop);
    }
    *out = value;
    return TW_OK;
}

tw_status tw_json_parse(tw_op *op, const char *text, size_t size, cJSON **out)
{
    *out = NULL;
    if (!text || !size)
        return tw_op_fail(op, TW_EUSAGE, "invalid JSON: it is empty");
    if (tw_utf8_valid(text, size) && !next_bad_escape(text, text + size))
        return parse_repaired(op, text, size, out);
    tw_buf repaired = {0};
    repair(&repaired, text, text + size);
    tw_status rc = tw_buf_check(op, &repaired);
    if (!rc)
        rc = parse_repaired(op, repaired.data, repaired.size, out);
    tw_buf_clear(&repaired);
    return rc;
}

tw_status tw_json_parse_text(tw_op *op, const char *text, cJSON **out)
{
    return tw_json_parse(op, text, text ? strlen(text) : 0, out);
}
