#include "cli/command.h"

static int replay(const tw_invocation *call)
{
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_status rc = tw_cli_agent_new(call, &agent);
    if (!rc)
        rc = tw_agent_replay(call->op, agent, call->arguments[0], &result);
    int status = tw_cli_finish(call, rc, result);
    tw_agent_free(agent);
    return status;
}

const tw_command tw_command_replay = {
    .name = "replay",
    .order = 10,
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Run a saved flow, with no model and no key.",
    .examples = "tabwright replay invoice.yaml --secrets secrets.json\n"
                "tabwright replay invoice.yaml --url staging.shop.example --var month=May --json\n"
                "tabwright replay invoice.yaml --heal --update",
    .flags = (const tw_option[]){TW_RUN_FLAGS, {0}},
    .groups = "*",
    .common = "var heal update headed profile storage-state secrets",
    .run = replay,
};
