/* The conditions of `expect` and `if`. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/reading.h"
#include "flow/run/run.h"
#include "tools/workspace.h"

enum { SHOWN_CHARACTERS = 600, SHOWN_ITEMS = 20 };

/* A look that fails gives no verdict, so that `not` cannot make a pass of it. */
typedef struct {
    bool last;
    bool recalls, negated;
    bool holds;
    bool is_final; /* no wait can change it */
    tw_buf actual;
} verdict;

static tw_status evaluate_text(tw_op *op, const cJSON *match, const char *text, bool anywhere,
                               verdict *v)
{
    if (v->last)
        tw_utf8_shorten(&v->actual, text, SHOWN_CHARACTERS);
    return tw_text_fits(op, match, text, anywhere, &v->holds);
}

/* Under `not`, a status such as "Loading" only has to be over, and so has a message that an earlier
 * step expected. */
static tw_status evaluate_messages(tw_op *op, tw_flow_state *run, const cJSON *match, verdict *v)
{
    cJSON *message;
    tw_status rc = tw_run_catch_up(op, run);
    cJSON_ArrayForEach(message, tw_json_get(run->effect, "messages")) {
        const char *text = tw_json_string(message, "text", "");
        bool fits = false;
        if (rc ||
            (v->negated &&
             (tw_json_is(message, "kind", "status") || tw_json_get(message, "expected"))) ||
            (rc = tw_text_fits(op, match, text, true, &fits)) || !fits)
            continue;
        v->holds = true;
        v->is_final = v->negated;
        tw_buf_truncate(&v->actual, 0);
        tw_buf_printf(&v->actual, "the page showed \"%s\"", text);
        rc = v->negated ? TW_OK : tw_json_set(op, message, "expected", tw_json("true"));
    }
    return rc;
}

static tw_status evaluate_page_text(tw_op *op, tw_flow_state *run, const cJSON *match, verdict *v)
{
    tw_page *page;
    tw_buf text = {0};
    tw_status rc = tw_session_page(op, run->session, &page);
    if (!rc && !(rc = tw_page_shown_text(op, page, &text)) && !(rc = tw_buf_check(op, &text)))
        rc = evaluate_text(op, match, tw_buf_text(&text), true, v);
    tw_buf_clear(&text);
    return rc || !v->recalls ? rc : evaluate_messages(op, run, match, v);
}

static tw_status evaluate_tab(tw_op *op, tw_flow_state *run, const cJSON *match, verdict *v)
{
    tw_context *context;
    cJSON *tabs = NULL;
    const cJSON *tab;
    tw_buf text = {0};
    tw_status rc = tw_session_context(op, run->session, &context);
    if (!rc)
        rc = tw_context_tabs(op, context, &tabs);
    cJSON_ArrayForEach(tab, tabs)
        if (tw_json_bool(tab, "focused", false))
            tw_session_mask(run->session, tw_json_string(tab, match->string, ""), &text);
    tw_buf_puts(&v->actual, tw_buf_text(&text));
    if (!rc)
        rc = !strcmp(match->string, "url")
                 ? tw_address_fits(op, run, match, tw_buf_text(&text), &v->holds)
                 : tw_text_fits(op, match, tw_buf_text(&text), false, &v->holds);
    tw_buf_clear(&text);
    cJSON_Delete(tabs);
    return rc;
}

/* ---- Elements ---- */

static void add_actual(verdict *v, const char *key, const cJSON *value)
{
    tw_buf_printf(&v->actual, "%s%s: ", v->actual.size ? ", " : "", key);
    if (!cJSON_IsString(value) || tw_utf8_length(value->valuestring) <= SHOWN_CHARACTERS)
        tw_json_write(&v->actual, value);
    else
        tw_utf8_shorten(&v->actual, value->valuestring, SHOWN_CHARACTERS);
}

static tw_status evaluate_member(tw_op *op, const cJSON *match, const cJSON *state, verdict *v)
{
    const cJSON *value = tw_json_get(state, match->string);
    bool fits = false;
    tw_status rc = TW_OK;
    add_actual(v, match->string, value);
    if (cJSON_IsBool(value))
        fits = cJSON_IsTrue(value) == tw_str_equal_nocase(match->valuestring, "true");
    else if (cJSON_IsString(value))
        rc = tw_text_fits(op, match, value->valuestring, false, &fits);
    v->holds &= fits;
    return rc;
}

static bool is_state(const cJSON *member)
{
    return strcmp(member->string, "element") != 0 && strcmp(member->string, "visible") != 0 &&
           strcmp(member->string, "count") != 0;
}

static tw_status evaluate_state(tw_op *op, tw_flow_state *run, const cJSON *condition, verdict *v)
{
    const cJSON *member, *attribute;
    cJSON *items = NULL, *names = tw_json("[]");
    tw_status rc = names ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(attribute, tw_json_get(condition, "attributes"))
        if (!rc)
            rc = tw_json_push(op, names, tw_json("%s", attribute->string));
    if (!rc)
        rc = tw_run_locate(op, run, tw_json_get(condition, "element"),
                           (tw_locate_query){NULL, TW_READ_STATE, NULL, names, 1, v->last}, &items);
    cJSON_ArrayForEach(member, condition) {
        if (rc || !is_state(member))
            continue;
        const cJSON *value = tw_json_get(items->child, member->string);
        if (!value || cJSON_IsNull(value))
            rc = tw_op_fail(op, TW_EFAILED, "the element %s",
                            value ? "holds a secret, which is never read"
                            : tw_str_equal(member->string, "checked")
                                ? "is not one that can be checked"
                                : "is not a field");
        else if (strcmp(member->string, "attributes") != 0)
            rc = evaluate_member(op, member, items->child, v);
        else
            cJSON_ArrayForEach(attribute, member)
                if (!rc)
                    rc = evaluate_member(op, attribute, value, v);
    }
    cJSON_Delete(items);
    cJSON_Delete(names);
    return rc;
}

static tw_status evaluate_element(tw_op *op, tw_flow_state *run, const cJSON *condition, verdict *v)
{
    const cJSON *member;
    bool asks_state = false;
    cJSON *found;
    tw_status rc = tw_target_find(op, run->session, tw_json_get(condition, "element"),
                                  (tw_locate_query){.for_model = run->for_model}, &found);
    int count = tw_json_int(found, "count", 0), wanted = tw_flow_count(condition, "count", -1);
    cJSON_Delete(found);
    v->holds =
        wanted >= 0 ? count == wanted : (count > 0) == tw_flow_flag(condition, "visible", true);
    cJSON_ArrayForEach(member, condition)
        asks_state |= is_state(member);
    if (!rc && asks_state && v->holds)
        return evaluate_state(op, run, condition, v);
    if (count)
        tw_buf_printf(&v->actual, count == 1 ? "%d element matches" : "%d elements match", count);
    else
        tw_buf_puts(&v->actual, "no element that is shown matches");
    return rc;
}

/* ---- Downloads and requests ---- */

static tw_status evaluate_content(tw_op *op, tw_flow_state *run, const cJSON *match,
                                  const char *path, verdict *v)
{
    tw_buf text = {0}, masked = {0};
    char *plain = NULL;
    tw_status rc = tw_str_ends_nocase(path, ".pdf")
                       ? tw_pdf_text(op, path, &text)
                       : tw_file_read_text(op, path, TW_FILE_MAX_SIZE,
                                           tw_session_decoding(run->session), &plain);
    tw_session_mask(run->session, plain ? plain : tw_buf_text(&text), &masked);
    tw_buf_puts(&v->actual, ", which holds: ");
    if (!rc && !(rc = tw_buf_check(op, &masked)))
        rc = evaluate_text(op, match, tw_buf_text(&masked), true, v);
    free(plain);
    tw_buf_clear(&text);
    tw_buf_clear(&masked);
    return rc == TW_EUSAGE || rc == TW_ELIMIT ? TW_EFAILED : rc;
}

static tw_status evaluate_download(tw_op *op, tw_flow_state *run, const cJSON *condition,
                                   verdict *v)
{
    const cJSON *download, *text = tw_json_get(condition, "text");
    tw_context *context;
    tw_status rc = tw_session_context(op, run->session, &context);
    if (!rc && !(rc = tw_context_await_downloads(op, context)))
        rc = tw_session_emit_notices(op, run->session);
    tw_buf_puts(&v->actual, run->downloads->child ? "downloaded: " : "nothing was downloaded");
    cJSON_ArrayForEach(download, run->downloads) {
        const char *path = tw_json_string(download, "path", "");
        if (rc || v->holds)
            break;
        tw_buf_printf(&v->actual, "%s%s", download == run->downloads->child ? "" : "; ",
                      tw_path_name(path));
        rc = tw_text_fits(op, tw_json_get(condition, "download"), tw_path_name(path), false,
                          &v->holds);
        if (!rc && v->holds && text)
            rc = evaluate_content(op, run, text, path, v);
    }
    return rc;
}

static tw_status evaluate_request(tw_op *op, tw_flow_state *run, const cJSON *condition, verdict *v)
{
    char method[16], *pattern = NULL;
    tw_context *context;
    cJSON *requests = NULL;
    const cJSON *request;
    int count = 0, wanted = tw_flow_count(condition, "count", -1);
    tw_status rc =
        tw_run_request(op, run, tw_json_string(condition, "request", ""), method, &pattern);
    if (!rc && !(rc = tw_session_context(op, run->session, &context)))
        rc = tw_context_requests(op, context, &requests);
    if (!rc && run->for_model)
        rc = tw_session_mask_json(op, run->session, requests);
    cJSON_ArrayForEach(request, requests)
        count += (!*method || tw_json_is(request, "method", method)) &&
                 tw_url_fits(pattern, tw_json_string(request, "url", ""));
    v->holds = wanted >= 0 ? count == wanted : count > 0;
    tw_buf_printf(&v->actual, "%d such request%s", count, count == 1 ? "" : "s");
    int hidden = cJSON_GetArraySize(requests) - SHOWN_ITEMS;
    cJSON_ArrayForEach(request, requests)
        if (!count && hidden-- <= 0)
            tw_buf_printf(&v->actual, "\nmade: %s %.200s", tw_json_string(request, "method", ""),
                          tw_json_string(request, "url", ""));
    cJSON_Delete(requests);
    free(pattern);
    return rc;
}

/* ---- Any condition ---- */

static tw_status evaluate_condition(tw_op *op, tw_flow_state *run, const cJSON *condition,
                                    verdict *v)
{
    const cJSON *member;
    if (cJSON_IsString(condition))
        return evaluate_page_text(op, run, condition, v);
    if ((member = tw_json_get(condition, "not"))) {
        v->negated = !v->negated;
        tw_status rc = evaluate_condition(op, run, member, v);
        v->holds = !v->holds;
        return rc;
    }
    if (tw_json_get(condition, "element"))
        return evaluate_element(op, run, condition, v);
    if (tw_json_get(condition, "download"))
        return evaluate_download(op, run, condition, v);
    if (tw_json_get(condition, "request"))
        return evaluate_request(op, run, condition, v);
    if ((member = tw_json_get(condition, "is")))
        return evaluate_text(op, member, tw_json_string(condition, "that", ""), false, v);
    if ((member = tw_json_get(condition, "text")))
        return evaluate_page_text(op, run, member, v);
    return evaluate_tab(op, run, condition->child, v);
}

typedef struct {
    bool recalls;
    cJSON *condition;
    bool evaluated; /* the last try reached a verdict */
} awaiting;

static tw_status attempt_condition(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    awaiting *wait = user;
    verdict v = {last, wait->recalls};
    tw_buf expected = {0};
    tw_status rc = evaluate_condition(op, run, wait->condition, &v);
    wait->evaluated = !rc;
    if (!rc && !v.holds) {
        tw_flow_write_inline(&expected, wait->condition);
        rc = expected.failed || v.actual.failed
                 ? tw_op_nomem(op)
                 : tw_run_mismatch(op, run, tw_json("%s", tw_buf_text(&expected)),
                                   tw_json("%s", tw_buf_text(&v.actual)));
    }
    tw_buf_clear(&expected);
    tw_buf_clear(&v.actual);
    return rc == TW_EFAILED && v.is_final ? TW_EBLOCKED : rc;
}

tw_status tw_run_await(tw_op *op, tw_flow_state *run, const cJSON *condition, int64_t timeout_ms,
                       bool recalls, bool *holds)
{
    awaiting wait = {recalls};
    const cJSON *subject = condition;
    while (tw_json_get(subject, "not"))
        subject = tw_json_get(subject, "not");
    if (tw_json_get(subject, "that"))
        timeout_ms = 0; /* a value that was captured does not change */
    tw_status rc = tw_run_expand(op, run, condition, false, &wait.condition);
    if (!rc)
        rc = tw_run_retry(op, run, timeout_ms, attempt_condition, &wait);
    /* The page may only have been between two documents. */
    if (rc == TW_EFAILED && wait.condition && !wait.evaluated && !timeout_ms &&
        !run->target_unclear)
        rc = tw_run_retry(op, run, 1, attempt_condition, &wait);
    cJSON_Delete(wait.condition);
    *holds = !rc;
    return (rc == TW_EFAILED || rc == TW_EBLOCKED) && wait.evaluated ? TW_OK : rc;
}

tw_status tw_run_expect(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    bool holds;
    tw_status rc = tw_run_await(op, run, tw_json_get(step, "expect"), tw_step_timeout(run, step),
                                true, &holds);
    return rc || holds ? rc : TW_EFAILED;
}
