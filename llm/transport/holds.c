#include "llm/transport/holds.h"

#include <string.h>

#include "base/text/encoding.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* With more endpoints held at once, the hold that ends first gives way. */
static struct hold {
    uint64_t endpoint;
    int64_t until_ms;
} holds[64];

/* The endpoint's hold, or else the one to reuse. */
static struct hold *find(uint64_t endpoint)
{
    struct hold *oldest = holds;

    for (struct hold *hold = holds; hold < holds + TW_COUNT(holds); hold++) {
        if (hold->endpoint == endpoint)
            return hold;
        if (hold->until_ms < oldest->until_ms)
            oldest = hold;
    }
    return oldest;
}

void tw_hold_set(const char *endpoint, int64_t delay_ms)
{
    struct hold wanted = {tw_hash(endpoint, strlen(endpoint)), tw_now_ms() + delay_ms};

    pthread_mutex_lock(&mutex);
    struct hold *hold = find(wanted.endpoint);
    if (hold->endpoint != wanted.endpoint || hold->until_ms < wanted.until_ms)
        *hold = wanted;
    pthread_mutex_unlock(&mutex);
}

tw_status tw_hold_wait(tw_op *op, const char *endpoint)
{
    uint64_t key = tw_hash(endpoint, strlen(endpoint));

    for (;;) {
        pthread_mutex_lock(&mutex);
        const struct hold *hold = find(key);
        int64_t left_ms = hold->endpoint == key ? hold->until_ms - tw_now_ms() : 0;
        pthread_mutex_unlock(&mutex);

        tw_status rc = left_ms > 0 ? tw_op_sleep(op, left_ms) : TW_OK;
        if (rc || left_ms <= 0)
            return rc;
    }
}
