/* Tells a loop from work that only looks repetitive. */
#pragma once

#include "tools/registry.h"

enum { TW_REPEATS_WINDOW = 64 };

/* Start with {0}. */
typedef struct {
    uint64_t steps[TW_REPEATS_WINDOW]; /* a ring of hashes: the page, the actions, their results */
    size_t count;
    size_t since_new; /* how many steps in a row had all been taken before */
} tw_repeats;

/* Adds a step, with tw_multi_act()'s results. *times gets how often it has been taken, on the same
 * page and with the same results, with nothing new in between: 1 for a new step, and 0 for one that
 * only waits. A cycle of several steps counts as well as a single one. */
tw_status tw_repeats_add(tw_op *op, tw_repeats *repeats, const tw_registry *registry,
                         uint64_t page_hash, const cJSON *results, int *times);
