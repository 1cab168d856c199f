/* Blocking HTTP over libcurl, on connections that stay open between calls. */
#pragma once

#include "base/json.h"

typedef struct tw_http tw_http;

/* The file of trusted authorities: SSL_CERT_FILE, or the system's. NULL if there is none. */
const char *tw_ca_bundle(void);

/* For AWS's Signature Version 4. */
typedef struct {
    const char *service, *region, *key_id, *secret_key;
} tw_aws_signing;

typedef struct {
    const char *url;
    const char *method;   /* NULL: POST with a body, else GET */
    const cJSON *headers; /* {name: value}, or NULL; a line break in either is TW_EUSAGE */
    const char *body;
    size_t body_size;
    size_t max_reply_size; /* past it, TW_ELIMIT; 0 means 16 MiB */
    /* Optional. Sees the body so far after each piece; returning true ends the call with TW_OK. */
    bool (*is_complete)(void *user, const tw_buf *body);
    void *user;
    tw_aws_signing aws; /* unsigned if it has no service */
} tw_http_request;

typedef struct {
    int status;
    cJSON *headers; /* {lower-case name: value} */
    tw_buf body;
} tw_http_reply;

/* One client serves one thread at a time. */
tw_status tw_http_new(tw_op *op, tw_http **out);
void tw_http_free(tw_http *http);

/* Any HTTP status is TW_OK. A connection that fails or drops is TW_EIO; an untrusted certificate or
 * a bad URL, which no retry mends, is TW_EUSAGE. Redirects are not followed. Proxies come from
 * curl's variables, but are not used for loopback; CAs from CURL_CA_BUNDLE, SSL_CERT_FILE and
 * SSL_CERT_DIR. Clear the reply whatever the status. */
tw_status tw_http_send(tw_op *op, tw_http *http, const tw_http_request *request,
                       tw_http_reply *reply);

void tw_http_reply_clear(tw_http_reply *reply);

/* The delay that a Retry-After value asks for (seconds or a date), or -1. value may be NULL. */
int64_t tw_http_retry_after_ms(const char *value);
