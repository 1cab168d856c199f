#include "batch/nats/nats.h"

#ifndef TW_HAVE_NATS

tw_status tw_queue_open(tw_op *op, const tw_nats_server *server, const tw_batch_listener *listener,
                        tw_queue **out)
{
    (void)server, (void)listener;
    *out = NULL;
    return tw_op_fail(op, TW_EUSAGE,
                      "this tabwright was built without NATS; install libnats (on Debian, "
                      "libnats-dev) and build it again");
}

void tw_queue_free(tw_queue *queue)
{
    (void)queue;
}

tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema,
                             bool reuse)
{
    (void)batch, (void)schema, (void)reuse;
    return tw_queue_open(op, NULL, NULL, &queue);
}

tw_status tw_queue_work(tw_op *op, tw_queue *queue, const tw_worker_options *options)
{
    (void)options;
    return tw_queue_open(op, NULL, NULL, &queue);
}

#endif
