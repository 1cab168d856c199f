/* Watching without interfering: the request log, rate limits, failed requests and page errors. */
#include <string.h>

#include "base/http.h"
#include "base/text/str.h"
#include "browser/network/console.h"
#include "browser/network/network.h"

enum { MAX_LOGGED = 10000, MAX_IN_FLIGHT = 200, MAX_URL_SIZE = 8192 };

tw_status tw_context_log_requests(tw_op *op, tw_context *context)
{
    tw_context_lock(context);
    if (!context->requests)
        context->requests = cJSON_CreateArray();
    bool logging = context->requests != NULL;
    tw_context_unlock(context);
    return logging ? TW_OK : tw_op_nomem(op);
}

tw_status tw_context_requests(tw_op *op, tw_context *context, cJSON **out)
{
    tw_context_lock(context);
    *out = context->requests ? cJSON_Duplicate(context->requests, true) : cJSON_CreateArray();
    tw_context_unlock(context);
    return *out ? TW_OK : tw_op_nomem(op);
}

void tw_context_forget_requests(tw_context *context)
{
    tw_context_lock(context);
    for (; context->request_count && context->requests->child; context->request_count--)
        cJSON_DeleteItemFromArray(context->requests, 0);
    context->request_count = 0;
    tw_context_unlock(context);
}

static void forget(tw_context *context, const cJSON *params)
{
    cJSON_DeleteItemFromObjectCaseSensitive(context->in_flight,
                                            tw_json_string(params, "requestId", ""));
}

static void on_request(tw_context *context, const cJSON *params)
{
    const cJSON *request = tw_json_get(params, "request");
    const char *url = tw_json_string(request, "url", "");
    if (!tw_str_starts(url, "http") || strnlen(url, MAX_URL_SIZE) == MAX_URL_SIZE)
        return;
    cJSON *entry = tw_json("{method:%s, url:%s}", tw_json_string(request, "method", ""), url);
    if (context->requests &&
        cJSON_AddItemToArray(context->requests, cJSON_Duplicate(entry, true)) &&
        ++context->request_count > MAX_LOGGED)
        cJSON_DeleteItemFromArray(context->requests, 0);
    forget(context, params);
    if (!cJSON_AddItemToObject(context->in_flight, tw_json_string(params, "requestId", ""), entry))
        cJSON_Delete(entry);
    if (cJSON_GetArraySize(context->in_flight) > MAX_IN_FLIGHT)
        cJSON_DeleteItemFromArray(context->in_flight, 0);
}

static const char *header_of(const cJSON *message, const char *name)
{
    const cJSON *header;
    cJSON_ArrayForEach(header, tw_json_get(message, "headers"))
        if (tw_str_equal_nocase(header->string, name))
            return cJSON_GetStringValue(header);
    return NULL;
}

static void tell_rate_limited(tw_context *context, const cJSON *response)
{
    const char *url = tw_json_string(response, "url", "");
    int64_t delay_ms = tw_http_retry_after_ms(header_of(response, "retry-after"));
    tw_origin origin;
    tw_url_origin(url, &origin);
    if (delay_ms < 0)
        tw_notify(context, tw_json("{kind:'rate_limited', url:%s, host:%s}", url, origin.host),
                  "%s answered 429 (too many requests) and named no delay.", origin.host);
    else
        tw_notify(context,
                  tw_json("{kind:'rate_limited', url:%s, host:%s, retry_after_ms:%l}", url,
                          origin.host, delay_ms),
                  "%s answered 429 (too many requests) and asks to wait %lld seconds.", origin.host,
                  (long long)((delay_ms + 999) / 1000));
}

static const cJSON *request_of(const tw_context *context, const cJSON *params)
{
    return tw_json_get(context->in_flight, tw_json_string(params, "requestId", ""));
}

static void on_response(tw_context *context, const cJSON *params)
{
    const cJSON *response = tw_json_get(params, "response");
    int status = tw_json_int(response, "status", 0);
    const char *url = tw_json_string(response, "url", "");
    if (status == 429)
        tell_rate_limited(context, response);
    if (status < 400 || tw_str_ends(url, "/favicon.ico"))
        return;
    tw_notify(context, tw_json("{kind:'request_failed', url:%s, status:%d}", url, status),
              "%s %s: HTTP %d", tw_json_string(request_of(context, params), "method", "GET"), url,
              status);
    forget(context, params);
}

static void on_failure(tw_context *context, const cJSON *params)
{
    const cJSON *request = request_of(context, params);
    const char *url = tw_json_string(request, "url", NULL);
    const char *error = tw_json_string(params, "errorText", "");
    if (url && !tw_json_bool(params, "canceled", false) && !strstr(error, "ERR_ABORTED") &&
        !strstr(error, "ERR_BLOCKED_BY_CLIENT"))
        tw_notify(context, tw_json("{kind:'request_failed', url:%s}", url), "%s %s: %s",
                  tw_json_string(request, "method", ""), url, error);
    forget(context, params);
}

static void tell_console_error(const tw_cdp_event *event)
{
    cJSON *entry = tw_console_entry(event->method, event->params);
    if (tw_json_is(entry, "level", "error"))
        tw_notify(event->from->context,
                  tw_json("{kind:'console_error', uncaught:%j}", tw_json_get(entry, "uncaught")),
                  "%s", tw_json_string(entry, "text", ""));
    cJSON_Delete(entry);
}

void tw_monitor_on_event(const tw_cdp_event *event)
{
    tw_context *context = event->from->context;
    const char *method = event->method;
    const cJSON *params = event->params;
    if (event->from->tab && event->from->tab->unlisted)
        return;
    if (tw_str_equal(method, "Network.requestWillBeSent")) {
        on_request(context, params);
    } else if (tw_str_equal(method, "Network.responseReceived")) {
        on_response(context, params);
    } else if (tw_str_equal(method, "Network.responseReceivedExtraInfo")) {
        context->storage_stale |= header_of(params, "set-cookie") != NULL;
    } else if (tw_str_equal(method, "Network.loadingFinished")) {
        forget(context, params);
    } else if (tw_str_equal(method, "Network.loadingFailed")) {
        on_failure(context, params);
    } else if (tw_str_equal(method, "Runtime.exceptionThrown") ||
               (tw_str_equal(method, "Runtime.consoleAPICalled") &&
                tw_json_is(params, "type", "error"))) {
        tell_console_error(event);
    }
}
