#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "cli/command.h"
#include "cli/nats_flags.h"
#include "cli/view/batch.h"
#include "tools/session.h"

static tw_status read_rows(const tw_invocation *call, const tw_row_defaults *defaults,
                           tw_rows *rows)
{
    tw_decoding how = {tw_config_text(call->config, "encoding")};
    const tw_row_source source = {call->arguments[0], tw_json_string(call->flags, "sheet", NULL),
                                  &how};
    if (defaults->task && defaults->flow)
        return tw_op_fail(call->op, TW_EUSAGE, "give --task or --flow, not both");
    tw_status rc = tw_rows_read(call->op, &source, defaults, rows);
    tw_cli_warn_of_files(&how);
    return rc;
}

static bool is_local_only(const char *option)
{
    static const char *const others[] = {"url",     "var",      "output-schema", "home",
                                         "browser", "encoding", "reuse"};
    for (size_t i = 0; i < TW_COUNT(others); i++)
        if (tw_str_equal(option, others[i]))
            return false;
    return true;
}

/* Nobody should believe that a guard given here holds on the workers. */
static tw_status check_remote_options(const tw_invocation *call)
{
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        for (const tw_option *option = (*group)->options; option->name; option++) {
            if (!tw_config_is_set(call->config, option->name) || !is_local_only(option->name))
                continue;
            if (tw_str_equal((*group)->name, "network") || tw_str_equal((*group)->name, "guards"))
                return tw_op_fail(call->op, TW_EUSAGE,
                                  "--%s does not reach the workers; give it to `tabwright worker`",
                                  option->name);
            tw_cli_warn("--%s is not used: each worker has its own options.\n", option->name);
        }
    return TW_OK;
}

static int run_rows(const tw_invocation *call, tw_batch_view *view, tw_rows *rows, tw_queue *queue,
                    const cJSON *schema)
{
    tw_batch_options options = {tw_json_string(call->flags, "output", NULL),
                                tw_json_bool(call->flags, "resume", false), queue != NULL,
                                &view->listener, tw_config_text(call->config, "encoding")};
    tw_batch batch;
    tw_status rc = tw_batch_open(call->op, rows, &options, &batch);
    bool began = !rc;
    if (began) {
        rc = queue ? tw_queue_run_batch(call->op, queue, &batch, schema,
                                        tw_config_flag(call->config, "reuse"))
                   : tw_batch_run(call->op, &batch, call->config,
                                  tw_json_int(call->flags, "jobs", 1));
        tw_batch_view_summarize(view, &batch.counts);
    } else {
        tw_batch_view_hide_bar(view);
    }
    int status = rc                    ? tw_cli_fail(call, rc)
                 : batch.counts.failed ? TW_EXIT_FAILED
                                       : TW_EXIT_SUCCESS;
    if (rc && began && options.output)
        tw_cli_warn("To go on, run the same command with --resume.\n");
    else if (batch.counts.retryable && options.output)
        tw_batch_tell(&view->listener, TW_BATCH_NOTE,
                      "Add --resume to try again where that can do no harm.");
    tw_batch_close(&batch);
    return began && rc == TW_EIO ? TW_EXIT_FAILED : status;
}

static int run_file(const tw_invocation *call, const tw_row_defaults *defaults)
{
    tw_nats_server server = tw_nats_server_from(call->flags);
    bool remote = server.url != NULL;
    tw_rows rows = {0};
    tw_queue *queue = NULL;
    cJSON *schema = NULL;
    tw_batch_view view;
    tw_batch_view_init(&view, tw_json_bool(call->flags, "quiet", false));
    bool signs_in = server.credentials || server.authority || server.certificate;
    tw_status rc = signs_in && !remote
                       ? tw_op_fail(call->op, TW_EUSAGE, "give the server too: --nats URL")
                       : read_rows(call, defaults, &rows);
    if (!rc)
        rc = remote ? check_remote_options(call) : tw_batch_check(call->op, &rows, call->config);
    if (!rc && remote && !(rc = tw_output_schema_read(call->op, call->config, &schema)))
        rc = tw_queue_open(call->op, &server, &view.listener, &queue);
    int status = rc ? tw_cli_fail(call, rc) : run_rows(call, &view, &rows, queue, schema);
    cJSON_Delete(schema);
    tw_queue_free(queue);
    tw_rows_clear(&rows);
    return status;
}

static int batch(const tw_invocation *call)
{
    bool remote = tw_nats_server_from(call->flags).url != NULL;
    char *folder = tw_path_folder(call->arguments[0]);
    cJSON *vars = tw_config_pairs(call->config, "var"), *flows = tw_json("{}");
    const tw_row_defaults defaults = {tw_json_string(call->flags, "task", NULL),
                                      tw_json_string(call->flags, "flow", NULL),
                                      tw_config_text(call->config, "url"),
                                      vars,
                                      remote || tw_str_equal(folder, ".") ? NULL : folder,
                                      flows};
    int status = folder && vars && flows ? run_file(call, &defaults)
                                         : tw_cli_fail(call, tw_op_nomem(call->op));
    cJSON_Delete(flows);
    cJSON_Delete(vars);
    free(folder);
    return status;
}

static const tw_option flags[] = {
    {"task", TW_OPTION_TEXT, "TEXT",
     .help = "The task for rows that have none, with $name for a column's value."},
    {"flow", TW_OPTION_PATH, "FILE",
     .help = "The flow for rows that have none, with the columns as its variables."},
    {"sheet", TW_OPTION_TEXT, "NAME", .help = "The sheet to read, in a workbook that has several."},
    {"jobs", TW_OPTION_INTEGER, "N", "4", .min = 1, .max = 1024,
     .help = "The most rows that run at once on this machine, each in a context of its own."},
    {"output", TW_OPTION_PATH, "FILE",
     .help = "Write the results here: as CSV if it ends in .csv, else as JSON Lines."},
    {"resume", TW_OPTION_FLAG,
     .help = "Skip the rows that the output file has, but for those that failed without writing to "
             "the site."},
    {"nats", TW_OPTION_TEXT, "URL", .help = "Have the workers of this NATS server run the rows."},
    TW_NATS_FLAGS,
    {"quiet", TW_OPTION_FLAG, .help = "Show no progress."},
    {0},
};

const tw_command tw_command_batch = {
    .name = "batch",
    .order = 15,
    .arguments = "FILE",
    .min_arguments = 1,
    .max_arguments = 1,
    .summary = "Run a task or a flow for each row of a CSV, .xlsx or JSON Lines file.",
    .examples =
        "tabwright batch tasks.jsonl --jobs 8\n"
        "tabwright batch shops.csv --task 'Find the price of $product' --output prices.csv\n"
        "tabwright batch months.xlsx --flow invoice.yaml --output done.jsonl --resume\n"
        "tabwright batch tasks.jsonl --nats nats://queue.example:4222",
    .flags = flags,
    .groups = "*",
    .common = "provider model max-cost storage-state secrets allow-domain",
    .run = batch,
};
