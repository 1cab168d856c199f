/* Keeps the agents that share a workspace from writing over each other's text. Hold the shared
 * file_lock across each call and the reading or writing that it is about. */
#pragma once

#include "tools/session.h"

/* TW_EFAILED if the file has text from another agent that this one has not read. */
tw_status tw_authors_check_overwrite(tw_op *op, const tw_session *session, const char *path);

/* whole says that the agent gave all of the file's text, and not just an addition or an edit. */
tw_status tw_authors_note_write(tw_op *op, const tw_session *session, const char *path, bool whole);
tw_status tw_authors_note_read(tw_op *op, const tw_session *session, const char *path);
