/* Batches on many machines, over NATS JetStream. Without libnats, each says how to get it. */
#pragma once

#include "batch/batch.h"

typedef struct {
    const char *url;
    const char *credentials, *authority, *certificate; /* files, or NULL */
} tw_nats_server;

typedef struct {
    const tw_config *config;
    int jobs;                   /* how many run at once */
    const char *flows, *logins; /* the folders whose files a job may name, or NULL */
} tw_worker_options;

typedef struct tw_queue tw_queue;

/* Connects, and makes the streams if they are missing. listener must outlive the queue. */
tw_status tw_queue_open(tw_op *op, const tw_nats_server *server, const tw_batch_listener *listener,
                        tw_queue **out);
void tw_queue_free(tw_queue *queue);

/* Submits the rows that are not done, and records their results. schema may be NULL. */
tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema,
                             bool reuse);

/* Runs jobs until op is cancelled. */
tw_status tw_queue_work(tw_op *op, tw_queue *queue, const tw_worker_options *options);
