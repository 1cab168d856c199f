#include "base/option.h"

static const tw_option options[] = {
    {.name = "mcp-config",
     .type = TW_OPTION_PATH,
     .argument = "FILE",
     .help = "Offer the tools of the MCP servers in this JSON file's `mcpServers`."},
    {0},
};

const tw_option_group tw_options_outside = {
    .name = "outside", .title = "Outside tools", .order = 75, .options = options};
