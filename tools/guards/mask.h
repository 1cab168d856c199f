/* Finds values in text however they are spelled, and puts something else in their place. */
#pragma once

#include "base/json.h"

typedef struct tw_mask_rule tw_mask_rule;

/* Start zeroed. Rules may be added while other threads use it. */
typedef struct {
    _Atomic(tw_mask_rule *) rules;
    const char *encoding; /* option "encoding", or NULL */
} tw_mask;

/* Covers the value as it is; URL-, HTML- or JSON-encoded in whole or in part; in base64; and as
 * it reads when its bytes are taken for another encoding. */
tw_status tw_mask_add(tw_op *op, tw_mask *mask, const char *value, const char *replacement);

/* A tw_text_filter whose user is a tw_mask. Masking twice changes nothing more. */
bool tw_mask_filter(void *mask, const char *text, tw_buf *out);

/* Masks the strings in value, in place. Keys are ours, and stay. */
tw_status tw_mask_json(tw_op *op, tw_mask *mask, cJSON *value);

void tw_mask_clear(tw_mask *mask);
