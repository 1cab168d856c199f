#include "tools/workspace.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/session/internal.h"

enum { MAX_LISTED_FILES = 40, MAX_LISTED_DEPTH = 3, MAX_NAME_TRIES = 100000 };

/* Follows every link in the part of path that exists, and appends the rest. What does not exist
 * cannot be vouched for if it is a dangling link or climbs with "..": that is TW_EBLOCKED. */
static tw_status append_real_path(tw_op *op, const char *path, tw_buf *out)
{
    char real[PATH_MAX];
    struct stat info;
    if (strlen(path) >= PATH_MAX)
        return tw_op_fail(op, TW_EFAILED, "the path is too long");
    if (realpath(path, real)) {
        tw_buf_puts(out, real);
        return tw_buf_check(op, out);
    }
    const char *name = tw_path_name(path);
    if (errno == ENOMEM)
        return tw_op_nomem(op);
    /* What is there now and is no link has just been made, as a first home is by another run. */
    bool dangles = !lstat(path, &info) && S_ISLNK(info.st_mode);
    if (dangles || tw_str_equal(name, "..") || tw_str_equal(path, "."))
        return tw_op_fail(op, TW_EBLOCKED, "%s leads to nothing", path);
    char *folder = tw_path_folder(path);
    tw_status rc = folder ? append_real_path(op, folder, out) : tw_op_nomem(op);
    free(folder);
    if (!rc && *name && !tw_str_equal(name, "."))
        tw_buf_printf(out, "%s%s", tw_str_ends(tw_buf_text(out), "/") ? "" : "/", name);
    return rc ? rc : tw_buf_check(op, out);
}

static tw_status real_path(tw_op *op, const char *folder, const char *name, char **out)
{
    tw_buf real = {0};
    char *joined = tw_path_join(folder, name);
    tw_status rc = joined ? append_real_path(op, joined, &real) : tw_op_nomem(op);
    *out = NULL;
    if (!rc)
        rc = tw_buf_finish(op, &real, out);
    free(joined);
    tw_buf_clear(&real);
    return rc;
}

static tw_status check_allowed_files(tw_op *op, const tw_session *session)
{
    const cJSON *given;
    cJSON_ArrayForEach(given, tw_config_list(session->config, "allow-file"))
        if (!tw_file_exists(given->valuestring) && !tw_is_folder(given->valuestring))
            return tw_op_fail(op, TW_EUSAGE, "--allow-file %s: there is no such file or folder",
                              given->valuestring);
    return TW_OK;
}

/* A run that keeps nothing needs no home. */
static tw_status locate_home(tw_op *op, tw_session *session)
{
    char *home = NULL;
    tw_status rc = tw_config_home_path(op, session->config, "", &home);
    if (!rc && !session->shared->home)
        rc = real_path(op, ".", home, &session->shared->home);
    free(home);
    return rc == TW_ENOMEM ? rc : TW_OK;
}

tw_status tw_workspace_locate(tw_op *op, tw_session *session)
{
    const char *chosen = tw_config_text(session->config, "workspace");
    char *base = NULL, *real = NULL;
    struct stat info;
    tw_status rc = check_allowed_files(op, session);
    if (!rc)
        rc = locate_home(op, session);
    if (!rc && !chosen)
        rc = tw_config_home_path(op, session->config, "workspaces", &base);
    if (!rc)
        rc = real_path(op, chosen ? "." : base, chosen ? chosen : session->shared->run_id, &real);
    free(base);
    if (rc)
        return rc == TW_ENOMEM || rc == TW_EUSAGE ? rc : tw_op_wrap(op, TW_EUSAGE, "workspace");
    free(session->shared->workspace);
    session->shared->workspace = real;
    if (chosen && !stat(real, &info) && !S_ISDIR(info.st_mode))
        return tw_op_fail(op, TW_EUSAGE, "--workspace %s: that is a file, not a folder", chosen);
    return TW_OK;
}

tw_status tw_session_workspace(tw_op *op, tw_session *session, const char **out)
{
    *out = session->shared->workspace;
    return tw_folder_make(op, *out, 0700);
}

tw_status tw_workspace_download_folder(tw_op *op, const tw_session *session, char **out)
{
    const char *workspace = session->shared->workspace;
    tw_status rc = real_path(op, workspace, "downloads", out);
    if (rc == TW_ENOMEM || (!rc && tw_path_is_within(*out, workspace)))
        return rc;
    free(*out);
    *out = NULL;
    return tw_op_fail(op, TW_EUSAGE, "%s/downloads is a link that leads out of the workspace",
                      workspace);
}

/* Whether name is an "allow-file" argument as it was given, or lies in such a folder. */
static bool is_spelled_as_allowed(const tw_session *session, const char *name)
{
    const cJSON *given;
    cJSON_ArrayForEach(given, tw_config_list(session->config, "allow-file"))
        if (tw_path_is_within(name, given->valuestring))
            return true;
    return false;
}

static bool is_allowed(const tw_session *session, const char *path)
{
    char real[PATH_MAX];
    const cJSON *given;
    cJSON_ArrayForEach(given, tw_config_list(session->config, "allow-file"))
        if (realpath(given->valuestring, real) && tw_path_is_within(path, real))
            return true;
    return false;
}

/* The workspace may well be the folder that holds these. */
static bool holds_credentials(const tw_session *session, const char *path)
{
    static const char *const options[] = {"secrets", "storage-state", "save-storage-state",
                                          "profile", "mcp-config",    "config"};
    char real[PATH_MAX];
    while (session->parent) /* a subagent's own options name no saved login */
        session = session->parent;
    for (size_t i = 0; i < TW_COUNT(options); i++) {
        const char *given = tw_config_text(session->config, options[i]);
        if (given && realpath(given, real) && tw_path_is_within(path, real))
            return true;
    }
    /* Stored runs have their cookies. A workspace inside the home is another matter. */
    const char *home = session->shared->home;
    return home && tw_path_is_within(path, home) &&
           !tw_path_is_within(session->shared->workspace, home);
}

static tw_status check_readable(tw_op *op, const char *name, const char *path)
{
    struct stat info;
    if (stat(path, &info))
        return tw_op_fail(op, TW_EFAILED,
                          "there is no file %s in the workspace or among the allowed files%s", name,
                          strchr(name, '/') ? "" : "; downloads are in downloads/");
    return S_ISREG(info.st_mode) ? TW_OK
                                 : tw_op_fail(op, TW_EFAILED, "%s is not a regular file", name);
}

static tw_status prepare_to_write(tw_op *op, const char *name, const char *path)
{
    struct stat info;
    if (tw_str_ends(name, "/") || (!stat(path, &info) && !S_ISREG(info.st_mode)))
        return tw_op_fail(op, TW_EFAILED, "%s is not a regular file", name);
    char *folder = tw_path_folder(path);
    tw_status rc = folder ? tw_folder_make(op, folder, 0700) : tw_op_nomem(op);
    free(folder);
    return rc;
}

static tw_status check_name(tw_op *op, const char *name)
{
    if (tw_str_blank(name))
        return tw_op_fail(op, TW_EFAILED, "the file's name is empty");
    for (const char *c = name; *c; c++)
        if ((unsigned char)*c < ' ')
            return tw_op_fail(op, TW_EFAILED, "a file's name cannot hold control characters");
    return TW_OK;
}

static tw_status locate_file(tw_op *op, const tw_session *session, const char *name, char **out)
{
    bool is_exact = tw_json_contains(tw_config_list(session->config, "allow-file"), name);
    tw_status rc = real_path(op, is_exact ? "." : session->shared->workspace, name, out);
    if (is_exact || rc == TW_ENOMEM || (!rc && tw_file_exists(*out)) ||
        !is_spelled_as_allowed(session, name) || !tw_file_exists(name))
        return rc;
    free(*out);
    return real_path(op, ".", name, out);
}

static tw_status refuse_outside(tw_op *op, const char *name)
{
    return tw_op_fail(op, TW_EBLOCKED, "%s is not allowed: it is outside the workspace", name);
}

static tw_status check_access(tw_op *op, const tw_session *session, const char *name,
                              const char *path, tw_access access)
{
    bool is_inside = tw_path_is_within(path, session->shared->workspace);
    if (!is_inside && !is_allowed(session, path))
        return refuse_outside(op, name);
    if (holds_credentials(session, path))
        return tw_op_fail(op, TW_EBLOCKED, "%s is not allowed: it holds credentials", name);
    if (access == TW_ACCESS_READ)
        return check_readable(op, name, path);
    if (!is_inside)
        return tw_op_fail(op, TW_EBLOCKED, "%s may only be read; write under another name", name);
    if (tw_str_equal(path, session->shared->workspace))
        return tw_op_fail(op, TW_EFAILED, "%s is the workspace itself, not a file", name);
    return prepare_to_write(op, name, path);
}

tw_status tw_workspace_resolve(tw_op *op, tw_session *session, const char *name, tw_access access,
                               char **out)
{
    *out = NULL;
    tw_status rc = check_name(op, name);
    if (!rc)
        rc = locate_file(op, session, name, out);
    if (rc == TW_EBLOCKED)
        rc = refuse_outside(op, name);
    else if (!rc)
        rc = check_access(op, session, name, *out, access);
    if (rc) {
        free(*out);
        *out = NULL;
    }
    return rc;
}

const char *tw_workspace_name_of(const tw_session *session, const char *path)
{
    if (session->names_whole_paths)
        return path;
    const char *workspace = session->shared->workspace;
    size_t length = strlen(workspace);
    return tw_path_is_within(path, workspace) && path[length] == '/' ? path + length + 1 : path;
}

/* Download names come from pages, so none may pass for a line or a tag of the message. */
static void describe_file(const tw_session *session, const char *path, long long size, tw_buf *out)
{
    tw_buf name = {0}, valid = {0};
    tw_session_mask(session, tw_workspace_name_of(session, path), &name);
    tw_utf8_repair(&valid, tw_buf_text(&name), name.size);
    for (const char *c = tw_buf_text(&valid); *c; c++)
        tw_buf_putc(out, (unsigned char)*c < ' ' || *c == '<' || *c == '>' ? '?' : *c);
    tw_buf_printf(out, " (%lld bytes)\n", size);
    out->failed |= name.failed || valid.failed;
    tw_buf_clear(&name);
    tw_buf_clear(&valid);
}

/* *room counts down the files that may still be listed, and ends below zero if more were found. */
static void describe_folder(const tw_session *session, const char *folder, int depth, int *room,
                            tw_buf *out)
{
    cJSON *names = NULL;
    const cJSON *name;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    out->failed |= tw_folder_list(&op, folder, &names) == TW_ENOMEM;
    for (int wants_folders = 0; wants_folders < 2; wants_folders++) {
        cJSON_ArrayForEach(name, names) {
            if (*room < 0 || name->valuestring[0] == '.')
                continue;
            struct stat info;
            char *path = tw_path_join(folder, name->valuestring);
            bool exists = path && !lstat(path, &info);
            if (exists && !wants_folders && S_ISREG(info.st_mode) &&
                !holds_credentials(session, path) && --*room >= 0)
                describe_file(session, path, info.st_size, out);
            if (exists && wants_folders && S_ISDIR(info.st_mode) && depth < MAX_LISTED_DEPTH)
                describe_folder(session, path, depth + 1, room, out);
            out->failed |= !path;
            free(path);
        }
    }
    cJSON_Delete(names);
}

void tw_workspace_describe(const tw_session *session, tw_buf *out)
{
    int room = MAX_LISTED_FILES;
    describe_folder(session, session->shared->workspace, 0, &room, out);
    if (room < 0)
        tw_buf_puts(out, "(and more)\n");
}

void tw_workspace_describe_allowed(const tw_session *session, tw_buf *out)
{
    const cJSON *given;
    cJSON_ArrayForEach(given, tw_config_list(session->config, "allow-file")) {
        char real[PATH_MAX];
        int room = MAX_LISTED_FILES;
        tw_buf_printf(out, "%s\n", given->valuestring);
        if (tw_is_folder(given->valuestring) && realpath(given->valuestring, real))
            describe_folder(session, real, 0, &room, out);
    }
}

/* The first of name, name-2, name-3 and so on that nothing has. */
static tw_status resolve_fresh(tw_op *op, tw_session *session, const char *name, char **out)
{
    const char *dot = strrchr(tw_path_name(name), '.');
    int stem = dot ? (int)(dot - name) : (int)strlen(name);
    tw_status rc = tw_workspace_resolve(op, session, name, TW_ACCESS_WRITE, out);
    for (int number = 2; !rc && tw_file_exists(*out); number++) {
        if (number > MAX_NAME_TRIES)
            return tw_op_fail(op, TW_ELIMIT, "too many files are named like %s", name);
        char *numbered = tw_format("%.*s-%d%s", stem, name, number, name + stem);
        free(*out);
        *out = NULL;
        rc = numbered ? tw_workspace_resolve(op, session, numbered, TW_ACCESS_WRITE, out)
                      : tw_op_nomem(op);
        free(numbered);
    }
    return rc;
}

tw_status tw_workspace_save(tw_op *op, tw_session *session, const char *name, const void *bytes,
                            size_t size, char **saved_name)
{
    char *path = NULL;
    *saved_name = NULL;
    pthread_mutex_lock(&session->shared->file_lock);
    tw_status rc = resolve_fresh(op, session, name, &path);
    if (!rc)
        rc = tw_file_write(op, path, bytes, size, 0644);
    pthread_mutex_unlock(&session->shared->file_lock);
    if (!rc)
        rc = tw_str_set(op, saved_name, tw_workspace_name_of(session, path));
    free(path);
    return rc;
}

static bool name_without_secrets(tw_session *session, const char *path, tw_buf *out)
{
    tw_buf masked = {0}, opened = {0};
    const char *name = tw_path_name(path);
    bool has_secret = tw_mask_filter(&session->shared->secrets.mask, name, &masked);
    tw_buf_add(out, path, name - path);
    tw_str_replace(&opened, tw_buf_text(&masked), "<secret>", "");
    tw_str_replace(out, tw_buf_text(&opened), "</secret>", "");
    out->failed |= masked.failed || opened.failed;
    tw_buf_clear(&masked);
    tw_buf_clear(&opened);
    return has_secret;
}

tw_status tw_workspace_rename_if_secret(tw_op *op, tw_session *session, const char *path,
                                        char **out)
{
    tw_buf wanted = {0};
    bool moved = false;
    *out = NULL;
    if (name_without_secrets(session, path, &wanted) && !wanted.failed) {
        pthread_mutex_lock(&session->shared->file_lock);
        moved = !resolve_fresh(op, session, wanted.data, out) && !rename(path, *out);
        pthread_mutex_unlock(&session->shared->file_lock);
    }
    tw_buf_clear(&wanted);
    return moved ? TW_OK : tw_str_set(op, out, path);
}
