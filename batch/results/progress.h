/* A batch's progress on standard error: a bar on a terminal, and else a plain line now and then. */
#pragma once

#include "batch/rows/rows.h"

typedef struct {
    bool quiet, on_terminal;
    size_t total, done, failed;
    size_t skipped; /* of those done, how many an earlier run did */
    int64_t started_ms, shown_ms;
} tw_progress;

void tw_progress_start(tw_progress *progress, const tw_rows *rows, bool quiet);
/* Makes way for other output, until the next tw_progress_count(). */
void tw_progress_hide(const tw_progress *progress);
void tw_progress_count(tw_progress *progress, const tw_row *row, const cJSON *result);
void tw_progress_end(const tw_progress *progress);
