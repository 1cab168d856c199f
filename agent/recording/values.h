#pragma once

#include "flow/record/recorder.h"
#include "tools/session.h"

/* Shows the recorder the labelled values of the page that the model has just read. If the page does
 * not answer, a value from it counts as one that the model judged. */
void tw_recording_see_page(tw_op *op, tw_session *session, tw_recorder *recorder);
