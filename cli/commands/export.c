#include "agent/agent.h"
#include "agent/journal/journal.h"
#include "base/system/file.h"
#include "cli/command.h"
#include "flow/export/playwright.h"
#include "flow/format/format.h"
#include "flow/record/recorder.h"

/* The run's own variables, and any that are given now. */
static tw_status variables_of(const tw_invocation *call, const cJSON *run, cJSON **out)
{
    tw_config *then = tw_config_new();
    cJSON *options = tw_json("{var:%j}", tw_json_at(run, "options.var"));
    tw_status rc =
        then && options ? tw_config_import(call->op, then, options) : tw_op_nomem(call->op);
    if (!rc && !(*out = tw_config_pairs(then, "var")))
        rc = tw_op_nomem(call->op);
    if (!rc)
        rc = tw_json_merge(call->op, *out, tw_config_pairs(call->config, "var"));
    cJSON_Delete(options);
    tw_config_free(then);
    return rc;
}

static tw_status write_run(const tw_invocation *call, const cJSON *run, const cJSON *events,
                           tw_buf *text)
{
    tw_op *op = call->op;
    tw_config *defaults = tw_config_new();
    tw_session *session = NULL; /* for its registry, which knows each action's traits */
    tw_recorder *recorder = NULL;
    cJSON *vars = NULL, *flow = NULL;
    const cJSON *event;
    tw_status rc = defaults ? variables_of(call, run, &vars) : tw_op_nomem(op);
    if (!rc && !(rc = tw_session_new(op, &(tw_session_options){.config = defaults}, &session)) &&
        !(rc = tw_features_list_actions(op, tw_session_registry(session))))
        rc = tw_recorder_new(op, tw_session_registry(session), vars, NULL, &recorder);
    cJSON_ArrayForEach(event, events)
        if (!rc && tw_json_is(event, "agent", "main"))
            rc = tw_recorder_add(op, recorder, event);
    if (!rc && !(rc = tw_recorder_flow(op, recorder, &flow)))
        rc = tw_json_is(call->flags, "format", "playwright")
                 ? tw_playwright_write(op, tw_session_registry(session), flow, text)
                 : tw_flow_write(op, flow, text);
    cJSON_Delete(flow);
    tw_recorder_free(recorder);
    tw_session_free(session);
    tw_config_free(defaults);
    cJSON_Delete(vars);
    return rc;
}

static int export_run(const tw_invocation *call)
{
    const char *output = tw_json_string(call->flags, "output", NULL);
    cJSON *run = NULL, *events = NULL;
    tw_buf text = {0};
    tw_status rc = tw_journal_load(
        call->op, call->config, call->argument_count ? call->arguments[0] : "last", &run, &events);
    if (!rc)
        rc = write_run(call, run, events, &text);
    if (!rc && !tw_json_is(run, "status", "succeeded") && !tw_json_is(run, "status", "running"))
        tw_cli_warn("Run %s did not succeed, so this may stop short.\n",
                    tw_json_string(run, "id", ""));
    if (!rc && output)
        rc = tw_file_write(call->op, output, text.data, text.size, 0644);
    else if (!rc)
        tw_cli_print("%s", text.data);
    tw_buf_clear(&text);
    cJSON_Delete(events);
    cJSON_Delete(run);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_export = {
    .name = "export",
    .order = 12,
    .arguments = "[RUN]",
    .max_arguments = 1,
    .summary = "Write the actions of a past run as a flow, or as a Playwright test.",
    .examples = "tabwright export last --output invoice.yaml\n"
                "tabwright export last --var month=April\n"
                "tabwright export last --format playwright --output invoice.spec.js",
    .flags =
        (const tw_option[]){
            {"format", TW_OPTION_CHOICE, "flow|playwright", "flow", .help = "What to write."},
            {"output", TW_OPTION_PATH, "FILE", .help = "Write it here, not to standard output."},
            {0},
        },
    .groups = "general flow",
    .common = "var",
    .run = export_run,
};
