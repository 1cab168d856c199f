#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/http.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/nats/queue.h"

enum { RECONNECT_MS = 250, PING_MS = 5000 };

static void on_lost(natsConnection *connection, void *user)
{
    tw_queue *queue = user;
    (void)connection;
    if (!queue->closing)
        tw_batch_tell(queue->listener, TW_BATCH_WARNING,
                      "The connection to NATS was lost; waiting for it.");
}

static void on_back(natsConnection *connection, void *user)
{
    (void)connection;
    tw_batch_tell(((tw_queue *)user)->listener, TW_BATCH_WARNING, "NATS is back.");
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *user)
{
    (void)connection, (void)subscription;
    tw_batch_tell(((tw_queue *)user)->listener, TW_BATCH_WARNING, "NATS: %s",
                  natsStatus_GetText(status));
}

const char *tw_nats_reason(natsStatus status)
{
    const char *detail = nats_GetLastError(NULL);
    const char *reason = detail ? strstr(detail, "): ") : NULL;
    return reason ? reason + 3 : natsStatus_GetText(status);
}

static natsStatus set_credentials(natsOptions *options, const tw_nats_server *server)
{
    const char *file = server->credentials;
    const char *user = getenv("NATS_USER"), *token = getenv("NATS_TOKEN");
    if (file)
        return natsOptions_SetUserCredentialsFromFiles(options, file, NULL);
    if (!tw_str_blank(user))
        return natsOptions_SetUserInfo(options, user, getenv("NATS_PASSWORD"));
    return tw_str_blank(token) ? NATS_OK : natsOptions_SetToken(options, token);
}

static natsStatus set_tls(natsOptions *options, const tw_nats_server *server)
{
    const char *authority = server->authority, *own = server->certificate;
    natsStatus s = NATS_OK;
    if (authority || own || tw_str_find_nocase(server->url, "tls://")) {
        s = natsOptions_SetSecure(options, true);
        authority = authority ? authority : tw_ca_bundle();
    }
    if (!s && authority)
        s = natsOptions_LoadCATrustedCertificates(options, authority);
    return s || !own ? s : natsOptions_LoadCertificatesChain(options, own, own);
}

static tw_status connect_to_server(tw_op *op, tw_queue *queue, const tw_nats_server *server)
{
    const char *creds = server->credentials;
    natsOptions *options = NULL;
    natsStatus s;
    tw_status rc = TW_OK;
    /* The library would fall back to a server on this machine. */
    if (tw_str_blank(server->url))
        return tw_op_fail(op, TW_EUSAGE, "give the server's address: --nats nats://HOST:4222");
    if (creds && !tw_file_exists(creds))
        return tw_op_fail(op, TW_EUSAGE, "--nats-creds: there is no file %s", creds);
    if ((s = natsOptions_Create(&options)) || (s = natsOptions_SetURL(options, server->url)) ||
        (s = natsOptions_SetName(options, "tabwright")) ||
        (s = natsOptions_SetTimeout(options, PING_MS)) ||
        (s = natsOptions_SetMaxReconnect(options, -1)) ||
        (s = natsOptions_SetReconnectWait(options, RECONNECT_MS)) ||
        (s = natsOptions_SetPingInterval(options, PING_MS)) ||
        (s = natsOptions_SetSendAsap(options, true)) ||
        (s = natsOptions_SetDisconnectedCB(options, on_lost, queue)) ||
        (s = natsOptions_SetReconnectedCB(options, on_back, queue)) ||
        (s = natsOptions_SetErrorHandler(options, on_error, queue)) ||
        (s = set_credentials(options, server)) || (s = set_tls(options, server)))
        rc = tw_op_fail(op, TW_EUSAGE, "the NATS flags: %s", tw_nats_reason(s));
    else if ((s = natsConnection_Connect(&queue->connection, options)) ||
             (s = natsConnection_JetStream(&queue->js, queue->connection, NULL)))
        rc = tw_op_fail(
            op, TW_EBROWSER,
            "cannot connect to NATS: %s. Check --nats, the credentials and the certificates",
            tw_nats_reason(s));
    natsOptions_Destroy(options);
    return rc;
}

tw_status tw_queue_open(tw_op *op, const tw_nats_server *server, const tw_batch_listener *listener,
                        tw_queue **out)
{
#ifdef TW_NATS_FILE
    /* A Linux release loads it only now, since it needs a newer glibc than all the rest. */
    *out = NULL;
    if (!dlopen(TW_NATS_FILE, RTLD_NOW | RTLD_GLOBAL))
        return tw_op_fail(
            op, TW_EUSAGE,
            "NATS needs glibc 2.34 or later; on an older system, build tabwright from source (%s)",
            dlerror());
#endif
    tw_queue *queue = calloc(1, sizeof *queue);
    if (!(*out = queue))
        return tw_op_nomem(op);
    queue->listener = listener;
    tw_status rc = connect_to_server(op, queue, server);
    if (!rc)
        rc = tw_queue_set_up(op, queue);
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
