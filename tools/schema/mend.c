/* Repairs what models commonly get wrong in a value. Whatever is left is for validation to name. */
#include <stdlib.h>

#include "base/text/str.h"
#include "llm/llm.h"
#include "tools/schema/internal.h"

/* A longer number has lost digits by the time that it is parsed. */
#define MAX_EXACT_NUMBER 1e15

static tw_status mend(tw_schema_walk *walk, const cJSON *schema, cJSON *value);

/* Gives value the content of `replacement`, which is freed, and keeps its key and its place. */
static tw_status become(tw_op *op, cJSON *value, cJSON *replacement)
{
    if (!replacement)
        return tw_op_nomem(op);
    cJSON old = *value;
    value->type = (replacement->type & ~cJSON_StringIsConst) | (old.type & cJSON_StringIsConst);
    value->child = replacement->child;
    value->valuestring = replacement->valuestring;
    value->valuedouble = replacement->valuedouble;
    value->valueint = replacement->valueint;
    replacement->child = old.child;
    replacement->valuestring = old.valuestring;
    cJSON_Delete(replacement);
    return TW_OK;
}

static tw_status fits(tw_schema_walk *walk, const cJSON *schema, const cJSON *value, bool *out)
{
    tw_status rc = tw_schema_match(walk, schema, value);
    *out = !rc;
    return rc == TW_EFAILED ? TW_OK : rc;
}

/* What a string says when it is read as JSON; *out stays NULL if it says nothing. */
static tw_status unquote(tw_op *op, const char *text, cJSON **out)
{
    double number;
    if (tw_str_number(text, &number))
        *out = tw_json("%f", number);
    else if (tw_str_equal_nocase(text, "true") || tw_str_equal_nocase(text, "false"))
        *out = tw_json("%b", tw_str_equal_nocase(text, "true"));
    else
        return tw_llm_unquote(op, text, out);
    return *out ? TW_OK : tw_op_nomem(op);
}

static tw_status mend_type(tw_schema_walk *walk, const cJSON *schema, cJSON *value)
{
    tw_op *op = walk->op;
    static const cJSON string = {.type = cJSON_String}, array = {.type = cJSON_Array};
    if (tw_schema_type_admits(schema, value))
        return TW_OK;
    if (walk->guesses && cJSON_IsNumber(value) && value->valuedouble < MAX_EXACT_NUMBER &&
        value->valuedouble > -MAX_EXACT_NUMBER && tw_schema_type_admits(schema, &string)) {
        char *digits = tw_json_print(value);
        tw_status rc = become(op, value, digits ? tw_json("%s", digits) : NULL);
        free(digits);
        return rc;
    }
    if (!cJSON_IsString(value))
        return TW_OK;
    cJSON *meant = NULL;
    tw_status rc = unquote(op, value->valuestring, &meant);
    if (meant && tw_schema_type_admits(schema, meant))
        return become(op, value, meant);
    /* An element's index, copied with its brackets. */
    if (walk->guesses && meant && cJSON_IsArray(meant) && cJSON_GetArraySize(meant) == 1 &&
        cJSON_IsNumber(meant->child) && tw_schema_type_admits(schema, meant->child))
        rc = become(op, value, cJSON_DetachItemFromArray(meant, 0));
    cJSON_Delete(meant);
    bool is_lone_item = walk->guesses && cJSON_IsString(value) && value->valuestring[0] &&
                        value->valuestring[0] != '[' && tw_schema_type_admits(schema, &array) &&
                        tw_json_is(tw_json_get(schema, "items"), "type", "string");
    return !rc && is_lone_item ? become(op, value, tw_json("[%j]", value)) : rc;
}

static tw_status mend_choice(tw_schema_walk *walk, const cJSON *choices, cJSON *value)
{
    const cJSON *choice;
    double number;
    if (!cJSON_IsString(value) || tw_json_contains(choices, value->valuestring))
        return TW_OK;
    bool is_number = tw_str_number(value->valuestring, &number);
    cJSON_ArrayForEach(choice, choices)
        if ((walk->guesses &&
             tw_str_equal_nocase(cJSON_GetStringValue(choice), value->valuestring)) ||
            (is_number && cJSON_IsNumber(choice) && choice->valuedouble == number))
            return become(walk->op, value, cJSON_Duplicate(choice, true));
    return TW_OK;
}

/* Strict mode makes a model write null for each optional property that it would leave out. */
static tw_status is_forced_null(tw_schema_walk *walk, const cJSON *schema, const cJSON *own,
                                const cJSON *member, bool *out)
{
    *out =
        cJSON_IsNull(member) && !tw_json_contains(tw_json_get(schema, "required"), member->string);
    if (!*out ||
        (walk->omits_nulls && tw_json_get(tw_json_get(schema, "properties"), member->string)))
        return TW_OK;
    bool takes_null;
    tw_status rc = fits(walk, own, member, &takes_null);
    *out = !takes_null;
    return rc;
}

static tw_status mend_children(tw_schema_walk *walk, const cJSON *schema, cJSON *value)
{
    tw_status rc = TW_OK;
    int position = 0;
    for (cJSON *child = value->child, *next; child && !rc; child = next) {
        next = child->next;
        if (cJSON_IsArray(value)) {
            rc = mend(walk, tw_schema_of_item(schema, position++), child);
            continue;
        }
        const cJSON *own = tw_json_get(tw_json_get(schema, "properties"), child->string);
        if (!own && !tw_json_get(schema, "patternProperties"))
            own = tw_json_get(schema, "additionalProperties");
        bool is_forced;
        rc = is_forced_null(walk, schema, own, child, &is_forced);
        if (!rc && is_forced)
            cJSON_Delete(cJSON_DetachItemViaPointer(value, child));
        else if (!rc)
            rc = mend(walk, own, child);
    }
    return rc;
}

/* A value that fits as it is stays. Otherwise the first branch that it can be mended to fit wins,
 * or else the one that it comes nearest to, so that the complaint is about the real mistake. */
static tw_status mend_union(tw_schema_walk *walk, const cJSON *branches, cJSON *value)
{
    const cJSON *branch;
    cJSON *nearest = NULL;
    int closeness = -1;
    bool fitted = false;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(branch, branches)
        if ((rc = fits(walk, branch, value, &fitted)) || fitted)
            return !rc && walk->omits_nulls ? mend(walk, branch, value) : rc;
    cJSON_ArrayForEach(branch, branches) {
        cJSON *copy = cJSON_Duplicate(value, true);
        rc = copy ? mend(walk, branch, copy) : tw_op_nomem(walk->op);
        if (!rc)
            rc = fits(walk, branch, copy, &fitted);
        if (!rc && (fitted || walk->closeness > closeness)) {
            closeness = walk->closeness;
            cJSON_Delete(nearest);
            nearest = copy;
        } else {
            cJSON_Delete(copy);
        }
        if (rc || fitted)
            break;
    }
    if (!rc && nearest)
        return become(walk->op, value, nearest);
    cJSON_Delete(nearest);
    return rc;
}

static tw_status mend(tw_schema_walk *walk, const cJSON *schema, cJSON *value)
{
    if (!cJSON_IsObject(schema))
        return TW_OK;
    tw_status rc = tw_schema_enter(walk);
    if (rc)
        return rc;
    const char *reference = tw_json_string(schema, "$ref", NULL);
    const cJSON *part;
    rc = mend_type(walk, schema, value);
    if (!rc)
        rc = mend_choice(walk, tw_json_get(schema, "enum"), value);
    if (!rc)
        rc = mend_children(walk, schema, value);
    if (!rc && reference)
        rc = mend(walk, tw_schema_resolve(walk->root, reference), value);
    cJSON_ArrayForEach(part, tw_json_get(schema, "allOf"))
        rc = rc ? rc : mend(walk, part, value);
    if (!rc)
        rc = mend_union(walk, tw_json_get(schema, "anyOf"), value);
    if (!rc)
        rc = mend_union(walk, tw_json_get(schema, "oneOf"), value);
    walk->nesting--;
    return rc;
}

static tw_status fill_defaults(tw_op *op, const cJSON *schema, cJSON *value)
{
    const cJSON *property;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(property, tw_json_get(schema, "properties")) {
        const cJSON *fallback = tw_json_get(property, "default");
        if (!rc && fallback && !cJSON_IsNull(fallback) && !tw_json_get(value, property->string))
            rc = tw_json_set(op, value, property->string, cJSON_Duplicate(fallback, true));
    }
    return rc;
}

static tw_status mend_copy(tw_op *op, const cJSON *schema, const char *name, const cJSON *value,
                           bool guesses, cJSON **out)
{
    tw_schema_walk walk = {.op = op, .root = schema, .guesses = guesses};
    cJSON *copy = value ? cJSON_Duplicate(value, true) : cJSON_CreateNull();
    tw_status rc = copy ? mend(&walk, schema, copy) : tw_op_nomem(op);
    tw_buf_clear(&walk.path);
    if (!rc)
        rc = tw_schema_validate(op, schema, name, copy);
    if (!rc && cJSON_IsObject(copy))
        rc = fill_defaults(op, schema, copy);
    *out = rc ? NULL : copy;
    if (rc)
        cJSON_Delete(copy);
    return rc;
}

tw_status tw_schema_mend(tw_op *op, const cJSON *schema, const char *name, const cJSON *value,
                         cJSON **out)
{
    return mend_copy(op, schema, name, value, true, out);
}

tw_status tw_schema_mend_data(tw_op *op, const cJSON *schema, const char *name, const cJSON *value,
                              cJSON **out)
{
    return mend_copy(op, schema, name, value, false, out);
}

tw_status tw_schema_omit_nulls(tw_op *op, const cJSON *schema, const cJSON *value, cJSON **out)
{
    tw_schema_walk walk = {.op = op, .root = schema, .omits_nulls = true};
    cJSON *copy = cJSON_Duplicate(value, true);
    tw_status rc = copy ? mend(&walk, schema, copy) : tw_op_nomem(op);
    tw_buf_clear(&walk.path);
    *out = rc ? NULL : copy;
    if (rc)
        cJSON_Delete(copy);
    return rc;
}
