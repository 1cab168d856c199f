#include "browser/network/policy.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/bundle.h"

tw_status tw_domains_add(tw_op *op, tw_domains *domains, const char *pattern)
{
    tw_domain domain;
    tw_status rc = tw_domain_parse(op, pattern, &domain);
    if (rc)
        return rc;
    tw_domain *items = realloc(domains->items, (domains->count + 1) * sizeof *items);
    if (!items)
        return tw_op_nomem(op);
    items[domains->count++] = domain;
    domains->items = items;
    return TW_OK;
}

tw_status tw_domains_read(tw_op *op, tw_domains *domains, const tw_config *config,
                          const char *option)
{
    tw_status rc = TW_OK;
    const cJSON *pattern;
    cJSON_ArrayForEach(pattern, tw_config_list(config, option))
        if ((rc = tw_domains_add(op, domains, pattern->valuestring)))
            break;
    return rc;
}

bool tw_domains_match(const tw_domains *domains, const tw_origin *origin)
{
    for (size_t i = 0; i < domains->count; i++)
        if (tw_domain_matches(&domains->items[i], origin))
            return true;
    return false;
}

void tw_domains_clear(tw_domains *domains)
{
    free(domains->items);
    *domains = (tw_domains){0};
}

tw_status tw_policy_read(tw_op *op, tw_policy *policy, const tw_config *config)
{
    *policy = (tw_policy){.schemes = tw_config_list(config, "allow-scheme"),
                          .read_only = tw_config_flag(config, "read-only")};
    tw_status rc = tw_domains_read(op, &policy->allowed, config, "allow-domain");
    if (!rc)
        rc = tw_domains_read(op, &policy->denied, config, "deny-domain");
    if (!rc)
        rc = tw_domains_read(op, &policy->resources, config, "allow-resource-domain");
    return rc;
}

void tw_policy_clear(tw_policy *policy)
{
    tw_domains_clear(&policy->allowed);
    tw_domains_clear(&policy->denied);
    tw_domains_clear(&policy->resources);
}

bool tw_policy_limits_domains(const tw_policy *policy)
{
    return policy->allowed.count || policy->denied.count;
}

bool tw_policy_is_set(const tw_policy *policy)
{
    return policy->read_only || tw_policy_limits_domains(policy);
}

const char *tw_policy_refuses_origin(const tw_policy *policy, const tw_origin *origin, bool as_tab)
{
    if (tw_domains_match(&policy->denied, origin))
        return "the site is not allowed (--deny-domain)";
    if (!policy->allowed.count || tw_domains_match(&policy->allowed, origin))
        return NULL;
    if (as_tab)
        return "the site is not allowed (it is not in --allow-domain)";
    if (tw_domains_match(&policy->resources, origin))
        return NULL;
    return "the site is not allowed (it is in neither --allow-domain nor --allow-resource-domain)";
}

static const char *refuses_scheme(const tw_policy *policy, const char *url, const char *scheme)
{
    static const char *const inert[] = {"data:", "blob:", "about:blank"};
    for (size_t i = 0; i < TW_COUNT(inert); i++)
        if (tw_str_starts_nocase(url, inert[i]))
            return NULL;
    if (tw_json_contains(policy->schemes, scheme))
        return NULL;
    if (tw_str_equal(scheme, "file"))
        return "local files are not allowed (--allow-scheme file opens them)";
    if (tw_str_equal(scheme, "chrome"))
        return "the browser's own pages are not allowed (--allow-scheme chrome opens them)";
    return "addresses of this kind are not allowed";
}

const char *tw_policy_refuses_url(const tw_policy *policy, const char *url, bool as_tab)
{
    tw_origin origin;
    if (!tw_url_origin(url, &origin)) {
        bool is_web = tw_str_equal(origin.scheme, "http") || tw_str_equal(origin.scheme, "https");
        return is_web && !tw_policy_limits_domains(policy) ? NULL : "it is not a valid address";
    }
    if (origin.host[0])
        return tw_policy_refuses_origin(policy, &origin, as_tab);
    /* The browser itself keeps web pages from loading files and its own resources. */
    return as_tab ? refuses_scheme(policy, url, origin.scheme) : NULL;
}

static const char no_writes[] = "this run is read-only, so only GET, HEAD and OPTIONS are allowed";
static const char no_sockets[] = "this run is read-only, so WebSockets are not allowed";

bool tw_refusal_is_read_only(const char *reason)
{
    return reason == no_writes || reason == no_sockets;
}

const char *tw_policy_refuses_method(const tw_policy *policy, const char *method)
{
    if (!policy->read_only || tw_str_equal(method, "GET") || tw_str_equal(method, "HEAD") ||
        tw_str_equal(method, "OPTIONS"))
        return NULL;
    return no_writes;
}

const char *tw_policy_refuses_socket(const tw_policy *policy, const tw_origin *origin)
{
    const char *reason = tw_policy_refuses_origin(policy, origin, false);
    if (!reason && policy->read_only)
        reason = no_sockets;
    return reason;
}

static void write_domains(tw_buf *out, const tw_domains *domains)
{
    for (size_t i = 0; i < domains->count; i++) {
        const tw_domain *domain = &domains->items[i];
        cJSON *rule = tw_json("{scheme:%s, host:%s, port:%d, subdomains:%b}", domain->origin.scheme,
                              domain->origin.host, domain->origin.port, domain->subdomains);
        out->failed |= !rule;
        tw_json_write(out, rule);
        tw_buf_putc(out, ',');
        cJSON_Delete(rule);
    }
}

char *tw_policy_socket_script(const tw_policy *policy)
{
    tw_buf script = {0};
    tw_buf_printf(&script, "%s.index.guardSockets({readOnly:%s, marker:'%s', denied:[",
                  tw_bundle_named("network")->code, policy->read_only ? "true" : "false",
                  TW_SOCKET_REFUSED);
    write_domains(&script, &policy->denied);
    tw_buf_puts(&script, "], allowed:[");
    write_domains(&script, &policy->allowed);
    if (policy->allowed.count)
        write_domains(&script, &policy->resources);
    tw_buf_puts(&script, "]})");
    return tw_buf_take(&script);
}
