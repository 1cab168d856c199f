/* Approvals and questions as MCP's elicitation forms. */
#pragma once

#include "base/json.h"

/* Whether a client with these capabilities shows forms. */
bool tw_elicit_is_offered(const cJSON *capabilities);

/* New parameters of elicitation/create, for the request of TW_HOOK_APPROVAL or TW_HOOK_QUESTION. */
cJSON *tw_elicit_form(tw_hook hook, const cJSON *request);

/* The hook's answer from the client's result. TW_EWAITING if the user gave none. */
tw_status tw_elicit_read(tw_op *op, tw_hook hook, const cJSON *result, tw_answer *answer);
