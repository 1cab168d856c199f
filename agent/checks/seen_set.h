/* A set of hashes whose memory is bounded: when it is full, it forgets the older half. */
#pragma once

#include "base/op.h"

/* The set holds at least this many of the latest keys, in at most 8 MiB. */
enum { TW_SEEN_SET_KEEPS = 3 << 17 };

typedef struct {
    uint64_t *slots;
    size_t capacity;
    size_t count;
} tw_seen_table;

/* Start with {0}. Failure is sticky, as a tw_buf's is. */
typedef struct {
    tw_seen_table newer;
    tw_seen_table older;
    bool failed;
} tw_seen_set;

void tw_seen_add(tw_seen_set *set, uint64_t key);
bool tw_seen_has(const tw_seen_set *set, uint64_t key);
void tw_seen_clear(tw_seen_set *set);
