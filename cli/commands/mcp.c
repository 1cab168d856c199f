#include <stdlib.h>

#include "base/system/file.h"
#include "cli/command.h"
#include "cli/mcp/server.h"

static int run(const tw_invocation *call)
{
    const char *given = tw_json_string(call->flags, "flows", ".");
    char *flows = tw_is_folder(given) ? realpath(given, NULL) : NULL;
    tw_status rc = flows ? tw_mcp_serve(call->op, call->config, flows)
                         : tw_op_fail(call->op, TW_EUSAGE, "--flows: there is no folder %s", given);
    free(flows);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_mcp = {
    .name = "mcp",
    .order = 700,
    .summary = "Serve the browser's actions, tasks and flows to an MCP client, on stdio.",
    .examples = "tabwright mcp\n"
                "tabwright mcp --headed --allow-domain '*.example.com' --flows flows",
    .flags =
        (const tw_option[]){
            {.name = "flows",
             .type = TW_OPTION_PATH,
             .argument = "DIR",
             .help = "The folder whose flows the client may replay; by default the current one."},
            {0},
        },
    .groups = "*",
    .common = "headed profile cdp-url secrets allow-domain model",
    .run = run,
};
