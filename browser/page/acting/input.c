/* Trusted input, sent without waiting for each event's answer. */
#include <string.h>

#include "browser/page/internal.h"

void tw_input_add(tw_input *input, const char *method, cJSON *params)
{
    /* After a failure nothing more goes out, so that no key arrives without those before it. */
    if (input->calls.failed) {
        cJSON_Delete(params);
        return;
    }
    tw_cdp_request *call = tw_tab_send(input->tab, NULL, method, params);
    tw_buf_add(&input->calls, &call, sizeof call);
    if (input->calls.failed)
        tw_cdp_request_abandon(call);
    input->calls.failed |= !call;
}

void tw_input_mouse(tw_input *input, const char *type, double x, double y, bool held)
{
    bool moves = strcmp(type, "mouseMoved") == 0;
    tw_input_add(input, "Input.dispatchMouseEvent",
                 tw_json("{type:%s, x:%f, y:%f, button:%s, buttons:%d, clickCount:%d, force:%f}",
                         type, x, y, moves && !held ? "none" : "left", held, !moves,
                         held ? 0.5 : 0.0));
}

static void mark_silent(tw_page *page, const tw_tab *tab)
{
    for (tw_world *world = page->worlds; world; world = world->next)
        if (world->tab == tab && !world->parent)
            world->silent = true;
}

tw_status tw_input_flush(tw_op *op, tw_page *page, tw_input *input)
{
    tw_cdp_request **calls = (tw_cdp_request **)input->calls.data;
    tw_wait wait = {.timeout_ms = TW_ANSWER_MS};
    tw_status rc = tw_buf_check(op, &input->calls);
    for (size_t i = 0; i < input->calls.size / sizeof *calls; i++) {
        if (rc)
            tw_cdp_request_abandon(calls[i]);
        else
            rc = tw_cdp_request_await(op, calls[i], &wait, NULL);
    }
    tw_buf_clear(&input->calls);
    page->last_end = wait.end;
    if (wait.end == TW_END_TIMEOUT)
        mark_silent(page, input->tab);
    if (wait.end == TW_END_CLOSED) {
        /* A tab may close itself on a press; a browser that is lost leaves the outcome unknown. */
        return tw_tab_was_lost(input->tab) ? rc : TW_OK;
    }
    return wait.end == TW_END_TIMEOUT || wait.end == TW_END_DIALOG || wait.end == TW_END_DETACHED
               ? TW_OK
               : rc;
}
