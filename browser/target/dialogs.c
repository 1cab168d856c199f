#include "base/text/str.h"
#include "browser/target/state.h"

static void answer_now(tw_tab *tab, bool accept)
{
    tw_tab_post(tab, NULL, "Page.handleJavaScriptDialog", tw_json("{accept:%b}", accept));
}

static void forget_dialog(tw_tab *tab)
{
    cJSON_Delete(tab->dialog);
    tab->dialog = NULL;
    tab->state.dialog_open = false;
}

static void on_opening(tw_tab *tab, const cJSON *params)
{
    const char *type = tw_json_string(params, "type", "");
    const char *message = tw_json_string(params, "message", "");
    bool asks_to_stay = tw_str_equal(type, "beforeunload");
    forget_dialog(tab);
    if (!tw_tab_is_listed(tab)) {
        answer_now(tab, asks_to_stay);
    } else if (tw_str_equal(type, "alert")) {
        tw_notify(tab->context, tw_json("{kind:'alert'}"),
                  "The page showed an alert, which was dismissed: %s", message);
        answer_now(tab, true);
    } else if (asks_to_stay && tab->leaving) {
        tw_notify(tab->context, tw_json("{kind:'alert'}"),
                  "The page that was left warned that changes in it may not be saved.");
        answer_now(tab, true);
    } else {
        tab->dialog = tw_json("{type:%s, message:%s, default_text:%s}", type,
                              asks_to_stay ? "Leave this page? Changes may not be saved." : message,
                              tw_json_string(params, "defaultPrompt", ""));
        tab->state.dialog_open = tab->dialog != NULL;
        if (!tab->dialog)
            answer_now(tab, false);
    }
}

static void on_closed(tw_tab *tab, bool accepted)
{
    if (!accepted && tw_json_is(tab->dialog, "type", "beforeunload"))
        tw_navigation_abort(tab);
    forget_dialog(tab);
}

void tw_dialogs_on_event(const tw_cdp_event *event)
{
    if (tw_str_equal(event->method, "Page.javascriptDialogOpening"))
        on_opening(event->from->tab, event->params);
    else if (tw_str_equal(event->method, "Page.javascriptDialogClosed"))
        on_closed(event->from->tab, tw_json_bool(event->params, "result", false));
}

cJSON *tw_tab_dialog(tw_tab *tab)
{
    tw_context_lock(tab->context);
    cJSON *dialog = tab->state.dialog_open ? cJSON_Duplicate(tab->dialog, true) : NULL;
    tw_context_unlock(tab->context);
    return dialog;
}

tw_status tw_tab_answer_dialog(tw_op *op, tw_tab *tab, bool accept, const char *text)
{
    tw_context_lock(tab->context);
    bool open = tab->state.dialog_open;
    if (!text)
        text = tw_json_string(tab->dialog, "default_text", NULL);
    tw_cdp_request *call = open ? tw_tab_send(tab, NULL, "Page.handleJavaScriptDialog",
                                              tw_json("{accept:%b, promptText:%s}", accept, text))
                                : NULL;
    if (call)
        on_closed(tab, accept);
    tw_context_unlock(tab->context);
    if (!open)
        return tw_op_fail(op, TW_EFAILED, "no dialog is open");
    return tw_cdp_request_await(op, call, &(tw_wait){.ignore_dialog = true}, NULL);
}
