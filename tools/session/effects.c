/* The effect that a condition may still ask about. */
#include "tools/session/internal.h"

tw_status tw_effect_follow(tw_op *op, cJSON **kept, const tw_action *action, const cJSON *result)
{
    const cJSON *effect = tw_json_get(result, "effect"), *message;
    const tw_action_traits *traits = &action->traits;
    if (!*kept || (traits->reach == TW_REACH_PAGE && !traits->runs_script)) {
        cJSON *copy = effect ? tw_json("%j", effect) : tw_json("{}");
        if (!copy)
            return tw_op_nomem(op);
        cJSON_Delete(*kept);
        *kept = copy;
        return TW_OK;
    }
    /* A message that comes during a wait is still about the action before it. */
    tw_status rc =
        tw_json_get(*kept, "messages") ? TW_OK : tw_json_set(op, *kept, "messages", tw_json("[]"));
    cJSON_ArrayForEach(message, tw_json_get(effect, "messages"))
        rc = rc ? rc : tw_json_push(op, tw_json_get(*kept, "messages"), tw_json("%j", message));
    return rc;
}

cJSON *tw_session_last_effect(const tw_session *session)
{
    return session->last_effect;
}
