/* Actions on the tab as a whole: going somewhere, going back, dialogs and waiting. */
#include <string.h>

#include "browser/page/internal.h"

enum { HISTORY_MOVE_MS = 5000, FRAME_POLL_MS = 100 };

static tw_status stop_and_fail(tw_op *op, tw_tab *tab)
{
    tw_tab_post(tab, NULL, "Page.stopLoading", tw_json("{}"));
    return tw_op_fail(op, TW_EFAILED, "the server did not answer within %d s",
                      TW_NAVIGATION_MS / 1000);
}

/* What it means that Page.navigate gave an error. */
static tw_status report_error(tw_op *op, const tw_watch *watch, const cJSON *reply, tw_buf *note)
{
    const char *error = tw_json_string(reply, "errorText", "");
    if (tw_tab_get_state(watch->tab).blocked)
        return tw_op_fail(op, TW_EBLOCKED, "it leads to an address that is blocked");
    if (tw_json_bool(reply, "isDownload", false)) {
        tw_note(note, "That address is a download, so the tab stays where it was.");
        return tw_page_events_await(op, watch->tab, &watch->page->events.downloads,
                                    watch->downloads, TW_SETTLE_MS);
    }
    if (strcmp(error, "net::ERR_ABORTED") == 0)
        return tw_op_fail(op, TW_EFAILED,
                          "that address gave no page, so the tab stays where it was");
    /* An HTTP error with an empty body still is the server's answer. */
    if (strcmp(error, "net::ERR_HTTP_RESPONSE_CODE_FAILURE") == 0)
        return tw_watch_settle(op, watch, note);
    return tw_op_fail(op, TW_EFAILED, "the page could not be loaded: %s", error);
}

tw_status tw_page_navigate(tw_op *op, tw_page *page, const char *url, tw_buf *note)
{
    tw_tab *tab = NULL;
    cJSON *reply = NULL;
    tw_status rc = tw_context_prepare_navigation(op, page->context, url, &tab);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_tab(page, tab);
    uint64_t moves = tw_page_events_count(page, &page->events.moves);
    tw_wait wait = {.timeout_ms = TW_NAVIGATION_MS};
    rc = tw_tab_call(op, tab, NULL, "Page.navigate", tw_json("{url:%s}", url), &wait, &reply);
    if (wait.end == TW_END_TIMEOUT)
        rc = stop_and_fail(op, tab);
    else if (!rc && *tw_json_string(reply, "errorText", ""))
        rc = report_error(op, &watch, reply, note);
    else if (!rc || wait.end == TW_END_DIALOG) {
        /* The reply can come before the event that announces the new document. */
        rc = tw_page_events_await(op, tab, &page->events.moves, moves, HISTORY_MOVE_MS);
        if (!rc)
            rc = tw_watch_settle(op, &watch, note);
    }
    cJSON_Delete(reply);
    tw_tab_release(tab);
    return rc ? rc : tw_buf_check(op, note);
}

/* The blank page that a tab starts on is nowhere to go back to. */
static const cJSON *previous_entry(const cJSON *history)
{
    int position = tw_json_int(history, "currentIndex", 0) - 1;
    const cJSON *entry =
        position < 0 ? NULL : cJSON_GetArrayItem(tw_json_get(history, "entries"), position);
    return position == 0 && tw_json_is(entry, "url", "about:blank") ? NULL : entry;
}

static tw_status go_to_entry(tw_op *op, tw_page *page, tw_tab *tab, const cJSON *entry,
                             tw_buf *note)
{
    tw_watch watch = tw_watch_tab(page, tab);
    uint64_t moves = tw_page_events_count(page, &page->events.moves);
    tw_status rc = tw_context_check_url(op, page->context, tw_json_string(entry, "url", ""));
    if (!rc)
        rc = tw_tab_call(op, tab, NULL, "Page.navigateToHistoryEntry",
                         tw_json("{entryId:%j}", tw_json_get(entry, "id")), NULL, NULL);
    if (!rc)
        rc = tw_page_events_await(op, tab, &page->events.moves, moves, HISTORY_MOVE_MS);
    if (!rc)
        rc = tw_watch_settle(op, &watch, note);
    if (!rc && moves == tw_page_events_count(page, &page->events.moves))
        rc = tw_op_fail(op, TW_EFAILED, "the tab did not leave its page");
    return rc;
}

tw_status tw_page_go_back(tw_op *op, tw_page *page, tw_buf *note)
{
    tw_tab *tab = NULL;
    cJSON *history = NULL;
    tw_status rc = tw_context_prepare_navigation(op, page->context, NULL, &tab);
    if (!rc)
        rc = tw_tab_call(op, tab, NULL, "Page.getNavigationHistory", tw_json("{}"), NULL, &history);
    const cJSON *entry = previous_entry(history);
    if (!rc)
        rc = entry ? go_to_entry(op, page, tab, entry, note)
                   : tw_op_fail(op, TW_EFAILED, "this tab has no earlier page in its history");
    cJSON_Delete(history);
    tw_tab_release(tab);
    return rc;
}

tw_status tw_page_answer_dialog(tw_op *op, tw_page *page, bool accept, const char *text,
                                tw_buf *note)
{
    tw_tab *tab = NULL;
    tw_status rc = tw_context_focused_tab(op, page->context, &tab);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_tab(page, tab);
    /* What follows the answer belongs to the action that opened the dialog. */
    if (page->interrupted_since_ms)
        watch.since_ms = page->interrupted_since_ms;
    if (!(rc = tw_tab_answer_dialog(op, tab, accept, text)))
        rc = tw_watch_settle(op, &watch, note);
    tw_tab_release(tab);
    return rc;
}

tw_status tw_page_await_change(tw_op *op, tw_page *page, int max_ms)
{
    tw_world *top = NULL;
    cJSON *watched = NULL;
    tw_status rc = tw_page_main_world(op, page, &top);
    /* Changes in frames and shadow roots, and to a field's value, are not announced. */
    int limit_ms = max_ms < FRAME_POLL_MS ? max_ms : FRAME_POLL_MS;
    if (!rc)
        rc = tw_world_run(op, top, "nextChange", tw_json("[%d]", limit_ms), &watched);
    if (rc == TW_EFAILED || (!rc && !cJSON_IsTrue(watched)))
        rc = tw_op_sleep(op, limit_ms);
    cJSON_Delete(watched);
    return rc;
}
