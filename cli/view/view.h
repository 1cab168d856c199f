/* What a person at a terminal sees of a run, and how they answer it. All on standard error. */
#pragma once

#include "base/json.h"

/* For TW_HOOK_EVENT: a few lines for each step, or each event as a line of JSON. */
tw_status tw_view_progress(tw_op *op, void *user, const char *event, tw_answer *answer);
tw_status tw_view_events(tw_op *op, void *user, const char *event, tw_answer *answer);

/* Removes the line that says what the run is waiting for. */
void tw_view_clear_status(void);

/* Whether somebody can be asked. */
bool tw_view_is_interactive(void);

/* Append what a person is shown of an approval's request, and of a question's. */
void tw_view_write_approval(tw_buf *out, const cJSON *request);
void tw_view_write_question(tw_buf *out, const cJSON *request);

/* For TW_HOOK_APPROVAL and TW_HOOK_QUESTION. */
tw_status tw_view_approve(tw_op *op, void *user, const char *request, tw_answer *answer);
tw_status tw_view_ask(tw_op *op, void *user, const char *request, tw_answer *answer);

/* Appends text on one line, cut to max_characters, without what could steer a terminal. */
void tw_view_add_text(tw_buf *out, const char *text, size_t max_characters);
