#include "browser/network/static_server.h"

#include <libwebsockets.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/cdp/socket.h"

enum { MOST_CONNECTIONS = 512 };

struct tw_server {
    char *folder; /* a real path */
    char url[32];
    pthread_t thread;
    atomic_bool stopping;
    pthread_mutex_t lock; /* for this group */
    pthread_cond_t changed;
    bool started;
    struct lws_context *context;
};

static const char *media_type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".htm", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".mjs", "text/javascript; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".csv", "text/csv"},
        {".json", "application/json"},
        {".wasm", "application/wasm"},
        {".pdf", "application/pdf"},
        {".webp", "image/webp"},
        {".jpeg", "image/jpeg"},
    };
    for (size_t i = 0; i < TW_COUNT(types); i++)
        if (tw_str_ends_nocase(path, types[i][0]))
            return types[i][1];
    const char *known = lws_get_mimetype(path, NULL);
    return known ? known : "application/octet-stream";
}

/* A new string, or NULL. No hidden file is served, and no link leads outside the folder. */
static char *find_file(const tw_server *server, const char *request)
{
    if (strstr(request, "/.") && !tw_str_starts(request, "/.well-known/"))
        return NULL;
    static const char *const endings[] = {"", "index.html", ".html"};
    for (size_t i = 0; i < TW_COUNT(endings); i++) {
        char *name = tw_format("%s%s%s", server->folder, request, endings[i]);
        char *path = name ? realpath(name, NULL) : NULL;
        free(name);
        if (path && !tw_is_folder(path) && tw_str_starts(path, server->folder) &&
            path[strlen(server->folder)] == '/')
            return path;
        free(path);
    }
    return NULL;
}

/* A page on another site must not read the folder by pointing its own name at this address. */
static bool is_addressed_to_us(struct lws *link)
{
    char host[64] = "";
    lws_hdr_copy(link, host, sizeof host, WSI_TOKEN_HOST);
    return tw_str_starts(host, "127.0.0.1:") || tw_str_starts(host, "localhost:");
}

static int refuse(struct lws *link, unsigned status)
{
    return lws_return_http_status(link, status, NULL) || lws_http_transaction_completed(link) ? -1
                                                                                              : 0;
}

static int add_slash(struct lws *link, const char *request)
{
    unsigned char bytes[LWS_PRE + 2048], *at = bytes + LWS_PRE;
    char location[1024];
    int size = snprintf(location, sizeof location, "%s/", request);
    if (size >= (int)sizeof location || strpbrk(location, "\r\n") ||
        lws_http_redirect(link, HTTP_STATUS_FOUND, (unsigned char *)location, size, &at,
                          bytes + sizeof bytes) < 0)
        return -1;
    return lws_http_transaction_completed(link) ? -1 : 0;
}

static int serve(const tw_server *server, struct lws *link, const char *request)
{
    if (!is_addressed_to_us(link))
        return refuse(link, HTTP_STATUS_FORBIDDEN);
    char *path = find_file(server, request);
    if (!path) {
        char *index = tw_format("%s/index.html", request);
        path = index ? find_file(server, index) : NULL;
        int answer = path ? add_slash(link, request) : refuse(link, HTTP_STATUS_NOT_FOUND);
        free(index);
        free(path);
        return answer;
    }
    int sent = lws_serve_http_file(link, path, media_type_of(path), NULL, 0);
    free(path);
    return sent < 0 || (sent > 0 && lws_http_transaction_completed(link)) ? -1 : 0;
}

/* A form's POST is answered like a GET, once its body has been read. */
static int on_lws_event(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                        size_t size)
{
    char *posted_to = user;
    const tw_server *server = link ? lws_context_user(lws_get_context(link)) : NULL;
    char length[24] = "";
    if (!server)
        return 0;
    if (reason == LWS_CALLBACK_HTTP) {
        lws_hdr_copy(link, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH);
        if (!lws_hdr_total_length(link, WSI_TOKEN_POST_URI) && (!*length || !strcmp(length, "0")))
            return serve(server, link, in);
        snprintf(posted_to, PATH_MAX, "%s", (const char *)in);
        return 0;
    }
    if (reason == LWS_CALLBACK_HTTP_BODY)
        return 0;
    if (reason == LWS_CALLBACK_HTTP_BODY_COMPLETION)
        return serve(server, link, posted_to);
    return lws_callback_http_dummy(link, reason, user, in, size);
}

static void *run_server(void *argument)
{
    static const struct lws_protocols protocols[] = {{"http", on_lws_event, PATH_MAX}, {0}};
    tw_server *server = argument;
    struct lws_context_creation_info info = {
        .iface = "127.0.0.1",
        .protocols = protocols,
        .gid = -1,
        .uid = -1,
        .user = server,
        .fd_limit_per_thread = MOST_CONNECTIONS,
        .max_http_header_data = 16384,
        .options = LWS_SERVER_OPTION_DISABLE_IPV6,
    };
    struct lws_context *context = tw_lws_context_new(&info);
    struct lws_vhost *host = context ? lws_get_vhost_by_name(context, "default") : NULL;
    int port = host ? lws_get_vhost_listen_port(host) : 0;

    pthread_mutex_lock(&server->lock);
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d/", port);
    server->context = port > 0 ? context : NULL;
    server->started = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);

    while (port > 0 && !server->stopping && lws_service(context, 0) >= 0)
        continue;
    pthread_mutex_lock(&server->lock);
    server->context = NULL;
    pthread_mutex_unlock(&server->lock);
    if (context)
        tw_lws_context_free(context);
    return NULL;
}

static void release(tw_server *server)
{
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    free(server->folder);
    free(server);
}

tw_status tw_server_start(tw_op *op, const char *folder, tw_server **out)
{
    tw_server *server = calloc(1, sizeof *server);
    *out = NULL;
    if (!server)
        return tw_op_nomem(op);
    pthread_mutex_init(&server->lock, NULL);
    tw_cond_init(&server->changed);
    server->folder = realpath(folder, NULL);
    tw_status rc = server->folder ? tw_thread_start(op, &server->thread, run_server, server)
                                  : tw_op_fail(op, TW_EUSAGE, "there is no folder %s", folder);
    if (rc) {
        release(server);
        return rc;
    }
    pthread_mutex_lock(&server->lock);
    while (!rc && !server->started)
        rc = tw_op_wait(op, &server->changed, &server->lock);
    if (!rc && !server->context)
        rc = tw_op_fail(op, TW_EIO, "cannot listen on a loopback port to serve %s", folder);
    pthread_mutex_unlock(&server->lock);
    if (rc)
        tw_server_free(server);
    else
        *out = server;
    return rc;
}

const char *tw_server_url(const tw_server *server)
{
    return server->url;
}

void tw_server_free(tw_server *server)
{
    if (!server)
        return;
    pthread_mutex_lock(&server->lock);
    server->stopping = true;
    if (server->context)
        lws_cancel_service(server->context);
    pthread_mutex_unlock(&server->lock);
    pthread_join(server->thread, NULL);
    release(server);
}
