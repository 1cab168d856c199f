#include <stdlib.h>

#include "cli/command.h"
#include "cli/mcp/server.h"

static int run(const tw_invocation *call)
{
    char *flows;
    tw_status rc = tw_cli_flows_folder(call, &flows);
    tw_mcp_options options = {call->config, flows, tw_json_is(call->flags, "replies", "changes")};
    int port = tw_json_int(call->flags, "http", -1);
    if (!rc)
        rc = port < 0 ? tw_mcp_serve_stdio(call->op, &options)
                      : tw_mcp_serve_http(call->op, &options, port);
    free(flows);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_mcp = {
    .name = "mcp",
    .order = 700,
    .summary = "Serve the browser's actions, tasks and flows to MCP clients, on stdio or HTTP.",
    .examples = "tabwright mcp\n"
                "tabwright mcp --http 8931 --replies changes\n"
                "tabwright mcp --headed --allow-domain '*.example.com' --flows flows",
    .flags =
        (const tw_option[]){
            {.name = "http",
             .type = TW_OPTION_INTEGER,
             .argument = "PORT",
             .max = 65535,
             .help = "Serve streamable HTTP on this loopback port, or with 0 on any, with a "
                     "browser for each client."},
            {"replies", TW_OPTION_CHOICE, "page|changes", "page",
             .help = "End each reply with the whole page, or with the lines that changed."},
            TW_FLOWS_FLAG,
            {0},
        },
    .groups = "*",
    .common = "headed profile cdp-url secrets allow-domain model",
    .run = run,
};
