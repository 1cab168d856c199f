#include "base/http.h"

#include <stdlib.h>
#include <string.h>

#include "agent/mcp/channel.h"
#include "base/text/str.h"
#include "base/url.h"

enum { GOODBYE_MS = 500, MAX_REDIRECTS = 5 };

typedef struct {
    tw_mcp_channel channel;
    const cJSON *server;
    tw_http *http;
    char *session_id;
} http_channel;

/* Looks for the reply among server-sent events, since a server may keep the stream open after it.
 */
typedef struct {
    const cJSON *request;
    size_t line_start, searched;
    tw_buf data;
    cJSON *reply;
} event_reader;

static void read_event_line(event_reader *reader, const char *line, size_t size)
{
    size -= size && line[size - 1] == '\r';
    if (size >= 5 && tw_str_starts(line, "data:")) {
        tw_buf_add(&reader->data, line + 5, size - 5);
        tw_buf_putc(&reader->data, '\n');
    } else if (!size) {
        cJSON *message;
        tw_json_parse(&(tw_op){0}, reader->data.data, reader->data.size, &message);
        if (tw_mcp_answers(message, reader->request))
            reader->reply = message;
        else
            cJSON_Delete(message);
        tw_buf_clear(&reader->data);
    }
}

static void restart_reader(event_reader *reader)
{
    tw_buf_clear(&reader->data);
    cJSON_Delete(reader->reply);
    *reader = (event_reader){.request = reader->request};
}

static bool has_reply(void *user, const tw_buf *body)
{
    event_reader *reader = user;
    for (; reader->searched < body->size && !reader->reply; reader->searched++) {
        if (body->data[reader->searched] == '\n') {
            read_event_line(reader, body->data + reader->line_start,
                            reader->searched - reader->line_start);
            reader->line_start = reader->searched + 1;
        }
    }
    return reader->reply != NULL;
}

/* The headers hold credentials, so they go to no other origin. */
static tw_status resolve_redirect(tw_op *op, const char *from, const char *location, char **to)
{
    tw_origin old_origin, new_origin;
    tw_status rc = tw_url_resolve(op, from, location, to);
    if (rc == TW_ENOMEM ||
        (!rc && tw_url_origin(from, &old_origin) && tw_url_origin(*to, &new_origin) &&
         tw_origin_equal(&old_origin, &new_origin)))
        return rc;
    return tw_op_fail(
        op, TW_EIO,
        "the server redirects to another origin, %.200s; if you trust it, give that as its \"url\"",
        location);
}

/* Follows 307 and 308, the redirects that keep a request's method and body. */
static tw_status send_following_redirects(tw_op *op, tw_http *http, tw_http_request request,
                                          tw_http_reply *response)
{
    char *url = NULL;
    tw_status rc;
    for (int count = 0; !(rc = tw_http_send(op, http, &request, response)); count++) {
        const char *location = tw_json_string(response->headers, "location", NULL);
        if (!location || (response->status != 307 && response->status != 308))
            break;
        char *next = NULL;
        rc = count < MAX_REDIRECTS
                 ? resolve_redirect(op, request.url, location, &next)
                 : tw_op_fail(op, TW_EIO, "the server redirects more than %d times", count);
        free(url);
        request.url = url = next;
        tw_http_reply_clear(response);
        if (rc)
            break;
        if (request.user)
            restart_reader(request.user);
    }
    free(url);
    return rc;
}

static tw_status send_request(tw_op *op, http_channel *self, tw_http_request *request,
                              const cJSON *more_headers, tw_http_reply *response)
{
    const cJSON *configured = tw_json_get(self->server, "headers");
    cJSON *headers = tw_json("{Content-Type:'application/json', Mcp-Session-Id:%s,"
                             " Accept:'application/json, text/event-stream'}",
                             self->session_id);
    tw_status rc = headers ? TW_OK : tw_op_nomem(op);
    if (!rc && configured)
        rc = tw_json_merge(op, headers, tw_json("%j", configured));
    if (!rc && more_headers)
        rc = tw_json_merge(op, headers, tw_json("%j", more_headers));
    request->url = tw_json_string(self->server, "url", "");
    request->headers = headers;
    request->max_reply_size = TW_MCP_MAX_MESSAGE_SIZE;
    if (!rc)
        rc = send_following_redirects(op, self->http, *request, response);
    cJSON_Delete(headers);
    return rc;
}

static tw_status read_response(tw_op *op, http_channel *self, const cJSON *request,
                               const tw_http_reply *response, cJSON **reply)
{
    if ((self->channel.expired = response->status == 404 && self->session_id)) {
        tw_str_set(op, &self->session_id, NULL);
        return tw_op_fail(op, TW_EIO, "the server has ended its session");
    }
    const char *session_id = tw_json_string(response->headers, "mcp-session-id", NULL);
    if (session_id && response->status < 300 && tw_str_set(op, &self->session_id, session_id))
        return TW_ENOMEM;
    if (*reply || (!tw_json_get(request, "id") && response->status < 300))
        return TW_OK;
    if (tw_json_parse(op, response->body.data, response->body.size, reply) == TW_ENOMEM)
        return TW_ENOMEM;
    if (tw_mcp_answers(*reply, request) || tw_json_at(*reply, "error.code"))
        return TW_OK;
    bool denied = response->status == 401 || response->status == 403;
    return tw_op_fail(op, TW_EIO, "the server answered with HTTP %d and no MCP reply%s",
                      response->status, denied ? "; give its credentials in \"headers\"" : "");
}

static tw_status exchange(tw_op *op, tw_mcp_channel *channel, const cJSON *message,
                          const cJSON *headers, cJSON **reply)
{
    http_channel *self = (http_channel *)channel;
    event_reader reader = {.request = message};
    tw_http_reply response = {0};
    char *body = tw_json_print(message);
    tw_http_request request = {.body = body,
                               .body_size = body ? strlen(body) : 0,
                               .is_complete = has_reply,
                               .user = &reader};
    tw_status rc = body ? send_request(op, self, &request, headers, &response) : tw_op_nomem(op);
    if (!rc)
        rc = read_response(op, self, message, &response, &reader.reply);
    *reply = rc ? NULL : reader.reply;
    if (rc)
        cJSON_Delete(reader.reply);
    tw_buf_clear(&reader.data);
    tw_http_reply_clear(&response);
    free(body);
    return rc;
}

static void close_channel(tw_mcp_channel *channel)
{
    http_channel *self = (http_channel *)channel;
    if (self->session_id) {
        tw_op leaving;
        tw_http_reply response = {0};
        tw_op_init(&leaving, NULL, GOODBYE_MS);
        send_request(&leaving, self, &(tw_http_request){.method = "DELETE"}, NULL, &response);
        tw_http_reply_clear(&response);
    }
    tw_http_free(self->http);
    free(self->session_id);
    free(self);
}

tw_status tw_mcp_open_http(tw_op *op, const cJSON *server, tw_mcp_channel **out)
{
    http_channel *self = calloc(1, sizeof *self);
    tw_status rc = self ? tw_http_new(op, &self->http) : tw_op_nomem(op);
    *out = NULL;
    if (rc) {
        free(self);
        return rc;
    }
    self->channel = (tw_mcp_channel){.exchange = exchange, .close = close_channel};
    self->server = server;
    *out = &self->channel;
    return TW_OK;
}
