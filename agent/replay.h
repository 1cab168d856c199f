/* Flows on an agent, which lends them its model for `task` steps and healing. */
#pragma once

#include "agent/agent.h"
#include "flow/flow.h"

/* Goes on with a run that paused at a flow's question, once its events and tabs are restored. */
tw_status tw_agent_resume_flow(tw_op *op, tw_agent *agent, const char *answer, tw_result **out);

/* tw_agent_replay() for a test. Of `suite` it takes served, logged_in and login_only. storage,
 * which may be NULL, is loaded first. */
tw_status tw_agent_replay_test(tw_op *op, tw_agent *agent, const char *path,
                               const tw_flow_options *suite, const cJSON *storage, tw_result **out);
