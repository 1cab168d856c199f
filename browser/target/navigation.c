/* Where a tab's main frame is in a navigation, and readying a tab for one. */
#include <stdio.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

enum { START_WITHIN_MS = 1500, PROBE_MS = 2000 };

static void begin(tw_tab *tab)
{
    tw_tab_state *state = &tab->state;
    state->navigations += !state->navigating;
    state->navigating = true;
    state->net_error[0] = '\0';
    state->blocked = false;
}

static void on_requested(tw_tab *tab)
{
    if (tab->state.navigating)
        return;
    begin(tab);
    tab->loader[0] = '\0';
    tab->request_expires_ms = tw_now_ms() + START_WITHIN_MS;
}

static void on_started(tw_tab *tab, const char *loader)
{
    if (tw_str_equal(tab->loader, loader))
        return;
    begin(tab);
    tw_id_copy(tab->loader, loader);
    tab->pending_status = 0;
    tab->request_expires_ms = 0;
}

static void end(tw_tab *tab)
{
    tab->state.navigating = tab->leaving = false;
    tab->request_expires_ms = 0;
    pthread_cond_broadcast(&tab->context->changed);
}

void tw_navigation_abort(tw_tab *tab)
{
    if (!tab->state.navigating)
        return;
    end(tab);
    if (!tab->state.net_error[0])
        snprintf(tab->state.net_error, sizeof tab->state.net_error, "net::ERR_ABORTED");
}

static void on_committed(tw_tab *tab, const cJSON *params)
{
    const cJSON *frame = tw_json_get(params, "frame");
    tw_tab_state *state = &tab->state;
    bool awaited = tw_json_is(frame, "loaderId", tab->loader);
    bool restored = tw_json_is(params, "type", "BackForwardCacheRestore");
    state->dom_ready = state->loaded = restored;
    state->http_status = awaited ? tab->pending_status : 0;
    snprintf(state->mime_type, sizeof state->mime_type, "%s",
             tw_json_string(frame, "mimeType", ""));
    tab->is_popup = false;
    /* Otherwise a newer navigation is already under way. */
    if (awaited || restored || !tab->loader[0] || !state->loading)
        end(tab);
}

static void on_failed(tw_tab *tab, const cJSON *params)
{
    if (!tab->state.navigating)
        return;
    const char *error = tw_json_string(params, "errorText", "");
    snprintf(tab->state.net_error, sizeof tab->state.net_error, "%s", error);
    /* Any other failure goes on to show an error page. */
    if (tw_str_equal(error, "net::ERR_ABORTED"))
        end(tab);
}

static void on_network_event(tw_tab *tab, const char *name, const cJSON *params)
{
    const char *request = tw_json_string(params, "requestId", "");
    if (tw_str_equal(name, "requestWillBeSent")) {
        if (tw_json_is(params, "type", "Document") && tw_json_is(params, "loaderId", request) &&
            tw_json_is(params, "frameId", tab->state.main_frame))
            on_started(tab, request);
    } else if (!*request || !tw_str_equal(request, tab->loader)) {
        return;
    } else if (tw_str_equal(name, "responseReceived")) {
        tab->pending_status = tw_json_int(tw_json_get(params, "response"), "status", 0);
    } else if (tw_str_equal(name, "loadingFailed")) {
        on_failed(tab, params);
    }
}

static void on_main_frame_event(tw_tab *tab, const char *name, const cJSON *params)
{
    if (tw_str_equal(name, "frameRequestedNavigation")) {
        if (tw_json_is(params, "disposition", "currentTab"))
            on_requested(tab);
    } else if (tw_str_equal(name, "frameStartedNavigating")) {
        if (!tw_str_ends_nocase(tw_json_string(params, "navigationType", ""), "sameDocument"))
            on_started(tab, tw_json_string(params, "loaderId", ""));
    } else if (tw_str_equal(name, "frameStartedLoading")) {
        tab->state.loading = true;
    } else if (tw_str_equal(name, "frameStoppedLoading")) {
        tab->state.loading = false;
        tab->context->storage_stale = true;
        if (!tab->request_expires_ms)
            tw_navigation_abort(tab);
    } else if (tw_str_equal(name, "navigatedWithinDocument")) {
        tab->leaving &= tab->state.navigating;
        if (tab->request_expires_ms && !tw_json_is(params, "navigationType", "historyApi"))
            end(tab);
    }
}

/* The page's word of a popup and the popup itself come in either order. */
static void count_popup(tw_tab *opener, int change)
{
    opener->popup_balance += change;
    opener->state.popups_pending = opener->popup_balance > 0 ? opener->popup_balance : 0;
    opener->popups_expire_ms = opener->popup_balance ? tw_now_ms() + START_WITHIN_MS : 0;
}

void tw_navigation_on_popup(tw_tab *opener, tw_tab *popup)
{
    popup->is_popup = true;
    if (opener->popup_balance <= 0 || !opener->last_popup_blank)
        on_requested(popup);
    count_popup(opener, -1);
}

static void on_window_open(tw_tab *tab, const cJSON *params)
{
    const char *url = tw_json_string(params, "url", "");
    tab->last_popup_blank =
        !*url || tw_str_starts(url, "about:") || tw_str_starts(url, "javascript:");
    for (tw_tab *popup = tab->next; popup && tab->popup_balance < 0; popup = popup->next)
        if (tab->last_popup_blank && popup->is_popup && popup->request_expires_ms)
            end(popup);
    count_popup(tab, 1);
}

void tw_navigation_on_event(const tw_cdp_event *event)
{
    tw_tab *tab = event->from->tab;
    const char *method = event->method;
    const cJSON *params = event->params;
    if (tw_str_starts(method, "Network.")) {
        on_network_event(tab, method + strlen("Network."), params);
    } else if (tw_str_equal(method, "Page.windowOpen")) {
        on_window_open(tab, params);
    } else if (tw_str_starts(method, "Page.") &&
               tw_json_is(params, "frameId", tab->state.main_frame)) {
        on_main_frame_event(tab, method + strlen("Page."), params);
    } else if (event->from->kind != TW_SESSION_TAB) {
        return;
    } else if (tw_str_equal(method, "Page.frameNavigated")) {
        if (tw_json_is(tw_json_get(params, "frame"), "id", tab->state.main_frame))
            on_committed(tab, params);
    } else if (tw_str_equal(method, "Page.documentOpened")) {
        tab->state.rewrites +=
            tw_json_is(tw_json_get(params, "frame"), "id", tab->state.main_frame);
    } else if (tw_str_equal(method, "Page.domContentEventFired")) {
        tab->state.dom_ready = true;
    } else if (tw_str_equal(method, "Page.loadEventFired")) {
        tab->state.dom_ready = tab->state.loaded = true;
    }
}

int64_t tw_navigation_tick(tw_tab *tab, int64_t now_ms)
{
    if (tab->request_expires_ms && tab->state.dialog_open)
        tab->request_expires_ms = now_ms + START_WITHIN_MS;
    if (tab->request_expires_ms && now_ms >= tab->request_expires_ms)
        end(tab);
    if (tab->popups_expire_ms && now_ms >= tab->popups_expire_ms) {
        count_popup(tab, -tab->popup_balance);
        pthread_cond_broadcast(&tab->context->changed);
    }
    return tw_sooner(tab->request_expires_ms, tab->popups_expire_ms);
}

static tw_status probe(tw_op *op, tw_tab *tab, const char *expression, bool *answers)
{
    tw_wait wait = {.timeout_ms = PROBE_MS};
    tw_status rc = tw_tab_call(
        op, tab, NULL, "Runtime.evaluate",
        tw_json("{expression:%s, awaitPromise:true, silent:true}", expression), &wait, NULL);
    *answers = !rc || wait.end == TW_END_ERROR;
    return rc == TW_EFAILED ? TW_OK : rc;
}

/* Stopping the script keeps the tab's history. A page that freezes again loses its tab. */
static tw_status make_responsive(tw_op *op, tw_tab **tab)
{
    bool answers;
    tw_status rc = probe(op, *tab, "0", &answers);
    if (rc || answers)
        return rc;
    tw_tab_post(*tab, NULL, "Runtime.terminateExecution", tw_json("{}"));
    rc = probe(op, *tab, "new Promise(done => setTimeout(done, 100))", &answers);
    return rc || answers ? rc : tw_tab_replace(op, tab, NULL);
}

static tw_status clear_the_way(tw_op *op, tw_context *context, void *out)
{
    tw_tab *tab;
    tw_status rc = tw_context_focused_tab(op, context, &tab);
    if (rc)
        return rc;
    if (tw_tab_get_state(tab).dialog_open)
        rc = tw_tab_answer_dialog(op, tab, false, NULL);
    if ((!rc || rc == TW_EFAILED) && tw_tab_get_state(tab).navigating)
        rc = tw_tab_call(op, tab, NULL, "Page.stopLoading", tw_json("{}"),
                         &(tw_wait){.timeout_ms = PROBE_MS}, NULL);
    if (!rc || rc == TW_EFAILED)
        rc = make_responsive(op, &tab);
    if (rc) {
        tw_tab_release(tab);
        return rc;
    }
    tw_context_lock(context);
    end(tab);
    tab->leaving = true;
    tw_context_unlock(context);
    *(tw_tab **)out = tab;
    return TW_OK;
}

tw_status tw_context_prepare_navigation(tw_op *op, tw_context *context, const char *url,
                                        tw_tab **out)
{
    *out = NULL;
    tw_status rc;
    if (url &&
        ((rc = tw_context_check_url(op, context, url)) || (rc = tw_pacing_await(op, context, url))))
        return rc;
    return tw_context_run(op, context, clear_the_way, out);
}
