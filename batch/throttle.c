/* As TCP does with packets: start with few, add one for each good sign, and drop a share for each
 * bad one. The sign is how long a new tab takes to open. */
#include "batch/throttle.h"

#include <unistd.h>

enum {
    FEWEST = 4,
    /* A tab is prompt or slow by these multiples of the fastest, within bounds: the fastest may be
     * a lucky one, and the machine may have been busy from the start. */
    PROMPT_TIMES = 3,
    SLOW_TIMES = 5,
    MIN_BASE_MS = 100,
    MAX_BASE_MS = 400,
    /* While no job ends there is no sign at all, so one more is let in after this long. */
    QUIET_MS = 3000
};

void tw_throttle_init(tw_throttle *throttle, int jobs, const tw_batch_listener *listener)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    *throttle = (tw_throttle){listener,
                              jobs,
                              cores > 2 ? (int)cores / 2 : 1,
                              .limit = jobs < FEWEST ? jobs : FEWEST,
                              .fastest_ms = MAX_BASE_MS,
                              .measured_at_ms = tw_now_ms()};
    pthread_mutex_init(&throttle->lock, NULL);
    tw_cond_init(&throttle->changed);
}

void tw_throttle_clear(tw_throttle *throttle)
{
    pthread_cond_destroy(&throttle->changed);
    pthread_mutex_destroy(&throttle->lock);
}

static void add_place(tw_throttle *t)
{
    t->limit += t->limit < t->jobs && t->limit <= t->running;
    t->measured_at_ms = tw_now_ms();
}

static tw_status await_place(tw_op *op, tw_throttle *t)
{
    tw_status rc = tw_op_check(op);
    while (!rc && t->running >= t->limit) {
        if (!t->opening && tw_now_ms() - t->measured_at_ms > QUIET_MS)
            add_place(t);
        else
            rc = tw_op_wait(op, &t->changed, &t->lock);
    }
    return rc;
}

tw_status tw_throttle_enter(tw_op *op, tw_throttle *throttle)
{
    pthread_mutex_lock(&throttle->lock);
    tw_status rc = await_place(op, throttle);
    throttle->running += !rc;
    pthread_mutex_unlock(&throttle->lock);
    return rc;
}

void tw_throttle_leave(tw_throttle *throttle)
{
    pthread_mutex_lock(&throttle->lock);
    throttle->running--;
    pthread_cond_broadcast(&throttle->changed);
    pthread_mutex_unlock(&throttle->lock);
}

tw_status tw_throttle_queue_again(tw_op *op, tw_throttle *throttle)
{
    pthread_mutex_lock(&throttle->lock);
    throttle->running--;
    tw_status rc = await_place(op, throttle);
    throttle->running++;
    pthread_mutex_unlock(&throttle->lock);
    return rc;
}

bool tw_throttle_applies(const tw_throttle *throttle)
{
    return throttle->jobs > FEWEST;
}

/* Few open at once, or they would measure each other. */
tw_status tw_throttle_begin_opening(tw_op *op, tw_throttle *throttle)
{
    tw_status rc = TW_OK;
    pthread_mutex_lock(&throttle->lock);
    while (!rc && throttle->opening >= throttle->max_opening)
        rc = tw_op_wait(op, &throttle->changed, &throttle->lock);
    throttle->opening += !rc;
    pthread_mutex_unlock(&throttle->lock);
    return rc;
}

static void drop_places(tw_throttle *t)
{
    int fewer = t->limit * 3 / 4;
    t->limit = fewer > FEWEST ? fewer : FEWEST;
    if (!t->starved_at_ms)
        tw_batch_tell(t->listener, TW_BATCH_NOTE,
                      "The browser is starved, so fewer than %d rows run at once while that lasts.",
                      t->jobs);
    t->starved_at_ms = tw_now_ms();
}

void tw_throttle_end_opening(tw_throttle *throttle, int64_t took_ms)
{
    pthread_mutex_lock(&throttle->lock);
    throttle->opening--;
    throttle->measured_at_ms = tw_now_ms();
    if (took_ms >= 0 && took_ms < throttle->fastest_ms)
        throttle->fastest_ms = took_ms > MIN_BASE_MS ? took_ms : MIN_BASE_MS;
    if (took_ms > SLOW_TIMES * throttle->fastest_ms)
        drop_places(throttle);
    else if (took_ms >= 0 && took_ms <= PROMPT_TIMES * throttle->fastest_ms)
        add_place(throttle);
    pthread_cond_broadcast(&throttle->changed);
    pthread_mutex_unlock(&throttle->lock);
}

bool tw_throttle_starved_since(tw_throttle *throttle, int64_t since_ms)
{
    pthread_mutex_lock(&throttle->lock);
    bool starved = throttle->starved_at_ms >= since_ms;
    pthread_mutex_unlock(&throttle->lock);
    return starved;
}
