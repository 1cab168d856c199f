/* Finds the outside tools that a query means. */
#pragma once

#include "agent/mcp/catalogue.h"

/* Puts the positions of the best matches in `found`. *found_count gives its room, and gets how many
 * there are. Words that are a tool's exact name select those tools alone. */
tw_status tw_tools_search(tw_op *op, const tw_outside_tool *tools, size_t count, const char *query,
                          size_t *found, size_t *found_count);
