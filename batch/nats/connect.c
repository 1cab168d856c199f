#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/nats/queue.h"

enum {
    LEASE_SECONDS = 30,
    KEPT_DAYS = 7,
    RECONNECT_MS = 250,
    PING_MS = 5000,
    MAX_RUNNING = 1000000
};
static const int64_t SECOND = 1000000000;

static void on_lost(natsConnection *connection, void *user)
{
    (void)connection;
    if (!((tw_queue *)user)->closing)
        tw_cli_warn("The connection to NATS was lost; waiting for it.\n");
}

static void on_back(natsConnection *connection, void *user)
{
    (void)connection, (void)user;
    tw_cli_warn("NATS is back.\n");
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *user)
{
    (void)connection, (void)subscription, (void)user;
    tw_cli_warn("NATS: %s\n", natsStatus_GetText(status));
}

/* The library's own message, without the place in its source. */
static tw_status refuse(tw_op *op, tw_status rc, const char *what, natsStatus status,
                        const char *advice)
{
    const char *detail = nats_GetLastError(NULL),
               *reason = tw_str_find_nocase(detail ? detail : "", "): ");
    return tw_op_fail(op, rc, "%s: %s%s", what, reason ? reason + 3 : natsStatus_GetText(status),
                      advice);
}

static natsStatus set_credentials(natsOptions *options, const cJSON *flags)
{
    const char *file = tw_json_string(flags, "nats-creds", NULL);
    const char *user = getenv("NATS_USER"), *token = getenv("NATS_TOKEN");
    if (file)
        return natsOptions_SetUserCredentialsFromFiles(options, file, NULL);
    if (!tw_str_blank(user))
        return natsOptions_SetUserInfo(options, user, getenv("NATS_PASSWORD"));
    return tw_str_blank(token) ? NATS_OK : natsOptions_SetToken(options, token);
}

static natsStatus set_tls(natsOptions *options, const cJSON *flags)
{
    const char *authority = tw_json_string(flags, "nats-ca", NULL),
               *own = tw_json_string(flags, "nats-cert", NULL);
    natsStatus s = NATS_OK;
    if (authority || own || tw_str_find_nocase(tw_json_string(flags, "nats", ""), "tls://"))
        s = natsOptions_SetSecure(options, true);
    if (!s && authority)
        s = natsOptions_LoadCATrustedCertificates(options, authority);
    return s || !own ? s : natsOptions_LoadCertificatesChain(options, own, own);
}

static tw_status connect_to_server(tw_op *op, tw_queue *queue, const cJSON *flags)
{
    const char *creds = tw_json_string(flags, "nats-creds", NULL);
    natsOptions *options = NULL;
    natsStatus s;
    tw_status rc = TW_OK;
    /* The library would fall back to a server on this machine. */
    if (tw_str_blank(tw_json_string(flags, "nats", NULL)))
        return tw_op_fail(op, TW_EUSAGE, "give the server's address: --nats nats://HOST:4222");
    if (creds && !tw_file_exists(creds))
        return tw_op_fail(op, TW_EUSAGE, "--nats-creds: there is no file %s", creds);
    if ((s = natsOptions_Create(&options)) ||
        (s = natsOptions_SetURL(options, tw_json_string(flags, "nats", ""))) ||
        (s = natsOptions_SetName(options, "tabwright")) ||
        (s = natsOptions_SetTimeout(options, PING_MS)) ||
        (s = natsOptions_SetMaxReconnect(options, -1)) ||
        (s = natsOptions_SetReconnectWait(options, RECONNECT_MS)) ||
        (s = natsOptions_SetPingInterval(options, PING_MS)) ||
        (s = natsOptions_SetSendAsap(options, true)) ||
        (s = natsOptions_SetDisconnectedCB(options, on_lost, queue)) ||
        (s = natsOptions_SetReconnectedCB(options, on_back, NULL)) ||
        (s = natsOptions_SetErrorHandler(options, on_error, NULL)) ||
        (s = set_credentials(options, flags)) || (s = set_tls(options, flags)))
        rc = refuse(op, TW_EUSAGE, "the NATS flags", s, "");
    else if ((s = natsConnection_Connect(&queue->connection, options)) ||
             (s = natsConnection_JetStream(&queue->js, queue->connection, NULL)))
        rc = refuse(op, TW_EBROWSER, "cannot connect to NATS", s,
                    ". Check --nats, the credentials and the certificates");
    natsOptions_Destroy(options);
    return rc;
}

/* One that exists is used as it is, so that its owner may give it replicas or other limits. */
static natsStatus ensure_stream(jsCtx *js, const char *name, const char *subject,
                                jsRetentionPolicy retention, int64_t max_age)
{
    jsStreamInfo *info = NULL;
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = &subject;
    config.SubjectsLen = 1;
    config.Retention = retention;
    config.MaxAge = max_age;
    natsStatus s = js_GetStreamInfo(&info, js, name, NULL, NULL);
    /* Another process may be making it at the same moment. */
    if (s == NATS_NOT_FOUND && js_AddStream(&info, js, &config, NULL, NULL))
        s = js_GetStreamInfo(&info, js, name, NULL, NULL)
                ? js_AddStream(&info, js, &config, NULL, NULL)
                : NATS_OK;
    else if (s == NATS_NOT_FOUND)
        s = NATS_OK;
    jsStreamInfo_Destroy(info);
    return s;
}

static natsStatus ensure_consumer(tw_queue *queue)
{
    jsConsumerInfo *info = NULL;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = TW_CONSUMER;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = LEASE_SECONDS * SECOND;
    config.MaxAckPending = config.MaxWaiting = MAX_RUNNING;
    natsStatus s = js_GetConsumerInfo(&info, queue->js, TW_JOBS_STREAM, TW_CONSUMER, NULL, NULL);
    if (s == NATS_NOT_FOUND &&
        (s = js_AddConsumer(&info, queue->js, TW_JOBS_STREAM, &config, NULL, NULL)))
        s = js_GetConsumerInfo(&info, queue->js, TW_JOBS_STREAM, TW_CONSUMER, NULL, NULL);
    if (!s)
        queue->lease_ms = info->Config->AckWait / (SECOND / 1000);
    jsConsumerInfo_Destroy(info);
    return s;
}

tw_status tw_queue_open(tw_op *op, const cJSON *flags, tw_queue **out)
{
    tw_queue *queue = calloc(1, sizeof *queue);
    natsStatus s;
    tw_status rc = queue ? connect_to_server(op, queue, flags) : tw_op_nomem(op);
    if (!rc && ((s = ensure_stream(queue->js, TW_JOBS_STREAM, "tabwright.jobs.>",
                                   js_WorkQueuePolicy, 0)) ||
                (s = ensure_stream(queue->js, TW_TASKS_STREAM, "tabwright.tasks.>", js_LimitsPolicy,
                                   SECOND * 86400 * KEPT_DAYS)) ||
                (s = ensure_consumer(queue))))
        rc = refuse(op, TW_EBROWSER, "cannot set up the streams", s,
                    ". Does nats-server run with --jetstream?");
    if (rc)
        tw_queue_free(queue);
    *out = rc ? NULL : queue;
    return rc;
}

void tw_queue_free(tw_queue *queue)
{
    if (!queue)
        return;
    queue->closing = true;
    jsCtx_Destroy(queue->js);
    natsConnection_Destroy(queue->connection);
    nats_CloseAndWait(PING_MS);
    free(queue);
}

#endif
