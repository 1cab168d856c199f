/* CDP over one socket: commands matched with their replies, and events. It outlives its sockets,
 * so that a browser can be restarted under those who hold it. */
#pragma once

#include "base/json.h"
#include "browser/cdp/socket.h"

enum { TW_CDP_ID_SIZE = 48 };

typedef enum {
    TW_COMMAND_PENDING,
    TW_COMMAND_ANSWERED,
    TW_COMMAND_REFUSED,
    TW_COMMAND_DETACHED, /* its session ended first */
    TW_COMMAND_LOST,     /* the connection did */
    TW_COMMAND_NOMEM
} tw_command_outcome;

/* The sender owns it, and keeps it in place until it has an outcome or is forgotten. */
typedef struct tw_cdp_command tw_cdp_command;
struct tw_cdp_command {
    void (*on_done)(tw_cdp_command *command); /* may run inside tw_cdp_send(), and may free it */
    tw_command_outcome outcome;
    cJSON *result; /* the sender's to free */
    char error[256];
    char session[TW_CDP_ID_SIZE];
    int id;
    tw_cdp_command *next;
};

/* All run on the I/O thread, with the lock held. */
typedef struct {
    /* session is "" for the browser's own. */
    void (*on_event)(void *user, const char *session, const char *method, const cJSON *params);
    /* Returns when it wants to run again, or 0. */
    int64_t (*on_tick)(void *user, int64_t now_ms);
    void (*on_lost)(void *user);
    void *user;
} tw_cdp_handlers;

typedef struct {
    pthread_mutex_t lock; /* recursive; the layers above guard their state with it too */
    tw_cdp_handlers handlers;
    int64_t patience_ms; /* silence for this long counts as a loss */
    tw_socket *socket;
    bool connected;
    bool hung; /* why it was lost */
    int last_id;
    tw_cdp_command *pending;
    int64_t unanswered_since_ms;
    int64_t pinged_ms;
    int64_t heard_ms;
    int64_t hurried_ms; /* 0 once the browser has been heard since */
} tw_cdp;

void tw_cdp_init(tw_cdp *cdp, const tw_cdp_handlers *handlers, int64_t patience_ms);

/* These three are called without the lock. */
tw_status tw_cdp_connect(tw_op *op, tw_cdp *cdp, const char *url);
void tw_cdp_disconnect(tw_cdp *cdp);
void tw_cdp_destroy(tw_cdp *cdp);

/* Takes params over; NULL stands for a failed allocation. session may be NULL for the browser's,
 * and command NULL if the reply does not matter. False if nothing was sent. */
bool tw_cdp_send(tw_cdp *cdp, const char *session, const char *method, cJSON *params,
                 tw_cdp_command *command);
void tw_cdp_forget(tw_cdp *cdp, tw_cdp_command *command);

/* For one who waits for an event and has sent nothing: silence is then looked into as well. */
void tw_cdp_expect(tw_cdp *cdp);

/* After an interrupt, the waits that close a run share one short deadline, until the browser shows
 * that it is alive. Each asks tw_cdp_closing_ms() how much of its usual time it may take. */
void tw_cdp_hurry(tw_cdp *cdp);
int tw_cdp_closing_ms(tw_cdp *cdp, int usual_ms);

/* Ends a session's pending commands, which the browser will never answer. */
void tw_cdp_end_session(tw_cdp *cdp, const char *session);

/* Sends a command and blocks for its reply; call it without the lock. A refusal or no reply in time
 * is TW_EFAILED, and a lost connection TW_EBROWSER. result may be NULL. */
tw_status tw_cdp_call(tw_op *op, tw_cdp *cdp, const char *session, const char *method,
                      cJSON *params, cJSON **result);

/* The earlier of two times, of which 0 means never. */
static inline int64_t tw_sooner(int64_t a, int64_t b)
{
    return !a || (b && b < a) ? b : a;
}
