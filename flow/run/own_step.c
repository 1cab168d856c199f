/* A step of the flow format, given by hand as if it were an action. */
#include <stdlib.h>

#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"
#include "flow/record/recorder.h"

tw_status tw_flow_own_step(tw_op *op, const tw_action *action, const cJSON *params, cJSON **out)
{
    const char *first = action->parameters->name, *text = tw_json_string(params, first, "");
    cJSON *value = NULL;
    tw_status rc =
        *text == '{' ? tw_yaml_parse(op, first, text, TW_YAML_TEXT_SCALARS, &value) : TW_OK;
    *out = rc ? NULL : tw_json("{%s:%o}", action->name, value ? value : tw_json("%s", text));
    if (!rc)
        rc = *out ? tw_json_merge(op, *out, tw_json("%j", params)) : tw_op_nomem(op);
    cJSON_DeleteItemFromObjectCaseSensitive(*out, first);
    return rc == TW_EUSAGE ? TW_EFAILED : rc;
}

static bool escape_variables(void *user, const char *text, tw_buf *out)
{
    (void)user;
    tw_parameterise(out, text, false, NULL, NULL);
    return true;
}

/* Goes through the text of a flow, so that the step is checked as a written one is. */
static tw_status read_flow(tw_op *op, tw_session *session, cJSON *step, tw_flow *flow)
{
    tw_buf text = {0};
    tw_status rc = tw_json_filter(op, step, escape_variables, NULL);
    tw_buf_printf(&text, "{version: %d, steps: [", TW_FLOW_VERSION);
    tw_json_write(&text, step);
    tw_buf_puts(&text, "]}");
    if (!rc && !(rc = tw_buf_finish(op, &text, &flow->text)) &&
        !(rc = tw_str_set(op, &flow->path, step->child->string)) &&
        !(rc = tw_yaml_parse(op, flow->path, flow->text, TW_YAML_TEXT_SCALARS, &flow->root)))
        rc = tw_flow_check(op, tw_session_registry(session), flow->path, flow->root, true);
    tw_buf_clear(&text);
    return rc;
}

static tw_status explain(tw_op *op, const cJSON *failure)
{
    const char *expected = tw_json_string(failure, "expected", NULL);
    if (!expected)
        return tw_op_fail(op, TW_EFAILED, "%s", tw_json_string(failure, "text", "it failed"));
    return tw_op_fail(op, TW_EFAILED, "expected %s, but found: %s", expected,
                      tw_json_string(failure, "actual", ""));
}

tw_status tw_flow_run_own_step(tw_op *op, tw_session *session, const tw_action *action,
                               const cJSON *params)
{
    tw_flow *flow = calloc(1, sizeof *flow);
    cJSON *step = NULL, *result = NULL;
    tw_context *context;
    tw_buf url = {0};
    tw_status rc = flow ? tw_flow_own_step(op, action, params, &step) : tw_op_nomem(op);
    if (!rc && !(rc = read_flow(op, session, step, flow)) &&
        !(rc = tw_session_context(op, session, &context))) {
        tw_context_url(context, &url);
        const char *base = tw_str_starts(tw_buf_text(&url), "http") ? url.data : NULL;
        rc = tw_flow_run(op, flow, session,
                         &(tw_flow_options){.url = base, .nested = true, .stays = true}, &result);
    }
    if (!rc && !tw_json_bool(result, "success", false))
        rc = explain(op, tw_json_get(result, "failure"));
    cJSON_Delete(result);
    cJSON_Delete(step);
    tw_buf_clear(&url);
    tw_flow_free(flow);
    return rc == TW_EUSAGE ? TW_EFAILED : rc;
}
