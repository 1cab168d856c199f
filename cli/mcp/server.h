/* The transports of the MCP server. */
#pragma once

#include "base/config.h"

typedef struct {
    const tw_config *config;
    const char *flows; /* the real path of the folder that `replay` may read */
    bool brief;        /* replies have what changed, in place of the page */
} tw_mcp_options;

/* One client, until its input ends or op does. */
tw_status tw_mcp_serve_stdio(tw_op *op, const tw_mcp_options *options);

/* Streamable HTTP on a loopback port, or with 0 on any, until op ends. Prints its address. */
tw_status tw_mcp_serve_http(tw_op *op, const tw_mcp_options *options, int port);
