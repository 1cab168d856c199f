/* Requests that the browser pauses for us: the policy, credentials and certificates. A context that
 * asks for none of it pauses nothing. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

enum { MAX_CHALLENGED = 64 };

static bool post(const tw_attachment *attachment, const char *method, cJSON *params)
{
    return tw_browser_post(attachment->context->browser, attachment->id, method, params);
}

static void tell_blocked(tw_context *context, const char *what, const char *url, const char *reason)
{
    tw_origin origin;
    tw_url_origin(url, &origin);
    /* A host that only a method was refused for is not one to add to the lists. */
    bool by_domain = tw_policy_refuses_origin(&context->policy, &origin, false) ||
                     !tw_refusal_is_read_only(reason);
    tw_notify(context,
              tw_json("{kind:'blocked', url:%s, host:%s, reason:%s}", url,
                      by_domain && origin.host[0] ? origin.host : NULL, reason),
              "Blocked %s %s: %s.", what, url, reason);
}

tw_status tw_context_check_url(tw_op *op, tw_context *context, const char *url)
{
    const char *reason = tw_policy_refuses_url(&context->policy, url, true);
    if (!reason)
        return TW_OK;
    tell_blocked(context, "the navigation to", url, reason);
    return tw_op_fail(op, TW_EBLOCKED, "blocked: %s: %s", reason, url);
}

bool tw_network_admits(tw_context *context, const tw_origin *origin)
{
    if (!context || !context->generation)
        return false;
    if (!tw_str_starts(origin->scheme, "ws"))
        return !tw_policy_refuses_origin(&context->policy, origin, false);
    const char *reason = tw_policy_refuses_socket(&context->policy, origin);
    if (reason) {
        tw_buf url = {0};
        tw_origin_write(&url, origin);
        tell_blocked(context, "a WebSocket to", tw_buf_text(&url), reason);
        tw_buf_clear(&url);
    }
    return !reason;
}

static bool is_origin_allowed(void *context, const tw_origin *origin)
{
    tw_context_lock(context);
    bool admitted = tw_network_admits(context, origin);
    tw_context_unlock(context);
    return admitted;
}

tw_status tw_network_open(tw_op *op, tw_context *context, bool is_default)
{
    const tw_browser *browser = context->browser;
    tw_status rc;
    if ((rc = tw_policy_read(op, &context->policy, context->config)) ||
        (rc = tw_proxy_read(op, &context->proxy, context->config, &context->policy)) ||
        (rc = tw_access_read(op, &context->access, context->config)))
        return rc;
    context->in_flight = cJSON_CreateObject();
    context->challenged = cJSON_CreateArray();
    context->local_storage = cJSON_CreateObject();
    if (!context->in_flight || !context->challenged || !context->local_storage)
        return tw_op_nomem(op);
    if (is_default && tw_config_text(context->config, "proxy") &&
        !tw_str_equal(context->proxy.server, browser->proxy.server))
        return tw_op_fail(op, TW_EUSAGE,
                          "a profile's proxy is set when its browser starts: give the browser the "
                          "same \"proxy\" as the agent");
    if (!tw_policy_is_set(&context->policy) || (is_default && browser->gate))
        return TW_OK;
    if (!is_default && !browser->attached)
        return tw_gate_start(op, &context->proxy, is_origin_allowed, context, &context->gate);
    if (!tw_config_text(context->config, "proxy"))
        tw_proxy_clear(&context->proxy); /* the browser's own settings stay in force */
    context->socket_script = tw_policy_socket_script(&context->policy);
    return context->socket_script ? TW_OK : tw_op_nomem(op);
}

/* The commands that decide each certificate error are deprecated. Their successor,
 * setIgnoreCertificateErrors, trusts every host at once, so it cannot stand in for them. */
static tw_status check_can_trust_hosts(tw_op *op, tw_context *context)
{
    tw_status rc = tw_browser_call(op, context, "Security.setOverrideCertificateErrors",
                                   tw_json("{override:false}"), NULL);
    if (rc != TW_EFAILED)
        return rc;
    return tw_op_wrap(
        op, TW_EUSAGE,
        "--trust-host: this browser can no longer trust one host's certificate. Add the "
        "certificate to the browser's authorities, or name an older one with --browser");
}

tw_status tw_network_establish(tw_op *op, tw_context *context)
{
    tw_status rc = context->access.trusted.count ? check_can_trust_hosts(op, context) : TW_OK;
    if (rc || (!context->policy.read_only && !context->socket_script))
        return rc;
    /* What a page sends as it closes passes no session of its own, only the browser's. */
    return tw_browser_call(op, context, "Fetch.enable", tw_json("{}"), NULL);
}

void tw_network_on_stray_request(tw_browser *browser, const cJSON *params)
{
    const cJSON *request = tw_json_get(params, "request");
    const char *frame = tw_json_string(params, "frameId", "");
    const char *method = tw_json_string(request, "method", "");
    const tw_tab *tab = tw_tab_by_frame(browser, frame);
    const tw_gone_frame *gone = tab ? NULL : tw_gone_frame_find(browser, frame);
    bool refused = false;
    if (tab)
        refused =
            tw_policy_refuses_method(&tab->context->policy, method) ||
            tw_policy_refuses_url(&tab->context->policy, tw_json_string(request, "url", ""), false);
    else if (gone)
        refused = gone->ungated ||
                  tw_policy_refuses_method(&(tw_policy){.read_only = gone->read_only}, method);
    tw_browser_post(browser, NULL, refused ? "Fetch.failRequest" : "Fetch.continueRequest",
                    tw_json("{requestId:%j, errorReason:%s}", tw_json_get(params, "requestId"),
                            refused ? "Aborted" : NULL));
}

void tw_network_close(tw_context *context)
{
    tw_gate_free(context->gate);
    tw_policy_clear(&context->policy);
    tw_proxy_clear(&context->proxy);
    tw_access_clear(&context->access);
    free(context->socket_script);
    cJSON_Delete(context->stubs);
    cJSON_Delete(context->requests);
    cJSON_Delete(context->logs);
    cJSON_Delete(context->in_flight);
    cJSON_Delete(context->open_writes);
    cJSON_Delete(context->challenged);
    cJSON_Delete(context->cookies);
    cJSON_Delete(context->local_storage);
}

bool tw_network_intercept(const tw_attachment *attachment)
{
    const tw_context *context = attachment->context;
    /* A tab's own workers send their requests through its session. */
    if (attachment->kind == TW_SESSION_WORKER)
        return true;
    bool signs_in = context->access.logins.pairs || context->proxy.user;
    if (signs_in || context->stubs || context->access.site_headers.pairs ||
        tw_policy_is_set(&context->policy) || (attachment->tab && attachment->tab->unlisted))
        return post(attachment, "Fetch.enable", tw_json("{handleAuthRequests:%b}", signs_in));
    if (attachment->kind == TW_SESSION_TAB && tw_config_integer(context->config, "min-interval"))
        return post(attachment, "Fetch.enable", tw_json("{patterns:[{resourceType:'Document'}]}"));
    return true;
}

static bool guard_sockets_by_script(const tw_attachment *attachment)
{
    const char *script = attachment->context->socket_script;
    if (attachment->kind <= TW_SESSION_FRAME)
        return post(attachment, "Page.addScriptToEvaluateOnNewDocument",
                    tw_json("{source:%s, runImmediately:true}", script));
    return post(attachment, "Runtime.enable", tw_json("{}")) &&
           post(attachment, "Runtime.evaluate", tw_json("{expression:%s}", script));
}

bool tw_network_set_up(const tw_attachment *attachment)
{
    const tw_context *context = attachment->context;
    bool is_tab = attachment->kind == TW_SESSION_TAB;
    bool sent = post(attachment, "Network.enable", tw_json("{maxPostDataSize:256}")) &&
                tw_network_intercept(attachment);
    if (context->socket_script)
        sent &= guard_sockets_by_script(attachment);
    if (is_tab && tw_policy_is_set(&context->policy))
        post(attachment, "Page.setPrerenderingAllowed", tw_json("{isAllowed:false}"));
    if (is_tab && attachment->tab->unlisted)
        sent &= post(attachment, "Network.setBypassServiceWorker", tw_json("{bypass:true}"));
    if (context->stubs)
        post(attachment, "Network.setCacheDisabled", tw_json("{cacheDisabled:true}"));
    if (context->access.headers)
        post(attachment, "Network.setExtraHTTPHeaders",
             tw_json("{headers:%j}", context->access.headers));
    if (is_tab && context->access.trusted.count) {
        post(attachment, "Security.enable", tw_json("{}"));
        post(attachment, "Security.setOverrideCertificateErrors", tw_json("{override:true}"));
    }
    return sent;
}

void tw_network_continue(tw_context *context, const char *session, const cJSON *paused)
{
    const cJSON *request = tw_json_get(paused, "request");
    tw_origin origin;
    cJSON *headers = NULL;
    if (context->access.site_headers.pairs &&
        tw_url_origin(tw_json_string(request, "url", ""), &origin))
        headers = tw_access_headers(&context->access, &origin, tw_json_get(request, "headers"));
    tw_browser_post(
        context->browser, session, "Fetch.continueRequest",
        tw_json("{requestId:%j, headers:%j}", tw_json_get(paused, "requestId"), headers));
    cJSON_Delete(headers);
}

static void refuse(const tw_cdp_event *event, bool moves_tab, const char *reason)
{
    tw_tab *tab = event->from->tab;
    const cJSON *request = tw_json_get(event->params, "request");
    const char *method = tw_json_string(request, "method", "");
    const char *what = !tw_str_equal(method, "GET") ? method
                       : moves_tab                  ? "the navigation to"
                                                    : "a request to";
    tell_blocked(event->from->context, what, tw_json_string(request, "url", ""), reason);
    /* An aborted navigation leaves the tab on its page, where any other shows an error page. */
    post(event->from, "Fetch.failRequest",
         tw_json("{requestId:%j, errorReason:%s}", tw_json_get(event->params, "requestId"),
                 moves_tab ? "Aborted" : "BlockedByClient"));
    if (!moves_tab)
        return;
    tab->state.blocked = true;
    tw_id_copy(tab->state.refused_request, tw_json_string(event->params, "requestId", ""));
    if (tab->is_popup)
        tw_tab_discard_popup(tab);
}

static void on_paused(const tw_cdp_event *event)
{
    tw_context *context = event->from->context;
    const tw_tab *tab = event->from->tab;
    const cJSON *paused = event->params, *request = tw_json_get(paused, "request");
    if (tab && tab->unlisted) {
        post(event->from, "Fetch.fulfillRequest",
             tw_json("{requestId:%j, responseCode:200, body:'', "
                     "responseHeaders:[{name:'Content-Type', value:'text/html'}]}",
                     tw_json_get(paused, "requestId")));
        return;
    }
    if (tw_stubs_answer(context, event->from->id, paused))
        return;
    bool moves_tab = tab && tw_json_is(paused, "resourceType", "Document") &&
                     tw_json_is(paused, "frameId", tab->state.main_frame);
    const char *reason =
        tw_policy_refuses_url(&context->policy, tw_json_string(request, "url", ""), moves_tab);
    if (!reason)
        reason = tw_policy_refuses_method(&context->policy, tw_json_string(request, "method", ""));
    if (reason)
        refuse(event, moves_tab, reason);
    else if (!moves_tab || !tw_pacing_holds(context, event->from->id, paused))
        tw_network_continue(context, event->from->id, paused);
}

/* A second challenge means that the credentials are wrong, and would come for ever. */
static bool is_first_challenge(tw_context *context, const char *request, bool by_proxy)
{
    char *key = tw_format("%s %d", request, by_proxy);
    bool first = key && !tw_json_contains(context->challenged, key) &&
                 cJSON_AddItemToArray(context->challenged, cJSON_CreateString(key));
    if (cJSON_GetArraySize(context->challenged) > MAX_CHALLENGED)
        cJSON_DeleteItemFromArray(context->challenged, 0);
    free(key);
    return first;
}

static void on_challenge(const tw_cdp_event *event)
{
    tw_context *context = event->from->context;
    const cJSON *challenge = tw_json_get(event->params, "authChallenge");
    const char *request = tw_json_string(event->params, "requestId", "");
    bool by_proxy = tw_json_is(challenge, "source", "Proxy");
    tw_origin origin;
    const cJSON *login =
        !by_proxy && tw_url_origin(tw_json_string(challenge, "origin", ""), &origin)
            ? tw_access_login(&context->access, &origin)
            : NULL;
    const char *user = by_proxy ? context->proxy.user : tw_json_string(login, "name", NULL);
    const char *password =
        by_proxy ? context->proxy.password : tw_json_string(login, "value", NULL);
    cJSON *response = user && is_first_challenge(context, request, by_proxy)
                          ? tw_json("{response:'ProvideCredentials', username:%s, password:%s}",
                                    user, password ? password : "")
                          : tw_json("{response:'CancelAuth'}");
    post(event->from, "Fetch.continueWithAuth",
         tw_json("{requestId:%s, authChallengeResponse:%o}", request, response));
}

static void on_certificate_error(const tw_cdp_event *event)
{
    tw_origin origin;
    bool trusted = tw_url_origin(tw_json_string(event->params, "requestURL", ""), &origin) &&
                   tw_domains_match(&event->from->context->access.trusted, &origin);
    /* The browser reports this refusal as a mere abort. */
    if (!trusted)
        tw_notify(event->from->context, tw_json("{kind:'blocked'}"),
                  "Blocked %s: its certificate is not trusted (%s), and it is not in --trust-host.",
                  origin.host, tw_json_string(event->params, "errorType", "invalid"));
    post(event->from, "Security.handleCertificateError",
         tw_json("{eventId:%j, action:%s}", tw_json_get(event->params, "eventId"),
                 trusted ? "continue" : "cancel"));
}

static void on_console_call(const tw_cdp_event *event)
{
    tw_origin origin;
    const char *url = tw_json_string(tw_json_at(event->params, "args.1"), "value", "");
    if (!tw_json_is(tw_json_at(event->params, "args.0"), "value", TW_SOCKET_REFUSED) ||
        !tw_url_origin(url, &origin))
        return;
    const char *reason = tw_policy_refuses_socket(&event->from->context->policy, &origin);
    if (reason)
        tell_blocked(event->from->context, "a WebSocket to", url, reason);
}

void tw_network_on_event(const tw_cdp_event *event)
{
    if (tw_str_equal(event->method, "Fetch.requestPaused"))
        on_paused(event);
    else if (tw_str_equal(event->method, "Fetch.authRequired"))
        on_challenge(event);
    else if (tw_str_equal(event->method, "Security.certificateError"))
        on_certificate_error(event);
    else if (event->from->context->socket_script &&
             tw_str_equal(event->method, "Runtime.consoleAPICalled"))
        on_console_call(event);
}
