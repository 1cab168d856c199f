#include <stdlib.h>

#include "agent/journal/recording.h"

static void release(void *state)
{
    tw_recording *recording = state;
    tw_session_unlisten(recording->session, tw_recording_hear, recording);
    tw_camera_free(recording->camera);
    tw_journal_free(recording->journal);
    free(recording);
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    tw_session *session = tw_agent_session(agent);
    if (tw_config_flag(tw_session_config(session), "no-journal"))
        return TW_OK;
    tw_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return tw_op_nomem(op);
    recording->session = session;
    recording->subagent = tw_agent_is_subagent(agent);
    tw_status rc = tw_camera_new(op, session, &recording->camera);
    if (!rc)
        rc = tw_session_listen(op, session, tw_recording_hear, recording);
    if (rc)
        release(recording);
    else
        *state = recording;
    return rc;
}

static void warn_once(tw_op *op, tw_recording *recording)
{
    if (recording->broken && !recording->warned)
        recording->warned =
            !tw_session_emit(op, recording->session, "notice",
                             tw_json("{kind:'warning', text:%s}", recording->warning));
}

static void thinking(tw_op *op, tw_agent *agent, void *state, bool begins)
{
    tw_recording *recording = state;
    (void)agent;
    if (!begins) {
        tw_camera_stop(recording->camera);
        return;
    }
    warn_once(op, recording);
    if (recording->active || recording->subagent)
        tw_camera_start(op, recording->camera, recording->step);
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    tw_recording *recording = state;
    (void)agent;
    warn_once(op, recording);
    if (recording->active && !tw_json_is(result, "stop_reason", "cancelled"))
        tw_camera_shoot_end(op, recording->camera, recording->step);
    return TW_OK;
}

const tw_feature tw_feature_journal = {
    .name = "journal",
    .attach = attach,
    .thinking = thinking,
    .finish = finish,
    .free = release,
};
