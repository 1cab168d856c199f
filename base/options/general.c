#include <string.h>

#include "base/option.h"
#include "base/text/charset.h"

static tw_status check_encoding(tw_op *op, const char *value)
{
    tw_buf nothing = {0};
    /* After a slash, iconv takes orders such as //IGNORE. */
    bool known = !strchr(value, '/') && tw_convert(&nothing, "UTF-8", value, "", 0);
    tw_buf_clear(&nothing);
    return known ? TW_OK
                 : tw_op_fail(op, TW_EUSAGE,
                              "expected a name that `iconv -l` lists, such as windows-1251");
}

const tw_option_group tw_options_general = {
    .name = "general",
    .title = "Files",
    .order = 1000,
    .options =
        (const tw_option[]){
            {.name = "home",
             .type = TW_OPTION_PATH,
             .argument = "DIR",
             .help =
                 "Where the journal, memory and workspaces are kept; by default tabwright/ in the "
                 "XDG data folder."},
            {"encoding", TW_OPTION_TEXT, "NAME", .check = check_encoding,
             .help =
                 "The encoding of files that have no BOM and are not UTF-8, such as windows-1251."},
            {0},
        },
};
