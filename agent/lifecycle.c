/* The begin and the end of every task, flow and stretch of direct driving. */
#include <stdlib.h>

#include "agent/internal.h"

/* An interrupt is honoured within a second even if the browser has stopped answering. */
enum { CLOSING_MS = 30000, HURRIED_CLOSING_MS = 400 };

struct tw_result {
    cJSON *fields;
    char *json;
};

tw_status tw_agent_begin(tw_op *op, tw_agent *agent, tw_agent_phase phase, cJSON *fields)
{
    if (!agent->is_subagent)
        tw_meter_reset(tw_session_meter(agent->session));
    if (agent->in_background && !cJSON_AddTrueToObject(fields, "background")) {
        cJSON_Delete(fields);
        return tw_op_nomem(op);
    }
    tw_status rc = tw_session_emit(
        op, agent->session, phase == TW_AGENT_DRIVEN ? "driving_started" : "run_started", fields);
    if (!rc)
        agent->phase = phase;
    return rc;
}

/* Work that closes a run goes on after the run's own op has ended. */
static void begin_closing(tw_op *closing, const tw_op *op, tw_session *session)
{
    tw_op_init(closing, op, CLOSING_MS);
    tw_status ended = tw_op_check(closing);
    if (ended == TW_ECANCELLED)
        tw_session_hurry(session);
    if (ended)
        tw_op_init(closing, NULL, HURRIED_CLOSING_MS);
}

/* Keeps the first failure in op and *first, and lets the rest of the closing go on. */
static void keep_first(tw_op *op, const tw_op *closing, tw_status status, tw_status *first)
{
    if (!*first)
        *first = tw_op_adopt(op, closing, status);
}

static tw_status set_default(tw_op *op, cJSON *fields, const char *key, cJSON *value)
{
    if (!tw_json_get(fields, key))
        return tw_json_set(op, fields, key, value);
    cJSON_Delete(value);
    return TW_OK;
}

/* Runs every finisher even after one has failed, since each has something to stop or save. */
static tw_status gather(tw_op *op, tw_agent *agent, cJSON *fields)
{
    tw_op closing;
    tw_status rc =
        tw_json_set(op, fields, "run_id", tw_json("%s", tw_session_run_id(agent->session)));

    if (!rc)
        rc = set_default(op, fields, "ungrounded", tw_json("[]"));
    begin_closing(&closing, op, agent->session);
    keep_first(op, &closing, tw_session_finish(&closing, agent->session, fields), &rc);
    for (size_t i = 0; i < agent->feature_count; i++) {
        const tw_attached_feature *at = &agent->features[i];
        if (!at->feature->finish)
            continue;
        begin_closing(&closing, op, agent->session);
        keep_first(op, &closing, at->feature->finish(&closing, agent, at->state, fields), &rc);
    }
    return rc;
}

static tw_status add_usage(tw_op *op, tw_agent *agent, cJSON *fields)
{
    tw_usage usage =
        agent->is_subagent ? agent->run.usage : tw_meter_total(tw_session_meter(agent->session));

    return set_default(op, fields, "usage", tw_usage_json(&usage));
}

tw_status tw_agent_end(tw_op *op, tw_agent *agent, cJSON *fields, tw_result **out)
{
    const char *last_event = agent->phase == TW_AGENT_DRIVEN ? "driving_finished" : "run_finished";
    tw_op closing;

    *out = NULL;
    agent->phase = TW_AGENT_ENDED;
    tw_agent_stop_subagents(agent);
    if (!fields)
        return tw_op_nomem(op);
    tw_status rc = gather(op, agent, fields);
    tw_result *result = rc == TW_ENOMEM ? NULL : calloc(1, sizeof *result);
    tw_op_init(&closing, NULL, CLOSING_MS);
    if (!result || (rc && set_default(&closing, fields, "error", tw_json("%s", op->message))) ||
        add_usage(&closing, agent, fields) ||
        tw_session_mask_json(&closing, agent->session, fields) ||
        !(result->json = tw_json_print(fields))) {
        cJSON_Delete(fields);
        free(result);
        return tw_op_nomem(op);
    }
    result->fields = fields;
    *out = result;
    cJSON *event = tw_json("{result:%j}", fields);
    keep_first(op, &closing, tw_session_emit(&closing, agent->session, last_event, event), &rc);
    return rc;
}

const cJSON *tw_result_fields(const tw_result *result)
{
    return result ? result->fields : NULL;
}

bool tw_result_success(const tw_result *result)
{
    return tw_json_bool(tw_result_fields(result), "success", false);
}

const char *tw_result_text(const tw_result *result)
{
    return tw_json_string(tw_result_fields(result), "text", "");
}

const char *tw_result_json(const tw_result *result)
{
    return result ? result->json : "null";
}

void tw_result_free(tw_result *result)
{
    if (!result)
        return;
    cJSON_Delete(result->fields);
    free(result->json);
    free(result);
}
