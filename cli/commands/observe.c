#include "cli/command.h"

static int run(const tw_invocation *call)
{
    tw_agent *agent = NULL;
    char *text = NULL;
    tw_status rc = tw_config_set(call->config, "url", call->arguments[0]);
    if (!rc)
        rc = tw_config_set(call->config, "no-journal", "true");
    if (rc)
        tw_op_set_message(call->op, "%s", tw_config_message(call->config));
    else if (!(rc = tw_agent_new(call->op, NULL, call->config, &agent)))
        rc = tw_agent_observe(call->op, agent, &text);
    if (!rc)
        tw_cli_print("%s\n", text);
    tw_string_free(text);
    tw_agent_free(agent);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_observe = {
    .name = "observe",
    .order = 1,
    .arguments = "URL",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Print a page as the model would see it. Needs no key.",
    .examples = "tabwright observe example.com\n"
                "tabwright observe localhost:3000 --viewport 390x844",
    .groups = "browser site network guards general",
    .common = "headed profile storage-state viewport",
    .run = run,
};
