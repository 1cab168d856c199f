/* What lasts from one script to the next. */
#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "flow/run/run.h"
#include "flow/script/internal.h"

static const tw_param recorded_parameters[] = {
    {.name = "code", .required = true},
    {.name = "restart", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
    {.name = "vars", .type = TW_PARAM_OBJECT, .rare = true},
    {0},
};

static tw_status add_download(tw_op *op, tw_scripts *self, const char *name)
{
    const char *workspace;
    tw_status rc = tw_session_workspace(op, self->session, &workspace);
    char *path = rc ? NULL : tw_path_join(workspace, name);
    if (!rc)
        rc = tw_json_push(op, self->downloads, path ? tw_json("{path:%s}", path) : NULL);
    free(path);
    return rc;
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    tw_scripts *self = user;
    const tw_action_traits *traits = &event->action->traits;
    if (!tw_json_is(event->json, "agent", tw_session_agent_name(self->session)))
        return TW_OK;
    /* In a flow, the checks of the steps before stand for the model's look at the page. */
    if (tw_str_equal(event->type, "observed") || tw_str_equal(event->type, "step_started"))
        self->unchecked = false;
    if (tw_str_equal(event->type, "action_started") && !traits->runs_script &&
        (traits->reach == TW_REACH_PAGE || traits->reach == TW_REACH_UNSTATED))
        self->unchecked = true;
    if (tw_json_is(event->json, "kind", "download") && tw_json_get(event->json, "path"))
        return add_download(op, self, tw_json_string(event->json, "path", ""));
    return TW_OK;
}

tw_status tw_scripts_new(tw_op *op, tw_session *session, tw_scripts **out)
{
    tw_scripts *self = malloc(sizeof *self);
    *out = NULL;
    if (!self)
        return tw_op_nomem(op);
    *self = (tw_scripts){session, tw_json("{}"), tw_json("[]")};
    tw_action action = tw_script_actions[0];
    action.user = self;
    tw_status rc = self->state && self->downloads ? tw_session_listen(op, session, hear, self)
                                                  : tw_op_nomem(op);
    if (rc || (rc = tw_registry_add(op, tw_session_registry(session), &action)))
        tw_scripts_free(self);
    else
        *out = self;
    return rc;
}

static tw_status offer(tw_op *op, tw_scripts *self, bool with_restart)
{
    tw_registry *registry = tw_session_registry(self->session);
    const tw_action *entry = tw_registry_find(registry, tw_script_actions[0].name);
    if (!entry || !entry->traits.runs_script ||
        with_restart == (tw_json_at(entry->schema, "properties.restart") != NULL))
        return TW_OK;
    tw_action action = tw_script_actions[0];
    action.user = self;
    action.parameters = with_restart ? recorded_parameters : action.parameters;
    return tw_registry_add(op, registry, &action);
}

tw_status tw_scripts_record(tw_op *op, tw_scripts *self, const cJSON *vars)
{
    cJSON_Delete(self->vars);
    self->vars = vars ? tw_json("%j", vars) : NULL;
    return vars && !self->vars ? tw_op_nomem(op) : offer(op, self, vars != NULL);
}

tw_status tw_scripts_set_start(tw_op *op, tw_scripts *self, const char *url)
{
    return tw_str_set(op, &self->start_url, url);
}

void tw_scripts_free(tw_scripts *self)
{
    if (!self)
        return;
    tw_session_unlisten(self->session, hear, self);
    cJSON_Delete(self->state);
    cJSON_Delete(self->downloads);
    cJSON_Delete(self->vars);
    free(self->start_url);
    free(self);
}

tw_status tw_scripts_reload(tw_op *op, tw_scripts *self, const cJSON *event)
{
    if (!tw_json_is(event, "type", "script_state") ||
        !tw_json_is(event, "agent", tw_session_agent_name(self->session)))
        return TW_OK;
    cJSON *state = tw_json("%j", tw_json_get(event, "state"));
    if (!state)
        return tw_op_nomem(op);
    cJSON_Delete(self->state);
    self->state = state;
    return TW_OK;
}
