/* The user message of a step. */
#pragma once

#include "agent/internal.h"

typedef struct {
    const char *page;  /* the text of <browser_state> */
    tw_buf screenshot; /* a JPEG, or empty */
    tw_buf image;      /* one that an action read, or empty */
    const char *image_type;
} tw_view;

/* The request, then each step of the history as a part of its own, then all that changes. A
 * provider that caches by block so finds the whole of the previous request's history at a block's
 * end. */
typedef struct {
    tw_llm_part *parts; /* point into the history, so they last until its next event */
    size_t part_count;
    size_t size; /* of the text, in bytes */
    tw_buf opening;
    tw_buf present;
} tw_message;

/* Clear the message whatever the status. */
tw_status tw_message_build(tw_op *op, tw_agent *agent, const tw_view *view, tw_message *message);
void tw_message_clear(tw_message *message);
