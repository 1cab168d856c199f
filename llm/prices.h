/* What tokens cost: option "prices" first, then llm/assets/prices.json. */
#pragma once

#include "llm/llm.h"

/* US dollars per million tokens. */
typedef struct {
    double input, cached, cache_write, output;
} tw_rates;

typedef struct {
    bool known;
    tw_rates usual;
    int64_t long_above; /* a request with more input tokens pays long_context; 0 if none does */
    tw_rates long_context;
} tw_price;

typedef struct {
    const char *provider, *model;
    int64_t at_ms; /* the time whose price applies, on the wall clock */
    /* For a cloud's model with no entry of its own: its maker's entry, or NULL, and the factor. */
    const char *makers_name;
    double markup;
} tw_price_query;

/* A model that no table has is TW_OK and not `known`. A bad price file is TW_EUSAGE. */
tw_status tw_price_find(tw_op *op, const tw_config *config, const tw_price_query *query,
                        tw_price *out);

/* Sets usage's cost. written_tokens are the input tokens that went into the provider's cache. */
void tw_price_apply(const tw_price *price, int64_t written_tokens, tw_usage *usage);
