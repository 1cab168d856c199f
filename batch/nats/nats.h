/* Batches on many machines, over NATS JetStream. Without libnats, each says how to get it. */
#pragma once

#include "batch/batch.h"
#include "cli/command.h"

#define TW_NATS_FLAGS                                                                              \
    {"nats-creds", TW_OPTION_PATH, "FILE", .help = "Sign in to NATS with this credentials file."}, \
        {"nats-ca", TW_OPTION_PATH, "FILE",                                                        \
         .help = "Use TLS, and trust this authority's certificate."},                              \
    {                                                                                              \
        "nats-cert", TW_OPTION_PATH, "FILE",                                                       \
            .help = "Use TLS, with the client certificate and key in this PEM file."               \
    }

typedef struct tw_queue tw_queue;

/* Connects as the flags say, and makes the streams if they are missing. */
tw_status tw_queue_open(tw_op *op, const cJSON *flags, tw_queue **out);
void tw_queue_free(tw_queue *queue);

/* Submits the rows that are not done, and records their results. schema may be NULL. */
tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema);

/* Runs jobs until the call is cancelled. */
tw_status tw_queue_work(const tw_invocation *call, tw_queue *queue);
