#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/journal/report.h"
#include "agent/replay.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "cli/command.h"
#include "flow/format/format.h"
#include "flow/suite/suite.h"

static tw_status play(tw_op *op, void *user, const tw_test_attempt *attempt, cJSON **fields,
                      cJSON **storage)
{
    tw_session_options options = {attempt->browser, attempt->config, .isolated = true};
    tw_agent *agent = NULL;
    tw_result *result = NULL;
    tw_context *context;
    tw_status rc = tw_agent_open(op, &options, &agent);
    (void)user;
    if (!rc)
        rc = tw_agent_replay_test(op, agent, attempt->path, &attempt->options, attempt->storage,
                                  &result);
    if (result && !(*fields = tw_json("%j", tw_result_fields(result))))
        rc = tw_op_nomem(op);
    if (!rc && attempt->options.login_only && tw_result_success(result) &&
        !(rc = tw_session_context(op, tw_agent_session(agent), &context)))
        rc = tw_context_storage(op, context, storage);
    tw_result_free(result);
    tw_agent_free(agent);
    return rc;
}

static void write_failure_report(const tw_invocation *call, cJSON *outcome)
{
    const char *folder = tw_json_string(call->flags, "reports", NULL);
    const char *run_id = tw_json_string(outcome, "run_id", NULL);
    if (!folder || !run_id)
        return;
    const char *name = tw_path_name(tw_json_string(outcome, "file", ""));
    char *path = tw_format("%s/%.*s-%s.html", folder, (int)strcspn(name, "."), name, run_id);
    tw_op op;
    tw_op_init(&op, call->op, 0);
    if (!path || tw_folder_make(&op, folder, 0777) ||
        tw_report_write(&op, call->config, run_id, path) ||
        tw_json_set(&op, outcome, "report", tw_json("%s", path)))
        tw_cli_warn("No report was written: %s\n", op.message);
    free(path);
}

static bool prints_data(const tw_invocation *call)
{
    return tw_json_bool(call->flags, "json", false) || tw_json_bool(call->flags, "tap", false);
}

/* The lines for a person make way for JSON or TAP. */
static void show(const tw_invocation *call, tw_buf *text)
{
    if (prints_data(call))
        tw_cli_warn("%s\n", tw_buf_text(text));
    else
        tw_cli_print("%s\n", tw_buf_text(text));
    fflush(stdout);
    tw_buf_clear(text);
}

static void report(void *user, cJSON *outcome)
{
    const tw_invocation *call = user;
    bool passed = tw_json_is(outcome, "status", "passed");
    tw_buf text = {0};
    tw_buf_printf(&text, "%-7s%s (%s, ", tw_json_string(outcome, "status", ""),
                  tw_json_string(outcome, "name", ""), tw_json_string(outcome, "file", ""));
    tw_buf_number(&text, tw_json_number(outcome, "ms", 0) / 1000, 1);
    tw_buf_puts(&text, " s)");
    if (!passed || tw_json_get(outcome, "diff")) {
        tw_buf_puts(&text, "\n       ");
        tw_str_replace(&text, tw_json_string(outcome, "text", ""), "\n", "\n       ");
    }
    if (!passed)
        write_failure_report(call, outcome);
    if (tw_json_get(outcome, "report"))
        tw_buf_printf(&text, "\n       Report: %s", tw_json_string(outcome, "report", ""));
    else if (!passed && tw_json_get(outcome, "run_id") &&
             !tw_config_flag(call->config, "no-journal"))
        tw_buf_printf(&text, "\n       See it with: tabwright report %s",
                      tw_json_string(outcome, "run_id", ""));
    show(call, &text);
}

static tw_status write_junit(tw_op *op, const char *path, const cJSON *summary)
{
    tw_buf text = {0};
    char *folder = tw_path_folder(path);
    tw_suite_write_junit(&text, summary);
    tw_status rc = folder ? tw_buf_check(op, &text) : tw_op_nomem(op);
    if (!rc && !(rc = tw_folder_make(op, folder, 0777)))
        rc = tw_file_write(op, path, text.data, text.size, 0644);
    tw_buf_clear(&text);
    free(folder);
    return rc;
}

static int finish(const tw_invocation *call, tw_status status, const cJSON *summary)
{
    const char *junit = tw_json_string(call->flags, "junit", NULL);
    tw_buf text = {0};
    tw_op op;
    tw_buf_printf(&text, "\n%d passed, %d flaky, %d failed", tw_json_int(summary, "passed", 0),
                  tw_json_int(summary, "flaky", 0), tw_json_int(summary, "failed", 0));
    if (status)
        tw_buf_printf(&text, ", %d not run: %s", tw_json_int(summary, "not_run", 0),
                      call->op->message);
    show(call, &text);
    if (tw_json_bool(call->flags, "json", false)) {
        tw_cli_print_json(summary);
    } else if (prints_data(call)) {
        tw_suite_write_tap(&text, summary);
        tw_cli_print("%s", tw_buf_text(&text));
        tw_buf_clear(&text);
    }
    tw_op_init(&op, NULL, 0);
    if (junit && write_junit(&op, junit, summary)) {
        tw_cli_warn("%s\n", op.message);
        return TW_EXIT_FAILED;
    }
    if (status == TW_ECANCELLED)
        return TW_EXIT_INTERRUPTED;
    return tw_json_bool(summary, "success", false) ? TW_EXIT_SUCCESS : TW_EXIT_FAILED;
}

/* Indents only the outer levels, so that each kind of step takes one line. */
static void write_outline(tw_buf *out, const cJSON *value, int depth)
{
    const cJSON *member;
    if (depth == 4 || !value->child) {
        tw_json_write(out, value);
        return;
    }
    tw_buf_putc(out, cJSON_IsArray(value) ? '[' : '{');
    cJSON_ArrayForEach(member, value) {
        tw_buf_printf(out, "\n%*s", 2 * depth + 2, "");
        if (cJSON_IsObject(value))
            tw_buf_printf(out, "\"%s\": ", member->string);
        write_outline(out, member, depth + 1);
        tw_buf_puts(out, member->next ? "," : "");
    }
    tw_buf_printf(out, "\n%*s%c", 2 * depth, "", cJSON_IsArray(value) ? ']' : '}');
}

static int print_schema(const tw_invocation *call)
{
    tw_agent *agent = NULL;
    cJSON *schema = NULL;
    tw_buf text = {0};
    tw_status rc = tw_agent_new(call->op, NULL, call->config, &agent);
    if (!rc &&
        !(rc = tw_flow_schema(call->op, tw_session_registry(tw_agent_session(agent)), &schema))) {
        write_outline(&text, schema, 0);
        tw_cli_print("%s\n", tw_buf_text(&text));
    }
    tw_buf_clear(&text);
    cJSON_Delete(schema);
    tw_agent_free(agent);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

static bool parse_shard(const char *text, int *shard, int *shards)
{
    char *end;
    long first = strtol(text, &end, 10), second = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    *shard = (int)first;
    *shards = (int)second;
    return !*end && first >= 1 && first <= second && second <= 10000;
}

static int test(const tw_invocation *call)
{
    tw_suite_options options = {.config = call->config,
                                .jobs = tw_json_int(call->flags, "jobs", 1),
                                .repeat = tw_json_int(call->flags, "repeat", 1),
                                .retries = tw_json_int(call->flags, "retries", 0),
                                .play = play,
                                .report = report,
                                .user = (void *)call};
    cJSON *tests = NULL, *summary = NULL;
    int shard, shards;
    tw_status rc;
    if (tw_json_bool(call->flags, "schema", false))
        return print_schema(call);
    if (!call->argument_count)
        rc = tw_op_fail(call->op, TW_EUSAGE, "name the files or folders that hold the tests");
    else if (!parse_shard(tw_json_string(call->flags, "shard", "1/1"), &shard, &shards))
        rc = tw_op_fail(call->op, TW_EUSAGE, "--shard is K/N, such as 2/4 for the second of four");
    else if (!(rc = tw_suite_find(call->op, call->arguments, call->argument_count,
                                  tw_json_string(call->flags, "filter", NULL), shard, shards,
                                  &tests)))
        rc = tw_suite_run(call->op, tests, &options, &summary);
    int status = summary ? finish(call, rc, summary) : tw_cli_fail(call, rc);
    cJSON_Delete(summary);
    cJSON_Delete(tests);
    return status;
}

static const tw_option flags[] = {
    {"jobs", TW_OPTION_INTEGER, "N", "1", .min = 1, .max = 256,
     .help = "How many tests run at once, each in a context of its own."},
    {"filter", TW_OPTION_TEXT, "PATTERN", .help = "Run only tests whose name or path has this."},
    {"shard", TW_OPTION_TEXT, "K/N", .help = "Run only the Kth of N equal shares of the tests."},
    {"repeat", TW_OPTION_INTEGER, "N", "1", .min = 1, .max = 100000,
     .help = "Run each test N times."},
    {"retries", TW_OPTION_INTEGER, "N", "0", .max = 100,
     .help = "Try a failed test up to N more times; one that then passes is flaky."},
    {"junit", TW_OPTION_PATH, "FILE", .help = "Write the results as JUnit XML."},
    {"tap", TW_OPTION_FLAG, .help = "Print the results as TAP."},
    {"json", TW_OPTION_FLAG, .help = "Print the results as one JSON object."},
    {"reports", TW_OPTION_PATH, "DIR", .help = "Write an HTML report of each failure here."},
    {"schema", TW_OPTION_FLAG, .help = "Print the JSON Schema of a flow file, for editors."},
    {0},
};

const tw_command tw_command_test = {
    .name = "test",
    .order = 11,
    .arguments = "PATH...",
    .max_arguments = -1,
    .summary = "Run flows as tests, and check their expectations.",
    .examples = "tabwright test flows/\n"
                "tabwright test flows/ --url staging.shop.example --jobs 4 --retries 1\n"
                "tabwright test flows/ --shard 2/4 --junit results.xml --reports failures",
    .flags = flags,
    .groups = "*",
    .common = "var heal update headed storage-state secrets",
    .run = test,
};
