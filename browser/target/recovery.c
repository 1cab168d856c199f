/* Bringing tabs back: after a crash, after the browser was lost, or in another process. */
#include <stdio.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

enum { SNAPSHOT_VERSION = 1 };

cJSON *tw_context_describe_tabs(tw_context *context, bool with_targets)
{
    cJSON *tabs = cJSON_CreateArray();
    for (const tw_tab *tab = context->tabs; tabs && tab; tab = tab->next) {
        if (!tw_tab_is_listed(tab))
            continue;
        cJSON *entry =
            tw_json("{id:%s, url:%s, focused:%b, target:%s}", tab->state.id, tw_tab_address(tab),
                    tab->state.focused, with_targets ? tab->state.main_frame : NULL);
        if (!cJSON_AddItemToArray(tabs, entry)) {
            cJSON_Delete(tabs);
            return NULL;
        }
    }
    return tabs;
}

static void take_id(tw_tab *tab, const char *id)
{
    if (strlen(id) == sizeof tab->state.id - 1)
        memcpy(tab->state.id, id, sizeof tab->state.id);
}

static tw_status load_if_allowed(tw_op *op, tw_tab *tab, const char *url)
{
    if (!url || tw_str_equal(url, "about:blank") ||
        tw_policy_refuses_url(&tab->context->policy, url, true))
        return TW_OK;
    return tw_tab_load(op, tab, url);
}

static void move_before(tw_tab *tab, tw_tab *other)
{
    tw_tab **place = &tab->context->tabs;
    while (*place && *place != other)
        place = &(*place)->next;
    tw_tab **link = place;
    while (*link && *link != tab)
        link = &(*link)->next;
    if (!*link)
        return;
    *link = tab->next;
    tab->next = other;
    *place = tab;
}

tw_status tw_tab_replace(tw_op *op, tw_tab **tab, const char *url)
{
    tw_tab *old = *tab, *fresh;
    tw_context *context = old->context;
    tw_status rc = tw_tab_open(op, context, false, &fresh);
    if (rc)
        return rc;
    tw_context_lock(context);
    take_id(fresh, old->state.id);
    memcpy(fresh->opener, old->opener, sizeof fresh->opener);
    move_before(fresh, old);
    tw_tab_focus(fresh);
    tw_tab_close(old);
    tw_context_unlock(context);
    tw_tab_release(old);
    *tab = fresh;
    return load_if_allowed(op, fresh, url);
}

static tw_status reopen_one(tw_op *op, tw_context *context, const cJSON *entry)
{
    const char *target = tw_json_string(entry, "target", NULL);
    tw_tab *tab = NULL;
    tw_status rc = target ? tw_tab_claim(op, context, target, &tab) : TW_EFAILED;
    bool survived = !rc;
    if (rc == TW_EFAILED) {
        tw_tab_release(tab);
        rc = tw_tab_open(op, context, false, &tab);
    }
    if (!rc) {
        tw_context_lock(context);
        take_id(tab, tw_json_string(entry, "id", ""));
        if (!context->focused || tw_json_bool(entry, "focused", false))
            tw_tab_focus(tab);
        tw_context_unlock(context);
    }
    /* Its reply follows the one that gives the tab its frames. */
    if (survived)
        tw_tab_call(op, tab, NULL, "Page.getFrameTree", tw_json("{}"),
                    &(tw_wait){.timeout_ms = 2000}, NULL);
    else if (!rc)
        rc = load_if_allowed(op, tab, tw_json_string(entry, "url", NULL));
    tw_tab_release(tab);
    return rc;
}

/* Takes [{id, url, focused, target?}] and waits for their pages. */
static tw_status reopen(tw_op *op, tw_context *context, const cJSON *tabs)
{
    tw_status rc = TW_OK;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, tabs)
        if ((rc = reopen_one(op, context, entry)))
            break;
    return rc;
}

static bool outlives_connection(const tw_context *context)
{
    return context->browser->attached && context == context->browser->default_context;
}

bool tw_context_is_lost(tw_context *context)
{
    tw_context_lock(context);
    bool lost = !context->generation || context->lost_tabs;
    tw_context_unlock(context);
    return lost;
}

void tw_context_on_lost(tw_context *context)
{
    if (context->generation && !context->lost_tabs) {
        context->lost_tabs = tw_context_describe_tabs(context, outlives_connection(context));
        context->lost_to_hang = context->browser->cdp.hung;
    }
    context->generation = 0;
    for (tw_tab *tab = context->tabs; tab; tab = tab->next)
        tab->lost = true;
    tw_downloads_abandon(context, "the browser was lost");
    tw_pacing_drop_held(context);
    tw_targets_drop(context);
    pthread_cond_broadcast(&context->changed);
}

static tw_status rebuild(tw_op *op, tw_context *context)
{
    tw_context_lock(context);
    cJSON *tabs = cJSON_Duplicate(context->lost_tabs, true);
    bool survived = outlives_connection(context);
    tw_context_unlock(context);
    tw_status rc = tw_context_establish(op, context);
    if (!rc && !survived)
        rc = tw_storage_put_back(op, context);
    if (!rc)
        rc = reopen(op, context, tabs);
    cJSON_Delete(tabs);
    tw_context_lock(context);
    if (context->generation) {
        cJSON_Delete(context->lost_tabs);
        context->lost_tabs = NULL;
        tw_notify(
            context, tw_json("{kind:'restarted'}"),
            "The browser %s%s. The last action may or may not have taken effect: check "
            "before repeating it.",
            context->lost_to_hang ? "stopped answering" : "was lost",
            context->browser->attached
                ? ", and the connection to it was restarted"
                : " and was restarted. Its tabs were reopened, without what was typed in them");
    }
    tw_context_unlock(context);
    return rc;
}

static bool is_live(tw_context *context)
{
    tw_context_lock(context);
    bool live = context->browser->cdp.connected && context->generation &&
                context->generation == context->browser->generation;
    tw_context_unlock(context);
    return live;
}

tw_status tw_context_run(tw_op *op, tw_context *context,
                         tw_status (*step)(tw_op *op, tw_context *context, void *argument),
                         void *argument)
{
    /* The limit on restarts ends this loop. */
    for (;;) {
        tw_status rc = tw_browser_revive(op, context->browser);
        if (rc)
            return rc;
        tw_context_lock(context);
        unsigned generation = context->browser->generation;
        tw_context_unlock(context);
        if (!is_live(context) && (rc = rebuild(op, context)) == TW_EFAILED)
            rc = tw_op_wrap(op, TW_EBROWSER, "cannot reopen the browser's tabs");
        if (!rc)
            rc = step(op, context, argument);
        tw_context_lock(context);
        bool lost = !context->browser->cdp.connected || context->browser->restarting ||
                    context->browser->generation != generation;
        tw_context_unlock(context);
        if (rc != TW_EBROWSER || !lost)
            return rc;
    }
}

tw_status tw_context_snapshot(tw_op *op, tw_context *context, cJSON **out)
{
    cJSON *storage;
    *out = NULL;
    tw_status rc = tw_storage_snapshot(op, context, &storage);
    if (rc)
        return rc;
    tw_context_lock(context);
    cJSON *tabs = context->lost_tabs
                      ? cJSON_Duplicate(context->lost_tabs, true)
                      : tw_context_describe_tabs(context, outlives_connection(context));
    tw_context_unlock(context);
    *out = tw_json("{version:%d, tabs:%o, storage:%o}", SNAPSHOT_VERSION, tabs, storage);
    return *out ? TW_OK : tw_op_nomem(op);
}

static tw_status restore_tabs(tw_op *op, tw_context *context, void *tabs)
{
    tw_context_lock(context);
    for (tw_tab *tab = context->tabs; tab; tab = tab->next)
        if (!tw_tab_is_borrowed(tab))
            tw_tab_close(tab);
    tw_context_unlock(context);
    return reopen(op, context, tabs);
}

tw_status tw_context_restore(tw_op *op, tw_context *context, const cJSON *snapshot)
{
    if (tw_json_int(snapshot, "version", 0) != SNAPSHOT_VERSION)
        return tw_op_fail(op, TW_EUSAGE,
                          "the browser's saved state is damaged, or from a newer tabwright");
    tw_status rc = tw_context_load_storage(op, context, tw_json_get(snapshot, "storage"));
    return rc ? rc : tw_context_run(op, context, restore_tabs, tw_json_get(snapshot, "tabs"));
}
