/* The demo's stand-in for a model. Its moves are fixed, but it reads each element's index and its
 * final answer from the page that it is sent, as a model would. */
#pragma once

#include "tabwright.h"

extern const char tw_demo_task[];

/* For TW_HOOK_MODEL. user points to an int that starts at 0 and counts the moves. */
tw_status tw_demo_model(tw_op *op, void *user, const char *request, tw_answer *answer);
