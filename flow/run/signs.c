/* Whether a path, a request or a message is what a step's `check` says. */
#include <stdlib.h>
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "flow/run/run.h"

enum { MOST_WORDS_OF_A_VALUE = 3 };

static bool is_plain(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c);
}

/* Sites shorten a value, change its case or make a slug of it, and keep its first words. */
static tw_status add_value(tw_op *op, tw_flow_state *run, const char *start, const char *end,
                           tw_buf *regex)
{
    char *reference = strndup(start, (size_t)(end - start));
    cJSON *written = reference ? tw_json("%s", reference) : NULL, *value = NULL;
    tw_status rc = written ? tw_run_expand(op, run, written, false, &value) : tw_op_nomem(op);
    if (!rc)
        rc = tw_session_mask_json(op, run->session, value);
    const char *at = rc ? "" : value->valuestring;
    tw_buf_puts(regex, "(?i:.*?");
    for (int words = 0; *at && words < MOST_WORDS_OF_A_VALUE; at++)
        if (is_plain(*at)) {
            tw_buf_putc(regex, *at);
            words += !is_plain(at[1]);
            tw_buf_puts(regex, is_plain(at[1]) ? "" : ".*?");
        }
    tw_buf_putc(regex, ')');
    cJSON_Delete(value);
    cJSON_Delete(written);
    free(reference);
    return rc;
}

static const char *add_verb(const char *at, tw_buf *regex)
{
    static const char *const verbs[][2] = {
        {" has ", " have "}, {" was ", " were "}, {" is ", " are "}};
    for (size_t i = 0; i < TW_COUNT(verbs); i++)
        if (tw_str_starts(at, verbs[i][0]) || tw_str_starts(at, verbs[i][1])) {
            tw_buf_printf(regex, "(?:%s|%s)", verbs[i][0], verbs[i][1]);
            return strchr(at + 1, ' ') + 1;
        }
    return at;
}

/* The word after a number may be in the plural or not, and so may its verb. Returns their end. */
static const char *add_counted_word(const char *at, tw_buf *regex)
{
    static const char *const endings[] = {"ies", "es", "s", "e", "y", ""};
    size_t size = 0, i = 0;
    while (at[0] == ' ' && tw_is_alpha(at[1 + size]))
        size++;
    if (size < 3)
        return at;
    const char *end = at + 1 + size;
    while (!tw_str_starts(end - strlen(endings[i]), endings[i]))
        i++;
    tw_buf_printf(regex, "\\s*%.*s(?:ies|es|s|e|y)?", (int)(size - strlen(endings[i])), at + 1);
    return add_verb(end, regex);
}

tw_status tw_sign_fits(tw_op *op, tw_flow_state *run, const char *sign, bool is_path,
                       const char *actual, bool *fits)
{
    tw_buf regex = {0};
    tw_reference reference;
    tw_status rc = TW_OK;
    tw_buf_puts(&regex, is_path ? "^" : is_plain(*sign) ? "(?<![A-Za-z])" : "");
    for (const char *at = sign; *at && !rc;) {
        if (tw_reference_at(at, &reference)) {
            rc = add_value(op, run, at, reference.end, &regex);
            at = reference.end;
        } else if (is_path && tw_str_starts(at, "/:id")) {
            tw_buf_puts(&regex, "/(?:[^/]*\\d[^/]*|[^/]{16,})");
            at += strlen("/:id");
        } else if (*at == '*') {
            tw_buf_puts(&regex, is_path ? "[^/]*" : ".*?");
            at = is_path ? at + 1 : add_counted_word(at + 1, &regex);
        } else {
            tw_buf_printf(&regex,
                          *at == ' '                      ? "\\s*"
                          : is_plain(*at) || (*at & 0x80) ? "%c"
                                                          : "\\%c",
                          *at);
            at += tw_str_starts(at, "$$") ? 2 : 1;
        }
    }
    tw_buf_puts(&regex, is_path ? "/?$" : "");
    *fits = false;
    if (!rc && !(rc = tw_buf_check(op, &regex)))
        rc = tw_regex_test(op, regex.data, 0, actual, fits);
    tw_buf_clear(&regex);
    return rc == TW_ELIMIT ? TW_OK : rc;
}
