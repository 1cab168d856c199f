/* What the phases of a step share. */
#pragma once

#include "agent/loop/message.h"

typedef struct {
    const char *only; /* the one action on offer, or NULL */
    tw_observation page;
    tw_view view;
    tw_llm_reply reply;
    cJSON *calls; /* NULL if the reply was rejected */
    cJSON *results;
    tw_buf failure; /* why the step counts as failed; empty if it does not */
} tw_step;

/* Fills step->reply, shortening the request for as long as the model finds it too large. */
tw_status tw_step_ask_model(tw_op *op, tw_agent *agent, tw_step *step);

/* Weighs a `done`, counts failures, nudges the model, and says in ending if the run is over. */
tw_status tw_step_check_progress(tw_op *op, tw_agent *agent, tw_step *step, tw_ending *ending);

bool tw_agent_failed_too_often(const tw_agent *agent);
