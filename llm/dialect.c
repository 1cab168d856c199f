#include "llm/dialect.h"

#include <string.h>

#include "base/text/str.h"

/* OpenAI's limits on a strict schema. */
enum { MAX_PROPERTIES = 5000, MAX_LEVELS = 10, MAX_ENUM_VALUES = 1000 };
enum { MAX_GRAMMAR_REPEATS = 100 };

typedef struct {
    tw_op *op;
    tw_dialect dialect;
    bool beyond_strict;
    int properties, enum_values, level;
} writer;

static tw_status convert(writer *w, cJSON *node);

/* words are separated by spaces, with one at each end. */
static bool is_among(const char *word, const char *words)
{
    size_t size = strlen(word);

    for (const char *at = words; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

static bool is_kept(const writer *w, const cJSON *keyword)
{
    const char *name = keyword->string;

    /* Gemini's budget for a schema counts each allowed item. */
    if (!strcmp(name, "maxItems") && w->dialect == TW_DIALECT_GEMINI)
        return false;
    if (!strcmp(name, "maxItems") && w->dialect == TW_DIALECT_GRAMMAR)
        return keyword->valuedouble <= MAX_GRAMMAR_REPEATS;
    return is_among(name, " type description enum properties required additionalProperties items "
                          "prefixItems anyOf $ref $defs minimum maximum minItems maxItems ");
}

static void remove_key(cJSON *node, const char *key)
{
    cJSON_DeleteItemFromObjectCaseSensitive(node, key);
}

static tw_status rename_key(writer *w, cJSON *node, const char *from, const char *to)
{
    if (!tw_json_get(node, from) || tw_json_get(node, to))
        return TW_OK;
    return tw_json_set(w->op, node, to, cJSON_DetachItemFromObjectCaseSensitive(node, from));
}

static bool has_type(const cJSON *node, const char *type)
{
    return tw_json_is(node, "type", type) || tw_json_contains(tw_json_get(node, "type"), type);
}

/* Older drafts' spellings, and those that mean the same as one that every dialect has. */
static tw_status normalise_keywords(writer *w, cJSON *node)
{
    static const char old_defs[] = "#/definitions/";
    const cJSON *all = tw_json_get(node, "allOf");
    const cJSON *constant = tw_json_get(node, "const");
    tw_status rc = TW_OK;

    if (constant) {
        rc = tw_json_set(w->op, node, "enum", tw_json("[%j]", constant));
        remove_key(node, "const");
    }
    if (!rc && cJSON_GetArraySize(all) == 1 && cJSON_IsObject(all->child) &&
        !tw_json_get(node, "properties")) {
        cJSON *only = tw_json("%j", all->child);
        remove_key(node, "allOf");
        return (rc = tw_json_merge(w->op, node, only)) ? rc : normalise_keywords(w, node);
    }
    if (!rc && cJSON_IsArray(tw_json_get(node, "items")))
        rc = rename_key(w, node, "items", "prefixItems");
    if (rc || (rc = rename_key(w, node, "oneOf", "anyOf")) ||
        (rc = rename_key(w, node, "definitions", "$defs")))
        return rc;

    const char *reference = tw_json_string(node, "$ref", "");
    if (tw_str_starts(reference, old_defs)) {
        tw_buf moved = {0};
        tw_buf_printf(&moved, "#/$defs/%s", reference + strlen(old_defs));
        rc = tw_json_set(w->op, node, "$ref", moved.failed ? NULL : tw_json("%s", moved.data));
        tw_buf_clear(&moved);
    }
    return rc;
}

/* Gemini and strict mode want to be told an enum's type. */
static tw_status add_implied_type(writer *w, cJSON *node)
{
    const cJSON *values = tw_json_get(node, "enum"), *value;
    const char *type = tw_json_get(node, "properties") ? "object" : NULL;

    if (tw_json_get(node, "type"))
        return TW_OK;
    cJSON_ArrayForEach(value, values) {
        const char *own = cJSON_IsString(value)   ? "string"
                          : cJSON_IsNumber(value) ? "number"
                          : cJSON_IsBool(value)   ? "boolean"
                                                  : NULL;
        if (!own || (type && strcmp(type, own) != 0))
            return TW_OK;
        type = own;
    }
    return type ? tw_json_set(w->op, node, "type", tw_json("%s", type)) : TW_OK;
}

static bool fits_strict(const cJSON *node)
{
    const cJSON *properties = tw_json_get(node, "properties");
    const cJSON *others = tw_json_get(node, "additionalProperties");
    const cJSON *required = tw_json_get(node, "required"), *name;
    const char *reference = tw_json_string(node, "$ref", NULL);

    if (tw_json_get(node, "allOf") || tw_json_get(node, "prefixItems") ||
        tw_json_get(node, "patternProperties") || tw_json_get(node, "if"))
        return false;
    if (reference)
        return !properties && (!strcmp(reference, "#") || (tw_str_starts(reference, "#/$defs/") &&
                                                           !strchr(reference + 8, '/')));
    if (tw_json_get(node, "anyOf"))
        return !tw_json_get(node, "type");
    cJSON_ArrayForEach(name, required)
        if (!cJSON_IsString(name) || !tw_json_get(properties, name->valuestring))
            return false;
    if (has_type(node, "object") && (others ? !cJSON_IsFalse(others) : !properties))
        return false;
    if (has_type(node, "array") && !tw_json_get(node, "items"))
        return false;
    return tw_json_get(node, "type") != NULL;
}

/* Removes the keywords that the dialect lacks, and describes those that the reply must obey. */
static tw_status trim_keywords(writer *w, cJSON *node)
{
    static const char rules[] =
        " pattern format minLength maxLength maxItems exclusiveMinimum exclusiveMaximum multipleOf "
        "uniqueItems contains not allOf if then else propertyNames patternProperties minProperties "
        "maxProperties dependentRequired ";
    bool is_reference = tw_json_get(node, "$ref"), hinted = false;
    tw_buf text = {0};
    tw_status rc = TW_OK;

    tw_buf_puts(&text, tw_json_string(node, "description", NULL));
    for (cJSON *keyword = node->child, *next; keyword; keyword = next) {
        next = keyword->next;
        if (is_kept(w, keyword) && (!is_reference || keyword->string[0] == '$'))
            continue;
        if (!is_reference && is_among(keyword->string, rules)) {
            tw_buf_printf(&text, "%s(%s: ", text.size ? " " : "", keyword->string);
            tw_json_write(&text, keyword);
            tw_buf_putc(&text, ')');
            hinted = true;
        }
        cJSON_Delete(cJSON_DetachItemViaPointer(node, keyword));
    }
    if (hinted)
        rc = tw_json_set(w->op, node, "description", text.failed ? NULL : tw_json("%s", text.data));
    tw_buf_clear(&text);
    return rc;
}

static bool takes_null(const cJSON *node)
{
    const cJSON *choices = tw_json_get(node, "anyOf"), *choice;

    cJSON_ArrayForEach(choice, choices)
        if (takes_null(choice))
            return true;
    return has_type(node, "null") && !tw_json_get(node, "enum");
}

static tw_status make_nullable(writer *w, cJSON *node)
{
    const char *type = tw_json_string(node, "type", NULL);
    cJSON *choices = tw_json_get(node, "anyOf");

    if (takes_null(node) || !cJSON_IsObject(node))
        return TW_OK;
    if (cJSON_IsArray(choices))
        return tw_json_push(w->op, choices, tw_json("{type:'null'}"));
    if (type && strcmp(type, "object") != 0 && !tw_json_get(node, "enum"))
        return tw_json_set(w->op, node, "type", tw_json("[%s, 'null']", type));

    choices = tw_json("[%j, {type:'null'}]", node);
    cJSON_Delete(node->child);
    node->child = NULL;
    return tw_json_set(w->op, node, "anyOf", choices);
}

static tw_status close_object(writer *w, cJSON *node)
{
    const cJSON *required = tw_json_get(node, "required");
    cJSON *properties = tw_json_get(node, "properties"), *property;
    cJSON *all = cJSON_CreateArray();
    tw_status rc = all ? TW_OK : tw_op_nomem(w->op);

    cJSON_ArrayForEach(property, properties) {
        w->properties++;
        if (!rc && !tw_json_contains(required, property->string))
            rc = make_nullable(w, property);
        if (!rc)
            rc = tw_json_push(w->op, all, tw_json("%s", property->string));
    }
    if (!rc && !properties)
        rc = tw_json_set(w->op, node, "properties", cJSON_CreateObject());
    if (!rc)
        rc = tw_json_merge(w->op, node, tw_json("{required:%j, additionalProperties:false}", all));
    cJSON_Delete(all);
    return rc;
}

static tw_status convert_children(writer *w, cJSON *node)
{
    cJSON *keyword, *child;
    tw_status rc = TW_OK;

    cJSON_ArrayForEach(keyword, node) {
        if (is_among(keyword->string, " properties $defs anyOf prefixItems "))
            cJSON_ArrayForEach(child, keyword)
                rc = rc ? rc : convert(w, child);
        else if (!rc && is_among(keyword->string, " items additionalProperties ") &&
                 !cJSON_IsFalse(keyword))
            rc = convert(w, keyword);
    }
    return rc;
}

static tw_status convert(writer *w, cJSON *node)
{
    tw_status rc;

    if (!cJSON_IsObject(node)) {
        w->beyond_strict = true;
        return TW_OK;
    }
    if ((rc = normalise_keywords(w, node)) || (rc = add_implied_type(w, node)))
        return rc;
    bool is_object = has_type(node, "object") && !tw_json_get(node, "$ref");
    w->level += is_object;
    w->enum_values += cJSON_GetArraySize(tw_json_get(node, "enum"));
    w->beyond_strict |= !fits_strict(node) || w->level > MAX_LEVELS;
    if (w->dialect == TW_DIALECT_GEMINI && has_type(node, "boolean"))
        remove_key(node, "enum"); /* it has enums of strings and numbers only */
    if (!(rc = trim_keywords(w, node)))
        rc = convert_children(w, node);
    w->level -= is_object;
    if (!rc && is_object && w->dialect == TW_DIALECT_STRICT && !w->beyond_strict)
        rc = close_object(w, node);
    return rc;
}

/* An empty `required` says nothing, and Groq refuses one on an object with no properties. */
static void drop_empty_required(cJSON *node)
{
    const cJSON *required = tw_json_get(node, "required");
    cJSON *child;

    if (has_type(node, "object") && cJSON_IsArray(required) && !required->child)
        remove_key(node, "required");
    cJSON_ArrayForEach(child, node)
        drop_empty_required(child);
}

tw_status tw_dialect_write(tw_op *op, tw_dialect dialect, const cJSON *schema, cJSON **out,
                           bool *strict)
{
    writer w = {.op = op, .dialect = dialect};
    cJSON *copy = tw_json("%j", schema);
    tw_status rc = copy ? TW_OK : tw_op_nomem(op);

    *out = NULL;
    *strict = false;
    if (!rc && dialect != TW_DIALECT_PLAIN)
        rc = convert(&w, copy);
    if (!rc && dialect == TW_DIALECT_STRICT) {
        *strict = !w.beyond_strict && tw_json_is(copy, "type", "object") &&
                  w.properties <= MAX_PROPERTIES && w.enum_values <= MAX_ENUM_VALUES;
        if (!*strict) {
            cJSON_Delete(copy);
            return tw_dialect_write(op, TW_DIALECT_PLAIN, schema, out, strict);
        }
    }
    drop_empty_required(copy);
    if (rc)
        cJSON_Delete(copy);
    else
        *out = copy;
    return rc;
}
