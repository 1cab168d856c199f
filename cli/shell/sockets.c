#include "cli/shell/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"

enum { LOCK_WAIT_MS = 10000, MAX_MESSAGE_SIZE = 64 << 20 };

static const char folder_name[] = "sessions";

static tw_status system_failure(tw_op *op, const char *what, const char *name)
{
    return tw_op_fail(op, TW_EIO, "cannot %s %s: %s", what, name, tw_errno_text(errno));
}

tw_status tw_sessions_open(tw_op *op, const tw_config *config, int *folder)
{
    char *path;
    struct stat info;
    *folder = -1;
    tw_status rc = tw_config_home_path(op, config, folder_name, &path);
    if (rc || (rc = tw_folder_make(op, path, 0700))) {
        free(path);
        return rc;
    }
    if ((*folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || fstat(*folder, &info))
        rc = system_failure(op, "open", path);
    else if (info.st_uid != geteuid() || ((info.st_mode & 077) && fchmod(*folder, 0700)))
        rc = tw_op_fail(op, TW_EUSAGE, "%s is not yours alone; give --home a folder of your own",
                        path);
    free(path);
    return rc;
}

tw_status tw_sessions_lock(tw_op *op, int folder)
{
    tw_op limited;
    tw_op_init(&limited, op, LOCK_WAIT_MS);
    while (flock(folder, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return system_failure(op, "lock the folder of", folder_name);
        if (tw_op_sleep(&limited, 2))
            return tw_op_check(op)
                       ? tw_op_check(op)
                       : tw_op_fail(
                             op, TW_EIO,
                             "another tabwright command holds the folder of sessions; end it");
    }
    return TW_OK;
}

void tw_sessions_unlock(int folder)
{
    flock(folder, LOCK_UN);
}

tw_status tw_sessions_list(tw_op *op, const tw_config *config, cJSON **names)
{
    char *path;
    tw_status rc = tw_config_home_path(op, config, folder_name, &path);
    *names = NULL;
    if (!rc && tw_is_folder(path))
        rc = tw_folder_list(op, path, names);
    free(path);
    return rc;
}

static bool set_up(int fd)
{
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

/* A socket's address holds about 100 bytes, which a home's path may exceed, so this enters the
 * folder for a moment. No other thread runs yet. Returns -1 with errno set. */
static int open_socket(int folder, const char *name, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, name, sizeof address.sun_path - 1);
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    int here = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd = socket(AF_UNIX, SOCK_STREAM, 0);
    bool ready = here >= 0 && fd >= 0 && set_up(fd) && fchdir(folder) == 0 &&
                 (listens ? !bind(fd, generic, sizeof address) && !chmod(name, 0600) &&
                                !listen(fd, SOMAXCONN)
                          : !connect(fd, generic, sizeof address));
    int cause = errno;
    if ((here >= 0 && fchdir(here) != 0) || !ready)
        tw_close(&fd);
    tw_close(&here);
    errno = cause;
    return fd;
}

tw_status tw_sessions_connect(tw_op *op, int folder, const char *name, int *connection)
{
    if ((*connection = open_socket(folder, name, false)) >= 0 || errno == ENOENT)
        return TW_OK;
    if ((errno == ECONNREFUSED || errno == ENOTSOCK) && unlinkat(folder, name, 0) == 0)
        return TW_OK;
    return errno == ENOENT ? TW_OK : system_failure(op, "reach the session", name);
}

tw_status tw_sessions_listen(tw_op *op, int folder, const char *name, int *listener)
{
    *listener = open_socket(folder, name, true);
    return *listener >= 0 ? TW_OK : system_failure(op, "make a socket for the session", name);
}

tw_status tw_message_send(tw_op *op, int connection, cJSON *message)
{
    tw_buf line = {.failed = !message};
    tw_json_write(&line, message);
    tw_buf_putc(&line, '\n');
    tw_status rc = tw_buf_check(op, &line);
    if (!rc)
        rc = tw_write_all(op, connection, line.data, line.size);
    tw_buf_clear(&line);
    cJSON_Delete(message);
    return rc;
}

tw_status tw_message_receive(tw_op *op, tw_lines *connection, cJSON **message)
{
    tw_buf line = {0};
    tw_status rc = TW_OK;
    *message = NULL;
    while (!rc && !tw_lines_take(connection, &line)) {
        if (connection->ended)
            rc = tw_op_fail(op, TW_EIO, "the connection closed");
        else if (!(rc = tw_op_poll(op, &(struct pollfd){connection->fd, POLLIN, 0}, 1)))
            rc = tw_lines_fill(op, connection);
    }
    if (!rc)
        rc = tw_json_parse(op, tw_buf_text(&line), line.size, message);
    tw_buf_clear(&line);
    return rc;
}

tw_lines tw_connection_of(int fd)
{
    return (tw_lines){.fd = fd, .max_size = MAX_MESSAGE_SIZE};
}

void tw_connection_close(tw_lines *connection)
{
    tw_close(&connection->fd);
    tw_buf_clear(&connection->pending);
}
