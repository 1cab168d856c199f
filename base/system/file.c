#include "base/system/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/encoding.h"
#include "base/text/str.h"

static tw_status cannot(tw_op *op, const char *verb, const char *path)
{
    return tw_op_fail(op, TW_EIO, "cannot %s %s: %s", verb, path, tw_errno_text(errno));
}

static tw_status read_all(tw_op *op, int fd, const char *path, size_t max_size, tw_buf *out)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return cannot(op, "read", path);
    bool is_regular = S_ISREG(info.st_mode);
    bool too_large = is_regular && (uintmax_t)info.st_size > max_size;
    for (size_t total = 0; !too_large;) {
        /* A pipe may stay silent for ever. */
        tw_status rc = is_regular ? TW_OK : tw_op_poll(op, &(struct pollfd){fd, POLLIN, 0}, 1);
        if (rc)
            return tw_op_wrap(op, rc, "read %s", path);
        char piece[16384];
        ssize_t size = read(fd, piece, sizeof piece);
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (size < 0)
            return cannot(op, "read", path);
        tw_buf_add(out, piece, (size_t)size);
        if (size == 0 || out->failed)
            return tw_buf_check(op, out);
        too_large = (total += (size_t)size) > max_size;
    }
    return tw_op_fail(op, TW_ELIMIT, "%s is larger than the limit of %zu bytes", path, max_size);
}

tw_status tw_file_read(tw_op *op, const char *path, size_t max_size, tw_buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return cannot(op, "read", path);
    tw_status rc = read_all(op, fd, path, max_size, out);
    close(fd);
    return rc;
}

tw_status tw_file_read_text(tw_op *op, const char *path, size_t max_size, tw_decoding *how,
                            char **out)
{
    tw_buf bytes = {0}, text = {0};
    *out = NULL;
    tw_status rc = tw_file_read(op, path, max_size, &bytes);
    if (!rc)
        rc = tw_text_decode(op, &bytes, path, how, &text);
    if (!rc)
        rc = tw_buf_finish(op, &text, out);
    tw_buf_clear(&text);
    tw_buf_clear(&bytes);
    return rc;
}

tw_status tw_file_read_json(tw_op *op, const char *path, size_t max_size, cJSON **out)
{
    char *text;
    *out = NULL;
    tw_status rc = tw_file_read_text(op, path, max_size, NULL, &text);
    if (!rc && (rc = tw_json_parse_text(op, text, out)))
        tw_op_prefix_message(op, "%s", path);
    free(text);
    return rc;
}

static bool write_and_close(int fd, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            break;
        bytes += written;
        size -= (size_t)written;
    }
    int cause = errno;
    bool closed = close(fd) == 0;
    if (size)
        errno = cause;
    return closed && !size;
}

tw_status tw_file_write(tw_op *op, const char *path, const void *bytes, size_t size, mode_t mode)
{
    /* A rename would replace a device such as /dev/stdout. */
    struct stat info;
    if (stat(path, &info) == 0 && S_ISCHR(info.st_mode)) {
        int device = open(path, O_WRONLY | O_CLOEXEC);
        return device >= 0 && write_and_close(device, bytes, size) ? TW_OK
                                                                   : cannot(op, "write", path);
    }
    char id[13];
    tw_random_hex(id, sizeof id - 1);
    char *draft = tw_format("%.*s.tabwright-%s", (int)(tw_path_name(path) - path), path, id);
    if (!draft)
        return tw_op_nomem(op);
    tw_status rc = TW_OK;
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || !write_and_close(fd, bytes, size) || rename(draft, path) != 0) {
        rc = cannot(op, "write", path);
        unlink(draft);
    }
    free(draft);
    return rc;
}

bool tw_file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool tw_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

tw_status tw_folder_make(tw_op *op, const char *path, mode_t mode)
{
    if (tw_is_folder(path))
        return TW_OK;
    char *parent = tw_path_folder(path);
    if (!parent)
        return tw_op_nomem(op);
    tw_status rc = tw_str_equal(parent, path) ? TW_OK : tw_folder_make(op, parent, mode);
    free(parent);
    if (!rc && mkdir(path, mode) != 0 && !(errno == EEXIST && tw_is_folder(path)))
        rc = cannot(op, "make the folder", path);
    return rc;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

tw_status tw_folder_list(tw_op *op, const char *path, cJSON **names)
{
    struct dirent **entries;
    *names = NULL;
    int count = scandir(path, &entries, NULL, by_name);
    if (count < 0)
        return cannot(op, "list", path);
    cJSON *list = cJSON_CreateArray();
    tw_status rc = list ? TW_OK : tw_op_nomem(op);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!rc && !tw_str_equal(name, ".") && !tw_str_equal(name, ".."))
            rc = tw_json_push(op, list, cJSON_CreateString(name));
        free(entries[i]);
    }
    free(entries);
    if (rc)
        cJSON_Delete(list);
    else
        *names = list;
    return rc;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void tw_remove_tree(const char *path)
{
    if (path)
        nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *tw_path_join(const char *folder, const char *name)
{
    if (*name == '/')
        return strdup(name);
    return tw_format("%s%s%s", folder, tw_str_ends(folder, "/") ? "" : "/", name);
}

const char *tw_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *tw_path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup(".");
}

bool tw_path_is_within(const char *path, const char *folder)
{
    size_t size = strlen(folder);
    return tw_str_starts(path, folder) &&
           (!path[size] || path[size] == '/' || tw_str_ends(folder, "/"));
}

char *tw_path_find_within(const char *folder, const char *name)
{
    char *joined = tw_path_join(folder, name), *root = realpath(folder, NULL);
    char *real = joined && root ? realpath(joined, NULL) : NULL;
    if (real && !tw_path_is_within(real, root)) {
        free(real);
        real = NULL;
    }
    free(root);
    free(joined);
    return real;
}

const char *tw_temp_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return tw_str_blank(folder) ? "/tmp" : folder;
}
