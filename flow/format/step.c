/* How an action and a variable are written in a step. */
#include <string.h>

#include "base/text/str.h"
#include "flow/format/format.h"

static const cJSON *properties_of(const tw_action *action)
{
    return tw_json_get(action->schema, "properties");
}

static bool takes_element(const tw_action *action)
{
    return action->target != TW_TARGET_NONE && tw_json_get(properties_of(action), "index");
}

tw_form tw_action_form(const tw_action *action)
{
    if (takes_element(action) && strcmp(action->name, "scroll") != 0)
        return TW_FORM_TARGET;
    if (!strcmp(action->name, "switch") || !strcmp(action->name, "close"))
        return TW_FORM_TAB;
    return TW_FORM_PARAMS;
}

const char *tw_action_key(const tw_action *action, const char *parameter)
{
    tw_form form = tw_action_form(action);
    if (form == TW_FORM_TAB)
        return NULL;
    if (!takes_element(action))
        return parameter;
    if (!strcmp(parameter, "index"))
        return form == TW_FORM_TARGET ? NULL : "in";
    if (!strcmp(parameter, "to_index"))
        return "to";
    return tw_str_starts(parameter, "coordinate_") ? NULL : parameter;
}

bool tw_action_key_is_target(const tw_action *action, const char *key)
{
    if (!takes_element(action))
        return false;
    if (!strcmp(key, "to"))
        return tw_json_get(properties_of(action), "to_index") != NULL;
    return !strcmp(key, tw_action_form(action) == TW_FORM_TARGET ? action->name : "in");
}

const char *tw_action_first_parameter(const tw_action *action)
{
    const cJSON *required = cJSON_GetArrayItem(tw_json_get(action->schema, "required"), 0);
    const cJSON *first = cJSON_GetArrayItem(properties_of(action), 0);
    if (cJSON_IsString(required))
        return required->valuestring;
    return first ? first->string : NULL;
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

tw_status tw_step_params(tw_op *op, const tw_action *action, const cJSON *step,
                         const tw_field *beside, cJSON **out)
{
    const cJSON *head = tw_json_get(step, action->name), *member;
    const char *first = tw_action_first_parameter(action);
    bool plain = tw_action_form(action) == TW_FORM_PARAMS;
    cJSON *params = plain && cJSON_IsObject(head) ? tw_json("%j", head) : tw_json("{}");
    tw_status rc = params ? TW_OK : tw_op_nomem(op);

    if (!rc && plain && first && cJSON_IsString(head))
        rc = tw_json_set(op, params, first, tw_json("%j", head));
    cJSON_ArrayForEach(member, step)
        if (!rc && member != head && !tw_field_find(beside, member->string) &&
            !tw_action_key_is_target(action, member->string))
            rc = tw_json_set(op, params, member->string, tw_json("%j", member));
    if (rc)
        cJSON_Delete(params);
    *out = rc ? NULL : params;
    return rc;
}

static size_t name_size(const char *text)
{
    size_t size = 0;
    while (tw_is_alpha(text[size]) || text[size] == '_' || (size && tw_is_digit(text[size])))
        size++;
    return size;
}

bool tw_is_variable_name(const char *text)
{
    return *text && !text[name_size(text)];
}

bool tw_reference_at(const char *text, tw_reference *out)
{
    if (*text != '$')
        return false;
    const char *close = text[1] == '{' ? strchr(text, '}') : NULL;
    if (close && name_size(text + 2))
        *out = (tw_reference){text + 2, (size_t)(close - text - 2), close + 1};
    else
        *out = (tw_reference){text + 1, name_size(text + 1), text + 1 + name_size(text + 1)};
    return out->size > 0;
}

cJSON *tw_target_in_full(const cJSON *target)
{
    const cJSON *member;
    cJSON *full = tw_json("%j", target);
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON_ArrayForEach(member, target)
        if (full && tw_role_has_short_form(member->string) &&
            tw_json_merge(&op, full, tw_json("{role:%s, name:%j}", member->string, member))) {
            cJSON_Delete(full);
            return NULL;
        }
    return full;
}

cJSON *tw_target_as_written(const cJSON *target)
{
    const char *role = tw_json_string(target, "role", "");
    const cJSON *name = tw_json_get(target, "name");
    if (!name || !tw_role_has_short_form(role))
        return tw_json("%j", target);
    cJSON *written = tw_json("{%s:%j}", role, name);
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (!written || tw_json_merge(&op, written, tw_json("%j", target))) {
        cJSON_Delete(written);
        return NULL;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(written, "role");
    cJSON_DeleteItemFromObjectCaseSensitive(written, "name");
    return written;
}
