/* What the files of browser/page/ share. */
#pragma once

#include "base/text/str.h"
#include "browser/effect.h"
#include "browser/page/script.h"

enum {
    TW_ANSWER_MS = 5000,      /* a page that takes longer counts as frozen */
    TW_SETTLE_MS = 5000,      /* work that takes longer is reported as still going on */
    TW_NAVIGATION_MS = 30000, /* for a server to answer */
    TW_MAX_LOADS = 64
};

struct tw_world {
    tw_world *next;
    tw_page *page;
    tw_tab *tab;
    tw_world *parent;
    char frame_id[TW_ID_SIZE];
    char session[TW_ID_SIZE];
    uint64_t document;
    int context_id;
    char *name;
    cJSON *bundles; /* the names of those that have been sent */
    int last_index; /* the highest that it is known to have given out */
    bool settled;   /* its document's first load has been waited for */
    bool silent;    /* it did not answer the last call */
    bool gone;
};

typedef struct {
    int first, last;
    tw_world *world;
} tw_index_range;

/* A script, a style sheet or a child frame that is loading, which the hook cannot see. */
typedef struct {
    char id[TW_ID_SIZE]; /* empty in a free slot */
    const tw_tab *tab;   /* only ever compared */
    uint64_t serial;
    int64_t expires_ms;
    bool is_own_script; /* of the document's site, which may not work without it */
} tw_load;

/* When the last request ended, and the last of a site's own scripts. */
typedef struct {
    int64_t any_ms, script_ms;
    bool awaits_script; /* one is still on its way */
} tw_arrivals;

/* Written by the browser's I/O thread: read it under tw_context_lock(). */
typedef struct {
    tw_load loads[TW_MAX_LOADS];
    uint64_t loads_begun;
    tw_arrivals arrivals;
    uint64_t moves; /* to another document or within one, in any frame */
    uint64_t downloads;
    uint64_t choosers;
    int chooser_node; /* the input that the last file chooser was for, or 0 */
    char chooser_frame[TW_ID_SIZE];
    cJSON *form;         /* the POST that a form has sent and that has no answer yet, or NULL */
    cJSON *tools;        /* WebMCP's, of every tab; or NULL */
    cJSON *tool_replies; /* while a tool is being called; else NULL */
    cJSON *facts;        /* what the page scripts have told and nobody has taken, or NULL */
} tw_page_events;

struct tw_page {
    tw_context *context;
    tw_text_filter mask;
    void *mask_user;
    bool attached; /* to a browser that we did not launch */
    char *hook;
    char channel[17]; /* names the hook's events and our worlds */
    tw_world *worlds;
    tw_buf ranges; /* of tw_index_range */
    tw_buf labels; /* of tw_label */
    int next_index;
    bool was_observed;
    double scale_x, scale_y;
    int64_t clock_offset_ms; /* the browser's clock less ours */
    bool clock_known;
    int64_t interrupted_since_ms; /* of the action that the open dialog interrupted, or 0 */
    tw_wait_end last_end;         /* why the last call to a world failed */
    tw_page_events events;
    tw_buf *quoted; /* while set, it gets each text that tw_page_quote() gives, a line each */
    cJSON *effect;  /* of the action under way, or NULL */
    bool effect_failed;
    int64_t effect_since_ms; /* by the browser's clock */
    cJSON *aftermath;        /* the same record, for what came between actions */
    char *printout;          /* see tw_effect_take_printout() */
};

/* ---- events.c ---- */

tw_status tw_page_events_start(tw_op *op, tw_page *page);
tw_arrivals tw_page_events_arrivals(tw_page *page, const tw_tab *tab);
/* Whether something that began to load after `serial` is still loading. Takes the lock. */
bool tw_page_events_loading(tw_page *page, const tw_tab *tab, uint64_t serial);
/* Waits for the site's own scripts, and gives up on those that do not come. */
tw_status tw_page_await_scripts(tw_op *op, tw_page *page);
/* One of the counters in page->events. Takes the lock. */
uint64_t tw_page_events_count(tw_page *page, const uint64_t *counter);
/* Waits until such a counter is no longer `before`. Running out of time is TW_OK. */
tw_status tw_page_events_await(tw_op *op, tw_tab *tab, const uint64_t *counter, uint64_t before,
                               int timeout_ms);

/* ---- tools.c ---- */

void tw_page_tools_on_event(tw_page_events *events, const char *method, const cJSON *params);
/* Appends a line for each tool of the focused tab. *any says whether there is one. */
tw_status tw_page_write_tools(tw_op *op, tw_page *page, tw_buf *out, bool *any);

/* ---- world.c ---- */

/* The world of a frame of tab, or of its main frame if frame_id is NULL. */
tw_status tw_world_open(tw_op *op, tw_page *page, tw_tab *tab, const char *frame_id, int timeout_ms,
                        tw_world **out);
/* Marks the worlds whose document has gone. */
tw_status tw_worlds_review(tw_op *op, tw_page *page);
/* Frees those, or with `all` every one. No pointer to a world may be held across it. */
void tw_worlds_sweep(tw_page *page, bool all);
/* tw_page_top() that frees no world. */
tw_status tw_page_main_world(tw_op *op, tw_page *page, tw_world **out);

/* ---- call.c ---- */

/* A call that has been sent. Two that are in flight together must not give out indexes. */
typedef struct {
    tw_world *world;
    tw_cdp_request *call;
} tw_script_call;

/* Sends a bundle ahead of its first call, and does not wait. */
tw_status tw_world_load(tw_op *op, tw_world *world, const char *bundle);
tw_script_call tw_world_send(tw_world *world, const char *bundle, const char *function,
                             cJSON *args);
/* timeout_ms 0 means the usual. */
tw_status tw_world_await(tw_op *op, tw_script_call call, int timeout_ms, cJSON **result);
/* tw_world_call() in the bundle "page". */
tw_status tw_world_run(tw_op *op, tw_world *world, const char *function, cJSON *args,
                       cJSON **result);
/* Asks a question about what an action did. A page that can no longer be asked has not said yes. */
tw_status tw_world_confirm(tw_op *op, tw_world *world, const char *function, cJSON *args,
                           bool *yes);
/* A command in the world's session, with the waits and the messages of a call. */
tw_status tw_world_command(tw_op *op, tw_world *world, const char *method, cJSON *params,
                           cJSON **result);
/* Notes why a wait on a page failed, and words it for the model. */
tw_status tw_page_explain(tw_op *op, tw_page *page, tw_status status, tw_wait_end end);
/* Calls function(node) for a node that the browser has named. */
tw_status tw_world_pass_node(tw_op *op, tw_world *world, const char *function, int backend_id);

/* ---- discovery.c ---- */

/* Asks the browser about the elements that a script has listed. *frames, if given, gets
 * [[position, frame id]]. */
tw_status tw_world_discover(tw_op *op, tw_world *world, bool *found_roots, cJSON **frames);
/* The place of a child frame, from its parent's and from what framePlace() says. */
tw_placed_world tw_place_within(const tw_placed_world *parent, const cJSON *place);

/* ---- settle.c ---- */

/* The state before an action, by which what it caused is told from what was going on. */
typedef struct {
    tw_page *page;
    tw_tab *tab;     /* must outlive the watch */
    tw_world *world; /* the frame that is acted on, or NULL */
    tw_tab_state before;
    int64_t since_ms; /* by the browser's clock */
    uint64_t loads_begun, downloads, url_hash;
    bool skips_frame; /* nothing that the action does can show first in the next frame */
} tw_watch;

tw_watch tw_watch_tab(tw_page *page, tw_tab *tab);
tw_watch tw_watch_world(tw_world *world);
tw_status tw_watch_settle(tw_op *op, const tw_watch *watch, tw_buf *note);
/* Waits for a document's first load, unless that has been done. */
tw_status tw_world_settle_load(tw_op *op, tw_world *world, int limit_ms, bool *busy);
/* Waits until no navigation of the main frame is under way. */
tw_status tw_tab_await_arrival(tw_op *op, tw_page *page, tw_tab *tab, int timeout_ms);
bool tw_shows_pdf(const tw_tab_state *state);

/* Starts a sentence of a note. */
void tw_note(tw_buf *note, const char *format, ...) TW_PRINTF(2);

/* ---- effect.c ---- */

/* Appends a line for what came and went between actions and is not in `shown`, and forgets it. */
void tw_effect_tell_aftermath(tw_page *page, const char *shown, tw_buf *out);

/* ---- effect_text.c ---- */

/* Appends sentences. effect is not yet masked. */
void tw_effect_describe(const tw_page *page, const cJSON *effect, tw_buf *out);
void tw_effect_describe_aftermath(const tw_page *page, const cJSON *effect, tw_buf *out);
/* Appends "POST /path failed with HTTP status 500", not yet masked or escaped. */
void tw_effect_describe_request(const cJSON *request, tw_buf *out);

/* ---- target.c ---- */

typedef struct {
    bool guard;       /* swallow the next press unless it lands on the element */
    bool steady;      /* wait until the element has stopped moving */
    bool disabled_ok; /* for hovering and dropping */
    bool covered_ok;  /* by what is being dragged */
    bool clicks;      /* check what one plain click does to it */
    const cJSON *at;  /* [x, y] as shares of its box, or NULL for its best point */
} tw_aim_options;

typedef struct {
    tw_world *world;
    double x, y;   /* in the top frame's viewport */
    cJSON *answer; /* {target, origin, native?}; the caller frees it */
} tw_aim;

tw_status tw_page_aim(tw_op *op, tw_page *page, int index, tw_aim_options options, tw_aim *out);
/* Calls a function whose first argument is an index, and names the element in its failure. */
tw_status tw_element_run(tw_op *op, tw_world *world, int index, const char *function, cJSON *args,
                         cJSON **result);
/* After settling: fails if the page has undone a value that a script of ours set. */
tw_status tw_element_check_kept(tw_op *op, tw_world *world, int index);
/* Fails with "element N REASON", where the reason quotes the page. */
tw_status tw_element_fail(tw_op *op, const tw_page *page, int index, const char *reason);

/* ---- input.c ---- */

/* Input events that go out together. Start with `{.tab = tab}`. */
typedef struct {
    tw_tab *tab;
    tw_buf calls; /* of tw_cdp_request * */
} tw_input;

enum { TW_KEY_ALT = 1, TW_KEY_CONTROL = 2, TW_KEY_META = 4, TW_KEY_SHIFT = 8 };
int tw_meta_for_control(int modifiers);

void tw_input_add(tw_input *input, const char *method, cJSON *params);
/* With the left button. */
void tw_input_mouse(tw_input *input, const char *type, double x, double y, bool held);
/* Waits until the page has taken them. A dialog, a closed tab or a freeze that they cause is TW_OK,
 * and is left for settling to report. */
tw_status tw_input_flush(tw_op *op, tw_page *page, tw_input *input);

/* ---- keys.c ---- */

/* A named key, or a character, with modifiers as on Linux. An editing chord becomes a Mac's there.
 */
void tw_input_key(tw_input *input, const char *key, int modifiers);
/* Key by key. Line breaks and tabs are inserted, so that they send no form and move no focus. */
void tw_input_text(tw_input *input, const char *text, size_t size);
void tw_input_insert(tw_input *input, const char *text, size_t size);
/* The TW_KEY_ bit of a key such as "Shift", or 0. */
int tw_modifier_named(const char *name);
void tw_input_modifiers(tw_input *input, int modifiers, bool down);

/* ---- pointer.c ---- */

/* Presses an element so many times, and does not settle. *watch starts just before the press. */
tw_status tw_page_press(tw_op *op, tw_page *page, int index, int count, tw_watch *watch);
/* Finds the point for a spot, and drops the answer. */
tw_status tw_page_find_spot(tw_op *op, tw_page *page, tw_spot spot, tw_aim_options options,
                            tw_aim *out);
tw_status tw_pointer_move(tw_op *op, tw_world *world, double x, double y, bool held);
/* The same, and for a frame in another process, until it gets there. */
tw_status tw_pointer_reach(tw_op *op, const tw_aim *aim);
/* While on, a file chooser opens no window and is counted in page->events. */
void tw_world_intercept_choosers(tw_world *world, bool on);

/* ---- escape.c ---- */

/* Appends a page's text, masked, on one line, cut to `limit` characters (0 for no limit), and
 * unable to pass for a tag, an element or a terminal's command. */
void tw_page_quote(const tw_page *page, const char *text, size_t limit, tw_buf *out);
/* The same with its line breaks and indents, for a caller that escapes them. */
void tw_page_quote_lines(const tw_page *page, const char *text, size_t limit, tw_buf *out);
/* Whether a line of page text would read as one of ours. */
bool tw_mimics_state_line(const char *line);

/* ---- render.c ---- */

/* The lines of an observation, each with its distance from the viewport. */
typedef struct {
    tw_page *page;
    double viewport_height;
    tw_buf text;
    tw_buf lines;
    uint64_t shape; /* a hash of what the lines have beside the page's text and the indexes */
} tw_listing;

/* Adds a line from observeFrame(), `depth` deeper than it says. */
void tw_listing_add(tw_listing *listing, const cJSON *line, int depth,
                    const tw_placed_world *frame);
/* Writes the lines that fit, the nearest first, and says how many did not. */
void tw_listing_write(const tw_listing *listing, tw_buf *out);
void tw_listing_clear(tw_listing *listing);
/* Appends "1.5 screens above, 0 below" from {above, below}. */
void tw_write_extent(tw_buf *out, const cJSON *extent);
