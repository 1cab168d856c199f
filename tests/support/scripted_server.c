#include "tests/support/scripted_server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REQUESTS = 32, MAX_SOCKETS = 16 };

struct scripted_server {
    const scripted_reply *next;
    struct pollfd sockets[MAX_SOCKETS]; /* the listener, then each connection ever made */
    atomic_int connections, count;
    atomic_bool stopping;
    tw_buf requests[MAX_REQUESTS];
    int64_t times[MAX_REQUESTS];
    pthread_t thread;
    char url[40];
};

char *test_quoted(const char *text)
{
    char *copy = strdup(text);

    for (char *at = copy; at && *at; at++)
        if (*at == '`')
            *at = '"';
    return copy;
}

static bool read_request(int fd, tw_buf *request)
{
    char piece[4096];

    for (ssize_t size; (size = recv(fd, piece, sizeof piece, 0)) > 0;) {
        tw_buf_add(request, piece, (size_t)size);
        const char *body = strstr(request->data, "\r\n\r\n");
        const char *length = strstr(request->data, "Content-Length:");
        if (body && (!length || strlen(body + 4) >= strtoul(length + 15, NULL, 10)))
            return true;
    }
    tw_buf_clear(request);
    return false;
}

static bool put(int fd, const char *bytes, size_t size)
{
    return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Returns whether the connection stays open. */
static bool play(int fd, const scripted_reply *reply)
{
    static const char block[1 << 16];
    char *body = test_quoted(reply->body ? reply->body : "");
    tw_buf whole = {0};

    tw_buf_printf(&whole, "HTTP/1.1 %d Status\r\n%s", reply->status,
                  reply->headers ? reply->headers : "");
    if (reply->manner < SERVE_TRICKLE)
        tw_buf_printf(&whole, "Content-Length: %zu\r\n", strlen(body));
    tw_buf_printf(&whole, "\r\n%s", body);
    if (reply->manner != SERVE_NOTHING)
        put(fd, whole.data, whole.size - (reply->manner == SERVE_HALF ? strlen(body) / 2 : 0));
    while (reply->manner == SERVE_TRICKLE && put(fd, " ", 1))
        poll(NULL, 0, 10);
    for (size_t sent = 0;
         reply->manner == SERVE_FLOOD && sent < 100 << 20 && put(fd, block, sizeof block);)
        sent += sizeof block;
    tw_buf_clear(&whole);
    free(body);
    return reply->manner == SERVE_WHOLE || reply->manner == SERVE_NOTHING;
}

static bool answer(scripted_server *server, int fd)
{
    const scripted_reply *reply = server->next;

    if (server->count == MAX_REQUESTS || !read_request(fd, &server->requests[server->count]))
        return false;
    server->times[server->count] = tw_now_ms();
    server->count++;
    server->next += reply[1].status != 0;
    /* Once the test has its answer it may return, and the replies are on its stack. */
    const scripted_reply copy = *reply;
    return play(fd, &copy);
}

static void *serve(void *user)
{
    scripted_server *server = user;
    struct pollfd *sockets = server->sockets;

    while (!server->stopping) {
        poll(sockets, (nfds_t)server->connections + 1, 10);
        for (int i = 1; i <= server->connections; i++)
            if (sockets[i].revents && !answer(server, sockets[i].fd)) {
                close(sockets[i].fd);
                sockets[i].fd = -1;
            }
        if (sockets[0].revents && server->connections + 1 < MAX_SOCKETS)
            sockets[++server->connections] =
                (struct pollfd){accept(sockets[0].fd, NULL, NULL), POLLIN};
    }
    return NULL;
}

scripted_server *scripted_server_start(const scripted_reply *replies)
{
    scripted_server *server = calloc(1, sizeof *server);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);

    if (!server || listener < 0 || bind(listener, (struct sockaddr *)&address, size) ||
        listen(listener, MAX_SOCKETS) || getsockname(listener, (struct sockaddr *)&address, &size))
        abort();
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    server->next = replies;
    server->sockets[0] = (struct pollfd){listener, POLLIN};
    pthread_create(&server->thread, NULL, serve, server);
    return server;
}

void scripted_server_stop(scripted_server *server)
{
    if (!server)
        return;
    server->stopping = true;
    pthread_join(server->thread, NULL);
    for (int i = 0; i <= server->connections; i++)
        if (server->sockets[i].fd >= 0)
            close(server->sockets[i].fd);
    for (int i = 0; i < MAX_REQUESTS; i++)
        tw_buf_clear(&server->requests[i]);
    free(server);
}

const char *scripted_server_url(const scripted_server *server)
{
    return server->url;
}

int scripted_server_requests(scripted_server *server)
{
    return server->count;
}

int scripted_server_connections(scripted_server *server)
{
    return server->connections;
}

const char *scripted_server_request(scripted_server *server, int position)
{
    assert_true(position < server->count);
    return server->requests[position].data;
}

int64_t scripted_server_time(scripted_server *server, int position)
{
    assert_true(position < server->count);
    return server->times[position];
}
