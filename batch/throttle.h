/* How many jobs run at once: as many as were asked for, and fewer while the browser is starved. */
#pragma once

#include "batch/listener.h"

typedef struct {
    const tw_batch_listener *listener;
    int jobs; /* the most */
    int max_opening;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    int limit, running, opening;
    int64_t fastest_ms; /* that a tab has opened in */
    int64_t measured_at_ms, starved_at_ms;
} tw_throttle;

void tw_throttle_init(tw_throttle *throttle, int jobs, const tw_batch_listener *listener);
void tw_throttle_clear(tw_throttle *throttle);

/* Waits for a place, and gives it back. */
tw_status tw_throttle_enter(tw_op *op, tw_throttle *throttle);
void tw_throttle_leave(tw_throttle *throttle);
/* Gives a place up and waits for another. The caller holds one whatever the status. */
tw_status tw_throttle_queue_again(tw_op *op, tw_throttle *throttle);

/* False if there are too few jobs to hold any back. Then nothing need be measured. */
bool tw_throttle_applies(const tw_throttle *throttle);
/* Around the opening of a job's tab. took_ms is negative if that failed. */
tw_status tw_throttle_begin_opening(tw_op *op, tw_throttle *throttle);
void tw_throttle_end_opening(tw_throttle *throttle, int64_t took_ms);

bool tw_throttle_starved_since(tw_throttle *throttle, int64_t since_ms);
