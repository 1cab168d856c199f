/* Option "save-flow": writes the run as a flow when it ends. */
#include "flow/record/recorder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/recording/values.h"
#include "base/system/file.h"
#include "flow/format/format.h"

typedef struct {
    tw_session *session;
    tw_recorder *recorder;
    bool saved; /* the file is this agent's own */
} saving;

static tw_status take(tw_op *op, saving *self, const cJSON *event)
{
    if (!tw_json_is(event, "agent", tw_session_agent_name(self->session)))
        return TW_OK;
    return tw_recorder_add(op, self->recorder, event);
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    return take(op, user, event->json);
}

static tw_status reload(tw_op *op, tw_agent *agent, void *state, const cJSON *event)
{
    (void)agent;
    return take(op, state, event);
}

static void thinking(tw_op *op, tw_agent *agent, void *state, bool begins)
{
    saving *self = state;
    if (!begins)
        tw_recording_see_page(op, agent, self->recorder);
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    return tw_recording_brief(op, agent, ((saving *)state)->recorder, task);
}

static void release(void *state)
{
    saving *self = state;
    tw_session_unlisten(self->session, hear, self);
    tw_recorder_free(self->recorder);
    free(self);
}

/* Before the run, so that a mistyped path costs no model call. */
static tw_status check_path(tw_op *op, const char *path)
{
    char *folder = tw_path_folder(path);
    tw_status rc = folder ? TW_OK : tw_op_nomem(op);
    if (!rc && tw_is_folder(path))
        rc = tw_op_fail(op, TW_EUSAGE, "--save-flow: %s is a folder; name a file", path);
    else if (!rc && (tw_folder_make(op, folder, 0777) || access(folder, W_OK) != 0))
        rc = tw_op_fail(op, TW_EUSAGE, "--save-flow: cannot write in %s", folder);
    free(folder);
    return rc;
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    tw_session *session = tw_agent_session(agent);
    const char *path = tw_config_text(tw_session_config(session), "save-flow");
    if (!path || tw_agent_is_subagent(agent))
        return TW_OK;
    saving *self = calloc(1, sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    self->session = session;
    cJSON *vars = tw_config_pairs(tw_session_config(session), "var");
    tw_status rc = vars ? tw_session_mask_json(op, session, vars) : tw_op_nomem(op);
    if (!rc && !(rc = check_path(op, path)) &&
        !(rc = tw_recorder_new(op, tw_session_registry(session), vars, NULL, &self->recorder)))
        rc = tw_session_listen(op, session, hear, self);
    cJSON_Delete(vars);
    if (rc)
        release(self);
    else
        *state = self;
    return rc;
}

static tw_status warn_of_judged(tw_op *op, tw_session *session, const char *path, const char *lines)
{
    tw_status rc = TW_OK;
    for (size_t size; !rc && (size = strcspn(lines, "\n")); lines += size + 1) {
        char *text = tw_format("%s: %.*s", path, (int)size, lines);
        rc = tw_session_emit(op, session, "notice",
                             text ? tw_json("{kind:'warning', text:%s}", text) : NULL);
        free(text);
    }
    return rc;
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    saving *self = state;
    const char *path = tw_config_text(tw_session_config(self->session), "save-flow");
    /* Replaying what was just saved must not write its steps into the file a second time. */
    if (self->saved && tw_json_get(result, "flow"))
        return TW_OK;
    bool success = tw_json_bool(result, "success", false);
    cJSON *flow = NULL;
    tw_buf text = {0};
    tw_status rc = success || self->saved || !tw_file_exists(path)
                       ? tw_recorder_flow(op, self->recorder, &flow)
                       : tw_op_fail(op, TW_EFAILED, "the run did not succeed, and the file exists");
    (void)agent;
    if (rc == TW_EFAILED) {
        tw_buf_printf(&text, "%s was not written: %s.", path, op->message);
        rc = tw_session_emit(op, self->session, "notice",
                             tw_json("{kind:'warning', text:%s}", tw_buf_text(&text)));
    } else if (!rc) {
        tw_buf_puts(&text, success ? "" : "# The run that this was saved from did not succeed.\n");
        if (!(rc = tw_flow_write(op, flow, &text)) &&
            !(rc = tw_file_write(op, path, text.data, text.size, 0644)))
            rc = tw_json_set(op, result, "saved_flow", tw_json("%s", path));
        self->saved |= !rc;
        if (!rc && success)
            rc = warn_of_judged(op, self->session, path, tw_json_string(flow, "#judged", ""));
    }
    tw_buf_clear(&text);
    cJSON_Delete(flow);
    return rc;
}

const tw_feature tw_feature_recorder = {
    .name = "recorder",
    .attach = attach,
    .prepare = prepare,
    .reload = reload,
    .thinking = thinking,
    .finish = finish,
    .free = release,
};
