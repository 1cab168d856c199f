/* What a worker accepts of a job. */
#pragma once

#include "batch/nats/nats.h"

/* *job gets a message's task or flow, URL, login, variables and schema, and nothing else of it. A
 * flow or a login must be a file in the worker's folder for them. Delete the
 * job whatever the status. */
tw_status tw_job_admit(tw_op *op, const tw_worker_options *options, const cJSON *message,
                       cJSON **job);
