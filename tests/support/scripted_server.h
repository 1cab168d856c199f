/* A loopback HTTP server that plays a list of replies, for tests of the model client. */
#pragma once

#include "tests/support/testing.h"

typedef enum {
    SERVE_WHOLE,
    SERVE_HALF,    /* and closes the connection */
    SERVE_NOTHING, /* and keeps the connection open */
    SERVE_TRICKLE, /* a space at a time, for ever */
    SERVE_FLOOD    /* 100 MB, with no length given */
} serve_manner;

/* In body, ` stands for a double quote. The list ends with an empty entry; past it, the last reply
 * is repeated. */
typedef struct {
    int status;
    const char *body;
    const char *headers; /* each with its \r\n */
    serve_manner manner;
} scripted_reply;

typedef struct scripted_server scripted_server;

scripted_server *scripted_server_start(const scripted_reply *replies);
void scripted_server_stop(scripted_server *server);

const char *scripted_server_url(const scripted_server *server);
int scripted_server_requests(scripted_server *server);
int scripted_server_connections(scripted_server *server);
/* A request, with its head, and when it came by tw_now_ms(). */
const char *scripted_server_request(scripted_server *server, int position);
int64_t scripted_server_time(scripted_server *server, int position);

/* A new string with each ` changed to a double quote. */
char *test_quoted(const char *text);
