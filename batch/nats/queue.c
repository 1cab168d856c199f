#include "batch/nats/nats.h"

#ifdef TW_HAVE_NATS

#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "batch/nats/queue.h"

enum { RETRY_MS = 200, ANSWER_MS = 3000, HEADER_ROOM = 512 };

tw_status tw_queue_recover(tw_op *op, tw_queue *queue, natsStatus status, jsErrCode code)
{
    const char *reason = NULL;
    if (natsConnection_IsClosed(queue->connection)) {
        natsConnection_GetLastError(queue->connection, &reason);
        return tw_op_fail(op, TW_EBROWSER, "NATS closed the connection: %s", reason ? reason : "");
    }
    if (code && code != JSClusterNotAvailErr && code != JSStreamOfflineErr)
        return tw_op_fail(
            op, TW_EBROWSER,
            "NATS refused with JetStream error %d%s%s; check that its streams exist and have room",
            code, status ? ": " : "", status ? tw_nats_reason(status) : "");
    return status == NATS_NO_MEMORY ? tw_op_nomem(op) : tw_op_sleep(op, RETRY_MS);
}

static tw_status publish(tw_op *op, tw_queue *queue, const char *subject, const cJSON *message,
                         jsPubOptions *options, uint64_t *sequence)
{
    char *text = tw_json_print(message);
    int64_t room = natsConnection_GetMaxPayload(queue->connection) - HEADER_ROOM;
    tw_status rc = text ? TW_OK : tw_op_nomem(op);
    if (!rc && room > 0 && (int64_t)strlen(text) > room)
        rc = tw_op_fail(op, TW_ELIMIT, "%zu bytes are more than the NATS server's max_payload",
                        strlen(text));
    options->MaxWait = ANSWER_MS;
    for (bool stored = false; !rc && !stored;) {
        jsPubAck *ack = NULL;
        jsErrCode code = 0;
        natsStatus s =
            js_Publish(&ack, queue->js, subject, text, (int)strlen(text), options, &code);
        if ((stored = !s))
            *sequence = ack->Sequence;
        else if (code == JSStreamWrongLastSequenceErr)
            rc = tw_op_fail(op, TW_EBLOCKED, "another worker has this task");
        else
            rc = tw_queue_recover(op, queue, s, code);
        jsPubAck_Destroy(ack);
    }
    free(text);
    return rc;
}

tw_status tw_queue_submit(tw_op *op, tw_queue *queue, const char *subject, const char *id,
                          const cJSON *job)
{
    uint64_t sequence;
    return publish(op, queue, subject, job, &(jsPubOptions){.MsgId = id}, &sequence);
}

tw_status tw_queue_append(tw_op *op, tw_queue *queue, const char *subject, const cJSON *entry,
                          uint64_t *sequence)
{
    jsPubOptions options = {.ExpectLastSubjectSeq = *sequence, .ExpectNoMessage = !*sequence};
    tw_status rc = publish(op, queue, subject, entry, &options, sequence);
    if (rc != TW_EBLOCKED)
        return rc;
    /* An earlier try may have been stored, and only its answer lost. */
    cJSON *last = NULL;
    uint64_t found = 0;
    if (!(rc = tw_queue_last(op, queue, subject, &last, &found)) &&
        cJSON_Compare(last, entry, true))
        *sequence = found;
    else if (!rc)
        rc = tw_op_fail(op, TW_EBLOCKED, "another worker has this task");
    cJSON_Delete(last);
    return rc;
}

/* An entry that is not JSON reads as an empty one. */
static tw_status decode(tw_op *op, const cJSON *message, cJSON **entry, uint64_t *sequence)
{
    tw_buf text = {0};
    tw_base64_decode(&text, tw_json_string(message, "data", ""));
    tw_status rc = tw_buf_check(op, &text);
    if (!rc && (rc = tw_json_parse(op, tw_buf_text(&text), text.size, entry)) && rc != TW_ENOMEM)
        rc = (*entry = tw_json("{}")) ? TW_OK : tw_op_nomem(op);
    *sequence = (uint64_t)tw_json_int64(message, "seq", 0);
    tw_buf_clear(&text);
    return rc;
}

/* Asks the stream itself, so a restart of the server leaves no reader's state to rebuild. */
static tw_status get(tw_op *op, tw_queue *queue, cJSON *query, cJSON **entry, uint64_t *sequence)
{
    char *text = query ? tw_json_print(query) : NULL;
    tw_status rc = text ? TW_OK : tw_op_nomem(op);
    *entry = NULL;
    for (bool answered = false; !rc && !answered;) {
        natsMsg *reply = NULL;
        cJSON *answer = NULL;
        natsStatus s = natsConnection_IsReconnecting(queue->connection)
                           ? NATS_CONNECTION_DISCONNECTED
                           : natsConnection_RequestString(&reply, queue->connection,
                                                          "$JS.API.STREAM.MSG.GET." TW_TASKS_STREAM,
                                                          text, ANSWER_MS);
        if (!s)
            rc = tw_json_parse(op, natsMsg_GetData(reply), (size_t)natsMsg_GetDataLength(reply),
                               &answer);
        jsErrCode code = (jsErrCode)tw_json_int(tw_json_get(answer, "error"), "err_code", 0);
        answered = tw_json_get(answer, "message") || code == JSNoMessageFoundErr;
        if (tw_json_get(answer, "message"))
            rc = decode(op, tw_json_get(answer, "message"), entry, sequence);
        else if (!rc && !answered)
            rc = tw_queue_recover(op, queue, s, code);
        cJSON_Delete(answer);
        natsMsg_Destroy(reply);
    }
    cJSON_Delete(query);
    free(text);
    return rc;
}

tw_status tw_queue_last(tw_op *op, tw_queue *queue, const char *subject, cJSON **entry,
                        uint64_t *sequence)
{
    return get(op, queue, tw_json("{last_by_subj:%s}", subject), entry, sequence);
}

tw_status tw_queue_next(tw_op *op, tw_queue *queue, const char *subject, cJSON **entry,
                        uint64_t *sequence)
{
    return get(op, queue, tw_json("{seq:%l, next_by_subj:%s}", (int64_t)*sequence + 1, subject),
               entry, sequence);
}

#endif
