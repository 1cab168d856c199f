#pragma once

#include "flow/record/recorder.h"
#include "flow/run/run.h"

/* A step that a model is doing in the flow's place. */
typedef struct {
    tw_flow_state *run;
    const cJSON *step;
    tw_recorder *recorder; /* of what the model does */
    bool stumbled;         /* an action of its last reply failed or was left out */
    int controls;          /* how many the page showed before that reply */
    bool next_was_ready;
} tw_healing;

/* Looks at the page before the model does. */
void tw_healing_begin(tw_op *op, tw_healing *healing);
/* After each reply's actions. */
bool tw_healing_is_done(tw_op *op, void *healing);
