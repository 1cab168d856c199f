/* Splits what arrives on a descriptor into lines of bounded size. */
#pragma once

#include "base/text/buf.h"

typedef struct {
    int fd;
    size_t max_size;
    tw_buf pending;
    size_t searched; /* how much of pending holds no line end */
    bool ended;
} tw_lines;

/* Reads once; call it when fd is readable. A line past max_size is TW_ELIMIT. */
tw_status tw_lines_fill(tw_op *op, tw_lines *lines);

/* Moves the next line, without its end, into `line`. False if none is whole yet. */
bool tw_lines_take(tw_lines *lines, tw_buf *line);
