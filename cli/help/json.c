/* The tables of options, actions and targets as JSON. */
#include "base/text/str.h"
#include "cli/help/help.h"
#include "flow/script/script.h"
#include "tools/targets/shape.h"
#include "tools/targets/targets.h"

extern const tw_action *const tw_action_families[];

static tw_status add_options(tw_op *op, cJSON *list)
{
    static const char *const types[] = {
        [TW_OPTION_FLAG] = "flag",         [TW_OPTION_TEXT] = "text",
        [TW_OPTION_PATH] = "path",         [TW_OPTION_CHOICE] = "choice",
        [TW_OPTION_INTEGER] = "integer",   [TW_OPTION_NUMBER] = "number",
        [TW_OPTION_DURATION] = "duration", [TW_OPTION_PAIR] = "pair",
        [TW_OPTION_DOMAIN] = "text"};
    tw_status rc = TW_OK;
    for (const tw_option_group *group = NULL; (group = tw_next_group(group));)
        for (const tw_option *option = group->options; option->name && !rc; option++)
            rc = tw_json_push(op, list,
                              tw_json("{name:%s, type:%s, argument:%s, default:%s, help:%s, "
                                      "repeats:%b, may_be_flag:%b, per_task:%b}",
                                      option->name, types[option->type], option->argument,
                                      option->fallback, option->help, option->repeats,
                                      option->borrows != NULL, option->per_task));
    return rc;
}

/* What the action is about, even if another parameter can stand in for it. */
static bool is_subject(const tw_action *action, const tw_param *param)
{
    return param->role == TW_ROLE_TARGET || param->role == TW_ROLE_DESTINATION ||
           tw_str_equal(param->name, tw_action_param(action, TW_ROLE_UPLOAD));
}

static tw_status add_action(tw_op *op, const tw_action *action, cJSON *list)
{
    cJSON *entry = tw_json("{name:%s, description:%s, ends_run:%b, takes_tab:%b, parameters:[]}",
                           action->name, action->description, action->traits.ends_run,
                           tw_action_param(action, TW_ROLE_TAB) != NULL);
    tw_status rc = tw_json_push(op, list, entry);
    for (const tw_param *param = action->parameters; !rc && param && param->name; param++) {
        const cJSON *schema = tw_json_get(tw_json_get(action->schema, "properties"), param->name);
        if (param->role != TW_ROLE_IGNORED)
            rc = tw_json_push(
                op, tw_json_get(entry, "parameters"),
                tw_json("{name:%s, schema:%j, required:%b, target:%s, is_subject:%b, is_file:%b}",
                        param->name, schema,
                        tw_json_contains(tw_json_get(action->schema, "required"), param->name),
                        tw_target_parameter(action, param->name), is_subject(action, param),
                        param->role == TW_ROLE_UPLOAD));
    }
    return rc;
}

static tw_status register_family(tw_op *op, tw_registry *registry, const tw_action *family)
{
    tw_status rc = TW_OK;
    for (; family->name && !rc; family++) {
        tw_action action = *family;
        action.offers_pixels = tw_action_takes_pixels(&action);
        rc = tw_registry_add(op, registry, &action);
    }
    return rc;
}

/* Those that every agent has. */
static tw_status add_actions(tw_op *op, cJSON *list)
{
    const tw_action *action;
    tw_registry *registry;
    tw_status rc = tw_registry_new(op, NULL, &registry);
    for (const tw_action *const *family = tw_action_families; *family && !rc; family++)
        rc = register_family(op, registry, *family);
    if (!rc)
        rc = register_family(op, registry, tw_script_actions);
    for (size_t i = 0; !rc && (action = tw_registry_at(registry, i)); i++)
        rc = add_action(op, action, list);
    tw_registry_free(registry);
    return rc;
}

static tw_status add_target_keys(tw_op *op, cJSON *list)
{
    tw_status rc = TW_OK;
    for (const tw_field *field = tw_shape_target.fields; field->key && !rc; field++) {
        const char *type = field->shape                    ? "words"
                           : field->kind == TW_FIELD_COUNT ? "integer"
                                                           : "text";
        rc = tw_json_push(op, list,
                          tw_json("{name:%s, type:%s, repeats:%b, help:%s}", field->key, type,
                                  field->kind == TW_FIELD_SHAPE_OR_SHAPES, field->help));
    }
    return rc;
}

void tw_help_json(tw_buf *out)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON *tables = tw_json("{options:[], actions:[], target:[]}");
    if (!tables || add_options(&op, tw_json_get(tables, "options")) ||
        add_actions(&op, tw_json_get(tables, "actions")) ||
        add_target_keys(&op, tw_json_get(tables, "target")))
        out->failed = true;
    tw_json_write_pretty(out, tables);
    tw_buf_putc(out, '\n');
    cJSON_Delete(tables);
}
