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

static tw_status run_by_steps(tw_op *op, tw_agent *agent, const char *task, tw_result **result)
{
    tw_status rc = tw_agent_start(op, agent, task);
    while (!rc && !*result)
        rc = tw_agent_step(op, agent, result);
    return rc;
}

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(0);
    tw_config *config = tw_config_new();
    tw_agent *agent = NULL;
    tw_result *result = NULL;

    if (argc != 2 || !op || !config)
        fprintf(stderr, "usage: custom_action TASK\n");
    else if (tw_config_load(config, NULL))
        fprintf(stderr, "%s\n", tw_config_message(config));
    else if (tw_agent_new(op, NULL, config, &agent) ||
             tw_agent_add_action(op, agent, definition, save_lead, stdout) ||
             run_by_steps(op, agent, argv[1], &result))
        fprintf(stderr, "%s\n", tw_op_message(op));

    bool success = result && tw_result_success(result);
    tw_result_free(result);
    tw_agent_free(agent);
    tw_config_free(config);
    tw_op_free(op);
    return success ? 0 : 1;
}
