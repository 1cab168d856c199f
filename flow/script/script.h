/* The `script` action: a model's JavaScript, which can only call actions and read the page. See
 * docs/reference/scripts.md. */
#pragma once

#include "tools/session.h"

/* What a session's scripts have in common. */
typedef struct tw_scripts tw_scripts;

/* The entry, followed by an empty one. */
extern const tw_action tw_script_actions[];

/* Adds the action to the session. Free it before the session. */
tw_status tw_scripts_new(tw_op *op, tw_session *session, tw_scripts **out);
void tw_scripts_free(tw_scripts *scripts);

/* While a run is recorded, scripts have its variables, and the action has `restart`. NULL ends
 * that.
 */
tw_status tw_scripts_record(tw_op *op, tw_scripts *scripts, const cJSON *vars);
/* The page that `restart` opens. */
tw_status tw_scripts_set_start(tw_op *op, tw_scripts *scripts, const char *url);

/* text(), exists(), all() or rows() for a caller that is no script. target may be NULL. Delete
 * *value whatever the status. */
tw_status tw_script_read(tw_op *op, tw_session *session, const char *name, const cJSON *target,
                         cJSON **value);

/* Takes up `state` from a stored event, when a run is resumed. */
tw_status tw_scripts_reload(tw_op *op, tw_scripts *scripts, const cJSON *event);
