/* The guards that one action passes before it runs. */
#pragma once

#include "tools/session.h"

/* call is {name, params}, and gains `target` and `to_target`. When it fails, *guard names the guard
 * that refused, if one did: "secrets", "domain", "element" or "approval". */
tw_status tw_admit(tw_op *op, tw_session *session, const tw_action *action, cJSON *call,
                   const char **guard);

/* Whether the action goes to a place on the page rather than to an element that was named. */
bool tw_call_is_unaimed(const tw_action *action, const cJSON *call);
