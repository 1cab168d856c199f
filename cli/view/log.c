#include "cli/view/log.h"

#include <time.h>

#include "agent/agent.h"
#include "base/text/str.h"
#include "cli/command.h"
#include "cli/view/view.h"

/* What people said and what left the run are shown whole. The rest is cut. */
enum { SHORT = 200, WHOLE = INT32_MAX };

typedef struct {
    tw_registry *registry; /* for the traits of the features' actions */
    tw_buf day;            /* of the last line */
    bool started;
    const cJSON *event;
    tw_buf out;
} run_log;

void tw_log_write_time(tw_buf *out, int64_t ms, tw_log_time form)
{
    time_t seconds = (time_t)(ms / 1000);
    struct tm at;
    char text[64] = "";
    if (!localtime_r(&seconds, &at))
        return;
    if (form == TW_LOG_DAY_AND_MINUTE)
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &at);
    else if (form == TW_LOG_DAY_AND_ZONE)
        strftime(text, sizeof text, "%Y-%m-%d %Z", &at);
    else
        strftime(text, sizeof text, "%H:%M:%S", &at);
    tw_buf_puts(out, text);
}

static const char *field(const run_log *log, const char *key)
{
    return tw_json_string(log->event, key, "");
}

static bool is_main(const run_log *log)
{
    return tw_json_is(log->event, "agent", "main");
}

/* Writes the time, under a line with the date whenever that has changed. */
static void start_line(run_log *log)
{
    int64_t ms = tw_json_int64(log->event, "time", 0);
    tw_buf day = {0};
    tw_log_write_time(&day, ms, TW_LOG_DAY_AND_ZONE);
    if (!tw_str_equal(day.data, log->day.data))
        tw_buf_printf(&log->out, "%s%s\n", log->out.size ? "" : "\n", tw_buf_text(&day));
    tw_buf_clear(&log->day);
    log->day = day;
    tw_log_write_time(&log->out, ms, TW_LOG_SECOND);
    tw_buf_puts(&log->out, "  ");
}

static void add_agent(run_log *log)
{
    if (!is_main(log))
        tw_buf_printf(&log->out, "%s: ", field(log, "agent"));
}

static void add_line(run_log *log, const char *label, const char *name, const char *text,
                     size_t width)
{
    if (!*name && !*text)
        return;
    start_line(log);
    tw_buf_printf(&log->out, "  %-8s  ", label);
    add_agent(log);
    tw_buf_printf(&log->out, "%s%s", name, *name ? ": " : "");
    tw_view_add_text(&log->out, text, width);
    tw_buf_putc(&log->out, '\n');
}

/* A flow's step says what it is at its start; the model's is known by its page. */
static void show_step(run_log *log)
{
    const char *text = tw_json_string(log->event, "url", field(log, "text"));
    if (!*text)
        return;
    tw_buf_putc(&log->out, '\n');
    start_line(log);
    add_agent(log);
    tw_cli_name_step(&log->out, log->event);
    tw_buf_puts(&log->out, "  ");
    tw_view_add_text(&log->out, text, SHORT);
    tw_buf_putc(&log->out, '\n');
}

/* The first task is in the heading. */
static void show_start(run_log *log)
{
    if (tw_json_bool(log->event, "resumed", false) || !log->started)
        add_line(log, log->started ? "resumed" : "started", "",
                 tw_json_string(log->event, "model", "a flow"), SHORT);
    else
        add_line(log, "task", "", tw_json_string(log->event, "task", field(log, "flow")), WHOLE);
    log->started = true;
}

static void show_instruction(run_log *log)
{
    add_line(log, *field(log, "question") ? "answer" : "told", "", field(log, "text"), WHOLE);
}

static void show_decision(run_log *log)
{
    add_line(log, "goal", "", tw_json_string(log->event, "next_goal", field(log, "memory")), SHORT);
}

/* At the start, so that a call which never came back is on the log too. */
static void show_call(run_log *log)
{
    const tw_action_traits *traits = &tw_action_of(log->registry, log->event)->traits;
    const cJSON *params = tw_json_get(log->event, "params");
    tw_buf json = {0};
    if (traits->recording == TW_RECORD_QUESTION) {
        add_line(log, "asked", "", tw_json_string(params, "question", ""), WHOLE);
    } else if (traits->reach == TW_REACH_OUTSIDE) {
        tw_json_write(&json, params);
        add_line(log, "call", field(log, "name"), tw_buf_text(&json), WHOLE);
    }
    log->out.failed |= json.failed;
    tw_buf_clear(&json);
}

static void show_outcome(run_log *log)
{
    const char *status = tw_json_string(log->event, "status", "skipped");
    if (*field(log, "answer"))
        add_line(log, "answer", "", field(log, "answer"), WHOLE);
    else if (!tw_json_bool(log->event, "waiting", false)) /* the run's end tells of that */
        add_line(log, status, field(log, "name"), field(log, "text"), SHORT);
}

static void show_guard(run_log *log)
{
    add_line(log, tw_json_bool(log->event, "allowed", false) ? "allowed" : "refused",
             field(log, "name"), field(log, "text"), SHORT);
}

static void show_notice(run_log *log)
{
    add_line(log, "notice", "", field(log, "text"), SHORT);
}

static void show_rejection(run_log *log)
{
    add_line(log, "rejected", "", field(log, "error"), SHORT);
}

static void show_end(run_log *log)
{
    const cJSON *result = tw_json_get(log->event, "result");
    const char *text = tw_json_string(result, "text", "");
    if (!is_main(log))
        add_line(log, "report", "", text, WHOLE);
    else if (tw_json_string(result, "question", NULL))
        add_line(log, "waiting", "", tw_json_string(result, "question", ""), WHOLE);
    else
        tw_buf_printf(&log->out, "\n%s\n", text);
}

static const struct {
    const char *type;
    void (*show)(run_log *log);
} views[] = {
    {"run_started", show_start},
    {"instruction", show_instruction},
    {"step_started", show_step},
    {"observed", show_step},
    {"decided", show_decision},
    {"action_started", show_call},
    {"action_finished", show_outcome},
    {"action_skipped", show_outcome},
    {"guard", show_guard},
    {"notice", show_notice},
    {"reply_rejected", show_rejection},
    {"run_finished", show_end},
};

static tw_status print_event(tw_op *op, void *user, const cJSON *event, const void *attachment,
                             size_t attachment_size)
{
    run_log *log = user;
    (void)attachment, (void)attachment_size;
    log->event = event;
    for (size_t i = 0; i < TW_COUNT(views); i++)
        if (tw_json_is(event, "type", views[i].type))
            views[i].show(log);
    tw_status rc = tw_buf_check(op, &log->out);
    if (log->out.size)
        tw_cli_print("%s", log->out.data);
    tw_buf_clear(&log->out);
    return rc;
}

tw_status tw_log_print(tw_op *op, tw_journal *journal, const char *run_id)
{
    run_log log = {0};
    tw_status rc = tw_registry_new(op, NULL, &log.registry);
    if (!rc && !(rc = tw_features_list_actions(op, log.registry)))
        rc = tw_journal_read(op, journal, run_id, false, print_event, &log);
    tw_registry_free(log.registry);
    tw_buf_clear(&log.day);
    return rc;
}
