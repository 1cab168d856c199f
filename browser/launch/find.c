/* Finding a browser that is installed. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/launch/launch.h"

/* The shell starts several times faster, but has no window and keeps no profile. */
static const char *const shells[] = {"chromium-headless-shell", "chrome-headless-shell", NULL};

static const char *const browsers[] = {
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
    "microsoft-edge-stable",
    "/opt/microsoft/msedge/msedge",
    "brave-browser",
    "brave",
    "/opt/brave.com/brave/brave",
    "/snap/bin/brave",
    NULL,
};

static const char *const mac_apps[] = {"Google Chrome", "Chromium", "Microsoft Edge",
                                       "Brave Browser"};

/* Below Playwright's folder, as its releases have named them. */
static const char *const cached_shells[] = {"chromium_headless_shell-*/*/*headless[-_]shell", NULL};
static const char *const cached_browsers[] = {"chromium-*/*/chrome",
                                              "chromium-*/*/*.app/Contents/MacOS/*", NULL};

bool tw_is_snap(const char *program)
{
    return tw_str_starts(program, "/snap/") || tw_str_starts(program, "/var/lib/snapd/");
}

/* Ubuntu's chromium-browser is a script that starts the snap, and is there without it too. */
static char *find_program(const char *name)
{
    static const char snap[] = "/snap/bin/chromium";
    char *path = tw_process_find(name);
    tw_buf script = {0};
    if (path && tw_str_equal(tw_path_name(path), "chromium-browser") &&
        !tw_file_read(&(tw_op){0}, path, 1 << 14, &script) && strstr(tw_buf_text(&script), snap)) {
        free(path);
        path = tw_process_find(snap);
    }
    tw_buf_clear(&script);
    return path;
}

static char *find_first(const char *const *names)
{
    char *path = NULL;
    while (!path && *names)
        path = find_program(*names++);
    return path;
}

static char *find_mac_app(const char *root)
{
    char *path = NULL;
    for (size_t i = 0; root && !path && i < TW_COUNT(mac_apps); i++) {
        char *name =
            tw_format("%s/Applications/%s.app/Contents/MacOS/%s", root, mac_apps[i], mac_apps[i]);
        path = name ? tw_process_find(name) : NULL;
        free(name);
    }
    return path;
}

/* Offers the matches below root/folder. *best is the one of the highest revision so far. */
static void offer_cached(const char *root, const char *folder, const char *below, char **best,
                         long *best_revision)
{
    tw_buf pattern = {0};
    for (const char *at = root; *at; at++)
        tw_buf_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    tw_buf_printf(&pattern, "%s/%s", folder, below);
    char *text = tw_buf_take(&pattern);
    glob_t matches = {0};
    size_t count = text && !glob(text, 0, NULL, &matches) ? matches.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        const char *match = matches.gl_pathv[i];
        const char *dash = strchr(match + strlen(root) + strlen(folder), '-');
        long revision = dash ? strtol(dash + 1, NULL, 10) : 0;
        char *path = revision > *best_revision ? tw_process_find(match) : NULL;
        if (path) {
            free(*best);
            *best = path;
            *best_revision = revision;
        }
    }
    globfree(&matches);
    free(text);
}

static char *find_cached(const char *const *patterns)
{
    static const char *const places[][2] = {{"PLAYWRIGHT_BROWSERS_PATH", ""},
                                            {"XDG_CACHE_HOME", "/ms-playwright"},
                                            {"HOME", "/.cache/ms-playwright"},
                                            {"HOME", "/Library/Caches/ms-playwright"}};
    char *best = NULL;
    long revision = 0;
    for (size_t i = 0; !best && i < TW_COUNT(places); i++) {
        const char *root = getenv(places[i][0]);
        for (size_t j = 0; root && *root && patterns[j]; j++)
            offer_cached(root, places[i][1], patterns[j], &best, &revision);
    }
    return best;
}

/* Playwright's come last: nothing updates them, and Ubuntu denies them their sandbox. */
static char *find_any(bool needs_full)
{
    char *path = needs_full ? NULL : find_first(shells);
    if (path || (path = find_first(browsers)) || (path = find_mac_app("")) ||
        (path = find_mac_app(getenv("HOME"))) ||
        (!needs_full && (path = find_cached(cached_shells))))
        return path;
    return find_cached(cached_browsers);
}

tw_status tw_browser_find(tw_op *op, const tw_config *config, char **path)
{
    const char *named = tw_config_text(config, "browser");
    bool needs_full = tw_config_flag(config, "headed") || tw_config_text(config, "profile");
    *path = NULL;
    if (named && needs_full && (strstr(named, "headless-shell") || strstr(named, "headless_shell")))
        return tw_op_fail(op, TW_EUSAGE,
                          "%s has no window and keeps no profile: give --browser a full Chrome or "
                          "Chromium",
                          named);
    if ((*path = named ? find_program(named) : find_any(needs_full)))
        return TW_OK;
    if (named)
        return tw_op_fail(op, TW_EBROWSER, "no browser at %s: check --browser or TABWRIGHT_BROWSER",
                          named);
    return tw_op_fail(op, TW_EBROWSER,
                      "no Chrome, Chromium, Edge or Brave was found. Name one with --browser PATH, "
                      "or install one: %s",
                      tw_browser_install_command());
}
