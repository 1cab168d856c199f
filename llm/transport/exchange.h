/* One request, sent until it is answered or its retries are spent. */
#pragma once

#include "llm/transport/endpoint.h"
#include "llm/transport/fault.h"

typedef struct {
    tw_endpoint *endpoint;
    const char *path; /* one of a wire's */
    const char *model;
    const tw_buf *body;
    int64_t timeout_ms; /* for each try; 0 for none */
    bool (*recognises)(const cJSON *body);
    const tw_llm_options *options; /* who hears of retries, and whose budget applies */
} tw_exchange;

/* Either *reply is set, or it is TW_EMODEL and fault says why. Any other status is op's own end, a
 * spent budget or a lack of memory. Clear fault whatever the status. */
tw_status tw_exchange_run(tw_op *op, const tw_exchange *exchange, cJSON **reply, tw_fault *fault);

/* Both report an event, if anybody listens. The first takes fields over. */
tw_status tw_llm_report(tw_op *op, const tw_llm_options *options, const char *type, cJSON *fields,
                        const tw_buf *body);
tw_status tw_llm_notice(tw_op *op, const tw_llm_options *options, const char *kind,
                        const char *format, ...) TW_PRINTF(4);
