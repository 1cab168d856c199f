/* One agent's share of a browser: its tabs, cookies, downloads and network policy.
 *
 * Here and in page.h, TW_EFAILED and TW_EBLOCKED are for the model to read, and the run goes on.
 * TW_EBROWSER means that the browser is gone and could not be brought back. */
#pragma once

#include "base/config.h"
#include "browser/writes.h"

/* A new string, such as "Chrome/140.0.7339.80". For the program's path, see launch/launch.h. */
tw_status tw_browser_version(tw_op *op, tw_browser *browser, char **out);

typedef struct tw_context tw_context;

typedef struct {
    const char *download_folder; /* made when it is first needed */
    bool isolated;               /* never the default context, even with a profile or cdp-url */
    bool keeps_logs;             /* see network/logs.h */
    tw_context *logins_from;     /* starts with a copy of its cookies and local storage, or NULL */
    tw_writes *writes;           /* or NULL */
} tw_context_options;

/* Opens with one blank tab. Policy, emulation and saved logins come from config, which must
 * outlive the context. */
tw_status tw_context_open(tw_op *op, tw_browser *browser, const tw_config *config,
                          const tw_context_options *options, tw_context **out);
void tw_context_free(tw_context *context);

/* Says that the run was interrupted, so that closing it does not wait for a browser that hangs. */
void tw_context_hurry(tw_context *context);

/* Whether its browser was lost, and has not yet been brought back. */
bool tw_context_is_lost(tw_context *context);

/* [{id, url, title, focused}], oldest first. An id has four characters. Works on a frozen page. */
tw_status tw_context_tabs(tw_op *op, tw_context *context, cJSON **out);
/* The same for a caller that has the focused tab's title, or else NULL. */
tw_status tw_context_tabs_titled(tw_op *op, tw_context *context, const char *title, cJSON **out);
/* How many are open now. Unlike the others, it never opens one or restarts the browser. */
size_t tw_context_count_tabs(tw_context *context);
/* Opens a blank tab and focuses it. */
tw_status tw_context_open_tab(tw_op *op, tw_context *context);
tw_status tw_context_switch_tab(tw_op *op, tw_context *context, const char *id);
tw_status tw_context_close_tab(tw_op *op, tw_context *context, const char *id);

/* Where the focused tab is. Two that differ mean that queued actions are stale. */
typedef struct {
    char tab_id[5];
    uint64_t document; /* changes with each new document, a reload's too */
    uint64_t url_hash;
    bool navigating;
    bool dialog_open;
} tw_position;

/* Both answer from what is already known, with no round trip. */
tw_position tw_context_position(tw_context *context);
void tw_context_url(tw_context *context, tw_buf *out);

/* TW_EBLOCKED, with the reason, if a tab may not go there. */
tw_status tw_context_check_url(tw_op *op, tw_context *context, const char *url);

/* What happened since the last call, as [{kind, text, ...}]; NULL if nothing did. For the model:
 * alert, download {path}, download_failed, blocked {url, host}, rate_limited, tab_opened,
 * tab_closed, crashed, restarted, limit. For the record alone: console_error, request_failed. */
cJSON *tw_context_take_notices(tw_context *context);

/* Waits for the downloads that have begun to end. */
tw_status tw_context_await_downloads(tw_op *op, tw_context *context);

/* Cookies and local storage, in Playwright's storage-state format. */
tw_status tw_context_storage(tw_op *op, tw_context *context, cJSON **out);
tw_status tw_context_load_storage(tw_op *op, tw_context *context, const cJSON *state);
/* Writes the storage to option "save-storage-state", if that is set. */
tw_status tw_context_save_storage(tw_op *op, tw_context *context);

/* What a run needs to go on in another process: tabs and cookies. It holds real URLs and logins. */
tw_status tw_context_snapshot(tw_op *op, tw_context *context, cJSON **out);
tw_status tw_context_restore(tw_op *op, tw_context *context, const cJSON *snapshot);

/* Answers requests itself: {url: glob, method?, status, headers?, body?}. The newest stub wins.
 * With `guarded: true` it does not answer for an address that the policy refuses. */
tw_status tw_context_add_stub(tw_op *op, tw_context *context, const cJSON *stub);
/* A star is any run of characters, a glob that begins with / is a path, and one that has no query
 * takes any. */
bool tw_url_glob_matches(const char *glob, const char *url);
/* Returns how many there were. */
int tw_context_remove_stubs(tw_context *context);
/* Starts keeping a log of requests; tw_context_requests() gives [{method, url}]. */
tw_status tw_context_log_requests(tw_op *op, tw_context *context);
tw_status tw_context_requests(tw_op *op, tw_context *context, cJSON **out);
void tw_context_forget_requests(tw_context *context);

/* Gives every tab, now and later, this size in place of option "viewport". */
void tw_context_resize(tw_context *context, int width, int height);

/* One raw command to the focused tab. params may be NULL. */
tw_status tw_context_cdp(tw_op *op, tw_context *context, const char *method, const cJSON *params,
                         cJSON **out);
