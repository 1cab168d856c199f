/* The first release kept some facts only in its sentences. This is the one place that reads them,
 * and it follows that release's wording, not today's. */
#include "agent/journal/upgrade.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { TAB_ID_AT = 4, TAB_ID_SIZE = 4, TAB_URL_AT = 10 };

static bool is_tab_line(const char *line)
{
    return tw_str_starts(line, "Tab ") && strlen(line) > TAB_URL_AT &&
           line[TAB_ID_AT + TAB_ID_SIZE] == ':';
}

/* From "Tab XXXX: url - title". */
static cJSON *read_tab(char *line)
{
    char *title = strstr(line + TAB_URL_AT, " - ");
    line[TAB_ID_AT + TAB_ID_SIZE] = '\0';
    if (title)
        *title = '\0';
    return tw_json("{id:%s, url:%s, title:%s}", line + TAB_ID_AT, line + TAB_URL_AT,
                   title ? title + strlen(" - ") : "");
}

/* Appends a line without our counts, tab ids, indexes and scroll positions. */
static void add_page_text(tw_buf *out, const char *line)
{
    if (tw_str_starts(line, "Page: ") || tw_str_starts(line, "[Left out: ") ||
        tw_str_starts(line, "Current tab"))
        return;
    const char *from = line, *to = line + strlen(line), *bracket = strchr(line, '[');
    size_t digits = bracket ? strspn(bracket + 1, "0123456789") : 0;
    if (is_tab_line(line))
        from += TAB_URL_AT;
    else if (digits && tw_str_starts(bracket + 1 + digits, "]<"))
        from = bracket + digits + 2;
    if (strstr(line, "|SCROLL|") && tw_str_ends(line, " below)") && strchr(from, '('))
        to = strrchr(from, '(');
    tw_buf_add(out, from, (size_t)(to - from));
    tw_buf_putc(out, '\n');
}

static tw_status upgrade_observation(tw_op *op, cJSON *event)
{
    char *state = strdup(tw_json_string(event, "state", "")), *rest = NULL;
    tw_buf text = {0};
    tw_status rc = state ? tw_json_set(op, event, "tabs", tw_json("[]")) : tw_op_nomem(op);
    for (char *line = rc ? NULL : strtok_r(state, "\n", &rest); line && !rc;
         line = strtok_r(NULL, "\n", &rest)) {
        add_page_text(&text, line);
        if (is_tab_line(line))
            rc = tw_json_push(op, tw_json_get(event, "tabs"), read_tab(line));
    }
    if (!rc && !(rc = tw_buf_check(op, &text)))
        rc = tw_json_set(op, event, "page_text", tw_json("%s", tw_buf_text(&text)));
    tw_buf_clear(&text);
    free(state);
    return rc;
}

static tw_status upgrade_result(tw_op *op, cJSON *event)
{
    static const char answered[] = "The user answered: ";
    static const char served[] = "The server answered with HTTP status ";
    const char *text = tw_json_string(event, "text", ""), *status = strstr(text, served);
    if (tw_json_is(event, "name", "ask_clarification") && tw_str_starts(text, answered))
        return tw_json_set(op, event, "answer", tw_json("%s", text + strlen(answered)));
    if (tw_json_is(event, "name", "ask_clarification") &&
        tw_str_starts(text, "waiting for an answer"))
        return tw_json_set(op, event, "waiting", tw_json("true"));
    if (tw_json_is(event, "name", "read_skill") && tw_json_is(event, "status", "ok"))
        return tw_json_set(op, event, "instructs", tw_json("true"));
    if (!status)
        return TW_OK;
    return tw_json_set(
        op, event, "effect",
        tw_json("{page:{http_status:%d}}", (int)strtol(status + strlen(served), NULL, 10)));
}

tw_status tw_event_upgrade(tw_op *op, cJSON *event)
{
    if (tw_json_is(event, "type", "observed") && !tw_json_get(event, "tabs"))
        return upgrade_observation(op, event);
    if (tw_json_is(event, "type", "action_finished") && !tw_json_get(event, "effect") &&
        !tw_json_get(event, "answer"))
        return upgrade_result(op, event);
    return TW_OK;
}
