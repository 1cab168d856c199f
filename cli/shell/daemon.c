/* One thread takes the requests, so that `stop`, `list` and Ctrl-C get through while the other runs
 * calls, one at a time and in order. */
#include "cli/shell/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/process.h"
#include "cli/shell/reply.h"
#include "cli/shell/sockets.h"

enum {
    LOOK_EVERY_MS = 200,
    TALK_LIMIT_MS = 10000,
    APPROVAL_LIMIT_MS = 600000,
    MOST_INHERITED = 4096
};

typedef struct client {
    struct client *next;
    tw_lines connection;
    cJSON *request;
} client;

typedef struct {
    tw_op *op;
    const tw_daemon_options *options;
    int listener;
    ino_t socket_id;
    tw_driver *driver;
    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    client *waiting, *running;
    tw_op running_op;
    char *url; /* after the last call, masked */
    int64_t used_ms;
    bool has_worked, closing;
} session;

/* Takes reply over, and frees the client. */
static void dismiss(client *asker, cJSON *reply)
{
    tw_op op;
    tw_op_init(&op, NULL, TALK_LIMIT_MS);
    tw_message_send(&op, asker->connection.fd, reply);
    tw_connection_close(&asker->connection);
    cJSON_Delete(asker->request);
    free(asker);
}

static cJSON *failure(tw_status status, const char *message)
{
    return tw_json("{failed:true, status:%d, error:%s}", status, message);
}

static tw_status ask_for_approval(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    client *asker = user;
    cJSON *reply = NULL;
    tw_op limited;
    tw_op_init(&limited, op, APPROVAL_LIMIT_MS);
    tw_status rc = tw_message_send(&limited, asker->connection.fd, tw_json("{approve:%s}", json));
    if (!rc && !(rc = tw_message_receive(&limited, &asker->connection, &reply)))
        rc = tw_answer_set(answer, tw_json_string(reply, "answer", ""));
    cJSON_Delete(reply);
    return tw_op_adopt(op, &limited, rc);
}

static tw_status check_settings(tw_op *op, const tw_daemon_options *options, const cJSON *given)
{
    const cJSON *setting;
    cJSON_ArrayForEach(setting, given)
        if (!cJSON_Compare(setting, tw_json_get(options->settings, setting->string), true))
            return tw_op_fail(
                op, TW_EUSAGE,
                "--%s differs from what the session \"%s\" started with, and a session "
                "keeps its options. Leave it out, use another --session, or first run: "
                "tabwright browser stop --session %s",
                setting->string, options->name, options->name);
    return TW_OK;
}

static cJSON *run_call(session *self, client *asker)
{
    tw_op *op = &self->running_op;
    tw_status rc = check_settings(op, self->options, tw_json_get(asker->request, "settings"));
    if (rc)
        return failure(rc, op->message);
    bool can_ask = tw_json_bool(asker->request, "interactive", false);
    tw_session_set_hook(tw_driver_session(self->driver), TW_HOOK_APPROVAL,
                        can_ask ? ask_for_approval : NULL, asker);
    return tw_shell_call(op, self->driver, asker->request);
}

static char *current_url(tw_session *driven)
{
    tw_buf url = {0}, masked = {0};
    tw_context *context;
    if (tw_session_started_page(driven) && !tw_session_context(&(tw_op){0}, driven, &context))
        tw_context_url(context, &url);
    tw_session_mask(driven, tw_buf_text(&url), &masked);
    tw_buf_clear(&url);
    return tw_buf_take(&masked);
}

static bool has_socket(const session *self)
{
    struct stat info;
    return fstatat(self->options->folder, self->options->name, &info, 0) == 0 &&
           info.st_ino == self->socket_id;
}

/* With the lock held. From here on, a command starts a new session. */
static void begin_closing(session *self)
{
    if (!self->closing && has_socket(self))
        unlinkat(self->options->folder, self->options->name, 0);
    self->closing = true;
    tw_op_cancel(&self->running_op);
    pthread_cond_signal(&self->changed);
}

static void *run_calls(void *user)
{
    session *self = user;
    pthread_mutex_lock(&self->lock);
    while (!self->closing) {
        client *asker = self->running = self->waiting;
        if (!asker) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        self->waiting = asker->next;
        tw_op_init(&self->running_op, self->op, 0);
        pthread_mutex_unlock(&self->lock);
        cJSON *reply = run_call(self, asker);
        char *url = current_url(tw_driver_session(self->driver));
        pthread_mutex_lock(&self->lock);
        free(self->url);
        self->url = url;
        self->running = NULL;
        self->used_ms = tw_now_ms();
        /* A first command that could not run leaves no session, so that it can be corrected. */
        if (!(self->has_worked |= !tw_json_get(reply, "status")) && !self->waiting)
            begin_closing(self);
        pthread_mutex_unlock(&self->lock);
        dismiss(asker, reply);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

/* NULL if nobody is there, or nothing was asked. */
static client *accept_client(const session *self)
{
    int fd = tw_tcp_accept(self->listener);
    client *asker = fd < 0 ? NULL : calloc(1, sizeof *asker);
    if (!asker) {
        tw_close(&fd);
        return NULL;
    }
    tw_op op;
    tw_op_init(&op, self->op, TALK_LIMIT_MS);
    asker->connection = tw_connection_of(fd);
    tw_status rc = tw_message_receive(&op, &asker->connection, &asker->request);
    if (rc)
        dismiss(asker, failure(rc, op.message));
    return rc ? NULL : asker;
}

static cJSON *describe(session *self)
{
    return tw_json("{json:{name:%s, pid:%d, run_id:%s, url:%s, busy:%b}}", self->options->name,
                   (int)getpid(), tw_session_run_id(tw_driver_session(self->driver)),
                   self->url ? self->url : "", self->running != NULL);
}

/* With the lock held. */
static bool is_over(session *self)
{
    bool is_idle =
        !self->running && !self->waiting && tw_now_ms() - self->used_ms > self->options->idle_ms;
    return self->closing || is_idle || tw_op_check(self->op) || !has_socket(self);
}

/* Returns the client that asked to stop, or NULL. */
static client *take_requests(session *self)
{
    client *stopper = NULL;
    for (bool over = false; !over;) {
        bool has_client = poll(&(struct pollfd){self->listener, POLLIN, 0}, 1, LOOK_EVERY_MS) > 0;
        client *asker = has_client ? accept_client(self) : NULL, **last = &self->waiting;
        pthread_mutex_lock(&self->lock);
        if (self->running &&
            poll(&(struct pollfd){self->running->connection.fd, POLLHUP, 0}, 1, 0) > 0)
            tw_op_cancel(&self->running_op);
        for (client *each; (each = *last);) {
            if (poll(&(struct pollfd){each->connection.fd, POLLHUP, 0}, 1, 0) > 0) {
                *last = each->next;
                dismiss(each, NULL);
            } else {
                last = &each->next;
            }
        }
        if (asker && tw_json_get(asker->request, "stop"))
            stopper = asker;
        else if (asker && tw_json_get(asker->request, "describe"))
            dismiss(asker, describe(self));
        else if ((*last = asker))
            pthread_cond_signal(&self->changed);
        if ((over = stopper || is_over(self)))
            begin_closing(self);
        pthread_mutex_unlock(&self->lock);
    }
    return stopper;
}

/* Saves what the session has to save, and closes the browser. Returns the reply to `stop`. */
static cJSON *finish(session *self)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    tw_status rc = tw_driver_end(&op, self->driver);
    cJSON *reply = rc ? failure(rc, op.message) : tw_shell_stopped(self->driver);
    tw_driver_free(self->driver);
    return reply;
}

static void serve(session *self)
{
    const tw_daemon_options *options = self->options;
    pthread_t worker;
    tw_status rc =
        tw_driver_new(self->op, options->config, options->flows, NULL, NULL, &self->driver);
    if (rc || (rc = tw_thread_start(self->op, &worker, run_calls, self))) {
        cJSON *reply = failure(rc, self->op->message);
        tw_op_poll(&(tw_op){.deadline_ms = tw_now_ms() + TALK_LIMIT_MS},
                   &(struct pollfd){self->listener, POLLIN, 0}, 1);
        begin_closing(self);
        for (client *asker; (asker = accept_client(self));)
            dismiss(asker, tw_json("%j", reply));
        cJSON_Delete(reply);
        tw_driver_free(self->driver);
        return;
    }
    client *stopper = take_requests(self);
    tw_close(&self->listener);
    pthread_join(worker, NULL);
    for (client *asker; (asker = self->waiting);) {
        self->waiting = asker->next;
        dismiss(asker, failure(TW_EFAILED, "the session ended before this command's turn"));
    }
    cJSON *reply = finish(self);
    if (stopper)
        dismiss(stopper, reply);
    else
        cJSON_Delete(reply);
    free(self->url);
}

/* Whoever waits for the first command's output to end must not be kept waiting by us. */
static void leave_terminal(const session *self)
{
    setsid();
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < MOST_INHERITED; fd++)
        if (fd != nothing && fd != self->listener && fd != self->options->folder)
            fd <= STDERR_FILENO ? dup2(nothing, fd) : close(fd);
    if (nothing > STDERR_FILENO)
        close(nothing);
}

tw_status tw_daemon_start(tw_op *op, const tw_daemon_options *options)
{
    session self = {.op = op,
                    .options = options,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .used_ms = tw_now_ms()};
    struct stat info = {0};
    tw_status rc = tw_sessions_listen(op, options->folder, options->name, &self.listener);
    if (rc)
        return rc;
    fstatat(options->folder, options->name, &info, 0);
    self.socket_id = info.st_ino;
    pid_t child = fork();
    if (child == 0) {
        leave_terminal(&self);
        serve(&self);
        _exit(0);
    }
    if (child < 0)
        rc = tw_op_fail(op, TW_EIO, "cannot start the session: %s", tw_errno_text(errno));
    tw_close(&self.listener);
    return rc;
}
