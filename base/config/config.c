#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/config/layers.h"
#include "base/system/file.h"
#include "base/text/str.h"

/* Copies the layers of `from`, or starts with empty ones. */
static tw_config *make_config(const tw_config *from)
{
    tw_config *config = calloc(1, sizeof *config);
    for (int i = 0; config && i < TW_LAYER_COUNT; i++) {
        config->layers[i] = from ? cJSON_Duplicate(from->layers[i], true) : cJSON_CreateObject();
        if (!config->layers[i]) {
            tw_config_free(config);
            return NULL;
        }
    }
    return config;
}

tw_config *tw_config_new(void)
{
    tw_config *config = make_config(NULL);
    for (const tw_option_group *const *group = tw_option_groups; config && *group; group++) {
        if (tw_option_store_defaults(&config->last_error, (*group)->options,
                                     config->layers[TW_LAYER_DEFAULTS])) {
            tw_config_free(config);
            return NULL;
        }
    }
    return config;
}

tw_config *tw_config_copy(const tw_config *config)
{
    return make_config(config);
}

void tw_config_free(tw_config *config)
{
    for (int i = 0; config && i < TW_LAYER_COUNT; i++)
        cJSON_Delete(config->layers[i]);
    free(config);
}

const char *tw_config_message(const tw_config *config)
{
    return config->last_error.message;
}

tw_status tw_option_require(tw_op *op, const char *name, const tw_option **out)
{
    char spelled[64];
    snprintf(spelled, sizeof spelled, "%s", name);
    for (char *at = tw_str_lower(spelled); (at = strchr(at, '_'));)
        *at = '-';
    if ((*out = tw_option_find(spelled)))
        return TW_OK;
    tw_suggestion suggestion = {.word = spelled};
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        for (const tw_option *option = (*group)->options; option->name; option++)
            tw_suggestion_offer(&suggestion, option->name);
    if (suggestion.best)
        return tw_op_fail(op, TW_EUSAGE, "unknown option \"%s\"; did you mean \"%s\"?", name,
                          suggestion.best);
    return tw_op_fail(op, TW_EUSAGE, "unknown option \"%s\"", name);
}

tw_status tw_config_set(tw_config *config, const char *name, const char *value)
{
    tw_op *op = &config->last_error;
    if (!name || !value)
        return tw_op_fail(op, TW_EUSAGE, "an option needs a name and a value");
    const tw_option *option;
    tw_status rc = tw_option_require(op, name, &option);
    return rc ? rc : tw_option_store(op, option, value, config->layers[TW_LAYER_GIVEN]);
}

void tw_config_unset(tw_config *config, const char *name)
{
    for (int i = 0; i < TW_LAYER_DEFAULTS; i++)
        cJSON_DeleteItemFromObjectCaseSensitive(config->layers[i], name);
}

tw_status tw_config_replace(tw_op *op, tw_config *config, const char *name, const char *value)
{
    tw_config_unset(config, name);
    return tw_op_adopt(op, &config->last_error, tw_config_set(config, name, value));
}

static const cJSON *deciding_layer(const tw_config *config, const char *name)
{
    int i = 0;
    while (i < TW_LAYER_DEFAULTS && !tw_json_get(config->layers[i], name))
        i++;
    return config->layers[i];
}

bool tw_config_is_set(const tw_config *config, const char *name)
{
    return deciding_layer(config, name) != config->layers[TW_LAYER_DEFAULTS];
}

bool tw_config_flag(const tw_config *config, const char *name)
{
    return tw_json_bool(deciding_layer(config, name), name, false);
}

const char *tw_config_text(const tw_config *config, const char *name)
{
    const tw_option *option = tw_config_flag(config, name) ? tw_option_find(name) : NULL;
    if (option && option->borrows)
        return tw_config_text(config, option->borrows);
    const char *text = tw_json_string(deciding_layer(config, name), name, "");
    return *text ? text : tw_json_string(config->layers[TW_LAYER_DEFAULTS], name, NULL);
}

int64_t tw_config_integer(const tw_config *config, const char *name)
{
    return tw_json_int64(deciding_layer(config, name), name, 0);
}

double tw_config_number(const tw_config *config, const char *name)
{
    return tw_json_number(deciding_layer(config, name), name, 0);
}

const cJSON *tw_config_list(const tw_config *config, const char *name)
{
    const cJSON *list = tw_json_get(deciding_layer(config, name), name);
    return cJSON_IsArray(list) ? list : NULL;
}

cJSON *tw_config_pairs(const tw_config *config, const char *name)
{
    tw_op op = {0};
    cJSON *pairs = cJSON_CreateObject();
    const cJSON *list = tw_config_list(config, name), *item;
    cJSON_ArrayForEach(item, list) {
        const char *text = item->valuestring;
        size_t size = strcspn(text, "=");
        char *key = strndup(text, size);
        tw_status rc = tw_json_set(&op, pairs, key, cJSON_CreateString(text + size + !!text[size]));
        free(key);
        if (rc) {
            cJSON_Delete(pairs);
            return NULL;
        }
    }
    return pairs;
}

/* value is a string, or an array of them. JSON text in place of a path stays as it is. */
static bool make_absolute(cJSON *value, const char *folder)
{
    for (cJSON *item = value->child; item; item = item->next)
        if (!make_absolute(item, folder))
            return false;
    if (!cJSON_IsString(value) || !*value->valuestring || *value->valuestring == '{')
        return true;
    char *path = tw_path_join(folder, value->valuestring);
    if (path) {
        free(value->valuestring);
        value->valuestring = path;
    }
    return path != NULL;
}

cJSON *tw_config_export(const tw_config *config)
{
    tw_op op = {0};
    char *folder = getcwd(NULL, 0);
    cJSON *values = cJSON_Duplicate(config->layers[TW_LAYER_LOADED], true);
    bool good =
        values &&
        !tw_json_merge(&op, values, cJSON_Duplicate(config->layers[TW_LAYER_GIVEN], true)) &&
        !tw_json_merge(&op, values, cJSON_Duplicate(config->layers[TW_LAYER_TASK], true));
    for (cJSON *value = good ? values->child : NULL, *next; value && good; value = next) {
        next = value->next;
        const tw_option *option = tw_option_find(value->string);
        if (tw_option_withholds(option, value->valuestring))
            cJSON_Delete(cJSON_DetachItemViaPointer(values, value));
        else if (option->type == TW_OPTION_PATH && folder)
            good = make_absolute(value, folder);
    }
    free(folder);
    if (good)
        return values;
    cJSON_Delete(values);
    return NULL;
}

/* Goes through the text that a user would type, so that stored values are checked again. */
static tw_status import_value(tw_op *op, const tw_option *option, const cJSON *value, cJSON *layer)
{
    if (cJSON_IsString(value))
        return tw_option_store(op, option, value->valuestring, layer);
    tw_status rc = TW_OK;
    if (cJSON_IsArray(value)) {
        for (const cJSON *item = value->child; item && !rc; item = item->next)
            rc = import_value(op, option, item, layer);
        return rc;
    }
    tw_buf text = {0};
    tw_json_write(&text, value);
    tw_buf_puts(&text, option->type == TW_OPTION_DURATION ? "ms" : "");
    if (!(rc = tw_buf_check(op, &text)))
        rc = tw_option_store(op, option, text.data, layer);
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_config_import(tw_op *op, tw_config *config, const cJSON *values)
{
    tw_status rc = TW_OK;
    cJSON *loaded = config->layers[TW_LAYER_LOADED];
    for (const cJSON *value = values ? values->child : NULL; value && !rc; value = value->next) {
        const tw_option *option;
        if (!(rc = tw_option_require(op, value->string ? value->string : "", &option))) {
            cJSON_DeleteItemFromObjectCaseSensitive(loaded, option->name);
            rc = import_value(op, option, value, loaded);
        }
    }
    return rc;
}

tw_status tw_config_home_path(tw_op *op, const tw_config *config, const char *name, char **out)
{
    const char *home = tw_config_text(config, "home"), *below = "";
    *out = NULL;
    /* Also for a program that loads no other variable: its state is where the command looks. */
    if (!home && tw_str_blank(home = getenv("TABWRIGHT_HOME"))) {
        below = "/tabwright";
        if (!tw_str_starts(home = getenv("XDG_DATA_HOME"), "/")) {
            below = "/.local/share/tabwright";
            if (tw_str_blank(home = getenv("HOME")))
                return tw_op_fail(op, TW_EIO, "there is no home folder; set TABWRIGHT_HOME");
        }
    }
    *out = tw_format("%s%s%s%s", home, below, *name ? "/" : "", name);
    return *out ? TW_OK : tw_op_nomem(op);
}
