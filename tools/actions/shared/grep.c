#include <stdlib.h>
#include <string.h>

#include "base/text/regex.h"
#include "tools/actions/shared.h"

enum { MAX_COUNTED = 10000, MAX_MATCH_LENGTH = 1000, MAX_MATCHED = 5 };

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

static size_t step_back(const char *text, size_t at, size_t characters, bool in_line)
{
    while (at && characters && !(in_line && text[at - 1] == '\n'))
        characters -= !continues_character(text[--at]);
    return at;
}

static size_t step_on(const char *text, size_t at, size_t characters, bool in_line)
{
    while (text[at] && characters && !(in_line && text[at] == '\n'))
        characters -= !continues_character(text[++at]);
    return at;
}

/* Returns where what it showed ends. */
static size_t show(const tw_grep *grep, const char *text, const tw_match *match, tw_buf *out)
{
    size_t longest = step_on(text, match->start, MAX_MATCH_LENGTH, false);
    size_t from = step_back(text, match->start, grep->context, grep->by_line);
    size_t to =
        step_on(text, match->end < longest ? match->end : longest, grep->context, grep->by_line);
    if (from && text[from - 1] != '\n')
        tw_buf_puts(out, "…");
    for (size_t i = from; i < to; i++)
        tw_buf_putc(out, text[i] == '\n' ? ' ' : text[i]);
    tw_buf_puts(out, text[to] && text[to] != '\n' ? "…\n" : "\n");
    return to;
}

static tw_status note_match(tw_op *op, cJSON *matched, const char *text, const tw_match *match)
{
    if (!matched || cJSON_GetArraySize(matched) == MAX_MATCHED)
        return TW_OK;
    char *part = strndup(text + match->start, match->end - match->start);
    tw_status rc = !part ? tw_op_nomem(op)
                   : tw_json_contains(matched, part)
                       ? TW_OK
                       : tw_json_push(op, matched, tw_json("%s", part));
    free(part);
    return rc;
}

static tw_status find_all(tw_op *op, const tw_grep *grep, const tw_regex *regex, const char *text,
                          tw_buf *out, int *count)
{
    size_t size = strlen(text), counted_to = 0, shown_to = 0, line = 1 + grep->lines_before;
    for (size_t from = 0; from < size && *count < MAX_COUNTED;) {
        tw_match match;
        tw_status rc;
        if ((rc = tw_op_check(op)) || (rc = tw_regex_find(op, regex, text, size, from, &match)) ||
            !match.found)
            return rc;
        bool is_empty = match.end <= match.start;
        from = is_empty ? step_on(text, match.start, 1, false) : match.end;
        if (is_empty && !grep->by_line)
            continue;
        if (grep->by_line) /* what is shown with this match is not matched again */
            from = step_on(text, from, grep->context, true);
        if ((rc = note_match(op, grep->matched, text, &match)))
            return rc;
        if (++*count > grep->max_shown || (!grep->by_line && match.end <= shown_to))
            continue;
        for (; counted_to < match.start; counted_to++)
            line += text[counted_to] == '\n';
        if (grep->by_line)
            tw_buf_printf(out, "%zu: ", line);
        shown_to = show(grep, text, &match, out);
    }
    return TW_OK;
}

tw_status tw_grep_text(tw_op *op, const tw_grep *grep, const char *text, tw_outcome *outcome)
{
    tw_regex *regex = NULL;
    int count = 0;
    if (!*grep->pattern)
        return tw_op_fail(op, TW_EFAILED, "the pattern is empty");
    tw_status rc = tw_regex_new(op, grep->pattern, grep->flags | TW_REGEX_MULTILINE, &regex);
    if (!rc)
        rc = find_all(op, grep, regex, text, &outcome->content, &count);
    tw_regex_free(regex);
    if (count)
        tw_buf_printf(&outcome->text, "%s%d match%s for ", count == MAX_COUNTED ? "At least " : "",
                      count, count == 1 ? "" : "es");
    else
        tw_buf_puts(&outcome->text, "No match for ");
    tw_say_quoted(&outcome->text, grep->pattern);
    if (count > grep->max_shown)
        tw_buf_printf(&outcome->text, ", of which the first %d are shown", grep->max_shown);
    return rc;
}
