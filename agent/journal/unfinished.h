/* What a resumed run has to be told of the work that was under way when it stopped. */
#pragma once

#include "tools/session.h"

/* Takes the run's stored events in order. agents is an object that starts empty. */
tw_status tw_unfinished_follow(tw_op *op, cJSON *agents, const cJSON *event);

/* Appends a sentence if the top agent stopped in the middle of an action. */
void tw_unfinished_write_action(tw_buf *out, const cJSON *agents);

/* Emits a notice for each subagent, with what became of it. */
tw_status tw_unfinished_tell_of_subagents(tw_op *op, tw_session *session, const cJSON *agents);
