/* One JSON Schema, in the subset that each provider accepts. A rule that a dialect lacks becomes a
 * hint in the description; the reply is validated against the original in any case. */
#pragma once

#include "base/json.h"

typedef enum {
    TW_DIALECT_PLAIN,  /* as it is */
    TW_DIALECT_STRICT, /* OpenAI's: closed objects, in which optional means nullable */
    TW_DIALECT_GEMINI,
    TW_DIALECT_GRAMMAR /* for local servers, which compile it */
} tw_dialect;

/* *strict tells whether *out is in the strict dialect. A schema which that cannot express, such as
 * one with a map or a tuple, comes back plain. */
tw_status tw_dialect_write(tw_op *op, tw_dialect dialect, const cJSON *schema, cJSON **out,
                           bool *strict);
