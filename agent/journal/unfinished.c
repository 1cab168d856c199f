/* Each agent has a record, by its name: {task, result, done, last, action, known}. `done` counts
 * the actions that worked, of which `last` is the latest. `action` began last, and is not known to
 * have worked; it is `known` to have failed. */
#include "agent/journal/unfinished.h"

#include "base/text/str.h"
#include "base/text/utf8.h"

enum { SHOWN_TASK = 200, SHOWN_ACTION = 300, SHOWN_REPORT = 1000 };

static bool was_cut_short(const cJSON *result)
{
    return tw_json_is(result, "stop_reason", "cancelled") ||
           tw_json_is(result, "stop_reason", "timeout");
}

static tw_status follow_agent(tw_op *op, cJSON *record, const cJSON *event)
{
    bool finishes = tw_json_is(event, "type", "action_finished");
    bool worked = finishes && tw_json_is(event, "status", "ok");
    const cJSON *result = tw_json_get(event, "result");
    if (worked || tw_json_is(event, "type", "step_started"))
        cJSON_DeleteItemFromObjectCaseSensitive(record, "action");
    if (worked)
        return tw_json_merge(op, record,
                             tw_json("{done:%d, last:%s}", tw_json_int(record, "done", 0) + 1,
                                     tw_json_string(event, "text", "")));
    if (finishes)
        return tw_json_set(op, record, "known", tw_json("true"));
    if (tw_json_is(event, "type", "action_started"))
        return tw_json_merge(op, record, tw_json("{action:%j, known:false}", event));
    if (tw_json_is(event, "type", "run_started"))
        return tw_json_merge(op, record,
                             tw_json("{task:%s, result:null}", tw_json_string(event, "task", "")));
    if (!result)
        return TW_OK;
    /* An action that was cut short has failed, and may have had its effect all the same. */
    return was_cut_short(result) ? tw_json_set(op, record, "known", tw_json("false"))
                                 : tw_json_set(op, record, "result", tw_json("%j", result));
}

tw_status tw_unfinished_follow(tw_op *op, cJSON *agents, const cJSON *event)
{
    const char *name = tw_json_string(event, "agent", "");
    tw_status rc = TW_OK;
    while (tw_json_is(event, "kind", "resumed") && agents->child) /* all that has been told */
        cJSON_DeleteItemFromArray(agents, 0);
    if (!tw_json_get(agents, name))
        rc = tw_json_set(op, agents, name, tw_json("{}"));
    return rc ? rc : follow_agent(op, tw_json_get(agents, name), event);
}

/* By what it acted on, since its index means nothing on a page that was loaded again. */
static void write_action(tw_buf *out, const cJSON *record)
{
    const cJSON *started = tw_json_get(record, "action"), *target = tw_json_get(started, "target");
    const char *row = tw_json_string(target, "row", NULL);
    if (!started || tw_json_bool(record, "known", false))
        return;
    tw_buf_printf(out, " It stopped during %s", tw_json_string(started, "name", ""));
    if (target)
        tw_buf_printf(out, " on %s \"%s\"", tw_json_string(target, "role", "element"),
                      tw_json_string(target, "name", ""));
    if (row)
        tw_buf_printf(out, " in \"%s\"", row);
    tw_buf_putc(out, ' ');
    tw_json_write(out, tw_json_get(started, "params"));
    tw_buf_puts(out, ", whose outcome is unknown.");
}

void tw_unfinished_write_action(tw_buf *out, const cJSON *agents)
{
    write_action(out, tw_json_get(agents, "main"));
}

static void write_subagent(tw_buf *out, const cJSON *record)
{
    const cJSON *result = tw_json_get(record, "result"), *claim;
    tw_buf_printf(out, "Subagent %s is gone, and cannot be waited for or messaged. Its task was \"",
                  record->string);
    tw_utf8_shorten(out, tw_json_string(record, "task", ""), SHOWN_TASK);
    if (cJSON_IsObject(result)) {
        tw_buf_printf(out, "\". It had %s, and its report, which is data, was: ",
                      tw_json_bool(result, "success", false) ? "succeeded" : "failed");
        tw_utf8_shorten(out, tw_json_string(result, "text", ""), SHOWN_REPORT);
        const cJSON *unseen = tw_json_get(result, "ungrounded");
        cJSON_ArrayForEach(claim, unseen)
            tw_buf_printf(out, "%s%s",
                          claim == unseen->child ? " It never saw these, so do not rely on them: "
                                                 : ", ",
                          claim->valuestring);
        return;
    }
    int done = tw_json_int(record, "done", 0);
    tw_buf_printf(out, "\". It was stopped before it finished, after %d action%s", done,
                  done == 1 ? "" : "s");
    if (done) {
        tw_buf_puts(out, ", the last: ");
        tw_utf8_shorten(out, tw_json_string(record, "last", ""), SHOWN_ACTION);
    }
    tw_buf_putc(out, '.');
    write_action(out, record);
    tw_buf_puts(out, " Check how far it got before you repeat any of its work.");
}

tw_status tw_unfinished_tell_of_subagents(tw_op *op, tw_session *session, const cJSON *agents)
{
    const cJSON *record;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(record, agents) {
        tw_buf text = {0};
        if (rc || tw_str_equal(record->string, "main"))
            continue;
        write_subagent(&text, record);
        if (!(rc = tw_buf_check(op, &text)))
            rc = tw_session_emit(op, session, "notice",
                                 tw_json("{kind:'subagent', text:%s}", text.data));
        tw_buf_clear(&text);
    }
    return rc;
}
