/* One tab: its life, and the commands and waits on it. */
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/target/state.h"

enum { DEFAULT_TIMEOUT_MS = 30000 };

static bool id_is_taken(const tw_context *context, const char *id)
{
    for (const tw_tab *tab = context->tabs; tab; tab = tab->next)
        if (tw_str_equal_nocase(tab->state.id, id))
            return true;
    return false;
}

tw_tab *tw_tab_add(tw_context *context, const char *target_id)
{
    tw_tab *tab = calloc(1, sizeof *tab);
    if (!tab)
        return NULL;
    tab->context = context;
    tab->references = 1;
    tab->state.document = tw_next_serial();
    tab->state.dom_ready = tab->state.loaded = true;
    tw_id_copy(tab->state.main_frame, target_id);
    do
        tw_random_hex(tab->state.id, 4);
    while (id_is_taken(context, tab->state.id));
    tw_tab **link = &context->tabs;
    while (*link)
        link = &(*link)->next;
    *link = tab;
    return tab;
}

tw_tab *tw_tab_by_target(tw_context *context, const char *target_id)
{
    tw_tab *tab = context->tabs;
    while (tab && !tw_str_equal(tab->state.main_frame, target_id))
        tab = tab->next;
    return tab;
}

bool tw_tab_is_listed(const tw_tab *tab)
{
    return !tab->unlisted && !tab->state.closed && tab->state.session[0];
}

void tw_tab_focus(tw_tab *tab)
{
    tw_context *context = tab->context;
    if (tab->state.closed)
        return;
    if (context->focused)
        context->focused->state.focused = false;
    context->focused = tab;
    tab->state.focused = true;
    tab->focused_at = tw_next_serial();
    tw_browser_post(context->browser, NULL, "Target.activateTarget",
                    tw_json("{targetId:%s}", tab->state.main_frame));
}

void tw_tab_mark_closed(tw_tab *tab)
{
    tw_context *context = tab->context;
    tab->state.closed = true;
    tab->state.focused = tab->state.navigating = tab->state.dialog_open = false;
    pthread_cond_broadcast(&context->changed);
    if (context->focused != tab)
        return;
    context->focused = NULL;
    tw_tab *heir = NULL;
    for (tw_tab *other = context->tabs; other; other = other->next) {
        if (!tw_tab_is_listed(other))
            continue;
        bool is_opener = tw_str_equal(other->state.id, tab->opener);
        if (is_opener || !heir || other->focused_at > heir->focused_at)
            heir = other;
        if (is_opener)
            break;
    }
    if (heir)
        tw_tab_focus(heir);
}

void tw_tab_close(tw_tab *tab)
{
    if (tw_tab_is_borrowed(tab))
        tw_browser_post(tab->context->browser, NULL, "Target.detachFromTarget",
                        tw_json("{sessionId:%s}", tab->state.session));
    else
        tw_browser_post(tab->context->browser, NULL, "Target.closeTarget",
                        tw_json("{targetId:%s}", tab->state.main_frame));
    tw_tab_mark_closed(tab);
}

void tw_tab_discard_popup(tw_tab *tab)
{
    cJSON *notices = tab->context->notices, *notice;
    cJSON_ArrayForEach(notice, notices)
        if (tw_json_is(notice, "kind", "tab_opened") && tw_json_is(notice, "tab", tab->state.id))
            break;
    cJSON_Delete(cJSON_DetachItemViaPointer(notices, notice));
    tw_tab_close(tab);
}

void tw_tab_remove(tw_tab *tab)
{
    tw_tab_mark_closed(tab);
    tw_frames_drop(tab, NULL);
    tw_tab **link = &tab->context->tabs;
    while (*link && *link != tab)
        link = &(*link)->next;
    if (*link) {
        *link = tab->next;
        tw_tab_release(tab);
    }
}

tw_tab *tw_tab_retain(tw_tab *tab)
{
    if (tab) {
        tw_context_lock(tab->context);
        tab->references++;
        tw_context_unlock(tab->context);
    }
    return tab;
}

void tw_tab_release(tw_tab *tab)
{
    if (!tab)
        return;
    tw_context *context = tab->context;
    tw_context_lock(context);
    if (--tab->references == 0) {
        tw_tab_set_data(tab, NULL, NULL);
        tw_frames_clear(&tab->frames);
        cJSON_Delete(tab->dialog);
        free(tab);
    }
    tw_context_unlock(context);
}

void tw_tab_set_data(tw_tab *tab, void *data, void (*destroy)(void *data))
{
    tw_context_lock(tab->context);
    if (tab->destroy_data && tab->data != data)
        tab->destroy_data(tab->data);
    tab->data = data;
    tab->destroy_data = destroy;
    tw_context_unlock(tab->context);
}

void *tw_tab_data(tw_tab *tab)
{
    tw_context_lock(tab->context);
    void *data = tab->data;
    tw_context_unlock(tab->context);
    return data;
}

tw_tab_state tw_tab_get_state(tw_tab *tab)
{
    tw_context_lock(tab->context);
    tw_tab_state state = tab->state;
    tw_context_unlock(tab->context);
    return state;
}

bool tw_tab_was_lost(tw_tab *tab)
{
    tw_context_lock(tab->context);
    bool lost = tab->lost;
    tw_context_unlock(tab->context);
    return lost;
}

const char *tw_tab_address(const tw_tab *tab)
{
    const char *url = tab->frames.count ? tab->frames.items[0].url : NULL;
    return url && *url ? url : "about:blank";
}

void tw_tab_url(tw_tab *tab, tw_buf *out)
{
    tw_context_lock(tab->context);
    tw_buf_puts(out, tw_tab_address(tab));
    tw_context_unlock(tab->context);
}

static tw_wait_end interruption(const tw_tab *tab, const tw_wait *wait)
{
    if (tab->state.closed)
        return TW_END_CLOSED;
    if (tab->state.crashed)
        return TW_END_CRASHED;
    if (tab->state.dialog_open && !wait->ignore_dialog)
        return TW_END_DIALOG;
    return tab->state.navigating && wait->stop_on_navigation ? TW_END_NAVIGATION : TW_END_NONE;
}

static tw_status end_wait(tw_op *op, const tw_tab *tab, tw_wait *wait, tw_wait_end end)
{
    static const char *const reasons[] = {
        [TW_END_TIMEOUT] = "the page did not answer in time",
        [TW_END_DIALOG] = "a dialog is open, and must be answered first",
        [TW_END_NAVIGATION] = "the page is navigating away",
        [TW_END_DETACHED] = "the frame is gone",
        [TW_END_CLOSED] = "the tab closed",
        [TW_END_CRASHED] = "the tab crashed",
    };
    wait->end = end;
    if (end == TW_END_CLOSED && tab->lost)
        return tw_op_fail(op, TW_EFAILED, "the browser was lost");
    return tw_op_fail(op, TW_EFAILED, "%s", reasons[end]);
}

static tw_status wait_locked(tw_op *op, tw_tab *tab, bool (*condition)(void *user), void *user,
                             tw_wait *wait)
{
    tw_context *context = tab->context;
    tw_op limited;
    tw_op_init(&limited, op, wait->timeout_ms > 0 ? wait->timeout_ms : DEFAULT_TIMEOUT_MS);
    wait->end = TW_END_NONE;
    while (!condition(user)) {
        tw_wait_end end = interruption(tab, wait);
        if (end)
            return end_wait(op, tab, wait, end);
        tw_cdp_expect(&context->browser->cdp);
        if (!tw_op_wait(&limited, &context->changed, &context->browser->cdp.lock))
            continue;
        tw_status rc = tw_op_check(op);
        wait->end = TW_END_OP;
        return rc ? rc : end_wait(op, tab, wait, TW_END_TIMEOUT);
    }
    return TW_OK;
}

tw_status tw_tab_wait(tw_op *op, tw_tab *tab, bool (*condition)(void *user), void *user,
                      tw_wait *wait)
{
    tw_context_lock(tab->context);
    tw_status rc = wait_locked(op, tab, condition, user, wait ? wait : &(tw_wait){0});
    tw_context_unlock(tab->context);
    return rc;
}

struct tw_cdp_request {
    tw_cdp_command command;
    tw_tab *tab;
};

static void wake_waiter(tw_cdp_command *command)
{
    pthread_cond_broadcast(&((tw_cdp_request *)command)->tab->context->changed);
}

/* A session that has crashed would never answer. */
static void send_if_alive(tw_tab *tab, const char *session, const char *method, cJSON *params,
                          tw_cdp_command *command)
{
    tw_browser *browser = tab->context->browser;
    tw_context_lock(tab->context);
    const tw_attachment *attachment =
        tw_attachment_find(browser, session ? session : tab->state.session);
    if (attachment && !attachment->crashed) {
        tw_cdp_send(&browser->cdp, attachment->id, method, params, command);
    } else {
        cJSON_Delete(params);
        if (command)
            command->outcome = TW_COMMAND_DETACHED;
    }
    tw_context_unlock(tab->context);
}

tw_cdp_request *tw_tab_send(tw_tab *tab, const char *session, const char *method, cJSON *params)
{
    tw_cdp_request *call = malloc(sizeof *call);
    if (!call) {
        cJSON_Delete(params);
        return NULL;
    }
    *call = (tw_cdp_request){{.on_done = wake_waiter}, tab};
    send_if_alive(tab, session, method, params, &call->command);
    return call;
}

void tw_tab_post(tw_tab *tab, const char *session, const char *method, cJSON *params)
{
    send_if_alive(tab, session, method, params, NULL);
}

bool tw_cdp_request_done(tw_cdp_request *call)
{
    if (!call)
        return true;
    tw_context_lock(call->tab->context);
    bool done = call->command.outcome != TW_COMMAND_PENDING;
    tw_context_unlock(call->tab->context);
    return done;
}

static bool has_outcome(void *call)
{
    return ((tw_cdp_request *)call)->command.outcome != TW_COMMAND_PENDING;
}

static tw_status read_outcome(tw_op *op, const tw_cdp_request *call, tw_wait *wait)
{
    const tw_tab *tab = call->tab;
    tw_command_outcome outcome = call->command.outcome;
    if (outcome == TW_COMMAND_ANSWERED)
        return TW_OK;
    if (outcome == TW_COMMAND_NOMEM) {
        wait->end = TW_END_OP;
        return tw_op_nomem(op);
    }
    if (tab->state.closed || outcome == TW_COMMAND_LOST)
        return end_wait(op, tab, wait, TW_END_CLOSED);
    if (tab->state.crashed || outcome == TW_COMMAND_DETACHED)
        return end_wait(op, tab, wait, tab->state.crashed ? TW_END_CRASHED : TW_END_DETACHED);
    wait->end = TW_END_ERROR;
    return tw_op_fail(op, TW_EFAILED, "%s", call->command.error);
}

tw_status tw_cdp_request_await(tw_op *op, tw_cdp_request *call, tw_wait *wait, cJSON **result)
{
    tw_wait defaults = {0};
    if (!wait)
        wait = &defaults;
    if (result)
        *result = NULL;
    if (!call) {
        wait->end = TW_END_OP;
        return tw_op_nomem(op);
    }
    tw_context *context = call->tab->context;
    tw_context_lock(context);
    tw_status rc = wait_locked(op, call->tab, has_outcome, call, wait);
    if (!rc)
        rc = read_outcome(op, call, wait);
    if (!rc && result) {
        *result = call->command.result;
        call->command.result = NULL;
    }
    tw_context_unlock(context);
    tw_cdp_request_abandon(call);
    return rc;
}

void tw_cdp_request_abandon(tw_cdp_request *call)
{
    if (!call)
        return;
    tw_cdp_forget(&call->tab->context->browser->cdp, &call->command);
    cJSON_Delete(call->command.result);
    free(call);
}

tw_status tw_tab_call(tw_op *op, tw_tab *tab, const char *session, const char *method,
                      cJSON *params, tw_wait *wait, cJSON **result)
{
    return tw_cdp_request_await(op, tw_tab_send(tab, session, method, params), wait, result);
}
