#include "base/option.h"

const tw_option_group tw_options_journal = {
    .name = "journal",
    .title = "Journal",
    .order = 80,
    .options =
        (const tw_option[]){
            {.name = "no-journal",
             .type = TW_OPTION_FLAG,
             .help = "Keep no record of the run, so that it has no report and cannot be resumed."},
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
