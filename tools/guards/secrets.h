/* Values that the agent may type and the model never sees: see docs/reference/security.md. */
#pragma once

#include "base/config.h"
#include "base/text/charset.h"
#include "tools/guards/mask.h"

/* Start with {0}. Once loaded, any number of threads may use it. */
typedef struct {
    cJSON *entries; /* [{name, value, totp, scope?}], or NULL with no file */
    tw_mask mask;   /* the values, and the providers' keys */
} tw_secrets;

/* Reads option "secrets", with the variables and the commands that it names. */
tw_status tw_secrets_load(tw_op *op, tw_secrets *secrets, const tw_config *config,
                          tw_decoding *how);
void tw_secrets_clear(tw_secrets *secrets);

static inline bool tw_secrets_loaded(const tw_secrets *secrets)
{
    return secrets->entries && secrets->entries->child;
}

/* Whether text, or any string in value, has <secret> or </secret> in it. */
bool tw_has_placeholder(const char *text);
bool tw_json_has_placeholder(const cJSON *value);

/* Appends text with each placeholder replaced by what a frame of that origin may receive.
 * TW_EBLOCKED says why one cannot be filled. */
tw_status tw_secrets_fill(tw_op *op, tw_secrets *secrets, const char *text, const char *origin,
                          tw_buf *out);

void tw_secrets_describe(const tw_secrets *secrets, tw_buf *out);

/* Whether a scope, which is a domain pattern, admits that origin; with NULL, only checks it. */
tw_status tw_secret_scope_admits(tw_op *op, const char *scope, const char *origin, bool *out);

/* Masks value as the secret of that name. */
tw_status tw_secrets_hide(tw_op *op, tw_secrets *secrets, const char *name, const char *value);
