/* What the features that add to the system prompt have in common. */
#pragma once

#include "agent/agent.h"

const tw_config *tw_harness_config(tw_agent *agent);

/* Sets a section from prompts/sections/harness/NAME.md, where NAME is section.name. Text about an
 * action that the agent lacks vanishes. It takes over `values`, an object for the {{marks}}. */
tw_status tw_harness_set_section(tw_op *op, tw_agent *agent, tw_prompt_section section,
                                 cJSON *values);

/* Appends text as one line that cannot pass for a tag. */
void tw_harness_write_inline(tw_buf *out, const char *text);
