/* The server's side of one MCP client: the protocol, and a driver with its browser. */
#pragma once

#include "agent/mcp/protocol.h"
#include "cli/mcp/server.h"

/* The revisions that start with `initialize`, for tw_json(). */
#define TW_MCP_HANDSHAKE_VERSIONS                                                                  \
    "'" TW_MCP_HANDSHAKE_VERSION "', '2025-06-18', '2025-03-26', '2024-11-05'"

typedef struct tw_peer tw_peer;

typedef struct {
    /* Carries a message that belongs to the request with this id, from any thread. Each request
     * ends with one that is_last, which is NULL if it gets no reply. */
    void (*send)(void *user, const cJSON *id, const cJSON *message, bool is_last);
    void *user;
} tw_peer_transport;

/* Starts no browser. op must outlive the peer. */
tw_status tw_peer_new(tw_op *op, const tw_mcp_options *options, tw_peer_transport transport,
                      tw_peer **out);

/* Never waits for a tool. */
void tw_peer_receive(tw_peer *peer, const cJSON *message);

/* Ends the run and frees the peer. Calls are cancelled, unless is_heard says that the client still
 * reads replies: then the quick ones finish first. It may be NULL. */
tw_status tw_peer_end(tw_op *op, tw_peer *peer, bool (*is_heard)(void));

/* A new error reply. request and data may be NULL. */
cJSON *tw_rpc_error(const cJSON *request, int code, const char *text, const cJSON *data);
