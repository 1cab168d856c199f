#include "batch/nats/nats.h"

#ifndef TW_HAVE_NATS

tw_status tw_queue_open(tw_op *op, const cJSON *flags, tw_queue **out)
{
    (void)flags;
    *out = NULL;
    return tw_op_fail(op, TW_EUSAGE,
                      "this tabwright was built without NATS; install libnats (on Debian, "
                      "libnats-dev) and build it again");
}

void tw_queue_free(tw_queue *queue)
{
    (void)queue;
}

tw_status tw_queue_run_batch(tw_op *op, tw_queue *queue, tw_batch *batch, const cJSON *schema)
{
    (void)batch, (void)schema;
    return tw_queue_open(op, NULL, &queue);
}

tw_status tw_queue_work(const tw_invocation *call, tw_queue *queue)
{
    return tw_queue_open(call->op, NULL, &queue);
}

#endif
