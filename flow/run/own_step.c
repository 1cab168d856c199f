/* Steps of the flow format that are given on their own: by hand, or in a script. */
#include <stdlib.h>

#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/run/run.h"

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

tw_status tw_flow_expect(tw_op *op, tw_session *session, cJSON *condition, int64_t timeout_ms,
                         cJSON *downloads)
{
    tw_flow_state run = {.session = session,
                         .for_model = true,
                         .downloads = downloads,
                         .effect = tw_session_last_effect(session)};
    const cJSON *subject = condition;
    bool holds = false;
    tw_status rc = tw_shape_mend(op, &tw_shape_condition, condition);
    while (tw_json_get(subject, "not"))
        subject = tw_json_get(subject, "not");
    if (!rc && cJSON_IsString(subject) && tw_str_blank(subject->valuestring))
        rc = tw_op_fail(op, TW_EFAILED, "the text to expect is empty");
    if (!rc && !(rc = tw_run_await(op, &run, condition, timeout_ms, true, &holds)) && !holds)
        rc = tw_op_fail(op, TW_EFAILED, "expected %s, but found: %s",
                        tw_json_string(run.details, "expected", ""),
                        tw_json_string(run.details, "actual", ""));
    cJSON_Delete(run.details);
    free(run.home_origin);
    return rc;
}
