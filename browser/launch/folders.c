/* The browser's folders. Each is held by flock(), which the kernel drops however a process ends. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/launch/launch.h"

#define SCRATCH_PREFIX "tw-browser-"

/* Chromium makes a socket some 65 bytes further down, and a socket's path holds 107. */
enum { MAX_PARENT_SIZE = 42 };

static void find_parent(tw_op *op, const char *program, char parent[PATH_MAX])
{
    const char *home = getenv("HOME"), *folder = tw_temp_folder();
    if (home && tw_is_snap(program)) {
        snprintf(parent, PATH_MAX, "%s/snap/%s/common", home, tw_path_name(program));
        tw_folder_make(op, parent, 0700);
        return;
    }
    bool fits = folder[0] == '/' && strlen(folder) <= MAX_PARENT_SIZE;
    snprintf(parent, PATH_MAX, "%s", fits ? folder : "/tmp");
}

/* -1, with errno, if somebody else holds it. */
static int lock_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB)) {
        int cause = errno;
        tw_close(&fd);
        errno = cause;
    }
    return fd;
}

void tw_folder_release(tw_held_folder *folder)
{
    if (folder->path)
        tw_close(&folder->lock);
    free(folder->path);
    folder->path = NULL;
}

tw_status tw_scratch_make(tw_op *op, const char *program, tw_held_folder *out)
{
    char parent[PATH_MAX];
    find_parent(op, program, parent);
    /* Another run's sweep may take a new folder before we hold it. */
    int cause = 0;
    for (int attempt = 0; attempt < 10; attempt++) {
        out->lock = -1;
        if (!(out->path = tw_format("%s/" SCRATCH_PREFIX "XXXXXX", parent)))
            return tw_op_nomem(op);
        if (mkdtemp(out->path) && (out->lock = lock_folder(out->path)) >= 0 &&
            tw_is_folder(out->path))
            return TW_OK;
        cause = errno;
        rmdir(out->path);
        tw_folder_release(out);
    }
    return tw_op_fail(op, TW_EBROWSER, "cannot make a folder for the browser in %s: %s", parent,
                      tw_errno_text(cause));
}

void tw_scratch_sweep(const tw_held_folder *scratch)
{
    char *parent = tw_path_folder(scratch->path);
    DIR *entries = parent ? opendir(parent) : NULL;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!tw_str_starts(entry->d_name, SCRATCH_PREFIX) ||
            strlen(entry->d_name) != strlen(SCRATCH_PREFIX "XXXXXX"))
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", parent, entry->d_name);
        int lock = lock_folder(path);
        struct stat info;
        if (lock >= 0 && !fstat(lock, &info) && info.st_uid == geteuid())
            tw_remove_tree(path);
        tw_close(&lock);
    }
    if (entries)
        closedir(entries);
    free(parent);
}

void tw_scratch_remove(tw_held_folder *scratch)
{
    if (!scratch->path)
        return;
    /* The browser's children may still write while they die. */
    tw_op op;
    tw_op_init(&op, NULL, 500);
    do
        tw_remove_tree(scratch->path);
    while (tw_file_exists(scratch->path) && !tw_op_sleep(&op, 10));
    tw_folder_release(scratch);
}

static bool is_inside(const char *path, const char *base, const char *name)
{
    char joined[PATH_MAX], real[PATH_MAX];
    if (!base)
        return false;
    snprintf(joined, sizeof joined, "%s/%s", base, name);
    if (!realpath(joined, real))
        return false;
    size_t size = strlen(real);
    return !strncmp(path, real, size) && (!path[size] || path[size] == '/');
}

static bool is_everyday_profile(const char *path)
{
    static const char *const products[] = {"google-chrome",          "google-chrome-beta",
                                           "google-chrome-unstable", "chromium",
                                           "microsoft-edge",         "BraveSoftware"};
    static const char *const below_home[] = {
        "snap/chromium/common/chromium",
        "snap/brave/current/.config/BraveSoftware",
        "Library/Application Support/Google/Chrome",
        "Library/Application Support/Chromium",
        "Library/Application Support/Microsoft Edge",
        "Library/Application Support/BraveSoftware",
    };
    const char *home = getenv("HOME");
    char settings[PATH_MAX - 32];
    snprintf(settings, sizeof settings, "%s/.config", home ? home : "");
    for (size_t i = 0; i < TW_COUNT(products); i++)
        if (is_inside(path, settings, products[i]) ||
            is_inside(path, getenv("XDG_CONFIG_HOME"), products[i]))
            return true;
    for (size_t i = 0; i < TW_COUNT(below_home); i++)
        if (is_inside(path, home, below_home[i]))
            return true;
    return false;
}

/* A snap sees removable media, and what is not hidden at the top of the home folder. */
static bool is_open_to_snaps(const char *path)
{
    const char *home = getenv("HOME");
    char real[PATH_MAX];
    if (home && realpath(home, real) && tw_path_is_within(path, real))
        return !tw_str_starts(path + strlen(real), "/.");
    return tw_path_is_within(path, "/media") || tw_path_is_within(path, "/run/media") ||
           tw_path_is_within(path, "/mnt");
}

/* Chromium's own lock is a link to "HOST-PID". */
static tw_status check_chromium_lock(tw_op *op, const char *path)
{
    char name[PATH_MAX], owner[320], host[256] = "";
    snprintf(name, sizeof name, "%s/SingletonLock", path);
    ssize_t size = readlink(name, owner, sizeof owner - 1);
    owner[size > 0 ? size : 0] = '\0';
    char *dash = strrchr(owner, '-');
    if (!dash)
        return TW_OK;
    *dash = '\0';
    gethostname(host, sizeof host - 1);
    if (!tw_str_equal(owner, host))
        return tw_op_fail(op, TW_EUSAGE,
                          "the profile %s is locked by a browser on %s: close that browser or, if "
                          "it is gone, remove %s",
                          path, owner, name);
    long pid = strtol(dash + 1, NULL, 10);
    if (pid <= 0 || (kill((pid_t)pid, 0) && errno == ESRCH))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "the profile %s is in use by process %ld: close that browser, attach to it "
                      "with --cdp-url, or give --profile another folder. If that process is no "
                      "browser, remove %s",
                      path, pid, name);
}

tw_status tw_profile_hold(tw_op *op, const char *program, const char *path, tw_held_folder *out)
{
    out->lock = -1;
    if (tw_folder_make(op, path, 0700))
        return tw_op_wrap(op, TW_EUSAGE, "--profile");
    if (!(out->path = realpath(path, NULL)))
        return tw_op_fail(op, TW_EUSAGE, "--profile: %s: %s", path, tw_errno_text(errno));
    if (is_everyday_profile(out->path))
        return tw_op_fail(op, TW_EUSAGE,
                          "%s is the browser's default profile, which Chrome lets no program "
                          "control: give --profile a new folder, and sign in there once with "
                          "`tabwright login URL --profile DIR`",
                          path);
    if (tw_is_snap(program) && !is_open_to_snaps(out->path))
        return tw_op_fail(
            op, TW_EUSAGE,
            "the browser %s is a snap, which cannot open %s: give --profile a folder in "
            "your home that is not hidden, such as ~/tabwright-profile",
            program, path);
    if ((out->lock = lock_folder(out->path)) < 0 && errno == EWOULDBLOCK)
        return tw_op_fail(op, TW_EUSAGE,
                          "the profile %s is in use by another run: wait for it, give --profile "
                          "another folder, or share the login with --storage-state",
                          path);
    return check_chromium_lock(op, out->path);
}
