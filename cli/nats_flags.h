/* How `batch` and `worker` are told to sign in to NATS. */
#pragma once

#include "batch/nats/nats.h"

#define TW_NATS_FLAGS                                                                              \
    {"nats-creds", TW_OPTION_PATH, "FILE", .help = "Sign in to NATS with this credentials file."}, \
        {"nats-ca", TW_OPTION_PATH, "FILE",                                                        \
         .help = "Use TLS, and trust this authority's certificate."},                              \
    {                                                                                              \
        "nats-cert", TW_OPTION_PATH, "FILE",                                                       \
            .help = "Use TLS, with the client certificate and key in this PEM file."               \
    }

static inline tw_nats_server tw_nats_server_from(const cJSON *flags)
{
    return (tw_nats_server){.url = tw_json_string(flags, "nats", NULL),
                            .credentials = tw_json_string(flags, "nats-creds", NULL),
                            .authority = tw_json_string(flags, "nats-ca", NULL),
                            .certificate = tw_json_string(flags, "nats-cert", NULL)};
}
