/* Outside tools before they are loaded: their names for the prompt, and the search among them. */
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

/* Puts the positions of the best matches for query in `found`, and returns how many there are.
 * Words that are a tool's exact name select those tools alone. */
size_t tw_catalogue_search(const tw_outside_tool *tools, size_t count, const char *query,
                           size_t *found, size_t most);
