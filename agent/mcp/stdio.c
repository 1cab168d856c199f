#include <stdlib.h>
#include <string.h>

#include "agent/mcp/channel.h"
#include "base/system/lines.h"
#include "base/system/process.h"
#include "base/text/str.h"

enum { EXIT_WAIT_MS = 500 };

typedef struct {
    tw_mcp_channel channel;
    tw_process *process;
    int requests;
    tw_lines replies, log;
    tw_buf last_words; /* its last line on standard error, for when it dies */
} stdio_channel;

static tw_status send_message(tw_op *op, stdio_channel *self, const cJSON *message)
{
    tw_buf line = {0};
    tw_json_write(&line, message);
    tw_buf_putc(&line, '\n');
    tw_status rc = message ? tw_buf_check(op, &line) : tw_op_nomem(op);
    if (!rc)
        rc = tw_write_all(op, self->requests, line.data, line.size);
    tw_buf_clear(&line);
    return rc;
}

static void drain_log(stdio_channel *self)
{
    tw_buf line = {0};
    if (tw_lines_fill(&(tw_op){0}, &self->log)) {
        tw_buf_clear(&self->log.pending);
        self->log.searched = 0;
    }
    while (tw_lines_take(&self->log, &line)) {
        if (!tw_str_blank(line.data)) {
            tw_buf_clear(&self->last_words);
            tw_buf_puts(&self->last_words, line.data);
        }
    }
    tw_buf_clear(&line);
}

static tw_status next_line(tw_op *op, stdio_channel *self, tw_buf *line)
{
    while (!tw_lines_take(&self->replies, line)) {
        if (self->replies.ended && self->log.ended)
            return tw_op_fail(op, TW_EIO, "the server has exited%s%.300s",
                              self->last_words.size ? ": " : "", tw_buf_text(&self->last_words));
        struct pollfd fds[] = {{self->replies.ended ? -1 : self->replies.fd, POLLIN, 0},
                               {self->log.ended ? -1 : self->log.fd, POLLIN, 0}};
        tw_status rc = tw_op_poll(op, fds, TW_COUNT(fds));
        if (!rc && fds[1].revents)
            drain_log(self);
        if (rc || (fds[0].revents && (rc = tw_lines_fill(op, &self->replies))))
            return rc;
    }
    return tw_buf_check(op, line);
}

/* We offer a server nothing but an answer to its ping. */
static tw_status answer_server(tw_op *op, stdio_channel *self, const cJSON *message)
{
    const cJSON *id = tw_json_get(message, "id");
    if (!id || !tw_json_get(message, "method"))
        return TW_OK;
    cJSON *answer =
        tw_json_is(message, "method", "ping")
            ? tw_json("{jsonrpc:'2.0', id:%j, result:{}}", id)
            : tw_json("{jsonrpc:'2.0', id:%j, error:{code:%d, message:'not supported'}}", id,
                      TW_RPC_NO_SUCH_METHOD);
    tw_status rc = send_message(op, self, answer);
    cJSON_Delete(answer);
    return rc;
}

static tw_status exchange(tw_op *op, tw_mcp_channel *channel, const cJSON *request,
                          const cJSON *headers, cJSON **reply)
{
    (void)headers;
    stdio_channel *self = (stdio_channel *)channel;
    tw_buf line = {0};
    bool expects_reply = tw_json_get(request, "id") != NULL;
    tw_status rc = send_message(op, self, request);
    if (rc == TW_EIO && expects_reply)
        rc = TW_OK; /* reading on finds out why it is gone */
    *reply = NULL;
    while (!rc && expects_reply && !*reply && !(rc = next_line(op, self, &line))) {
        cJSON *message;
        /* Many servers print a banner among their messages. */
        if (tw_json_parse(op, line.data, line.size, &message) == TW_ENOMEM)
            rc = TW_ENOMEM;
        if (tw_mcp_answers(message, request)) {
            *reply = message;
        } else if (message) {
            rc = answer_server(op, self, message);
            cJSON_Delete(message);
        }
    }
    tw_buf_clear(&line);
    return rc;
}

static void close_channel(tw_mcp_channel *channel)
{
    stdio_channel *self = (stdio_channel *)channel;
    tw_op leaving;
    tw_op_init(&leaving, NULL, EXIT_WAIT_MS);
    tw_close(&self->requests);
    if (self->process)
        tw_process_wait(&leaving, self->process, NULL);
    tw_process_free(self->process);
    tw_close(&self->replies.fd);
    tw_close(&self->log.fd);
    tw_buf_clear(&self->replies.pending);
    tw_buf_clear(&self->log.pending);
    tw_buf_clear(&self->last_words);
    free(self);
}

static tw_status add_variable(tw_op *op, cJSON *entries, const char *name, const char *value)
{
    char *entry = tw_format("%s=%s", name, value);
    tw_status rc = tw_json_push(op, entries, cJSON_CreateString(entry));
    free(entry);
    return rc;
}

/* A server gets what a program needs to run and what its entry gives it, but none of our keys. */
static tw_status list_environment(tw_op *op, const cJSON *given, cJSON *entries)
{
    static const char *const inherited[] = {"HOME",  "LANG", "LOGNAME", "PATH",
                                            "SHELL", "TERM", "TMPDIR",  "USER"};
    tw_status rc = TW_OK;
    for (size_t i = 0; i < TW_COUNT(inherited) && !rc; i++)
        if (getenv(inherited[i]) && !tw_json_get(given, inherited[i]))
            rc = add_variable(op, entries, inherited[i], getenv(inherited[i]));
    for (const cJSON *item = given ? given->child : NULL; item && !rc; item = item->next)
        rc = add_variable(op, entries, item->string, item->valuestring);
    return rc;
}

/* The strings of an array, after `first` if there is one, ending with NULL. */
static const char **as_vector(const char *first, const cJSON *strings)
{
    const char **vector = calloc((size_t)cJSON_GetArraySize(strings) + 2, sizeof *vector),
               **next = vector;
    const cJSON *item;
    if (!vector)
        return NULL;
    if (first)
        *next++ = first;
    cJSON_ArrayForEach(item, strings)
        *next++ = item->valuestring;
    return vector;
}

static tw_status start_server(tw_op *op, stdio_channel *self, const cJSON *server,
                              const int ends[3])
{
    cJSON *entries = cJSON_CreateArray();
    tw_status rc =
        entries ? list_environment(op, tw_json_get(server, "env"), entries) : tw_op_nomem(op);
    const char **argv =
        as_vector(tw_json_string(server, "command", ""), tw_json_get(server, "args"));
    const char **environment = as_vector(NULL, entries);
    const tw_process_options options = {.argv = argv,
                                        .extra_env = environment,
                                        .clean_env = true,
                                        .folder = tw_json_string(server, "cwd", NULL),
                                        .fds = {ends[0], ends[1], ends[2]}};
    if (!rc)
        rc = argv && environment ? tw_process_start(op, &options, &self->process) : tw_op_nomem(op);
    free(environment);
    free(argv);
    cJSON_Delete(entries);
    return rc;
}

tw_status tw_mcp_open_stdio(tw_op *op, const cJSON *server, tw_mcp_channel **out)
{
    int in[2] = {-1, -1}, replies[2] = {-1, -1}, log[2] = {-1, -1};
    stdio_channel *self = calloc(1, sizeof *self);
    *out = NULL;
    if (!self)
        return tw_op_nomem(op);
    tw_status rc;
    if (!(rc = tw_pipe(op, in)) && !(rc = tw_pipe(op, replies)) && !(rc = tw_pipe(op, log)))
        rc = start_server(op, self, server, (int[]){in[0], replies[1], log[1]});
    tw_close(&in[0]);
    tw_close(&replies[1]);
    tw_close(&log[1]);
    self->channel = (tw_mcp_channel){.exchange = exchange, .close = close_channel};
    self->requests = in[1];
    self->replies = (tw_lines){.fd = replies[0], .max_size = TW_MCP_MAX_MESSAGE_SIZE};
    self->log = (tw_lines){.fd = log[0], .max_size = 1 << 16};
    if (rc)
        close_channel(&self->channel);
    else
        *out = &self->channel;
    return rc;
}
