/* Observing and acting on a context's focused tab. An index names an element for as long as it
 * lives, and is never given to another. */
#pragma once

#include "browser/context.h"

typedef struct tw_page tw_page;

/* mask sees every string that comes from a page before it is cut or escaped; it may be NULL. */
tw_status tw_page_new(tw_op *op, tw_context *context, const tw_config *config, tw_text_filter mask,
                      void *mask_user, tw_page **out);
void tw_page_free(tw_page *page);

typedef struct {
    char *text;      /* what stands between the <browser_state> lines */
    char *page_text; /* only what the page said there, with no index, id or count of ours */
    cJSON *tabs;     /* as from tw_context_tabs(), masked */
    char *url;
    char *title;
    uint64_t hash; /* equal for a page that has not changed; ignores indexes and stars */
    bool captcha;
    bool has_tools; /* see tw_page_find_tool() */
    bool is_drawn;  /* much of what it shows is only drawn, as on a canvas */
} tw_observation;

/* A frozen page or an open dialog is TW_OK, and the text says so. */
tw_status tw_page_observe(tw_op *op, tw_page *page, tw_observation *out);
void tw_observation_clear(tw_observation *observation);

/* The element guard: TW_EFAILED, with the reason, if the element is gone, disabled, covered, or no
 * longer means what was observed. With `pointer` it is scrolled clear and must take a hit test;
 * without, it may be covered or disabled. *target gets its meaning and its place:
 * {tag, role, name, label?, row?, frame?, origin, box: {x, y, width, height}}. */
tw_status tw_page_check(tw_op *op, tw_page *page, int index, bool pointer, cJSON **target);

/* Whether the document that an element was in has gone. It asks the browser nothing. */
bool tw_page_has_left(tw_page *page, int index);

/* The same description for the element at a point of the last screenshot, and for the one that has
 * the keyboard's focus. *target is NULL if there is none. */
tw_status tw_page_target_at(tw_op *op, tw_page *page, int x, int y, cJSON **target);
tw_status tw_page_focused_target(tw_op *op, tw_page *page, cJSON **target);
/* The same for what lies so many CSS pixels from the middle of a described target. */
tw_status tw_page_target_beside(tw_op *op, tw_page *page, const cJSON *other, int by_x, int by_y,
                                cJSON **target);
/* A new [x, y]: a point of the last screenshot as shares of a described target's box. */
cJSON *tw_page_place_within(const tw_page *page, const cJSON *target, int x, int y);

/* Each action waits for the work that it caused. It appends to `note` what the model should know
 * beyond "it worked": a reformatted value, a page that is still busy, an HTTP error. */

tw_status tw_page_navigate(tw_op *op, tw_page *page, const char *url, tw_buf *note);
tw_status tw_page_go_back(tw_op *op, tw_page *page, tw_buf *note);

/* Where the pointer goes: an element, or with index 0 a pixel of the last screenshot. */
typedef struct {
    int index;
    const cJSON *at; /* [x, y] as shares of the element's box, or NULL for its best point */
    int x, y;
} tw_spot;

typedef struct {
    const char *button;     /* left, right or middle; NULL is left */
    int count;              /* 0 is 1 */
    const cJSON *modifiers; /* the names of keys to hold, or NULL */
} tw_clicking;

/* One of to_index, the offset and the two lists says where it goes. */
typedef struct {
    int index, to_index;
    int by_x, by_y;       /* in CSS pixels */
    const cJSON *path;    /* [[x, y]] in pixels of the last screenshot, with no index */
    const cJSON *through; /* the same as shares of the element's box */
    int hold_ms;          /* before the first move, beyond the page's own timer */
} tw_dragging;

tw_status tw_page_click(tw_op *op, tw_page *page, tw_spot spot, tw_clicking how, tw_buf *note);
tw_status tw_page_hover(tw_op *op, tw_page *page, tw_spot spot, tw_buf *note);
tw_status tw_page_drag(tw_op *op, tw_page *page, const tw_dragging *drag, tw_buf *note);

typedef struct {
    const char *text;
    bool clear;
    /* Set for a secret: typing stops unless the focus is in a frame of this origin, no message
     * quotes the field's value, and the field is hidden in observations and screenshots. */
    const char *secret_origin;
} tw_typing;

tw_status tw_page_type(tw_op *op, tw_page *page, int index, const tw_typing *typing, tw_buf *note);
/* A key, a chord such as Control+k, or text. */
tw_status tw_page_send_keys(tw_op *op, tw_page *page, const char *keys, tw_buf *note);
/* Whether tw_page_send_keys() presses these as keys, or else types them as text. */
bool tw_names_keys(const char *keys);
/* Selects the one place that has this text: in an element, or with index 0 anywhere. */
tw_status tw_page_select_text(tw_op *op, tw_page *page, int index, const char *text, tw_buf *note);
/* Index 0 is the page. Negative pages go up, or to the left. */
tw_status tw_page_scroll(tw_op *op, tw_page *page, int index, double pages, bool sideways,
                         tw_buf *note);
/* [{index, tag, text}], masked: the first elements of the main frame that show one of these texts.
 */
tw_status tw_page_places_of(tw_op *op, tw_page *page, const cJSON *texts, int limit, cJSON **out);
/* Appends a sentence if a list draws only a part of what it holds. */
tw_status tw_page_note_partial_list(tw_op *op, tw_page *page, tw_buf *note);
tw_status tw_page_scroll_to_text(tw_op *op, tw_page *page, const char *text, tw_buf *note);
/* Appends a native or ARIA dropdown's options to note. */
tw_status tw_page_list_options(tw_op *op, tw_page *page, int index, tw_buf *note);
tw_status tw_page_select(tw_op *op, tw_page *page, int index, const char *text, tw_buf *note);
/* paths are absolute, and the caller has checked that they are allowed. */
tw_status tw_page_upload(tw_op *op, tw_page *page, int index, const cJSON *paths, tw_buf *note);
/* Answers the open confirm or prompt. text may be NULL. */
tw_status tw_page_answer_dialog(tw_op *op, tw_page *page, bool accept, const char *text,
                                tw_buf *note);
/* Runs code in the page's own world and awaits it. Appends the value, masked and uncut, to note. */
tw_status tw_page_evaluate(tw_op *op, tw_page *page, const char *code, tw_buf *note);

/* A tool that the page offers through WebMCP, as the browser describes it: {name, frameId,
 * inputSchema?, annotations?}, not masked. It waits a moment for one that is yet to be registered.
 */
tw_status tw_page_find_tool(tw_op *op, tw_page *page, const char *name, cJSON **tool);
/* Appends what the tool gives back to output, not masked. */
tw_status tw_page_call_tool(tw_op *op, tw_page *page, const cJSON *tool, const cJSON *input,
                            tw_buf *output, tw_buf *note);
/* In CSS pixels, for every tab. */
tw_status tw_page_resize(tw_op *op, tw_page *page, int width, int height, tw_buf *note);

/* Returns when the page may have changed, or after max_ms: the wait between two tries. */
tw_status tw_page_await_change(tw_op *op, tw_page *page, int max_ms);
