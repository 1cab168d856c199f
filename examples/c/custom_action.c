/* custom_action TASK: gives the model an action of our own, and takes the task a step at a time. */
#include <stdio.h>
#include <tabwright.h>

static const char definition[] =
    "{\"name\": \"save_lead\", \"description\": \"Save a company to the user's list.\","
    " \"parameters\": {\"type\": \"object\", \"required\": [\"company\"],"
    "                  \"properties\": {\"company\": {\"type\": \"string\"}}}}";

static tw_status save_lead(tw_op *op, void *user, const char *parameters, tw_answer *answer)
{
    (void)op;
    fprintf(user, "%s\n", parameters);
    return tw_answer_set(answer, "Saved.");
}

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(0);
    tw_config *config = tw_config_new();
    tw_agent *agent = NULL;
    tw_result *result = NULL;

    tw_status rc = argc == 2 && op && config ? tw_config_load(config, NULL) : TW_EUSAGE;
    if (!rc && !(rc = tw_agent_new(op, NULL, config, &agent)) &&
        !(rc = tw_agent_add_action(op, agent, definition, save_lead, stdout)))
        rc = tw_agent_start(op, agent, argv[1]);
    while (!rc && !result)
        rc = tw_agent_step(op, agent, &result);
    if (rc)
        fprintf(stderr, "failed with status %d: %s\n", rc, tw_op_message(op));

    tw_result_free(result);
    tw_agent_free(agent);
    tw_config_free(config);
    tw_op_free(op);
    return rc != TW_OK;
}
