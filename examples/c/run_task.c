/* run_task TASK: runs a task and prints its result. Options come from TABWRIGHT_* variables. */
#include <stdio.h>
#include <tabwright.h>

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(10 * 60 * 1000);
    tw_config *config = tw_config_new();
    tw_agent *agent = NULL;
    tw_result *result = NULL;

    if (argc != 2 || !op || !config)
        fprintf(stderr, "usage: run_task TASK\n");
    else if (tw_config_load(config, NULL) || tw_config_set(config, "max-steps", "20"))
        fprintf(stderr, "%s\n", tw_config_message(config));
    else if (tw_agent_new(op, NULL, config, &agent) || tw_agent_run(op, agent, argv[1], &result))
        fprintf(stderr, "%s\n", tw_op_message(op));

    bool success = result && tw_result_success(result);
    if (result)
        puts(tw_result_text(result));
    tw_result_free(result);
    tw_agent_free(agent);
    tw_config_free(config);
    tw_op_free(op);
    return success ? 0 : 1;
}
