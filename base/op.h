/* The deadline, cancel flag and error message that every blocking call takes first. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/system/platform.h"
#include "tabwright.h"

#define TW_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define TW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { TW_MESSAGE_SIZE = 1024 };

struct tw_op {
    const tw_op *parent; /* its cancel and deadline reach this op */
    int64_t deadline_ms; /* on tw_now_ms()'s clock; 0 for none */
    atomic_bool cancelled;
    char message[TW_MESSAGE_SIZE];
};

/* A monotonic clock. */
int64_t tw_now_ms(void);
/* Milliseconds since the Unix epoch. */
int64_t tw_wall_ms(void);

/* Readies an op on the stack; it needs no clean-up. parent may be NULL and timeout_ms 0. */
void tw_op_init(tw_op *op, const tw_op *parent, int64_t timeout_ms);

/* TW_ECANCELLED or TW_ETIMEOUT, with a message, once op or an ancestor has ended. */
tw_status tw_op_check(tw_op *op);

/* Until the nearest deadline: 0 when it has passed, INT64_MAX with none. */
int64_t tw_op_remaining_ms(const tw_op *op);

void tw_op_set_message(tw_op *op, const char *format, ...) TW_PRINTF(2);
void tw_op_prefix_message(tw_op *op, const char *format, ...) TW_PRINTF(2);

/* Macros, so that the static analyser sees which status comes back. */

/* Names the cause: return tw_op_fail(op, TW_EUSAGE, "no such file: %s", path); */
#define tw_op_fail(op, status, ...) (tw_op_set_message(op, __VA_ARGS__), (tw_status)(status))
/* Adds context in front: "click element 7: covered by a dialog". */
#define tw_op_wrap(op, status, ...) (tw_op_prefix_message(op, __VA_ARGS__), (tw_status)(status))
#define tw_op_nomem(op) tw_op_fail(op, TW_ENOMEM, "out of memory")

/* Carries a child op's failure up to op. Returns status. */
static inline tw_status tw_op_adopt(tw_op *op, const tw_op *child, tw_status status)
{
    if (status)
        tw_op_set_message(op, "%s", child->message);
    return status;
}

/* One wait on a cond from tw_cond_init(), with mutex held; call it in a loop around the condition.
 * It may wake early, and fails once op has ended. */
tw_status tw_op_wait(tw_op *op, pthread_cond_t *cond, pthread_mutex_t *mutex);

/* Waits until one of fds is ready. */
tw_status tw_op_poll(tw_op *op, struct pollfd *fds, size_t count);

/* For delays that somebody asked for, such as Retry-After. Never a stand-in for a condition. */
tw_status tw_op_sleep(tw_op *op, int64_t ms);
