/* Outside tools before they are loaded: their names for the prompt. */
#pragma once

#include "agent/mcp/client.h"

enum { TW_TOOL_NAME_SIZE = 129 };

typedef struct {
    char name[TW_TOOL_NAME_SIZE]; /* as an action */
    const char *server;
    const cJSON *definition;
    tw_mcp_client *client;
} tw_outside_tool;

/* Appends a line for each server. Tools of one server are neighbours, sorted by name. Names that
 * do not fit in max_size are counted, and the result is how many characters that left out. */
size_t tw_catalogue_write(const tw_outside_tool *tools, size_t count, size_t max_size, tw_buf *out);
