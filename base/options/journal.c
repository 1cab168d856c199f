#include "base/option.h"
#include "base/retention.h"

static tw_status check_retention(tw_op *op, const char *value)
{
    if (!*value || tw_retention_parse(value, &(tw_retention){0}))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "expected an age such as 30d or 12h, or a size such as 500MB or 2GB");
}

const tw_option_group tw_options_journal = {
    .name = "journal",
    .title = "Journal",
    .order = 80,
    .options =
        (const tw_option[]){
            {.name = "no-journal",
             .type = TW_OPTION_FLAG,
             .help = "Keep no record of the run, so that it has no report and cannot be resumed."},
            {.name = "journal-keep",
             .type = TW_OPTION_TEXT,
             .argument = "AGE|SIZE",
             .check = check_retention,
             .help = "As each run ends, remove those that are older than this, such as 30d, or the "
                     "oldest past a size, such as 2GB."},
            {.name = "journal-screenshots",
             .type = TW_OPTION_CHOICE,
             .argument = "auto|always|off",
             .fallback = "auto",
             .help = "Pictures for the report: auto takes them while the model thinks, and always "
                     "waits for one at each step."},
            {.name = "journal-screenshots-mb",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .fallback = "500",
             .min = 1,
             .max = 1000000,
             .help = "The megabytes of pictures that the journal keeps; the oldest go first."},
            {0},
        },
};
