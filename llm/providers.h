#pragma once

#include "llm/wire/wire.h"

/* The entry for a model, which may be NULL, of the provider that tw_llm_choose() names; or NULL. */
const tw_provider *tw_provider_choose(const tw_config *config, const char *model);

/* The server that option "embedding-url" names. */
extern const tw_provider tw_embedding_server;

/* The variable that holds its key, or else the first that could. */
const char *tw_provider_key_variable(const tw_provider *provider);

/* Its key in the environment, perhaps with white space around it; NULL if there is none. */
const char *tw_provider_key(const tw_provider *provider);
