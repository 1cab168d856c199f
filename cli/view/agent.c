#include "cli/command.h"
#include "cli/view/view.h"

static tw_status set_hooks(const tw_invocation *call, tw_agent *agent)
{
    tw_callback view = tw_json_bool(call->flags, "events", false)  ? tw_view_events
                       : tw_json_bool(call->flags, "quiet", false) ? NULL
                                                                   : tw_view_progress;
    tw_status rc = tw_agent_set_hook(agent, TW_HOOK_EVENT, view, NULL);
    if (!rc && tw_view_is_interactive() &&
        !(rc = tw_agent_set_hook(agent, TW_HOOK_APPROVAL, tw_view_approve, NULL)))
        rc = tw_agent_set_hook(agent, TW_HOOK_QUESTION, tw_view_ask, NULL);
    return rc ? tw_op_nomem(call->op) : TW_OK;
}

tw_status tw_cli_agent_new(const tw_invocation *call, tw_agent **out)
{
    tw_status rc = tw_agent_new(call->op, NULL, call->config, out);
    if (!rc && (rc = set_hooks(call, *out))) {
        tw_agent_free(*out);
        *out = NULL;
    }
    return rc;
}
