/* An agent as a set of tools for a caller outside, such as an MCP client: each action, and a few
 * more. A transport only carries the calls and the replies. */
#pragma once

#include "agent/agent.h"

/* tw_agent_act() with parsed JSON. On failure *results is NULL. */
tw_status tw_agent_act_json(tw_op *op, tw_agent *agent, const cJSON *actions, cJSON **results);
/* Whether such results count as a failure of the call. */
bool tw_actions_failed(const cJSON *results);

typedef struct tw_driver tw_driver;

/* Hears a line of progress while a tool runs. */
typedef void (*tw_driver_progress)(void *user, const char *text);

/* Starts no browser and needs no key. `flows` is the real path of the folder that `replay` may
 * read. */
tw_status tw_driver_new(tw_op *op, const tw_config *config, const char *flows,
                        tw_driver_progress progress, void *user, tw_driver **out);
/* See tw_agent_end_driving(). */
tw_status tw_driver_end(tw_op *op, tw_driver *driver);
void tw_driver_free(tw_driver *driver);

/* [{name, description, inputSchema}]. It never changes, so any thread may read it. */
const cJSON *tw_driver_tools(const tw_driver *driver);
/* The entry of that list, or NULL. */
const cJSON *tw_driver_find_tool(const tw_driver *driver, const char *name);

/* Start with {0}. */
typedef struct {
    cJSON *results; /* of the actions, as tw_multi_act() gives them; or NULL */
    cJSON *notices; /* their texts */
    char *page;     /* as it is afterwards, or NULL */
    cJSON *images;  /* [{media_type, data}], in base64 */
    cJSON *result;  /* of a task or a flow, in place of all the above */
    bool failed;
} tw_driver_reply;

/* Whatever the status, reply has what happened so far. */
tw_status tw_driver_call(tw_op *op, tw_driver *driver, const char *name, const cJSON *arguments,
                         tw_driver_reply *reply);
/* Appends the reply as text for a model. */
void tw_driver_reply_write(tw_buf *out, const tw_driver_reply *reply);
void tw_driver_reply_clear(tw_driver_reply *reply);
