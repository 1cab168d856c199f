#include <stdlib.h>

#include "agent/journal/resume.h"
#include "cli/command.h"

static int resume(const tw_invocation *call)
{
    const char *text = call->argument_count > 1 ? call->arguments[1] : NULL;
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    char *run_id = NULL;
    tw_status rc = tw_resume_configure(call->op, call->config, call->arguments[0], &run_id);
    if (!rc)
        rc = tw_cli_agent_new(call, &agent);
    if (!rc)
        rc = tw_agent_resume(call->op, agent, run_id, text, &result);
    int exit_status = tw_cli_finish(call, rc, result);
    tw_agent_free(agent);
    free(run_id);
    return exit_status;
}

const tw_command tw_command_resume = {
    .name = "resume",
    .order = 61,
    .arguments = "RUN [TEXT]",
    .min_arguments = 1,
    .max_arguments = 2,
    .summary = "Go on with a run that stopped; TEXT is a follow-up or an answer.",
    .examples = "tabwright resume last\n"
                "tabwright resume last --max-steps 200\n"
                "tabwright resume last \"Now download the invoice\"\n",
    .flags = (const tw_option[]){TW_RUN_FLAGS, {0}},
    .groups = "*",
    .common = "model max-steps headed secrets",
    .run = resume,
};
