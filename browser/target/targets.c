/* Targets as they come and go: whose they are, their set-up, and where their events lead. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

tw_attachment *tw_attachment_find(tw_browser *browser, const char *session)
{
    tw_attachment *attachment = browser->attachments;
    while (attachment && strcmp(attachment->id, session) != 0)
        attachment = attachment->next;
    return attachment;
}

static void tell_observers(tw_tab *tab, const char *session, const char *method,
                           const cJSON *params)
{
    const tw_context *context = tab->context;
    for (size_t i = 0; !tab->unlisted && i < context->observer_count; i++)
        if (context->observers[i].on_event)
            context->observers[i].on_event(context->observers[i].user, tab, session, method,
                                           params);
}

static void resume(tw_browser *browser, const char *session)
{
    tw_browser_post(browser, session, "Runtime.runIfWaitingForDebugger", tw_json("{}"));
}

static void close_target(tw_browser *browser, const char *target_id)
{
    tw_browser_post(browser, NULL, "Target.closeTarget", tw_json("{targetId:%s}", target_id));
}

static bool set_up_document(tw_attachment *attachment)
{
    tw_context *context = attachment->context;
    tw_browser *browser = context->browser;
    const char *session = attachment->id;
    bool sent = tw_browser_post(browser, session, "Page.enable", tw_json("{}")) &&
                tw_browser_post(browser, session, "Runtime.enable", tw_json("{}"));
    for (size_t i = 0; !attachment->tab->unlisted && i < context->observer_count; i++)
        if (context->observers[i].on_session)
            context->observers[i].on_session(context->observers[i].user, attachment->tab, session,
                                             attachment->kind == TW_SESSION_TAB);
    tw_frames_refresh(attachment);
    return sent;
}

static void set_up(tw_attachment *attachment)
{
    tw_browser *browser = attachment->context->browser;
    bool whole = tw_network_set_up(attachment);
    tw_emulation_apply(attachment);
    /* A service worker comes by the browser's own session. */
    whole &= tw_browser_post(browser, attachment->id, "Target.setAutoAttach",
                             tw_json("{autoAttach:true, waitForDebuggerOnStart:true, flatten:true, "
                                     "filter:[{type:'service_worker', exclude:true}, {}]}"));
    if (attachment->kind <= TW_SESSION_FRAME)
        whole &= set_up_document(attachment);
    if (whole)
        resume(browser, attachment->id);
    else if (attachment->kind == TW_SESSION_TAB)
        tw_tab_close(attachment->tab);
    else
        close_target(browser, attachment->target_id);
}

static tw_context *context_of(tw_browser *browser, const char *id)
{
    for (tw_context *context = browser->contexts; context; context = context->next)
        if (context->id[0] && tw_str_equal(context->id, id))
            return context;
    tw_context *context = browser->default_context;
    if (!context || !context->generation || context->id[0])
        return NULL;
    return !browser->default_id[0] || tw_str_equal(browser->default_id, id) ? context : NULL;
}

static void welcome_popup(tw_tab *opener, tw_tab *popup)
{
    tw_context *context = popup->context;
    int64_t most = tw_config_integer(context->config, "max-tabs");
    if (opener)
        tw_navigation_on_popup(opener, popup);
    if (tw_context_count_tabs(context) > (size_t)most) {
        popup->unlisted = true;
        tw_notify(context, tw_json("{kind:'tab_closed'}"),
                  "The page opened a tab past the limit of %d (--max-tabs), so it was closed.",
                  (int)most);
        return;
    }
    bool takes_focus = opener && opener == context->focused;
    if (opener)
        memcpy(popup->opener, opener->state.id, sizeof popup->opener);
    if (takes_focus)
        tw_tab_focus(popup);
    tw_notify(context, tw_json("{kind:'tab_opened', tab:%s}", popup->state.id),
              "A new tab, %s, opened%s.", popup->state.id,
              takes_focus ? " and is now the current one" : "");
}

/* NULL if the page is none of ours. */
static tw_tab *tab_for(tw_context *context, const cJSON *info, bool *is_popup)
{
    const char *target_id = tw_json_string(info, "targetId", "");
    tw_tab *tab = tw_tab_by_target(context, target_id);
    if (tab)
        return tab->state.session[0] ? NULL : tab;
    const char *opener_id = tw_json_string(info, "openerId", "");
    bool has_opener = tw_tab_by_target(context, opener_id) != NULL;
    /* The other tabs of an attached browser are its owner's. */
    if (!has_opener && context->browser->attached && context == context->browser->default_context)
        return NULL;
    if (tw_json_get(info, "subtype") || !(tab = tw_tab_add(context, target_id)))
        return NULL;
    *is_popup = has_opener || !context->opening;
    tab->unlisted = !*is_popup && context->opening == TW_OPENING_HELPER;
    return tab;
}

static void let_go(tw_browser *browser, const char *parent_session, const char *session)
{
    resume(browser, session);
    tw_browser_post(browser, *parent_session ? parent_session : NULL, "Target.detachFromTarget",
                    tw_json("{sessionId:%s}", session));
}

/* Fills in its context, kind and tab. False if the target is none of ours. */
static bool identify(tw_browser *browser, tw_attachment *found, const cJSON *info, bool *is_popup)
{
    if (found->parent_id[0]) {
        const tw_attachment *parent = tw_attachment_find(browser, found->parent_id);
        if (!parent)
            return false;
        found->context = parent->context;
        found->tab = parent->tab;
        found->kind = !found->tab                          ? TW_SESSION_SHARED_WORKER
                      : tw_json_is(info, "type", "iframe") ? TW_SESSION_FRAME
                                                           : TW_SESSION_WORKER;
        return true;
    }
    const char *context_id = tw_json_string(info, "browserContextId", "");
    if (!(found->context = context_of(browser, context_id)))
        return false;
    if (!tw_json_is(info, "type", "page")) {
        found->kind = TW_SESSION_SHARED_WORKER;
        return true;
    }
    found->kind = TW_SESSION_TAB;
    found->tab = tab_for(found->context, info, is_popup);
    if (found->tab && !found->context->id[0])
        tw_id_copy(browser->default_id, context_id);
    return found->tab != NULL;
}

static void on_attached(tw_browser *browser, const char *parent_session, const cJSON *params)
{
    const cJSON *info = tw_json_get(params, "targetInfo");
    if (tw_sandboxes_claim(browser, parent_session, params))
        return;
    tw_attachment *attachment = calloc(1, sizeof *attachment);
    if (!attachment)
        return; /* it stays paused, which is safe */
    tw_id_copy(attachment->id, tw_json_string(params, "sessionId", ""));
    tw_id_copy(attachment->parent_id, parent_session);
    tw_id_copy(attachment->target_id, tw_json_string(info, "targetId", ""));
    bool is_popup = false;
    if (!identify(browser, attachment, info, &is_popup)) {
        let_go(browser, parent_session, attachment->id);
        free(attachment);
        return;
    }
    attachment->next = browser->attachments;
    browser->attachments = attachment;

    tw_tab *tab = attachment->tab;
    if (attachment->kind == TW_SESSION_TAB)
        tw_id_copy(tab->state.session, attachment->id);
    const char *parent_frame = tw_json_string(info, "parentFrameId", NULL);
    if (attachment->kind == TW_SESSION_TAB)
        tw_frame_place(tab, attachment->target_id, "", attachment->id);
    else if (attachment->kind == TW_SESSION_FRAME)
        tw_frame_place(tab, attachment->target_id, parent_frame, attachment->id);
    if (is_popup)
        welcome_popup(tw_tab_by_target(tab->context, tw_json_string(info, "openerId", "")), tab);
    set_up(attachment);
    if (is_popup && tab->unlisted)
        tw_tab_close(tab);
    pthread_cond_broadcast(&attachment->context->changed);
}

static void end_attachment(tw_browser *browser, tw_attachment *attachment)
{
    tw_attachment **link = &browser->attachments;
    while (*link != attachment)
        link = &(*link)->next;
    *link = attachment->next;
    for (tw_attachment *child = browser->attachments; child;) {
        bool is_child = !strcmp(child->parent_id, attachment->id);
        if (is_child)
            end_attachment(browser, child);
        child = is_child ? browser->attachments : child->next;
    }
    tw_cdp_end_session(&browser->cdp, attachment->id);
    if (attachment->kind == TW_SESSION_FRAME)
        tw_frames_drop(attachment->tab, attachment->id);
    if (attachment->kind == TW_SESSION_TAB)
        tw_tab_remove(attachment->tab);
    pthread_cond_broadcast(&attachment->context->changed);
    free(attachment);
}

static void on_detached(tw_browser *browser, const cJSON *params)
{
    const char *session = tw_json_string(params, "sessionId", "");
    tw_attachment *attachment = tw_attachment_find(browser, session);
    if (!attachment) {
        tw_cdp_end_session(&browser->cdp, session);
        return;
    }
    tw_tab *tab = attachment->tab;
    if (attachment->kind == TW_SESSION_TAB && tw_tab_is_listed(tab)) {
        bool had_focus = tab->state.focused;
        tw_tab_mark_closed(tab);
        const tw_tab *now = had_focus ? tab->context->focused : NULL;
        tw_notify(tab->context, tw_json("{kind:'tab_closed', tab:%s}", tab->state.id),
                  "Tab %s closed.%s%s%s", tab->state.id, now ? " The current tab is now " : "",
                  now ? now->state.id : "", now ? "." : "");
    }
    end_attachment(browser, attachment);
}

void tw_targets_drop(tw_context *context)
{
    tw_browser *browser = context->browser;
    context->focused = NULL;
    for (tw_attachment *attachment = browser->attachments; attachment;) {
        bool is_ours = attachment->context == context;
        if (is_ours)
            end_attachment(browser, attachment);
        attachment = is_ours ? browser->attachments : attachment->next;
    }
    while (context->tabs)
        tw_tab_remove(context->tabs);
}

static void on_crash(tw_attachment *attachment)
{
    tw_tab *tab = attachment->tab;
    attachment->crashed = true;
    if (attachment->kind == TW_SESSION_TAB && tw_tab_is_listed(tab) && !tab->state.crashed)
        tw_notify(tab->context, tw_json("{kind:'crashed', tab:%s}", tab->state.id),
                  "Tab %s crashed and is opened afresh. What was typed in it is lost, and the last "
                  "action may or may not have taken effect: check before repeating it.",
                  tab->state.id);
    if (attachment->kind == TW_SESSION_TAB) {
        tab->state.crashed = true;
        tab->state.navigating = tab->state.loading = false;
        tab->state.document = tw_next_serial();
    }
    tw_cdp_end_session(&attachment->context->browser->cdp, attachment->id);
}

static void on_session_event(const tw_cdp_event *event)
{
    tw_attachment *from = event->from;
    if (tw_str_equal(event->method, "Inspector.targetCrashed")) {
        on_crash(from);
    } else if (tw_str_equal(event->method, "Inspector.targetReloadedAfterCrash")) {
        /* Also a service worker that starts again, paused as at first. */
        from->crashed = false;
        resume(from->context->browser, from->id);
    }
    if (from->kind <= TW_SESSION_FRAME)
        tw_frames_on_event(event);
    if (from->kind == TW_SESSION_TAB)
        tw_dialogs_on_event(event);
    if (from->kind <= TW_SESSION_FRAME)
        tw_navigation_on_event(event);
    tw_network_on_event(event);
    tw_monitor_on_event(event);
    tw_writes_on_event(event);
    if (from->kind <= TW_SESSION_FRAME || (from->tab && tw_str_starts(event->method, "Network.")))
        tell_observers(from->tab, from->id, event->method, event->params);
    pthread_cond_broadcast(&from->context->changed);
}

void tw_targets_on_event(void *user, const char *session, const char *method, const cJSON *params)
{
    tw_browser *browser = user;
    if (tw_str_equal(method, "Target.attachedToTarget"))
        on_attached(browser, session, params);
    else if (tw_str_equal(method, "Target.detachedFromTarget"))
        on_detached(browser, params);

    if (*session) {
        tw_attachment *from = tw_attachment_find(browser, session);
        if (from)
            on_session_event(&(tw_cdp_event){from, method, params});
    } else if (tw_str_equal(method, "Fetch.requestPaused")) {
        tw_network_on_stray_request(browser, params);
    } else {
        tw_tab *tab = tw_downloads_on_event(browser, method, params);
        if (tab)
            tell_observers(tab, tab->state.session, method, params);
    }
}
