/* The inside of a client. */
#pragma once

#include "llm/prices.h"
#include "llm/transport/exchange.h"

/* A model, and what has been learnt about it. */
typedef struct {
    char *name;
    tw_model_traits traits;
    tw_price price;
    const tw_wire *wire;
    tw_reply_format format;
    unsigned refuses;  /* TW_SEND_ flags */
    unsigned reported; /* those of them that the user has heard of */
} tw_model;

struct tw_llm {
    const tw_config *config;
    tw_llm_options options;
    tw_endpoint endpoint;   /* not open with a stand-in */
    tw_endpoint embeddings; /* opened at its first use */
    cJSON *fields;          /* option "model-field" */
    tw_model model;
    tw_model fallback; /* has no name if there is none, or none left */
    bool reported_no_usage;
};

/* Writes the request for the model in use. *sends gets its TW_SEND_ flags. */
tw_status tw_llm_write_request(tw_op *op, tw_llm *llm, const tw_llm_request *request, tw_buf *body,
                               unsigned *sends);

/* Writes what a stand-in is given. NULL when memory runs out. */
cJSON *tw_llm_stand_in_request(const tw_llm *llm, const tw_llm_request *request);

/* Changes the model, or how it is asked, to get past a fault that op describes. TW_OK means that
 * the request is worth writing and sending again; TW_EMODEL leaves op's message as it was. */
tw_status tw_llm_adapt(tw_op *op, tw_llm *llm, const tw_llm_request *request, unsigned sent,
                       const tw_fault *fault);
