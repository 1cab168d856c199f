#include "cli/command.h"

static int run(const tw_invocation *call)
{
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_status rc = tw_cli_agent_new(call, &agent);
    if (!rc)
        rc = tw_agent_run(call->op, agent, call->arguments[0], &result);
    int status = tw_cli_finish(call, rc, result);
    tw_agent_free(agent);
    return status;
}

const tw_command tw_command_run = {
    .name = "run",
    .order = 0,
    .arguments = "TASK",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Carry out a task with a model, and print the result.",
    .examples =
        "tabwright run \"Find the heading of this page\" --url example.com\n"
        "tabwright run \"Download the newest invoice\" --url shop.example --secrets secrets.json\n"
        "tabwright run \"List the plans and their prices\" --url shop.example --flash --json",
    .flags = (const tw_option[]){TW_RUN_FLAGS, {0}},
    .groups = "*",
    .common = "url provider model max-steps headed profile secrets allow-domain save-flow",
    .run = run,
};
