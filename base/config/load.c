/* Options from TABWRIGHT_* variables and from the config file. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/config/layers.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/yaml.h"

enum { MAX_FILE_SIZE = 1 << 20 };

/* A path in the file means the same wherever the command runs. */
static tw_status store_path(tw_op *op, const tw_option *option, const char *text, const char *file,
                            cJSON *values)
{
    const char *home = getenv("HOME");
    bool in_home = home && tw_str_starts(text, "~/");
    char *folder = in_home ? strdup(home) : tw_path_folder(file);
    char *path = folder ? tw_path_join(folder, text + (in_home ? 2 : 0)) : NULL;
    tw_status rc = path ? tw_option_store(op, option, path, values) : tw_op_nomem(op);
    free(path);
    free(folder);
    return rc;
}

static tw_status store_scalar(tw_op *op, const tw_option *option, const cJSON *value,
                              bool is_member, const char *file, cJSON *values)
{
    if (!cJSON_IsString(value))
        return tw_op_fail(op, TW_EUSAGE, "\"%s\" takes %s", option->name,
                          option->repeats ? "a list of plain values" : "one plain value");
    if (option->type == TW_OPTION_PATH && !tw_option_takes_as_flag(option, value->valuestring))
        return store_path(op, option, value->valuestring, file, values);
    if (!is_member)
        return tw_option_store(op, option, value->valuestring, values);
    char *pair = tw_format("%s=%s", value->string, value->valuestring);
    tw_status rc = pair ? tw_option_store(op, option, pair, values) : tw_op_nomem(op);
    free(pair);
    return rc;
}

static tw_status store_entry(tw_op *op, const cJSON *entry, const char *file, cJSON *values)
{
    const tw_option *option;
    tw_status rc = tw_option_require(op, entry->string, &option);
    if (rc)
        return rc;
    /* It reads as "no site", and would mean every site. */
    if (tw_str_equal(option->name, "allow-domain") &&
        (cJSON_IsNull(entry) || (cJSON_IsArray(entry) && !entry->child)))
        return tw_op_fail(op, TW_EUSAGE,
                          "\"allow-domain\" is empty; to allow every site, leave it out");
    if (cJSON_IsNull(entry))
        return TW_OK;
    bool is_pairs = cJSON_IsObject(entry) && option->type == TW_OPTION_PAIR;
    if (!option->repeats || !(cJSON_IsArray(entry) || is_pairs))
        return store_scalar(op, option, entry, false, file, values);
    for (const cJSON *item = entry->child; item && !rc; item = item->next)
        rc = store_scalar(op, option, item, is_pairs, file, values);
    return rc;
}

static tw_status load_file(tw_config *config, const char *path, cJSON *values)
{
    tw_op *op = &config->last_error;
    char real[PATH_MAX];
    char *text;
    cJSON *document = NULL;
    tw_status rc = tw_file_read_text(op, path, MAX_FILE_SIZE, NULL, &text);
    if (!rc)
        rc = tw_yaml_parse(op, path, text, TW_YAML_TEXT_SCALARS, &document);
    if (!rc && !cJSON_IsObject(document) && !cJSON_IsNull(document))
        rc = tw_op_fail(op, TW_EUSAGE, "%s:%d: expected lines such as \"max-steps: 20\"", path,
                        tw_yaml_line(document));
    for (const cJSON *entry = rc ? NULL : document->child; entry && !rc; entry = entry->next)
        if ((rc = store_entry(op, entry, path, values)))
            tw_op_prefix_message(op, "%s:%d", path, tw_yaml_line(entry));
    if (!rc && realpath(path, real))
        rc = tw_json_set(op, config->layers[TW_LAYER_DEFAULTS], "config", tw_json("%s", real));
    cJSON_Delete(document);
    free(text);
    return rc == TW_EIO || rc == TW_ELIMIT ? TW_EUSAGE : rc;
}

static tw_status load_users_file(tw_config *config, cJSON *values)
{
    const char *named = getenv("TABWRIGHT_CONFIG"), *xdg = getenv("XDG_CONFIG_HOME");
    if (!tw_str_blank(named))
        return load_file(config, named, values);
    bool has_xdg = tw_str_starts(xdg, "/");
    const char *root = has_xdg ? xdg : getenv("HOME");
    if (tw_str_blank(root))
        return TW_OK;
    char *path = tw_format("%s%s/tabwright/config.yaml", root, has_xdg ? "" : "/.config");
    tw_status rc = !path                  ? tw_op_nomem(&config->last_error)
                   : tw_file_exists(path) ? load_file(config, path, values)
                                          : TW_OK;
    free(path);
    return rc;
}

/* One value to a line. Domains, which hold no commas, may also have commas between them. */
static tw_status store_list(tw_op *op, const tw_option *option, const char *text, cJSON *values)
{
    const char *separators = option->type == TW_OPTION_DOMAIN ? ",\n" : "\n";
    char *copy = strdup(text), *rest = copy;
    tw_status rc = copy ? TW_OK : tw_op_nomem(op);
    for (char *item; !rc && (item = strsep(&rest, separators));)
        if (*tw_str_trim(item))
            rc = tw_option_store(op, option, item, values);
    free(copy);
    return rc;
}

static tw_status load_variable(tw_op *op, const tw_option *option, cJSON *values)
{
    char variable[80];
    snprintf(variable, sizeof variable, "TABWRIGHT_%s", option->name);
    for (char *at = variable; *at; at++)
        *at = *at == '-' ? '_' : *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at;
    const char *text = getenv(variable);
    if (!text || tw_str_blank(text))
        return TW_OK;
    cJSON_DeleteItemFromObjectCaseSensitive(values, option->name);
    tw_status rc = option->repeats ? store_list(op, option, text, values)
                                   : tw_option_store(op, option, text, values);
    return rc ? tw_op_wrap(op, rc, "%s", variable) : TW_OK;
}

tw_status tw_config_load(tw_config *config, const char *path)
{
    tw_op *op = &config->last_error;
    cJSON *values = cJSON_CreateObject();
    tw_status rc = !values ? tw_op_nomem(op)
                   : path  ? load_file(config, path, values)
                           : load_users_file(config, values);
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        for (const tw_option *option = (*group)->options; option->name && !rc; option++)
            rc = load_variable(op, option, values);
    if (!rc)
        return tw_json_merge(op, config->layers[TW_LAYER_LOADED], values);
    cJSON_Delete(values);
    return rc;
}
