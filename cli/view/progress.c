#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "cli/view/view.h"
#include "tools/registry.h"
#include "tools/session.h"

enum { LINE_CHARACTERS = 300 };

typedef enum { PLAIN = 0, BOLD = 1, DIM = 2, RED = 31, GREEN = 32, YELLOW = 33 } style;

static atomic_bool status_shown;

static bool is_live(void)
{
    return isatty(STDERR_FILENO) && !tw_str_equal(getenv("TERM"), "dumb");
}

static void set_style(tw_buf *out, style next)
{
    if (is_live() && tw_str_blank(getenv("NO_COLOR")))
        tw_buf_printf(out, "\033[%dm", next);
}

static void add_styled(tw_buf *out, style look, const char *text)
{
    set_style(out, look);
    tw_buf_puts(out, text);
    set_style(out, PLAIN);
}

void tw_view_add_text(tw_buf *out, const char *text, size_t max_characters)
{
    tw_buf shortened = {0};
    tw_utf8_shorten(&shortened, text, max_characters);
    for (char *at = shortened.data; at && (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    tw_utf8_printable(out, tw_buf_text(&shortened));
    tw_buf_clear(&shortened);
}

static void add_field(tw_buf *out, const cJSON *event, const char *key)
{
    tw_view_add_text(out, tw_json_string(event, key, ""), LINE_CHARACTERS);
}

static void start_line(tw_buf *out, const cJSON *event)
{
    if (out->size)
        tw_buf_putc(out, '\n');
    if (!tw_json_is(event, "agent", "main")) {
        tw_buf_puts(out, "    [");
        add_field(out, event, "agent");
        tw_buf_puts(out, "] ");
    }
}

static void start_detail(tw_buf *out, const cJSON *event, style look, const char *label)
{
    start_line(out, event);
    set_style(out, look);
    tw_buf_printf(out, "  %-8s", label);
    set_style(out, PLAIN);
}

static void add_usage(tw_buf *out, const cJSON *usage)
{
    long long input = tw_json_int64(usage, "input_tokens", 0);
    long long cached = tw_json_int64(usage, "cached_tokens", 0);
    if (!input)
        return;
    tw_buf_printf(out, ", %lld tokens in", input);
    if (cached)
        tw_buf_printf(out, " (%lld cached)", cached);
    tw_buf_printf(out, ", %lld out", (long long)tw_json_int64(usage, "output_tokens", 0));
    if (cJSON_IsNumber(tw_json_get(usage, "cost"))) {
        tw_buf_puts(out, ", $");
        tw_buf_number(out, tw_json_number(usage, "cost", 0), 4);
    }
}

static void start_step(tw_buf *out, const cJSON *event)
{
    start_line(out, event);
    set_style(out, BOLD);
    tw_cli_name_step(out, event);
    set_style(out, PLAIN);
    tw_buf_puts(out, "  ");
}

/* A flow's step says what it is at its start; the model's, once it has decided. */
static void show_flow_step(tw_buf *out, const cJSON *event)
{
    if (tw_json_string(event, "text", NULL)) {
        start_step(out, event);
        add_field(out, event, "text");
    }
}

static void show_decision(tw_buf *out, const cJSON *event)
{
    start_step(out, event);
    add_field(out, event,
              tw_str_blank(tw_json_string(event, "next_goal", NULL)) ? "memory" : "next_goal");
}

static void show_plan(tw_buf *out, const cJSON *event)
{
    int current = tw_json_int(event, "current", 0), position = 0;
    const cJSON *items = tw_json_get(event, "items"), *item;
    cJSON_ArrayForEach(item, items) {
        start_detail(out, event, DIM, position ? "" : "plan");
        tw_buf_puts(out, position < current ? "[x] " : position == current ? "[>] " : "[ ] ");
        tw_view_add_text(out, cJSON_IsString(item) ? item->valuestring : "", LINE_CHARACTERS);
        position++;
    }
}

static void show_action(tw_buf *out, const cJSON *event)
{
    bool ok = tw_json_is(event, "status", "ok");
    if (tw_json_is(event, "type", "action_skipped"))
        start_detail(out, event, YELLOW, "skipped");
    else if (tw_json_bool(event, "waiting", false))
        start_detail(out, event, YELLOW, "asked");
    else
        start_detail(out, event, ok ? GREEN : RED, ok ? "ok" : "failed");
    add_field(out, event, "name");
    /* The answer itself goes to standard output. */
    if (!ok || !tw_action_of(NULL, event)->traits.ends_run) {
        tw_buf_puts(out, ": ");
        add_field(out, event, "text");
    }
}

static void show_read(tw_buf *out, const cJSON *event)
{
    const cJSON *value = tw_json_get(event, "value");
    if (!cJSON_IsArray(value))
        return;
    start_detail(out, event, GREEN, "ok");
    add_field(out, event, "function");
    tw_buf_printf(out, ": Read %d", cJSON_GetArraySize(value));
}

static void show_rejection(tw_buf *out, const cJSON *event)
{
    start_step(out, event);
    tw_buf_puts(out, "The model's reply was not usable, so nothing ran.");
    start_detail(out, event, RED, "failed");
    add_field(out, event, "error");
}

static void show_note(tw_buf *out, const cJSON *event)
{
    if (tw_notice_is_for_the_record(event))
        return;
    start_detail(out, event, YELLOW, "note");
    add_field(out, event, "text");
}

static void show_step_end(tw_buf *out, const cJSON *event)
{
    double ms = tw_json_number(event, "ms", 0);
    start_detail(out, event, DIM, "");
    set_style(out, DIM);
    tw_buf_number(out, ms < 1000 ? ms : ms / 1000, ms < 1000 ? 0 : 1);
    tw_buf_puts(out, ms < 1000 ? " ms" : " s");
    add_usage(out, tw_json_get(event, "usage"));
    set_style(out, PLAIN);
}

static void show_run_end(tw_buf *out, const cJSON *event)
{
    const cJSON *result = tw_json_get(event, "result"), *usage = tw_json_get(result, "usage");
    bool success = tw_json_bool(result, "success", false);
    start_line(out, event);
    add_styled(out, success ? GREEN : RED, success ? "Succeeded" : "Did not succeed");
    if (cJSON_IsNumber(tw_json_get(result, "steps"))) {
        int steps = tw_json_int(result, "steps", 0);
        tw_buf_printf(out, " after %d step%s", steps, steps == 1 ? "" : "s");
    }
    add_usage(out, usage);
    if (tw_json_int64(usage, "input_tokens", 0) && cJSON_IsNull(tw_json_get(usage, "cost")))
        tw_buf_puts(out, ", cost unknown");
    if (tw_json_is(event, "agent", "main") && tw_json_string(result, "run_id", NULL))
        tw_buf_printf(out, " (run %s)", tw_json_string(result, "run_id", ""));
}

static const struct {
    const char *type;
    void (*show)(tw_buf *out, const cJSON *event);
    const char *status; /* what the run waits for after this event */
} views[] = {
    {"run_started", NULL, "opening the browser"},
    {"step_started", show_flow_step, "reading the page"},
    {"model_request", NULL, "waiting for the model"},
    {"action_started", NULL, "acting"},
    {"decided", show_decision, NULL},
    {"reply_rejected", show_rejection, NULL},
    {"plan", show_plan, NULL},
    {"action_finished", show_action, NULL},
    {"action_skipped", show_action, NULL},
    {"script_read", show_read, NULL},
    {"notice", show_note, NULL},
    {"step_finished", show_step_end, NULL},
    {"run_finished", show_run_end, NULL},
};

void tw_view_clear_status(void)
{
    if (atomic_exchange(&status_shown, false))
        fputs("\r\033[K", stderr);
}

tw_status tw_view_progress(tw_op *op, void *user, const char *json, tw_answer *answer)
{
    (void)user, (void)answer;
    cJSON *event;
    tw_status rc = tw_json_parse_text(op, json, &event);
    for (size_t i = 0; !rc && i < TW_COUNT(views); i++) {
        if (!tw_json_is(event, "type", views[i].type))
            continue;
        tw_buf out = {0};
        if (views[i].show)
            views[i].show(&out, event);
        if (out.size) {
            tw_view_clear_status();
            fprintf(stderr, "%s\n", out.data);
        } else if (views[i].status && is_live()) {
            add_styled(&out, DIM, views[i].status);
            fprintf(stderr, "\r\033[K  %s… ", tw_buf_text(&out));
            status_shown = true;
        }
        tw_buf_clear(&out);
    }
    cJSON_Delete(event);
    return rc;
}

tw_status tw_view_events(tw_op *op, void *user, const char *event, tw_answer *answer)
{
    (void)op, (void)user, (void)answer;
    tw_cli_write_json_line(stderr, event);
    return TW_OK;
}
