/* The model's reply to a step: its schema, its description in the prompt, and reading it. */
#pragma once

#include "llm/llm.h"
#include "prompts/prompts.h"
#include "tools/registry.h"

/* `only` names the one action on offer, or is NULL for all. */
tw_status tw_reply_schema(tw_op *op, tw_output_mode mode, const tw_registry *registry,
                          const char *only, cJSON **out);

/* Appends the prompt's description of the mode's fields. */
void tw_reply_describe(tw_output_mode mode, tw_buf *out);

/* *fields gets the mode's fields that were given, in their proper types, and *calls the actions for
 * tw_multi_act(). TW_EFAILED says, in words for the model, why nothing of the reply may run. */
tw_status tw_reply_read(tw_op *op, tw_output_mode mode, const tw_registry *registry,
                        const char *only, const tw_llm_reply *reply, cJSON **fields, cJSON **calls);
