/* The subagents of one agent, each on a thread and in a browser context of its own. Only the
 * parent's thread calls these. TW_EFAILED is for the model to read. */
#pragma once

#include "agent/agent.h"

typedef struct tw_crew tw_crew;

tw_status tw_crew_new(tw_op *op, tw_agent *parent, tw_crew **out);
/* Stops those that still run. */
void tw_crew_free(tw_crew *crew);

/* Starts a subagent. name and url may be NULL. *given_name lasts as long as the crew. */
tw_status tw_crew_start(tw_op *op, tw_crew *crew, const char *name, const char *task,
                        const char *url, const char **given_name);

/* An instruction for one that runs, or a follow-up task for one that has finished. */
tw_status tw_crew_send(tw_op *op, tw_crew *crew, const char *name, const char *message);

/* Waits until those named have finished, or for timeout_ms, and appends how each stands. With no
 * names, it is all whose result has not been reported yet. */
tw_status tw_crew_wait(tw_op *op, tw_crew *crew, const cJSON *names, int64_t timeout_ms,
                       tw_buf *report);

/* Stops one, and appends how far it got. */
tw_status tw_crew_stop(tw_op *op, tw_crew *crew, const char *name, tw_buf *report);

/* Stops them all. *out gets [{name, task, success, text, ...}] for those that have worked since the
 * last call. */
tw_status tw_crew_dismiss(tw_op *op, tw_crew *crew, cJSON **out);
