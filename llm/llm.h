/* One request shape in, one reply shape out, whichever provider is behind it. */
#pragma once

#include "base/config.h"

typedef struct {
    int64_t input_tokens; /* with the cached ones */
    int64_t cached_tokens;
    int64_t output_tokens;
    double cost; /* US dollars */
    bool cost_unknown;
} tw_usage;

/* {input_tokens, cached_tokens, output_tokens, cost}, where an unknown cost is null. */
cJSON *tw_usage_json(const tw_usage *usage);
void tw_usage_add(tw_usage *total, const tw_usage *more);

/* Adds up usage against "max-tokens" and "max-cost". Any number of threads may share one. */
typedef struct tw_meter tw_meter;

tw_status tw_meter_new(tw_op *op, const tw_config *config, tw_meter **out);
/* Reads the budgets again. Not while another thread uses the meter. */
void tw_meter_set_budgets(tw_meter *meter, const tw_config *config);
tw_usage tw_meter_total(tw_meter *meter);
/* Starts again from zero, for a new task. */
void tw_meter_reset(tw_meter *meter);
void tw_meter_charge(tw_meter *meter, const tw_usage *usage);
/* TW_ELIMIT once a budget is spent. */
tw_status tw_meter_check(tw_op *op, tw_meter *meter);
void tw_meter_free(tw_meter *meter);

/* Text or an image in the user's message. */
typedef struct {
    const char *text;
    const void *image;
    size_t image_size;
    const char *media_type;
    bool ends_stable_prefix; /* a cache breakpoint, where the provider takes them */
} tw_llm_part;

typedef struct {
    const char *purpose; /* "step", "extract", "judge" or "summary" */
    const char *system;
    const tw_llm_part *parts;
    size_t part_count;
    const cJSON *schema; /* plain JSON Schema, which each provider puts in its dialect; or NULL */
    /* What only the schema tells, as text, or NULL. It joins the system prompt where the server
     * enforces a schema without showing it to the model. */
    const char *schema_notes;
} tw_llm_request;

typedef enum {
    TW_FINISH_COMPLETE,
    TW_FINISH_TRUNCATED,
    TW_FINISH_REFUSED, /* text holds the vendor's category and reason */
    TW_FINISH_EMPTY,
    TW_FINISH_OVERFLOW /* the request does not fit the model's window */
} tw_finish;

typedef struct {
    char *text; /* never NULL after TW_OK; a tool call's arguments arrive here as JSON */
    tw_finish finish;
    tw_usage usage;
} tw_llm_reply;

void tw_llm_reply_clear(tw_llm_reply *reply);

/* The provider and model that the options and the keys in the environment select. */
typedef struct {
    const char *provider; /* NULL if nothing selects one */
    const char *model;    /* lasts as long as config; may be NULL */
    bool local;           /* the provider is a server that users run themselves */
} tw_llm_choice;

/* Needs no key and sends nothing. */
tw_llm_choice tw_llm_choose(const tw_config *config);

typedef struct {
    const char *model; /* in place of option "model", or NULL */
    tw_meter *meter;   /* checked before each call and charged after it, or NULL */
    /* Optional. Hears "model_request" (with the body as sent), "model_reply" and "notice" (retries,
     * step-downs, fallback): see docs/reference/events.md. It takes fields over. */
    void (*report)(void *user, const char *type, cJSON *fields, const char *body, size_t body_size);
    /* Optional. Stands in for the provider: gets {purpose, model, system, message, images, schema}
     * and appends the model's text to answer. */
    tw_status (*stand_in)(tw_op *op, void *user, const cJSON *request, tw_buf *answer);
    void *user;
} tw_llm_options;

/* One client serves one thread at a time. */
typedef struct tw_llm tw_llm;

/* Sends nothing. With no provider or key it is TW_EUSAGE and says how to set one.
 * config must outlive the client. */
tw_status tw_llm_new(tw_op *op, const tw_config *config, const tw_llm_options *options,
                     tw_llm **out);

/* Retries, steps down and falls back as needed. TW_EMODEL when all that fails, TW_ELIMIT when the
 * meter's budget is spent. A reply that arrived but is of no use is TW_OK: see `finish`. A
 * request that was refused is never sent again: it gets the same refusal, at no cost. */
tw_status tw_llm_complete(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                          tw_llm_reply *reply);

/* The model in use, which changes after a fallback. */
const char *tw_llm_model(const tw_llm *llm);

/* The window of the model in use: option "context-window", or what its name and provider give. */
int tw_llm_context_tokens(const tw_llm *llm);

/* A client for tw_llm_embed() alone. With option "embedding-url" it needs no provider or key. */
tw_status tw_llm_new_embedder(tw_op *op, const tw_config *config, tw_llm **out);

/* The embedding of text by option "embedding-model". The caller frees *vector. */
tw_status tw_llm_embed(tw_op *op, tw_llm *llm, const char *text, float **vector, size_t *size);

void tw_llm_free(tw_llm *llm);

/* Finds the JSON object in a model's text: past think tags, fences, prose and a wrapper key, and
 * through trailing commas, comments, single quotes and raw line breaks. TW_EFAILED says what is
 * wrong, in words for the model. Cut-off JSON is never completed, and of two different answers
 * neither is taken. */
tw_status tw_llm_unwrap(tw_op *op, const char *text, cJSON **out);

/* The one value that a model wrote inside a string, read as leniently. *out is NULL if there is
 * none. */
tw_status tw_llm_unquote(tw_op *op, const char *text, cJSON **out);
