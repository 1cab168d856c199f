/* A WebSocket client with a thread of its own, on which all of its handlers run. */
#pragma once

#include "base/text/buf.h"

enum { TW_SOCKET_MAX_MESSAGE = 64 << 20 };

typedef struct tw_socket tw_socket;

typedef struct {
    /* If the message was past the limit, or memory ran out, text is only its beginning. */
    void (*on_message)(void *user, const char *text, size_t size, bool whole);
    /* Runs whenever the thread wakes. Returns when it wants to run again, on tw_now_ms()'s clock,
     * or 0 for no wish, or -1 to drop the connection. */
    int64_t (*on_tick)(void *user);
    /* The last call, unless tw_socket_close() came first. */
    void (*on_closed)(void *user);
    void *user;
} tw_socket_handlers;

/* url is ws: or wss:. A failure is TW_EBROWSER, and its message never quotes url. */
tw_status tw_socket_open(tw_op *op, const char *url, const tw_socket_handlers *handlers,
                         tw_socket **out);

/* Queues a text message, from any thread. False when memory runs out. */
bool tw_socket_send(tw_socket *socket, const char *text, size_t size);

/* Waits for the running handler, so hold no lock that a handler takes. */
void tw_socket_close(tw_socket *socket);

struct lws_context;
struct lws_context_creation_info;

/* A libwebsockets context that prints nothing and leaves SIGPIPE as it was, so serve it only on a
 * thread from tw_thread_start(). */
struct lws_context *tw_lws_context_new(const struct lws_context_creation_info *info);
void tw_lws_context_free(struct lws_context *context);
