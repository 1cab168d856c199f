/* The tools that `tabwright mcp` offers, on one agent. */
#pragma once

#include "cli/command.h"

typedef struct tw_toolbox tw_toolbox;

/* Hears a line of progress while a tool runs. */
typedef void (*tw_toolbox_progress)(void *user, const char *text);

/* Starts no browser and needs no key. `flows` is the real path of the folder that `replay` may
 * read. */
tw_status tw_toolbox_new(tw_op *op, const tw_config *config, const char *flows,
                         tw_toolbox_progress progress, void *user, tw_toolbox **out);
void tw_toolbox_free(tw_toolbox *toolbox);

/* [{name, description, inputSchema}]. It never changes, so any thread may read it. */
const cJSON *tw_toolbox_list(const tw_toolbox *toolbox);
/* The entry of that list, or NULL. */
const cJSON *tw_toolbox_find(const tw_toolbox *toolbox, const char *name);

/* The MCP result of a call to one of them, a failure's too. NULL when memory runs out. */
cJSON *tw_toolbox_call(tw_op *op, tw_toolbox *toolbox, const char *name, const cJSON *arguments);
