/* An agent as a set of tools for a caller outside, such as an MCP client: each action, and a few
 * more. A transport only carries the calls and the replies. */
#pragma once

#include "agent/agent.h"

/* tw_agent_act() with parsed JSON. On failure *results is NULL. */
tw_status tw_agent_act_json(tw_op *op, tw_agent *agent, const cJSON *actions, cJSON **results);
/* Whether such results count as a failure of the call. */
bool tw_actions_failed(const cJSON *results);

typedef struct tw_driver tw_driver;

/* Hears a line of progress while a tool runs. May be NULL. */
typedef void (*tw_driver_progress)(void *user, const char *text);

/* Starts no browser and needs no key. `flows` is the real path of the folder that `replay` may
 * read. */
tw_status tw_driver_new(tw_op *op, const tw_config *config, const char *flows,
                        tw_driver_progress progress, void *user, tw_driver **out);
/* See tw_agent_end_driving(). */
tw_status tw_driver_end(tw_op *op, tw_driver *driver);
void tw_driver_free(tw_driver *driver);

tw_session *tw_driver_session(tw_driver *driver);

/* A new list as from tw_driver_tools(), for a transport that needs it before there is a driver. */
tw_status tw_driver_list_tools(tw_op *op, const tw_registry *registry, cJSON **out);

/* [{name, description, inputSchema}]. It never changes, so any thread may read it. */
const cJSON *tw_driver_tools(const tw_driver *driver);
/* The entry of that list, or NULL. */
const cJSON *tw_driver_find_tool(const tw_driver *driver, const char *name);

/* Start with {0}, or with `brief` set. */
typedef struct {
    bool brief;     /* its text has what changed, in place of the whole page */
    cJSON *results; /* of the actions, as tw_multi_act() gives them; or NULL */
    cJSON *notices; /* their texts */
    cJSON *errors;  /* what the console got meanwhile, as [{text, uncaught?}] */
    char *page;     /* as it is afterwards, or NULL */
    /* {removed, added}: its lines against those of the last reply. NULL for another document. */
    cJSON *changes;
    bool acted;    /* on the page, so that no change is worth telling too */
    cJSON *images; /* [{media_type, data}], in base64 */
    cJSON *result; /* of a task or a flow, in place of all the above */
    bool failed;
} tw_driver_reply;

/* Whatever the status, reply has what happened so far. */
tw_status tw_driver_call(tw_op *op, tw_driver *driver, const char *name, const cJSON *arguments,
                         tw_driver_reply *reply);
/* Appends the reply as text for a model. */
void tw_driver_reply_write(tw_buf *out, const tw_driver_reply *reply);
void tw_driver_reply_clear(tw_driver_reply *reply);
