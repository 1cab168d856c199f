/* One action from "action_started" to "action_finished". A call is {name, params, target?,
 * to_target?}, and each of these turns it into that action's entry in tw_multi_act()'s results. */
#pragma once

#include "tools/session.h"

/* Whether that status of an action leaves nothing for the run to go on with. */
bool tw_ends_run(tw_op *op, tw_status status);

/* Runs the handler. *outcome is its status, with the cause in op; the function's own status is for
 * a failure to report it. */
tw_status tw_perform(tw_op *op, tw_session *session, const tw_action *action, cJSON *call,
                     tw_status *outcome);

/* Reports an action as failed, for the reason in op, without running it. guard may be NULL. */
tw_status tw_refuse(tw_op *op, tw_session *session, cJSON *call, const char *guard);

tw_status tw_skip(tw_op *op, tw_session *session, cJSON *call, const char *guard,
                  const char *reason);
