/* Where a context may go, as its options say. It never changes once it is read. */
#pragma once

#include "base/config.h"
#include "base/url.h"

typedef struct {
    tw_domain *items;
    size_t count;
} tw_domains;

/* A bad pattern is TW_EUSAGE. */
tw_status tw_domains_add(tw_op *op, tw_domains *domains, const char *pattern);
tw_status tw_domains_read(tw_op *op, tw_domains *domains, const tw_config *config,
                          const char *option);
bool tw_domains_match(const tw_domains *domains, const tw_origin *origin);
void tw_domains_clear(tw_domains *domains);

typedef struct {
    tw_domains allowed, denied, resources;
    const cJSON *schemes; /* the config's */
    bool read_only;
} tw_policy;

/* Clear it whatever the status. */
tw_status tw_policy_read(tw_op *op, tw_policy *policy, const tw_config *config);
void tw_policy_clear(tw_policy *policy);

bool tw_policy_limits_domains(const tw_policy *policy);
/* Whether it refuses any request at all. */
bool tw_policy_is_set(const tw_policy *policy);

/* Each gives the reason for a refusal, or NULL. */
const char *tw_policy_refuses_origin(const tw_policy *policy, const tw_origin *origin, bool as_tab);
const char *tw_policy_refuses_url(const tw_policy *policy, const char *url, bool as_tab);
const char *tw_policy_refuses_method(const tw_policy *policy, const char *method);
const char *tw_policy_refuses_socket(const tw_policy *policy, const tw_origin *origin);
/* Whether one of those refused for option "read-only". It takes the pointer that they gave. */
bool tw_refusal_is_read_only(const char *reason);

/* A new script that refuses what tw_policy_refuses_socket() does, for a browser that no gate can be
 * put in front of. It logs TW_SOCKET_REFUSED and the address. NULL when memory runs out. */
char *tw_policy_socket_script(const tw_policy *policy);
#define TW_SOCKET_REFUSED "tabwright refused a WebSocket"
