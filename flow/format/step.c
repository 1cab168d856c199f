/* How an action and a variable are written in a step. */
#include <string.h>

#include "base/text/letters.h"
#include "base/text/str.h"
#include "flow/format/format.h"

/* An embedder's action may have a built-in one's parameters, but it is given no element. */
static bool takes_element(const tw_action *action, tw_param_role role)
{
    return action->target != TW_TARGET_NONE && tw_action_param(action, role);
}

tw_form tw_action_form(const tw_action *action)
{
    if (takes_element(action, TW_ROLE_TARGET))
        return TW_FORM_TARGET;
    return tw_action_param(action, TW_ROLE_TAB) ? TW_FORM_TAB : TW_FORM_PARAMS;
}

const char *tw_action_key(const tw_action *action, const char *parameter)
{
    tw_param_role role = tw_action_role(action, parameter);
    if (role == TW_ROLE_TAB)
        return NULL;
    if (!takes_element(action, role))
        return parameter;
    if (role == TW_ROLE_TARGET || role == TW_ROLE_X || role == TW_ROLE_Y || role == TW_ROLE_PATH)
        return NULL;
    return role == TW_ROLE_CONTAINER ? "in" : role == TW_ROLE_DESTINATION ? "to" : parameter;
}

const char *tw_action_target_param(const tw_action *action, const char *key)
{
    tw_param_role role = !strcmp(key, action->name) ? TW_ROLE_TARGET
                         : !strcmp(key, "in")       ? TW_ROLE_CONTAINER
                         : !strcmp(key, "to")       ? TW_ROLE_DESTINATION
                                                    : TW_ROLE_PLAIN;
    return role && takes_element(action, role) ? tw_action_param(action, role) : NULL;
}

const cJSON *tw_step_head(const tw_registry *registry, const cJSON *step)
{
    const cJSON *member;
    if (!cJSON_IsObject(step))
        return NULL;
    cJSON_ArrayForEach(member, step)
        if (tw_step_shape(member->string) || tw_registry_find(registry, member->string))
            return member;
    return NULL;
}

const char *tw_step_param(const tw_registry *registry, const cJSON *step, tw_param_role role)
{
    const cJSON *head = tw_step_head(registry, step);
    const tw_action *action = head ? tw_registry_find(registry, head->string) : NULL;
    return action ? tw_action_param(action, role) : NULL;
}

bool tw_step_is_for_model(const cJSON *step)
{
    return tw_flow_flag(step, "judged", false) || tw_flow_flag(step, "needs_model", false) ||
           tw_json_get(step, "ask");
}

tw_status tw_step_params(tw_op *op, const tw_action *action, const cJSON *step,
                         const tw_field *beside, cJSON **out)
{
    const cJSON *head = tw_json_get(step, action->name), *member;
    const char *first = tw_action_positional(action, 0);
    bool plain = tw_action_form(action) == TW_FORM_PARAMS;
    cJSON *params = plain && cJSON_IsObject(head) ? tw_json("%j", head) : tw_json("{}");
    tw_status rc = params ? TW_OK : tw_op_nomem(op);

    if (!rc && plain && first && cJSON_IsString(head))
        rc = tw_json_set(op, params, first, tw_json("%j", head));
    cJSON_ArrayForEach(member, step)
        if (!rc && member != head && member->string[0] != '#' &&
            !tw_field_find(beside, member->string) &&
            !tw_action_target_param(action, member->string))
            rc = tw_json_set(op, params, member->string, tw_json("%j", member));
    if (rc)
        cJSON_Delete(params);
    *out = rc ? NULL : params;
    return rc;
}

bool tw_is_variable_name(const char *text)
{
    return *text && !text[tw_name_size(text)];
}

bool tw_reference_at(const char *text, tw_reference *out)
{
    if (*text != '$')
        return false;
    const char *close = text[1] == '{' ? strchr(text, '}') : NULL;
    size_t size = tw_bare_name_size(text + 1);
    if (close && tw_name_size(text + 2))
        *out = (tw_reference){text + 2, (size_t)(close - text - 2), close + 1};
    else
        *out = (tw_reference){text + 1, size, text + 1 + size};
    return out->size > 0;
}

bool tw_is_code(const cJSON *owner, const cJSON *member)
{
    return tw_str_equal(member->string, "code") && !tw_str_equal(owner->string, "vars");
}

bool tw_refers_to(const cJSON *value, const char *name)
{
    const cJSON *member;
    tw_reference reference;
    cJSON_ArrayForEach(member, value)
        if (!(member->string && member->string[0] == '#') && !tw_is_code(value, member) &&
            tw_refers_to(member, name))
            return true;
    for (const char *at = cJSON_IsString(value) ? value->valuestring : ""; *at;
         at += tw_str_starts(at, "$$") ? 2 : 1)
        if (tw_reference_at(at, &reference) &&
            (!name || (strlen(name) == reference.size && tw_str_starts(reference.name, name))))
            return true;
    return false;
}

const char *tw_flow_control_name(const tw_action *action, const cJSON *event)
{
    const char *keys = tw_action_text(action, tw_json_get(event, "params"), TW_ROLE_KEYS);
    const cJSON *target = tw_json_at(event, "effect.target");
    return *keys                         ? keys
           : tw_json_get(target, "role") ? tw_json_string(target, "name", "")
                                         : action->name;
}
