#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text/str.h"

cJSON *tw_json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) && key ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static cJSON *step_into(const cJSON *value, const char *step, size_t size)
{
    if (cJSON_IsArray(value))
        return tw_is_digit(*step) ? cJSON_GetArrayItem(value, (int)strtol(step, NULL, 10)) : NULL;
    for (cJSON *member = value->child; member; member = member->next)
        if (member->string && !strncmp(member->string, step, size) && !member->string[size])
            return member;
    return NULL;
}

cJSON *tw_json_at(const cJSON *value, const char *path)
{
    while (value && *path) {
        size_t size = strcspn(path, ".");
        value = step_into(value, path, size);
        path += size + (path[size] == '.');
    }
    return (cJSON *)value;
}

const char *tw_json_string(const cJSON *object, const char *key, const char *fallback)
{
    const cJSON *value = tw_json_get(object, key);
    return cJSON_IsString(value) ? value->valuestring : fallback;
}

double tw_json_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *value = tw_json_get(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : fallback;
}

int64_t tw_json_int64(const cJSON *object, const char *key, int64_t fallback)
{
    const cJSON *value = tw_json_get(object, key);
    if (!cJSON_IsNumber(value))
        return fallback;
    double number = value->valuedouble;
    return number >= 0x1p63 ? INT64_MAX : number > -0x1p63 ? (int64_t)number : INT64_MIN;
}

int tw_json_int(const cJSON *object, const char *key, int fallback)
{
    int64_t number = tw_json_int64(object, key, fallback);
    return number > INT_MAX ? INT_MAX : number < INT_MIN ? INT_MIN : (int)number;
}

bool tw_json_bool(const cJSON *object, const char *key, bool fallback)
{
    const cJSON *value = tw_json_get(object, key);
    return cJSON_IsBool(value) ? cJSON_IsTrue(value) : fallback;
}

bool tw_json_is(const cJSON *object, const char *key, const char *text)
{
    return text && tw_str_equal(tw_json_string(object, key, NULL), text);
}

bool tw_json_contains(const cJSON *array, const char *text)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, array)
        if (cJSON_IsString(item) && tw_str_equal(item->valuestring, text))
            return true;
    return false;
}
