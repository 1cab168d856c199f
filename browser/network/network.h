/* A context's requests and storage, as target/ calls them. Locking is as in target/state.h. */
#pragma once

#include "browser/target/state.h"

/* ---- intercept.c ---- */

/* Reads the context's options, and starts its gate if it needs one. */
tw_status tw_network_open(tw_op *op, tw_context *context, bool is_default);
tw_status tw_network_establish(tw_op *op, tw_context *context);
/* Called without the lock, once the context has left the browser. */
void tw_network_close(tw_context *context);
/* False if the session must not run, because its guards could not be sent. */
bool tw_network_set_up(const tw_attachment *attachment);
bool tw_network_intercept(const tw_attachment *attachment);
void tw_network_on_event(const tw_cdp_event *event);
/* A request that was paused on the browser's own session. */
void tw_network_on_stray_request(tw_browser *browser, const cJSON *params);
/* Lets a paused request go on. */
void tw_network_continue(tw_context *context, const char *session, const cJSON *paused);
/* Judges a connection at a gate, and tells of a refused WebSocket. context may be NULL. */
bool tw_network_admits(tw_context *context, const tw_origin *origin);

/* ---- monitor.c ---- */

void tw_monitor_on_event(const tw_cdp_event *event);
void tw_writes_on_event(const tw_cdp_event *event);

/* ---- logs.c ---- */

/* Call it before the first tab opens. */
tw_status tw_logs_start(tw_op *op, tw_context *context);

/* ---- pacing.c ---- */

/* Waits until a navigation to url would not be held. */
tw_status tw_pacing_await(tw_op *op, tw_context *context, const char *url);
/* Counts a tab's navigation. True if it is held, to be continued when its turn comes. */
bool tw_pacing_holds(tw_context *context, const char *session, const cJSON *paused);
int64_t tw_pacing_tick(tw_context *context, int64_t now_ms);
void tw_pacing_drop_held(tw_context *context);
void tw_pacing_clear(tw_browser *browser);

/* ---- stubs.c ---- */

/* True if a stub has answered the paused request. */
bool tw_stubs_answer(tw_context *context, const char *session, const cJSON *paused);

/* ---- storage.c ---- */

/* Copies the cookies and local storage of `from`. If that is NULL, it loads the cookies of the
 * default context if from_default is set, then option "storage-state". */
tw_status tw_storage_seed(tw_op *op, tw_context *context, tw_context *from, bool from_default);
/* Puts the newest copy back after the browser was lost. */
tw_status tw_storage_put_back(tw_op *op, tw_context *context);
/* A storage state that waits for no page, with what the profile would not keep by itself. */
tw_status tw_storage_snapshot(tw_op *op, tw_context *context, cJSON **out);
void tw_storage_on_document(tw_context *context, const char *origin);
int64_t tw_storage_tick(tw_context *context, int64_t now_ms);
