#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/http.h"
#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "base/url.h"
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
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    NULL,
};

bool tw_is_snap(const char *program)
{
    /* On Ubuntu, chromium-browser is a script that starts the snap. */
    return tw_str_starts(program, "/snap/") || tw_str_starts(program, "/var/lib/snapd/") ||
           (tw_str_equal(program, "/usr/bin/chromium-browser") &&
            tw_file_exists("/snap/bin/chromium"));
}

static char *find_program(const char *name)
{
    if (!strchr(name, '/'))
        return tw_process_find(name);
    return access(name, X_OK) || tw_is_folder(name) ? NULL : strdup(name);
}

static char *find_first(const char *const *names)
{
    char *path = NULL;
    while (!path && *names)
        path = find_program(*names++);
    return path;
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
    if (named)
        *path = find_program(named);
    if (named && !*path)
        return tw_op_fail(op, TW_EBROWSER, "no browser at %s: check --browser or TABWRIGHT_BROWSER",
                          named);
    if (!*path && !needs_full)
        *path = find_first(shells);
    if (!*path)
        *path = find_first(browsers);
    if (!*path)
        return tw_op_fail(op, TW_EBROWSER,
                          "no Chrome or Chromium was found: install one (on Debian, `apt install "
                          "chromium`), or name it with --browser PATH");
    return TW_OK;
}

/* The query stays, since hosted browsers take their token there. */
static char *version_url(const char *url)
{
    const char *query = url + strcspn(url, "?#");
    size_t size = (size_t)(query - url);
    while (size && url[size - 1] == '/')
        size--;
    static const char page[] = "/json/version";
    if (size > strlen(page) && !strncmp(url + size - strlen(page), page, strlen(page)))
        size -= strlen(page);
    return tw_format("%.*s%s%s", (int)size, url, page, query);
}

/* A browser behind a tunnel or in a container knows only its own loopback address. */
static char *reachable_url(const char *asked, const char *given)
{
    tw_origin origin;
    if (!tw_url_origin(given, &origin) ||
        !(tw_origin_is_loopback(&origin) || tw_str_equal(origin.host, "0.0.0.0")))
        return strdup(given);
    const char *authority = strstr(asked, "://") + 3;
    const char *path = strchr(strstr(given, "://") + 3, '/');
    return tw_format("%s://%.*s%s", tw_str_starts_nocase(asked, "https") ? "wss" : "ws",
                     (int)strcspn(authority, "/?#"), authority, path ? path : "/");
}

/* Chrome's own switch for remote debugging serves no HTTP. It takes this path, without the id that
 * a browser otherwise asks for, and then asks its user. */
static char *switch_url(const char *asked)
{
    return reachable_url(asked, "ws://127.0.0.1/devtools/browser");
}

static tw_status read_version(tw_op *op, const char *url, const tw_http_reply *reply, char **out)
{
    cJSON *version = NULL;
    if (tw_json_parse(op, tw_buf_text(&reply->body), reply->body.size, &version) == TW_ENOMEM)
        return TW_ENOMEM;
    const char *given = tw_json_string(version, "webSocketDebuggerUrl", "");
    tw_status rc = TW_OK;
    if (!tw_str_starts(given, "ws://") && !tw_str_starts(given, "wss://"))
        rc = tw_op_fail(op, TW_EBROWSER, "it answers (HTTP %d), but not as a browser",
                        reply->status);
    else if (!(*out = reachable_url(url, given)))
        rc = tw_op_nomem(op);
    cJSON_Delete(version);
    return rc;
}

tw_status tw_endpoint_resolve(tw_op *op, const char *url, char **out)
{
    *out = NULL;
    if (tw_str_starts_nocase(url, "ws"))
        return tw_str_set(op, out, url);
    char *address = version_url(url);
    if (!address)
        return tw_op_nomem(op);
    tw_http *http = NULL;
    tw_http_reply reply = {0};
    tw_status rc = tw_http_new(op, &http);
    if (!rc)
        rc = tw_http_send(op, http, &(tw_http_request){.url = address, .max_reply_size = 1 << 20},
                          &reply);
    if (!rc && reply.status == 404)
        rc = (*out = switch_url(url)) ? TW_OK : tw_op_nomem(op);
    else if (!rc)
        rc = read_version(op, url, &reply, out);
    tw_http_reply_clear(&reply);
    tw_http_free(http);
    free(address);
    return rc;
}
