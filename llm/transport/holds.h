/* Rate limits are shared: a delay that one client is told holds back every client of that endpoint
 * in the process. */
#pragma once

#include "base/op.h"

void tw_hold_set(const char *endpoint, int64_t delay_ms);

/* Returns once the endpoint is not held. */
tw_status tw_hold_wait(tw_op *op, const char *endpoint);
