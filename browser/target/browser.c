/* Starting, attaching to, restarting and stopping a browser. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

enum { CONNECT_TIMEOUT_MS = 30000, RESTART_WINDOW_MS = 120000, CLOSE_GRACE_MS = 3000 };

static int64_t on_tick(void *user, int64_t now)
{
    tw_browser *browser = user;
    int64_t due = 0;
    for (tw_context *context = browser->contexts; context; context = context->next) {
        for (tw_tab *tab = context->tabs; tab; tab = tab->next)
            due = tw_sooner(due, tw_navigation_tick(tab, now));
        due = tw_sooner(due, tw_downloads_tick(context, now));
        due = tw_sooner(due, tw_pacing_tick(context, now));
        due = tw_sooner(due, tw_storage_tick(context, now));
    }
    return due;
}

static void on_lost(void *user)
{
    tw_browser *browser = user;
    browser->default_id[0] = '\0';
    for (tw_context *context = browser->contexts; context; context = context->next) {
        /* Its pages would run on with nobody to judge their requests. */
        if (browser->chromium && tw_policy_is_set(&context->policy))
            tw_chromium_kill(browser->chromium);
        tw_context_on_lost(context);
    }
}

static bool judge_for_default_context(void *user, const tw_origin *origin)
{
    tw_browser *browser = user;
    pthread_mutex_lock(&browser->cdp.lock);
    bool admitted = tw_network_admits(browser->default_context, origin);
    pthread_mutex_unlock(&browser->cdp.lock);
    return admitted;
}

static tw_status add_flag(tw_op *op, cJSON *flags, const char *name, const char *value)
{
    if (!value)
        return TW_OK;
    char *flag = tw_format("--%s=%s", name, value);
    tw_status rc = tw_json_push(op, flags, flag ? cJSON_CreateString(flag) : NULL);
    free(flag);
    return rc;
}

static tw_status start_chromium(tw_op *op, tw_browser *browser)
{
    const char *webrtc = tw_policy_is_set(&browser->policy) ? "disable_non_proxied_udp" : NULL;
    cJSON *flags = cJSON_CreateArray();
    cJSON *proxy =
        tw_proxy_settings(&browser->proxy, &browser->policy, tw_gate_get_ports(browser->gate));
    tw_chromium *chromium = NULL;
    tw_status rc = flags && proxy ? TW_OK : tw_op_nomem(op);
    if (!rc &&
        !(rc = add_flag(op, flags, "proxy-server", tw_json_string(proxy, "proxyServer", NULL))) &&
        !(rc = add_flag(op, flags, "proxy-bypass-list",
                        tw_json_string(proxy, "proxyBypassList", NULL))) &&
        !(rc = add_flag(op, flags, "force-webrtc-ip-handling-policy", webrtc)) &&
        !(rc = add_flag(op, flags, "webrtc-ip-handling-policy", webrtc)))
        rc = tw_chromium_start(op, browser->config, flags, &chromium);
    cJSON_Delete(proxy);
    cJSON_Delete(flags);
    pthread_mutex_lock(&browser->cdp.lock);
    browser->chromium = chromium;
    pthread_mutex_unlock(&browser->cdp.lock);
    return rc;
}

static tw_status connect_to(tw_op *op, tw_browser *browser, const char *address)
{
    tw_op limited;
    tw_op_init(&limited, op, CONNECT_TIMEOUT_MS);
    char *url = NULL;
    tw_status rc = tw_endpoint_resolve(&limited, address, &url);
    if (!rc)
        rc = tw_cdp_connect(&limited, &browser->cdp, url);
    if (!rc)
        rc = tw_cdp_call(&limited, &browser->cdp, NULL, "Target.setAutoAttach",
                         tw_json("{autoAttach:true, waitForDebuggerOnStart:true, flatten:true, "
                                 "filter:[{type:'page'}, {type:'service_worker'}, "
                                 "{type:'shared_worker'}]}"),
                         NULL);
    cJSON *version = NULL;
    if (!rc)
        rc = tw_cdp_call(&limited, &browser->cdp, NULL, "Browser.getVersion", tw_json("{}"),
                         &version);
    browser->on_mac = strstr(tw_json_string(version, "userAgent", ""), "Macintosh") != NULL;
    browser->confined = tw_chromium_confinement(browser->chromium) != NULL;
    cJSON_Delete(version);
    free(url);
    if (!rc)
        return TW_OK;
    tw_cdp_disconnect(&browser->cdp);
    tw_status ended = rc == TW_ENOMEM ? tw_op_nomem(op) : tw_op_check(op);
    if (ended)
        return ended;
    /* The rest of the address may hold a token. */
    tw_origin origin;
    tw_url_origin(address, &origin);
    return tw_op_fail(op, TW_EBROWSER, "cannot connect to the browser at %s:%d: %s%s", origin.host,
                      origin.port, limited.message,
                      browser->attached
                          ? ". Check --cdp-url. In your own Chrome, turn on remote debugging at "
                            "chrome://inspect/#remote-debugging, give the address that it shows, "
                            "and choose Allow when it asks"
                          : "");
}

static tw_status bring_up(tw_op *op, tw_browser *browser)
{
    tw_status rc = browser->attached ? TW_OK : start_chromium(op, browser);
    if (rc)
        return rc;
    pthread_mutex_lock(&browser->cdp.lock);
    browser->generation++;
    pthread_mutex_unlock(&browser->cdp.lock);
    return connect_to(op, browser,
                      browser->attached ? tw_config_text(browser->config, "cdp-url")
                                        : tw_chromium_url(browser->chromium));
}

static void take_down(tw_browser *browser, int grace_ms)
{
    pthread_mutex_lock(&browser->cdp.lock);
    tw_chromium *chromium = browser->chromium;
    browser->chromium = NULL;
    pthread_mutex_unlock(&browser->cdp.lock);
    /* The browser goes first, since it lets paused requests through when the socket closes. */
    tw_chromium_free(chromium, grace_ms);
    tw_cdp_disconnect(&browser->cdp);
}

static tw_status restart(tw_op *op, tw_browser *browser)
{
    int64_t *times = browser->restarts_ms, now = tw_now_ms();
    take_down(browser, 0);
    if (times[0] && now - times[0] < RESTART_WINDOW_MS)
        return tw_op_fail(op, TW_EBROWSER, "the browser was lost %d times in %d minutes",
                          TW_MAX_RESTARTS + 1, RESTART_WINDOW_MS / 60000);
    memmove(times, times + 1, (TW_MAX_RESTARTS - 1) * sizeof *times);
    times[TW_MAX_RESTARTS - 1] = now;
    tw_status rc = bring_up(op, browser);
    if (rc == TW_EBROWSER || rc == TW_EUSAGE || rc == TW_EIO)
        return tw_op_wrap(op, TW_EBROWSER, "the browser was lost");
    return rc;
}

tw_status tw_browser_revive(tw_op *op, tw_browser *browser)
{
    tw_status rc = TW_OK;
    pthread_mutex_lock(&browser->cdp.lock);
    while (!rc && browser->restarting)
        rc = tw_op_wait(op, &browser->changed, &browser->cdp.lock);
    if (!rc && !browser->cdp.connected && !(rc = tw_op_check(op))) {
        browser->restarting = true;
        pthread_mutex_unlock(&browser->cdp.lock);
        rc = restart(op, browser);
        pthread_mutex_lock(&browser->cdp.lock);
        browser->restarting = false;
        pthread_cond_broadcast(&browser->changed);
    }
    pthread_mutex_unlock(&browser->cdp.lock);
    return rc;
}

static tw_status read_options(tw_op *op, tw_browser *browser, const tw_config *given)
{
    const tw_config *config = browser->config = tw_config_copy(given);
    if (!config)
        return tw_op_nomem(op);
    const char *address = tw_config_text(config, "cdp-url");
    browser->keeps_profile = tw_config_text(config, "profile") != NULL;
    if (address && browser->keeps_profile)
        return tw_op_fail(op, TW_EUSAGE,
                          "--profile is for a browser that we start, and --cdp-url for one that "
                          "runs: give one of them");
    if (tw_config_text(config, "tab") && (!address || tw_config_text(config, "proxy")))
        return tw_op_fail(
            op, TW_EUSAGE,
            "--tab names a tab of a browser that runs, so it needs --cdp-url and no --proxy");
    if (address) {
        tw_origin origin;
        if (!tw_url_origin(address, &origin))
            return tw_op_fail(op, TW_EUSAGE, "--cdp-url: the address has no valid host");
        browser->attached = true;
        browser->remote = !tw_origin_is_loopback(&origin);
        return TW_OK;
    }
    tw_status rc = tw_policy_read(op, &browser->policy, config);
    if (!rc)
        rc = tw_proxy_read(op, &browser->proxy, config, &browser->policy);
    if (!rc && browser->keeps_profile && tw_policy_is_set(&browser->policy))
        rc = tw_gate_start(op, &browser->proxy, judge_for_default_context, browser, &browser->gate);
    return rc;
}

tw_status tw_browser_launch(tw_op *op, const tw_config *config, tw_browser **out)
{
    *out = NULL;
    tw_browser *browser = calloc(1, sizeof *browser);
    if (!browser)
        return tw_op_nomem(op);
    const tw_cdp_handlers handlers = {tw_targets_on_event, on_tick, on_lost, browser};
    tw_cdp_init(&browser->cdp, &handlers, tw_config_integer(config, "browser-timeout"));
    tw_cond_init(&browser->changed);
    tw_status rc = read_options(op, browser, config);
    if (!rc)
        rc = bring_up(op, browser);
    if (rc)
        tw_browser_free(browser);
    else
        *out = browser;
    return rc;
}

tw_status tw_browser_version(tw_op *op, tw_browser *browser, char **out)
{
    cJSON *version = NULL;
    *out = NULL;
    tw_status rc =
        tw_cdp_call(op, &browser->cdp, NULL, "Browser.getVersion", tw_json("{}"), &version);
    if (!rc)
        rc = tw_str_set(op, out, tw_json_string(version, "product", "unknown"));
    cJSON_Delete(version);
    return rc;
}

void tw_browser_free(tw_browser *browser)
{
    if (!browser)
        return;
    /* Only a profile that is kept is worth the wait while the browser writes it out. */
    bool polite =
        browser->keeps_profile && tw_browser_post(browser, NULL, "Browser.close", tw_json("{}"));
    take_down(browser, polite ? tw_cdp_closing_ms(&browser->cdp, CLOSE_GRACE_MS) : 0);
    tw_gate_free(browser->gate);
    tw_cdp_destroy(&browser->cdp);
    tw_pacing_clear(browser);
    tw_proxy_clear(&browser->proxy);
    tw_policy_clear(&browser->policy);
    pthread_cond_destroy(&browser->changed);
    tw_config_free(browser->config);
    free(browser);
}
