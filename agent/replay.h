/* Flows on an agent, which lends them its model for `task` steps and healing. */
#pragma once

#include "agent/agent.h"
#include "flow/flow.h"

/* Goes on with a run that paused at a flow's question, once its events and tabs are restored. */
tw_status tw_agent_resume_flow(tw_op *op, tw_agent *agent, const char *answer, tw_result **out);

/* tw_agent_replay() for a test. Of `suite` it takes vars, served, logged_in, check_only and
 * login_only. storage, which may be NULL, is loaded first. */
tw_status tw_agent_replay_test(tw_op *op, tw_agent *agent, const char *path,
                               const tw_flow_options *suite, const cJSON *storage, tw_result **out);

/* tw_agent_replay() for a flow that a model names. root is as for tw_flow_load(). vars join option
 * "var", and url stands in place of option "url"; either may be NULL. */
tw_status tw_agent_replay_within(tw_op *op, tw_agent *agent, const char *path, const char *root,
                                 const cJSON *vars, const char *url, tw_result **out);
