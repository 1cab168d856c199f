/* Running our scripts in a page. Each frame's document has a world: an isolated JavaScript scope
 * that shares the page's DOM and nothing else.
 *
 * A bundle (browser/bundle.h) is loaded into a world when it is first named. The functions that its
 * index.js exports become the world's globals. */
#pragma once

#include "browser/page.h"
#include "browser/target/tab.h"

/* Belongs to the page. Do not keep one across an action, an observation or tw_page_top(). */
typedef struct tw_world tw_world;

tw_context *tw_page_context(tw_page *page);

/* The main frame of the focused tab, once a navigation that is under way has arrived. */
tw_status tw_page_top(tw_op *op, tw_page *page, tw_world **out);
/* A frame inside parent, by the id that the script function frameIdOf() gives. TW_EFAILED if it is
 * gone. */
tw_status tw_world_child(tw_op *op, tw_world *parent, const char *frame_id, tw_world **out);
/* The world that holds an index; elementAt(index) there is the element. TW_EFAILED if none does. */
tw_status tw_page_world_of(tw_op *op, tw_page *page, int index, tw_world **out);

tw_tab *tw_world_tab(const tw_world *world);
const char *tw_world_session(const tw_world *world);
/* The `frame` of a target: its frames' names from the top, joined by " > ". NULL for the top. */
const char *tw_world_name(const tw_world *world);

/* Calls function(...args), awaits it, and gives its value, which is not masked. args is a JSON
 * array, taken over; result may be NULL. A throw is TW_EFAILED with the error's message, and so are
 * an open dialog, a document that went away and a page that does not answer. */
tw_status tw_world_call(tw_op *op, tw_world *world, const char *bundle, const char *function,
                        cJSON *args, cJSON **result);

/* Makes shadowOf() and frameIdOf() know the closed roots and frames of the whole document. Without
 * it they know those near the viewport at the last observation. */
tw_status tw_world_reveal(tw_op *op, tw_world *world);

typedef struct {
    double x, y, width, height;
} tw_box;

typedef struct {
    tw_world *world;
    tw_box box; /* the frame's viewport, in CSS pixels of the top frame's; it may be scaled */
    double scale_x, scale_y; /* top-frame pixels for each of the frame's own */
} tw_placed_world;

/* The top frame and every frame that is shown, in document order, each revealed. A child that does
 * not answer is left out. free() *out. */
tw_status tw_page_worlds(tw_op *op, tw_page *page, tw_placed_world **out, size_t *count);

/* Masks every string in value, but no key. */
tw_status tw_page_mask(tw_op *op, const tw_page *page, cJSON *value);
/* Appends text, masked. Returns whether that changed it. */
bool tw_page_mask_text(const tw_page *page, const char *text, tw_buf *out);
bool tw_page_has_mask(const tw_page *page);
/* Gives the page the masked form of each of these texts: see masking.js. */
tw_status tw_world_send_masked(tw_op *op, tw_world *world, const cJSON *texts);

typedef struct {
    int index;  /* 0 for a picture that no tag may hide */
    tw_box box; /* in CSS pixels of the top frame's viewport */
} tw_label;

/* The last observation's elements that were in the viewport and not covered. */
const tw_label *tw_page_labels(const tw_page *page, size_t *count);

/* CSS pixels for each pixel of the last screenshot, which tw_page_click_at() goes by. */
void tw_page_set_screenshot_scale(tw_page *page, double x, double y);
