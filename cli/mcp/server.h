#pragma once

#include "base/config.h"

/* Serves MCP on standard input and output, until the input ends or op does. */
tw_status tw_mcp_serve(tw_op *op, const tw_config *config, const char *flows);
