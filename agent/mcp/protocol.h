/* What the MCP client and the MCP server both need to know. */
#pragma once

/* This revision has no handshake: each request names it in _meta. */
#define TW_MCP_STATELESS_VERSION "2026-07-28"
#define TW_MCP_HANDSHAKE_VERSION "2025-11-25"
#define TW_MCP_META_VERSION "io.modelcontextprotocol/protocolVersion"

enum {
    TW_MCP_MAX_MESSAGE_SIZE = 16 << 20,
    TW_RPC_PARSE_ERROR = -32700,
    TW_RPC_INVALID_REQUEST = -32600,
    TW_RPC_NO_SUCH_METHOD = -32601,
    TW_RPC_INVALID_PARAMS = -32602,
    TW_RPC_UNSUPPORTED_VERSION = -32022
};
