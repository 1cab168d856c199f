#include <stdlib.h>
#include <string.h>

#include "agent/context/files.h"
#include "agent/watch/watch.h"
#include "base/text/str.h"
#include "cli/command.h"

/* Headings and blank lines alone are not worth a model call. */
static bool has_work(const char *text)
{
    for (text += strspn(text, " \t\n"); *text == '#'; text += strspn(text, " \t\n"))
        text += strcspn(text, "\n");
    return *text != '\0';
}

/* HEARTBEAT.md is read for each round, so that an edit takes effect. *file gets its real path. */
static tw_status read_task(const tw_invocation *call, char **task, char **file)
{
    if (call->argument_count)
        return tw_str_set(call->op, task, call->arguments[0]);
    const char *folder = tw_config_text(call->config, "context");
    char *path = NULL;
    tw_decoding how = {tw_config_text(call->config, "encoding")};
    tw_status rc =
        tw_context_file_read(call->op, folder ? folder : ".", "HEARTBEAT.md", &how, task, &path);
    tw_cli_warn_of_files(&how);
    *file = path ? realpath(path, NULL) : NULL;
    free(path);
    if (!rc && !*task)
        return tw_op_fail(call->op, TW_EUSAGE,
                          "give a task, or a folder with a HEARTBEAT.md through --context");
    return rc;
}

static bool has_news(const tw_result *result)
{
    return !tw_result_success(result) || !tw_watch_is_quiet(tw_result_text(result));
}

/* A watch shows no progress, but a warning may mean that it cannot do its job. Each is shown once.
 */
static tw_status show_warning(tw_op *op, void *shown, const tw_event *event)
{
    const char *text = tw_json_string(event->json, "text", "");
    if (!tw_str_equal(event->type, "notice") || !tw_json_is(event->json, "kind", "warning") ||
        tw_json_contains(shown, text))
        return TW_OK;
    tw_cli_warn("tabwright: %s\n", text);
    return tw_json_push(op, shown, tw_json("%s", text));
}

static tw_status open_round(const tw_invocation *call, const char *subject, cJSON *warnings,
                            tw_agent **agent)
{
    tw_status rc = tw_cli_agent_new(call, agent);
    if (!rc && !tw_json_bool(call->flags, "events", false))
        rc = tw_session_listen(call->op, tw_agent_session(*agent), show_warning, warnings);
    return rc ? rc : tw_watch_begin_round(call->op, *agent, subject);
}

/* Each round has a new agent, so that no browser idles in between and no history piles up. */
static tw_status run_round(const tw_invocation *call, cJSON *warnings, int *exit_status)
{
    char *task = NULL, *file = NULL;
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_status rc = read_task(call, &task, &file);
    bool due = !rc && (call->argument_count || has_work(task));
    if (due && !(rc = open_round(call, file ? file : task, warnings, &agent)))
        rc = tw_agent_run(call->op, agent, task, &result);
    *exit_status = TW_EXIT_SUCCESS;
    if (rc || (due && has_news(result)))
        *exit_status = tw_cli_finish(call, rc, result);
    else
        tw_result_free(result);
    tw_agent_free(agent);
    free(task);
    free(file);
    return rc;
}

static int keep_watch(const tw_invocation *call, cJSON *warnings)
{
    int64_t every = tw_json_int64(call->flags, "every", 0);
    int rounds = tw_json_int(call->flags, "rounds", 0), exit_status;
    for (int round = 1;; round++) {
        int64_t next = tw_now_ms() + every;
        tw_status rc = run_round(call, warnings, &exit_status);
        /* An outage may pass by the next round. A mistake in the options will not. */
        if (round == rounds || rc == TW_EUSAGE || rc == TW_ECANCELLED)
            return exit_status;
        int64_t delay = next - tw_now_ms();
        if (tw_op_sleep(call->op, delay > 0 ? delay : 0))
            return TW_EXIT_INTERRUPTED;
    }
}

static int run(const tw_invocation *call)
{
    tw_invocation silent = *call;
    cJSON *flags = cJSON_Duplicate(call->flags, true), *warnings = tw_json("[]");
    tw_status rc = flags && warnings ? TW_OK : tw_op_nomem(call->op);
    if (!rc && tw_json_int64(flags, "every", 0) <= 0)
        rc = tw_op_fail(call->op, TW_EUSAGE, "--every must be more than zero, such as 30m");
    if (!rc && !tw_json_bool(flags, "events", false))
        rc = tw_json_set(call->op, flags, "quiet", tw_json("true"));
    /* A question on a terminal that nobody watches would hold up every later round. */
    if (!rc && !tw_config_is_set(call->config, "clarify"))
        rc = tw_config_replace(call->op, call->config, "clarify", "off");
    silent.flags = flags;
    int exit_status = rc ? tw_cli_fail(call, rc) : keep_watch(&silent, warnings);
    cJSON_Delete(warnings);
    cJSON_Delete(flags);
    return exit_status;
}

static const tw_option flags[] = {
    {.name = "every",
     .type = TW_OPTION_DURATION,
     .argument = "TIME",
     .fallback = "30m",
     .help = "The time from the start of one round to the start of the next."},
    {.name = "rounds",
     .type = TW_OPTION_INTEGER,
     .argument = "N",
     .min = 1,
     .max = 1000000000,
     .help = "Stop after this many rounds."},
    {.name = "json", .type = TW_OPTION_FLAG, .help = "Print each report as a JSON object."},
    {.name = "events", .type = TW_OPTION_FLAG, .help = "Write events to standard error."},
    {0},
};

const tw_command tw_command_watch = {
    .name = "watch",
    .order = 71,
    .arguments = "[TASK]",
    .max_arguments = 1,
    .summary = "Run a task, or HEARTBEAT.md, on a schedule, and print only what is news.",
    .examples = "tabwright watch \"Tell me if the kettle is under 30\" --url shop.example "
                "--every 2h\n"
                "tabwright watch --context ~/assistant --every 30m",
    .flags = flags,
    .groups = "*",
    .common = "url model profile storage-state secrets",
    .run = run,
};
