/* Writes an agent's run to the journal as its events arrive: the state of the feature "journal". */
#pragma once

#include "agent/agent.h"
#include "agent/journal/camera.h"
#include "agent/journal/journal.h"

/* Among a run's stored options: the names of those left out because they may hold a credential. */
#define TW_WITHHELD_OPTIONS "withheld"

typedef struct {
    tw_session *session;
    tw_camera *camera;
    tw_journal *journal; /* opened by the first run */
    bool subagent;       /* its parent records its events, and it only adds pictures */
    atomic_bool active;  /* between a begin and an end */
    atomic_bool broken;  /* the journal could not be written, so this run is no longer recorded */
    char warning[TW_MESSAGE_SIZE]; /* why; a hook emits it, since a listener cannot */
    bool warned;
    bool is_flow;
    bool has_run;       /* a task or a flow has begun */
    const char *status; /* of the last one that ended, or NULL */
    int step;
    uint64_t saved_hash; /* of the browser's state as last saved, or 0 */
} tw_recording;

/* A tw_listener, with a tw_recording for its user. */
tw_status tw_recording_hear(tw_op *op, void *user, const tw_event *event);
