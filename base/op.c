#include "base/op.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text/utf8.h"

/* A wait ends as soon as its condition holds. It also wakes this often to look at the cancel flag,
 * since setting a flag is all that a signal handler can do. */
enum { CANCEL_CHECK_MS = 25 };

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t tw_now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

int64_t tw_wall_ms(void)
{
    return clock_ms(CLOCK_REALTIME);
}

void tw_op_init(tw_op *op, const tw_op *parent, int64_t timeout_ms)
{
    int64_t now = tw_now_ms();
    op->parent = parent;
    op->deadline_ms = timeout_ms > 0 && timeout_ms < INT64_MAX - now ? now + timeout_ms : 0;
    atomic_init(&op->cancelled, false);
    op->message[0] = '\0';
}

tw_op *tw_op_new(long timeout_ms)
{
    tw_op *op = malloc(sizeof *op);
    if (op)
        tw_op_init(op, NULL, timeout_ms);
    return op;
}

void tw_op_cancel(tw_op *op)
{
    if (op)
        atomic_store(&op->cancelled, true);
}

const char *tw_op_message(const tw_op *op)
{
    return op ? op->message : "";
}

void tw_op_free(tw_op *op)
{
    free(op);
}

int64_t tw_op_remaining_ms(const tw_op *op)
{
    int64_t nearest = INT64_MAX;
    for (; op; op = op->parent)
        if (op->deadline_ms && op->deadline_ms < nearest)
            nearest = op->deadline_ms;
    if (nearest == INT64_MAX)
        return nearest;
    int64_t left = nearest - tw_now_ms();
    return left > 0 ? left : 0;
}

tw_status tw_op_check(tw_op *op)
{
    for (const tw_op *link = op; link; link = link->parent)
        if (atomic_load(&link->cancelled))
            return tw_op_fail(op, TW_ECANCELLED, "interrupted");
    return tw_op_remaining_ms(op) ? TW_OK : tw_op_fail(op, TW_ETIMEOUT, "timed out");
}

/* Formats apart from op->message, which may be one of the arguments. */
static void write_message(tw_op *op, bool keep_cause, const char *format, va_list args)
{
    char text[2 * TW_MESSAGE_SIZE + 2];
    vsnprintf(text, TW_MESSAGE_SIZE + 1, format, args);
    size_t size = strlen(text);
    if (keep_cause)
        snprintf(text + size, sizeof text - size, ": %s", op->message);
    size = tw_utf8_fit(text, TW_MESSAGE_SIZE - 1);
    memcpy(op->message, text, size);
    op->message[size] = '\0';
}

void tw_op_set_message(tw_op *op, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(op, false, format, args);
    va_end(args);
}

void tw_op_prefix_message(tw_op *op, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_message(op, true, format, args);
    va_end(args);
}

static int next_slice_ms(const tw_op *op)
{
    int64_t left = tw_op_remaining_ms(op);
    return left < CANCEL_CHECK_MS ? (int)left : CANCEL_CHECK_MS;
}

tw_status tw_op_wait(tw_op *op, pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    tw_status rc = tw_op_check(op);
    if (!rc)
        tw_cond_wait_ms(cond, mutex, next_slice_ms(op));
    return rc;
}

tw_status tw_op_poll(tw_op *op, struct pollfd *fds, size_t count)
{
    tw_status rc;
    while (!(rc = tw_op_check(op))) {
        int ready = poll(fds, count, next_slice_ms(op));
        if (ready > 0)
            break;
        if (ready < 0 && errno != EINTR)
            return tw_op_fail(op, TW_EIO, "poll failed with error %d", errno);
    }
    return rc;
}

tw_status tw_op_sleep(tw_op *op, int64_t ms)
{
    if (ms > 0) {
        tw_op delay;
        tw_op_init(&delay, op, ms);
        tw_op_poll(&delay, NULL, 0);
    }
    return tw_op_check(op);
}
