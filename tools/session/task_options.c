/* Gives a session one task's schema and budgets. */
#include "tools/session/internal.h"

extern const tw_action tw_actions_done[];

/* Only a new client checks that the model's price is known. */
static tw_status check_cost_can_be_kept(tw_op *op, tw_session *session)
{
    tw_llm *llm = NULL;
    tw_status rc = tw_config_number(session->config, "max-cost") > 0
                       ? tw_session_new_llm(op, session, NULL, &llm)
                       : TW_OK;
    tw_llm_free(llm);
    return rc;
}

static tw_status set_schema(tw_op *op, tw_session *session)
{
    cJSON *schema;
    tw_status rc = tw_output_schema_read(op, session->config, &schema);
    if (rc || schema == session->output_schema ||
        cJSON_Compare(schema, session->output_schema, true)) {
        cJSON_Delete(schema);
        return rc;
    }
    cJSON_Delete(session->output_schema);
    session->output_schema = schema;
    return tw_session_add_action(op, session, &tw_actions_done[0]);
}

tw_status tw_session_set_task_options(tw_op *op, tw_session *session, const cJSON *values)
{
    bool has_any = values && values->child;
    if (!has_any && !session->has_task_options)
        return TW_OK;
    tw_status rc = tw_config_set_for_task(op, session->config, values);
    if (rc)
        return rc;
    session->has_task_options = true;
    tw_meter_set_budgets(session->shared->meter, session->config);
    if ((rc = set_schema(op, session)) || (has_any && (rc = check_cost_can_be_kept(op, session))))
        return rc;
    session->has_task_options = has_any;
    return TW_OK;
}
