#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "batch/nats/admit.h"
#include "batch/nats/delivery.h"

enum {
    MAX_DELIVERIES = 10,   /* of a job that may be what kills its workers */
    OUTAGE_DELIVERIES = 3, /* of one whose model or browser failed */
    ROLL_CALL_MS = 3000,   /* long enough for a live worker to reconnect */
    ANSWER_MS = 1000,
    REPORTING_MS = 300000
};

typedef struct {
    tw_delivery *delivery;
    cJSON *message;
    int deliveries;
    char name[TW_SUBJECT_SIZE / 2], subject[TW_SUBJECT_SIZE], roll_call[TW_SUBJECT_SIZE];
    char worker[80];
    uint64_t sequence; /* of the last entry that was seen */
    bool lost;         /* another worker acted first */
} task;

static bool is_name(const char *text)
{
    size_t size = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return size && size < TW_KEY_SIZE && !text[size];
}

static bool read_message(task *t)
{
    natsMsg *message = t->delivery->message;
    jsMsgMetaData *meta = NULL;
    char host[64] = "";
    tw_json_parse(&(tw_op){0}, natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message),
                  &t->message);
    const char *batch = tw_json_string(t->message, "batch", ""),
               *key = tw_json_string(t->message, "key", "");
    t->deliveries = natsMsg_GetMetaData(&meta, message) ? 1 : (int)meta->NumDelivered;
    jsMsgMetaData_Destroy(meta);
    gethostname(host, sizeof host - 1);
    snprintf(t->worker, sizeof t->worker, "%s:%d", host, (int)getpid());
    snprintf(t->name, sizeof t->name, "%s.%s", batch, key);
    snprintf(t->subject, sizeof t->subject, "tabwright.tasks.%s", t->name);
    snprintf(t->roll_call, sizeof t->roll_call, "tabwright.running.%s", t->name);
    return is_name(batch) && is_name(key);
}

/* Takes members over. The random id tells this entry from another worker's, when an answer was
 * lost. */
static tw_status append(tw_op *op, task *t, cJSON *members)
{
    char id[17];
    tw_random_hex(id, sizeof id - 1);
    tw_status rc = members
                       ? tw_json_merge(op, members,
                                       tw_json("{version:%d, key:%j, id:%s}", TW_MESSAGE_VERSION,
                                               tw_json_get(t->message, "key"), id))
                       : tw_op_nomem(op);
    if (!rc)
        rc = tw_queue_append(op, t->delivery->queue, t->subject, members, &t->sequence);
    cJSON_Delete(members);
    return rc;
}

static tw_status claim(tw_op *op, void *user, const char *run_id)
{
    task *t = user;
    tw_status rc = append(op, t, tw_json("{acting:%s, run_id:%s}", t->worker, run_id));
    if (rc) {
        t->lost = true;
        tw_op_cancel(&t->delivery->op);
    }
    return rc ? TW_ECANCELLED : TW_OK;
}

static cJSON *stand_in_for(const cJSON *result, const char *reason)
{
    char text[TW_MESSAGE_SIZE + 256];
    snprintf(text, sizeof text,
             "The task %s, but its result was not sent: %s. The worker's journal has it as run %s.",
             tw_json_bool(result, "success", false) ? "succeeded" : "failed", reason,
             tw_json_string(result, "run_id", "?"));
    return tw_json("{success:false, text:%s, ungrounded:[], stop_reason:'error', error:%s,"
                   " wrote:%j, run_id:%j, worker:%j}",
                   text, text, tw_json_get(result, "wrote"), tw_json_get(result, "run_id"),
                   tw_json_get(result, "worker"));
}

/* Takes result over. If it cannot be stored, the job comes round again. */
static void report(task *t, cJSON *result, const char *worker)
{
    tw_op op;
    tw_op_init(&op, NULL, REPORTING_MS);
    tw_status rc =
        result ? tw_json_set(&op, result, "worker", tw_json("%s", worker)) : tw_op_nomem(&op);
    if (!rc && (rc = append(&op, t, tw_json("{result:%j}", result))) == TW_ELIMIT)
        rc = append(&op, t, tw_json("{result:%o}", stand_in_for(result, op.message)));
    if (!rc)
        natsMsg_Ack(t->delivery->message, NULL);
    if (rc)
        tw_batch_tell(t->delivery->queue->listener, TW_BATCH_WARNING,
                      "%s: its result was not stored: %s", t->name, op.message);
    else
        tw_batch_tell(t->delivery->queue->listener, TW_BATCH_NOTE, "%s: %s (%s, run %s)", t->name,
                      tw_json_bool(result, "success", false) ? "succeeded" : "failed",
                      tw_json_string(result, "stop_reason", ""),
                      tw_json_string(result, "run_id", "none"));
    cJSON_Delete(result);
}

/* ---- A job comes round again when its worker is dead, but also when only the server was away ----
 */

static void answer_roll_call(natsConnection *connection, natsSubscription *subscription,
                             natsMsg *message, void *user)
{
    (void)subscription, (void)user;
    if (natsMsg_GetReply(message))
        natsConnection_PublishString(connection, natsMsg_GetReply(message), "here");
    natsMsg_Destroy(message);
}

static bool runs_elsewhere(task *t, bool is_likely)
{
    tw_queue *queue = t->delivery->queue;
    tw_op calling;
    natsStatus s;
    tw_op_init(&calling, &t->delivery->op,
               queue->lease_ms < ROLL_CALL_MS ? queue->lease_ms : ROLL_CALL_MS);
    do {
        natsMsg *reply = NULL;
        s = natsConnection_RequestString(&reply, queue->connection, t->roll_call, "", ANSWER_MS);
        natsMsg_Destroy(reply);
    } while (s && is_likely && !tw_op_sleep(&calling, ANSWER_MS / 4));
    return s == NATS_OK;
}

static tw_status run(task *t)
{
    tw_delivery *d = t->delivery;
    natsSubscription *presence = NULL;
    cJSON *job;
    natsConnection_Subscribe(&presence, d->queue->connection, t->roll_call, answer_roll_call, NULL);
    tw_status rc = tw_job_admit(&d->op, d->options, t->message, &job);
    d->attempt.job = job;
    d->attempt.name = t->name;
    d->attempt.before_acting = claim;
    d->attempt.user = t;
    d->attempt.result = rc ? tw_failed_result("error", d->op.message) : NULL;
    if (!rc)
        rc = tw_runner_run(&d->op, d->runner, &d->attempt);
    if (d->attempt.result && tw_json_get(job, "warning"))
        cJSON_AddStringToObject(d->attempt.result, "warning", tw_json_string(job, "warning", ""));
    bool hands_on =
        t->lost || rc == TW_ECANCELLED || (tw_is_outage(rc) && t->deliveries < OUTAGE_DELIVERIES);
    if (d->attempt.committed || !hands_on)
        report(t, d->attempt.result, t->worker);
    else
        cJSON_Delete(d->attempt.result);
    natsSubscription_Destroy(presence);
    if (!d->attempt.committed && hands_on)
        natsMsg_NakWithDelay(d->message, ANSWER_MS, NULL);
    cJSON_Delete(job);
    return rc;
}

/* A job that is neither acknowledged nor refused comes round again after the lease. */
static tw_status handle(task *t, const cJSON *last)
{
    int version = tw_json_int(t->message, "version", 0);
    const char *actor = tw_json_string(last, "acting", "");
    if (tw_json_get(last, "result"))
        natsMsg_Ack(t->delivery->message, NULL);
    else if (runs_elsewhere(t, last || t->deliveries > 1) || tw_op_check(&t->delivery->op))
        return TW_OK;
    else if (last && !tw_json_bool(t->message, "safe_to_retry", false))
        report(t, tw_interrupted_result(tw_json_string(last, "run_id", NULL), actor), actor);
    else if (version != TW_MESSAGE_VERSION)
        report(t,
               tw_failed_result("error", "the job's version is unknown to this worker; upgrade it"),
               t->worker);
    else if (t->deliveries > MAX_DELIVERIES)
        report(t,
               tw_failed_result("error",
                                "the task was handed on too often, and no worker finished it"),
               t->worker);
    else
        return run(t);
    return TW_OK;
}

tw_status tw_delivery_handle(tw_delivery *delivery)
{
    task t = {delivery};
    cJSON *last = NULL;
    tw_status rc = TW_OK;
    if (!read_message(&t)) {
        tw_batch_tell(delivery->queue->listener, TW_BATCH_WARNING,
                      "A message that is no job was dropped.");
        natsMsg_Ack(delivery->message, NULL);
    } else if (!(rc = tw_queue_last(&delivery->op, delivery->queue, t.subject, &last,
                                    &t.sequence))) {
        rc = handle(&t, last);
    }
    cJSON_Delete(last);
    cJSON_Delete(t.message);
    return rc;
}

#endif
