/* MCP's streamable HTTP. A client's browser hangs on its session, so only the revisions that have
 * sessions are served; a newer client falls back to them.
 *
 * One thread serves the connections, each peer runs its calls on another, and the caller's ends the
 * sessions that are over. */
#include <errno.h>
#include <libwebsockets.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/url.h"
#include "browser/cdp/socket.h"
#include "cli/command.h"
#include "cli/mcp/peer.h"
#include "cli/mcp/token.h"
#include "tools/session.h"

enum {
    MAX_CLIENTS = 32,
    MAX_CONNECTIONS = 256,
    MAX_HEADER_SIZE = 1024,
    PIECE_SIZE = 32 << 10,
    SESSION_DIGITS = 32,
    IDLE_MS = 3600000,
    LOOK_EVERY_MS = 100,
    KEEP_ALIVE_MS = 15000
};

typedef struct server server;

typedef struct client {
    struct client *next;
    server *server;
    char id[SESSION_DIGITS + 1];
    tw_op op;
    tw_peer *peer;
    int64_t used_ms;
    bool is_over;
} client;

/* One HTTP request and its response, after which the connection closes. */
typedef struct exchange {
    struct exchange *next;
    struct lws *link;
    tw_buf body;
    char session[MAX_HEADER_SIZE];
    cJSON *id;  /* of the JSON-RPC request whose messages it streams, or NULL */
    int status; /* 0 until there is a response */
    bool has_head, is_whole;
    tw_buf out;
    size_t written;
} exchange;

struct server {
    tw_op *op;
    const tw_mcp_options *options;
    char *token;
    int port;
    pthread_mutex_t lock; /* for what follows; never held while a peer is called */
    pthread_cond_t changed;
    bool started, stopping;
    struct lws_context *context;
    client *clients;
    exchange *exchanges;
};

/* ---- Responses ---- */

/* Takes body over, which may be NULL. */
static void respond(server *self, exchange *ex, int status, cJSON *body)
{
    pthread_mutex_lock(&self->lock);
    if (body)
        tw_json_write(&ex->out, body);
    ex->status = status;
    ex->is_whole = true;
    pthread_mutex_unlock(&self->lock);
    cJSON_Delete(body);
    lws_callback_on_writable(ex->link);
}

static void refuse(server *self, exchange *ex, int status, const char *why)
{
    respond(self, ex, status, tw_rpc_error(NULL, TW_RPC_INVALID_REQUEST, why, NULL));
}

static void stream_message(void *user, const cJSON *id, const cJSON *message, bool is_last)
{
    client *owner = user;
    server *self = owner->server;
    pthread_mutex_lock(&self->lock);
    for (exchange *ex = self->exchanges; ex; ex = ex->next) {
        if (ex->is_whole || !tw_str_equal(ex->session, owner->id) ||
            !cJSON_Compare(ex->id, id, true))
            continue;
        if (message) {
            tw_buf_puts(&ex->out, "event: message\ndata: ");
            tw_json_write(&ex->out, message);
            tw_buf_puts(&ex->out, "\n\n");
        }
        ex->is_whole = is_last;
    }
    if (self->context)
        lws_cancel_service(self->context);
    pthread_mutex_unlock(&self->lock);
}

static int write_head(exchange *ex)
{
    const char *const headers[][2] = {
        {"content-type:", ex->id         ? "text/event-stream"
                          : ex->out.size ? "application/json"
                                         : NULL},
        {"mcp-session-id:", ex->id ? ex->session : NULL},
        {"www-authenticate:", ex->status == HTTP_STATUS_UNAUTHORIZED ? "Bearer" : NULL},
        {"allow:", ex->status == HTTP_STATUS_METHOD_NOT_ALLOWED ? "POST, DELETE" : NULL},
        {"cache-control:", "no-store"},
        {"connection:", "close"},
    };
    unsigned char bytes[LWS_PRE + 2048], *start = bytes + LWS_PRE, *at = start,
                                         *end = bytes + sizeof bytes;
    int failed = lws_add_http_header_status(ex->link, (unsigned)ex->status, &at, end) ||
                 (!ex->id && lws_add_http_header_content_length(ex->link, ex->out.size, &at, end));
    for (size_t i = 0; i < TW_COUNT(headers) && !failed; i++)
        failed = headers[i][1] &&
                 lws_add_http_header_by_name(ex->link, (const unsigned char *)headers[i][0],
                                             (const unsigned char *)headers[i][1],
                                             (int)strlen(headers[i][1]), &at, end);
    ex->has_head = true;
    return failed || lws_finalize_write_http_header(ex->link, start, &at, end) ? -1 : 0;
}

/* With the lock held. One write at a time, as libwebsockets asks. -1 closes the connection. */
static int write_some(exchange *ex)
{
    unsigned char piece[LWS_PRE + PIECE_SIZE];
    size_t left = ex->out.size - ex->written, size = left < PIECE_SIZE ? left : PIECE_SIZE;
    if (ex->out.failed)
        return -1;
    if (ex->has_head && !size)
        return ex->is_whole ? -1 : 0;
    lws_callback_on_writable(ex->link);
    if (!ex->has_head)
        return write_head(ex);
    memcpy(piece + LWS_PRE, ex->out.data + ex->written, size);
    ex->written += size;
    return lws_write(ex->link, piece + LWS_PRE, size, LWS_WRITE_HTTP) < 0 ? -1 : 0;
}

/* ---- Sessions ---- */

/* Counts as a use, so the client stays until this thread has done with it. */
static client *find_client(server *self, const char *id)
{
    pthread_mutex_lock(&self->lock);
    client *found = self->clients;
    while (found && (found->is_over || !tw_str_equal(found->id, id)))
        found = found->next;
    if (found)
        found->used_ms = tw_now_ms();
    pthread_mutex_unlock(&self->lock);
    return found;
}

static client *add_client(server *self, exchange *ex)
{
    int count = 0;
    pthread_mutex_lock(&self->lock);
    for (const client *each = self->clients; each; each = each->next)
        count++;
    pthread_mutex_unlock(&self->lock);
    client *added = count < MAX_CLIENTS ? calloc(1, sizeof *added) : NULL;
    if (!added) {
        refuse(self, ex, HTTP_STATUS_SERVICE_UNAVAILABLE,
               "too many sessions are open; end one with DELETE");
        return NULL;
    }
    added->server = self;
    added->used_ms = tw_now_ms();
    tw_random_hex(added->id, SESSION_DIGITS);
    tw_op_init(&added->op, self->op, 0);
    if (tw_peer_new(&added->op, self->options, (tw_peer_transport){stream_message, added},
                    &added->peer)) {
        refuse(self, ex, HTTP_STATUS_INTERNAL_SERVER_ERROR, added->op.message);
        free(added);
        return NULL;
    }
    pthread_mutex_lock(&self->lock);
    added->next = self->clients;
    self->clients = added;
    memcpy(ex->session, added->id, sizeof added->id);
    pthread_mutex_unlock(&self->lock);
    return added;
}

static void end_client(server *self, client *gone)
{
    tw_op closing;
    tw_op_init(&closing, self->op, 0);
    if (tw_peer_end(&closing, gone->peer, NULL))
        tw_cli_warn("tabwright: %s\n", closing.message);
    pthread_mutex_lock(&self->lock);
    for (exchange *ex = self->exchanges; ex; ex = ex->next)
        ex->is_whole |= ex->id && tw_str_equal(ex->session, gone->id);
    if (self->context)
        lws_cancel_service(self->context);
    pthread_mutex_unlock(&self->lock);
    free(gone);
}

static bool is_streaming(const server *self, const client *owner)
{
    for (const exchange *ex = self->exchanges; ex; ex = ex->next)
        if (ex->id && tw_str_equal(ex->session, owner->id))
            return true;
    return false;
}

/* Takes one that was deleted or left idle out of the list. */
static client *take_finished_client(server *self, bool any)
{
    pthread_mutex_lock(&self->lock);
    client **link = &self->clients, *found;
    for (; (found = *link); link = &found->next) {
        if (is_streaming(self, found))
            found->used_ms = tw_now_ms();
        if (any || found->is_over || tw_now_ms() - found->used_ms > IDLE_MS)
            break;
    }
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&self->lock);
    return found;
}

/* Clients give up on a stream that is silent for minutes, as one is while a person decides. */
static void keep_streams_alive(server *self)
{
    pthread_mutex_lock(&self->lock);
    for (exchange *ex = self->exchanges; ex; ex = ex->next)
        if (ex->id && !ex->is_whole)
            tw_buf_puts(&ex->out, ":\n\n");
    if (self->context)
        lws_cancel_service(self->context);
    pthread_mutex_unlock(&self->lock);
}

/* ---- Requests ---- */

static void refuse_without_session(server *self, exchange *ex, const cJSON *message)
{
    const char *version =
        tw_json_string(tw_json_at(message, "params._meta"), TW_MCP_META_VERSION, NULL);
    cJSON *data =
        version ? tw_json("{supported:[" TW_MCP_HANDSHAKE_VERSIONS "], requested:%s}", version)
                : NULL;
    respond(self, ex, HTTP_STATUS_BAD_REQUEST,
            tw_rpc_error(message, version ? TW_RPC_UNSUPPORTED_VERSION : TW_RPC_INVALID_REQUEST,
                         "each client has a browser in its session: send initialize, and then its "
                         "Mcp-Session-Id",
                         data));
    cJSON_Delete(data);
}

static client *client_of(server *self, exchange *ex, const cJSON *message)
{
    client *found = NULL;
    if (tw_json_is(message, "method", "initialize") && tw_json_get(message, "id"))
        found = add_client(self, ex);
    else if (!*ex->session)
        refuse_without_session(self, ex, message);
    else if (!(found = find_client(self, ex->session)))
        refuse(self, ex, HTTP_STATUS_NOT_FOUND, "that session has ended; send initialize again");
    return found;
}

static void deliver(server *self, exchange *ex, client *owner, const cJSON *message)
{
    const cJSON *id = tw_json_get(message, "method") ? tw_json_get(message, "id") : NULL;
    cJSON *copy = id ? tw_json("%j", id) : NULL;
    if (id && !copy) {
        refuse(self, ex, HTTP_STATUS_INTERNAL_SERVER_ERROR, "out of memory");
        return;
    }
    pthread_mutex_lock(&self->lock);
    ex->id = copy;
    ex->status = id ? HTTP_STATUS_OK : 202;
    ex->is_whole = !id;
    pthread_mutex_unlock(&self->lock);
    lws_set_timeout(ex->link, NO_PENDING_TIMEOUT, 0);
    lws_callback_on_writable(ex->link);
    tw_peer_receive(owner->peer, message);
}

static void on_body(server *self, exchange *ex)
{
    tw_op op = {0};
    cJSON *message = NULL;
    client *owner;
    if (tw_buf_check(&op, &ex->body) ||
        tw_json_parse(&op, tw_buf_text(&ex->body), ex->body.size, &message))
        respond(self, ex, HTTP_STATUS_BAD_REQUEST,
                tw_rpc_error(NULL, TW_RPC_PARSE_ERROR, op.message, NULL));
    else if (!tw_json_string(message, "method", NULL) && !tw_json_get(message, "result") &&
             !tw_json_get(message, "error"))
        refuse(self, ex, HTTP_STATUS_BAD_REQUEST, "expected one JSON-RPC message");
    else if ((owner = client_of(self, ex, message)))
        deliver(self, ex, owner, message);
    cJSON_Delete(message);
    tw_buf_clear(&ex->body);
}

static void on_delete(server *self, exchange *ex)
{
    client *owner = client_of(self, ex, NULL);
    if (!owner)
        return;
    pthread_mutex_lock(&self->lock);
    owner->is_over = true;
    pthread_mutex_unlock(&self->lock);
    respond(self, ex, HTTP_STATUS_OK, NULL);
}

/* "" if there is none. One that is too long reads as "?", which no check accepts. */
static const char *header_of(struct lws *link, enum lws_token_indexes name,
                             char value[MAX_HEADER_SIZE])
{
    *value = '\0';
    return lws_hdr_copy(link, value, MAX_HEADER_SIZE, name) < 0 ? "?" : value;
}

static void copy_own_header(struct lws *link, const char *name, char value[MAX_HEADER_SIZE])
{
    if (lws_hdr_custom_copy(link, value, MAX_HEADER_SIZE, name, (int)strlen(name)) < 0)
        *value = '\0';
}

static bool is_loopback(const char *scheme, const char *address)
{
    char *url = tw_format("%s%s", scheme, address);
    tw_origin origin;
    bool found = url && tw_url_origin(url, &origin) && tw_origin_is_loopback(&origin);
    free(url);
    return found;
}

/* A page of another site could reach this port through the user's browser, also under a name of its
 * own that it points here. */
static bool is_from_this_machine(struct lws *link)
{
    char value[MAX_HEADER_SIZE];
    if (!is_loopback("http://", header_of(link, WSI_TOKEN_HOST, value)))
        return false;
    const char *origin = header_of(link, WSI_TOKEN_ORIGIN, value);
    return !*origin || is_loopback("", origin);
}

static bool has_known_version(const exchange *ex)
{
    char version[MAX_HEADER_SIZE];
    copy_own_header(ex->link, "mcp-protocol-version:", version);
    cJSON *versions = tw_json("[" TW_MCP_HANDSHAKE_VERSIONS "]");
    bool known = !*ex->session || !*version || tw_json_contains(versions, version);
    cJSON_Delete(versions);
    return known;
}

static void on_head(server *self, exchange *ex, const char *path)
{
    char value[MAX_HEADER_SIZE];
    struct lws *link = ex->link;
    long long length = strtoll(header_of(link, WSI_TOKEN_HTTP_CONTENT_LENGTH, value), NULL, 10);
    copy_own_header(link, "mcp-session-id:", ex->session);
    if (!is_from_this_machine(link))
        refuse(self, ex, HTTP_STATUS_FORBIDDEN, "the Host and the Origin must be loopback ones");
    else if (!tw_mcp_token_fits(self->token, header_of(link, WSI_TOKEN_HTTP_AUTHORIZATION, value)))
        refuse(self, ex, HTTP_STATUS_UNAUTHORIZED,
               "send the server's token, as Authorization: Bearer TOKEN");
    else if (!tw_str_equal(path, "/mcp") && !tw_str_equal(path, "/mcp/"))
        refuse(self, ex, HTTP_STATUS_NOT_FOUND, "the server is at /mcp");
    else if (!has_known_version(ex))
        refuse(self, ex, HTTP_STATUS_BAD_REQUEST,
               "MCP-Protocol-Version must be the one that initialize gave");
    else if (lws_hdr_total_length(link, WSI_TOKEN_DELETE_URI))
        on_delete(self, ex);
    else if (!lws_hdr_total_length(link, WSI_TOKEN_POST_URI))
        refuse(self, ex, HTTP_STATUS_METHOD_NOT_ALLOWED, "send each message with POST");
    else if (length <= 0)
        refuse(self, ex, HTTP_STATUS_LENGTH_REQUIRED,
               "a message needs a body and its Content-Length");
    else if (length > TW_MCP_MAX_MESSAGE_SIZE)
        refuse(self, ex, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, "a message may have 16 MiB at most");
}

static void forget(server *self, exchange *ex)
{
    pthread_mutex_lock(&self->lock);
    exchange **link = &self->exchanges;
    while (*link != ex)
        link = &(*link)->next;
    *link = ex->next;
    pthread_mutex_unlock(&self->lock);
    tw_buf_clear(&ex->body);
    tw_buf_clear(&ex->out);
    cJSON_Delete(ex->id);
    *ex = (exchange){0};
}

static int on_lws_event(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                        size_t size)
{
    server *self = link ? lws_context_user(lws_get_context(link)) : NULL;
    exchange *ex = user;
    int result = 0;
    if (self && reason == LWS_CALLBACK_EVENT_WAIT_CANCELLED) {
        for (const exchange *each = self->exchanges; each; each = each->next)
            if (each->status)
                lws_callback_on_writable(each->link);
    } else if (self && ex && reason == LWS_CALLBACK_HTTP) {
        if (ex->link)
            return -1;
        pthread_mutex_lock(&self->lock);
        *ex = (exchange){.next = self->exchanges, .link = link};
        self->exchanges = ex;
        pthread_mutex_unlock(&self->lock);
        on_head(self, ex, in);
    } else if (!self || !ex || !ex->link) {
        return lws_callback_http_dummy(link, reason, user, in, size);
    } else if (reason == LWS_CALLBACK_HTTP_BODY && !ex->status) {
        tw_buf_add(&ex->body, in, size);
    } else if (reason == LWS_CALLBACK_HTTP_BODY_COMPLETION && !ex->status) {
        on_body(self, ex);
    } else if (reason == LWS_CALLBACK_HTTP_WRITEABLE && ex->status) {
        pthread_mutex_lock(&self->lock);
        result = write_some(ex);
        pthread_mutex_unlock(&self->lock);
    } else if (reason == LWS_CALLBACK_CLOSED_HTTP || reason == LWS_CALLBACK_HTTP_DROP_PROTOCOL) {
        forget(self, ex);
    }
    return result;
}

static void *serve_connections(void *user)
{
    static const struct lws_protocols protocols[] = {{"http", on_lws_event, sizeof(exchange)}, {0}};
    server *self = user;
    struct lws_context *context = tw_lws_context_new(&(struct lws_context_creation_info){
        .port = self->port,
        .iface = "127.0.0.1",
        .protocols = protocols,
        .gid = -1,
        .uid = -1,
        .user = self,
        .fd_limit_per_thread = MAX_CONNECTIONS,
        .max_http_header_data = 16384,
        .options = LWS_SERVER_OPTION_DISABLE_IPV6 | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND,
    });
    struct lws_vhost *host = context ? lws_get_vhost_by_name(context, "default") : NULL;
    pthread_mutex_lock(&self->lock);
    self->port = host ? lws_get_vhost_listen_port(host) : 0;
    self->context = self->port > 0 ? context : NULL;
    self->started = true;
    pthread_cond_broadcast(&self->changed);
    for (int served = 0; self->context && !self->stopping && served >= 0;) {
        pthread_mutex_unlock(&self->lock);
        served = lws_service(context, 0);
        pthread_mutex_lock(&self->lock);
    }
    self->context = NULL;
    pthread_mutex_unlock(&self->lock);
    tw_lws_context_free(context);
    return NULL;
}

static tw_status await_start(tw_op *op, server *self, int port)
{
    tw_status rc = TW_OK;
    pthread_mutex_lock(&self->lock);
    while (!rc && !self->started)
        rc = tw_op_wait(op, &self->changed, &self->lock);
    if (!rc && !self->context)
        rc = tw_op_fail(op, TW_EIO, "cannot listen on port %d", port);
    pthread_mutex_unlock(&self->lock);
    return rc;
}

static tw_status tend_sessions(tw_op *op, server *self)
{
    tw_status rc;
    for (int looks = 1; !(rc = tw_op_sleep(op, LOOK_EVERY_MS));
         looks = looks % (KEEP_ALIVE_MS / LOOK_EVERY_MS) + 1) {
        for (client *gone; (gone = take_finished_client(self, false));)
            end_client(self, gone);
        if (looks == KEEP_ALIVE_MS / LOOK_EVERY_MS)
            keep_streams_alive(self);
    }
    return rc;
}

/* A mistake in the options is told now, and not to the first client. */
static tw_status check_options(tw_op *op, const tw_config *config)
{
    tw_session *session;
    tw_status rc = tw_session_new(op, &(tw_session_options){.config = config}, &session);
    tw_session_free(session);
    return rc;
}

/* libwebsockets does not say why it could not listen. */
static tw_status check_port(tw_op *op, int port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int probe = tw_tcp_open(), on = 1;
    tw_status rc = TW_OK;
    if (probe < 0 || setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
        bind(probe, (struct sockaddr *)&address, sizeof address))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "cannot listen on port %d: %s. Give --http another, or 0 for any", port,
                        tw_errno_text(errno));
    tw_close(&probe);
    return rc;
}

tw_status tw_mcp_serve_http(tw_op *op, const tw_mcp_options *options, int port)
{
    server self = {.op = op, .options = options, .port = port, .lock = PTHREAD_MUTEX_INITIALIZER};
    char *token_source = NULL;
    pthread_t thread;
    tw_cond_init(&self.changed);
    tw_status rc = check_options(op, options->config);
    if (!rc && !(rc = check_port(op, port)) &&
        !(rc = tw_mcp_token(op, options->config, &self.token, &token_source)) &&
        !(rc = tw_thread_start(op, &thread, serve_connections, &self))) {
        if (!(rc = await_start(op, &self, port))) {
            tw_cli_print("http://127.0.0.1:%d/mcp\n", self.port);
            tw_cli_warn("Clients send \"Authorization: Bearer TOKEN\". The token is in %s\n",
                        token_source);
            rc = tend_sessions(op, &self);
        }
        pthread_mutex_lock(&self.lock);
        self.stopping = true;
        if (self.context)
            lws_cancel_service(self.context);
        pthread_mutex_unlock(&self.lock);
        pthread_join(thread, NULL);
        for (client *gone; (gone = take_finished_client(&self, true));)
            end_client(&self, gone);
    }
    pthread_cond_destroy(&self.changed);
    free(self.token);
    free(token_source);
    return rc;
}
