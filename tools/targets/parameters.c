/* Targets among an action's parameters: how they are offered, and how they are validated. */
#include "base/text/str.h"
#include "tools/targets/shape.h"
#include "tools/targets/targets.h"

const char *tw_target_parameter(const tw_action *action, const char *parameter)
{
    tw_param_role role = tw_action_role(action, parameter);
    if (action->target == TW_TARGET_NONE)
        return NULL;
    if (role == TW_ROLE_DESTINATION)
        return "to_target";
    return role == TW_ROLE_TARGET || role == TW_ROLE_CONTAINER ? "target" : NULL;
}

static void make_optional(cJSON *schema, const char *parameter)
{
    cJSON *required = tw_json_get(schema, "required"), *name;
    cJSON_ArrayForEach(name, required)
        if (tw_str_equal(name->valuestring, parameter))
            break;
    if (name)
        cJSON_Delete(cJSON_DetachItemViaPointer(required, name));
}

cJSON *tw_targets_offer(const tw_action *action)
{
    const cJSON *property;
    cJSON *schema = tw_json("%j", action->schema);
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON_ArrayForEach(property, tw_json_get(action->schema, "properties")) {
        const char *key = tw_target_parameter(action, property->string);
        if (!schema || !key)
            continue;
        make_optional(schema, property->string);
        if (tw_json_set(&op, tw_json_get(schema, "properties"), key,
                        tw_json("{type:'string', description:%s}",
                                "The exact name of one element, in place of its index."))) {
            cJSON_Delete(schema);
            return NULL;
        }
    }
    return schema;
}

tw_status tw_target_mend(tw_op *op, cJSON *target)
{
    bool is_pattern = TW_COUNT_KEYS(target, "contains", "matches");
    return tw_shape_mend(op, is_pattern ? &tw_shape_words : &tw_shape_target, target);
}

/* The schema offers only text, so a mapping may come as JSON inside it. Takes target over. */
static cJSON *unquoted(cJSON *target)
{
    cJSON *mapping = NULL;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (!cJSON_IsString(target) || !tw_str_starts(target->valuestring, "{\"") ||
        tw_json_parse_text(&op, target->valuestring, &mapping))
        return target;
    cJSON_Delete(target);
    return mapping;
}

/* Strict mode makes a model write something for the one of the two that it does not mean. */
static bool is_filler(const cJSON *value)
{
    return !value || cJSON_IsNull(value) ||
           (cJSON_IsString(value) && tw_str_blank(value->valuestring)) ||
           (cJSON_IsNumber(value) && value->valuedouble == 0);
}

static tw_status set_aside(tw_op *op, const tw_action *action, const char *parameter,
                           const char *key, cJSON *params, cJSON *targets)
{
    cJSON *target = unquoted(cJSON_DetachItemFromObjectCaseSensitive(params, key));
    bool has_index = !is_filler(tw_json_get(params, parameter));
    /* An empty name alone must not fall back on the focus or the page. */
    if (is_filler(target) && (has_index || !cJSON_IsString(target) ||
                              tw_action_role(action, parameter) != TW_ROLE_TARGET)) {
        cJSON_Delete(target);
        return TW_OK;
    }
    tw_status rc = tw_json_set(op, targets, key, target);
    if (!rc && (rc = tw_target_mend(op, target)))
        return tw_op_wrap(op, rc, "%s.%s", action->name, key);
    if (!rc && !has_index && !(rc = tw_json_set(op, params, parameter, tw_json("1"))))
        rc = tw_json_set(op, targets, parameter, tw_json("null"));
    return rc;
}

tw_status tw_targets_set_aside(tw_op *op, const tw_action *action, cJSON *params, cJSON **targets)
{
    tw_status rc = (*targets = tw_json("{}")) ? TW_OK : tw_op_nomem(op);
    for (const tw_param *param = action->parameters; !rc && param && param->name; param++) {
        const char *key = tw_target_parameter(action, param->name);
        if (key && cJSON_IsObject(params))
            rc = set_aside(op, action, param->name, key, params, *targets);
    }
    return rc;
}

tw_status tw_targets_put_back(tw_op *op, const cJSON *targets, cJSON *params)
{
    const cJSON *member;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, targets) {
        if (cJSON_IsNull(member))
            cJSON_DeleteItemFromObjectCaseSensitive(params, member->string);
        else if (!rc)
            rc = tw_json_set(op, params, member->string, tw_json("%j", member));
    }
    return rc;
}
