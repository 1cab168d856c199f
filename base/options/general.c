#include "base/option.h"

const tw_option_group tw_options_general = {
    .name = "general",
    .title = "State",
    .order = 1000,
    .options =
        (const tw_option[]){
            {.name = "home",
             .type = TW_OPTION_PATH,
             .argument = "DIR",
             .help =
                 "Where the journal, memory and workspaces are kept; by default tabwright/ in the "
                 "XDG data folder."},
            {0},
        },
};
