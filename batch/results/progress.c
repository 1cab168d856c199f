#include "batch/results/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/text/str.h"
#include "cli/command.h"
#include "cli/view/view.h"

enum { BAR_WIDTH = 24, PLAIN_EVERY_MS = 5000, REASON_CHARACTERS = 160 };

static void add_time(tw_buf *out, int64_t ms)
{
    int seconds = (int)((ms + 500) / 1000);
    if (seconds >= 3600)
        tw_buf_printf(out, "%dh %dm", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        tw_buf_printf(out, "%dm %ds", seconds / 60, seconds % 60);
    else
        tw_buf_printf(out, "%ds", seconds);
}

static void show(tw_progress *p)
{
    int64_t now = tw_now_ms();
    tw_buf line = {0};
    if (p->quiet || (!p->on_terminal && now - p->shown_ms < PLAIN_EVERY_MS))
        return;
    p->shown_ms = now;
    for (size_t i = 0; p->on_terminal && i < BAR_WIDTH; i++)
        tw_buf_printf(&line, "%s%c%s", i ? "" : "[", i < p->done * BAR_WIDTH / p->total ? '#' : '-',
                      i + 1 < BAR_WIDTH ? "" : "] ");
    tw_buf_printf(&line, "%zu/%zu", p->done, p->total);
    if (p->failed)
        tw_buf_printf(&line, ", %zu failed", p->failed);
    if (p->done > p->skipped && p->done < p->total) {
        tw_buf_puts(&line, ", about ");
        add_time(&line, (now - p->started_ms) * (int64_t)(p->total - p->done) /
                            (int64_t)(p->done - p->skipped));
        tw_buf_puts(&line, " left");
    }
    fprintf(stderr, p->on_terminal ? "\r\033[K%s" : "%s\n", tw_buf_text(&line));
    tw_buf_clear(&line);
}

void tw_progress_start(tw_progress *progress, const tw_rows *rows, bool quiet)
{
    int64_t now = tw_now_ms();
    *progress = (tw_progress){quiet, isatty(STDERR_FILENO) && !tw_str_equal(getenv("TERM"), "dumb"),
                              rows->count, .started_ms = now, .shown_ms = now};
    for (size_t i = 0; i < rows->count; i++) {
        progress->done += rows->items[i].done;
        progress->failed += rows->items[i].done && !rows->items[i].succeeded;
    }
    progress->skipped = progress->done;
    show(progress);
}

void tw_progress_hide(const tw_progress *progress)
{
    if (progress->on_terminal && !progress->quiet)
        fputs("\r\033[K", stderr);
}

void tw_progress_count(tw_progress *progress, const tw_row *row, const cJSON *result)
{
    tw_buf reason = {0};
    progress->done++;
    progress->failed += !row->succeeded;
    if (!row->succeeded && !progress->quiet) {
        tw_view_add_text(&reason,
                         tw_json_string(result, "error", tw_json_string(result, "text", "")),
                         REASON_CHARACTERS);
        tw_cli_warn("Row %d failed: %s\n", row->number, tw_buf_text(&reason));
    }
    tw_buf_clear(&reason);
    show(progress);
}

void tw_progress_end(const tw_progress *p)
{
    tw_buf line = {0};
    tw_progress_hide(p);
    tw_buf_printf(&line, "%zu succeeded, %zu failed", p->done - p->failed, p->failed);
    if (p->done < p->total)
        tw_buf_printf(&line, ", %zu left", p->total - p->done);
    tw_buf_puts(&line, " in ");
    add_time(&line, tw_now_ms() - p->started_ms);
    if (p->skipped)
        tw_buf_printf(&line, " (%zu from an earlier run)", p->skipped);
    if (!p->quiet)
        tw_cli_warn("%s\n", tw_buf_text(&line));
    tw_buf_clear(&line);
}
