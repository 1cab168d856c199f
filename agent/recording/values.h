/* What --save-flow and --reuse both do for a recording, beside handing it the run's events. */
#pragma once

#include "agent/agent.h"
#include "flow/record/recorder.h"

/* Tells the model that its run is recorded, and gives its scripts the variables that it has seen.
 * With a NULL recorder it takes all that back. */
tw_status tw_recording_brief(tw_op *op, tw_agent *agent, const tw_recorder *recorder,
                             const char *task);

/* Gives `done` the parameter `judged`: only the model knows whether it would have done the same on
 * another page. */
tw_status tw_recording_ask_judged(tw_op *op, tw_registry *registry);

/* Removes the variables whose values are in neither the task nor url, which may be NULL. */
tw_status tw_recording_drop_unseen(tw_op *op, cJSON *vars, const char *task, const char *url);

/* After a step's model call, while the page is still as the model saw it. A page that cannot be
 * read only makes the recording rely on the model more, so this does not fail. */
void tw_recording_see_page(tw_op *op, tw_agent *agent, tw_recorder *recorder);
