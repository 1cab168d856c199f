/* A tab, its frames and their CDP sessions: what observing and acting are built on.
 *
 * One recursive lock guards a browser's state. Observers and conditions run with it held, and may
 * call whatever here takes no op. Page, Runtime and Network events are enabled, and focus is
 * emulated, on every session. A NULL session means the tab's own. */
#pragma once

#include "browser/context.h"

typedef struct tw_tab tw_tab;

enum { TW_ID_SIZE = 48 };

/* The focused tab, set up and running. A lost browser is restarted first, a crashed tab replaced,
 * and a blank one opened if none is left. A tab stays valid, though perhaps closed, until it is
 * released; release it before its context is freed. */
tw_status tw_context_focused_tab(tw_op *op, tw_context *context, tw_tab **out);
tw_tab *tw_tab_retain(tw_tab *tab);
void tw_tab_release(tw_tab *tab);

/* Call this before Page.navigate (url) or a move in the history (NULL). It applies the policy and
 * the pacing, dismisses an open dialog, stops a pending navigation, frees a frozen page or replaces
 * its tab, and has the beforeunload that follows accepted. *out is the tab to navigate. */
tw_status tw_context_prepare_navigation(tw_op *op, tw_context *context, const char *url,
                                        tw_tab **out);

/* Whether the browser may run on another machine, and so cannot read our files. */
bool tw_context_is_remote(const tw_context *context);
/* Whether the browser runs on macOS, wherever we do. */
bool tw_tab_is_on_mac(const tw_tab *tab);
/* Whether the browser is a snap, which cannot open most of our files. */
bool tw_context_is_confined(const tw_context *context);

/* Takes over {kind, text, ...} for tw_context_take_notices(). NULL is ignored. */
void tw_context_add_notice(tw_context *context, cJSON *notice);

/* For reading what an observer writes. Never make a call that takes an op while you hold it. */
void tw_context_lock(tw_context *context);
void tw_context_unlock(tw_context *context);

/* ---- State, known without a round trip ---- */

typedef struct {
    char id[5];
    char session[TW_ID_SIZE];
    char main_frame[TW_ID_SIZE];
    uint64_t document; /* the main frame's */
    uint32_t rewrites; /* by document.open(), which keeps the document and its scripts' worlds */
    /* Navigations of the main frame to another document, counted when they are asked for. */
    uint64_t navigations;
    bool navigating; /* one of them has neither committed nor been given up */
    bool loading;    /* the main frame has started loading and not stopped */
    bool dom_ready;  /* the document has had its DOMContentLoaded */
    bool loaded;     /* and its load event */
    int http_status; /* of the document, or 0 */
    char mime_type[64];
    /* Why the last navigation did not arrive, or "". net::ERR_ABORTED is a download, a 204, a
     * stop, or the policy, which also sets `blocked` and leaves a notice. */
    char net_error[64];
    bool blocked;
    char refused_request[TW_ID_SIZE]; /* the last navigation or download that the policy refused */
    int popups_pending; /* windows that the page has opened and that are not yet tabs */
    bool focused;
    bool dialog_open;
    bool crashed;
    bool closed;
} tw_tab_state;

tw_tab_state tw_tab_get_state(tw_tab *tab);
/* Whether it closed because the browser was lost. */
bool tw_tab_was_lost(tw_tab *tab);
void tw_tab_url(tw_tab *tab, tw_buf *out);

typedef struct {
    char id[TW_ID_SIZE];
    char parent_id[TW_ID_SIZE]; /* empty for the main frame */
    char session[TW_ID_SIZE];   /* differs from its parent's if it is out of process */
    char *url;
    char *origin;      /* as Chromium gives it; "://" or "null" if it is opaque or inherited */
    uint64_t document; /* new with each document, and never repeated in this process */
    bool loading;
} tw_frame;

typedef struct {
    tw_frame *items; /* the main frame first, and parents before their children */
    size_t count;
} tw_frames;

tw_status tw_tab_frames(tw_op *op, tw_tab *tab, tw_frames *out);
/* NULL if there is none. */
const tw_frame *tw_frames_find(const tw_frames *frames, const char *id);
void tw_frames_clear(tw_frames *frames);

/* One pointer of the caller's per tab. destroy, which may be NULL, runs when the pointer is
 * replaced or the tab's memory is freed, perhaps on the I/O thread and after the observer left. */
void tw_tab_set_data(tw_tab *tab, void *data, void (*destroy)(void *data));
void *tw_tab_data(tw_tab *tab);

/* ---- Dialogs. An alert never counts as open: it is dismissed, and leaves a notice. ---- */

/* A new {type: confirm|prompt|beforeunload, message, default_text}, or NULL if none is open. */
cJSON *tw_tab_dialog(tw_tab *tab);
/* TW_EFAILED if none is open. text may be NULL. */
tw_status tw_tab_answer_dialog(tw_op *op, tw_tab *tab, bool accept, const char *text);

/* ---- Commands and waits ---- */

/* Why a wait failed. All but TW_END_OP are TW_EFAILED, with a message fit for the model. */
typedef enum {
    TW_END_NONE,
    TW_END_ERROR,      /* the browser refused the command; op has its words */
    TW_END_TIMEOUT,    /* timeout_ms passed */
    TW_END_DIALOG,     /* a dialog is open */
    TW_END_NAVIGATION, /* with stop_on_navigation */
    TW_END_DETACHED,   /* the frame's session is gone, and the tab lives on */
    TW_END_CLOSED,     /* the tab closed, or the browser was lost */
    TW_END_CRASHED,
    TW_END_OP /* op was cancelled or ran out, or memory did: the status says which */
} tw_wait_end;

/* Wherever one is taken, NULL means the defaults. */
typedef struct {
    int timeout_ms;          /* 0 means 30 s */
    bool stop_on_navigation; /* end as soon as, or if already, state.navigating */
    bool ignore_dialog;      /* for commands that a page answers while a dialog is open */
    tw_wait_end end;         /* set by the wait */
} tw_wait;

typedef struct tw_cdp_request tw_cdp_request;

/* Sends a command and returns at once; commands go out in order. params is taken over, and NULL
 * stands for a failed allocation, so pass tw_json("{}") for none. Each call must be awaited or
 * abandoned, before the tab is released. It is NULL when memory runs out, which both accept. */
tw_cdp_request *tw_tab_send(tw_tab *tab, const char *session, const char *method, cJSON *params);
/* Frees call, whatever happens. A reply that has come wins over any other end. result may be
 * NULL. */
tw_status tw_cdp_request_await(tw_op *op, tw_cdp_request *call, tw_wait *wait, cJSON **result);
void tw_cdp_request_abandon(tw_cdp_request *call);
/* Whether tw_cdp_request_await() would find a reply or an error; for conditions. */
bool tw_cdp_request_done(tw_cdp_request *call);

/* Send and await. */
tw_status tw_tab_call(tw_op *op, tw_tab *tab, const char *session, const char *method,
                      cJSON *params, tw_wait *wait, cJSON **result);
/* Send and abandon. */
void tw_tab_post(tw_tab *tab, const char *session, const char *method, cJSON *params);

/* Waits until condition, which is asked first and then after each message for the context. */
tw_status tw_tab_wait(tw_op *op, tw_tab *tab, bool (*condition)(void *user), void *user,
                      tw_wait *wait);

/* ---- Observers. Either callback may be NULL; neither may block. ---- */

typedef struct {
    /* A tab's or an out-of-process frame's session, while it is still paused: tw_tab_post() more
     * set-up. Sessions that already run are passed when the observer is added. */
    void (*on_session)(void *user, tw_tab *tab, const char *session, bool is_main);
    /* Each event of those sessions, after the state above has taken it in. Also
     * Browser.downloadWillBegin, under the tab's own session. */
    void (*on_event)(void *user, tw_tab *tab, const char *session, const char *method,
                     const cJSON *params);
    void *user;
} tw_observer;

/* For all of the context's tabs, now and later. observer is copied. */
tw_status tw_context_add_observer(tw_op *op, tw_context *context, const tw_observer *observer);
/* Removes those with this user. None of them runs once it returns. */
void tw_context_remove_observer(tw_context *context, void *user);
