/* An MCP client, as far as tools go. */
#pragma once

#include "base/json.h"

/* Reads an `mcpServers` file into {name: {command, args?, env?, cwd?} or {url, headers?}}, where
 * every value is text with its ${VARIABLES} filled in. Disabled servers are left out. One on the
 * old transport is {sse: true}, which tw_mcp_connect() refuses. */
tw_status tw_mcp_read_servers(tw_op *op, const char *path, cJSON **out);

typedef struct tw_mcp_client tw_mcp_client;

/* Starts or reaches a server, and lists its tools. server must outlive the client. */
tw_status tw_mcp_connect(tw_op *op, const cJSON *server, tw_mcp_client **out);

/* [{name, description?, inputSchema, annotations?}], as the server gave them. */
const cJSON *tw_mcp_tools(const tw_mcp_client *client);

/* *result gets {content, structuredContent?, isError?}. A refusal is TW_EFAILED. */
tw_status tw_mcp_call(tw_op *op, tw_mcp_client *client, const cJSON *tool, const cJSON *arguments,
                      cJSON **result);

void tw_mcp_client_free(tw_mcp_client *client);
