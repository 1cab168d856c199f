#include "base/option.h"

#include "base/url.h"

static tw_status check_search_url(tw_op *op, const char *value)
{
    tw_origin origin;
    if (!*value || (tw_url_origin(value, &origin) && origin.host[0]))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE, "expected a URL such as https://example.com/find?q={query}");
}

const tw_option_group tw_options_session = {
    .name = "session",
    .title = "Actions and files",
    .order = 25,
    .options =
        (const tw_option[]){
            {.name = "url",
             .type = TW_OPTION_TEXT,
             .argument = "URL",
             .help = "Open this page first."},
            {.name = "workspace",
             .type = TW_OPTION_PATH,
             .argument = "DIR",
             .help = "Keep files and downloads here, in place of a new folder under the home."},
            {.name = "allow-file",
             .type = TW_OPTION_PATH,
             .argument = "PATH",
             .repeats = true,
             .help = "Let the agent read and upload this file, or the files in this folder."},
            {.name = "max-actions",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .fallback = "5",
             .min = 1,
             .max = 100,
             .help = "Run at most this many actions in a step."},
            {.name = "vision",
             .type = TW_OPTION_CHOICE,
             .argument = "on|off|auto",
             .fallback = "auto",
             .help = "Show the model a screenshot at every step, never, or when it asks for one."},
            {.name = "search-url",
             .type = TW_OPTION_TEXT,
             .argument = "URL",
             .check = check_search_url,
             .help = "Send searches to this address, with the words in place of {query}."},
            {.name = "output-schema",
             .type = TW_OPTION_PATH,
             .argument = "FILE",
             .per_task = true,
             .help = "Return the answer as data that fits this JSON Schema."},
            {0},
        },
};
