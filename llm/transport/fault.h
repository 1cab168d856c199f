/* What a provider's error means, in whichever shape it comes. */
#pragma once

#include "base/http.h"

typedef enum {
    TW_FAULT_NONE,
    TW_FAULT_TRANSIENT,  /* worth another try */
    TW_FAULT_RATE_LIMIT, /* the same, and it concerns every client of the endpoint */
    TW_FAULT_RUNAWAY,    /* too slow or too large: another try is costly */
    TW_FAULT_KEY,
    TW_FAULT_QUOTA,
    TW_FAULT_NOT_FOUND,
    TW_FAULT_OVERFLOW,
    TW_FAULT_FILTERED,
    TW_FAULT_BAD_OUTPUT, /* the server found that the model broke the schema; see `output` */
    TW_FAULT_REJECTED    /* something in the request; `clues` may tell what */
} tw_fault_kind;

typedef struct {
    tw_fault_kind kind;
    int status;       /* 0 if no reply came */
    int64_t delay_ms; /* what the server asked for, or -1 */
    tw_buf message;   /* in the vendor's words */
    tw_buf clues;     /* the message with the error's codes */
    tw_buf output;
} tw_fault;

/* Reads the error in a reply, if it holds one. body is NULL if the reply is not JSON. */
void tw_fault_read(const tw_http_reply *reply, const cJSON *body, tw_fault *fault);

/* Whether one of these phrases, which are split by |, starts a word of the clues, in any case. */
bool tw_fault_mentions(const tw_fault *fault, const char *phrases);

/* Whether it was of a kind that is tried again. */
bool tw_fault_is_transient(const tw_fault *fault);

void tw_fault_clear(tw_fault *fault);
