/* The inside of a client. */
#pragma once

#include "llm/prices.h"
#include "llm/transport/exchange.h"

/* A model, and what has been learnt about it. */
typedef struct {
    char *name;
    tw_model_traits traits;
    tw_price price;
    tw_endpoint endpoint; /* not open with a stand-in */
    const tw_wire *wire;
    tw_reply_format format;
    unsigned refuses;         /* TW_SEND_ flags */
    unsigned reported;        /* those of them that the user has heard of */
    const char *effort;       /* the one that was asked for, or the nearest that it may take */
    unsigned refused_efforts; /* a bit for each level */
} tw_model;

struct tw_llm {
    const tw_config *config;
    tw_llm_options options;
    tw_endpoint embeddings; /* opened at its first use */
    cJSON *fields;          /* option "model-field" */
    tw_model model;
    tw_model fallback; /* has no name if there is none, or none left */
    cJSON *refusals;   /* {hash of a request's body: what the model said in refusing it} */
    bool reported_no_usage;
};

void tw_model_clear(tw_model *model);

/* Writes the request for the model in use. *sends gets its TW_SEND_ flags. */
tw_status tw_llm_write_request(tw_op *op, tw_llm *llm, const tw_llm_request *request, tw_buf *body,
                               unsigned *sends);

/* Writes what a stand-in is given. NULL when memory runs out. */
cJSON *tw_llm_stand_in_request(const tw_llm *llm, const tw_llm_request *request);

/* Changes the model, or how it is asked, to get past a fault that op describes. TW_OK means that
 * the request is worth writing and sending again; TW_EMODEL leaves op's message as it was. */
tw_status tw_llm_adapt(tw_op *op, tw_llm *llm, const tw_llm_request *request, unsigned sent,
                       const tw_fault *fault);

/* Switches to the fallback model for good, for the reason in op. TW_EMODEL if there is none. */
tw_status tw_llm_fall_back(tw_op *op, tw_llm *llm);

/* Learns what a model takes from a reply that it gave. */
void tw_llm_learn_from_reply(tw_llm *llm, const tw_wire_reply *answer);
