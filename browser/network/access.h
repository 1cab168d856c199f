/* What lets the browser into particular sites: credentials, headers and trusted hosts. */
#pragma once

#include "browser/network/policy.h"

/* Entry N of `pairs`, a {name, value}, belongs to domain N. */
typedef struct {
    tw_domains domains;
    cJSON *pairs;
} tw_site_pairs;

typedef struct {
    tw_site_pairs logins;
    tw_site_pairs site_headers;
    cJSON *headers; /* {name: value} for every site, or NULL */
    tw_domains trusted;
} tw_access;

/* Clear it whatever the status. */
tw_status tw_access_read(tw_op *op, tw_access *access, const tw_config *config);
void tw_access_clear(tw_access *access);

/* {name, value} with the user and the password, or NULL. */
const cJSON *tw_access_login(const tw_access *access, const tw_origin *origin);

/* A request's {name: value} with the site's own headers added, as a new [{name, value}]. NULL if
 * the site has none. */
cJSON *tw_access_headers(const tw_access *access, const tw_origin *origin, const cJSON *headers);
