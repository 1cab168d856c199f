/* Work on a schema itself: following, checking and moving its references. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "tools/schema/internal.h"

enum { MAX_REFERENCE_CHAIN = 64, MAX_CHAIN_VISITS = 1000000 };

static bool is_listed(const char *const *words, const char *word)
{
    while (*words && !tw_str_equal(*words, word))
        words++;
    return *words != NULL;
}

typedef tw_status (*visitor)(tw_op *op, void *user, cJSON *schema);

/* Visits schema and then each schema inside it, but no data such as a default. */
static tw_status visit_all(tw_op *op, cJSON *schema, visitor visit, void *user)
{
    static const char *const single[] = {"items",
                                         "additionalItems",
                                         "additionalProperties",
                                         "contains",
                                         "propertyNames",
                                         "not",
                                         "if",
                                         "then",
                                         "else",
                                         NULL};
    static const char *const several[] = {
        "properties", "patternProperties", "$defs", "definitions", "anyOf", "oneOf",
        "allOf",      "prefixItems",       "items", NULL};
    if (!cJSON_IsObject(schema))
        return TW_OK;
    tw_status rc = visit(op, user, schema);
    for (cJSON *keyword = schema->child; keyword && !rc; keyword = keyword->next) {
        if (cJSON_IsObject(keyword) && is_listed(single, keyword->string))
            rc = visit_all(op, keyword, visit, user);
        else if (is_listed(several, keyword->string))
            for (cJSON *inner = keyword->child; inner && !rc; inner = inner->next)
                rc = visit_all(op, inner, visit, user);
    }
    return rc;
}

/* Decodes one segment of a JSON pointer in a URL's fragment, and returns what follows it. */
static const char *read_segment(const char *at, char *key, size_t size)
{
    size_t length = 0;
    while (*at && *at != '/' && length + 1 < size) {
        if (at[0] == '~' && (at[1] == '0' || at[1] == '1')) {
            key[length++] = at[1] == '0' ? '~' : '/';
            at += 2;
        } else if (at[0] == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2) {
            key[length++] = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
            at += 3;
        } else {
            key[length++] = *at++;
        }
    }
    key[length] = 0;
    return at;
}

const cJSON *tw_schema_resolve(const cJSON *root, const char *reference)
{
    if (reference[0] != '#')
        return NULL;
    const char *at = reference + 1;
    while (root && *at == '/') {
        char key[256];
        at = read_segment(at + 1, key, sizeof key);
        root = cJSON_IsArray(root) ? tw_json_at(root, key) : tw_json_get(root, key);
    }
    return *at ? NULL : root;
}

typedef struct {
    const cJSON *root;
    long visits;
} checking;

/* Whether references lead round in a circle without passing into a property or an item. */
static bool is_circular(checking *check, const cJSON *schema, int depth)
{
    static const char *const combiners[] = {"anyOf", "oneOf", "allOf"};
    const char *reference = tw_json_string(schema, "$ref", NULL);
    const cJSON *part;
    if (depth > MAX_REFERENCE_CHAIN || ++check->visits > MAX_CHAIN_VISITS)
        return true;
    for (size_t i = 0; i < TW_COUNT(combiners); i++)
        cJSON_ArrayForEach(part, tw_json_get(schema, combiners[i]))
            if (is_circular(check, part, depth + 1))
                return true;
    return reference && is_circular(check, tw_schema_resolve(check->root, reference), depth + 1);
}

static tw_status check_type(tw_op *op, const cJSON *type)
{
    static const char *const types[] = {"string", "number", "integer", "boolean",
                                        "object", "array",  "null",    NULL};
    if (is_listed(types, cJSON_GetStringValue(type)))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "\"%s\" is no type; use string, number, integer, boolean, object, array or "
                      "null",
                      cJSON_IsString(type) ? type->valuestring : "type");
}

static tw_status check_shapes(tw_op *op, const cJSON *schema)
{
    static const char *const lists[] = {"required", "enum",        "anyOf", "oneOf",
                                        "allOf",    "prefixItems", NULL};
    static const char *const maps[] = {"properties", "patternProperties", "dependentRequired",
                                       "$defs",      "definitions",       NULL};
    const cJSON *keyword, *property;
    cJSON_ArrayForEach(keyword, schema) {
        if (is_listed(lists, keyword->string) && !cJSON_IsArray(keyword))
            return tw_op_fail(op, TW_EUSAGE, "\"%s\" must be a list", keyword->string);
        if (is_listed(maps, keyword->string) && !cJSON_IsObject(keyword))
            return tw_op_fail(op, TW_EUSAGE, "\"%s\" must be an object", keyword->string);
    }
    cJSON_ArrayForEach(property, tw_json_get(schema, "properties"))
        if (!cJSON_IsObject(property) && !cJSON_IsBool(property))
            return tw_op_fail(op, TW_EUSAGE,
                              "property \"%s\" needs a schema, such as {\"type\": \"string\"}",
                              property->string);
    return TW_OK;
}

static tw_status check_one(tw_op *op, void *user, cJSON *schema)
{
    checking *check = user;
    const char *reference = tw_json_string(schema, "$ref", NULL);
    const char *pattern = tw_json_string(schema, "pattern", NULL);
    const cJSON *type = tw_json_get(schema, "type"), *each;
    bool found;
    if (reference && !tw_schema_resolve(check->root, reference))
        return tw_op_fail(op, TW_EUSAGE, "$ref \"%s\" leads to nothing in this schema", reference);
    if (reference && is_circular(check, schema, 0))
        return tw_op_fail(op, TW_EUSAGE, "$ref \"%s\" leads round in a circle", reference);
    tw_status rc = check_shapes(op, schema);
    if (!rc && type && !cJSON_IsArray(type))
        rc = check_type(op, type);
    cJSON_ArrayForEach(each, type)
        rc = rc ? rc : check_type(op, each);
    cJSON_ArrayForEach(each, tw_json_get(schema, "patternProperties"))
        rc = rc ? rc : tw_schema_test_pattern(op, each->string, "", &found);
    return rc || !pattern ? rc : tw_schema_test_pattern(op, pattern, "", &found);
}

tw_status tw_schema_check(tw_op *op, const cJSON *schema)
{
    if (!cJSON_IsObject(schema))
        return tw_op_fail(op, TW_EUSAGE, "a JSON Schema must be an object");
    return visit_all(op, (cJSON *)schema, check_one, &(checking){.root = schema});
}

typedef struct {
    const cJSON *root;
    const char *prefix;
    cJSON *defs;
    cJSON *moved; /* {old reference: new reference} */
} hoisting;

static tw_status copy_bare(tw_op *op, const cJSON *schema, cJSON **out)
{
    static const char *const root_only[] = {"$defs", "definitions", "$schema", "$id"};
    if (!(*out = cJSON_Duplicate(schema, true)))
        return tw_op_nomem(op);
    for (size_t i = 0; i < TW_COUNT(root_only); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(*out, root_only[i]);
    return TW_OK;
}

static void name_definition(tw_buf *name, const hoisting *hoist, const char *reference)
{
    const char *slash = strrchr(reference, '/');
    tw_buf_puts(name, hoist->prefix);
    for (const char *c = slash && slash[1] ? slash + 1 : "Root"; *c; c++)
        tw_buf_putc(name, tw_is_alpha(*c) || tw_is_digit(*c) ? *c : '_');
    while (!name->failed && tw_json_get(hoist->defs, tw_buf_text(name)))
        tw_buf_putc(name, '_');
}

/* Copies what the reference leads to into defs, with its own references as they were. */
static tw_status define(tw_op *op, hoisting *hoist, const char *reference)
{
    const cJSON *target = tw_schema_resolve(hoist->root, reference);
    if (!target)
        return tw_op_fail(op, TW_EUSAGE, "$ref \"%s\" leads to nothing in this schema", reference);
    tw_buf name = {0};
    cJSON *copy = NULL;
    name_definition(&name, hoist, reference);
    char *pointer = tw_format("#/$defs/%s", tw_buf_text(&name));
    tw_status rc = pointer && !name.failed ? copy_bare(op, target, &copy) : tw_op_nomem(op);
    if (!rc)
        rc = tw_json_set(op, hoist->defs, tw_buf_text(&name), copy);
    if (!rc)
        rc = tw_json_set(op, hoist->moved, reference, tw_json("%s", pointer));
    free(pointer);
    tw_buf_clear(&name);
    return rc;
}

static tw_status redirect(tw_op *op, void *user, cJSON *schema)
{
    hoisting *hoist = user;
    const char *reference = tw_json_string(schema, "$ref", NULL);
    if (!reference)
        return TW_OK;
    tw_status rc = tw_json_get(hoist->moved, reference) ? TW_OK : define(op, hoist, reference);
    return rc ? rc
              : tw_json_set(op, schema, "$ref",
                            tw_json("%j", tw_json_get(hoist->moved, reference)));
}

tw_status tw_schema_hoist(tw_op *op, const cJSON *schema, const char *prefix, cJSON *defs,
                          cJSON **out)
{
    hoisting hoist = {schema, prefix, defs, cJSON_CreateObject()};
    int earlier = cJSON_GetArraySize(defs);
    *out = NULL;
    tw_status rc = hoist.moved ? copy_bare(op, schema, out) : tw_op_nomem(op);
    if (!rc)
        rc = visit_all(op, *out, redirect, &hoist);
    /* The list grows as it is walked, until every definition in use is in it. */
    for (cJSON *added = cJSON_GetArrayItem(defs, earlier); added && !rc; added = added->next)
        rc = visit_all(op, added, redirect, &hoist);
    cJSON_Delete(hoist.moved);
    if (rc) {
        cJSON_Delete(*out);
        *out = NULL;
    }
    return rc;
}

tw_status tw_schema_lift_defs(tw_op *op, cJSON *root, cJSON *part)
{
    cJSON *defs = cJSON_DetachItemFromObjectCaseSensitive(part, "$defs");
    cJSON *existing = tw_json_get(root, "$defs");
    if (!defs)
        return TW_OK;
    return existing ? tw_json_merge(op, existing, defs) : tw_json_set(op, root, "$defs", defs);
}
