/* URLs, parsed by libcurl, and the domain patterns that guards compare them with. */
#pragma once

#include "base/text/buf.h"

typedef struct {
    char scheme[32]; /* lower case */
    char host[256]; /* lower case, punycode, no final dot; IPv6 in brackets; empty for data: etc. */
    int port;       /* the scheme's own if the URL gives none; 0 if it has none */
} tw_origin;

/* False if url has no scheme or a broken host. A blob: URL gives the origin inside it. */
bool tw_url_origin(const char *url, tw_origin *out);

/* Appends scheme://host, with the port unless it is the scheme's own. */
void tw_origin_write(tw_buf *out, const tw_origin *origin);
bool tw_origin_equal(const tw_origin *a, const tw_origin *b);
/* Whether two URLs are of one owner, as app.example.com and api.example.com are. It goes by the
 * names' endings alone, so it must decide nothing that guards anything. */
bool tw_url_same_site(const char *a, const char *b);
bool tw_origin_is_loopback(const tw_origin *origin);

/* Appends what a person means by an address: "example.com/a" gains https://, and a loopback or
 * numeric host gains http://. */
void tw_url_complete(tw_buf *out, const char *address);

/* Resolves a reference against a base URL. */
tw_status tw_url_resolve(tw_op *op, const char *base, const char *reference, char **out);

/* [scheme://]host[:port]. The host is a name, `*.name` (the name and all below it) or `*`. */
typedef struct {
    tw_origin origin; /* an empty scheme and port 0 mean any; so does an empty host */
    bool subdomains;
} tw_domain;

/* A bad pattern is TW_EUSAGE. */
tw_status tw_domain_parse(tw_op *op, const char *pattern, tw_domain *out);

/* http also stands for ws, and https for wss. */
bool tw_domain_matches(const tw_domain *domain, const tw_origin *origin);
