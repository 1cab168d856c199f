/* A session: a process in the background that keeps one driver for the commands that follow.
 *
 * A request is {call, arguments, settings, full, json, interactive}, {describe} or {stop}. The
 * reply is {text, json?, failed}, with {status, error} if the call could not be made. Before it, a
 * session may send {approve: REQUEST} and wait for {answer}. */
#pragma once

#include "base/config.h"

typedef struct {
    const char *name;
    int folder;
    const tw_config *config;
    const cJSON *settings; /* a later request may repeat these, and give no other */
    const char *flows;     /* a real path */
    int64_t idle_ms;
} tw_daemon_options;

/* Call it with the folder locked, before any thread has started. The session can be connected to
 * when it returns. */
tw_status tw_daemon_start(tw_op *op, const tw_daemon_options *options);
