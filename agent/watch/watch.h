/* A round of a standing task, of which the user hears only when there is news. */
#pragma once

#include "agent/agent.h"

/* Makes the agent's next task a round. subject is the task, or the file that holds it: rounds with
 * the same subject and option "url" are of one watch. */
tw_status tw_watch_begin_round(tw_op *op, tw_agent *agent, const char *subject);

/* The id of the agent's watch, or NULL if its task is no round. */
const char *tw_watch_id(const tw_agent *agent);

/* Whether a round's answer says that there is no news. */
bool tw_watch_is_quiet(const char *answer);
