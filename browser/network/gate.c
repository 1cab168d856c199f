#include "browser/network/gate.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"

enum { MAX_RELAYS = 256, GREETING_MS = 10000, CONNECT_MS = 30000, CHUNK_SIZE = 16 << 10 };
enum { WEB, SOCKETS, STOP };

typedef struct {
    char bytes[CHUNK_SIZE];
    size_t sent, size;
} chunk;

typedef struct relay {
    struct relay *next;
    tw_gate *gate;
    pthread_t thread;
    atomic_bool ended;
    bool is_socket;
    int browser;
    CURLM *multi;
    CURL *site;
    chunk up, down;
} relay;

struct tw_gate {
    const tw_proxy *upstream;
    tw_gate_judge allows;
    void *user;
    tw_gate_ports ports;
    int listeners[2];
    int stop[2]; /* a pipe, whose one byte wakes every thread */
    bool running;
    pthread_t thread;
    relay *relays;
};

/* Waits for the browser's bytes, and leaves them unread with MSG_PEEK. */
static bool read_exactly(relay *link, void *bytes, size_t size, int flags)
{
    for (size_t at = 0; at < size;) {
        struct pollfd fds[] = {{link->browser, POLLIN, 0}, {link->gate->stop[0], POLLIN, 0}};
        if (poll(fds, 2, GREETING_MS) <= 0 || fds[1].revents)
            return false;
        ssize_t got = recv(link->browser, (char *)bytes + at, size - at, flags);
        if (got <= 0)
            return false;
        at += (size_t)got;
    }
    return true;
}

static bool tell(relay *link, const char *bytes, size_t size)
{
    return send(link->browser, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool tell_connected(relay *link)
{
    return tell(link, "\5\0\0\1\0\0\0\0\0\0", 10);
}

/* RFC 1928. Chromium always asks for a CONNECT by name, with no authentication. */
static bool read_request(relay *link, tw_origin *origin)
{
    unsigned char head[5], methods[255], port[2];
    char name[256] = "", url[300];
    if (!read_exactly(link, head, 2, 0) || head[0] != 5 ||
        !read_exactly(link, methods, head[1], 0) || !tell(link, "\5\0", 2) ||
        !read_exactly(link, head, 5, 0) || memcmp(head, "\5\1\0\3", 4) != 0 ||
        !read_exactly(link, name, head[4], 0) || !read_exactly(link, port, 2, 0))
        return false;
    bool bracket = strchr(name, ':') && name[0] != '[';
    snprintf(url, sizeof url, "http://%s%s%s:%d", bracket ? "[" : "", name, bracket ? "]" : "",
             port[0] << 8 | port[1]);
    return tw_url_origin(url, origin);
}

static bool is_allowed(relay *link, tw_origin *origin, const char *scheme)
{
    snprintf(origin->scheme, sizeof origin->scheme, "%s", scheme);
    return link->gate->allows(link->gate->user, origin);
}

static bool set_route(relay *link, const tw_origin *origin)
{
    const tw_proxy *proxy = link->gate->upstream;
    CURL *site = link->site;
    char url[300];
    snprintf(url, sizeof url, "http://%s:%d", origin->host, origin->port);
    bool direct = !proxy->server || tw_domains_match(&proxy->bypassed, origin);
    if (curl_easy_setopt(site, CURLOPT_URL, url) ||
        curl_easy_setopt(site, CURLOPT_CONNECT_ONLY, 1L) ||
        curl_easy_setopt(site, CURLOPT_NOSIGNAL, 1L) ||
        curl_easy_setopt(site, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS) ||
        curl_easy_setopt(site, CURLOPT_PROXY, direct ? "" : proxy->server))
        return false;
    return direct || !(curl_easy_setopt(site, CURLOPT_NOPROXY, "") ||
                       curl_easy_setopt(site, CURLOPT_HTTPPROXYTUNNEL, 1L) ||
                       curl_easy_setopt(site, CURLOPT_PROXYUSERNAME, proxy->user) ||
                       curl_easy_setopt(site, CURLOPT_PROXYPASSWORD, proxy->password));
}

static bool connect_site(relay *link, const tw_origin *origin)
{
    link->multi = curl_multi_init();
    link->site = curl_easy_init();
    if (!link->multi || !link->site || !set_route(link, origin) ||
        curl_multi_add_handle(link->multi, link->site))
        return false;
    struct curl_waitfd stop = {link->gate->stop[0], CURL_WAIT_POLLIN, 0};
    int running;
    while (!curl_multi_perform(link->multi, &running) && running)
        if (curl_multi_poll(link->multi, &stop, 1, 1000, NULL) ||
            poll(&(struct pollfd){stop.fd, POLLIN, 0}, 1, 0))
            return false;
    const CURLMsg *outcome = curl_multi_info_read(link->multi, &running);
    return outcome && outcome->data.result == CURLE_OK;
}

static bool is_empty(const chunk *part)
{
    return part->sent == part->size;
}

/* Each moves what can be moved without waiting, and is false once either side has closed. */
static bool pump_up(relay *link)
{
    chunk *part = &link->up;
    if (is_empty(part)) {
        ssize_t got = recv(link->browser, part->bytes, CHUNK_SIZE, 0);
        if (got <= 0)
            return got < 0 && errno == EAGAIN;
        part->sent = 0;
        part->size = (size_t)got;
    }
    size_t sent = 0;
    CURLcode code =
        curl_easy_send(link->site, part->bytes + part->sent, part->size - part->sent, &sent);
    part->sent += sent;
    return !code || code == CURLE_AGAIN;
}

static bool pump_down(relay *link)
{
    chunk *part = &link->down;
    if (is_empty(part)) {
        part->sent = part->size = 0;
        CURLcode code = curl_easy_recv(link->site, part->bytes, CHUNK_SIZE, &part->size);
        if (code || !part->size)
            return code == CURLE_AGAIN;
    }
    ssize_t sent =
        send(link->browser, part->bytes + part->sent, part->size - part->sent, MSG_NOSIGNAL);
    part->sent += sent > 0 ? (size_t)sent : 0;
    return sent >= 0 || errno == EAGAIN;
}

static void pump(relay *link)
{
    curl_socket_t site;
    if (curl_easy_getinfo(link->site, CURLINFO_ACTIVESOCKET, &site))
        return;
    while (pump_up(link) && pump_down(link)) {
        bool up = !is_empty(&link->up), down = !is_empty(&link->down);
        struct pollfd fds[] = {
            {link->browser, (short)((up ? 0 : POLLIN) | (down ? POLLOUT : 0)), 0},
            {site, (short)((down ? 0 : POLLIN) | (up ? POLLOUT : 0)), 0},
            {link->gate->stop[0], POLLIN, 0},
        };
        /* After a read that gave something, libcurl may hold more than poll() can see. */
        bool more = !down && link->down.size;
        if (poll(fds, 3, more ? 0 : -1) < 0 || fds[2].revents || fds[0].revents & POLLERR)
            return;
    }
}

static bool admit(relay *link)
{
    enum { TLS_HANDSHAKE = 0x16 };
    tw_origin origin;
    if (!read_request(link, &origin))
        return false;
    if (!link->is_socket)
        return (is_allowed(link, &origin, "https") || is_allowed(link, &origin, "http")) &&
               connect_site(link, &origin) && tell_connected(link);
    /* Only its first byte tells ws from wss. */
    unsigned char first;
    return tell_connected(link) && read_exactly(link, &first, 1, MSG_PEEK) &&
           is_allowed(link, &origin, first == TLS_HANDSHAKE ? "wss" : "ws") &&
           connect_site(link, &origin);
}

static void *run_relay(void *argument)
{
    relay *link = argument;
    if (admit(link))
        pump(link);
    tw_close(&link->browser);
    if (link->multi && link->site)
        curl_multi_remove_handle(link->multi, link->site);
    curl_easy_cleanup(link->site);
    curl_multi_cleanup(link->multi);
    atomic_store(&link->ended, true);
    return NULL;
}

/* Returns how many are left. */
static int reap(tw_gate *gate, bool all)
{
    int left = 0;
    for (relay **slot = &gate->relays; *slot;) {
        relay *link = *slot;
        if (all || atomic_load(&link->ended)) {
            pthread_join(link->thread, NULL);
            *slot = link->next;
            free(link);
        } else {
            slot = &link->next;
            left++;
        }
    }
    return left;
}

static void accept_one(tw_gate *gate, int kind)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    int browser = tw_tcp_accept(gate->listeners[kind]);
    if (browser < 0) {
        tw_op_sleep(&op, errno == EAGAIN ? 0 : 20); /* out of descriptors: do not spin */
        return;
    }
    setsockopt(browser, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    relay *link = reap(gate, false) < MAX_RELAYS ? calloc(1, sizeof *link) : NULL;
    if (link) {
        link->gate = gate;
        link->is_socket = kind == SOCKETS;
        link->browser = browser;
        link->next = gate->relays;
    }
    if (link && !tw_thread_start(&op, &link->thread, run_relay, link)) {
        gate->relays = link;
        return;
    }
    free(link);
    tw_close(&browser);
}

static void *run_gate(void *argument)
{
    tw_gate *gate = argument;
    struct pollfd fds[] = {{gate->listeners[WEB], POLLIN, 0},
                           {gate->listeners[SOCKETS], POLLIN, 0},
                           {gate->stop[0], POLLIN, 0}};
    while (poll(fds, 3, -1) < 0 || !fds[STOP].revents)
        for (int kind = WEB; kind <= SOCKETS; kind++)
            if (fds[kind].revents)
                accept_one(gate, kind);
    reap(gate, true);
    return NULL;
}

static tw_status listen_on_loopback(tw_op *op, int *fd, int *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *fd = tw_tcp_open();
    if (*fd < 0 || bind(*fd, (struct sockaddr *)&address, size) || listen(*fd, 128) ||
        getsockname(*fd, (struct sockaddr *)&address, &size))
        return tw_op_fail(op, TW_EBROWSER, "cannot listen on loopback to guard the network: %s",
                          tw_errno_text(errno));
    *port = ntohs(address.sin_port);
    return TW_OK;
}

tw_status tw_gate_start(tw_op *op, const tw_proxy *upstream, tw_gate_judge allows, void *user,
                        tw_gate **out)
{
    *out = NULL;
    tw_gate *gate = malloc(sizeof *gate);
    if (!gate)
        return tw_op_nomem(op);
    *gate = (tw_gate){upstream, allows, user, .listeners = {-1, -1}, .stop = {-1, -1}};
    tw_status rc;
    if ((rc = listen_on_loopback(op, &gate->listeners[WEB], &gate->ports.web)) ||
        (rc = listen_on_loopback(op, &gate->listeners[SOCKETS], &gate->ports.sockets)) ||
        (rc = tw_pipe(op, gate->stop)) ||
        (rc = tw_thread_start(op, &gate->thread, run_gate, gate))) {
        tw_gate_free(gate);
        return rc;
    }
    gate->running = true;
    *out = gate;
    return TW_OK;
}

const tw_gate_ports *tw_gate_get_ports(const tw_gate *gate)
{
    return gate ? &gate->ports : NULL;
}

void tw_gate_free(tw_gate *gate)
{
    if (!gate)
        return;
    if (gate->running && write(gate->stop[1], "", 1) == 1)
        pthread_join(gate->thread, NULL);
    for (int i = 0; i < 2; i++) {
        tw_close(&gate->listeners[i]);
        tw_close(&gate->stop[i]);
    }
    free(gate);
}
