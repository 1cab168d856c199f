/* A batch or a worker as seen on standard error: a bar on a terminal, else a line now and then. */
#pragma once

#include "batch/listener.h"

typedef struct {
    tw_batch_listener listener;
    bool quiet, on_terminal;
    atomic_bool bar_shown;
    int64_t started_ms, shown_ms;
} tw_batch_view;

void tw_batch_view_init(tw_batch_view *view, bool quiet);
/* Makes way for other output, until the next row is done. */
void tw_batch_view_hide_bar(tw_batch_view *view);
void tw_batch_view_summarize(tw_batch_view *view, const tw_batch_counts *counts);
