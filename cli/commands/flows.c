#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/reuse/store.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "cli/command.h"
#include "cli/view/view.h"
#include "flow/format/format.h"

enum { TASK_CHARACTERS = 200 };

static bool wants_json(const tw_invocation *call)
{
    return tw_json_bool(call->flags, "json", false);
}

static void list(const tw_invocation *call, const cJSON *flows)
{
    const cJSON *flow;
    if (wants_json(call)) {
        tw_cli_print_json(flows);
        return;
    }
    if (!flows->child)
        tw_cli_warn("No flow is kept yet. A run with --reuse keeps one.\n");
    cJSON_ArrayForEach(flow, flows) {
        tw_buf task = {0};
        int steps = tw_json_int(flow, "steps", 0);
        tw_view_add_text(&task, tw_json_string(flow, "task", ""), TASK_CHARACTERS);
        tw_cli_print(
            "%s  %s\n%19s%s, %d step%s%s\n", tw_json_string(flow, "id", ""), tw_buf_text(&task), "",
            tw_json_string(flow, "url", "no site"), steps, steps == 1 ? "" : "s",
            tw_json_bool(flow, "needs_model", false) ? ", needs the model for a part" : "");
        tw_buf_clear(&task);
    }
}

static tw_status show(const tw_invocation *call, cJSON *flow)
{
    char *text = NULL;
    tw_status rc = tw_file_read_text(call->op, tw_json_string(flow, "path", ""), TW_FLOW_MAX_SIZE,
                                     NULL, &text);
    if (!rc && !wants_json(call))
        tw_cli_print("# %s\n%s", tw_json_string(flow, "path", ""), text);
    else if (!rc && !(rc = tw_json_set(call->op, flow, "text", tw_json("%s", text))))
        tw_cli_print_json(flow);
    free(text);
    return rc;
}

/* With `only` NULL, all of them. */
static tw_status forget(const tw_invocation *call, const cJSON *flows, const cJSON *only)
{
    const cJSON *flow;
    int count = 0;
    cJSON_ArrayForEach(flow, flows) {
        const char *path = tw_json_string(flow, "path", "");
        if (only && flow != only)
            continue;
        if (unlink(path) != 0)
            return tw_op_fail(call->op, TW_EIO, "cannot remove %s: %s", path, tw_errno_text(errno));
        count++;
    }
    if (wants_json(call))
        tw_cli_print("{\"forgotten\": %d}\n", count);
    else
        tw_cli_print("Forgot %d flow%s.\n", count, count == 1 ? "" : "s");
    return TW_OK;
}

static tw_status run_verb(const tw_invocation *call, const cJSON *flows)
{
    const char *verb = call->argument_count ? call->arguments[0] : "list";
    const char *id = call->argument_count > 1 ? call->arguments[1] : NULL;
    bool forgets = tw_str_equal(verb, "forget");
    cJSON *flow;
    if (tw_str_equal(verb, "list") && !id) {
        list(call, flows);
        return TW_OK;
    }
    if (!id || (!forgets && !tw_str_equal(verb, "show")))
        return tw_op_fail(call->op, TW_EUSAGE, "expected list, show ID, forget ID or forget all");
    if (forgets && tw_str_equal(id, "all"))
        return forget(call, flows, NULL);
    cJSON_ArrayForEach(flow, flows)
        if (tw_json_is(flow, "id", id))
            return forgets ? forget(call, flows, flow) : show(call, flow);
    return tw_op_fail(call->op, TW_EUSAGE,
                      "no kept flow has the id \"%s\"; `tabwright flows` lists them", id);
}

static int run(const tw_invocation *call)
{
    cJSON *flows = NULL;
    tw_status rc = tw_kept_list(call->op, call->config, &flows);
    if (!rc)
        rc = run_verb(call, flows);
    cJSON_Delete(flows);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}

const tw_command tw_command_flows = {
    .name = "flows",
    .order = 11,
    .arguments = "[list | show ID | forget ID|all]",
    .max_arguments = 2,
    .summary = "List, show or forget the flows that --reuse has kept.",
    .examples = "tabwright flows\n"
                "tabwright flows show 3f9c01aa-7be2d410\n"
                "tabwright flows forget all",
    .flags =
        (const tw_option[]){{.name = "json", .type = TW_OPTION_FLAG, .help = "Print JSON."}, {0}},
    .groups = "general",
    .run = run,
};
