/* A session's replies, in the form that daemon.h gives. NULL when memory runs out. */
#pragma once

#include "agent/driver/driver.h"

/* Makes the call that a request asks for. */
cJSON *tw_shell_call(tw_op *op, tw_driver *driver, const cJSON *request);

/* After tw_driver_end(). */
cJSON *tw_shell_stopped(tw_driver *driver);
