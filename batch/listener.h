/* How the batch engine reaches its user. It prints nothing itself. */
#pragma once

#include "batch/rows/rows.h"

typedef struct {
    size_t total, done, failed;
    size_t retryable; /* of those that failed, how many can be run again with no harm */
    size_t skipped;   /* of those done, how many an earlier run did */
} tw_batch_counts;

typedef enum { TW_BATCH_NOTE, TW_BATCH_WARNING } tw_batch_level;

typedef struct {
    /* One line, without its line break. It may come from any thread. */
    void (*on_message)(void *user, tw_batch_level level, const char *text);
    /* Once at the start with no row, then for each row that is done. Never two calls at once. */
    void (*on_progress)(void *user, const tw_batch_counts *counts, const tw_row *row,
                        const cJSON *result);
    /* Takes each result, as a line of JSON, when there is no output file. */
    tw_status (*on_result_line)(tw_op *op, void *user, const tw_buf *line);
    void *user;
} tw_batch_listener;

void tw_batch_tell(const tw_batch_listener *listener, tw_batch_level level, const char *format, ...)
    TW_PRINTF(3);
