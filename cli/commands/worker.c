#include "base/system/file.h"
#include "batch/runner.h"
#include "cli/command.h"
#include "cli/nats_flags.h"
#include "cli/view/batch.h"

static tw_status check_folder(const tw_invocation *call, const char *flag)
{
    const char *folder = tw_json_string(call->flags, flag, NULL);
    if (folder && !tw_is_folder(folder))
        return tw_op_fail(call->op, TW_EUSAGE, "--%s: there is no folder %s", flag, folder);
    return TW_OK;
}

/* A worker that offers no flows is of no use without a model. */
static tw_status check_ready(const tw_invocation *call)
{
    cJSON *task = tw_json("{task:''}");
    tw_status rc = task ? check_folder(call, "flows") : tw_op_nomem(call->op);
    if (!rc && !(rc = check_folder(call, "logins")))
        rc = tw_runner_check(call->op, call->config,
                             tw_json_get(call->flags, "flows") ? NULL : task);
    cJSON_Delete(task);
    return rc;
}

static int worker(const tw_invocation *call)
{
    tw_nats_server server = tw_nats_server_from(call->flags);
    tw_worker_options options = {call->config, tw_json_int(call->flags, "jobs", 1),
                                 tw_json_string(call->flags, "flows", NULL),
                                 tw_json_string(call->flags, "logins", NULL)};
    tw_batch_view view;
    tw_queue *queue;
    tw_batch_view_init(&view, tw_json_bool(call->flags, "quiet", false));
    tw_status rc = tw_queue_open(call->op, &server, &view.listener, &queue);
    if (!rc && !(rc = check_ready(call)))
        rc = tw_queue_work(call->op, queue, &options);
    tw_queue_free(queue);
    return rc == TW_ECANCELLED ? TW_EXIT_INTERRUPTED : tw_cli_fail(call, rc);
}

static const tw_option flags[] = {
    {"nats", TW_OPTION_TEXT, "URL", .help = "The NATS server to take jobs from."},
    {"jobs", TW_OPTION_INTEGER, "N", "4", .min = 1, .max = 1024,
     .help = "The most tasks that run at once, each in a context of its own."},
    {"flows", TW_OPTION_PATH, "DIR", .help = "The folder whose flows a row may name."},
    {"logins", TW_OPTION_PATH, "DIR", .help = "The folder whose saved logins a row may name."},
    TW_NATS_FLAGS,
    {"quiet", TW_OPTION_FLAG, .help = "Show no progress."},
    {0},
};

const tw_command tw_command_worker = {
    .name = "worker",
    .order = 16,
    .summary = "Run the rows that `batch --nats` submits, with this machine's keys and guards.",
    .examples =
        "tabwright worker --nats nats://queue.example:4222 --jobs 16\n"
        "tabwright worker --nats tls://queue.example:4222 --nats-creds worker.creds --flows flows",
    .flags = flags,
    .groups = "*",
    .common = "provider model secrets allow-domain",
    .run = worker,
};
