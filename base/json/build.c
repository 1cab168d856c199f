#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/str.h"

/* After a failure the format is still read to its end, so that each %o argument is freed. */
typedef struct {
    const char *at;
    va_list args;
    bool failed;
} builder;

static cJSON *build_value(builder *b);

static void skip(builder *b, const char *characters)
{
    b->at += strspn(b->at, characters);
}

static cJSON *made(builder *b, cJSON *value)
{
    b->failed |= !value;
    return value;
}

/* NULL, with no failure, for an absent %s or %j. */
static cJSON *build_argument(builder *b, char kind)
{
    const void *pointer;
    switch (kind) {
    case 's':
        pointer = va_arg(b->args, const char *);
        return pointer ? made(b, cJSON_CreateString(pointer)) : NULL;
    case 'j':
        pointer = va_arg(b->args, const cJSON *);
        return pointer ? made(b, cJSON_Duplicate(pointer, true)) : NULL;
    case 'o':
        return made(b, va_arg(b->args, cJSON *));
    case 'b':
        return made(b, cJSON_CreateBool(va_arg(b->args, int) != 0));
    case 'd':
        return made(b, cJSON_CreateNumber(va_arg(b->args, int)));
    case 'l':
        return made(b, cJSON_CreateNumber((double)va_arg(b->args, int64_t)));
    case 'z':
        return made(b, cJSON_CreateNumber((double)va_arg(b->args, size_t)));
    case 'f':
        return made(b, cJSON_CreateNumber(va_arg(b->args, double)));
    default:
        return made(b, NULL);
    }
}

/* A new string with a quoted literal, or with a bare word. */
static char *read_word(builder *b, const char *stops)
{
    char quote[2] = {*b->at == '\'' || *b->at == '"' ? *b->at : '\0', '\0'};
    const char *start = b->at + (quote[0] != '\0');
    size_t size = strcspn(start, quote[0] ? quote : stops);
    b->at = start + size + (quote[0] && start[size]);
    char *word = strndup(start, size);
    b->failed |= !word;
    return word;
}

static cJSON *build_literal(builder *b)
{
    bool quoted = *b->at == '\'' || *b->at == '"';
    char *word = read_word(b, ",]} \n");
    cJSON *value = NULL;
    if (word && !quoted && !*word)
        b->at += *b->at != '\0';
    else if (word)
        value = quoted ? cJSON_CreateString(word) : cJSON_Parse(word);
    free(word);
    return made(b, value);
}

static void build_member(builder *b, cJSON *object)
{
    char *word = NULL;
    const char *key;
    if (tw_str_starts(b->at, "%s")) {
        key = va_arg(b->args, const char *);
        b->at += 2;
    } else {
        key = word = read_word(b, ": ");
    }
    skip(b, ": ");
    cJSON *value = build_value(b);
    if (value && !cJSON_AddItemToObject(object, key, value)) {
        cJSON_Delete(value);
        b->failed = true;
    }
    free(word);
}

static cJSON *build_present_value(builder *b)
{
    cJSON *value = build_value(b);
    return value || b->failed ? value : made(b, cJSON_CreateNull());
}

static cJSON *build_container(builder *b, bool is_object)
{
    cJSON *container = made(b, is_object ? cJSON_CreateObject() : cJSON_CreateArray());
    for (b->at++; skip(b, ", \n"), *b->at && *b->at != (is_object ? '}' : ']');) {
        if (is_object) {
            build_member(b, container);
            continue;
        }
        cJSON *item = build_present_value(b);
        if (!cJSON_AddItemToArray(container, item))
            cJSON_Delete(item);
    }
    b->failed |= !*b->at;
    b->at += *b->at != '\0';
    return container;
}

static cJSON *build_value(builder *b)
{
    skip(b, " \n");
    if (*b->at == '{' || *b->at == '[')
        return build_container(b, *b->at == '{');
    if (*b->at != '%' || !b->at[1])
        return build_literal(b);
    b->at += 2;
    return build_argument(b, b->at[-1]);
}

cJSON *tw_json_v(const char *format, va_list args)
{
    builder b = {.at = format};
    va_copy(b.args, args);
    cJSON *value = build_present_value(&b);
    va_end(b.args);
    if (!b.failed)
        return value;
    cJSON_Delete(value);
    return NULL;
}

cJSON *tw_json(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    cJSON *value = tw_json_v(format, args);
    va_end(args);
    return value;
}

static bool rename_item(cJSON *item, const char *key)
{
    char *copy = strdup(key);
    if (!copy)
        return false;
    if (!(item->type & cJSON_StringIsConst))
        free(item->string);
    item->type &= ~cJSON_StringIsConst;
    item->string = copy;
    return true;
}

tw_status tw_json_set(tw_op *op, cJSON *object, const char *key, cJSON *value)
{
    if (!object || !value || !key || !rename_item(value, key)) {
        cJSON_Delete(value);
        return tw_op_nomem(op);
    }
    cJSON *old = tw_json_get(object, value->string);
    if (old)
        cJSON_ReplaceItemViaPointer(object, old, value);
    else
        cJSON_AddItemToArray(object, value);
    return TW_OK;
}

tw_status tw_json_push(tw_op *op, cJSON *array, cJSON *value)
{
    if (cJSON_AddItemToArray(array, value))
        return TW_OK;
    cJSON_Delete(value);
    return tw_op_nomem(op);
}

tw_status tw_json_merge(tw_op *op, cJSON *object, cJSON *members)
{
    tw_status rc = members ? TW_OK : tw_op_nomem(op);
    while (!rc && members->child) {
        cJSON *member = cJSON_DetachItemViaPointer(members, members->child);
        rc = tw_json_set(op, object, member->string, member);
    }
    cJSON_Delete(members);
    return rc;
}

/* A borrowed string is replaced but not freed; `borrowed` is its flag in item->type. */
static tw_status filter_string(tw_op *op, cJSON *item, char **slot, int borrowed,
                               tw_text_filter filter, void *user)
{
    tw_buf out = {0};
    char *changed = NULL;
    tw_status rc =
        filter(user, *slot, &out) ? tw_buf_finish(op, &out, &changed) : tw_buf_check(op, &out);
    tw_buf_clear(&out);
    if (changed) {
        if (!(item->type & borrowed))
            free(*slot);
        item->type &= ~borrowed;
        *slot = changed;
    }
    return rc;
}

tw_status tw_json_filter(tw_op *op, cJSON *value, tw_text_filter filter, void *user)
{
    if (!value || !filter)
        return TW_OK;
    if (cJSON_IsString(value))
        return filter_string(op, value, &value->valuestring, cJSON_IsReference, filter, user);
    tw_status rc = TW_OK;
    for (cJSON *item = value->child; item && !rc; item = item->next) {
        if (cJSON_IsObject(value))
            rc = filter_string(op, item, &item->string, cJSON_StringIsConst, filter, user);
        if (!rc)
            rc = tw_json_filter(op, item, filter, user);
    }
    return rc;
}
