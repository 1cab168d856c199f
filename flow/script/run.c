/* Runs a script: serves its calls until it ends, and tells the model what came of it. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/sandbox.h"
#include "flow/script/internal.h"
#include "tools/actions/shared.h"

enum { MAX_LOG_SIZE = 200000, QUOTED_CODE = 80, QUOTED_RESULT = 300 };

static const struct {
    const char *name;
    TW_SCRIPT_FUNCTION((*call));
} functions[] = {
    {"text", tw_script_text}, {"exists", tw_script_exists}, {"all", tw_script_all},
    {"rows", tw_script_rows}, {"page", tw_script_page},     {"expect", tw_script_expect},
    {"url", tw_script_url},   {"save", tw_script_save},     {"done", tw_script_done},
};

/* ---- Calls ---- */

/* A script may be replayed, so it gets none of the actions that only a caller outside has. */
static bool is_function(const tw_action *action)
{
    return !action->traits.runs_script &&
           (!action->unlisted || action->traits.recording == TW_RECORD_STEP);
}

static cJSON *opening_message(const tw_script *script, const char *code)
{
    const tw_action *action;
    cJSON *names = tw_json("[]");
    bool ok = names != NULL;
    for (size_t i = 0; (action = tw_registry_at(tw_session_registry(script->session), i)); i++)
        if (ok && is_function(action))
            ok = cJSON_AddItemToArray(names, tw_json("%s", action->name));
    for (size_t i = 0; ok && i < TW_COUNT(functions); i++)
        ok = cJSON_AddItemToArray(names, tw_json("%s", functions[i].name));
    cJSON *message = ok ? tw_json("{code:%s, functions:%j, state:%j, vars:%j}", code, names,
                                  script->shared->state, script->vars)
                        : NULL;
    cJSON_Delete(names);
    return message;
}

static tw_status dispatch(tw_op *op, tw_script *script, const cJSON *message, cJSON **value)
{
    const char *name = tw_json_string(message, "name", "");
    const cJSON *args = tw_json_get(message, "args");
    tw_status rc = tw_session_await_unpaused(op, script->session);
    if (rc)
        return rc;
    script->must_stop = ++script->calls > TW_SCRIPT_MAX_CALLS;
    if (script->must_stop)
        return tw_op_fail(op, TW_EFAILED, "it was stopped at the limit of %d calls",
                          TW_SCRIPT_MAX_CALLS);
    if (!cJSON_IsArray(args))
        return tw_op_fail(op, TW_EFAILED, "a call's arguments must be a list");
    for (size_t i = 0; i < TW_COUNT(functions); i++)
        if (!strcmp(name, functions[i].name))
            return functions[i].call(op, script, args, value);
    const tw_action *action = tw_registry_find(tw_session_registry(script->session), name);
    return action ? tw_script_call_action(op, script, action, args, value)
                  : tw_op_fail(op, TW_EFAILED, "there is no function %.80s", name);
}

static bool can_be_caught(tw_op *op, const tw_script *script, tw_status status)
{
    tw_op probe; /* so that op keeps its message */
    tw_op_init(&probe, op, 0);
    return !script->must_stop && status != TW_ENOMEM && status != TW_EBROWSER &&
           !tw_op_check(&probe);
}

/* *answer gets what the call returns or throws. A failure here ends the script. */
static tw_status serve(tw_op *op, tw_script *script, const cJSON *message, cJSON **answer)
{
    cJSON *value = NULL;
    tw_status rc = tw_str_set(op, &script->surprised_by, NULL);
    if (!rc && !(rc = dispatch(op, script, message, &value))) {
        *answer = value ? tw_json("{value:%o}", value) : tw_json("{}");
        return TW_OK;
    }
    cJSON_Delete(value);
    if (!can_be_caught(op, script, rc))
        return rc;
    tw_buf masked = {0};
    tw_session_mask(script->session, script->surprised_by ? script->surprised_by : op->message,
                    &masked);
    rc = tw_buf_check(op, &masked);
    if (!rc && !script->failures++)
        rc = tw_str_set(op, &script->first_failure, tw_buf_text(&masked));
    *answer = rc ? NULL : tw_json("{error:%s}", tw_buf_text(&masked));
    tw_buf_clear(&masked);
    return rc;
}

static void add_to_log(tw_buf *log, const char *text)
{
    if (log->size >= MAX_LOG_SIZE)
        return;
    tw_buf_puts(log, text);
    if (log->size >= MAX_LOG_SIZE)
        tw_buf_puts(log, "[the rest of the log is left out]\n");
}

/* *last gets the message with which the script ended, unless it was stopped or called `done`. */
static tw_status converse(tw_op *op, tw_script *script, const char *code, cJSON **last)
{
    tw_context *context;
    tw_sandbox *sandbox = NULL;
    tw_status rc;
    if ((rc = tw_session_context(op, script->session, &context)) ||
        (rc = tw_context_log_requests(op, context)) ||
        (rc = tw_sandbox_open(op, context, &sandbox)))
        return rc;
    cJSON *sent = opening_message(script, code), *message;
    while (!(rc = tw_sandbox_exchange(op, sandbox, sent, &message))) {
        add_to_log(&script->log, tw_json_string(message, "log", ""));
        script->line = tw_json_int(message, "line", 0);
        if (!tw_json_get(message, "name")) {
            *last = message;
            break;
        }
        rc = serve(op, script, message, &sent);
        cJSON_Delete(message);
        if (rc)
            break;
        if (script->done) {
            cJSON_Delete(sent);
            break;
        }
        script->line = 0;
    }
    tw_sandbox_free(sandbox);
    return rc;
}

static tw_status keep_state(tw_op *op, tw_scripts *self, cJSON *last)
{
    cJSON *state = tw_json_get(last, "state");
    if (!cJSON_IsObject(state) || cJSON_Compare(state, self->state, true))
        return TW_OK;
    cJSON_Delete(self->state);
    self->state = cJSON_DetachItemViaPointer(last, state);
    return tw_session_emit(op, self->session, "script_state", tw_json("{state:%j}", state));
}

static tw_status restart(tw_op *op, tw_script *script)
{
    tw_scripts *self = script->shared;
    if (!self->start_url)
        return tw_op_fail(op, TW_EFAILED, "this run has no start page; leave `restart` out");
    cJSON *opened = NULL, *fresh = tw_json("{state:{}}");
    tw_status rc = fresh ? keep_state(op, self, fresh) : tw_op_nomem(op);
    if (!rc)
        rc = tw_script_act(op, script, "navigate", tw_json("{url:%s}", self->start_url), &opened);
    cJSON_Delete(opened);
    cJSON_Delete(fresh);
    return rc;
}

/* ---- What the model is told ---- */

static void write_place(tw_buf *out, const char *code, int line)
{
    const char *start = code;
    for (int i = 1; i < line && start; i++)
        start = (start = strchr(start, '\n')) ? start + 1 : NULL;
    if (line < 1 || !start)
        return;
    char *text = strndup(start, strcspn(start, "\n"));
    tw_buf_printf(out, "line %d `", line);
    tw_utf8_shorten(out, text ? tw_str_trim(text) : "", QUOTED_CODE);
    tw_buf_puts(out, "`: ");
    free(text);
}

static void write_account(tw_buf *out, const tw_script *script, const char *error)
{
    const cJSON *item;
    tw_buf_printf(out, "Ran %d action%s and %d read%s.", script->actions,
                  script->actions == 1 ? "" : "s", script->reads, script->reads == 1 ? "" : "s");
    if (script->failures && !tw_str_equal(script->first_failure, error)) {
        tw_buf_printf(out, " It caught failures (%d in all); the first: ", script->failures);
        tw_utf8_shorten(out, script->first_failure, QUOTED_RESULT);
    }
    cJSON_ArrayForEach(item, script->surprises)
        if (!error || !strstr(error, tw_json_string(item, "text", "")))
            tw_buf_printf(out, " Unexpected: %s", tw_json_string(item, "text", ""));
    cJSON_ArrayForEach(item, script->recent) {
        tw_buf_puts(out, item == script->recent->child ? " The last that worked: " : "; ");
        tw_utf8_shorten(out, item->valuestring, QUOTED_RESULT);
    }
}

static void write_answer(tw_buf *out, const cJSON *done)
{
    if (tw_json_get(done, "data"))
        tw_json_write(out, tw_json_get(done, "data"));
    else
        tw_buf_puts(out, tw_json_string(done, "text", ""));
}

/* Takes the status of converse(), and gives the action's. */
static tw_status conclude(tw_op *op, const tw_script *script, const char *code, const cJSON *last,
                          tw_status rc, tw_outcome *outcome)
{
    const char *error = rc ? op->message : tw_json_string(last, "error", NULL);
    /* A surprise ends a script as it ends a sequence, and is no failure. */
    bool fails = error && (rc || !tw_str_equal(error, script->surprised_by));
    tw_buf cause = {0};
    if (error) {
        write_place(&cause, code, script->line);
        tw_buf_puts(&cause, error);
    }
    if (error && !fails)
        tw_buf_printf(&outcome->text, "Stopped at %s ", tw_buf_text(&cause));
    write_account(fails ? &outcome->content : &outcome->text, script, error);
    tw_buf_puts(&outcome->content, fails && script->log.size ? "\n" : "");
    tw_buf_puts(&outcome->content, tw_buf_text(&script->log));
    tw_buf_puts(&outcome->content, tw_json_string(last, "value", ""));
    write_answer(&outcome->content, script->done);
    if (fails)
        rc = tw_op_fail(op, rc ? rc : TW_EFAILED, "%s", tw_buf_text(&cause));
    tw_buf_clear(&cause);
    /* For a recording: the statements that ran to their end. */
    const cJSON *ran = tw_json_get(last, "ran");
    const char *part = tw_json_string(ran, "code", "");
    bool has_part = error && *part && tw_str_starts(code, part) &&
                    cJSON_GetArraySize(script->surprises) <= (script->surprised_by != NULL);
    outcome->fields = tw_json("{done:%j, ran:%j}", script->done, has_part ? ran : NULL);
    if (outcome->fields && script->surprises->child &&
        tw_json_set(op, outcome->fields, "effect", tw_json("{surprises:%j}", script->surprises)))
        return TW_ENOMEM;
    return outcome->fields && !script->log.failed ? rc : tw_op_nomem(op);
}

static TW_HANDLER(run_script)
{
    tw_scripts *self = user;
    const char *code = tw_json_string(args, "code", "");
    if (self->running)
        return tw_op_fail(op, TW_EFAILED, "a script cannot run inside another");
    tw_script script = {self,
                        session,
                        .recent = tw_json("[]"),
                        .surprises = tw_json("[]"),
                        .outputs = tw_json("[]"),
                        .toggles = tw_json_get(args, "#toggles"),
                        .vars = tw_json_get(args, "vars") ? tw_json_get(args, "vars") : self->vars};
    cJSON *last = NULL;
    tw_status rc = script.recent && script.surprises && script.outputs ? TW_OK : tw_op_nomem(op);
    self->running = true;
    if (!rc && tw_json_bool(args, "restart", false))
        rc = restart(op, &script);
    if (!rc && !(rc = converse(op, &script, code, &last)))
        rc = keep_state(op, self, last);
    self->running = false;
    if (rc != TW_ENOMEM)
        rc = conclude(op, &script, code, last, rc, outcome);
    cJSON *owned[] = {last, script.recent, script.surprises, script.outputs, script.done};
    for (size_t i = 0; i < TW_COUNT(owned); i++)
        cJSON_Delete(owned[i]);
    free(script.first_failure);
    free(script.surprised_by);
    tw_buf_clear(&script.log);
    return rc;
}

const tw_action tw_script_actions[] = {
    {
        .name = "script",
        .description =
            "Run async JavaScript outside the page. Await each call; failures throw. Every action "
            "is a function (parameters in order, then {options}; switch_tab) that gives {text, "
            "content}. A target T is an index, an exact name or {button|link|label|text|role|css, "
            "name, row, within, nth from 1}, with strings or /regex/. Also: text(T?) (of an open "
            "confirm too), exists(T), all(T) -> [{index, text, href, enabled, checked}], rows(T?) "
            "-> [{Column: text}], page(T?), url(), "
            "expect(text|{url}|{not}|{element: T, value|checked|count}), save(path, rows, "
            "{append}), and `state`, which lasts. You get what it returns or logs.",
        .parameters = TW_PARAMS({.name = "code", .required = true},
                                {.name = "vars",
                                 .type = TW_PARAM_OBJECT,
                                 .rare = true,
                                 .description = "Values that the code reads as vars.NAME"}),
        .terminates_sequence = true,
        .ignores_page = true, /* its actions have their own effects, and one may answer a dialog */
        .takes_placeholders = true,
        .timeout_ms = TW_SCRIPT_MINUTES * 60000,
        .traits = {.reach = TW_REACH_PAGE,
                   .runs_script = true,
                   .evidence = TW_EVIDENCE_NONE,
                   .recording = TW_RECORD_VALUE},
        .handler = run_script,
    },
    {0},
};
