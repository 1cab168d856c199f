/* Which actions a person must agree to: see docs/reference/security.md. */
#pragma once

#include "base/config.h"
#include "base/text/regex.h"
#include "tools/registry.h"

typedef struct {
    enum { TW_APPROVE_OFF, TW_APPROVE_RISKY, TW_APPROVE_ALL } level;
    tw_regex *risky_words;
} tw_approval;

tw_status tw_approval_init(tw_op *op, tw_approval *approval, const tw_config *config);
void tw_approval_clear(tw_approval *approval);

/* call is {name, params, target?, to_target?}. *reason says why it needs approval, or is NULL. */
tw_status tw_approval_reason(tw_op *op, const tw_approval *approval, const tw_action *action,
                             const cJSON *call, const char **reason);
