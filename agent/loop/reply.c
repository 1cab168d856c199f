#include "agent/loop/reply.h"

#include <string.h>

#include "base/text/str.h"
#include "tools/schema/schema.h"

enum { MAX_PLAN_ITEMS = 100 };

typedef enum { FIELD_TEXT, FIELD_POSITION, FIELD_PLAN } field_type;

enum {
    THINKING = 1 << TW_MODE_THINKING,
    FULL = THINKING | 1 << TW_MODE_NO_THINKING,
    EVERY = FULL | 1 << TW_MODE_FLASH
};

typedef struct {
    const char *name;
    field_type type;
    unsigned modes;
    const char *description;
} field;

/* In the order in which the model writes them; "action" follows. */
static const field reply_fields[] = {
    {"thinking", FIELD_TEXT, THINKING, "brief reasoning"},
    {"evaluation_previous_goal", FIELD_TEXT, FULL,
     "whether the page shows that the last step worked"},
    {"memory", FIELD_TEXT, EVERY, "progress, and exact facts that you will need"},
    {"next_goal", FIELD_TEXT, FULL, "one sentence"},
    {"current_plan_item", FIELD_POSITION, FULL, "from 0, or null"},
    {"plan_update", FIELD_PLAN, FULL, "a new plan for a long task, or null"},
};

static bool in_mode(const field *f, tw_output_mode mode)
{
    return f->modes & (1U << mode);
}

static cJSON *field_schema(const field *f)
{
    if (f->type == FIELD_PLAN)
        return tw_json("{type:'array', items:{type:'string'}}");
    return tw_json("{type:%s}", f->type == FIELD_TEXT ? "string" : "integer");
}

static tw_status add_property(tw_op *op, cJSON *schema, const char *name, cJSON *property,
                              bool required)
{
    tw_status rc = tw_json_set(op, tw_json_get(schema, "properties"), name, property);

    if (rc || !required)
        return rc;
    return tw_json_push(op, tw_json_get(schema, "required"), tw_json("%s", name));
}

tw_status tw_reply_schema(tw_op *op, tw_output_mode mode, const tw_registry *registry,
                          const char *only, cJSON **out)
{
    cJSON *action = NULL;
    cJSON *schema =
        tw_json("{type:'object', properties:{}, required:[], additionalProperties:false}");
    tw_status rc = schema ? TW_OK : tw_op_nomem(op);

    for (const field *f = reply_fields; f < reply_fields + TW_COUNT(reply_fields) && !rc; f++)
        if (in_mode(f, mode))
            rc = add_property(op, schema, f->name, field_schema(f), f->type == FIELD_TEXT);
    if (!rc && !(rc = tw_registry_schema(op, registry, only, &action)) &&
        !(rc = tw_schema_lift_defs(op, schema, action)))
        rc = add_property(op, schema, "action",
                          tw_json("{type:'array', items:%j, minItems:1}", action), true);
    cJSON_Delete(action);
    if (rc)
        cJSON_Delete(schema);
    *out = rc ? NULL : schema;
    return rc;
}

void tw_reply_describe(tw_output_mode mode, tw_buf *out)
{
    for (const field *f = reply_fields; f < reply_fields + TW_COUNT(reply_fields); f++)
        if (in_mode(f, mode))
            tw_buf_printf(out, "\"%s\": %s\n", f->name, f->description);
    tw_buf_puts(out, "\"action\": a list of one or more actions, each {\"NAME\": {parameters}}");
}

static tw_status read_field(tw_op *op, const field *f, const cJSON *given, cJSON **out)
{
    if (f->type == FIELD_TEXT) {
        /* Notes in another shape, such as a list, are still notes. */
        char *printed = cJSON_IsString(given) ? NULL : tw_json_print(given);
        const char *text = cJSON_IsString(given) ? given->valuestring : printed;
        *out = text ? tw_json("%s", text) : NULL;
        tw_string_free(printed);
        return *out ? TW_OK : tw_op_nomem(op);
    }
    cJSON *schema = field_schema(f);
    tw_status rc = schema ? tw_schema_mend(op, schema, f->name, given, out) : tw_op_nomem(op);
    cJSON_Delete(schema);
    if (!rc && cJSON_GetArraySize(*out) > MAX_PLAN_ITEMS) {
        cJSON_Delete(*out);
        return tw_op_fail(op, TW_EFAILED, "%s: at most %d items", f->name, MAX_PLAN_ITEMS);
    }
    return rc;
}

static bool is_absent(const cJSON *value)
{
    if (cJSON_IsString(value))
        return tw_str_blank(value->valuestring) || tw_str_equal_nocase(value->valuestring, "null");
    return !value || cJSON_IsNull(value);
}

static tw_status read_fields(tw_op *op, tw_output_mode mode, const cJSON *object, cJSON *fields)
{
    tw_status rc = TW_OK;

    for (const field *f = reply_fields; f < reply_fields + TW_COUNT(reply_fields) && !rc; f++) {
        const cJSON *given = tw_json_get(object, f->name);
        cJSON *value = NULL;
        if (in_mode(f, mode) && !is_absent(given) && !(rc = read_field(op, f, given, &value)))
            rc = tw_json_set(op, fields, f->name, value);
    }
    return rc;
}

static tw_status read_actions(tw_op *op, const tw_registry *registry, const char *only,
                              const cJSON *object, cJSON *fields, cJSON **calls)
{
    const cJSON *given = tw_json_get(object, "action");
    const cJSON *call;
    tw_status rc;

    if (is_absent(given))
        return tw_op_fail(op, TW_EFAILED,
                          "\"action\" is missing. It must be a list of one or more actions.");
    if ((rc = tw_registry_parse(op, registry, given, only, calls)))
        return rc;
    if (!(*calls)->child)
        return tw_op_fail(op, TW_EFAILED, "\"action\" is empty. Give at least one action.");
    rc = tw_json_set(op, fields, "action", tw_json("[]"));
    cJSON_ArrayForEach(call, *calls)
        if (!rc)
            rc = tw_json_push(
                op, tw_json_get(fields, "action"),
                tw_json("{%s:%j}", tw_json_string(call, "name", ""), tw_json_get(call, "params")));
    return rc;
}

static tw_status check_finish(tw_op *op, const tw_llm_reply *reply)
{
    switch (reply->finish) {
    case TW_FINISH_TRUNCATED:
        return tw_op_fail(op, TW_EFAILED,
                          "The reply was cut off at the output limit. Write a shorter one.");
    case TW_FINISH_EMPTY:
        return tw_op_fail(op, TW_EFAILED, "The reply was empty. Answer with one JSON object.");
    default:
        return TW_OK;
    }
}

tw_status tw_reply_read(tw_op *op, tw_output_mode mode, const tw_registry *registry,
                        const char *only, const tw_llm_reply *reply, cJSON **fields, cJSON **calls)
{
    cJSON *object = NULL;
    tw_status rc;

    *calls = NULL;
    if (!(*fields = tw_json("{}")))
        return tw_op_nomem(op);
    if ((rc = check_finish(op, reply)) || (rc = tw_llm_unwrap(op, reply->text, &object)) ||
        (rc = read_fields(op, mode, object, *fields)) ||
        (rc = read_actions(op, registry, only, object, *fields, calls))) {
        cJSON_Delete(*fields);
        cJSON_Delete(*calls);
        *fields = *calls = NULL;
    }
    cJSON_Delete(object);
    /* Whatever is wrong with a reply, even its size or depth, is the model's to mend. */
    return rc == TW_ELIMIT || rc == TW_EUSAGE ? TW_EFAILED : rc;
}
