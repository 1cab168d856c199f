/* Takes the report's pictures on a thread of its own, while the model thinks. */
#pragma once

#include "tools/session.h"

typedef struct tw_camera tw_camera;

/* *out is NULL if option "journal-screenshots" is off, which the functions below accept. */
tw_status tw_camera_new(tw_op *op, tw_session *session, tw_camera **out);
void tw_camera_free(tw_camera *camera);

/* The page belongs to the camera between these two. A picture that fails is only missing. */
void tw_camera_start(tw_op *op, tw_camera *camera, int step);
void tw_camera_stop(tw_camera *camera);

/* For a flow, where no model thinks: takes one now if the option is "always" and the step has none.
 */
void tw_camera_shoot_action(tw_op *op, tw_camera *camera, int step);

/* Takes one now, of the page as the run leaves it. */
void tw_camera_shoot_end(tw_op *op, tw_camera *camera, int step);
