/* An outside tool as an action. */
#pragma once

#include "agent/mcp/catalogue.h"
#include "tools/session.h"

/* tool must outlive its entry. A schema that cannot be used is TW_EUSAGE. */
tw_status tw_outside_tool_register(tw_op *op, tw_session *session, tw_outside_tool *tool);
