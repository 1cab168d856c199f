/* Option "min-interval". All contexts of a browser share each host's turn. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

/* A host that may not be visited again before a time. */
struct tw_visit {
    tw_visit *next;
    int64_t free_at_ms;
    char host[];
};

struct tw_held_request {
    tw_held_request *next;
    char session[TW_ID_SIZE];
    cJSON *paused;
};

/* 0 if the host is free. Forgets those whose time has passed. */
static int64_t free_at(tw_browser *browser, const char *url, int64_t now)
{
    tw_origin origin;
    tw_url_origin(url, &origin);
    int64_t at = 0;
    for (tw_visit **link = &browser->visits; *link;) {
        tw_visit *visit = *link;
        if (visit->free_at_ms <= now) {
            *link = visit->next;
            free(visit);
            continue;
        }
        if (tw_str_equal(visit->host, origin.host) && visit->free_at_ms > at)
            at = visit->free_at_ms;
        link = &visit->next;
    }
    return at;
}

static const char *url_of(const cJSON *paused)
{
    return tw_json_string(tw_json_get(paused, "request"), "url", "");
}

static void count_visit(tw_context *context, const char *url, int64_t now)
{
    tw_origin origin;
    tw_url_origin(url, &origin);
    tw_visit *visit = malloc(sizeof *visit + strlen(origin.host) + 1);
    if (!visit)
        return;
    visit->free_at_ms = now + 1 + tw_config_integer(context->config, "min-interval");
    memcpy(visit->host, origin.host, strlen(origin.host) + 1);
    visit->next = context->browser->visits;
    context->browser->visits = visit;
}

tw_status tw_pacing_await(tw_op *op, tw_context *context, const char *url)
{
    if (!tw_config_integer(context->config, "min-interval"))
        return TW_OK;
    tw_context_lock(context);
    int64_t now = tw_now_ms(), at = free_at(context->browser, url, now);
    tw_context_unlock(context);
    return tw_op_sleep(op, at - now);
}

bool tw_pacing_holds(tw_context *context, const char *session, const cJSON *paused)
{
    if (!tw_config_integer(context->config, "min-interval"))
        return false;
    int64_t now = tw_now_ms();
    /* A redirect is the site's own doing. */
    bool waits = free_at(context->browser, url_of(paused), now) &&
                 !tw_json_get(paused, "redirectedRequestId");
    tw_held_request *held = waits ? calloc(1, sizeof *held) : NULL;
    if (!held || !(held->paused = cJSON_Duplicate(paused, true))) {
        free(held);
        count_visit(context, url_of(paused), now);
        return false;
    }
    tw_id_copy(held->session, session);
    tw_held_request **link = &context->held;
    while (*link)
        link = &(*link)->next;
    *link = held;
    return true;
}

static void drop(tw_held_request **link)
{
    tw_held_request *held = *link;
    *link = held->next;
    cJSON_Delete(held->paused);
    free(held);
}

int64_t tw_pacing_tick(tw_context *context, int64_t now_ms)
{
    int64_t due = 0;
    for (tw_held_request **link = &context->held; *link;) {
        const tw_held_request *held = *link;
        int64_t at = free_at(context->browser, url_of(held->paused), now_ms);
        if (at) {
            due = tw_sooner(due, at);
            link = &(*link)->next;
            continue;
        }
        count_visit(context, url_of(held->paused), now_ms);
        tw_network_continue(context, held->session, held->paused);
        drop(link);
    }
    return due;
}

void tw_pacing_drop_held(tw_context *context)
{
    while (context->held)
        drop(&context->held);
}

void tw_pacing_clear(tw_browser *browser)
{
    free_at(browser, "", INT64_MAX);
}
