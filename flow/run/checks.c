/* Whether a step did its work, by its effect: see "Checks" in docs/reference/flows.md. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/effect.h"
#include "browser/reading.h"
#include "flow/run/run.h"

/* What a script does not see, the model is told with the next observation. */
tw_status tw_run_catch_up(tw_op *op, tw_flow_state *run)
{
    tw_page *page = run->for_model ? NULL : tw_session_started_page(run->session);
    return page ? tw_effect_join_aftermath(op, page, run->effect) : TW_OK;
}

/* ---- What contradicts a step. Each is TW_EBLOCKED, since no wait mends it. ---- */

static tw_status is_harmless(tw_op *op, tw_flow_state *run, const cJSON *check, const char *what,
                             bool is_path, bool *harmless)
{
    const cJSON *sign;
    tw_status rc = TW_OK;
    *harmless = false;
    cJSON_ArrayForEach(sign, tw_json_get(check, "despite"))
        if (!rc && !*harmless)
            rc = tw_sign_fits(op, run, sign->valuestring, is_path, what, harmless);
    return rc;
}

static char *request_line(const cJSON *request)
{
    return tw_format("%s %s", tw_json_string(request, "method", ""),
                     tw_json_string(request, "path", ""));
}

static bool is_stubbed(const tw_flow_state *run, const cJSON *request)
{
    const cJSON *stub;
    const char *method = tw_json_string(request, "method", "");
    cJSON_ArrayForEach(stub, run->stubs)
        if (tw_str_equal(tw_json_string(stub, "method", method), method) &&
            tw_url_fits(tw_json_string(stub, "path", ""), tw_json_string(request, "path", "")))
            return true;
    return false;
}

static tw_status check_writes(tw_op *op, tw_flow_state *run, const cJSON *check)
{
    const cJSON *request;
    cJSON_ArrayForEach(request, tw_json_get(run->effect, "requests")) {
        bool harmless = !tw_request_writes(request) || is_stubbed(run, request);
        int status = tw_json_int(request, "status", 0);
        char *line = request_line(request);
        tw_status rc = !line      ? tw_op_nomem(op)
                       : harmless ? TW_OK
                                  : is_harmless(op, run, check, line, true, &harmless);
        if (!rc && !harmless)
            rc = status ? tw_op_fail(op, TW_EBLOCKED, "%s failed with HTTP status %d", line, status)
                        : tw_op_fail(op, TW_EBLOCKED, "%s was blocked or got no answer", line);
        free(line);
        if (rc)
            return rc;
    }
    return TW_OK;
}

tw_status tw_run_check_page(tw_op *op, const tw_flow_state *run, const cJSON *check)
{
    const cJSON *despite = tw_json_get(check, "despite");
    int status = tw_json_int(tw_json_get(run->effect, "page"), "http_status", 0);
    if (tw_json_at(run->effect, "page.asks_login") && !tw_json_contains(despite, "login_page"))
        return tw_op_fail(op, TW_EBLOCKED, "it led to a login page");
    if (tw_flow_flag(check, "signed_in", false) &&
        cJSON_IsFalse(tw_json_at(run->effect, "page.signed_in")))
        return tw_op_fail(op, TW_EBLOCKED, "the page is as a visitor sees it");
    if (status >= 400 && !tw_json_contains(despite, "error_page") &&
        !tw_json_get(run->effect, "requests"))
        return tw_op_fail(op, TW_EBLOCKED, "the server answered with HTTP status %d", status);
    return TW_OK;
}

static tw_status check_surprises(tw_op *op, const tw_flow_state *run, const cJSON *check)
{
    const cJSON *surprise, *despite = tw_json_get(check, "despite");
    cJSON_ArrayForEach(surprise, tw_json_get(run->effect, "surprises")) {
        const char *kind = tw_json_string(surprise, "kind", "");
        if (!tw_json_contains(despite, kind) && strcmp(kind, "write_failed") != 0 &&
            (check || !strcmp(kind, "form_not_sent")))
            return tw_op_fail(op, TW_EBLOCKED, "%s", tw_json_string(surprise, "text", ""));
    }
    return check ? tw_run_check_page(op, run, check) : TW_OK;
}

/* An alert is a refusal, unless the recording had it too or the confirmation came with it. */
static tw_status check_alerts(tw_op *op, tw_flow_state *run, const cJSON *check, bool *confirmed)
{
    const cJSON *lists[] = {tw_json_get(run->effect, "messages"),
                            tw_json_at(run->effect, "page.notes")},
                *each;
    const char *wanted = tw_json_string(check, "text", NULL), *alert = NULL;
    tw_status rc = TW_OK;
    *confirmed = false;
    for (size_t i = 0; i < TW_COUNT(lists); i++)
        cJSON_ArrayForEach(each, lists[i]) {
            const char *text = tw_json_string(each, "text", "");
            bool harmless = !tw_json_is(each, "kind", "alert");
            if (!rc && wanted && !*confirmed)
                rc = tw_sign_fits(op, run, wanted, false, text, confirmed);
            if (!rc && !harmless && !(rc = is_harmless(op, run, check, text, false, &harmless)) &&
                !harmless)
                alert = text;
        }
    return rc || !alert || *confirmed
               ? rc
               : tw_op_fail(op, TW_EBLOCKED, "the page showed \"%s\"", alert);
}

/* ---- The signs of success, which may come late ---- */

static tw_status miss(tw_op *op, tw_flow_state *run, const cJSON *sign, const char *what,
                      const char *actual)
{
    cJSON *filled = NULL, *written = tw_json("%s", sign->valuestring);
    tw_status rc = written ? tw_run_expand(op, run, written, false, &filled) : tw_op_nomem(op);
    if (!rc)
        rc = tw_op_fail(op, TW_EFAILED, "it ran, but %s \"%s\"%s%s", what, filled->valuestring,
                        actual ? "; it is at " : "", actual ? actual : "");
    cJSON_Delete(written);
    cJSON_Delete(filled);
    return rc;
}

static tw_status find_request(tw_op *op, tw_flow_state *run, const cJSON *sign)
{
    const cJSON *write;
    bool fits = false;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(write, tw_json_get(run->effect, "writes")) {
        char *line = request_line(write);
        if (!rc && !fits)
            rc = line ? tw_sign_fits(op, run, sign->valuestring, true, line, &fits)
                      : tw_op_nomem(op);
        free(line);
    }
    return rc || fits ? rc : miss(op, run, sign, "the site got no", NULL);
}

static tw_status find_address(tw_op *op, tw_flow_state *run, const cJSON *sign)
{
    tw_context *context;
    tw_buf url = {0}, path = {0};
    bool fits = false;
    tw_status rc = tw_session_context(op, run->session, &context);
    if (!rc)
        tw_context_url(context, &url);
    tw_flow_path_of_url(&path, tw_buf_text(&url));
    if (!rc && !(rc = tw_sign_fits(op, run, sign->valuestring, true, tw_buf_text(&path), &fits)) &&
        !fits)
        rc = miss(op, run, sign, "the page did not go to", tw_buf_text(&path));
    tw_buf_clear(&url);
    tw_buf_clear(&path);
    return rc;
}

static tw_status find_text(tw_op *op, tw_flow_state *run, const cJSON *sign)
{
    tw_page *page;
    tw_buf text = {0};
    bool fits = false;
    tw_status rc = tw_session_page(op, run->session, &page);
    if (!rc && !(rc = tw_page_shown_text(op, page, &text)) &&
        !(rc = tw_sign_fits(op, run, sign->valuestring, false, tw_buf_text(&text), &fits)) && !fits)
        rc = miss(op, run, sign, "the page did not say", NULL);
    tw_buf_clear(&text);
    return rc;
}

static tw_status attempt_check(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    const cJSON *check = user, *sign;
    bool confirmed = false;
    tw_status rc;
    (void)last;
    if ((rc = tw_run_catch_up(op, run)) || (rc = check_writes(op, run, check)) ||
        (rc = check_surprises(op, run, check)) ||
        (check && (rc = check_alerts(op, run, check, &confirmed))))
        return rc;
    if (((sign = tw_json_get(check, "request")) && (rc = find_request(op, run, sign))) ||
        ((sign = tw_json_get(check, "url")) && (rc = find_address(op, run, sign))))
        return rc;
    return (sign = tw_json_get(check, "text")) && !confirmed ? find_text(op, run, sign) : TW_OK;
}

tw_status tw_run_await_signs(tw_op *op, tw_flow_state *run, const cJSON *check, int64_t timeout_ms)
{
    return tw_run_retry(op, run, timeout_ms, attempt_check, (void *)check);
}

bool tw_run_shows_signs(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    cJSON *check = tw_json_get(step, "check");
    bool has_signs =
        tw_json_get(check, "request") || tw_json_get(check, "url") || tw_json_get(check, "text");
    return has_signs && !attempt_check(op, run, check, true);
}

tw_status tw_run_check(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    cJSON *check = tw_json_get(step, "check");
    if (!tw_flow_flag(step, "check", true) || (!check && tw_json_get(run->following, "expect")))
        return TW_OK;
    /* A script's last action may be any, so only signs that are asked for hold it to more. */
    if (run->script && !TW_COUNT_KEYS(check, "request", "url", "text"))
        check = NULL;
    tw_status rc = tw_run_await_signs(op, run, check, tw_step_timeout(run, step));
    run->refused = rc == TW_EBLOCKED;
    run->target_missing = run->target_unclear = false;
    cJSON_Delete(run->unsettled);
    run->unsettled = NULL;
    if (!rc && !(run->unsettled = cJSON_IsObject(check) ? tw_json("%j", check) : tw_json("{}")))
        return tw_op_nomem(op);
    return rc == TW_EBLOCKED ? TW_EFAILED : rc;
}

tw_status tw_run_check_late(tw_op *op, tw_flow_state *run)
{
    tw_status rc = run->unsettled ? tw_run_catch_up(op, run) : TW_OK;
    if (!rc && run->unsettled && (rc = check_writes(op, run, run->unsettled)) == TW_EBLOCKED) {
        run->refused = true;
        tw_op_prefix_message(op, "after the last action");
    }
    return rc;
}

static tw_status attempt_answered(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    tw_status rc = tw_run_check_late(op, run);
    (void)user;
    return rc || last || tw_json_get(run->effect, "writes") ? rc : TW_EFAILED;
}

tw_status tw_run_check_end(tw_op *op, tw_flow_state *run)
{
    bool is_busy =
        run->unsettled && tw_json_is(tw_json_at(run->effect, "pending.0"), "kind", "work");
    tw_status rc = tw_run_retry(op, run, is_busy ? run->timeout_ms : 0, attempt_answered, NULL);
    return rc == TW_EBLOCKED ? TW_EFAILED : rc;
}
