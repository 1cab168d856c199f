/* Runs actions in a session, as the loop does. */
#pragma once

#include "tests/support/testing.h"
#include "tools/session.h"

/* Takes config over. browser may be NULL. */
static inline tw_session *open_session(tw_browser *browser, tw_config *config)
{
    tw_op *op = test_op();
    tw_session *session;
    assert_ok(op, tw_session_new(op, &(tw_session_options){.browser = browser, .config = config},
                                 &session));
    tw_config_free(config);
    return session;
}

/* JSON from a printf format, in which single quotes stand for double ones. */
static inline cJSON *json_of(const char *format, va_list args)
{
    tw_buf text = {0};
    tw_buf_vprintf(&text, format, args);
    for (char *c = text.data; (c = strchr(c, '\''));)
        *c = '"';
    cJSON *value = test_json(text.data);
    tw_buf_clear(&text);
    return value;
}

/* Runs a list of actions. Returns a line for each, "STATUS(GUARD): TEXT", with its content and
 * notices below, which lasts until the next call. A list that is not valid gives "invalid: WHY". */
static inline const char *act(tw_session *session, const char *format, ...)
{
    static tw_buf report;
    tw_op *op = test_op();
    va_list args;
    va_start(args, format);
    cJSON *actions = json_of(format, args), *calls, *results = NULL;
    va_end(args);
    const cJSON *result, *notice;
    tw_buf_clear(&report);
    if (tw_registry_parse(op, tw_session_registry(session), actions, NULL, &calls))
        tw_buf_printf(&report, "invalid: %s", op->message);
    else
        assert_ok(op, tw_multi_act(op, session, calls, &results));
    cJSON_ArrayForEach(result, results) {
        tw_buf_printf(&report, "%s(%s): %s\n%s", tw_json_string(result, "status", ""),
                      tw_json_string(result, "guard", ""), tw_json_string(result, "text", ""),
                      tw_json_string(result, "content", ""));
        cJSON_ArrayForEach(notice, tw_json_get(result, "notices"))
            tw_buf_printf(&report, "%s\n", tw_json_string(notice, "text", ""));
    }
    cJSON_Delete(actions);
    cJSON_Delete(calls);
    cJSON_Delete(results);
    return tw_buf_text(&report);
}
