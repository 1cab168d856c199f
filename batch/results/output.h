/* Where results go as they come: the listener, or a file from which a batch can be resumed. */
#pragma once

#include "batch/listener.h"

typedef struct {
    const char *path; /* NULL: the listener */
    int fd;
    const tw_batch_listener *listener;
    const char *encoding; /* of a sheet that someone saved again */
    cJSON *columns;       /* for CSV; else NULL */
} tw_output;

/* Without resume, a file that holds anything is refused. With it, the rows that the file has are
 * marked as done, but for those that failed and may run again, whose results are removed. Close the
 * output whatever the status. */
tw_status tw_output_open(tw_op *op, const char *path, const char *encoding, bool resume,
                         tw_rows *rows, const tw_batch_listener *listener, tw_output *out);
tw_status tw_output_write(tw_op *op, tw_output *output, const tw_row *row, const cJSON *result);
void tw_output_close(tw_output *output);
