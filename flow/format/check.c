/* Checks a parsed file against the tables, and names the line of the first mistake. */
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"

typedef struct {
    tw_op *op;
    const tw_registry *registry;
    const char *path;
    bool trusted;
} checker;

static tw_status at_line(const checker *c, const cJSON *value, tw_status status)
{
    int line = tw_yaml_line(value);
    if (status == TW_OK || status == TW_ENOMEM)
        return status;
    return tw_op_wrap(c->op, TW_EUSAGE, "%s:%d", c->path, line > 0 ? line : 1);
}

#define mistake(c, value, ...) at_line(c, value, tw_op_fail((c)->op, TW_EUSAGE, __VA_ARGS__))

static tw_status check_field(const checker *c, const tw_field *field, const cJSON *value);

static void offer_fields(tw_suggestion *suggestion, const tw_field *fields)
{
    for (; fields && fields->key; fields++)
        tw_suggestion_offer(suggestion, fields->key);
}

static tw_status unknown_key(const checker *c, const cJSON *member, const char *owner,
                             const tw_suggestion *suggestion)
{
    const char *key = member->string;
    if (tw_step_shape(key) || tw_registry_find(c->registry, key))
        return mistake(c, member, "%s has no key \"%s\"; a new step starts with a dash", owner,
                       key);
    if (suggestion->best)
        return mistake(c, member, "%s has no key \"%s\"; did you mean \"%s\"?", owner, key,
                       suggestion->best);
    return mistake(c, member, "%s has no key \"%s\"", owner, key);
}

static bool is_flag(const char *text)
{
    return tw_str_equal_nocase(text, "true") || tw_str_equal_nocase(text, "false");
}

static tw_status check_shape(const checker *c, const tw_shape *shape, const cJSON *value)
{
    const cJSON *member;
    const char *text = cJSON_GetStringValue(value);
    if (text && (shape->takes_text || (shape->takes_flag && is_flag(text))))
        return TW_OK;
    if (!cJSON_IsObject(value) || !value->child)
        return mistake(c, value, "expected a %s here: %s such as `%s: ...`", shape->name,
                       shape->takes_text   ? "text, or keys"
                       : shape->takes_flag ? "true, false, or keys"
                                           : "keys",
                       shape->fields->key);
    cJSON_ArrayForEach(member, value) {
        const tw_field *field = tw_field_find(shape->fields, member->string);
        tw_suggestion suggestion = {member->string};
        if (!field) {
            offer_fields(&suggestion, shape->fields);
            return unknown_key(c, member, shape->name, &suggestion);
        }
        tw_status rc = check_field(c, field, member);
        if (rc)
            return rc;
    }
    for (const tw_field *field = shape->fields; field->key; field++)
        if (field->required && !tw_json_get(value, field->key))
            return mistake(c, value, "%s needs `%s`", shape->name, field->key);
    const char *fault = shape->fault ? shape->fault(value) : NULL;
    return fault ? mistake(c, value, "%s", fault) : TW_OK;
}

/* ---- Actions ---- */

static tw_status check_parameter(const checker *c, const tw_action *action, const cJSON *member,
                                 const tw_field *beside)
{
    const cJSON *property;
    tw_suggestion suggestion = {member->string};
    cJSON_ArrayForEach(property, tw_json_get(action->schema, "properties")) {
        const char *key = tw_action_key(action, property->string);
        if (tw_str_equal(key, member->string))
            return TW_OK;
        if (key)
            tw_suggestion_offer(&suggestion, key);
    }
    offer_fields(&suggestion, beside);
    return unknown_key(c, member, action->name, &suggestion);
}

static bool has_variable(const cJSON *value)
{
    const cJSON *member;
    cJSON_ArrayForEach(member, value)
        if (has_variable(member))
            return true;
    return cJSON_IsString(value) && strchr(value->valuestring, '$');
}

/* The registry's own validation, with stand-ins for what only the page can supply. */
static tw_status check_values(const checker *c, const tw_action *action, const cJSON *step,
                              const tw_field *beside)
{
    const cJSON *required, *member;
    cJSON *params, *calls = NULL;
    tw_status rc = tw_step_params(c->op, action, step, beside, &params);
    if (rc)
        return rc;
    cJSON_ArrayForEach(required, tw_json_get(action->schema, "required")) {
        const char *key = tw_action_key(action, required->valuestring);
        const cJSON *given = key ? tw_json_get(params, key) : NULL;
        if (!rc && key && (!given || cJSON_IsNull(given)) &&
            !(tw_action_target_param(action, key) && tw_json_get(step, key)))
            rc = mistake(c, step, "%s needs `%s`", action->name, key);
    }
    cJSON_ArrayForEach(member, step) {
        const char *parameter = tw_action_target_param(action, member->string);
        if (!rc && parameter)
            rc = tw_json_set(c->op, params, parameter, tw_json("1"));
    }
    if (!rc && tw_action_form(action) != TW_FORM_TAB && !has_variable(params)) {
        cJSON *list = tw_json("[{%s:%j}]", action->name, params);
        rc = list ? at_line(c, step, tw_registry_parse(c->op, c->registry, list, NULL, &calls))
                  : tw_op_nomem(c->op);
        cJSON_Delete(list);
    }
    cJSON_Delete(calls);
    cJSON_Delete(params);
    return rc;
}

static tw_status check_head(const checker *c, const tw_action *action, const cJSON *head)
{
    const cJSON *member;
    tw_status rc = TW_OK;
    if (tw_action_form(action) == TW_FORM_TAB)
        return check_shape(c, &tw_shape_match, head);
    if (cJSON_IsArray(head) || (cJSON_IsString(head) && !tw_action_positional(action, 0)))
        return mistake(c, head, "%s does not take this value", action->name);
    cJSON_ArrayForEach(member, head) {
        if (!rc && tw_action_target_param(action, member->string))
            rc = mistake(c, member, "write `%s` beside %s, not inside it", member->string,
                         action->name);
        if (!rc)
            rc = check_parameter(c, action, member, NULL);
    }
    return rc;
}

static tw_status check_action(const checker *c, const tw_action *action, const cJSON *step,
                              const tw_field *beside)
{
    const cJSON *member;
    bool scripted = beside == tw_scripted_fields;
    if (!scripted && action->traits.ends_run)
        return mistake(c, step, "a flow ends after its last step; use `capture` for its result");
    if (!scripted && action->traits.calls_model && !tw_flow_flag(step, "needs_model", false))
        return mistake(c, step, "%s calls a model: add `needs_model: true`, or use `capture`",
                       action->name);
    cJSON_ArrayForEach(member, step) {
        const tw_field *field = tw_field_find(beside, member->string);
        tw_status rc;
        if (tw_action_target_param(action, member->string))
            rc = check_shape(c, &tw_shape_target, member);
        else if (!strcmp(member->string, action->name))
            rc = check_head(c, action, member);
        else
            rc = field ? check_field(c, field, member) : check_parameter(c, action, member, beside);
        if (rc)
            return rc;
    }
    return check_values(c, action, step, beside);
}

/* ---- Steps ---- */

static tw_status unknown_step(const checker *c, const cJSON *step)
{
    if (!cJSON_IsObject(step) || !step->child)
        return mistake(c, step, "a step is a name, a colon and a space, as in `- click: Save`");
    tw_suggestion suggestion = {step->child->string};
    const tw_action *action;
    for (const tw_shape *shape = tw_shape_steps; shape->name; shape++)
        tw_suggestion_offer(&suggestion, shape->name);
    for (size_t i = 0; (action = tw_registry_at(c->registry, i)); i++)
        tw_suggestion_offer(&suggestion, action->name);

    /* What other tools call these. */
    static const char *const usual[][2] = {
        {"type", "input"},      {"fill", "input"},         {"goto", "navigate"},
        {"open", "navigate"},   {"press", "send_keys"},    {"select", "select_dropdown"},
        {"assert", "expect"},   {"upload", "upload_file"}, {"check", "click"},
        {"wait_for", "expect"},
    };
    for (size_t i = 0; i < TW_COUNT(usual); i++)
        if (!strcmp(usual[i][0], suggestion.word))
            suggestion.best = usual[i][1];
    if (suggestion.best)
        return mistake(c, step, "unknown step \"%s\"; did you mean \"%s\"?", suggestion.word,
                       suggestion.best);
    return mistake(c, step, "unknown step \"%s\": no such action exists, or it is turned off",
                   suggestion.word);
}

static tw_status check_step(const checker *c, const cJSON *step, bool scripted)
{
    const cJSON *head = tw_step_head(c->registry, step);
    if (!head)
        return unknown_step(c, step);
    const tw_shape *shape = tw_step_shape(head->string);
    if (!shape)
        return check_action(c, tw_registry_find(c->registry, head->string), step,
                            scripted ? tw_scripted_fields : tw_step_fields);
    if (scripted)
        return mistake(c, step, "a model's reply has only actions, and `%s` is none", shape->name);
    if (!c->trusted && (!strcmp(shape->name, "stub") || !strcmp(shape->name, "task")))
        return mistake(c, step, "a flow that the model runs cannot have `%s`", shape->name);
    return check_shape(c, shape, step);
}

/* ---- Values ---- */

static tw_status check_list(const checker *c, const tw_field *field, const cJSON *list)
{
    const cJSON *item;
    if (!cJSON_IsArray(list) || !list->child)
        return mistake(c, list, "`%s` needs a list, each item after a dash", field->key);
    cJSON_ArrayForEach(item, list) {
        tw_status rc = field->shape ? check_shape(c, field->shape, item)
                                    : check_step(c, item, field->kind == TW_FIELD_ACTIONS);
        if (rc)
            return rc;
    }
    return TW_OK;
}

static tw_status check_name(const checker *c, const cJSON *where, const char *name)
{
    if (tw_is_variable_name(name))
        return TW_OK;
    return mistake(c, where, "\"%s\" cannot name a variable: use letters, digits and _", name);
}

static tw_status check_option(const checker *c, const cJSON *member)
{
    const tw_option *option = tw_option_find(member->string);
    tw_suggestion suggestion = {member->string};
    if (!option) {
        for (const tw_option_group *const *group = tw_option_groups; *group; group++)
            for (option = (*group)->options; option->name; option++)
                tw_suggestion_offer(&suggestion, option->name);
        return unknown_key(c, member, "options", &suggestion);
    }
    cJSON *scratch = tw_json("{}");
    tw_status rc = scratch ? TW_OK : tw_op_nomem(c->op);
    bool list = cJSON_IsArray(member) && option->repeats;
    for (const cJSON *item = list ? member->child : member; item && !rc;
         item = list ? item->next : NULL)
        rc = cJSON_IsString(item)
                 ? at_line(c, item, tw_option_store(c->op, option, item->valuestring, scratch))
                 : mistake(c, item, "`%s` needs a value", member->string);
    cJSON_Delete(scratch);
    return rc;
}

static tw_status check_pairs(const checker *c, const tw_field *field, const cJSON *pairs)
{
    const cJSON *member;
    bool vars = field->kind == TW_FIELD_VARS;
    if (!cJSON_IsObject(pairs))
        return mistake(c, pairs, "`%s` needs pairs, as in {name: value}", field->key);
    cJSON_ArrayForEach(member, pairs) {
        tw_status rc = vars ? check_name(c, member, member->string) : TW_OK;
        if (field->kind == TW_FIELD_OPTIONS)
            rc = check_option(c, member);
        else if (!rc && !cJSON_IsString(member) && !(vars && cJSON_IsNull(member)))
            rc = mistake(c, member, "`%s` needs text", member->string);
        if (rc)
            return rc;
    }
    return TW_OK;
}

static bool is_choice(const char *choices, const char *text)
{
    size_t size = strlen(text);
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (length == size && !strncmp(at, text, size))
            return true;
        at += length;
    }
    return false;
}

static tw_status check_regex(const checker *c, const cJSON *value)
{
    tw_regex *regex = NULL;
    tw_status rc = tw_regex_new(c->op, value->valuestring, 0, &regex);
    tw_regex_free(regex);
    return at_line(c, value, rc);
}

static tw_status check_scalar(const checker *c, const tw_field *field, const cJSON *value)
{
    const char *text = value->valuestring, *key = field->key;
    int64_t ms;
    if (!cJSON_IsString(value))
        return mistake(c, value, "`%s` needs text; put it in quotes if it starts with # { or [",
                       key);
    if (field->kind == TW_FIELD_NAME)
        return check_name(c, value, text);
    if (field->kind == TW_FIELD_REGEX)
        return check_regex(c, value);
    if (field->kind == TW_FIELD_FLAG && !is_flag(text))
        return mistake(c, value, "`%s` is true or false, not \"%s\"", key, text);
    if (field->kind == TW_FIELD_COUNT &&
        (!*text || strlen(text) > 9 || text[strspn(text, "0123456789")]))
        return mistake(c, value, "`%s` is a whole number, not \"%s\"", key, text);
    if (field->kind == TW_FIELD_DURATION && !tw_duration_parse(text, &ms))
        return mistake(c, value, "`%s` is a time such as 500ms or 30s, not \"%s\"", key, text);
    if (field->kind == TW_FIELD_CHOICE && !is_choice(field->choices, text))
        return mistake(c, value, "`%s` is %s, not \"%s\"", key, field->choices, text);
    return TW_OK;
}

static tw_status check_texts(const checker *c, const tw_field *field, const cJSON *list)
{
    const cJSON *item;
    tw_status rc = cJSON_IsArray(list)
                       ? TW_OK
                       : mistake(c, list, "`%s` needs a list, as in [a, b]", field->key);
    cJSON_ArrayForEach(item, list)
        rc = rc ? rc : check_scalar(c, field, item);
    return rc;
}

static tw_status check_field(const checker *c, const tw_field *field, const cJSON *value)
{
    switch (field->kind) {
    case TW_FIELD_ANY:
        return TW_OK;
    case TW_FIELD_TEXTS:
        return check_texts(c, field, value);
    case TW_FIELD_SHAPE:
        return check_shape(c, field->shape, value);
    case TW_FIELD_SHAPE_OR_SHAPES:
        return cJSON_IsArray(value) ? check_list(c, field, value)
                                    : check_shape(c, field->shape, value);
    case TW_FIELD_SHAPES:
    case TW_FIELD_STEPS:
    case TW_FIELD_ACTIONS:
        return check_list(c, field, value);
    case TW_FIELD_PAIRS:
    case TW_FIELD_VARS:
    case TW_FIELD_OPTIONS:
        return check_pairs(c, field, value);
    default:
        return check_scalar(c, field, value);
    }
}

tw_status tw_flow_check(tw_op *op, const tw_registry *registry, const char *path, const cJSON *root,
                        bool trusted)
{
    const checker c = {op, registry, path, trusted};
    if (!cJSON_IsObject(root) || !root->child)
        return mistake(&c, root, "a flow starts with `version: 1` and has a list of `steps`");
    if (tw_flow_count(root, "version", 0) > TW_FLOW_VERSION)
        return mistake(&c, tw_json_get(root, "version"),
                       "this flow has version %s and this tabwright reads version %d; upgrade it",
                       tw_json_string(root, "version", ""), TW_FLOW_VERSION);
    if (!trusted && tw_json_get(root, "serve"))
        return mistake(&c, tw_json_get(root, "serve"),
                       "a flow that the model runs cannot have `serve`");
    if (!tw_json_get(root, "version") && tw_json_get(root, "steps"))
        return mistake(&c, root, "add `version: 1` at the top");
    return check_shape(&c, &tw_shape_flow, root);
}
