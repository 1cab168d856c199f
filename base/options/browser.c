#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "base/text/str.h"

static tw_status check_viewport(tw_op *op, const char *value)
{
    char *end;
    long width = strtol(value, &end, 10);
    long height = tw_to_lower(*end) == 'x' ? strtol(end + 1, &end, 10) : 0;
    if (*end || width < 100 || width > 10000 || height < 100 || height > 10000)
        return tw_op_fail(op, TW_EUSAGE,
                          "expected WIDTHxHEIGHT, each from 100 to 10000, such as 1280x720");
    return TW_OK;
}

static tw_status check_cdp_url(tw_op *op, const char *value)
{
    static const char *const schemes[] = {"http://", "https://", "ws://", "wss://"};
    for (size_t i = 0; i < TW_COUNT(schemes); i++)
        if (tw_str_starts_nocase(value, schemes[i]))
            return TW_OK;
    if (!*value)
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "expected an http, https, ws or wss address, such as http://127.0.0.1:9222");
}

static tw_status check_flag(tw_op *op, const char *value)
{
    if (value[0] != '-')
        return tw_op_fail(op, TW_EUSAGE, "expected one flag, such as --disable-gpu");
    return TW_OK;
}

const tw_option_group tw_options_browser = {
    .name = "browser",
    .title = "Browser",
    .order = 40,
    .options =
        (const tw_option[]){
            {.name = "browser",
             .type = TW_OPTION_TEXT,
             .argument = "PATH",
             .help = "The Chrome or Chromium to start; by default, one that is installed."},
            {.name = "headed", .type = TW_OPTION_FLAG, .help = "Show the browser's window."},
            {.name = "viewport",
             .type = TW_OPTION_TEXT,
             .argument = "WxH",
             .fallback = "1280x720",
             .help = "The size of a page, in CSS pixels.",
             .check = check_viewport},
            {.name = "profile",
             .type = TW_OPTION_PATH,
             .argument = "DIR",
             .help = "Keep the browser's profile, with its logins, in this folder."},
            {.name = "cdp-url",
             .type = TW_OPTION_TEXT,
             .argument = "URL",
             .help = "Attach to a running browser at this http, ws or wss address.",
             .sensitive = true,
             .check = check_cdp_url},
            {.name = "tab",
             .type = TW_OPTION_TEXT,
             .argument = "TEXT",
             .help = "With --cdp-url, take over the open tab that has this in its address or "
                     "title, and leave it open."},
            {.name = "no-sandbox",
             .type = TW_OPTION_FLAG,
             .help =
                 "Turn off the browser's sandbox, as some containers need; it is off for root."},
            {.name = "browser-arg",
             .type = TW_OPTION_TEXT,
             .argument = "FLAG",
             .help = "Pass one more flag to the browser.",
             .repeats = true,
             .check = check_flag},
            {.name = "browser-timeout",
             .type = TW_OPTION_DURATION,
             .argument = "TIME",
             .fallback = "15s",
             .help = "How long the browser may leave us unanswered before it counts as lost.",
             .min = 1000},
            {.name = "max-tabs",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .fallback = "30",
             .help = "The most tabs that one agent may have open.",
             .min = 1,
             .max = 1000},
            {.name = "max-download-mb",
             .type = TW_OPTION_INTEGER,
             .argument = "N",
             .fallback = "1024",
             .help = "The largest download, in MiB.",
             .min = 1,
             .max = 1048576},
            {0},
        },
};
