/* How a flow that one worker has kept under --reuse reaches the others: in the result of its row,
 * and from then on in each job, as `kept_flow`: {id, text}. */
#pragma once

#include "base/config.h"

/* Turns "reuse" on if the job asks for it, and keeps the flow that it brings. */
tw_status tw_learning_configure(tw_op *op, tw_config *config, const cJSON *job);
/* Adds the flow that a run used or kept to its result, if the job asked for reuse and brought none.
 */
void tw_learning_share(const cJSON *job, cJSON *result);
