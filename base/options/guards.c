#include "base/option.h"

#include "base/text/regex.h"

static tw_status check_pattern(tw_op *op, const char *value)
{
    bool found;
    return tw_regex_test(op, value, TW_REGEX_NOCASE, "", &found);
}

const tw_option_group tw_options_guards = {
    .name = "guards",
    .title = "Secrets and approval",
    .order = 45,
    .options =
        (const tw_option[]){
            {.name = "secrets",
             .type = TW_OPTION_PATH,
             .argument = "FILE",
             .help =
                 "Let the agent type the values in this JSON file, which the model never sees."},
            {.name = "allow-evaluate",
             .type = TW_OPTION_FLAG,
             .help = "Keep the evaluate action when secrets are loaded, though a script can read "
                     "them."},
            {.name = "approve",
             .type = TW_OPTION_CHOICE,
             .argument = "off|risky|all",
             .help = "Ask before these actions run: risky with --profile or --cdp-url, else off."},
            {.name = "risky-pattern",
             .type = TW_OPTION_TEXT,
             .argument = "REGEX",
             .repeats = true,
             .check = check_pattern,
             .help = "Also count a click as risky when its target's name matches this."},
            {.name = "disable-action",
             .type = TW_OPTION_TEXT,
             .argument = "NAME",
             .repeats = true,
             .help = "Remove this action from the schema and the prompt."},
            {0},
        },
};
