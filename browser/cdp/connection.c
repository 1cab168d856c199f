#include "browser/cdp/connection.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { CALL_TIMEOUT_MS = 30000, PING_AFTER_MS = 1000, HURRIED_MS = 400 };

static void finish(tw_cdp_command *command, tw_command_outcome outcome, const char *error)
{
    command->outcome = outcome;
    snprintf(command->error, sizeof command->error, "%.*s", (int)sizeof command->error - 1, error);
    command->on_done(command);
}

static tw_cdp_command *take_pending(tw_cdp *cdp, int id)
{
    for (tw_cdp_command **link = &cdp->pending; *link; link = &(*link)->next) {
        tw_cdp_command *command = *link;
        if (command->id == id) {
            *link = command->next;
            return command;
        }
    }
    return NULL;
}

/* A NULL session means all. */
static void end_pending(tw_cdp *cdp, const char *session, tw_command_outcome outcome,
                        const char *error)
{
    for (tw_cdp_command **link = &cdp->pending; *link;) {
        tw_cdp_command *command = *link;
        if (session && !tw_str_equal(command->session, session)) {
            link = &command->next;
            continue;
        }
        *link = command->next;
        finish(command, outcome, error);
    }
}

static void take_reply(tw_cdp *cdp, cJSON *message)
{
    enum { SESSION_NOT_FOUND = -32001 };
    tw_cdp_command *command = take_pending(cdp, tw_json_int(message, "id", 0));
    if (!command)
        return;
    const cJSON *error = tw_json_get(message, "error");
    if (!error) {
        command->result = cJSON_DetachItemFromObjectCaseSensitive(message, "result");
        finish(command, TW_COMMAND_ANSWERED, "");
        return;
    }
    char text[sizeof command->error];
    const char *detail = tw_json_string(error, "data", NULL);
    snprintf(text, sizeof text, "%s%s%s", tw_json_string(error, "message", "refused"),
             detail ? ": " : "", detail ? detail : "");
    bool detached = tw_json_int(error, "code", 0) == SESSION_NOT_FOUND;
    finish(command, detached ? TW_COMMAND_DETACHED : TW_COMMAND_REFUSED, text);
}

/* A reply that cannot be read still names its command, which then fails at once. */
static void take_unreadable(tw_cdp *cdp, const char *text, tw_status status, const char *why)
{
    static const char opening[] = "{\"id\":";
    if (!tw_str_starts(text, opening))
        return;
    tw_cdp_command *command = take_pending(cdp, (int)strtol(text + strlen(opening), NULL, 10));
    if (command)
        finish(command, status == TW_ENOMEM ? TW_COMMAND_NOMEM : TW_COMMAND_REFUSED, why);
}

static void on_message(void *user, const char *text, size_t size, bool whole)
{
    tw_cdp *cdp = user;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON *message = NULL;
    tw_status rc =
        whole ? tw_json_parse(&op, text, size, &message)
              : tw_op_fail(&op, TW_ELIMIT, "the browser's reply is too large (the limit is %d MiB)",
                           TW_SOCKET_MAX_MESSAGE >> 20);
    const char *method = tw_json_string(message, "method", NULL);
    pthread_mutex_lock(&cdp->lock);
    cdp->unanswered_since_ms = cdp->pinged_ms = cdp->hurried_ms = 0;
    cdp->heard_ms = tw_now_ms();
    if (rc)
        take_unreadable(cdp, text, rc, op.message);
    else if (method)
        cdp->handlers.on_event(cdp->handlers.user, tw_json_string(message, "sessionId", ""), method,
                               tw_json_get(message, "params"));
    else
        take_reply(cdp, message);
    pthread_mutex_unlock(&cdp->lock);
    cJSON_Delete(message);
}

/* Silence may be one busy page, so only a command that the browser itself answers can tell. */
static int64_t watch_for_hang(tw_cdp *cdp, int64_t now)
{
    if (!cdp->unanswered_since_ms)
        return 0;
    if (now < cdp->unanswered_since_ms + PING_AFTER_MS)
        return cdp->unanswered_since_ms + PING_AFTER_MS;
    if (!cdp->pinged_ms) {
        if (!tw_cdp_send(cdp, NULL, "Browser.getVersion", tw_json("{}"), NULL))
            return now + PING_AFTER_MS;
        cdp->pinged_ms = now;
    }
    cdp->hung = now >= cdp->pinged_ms + cdp->patience_ms;
    return cdp->hung ? -1 : cdp->pinged_ms + cdp->patience_ms;
}

static int64_t on_tick(void *user)
{
    tw_cdp *cdp = user;
    int64_t now = tw_now_ms();
    pthread_mutex_lock(&cdp->lock);
    int64_t due = cdp->handlers.on_tick(cdp->handlers.user, now);
    due = tw_sooner(due, watch_for_hang(cdp, now));
    pthread_mutex_unlock(&cdp->lock);
    return due;
}

static void on_closed(void *user)
{
    tw_cdp *cdp = user;
    pthread_mutex_lock(&cdp->lock);
    cdp->connected = false;
    end_pending(cdp, NULL, TW_COMMAND_LOST,
                cdp->hung ? "the browser stopped answering" : "the browser was lost");
    cdp->handlers.on_lost(cdp->handlers.user);
    pthread_mutex_unlock(&cdp->lock);
}

void tw_cdp_init(tw_cdp *cdp, const tw_cdp_handlers *handlers, int64_t patience_ms)
{
    *cdp = (tw_cdp){.handlers = *handlers, .patience_ms = patience_ms};
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&cdp->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

tw_status tw_cdp_connect(tw_op *op, tw_cdp *cdp, const char *url)
{
    const tw_socket_handlers handlers = {on_message, on_tick, on_closed, cdp};
    /* Set first: the socket may close, and clear it, before it is handed over. */
    pthread_mutex_lock(&cdp->lock);
    cdp->connected = true;
    cdp->hung = false;
    cdp->unanswered_since_ms = cdp->pinged_ms = 0;
    pthread_mutex_unlock(&cdp->lock);

    tw_socket *socket;
    tw_status rc = tw_socket_open(op, url, &handlers, &socket);
    pthread_mutex_lock(&cdp->lock);
    cdp->socket = socket;
    if (rc)
        cdp->connected = false;
    pthread_mutex_unlock(&cdp->lock);
    return rc;
}

void tw_cdp_disconnect(tw_cdp *cdp)
{
    pthread_mutex_lock(&cdp->lock);
    tw_socket *socket = cdp->socket;
    cdp->socket = NULL;
    pthread_mutex_unlock(&cdp->lock);
    tw_socket_close(socket);
    if (socket)
        on_closed(cdp);
}

void tw_cdp_destroy(tw_cdp *cdp)
{
    tw_cdp_disconnect(cdp);
    pthread_mutex_destroy(&cdp->lock);
}

static void write_command(tw_buf *out, int id, const char *session, const char *method,
                          const cJSON *params)
{
    tw_buf_printf(out, "{\"id\":%d,\"method\":", id);
    tw_json_write_string(out, method);
    if (session) {
        tw_buf_puts(out, ",\"sessionId\":");
        tw_json_write_string(out, session);
    }
    tw_buf_puts(out, ",\"params\":");
    tw_json_write(out, params);
    tw_buf_putc(out, '}');
}

bool tw_cdp_send(tw_cdp *cdp, const char *session, const char *method, cJSON *params,
                 tw_cdp_command *command)
{
    pthread_mutex_lock(&cdp->lock);
    int id = cdp->last_id = cdp->last_id % (INT_MAX - 1) + 1;
    tw_buf text = {0};
    write_command(&text, id, session, method, params);

    tw_command_outcome outcome = TW_COMMAND_PENDING;
    const char *error = "";
    if (!cdp->connected || !cdp->socket)
        outcome = TW_COMMAND_LOST, error = "the browser was lost";
    else if (text.size >= TW_SOCKET_MAX_MESSAGE)
        outcome = TW_COMMAND_REFUSED, error = "the command is too large to send to the browser";
    else if (!params || text.failed || !tw_socket_send(cdp->socket, text.data, text.size))
        outcome = TW_COMMAND_NOMEM, error = "out of memory";
    else if (!cdp->unanswered_since_ms)
        cdp->unanswered_since_ms = tw_now_ms();

    if (command && outcome) {
        finish(command, outcome, error);
    } else if (command) {
        command->id = id;
        snprintf(command->session, sizeof command->session, "%s", session ? session : "");
        command->next = cdp->pending;
        cdp->pending = command;
    }
    pthread_mutex_unlock(&cdp->lock);
    tw_buf_clear(&text);
    cJSON_Delete(params);
    return !outcome;
}

void tw_cdp_forget(tw_cdp *cdp, tw_cdp_command *command)
{
    pthread_mutex_lock(&cdp->lock);
    if (!command->outcome)
        take_pending(cdp, command->id);
    pthread_mutex_unlock(&cdp->lock);
}

void tw_cdp_expect(tw_cdp *cdp)
{
    pthread_mutex_lock(&cdp->lock);
    if (!cdp->unanswered_since_ms && tw_now_ms() > cdp->heard_ms + PING_AFTER_MS)
        tw_cdp_send(cdp, NULL, "Browser.getVersion", tw_json("{}"), NULL);
    pthread_mutex_unlock(&cdp->lock);
}

void tw_cdp_hurry(tw_cdp *cdp)
{
    pthread_mutex_lock(&cdp->lock);
    if (!cdp->hurried_ms && tw_cdp_send(cdp, NULL, "Browser.getVersion", tw_json("{}"), NULL))
        cdp->hurried_ms = tw_now_ms();
    pthread_mutex_unlock(&cdp->lock);
}

int tw_cdp_closing_ms(tw_cdp *cdp, int usual_ms)
{
    pthread_mutex_lock(&cdp->lock);
    int64_t left = cdp->hurried_ms ? cdp->hurried_ms + HURRIED_MS - tw_now_ms() : usual_ms;
    pthread_mutex_unlock(&cdp->lock);
    return left < 1 ? 1 : left < usual_ms ? (int)left : usual_ms;
}

void tw_cdp_end_session(tw_cdp *cdp, const char *session)
{
    pthread_mutex_lock(&cdp->lock);
    end_pending(cdp, session, TW_COMMAND_DETACHED, "the frame is gone");
    pthread_mutex_unlock(&cdp->lock);
}

typedef struct {
    tw_cdp_command command;
    pthread_cond_t done;
} blocking_call;

static void wake_caller(tw_cdp_command *command)
{
    pthread_cond_signal(&((blocking_call *)command)->done);
}

static tw_status status_of(tw_op *op, const tw_cdp_command *command, const char *method)
{
    switch (command->outcome) {
    case TW_COMMAND_ANSWERED:
        return TW_OK;
    case TW_COMMAND_NOMEM:
        return tw_op_nomem(op);
    case TW_COMMAND_LOST:
        return tw_op_fail(op, TW_EBROWSER, "%s", command->error);
    case TW_COMMAND_PENDING: {
        tw_status rc = tw_op_check(op);
        return rc ? rc : tw_op_fail(op, TW_EFAILED, "the browser did not answer %s", method);
    }
    default:
        return tw_op_fail(op, TW_EFAILED, "%s", command->error);
    }
}

tw_status tw_cdp_call(tw_op *op, tw_cdp *cdp, const char *session, const char *method,
                      cJSON *params, cJSON **result)
{
    blocking_call call = {.command.on_done = wake_caller};
    tw_cond_init(&call.done);
    tw_op limited;
    tw_op_init(&limited, op, CALL_TIMEOUT_MS + cdp->patience_ms);
    pthread_mutex_lock(&cdp->lock);
    tw_cdp_send(cdp, session, method, params, &call.command);
    while (!call.command.outcome && !tw_op_wait(&limited, &call.done, &cdp->lock))
        continue;
    tw_cdp_forget(cdp, &call.command);
    pthread_mutex_unlock(&cdp->lock);
    pthread_cond_destroy(&call.done);
    if (result)
        *result = call.command.result;
    else
        cJSON_Delete(call.command.result);
    return status_of(op, &call.command, method);
}
