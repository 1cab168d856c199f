#include "base/option.h"

const tw_option_group tw_options_network = {
    .name = "network",
    .title = "Network",
    .order = 44,
    .options =
        (const tw_option[]){
            {.name = "allow-domain",
             .type = TW_OPTION_DOMAIN,
             .argument = "DOMAIN",
             .help =
                 "Reach only these sites: example.com or *.example.com, with optional scheme and "
                 "port.",
             .repeats = true},
            {.name = "deny-domain",
             .type = TW_OPTION_DOMAIN,
             .argument = "DOMAIN",
             .help = "Never reach this site, even if it is allowed.",
             .repeats = true},
            {.name = "allow-resource-domain",
             .type = TW_OPTION_DOMAIN,
             .argument = "DOMAIN",
             .help =
                 "Let allowed pages load from this site (* for all), though no tab may go there.",
             .repeats = true},
            {.name = "allow-scheme",
             .type = TW_OPTION_CHOICE,
             .argument = "file|chrome|chrome-extension",
             .help =
                 "Let tabs open addresses of this kind; file opens every file that you can read.",
             .repeats = true},
            {.name = "read-only",
             .type = TW_OPTION_FLAG,
             .help = "Let no request through but GET, HEAD and OPTIONS, and no WebSocket."},
            {.name = "min-interval",
             .type = TW_OPTION_DURATION,
             .argument = "TIME",
             .help = "The least time between two navigations to one host."},
            {.name = "proxy",
             .type = TW_OPTION_TEXT,
             .argument = "URL",
             .help = "The browser's proxy: http://[USER:PASSWORD@]HOST:PORT or socks5://HOST:PORT.",
             .sensitive = true},
            {.name = "proxy-bypass",
             .type = TW_OPTION_DOMAIN,
             .argument = "DOMAIN",
             .help = "Reach this site without the proxy.",
             .repeats = true},
            {0},
        },
};
