#include "browser/network/proxy.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

static tw_status take_part(tw_op *op, CURLU *url, CURLUPart part, unsigned flags, char **out)
{
    char *text = NULL;
    CURLUcode code = curl_url_get(url, part, &text, flags);
    tw_status rc = code == CURLUE_OUT_OF_MEMORY ? tw_op_nomem(op) : tw_str_set(op, out, text);
    curl_free(text);
    return rc;
}

static tw_status set_server(tw_op *op, tw_proxy *proxy, const char *scheme, const char *host,
                            const char *port)
{
    if (tw_str_equal(scheme, "socks5h") || tw_str_equal(scheme, "socks"))
        scheme = "socks5";
    bool socks = tw_str_equal(scheme, "socks5") || tw_str_equal(scheme, "socks4");
    if (!host || !(socks || tw_str_equal(scheme, "http") || tw_str_equal(scheme, "https")))
        return tw_op_fail(op, TW_EUSAGE,
                          "expected http://[USER:PASSWORD@]HOST:PORT or socks5://HOST:PORT");
    if (socks && proxy->user)
        return tw_op_fail(op, TW_EUSAGE,
                          "the browser cannot sign in to a SOCKS proxy; use an HTTP one");
    if (!port)
        port = socks ? "1080" : tw_str_equal(scheme, "https") ? "443" : "80";
    proxy->server = tw_format("%s://%s:%s", scheme, host, port);
    return proxy->server ? TW_OK : tw_op_nomem(op);
}

static tw_status parse(tw_op *op, tw_proxy *proxy, const char *address)
{
    char *whole = tw_format("%s%s", strstr(address, "://") ? "" : "http://", address);
    char *scheme = NULL, *host = NULL, *port = NULL;
    CURLU *url = curl_url();
    tw_status rc = whole && url ? TW_OK : tw_op_nomem(op);
    if (!rc && !curl_url_set(url, CURLUPART_URL, whole, CURLU_NON_SUPPORT_SCHEME) &&
        !(rc = take_part(op, url, CURLUPART_SCHEME, 0, &scheme)) &&
        !(rc = take_part(op, url, CURLUPART_HOST, 0, &host)) &&
        !(rc = take_part(op, url, CURLUPART_PORT, 0, &port)) &&
        !(rc = take_part(op, url, CURLUPART_USER, CURLU_URLDECODE, &proxy->user)))
        rc = take_part(op, url, CURLUPART_PASSWORD, CURLU_URLDECODE, &proxy->password);
    if (!rc)
        rc = set_server(op, proxy, scheme, host, port);
    curl_url_cleanup(url);
    free(port);
    free(host);
    free(scheme);
    free(whole);
    return rc;
}

static const char *first_variable(const char *const *names)
{
    for (; *names; names++)
        if (!tw_str_blank(getenv(*names)))
            return getenv(*names);
    return NULL;
}

/* An entry that is no host name, such as a range of addresses, is left out. */
static tw_status read_exceptions(tw_op *op, tw_proxy *proxy)
{
    const char *listed = first_variable((const char *const[]){"no_proxy", "NO_PROXY", NULL});
    char *hosts = tw_format("localhost,127.0.0.1,[::1],%s", listed ? listed : ""), *rest;
    if (!hosts)
        return tw_op_nomem(op);
    tw_status rc = TW_OK;
    for (char *host = strtok_r(hosts, ", ", &rest); host && rc != TW_ENOMEM;
         host = strtok_r(NULL, ", ", &rest)) {
        char *pattern = tw_is_alpha(*host) || *host == '.'
                            ? tw_format("*.%s", host + (*host == '.'))
                            : strdup(host);
        rc = pattern ? tw_domains_add(op, &proxy->bypassed, pattern) : tw_op_nomem(op);
        free(pattern);
    }
    free(hosts);
    return rc == TW_ENOMEM ? rc : TW_OK;
}

tw_status tw_proxy_read(tw_op *op, tw_proxy *proxy, const tw_config *config,
                        const tw_policy *policy)
{
    static const char *const variables[] = {"https_proxy", "HTTPS_PROXY", "all_proxy",
                                            "ALL_PROXY",   "http_proxy",  NULL};
    *proxy = (tw_proxy){0};
    const char *given = tw_config_text(config, "proxy");
    const char *address = !given && tw_policy_is_set(policy) ? first_variable(variables) : given;
    if (!address)
        return TW_OK;
    tw_status rc = parse(op, proxy, address);
    if (rc)
        return tw_op_wrap(op, rc, "%s", given ? "--proxy" : "the proxy in the environment");
    if (!given)
        rc = read_exceptions(op, proxy);
    return rc ? rc : tw_domains_read(op, &proxy->bypassed, config, "proxy-bypass");
}

void tw_proxy_clear(tw_proxy *proxy)
{
    free(proxy->server);
    free(proxy->user);
    free(proxy->password);
    tw_domains_clear(&proxy->bypassed);
    *proxy = (tw_proxy){0};
}

static void write_rules(tw_buf *out, const tw_domains *domains, bool with_sockets)
{
    static const char *const schemes[] = {"http", "https", "ws", "wss"};
    for (size_t i = 0; i < domains->count; i++) {
        const tw_domain *domain = &domains->items[i];
        const tw_origin *origin = &domain->origin;
        for (int s = 0; s < (with_sockets ? 4 : 2); s++) {
            if (origin->scheme[0] && !tw_str_equal(origin->scheme, schemes[s % 2]))
                continue;
            for (int below = 0; below <= domain->subdomains; below++) {
                tw_buf_printf(out, ";%s://%s%s", schemes[s], below ? "*." : "",
                              origin->host[0] ? origin->host : "*");
                if (origin->port)
                    tw_buf_printf(out, ":%d", origin->port);
            }
        }
    }
}

/* Chromium sends WebSockets, and with http= and https= set nothing else, to the socks= entry. */
static void write_gated(tw_buf *server, tw_buf *bypass, const tw_proxy *proxy,
                        const tw_policy *policy, const tw_gate_ports *gate)
{
    if (proxy->server) {
        tw_buf_printf(server, "http=%s;https=%s", proxy->server, proxy->server);
        write_rules(bypass, &proxy->bypassed, false);
    } else if (tw_policy_limits_domains(policy)) {
        tw_buf_printf(server, "http=socks5://127.0.0.1:%d;https=socks5://127.0.0.1:%d", gate->web,
                      gate->web);
        if (!policy->denied.count) {
            write_rules(bypass, &policy->allowed, false);
            write_rules(bypass, &policy->resources, false);
        }
    } else {
        tw_buf_puts(server, "http=direct://;https=direct://");
    }
    tw_buf_printf(server, ";socks=socks5://127.0.0.1:%d", gate->sockets);
}

cJSON *tw_proxy_settings(const tw_proxy *proxy, const tw_policy *policy, const tw_gate_ports *gate)
{
    if (!gate && !proxy->server)
        return tw_json("{}");
    tw_buf server = {0}, bypass = {0};
    tw_buf_puts(&bypass, "<-loopback>");
    if (gate) {
        write_gated(&server, &bypass, proxy, policy, gate);
    } else {
        tw_buf_puts(&server, proxy->server);
        write_rules(&bypass, &proxy->bypassed, true);
    }
    cJSON *settings =
        server.failed || bypass.failed
            ? NULL
            : tw_json("{proxyServer:%s, proxyBypassList:%s}", server.data, bypass.data);
    tw_buf_clear(&server);
    tw_buf_clear(&bypass);
    return settings;
}
