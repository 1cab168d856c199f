#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/url.h"
#include "tools/registry/internal.h"
#include "tools/schema/schema.h"

enum { MAX_NAME_LENGTH = 128 };

tw_status tw_registry_new(tw_op *op, const cJSON *disabled, tw_registry **out)
{
    tw_registry *registry = calloc(1, sizeof *registry);
    *out = NULL;
    if (!registry || !(registry->disabled = disabled ? tw_json("%j", disabled) : tw_json("[]")) ||
        !(registry->turned_away = tw_json("[]"))) {
        tw_registry_free(registry);
        return tw_op_nomem(op);
    }
    *out = registry;
    return TW_OK;
}

static void free_entry(tw_registry_entry *entry)
{
    if (entry)
        cJSON_Delete(entry->owned);
    free(entry);
}

void tw_registry_free(tw_registry *registry)
{
    if (!registry)
        return;
    for (tw_registry_entry *entry = registry->first, *next; entry; entry = next) {
        next = entry->next;
        free_entry(entry);
    }
    cJSON_Delete(registry->disabled);
    cJSON_Delete(registry->turned_away);
    free(registry);
}

static tw_status add_choices(tw_op *op, cJSON *property, const char *choices)
{
    tw_status rc = tw_json_set(op, property, "enum", tw_json("[]"));
    while (!rc && *choices) {
        size_t length = strcspn(choices, "|");
        char *choice = strndup(choices, length);
        rc = tw_json_push(op, tw_json_get(property, "enum"), choice ? tw_json("%s", choice) : NULL);
        free(choice);
        choices += length + (choices[length] != 0);
    }
    return rc;
}

static tw_status add_property(tw_op *op, cJSON *properties, const tw_param *param)
{
    static const char *const types[] = {"string", "integer", "number", "boolean",
                                        "array",  "object",  "array",  "array"};
    static const char point[] = "{type:'array', items:{type:'number'}, minItems:2, maxItems:2}";
    cJSON *property = tw_json("{type:%s, description:%s}", types[param->type], param->description);
    cJSON *fallback = NULL;
    tw_status rc = tw_json_set(op, properties, param->name, property);
    if (!rc && param->type == TW_PARAM_STRINGS)
        rc = tw_json_set(op, property, "items", tw_json("{type:'string'}"));
    if (!rc && param->type == TW_PARAM_POINT)
        rc = tw_json_merge(op, property, tw_json(point));
    if (!rc && param->type == TW_PARAM_POINTS)
        rc = tw_json_merge(op, property,
                           tw_json("{items:%o, minItems:2, maxItems:500}", tw_json(point)));
    if (!rc && param->choices)
        rc = add_choices(op, property, param->choices);
    if (!rc && (param->min != 0 || param->max != 0))
        rc = tw_json_set(op, property, "minimum", tw_json("%f", param->min));
    if (!rc && param->max != 0)
        rc = tw_json_set(op, property, "maximum", tw_json("%f", param->max));
    if (!rc && param->fallback && !(rc = tw_json_parse_text(op, param->fallback, &fallback)))
        rc = tw_json_set(op, property, "default", fallback);
    return rc;
}

/* Stores under key the schema of the action's parameter table, as offered or as accepted. */
static tw_status add_table_schema(tw_op *op, cJSON *owned, const char *key, const tw_action *action,
                                  bool accepted)
{
    cJSON *schema =
        tw_json("{type:'object', properties:{}, required:[], additionalProperties:false}");
    tw_status rc = tw_json_set(op, owned, key, schema);
    for (const tw_param *param = action->parameters; !rc && param && param->name; param++) {
        bool is_pixel =
            param->role == TW_ROLE_X || param->role == TW_ROLE_Y || param->role == TW_ROLE_PATH;
        bool has_stand_in = action->offers_pixels && param->role == TW_ROLE_TARGET;
        if (!accepted && (param->hidden || (is_pixel && !action->offers_pixels)))
            continue;
        rc = add_property(op, tw_json_get(schema, "properties"), param);
        if (!rc && param->required && !has_stand_in && !(accepted && action->check))
            rc = tw_json_push(op, tw_json_get(schema, "required"), tw_json("%s", param->name));
    }
    return rc;
}

static bool accepts_more_than_it_offers(const tw_action *action)
{
    for (const tw_param *param = action->parameters; param && param->name; param++)
        if (param->hidden || action->check)
            return true;
    return false;
}

static tw_status check_definition(tw_op *op, const tw_action *action)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = action->name ? strlen(action->name) : 0;
    const cJSON *pattern;
    if (!length || length > MAX_NAME_LENGTH || strspn(action->name, allowed) != length)
        return tw_op_fail(op, TW_EUSAGE,
                          "an action's name has 1 to %d letters, digits, '_', '-' and '.'",
                          MAX_NAME_LENGTH);
    tw_status rc = action->schema ? tw_schema_check(op, action->schema) : TW_OK;
    if (!rc && !action->handler)
        rc = tw_op_fail(op, TW_EUSAGE, "it has no handler");
    if (!rc && !tw_str_equal(tw_json_string(action->schema, "type", "object"), "object"))
        rc = tw_op_fail(op, TW_EUSAGE, "its parameters must be of type \"object\"");
    if (!rc && action->domains && !cJSON_IsArray(action->domains))
        rc = tw_op_fail(op, TW_EUSAGE, "its domains must be a list of patterns");
    cJSON_ArrayForEach(pattern, action->domains)
        if (!rc)
            rc = tw_domain_parse(op, cJSON_IsString(pattern) ? pattern->valuestring : "",
                                 &(tw_domain){0});
    return rc ? tw_op_wrap(op, rc, "action %s", action->name) : TW_OK;
}

static tw_status fill_entry(tw_op *op, tw_registry_entry *entry, const tw_action *action)
{
    cJSON *owned = tw_json("{name:%s, description:%s, schema:%j, domains:%j}", action->name,
                           action->description, action->schema, action->domains);
    tw_status rc = (entry->owned = owned) ? TW_OK : tw_op_nomem(op);
    entry->from_table = !action->schema;
    if (!rc && entry->from_table)
        rc = add_table_schema(op, owned, "schema", action, false);
    if (!rc && entry->from_table && accepts_more_than_it_offers(action))
        rc = add_table_schema(op, owned, "accepted", action, true);
    entry->action = *action;
    entry->action.name = tw_json_string(owned, "name", "");
    entry->action.description = tw_json_string(owned, "description", "");
    entry->action.schema = tw_json_get(owned, "schema");
    entry->action.domains = tw_json_get(owned, "domains");
    return rc;
}

/* The link that holds the entry of that name, or the empty one at the end. */
static tw_registry_entry **link_of(tw_registry *registry, const char *name)
{
    tw_registry_entry **link = &registry->first;
    while (*link && !tw_str_equal((*link)->action.name, name))
        link = &(*link)->next;
    return link;
}

tw_status tw_registry_add(tw_op *op, tw_registry *registry, const tw_action *action)
{
    tw_status rc = check_definition(op, action);
    if (rc || tw_json_contains(registry->turned_away, action->name))
        return rc;
    if (tw_json_contains(registry->disabled, action->name))
        return tw_json_push(op, registry->turned_away, tw_json("%s", action->name));
    tw_registry_entry *entry = calloc(1, sizeof *entry);
    if ((rc = entry ? fill_entry(op, entry, action) : tw_op_nomem(op))) {
        free_entry(entry);
        return rc;
    }
    tw_registry_entry **link = link_of(registry, action->name);
    entry->next = *link ? (*link)->next : NULL;
    free_entry(*link);
    *link = entry;
    registry->revision++;
    return TW_OK;
}

void tw_registry_remove(tw_registry *registry, const char *name)
{
    tw_registry_entry **link = link_of(registry, name), *entry = *link;
    if (!entry)
        return;
    *link = entry->next;
    free_entry(entry);
    registry->revision++;
}

tw_status tw_registry_disable(tw_op *op, tw_registry *registry, const char *name)
{
    tw_status rc = tw_json_push(op, registry->disabled, tw_json("%s", name));
    tw_registry_remove(registry, name);
    return rc;
}

const tw_registry_entry *tw_registry_entry_of(const tw_registry *registry, const char *name)
{
    return *link_of((tw_registry *)registry, name);
}

const cJSON *tw_registry_accepted_schema(const tw_registry_entry *entry)
{
    const cJSON *accepted = tw_json_get(entry->owned, "accepted");
    return accepted ? accepted : entry->action.schema;
}

const tw_action *tw_registry_find(const tw_registry *registry, const char *name)
{
    const tw_registry_entry *entry = tw_registry_entry_of(registry, name);
    return entry ? &entry->action : NULL;
}

const tw_action *tw_registry_at(const tw_registry *registry, size_t position)
{
    const tw_registry_entry *entry = registry->first;
    while (entry && position--)
        entry = entry->next;
    return entry ? &entry->action : NULL;
}

uint64_t tw_registry_revision(const tw_registry *registry)
{
    return registry->revision;
}

void tw_registry_set_loader(tw_registry *registry, tw_action_loader load, void *user)
{
    registry->load = load;
    registry->load_user = user;
}
