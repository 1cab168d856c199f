/* A script's calls of actions, `done` among them. */
#include <stdlib.h>

#include "base/text/str.h"
#include "browser/reading.h"
#include "flow/format/format.h"
#include "flow/script/internal.h"
#include "tools/targets/targets.h"

enum { RECENT_ACTIONS = 4 };

/* ---- Arguments ---- */

/* The parameter that an argument in this position gives, or NULL. */
static const char *parameter_at(const tw_action *action, int position)
{
    const cJSON *property;
    cJSON_ArrayForEach(property, tw_json_get(action->schema, "properties")) {
        tw_param_role role = tw_action_role(action, property->string);
        if (role != TW_ROLE_X && role != TW_ROLE_Y && role != TW_ROLE_PATH &&
            role != TW_ROLE_PLACE && !position--)
            return property->string;
    }
    return NULL;
}

/* Where a target may stand, {button: "Save"} is one, and {index: 3, button: "right"} is not. */
static bool is_options(const tw_action *action, const char *parameter, const cJSON *arg)
{
    const cJSON *member;
    if (!cJSON_IsObject(arg) || arg->next)
        return false;
    if (!parameter || !tw_target_parameter(action, parameter))
        return true;
    if (tw_json_get(arg, "role"))
        return false;
    cJSON_ArrayForEach(member, arg)
        if (!tw_field_find(tw_shape_target.fields, member->string) &&
            !tw_field_find(tw_shape_words.fields, member->string))
            return TW_COUNT_KEYS(arg, parameter, "target") ||
                   tw_action_role(action, parameter) != TW_ROLE_TARGET ||
                   tw_action_role(action, member->string) != TW_ROLE_PLAIN;
    return false;
}

/* An element is given by an index, by a match from all(), or by a target. */
static tw_status set_parameter(tw_op *op, const tw_action *action, const char *parameter,
                               const cJSON *arg, cJSON *params)
{
    const char *key = tw_target_parameter(action, parameter);
    if (key && cJSON_IsNumber(tw_json_get(arg, "index")))
        arg = tw_json_get(arg, "index");
    return tw_json_set(op, params, key && !cJSON_IsNumber(arg) ? key : parameter,
                       tw_json("%j", arg));
}

static tw_status add_options(tw_op *op, const tw_action *action, const cJSON *options,
                             cJSON *params)
{
    const cJSON *member;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, options) {
        const char *parameter = tw_action_target_param(action, member->string);
        if (!rc)
            rc = set_parameter(op, action, parameter ? parameter : member->string, member, params);
    }
    return rc;
}

static tw_status make_params(tw_op *op, const tw_action *action, const cJSON *args, cJSON *params)
{
    const cJSON *arg;
    int position = 0;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(arg, args) {
        const char *parameter = parameter_at(action, position++);
        if (rc)
            break;
        if (is_options(action, parameter, arg))
            rc = add_options(op, action, arg, params);
        else if (!parameter)
            rc = tw_op_fail(op, TW_EFAILED, "%s got too many arguments", action->name);
        /* An undefined variable must not send the action to whatever has the focus. */
        else if (cJSON_IsNull(arg) && tw_action_role(action, parameter) == TW_ROLE_TARGET)
            rc = tw_op_fail(op, TW_EFAILED, "the target of %s is undefined", action->name);
        else
            rc = set_parameter(op, action, parameter, arg, params);
    }
    return rc;
}

/* ---- Secrets ---- */

static bool gives(const tw_action *action, const cJSON *params, tw_param_role role)
{
    return !tw_str_blank(tw_action_text(action, params, role));
}

/* These look at text that is not masked, and a script could guess a secret by repeating them. The
 * refusal does not depend on what is sought, so it tells nothing. */
static tw_status check_reveals_nothing(tw_op *op, tw_script *script, const tw_action *action,
                                       const cJSON *params)
{
    if (!tw_session_has_secrets(script->session))
        return TW_OK;
    if (gives(action, params, TW_ROLE_SELECTOR))
        return tw_op_fail(op, TW_EBLOCKED,
                          "a script may use no CSS selector while secrets are loaded; use all()");
    if (!gives(action, params, TW_ROLE_SOUGHT))
        return TW_OK;
    tw_page *page;
    bool shown = false;
    tw_status rc = tw_session_page(op, script->session, &page);
    if (!rc && !(rc = tw_page_shows_secret(op, page, &shown)) && shown)
        rc = tw_op_fail(op, TW_EBLOCKED,
                        "a script may not use %s on a page that shows a secret; use a target",
                        action->name);
    return rc;
}

/* ---- Acting ---- */

static tw_status remember(tw_op *op, tw_script *script, const char *text)
{
    if (cJSON_GetArraySize(script->recent) == RECENT_ACTIONS)
        cJSON_DeleteItemFromArray(script->recent, 0);
    return tw_json_push(op, script->recent, tw_json("%s", text));
}

static tw_status take_result(tw_op *op, tw_script *script, const cJSON *result, cJSON **value)
{
    const tw_action *action = tw_action_of(tw_session_registry(script->session), result);
    const char *text = tw_json_string(result, "text", "");
    const cJSON *effect = tw_json_get(result, "effect"), *surprise;
    const cJSON *surprises = tw_json_get(effect, "surprises");
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(surprise, surprises)
        if (!rc && cJSON_GetArraySize(script->surprises) < RECENT_ACTIONS)
            rc = tw_json_push(op, script->surprises, tw_json("%j", surprise));
    if (rc)
        return rc;
    if (!tw_json_is(result, "status", "ok")) {
        /* A loop must not wear down the person who said no, nor repeat what may have worked. */
        script->must_stop |=
            tw_json_is(result, "guard", "approval") || tw_json_get(result, "outcome_unknown");
        return tw_op_fail(op, TW_EFAILED, "%s: %s", action->name, text);
    }
    if (surprises)
        return (rc = tw_str_set(op, &script->surprised_by, text))
                   ? rc
                   : tw_op_fail(op, TW_EFAILED, "%s", text);
    if (action->traits.ends_run)
        return (script->done = tw_json("%j", tw_json_get(result, "params"))) ? TW_OK
                                                                             : tw_op_nomem(op);
    if (action->traits.reach == TW_REACH_LOOKS && !action->ignores_page &&
        tw_json_get(result, "content"))
        script->shared->unchecked = false;
    /* A loop's pauses would crowd out what it did. */
    if (!(tw_action_param(action, TW_ROLE_AWAITED) && script->recent->child) &&
        (rc = remember(op, script, text)))
        return rc;
    *value = effect ? tw_json("%j", effect) : tw_json("{}");
    return *value ? tw_json_merge(op, *value,
                                  tw_json("{text:%s, content:%j, answer:%j}", text,
                                          tw_json_get(result, "content"),
                                          tw_json_get(result, "answer")))
                  : tw_op_nomem(op);
}

/* Later a target is an index too, and a recording has to know which the code gave. */
static tw_status note_indexes(tw_op *op, const tw_action *action, cJSON *call)
{
    const cJSON *params = tw_json_get(call, "params"), *param;
    cJSON *indexes = tw_json("[]");
    tw_status rc = tw_json_set(op, call, "script_indexes", indexes);
    cJSON_ArrayForEach(param, params) {
        const char *key = tw_target_parameter(action, param->string);
        if (!rc && key && !tw_json_get(params, key))
            rc = tw_json_push(op, indexes, tw_json("%j", param));
    }
    return rc;
}

tw_status tw_script_act(tw_op *op, tw_script *script, const char *name, cJSON *params,
                        cJSON **value)
{
    const tw_registry *registry = tw_session_registry(script->session);
    cJSON *given = tw_json("{%s:%o}", name, params), *calls = NULL, *results = NULL;
    tw_status rc = given ? tw_registry_parse(op, registry, given, NULL, &calls) : tw_op_nomem(op);
    cJSON_Delete(given);
    if (!rc && script->actions >= TW_SCRIPT_MAX_ACTIONS) {
        script->must_stop = true;
        rc = tw_op_fail(op, TW_EFAILED, "it was stopped at the limit of %d actions",
                        TW_SCRIPT_MAX_ACTIONS);
    }
    if (!rc)
        rc = check_reveals_nothing(op, script, tw_registry_find(registry, name),
                                   tw_json_get(calls->child, "params"));
    if (!rc)
        rc = tw_script_find_needless(op, script, tw_registry_find(registry, name),
                                     tw_json_get(calls->child, "params"), value);
    if (!rc && *value) {
        cJSON_Delete(calls);
        return TW_OK;
    }
    if (!rc)
        rc = note_indexes(op, tw_registry_find(registry, name), calls->child);
    if (!rc && !(rc = tw_json_merge(
                     op, calls->child,
                     tw_json("{script_line:%d, script_call:%d}", script->line, script->calls)))) {
        script->actions++;
        script->must_stop = (rc = tw_multi_act(op, script->session, calls, &results)) != TW_OK;
    }
    const cJSON *result = cJSON_GetArrayItem(results, 0);
    if (!rc)
        rc = take_result(op, script, result, value);
    else if (tw_json_get(result, "outcome_unknown"))
        tw_op_set_message(op, "%s: %s", name, tw_json_string(result, "text", ""));
    cJSON_Delete(results);
    cJSON_Delete(calls);
    return rc;
}

tw_status tw_script_call_action(tw_op *op, tw_script *script, const tw_action *action,
                                const cJSON *args, cJSON **value)
{
    cJSON *params = tw_json("{}");
    tw_status rc = params ? make_params(op, action, args, params) : tw_op_nomem(op);
    if (!rc)
        return tw_script_act(op, script, action->name, params, value);
    cJSON_Delete(params);
    return rc;
}

/* ---- Ending the run ---- */

static tw_status add_answer(tw_op *op, const tw_action *done, const cJSON *answer, cJSON *params)
{
    const cJSON *known = tw_json_get(done->schema, "properties"), *member;
    const char *key = done->carries_data ? "data" : "text";
    bool is_params = tw_json_get(answer, key) || cJSON_IsFalse(tw_json_get(answer, "success"));
    cJSON_ArrayForEach(member, answer)
        is_params = is_params && (tw_json_get(known, member->string) ||
                                  (answer->child->next && tw_str_equal(member->string, "judged")));
    if (is_params)
        return tw_json_merge(op, params, tw_json("%j", answer));
    if (!answer || done->carries_data || cJSON_IsString(answer))
        return tw_json_merge(op, params, tw_json("{%s:%j}", key, answer));
    char *text = tw_json_print(answer);
    tw_status rc = tw_json_set(op, params, key, text ? tw_json("%s", text) : NULL);
    free(text);
    return rc;
}

/* What follows the answer is told by its type, since an output schema changes the order. */
static tw_status add_option(tw_op *op, const cJSON *arg, cJSON *params)
{
    const char *key = cJSON_IsBool(arg)                  ? "success"
                      : cJSON_IsArray(arg) && arg->child ? "files_to_display"
                      : cJSON_IsString(arg)              ? "judged"
                                                         : NULL;
    return key                   ? tw_json_set(op, params, key, tw_json("%j", arg))
           : cJSON_IsObject(arg) ? tw_json_merge(op, params, tw_json("%j", arg))
                                 : TW_OK;
}

static tw_status check_may_finish(tw_op *op, const tw_script *script)
{
    if (script->surprises->child)
        return tw_op_fail(op, TW_EFAILED,
                          "done was refused, since an action did not have the expected effect");
    if (script->shared->unchecked)
        return tw_op_fail(op, TW_EFAILED,
                          "done was refused, since nothing was read after the last action; "
                          "`expect` the page's confirmation first");
    return TW_OK;
}

TW_SCRIPT_FUNCTION(tw_script_done)
{
    const tw_action *done = tw_registry_find(tw_session_registry(script->session), "done");
    cJSON *params = tw_json("{success:true, files_to_display:%j}", script->outputs);
    tw_status rc = params ? add_answer(op, done, args->child, params) : tw_op_nomem(op);
    for (const cJSON *arg = cJSON_GetArrayItem(args, 1); arg && !rc; arg = arg->next)
        rc = add_option(op, arg, params);
    if (!tw_json_at(done->schema, "properties.judged")) /* it was said to the recording */
        cJSON_DeleteItemFromObjectCaseSensitive(params, "judged");
    if (!rc && !(rc = check_may_finish(op, script)))
        return tw_script_act(op, script, done->name, params, value);
    cJSON_Delete(params);
    return rc;
}
