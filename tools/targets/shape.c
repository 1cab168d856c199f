#include "tools/targets/shape.h"

#include <string.h>

#include "base/text/str.h"

const tw_field *tw_field_find(const tw_field *fields, const char *key)
{
    for (; fields && fields->key; fields++)
        if (!strcmp(fields->key, key))
            return fields;
    return NULL;
}

int tw_count_keys(const cJSON *value, const char *const *keys)
{
    int count = 0;
    for (; *keys; keys++)
        count += tw_json_get(value, *keys) != NULL;
    return count;
}

int tw_flow_count(const cJSON *object, const char *key, int fallback)
{
    double number;
    if (!tw_str_number(tw_json_string(object, key, ""), &number))
        return tw_json_int(object, key, fallback);
    return number >= 0 && number <= 1e9 ? (int)number : fallback;
}

static tw_status make_text(tw_op *op, cJSON *value)
{
    if (cJSON_IsString(value))
        return TW_OK;
    if (!cJSON_IsNumber(value) && !cJSON_IsBool(value))
        return tw_op_fail(op, TW_EFAILED, "`%s` needs text", value->string ? value->string : "it");
    char *text = tw_json_print(value);
    if (!text)
        return tw_op_nomem(op);
    value->type = cJSON_String;
    value->valuestring = text;
    return TW_OK;
}

static tw_status mend_field(tw_op *op, const tw_field *field, cJSON *value)
{
    cJSON *item;
    tw_status rc = TW_OK;
    if (field->kind == TW_FIELD_PAIRS ||
        (field->kind == TW_FIELD_SHAPE_OR_SHAPES && cJSON_IsArray(value))) {
        if (!value->child || cJSON_IsArray(value) != (field->shape != NULL))
            return tw_op_fail(op, TW_EFAILED, "`%s` is empty or of the wrong kind", field->key);
        cJSON_ArrayForEach(item, value)
            if (!rc)
                rc = field->shape ? tw_shape_mend(op, field->shape, item) : make_text(op, item);
        return rc;
    }
    if (field->shape)
        return tw_shape_mend(op, field->shape, value);
    if ((rc = make_text(op, value)))
        return rc;
    const char *text = value->valuestring;
    if (field->kind == TW_FIELD_FLAG && !tw_str_equal(text, "true") && !tw_str_equal(text, "false"))
        return tw_op_fail(op, TW_EFAILED, "`%s` is true or false", field->key);
    if (field->kind == TW_FIELD_COUNT && (!*text || text[strspn(text, "0123456789")]))
        return tw_op_fail(op, TW_EFAILED, "`%s` is a whole number", field->key);
    return TW_OK;
}

static tw_status refuse_key(tw_op *op, const tw_shape *shape, const char *key)
{
    tw_buf keys = {0};
    for (const tw_field *field = shape->fields; field->key; field++)
        tw_buf_printf(&keys, "%s%s", keys.size ? ", " : "", field->key);
    if (shape == &tw_shape_words)
        tw_op_set_message(
            op, "words are text, {contains: ...} or {matches: ...}, and have no key \"%.60s\"",
            key);
    else
        tw_op_set_message(op, "a %s has no key \"%.60s\"; the keys are %s", shape->name, key,
                          tw_buf_text(&keys));
    tw_buf_clear(&keys);
    return TW_EFAILED;
}

tw_status tw_shape_mend(tw_op *op, const tw_shape *shape, cJSON *value)
{
    cJSON *member;
    if (cJSON_IsString(value) || cJSON_IsNumber(value))
        return make_text(op, value);
    if (!cJSON_IsObject(value) || !value->child)
        return tw_op_fail(op, TW_EFAILED, "expected a %s: text, or keys such as {%s: ...}",
                          shape->name, shape->fields->key);
    tw_status rc = shape == &tw_shape_target ? tw_target_mend_within(op, value) : TW_OK;
    cJSON_ArrayForEach(member, value) {
        const tw_field *field = tw_field_find(shape->fields, member->string);
        if (!rc)
            rc = field ? mend_field(op, field, member) : refuse_key(op, shape, member->string);
    }
    if (rc)
        return rc;
    const char *fault = shape->fault ? shape->fault(value) : NULL;
    return fault ? tw_op_fail(op, TW_EFAILED, "%s", fault) : TW_OK;
}
