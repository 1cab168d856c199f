/* The browser writes a download under its id, and it gets its name here once it is whole. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/target/state.h"

enum { MAX_NAME_SIZE = 180, MAX_EXTENSION_SIZE = 16, STALL_MS = 120000 };

struct tw_download {
    tw_download *next;
    char guid[TW_ID_SIZE];
    char stem[MAX_NAME_SIZE + 1], extension[MAX_EXTENSION_SIZE + 1];
    double received;
    int64_t progressed_ms;
    bool given_up; /* it is told of, and waits for the browser to let go of its file */
};

static const char *why_refused(const tw_context *context)
{
    struct stat info;
    if (context->browser->remote)
        return "the browser runs on another machine (--cdp-url), so its downloads cannot be saved "
               "here";
    if (!context->download_folder)
        return "this run has no folder for downloads";
    if (!lstat(context->download_folder, &info) && !S_ISDIR(info.st_mode))
        return "the downloads folder is a link or a file, and not a folder of its own";
    return NULL;
}

static const char *staging_folder(const tw_context *context)
{
    const char *confinement = tw_chromium_confinement(context->browser->chromium);
    return confinement ? confinement : context->download_folder;
}

tw_status tw_downloads_enable(tw_op *op, tw_context *context)
{
    bool refused = why_refused(context) != NULL;
    tw_context_lock(context);
    cJSON *params =
        tw_json("{behavior:%s, downloadPath:%s, browserContextId:%s, eventsEnabled:true}",
                refused ? "deny" : "allowAndName", refused ? NULL : staging_folder(context),
                tw_context_cdp_id(context));
    tw_context_unlock(context);
    tw_status rc = tw_browser_call(op, context, "Browser.setDownloadBehavior", params, NULL);
    /* Some hosted browsers keep downloads to themselves. */
    return rc == TW_EFAILED && context->browser->attached ? TW_OK : rc;
}

/* The name comes from the site, so it is kept from being a path or a hidden file. */
static void set_name(tw_download *download, const char *suggested)
{
    suggested += strspn(suggested, ". ");
    const char *dot = strrchr(suggested, '.');
    if (!dot || strlen(dot) > MAX_EXTENSION_SIZE)
        dot = suggested + strlen(suggested);
    if (dot - suggested > 4 && !strncmp(dot - 4, ".tar", 4) && strlen(dot) <= 4)
        dot -= 4;
    size_t size = (size_t)(dot - suggested), most = tw_utf8_fit(suggested, MAX_NAME_SIZE);
    if (size)
        snprintf(download->stem, sizeof download->stem, "%.*s", (int)(size < most ? size : most),
                 suggested);
    else
        snprintf(download->stem, sizeof download->stem, "download");
    snprintf(download->extension, sizeof download->extension, "%s", dot);
    for (int part = 0; part < 2; part++)
        for (char *c = part ? download->extension : download->stem; *c; c++)
            if (*c == '/' || *c == '\\' || (unsigned char)*c < ' ')
                *c = '_';
}

static void remove_partial(const tw_context *context, const tw_download *download)
{
    for (int part = 0; part < 2 && !why_refused(context); part++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s%s", staging_folder(context), download->guid,
                 part ? ".crdownload" : "");
        unlink(path);
    }
}

static void give_up(tw_context *context, tw_download *download, const char *why)
{
    if (!download->given_up) {
        tw_browser_post(
            context->browser, NULL, "Browser.cancelDownload",
            tw_json("{guid:%s, browserContextId:%s}", download->guid, tw_context_cdp_id(context)));
        tw_notify(context, tw_json("{kind:'download_failed'}"), "The download of %s%s failed: %s.",
                  download->stem, download->extension, why);
    }
    download->given_up = true;
    remove_partial(context, download);
}

/* Takes a free name by creating its file, so that nothing is overwritten. Returns an errno value.
 */
static int reserve_name(const tw_context *context, const tw_download *download, char path[PATH_MAX])
{
    for (int copy = 0;; copy++) {
        char number[16] = "";
        if (copy)
            snprintf(number, sizeof number, " (%d)", copy);
        if (snprintf(path, PATH_MAX, "%s/%s%s%s", context->download_folder, download->stem, number,
                     download->extension) >= PATH_MAX)
            return ENAMETOOLONG;
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0)
            return close(fd) ? errno : 0;
        if (errno != EEXIST)
            return errno;
    }
}

static void complete(tw_context *context, tw_download *download)
{
    char written[PATH_MAX], path[PATH_MAX];
    snprintf(written, sizeof written, "%s/%s", staging_folder(context), download->guid);
    if (!tw_file_exists(written)) {
        give_up(context, download,
                "the browser saved it where we cannot see it, as one in a container does");
        return;
    }
    mkdir(context->download_folder, 0700);
    int error = reserve_name(context, download, path);
    if (!error && rename(written, path)) {
        error = errno;
        unlink(path);
    }
    if (error)
        give_up(context, download, tw_errno_text(error));
    else
        tw_notify(context, tw_json("{kind:'download', path:%s}", path),
                  "Downloaded %s/%s (%lld bytes).", tw_path_name(context->download_folder),
                  tw_path_name(path), (long long)download->received);
}

/* True once the browser has done with it. */
static bool on_progress(tw_context *context, tw_download *download, const cJSON *params)
{
    int64_t most_mb = tw_config_integer(context->config, "max-download-mb");
    double received = tw_json_number(params, "receivedBytes", 0), most = (double)(most_mb << 20);
    if (received > download->received)
        download->progressed_ms = tw_now_ms();
    download->received = received;
    if (received > most || tw_json_number(params, "totalBytes", 0) > most) {
        char why[96];
        snprintf(why, sizeof why, "it is larger than the limit of %d MiB (--max-download-mb)",
                 (int)most_mb);
        give_up(context, download, why);
    }
    if (tw_json_is(params, "state", "inProgress"))
        return false;
    if (tw_json_is(params, "state", "completed") && !download->given_up)
        complete(context, download);
    else
        give_up(context, download, "it broke off, or could not be written to the disk");
    return true;
}

static tw_tab *on_begin(tw_browser *browser, const cJSON *params)
{
    const char *frame = tw_json_string(params, "frameId", "");
    tw_tab *tab = tw_tab_by_frame(browser, frame);
    const tw_gone_frame *gone = tab ? NULL : tw_gone_frame_find(browser, frame);
    tw_context *context = tab    ? tab->context
                          : gone ? tw_context_by_serial(browser, gone->context)
                                 : browser->default_context;
    tw_download *download = context ? calloc(1, sizeof *download) : NULL;
    if (!download)
        return NULL;
    tw_id_copy(download->guid, tw_path_name(tw_json_string(params, "guid", "")));
    set_name(download, tw_json_string(params, "suggestedFilename", ""));
    download->progressed_ms = tw_now_ms();
    download->next = context->downloads;
    context->downloads = download;
    if (why_refused(context))
        give_up(context, download, why_refused(context));
    if (tab && tw_str_equal(frame, tab->state.main_frame)) {
        tw_navigation_abort(tab);
        if (tab->is_popup)
            tw_tab_discard_popup(tab);
    }
    pthread_cond_broadcast(&context->changed);
    return tab;
}

tw_tab *tw_downloads_on_event(tw_browser *browser, const char *method, const cJSON *params)
{
    if (tw_str_equal(method, "Browser.downloadWillBegin"))
        return on_begin(browser, params);
    if (!tw_str_equal(method, "Browser.downloadProgress"))
        return NULL;
    for (tw_context *context = browser->contexts; context; context = context->next) {
        tw_download **link = &context->downloads;
        while (*link && !tw_json_is(params, "guid", (*link)->guid))
            link = &(*link)->next;
        tw_download *download = *link;
        if (download && on_progress(context, download, params)) {
            *link = download->next;
            free(download);
            pthread_cond_broadcast(&context->changed);
        }
    }
    return NULL;
}

int64_t tw_downloads_tick(tw_context *context, int64_t now_ms)
{
    int64_t due = 0;
    for (tw_download *download = context->downloads; download; download = download->next) {
        if (!download->given_up && now_ms >= download->progressed_ms + STALL_MS)
            give_up(context, download, "nothing arrived for two minutes");
        if (!download->given_up)
            due = tw_sooner(due, download->progressed_ms + STALL_MS);
    }
    return due;
}

void tw_downloads_abandon(tw_context *context, const char *why)
{
    while (context->downloads) {
        tw_download *download = context->downloads;
        context->downloads = download->next;
        give_up(context, download, why);
        free(download);
    }
}

static bool is_downloading(const tw_context *context)
{
    const tw_download *download = context->downloads;
    while (download && download->given_up)
        download = download->next;
    return download != NULL;
}

tw_status tw_context_await_downloads(tw_op *op, tw_context *context)
{
    tw_status rc = TW_OK;
    tw_context_lock(context);
    while (!rc && is_downloading(context))
        rc = tw_op_wait(op, &context->changed, &context->browser->cdp.lock);
    tw_context_unlock(context);
    return rc;
}
