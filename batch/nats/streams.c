/* Makes the streams and the consumer, within the limits of the account and the server. One that
 * exists is used as it is, so that its owner may give it replicas or other limits. */
#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include "base/text/str.h"
#include "batch/nats/queue.h"

enum {
    LEASE_SECONDS = 30,
    KEPT_DAYS = 7,
    MAX_RUNNING = 1000000,
    LARGEST_STREAM = 1 << 30, /* these two hold where an account wants a size */
    SMALLEST_STREAM = 1 << 16
};
static const int64_t SECOND = 1000000000;

/* A limit below 1 is none. */
static int64_t within(int64_t wanted, int64_t limit)
{
    return limit > 0 && limit < wanted ? limit : wanted;
}

/* Asked only before making something, since a worker may lack the permission to ask. */
static jsAccountLimits account_limits(jsCtx *js)
{
    jsAccountInfo *account = NULL;
    if (js_GetAccountInfo(&account, js, NULL, NULL))
        return (jsAccountLimits){0};
    jsAccountLimits limits = account->Limits;
    for (int i = 0; i < account->TiersLen; i++)
        if (tw_str_equal(account->Tiers[i]->Name, "R1")) /* the tier for one replica */
            limits = account->Tiers[i]->Limits;
    jsAccountInfo_Destroy(account);
    return limits;
}

static natsStatus add_stream(jsCtx *js, jsStreamConfig *config)
{
    jsAccountLimits limits = account_limits(js);
    jsErrCode code = 0;
    natsStatus s;
    if (limits.MaxBytesRequired) {
        /* The size is reserved, so leave room for the other stream and for the account's own. */
        config->MaxBytes =
            within(within(LARGEST_STREAM, limits.MaxStore / 4), limits.StoreMaxStreamBytes);
        config->Discard = js_DiscardNew; /* a full stream must refuse, not forget a job */
    }
    /* The server does not say how much room it has left. */
    while ((s = js_AddStream(NULL, js, config, NULL, &code)) &&
           code == JSStorageResourcesExceededErr && config->MaxBytes / 2 >= SMALLEST_STREAM)
        config->MaxBytes /= 2;
    return s;
}

static tw_status ensure_stream(tw_op *op, jsCtx *js, const char *name, const char *subject,
                               jsRetentionPolicy retention, int64_t max_age)
{
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Retention = retention;
    config.MaxAge = max_age;
    natsStatus s = js_GetStreamInfo(&info, js, name, NULL, &code);
    bool missing = s == NATS_NOT_FOUND,
         disabled = s == NATS_NO_RESPONDERS || code == JSNotEnabledForAccountErr;
    if (missing)
        s = add_stream(js, &config);
    tw_status rc =
        s ? tw_op_fail(
                op, TW_EBROWSER, "cannot set up the NATS stream %s: %s%s", name, tw_nats_reason(s),
                disabled ? ". Does nats-server run with --jetstream, and may this account use it?"
                         : "")
          : TW_OK;
    /* Another process may have made it at the same moment. */
    if (rc && missing && !js_GetStreamInfo(&info, js, name, NULL, NULL))
        rc = TW_OK;
    jsStreamInfo_Destroy(info);
    return rc;
}

static tw_status ensure_consumer(tw_op *op, tw_queue *queue)
{
    jsCtx *js = queue->js;
    jsConsumerInfo *info = NULL;
    jsErrCode code = 0;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = TW_CONSUMER;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = LEASE_SECONDS * SECOND;
    config.MaxWaiting = MAX_RUNNING;
    natsStatus s = js_GetConsumerInfo(&info, js, TW_JOBS_STREAM, TW_CONSUMER, NULL, NULL);
    if (s == NATS_NOT_FOUND) {
        config.MaxAckPending = within(MAX_RUNNING, account_limits(js).MaxAckPending);
        /* The server may have a lower limit of its own, which it does not publish. */
        while ((s = js_AddConsumer(&info, js, TW_JOBS_STREAM, &config, NULL, &code)) &&
               code == JSConsumerMaxPendingAckExcessErr && config.MaxAckPending > 1)
            config.MaxAckPending /= 2;
    }
    tw_status rc = s ? tw_op_fail(op, TW_EBROWSER, "cannot set up the NATS consumer %s: %s",
                                  TW_CONSUMER, tw_nats_reason(s))
                     : TW_OK;
    if (rc && !js_GetConsumerInfo(&info, js, TW_JOBS_STREAM, TW_CONSUMER, NULL, NULL))
        rc = TW_OK;
    if (!rc)
        queue->lease_ms = info->Config->AckWait / (SECOND / 1000);
    jsConsumerInfo_Destroy(info);
    return rc;
}

tw_status tw_queue_set_up(tw_op *op, tw_queue *queue)
{
    tw_status rc;
    if ((rc = ensure_stream(op, queue->js, TW_JOBS_STREAM, "tabwright.jobs.>", js_WorkQueuePolicy,
                            0)) ||
        (rc = ensure_stream(op, queue->js, TW_TASKS_STREAM, "tabwright.tasks.>", js_LimitsPolicy,
                            SECOND * 86400 * KEPT_DAYS)))
        return rc;
    return ensure_consumer(op, queue);
}

#endif
