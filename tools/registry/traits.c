/* Questions that other layers ask of an action's entry. */
#include "base/text/str.h"
#include "tools/registry.h"

extern const tw_action *const tw_action_families[];

const tw_action *tw_action_of(const tw_registry *registry, const cJSON *call)
{
    static const tw_action gone = {.name = "", .traits.reach = TW_REACH_OUTSIDE};
    const char *name = tw_json_string(call, "name", "");
    const tw_action *action = registry ? tw_registry_find(registry, name) : NULL;
    if (action)
        return action;
    for (const tw_action *const *family = tw_action_families; *family; family++)
        for (action = *family; action->name; action++)
            if (tw_str_equal(action->name, name))
                return action;
    return &gone;
}

const char *tw_action_param(const tw_action *action, tw_param_role role)
{
    for (const tw_param *param = action->parameters; param && param->name; param++)
        if (param->role == role)
            return param->name;
    return NULL;
}

tw_param_role tw_action_role(const tw_action *action, const char *parameter)
{
    for (const tw_param *param = action->parameters; param && param->name; param++)
        if (tw_str_equal(param->name, parameter))
            return param->role;
    return TW_ROLE_PLAIN;
}

const cJSON *tw_action_arg(const tw_action *action, const cJSON *params, tw_param_role role)
{
    const char *name = tw_action_param(action, role);
    return name ? tw_json_get(params, name) : NULL;
}

const char *tw_action_text(const tw_action *action, const cJSON *params, tw_param_role role)
{
    const char *text = cJSON_GetStringValue(tw_action_arg(action, params, role));
    return text ? text : "";
}

int tw_action_index(const tw_action *action, const cJSON *params)
{
    const char *name = tw_action_param(action, TW_ROLE_TARGET);
    if (!name)
        name = tw_action_param(action, TW_ROLE_CONTAINER);
    return name ? tw_json_int(params, name, 0) : 0;
}

const char *tw_action_positional(const tw_action *action, int position)
{
    const cJSON *required = cJSON_GetArrayItem(tw_json_get(action->schema, "required"), position);
    const cJSON *first = cJSON_GetArrayItem(tw_json_get(action->schema, "properties"), 0);
    if (cJSON_IsString(required))
        return required->valuestring;
    return first && !position ? first->string : NULL;
}

bool tw_action_takes_pixels(const tw_action *action)
{
    return tw_action_param(action, TW_ROLE_X) || tw_action_param(action, TW_ROLE_PATH);
}
