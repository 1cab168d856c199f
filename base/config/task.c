/* The options that hold for one task. */
#include <stdlib.h>

#include "base/config/layers.h"

static tw_status refuse(tw_op *op, const tw_option *refused)
{
    tw_buf names = {0};
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        for (const tw_option *option = (*group)->options; option->name; option++)
            if (option->per_task)
                tw_buf_printf(&names, "%s--%s", names.size ? ", " : "", option->name);
    tw_op_set_message(op, "--%s holds for the whole agent, so set it there. One task takes %s",
                      refused->name, tw_buf_text(&names));
    tw_buf_clear(&names);
    return TW_EUSAGE;
}

/* Whatever is not text stands for its JSON: a number, a boolean or a schema. */
static tw_status store(tw_op *op, const tw_option *option, const cJSON *value, cJSON *layer)
{
    tw_status rc = TW_OK;
    if (cJSON_IsArray(value)) {
        for (const cJSON *item = value->child; item && !rc; item = item->next)
            rc = store(op, option, item, layer);
        return rc;
    }
    if (cJSON_IsString(value))
        return tw_option_store(op, option, value->valuestring, layer);
    char *text = tw_json_print(value);
    rc = text ? tw_option_store(op, option, text, layer) : tw_op_nomem(op);
    free(text);
    return rc;
}

static tw_status add(tw_op *op, const tw_config *config, const cJSON *value, cJSON *layer)
{
    const tw_option *option;
    tw_status rc = tw_option_require(op, value->string, &option);
    if (rc)
        return rc;
    if (!option->per_task)
        return refuse(op, option);
    const cJSON *own = tw_config_list(config, option->name);
    if (own && (rc = tw_json_set(op, layer, option->name, tw_json("%j", own))))
        return rc;
    return cJSON_IsNull(value) ? TW_OK : store(op, option, value, layer);
}

tw_status tw_config_set_for_task(tw_op *op, tw_config *config, const cJSON *values)
{
    cJSON *before = config->layers[TW_LAYER_TASK], *layer = tw_json("{}");
    if (!layer)
        return tw_op_nomem(op);
    config->layers[TW_LAYER_TASK] = layer;
    tw_status rc = TW_OK;
    for (const cJSON *value = values ? values->child : NULL; value && !rc; value = value->next)
        rc = add(op, config, value, layer);
    config->layers[TW_LAYER_TASK] = rc ? before : layer;
    cJSON_Delete(rc ? layer : before);
    return rc;
}
