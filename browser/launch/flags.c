/* The browser's command line and environment. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/launch/launch.h"

/* For every window on a profile. Its cookies can be read only with the store that wrote them,
 * which is never the keychain or a keyring, since those ask for a password. */
static const char *const profile_flags[] = {
    "--password-store=basic",
    "--use-mock-keychain",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    "--hide-crash-restore-bubble",
    "--disable-dev-shm-usage",
};

static const char *const fixed_flags[] = {
    /* Commands go over the port. The pipe only ends the browser when we end. */
    "--remote-debugging-port=0",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-service-autorun",
    /* No traffic but the pages' own. */
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-field-trial-config",
    "--disable-sync",
    "--metrics-recording-only",
    "--no-pings",
    "--allow-browser-signin=false",
    /* No flag turns these off, so they get a port that Chromium refuses to connect to. */
    "--gaia-url=http://127.0.0.1:0",
    "--gcm-checkin-url=http://127.0.0.1:0",
    "--component-updater=url-source=http://127.0.0.1:0",
    /* Every tab runs at full speed, and nothing waits for a person. */
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
};

static const char disabled_features[] =
    "--disable-features=AimEnabled,AimServerEligibilityEnabled,AutofillServerCommunication,"
    "CertificateTransparencyComponentUpdater,DestroyProfileOnBrowserClose,DialMediaRouteProvider,"
    "GlobalMediaControls,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,Prerender2,"
    "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    /* For speed: a site's next page reuses the frame, and input does not hold tasks for a frame. */
    "RenderDocument,ProactivelySwapBrowsingInstance,DeferRendererTasksAfterInput";

/* Without a window, pages are otherwise told that there is no mouse. */
static const char mouse_flag[] = "--blink-settings=primaryHoverType=2,availableHoverTypes=2,"
                                 "primaryPointerType=4,availablePointerTypes=4";

static const char *const headless_flags[] = {"--headless", "--mute-audio", mouse_flag};

void tw_viewport_size(const tw_config *config, int *width, int *height)
{
    const char *text = tw_config_text(config, "viewport");
    char *end;
    *width = (int)strtol(text ? text : "1280x720", &end, 10);
    *height = (int)strtol(end + 1, NULL, 10);
}

/* A list that remembers a failure, as tw_buf does. */
typedef struct {
    cJSON *items;
    bool failed;
} string_list;

static void add(string_list *list, const char *text)
{
    cJSON *item = text ? cJSON_CreateString(text) : NULL;
    if (!cJSON_AddItemToArray(list->items, item)) {
        cJSON_Delete(item);
        list->failed = true;
    }
}

static void add_owned(string_list *list, char *text)
{
    add(list, text);
    free(text);
}

static tw_status finish(tw_op *op, string_list *list, cJSON **out)
{
    *out = list->failed ? NULL : list->items;
    if (list->failed)
        cJSON_Delete(list->items);
    return *out ? TW_OK : tw_op_nomem(op);
}

/* Of two flags that list features only the last counts, so the user's join ours. */
static void add_features(string_list *list, const tw_config *config, const char *ours)
{
    tw_buf features = {0};
    const cJSON *flag;
    size_t name_size = strcspn(ours, "=") + 1;
    tw_buf_puts(&features, ours);
    cJSON_ArrayForEach(flag, tw_config_list(config, "browser-arg"))
        if (!strncmp(flag->valuestring, ours, name_size))
            tw_buf_printf(&features, ",%s", flag->valuestring + name_size);
    add_owned(list, tw_buf_take(&features));
}

static void add_user_flags(string_list *list, const tw_config *config)
{
    const cJSON *flag;
    cJSON_ArrayForEach(flag, tw_config_list(config, "browser-arg"))
        add(list, flag->valuestring);
}

static string_list begin_arguments(const tw_config *config, const char *program,
                                   const char *profile)
{
    string_list list = {cJSON_CreateArray()};
    add(&list, program);
    for (size_t i = 0; i < TW_COUNT(profile_flags); i++)
        add(&list, profile_flags[i]);
    add_owned(&list, tw_format("--user-data-dir=%s", profile));
    if (geteuid() == 0 || tw_config_flag(config, "no-sandbox"))
        add(&list, "--no-sandbox");
    return list;
}

tw_status tw_plain_window_arguments(tw_op *op, const tw_config *config, const char *program,
                                    const char *profile, const char *url, cJSON **out)
{
    string_list list = begin_arguments(config, program, profile);
    add_user_flags(&list, config);
    add(&list, url);
    return finish(op, &list, out);
}

tw_status tw_chromium_arguments(tw_op *op, const tw_config *config, const char *program,
                                const char *profile, const cJSON *more_flags, cJSON **out)
{
    enum { TOOLBAR_HEIGHT = 140 };
    bool headed = tw_config_flag(config, "headed");
    int width, height;
    tw_viewport_size(config, &width, &height);

    string_list list = begin_arguments(config, program, profile);
    for (size_t i = 0; i < TW_COUNT(fixed_flags); i++)
        add(&list, fixed_flags[i]);
    for (size_t i = 0; !headed && i < TW_COUNT(headless_flags); i++)
        add(&list, headless_flags[i]);
    add_owned(&list,
              tw_format("--window-size=%d,%d", width, height + (headed ? TOOLBAR_HEIGHT : 0)));
    const cJSON *flag;
    cJSON_ArrayForEach(flag, more_flags)
        add(&list, flag->valuestring);
    add_user_flags(&list, config);
    add_features(&list, config, disabled_features);
    add_features(&list, config, "--enable-features=WebMCP");
    return finish(op, &list, out);
}

static bool is_passed_on(const char *variable)
{
    static const char *const beginnings[] = {
        "PATH=",         "HOME=",        "USER=",
        "LOGNAME=",      "LANG=",        "LANGUAGE=",
        "LC_",           "TZ=",          "TZDIR=",
        "DISPLAY=",      "XAUTHORITY=",  "WAYLAND_DISPLAY=",
        "XDG_",          "DBUS_",        "DESKTOP_SESSION=",
        "GTK_",          "GDK_",         "XMODIFIERS=",
        "PULSE_SERVER=", "FONTCONFIG_",  "LD_LIBRARY_PATH=",
        "http_proxy=",   "https_proxy=", "all_proxy=",
        "no_proxy=",     "SSL_CERT_",    "CHROME_DEVEL_SANDBOX=",
    };
    for (size_t i = 0; i < TW_COUNT(beginnings); i++)
        if (tw_str_starts_nocase(variable, beginnings[i]))
            return true;
    return false;
}

tw_status tw_chromium_environment(tw_op *op, const char *scratch, cJSON **out)
{
    string_list list = {cJSON_CreateArray()};
    for (char **variable = tw_environment(); variable && *variable; variable++)
        if (is_passed_on(*variable))
            add(&list, *variable);
    add_owned(&list, tw_format("TMPDIR=%s", scratch));
    add_owned(&list, tw_format("BREAKPAD_DUMP_LOCATION=%s/crashes", scratch));
    return finish(op, &list, out);
}
