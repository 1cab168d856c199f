#include "base/url.h"

#include <curl/curl.h>
#include <idn2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

static int default_port(const char *scheme)
{
    if (tw_str_equal(scheme, "http") || tw_str_equal(scheme, "ws"))
        return 80;
    return tw_str_equal(scheme, "https") || tw_str_equal(scheme, "wss") ? 443 : 0;
}

/* The size of the scheme before a colon, or 0. */
static size_t scheme_size(const char *url)
{
    size_t size = 0;
    while (tw_is_alpha(url[size]) || (size && url[size] && strchr("0123456789+-.", url[size])))
        size++;
    return url[size] == ':' ? size : 0;
}

/* Not every libcurl can do this, and those that can follow the thread's locale. */
static bool write_ascii_host(const char *host, tw_origin *out)
{
    bool ascii = true;
    for (const char *at = host; *at; at++)
        ascii &= (unsigned char)*at < 0x80;
    char *converted = NULL;
    if (!ascii && idn2_to_ascii_8z(host, &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) &&
        idn2_to_ascii_8z(host, &converted, IDN2_TRANSITIONAL))
        return false;
    const char *name = converted ? converted : host;
    size_t length = strlen(name);
    bool fits = length < sizeof out->host;
    length -= length > 1 && name[length - 1] == '.';
    if (fits)
        snprintf(out->host, sizeof out->host, "%.*s", (int)length, name);
    tw_str_lower(out->host);
    idn2_free(converted);
    return fits;
}

/* Reads [user@]host[:port] into out. The port stays 0 if there is none. */
static bool parse_authority(const char *authority, size_t size, tw_origin *out)
{
    char *url = tw_format("http://%.*s/", (int)size, authority), *host = NULL, *port = NULL;
    CURLU *parsed = curl_url();
    bool good = url && parsed && size && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
                !curl_url_get(parsed, CURLUPART_HOST, &host, 0) && write_ascii_host(host, out);
    if (good && !curl_url_get(parsed, CURLUPART_PORT, &port, 0))
        out->port = (int)strtol(port, NULL, 10);
    curl_free(port);
    curl_free(host);
    curl_url_cleanup(parsed);
    free(url);
    return good;
}

bool tw_url_origin(const char *url, tw_origin *out)
{
    *out = (tw_origin){0};
    while (url && *url && (unsigned char)*url <= ' ')
        url++;
    size_t size = url ? scheme_size(url) : 0;
    if (!size || size >= sizeof out->scheme)
        return false;
    if (tw_str_starts_nocase(url, "blob:http"))
        return tw_url_origin(url + 5, out);
    memcpy(out->scheme, url, size);
    tw_str_lower(out->scheme);
    int port = default_port(out->scheme);
    if (!port)
        return true;

    /* As in a browser, a backslash counts as a slash and any number of them may lead. */
    const char *authority = url + size + 1;
    authority += strspn(authority, "/\\");
    if (!parse_authority(authority, strcspn(authority, "/\\?#"), out))
        return false;
    if (!out->port)
        out->port = port;
    return true;
}

void tw_origin_write(tw_buf *out, const tw_origin *origin)
{
    tw_buf_printf(out, "%s:%s%s", origin->scheme, origin->host[0] ? "//" : "", origin->host);
    if (origin->port != default_port(origin->scheme))
        tw_buf_printf(out, ":%d", origin->port);
}

bool tw_origin_equal(const tw_origin *a, const tw_origin *b)
{
    return tw_str_equal(a->scheme, b->scheme) && tw_str_equal(a->host, b->host) &&
           a->port == b->port;
}

static bool is_numeric_host(const char *host)
{
    return host[0] == '[' || (host[0] && !host[strspn(host, "0123456789.")]);
}

bool tw_origin_is_loopback(const tw_origin *origin)
{
    const char *host = origin->host;
    return tw_str_equal(host, "localhost") || tw_str_ends(host, ".localhost") ||
           tw_str_equal(host, "[::1]") || (tw_str_starts(host, "127.") && is_numeric_host(host));
}

void tw_url_complete(tw_buf *out, const char *address)
{
    while (tw_is_space(*address))
        address++;
    size_t size = scheme_size(address);
    const char *after = address + size + (size != 0);
    size_t digits = strspn(after, "0123456789");
    bool is_port = digits && strchr("/?#", after[digits]);
    if (!size || is_port) {
        address += strspn(address, "/");
        tw_origin origin = {0};
        parse_authority(address, strcspn(address, "/\\?#"), &origin);
        bool local = tw_origin_is_loopback(&origin) || is_numeric_host(origin.host);
        tw_buf_puts(out, local ? "http://" : "https://");
    }
    size_t length = strlen(address);
    while (length && tw_is_space(address[length - 1]))
        length--;
    tw_buf_add(out, address, length);
}

tw_status tw_url_resolve(tw_op *op, const char *base, const char *reference, char **out)
{
    *out = NULL;
    if (scheme_size(reference))
        return tw_str_set(op, out, reference);
    const unsigned flags = CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE;
    char *joined = NULL;
    CURLU *parsed = curl_url();
    tw_status rc = parsed ? TW_OK : tw_op_nomem(op);
    if (!rc && (curl_url_set(parsed, CURLUPART_URL, base, flags) ||
                (*reference && curl_url_set(parsed, CURLUPART_URL, reference, flags)) ||
                curl_url_get(parsed, CURLUPART_URL, &joined, 0)))
        rc = tw_op_fail(op, TW_EUSAGE, "cannot resolve \"%s\" against \"%s\"", reference, base);
    if (!rc)
        rc = tw_str_set(op, out, joined);
    curl_free(joined);
    curl_url_cleanup(parsed);
    return rc;
}

static bool parse_domain(const char *pattern, tw_domain *out)
{
    const char *separator = strstr(pattern, "://");
    if (separator) {
        size_t size = (size_t)(separator - pattern);
        bool any = tw_str_starts(pattern, "*://") || tw_str_starts(pattern, "http*://");
        if (!any && (size != scheme_size(pattern) || size >= sizeof out->origin.scheme))
            return false;
        memcpy(out->origin.scheme, pattern, any ? 0 : size);
        tw_str_lower(out->origin.scheme);
        pattern = separator + 3;
    }
    size_t size = strcspn(pattern, "/");
    const char *path = pattern + size;
    if (*path && !tw_str_equal(path, "/") && !tw_str_equal(path, "/*"))
        return false;
    if (size == 1 && *pattern == '*')
        return true;
    if (size == 0)
        return separator && out->origin.scheme[0] && !default_port(out->origin.scheme);
    if ((out->subdomains = tw_str_starts(pattern, "*."))) {
        pattern += 2;
        size -= 2;
    }
    if (size > 2 && !strncmp(pattern + size - 2, ":*", 2))
        size -= 2;
    return *pattern != '.' && strcspn(pattern, "*@?#\\, ") >= size &&
           parse_authority(pattern, size, &out->origin);
}

tw_status tw_domain_parse(tw_op *op, const char *pattern, tw_domain *out)
{
    *out = (tw_domain){0};
    if (parse_domain(pattern, out))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "\"%s\" is not a domain pattern; write example.com, *.example.com or "
                      "https://example.com:8443, with no path",
                      pattern);
}

static const char *web_scheme(const char *scheme)
{
    return tw_str_equal(scheme, "ws") ? "http" : tw_str_equal(scheme, "wss") ? "https" : scheme;
}

bool tw_domain_matches(const tw_domain *domain, const tw_origin *origin)
{
    const tw_origin *wanted = &domain->origin;
    if (wanted->scheme[0] && !tw_str_equal(wanted->scheme, origin->scheme) &&
        !tw_str_equal(wanted->scheme, web_scheme(origin->scheme)))
        return false;
    if (wanted->port && wanted->port != origin->port)
        return false;
    if (!wanted->host[0] || tw_str_equal(wanted->host, origin->host))
        return true;
    size_t size = strlen(origin->host), tail = strlen(wanted->host);
    return domain->subdomains && size > tail && origin->host[size - tail - 1] == '.' &&
           tw_str_ends(origin->host, wanted->host);
}

/* The last two labels, or three of a name like example.co.uk. All of a numeric address. */
static const char *site_of(const char *host)
{
    const char *end = host + strlen(host), *starts[3] = {host, host, host};
    size_t found = 0;
    for (const char *at = end; at > host && found < TW_COUNT(starts); at--)
        if (at[-1] == '.')
            starts[found++] = at;
    if (tw_is_digit(*starts[0]))
        return host;
    return end - starts[0] == 2 && starts[0] - starts[1] <= 4 ? starts[2] : starts[1];
}

bool tw_url_same_site(const char *a, const char *b)
{
    tw_origin first, second;
    return tw_url_origin(a, &first) && tw_url_origin(b, &second) &&
           tw_str_equal(site_of(first.host), site_of(second.host));
}
