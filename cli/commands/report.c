#include <stdlib.h>

#include "agent/journal/journal.h"
#include "agent/journal/report.h"
#include "cli/command.h"

static int write_report(const tw_invocation *call)
{
    const char *output = tw_json_string(call->flags, "output", NULL);
    tw_journal *journal = NULL;
    cJSON *run = NULL;
    char *path = NULL;
    tw_status rc = tw_journal_open(call->op, call->config, false, &journal);
    if (!rc)
        rc = tw_journal_find(call->op, journal, call->argument_count ? call->arguments[0] : "last",
                             &run);
    const char *id = tw_json_string(run, "id", "");
    if (!rc && !(path = output ? tw_format("%s", output) : tw_format("report-%s.html", id)))
        rc = tw_op_nomem(call->op);
    if (!rc && !(rc = tw_report_write(call->op, call->config, id, path)))
        tw_cli_print("%s\n", path);
    free(path);
    cJSON_Delete(run);
    tw_journal_free(journal);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_report = {
    .name = "report",
    .order = 62,
    .arguments = "[RUN]",
    .max_arguments = 1,
    .summary = "Write a run as one HTML file, with its screenshots.",
    .examples = "tabwright report last\n"
                "tabwright report last --output checkout.html\n",
    .flags =
        (const tw_option[]){
            {.name = "output",
             .type = TW_OPTION_PATH,
             .argument = "FILE",
             .help = "Where to write it, in place of report-RUN.html in this folder."},
            {0},
        },
    .groups = "general",
    .common = "home",
    .run = write_report,
};
