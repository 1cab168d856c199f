/* What the files of agent/driver/ share. */
#pragma once

#include "agent/driver/driver.h"
#include "tools/actions/shared.h"

/* ---- actions.c ---- */

tw_status tw_driver_add_actions(tw_op *op, tw_session *session);

/* ---- logs.c ---- */

TW_HANDLER(tw_show_console);
TW_HANDLER(tw_show_requests);

/* ---- changes.c ---- */

/* *out gets {removed, added}: the lines in which two observations differ. It is NULL if the whole
 * page says it better: when lines have changed places, or nearly all are new. */
tw_status tw_page_changes(tw_op *op, const char *before, const char *after, cJSON **out);
