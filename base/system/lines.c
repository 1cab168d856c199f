#include "base/system/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

tw_status tw_lines_fill(tw_op *op, tw_lines *lines)
{
    if (lines->searched > lines->max_size)
        return tw_op_fail(op, TW_ELIMIT, "a message is larger than the limit of %zu bytes",
                          lines->max_size);
    char piece[16384];
    ssize_t size = read(lines->fd, piece, sizeof piece);
    if (size > 0)
        tw_buf_add(&lines->pending, piece, (size_t)size);
    else
        lines->ended = size == 0 || (errno != EINTR && errno != EAGAIN);
    return tw_buf_check(op, &lines->pending);
}

bool tw_lines_take(tw_lines *lines, tw_buf *line)
{
    tw_buf *pending = &lines->pending;
    if (!pending->size)
        return false;
    const char *end =
        memchr(pending->data + lines->searched, '\n', pending->size - lines->searched);
    if (!end && !lines->ended) {
        lines->searched = pending->size;
        return false;
    }
    size_t size = end ? (size_t)(end - pending->data) : pending->size, used = size + (end != NULL);
    tw_buf_truncate(line, 0);
    tw_buf_add(line, pending->data, size);
    memmove(pending->data, pending->data + used, pending->size - used);
    tw_buf_truncate(pending, pending->size - used);
    lines->searched = 0;
    return true;
}
