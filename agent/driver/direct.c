/* Driving the browser with no model. */
#include "agent/driver/driver.h"
#include "agent/internal.h"
#include "base/text/str.h"

/* Driving begins with an agent's first use, or with the first action after a task or a flow. A look
 * at what those left behind begins nothing. */
tw_status tw_agent_prepare_driving(tw_op *op, tw_agent *agent, bool acts)
{
    tw_status rc = TW_OK;

    if (agent->phase == TW_AGENT_NEW ||
        (acts && agent->phase == TW_AGENT_ENDED && !agent->stepping))
        rc = tw_agent_begin(op, agent, TW_AGENT_DRIVEN, tw_json("{}"));
    if (!rc && !agent->start_page_opened)
        rc = tw_session_open_start_url(op, agent->session);
    agent->driving_failed |= rc != TW_OK;
    return rc;
}

tw_status tw_agent_end_driving(tw_op *op, tw_agent *agent)
{
    tw_result *result = NULL;

    if (agent->phase != TW_AGENT_DRIVEN)
        return TW_OK;
    tw_status rc =
        tw_agent_end(op, agent, tw_json("{success:%b}", !agent->driving_failed), &result);
    tw_result_free(result);
    return rc;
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
    if (!(rc = tw_agent_prepare_driving(op, agent, false)) &&
        !(rc = tw_session_observe(op, agent->session, &page)))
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

/* Later actions that a page change dropped are no failure. */
bool tw_actions_failed(const cJSON *results)
{
    const cJSON *result;

    cJSON_ArrayForEach(result, results)
        if (tw_json_is(result, "status", "failed") ||
            (result == results->child && tw_json_is(result, "status", "skipped")))
            return true;
    return false;
}

tw_status tw_agent_act_json(tw_op *op, tw_agent *agent, const cJSON *actions, cJSON **results)
{
    cJSON *calls = NULL;

    *results = NULL;
    agent = tw_agent_acting(op, agent);
    tw_status rc =
        tw_registry_parse(op, tw_session_registry(agent->session), actions, NULL, &calls);
    if (rc)
        return tw_op_wrap(op, rc == TW_EFAILED ? TW_EUSAGE : rc, "actions");
    if (!(rc = tw_agent_prepare_driving(op, agent, true)))
        rc = tw_multi_act(op, agent->session, calls, results);
    cJSON_Delete(calls);
    agent->driving_failed = rc || tw_actions_failed(*results);
    if (rc) {
        tell_what_ran(op, *results);
        cJSON_Delete(*results);
        *results = NULL;
    }
    return rc;
}

tw_status tw_agent_act(tw_op *op, tw_agent *agent, const char *actions, char **json)
{
    cJSON *given = NULL, *results = NULL;
    tw_status rc = tw_json_parse_text(op, actions ? actions : "", &given);

    *json = NULL;
    if (rc)
        rc = tw_op_wrap(op, rc, "actions");
    else if (!(rc = tw_agent_act_json(op, agent, given, &results)))
        rc = print(op, results, json);
    cJSON_Delete(results);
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
    else if (!(rc = tw_agent_prepare_driving(op, agent, true)) &&
             !(rc = tw_session_context(op, agent->session, &context)) &&
             !(rc = tw_context_cdp(op, context, method, parsed, &result)) &&
             !(rc = tw_session_mask_json(op, agent->session, result)))
        rc = print(op, result, json);
    cJSON_Delete(result);
    cJSON_Delete(parsed);
    return rc;
}
