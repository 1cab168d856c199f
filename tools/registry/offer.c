/* What the model is told of the actions. Both parts are in every request, so each fact is in one:
 * the schema has the types, and the lines have the meanings and the defaults. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "tools/registry/internal.h"
#include "tools/schema/schema.h"
#include "tools/targets/targets.h"

void tw_registry_set_classic(tw_registry *registry, bool classic)
{
    registry->classic = classic;
}

bool tw_registry_offers(const tw_registry *registry, const tw_action *action)
{
    return !action->unlisted && !(registry->classic && action->traits.runs_script);
}

/* Whether what is rare can be left to scripts. */
static bool offers_scripts(const tw_registry *registry)
{
    for (const tw_registry_entry *entry = registry->first; entry; entry = entry->next)
        if (entry->action.traits.runs_script)
            return !registry->classic;
    return false;
}

static bool is_in_schema(const tw_registry *registry, const tw_action *action)
{
    return tw_registry_offers(registry, action) && !(action->rare && offers_scripts(registry));
}

/* Whether the model is never told of the parameter. */
static bool is_unlisted(const tw_action *action, const char *parameter)
{
    for (const tw_param *param = action->parameters; param && param->name; param++)
        if (tw_str_equal(param->name, parameter))
            return param->unlisted || param->role == TW_ROLE_PLACE;
    return false;
}

/* An embedder's action may borrow a built-in one's parameters, but its own schema is what counts.
 */
static bool is_left_to_scripts(const tw_registry *registry, const tw_registry_entry *entry,
                               const char *parameter)
{
    for (const tw_param *param = entry->action.parameters; param && param->name; param++)
        if (entry->from_table && tw_str_equal(param->name, parameter))
            return is_unlisted(&entry->action, parameter) ||
                   (param->rare && offers_scripts(registry));
    return false;
}

/* Bounds stay: without them, a server that decodes by the schema lets a model click index 0. */
static void drop_annotations(cJSON *schema)
{
    static const char *const dropped[] = {"description", "default"};
    cJSON *property;
    cJSON_ArrayForEach(property, tw_json_get(schema, "properties")) {
        for (size_t i = 0; i < TW_COUNT(dropped); i++)
            cJSON_DeleteItemFromObjectCaseSensitive(property, dropped[i]);
        if (tw_json_number(property, "maximum", 0) >= INT32_MAX) /* tells a model nothing */
            cJSON_DeleteItemFromObjectCaseSensitive(property, "maximum");
    }
}

static tw_status add_form(tw_op *op, const tw_registry *registry, const tw_registry_entry *entry,
                          cJSON *forms, cJSON *defs)
{
    const tw_action *action = &entry->action;
    const char *name = action->name;
    char *prefix = tw_format("%s_", name);
    cJSON *offered = registry->classic ? tw_json("%j", action->schema) : tw_targets_offer(action);
    cJSON *params = NULL;
    tw_status rc =
        prefix && offered ? tw_schema_hoist(op, offered, prefix, defs, &params) : tw_op_nomem(op);
    cJSON_Delete(offered);
    free(prefix);
    if (rc)
        return rc;
    if (entry->from_table)
        drop_annotations(params);
    for (const tw_param *param = action->parameters; param && param->name; param++) {
        if (!is_left_to_scripts(registry, entry, param->name))
            continue;
        cJSON *properties = tw_json_get(params, "properties");
        cJSON_DeleteItemFromObjectCaseSensitive(properties, param->name);
        if (param->unlisted)
            cJSON_DeleteItemFromObjectCaseSensitive(properties,
                                                    tw_target_parameter(action, param->name));
    }
    return tw_json_push(
        op, forms,
        tw_json("{type:'object', properties:{%s:%o}, required:[%s], additionalProperties:false}",
                name, params, name));
}

tw_status tw_registry_schema(tw_op *op, const tw_registry *registry, const char *only, cJSON **out)
{
    cJSON *forms = tw_json("[]"), *defs = tw_json("{}"), *schema = NULL;
    tw_status rc = forms && defs ? TW_OK : tw_op_nomem(op);
    for (const tw_registry_entry *entry = registry->first; entry && !rc; entry = entry->next)
        if (only ? tw_str_equal(only, entry->action.name) : is_in_schema(registry, &entry->action))
            rc = add_form(op, registry, entry, forms, defs);
    if (!rc && !forms->child)
        rc = tw_op_fail(op, TW_EUSAGE, "there is no action %s", only ? only : "at all");
    if (!rc) {
        schema = forms->child->next ? tw_json("{anyOf:%j}", forms) : tw_json("%j", forms->child);
        rc = schema ? TW_OK : tw_op_nomem(op);
    }
    if (!rc && defs->child)
        rc = tw_json_set(op, schema, "$defs", tw_json("%j", defs));
    cJSON_Delete(forms);
    cJSON_Delete(defs);
    *out = rc ? NULL : schema;
    if (rc)
        cJSON_Delete(schema);
    return rc;
}

/* What only a script can give comes last, in braces. Of that, settings with a default are left out:
 * an error lists them. */
static void describe_signature(const tw_registry *registry, const tw_registry_entry *entry,
                               const cJSON *schema, tw_buf *out)
{
    const cJSON *property;
    const char *gap = "";
    tw_buf rare = {0};
    tw_buf_putc(out, '(');
    cJSON_ArrayForEach(property, tw_json_get(schema, "properties")) {
        const char *name = property->string;
        const char *target = registry->classic ? NULL : tw_target_parameter(&entry->action, name);
        const cJSON *fallback = tw_json_get(property, "default");
        if (is_left_to_scripts(registry, entry, name)) {
            if (!fallback && !is_unlisted(&entry->action, name))
                tw_buf_printf(&rare, "%s%s", rare.size ? ", " : "", name);
            continue;
        }
        tw_buf_printf(out, "%s%s%s%s", gap, name, target ? "|" : "", target ? target : "");
        gap = ", ";
        if (fallback && !cJSON_IsNull(fallback)) {
            tw_buf_putc(out, '=');
            tw_json_write(out, fallback);
        } else if (!tw_json_contains(tw_json_get(schema, "required"), name)) {
            tw_buf_putc(out, '?');
        }
    }
    if (rare.size)
        tw_buf_printf(out, "%s{%s}", gap, rare.data);
    tw_buf_putc(out, ')');
    out->failed |= rare.failed;
    tw_buf_clear(&rare);
}

static void describe_entry(const tw_registry *registry, const tw_registry_entry *entry, tw_buf *out)
{
    const tw_action *action = &entry->action;
    const char *reference = tw_json_string(action->schema, "$ref", "#");
    const cJSON *schema = tw_schema_resolve(action->schema, reference), *each;
    tw_buf_printf(out, "- %s", action->name);
    describe_signature(registry, entry, schema, out);
    tw_buf_puts(out, ": ");
    tw_str_replace(out, action->description, "\n", " ");
    cJSON_ArrayForEach(each, tw_json_get(schema, "properties")) {
        const char *meaning = tw_json_string(each, "description", NULL);
        if (meaning && entry->from_table && !is_left_to_scripts(registry, entry, each->string))
            tw_buf_printf(out, " %s: %s%s", each->string, meaning,
                          tw_str_ends(meaning, ".") ? "" : ".");
    }
    cJSON_ArrayForEach(each, action->domains)
        tw_buf_printf(out, "%s%s%s", each == action->domains->child ? " Only on " : ", ",
                      each->valuestring, each->next ? "" : ".");
    tw_buf_putc(out, '\n');
}

static void describe_rare(const tw_registry *registry, tw_buf *out)
{
    if (!offers_scripts(registry))
        return;
    tw_buf_puts(out, "Only in a script, as are the options in {}:\n");
    for (const tw_registry_entry *entry = registry->first; entry; entry = entry->next)
        if (entry->action.rare)
            describe_entry(registry, entry, out);
}

void tw_registry_describe(const tw_registry *registry, tw_buf *out)
{
    for (const tw_registry_entry *entry = registry->first; entry; entry = entry->next)
        if (is_in_schema(registry, &entry->action))
            describe_entry(registry, entry, out);
    describe_rare(registry, out);
}

void tw_registry_describe_schemas(const tw_registry *registry, tw_buf *out)
{
    for (const tw_registry_entry *entry = registry->first; entry; entry = entry->next) {
        const cJSON *schema = entry->action.schema;
        if (entry->from_table ||
            !(tw_json_get(schema, "$ref") || cJSON_GetArraySize(tw_json_get(schema, "properties"))))
            continue;
        tw_buf_printf(out, "The parameters of %s must fit this schema: ", entry->action.name);
        tw_json_write(out, schema);
        tw_buf_putc(out, '\n');
    }
}

tw_status tw_registry_annotate(tw_op *op, const tw_registry *registry, cJSON *schema)
{
    cJSON *forms = tw_json_get(schema, "anyOf");
    tw_status rc = TW_OK;
    for (cJSON *form = forms ? forms->child : schema; form && !rc;
         form = forms ? form->next : NULL) {
        const char *name = tw_json_get(form, "properties")->child->string;
        tw_buf line = {0};
        const tw_registry_entry *entry = tw_registry_entry_of(registry, name);
        describe_entry(registry, entry, &line);
        if (entry->action.traits.runs_script)
            describe_rare(registry, &line);
        if (!(rc = tw_buf_check(op, &line)))
            rc = tw_json_set(op, form, "description",
                             tw_json("%s", tw_str_trim(line.data + strlen("- "))));
        tw_buf_clear(&line);
    }
    return rc;
}
