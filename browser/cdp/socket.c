#include "browser/cdp/socket.h"

#include <curl/curl.h>
#include <libwebsockets.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/http.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/url.h"

enum { CHUNK_SIZE = 64 << 10, KEPT_BUFFER_SIZE = 256 << 10, HEAD_SIZE = 64 };

typedef struct outgoing {
    struct outgoing *next;
    size_t size;
    unsigned char bytes[]; /* LWS_PRE spare bytes, then the message */
} outgoing;

typedef enum { RESOLVING, CONNECTING, OPEN, CLOSED } socket_phase;

struct tw_socket {
    tw_socket_handlers handlers;
    tw_origin origin;
    tw_buf path;
    tw_buf authorization;
    pthread_t thread;

    pthread_mutex_t lock; /* for this group */
    pthread_cond_t changed;
    socket_phase phase;
    bool stopping;
    bool orphaned; /* the thread frees the socket */
    char error[200];
    struct lws_context *context;
    outgoing *first, *last;

    struct lws *link; /* this group is the thread's alone */
    lws_sorted_usec_list_t timer;
    bool was_open;
    tw_buf incoming;
    char head[HEAD_SIZE];
    bool discarding;
};

static void set_phase(tw_socket *socket, socket_phase phase, const char *error)
{
    pthread_mutex_lock(&socket->lock);
    if (phase > socket->phase) {
        socket->phase = phase;
        snprintf(socket->error, sizeof socket->error, "%s", error ? error : "no answer");
    }
    pthread_cond_broadcast(&socket->changed);
    pthread_mutex_unlock(&socket->lock);
}

static void receive(tw_socket *socket, const char *bytes, size_t size, bool last)
{
    tw_buf *incoming = &socket->incoming;
    if (!socket->discarding) {
        if (!incoming->size) {
            memset(socket->head, 0, HEAD_SIZE);
            if (size)
                memcpy(socket->head, bytes, size < HEAD_SIZE ? size : HEAD_SIZE - 1);
        }
        bool fits = incoming->size + size < TW_SOCKET_MAX_MESSAGE;
        if (fits)
            tw_buf_add(incoming, bytes, size);
        socket->discarding = !fits || incoming->failed;
        if (socket->discarding)
            tw_buf_clear(incoming);
    }
    if (!last)
        return;
    if (socket->discarding)
        socket->handlers.on_message(socket->handlers.user, socket->head, strlen(socket->head),
                                    false);
    else
        socket->handlers.on_message(socket->handlers.user, tw_buf_text(incoming), incoming->size,
                                    true);
    socket->discarding = false;
    if (incoming->capacity > KEPT_BUFFER_SIZE)
        tw_buf_clear(incoming);
    else
        tw_buf_truncate(incoming, 0);
}

static int write_queued(tw_socket *socket)
{
    do {
        pthread_mutex_lock(&socket->lock);
        outgoing *message = socket->first;
        if (message)
            socket->first = message->next;
        pthread_mutex_unlock(&socket->lock);
        if (!message)
            break;
        int written =
            lws_write(socket->link, message->bytes + LWS_PRE, message->size, LWS_WRITE_TEXT);
        free(message);
        if (written < 0)
            return -1;
    } while (!lws_send_pipe_choked(socket->link));
    return 0;
}

static int add_authorization(tw_socket *socket, struct lws *link, unsigned char **at, size_t room)
{
    const tw_buf *value = &socket->authorization;
    if (!value->size)
        return 0;
    return lws_add_http_header_by_name(
        link, (const unsigned char *)"Authorization:", (const unsigned char *)value->data,
        (int)value->size, at, *at + room);
}

static int on_lws_event(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                        size_t size)
{
    (void)user;
    tw_socket *socket = link ? lws_context_user(lws_get_context(link)) : NULL;
    if (!socket)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_authorization(socket, link, in, size);
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        socket->link = link;
        socket->was_open = true;
        set_phase(socket, OPEN, NULL);
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        receive(socket, in, size, lws_is_final_fragment(link));
        return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return socket->link ? write_queued(socket) : 0;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    case LWS_CALLBACK_CLIENT_CLOSED:
        socket->link = NULL;
        set_phase(socket, CLOSED, reason == LWS_CALLBACK_CLIENT_CLOSED ? NULL : in);
        if (socket->context)
            lws_cancel_service(socket->context);
        return 0;
    default:
        return 0;
    }
}

static bool is_secure(const tw_socket *socket)
{
    return tw_str_equal(socket->origin.scheme, "wss");
}

/* libwebsockets keeps some state for the whole process while it makes and destroys contexts. */
static pthread_mutex_t lws_globals = PTHREAD_MUTEX_INITIALIZER;

struct lws_context *tw_lws_context_new(const struct lws_context_creation_info *info)
{
    pthread_mutex_lock(&lws_globals);
    static bool silenced;
    if (!silenced)
        lws_set_log_level(0, NULL);
    silenced = true;
    /* It sets SIGPIPE to be ignored, which is the host's to decide. */
    struct sigaction hosts;
    sigaction(SIGPIPE, NULL, &hosts);
    struct lws_context *context = lws_create_context(info);
    sigaction(SIGPIPE, &hosts, NULL);
    pthread_mutex_unlock(&lws_globals);
    return context;
}

void tw_lws_context_free(struct lws_context *context)
{
    pthread_mutex_lock(&lws_globals);
    if (context)
        lws_context_destroy(context);
    pthread_mutex_unlock(&lws_globals);
}

static struct lws_context *create_context(tw_socket *socket)
{
    static const struct lws_protocols protocols[] = {
        {.name = "cdp", .callback = on_lws_event, .rx_buffer_size = CHUNK_SIZE}, {0}};
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .gid = -1,
        .uid = -1,
        .user = socket,
        .fd_limit_per_thread = 8,
        .pt_serv_buf_size = CHUNK_SIZE,
        .timeout_secs = 30,
        .http_proxy_address = "", /* or http_proxy is used, even for loopback */
        .options = is_secure(socket) ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        /* With none named, OpenSSL reads SSL_CERT_DIR. */
        .client_ssl_ca_filepath = getenv("SSL_CERT_DIR") ? NULL : tw_ca_bundle(),
    };
    return tw_lws_context_new(&info);
}

static void start_connecting(tw_socket *socket)
{
    static const lws_retry_bo_t never_idle = {0};
    const tw_origin *origin = &socket->origin;
    char address[sizeof origin->host], host[sizeof origin->host + 16];
    int bracket = origin->host[0] == '[';
    snprintf(address, sizeof address, "%.*s", (int)strlen(origin->host) - 2 * bracket,
             origin->host + bracket);
    snprintf(host, sizeof host, "%s:%d", origin->host, origin->port);
    struct lws_client_connect_info info = {
        .context = socket->context,
        .address = address,
        .port = origin->port,
        .host = origin->port == (is_secure(socket) ? 443 : 80) ? origin->host : host,
        .path = socket->path.data,
        .ssl_connection = (is_secure(socket) ? LCCSCF_USE_SSL : 0) | LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        .alpn = "http/1.1",
        .local_protocol_name = "cdp",
        .retry_and_idle_policy = &never_idle,
    };
    set_phase(socket, lws_client_connect_via_info(&info) ? CONNECTING : CLOSED, NULL);
}

static void on_timer(lws_sorted_usec_list_t *timer)
{
    lws_cancel_service(lws_container_of(timer, tw_socket, timer)->context);
}

static void serve(tw_socket *socket)
{
    for (;;) {
        int64_t due = socket->link ? socket->handlers.on_tick(socket->handlers.user) : 0;
        pthread_mutex_lock(&socket->lock);
        bool over = socket->stopping || socket->phase == CLOSED;
        bool queued = socket->first != NULL;
        pthread_mutex_unlock(&socket->lock);
        if (over || due < 0)
            return;
        if (due) {
            int64_t delay_ms = due - tw_now_ms();
            lws_sul_schedule(socket->context, 0, &socket->timer, on_timer,
                             (delay_ms > 0 ? delay_ms : 1) * LWS_US_PER_MS);
        }
        if (queued && socket->link)
            lws_callback_on_writable(socket->link);
        if (lws_service(socket->context, 0) < 0)
            return;
    }
}

static void destroy(tw_socket *socket)
{
    for (outgoing *message = socket->first, *next; message; message = next) {
        next = message->next;
        free(message);
    }
    tw_buf_clear(&socket->incoming);
    tw_buf_clear(&socket->path);
    tw_buf_clear(&socket->authorization);
    pthread_cond_destroy(&socket->changed);
    pthread_mutex_destroy(&socket->lock);
    free(socket);
}

static void set_context(tw_socket *socket, struct lws_context *context)
{
    pthread_mutex_lock(&socket->lock);
    socket->context = context;
    pthread_mutex_unlock(&socket->lock);
}

static void *run(void *argument)
{
    tw_socket *socket = argument;
    struct lws_context *context = create_context(socket);
    if (context) {
        set_context(socket, context);
        start_connecting(socket);
        serve(socket);
        lws_sul_cancel(&socket->timer);
        set_context(socket, NULL);
        tw_lws_context_free(context);
    }
    set_phase(socket, CLOSED, context ? NULL : "libwebsockets could not start");
    pthread_mutex_lock(&socket->lock);
    bool unexpected = socket->was_open && !socket->stopping;
    bool orphaned = socket->orphaned;
    pthread_mutex_unlock(&socket->lock);
    if (unexpected)
        socket->handlers.on_closed(socket->handlers.user);
    if (orphaned)
        destroy(socket);
    return NULL;
}

static void add_part(tw_buf *out, CURLU *url, CURLUPart part, unsigned flags, const char *prefix)
{
    char *text = NULL;
    CURLUcode code = curl_url_get(url, part, &text, flags);
    if (code == CURLUE_OUT_OF_MEMORY)
        out->failed = true;
    if (!code)
        tw_buf_printf(out, "%s%s", prefix, text);
    curl_free(text);
}

static tw_status read_url(tw_op *op, tw_socket *socket, const char *text)
{
    CURLU *url = curl_url();
    if (!url)
        return tw_op_nomem(op);
    tw_buf login = {0};
    bool valid = tw_url_origin(text, &socket->origin) &&
                 !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (valid) {
        add_part(&socket->path, url, CURLUPART_PATH, 0, "");
        add_part(&socket->path, url, CURLUPART_QUERY, 0, "?");
        add_part(&login, url, CURLUPART_USER, CURLU_URLDECODE, "");
        add_part(&login, url, CURLUPART_PASSWORD, CURLU_URLDECODE, ":");
    }
    if (login.size) {
        tw_buf_puts(&socket->authorization, "Basic ");
        tw_base64_encode(&socket->authorization, login.data, login.size);
    }
    bool failed = login.failed || socket->path.failed || socket->authorization.failed;
    tw_buf_clear(&login);
    curl_url_cleanup(url);
    if (!valid)
        return tw_op_fail(op, TW_EBROWSER, "not a WebSocket address");
    return failed ? tw_op_nomem(op) : TW_OK;
}

tw_status tw_socket_open(tw_op *op, const char *url, const tw_socket_handlers *handlers,
                         tw_socket **out)
{
    *out = NULL;
    tw_socket *socket = calloc(1, sizeof *socket);
    if (!socket)
        return tw_op_nomem(op);
    socket->handlers = *handlers;
    pthread_mutex_init(&socket->lock, NULL);
    tw_cond_init(&socket->changed);
    tw_status rc;
    if ((rc = read_url(op, socket, url)) ||
        (rc = tw_thread_start(op, &socket->thread, run, socket))) {
        destroy(socket);
        return rc;
    }
    pthread_mutex_lock(&socket->lock);
    while (!rc && socket->phase < OPEN)
        rc = tw_op_wait(op, &socket->changed, &socket->lock);
    if (!rc && socket->phase == CLOSED)
        rc = tw_op_fail(op, TW_EBROWSER, "%s", socket->error);
    pthread_mutex_unlock(&socket->lock);
    if (rc)
        tw_socket_close(socket);
    else
        *out = socket;
    return rc;
}

bool tw_socket_send(tw_socket *socket, const char *text, size_t size)
{
    outgoing *message = malloc(sizeof *message + LWS_PRE + size);
    if (!message)
        return false;
    message->next = NULL;
    message->size = size;
    memcpy(message->bytes + LWS_PRE, text, size);
    pthread_mutex_lock(&socket->lock);
    if (socket->first) {
        socket->last->next = message;
    } else {
        socket->first = message;
        if (socket->context)
            lws_cancel_service(socket->context);
    }
    socket->last = message;
    pthread_mutex_unlock(&socket->lock);
    return true;
}

void tw_socket_close(tw_socket *socket)
{
    if (!socket)
        return;
    pthread_t thread = socket->thread;
    pthread_mutex_lock(&socket->lock);
    socket->stopping = true;
    /* Nothing interrupts a name lookup, so a thread that is in one is left to end by itself. */
    bool orphaned = socket->phase == RESOLVING && !tw_origin_is_loopback(&socket->origin);
    socket->orphaned = orphaned;
    if (socket->context)
        lws_cancel_service(socket->context);
    pthread_mutex_unlock(&socket->lock);
    if (orphaned) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    destroy(socket);
}
