#include <math.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/schema/internal.h"

enum { MAX_NESTING = 800, MAX_VISITS = 5000000, QUOTE_LENGTH = 80, RULE_LENGTH = 400 };

/* How near a value came to a schema before it failed. A wrong constant is most often the tag of
 * another branch. */
enum { NOT_NULL, WRONG_CONSTANT, WRONG_KIND, BROKEN_RULE, LEVELS };

static void quote(tw_buf *out, const cJSON *value, size_t length)
{
    tw_buf whole = {0};
    tw_json_write(&whole, value);
    tw_utf8_shorten(out, tw_buf_text(&whole), length);
    out->failed |= whole.failed;
    tw_buf_clear(&whole);
}

/* "PATH: VALUE COMPLAINT RULE". value and rule may be NULL. */
static tw_status mismatch(tw_schema_walk *walk, int level, const cJSON *value,
                          const char *complaint, const cJSON *rule)
{
    tw_buf text = {0};
    if (walk->path.size)
        tw_buf_printf(&text, value ? "%s: " : "%s ", tw_buf_text(&walk->path));
    if (value) {
        quote(&text, value, QUOTE_LENGTH);
        tw_buf_putc(&text, ' ');
    }
    tw_buf_puts(&text, complaint);
    if (rule) {
        tw_buf_putc(&text, ' ');
        quote(&text, rule, RULE_LENGTH);
    }
    walk->closeness = walk->path_depth * LEVELS + level;
    tw_status rc = text.failed || walk->path.failed
                       ? tw_op_nomem(walk->op)
                       : tw_op_fail(walk->op, TW_EFAILED, "%s", tw_buf_text(&text));
    tw_buf_clear(&text);
    return rc;
}

/* Adds a key, or with NULL a position, to the path. Returns what ascend() takes. */
static size_t descend(tw_schema_walk *walk, const char *key, int position)
{
    size_t mark = walk->path.size;
    if (key)
        tw_buf_printf(&walk->path, "%s%s", mark ? "." : "", key);
    else
        tw_buf_printf(&walk->path, "[%d]", position);
    walk->path_depth++;
    return mark;
}

static tw_status ascend(tw_schema_walk *walk, size_t mark, tw_status rc)
{
    tw_buf_truncate(&walk->path, mark);
    walk->path_depth--;
    return rc;
}

static bool has_type(const cJSON *value, const char *type)
{
    if (cJSON_IsNumber(value))
        return tw_str_equal(type, "number") ||
               (tw_str_equal(type, "integer") && floor(value->valuedouble) == value->valuedouble);
    return tw_str_equal(type, cJSON_IsString(value)   ? "string"
                              : cJSON_IsBool(value)   ? "boolean"
                              : cJSON_IsArray(value)  ? "array"
                              : cJSON_IsObject(value) ? "object"
                                                      : "null");
}

bool tw_schema_type_admits(const cJSON *schema, const cJSON *value)
{
    const cJSON *type = tw_json_get(schema, "type"), *each;
    if (!cJSON_IsArray(type))
        return !type || has_type(value, cJSON_GetStringValue(type));
    cJSON_ArrayForEach(each, type)
        if (has_type(value, cJSON_GetStringValue(each)))
            return true;
    return false;
}

static tw_status match_kind(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    const cJSON *constant = tw_json_get(schema, "const"), *choices = tw_json_get(schema, "enum");
    const cJSON *choice;
    if (!tw_schema_type_admits(schema, value))
        return mismatch(walk, tw_json_is(schema, "type", "null") ? NOT_NULL : WRONG_KIND, value,
                        "is not of type", tw_json_get(schema, "type"));
    if (constant && !cJSON_Compare(constant, value, true))
        return mismatch(walk, WRONG_CONSTANT, value, "must be", constant);
    cJSON_ArrayForEach(choice, choices)
        if (cJSON_Compare(choice, value, true))
            return TW_OK;
    int level = cJSON_GetArraySize(choices) == 1 ? WRONG_CONSTANT : BROKEN_RULE;
    return choices ? mismatch(walk, level, value, "is not one of", choices) : TW_OK;
}

typedef struct {
    const char *keyword;
    int type; /* of the values that it applies to */
    bool is_upper, is_exclusive;
    const char *complaint;
} bound;

static const bound bounds[] = {
    {"minimum", cJSON_Number, false, false, "must be at least"},
    {"maximum", cJSON_Number, true, false, "must be at most"},
    {"exclusiveMinimum", cJSON_Number, false, true, "must be above"},
    {"exclusiveMaximum", cJSON_Number, true, true, "must be below"},
    {"minLength", cJSON_String, false, false, "is too short: the least length is"},
    {"maxLength", cJSON_String, true, false, "is too long: the greatest length is"},
    {"minItems", cJSON_Array, false, false, "has too few items: the least is"},
    {"maxItems", cJSON_Array, true, false, "has too many items: the most is"},
    {"minProperties", cJSON_Object, false, false, "has too few properties: the least is"},
    {"maxProperties", cJSON_Object, true, false, "has too many properties: the most is"},
};

static double measure(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return value->valuedouble;
    return cJSON_IsString(value) ? (double)tw_utf8_length(value->valuestring)
                                 : cJSON_GetArraySize(value);
}

static tw_status match_bounds(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    for (const bound *b = bounds; b < bounds + TW_COUNT(bounds); b++) {
        const cJSON *limit = value->type & b->type ? tw_json_get(schema, b->keyword) : NULL;
        if (b->is_exclusive && cJSON_IsTrue(limit)) /* as draft 4 and OpenAPI 3.0 write it */
            limit = tw_json_get(schema, b->is_upper ? "maximum" : "minimum");
        if (!limit || !cJSON_IsNumber(limit))
            continue;
        double excess = (measure(value) - limit->valuedouble) * (b->is_upper ? 1 : -1);
        if (excess > 0 || (excess == 0 && b->is_exclusive))
            return mismatch(walk, BROKEN_RULE, value, b->complaint, limit);
    }
    return TW_OK;
}

static tw_status match_number(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    double step = tw_json_number(schema, "multipleOf", 0);
    double times = step > 0 ? value->valuedouble / step : 0;
    if (fabs(times - round(times)) <= 1e-9 + fabs(times) * 1e-15)
        return TW_OK;
    return mismatch(walk, BROKEN_RULE, value, "is not a multiple of",
                    tw_json_get(schema, "multipleOf"));
}

static tw_status match_string(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    const char *pattern = tw_json_string(schema, "pattern", NULL), *complaint;
    bool found = true;
    tw_status rc = tw_schema_test_format(walk->op, tw_json_string(schema, "format", ""),
                                         value->valuestring, &complaint);
    if (complaint)
        return mismatch(walk, BROKEN_RULE, value, complaint, NULL);
    if (!rc && pattern)
        rc = tw_schema_test_pattern(walk->op, pattern, value->valuestring, &found);
    if (rc || found)
        return rc;
    return mismatch(walk, BROKEN_RULE, value, "does not match", tw_json_get(schema, "pattern"));
}

const cJSON *tw_schema_of_item(const cJSON *schema, int position)
{
    const cJSON *rest = tw_json_get(schema, "items"), *tuple = tw_json_get(schema, "prefixItems");
    if (cJSON_IsArray(rest)) {
        tuple = rest;
        rest = tw_json_get(schema, "additionalItems");
    }
    const cJSON *own = cJSON_GetArrayItem(tuple, position);
    return own ? own : rest;
}

static tw_status match_unique(tw_schema_walk *walk, const cJSON *array, const cJSON *item)
{
    for (const cJSON *earlier = array->child; earlier != item; earlier = earlier->next) {
        walk->visits++;
        if (cJSON_Compare(earlier, item, true))
            return mismatch(walk, BROKEN_RULE, item, "is repeated; items must be unique", NULL);
    }
    return TW_OK;
}

static tw_status match_array(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    bool unique = tw_json_bool(schema, "uniqueItems", false);
    const cJSON *item, *wanted = tw_json_get(schema, "contains");
    int position = 0;
    cJSON_ArrayForEach(item, value) {
        size_t mark = descend(walk, NULL, position);
        tw_status rc = tw_schema_match(walk, tw_schema_of_item(schema, position++), item);
        if (ascend(walk, mark, rc = !rc && unique ? match_unique(walk, value, item) : rc))
            return rc;
    }
    if (!wanted)
        return TW_OK;
    cJSON_ArrayForEach(item, value) {
        tw_status rc = tw_schema_match(walk, wanted, item);
        if (rc != TW_EFAILED)
            return rc;
    }
    return mismatch(walk, BROKEN_RULE, value, "has no item that fits", wanted);
}

static tw_status refuse_property(tw_schema_walk *walk, const cJSON *properties)
{
    tw_buf text = {0};
    const cJSON *known;
    tw_buf_puts(&text, "is not expected");
    cJSON_ArrayForEach(known, properties)
        tw_buf_printf(&text, known == properties->child ? "; the names are %s" : ", %s",
                      known->string);
    tw_status rc = tw_buf_check(walk->op, &text);
    if (!rc)
        rc = mismatch(walk, BROKEN_RULE, NULL, tw_buf_text(&text), NULL);
    tw_buf_clear(&text);
    return rc;
}

static tw_status match_member(tw_schema_walk *walk, const cJSON *schema, const cJSON *member)
{
    const cJSON *properties = tw_json_get(schema, "properties"), *patterned;
    const cJSON *own = tw_json_get(properties, member->string);
    const cJSON *others = tw_json_get(schema, "additionalProperties");
    const cJSON name = {.type = cJSON_String, .valuestring = member->string};
    bool is_known = own != NULL;
    tw_status rc = tw_schema_match(walk, own, member);
    if (!rc)
        rc = tw_schema_match(walk, tw_json_get(schema, "propertyNames"), &name);
    cJSON_ArrayForEach(patterned, tw_json_get(schema, "patternProperties")) {
        bool found = false;
        if (!rc)
            rc = tw_schema_test_pattern(walk->op, patterned->string, member->string, &found);
        if (!rc && found)
            rc = tw_schema_match(walk, patterned, member);
        is_known |= found;
    }
    if (rc || is_known)
        return rc;
    return cJSON_IsFalse(others) ? refuse_property(walk, properties)
                                 : tw_schema_match(walk, others, member);
}

static tw_status match_required(tw_schema_walk *walk, const cJSON *names, const cJSON *value)
{
    const cJSON *name;
    cJSON_ArrayForEach(name, names) {
        if (!cJSON_IsString(name) || tw_json_get(value, name->valuestring))
            continue;
        size_t mark = descend(walk, name->valuestring, 0);
        return ascend(walk, mark, mismatch(walk, BROKEN_RULE, NULL, "is missing", NULL));
    }
    return TW_OK;
}

/* The members that tell a union's branches apart, or all the others. */
static tw_status match_members(tw_schema_walk *walk, const cJSON *schema, const cJSON *value,
                               bool tags)
{
    const cJSON *member, *properties = tw_json_get(schema, "properties");
    cJSON_ArrayForEach(member, value) {
        const cJSON *own = tw_json_get(properties, member->string);
        if ((tw_json_get(own, "const") || tw_json_get(own, "enum")) != tags)
            continue;
        size_t mark = descend(walk, member->string, 0);
        tw_status rc = ascend(walk, mark, match_member(walk, schema, member));
        if (rc)
            return rc;
    }
    return TW_OK;
}

static tw_status match_object(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    const cJSON *dependents;
    tw_status rc = match_members(walk, schema, value, true);
    if (!rc)
        rc = match_required(walk, tw_json_get(schema, "required"), value);
    cJSON_ArrayForEach(dependents, tw_json_get(schema, "dependentRequired"))
        if (!rc && tw_json_get(value, dependents->string))
            rc = match_required(walk, dependents, value);
    return rc ? rc : match_members(walk, schema, value, false);
}

static tw_status match_union(tw_schema_walk *walk, const cJSON *branches, const cJSON *value,
                             bool exactly_one)
{
    char nearest[TW_MESSAGE_SIZE] = "";
    int matches = 0, closeness = -1;
    const cJSON *branch;
    cJSON_ArrayForEach(branch, branches) {
        tw_status rc = tw_schema_match(walk, branch, value);
        if (rc ? rc != TW_EFAILED : !exactly_one)
            return rc;
        matches += !rc;
        if (rc && walk->closeness > closeness) {
            closeness = walk->closeness;
            memcpy(nearest, walk->op->message, sizeof nearest);
        }
    }
    if (matches > 1)
        return mismatch(walk, BROKEN_RULE, value, "fits more than one of the forms allowed", NULL);
    if (matches || closeness < 0)
        return TW_OK;
    walk->closeness = closeness;
    return tw_op_fail(walk->op, TW_EFAILED, "%s", nearest);
}

static tw_status match_conditions(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    const cJSON *excluded = tw_json_get(schema, "not"), *condition = tw_json_get(schema, "if");
    tw_status rc = excluded ? tw_schema_match(walk, excluded, value) : TW_EFAILED;
    if (rc != TW_EFAILED)
        return rc ? rc : mismatch(walk, BROKEN_RULE, value, "must not fit", excluded);
    if (!condition)
        return TW_OK;
    rc = tw_schema_match(walk, condition, value);
    if (rc && rc != TW_EFAILED)
        return rc;
    return tw_schema_match(walk, tw_json_get(schema, rc ? "else" : "then"), value);
}

static tw_status match_keywords(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    const char *reference = tw_json_string(schema, "$ref", NULL);
    const cJSON *part;
    tw_status rc = match_kind(walk, schema, value);
    if (!rc)
        rc = match_bounds(walk, schema, value);
    if (!rc)
        rc = cJSON_IsNumber(value)   ? match_number(walk, schema, value)
             : cJSON_IsString(value) ? match_string(walk, schema, value)
             : cJSON_IsArray(value)  ? match_array(walk, schema, value)
             : cJSON_IsObject(value) ? match_object(walk, schema, value)
                                     : TW_OK;
    if (!rc && reference)
        rc = tw_schema_match(walk, tw_schema_resolve(walk->root, reference), value);
    cJSON_ArrayForEach(part, tw_json_get(schema, "allOf"))
        rc = rc ? rc : tw_schema_match(walk, part, value);
    if (!rc)
        rc = match_union(walk, tw_json_get(schema, "anyOf"), value, false);
    if (!rc)
        rc = match_union(walk, tw_json_get(schema, "oneOf"), value, true);
    return rc ? rc : match_conditions(walk, schema, value);
}

tw_status tw_schema_enter(tw_schema_walk *walk)
{
    if (walk->nesting >= MAX_NESTING || ++walk->visits > MAX_VISITS)
        return tw_op_fail(walk->op, TW_ELIMIT, "the value is too deep or too large to check");
    walk->nesting++;
    return TW_OK;
}

tw_status tw_schema_match(tw_schema_walk *walk, const cJSON *schema, const cJSON *value)
{
    if (cJSON_IsFalse(schema))
        return mismatch(walk, BROKEN_RULE, value, "is not allowed here", NULL);
    if (!cJSON_IsObject(schema) || (cJSON_IsNull(value) && tw_json_bool(schema, "nullable", false)))
        return TW_OK;
    tw_status rc = tw_schema_enter(walk);
    if (rc)
        return rc;
    rc = match_keywords(walk, schema, value);
    walk->nesting--;
    return rc;
}

tw_status tw_schema_validate(tw_op *op, const cJSON *schema, const char *name, const cJSON *value)
{
    static const cJSON null = {.type = cJSON_NULL};
    tw_schema_walk walk = {.op = op, .root = schema};
    tw_buf_puts(&walk.path, name);
    tw_status rc = tw_schema_match(&walk, schema, value ? value : &null);
    tw_buf_clear(&walk.path);
    return rc;
}
