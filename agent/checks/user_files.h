/* The files that a run leaves for the user: those that it presents, and those written to outputs/.
 * `written` lists the names under which its agents wrote files. */
#pragma once

#include "tools/session.h"

/* *out gets {path: {presented, written}}. Delete it whatever the status. */
tw_status tw_user_files_list(tw_op *op, tw_session *session, const cJSON *written,
                             const cJSON *presented, cJSON **out);

/* Applies tw_annotate() to those that were written, so never to a download or to a file of the
 * user's own. One that cannot be changed gives a warning. */
tw_status tw_user_files_annotate(tw_op *op, tw_session *session, const cJSON *written,
                                 const cJSON *titles, const cJSON *result);
