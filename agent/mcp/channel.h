/* Carries JSON-RPC messages to one MCP server, over stdio or streamable HTTP. */
#pragma once

#include "agent/mcp/protocol.h"
#include "base/json.h"

typedef struct tw_mcp_channel tw_mcp_channel;

struct tw_mcp_channel {
    /* Sends a message and, if it has an id, waits for the reply to it. `headers` are for HTTP. A
     * server that has forgotten us, and so did nothing, sets `expired`. */
    tw_status (*exchange)(tw_op *op, tw_mcp_channel *channel, const cJSON *message,
                          const cJSON *headers, cJSON **reply);
    void (*close)(tw_mcp_channel *channel);
    bool expired;
};

/* server is an entry from tw_mcp_read_servers(), and must outlive the channel. */
tw_status tw_mcp_open_stdio(tw_op *op, const cJSON *server, tw_mcp_channel **out);
tw_status tw_mcp_open_http(tw_op *op, const cJSON *server, tw_mcp_channel **out);

/* Whether message answers request. */
static inline bool tw_mcp_answers(const cJSON *message, const cJSON *request)
{
    return !tw_json_get(message, "method") &&
           cJSON_Compare(tw_json_get(message, "id"), tw_json_get(request, "id"), true);
}
