#include <string.h>

#include "base/option.h"
#include "base/text/letters.h"

static tw_status check_variable(tw_op *op, const char *pair)
{
    if (tw_name_size(pair) != strcspn(pair, "="))
        return tw_op_fail(op, TW_EUSAGE, "a variable's name has only letters, digits and _");
    return TW_OK;
}

static const tw_option options[] = {
    {"var", TW_OPTION_PAIR, "NAME=VALUE", .repeats = true, .check = check_variable,
     .per_task = true,
     .help =
         "Set a flow's variable; in a run that is saved or reused, the value becomes a parameter."},
    {"save-flow", TW_OPTION_PATH, "FILE",
     .help = "Write the actions that ran as a flow, which replays with no model."},
    {"reuse", TW_OPTION_FLAG, .per_task = true,
     .help = "Keep a task's first success as a flow, and replay that in place of the model."},
    {"heal", TW_OPTION_FLAG,
     .help = "In a replay, hand a step whose target is lost to the model, and show the change."},
    {"update", TW_OPTION_FLAG, .help = "Heal, and write the change back once the flow has passed."},
    {0},
};

const tw_option_group tw_options_flow = {"flow", "Flows", 75, options};
