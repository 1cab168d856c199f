#include "tools/guards/admit.h"

#include "base/text/str.h"
#include "base/url.h"
#include "browser/locate/locate.h"
#include "tools/guards/repeats.h"
#include "tools/session/internal.h"
#include "tools/targets/targets.h"

bool tw_call_is_unaimed(const tw_action *action, const cJSON *call)
{
    const cJSON *params = tw_json_get(call, "params");
    return (action->traits.follows_focus || tw_action_takes_pixels(action)) &&
           !tw_action_index(action, params) && !tw_json_get(params, "target");
}

static tw_status check_placeholders(tw_op *op, const tw_action *action, const cJSON *params)
{
    if (action->takes_placeholders || !tw_json_has_placeholder(params))
        return TW_OK;
    return tw_op_fail(op, TW_EBLOCKED,
                      "a secret is filled in only when it is typed into a field, so %s is not "
                      "allowed to take a <secret> placeholder; nothing was sent",
                      action->name);
}

static tw_status check_domains(tw_op *op, tw_session *session, const tw_action *action)
{
    if (!action->domains || !action->domains->child)
        return TW_OK;
    tw_buf url = {0};
    tw_origin origin;
    tw_domain domain;
    const cJSON *pattern;
    if (session->context)
        tw_context_url(session->context, &url);
    bool has_origin = tw_url_origin(tw_buf_text(&url), &origin);
    tw_buf_clear(&url);
    cJSON_ArrayForEach(pattern, action->domains)
        if (has_origin && !tw_domain_parse(op, pattern->valuestring, &domain) &&
            tw_domain_matches(&domain, &origin))
            return TW_OK;
    return tw_op_fail(op, TW_EBLOCKED, "%s is not allowed on this page; it is for %s%s",
                      action->name, action->domains->child->valuestring,
                      action->domains->child->next ? " and others" : "");
}

/* Checks an element, and describes it in the call under key. */
static tw_status check_element(tw_op *op, tw_session *session, cJSON *call, int index, bool pointer,
                               const char *key)
{
    cJSON *target = NULL;
    tw_status rc = index ? tw_page_check(op, session->page, index, pointer, &target) : TW_OK;
    if (!rc && target)
        return tw_json_set(op, call, key, target);
    cJSON_Delete(target);
    return rc;
}

static int number_in(const tw_action *action, const cJSON *call, tw_param_role role)
{
    const cJSON *value = tw_action_arg(action, tw_json_get(call, "params"), role);
    return cJSON_IsNumber(value) ? value->valueint : 0;
}

/* Takes over a target that may be NULL. */
static tw_status put_target(tw_op *op, tw_status rc, cJSON *call, const char *key, cJSON *target)
{
    if (!rc && target)
        return tw_json_set(op, call, key, target);
    cJSON_Delete(target);
    cJSON_DeleteItemFromObjectCaseSensitive(call, key);
    return rc;
}

static tw_status describe_path(tw_op *op, tw_page *page, const cJSON *path, cJSON *call)
{
    const cJSON *first = path->child, *last = first->prev;
    cJSON *target = NULL;
    tw_status rc =
        tw_page_target_at(op, page, last->child->valueint, last->child->next->valueint, &target);
    if ((rc = put_target(op, rc, call, "to_target", target)))
        return rc;
    rc = tw_page_target_at(op, page, first->child->valueint, first->child->next->valueint, &target);
    if (!rc && target)
        rc = tw_json_set(op, target, "place", tw_json("[]"));
    for (const cJSON *point = first; point && target && !rc; point = point->next)
        rc = tw_json_push(op, tw_json_get(target, "place"),
                          tw_page_place_within(page, target, point->child->valueint,
                                               point->child->next->valueint));
    return put_target(op, rc, call, "target", target);
}

static tw_status describe_unaimed(tw_op *op, tw_session *session, const tw_action *action,
                                  cJSON *call)
{
    const cJSON *path = tw_action_arg(action, tw_json_get(call, "params"), TW_ROLE_PATH);
    int x = number_in(action, call, TW_ROLE_X), y = number_in(action, call, TW_ROLE_Y);
    cJSON *target = NULL;
    if (path)
        return describe_path(op, session->page, path, call);
    tw_status rc = action->traits.follows_focus
                       ? tw_page_focused_target(op, session->page, &target)
                       : tw_page_target_at(op, session->page, x, y, &target);
    if (!rc && target && !action->traits.follows_focus)
        rc = tw_json_set(op, target, "place", tw_page_place_within(session->page, target, x, y));
    return put_target(op, rc, call, "target", target);
}

/* What an offset leads to is weighed as a second target is. */
static tw_status describe_offset(tw_op *op, tw_session *session, const tw_action *action,
                                 cJSON *call)
{
    int by[2] = {0}, count = 0;
    cJSON *target = NULL;
    for (const tw_param *param = action->parameters; param && param->name && count < 2; param++)
        if (param->role == TW_ROLE_OFFSET)
            by[count++] = tw_json_int(tw_json_get(call, "params"), param->name, 0);
    if (!by[0] && !by[1])
        return TW_OK;
    tw_status rc = tw_page_target_beside(op, session->page, tw_json_get(call, "target"), by[0],
                                         by[1], &target);
    return put_target(op, rc, call, "to_target", target);
}

static tw_status check_targets(tw_op *op, tw_session *session, const tw_action *action, cJSON *call)
{
    if (action->ignores_page)
        return TW_OK;
    if (tw_call_is_unaimed(action, call))
        return describe_unaimed(op, session, action, call);
    if (action->target == TW_TARGET_NONE)
        return TW_OK;
    tw_status rc = check_element(op, session, call, number_in(action, call, TW_ROLE_DESTINATION),
                                 false, "to_target");
    if (!rc)
        rc = check_element(op, session, call, tw_action_index(action, tw_json_get(call, "params")),
                           action->target == TW_TARGET_USABLE, "target");
    return rc ? rc : describe_offset(op, session, action, call);
}

static tw_status check_captcha(tw_op *op, const tw_action *action, const cJSON *call)
{
    bool works_it = action->target == TW_TARGET_USABLE || action->traits.follows_focus;
    if (!works_it || !tw_json_bool(tw_json_get(call, "target"), "captcha", false))
        return TW_OK;
    return tw_op_fail(op, TW_EBLOCKED,
                      "%s is not allowed on a captcha, which only a person may solve",
                      action->name);
}

static tw_status ask(tw_op *op, tw_session *session, const cJSON *call, const char *reason,
                     tw_buf *answer)
{
    tw_buf url = {0};
    if (session->context)
        tw_context_url(session->context, &url);
    cJSON *request =
        tw_json("{action:%j, params:%j, target:%j, to_target:%j, url:%s, reason:%s}",
                tw_json_get(call, "name"), tw_json_get(call, "params"), tw_json_get(call, "target"),
                tw_json_get(call, "to_target"), tw_buf_text(&url), reason);
    tw_status rc = request ? tw_session_mask_json(op, session, request) : tw_op_nomem(op);
    if (!rc)
        rc = tw_session_call_hook(op, session, TW_HOOK_APPROVAL, request, answer);
    cJSON_Delete(request);
    tw_buf_clear(&url);
    return rc;
}

static tw_status seek_approval(tw_op *op, tw_session *session, const cJSON *call,
                               const char *reason)
{
    tw_buf answer = {0};
    tw_status rc = ask(op, session, call, reason, &answer);
    bool allowed = !rc && answer.data && tw_str_equal_nocase(tw_str_trim(answer.data), "yes");
    tw_buf_clear(&answer);
    if (rc == TW_ENOMEM || (rc && tw_op_check(op)))
        return rc;
    tw_op_set_message(op, "%s needs the user's approval (%s), %s", tw_json_string(call, "name", ""),
                      reason,
                      allowed ? "and got it"
                      : rc    ? "and nobody could be asked, so it is not allowed"
                              : "and the user said no, so it is not allowed");
    rc = tw_session_emit(op, session, "guard",
                         tw_json("{guard:'approval', allowed:%b, text:%s}", allowed, op->message));
    return rc || allowed ? rc : TW_EBLOCKED;
}

static bool means_the_same(const cJSON *a, const cJSON *b)
{
    static const char *const keys[] = {"role", "name", "row", "origin", "submit"};
    for (size_t i = 0; i < TW_COUNT(keys); i++)
        if (!tw_str_equal(tw_json_string(a, keys[i], ""), tw_json_string(b, keys[i], "")))
            return false;
    return true;
}

/* A person takes time to answer, and what they agreed to must still be what runs. */
static tw_status check_again(tw_op *op, tw_session *session, const tw_action *action, cJSON *call)
{
    cJSON *approved = cJSON_DetachItemFromObjectCaseSensitive(call, "target");
    tw_status rc = check_targets(op, session, action, call);
    if (!rc && !means_the_same(approved, tw_json_get(call, "target")))
        rc = tw_op_fail(op, TW_EFAILED, "the target changed while approval was awaited");
    cJSON_Delete(approved);
    return rc;
}

static tw_status pass(tw_status rc, const char *name, const char **guard)
{
    *guard = rc == TW_EFAILED || rc == TW_EBLOCKED ? name : NULL;
    return rc;
}

static tw_status pass_guards(tw_op *op, tw_session *session, const tw_action *action, cJSON *call,
                             const char **guard)
{
    const char *reason;
    tw_status rc;
    cJSON *params = tw_json_get(call, "params");
    if ((rc = pass(tw_targets_resolve(op, session, action, params), "element", guard)) ||
        (rc = pass(check_placeholders(op, action, params), "secrets", guard)) ||
        (rc = pass(check_domains(op, session, action), "domain", guard)) ||
        (rc = pass(check_targets(op, session, action, call), "element", guard)) ||
        (rc = pass(tw_check_repeat(op, session, call), "repeat", guard)) ||
        (rc = pass(check_captcha(op, action, call), "captcha", guard)) ||
        (rc = tw_approval_reason(op, &session->approval, action, call, &reason)) || !reason ||
        (rc = pass(seek_approval(op, session, call, reason), "approval", guard)))
        return rc;
    return pass(check_again(op, session, action, call), "element", guard);
}

/* So that a flow can be made of the run's events. */
static tw_status add_locator(tw_op *op, tw_session *session, const tw_action *action, cJSON *call,
                             const char *key)
{
    cJSON *target = tw_json_get(call, key);
    return target ? tw_locate_annotate(op, session->page, action->traits.purpose, target) : TW_OK;
}

tw_status tw_admit(tw_op *op, tw_session *session, const tw_action *action, cJSON *call,
                   const char **guard)
{
    /* A flow has it from the search that found the element, which saves asking the page again. */
    cJSON *known = cJSON_DetachItemFromObjectCaseSensitive(call, "locator");
    tw_status rc = pass_guards(op, session, action, call, guard);
    cJSON *target = tw_json_get(call, "target");
    if (!rc && target && cJSON_IsObject(known))
        rc = tw_json_set(op, target, "locator", tw_json("%j", known));
    else if (!rc)
        rc = add_locator(op, session, action, call, "target");
    cJSON_Delete(known);
    return rc ? rc : add_locator(op, session, action, call, "to_target");
}
