/* A flow's `answer`, with today's values in it. */
#include <string.h>

#include "base/yaml.h"
#include "flow/run/run.h"

/* Text that is one variable and nothing else takes that variable's type. */
static tw_status fill_in(tw_op *op, tw_flow_state *run, const cJSON *template, cJSON **out)
{
    const cJSON *member;
    tw_reference reference;
    const char *text = cJSON_GetStringValue(template);
    if (text) {
        bool is_one = tw_reference_at(text, &reference) && !*reference.end;
        const cJSON *value = is_one ? tw_json_get(run->values, reference.name) : NULL;
        cJSON *plain = value ? NULL : tw_json("%s", text); /* a key must not make it an address */
        tw_status rc = plain ? tw_run_expand(op, run, plain, false, out)
                       : value && (*out = tw_json("%j", value)) ? TW_OK
                                                                : tw_op_nomem(op);
        cJSON_Delete(plain);
        return rc;
    }
    tw_status rc = (*out = cJSON_Duplicate(template, false)) ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(member, template) {
        cJSON *filled = NULL;
        if (!rc && (rc = fill_in(op, run, member, &filled)))
            cJSON_Delete(filled);
        else if (!rc)
            rc = member->string ? tw_json_set(op, *out, member->string, filled)
                                : tw_json_push(op, *out, filled);
    }
    return rc;
}

tw_status tw_run_answer(tw_op *op, tw_flow_state *run)
{
    cJSON *typed = NULL;
    if (run->answered || !tw_json_get(run->main->root, "answer"))
        return TW_OK;
    /* A flow is read with every scalar as text, but data has numbers and booleans. */
    tw_status rc = tw_yaml_parse(op, run->main->path, run->main->text, 0, &typed);
    cJSON_Delete(run->answer);
    run->answer = NULL;
    if (!rc)
        rc = fill_in(op, run, tw_json_get(typed, "answer"), &run->answer);
    cJSON_Delete(typed);
    return rc;
}

void tw_run_write_name(tw_flow_state *run, tw_buf *out)
{
    cJSON *name = tw_json("%s", tw_flow_name(run->flow)), *filled = NULL;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    /* A name that was written by hand may have a dollar sign that means nothing. */
    if (name && !tw_run_expand(&op, run, name, false, &filled))
        tw_buf_puts(out, filled->valuestring);
    else
        tw_buf_puts(out, tw_flow_name(run->flow));
    if (out->size > 1 && out->data[out->size - 1] == '.' && out->data[out->size - 2] != '.')
        tw_buf_truncate(out, out->size - 1);
    cJSON_Delete(filled);
    cJSON_Delete(name);
}
