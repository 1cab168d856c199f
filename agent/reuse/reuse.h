#pragma once

#include "agent/internal.h"

/* For a top agent's next task. It takes over {reuse?, vars?}: the first stands in place of the
 * option, and vars join option "var". */
tw_status tw_reuse_request(tw_op *op, tw_agent *agent, cJSON *request);

/* Before a task's first step, under option "reuse": replays the flow that is kept for it. If that
 * does the whole task, ending gets a reason. Otherwise the model goes on from there. */
tw_status tw_reuse_replay(tw_op *op, tw_agent *agent, tw_ending *ending);
