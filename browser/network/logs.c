#include "browser/network/logs.h"

#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/network/console.h"
#include "browser/network/network.h"

enum { MAX_ENTRIES = 1000, MAX_URL_SIZE = 8192, MAX_BODY_SIZE = 32 << 10, BODY_WAIT_MS = 500 };

static cJSON *list_of(const tw_context *context, tw_log log)
{
    return tw_json_get(context->logs, log == TW_LOG_CONSOLE ? "console" : "requests");
}

bool tw_logged_request_failed(const cJSON *request)
{
    return tw_json_int(request, "status", 0) >= 400 || tw_json_get(request, "error");
}

/* Takes facts over. A log is best effort, so a lack of memory only leaves a gap. */
static void note(cJSON *entry, cJSON *facts)
{
    tw_json_merge(&(tw_op){0}, entry, facts);
}

/* Takes entry over. In a full log the oldest that tells of no failure goes, since a page may log or
 * poll without end. */
static void add_entry(cJSON *list, cJSON *entry)
{
    if (tw_json_push(&(tw_op){0}, list, entry) || cJSON_GetArraySize(list) <= MAX_ENTRIES)
        return;
    cJSON *old = list->child;
    for (int passed = 0; passed < MAX_ENTRIES / 2 &&
                         (tw_logged_request_failed(old) || tw_json_is(old, "level", "error"));
         passed++)
        old = old->next;
    cJSON_Delete(cJSON_DetachItemViaPointer(list, old));
}

static void add_message(cJSON *console, cJSON *entry)
{
    cJSON *last = console->child ? console->child->prev : NULL;
    if (!tw_json_is(last, "text", tw_json_string(entry, "text", "")) ||
        !tw_json_is(last, "level", tw_json_string(entry, "level", ""))) {
        add_entry(console, entry);
        return;
    }
    note(last, tw_json("{times:%d}", tw_json_int(last, "times", 1) + 1));
    cJSON_Delete(entry);
}

/* The newest, since a redirect keeps the id. */
static cJSON *find_request(const tw_context *context, const char *id)
{
    cJSON *first = list_of(context, TW_LOG_REQUESTS)->child;
    for (cJSON *entry = first ? first->prev : NULL; entry;
         entry = entry == first ? NULL : entry->prev)
        if (tw_json_is(entry, "id", id))
            return entry;
    return NULL;
}

static void keep_body(cJSON *entry, const char *key, const char *body, bool is_base64)
{
    tw_buf bytes = {0}, text = {0};
    if (is_base64)
        tw_base64_decode(&bytes, body);
    else
        tw_buf_puts(&bytes, body);
    if (bytes.size && !memchr(bytes.data, 0, bytes.size))
        tw_utf8_repair(&text, bytes.data, bytes.size < MAX_BODY_SIZE ? bytes.size : MAX_BODY_SIZE);
    if (entry && text.size)
        note(entry, tw_json("{%s:%s}", key, text.data));
    tw_buf_clear(&bytes);
    tw_buf_clear(&text);
}

static void on_sent_body(tw_context *context, const char *id, const cJSON *result)
{
    keep_body(find_request(context, id), "sent", tw_json_string(result, "postData", ""),
              tw_json_bool(result, "base64Encoded", false));
}

static void on_answer_body(tw_context *context, const char *id, const cJSON *result)
{
    cJSON *entry = find_request(context, id);
    keep_body(entry, "answer", tw_json_string(result, "body", ""),
              tw_json_bool(result, "base64Encoded", false));
    cJSON_DeleteItemFromObjectCaseSensitive(entry, "answer_due");
}

static void on_request(tw_context *context, cJSON *earlier, const cJSON *params)
{
    const cJSON *request = tw_json_get(params, "request");
    const char *url = tw_json_string(request, "url", "");
    if (earlier)
        note(earlier, tw_json("{status:%j}", tw_json_at(params, "redirectResponse.status")));
    if (!tw_str_starts(url, "http") || strnlen(url, MAX_URL_SIZE) == MAX_URL_SIZE ||
        tw_str_ends(url, "/favicon.ico"))
        return;
    add_entry(list_of(context, TW_LOG_REQUESTS),
              tw_json("{id:%j, method:%j, url:%s, type:%j, began:%j, sends:%j}",
                      tw_json_get(params, "requestId"), tw_json_get(request, "method"), url,
                      tw_json_get(params, "type"), tw_json_get(params, "timestamp"),
                      tw_json_get(request, "hasPostData")));
}

/* Bodies are fetched at once, since the browser drops them with the document. */
static void on_progress(tw_context *context, const char *session, cJSON *entry, const char *name,
                        const cJSON *params)
{
    const char *id = tw_json_string(params, "requestId", "");
    bool had_failed = tw_logged_request_failed(entry);
    double seconds = tw_json_number(params, "timestamp", 0) - tw_json_number(entry, "began", 0);
    if (tw_str_equal(name, "responseReceived")) {
        note(entry, tw_json("{status:%j, ms:%d}", tw_json_at(params, "response.status"),
                            (int)(seconds * 1000)));
        if (tw_logged_request_failed(entry))
            note(entry, tw_json("{answer_due:%l}", tw_now_ms() + BODY_WAIT_MS));
    } else if (tw_str_equal(name, "loadingFailed") && !tw_json_get(entry, "status")) {
        note(entry, tw_json_bool(params, "canceled", false)
                        ? tw_json("{cancelled:true}")
                        : tw_json("{error:%j}", tw_json_get(params, "errorText")));
    } else if (had_failed && tw_str_starts(name, "loading")) {
        note(entry, tw_json("{answer_due:%l}", tw_now_ms() + BODY_WAIT_MS));
        tw_context_ask(context, session, "Network.getResponseBody", tw_json("{requestId:%s}", id),
                       on_answer_body, id);
    }
    if (!had_failed && tw_logged_request_failed(entry) && tw_json_bool(entry, "sends", false))
        tw_context_ask(context, session, "Network.getRequestPostData",
                       tw_json("{requestId:%s}", id), on_sent_body, id);
}

static void on_event(void *context, tw_tab *tab, const char *session, const char *method,
                     const cJSON *params)
{
    (void)tab;
    if (!tw_str_starts(method, "Network.")) {
        cJSON *message = tw_console_entry(method, params);
        if (message)
            add_message(list_of(context, TW_LOG_CONSOLE), message);
        return;
    }
    const char *name = method + strlen("Network.");
    cJSON *entry = find_request(context, tw_json_string(params, "requestId", ""));
    if (tw_str_equal(name, "requestWillBeSent"))
        on_request(context, entry, params);
    else if (entry)
        on_progress(context, session, entry, name, params);
}

static void on_session(void *context, tw_tab *tab, const char *session, bool is_main)
{
    (void)context, (void)is_main;
    tw_tab_post(tab, session, "Log.enable", tw_json("{}"));
}

tw_status tw_logs_start(tw_op *op, tw_context *context)
{
    if (!(context->logs = tw_json("{console:[], requests:[]}")))
        return tw_op_nomem(op);
    tw_status rc = tw_context_log_requests(op, context);
    return rc ? rc
              : tw_context_add_observer(op, context, &(tw_observer){on_session, on_event, context});
}

static bool awaits_body(const cJSON *list)
{
    const cJSON *entry;
    cJSON_ArrayForEach(entry, list)
        if (tw_json_int64(entry, "answer_due", 0) > tw_now_ms())
            return true;
    return false;
}

tw_status tw_context_read_log(tw_op *op, tw_context *context, tw_log log, bool clear, cJSON **out)
{
    tw_op brief;
    tw_op_init(&brief, op, BODY_WAIT_MS);
    tw_context_lock(context);
    cJSON *list = list_of(context, log);
    while (awaits_body(list) && !tw_op_wait(&brief, &context->changed, &context->browser->cdp.lock))
        continue;
    *out = list ? tw_json("%j", list) : tw_json("[]");
    while (clear && *out && list && list->child)
        cJSON_DeleteItemFromArray(list, 0);
    tw_context_unlock(context);
    return *out ? TW_OK : tw_op_nomem(op);
}
