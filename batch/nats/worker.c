/* A worker: a thread for each job that it may run at once, while the first keeps their leases. */
#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdlib.h>

#include "base/system/process.h"
#include "batch/nats/delivery.h"

enum { FETCH_MS = 500, RENEWALS_PER_LEASE = 5, TICK_MS = 100 };

typedef struct worker worker;

typedef struct {
    worker *owner;
    pthread_t thread;
    tw_delivery *delivery; /* under way, or NULL */
} slot;

struct worker {
    const tw_worker_options *options;
    tw_queue *queue;
    tw_runner *runner;
    tw_op taking; /* ends when no more jobs are taken */
    natsSubscription *jobs;
    pthread_mutex_t fetching;

    pthread_mutex_t lock; /* for the rest, and each slot's delivery */
    int threads, outages;
    tw_op failure;
    tw_status status;
};

static void stop(worker *w, const tw_op *op, tw_status status)
{
    if (!w->status)
        w->status = tw_op_adopt(&w->failure, op, status);
    tw_op_cancel(&w->taking);
}

/* Only a thread that has a place asks, so no job waits on a busy worker. */
static tw_status fetch(tw_op *op, worker *w, natsMsg **out)
{
    pthread_mutex_lock(&w->fetching);
    tw_status rc = tw_throttle_enter(op, tw_runner_throttle(w->runner));
    while (!*out && !rc && !(rc = tw_op_check(op))) {
        natsMsgList list = {0};
        natsStatus s = natsSubscription_Fetch(&list, w->jobs, 1, FETCH_MS, NULL);
        if (!s && list.Count) {
            *out = list.Msgs[0];
            list.Msgs[0] = NULL;
        } else if (s != NATS_TIMEOUT) {
            rc = tw_queue_recover(op, w->queue, s, 0);
        }
        natsMsgList_Destroy(&list);
    }
    pthread_mutex_unlock(&w->fetching);
    return rc;
}

static void handle(slot *s, natsMsg *message)
{
    worker *w = s->owner;
    tw_delivery delivery = {w->options, w->queue, w->runner, message};
    pthread_mutex_lock(&w->lock);
    s->delivery = &delivery;
    pthread_mutex_unlock(&w->lock);
    tw_status rc = tw_delivery_handle(&delivery);
    tw_throttle_leave(tw_runner_throttle(w->runner));
    pthread_mutex_lock(&w->lock);
    s->delivery = NULL;
    w->outages = tw_is_outage(rc) ? w->outages + 1 : 0;
    if (w->outages >= TW_MAX_OUTAGES)
        stop(w, &delivery.op,
             tw_op_wrap(&delivery.op, rc, "stopped after %d such failures in a row", w->outages));
    pthread_mutex_unlock(&w->lock);
    natsMsg_Destroy(message);
}

static void *work(void *argument)
{
    slot *s = argument;
    worker *w = s->owner;
    tw_op op;
    tw_status rc;
    tw_op_init(&op, &w->taking, 0);
    for (natsMsg *message = NULL; !(rc = fetch(&op, w, &message)); message = NULL)
        handle(s, message);
    pthread_mutex_lock(&w->lock);
    stop(w, &op, rc);
    w->threads--;
    pthread_mutex_unlock(&w->lock);
    return NULL;
}

/* When the worker stops, jobs that can be run again go back, and the others run to their end. */
static void keep_leases(worker *w, slot *slots, int count)
{
    int64_t renewed = 0;
    bool told = false;
    tw_op op;
    tw_op_init(&op, &w->taking, 0);
    for (int threads = count; threads; tw_op_sleep(&(tw_op){0}, TICK_MS)) {
        bool renews = tw_now_ms() - renewed >= w->queue->lease_ms / RENEWALS_PER_LEASE;
        bool stopping = tw_op_check(&op), finishing = false;
        pthread_mutex_lock(&w->lock);
        for (int i = 0; i < count; i++) {
            tw_delivery *delivery = slots[i].delivery;
            if (delivery && renews)
                natsMsg_InProgress(delivery->message, NULL);
            if (delivery && stopping && !delivery->attempt.committed)
                tw_op_cancel(&delivery->op);
            else if (delivery && stopping)
                finishing = true;
        }
        threads = w->threads;
        pthread_mutex_unlock(&w->lock);
        if (finishing && !told)
            tw_batch_tell(
                w->queue->listener, TW_BATCH_WARNING,
                "Finishing the tasks that have begun to act. Interrupt again to stop now.");
        told |= finishing;
        renewed = renews ? tw_now_ms() : renewed;
    }
}

static tw_status subscribe(tw_op *op, worker *w)
{
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = TW_JOBS_STREAM;
    options.Consumer = TW_CONSUMER;
    natsStatus s = js_PullSubscribe(&w->jobs, w->queue->js, "tabwright.jobs.>", TW_CONSUMER, NULL,
                                    &options, NULL);
    return s ? tw_op_fail(op, TW_EBROWSER, "cannot take jobs from NATS: %s", tw_nats_reason(s))
             : TW_OK;
}

tw_status tw_queue_work(tw_op *op, tw_queue *queue, const tw_worker_options *options)
{
    int jobs = options->jobs, started = 0;
    worker w = {options, queue};
    slot *slots = calloc((size_t)jobs, sizeof *slots);
    tw_op_init(&w.taking, op, 0);
    pthread_mutex_init(&w.lock, NULL);
    pthread_mutex_init(&w.fetching, NULL);
    tw_status rc = slots ? tw_runner_new(op, options->config, jobs, queue->listener, &w.runner)
                         : tw_op_nomem(op);
    if (!rc)
        rc = subscribe(op, &w);
    pthread_mutex_lock(&w.lock);
    for (; !rc && started < jobs; started += !rc) {
        slots[started].owner = &w;
        if ((rc = tw_thread_start(op, &slots[started].thread, work, &slots[started])))
            stop(&w, op, rc);
    }
    w.threads = started;
    pthread_mutex_unlock(&w.lock);
    if (!rc)
        tw_batch_tell(queue->listener, TW_BATCH_NOTE, "Waiting for jobs, %d at once.", jobs);
    keep_leases(&w, slots, started);
    while (started)
        pthread_join(slots[--started].thread, NULL);
    natsSubscription_Destroy(w.jobs);
    natsConnection_FlushTimeout(queue->connection, FETCH_MS);
    tw_runner_free(w.runner);
    pthread_mutex_destroy(&w.fetching);
    pthread_mutex_destroy(&w.lock);
    free(slots);
    return rc ? rc : tw_op_adopt(op, &w.failure, w.status);
}

#endif
