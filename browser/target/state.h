/* The browser, its contexts, tabs and sessions, as the files of target/ and network/ share them.
 *
 * All that changes is guarded by the browser's lock. A function that takes an op is called without
 * it, and every other with it. */
#pragma once

#include "browser/cdp/connection.h"
#include "browser/launch/launch.h"
#include "browser/network/access.h"
#include "browser/network/gate.h"
#include "browser/target/tab.h"

enum { TW_MAX_FRAMES = 500, TW_MAX_RESTARTS = 3, TW_GONE_FRAMES = 256 };

typedef enum {
    TW_SESSION_TAB,
    TW_SESSION_FRAME,
    TW_SESSION_WORKER,       /* a tab's own */
    TW_SESSION_SHARED_WORKER /* or a service worker; it has no tab */
} tw_session_kind;

/* A CDP session with one target. */
typedef struct tw_attachment {
    struct tw_attachment *next;
    char id[TW_ID_SIZE];
    char parent_id[TW_ID_SIZE];
    char target_id[TW_ID_SIZE];
    tw_session_kind kind;
    tw_context *context;
    tw_tab *tab;
    bool crashed;
} tw_attachment;

struct tw_tab {
    tw_tab *next;
    tw_context *context;
    int references;
    tw_tab_state state; /* main_frame is also the target's id */
    tw_frames frames;
    bool ready;    /* its renderer has answered */
    bool unlisted; /* a helper of ours, or a popup past the limit */
    bool is_popup; /* and has shown no document yet */
    bool lost;     /* it closed with the browser */
    bool too_many_frames;
    char opener[5];
    uint64_t focused_at;
    int64_t revived_ms;

    char loader[TW_ID_SIZE]; /* of the newest navigation */
    int pending_status;
    /* A navigation or a popup that the page asked for may never start. These say when to give up.
     */
    int64_t request_expires_ms, popups_expire_ms;
    int popup_balance; /* windows that the page announced, less those that came */
    bool last_popup_blank;
    bool leaving; /* we asked for the navigation, so beforeunload is accepted */
    cJSON *dialog;

    void *data;
    void (*destroy_data)(void *data);
};

typedef struct tw_download tw_download;
typedef struct tw_held_request tw_held_request;
typedef struct tw_visit tw_visit;

struct tw_context {
    tw_context *next;
    tw_browser *browser;
    const tw_config *config;
    uint64_t serial;
    pthread_cond_t changed;
    char id[TW_ID_SIZE]; /* empty for the default context */
    char
        borrowed[TW_ID_SIZE]; /* the target of option "tab", which is its owner's to close; or "" */
    unsigned generation;      /* of the browser that it lives in; 0 while it lives in none */

    tw_tab *tabs; /* oldest first */
    tw_tab *focused;
    enum { TW_OPENING_NONE, TW_OPENING_TAB, TW_OPENING_HELPER } opening;
    cJSON *lost_tabs; /* as they were when the browser was lost */
    bool lost_to_hang;
    int width, height; /* of its tabs, once it has been resized */
    tw_observer *observers;
    size_t observer_count;
    cJSON *notices;
    char *download_folder;
    tw_download *downloads;

    tw_policy policy;
    tw_proxy proxy;
    tw_access access;
    tw_gate *gate;
    char *socket_script; /* where there can be no gate */
    cJSON *stubs;        /* NULL until there is one */
    cJSON *requests;     /* NULL until they are logged */
    size_t request_count;
    cJSON *logs;       /* {console, requests} of network/logs.h, or NULL if none are kept */
    cJSON *in_flight;  /* {request id: url} for the newest, to name those that fail */
    cJSON *challenged; /* the newest requests that were given credentials */
    tw_held_request *held;
    tw_writes *writes;  /* or NULL */
    cJSON *open_writes; /* {request id: whether to its own site}, until they are answered */

    /* The newest copy of its storage, for when the browser is lost. */
    cJSON *cookies;
    cJSON *local_storage; /* {origin: [[name, value]], or null if it was only visited} */
    bool storage_stale;
    int64_t storage_due_ms;
};

/* A page may still send a request, or begin a download, as its frame goes. */
typedef struct {
    char id[TW_ID_SIZE];
    uint64_t context;
    bool read_only;
    bool ungated; /* it had a domain policy, and no gate behind it */
} tw_gone_frame;

struct tw_browser {
    tw_cdp cdp;
    tw_config *config;
    tw_chromium *chromium; /* NULL if we attached */
    bool attached, remote, keeps_profile;
    atomic_bool on_mac, confined; /* set at each connection */
    pthread_cond_t changed;
    bool restarting;
    unsigned generation; /* counts connections */
    int64_t restarts_ms[TW_MAX_RESTARTS];

    tw_context *contexts;
    tw_context *default_context;
    char default_id[TW_ID_SIZE];
    tw_attachment *attachments;
    struct tw_sandbox *sandboxes;
    tw_gone_frame gone_frames[TW_GONE_FRAMES];
    size_t gone_count;

    /* What it was started with, which is what its default context has. */
    tw_policy policy;
    tw_proxy proxy;
    tw_gate *gate;
    tw_visit *visits;
};

/* An event, with the session that it came on. */
typedef struct {
    tw_attachment *from;
    const char *method;
    const cJSON *params;
} tw_cdp_event;

void tw_id_copy(char id[TW_ID_SIZE], const char *text);
/* Never 0, and never the same twice. */
uint64_t tw_next_serial(void);

/* ---- browser.c ---- */

/* Restarts or reconnects if the connection is lost. */
tw_status tw_browser_revive(tw_op *op, tw_browser *browser);

/* ---- context.c ---- */

/* For browserContextId: NULL for the default context. */
const char *tw_context_cdp_id(const tw_context *context);
/* Makes the context in the browser as it is now, with no tab. */
tw_status tw_context_establish(tw_op *op, tw_context *context);
tw_context *tw_context_by_serial(tw_browser *browser, uint64_t serial);

/* A browser-level command; see tw_cdp_call(). */
tw_status tw_browser_call(tw_op *op, tw_context *context, const char *method, cJSON *params,
                          cJSON **result);
bool tw_browser_post(tw_browser *browser, const char *session, const char *method, cJSON *params);
/* Calls then() on the I/O thread if the command is answered while the context lives. label is
 * handed back. */
void tw_context_ask(tw_context *context, const char *session, const char *method, cJSON *params,
                    void (*then)(tw_context *context, const char *label, const cJSON *result),
                    const char *label);

/* ---- borrow.c ---- */

/* Finds the tab that option "tab" names, and makes its browser context this one's. */
tw_status tw_borrow_find(tw_op *op, tw_context *context);
/* Attaches to that tab. The caller releases *out, whatever the status. */
tw_status tw_borrow_claim(tw_op *op, tw_context *context, tw_tab **out);
bool tw_tab_is_borrowed(const tw_tab *tab);

/* ---- recovery.c ---- */

/* Runs step, which must be safe to repeat, in a live context: again if the browser is lost. */
tw_status tw_context_run(tw_op *op, tw_context *context,
                         tw_status (*step)(tw_op *op, tw_context *context, void *argument),
                         void *argument);
void tw_context_on_lost(tw_context *context);
/* A new [{id, url, focused, target?}]. */
cJSON *tw_context_describe_tabs(tw_context *context, bool with_targets);
/* Puts a new tab, with the same id, in the place of *tab. url may be NULL. */
tw_status tw_tab_replace(tw_op *op, tw_tab **tab, const char *url);

/* ---- targets.c ---- */

void tw_targets_on_event(void *browser, const char *session, const char *method,
                         const cJSON *params);
tw_attachment *tw_attachment_find(tw_browser *browser, const char *session);
/* Forgets the context's tabs and sessions. */
void tw_targets_drop(tw_context *context);

/* ---- sandbox.c ---- */

/* True if the target that was just attached is a sandbox's, which then has it. */
bool tw_sandboxes_claim(tw_browser *browser, const char *parent_session, const cJSON *attached);

/* ---- tab.c, tabs.c ---- */

/* Appends a tab that has no session yet. NULL when memory runs out. */
tw_tab *tw_tab_add(tw_context *context, const char *target_id);
tw_tab *tw_tab_by_target(tw_context *context, const char *target_id);
bool tw_tab_is_listed(const tw_tab *tab);
const char *tw_tab_address(const tw_tab *tab);
/* Takes it out of the list of tabs, and moves the focus away. */
void tw_tab_mark_closed(tw_tab *tab);
/* Asks the browser to close it. A borrowed one is only let go of. */
void tw_tab_close(tw_tab *tab);
/* Closes a popup that will never show a page, and takes back the notice of it. */
void tw_tab_discard_popup(tw_tab *tab);
/* Unlinks it, once its session has ended. */
void tw_tab_remove(tw_tab *tab);
void tw_tab_focus(tw_tab *tab);
/* A blank tab that does not have the focus. The caller releases it. */
tw_status tw_tab_open(tw_op *op, tw_context *context, bool helper, tw_tab **out);
/* The same for a target that exists. */
tw_status tw_tab_claim(tw_op *op, tw_context *context, const char *target_id, tw_tab **out);
/* Navigates, and waits for the document to be parsed. A page that fails to load is TW_OK. */
tw_status tw_tab_load(tw_op *op, tw_tab *tab, const char *url);
/* A failure that came from losing the browser becomes TW_EBROWSER. Called without the lock. */
tw_status tw_context_blame(tw_context *context, tw_status status);

/* ---- frames.c, navigation.c, dialogs.c ---- */

/* Adds the frame or moves it to the session. NULL past the limit or when memory runs out. */
tw_frame *tw_frame_place(tw_tab *tab, const char *id, const char *parent_id, const char *session);
void tw_frames_on_event(const tw_cdp_event *event);
void tw_frames_refresh(tw_attachment *attachment);
/* A NULL session means all. */
void tw_frames_drop(tw_tab *tab, const char *session);
tw_tab *tw_tab_by_frame(tw_browser *browser, const char *frame_id);
const tw_gone_frame *tw_gone_frame_find(tw_browser *browser, const char *frame_id);

void tw_navigation_on_event(const tw_cdp_event *event);
void tw_navigation_on_popup(tw_tab *opener, tw_tab *popup);
/* The navigation will show no document. */
void tw_navigation_abort(tw_tab *tab);
int64_t tw_navigation_tick(tw_tab *tab, int64_t now_ms);

void tw_dialogs_on_event(const tw_cdp_event *event);

/* ---- notices.c ---- */

/* Takes over details, a {kind, ...}, and gives it its text. */
void tw_notify(tw_context *context, cJSON *details, const char *format, ...) TW_PRINTF(3);

/* ---- downloads.c, emulation.c ---- */

tw_status tw_downloads_enable(tw_op *op, tw_context *context);
/* Returns the tab in which a download begins, or NULL. */
tw_tab *tw_downloads_on_event(tw_browser *browser, const char *method, const cJSON *params);
int64_t tw_downloads_tick(tw_context *context, int64_t now_ms);
void tw_downloads_abandon(tw_context *context, const char *why);

tw_status tw_emulation_grant(tw_op *op, tw_context *context);
void tw_emulation_apply(const tw_attachment *attachment);
/* TW_EUSAGE for a value that only the browser can judge. */
tw_status tw_emulation_check(tw_op *op, tw_tab *tab);
