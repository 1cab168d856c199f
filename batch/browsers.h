/* Browsers that are started as they are needed, shared, and replaced when they have worked long. */
#pragma once

#include "base/config.h"

typedef struct tw_lease tw_lease;

typedef struct {
    const tw_config *config;
    pthread_mutex_t lock;
    tw_lease *leases;
} tw_browsers;

void tw_browsers_init(tw_browsers *pool, const tw_config *config);
void tw_browsers_clear(tw_browsers *pool);

/* A browser with room for one more context. */
tw_status tw_browsers_take(tw_op *op, tw_browsers *pool, tw_browser **out);
/* One that is broken is given to nobody else. */
void tw_browsers_give_back(tw_browsers *pool, tw_browser *browser, bool broken);
