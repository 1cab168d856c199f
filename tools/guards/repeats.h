#pragma once

#include "tools/session.h"

/* TW_EBLOCKED for the first try at a call that tw_session_guard_repeats() was given. */
tw_status tw_check_repeat(tw_op *op, tw_session *session, const cJSON *call);
