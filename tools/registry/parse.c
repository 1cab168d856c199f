/* From the list of actions that a model wrote to validated calls. */
#include "base/text/str.h"
#include "llm/llm.h"
#include "tools/registry/internal.h"
#include "tools/schema/schema.h"
#include "tools/targets/targets.h"

enum { MAX_LISTED_ACTIONS = 200 };

#define EXAMPLE "{\"click\": {\"index\": 3}}"

static tw_status refuse_name(tw_op *op, const tw_registry *registry, const char *name)
{
    if (tw_json_contains(registry->disabled, name))
        return tw_op_fail(op, TW_EFAILED, "\"%s\" is turned off in this run", name);
    tw_suggestion suggestion = {.word = name};
    for (const tw_registry_entry *entry = registry->first; entry; entry = entry->next)
        tw_suggestion_offer(&suggestion, entry->action.name);
    if (suggestion.best)
        return tw_op_fail(op, TW_EFAILED, "there is no action \"%.80s\"; did you mean \"%s\"?",
                          name, suggestion.best);
    return tw_op_fail(op, TW_EFAILED, "there is no action \"%.80s\"", name);
}

/* Any part of a list may arrive as JSON inside a string. *parsed stays NULL if it did not. */
static tw_status unquote(tw_op *op, const cJSON *value, cJSON **parsed)
{
    *parsed = NULL;
    return cJSON_IsString(value) ? tw_llm_unquote(op, value->valuestring, parsed) : TW_OK;
}

/* Models explain themselves under these names. Any other unknown name may be meant to change what
 * the action does, as in scroll.direction, so it is an error. */
static bool is_remark(const cJSON *member)
{
    static const char *const names[] = {"comment", "description", "explanation", "intent", "note",
                                        "reason",  "reasoning",   "thinking",    "thought"};
    for (size_t i = 0; i < TW_COUNT(names); i++)
        if (tw_str_equal(member->string, names[i]))
            return cJSON_IsString(member);
    return false;
}

/* The one member that is the action. Some models list all the others beside it, as null. */
static tw_status pick_member(tw_op *op, const tw_registry *registry, const cJSON *item,
                             const cJSON **out)
{
    if (!item || !cJSON_IsObject(item) || !item->child)
        return tw_op_fail(op, TW_EFAILED, "an action is an object such as " EXAMPLE);
    *out = item->child->next ? NULL : item->child;
    for (const cJSON *member = item->child; member; member = member->next) {
        if (cJSON_IsNull(member) || member == *out ||
            (is_remark(member) && !tw_registry_find(registry, member->string)))
            continue;
        if (*out)
            return tw_op_fail(op, TW_EFAILED,
                              "it has both \"%.80s\" and \"%.80s\", but an action has one key, "
                              "its name, as in " EXAMPLE,
                              (*out)->string, member->string);
        *out = member;
    }
    return *out ? TW_OK : tw_op_fail(op, TW_EFAILED, "every action in it is null");
}

/* A remark beside an answer is a part of the answer, so `done` loses none. */
static void drop_remarks(const tw_registry_entry *entry, cJSON *params)
{
    const cJSON *known = tw_json_get(tw_registry_accepted_schema(entry), "properties");
    if (!entry->from_table || entry->action.traits.ends_run)
        return;
    for (cJSON *member = params->child, *next; member; member = next) {
        next = member->next;
        if (is_remark(member) && !tw_json_get(known, member->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(params, member));
    }
}

static tw_status parse_params(tw_op *op, const tw_registry_entry *entry, const cJSON *given,
                              cJSON **out)
{
    const tw_action *action = &entry->action;
    bool is_empty = cJSON_IsNull(given) || tw_str_equal(cJSON_GetStringValue(given), "");
    cJSON *params = is_empty ? tw_json("{}") : tw_json("%j", given);
    if (!params)
        return tw_op_nomem(op);
    drop_remarks(entry, params);
    cJSON *targets;
    tw_status rc = tw_targets_set_aside(op, action, params, &targets);
    if (!rc)
        rc = (action->carries_data ? tw_schema_mend_data : tw_schema_mend)(
            op, tw_registry_accepted_schema(entry), action->name, params, out);
    cJSON_Delete(params);
    if (!rc && !cJSON_IsObject(*out))
        rc = tw_op_fail(op, TW_EFAILED, "the parameters of %s must be an object", action->name);
    if (!rc && action->check)
        rc = action->check(op, *out);
    if (!rc)
        rc = tw_targets_put_back(op, targets, *out);
    cJSON_Delete(targets);
    return rc;
}

static tw_status parse_call(tw_op *op, const tw_registry *registry, const cJSON *item,
                            const char *only, cJSON *calls)
{
    const cJSON *member = NULL;
    cJSON *params = NULL;
    tw_status rc = pick_member(op, registry, item, &member);
    if (!rc && registry->load && !tw_registry_find(registry, member->string))
        rc = registry->load(op, registry->load_user, member->string);
    if (rc)
        return rc;
    const tw_registry_entry *entry = tw_registry_entry_of(registry, member->string);
    if (!entry)
        return refuse_name(op, registry, member->string);
    if (only && !tw_str_equal(only, member->string))
        return tw_op_fail(op, TW_EFAILED, "only \"%s\" may be used now, not \"%s\"", only,
                          member->string);
    if (!(rc = parse_params(op, entry, member, &params)))
        return tw_json_push(op, calls, tw_json("{name:%s, params:%o}", member->string, params));
    cJSON_Delete(params);
    return rc;
}

static tw_status parse_list(tw_op *op, const tw_registry *registry, const cJSON *list,
                            const char *only, cJSON *calls)
{
    const cJSON *item;
    int position = 0;
    if (cJSON_IsObject(list))
        return parse_call(op, registry, list, only, calls);
    if (!cJSON_IsArray(list) || !list->child)
        return tw_op_fail(op, TW_EFAILED,
                          "\"action\" must be a list of at least one action, such as [" EXAMPLE
                          "]");
    if (cJSON_GetArraySize(list) > MAX_LISTED_ACTIONS)
        return tw_op_fail(op, TW_EFAILED, "\"action\" lists more than %d actions",
                          MAX_LISTED_ACTIONS);
    cJSON_ArrayForEach(item, list) {
        cJSON *parsed;
        tw_status rc = unquote(op, item, &parsed);
        if (!rc)
            rc = parse_call(op, registry, parsed ? parsed : item, only, calls);
        cJSON_Delete(parsed);
        if (rc)
            return tw_op_wrap(op, rc, "action[%d]", position);
        position++;
    }
    return TW_OK;
}

tw_status tw_registry_parse(tw_op *op, const tw_registry *registry, const cJSON *actions,
                            const char *only, cJSON **calls)
{
    cJSON *parsed = NULL;
    tw_status rc = (*calls = tw_json("[]")) ? unquote(op, actions, &parsed) : tw_op_nomem(op);
    if (!rc)
        rc = parse_list(op, registry, parsed ? parsed : actions, only, *calls);
    cJSON_Delete(parsed);
    if (rc) {
        cJSON_Delete(*calls);
        *calls = NULL;
    }
    return rc == TW_ELIMIT ? TW_EFAILED : rc;
}
