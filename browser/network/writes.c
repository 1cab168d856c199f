/* Keeps a context's tw_writes. */
#include "base/text/str.h"
#include "browser/network/network.h"

/* A write that finds no room stays unsure. */
enum { MAX_OPEN_WRITES = 200 };

static bool is_write(const tw_context *context, const cJSON *params)
{
    const char *method = tw_json_string(tw_json_get(params, "request"), "method", "");
    bool is_beacon =
        tw_json_is(params, "type", "Ping") || tw_json_is(params, "type", "CSPViolationReport");
    return !is_beacon && !context->policy.read_only &&
           tw_policy_refuses_method(&(tw_policy){.read_only = true}, method);
}

static void open_write(tw_context *context, const char *id, const cJSON *params)
{
    const char *url = tw_json_string(tw_json_get(params, "request"), "url", "");
    context->writes->unsure++;
    if (!context->open_writes)
        context->open_writes = cJSON_CreateObject();
    if (cJSON_GetArraySize(context->open_writes) < MAX_OPEN_WRITES)
        cJSON_AddBoolToObject(context->open_writes, id,
                              tw_url_same_site(url, tw_json_string(params, "documentURL", "")));
}

/* After a server's error, and at another site, nobody can tell what came of it. */
static void close_write(tw_context *context, const char *id, bool accepted, bool refused)
{
    cJSON *is_own_site = cJSON_DetachItemFromObjectCaseSensitive(context->open_writes, id);
    bool taken = accepted && cJSON_IsTrue(is_own_site);
    context->writes->taken += taken;
    context->writes->unsure -= is_own_site && (taken || refused);
    cJSON_Delete(is_own_site);
}

void tw_writes_on_event(const tw_cdp_event *event)
{
    tw_context *context = event->from->context;
    const cJSON *params = event->params;
    if (!context->writes || !context->writes->counting)
        return;
    const char *id = tw_json_string(params, "requestId", "");
    if (tw_str_equal(event->method, "Network.requestWillBeSent")) {
        close_write(context, id, tw_json_get(params, "redirectResponse"), false);
        if (is_write(context, params))
            open_write(context, id, params);
    } else if (tw_str_equal(event->method, "Network.responseReceived")) {
        int status = tw_json_int(tw_json_get(params, "response"), "status", 0);
        close_write(context, id, status < 400, status >= 400 && status < 500);
    } else if (tw_str_equal(event->method, "Network.loadingFailed")) {
        const char *error = tw_json_string(params, "errorText", "");
        close_write(context, id, false, tw_str_starts(error, "net::ERR_BLOCKED_BY_CLIENT"));
    } else if (tw_str_equal(event->method, "Network.webSocketFrameSent") ||
               (tw_str_equal(event->method, "Page.frameRequestedNavigation") &&
                tw_json_is(params, "reason", "formSubmissionGet"))) {
        context->writes->unsure++;
    }
}
