/* Requests that are answered here, and never reach the network. */
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/network/network.h"

/* A star stands for any run of characters. */
static bool glob_matches(const char *glob, const char *text, size_t size)
{
    const char *star = NULL, *resume = NULL, *end = text + size;
    while (text < end) {
        if (*glob == '*') {
            star = ++glob;
            resume = text;
        } else if (*glob == *text) {
            glob++, text++;
        } else if (star) {
            glob = star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

bool tw_url_glob_matches(const char *glob, const char *url)
{
    const char *authority = strstr(url, "://");
    if (glob[0] == '/' && authority)
        url = authority + 3 + strcspn(authority + 3, "/?");
    return glob_matches(glob, url, strlen(url)) || glob_matches(glob, url, strcspn(url, "?"));
}

static void add_header(cJSON **headers, const char *name, const char *value)
{
    const cJSON *header;
    cJSON_ArrayForEach(header, *headers)
        if (tw_str_equal_nocase(tw_json_string(header, "name", ""), name))
            return;
    if (value && *headers &&
        !cJSON_AddItemToArray(*headers, tw_json("{name:%s, value:%s}", name, value))) {
        cJSON_Delete(*headers);
        *headers = NULL;
    }
}

static const char *guess_type(const char *body)
{
    body += strspn(body, " \t\r\n");
    return *body == '{' || *body == '[' ? "application/json"
           : *body == '<'               ? "text/html; charset=utf-8"
                                        : "text/plain; charset=utf-8";
}

/* A new {guarded?, url, method?, status, headers: [{name, value}], body: base64}. */
static cJSON *prepare(const cJSON *stub)
{
    const cJSON *body = tw_json_get(stub, "body"), *header;
    tw_buf text = {0}, encoded = {0};
    if (cJSON_IsString(body))
        tw_buf_puts(&text, body->valuestring);
    else if (body && !cJSON_IsNull(body))
        tw_json_write(&text, body);
    tw_base64_encode(&encoded, tw_buf_text(&text), text.size);
    cJSON *headers = cJSON_CreateArray();
    cJSON_ArrayForEach(header, tw_json_get(stub, "headers")) {
        tw_buf value = {0};
        tw_json_write(&value, header);
        add_header(&headers, header->string ? header->string : "",
                   cJSON_IsString(header) ? header->valuestring : tw_buf_text(&value));
        tw_buf_clear(&value);
    }
    add_header(&headers, "Content-Type", guess_type(tw_buf_text(&text)));
    cJSON *prepared = tw_json("{guarded:%j, url:%s, method:%s, status:%d, headers:%o, body:%s}",
                              tw_json_get(stub, "guarded"), tw_json_string(stub, "url", ""),
                              tw_json_string(stub, "method", NULL),
                              tw_json_int(stub, "status", 200), headers, tw_buf_text(&encoded));
    if (text.failed || encoded.failed) {
        cJSON_Delete(prepared);
        prepared = NULL;
    }
    tw_buf_clear(&text);
    tw_buf_clear(&encoded);
    return prepared;
}

static tw_status check_stub(tw_op *op, const cJSON *stub)
{
    int status = tw_json_int(stub, "status", 200);
    if (tw_str_blank(tw_json_string(stub, "url", NULL)) || status < 200 || status > 599)
        return tw_op_fail(op, TW_EUSAGE, "a stub needs a url, and a status from 200 to 599");
    const cJSON *header;
    cJSON_ArrayForEach(header, tw_json_get(stub, "headers"))
        if (!header->string || !*header->string || strpbrk(header->string, ": \r\n") ||
            (cJSON_IsString(header) && strpbrk(header->valuestring, "\r\n")))
            return tw_op_fail(op, TW_EUSAGE, "a stub's headers are names with one line each");
    return TW_OK;
}

/* The reply comes once the page's own process has taken up the change. */
static tw_status await_interception(tw_op *op, tw_context *context)
{
    tw_tab *tab = NULL;
    tw_status rc = tw_context_focused_tab(op, context, &tab);
    if (!rc)
        rc = tw_tab_call(op, tab, NULL, "Network.setCacheDisabled", tw_json("{cacheDisabled:true}"),
                         &(tw_wait){.timeout_ms = 5000}, NULL);
    tw_tab_release(tab);
    return rc == TW_EFAILED ? TW_OK : rc;
}

tw_status tw_context_add_stub(tw_op *op, tw_context *context, const cJSON *stub)
{
    tw_status rc = check_stub(op, stub);
    if (rc)
        return rc;
    cJSON *prepared = prepare(stub);
    tw_context_lock(context);
    bool first = !context->stubs;
    if (first)
        context->stubs = cJSON_CreateArray();
    rc = tw_json_push(op, context->stubs, prepared);
    for (const tw_attachment *at = context->browser->attachments; first && at; at = at->next)
        if (at->context == context && !tw_network_intercept(at))
            rc = tw_op_fail(op, TW_EFAILED, "the browser did not take the stub");
    tw_context_unlock(context);
    return !rc && first ? await_interception(op, context) : rc;
}

int tw_context_remove_stubs(tw_context *context)
{
    int count = 0;
    tw_context_lock(context);
    for (; context->stubs && context->stubs->child; count++)
        cJSON_DeleteItemFromArray(context->stubs, 0);
    tw_context_unlock(context);
    return count;
}

static const cJSON *find_stub(const tw_context *context, const char *method, const char *url)
{
    const cJSON *stub, *newest = NULL;
    cJSON_ArrayForEach(stub, context->stubs)
        if (tw_str_equal_nocase(tw_json_string(stub, "method", method), method) &&
            tw_url_glob_matches(tw_json_string(stub, "url", ""), url) &&
            !(tw_json_get(stub, "guarded") && tw_policy_refuses_url(&context->policy, url, false)))
            newest = stub;
    return newest;
}

bool tw_stubs_answer(tw_context *context, const char *session, const cJSON *paused)
{
    const cJSON *request = tw_json_get(paused, "request"), *asked = tw_json_get(request, "headers");
    const char *preflight_of = tw_json_string(asked, "Access-Control-Request-Method", NULL);
    const cJSON *stub =
        find_stub(context, preflight_of ? preflight_of : tw_json_string(request, "method", ""),
                  tw_json_string(request, "url", ""));
    if (!stub)
        return false;
    /* A stub stands in for a server that the page may read, whatever its origin. */
    cJSON *headers = cJSON_Duplicate(tw_json_get(stub, "headers"), true);
    const char *origin = tw_json_string(asked, "Origin", NULL);
    add_header(&headers, "Access-Control-Allow-Origin", origin);
    add_header(&headers, "Access-Control-Allow-Credentials", origin ? "true" : NULL);
    add_header(&headers, "Access-Control-Allow-Methods", preflight_of);
    add_header(&headers, "Access-Control-Allow-Headers",
               tw_json_string(asked, "Access-Control-Request-Headers", NULL));
    tw_browser_post(context->browser, session, "Fetch.fulfillRequest",
                    tw_json("{requestId:%j, responseCode:%d, responsePhrase:'Stubbed', "
                            "responseHeaders:%o, body:%s}",
                            tw_json_get(paused, "requestId"),
                            preflight_of ? 204 : tw_json_int(stub, "status", 200), headers,
                            preflight_of ? "" : tw_json_string(stub, "body", "")));
    return true;
}
