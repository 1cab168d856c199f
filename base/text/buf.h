/* A growing string. Failure is sticky, so a run of appends needs one check at its end. */
#pragma once

#include <stdarg.h>

#include "base/op.h"

/* Start with `tw_buf buf = {0};`. It may hold any bytes, and always ends in a NUL. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} tw_buf;

void tw_buf_add(tw_buf *buf, const void *bytes, size_t size);
/* NULL adds nothing. */
void tw_buf_puts(tw_buf *buf, const char *text);
void tw_buf_putc(tw_buf *buf, char c);
/* Not for %f or %g, which follow the host's locale: use tw_buf_number(). */
void tw_buf_printf(tw_buf *buf, const char *format, ...) TW_PRINTF(2);
void tw_buf_vprintf(tw_buf *buf, const char *format, va_list args);
/* With a point in any locale. Negative decimals give the shortest form that reads back. */
void tw_buf_number(tw_buf *buf, double number, int decimals);

/* Never NULL. */
const char *tw_buf_text(const tw_buf *buf);
void tw_buf_truncate(tw_buf *buf, size_t size);

/* TW_ENOMEM if an append failed. */
static inline tw_status tw_buf_check(tw_op *op, const tw_buf *buf)
{
    return buf->failed ? tw_op_nomem(op) : TW_OK;
}

/* Hands the string over and empties buf. NULL if an append failed. */
char *tw_buf_take(tw_buf *buf);

/* tw_buf_take() into *out, with a status. */
static inline tw_status tw_buf_finish(tw_op *op, tw_buf *buf, char **out)
{
    *out = tw_buf_take(buf);
    return *out ? TW_OK : tw_op_nomem(op);
}

void tw_buf_clear(tw_buf *buf);

/* A new string, or NULL when memory runs out. */
char *tw_format(const char *format, ...) TW_PRINTF(1);
