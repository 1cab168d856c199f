#include "base/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"

enum { MATCH_LIMIT = 2000000, HEAP_LIMIT_KB = 8192, SEARCH_LIMIT_MS = 2000 };

/* The match limit counts afresh at each starting point, so a long text is searched in windows of
 * starting points, with a look at the clock between them. */
enum { WINDOW_BYTES = 256 };

struct tw_regex {
    pcre2_code *code;
};

tw_status tw_regex_new(tw_op *op, const char *pattern, unsigned flags, tw_regex **out)
{
    uint32_t options = PCRE2_UTF | PCRE2_USE_OFFSET_LIMIT;
    if (flags & TW_REGEX_NOCASE)
        options |= PCRE2_CASELESS;
    if (flags & TW_REGEX_LITERAL)
        options |= PCRE2_LITERAL;
    else
        options |= PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
                   (flags & TW_REGEX_MULTILINE ? PCRE2_MULTILINE : 0);

    *out = NULL;
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &error, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR reason[160];
        pcre2_get_error_message(error, reason, sizeof reason);
        return tw_op_fail(op, TW_EUSAGE, "bad pattern \"%.200s\": %s at position %zu", pattern,
                          (const char *)reason, (size_t)offset);
    }
    if (!(*out = malloc(sizeof **out))) {
        pcre2_code_free(code);
        return tw_op_nomem(op);
    }
    (*out)->code = code;
    return TW_OK;
}

static bool is_continuation(const char *text, size_t size, size_t at)
{
    return at < size && ((unsigned char)text[at] & 0xC0) == 0x80;
}

static tw_status too_costly(tw_op *op)
{
    return tw_op_fail(op, TW_ELIMIT,
                      "the pattern passed the match limit; simplify it, as by removing a "
                      "repetition inside a repetition");
}

static tw_status search_windows(tw_op *op, const tw_regex *regex, const char *text, size_t size,
                                size_t from, pcre2_match_data *data, pcre2_match_context *limits,
                                bool *found)
{
    int64_t give_up = tw_now_ms() + SEARCH_LIMIT_MS;
    while (from <= size) {
        size_t next = from + WINDOW_BYTES;
        while (is_continuation(text, size, next))
            next++;
        pcre2_set_offset_limit(limits, next - 1);
        int result = pcre2_match(regex->code, (PCRE2_SPTR)text, size, from, PCRE2_NO_UTF_CHECK,
                                 data, limits);
        if ((*found = result >= 0))
            break;
        if (result == PCRE2_ERROR_NOMEMORY)
            return tw_op_nomem(op);
        if (result != PCRE2_ERROR_NOMATCH || tw_now_ms() > give_up)
            return too_costly(op);
        tw_status rc = tw_op_check(op);
        if (rc)
            return rc;
        from = next;
    }
    return TW_OK;
}

tw_status tw_regex_find(tw_op *op, const tw_regex *regex, const char *text, size_t size,
                        size_t from, tw_match *match)
{
    *match = (tw_match){0};
    /* Checked once for each text, since a check at each match would be quadratic. */
    if (from == 0 && !tw_utf8_valid(text, size))
        return tw_op_fail(op, TW_EUSAGE, "the text to search is not valid UTF-8");
    while (is_continuation(text, size, from))
        from++;

    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    tw_status rc = data && limits ? TW_OK : tw_op_nomem(op);
    if (!rc) {
        pcre2_set_match_limit(limits, MATCH_LIMIT);
        pcre2_set_heap_limit(limits, HEAP_LIMIT_KB);
        rc = search_windows(op, regex, text, size, from, data, limits, &match->found);
    }
    if (match->found) {
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(data);
        match->start = span[0];
        match->end = span[1];
    }
    pcre2_match_context_free(limits);
    pcre2_match_data_free(data);
    return rc;
}

tw_status tw_regex_test(tw_op *op, const char *pattern, unsigned flags, const char *text,
                        bool *found)
{
    tw_regex *regex;
    tw_match match = {0};
    tw_status rc = tw_regex_new(op, pattern, flags, &regex);
    if (!rc)
        rc = tw_regex_find(op, regex, text, strlen(text), 0, &match);
    tw_regex_free(regex);
    *found = match.found;
    return rc;
}

void tw_regex_free(tw_regex *regex)
{
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}
