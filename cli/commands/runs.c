#include <stdlib.h>
#include <string.h>

#include "agent/journal/journal.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "cli/view/journal_size.h"
#include "cli/view/log.h"
#include "cli/view/view.h"

static const char *title_of(const cJSON *run)
{
    return tw_json_string(run, "task", tw_json_string(run, "flow", "(driven directly)"));
}

static bool wants_json(const tw_invocation *call)
{
    return tw_json_bool(call->flags, "json", false);
}

static void print_runs(const cJSON *runs)
{
    int id_width = (int)strlen(tw_json_string(runs->child, "id", ""));
    const cJSON *run;
    tw_cli_print("%-*s  %-16s  %-11s  %5s  %8s  %s\n", id_width, "RUN", "STARTED", "STATUS",
                 "STEPS", "TOKENS", "TASK");
    cJSON_ArrayForEach(run, runs) {
        const cJSON *usage = tw_json_get(run, "usage");
        tw_buf started = {0}, task = {0};
        tw_log_write_time(&started, tw_json_int64(run, "started", 0), TW_LOG_DAY_AND_MINUTE);
        tw_view_add_text(&task, title_of(run), 60);
        tw_cli_print("%s  %-16s  %-11s  %5d  %8lld  %s\n", tw_json_string(run, "id", ""),
                     tw_buf_text(&started), tw_json_string(run, "status", ""),
                     tw_json_int(run, "steps", 0),
                     (long long)tw_json_int64(usage, "input_tokens", 0) +
                         tw_json_int64(usage, "output_tokens", 0),
                     tw_buf_text(&task));
        tw_buf_clear(&started);
        tw_buf_clear(&task);
    }
}

/* On standard error, so that standard output stays a table. */
static void print_size(const tw_invocation *call)
{
    tw_buf text = {0};
    if (fflush(stdout) == 0 && !tw_view_journal_size(call->op, call->config, &text))
        tw_cli_warn("%s\n", text.data);
    tw_buf_clear(&text);
}

static tw_status list(const tw_invocation *call, tw_journal *journal)
{
    cJSON *runs = NULL;
    const char *status = tw_json_string(call->flags, "status", NULL);
    tw_status rc =
        tw_journal_list(call->op, journal, status, tw_json_int(call->flags, "limit", 0), &runs);
    if (rc)
        return rc;
    if (wants_json(call))
        tw_cli_print_json(runs);
    else if (runs->child)
        print_runs(runs);
    else if (status)
        tw_cli_warn("No run has the status %s.\n", status);
    else
        tw_cli_warn("No runs yet. Start one with `tabwright run TASK`.\n");
    if (!wants_json(call) && runs->child)
        print_size(call);
    cJSON_Delete(runs);
    return TW_OK;
}

/* ---- show ---- */

static tw_status collect_event(tw_op *op, void *events, const cJSON *event, const void *attachment,
                               size_t attachment_size)
{
    cJSON *copy = cJSON_Duplicate(event, true);
    tw_status rc = tw_json_push(op, events, copy);
    if (rc || !attachment || !tw_json_is(event, "type", "model_request"))
        return rc;
    tw_buf body = {0};
    tw_utf8_repair(&body, attachment, attachment_size);
    rc = tw_json_set(op, copy, "body", body.failed ? NULL : tw_json("%s", body.data));
    tw_buf_clear(&body);
    return rc;
}

static tw_status show_json(tw_op *op, tw_journal *journal, cJSON *run)
{
    cJSON *events = cJSON_CreateArray();
    tw_status rc = tw_json_set(op, run, "events", events);
    if (!rc)
        rc = tw_journal_read(op, journal, tw_json_string(run, "id", ""), true, collect_event,
                             events);
    if (!rc)
        tw_cli_print_json(run);
    return rc;
}

static tw_status show(const tw_invocation *call, tw_journal *journal, const char *name)
{
    cJSON *run = NULL;
    tw_status rc = tw_journal_find(call->op, journal, name, &run);
    if (!rc && wants_json(call)) {
        rc = show_json(call->op, journal, run);
    } else if (!rc) {
        const char *id = tw_json_string(run, "id", "");
        tw_cli_print("Run %s, %s\n%s\n", id, tw_json_string(run, "status", ""), title_of(run));
        rc = tw_log_print(call->op, journal, id);
    }
    cJSON_Delete(run);
    return rc;
}

/* ---- prune ---- */

/* Only one that tabwright made under the home, never a folder that --workspace named. */
static tw_status remove_workspace(const tw_invocation *call, const char *run_id)
{
    char *name = tw_format("workspaces/%s", run_id), *path = NULL;
    tw_status rc =
        name ? tw_config_home_path(call->op, call->config, name, &path) : tw_op_nomem(call->op);
    if (!rc && *run_id && !strpbrk(run_id, "./"))
        tw_remove_tree(path);
    free(name);
    free(path);
    return rc;
}

static tw_status prune_one(const tw_invocation *call, tw_journal *journal, const char *name,
                           cJSON *removed)
{
    cJSON *run = NULL;
    tw_status rc = tw_journal_find(call->op, journal, name, &run);
    const char *id = tw_json_string(run, "id", "");
    if (!rc)
        rc = tw_journal_remove(call->op, journal, id);
    if (!rc && tw_json_bool(call->flags, "workspaces", false))
        rc = remove_workspace(call, id);
    if (!rc)
        rc = tw_json_push(call->op, removed, tw_json("%s", id));
    cJSON_Delete(run);
    return rc;
}

static tw_status prune_old(const tw_invocation *call, tw_journal *journal, cJSON *removed)
{
    int keep = tw_json_int(call->flags, "keep", 0);
    int64_t before = tw_wall_ms() - tw_json_int64(call->flags, "older-than", 0);
    cJSON *runs = NULL;
    const cJSON *run;
    tw_status rc =
        tw_journal_list(call->op, journal, tw_json_string(call->flags, "status", NULL), 0, &runs);
    cJSON_ArrayForEach(run, runs) {
        if (rc || keep-- > 0 || tw_json_int64(run, "updated", 0) > before)
            continue;
        if (!(rc = tw_op_check(call->op)))
            rc = prune_one(call, journal, tw_json_string(run, "id", ""), removed);
        if (rc == TW_EBLOCKED || rc == TW_EUSAGE) /* it is running, or another process took it */
            rc = TW_OK;
    }
    cJSON_Delete(runs);
    return rc;
}

static tw_status prune(const tw_invocation *call, tw_journal *journal, const char *name)
{
    bool by_rule = tw_json_get(call->flags, "keep") || tw_json_get(call->flags, "older-than");
    if (by_rule == (name != NULL))
        return tw_op_fail(call->op, TW_EUSAGE,
                          "say what to prune: either one RUN, or --older-than 30d, or --keep N");
    cJSON *answer = tw_json("{removed:[]}");
    cJSON *removed = tw_json_get(answer, "removed");
    if (!removed)
        return tw_op_nomem(call->op);
    tw_status rc =
        name ? prune_one(call, journal, name, removed) : prune_old(call, journal, removed);
    if (!rc)
        rc = tw_journal_shrink(call->op, journal);
    int count = cJSON_GetArraySize(removed);
    if (!rc && wants_json(call))
        tw_cli_print_json(answer);
    else if (!rc)
        tw_cli_print("Removed %d run%s.\n", count, count == 1 ? "" : "s");
    cJSON_Delete(answer);
    return rc;
}

static int runs(const tw_invocation *call)
{
    const char *verb = call->argument_count > 0 ? call->arguments[0] : "list";
    const char *name = call->argument_count > 1 ? call->arguments[1] : NULL;
    tw_journal *journal = NULL;
    tw_status rc = tw_journal_open(call->op, call->config, false, &journal);
    if (rc)
        return tw_cli_fail(call, rc);
    if (tw_str_equal(verb, "show"))
        rc = show(call, journal, name ? name : "last");
    else if (tw_str_equal(verb, "prune"))
        rc = prune(call, journal, name);
    else if (name)
        rc = tw_op_fail(call->op, TW_EUSAGE, "expected `runs`, `runs show RUN` or `runs prune`");
    else if (tw_str_equal(verb, "list"))
        rc = list(call, journal);
    else
        rc = show(call, journal, verb);
    tw_journal_free(journal);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_runs = {
    .name = "runs",
    .order = 60,
    .arguments = "[show|prune] [RUN]",
    .max_arguments = 2,
    .summary = "List the recorded runs, show one, or prune them.",
    .examples = "tabwright runs\n"
                "tabwright runs --status waiting\n"
                "tabwright runs show last\n"
                "tabwright runs prune --older-than 30d\n",
    .flags =
        (const tw_option[]){
            {.name = "json",
             .type = TW_OPTION_FLAG,
             .help = "Print JSON; for one run, with every event and each request as sent."},
            {.name = "limit",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .fallback = "20",
             .max = 1e9,
             .help = "List the newest N runs, or all with 0."},
            {.name = "status",
             .type = TW_OPTION_CHOICE,
             .argument = "running|succeeded|failed|waiting|interrupted|crashed",
             .help = "List or prune only the runs with this status."},
            {.name = "older-than",
             .type = TW_OPTION_DURATION,
             .argument = "TIME",
             .help = "Prune the runs that ended longer ago than this."},
            {.name = "keep",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .max = 1e9,
             .help = "Prune all but the newest N runs."},
            {.name = "workspaces",
             .type = TW_OPTION_FLAG,
             .help = "Prune the runs' files and downloads under the home too."},
            {0},
        },
    .groups = "general",
    .common = "home",
    .run = runs,
};
