/* A `task` step: the agent's loop, with a model or with the replies that the flow scripts. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "flow/run/run.h"

enum { SHOWN_CHARACTERS = 1500 };

typedef struct {
    tw_flow_state *run;
    const cJSON *next;     /* the reply to give next, or NULL */
    const cJSON *answered; /* the last one given, whose outcomes are being gathered */
    cJSON *calls;          /* its actions, as sent */
    cJSON *outcomes;       /* events of those actions */
    int depth;             /* actions that are under way; those inside one are not the reply's */
    tw_op failure;         /* the first unmet expectation */
    tw_status status;
} script;

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    script *s = user;
    if (!s->answered || !tw_json_is(event->json, "agent", tw_session_agent_name(s->run->session)))
        return TW_OK;
    if (!strcmp(event->type, "action_started"))
        s->depth++;
    else if (!strcmp(event->type, "action_finished") && s->depth)
        s->depth--;
    if (s->depth ||
        (strcmp(event->type, "action_finished") != 0 &&
         strcmp(event->type, "action_skipped") != 0 && strcmp(event->type, "reply_rejected") != 0))
        return TW_OK;
    return tw_json_push(op, s->outcomes, tw_json("%j", event->json));
}

static const char *outcome_of(const cJSON *event)
{
    if (tw_json_is(event, "type", "action_skipped"))
        return "skipped";
    return tw_json_is(event, "status", "ok") ? "ran" : event ? "failed" : "was never reached";
}

/* Events keep the order of the actions of one name. */
static cJSON *take_outcome(script *s, const char *name)
{
    cJSON *event;
    cJSON_ArrayForEach(event, s->outcomes)
        if (tw_json_is(event, "name", name))
            return cJSON_DetachItemViaPointer(s->outcomes, event);
    return NULL;
}

static tw_status mismatch(tw_op *op, script *s, const cJSON *where, tw_buf *expected,
                          tw_buf *actual)
{
    tw_status rc = expected->failed || actual->failed
                       ? tw_op_nomem(op)
                       : tw_run_mismatch(op, s->run, tw_json("%s", tw_buf_text(expected)),
                                         tw_json("%s", tw_buf_text(actual)));
    if (rc == TW_EFAILED &&
        tw_json_set(op, s->run->details, "line", tw_json("%d", tw_yaml_line(where))))
        return TW_ENOMEM;
    return rc;
}

static tw_status check_outcomes(tw_op *op, script *s)
{
    const cJSON *action, *call = s->calls ? s->calls->child : NULL;
    const char *rejection = tw_json_string(s->outcomes->child, "error", NULL);
    tw_buf expected = {0}, actual = {0};
    const cJSON *wrong = NULL;
    cJSON_ArrayForEach(action, tw_json_get(s->answered, "actions")) {
        if (!call)
            break;
        const char *name = call->child->string, *guard = tw_json_string(action, "guard", NULL);
        const char *outcome = tw_json_string(action, "outcome", guard ? "skipped" : "ran");
        const char *separator = expected.size ? "\n" : "";
        cJSON *event = rejection ? NULL : take_outcome(s, name);
        const char *actual_guard = tw_json_string(event, "guard", NULL);
        tw_buf_printf(&expected, "%s%s %s%s%s", separator, name, outcome, guard ? ", guard " : "",
                      guard ? guard : "");
        tw_buf_printf(&actual, "%s%s %s%s%s", separator, name, outcome_of(event),
                      actual_guard ? ", guard " : "", actual_guard ? actual_guard : "");
        if (!tw_json_is(event, "status", "ok"))
            tw_buf_printf(&actual, " (%s)",
                          tw_json_string(event, "text", rejection ? rejection : ""));
        if (!wrong && (strcmp(outcome, outcome_of(event)) != 0 ||
                       (guard && !tw_str_equal(guard, actual_guard))))
            wrong = action;
        cJSON_Delete(event);
        call = call->next;
    }
    tw_status rc = wrong ? mismatch(op, s, wrong, &expected, &actual) : TW_OK;
    tw_buf_clear(&expected);
    tw_buf_clear(&actual);
    while (s->outcomes->child)
        cJSON_DeleteItemFromArray(s->outcomes, 0);
    cJSON_Delete(s->calls);
    s->calls = NULL;
    s->answered = NULL;
    return rc;
}

static tw_status check_prompt(tw_op *op, script *s, const cJSON *written, const char *text)
{
    cJSON *match;
    bool fits = false;
    tw_buf expected = {0}, actual = {0};
    if (!written)
        return TW_OK;
    tw_status rc = tw_run_expand(op, s->run, written, false, &match);
    if (!rc && !(rc = tw_text_fits(op, match, text, true, &fits)) && !fits) {
        tw_buf_printf(&expected, "%s: ", written->string);
        tw_flow_write_inline(&expected, match);
        tw_utf8_shorten(&actual, text, SHOWN_CHARACTERS);
        rc = mismatch(op, s, written, &expected, &actual);
    }
    tw_buf_clear(&expected);
    tw_buf_clear(&actual);
    cJSON_Delete(match);
    return rc;
}

static tw_status write_reply(tw_op *op, script *s, const cJSON *reply, tw_buf *text)
{
    const cJSON *action;
    cJSON *value = NULL;
    tw_status rc = TW_OK;
    if (tw_json_get(reply, "raw")) {
        if (!(rc = tw_run_expand(op, s->run, tw_json_get(reply, "raw"), true, &value)))
            tw_buf_puts(text, value->valuestring);
        cJSON_Delete(value);
        return rc;
    }
    if (!(s->calls = tw_json("[]")))
        return tw_op_nomem(op);
    cJSON_ArrayForEach(action, tw_json_get(reply, "actions"))
        if (!rc &&
            !(rc = tw_run_resolve_action(op, s->run, action, tw_scripted_fields, true, &value)))
            rc = tw_json_push(op, s->calls, value);
    tw_buf_puts(text, "{\"memory\":\"Scripted.\",\"action\":");
    tw_json_write(text, s->calls);
    tw_buf_putc(text, '}');
    return rc == TW_EBLOCKED ? TW_EFAILED : rc;
}

static tw_status next_reply(tw_op *op, script *s, const cJSON *request, tw_buf *text)
{
    const cJSON *reply = s->next;
    bool is_step = tw_json_is(request, "purpose", "step");
    tw_status rc = is_step ? check_outcomes(op, s) : TW_OK;
    if (!rc && !is_step && !tw_json_get(reply, "raw"))
        rc = tw_op_fail(op, TW_EFAILED, "the agent made a call to %s; script a `raw` reply for it",
                        tw_json_string(request, "purpose", ""));
    if (rc || !reply)
        return rc;
    s->next = reply->next;
    if ((rc = check_prompt(op, s, tw_json_get(reply, "told"),
                           tw_json_string(request, "message", ""))) ||
        (rc = check_prompt(op, s, tw_json_get(reply, "system"),
                           tw_json_string(request, "system", ""))) ||
        (rc = write_reply(op, s, reply, text)))
        return rc;
    if (is_step)
        s->answered = reply;
    return TW_OK;
}

/* Once the script has run out or gone wrong, it says `done`. */
static tw_status play_model(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    script *s = user;
    cJSON *request;
    tw_buf text = {0};
    tw_status rc = tw_json_parse_text(op, json, &request);
    bool scripted = s->next != NULL;
    if (!rc && !s->status)
        s->status = tw_op_adopt(&s->failure, op, next_reply(op, s, request, &text));
    if (s->status || !scripted) {
        tw_buf_clear(&text);
        tw_buf_printf(&text,
                      "{\"action\":[{\"done\":{\"text\":\"The script ended.\",\"success\":%s}}]}",
                      s->status ? "false" : "true");
    }
    if (!rc && !(rc = tw_buf_check(op, &text)))
        rc = tw_answer_set(answer, tw_buf_text(&text));
    tw_buf_clear(&text);
    cJSON_Delete(request);
    return rc;
}

tw_status tw_run_agent(tw_op *op, tw_flow_state *run, const char *task, const tw_flow_goal *healing,
                       cJSON **result)
{
    tw_session_set_outer_step(run->session, run->number.data);
    tw_status rc = run->options->agent(op, run->options->user, task, healing, result);
    tw_session_set_outer_step(run->session, NULL);
    return rc;
}

static tw_status run_scripted(tw_op *op, tw_flow_state *run, const char *task, const cJSON *replies,
                              cJSON **result)
{
    script s = {run, replies->child, .outcomes = tw_json("[]")};
    void *user;
    tw_callback model = tw_session_hook(run->session, TW_HOOK_MODEL, &user);
    tw_status rc = s.outcomes ? tw_session_listen(op, run->session, hear, &s) : tw_op_nomem(op);
    tw_op_init(&s.failure, NULL, 0);
    if (!rc) {
        tw_session_set_hook(run->session, TW_HOOK_MODEL, play_model, &s);
        rc = tw_run_agent(op, run, task, NULL, result);
        tw_session_set_hook(run->session, TW_HOOK_MODEL, model, user);
        tw_session_unlisten(run->session, hear, &s);
    }
    if (!rc && !(rc = tw_op_adopt(op, &s.failure, s.status)) && !(rc = check_outcomes(op, &s)) &&
        s.next)
        rc = tw_op_fail(op, TW_EFAILED, "the task ended before the reply on line %d: %s",
                        tw_yaml_line(s.next), tw_json_string(*result, "text", ""));
    cJSON_Delete(s.outcomes);
    cJSON_Delete(s.calls);
    return rc;
}

tw_status tw_run_task(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const cJSON *replies = tw_json_get(step, "replies");
    const char *name = tw_json_string(step, "as", NULL);
    cJSON *task, *result = NULL;
    tw_status rc = tw_run_expand(op, run, tw_json_get(step, "task"), true, &task);
    if (!rc)
        rc = replies ? run_scripted(op, run, task->valuestring, replies, &result)
                     : tw_run_agent(op, run, task->valuestring, NULL, &result);
    bool success = tw_json_bool(result, "success", false);
    if (!rc && success != tw_flow_flag(step, "success", true))
        rc =
            tw_op_fail(op, TW_EFAILED, "the task %s: %s", success ? "succeeded" : "did not succeed",
                       tw_json_string(result, "text", ""));
    if (!rc && name)
        rc = tw_run_keep(
            op, run, name,
            tw_json("%j", tw_json_get(result, tw_json_get(result, "data") ? "data" : "text")));
    run->target_missing = run->target_unclear = false;
    cJSON_Delete(result);
    cJSON_Delete(task);
    return rc;
}
