/* Gives an agent the `script` action. */
#include "agent/agent.h"
#include "flow/script/script.h"

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    tw_scripts *scripts;
    tw_status rc = tw_scripts_new(op, tw_agent_session(agent), &scripts);
    *state = scripts;
    return rc;
}

static tw_status reload(tw_op *op, tw_agent *agent, void *state, const cJSON *event)
{
    (void)agent;
    return tw_scripts_reload(op, state, event);
}

static void release(void *state)
{
    tw_scripts_free(state);
}

const tw_feature tw_feature_scripts = {
    .name = "scripts",
    .actions = tw_script_actions,
    .attach = attach,
    .reload = reload,
    .free = release,
};
