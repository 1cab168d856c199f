/* The format's tables as JSON Schema, for editors. */
#include <stdio.h>
#include <string.h>

#include "flow/format/format.h"

typedef struct {
    tw_op *op;
    cJSON *definitions;
    tw_status status; /* the first failure */
} builder;

static void put(builder *b, cJSON *object, const char *key, cJSON *value)
{
    if (object && !b->status) {
        b->status = tw_json_set(b->op, object, key, value);
        return;
    }
    cJSON_Delete(value);
    b->status = tw_op_nomem(b->op);
}

static void push(builder *b, cJSON *array, cJSON *value)
{
    if (array && !b->status) {
        b->status = tw_json_push(b->op, array, value);
        return;
    }
    cJSON_Delete(value);
    b->status = tw_op_nomem(b->op);
}

static cJSON *reference(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "#/definitions/%s", name);
    return tw_json("{%s:%s}", "$ref", path);
}

static cJSON *choices_of(builder *b, const char *choices)
{
    cJSON *list = tw_json("[]");
    for (const char *at = choices; *at; at += *at == '|') {
        char word[32];
        int size = (int)strcspn(at, "|");
        snprintf(word, sizeof word, "%.*s", size, at);
        push(b, list, tw_json("%s", word));
        if (size == 1)
            push(b, list, tw_json("%d", word[0] - '0'));
        at += size;
    }
    return tw_json("{enum:%o}", list);
}

static cJSON *shape_reference(builder *b, const tw_shape *shape);

static cJSON *list_of(cJSON *item)
{
    return tw_json("{type:'array', minItems:1, items:%o}", item);
}

static cJSON *field_schema(builder *b, const tw_field *field)
{
    switch (field->kind) {
    case TW_FIELD_ANY:
        return tw_json("{}");
    case TW_FIELD_TEXTS:
        return list_of(reference("text"));
    case TW_FIELD_NAME:
        return reference("name");
    case TW_FIELD_FLAG:
        return tw_json("{type:'boolean'}");
    case TW_FIELD_COUNT:
        return tw_json("{type:'integer', minimum:0}");
    case TW_FIELD_DURATION:
        return tw_json("{type:['string', 'number'], pattern:%s}", "^[0-9.]+ ?(ms|s|m|h|d)?$");
    case TW_FIELD_CHOICE:
        return choices_of(b, field->choices);
    case TW_FIELD_PAIRS:
        return tw_json("{type:'object', additionalProperties:%o}", reference("text"));
    case TW_FIELD_VARS:
        return tw_json("{type:'object', propertyNames:%o,"
                       " additionalProperties:{anyOf:[%o, {type:'null'}]}}",
                       reference("name"), reference("text"));
    case TW_FIELD_OPTIONS:
        return tw_json("{type:'object'}");
    case TW_FIELD_SHAPE:
        return shape_reference(b, field->shape);
    case TW_FIELD_SHAPES:
        return list_of(shape_reference(b, field->shape));
    case TW_FIELD_SHAPE_OR_SHAPES:
        return tw_json("{anyOf:[%o, %o]}", shape_reference(b, field->shape),
                       list_of(reference(field->shape->name)));
    case TW_FIELD_STEPS:
        return list_of(reference("step"));
    case TW_FIELD_ACTIONS:
        return list_of(reference("scripted_action"));
    default:
        return reference("text");
    }
}

static cJSON *new_object(void)
{
    return tw_json("{type:'object', minProperties:1, additionalProperties:false, properties:{},"
                   " required:[]}");
}

static void add_fields(builder *b, cJSON *object, const tw_field *fields)
{
    for (; fields->key; fields++) {
        cJSON *schema = field_schema(b, fields);
        put(b, schema, "description", tw_json("%s", fields->help));
        put(b, tw_json_get(object, "properties"), fields->key, schema);
        if (fields->required)
            push(b, tw_json_get(object, "required"), tw_json("%s", fields->key));
    }
}

static cJSON *shape_schema(builder *b, const tw_shape *shape)
{
    cJSON *object = new_object();
    add_fields(b, object, shape->fields);
    if (shape->takes_flag)
        return tw_json("{anyOf:[{type:'boolean'}, %o]}", object);
    return shape->takes_text ? tw_json("{anyOf:[%o, %o]}", reference("text"), object) : object;
}

static cJSON *shape_reference(builder *b, const tw_shape *shape)
{
    if (!b->status && !tw_json_get(b->definitions, shape->name)) {
        put(b, b->definitions, shape->name, tw_json("{}")); /* it may refer to itself */
        put(b, b->definitions, shape->name, shape_schema(b, shape));
    }
    return reference(shape->name);
}

/* Any parameter may be written as a variable, so only its name is held to. */
static cJSON *action_schema(builder *b, const tw_action *action, const tw_field *beside)
{
    const cJSON *property;
    cJSON *object = new_object(), *inner = tw_json("{}");
    cJSON *properties = tw_json_get(object, "properties");
    cJSON_ArrayForEach(property, tw_json_get(action->schema, "properties")) {
        const char *key = tw_action_key(action, property->string);
        if (key && tw_action_target_param(action, key)) {
            put(b, properties, key, shape_reference(b, &tw_shape_target));
        } else if (key) {
            put(b, properties, key, tw_json("true"));
            put(b, inner, key, tw_json("true"));
        }
    }
    tw_form form = tw_action_form(action);
    put(b, properties, action->name,
        form == TW_FORM_PARAMS
            ? tw_json("{additionalProperties:false, properties:%j}", inner)
            : shape_reference(b, form == TW_FORM_TAB ? &tw_shape_match : &tw_shape_target));
    cJSON_Delete(inner);
    for (; beside->key; beside++)
        put(b, properties, beside->key, field_schema(b, beside));
    push(b, tw_json_get(object, "required"), tw_json("%s", action->name));
    return object;
}

static void define_steps(builder *b, const tw_registry *registry)
{
    cJSON *steps = tw_json("[]"), *scripted = tw_json("[]");
    const tw_action *action;
    for (const tw_shape *shape = tw_shape_steps; shape->name; shape++)
        push(b, steps, shape_schema(b, shape));
    for (size_t i = 0; (action = tw_registry_at(registry, i)); i++) {
        if (!action->traits.ends_run)
            push(b, steps, action_schema(b, action, tw_step_fields));
        push(b, scripted, action_schema(b, action, tw_scripted_fields));
    }
    put(b, b->definitions, "step", tw_json("{anyOf:%o}", steps));
    put(b, b->definitions, "scripted_action", tw_json("{anyOf:%o}", scripted));
}

tw_status tw_flow_schema(tw_op *op, const tw_registry *registry, cJSON **out)
{
    builder b = {op, tw_json("{text:{type:['string', 'number', 'boolean']},"
                             " name:{type:'string', pattern:%s}}",
                             "^[A-Za-z_\\u00aa-\\uffff][A-Za-z0-9_\\u00aa-\\uffff]*$")};
    cJSON *root = shape_schema(&b, &tw_shape_flow);
    put(&b, root, "$schema", tw_json("%s", "http://json-schema.org/draft-07/schema#"));
    put(&b, root, "title", tw_json("'tabwright flow'"));
    define_steps(&b, registry);
    put(&b, root, "definitions", b.definitions);
    if (b.status)
        cJSON_Delete(root);
    *out = b.status ? NULL : root;
    return b.status;
}
