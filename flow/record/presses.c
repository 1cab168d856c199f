/* What a script's presses showed becomes the `check` and the `toggles` of its step. */
#include "base/text/str.h"
#include "flow/record/code.h"

enum { MOST_CHECKED_CALLS = 20 };

/* One control may be pressed many times. Only what each press showed can be asked of the next. */
static void keep_common_signs(cJSON *kept, const cJSON *check)
{
    for (cJSON *sign = kept->child, *next; sign; sign = next) {
        next = sign->next;
        if (cJSON_IsString(sign) && !cJSON_Compare(sign, tw_json_get(check, sign->string), true))
            cJSON_Delete(cJSON_DetachItemViaPointer(kept, sign));
    }
}

static tw_status add_missing(tw_op *op, cJSON *check, const cJSON *harmless)
{
    if (tw_json_contains(tw_json_get(check, "despite"), harmless->valuestring))
        return TW_OK;
    tw_status rc =
        tw_json_get(check, "despite") ? TW_OK : tw_json_set(op, check, "despite", tw_json("[]"));
    return rc ? rc : tw_json_push(op, tw_json_get(check, "despite"), tw_json("%j", harmless));
}

static bool has_proof(const cJSON *check)
{
    return tw_json_get(check, "request") || tw_json_get(check, "text");
}

/* calls is {control: check}. */
static tw_status add_call(tw_op *op, const char *name, const cJSON *check, cJSON *calls)
{
    cJSON *kept = tw_json_get(calls, name);
    const cJSON *harmless;
    tw_status rc = TW_OK;
    if (!kept)
        return tw_json_set(op, calls, name,
                           cJSON_IsObject(check) ? tw_json("%j", check) : tw_json("{}"));
    keep_common_signs(kept, check);
    cJSON_ArrayForEach(harmless, tw_json_get(check, "despite"))
        rc = rc ? rc : add_missing(op, kept, harmless);
    return rc;
}

/* Code that decides whether to press a switch may want either state, and a control that it finds by
 * a rule has another name tomorrow. states is {control: state}, with null once presses disagree. */
static tw_status note_state(tw_op *op, const tw_code *code, const tw_recorded *ran,
                            const char *name, cJSON *states)
{
    const char *state = tw_json_string(ran->step, "to_be", NULL);
    const cJSON *before = cJSON_GetObjectItemCaseSensitive(states, name);
    bool lasts =
        state && (*name == '$' || tw_code_spells_out(code, name)) &&
        (!code->branches || tw_json_get(tw_json_at(ran->locator, "#switches"), "expanded")) &&
        (!before || tw_str_equal(cJSON_GetStringValue(before), state));
    return tw_json_set(op, states, name, lasts ? tw_json("%s", state) : cJSON_CreateNull());
}

/* What a script's presses showed, each by the name of its control. */
typedef struct {
    cJSON *checks, *states;
} presses;

static tw_status check_call(tw_op *op, tw_recorder *r, const tw_code *code, const cJSON *event,
                            const presses *seen)
{
    const cJSON *started = tw_json_get(event, "started");
    const tw_action *action = tw_action_of(r->registry, started);
    tw_buf name = {0};
    cJSON *step = tw_json("{}"), *vars = tw_record_parameters(r);
    const tw_recorded ran = {action,
                             tw_json_get(started, "params"),
                             tw_json_get(started, "target"),
                             tw_json_at(started, "target.locator"),
                             tw_json_at(event, "finished.effect"),
                             step};
    tw_parameterise_name(&name, tw_flow_control_name(action, tw_json_get(event, "finished")), vars,
                         r->used);
    tw_status rc = step && vars ? tw_buf_check(op, &name) : tw_op_nomem(op);
    cJSON_Delete(vars);
    /* A control that a variable names leads to an address that no variable spells. */
    if (!rc && !(rc = tw_json_set(op, step, action->name, tw_json("%s", tw_buf_text(&name)))))
        rc = tw_record_check(op, r, &ran);
    if (!rc && name.size && tw_json_get(step, "#commits"))
        rc = add_call(op, name.data, tw_json_get(step, "check"), seen->checks);
    if (!rc && name.size && action->traits.purpose == TW_PURPOSE_CLICK &&
        !(rc = tw_record_put_state(op, &ran)))
        rc = note_state(op, code, &ran, name.data, seen->states);
    cJSON_Delete(step);
    tw_buf_clear(&name);
    return rc;
}

static tw_status list_toggles(tw_op *op, const cJSON *states, cJSON *step)
{
    const cJSON *state;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(state, states) {
        if (rc || !cJSON_IsString(state))
            continue;
        if (!tw_json_get(step, "toggles"))
            rc = tw_json_set(op, step, "toggles", tw_json("[]"));
        if (!rc)
            rc = tw_json_push(op, tw_json_get(step, "toggles"),
                              tw_json("{name:%s, to_be:%j}", state->string, state));
    }
    return rc;
}

static tw_status allow_pages(tw_op *op, const cJSON *effect, cJSON *check)
{
    const cJSON *page = tw_json_get(effect, "page");
    cJSON *kinds =
        tw_json("{login:%s, error:%s}", tw_json_get(page, "asks_login") ? "login_page" : NULL,
                tw_json_int(page, "http_status", 0) >= 400 ? "error_page" : NULL);
    const cJSON *kind;
    tw_status rc = kinds ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(kind, kinds)
        rc = rc ? rc : add_missing(op, check, kind);
    cJSON_Delete(kinds);
    return rc;
}

/* A site may show a visitor less, with no login page, and then a loop finds nothing to do. */
static bool stayed_signed_in(const tw_recorder *r, const cJSON *end)
{
    const cJSON *state = tw_json_at(r->last_effect, "page.signed_in");
    bool known = cJSON_IsTrue(state);
    for (const cJSON *each = r->inner->child; each != end && !cJSON_IsFalse(state);
         each = each->next)
        known |= cJSON_IsTrue(state = tw_json_at(each, "finished.effect.page.signed_in"));
    return known && !cJSON_IsFalse(state);
}

static tw_status list_calls(tw_op *op, const cJSON *calls, cJSON *check)
{
    const cJSON *call;
    cJSON *list = tw_json("[]");
    tw_status rc = tw_json_set(op, check, "calls", list);
    cJSON_ArrayForEach(call, calls)
        if (!rc && has_proof(call) && cJSON_GetArraySize(list) < MOST_CHECKED_CALLS) {
            cJSON *entry = tw_json("{name:%s}", call->string);
            if (!(rc = tw_json_push(op, list, entry)))
                rc = tw_json_merge(op, entry, tw_json("%j", call));
        }
    if (!rc && !list->child)
        cJSON_DeleteItemFromObjectCaseSensitive(check, "calls");
    return rc;
}

tw_status tw_record_check_script(tw_op *op, tw_recorder *r, const tw_code *code, const cJSON *end,
                                 cJSON *check, cJSON *step)
{
    const presses seen = {tw_json("{}"), tw_json("{}")};
    tw_status rc = seen.checks && seen.states && check ? allow_pages(op, r->last_effect, check)
                                                       : tw_op_nomem(op);
    for (const cJSON *each = r->inner->child; each != end && !rc; each = each->next)
        if (tw_json_is(tw_json_get(each, "finished"), "status", "ok") &&
            !(rc = allow_pages(op, tw_json_at(each, "finished.effect"), check)))
            rc = check_call(op, r, code, each, &seen);
    if (!rc && stayed_signed_in(r, end))
        rc = tw_json_set(op, check, "signed_in", tw_json("true"));
    if (!rc && !(rc = list_toggles(op, seen.states, step)) &&
        !(rc = list_calls(op, seen.checks, check)))
        rc = tw_json_set(op, step, "check", check->child ? tw_json("%j", check) : tw_json("true"));
    cJSON_Delete(seen.checks);
    cJSON_Delete(seen.states);
    cJSON_Delete(check);
    return rc;
}
