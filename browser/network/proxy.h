/* The user's proxy, and the proxy settings that a browser or a context is given. */
#pragma once

#include "browser/network/policy.h"

typedef struct {
    char *server; /* scheme://host:port, or NULL for none */
    char *user, *password;
    tw_domains bypassed;
} tw_proxy;

/* Reads option "proxy". A policy replaces the browser's own proxy settings, so with one the usual
 * variables are read in their place. Clear it whatever the status. */
tw_status tw_proxy_read(tw_op *op, tw_proxy *proxy, const tw_config *config,
                        const tw_policy *policy);
void tw_proxy_clear(tw_proxy *proxy);

/* Where a gate listens. */
typedef struct {
    int web, sockets;
} tw_gate_ports;

/* A new {proxyServer?, proxyBypassList?} in Chromium's syntax. gate may be NULL. NULL when memory
 * runs out. */
cJSON *tw_proxy_settings(const tw_proxy *proxy, const tw_policy *policy, const tw_gate_ports *gate);
