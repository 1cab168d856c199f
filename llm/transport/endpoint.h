/* Where a provider is reached, and with which credentials. */
#pragma once

#include "base/http.h"
#include "llm/wire/wire.h"

typedef struct {
    const tw_provider *provider;
    char *base;     /* with no final slash and no query */
    char *query;    /* from its question mark, or NULL */
    char *label;    /* for messages: the provider's name and origin, with no credentials */
    cJSON *headers; /* holds the key */
    tw_http *http;
} tw_endpoint;

/* url, the provider's variable or its own address, in that order. header_option names the option
 * with the user's own headers; both may be NULL. Close the endpoint whatever the status. */
tw_status tw_endpoint_open(tw_op *op, const tw_config *config, const tw_provider *provider,
                           const char *url, const char *header_option, tw_endpoint *endpoint);
void tw_endpoint_close(tw_endpoint *endpoint);

/* Appends the address of one of a wire's paths. */
void tw_endpoint_url(const tw_endpoint *endpoint, const char *path, const char *model, tw_buf *out);

/* Replaces the credentials in text, which servers like to quote in their errors. */
void tw_endpoint_mask(const tw_endpoint *endpoint, tw_buf *text);
