/* A thread that owns one agent or one browser, and makes its blocking calls. It is no thread of
 * libuv's pool, which four waiting agents would fill. Nothing here knows Node. */
#pragma once

#include <stdint.h>

#include "tabwright.h"

/* native.cjs has the same numbers. */
typedef enum {
    VERB_LOAD,
    VERB_LAUNCH,
    VERB_OPEN,
    VERB_ADD_HOOK,
    VERB_ADD_ACTION,
    VERB_RUN,
    VERB_START,
    VERB_ACT_IN_WORDS,
    VERB_STEP,
    VERB_RESUME,
    VERB_REPLAY,
    VERB_OBSERVE,
    VERB_ACT,
    VERB_CALL,
    VERB_READ,
    VERB_CDP,
    VERB_HISTORY,
    VERB_CLOSE
} worker_verb;

typedef struct worker worker;

typedef struct {
    worker_verb verb;
    char *text[2];         /* the call's arguments, or NULL; worker_submit() takes them */
    uint32_t callback;     /* a tw_hook, or the number that an action's requests will carry */
    const worker *browser; /* for VERB_OPEN: one that has launched, or NULL */
} worker_job;

typedef struct {
    uint32_t request;  /* what to give worker_answer(); 0 when a job has ended */
    uint32_t callback; /* of a request */
    tw_status status;  /* of a job */
    const char *text;  /* the request, or the job's output; may be NULL */
    const char *error;
} worker_message;

/* Called on the worker's thread or a subagent's. False if the message cannot be passed on. */
typedef bool (*worker_listener)(void *user, const worker_message *message);

/* Takes config. NULL when memory or threads run out. */
worker *worker_start(tw_config *config, worker_listener listener, void *user);

/* One job at a time, and one more while the request of an action or the step hook is unanswered. */
bool worker_submit(worker *self, worker_job job);

/* Takes text. An answer that comes too late is dropped. */
void worker_answer(worker *self, uint32_t request, tw_status status, char *text);

/* Cancels the outermost job, and fails its requests, those to come too. */
void worker_cancel(worker *self);

/* NULL until VERB_OPEN has succeeded. Not to be used once VERB_CLOSE is submitted. */
tw_agent *worker_agent(worker *self);

/* Cancels, closes and waits for the thread. It returns at once after VERB_CLOSE has ended. */
void worker_free(worker *self);
