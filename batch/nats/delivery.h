/* One delivery of a job to a worker. */
#pragma once

#include "batch/nats/queue.h"
#include "batch/runner.h"

typedef struct {
    const tw_worker_options *options;
    tw_queue *queue;
    tw_runner *runner;
    natsMsg *message;
    tw_op op; /* cancel it to hand the job back */
    tw_attempt attempt;
} tw_delivery;

/* Gives the job its result, or leaves it to another delivery. Returns the status of its run. */
tw_status tw_delivery_handle(tw_delivery *delivery);
