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
    const char *credentials_name; /* what a user should check when they are refused */
    bool has_key;                 /* a fixed one, so the cloud's own credentials are not used */
    bool is_users_url;
    /* These are a cloud's. */
    char *region;
    char *project_path;        /* follows the base */
    char *key_id, *secret_key; /* for AWS's signature */
    cJSON *service_account;
    int64_t token_renewal_ms; /* when the access token in the headers is due for renewal */
} tw_endpoint;

/* A provider whose address and credentials come from an account's settings. They are read from
 * variables, files and the user's command alone: no instance metadata service is ever asked. */
struct tw_cloud {
    /* Checks the settings, and appends the address that they give. Sends nothing. */
    tw_status (*open)(tw_op *op, tw_endpoint *endpoint, tw_buf *url);
    /* Sends a request with the account's credentials. Statuses are tw_http_send()'s. */
    tw_status (*send)(tw_op *op, tw_endpoint *endpoint, const tw_http_request *request,
                      tw_http_reply *reply);
    /* The model's name in its maker's price list, and what the cloud multiplies that price by. */
    double (*list_price)(const tw_endpoint *endpoint, const char *model, tw_buf *name);
};

/* What both clouds charge outside their global endpoints, as a factor. */
#define TW_CLOUD_REGIONAL_MARKUP 1.1

extern const tw_cloud tw_cloud_bedrock, tw_cloud_vertex;

/* url, the provider's variable or its own address, in that order. header_option names the option
 * with the user's own headers; both may be NULL. Close the endpoint whatever the status. */
tw_status tw_endpoint_open(tw_op *op, const tw_config *config, const tw_provider *provider,
                           const char *url, const char *header_option, tw_endpoint *endpoint);
void tw_endpoint_close(tw_endpoint *endpoint);

/* Sends a request with the endpoint's headers and credentials. */
tw_status tw_endpoint_send(tw_op *op, tw_endpoint *endpoint, const tw_http_request *request,
                           tw_http_reply *reply);

/* Sets the header that carries the key or token. */
tw_status tw_endpoint_set_key(tw_op *op, tw_endpoint *endpoint, const char *key);

/* Sets the cloud's region, which becomes part of a host's name. source names where it is from. */
tw_status tw_endpoint_set_region(tw_op *op, tw_endpoint *endpoint, const char *region,
                                 const char *source);

/* An environment variable's value; NULL if it is blank, or name is NULL. */
const char *tw_llm_variable(const char *name);

/* Appends the address of one of a wire's paths. */
void tw_endpoint_url(const tw_endpoint *endpoint, const char *path, const char *model, tw_buf *out);

/* Replaces the credentials in text, which servers like to quote in their errors. */
void tw_endpoint_mask(const tw_endpoint *endpoint, tw_buf *text);
