/* Runs a flow's steps in order, and says how it ended. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "browser/network/static_server.h"
#include "flow/run/run.h"
#include "tools/workspace.h"

enum { DEFAULT_TIMEOUT_MS = 10000, SUMMARY_CHARACTERS = 200 };

typedef tw_status (*step_runner)(tw_op *op, tw_flow_state *run, const cJSON *step);

static step_runner runner_of(const char *key)
{
    static const struct {
        const char *key;
        step_runner run;
    } runners[] = {
        {"expect", tw_run_expect},     {"capture", tw_run_capture}, {"if", tw_run_if},
        {"for_each", tw_run_for_each}, {"include", tw_run_include}, {"ask", tw_run_ask},
        {"stub", tw_run_stub},         {"task", tw_run_task},
    };
    for (size_t i = 0; i < TW_COUNT(runners); i++)
        if (!strcmp(runners[i].key, key))
            return runners[i].run;
    return tw_run_healable;
}

/* With today's values, where they are known by now. */
static void summarise(tw_flow_state *run, tw_buf *out, const cJSON *head)
{
    tw_buf value = {0};
    cJSON *filled = NULL;
    tw_op quiet;
    tw_op_init(&quiet, NULL, 0);
    tw_buf_puts(out, head->string);
    if (!cJSON_IsNull(head)) {
        if (!tw_run_expand(&quiet, run, head, false, &filled) &&
            tw_session_mask_json(&quiet, run->session, filled))
            value.failed = true;
        tw_flow_write_inline(&value, filled ? filled : head);
        cJSON_Delete(filled);
        tw_buf_puts(out, ": ");
        tw_utf8_shorten(out, tw_buf_text(&value), SUMMARY_CHARACTERS);
    }
    out->failed |= value.failed;
    tw_buf_clear(&value);
}

/* Such as 3.2 for the second step inside the third. Opening the flow's `url` is 0. */
static const char *position_of(const tw_flow_state *run)
{
    return run->number.size ? run->number.data : "0";
}

/* The innermost step that fails is the one that is named. */
static tw_status note_failure(tw_op *op, tw_flow_state *run, const char *summary, int line,
                              tw_status status)
{
    if (!status || run->failure || status == TW_ENOMEM || status == TW_EWAITING)
        return status;
    cJSON *details = status == TW_EFAILED ? run->details : NULL;
    run->failure = tw_json("{step:%s, file:%s, line:%d, what:%s, text:%s}", position_of(run),
                           run->flow->path, line, summary, op->message);
    if (!run->failure || (details && tw_json_merge(op, run->failure, tw_json("%j", details))))
        return tw_op_nomem(op);
    return status;
}

static tw_status begin_step(tw_op *op, tw_flow_state *run, const char *summary, int line)
{
    tw_status rc = tw_op_check(op);
    cJSON_Delete(run->details);
    run->details = NULL;
    run->target_missing = run->target_unclear = false;
    if (rc || (rc = tw_session_await_unpaused(op, run->session)) || run->options->nested)
        return rc;
    tw_session_set_step(run->session, run->event_step + 1);
    return tw_session_emit(op, run->session, "step_started",
                           tw_json("{position:%s, text:%s, file:%s, line:%d}", position_of(run),
                                   summary, run->flow->path, line));
}

static tw_status run_step(tw_op *op, tw_flow_state *run, const cJSON *step, int line)
{
    const cJSON *head = tw_step_head(tw_session_registry(run->session), step);
    int64_t started = tw_now_ms();
    tw_buf summary = {0};
    summarise(run, &summary, head ? head : step->child);
    tw_status rc = tw_buf_check(op, &summary);
    if (!rc)
        rc = begin_step(op, run, summary.data, line);
    int own_step = run->event_step;
    if (!rc)
        rc = runner_of(head ? head->string : "")(op, run, step);
    if (rc == TW_EBLOCKED)
        rc = TW_EFAILED;
    bool is_innermost = !run->failure;
    rc = note_failure(op, run, tw_buf_text(&summary), line, rc);
    if (rc == TW_EFAILED && is_innermost && tw_run_describe_stop(op, run, step, run->failure))
        rc = TW_ENOMEM;
    run->steps += !rc;
    tw_buf_clear(&summary);
    if ((rc && rc != TW_EFAILED) || run->options->nested || run->event_step != own_step)
        return rc;
    tw_status emitted = tw_session_emit_notices(op, run->session);
    if (!emitted)
        emitted = tw_session_emit(op, run->session, "step_finished",
                                  tw_json("{ms:%l}", tw_now_ms() - started));
    return rc ? rc : emitted;
}

/* Runs steps from *next up to `stop`, which may be NULL, and counts them in *position. */
static tw_status run_range(tw_op *op, tw_flow_state *run, const cJSON *step, const cJSON *stop,
                           int *position)
{
    size_t outer = run->number.size;
    const cJSON *after = run->following;
    tw_status rc = TW_OK;
    for (; step != stop && !rc && !run->stopped; step = step->next) {
        if (run->options->stops_at_judged && !run->ended && tw_step_is_for_model(step)) {
            run->stopped = true;
            break;
        }
        run->following = step->next ? step->next : after;
        tw_buf_printf(&run->number, "%s%d", outer ? "." : "", ++*position);
        bool leads_to_question =
            tw_json_get(step, "ask") || tw_json_get(step, "if") || tw_json_get(step, "include");
        bool is_needless = run->ended && !tw_json_get(step, "expect");
        if (!is_needless && (!run->seeking || tw_json_get(step, "stub") ||
                             (leads_to_question && !tw_run_has_done(run))))
            rc = run_step(op, run, step, tw_yaml_line(step));
        tw_buf_truncate(&run->number, outer);
        run->passed += !rc && !outer;
    }
    run->following = after;
    return rc;
}

tw_status tw_run_steps(tw_op *op, tw_flow_state *run, const cJSON *steps)
{
    int position = 0;
    return run_range(op, run, steps ? steps->child : NULL, NULL, &position);
}

/* Makes the file's `url` the base of its addresses. *start gets the step that opens it, or NULL. */
static tw_status find_start(tw_op *op, tw_flow_state *run, bool is_main, cJSON **start)
{
    const cJSON *written = tw_json_get(run->flow->root, "url");
    cJSON *url = NULL;
    char *address = NULL;
    tw_buf literal = {0};
    tw_status rc = TW_OK;
    *start = NULL;
    if (written && !(rc = tw_run_expand(op, run, written, true, &url)) &&
        !(rc = tw_run_address(op, run, url->valuestring, &address)))
        rc = tw_str_set(op, &run->base, address);
    /* A flow that starts by going somewhere needs no other start page. */
    const cJSON *first = tw_json_get(run->flow->root, "steps")->child;
    if (!rc &&
        (written || (is_main && run->base &&
                     !tw_step_param(tw_session_registry(run->session), first, TW_ROLE_URL)))) {
        tw_str_replace(&literal, run->base, "$", "$$");
        if (literal.failed || !(*start = tw_json("{navigate:%s}", tw_buf_text(&literal))))
            rc = tw_op_nomem(op);
    }
    tw_buf_clear(&literal);
    cJSON_Delete(url);
    free(address);
    return note_failure(op, run, "url", tw_yaml_line(written), rc);
}

/* Stubs that come first are in place before the start page is opened. */
static tw_status run_body(tw_op *op, tw_flow_state *run, bool is_main)
{
    const cJSON *root = run->flow->root, *first = tw_json_get(root, "steps")->child, *rest = first;
    const tw_flow *login = tw_flow_included(run->flow, tw_json_get(root, "login"));
    cJSON *start = NULL;
    int position = 0;
    while (rest && tw_json_get(rest, "stub"))
        rest = rest->next;
    if (first && is_main && run->options->stays && !tw_json_get(root, "url") &&
        tw_step_param(tw_session_registry(run->session), first, TW_ROLE_URL)) {
        first = rest = first->next; /* it only opens the start page */
        position = run->passed = 1;
    }
    tw_status rc = tw_run_take_defaults(op, run, run->flow);
    if (!rc)
        rc = find_start(op, run, is_main, &start);
    if (!rc && login && is_main && !run->options->logged_in) {
        tw_buf_puts(&run->number, "login");
        rc = tw_run_has_done(run) ? TW_OK : tw_run_file(op, run, login);
        tw_buf_truncate(&run->number, 0);
    }
    bool goes_on = !(is_main && run->options->login_only);
    if (!rc && goes_on && !(rc = run_range(op, run, first, rest, &position)) && start &&
        !run->seeking && !(is_main && run->options->stays))
        rc = run_step(op, run, start, tw_yaml_line(tw_json_get(root, "url")));
    cJSON_Delete(start);
    return rc || !goes_on ? rc : run_range(op, run, rest, NULL, &position);
}

tw_status tw_run_file(tw_op *op, tw_flow_state *run, const tw_flow *flow)
{
    const tw_flow *outer = run->flow;
    int64_t outer_timeout = run->timeout_ms;
    char *outer_base = NULL;
    tw_status rc = tw_str_set(op, &outer_base, run->base);
    run->flow = flow;
    run->timeout_ms = tw_flow_duration(flow->root, "timeout", outer_timeout);
    if (!rc)
        rc = run_body(op, run, !outer);
    run->ended = false;
    if (outer_base) {
        free(run->base);
        run->base = outer_base;
    }
    run->flow = outer ? outer : flow;
    run->timeout_ms = outer_timeout;
    return rc;
}

/* ---- Before the first step ---- */

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    tw_flow_state *run = user;
    const char *path = tw_json_string(event->json, "path", NULL), *workspace;
    if (!tw_json_is(event->json, "agent", tw_session_agent_name(run->session)))
        return TW_OK;
    tw_status rc;
    if (!strcmp(event->type, "action_started"))
        return tw_run_catch_up(op, run);
    if (!strcmp(event->type, "action_finished"))
        return (rc = tw_effect_follow(op, &run->effect, event->action, event->json))
                   ? rc
                   : tw_run_check_in_script(op, run, event);
    if (!strcmp(event->type, "step_started"))
        run->event_step = tw_json_int(event->json, "step", 0);
    if (strcmp(event->type, "notice") != 0 || !tw_json_is(event->json, "kind", "download") || !path)
        return TW_OK;
    rc = tw_session_workspace(op, run->session, &workspace);
    char *whole = rc ? NULL : tw_path_join(workspace, path);
    if (!rc)
        rc = tw_json_push(op, run->downloads, whole ? tw_json("{path:%s}", whole) : NULL);
    free(whole);
    return rc;
}

typedef struct {
    tw_op *op;
    tw_flow_state *run;
    tw_status status;
} model_check;

static bool lacks_model(void *user, const tw_flow *flow, const cJSON *step)
{
    model_check *check = user;
    tw_llm *llm;
    if (tw_json_get(step, "task") && !check->run->options->agent)
        check->status = tw_op_fail(check->op, TW_EUSAGE, "no agent is at hand");
    else if (tw_flow_flag(step, "needs_model", false))
        check->status = tw_session_llm(check->op, check->run->session, &llm);
    if (check->status)
        tw_op_prefix_message(check->op, "%s:%d: this step needs a model", flow->path,
                             tw_yaml_line(step));
    return check->status != TW_OK;
}

static bool asks_about_requests(void *user, const tw_flow *flow, const cJSON *step)
{
    const cJSON *condition = tw_json_get(step, tw_json_get(step, "if") ? "if" : "expect");
    (void)user, (void)flow;
    while (tw_json_get(condition, "not"))
        condition = tw_json_get(condition, "not");
    return tw_json_get(condition, "request") != NULL;
}

static tw_status check_ready(tw_op *op, tw_flow_state *run, const tw_flow *flow)
{
    model_check check = {op, run};
    tw_llm *llm;
    tw_status rc;
    if (!run->scope || !run->from_page || !run->values || !run->downloads || !run->changes ||
        !run->branches || !run->effect || !run->stubs)
        return tw_op_nomem(op);
    if ((rc = tw_run_resume(op, run)) || (rc = tw_run_bind(op, run, flow)))
        return rc;
    if (tw_flow_any_step(flow, lacks_model, &check))
        return check.status;
    if (run->options->heal && (rc = tw_session_llm(op, run->session, &llm)))
        return tw_op_wrap(op, rc, "healing needs a model");
    return TW_OK;
}

static tw_status choose_site(tw_op *op, tw_flow_state *run, const tw_flow *flow, tw_server **server)
{
    const char *serve = tw_json_string(flow->root, "serve", NULL);
    if (!serve || run->options->served)
        return tw_run_move_to(op, run, serve ? run->options->served : run->options->url);
    char *folder = tw_flow_path(flow, serve);
    tw_status rc = folder ? tw_server_start(op, folder, server) : tw_op_nomem(op);
    free(folder);
    return rc ? rc : tw_run_move_to(op, run, tw_server_url(*server));
}

static tw_status play(tw_op *op, tw_flow_state *run, const tw_flow *flow)
{
    tw_context *context;
    tw_status rc = tw_session_listen(op, run->session, hear, run);
    if (rc)
        return rc;
    tw_session_skip_start_url(run->session);
    if (tw_flow_any_step(flow, asks_about_requests, NULL) &&
        !(rc = tw_session_context(op, run->session, &context)))
        rc = tw_context_log_requests(op, context);
    if (!rc)
        rc = tw_run_file(op, run, flow);
    if (!rc)
        rc = tw_run_check_end(op, run);
    if (!rc && !run->stopped && !run->options->login_only)
        rc = tw_run_answer(op, run);
    if (!rc && run->seeking)
        rc = tw_op_fail(op, TW_EUSAGE, "%s has changed since it paused; replay it again",
                        flow->path);
    tw_session_unlisten(run->session, hear, run);
    return rc;
}

/* ---- The result ---- */

static void write_detail(tw_buf *out, const char *label, const char *text)
{
    if (!text)
        return;
    tw_buf_printf(out, "\n  %-10s", label);
    tw_str_replace(out, text, "\n", "\n            ");
}

static void write_failure(tw_buf *out, const cJSON *failure)
{
    const cJSON *candidates = tw_json_get(failure, "candidates"), *candidate;
    tw_buf_printf(out, "%s:%d: ", tw_json_string(failure, "file", ""),
                  tw_json_int(failure, "line", 0));
    if (!tw_json_is(failure, "step", "0"))
        tw_buf_printf(out, "step %s ", tw_json_string(failure, "step", ""));
    tw_buf_printf(out, "(%s): %s", tw_json_string(failure, "what", ""),
                  tw_json_string(failure, "text", ""));
    write_detail(out, "expected:", tw_json_string(failure, "expected", NULL));
    write_detail(out, "actual:", tw_json_string(failure, "actual", NULL));
    cJSON_ArrayForEach(candidate, candidates)
        write_detail(out, candidate == candidates->child ? "nearest:" : "", candidate->valuestring);
    write_detail(out, "page:", tw_json_string(failure, "page", NULL));
}

static void write_values(tw_buf *out, const cJSON *values)
{
    const cJSON *value;
    cJSON_ArrayForEach(value, values) {
        tw_buf_printf(out, "\n%s: ", value->string);
        if (cJSON_IsString(value))
            tw_buf_puts(out, value->valuestring);
        else
            tw_json_write(out, value);
    }
}

static void write_success(tw_buf *out, tw_flow_state *run)
{
    if (cJSON_IsString(run->answer)) {
        tw_buf_puts(out, run->answer->valuestring);
    } else if (run->answer) {
        tw_json_write(out, run->answer);
    } else {
        tw_run_write_name(run, out);
        tw_buf_printf(out, ": %d step%s passed.", run->steps, run->steps == 1 ? "" : "s");
        if (tw_json_is(run->main->root, "judged", "answer"))
            tw_buf_puts(out, " The answer needs a model, so there is none.");
    }
}

static tw_status write_text(tw_op *op, tw_flow_state *run, const char *error, cJSON *result)
{
    tw_buf text = {0};
    if (run->question)
        tw_buf_puts(&text, run->question);
    else if (run->failure)
        write_failure(&text, run->failure);
    else if (error)
        tw_buf_printf(&text, "Stopped: %s", error);
    else
        write_success(&text, run);
    if (error || !run->answer)
        write_values(&text, run->values);
    if (tw_json_get(result, "diff"))
        tw_buf_printf(&text, "\n%s\n%s",
                      tw_json_bool(result, "updated", false) ? "Healed and updated:"
                                                             : "Healed, and not written back:",
                      tw_json_string(result, "diff", ""));
    tw_status rc =
        tw_json_set(op, result, "text",
                    text.failed ? NULL : tw_json("%s", text.data ? tw_str_trim(text.data) : ""));
    tw_buf_clear(&text);
    return rc;
}

static tw_status make_result(tw_op *op, tw_flow_state *run, tw_status status, cJSON **out)
{
    tw_op closing;
    tw_op_init(&closing, NULL, 0);
    cJSON *result =
        tw_json("{success:%b, text:'', flow:%s, steps:%d, values:%j, failure:%j,"
                " question:%s, data:%j}",
                !status, run->flow->path, run->steps, run->values, run->failure, run->question,
                status || cJSON_IsString(run->answer) ? NULL : run->answer);
    if (!result)
        return tw_op_nomem(op);
    tw_status rc = tw_finish_healing(&closing, run, !status, result);
    if (rc && !status) {
        status = tw_op_adopt(op, &closing, rc == TW_EFAILED ? TW_EIO : rc);
        cJSON_ReplaceItemInObjectCaseSensitive(result, "success", cJSON_CreateFalse());
    }
    if (write_text(&closing, run, status ? op->message : NULL, result) ||
        tw_session_mask_json(&closing, run->session, result)) {
        cJSON_Delete(result);
        return tw_op_nomem(op);
    }
    *out = result;
    return status == TW_EFAILED ? TW_OK : status;
}

tw_status tw_flow_run(tw_op *op, const tw_flow *flow, tw_session *session,
                      const tw_flow_options *options, cJSON **result)
{
    tw_flow_state run = {.session = session,
                         .options = options,
                         .main = flow,
                         .timeout_ms = DEFAULT_TIMEOUT_MS,
                         .scope = tw_json("{}"),
                         .from_page = tw_json("{}"),
                         .values = tw_json("{}"),
                         .downloads = tw_json("[]"),
                         .changes = tw_json("[]"),
                         .branches = tw_json("{}"),
                         .effect = tw_json("{}"),
                         .stubs = tw_json("[]"),
                         .event_step = options->last_step};
    tw_server *server = NULL;
    tw_status rc;
    *result = NULL;
    if (!(rc = check_ready(op, &run, flow)) && !options->check_only &&
        !(rc = choose_site(op, &run, flow, &server)) &&
        (!options->begin || !(rc = options->begin(op, options->user,
                                                  tw_json("{flow:%s, resumed:%b}", flow->path,
                                                          options->paused != NULL))))) {
        rc = play(op, &run, flow);
        run.flow = flow;
        rc = make_result(op, &run, rc, result);
        if (options->progress)
            *options->progress = (tw_flow_progress){run.passed, run.stopped, run.refused};
    }
    tw_server_free(server);
    cJSON *owned[] = {run.scope,     run.from_page, run.values,   run.downloads, run.changes,
                      run.details,   run.failure,   run.branches, run.locator,   run.effect,
                      run.unsettled, run.stubs,     run.answer};
    for (size_t i = 0; i < TW_COUNT(owned); i++)
        cJSON_Delete(owned[i]);
    free(run.base);
    free(run.home_origin);
    free(run.new_origin);
    free(run.question);
    tw_buf_clear(&run.number);
    return rc;
}
