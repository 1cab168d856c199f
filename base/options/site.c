#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "base/text/str.h"

static tw_status check_one_line(tw_op *op, const char *value)
{
    return strpbrk(value, "\r\n") ? tw_op_fail(op, TW_EUSAGE, "expected one line") : TW_OK;
}

static tw_status check_locale(tw_op *op, const char *value)
{
    for (const char *c = value; *c; c++)
        if (!tw_is_alpha(*c) && (c - value < 2 || !(tw_is_digit(*c) || *c == '-')))
            return tw_op_fail(op, TW_EUSAGE, "expected a language tag, such as de-DE");
    return TW_OK;
}

static tw_status check_geolocation(tw_op *op, const char *value)
{
    char *text = strdup(value);
    if (!text)
        return tw_op_nomem(op);
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '\0';
    double latitude, longitude;
    bool valid = comma && tw_str_number(text, &latitude) && tw_str_number(comma + 1, &longitude) &&
                 fabs(latitude) <= 90 && fabs(longitude) <= 180;
    free(text);
    if (!valid)
        return tw_op_fail(op, TW_EUSAGE, "expected latitude and longitude, such as 52.52,13.40");
    return TW_OK;
}

const tw_option_group tw_options_site = {
    .name = "site",
    .title = "Logins and what sites see",
    .order = 42,
    .options =
        (const tw_option[]){
            {.name = "storage-state",
             .type = TW_OPTION_PATH,
             .argument = "FILE",
             .help = "Start with the logins in this storage-state file or cookies.txt."},
            {.name = "save-storage-state",
             .type = TW_OPTION_PATH,
             .argument = "FILE",
             .help = "Write cookies and local storage when the run ends: to FILE, or else back to "
                     "the --storage-state file.",
             .borrows = "storage-state"},
            {.name = "http-credentials",
             .type = TW_OPTION_TEXT,
             .argument = "DOMAIN=USER:PASSWORD",
             .help = "Answer this site's HTTP authentication, and no other's.",
             .repeats = true,
             .sensitive = true},
            {.name = "extra-header",
             .type = TW_OPTION_TEXT,
             .argument = "[DOMAIN=]NAME:VALUE",
             .help = "Add a header to the browser's requests: to one site's, or to all.",
             .repeats = true,
             .sensitive = true,
             .check = check_one_line},
            {.name = "trust-host",
             .type = TW_OPTION_DOMAIN,
             .argument = "DOMAIN",
             .help = "Accept this host's own certificate, though no authority signed it.",
             .repeats = true},
            {.name = "user-agent",
             .type = TW_OPTION_TEXT,
             .argument = "TEXT",
             .help = "The browser's user agent.",
             .check = check_one_line},
            {.name = "locale",
             .type = TW_OPTION_TEXT,
             .argument = "TAG",
             .help = "The browser's language and formats, such as de-DE.",
             .check = check_locale},
            {.name = "timezone",
             .type = TW_OPTION_TEXT,
             .argument = "ZONE",
             .help = "The browser's time zone, such as Europe/Berlin."},
            {.name = "geolocation",
             .type = TW_OPTION_TEXT,
             .argument = "LAT,LON",
             .help = "The position that pages are given.",
             .check = check_geolocation},
            {.name = "permission",
             .type = TW_OPTION_TEXT,
             .argument = "NAME",
             .help = "Grant pages a permission, such as notifications or clipboard-read.",
             .repeats = true},
            {.name = "device-scale",
             .type = TW_OPTION_NUMBER,
             .argument = "N",
             .fallback = "1",
             .help = "Device pixels for each CSS pixel.",
             .min = 0.25,
             .max = 5},
            {.name = "touch",
             .type = TW_OPTION_FLAG,
             .help = "Tell pages that the screen takes touch."},
            {0},
        },
};
