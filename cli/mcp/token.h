/* The bearer token of the HTTP server. */
#pragma once

#include "base/config.h"

/* TABWRIGHT_MCP_TOKEN, or else one that is made once and kept in the home, so that a client's
 * settings stay good. Both are new strings; *source says where it is. */
tw_status tw_mcp_token(tw_op *op, const tw_config *config, char **token, char **source);

/* Whether an Authorization header has it. Takes the same time wherever they differ. */
bool tw_mcp_token_fits(const char *token, const char *header);
