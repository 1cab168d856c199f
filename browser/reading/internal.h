#pragma once

#include "browser/page/script.h"
#include "browser/reading.h"

enum { TW_READING_MAX_FRAME_DEPTH = 8 };

/* Calls a function of browser/scripts/reading/. */
static inline tw_status tw_reading_call(tw_op *op, tw_world *world, const char *function,
                                        cJSON *args, cJSON **result)
{
    return tw_world_call(op, world, "reading", function, args, result);
}

/* Appends the text of the PDF that a frame shows. Not masked. */
tw_status tw_shown_pdf_text(tw_op *op, tw_world *world, tw_buf *out);

typedef struct {
    double width, height; /* of the viewport, in CSS pixels */
    bool may_show_secrets;
} tw_glance;

tw_status tw_secrets_glance(tw_op *op, tw_page *page, tw_world *top, tw_glance *out);

/* Adds to an array the [x, y, width, height] of each place in the viewport that shows a secret. */
tw_status tw_secrets_locate(tw_op *op, tw_page *page, tw_world *top, cJSON *patches);

/* Runs `work` with the secrets taken out of the page, and puts them back. TW_EBLOCKED if the page
 * showed one again meanwhile. */
tw_status tw_secrets_leave_out(tw_op *op, tw_page *page, tw_status (*work)(tw_op *op, void *user),
                               void *user);
