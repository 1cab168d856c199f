#include "base/option.h"

static const tw_option options[] = {
    {"max-steps", TW_OPTION_INTEGER, "N", "100", .min = 1, .max = 1000000, .per_task = true,
     .help = "The most steps for a task; the last one can only finish."},
    {"max-failures", TW_OPTION_INTEGER, "N", "5", .min = 1, .max = 1000000, .per_task = true,
     .help = "Give up after this many failed steps in a row."},
    {"timeout", TW_OPTION_DURATION, "TIME", .per_task = true,
     .help = "Stop a task after this long, with its partial result; 0 for no limit."},
    {"grounding", TW_OPTION_CHOICE, "flag|strict|off", "flag",
     .help = "List the answer's numbers, emails and URLs that were never seen; strict also fails."},
    {"judge", TW_OPTION_FLAG,
     .help = "Have a second model call check the answer against what happened."},
    {"subagents", TW_OPTION_INTEGER, "N", "0", .max = 64,
     .help = "Let the agent run up to this many subagents at once."},
    {"subagent-depth", TW_OPTION_INTEGER, "N", "1", .min = 1, .max = 4,
     .help = "How many levels of subagents there may be."},
    {0},
};

const tw_option_group tw_options_agent = {"agent", "Task", 10, options};
