/* Driving the browser with no model. */
#include "agent/internal.h"
#include "base/text/str.h"

static tw_status open_start_url(tw_op *op, tw_agent *agent)
{
    return agent->start_page_opened ? TW_OK : tw_session_open_start_url(op, agent->session);
}

static tw_status print(tw_op *op, const cJSON *value, char **json)
{
    *json = tw_json_print(value);
    return *json ? TW_OK : tw_op_nomem(op);
}

tw_status tw_agent_observe(tw_op *op, tw_agent *agent, char **text)
{
    tw_observation page = {0};
    tw_status rc;

    *text = NULL;
    agent = tw_agent_acting(op, agent);
    if (!(rc = open_start_url(op, agent)) && !(rc = tw_session_observe(op, agent->session, &page)))
        rc = tw_str_set(op, text, page.text);
    tw_observation_clear(&page);
    return rc;
}

/* A call that ends early returns no list, yet its caller must know what not to repeat. */
static void tell_what_ran(tw_op *op, const cJSON *results)
{
    tw_buf told = {0};
    const cJSON *result;

    cJSON_ArrayForEach(result, results)
        tw_buf_printf(&told, "%s%s %s", told.size ? ", " : "", tw_json_string(result, "name", ""),
                      tw_json_bool(result, "outcome_unknown", false)
                          ? "with unknown outcome"
                          : tw_json_string(result, "status", ""));
    if (told.size)
        tw_op_set_message(op, "%s (%s)", op->message, tw_buf_text(&told));
    tw_buf_clear(&told);
}

tw_status tw_agent_act(tw_op *op, tw_agent *agent, const char *actions, char **json)
{
    cJSON *given = NULL, *calls = NULL, *results = NULL;
    tw_status rc;

    *json = NULL;
    agent = tw_agent_acting(op, agent);
    if ((rc = tw_json_parse_text(op, actions ? actions : "", &given)) ||
        (rc = tw_registry_parse(op, tw_session_registry(agent->session), given, NULL, &calls)))
        rc = tw_op_wrap(op, rc == TW_EFAILED ? TW_EUSAGE : rc, "actions");
    else if (!(rc = open_start_url(op, agent)) &&
             !(rc = tw_multi_act(op, agent->session, calls, &results)))
        rc = print(op, results, json);
    if (rc)
        tell_what_ran(op, results);
    cJSON_Delete(results);
    cJSON_Delete(calls);
    cJSON_Delete(given);
    return rc;
}

tw_status tw_agent_cdp(tw_op *op, tw_agent *agent, const char *method, const char *params,
                       char **json)
{
    cJSON *parsed = NULL, *result = NULL;
    tw_context *context;
    tw_status rc;

    *json = NULL;
    agent = tw_agent_acting(op, agent);
    if (tw_str_blank(method))
        return tw_op_fail(op, TW_EUSAGE, "no CDP method was given, such as Page.reload");
    if (params && (rc = tw_json_parse_text(op, params, &parsed)))
        return tw_op_wrap(op, rc, "parameters of %s", method);
    if (parsed && !cJSON_IsObject(parsed))
        rc = tw_op_fail(op, TW_EUSAGE, "the parameters of %s must be a JSON object", method);
    else if (!(rc = open_start_url(op, agent)) &&
             !(rc = tw_session_context(op, agent->session, &context)) &&
             !(rc = tw_context_cdp(op, context, method, parsed, &result)) &&
             !(rc = tw_session_mask_json(op, agent->session, result)))
        rc = print(op, result, json);
    cJSON_Delete(result);
    cJSON_Delete(parsed);
    return rc;
}
