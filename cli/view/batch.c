#include "cli/view/batch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/system/process.h"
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

static void show_counts(tw_batch_view *view, const tw_batch_counts *counts)
{
    int64_t now = tw_now_ms();
    tw_buf line = {0};
    if (view->quiet || (!view->on_terminal && now - view->shown_ms < PLAIN_EVERY_MS))
        return;
    view->shown_ms = now;
    for (size_t i = 0; view->on_terminal && i < BAR_WIDTH; i++)
        tw_buf_printf(&line, "%s%c%s", i ? "" : "[",
                      i < counts->done * BAR_WIDTH / counts->total ? '#' : '-',
                      i + 1 < BAR_WIDTH ? "" : "] ");
    tw_buf_printf(&line, "%zu/%zu", counts->done, counts->total);
    if (counts->failed)
        tw_buf_printf(&line, ", %zu failed", counts->failed);
    if (counts->done > counts->skipped && counts->done < counts->total) {
        tw_buf_puts(&line, ", about ");
        add_time(&line, (now - view->started_ms) * (int64_t)(counts->total - counts->done) /
                            (int64_t)(counts->done - counts->skipped));
        tw_buf_puts(&line, " left");
    }
    fprintf(stderr, view->on_terminal ? "\r\033[K%s" : "%s\n", tw_buf_text(&line));
    view->bar_shown = view->on_terminal;
    tw_buf_clear(&line);
}

void tw_batch_view_hide_bar(tw_batch_view *view)
{
    if (atomic_exchange(&view->bar_shown, false))
        fputs("\r\033[K", stderr);
}

static void on_message(void *user, tw_batch_level level, const char *text)
{
    tw_batch_view *view = user;
    if (view->quiet && level == TW_BATCH_NOTE)
        return;
    tw_batch_view_hide_bar(view);
    tw_cli_warn("%s\n", text);
}

static void on_progress(void *user, const tw_batch_counts *counts, const tw_row *row,
                        const cJSON *result)
{
    tw_batch_view *view = user;
    tw_buf reason = {0};
    if (!row) {
        view->started_ms = view->shown_ms = tw_now_ms();
    } else if (!tw_json_bool(result, "success", false)) {
        tw_view_add_text(&reason,
                         tw_json_string(result, "error", tw_json_string(result, "text", "")),
                         REASON_CHARACTERS);
        tw_batch_tell(&view->listener, TW_BATCH_NOTE, "Row %d failed%s: %s", row->number,
                      tw_json_is(result, "wrote", "yes")     ? " after it wrote to the site"
                      : tw_json_is(result, "wrote", "maybe") ? ", and may have written to the site"
                                                             : "",
                      tw_buf_text(&reason));
    }
    tw_buf_clear(&reason);
    show_counts(view, counts);
}

static tw_status on_result_line(tw_op *op, void *user, const tw_buf *line)
{
    tw_batch_view_hide_bar(user);
    tw_status rc = tw_write_all(op, STDOUT_FILENO, line->data, line->size);
    return rc ? tw_op_wrap(op, rc, "cannot write to standard output") : TW_OK;
}

void tw_batch_view_init(tw_batch_view *view, bool quiet)
{
    *view = (tw_batch_view){{on_message, on_progress, on_result_line, view},
                            quiet,
                            isatty(STDERR_FILENO) && !tw_str_equal(getenv("TERM"), "dumb")};
}

void tw_batch_view_summarize(tw_batch_view *view, const tw_batch_counts *counts)
{
    tw_buf line = {0};
    tw_buf_printf(&line, "%zu succeeded, %zu failed", counts->done - counts->failed,
                  counts->failed);
    if (counts->failed > counts->retryable)
        tw_buf_printf(&line, " (check %zu that may have written)",
                      counts->failed - counts->retryable);
    if (counts->done < counts->total)
        tw_buf_printf(&line, ", %zu left", counts->total - counts->done);
    tw_buf_puts(&line, " in ");
    add_time(&line, tw_now_ms() - view->started_ms);
    if (counts->skipped)
        tw_buf_printf(&line, " (%zu from an earlier run)", counts->skipped);
    on_message(view, TW_BATCH_NOTE, tw_buf_text(&line));
    tw_buf_clear(&line);
}
