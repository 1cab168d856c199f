/* A context's tabs: opening, listing, switching and closing. */
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/target/state.h"

enum { CRASH_LOOP_MS = 5000, LOAD_TIMEOUT_MS = 15000 };

size_t tw_context_count_tabs(tw_context *context)
{
    size_t count = 0;
    tw_context_lock(context);
    for (const tw_tab *tab = context->tabs; tab; tab = tab->next)
        count += tw_tab_is_listed(tab);
    tw_context_unlock(context);
    return count;
}

tw_status tw_context_blame(tw_context *context, tw_status status)
{
    tw_context_lock(context);
    bool lost = !context->generation;
    tw_context_unlock(context);
    return status == TW_EFAILED && lost ? TW_EBROWSER : status;
}

tw_status tw_tab_claim(tw_op *op, tw_context *context, const char *target_id, tw_tab **out)
{
    tw_context_lock(context);
    tw_tab *tab = tw_tab_by_target(context, target_id);
    if (!tab && (tab = tw_tab_add(context, target_id)))
        tab->unlisted = context->opening == TW_OPENING_HELPER;
    bool attached = tab && tab->state.session[0];
    *out = tw_tab_retain(tab);
    tw_context_unlock(context);
    if (!tab)
        return tw_op_nomem(op);
    if (attached)
        return TW_OK;
    tw_status rc = tw_browser_call(op, context, "Target.attachToTarget",
                                   tw_json("{targetId:%s, flatten:true}", target_id), NULL);
    tw_context_lock(context);
    if (!tab->state.session[0]) {
        tw_tab_remove(tab);
        rc = rc ? rc : tw_op_fail(op, TW_EFAILED, "the tab closed");
    }
    tw_context_unlock(context);
    return rc;
}

static bool is_ready(void *tab)
{
    return ((tw_tab *)tab)->ready && !((tw_tab *)tab)->state.navigating;
}

tw_status tw_tab_open(tw_op *op, tw_context *context, bool helper, tw_tab **out)
{
    *out = NULL;
    tw_context_lock(context);
    context->opening = helper ? TW_OPENING_HELPER : TW_OPENING_TAB;
    tw_context_unlock(context);
    cJSON *result = NULL;
    tw_status rc =
        tw_browser_call(op, context, "Target.createTarget",
                        tw_json("{url:'about:blank', browserContextId:%s, background:%b}",
                                tw_context_cdp_id(context), helper),
                        &result);
    if (!rc)
        rc = tw_tab_claim(op, context, tw_json_string(result, "targetId", ""), out);
    cJSON_Delete(result);
    tw_context_lock(context);
    context->opening = TW_OPENING_NONE;
    tw_context_unlock(context);
    if (!rc)
        rc = tw_tab_wait(op, *out, is_ready, *out, NULL);
    if (rc && *out) {
        tw_context_lock(context);
        tw_tab_close(*out);
        tw_context_unlock(context);
        tw_tab_release(*out);
        *out = NULL;
    }
    return tw_context_blame(context, rc);
}

static bool has_arrived(void *tab)
{
    const tw_tab_state *state = &((tw_tab *)tab)->state;
    return !state->navigating && (state->dom_ready || !state->loading);
}

tw_status tw_tab_load(tw_op *op, tw_tab *tab, const char *url)
{
    tw_wait wait = {.timeout_ms = LOAD_TIMEOUT_MS};
    tw_status rc =
        tw_tab_call(op, tab, NULL, "Page.navigate", tw_json("{url:%s}", url), &wait, NULL);
    if (!rc)
        rc = tw_tab_wait(op, tab, has_arrived, tab, &wait);
    rc = tw_context_blame(tab->context, rc);
    return rc == TW_EFAILED ? TW_OK : rc;
}

static tw_status open_and_focus(tw_op *op, tw_context *context, void *unused)
{
    (void)unused;
    int64_t most = tw_config_integer(context->config, "max-tabs");
    if (tw_context_count_tabs(context) >= (size_t)most)
        return tw_op_fail(op, TW_EFAILED,
                          "%d tabs are open, which is the limit (--max-tabs): close one first",
                          (int)most);
    tw_tab *tab;
    tw_status rc = tw_tab_open(op, context, false, &tab);
    if (rc)
        return rc;
    tw_context_lock(context);
    tw_tab_focus(tab);
    tw_context_unlock(context);
    tw_tab_release(tab);
    return TW_OK;
}

tw_status tw_context_open_tab(tw_op *op, tw_context *context)
{
    return tw_context_run(op, context, open_and_focus, NULL);
}

/* A page that crashes as it loads is not loaded a third time. */
static tw_status revive_crashed(tw_op *op, tw_tab **tab)
{
    tw_buf url = {0};
    bool again = (*tab)->revived_ms && tw_now_ms() - (*tab)->revived_ms < CRASH_LOOP_MS;
    tw_tab_url(*tab, &url);
    tw_status rc = tw_buf_check(op, &url);
    if (!rc && !(rc = tw_tab_replace(op, tab, again ? NULL : url.data)))
        (*tab)->revived_ms = tw_now_ms();
    tw_buf_clear(&url);
    return rc;
}

static tw_status take_focused(tw_op *op, tw_context *context, void *out)
{
    for (int attempt = 0; attempt < 5; attempt++) {
        tw_context_lock(context);
        for (tw_tab *tab = context->tabs; tab && !context->focused; tab = tab->next)
            if (tw_tab_is_listed(tab))
                tw_tab_focus(tab);
        tw_tab *tab = tw_tab_retain(context->focused);
        bool usable = tab && !tab->state.crashed;
        tw_context_unlock(context);
        if (usable) {
            *(tw_tab **)out = tab;
            return TW_OK;
        }
        tw_status rc = tab ? revive_crashed(op, &tab) : open_and_focus(op, context, NULL);
        tw_tab_release(tab);
        if (rc && rc != TW_EFAILED)
            return rc;
    }
    return tw_op_fail(op, TW_EBROWSER, "the browser cannot keep a tab open");
}

tw_status tw_context_focused_tab(tw_op *op, tw_context *context, tw_tab **out)
{
    *out = NULL;
    return tw_context_run(op, context, take_focused, out);
}

/* The browser, and not the page, is asked for a title that is not given. */
static tw_status add_title(tw_op *op, tw_context *context, cJSON *entry, const char *title)
{
    cJSON *result = NULL;
    tw_status rc = TW_OK;
    if (!title) {
        rc = tw_browser_call(op, context, "Target.getTargetInfo",
                             tw_json("{targetId:%j}", tw_json_get(entry, "target")), &result);
        title = tw_json_string(tw_json_get(result, "targetInfo"), "title", "");
    }
    if (!rc || rc == TW_EFAILED)
        rc = tw_json_set(op, entry, "title", tw_json("%s", title));
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "target");
    cJSON_Delete(result);
    return rc;
}

typedef struct {
    const char *focused_title;
    cJSON **out;
} tab_listing;

static tw_status list_tabs(tw_op *op, tw_context *context, void *argument)
{
    const tab_listing *listing = argument;
    tw_tab *focused = NULL;
    tw_status rc = take_focused(op, context, &focused);
    tw_tab_release(focused);
    if (rc)
        return rc;
    tw_context_lock(context);
    cJSON *tabs = tw_context_describe_tabs(context, true), *entry;
    tw_context_unlock(context);
    if (!tabs)
        return tw_op_nomem(op);
    cJSON_ArrayForEach(entry, tabs) {
        const char *title = tw_json_bool(entry, "focused", false) ? listing->focused_title : NULL;
        if ((rc = add_title(op, context, entry, title)))
            break;
    }
    if (rc)
        cJSON_Delete(tabs);
    else
        *listing->out = tabs;
    return rc;
}

tw_status tw_context_tabs_titled(tw_op *op, tw_context *context, const char *title, cJSON **out)
{
    *out = NULL;
    return tw_context_run(op, context, list_tabs, &(tab_listing){title, out});
}

tw_status tw_context_tabs(tw_op *op, tw_context *context, cJSON **out)
{
    return tw_context_tabs_titled(op, context, NULL, out);
}

typedef struct {
    const char *id;
    void (*change)(tw_tab *tab);
} tab_change;

static tw_status change_tab(tw_op *op, tw_context *context, void *argument)
{
    const tab_change *wanted = argument;
    tw_buf ids = {0};
    tw_context_lock(context);
    tw_tab *tab = context->tabs;
    for (; tab; tab = tab->next) {
        if (!tw_tab_is_listed(tab))
            continue;
        if (tw_str_equal_nocase(tab->state.id, wanted->id))
            break;
        tw_buf_printf(&ids, "%s%s", ids.size ? ", " : "", tab->state.id);
    }
    if (tab)
        wanted->change(tab);
    tw_context_unlock(context);
    tw_status rc = tab ? TW_OK
                       : tw_op_fail(op, TW_EFAILED, "there is no tab %s; the open tabs are %s",
                                    wanted->id, tw_buf_text(&ids));
    tw_buf_clear(&ids);
    return rc;
}

tw_status tw_context_switch_tab(tw_op *op, tw_context *context, const char *id)
{
    return tw_context_run(op, context, change_tab, &(tab_change){id, tw_tab_focus});
}

tw_status tw_context_close_tab(tw_op *op, tw_context *context, const char *id)
{
    return tw_context_run(op, context, change_tab, &(tab_change){id, tw_tab_close});
}

tw_position tw_context_position(tw_context *context)
{
    tw_position position = {0};
    tw_context_lock(context);
    const tw_tab *tab = context->focused;
    if (tab) {
        const char *url = tw_tab_address(tab);
        memcpy(position.tab_id, tab->state.id, sizeof position.tab_id);
        position.document = tab->state.document + ((uint64_t)tab->state.rewrites << 32);
        position.url_hash = tw_hash(url, strlen(url));
        position.navigating = tab->state.navigating;
        position.dialog_open = tab->state.dialog_open;
    }
    tw_context_unlock(context);
    return position;
}

void tw_context_url(tw_context *context, tw_buf *out)
{
    tw_context_lock(context);
    const char *url = context->focused ? tw_tab_address(context->focused) : "about:blank";
    const cJSON *lost;
    cJSON_ArrayForEach(lost, context->lost_tabs)
        if (tw_json_bool(lost, "focused", false))
            url = tw_json_string(lost, "url", url);
    tw_buf_puts(out, url);
    tw_context_unlock(context);
}
