#include "base/option.h"

static const tw_option options[] = {
    {.name = "flash",
     .type = TW_OPTION_FLAG,
     .help = "Ask the model for a note and actions only, with no reasoning or plan."},
    {.name = "no-thinking",
     .type = TW_OPTION_FLAG,
     .help = "Leave the thinking field out of the model's replies."},
    {.name = "prompt",
     .type = TW_OPTION_TEXT,
     .argument = "NAME",
     .help = "Use this one of the eight system prompts, such as system_prompt_flash."},
    {.name = "prompt-mode",
     .type = TW_OPTION_CHOICE,
     .argument = "full|minimal|none",
     .fallback = "full",
     .help = "How much of the system prompt to send."},
    {.name = "system-file",
     .type = TW_OPTION_PATH,
     .argument = "FILE",
     .help = "Replace the built-in system prompt with this file's text."},
    {.name = "extend-system",
     .type = TW_OPTION_TEXT,
     .argument = "TEXT",
     .help = "Add this text to the system prompt."},
    {.name = "allow-prompt-hooks",
     .type = TW_OPTION_FLAG,
     .help = "Let an embedding program's before_prompt_build hook add to the system prompt."},
    {0},
};

const tw_option_group tw_options_prompt = {
    .name = "prompt", .title = "Prompt", .order = 40, .options = options};
