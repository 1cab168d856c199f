#include "base/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/text/str.h"

struct tw_process {
    pid_t id;
    int exit_fd; /* readable once it has ended; -1 where the system offers none */
    bool has_group;
    bool ended;
    int exit_code;
};

void tw_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

tw_status tw_pipe(tw_op *op, int ends[2])
{
    if (tw_pipe_open(ends))
        return TW_OK;
    ends[0] = ends[1] = -1;
    return tw_op_fail(op, TW_EIO, "cannot make a pipe: %s", tw_errno_text(errno));
}

static size_t count_entries(const char *const *entries)
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

static bool is_overridden(const char *entry, const char *const *extra)
{
    size_t name_size = strcspn(entry, "=") + 1;
    for (; extra && *extra; extra++)
        if (strncmp(entry, *extra, name_size) == 0)
            return true;
    return false;
}

static const char **make_environment(const tw_process_options *options)
{
    const char *const *host = options->clean_env ? NULL : (const char *const *)tw_environment();
    size_t inherited = count_entries(host), extra = count_entries(options->extra_env), count = 0;
    const char **entries = calloc(inherited + extra + 1, sizeof *entries);
    for (size_t i = 0; entries && i < inherited; i++)
        if (!is_overridden(host[i], options->extra_env))
            entries[count++] = host[i];
    for (size_t i = 0; entries && i < extra; i++)
        entries[count++] = options->extra_env[i];
    return entries;
}

/* Each source is first copied above the targets, so that no dup2 overwrites a later source. */
static int plan_descriptors(const tw_process_options *options, posix_spawn_file_actions_t *actions,
                            int copies[TW_PROCESS_MAX_FDS])
{
    int error = 0;
    for (int target = 0; target < TW_PROCESS_MAX_FDS && !error; target++) {
        if (options->fds[target] <= 0)
            error = posix_spawn_file_actions_addopen(actions, target, "/dev/null", O_RDWR, 0);
        else if ((copies[target] =
                      fcntl(options->fds[target], F_DUPFD_CLOEXEC, TW_PROCESS_MAX_FDS)) < 0)
            error = errno;
        else
            error = posix_spawn_file_actions_adddup2(actions, copies[target], target);
    }
    return error;
}

/* Returns an errno value. */
static int spawn(const tw_process_options *options, const char **environment, pid_t *id)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    int copies[TW_PROCESS_MAX_FDS];
    memset(copies, -1, sizeof copies);
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (options->keep_terminal ? 0 : POSIX_SPAWN_SETPGROUP));
    int error = plan_descriptors(options, &actions, copies);
    if (!error)
        error = tw_spawn(id, &actions, &attributes, (char *const *)options->argv,
                         (char *const *)environment, TW_PROCESS_MAX_FDS, options->folder);
    for (int i = 0; i < TW_PROCESS_MAX_FDS; i++)
        tw_close(&copies[i]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

tw_status tw_process_start(tw_op *op, const tw_process_options *options, tw_process **out)
{
    tw_process *process = calloc(1, sizeof *process);
    const char **environment = make_environment(options);
    int error = process && environment ? spawn(options, environment, &process->id) : ENOMEM;
    free(environment);
    *out = NULL;
    if (error) {
        free(process);
        return tw_op_fail(op, error == ENOMEM ? TW_ENOMEM : TW_EIO, "cannot start %s: %s",
                          options->argv[0], tw_errno_text(error));
    }
    process->has_group = !options->keep_terminal;
    process->exit_fd = tw_exit_descriptor(process->id);
    *out = process;
    return TW_OK;
}

pid_t tw_process_id(const tw_process *process)
{
    return process->id;
}

static void reap(tw_process *process, int flags)
{
    int status = 0;
    pid_t found;
    while ((found = waitpid(process->id, &status, flags)) < 0 && errno == EINTR)
        continue;
    process->ended = found != 0;
    process->exit_code = found < 0           ? -1
                         : WIFEXITED(status) ? WEXITSTATUS(status)
                                             : 128 + WTERMSIG(status);
}

bool tw_process_running(tw_process *process)
{
    if (!process->ended)
        reap(process, WNOHANG);
    return !process->ended;
}

tw_status tw_process_wait(tw_op *op, tw_process *process, int *exit_code)
{
    tw_status rc = TW_OK;
    while (!rc && tw_process_running(process))
        rc = process->exit_fd < 0
                 ? tw_op_sleep(op, 2)
                 : tw_op_poll(op, &(struct pollfd){process->exit_fd, POLLIN, 0}, 1);
    if (exit_code)
        *exit_code = rc ? -1 : process->exit_code;
    return rc;
}

void tw_process_free(tw_process *process)
{
    if (!process)
        return;
    /* Once it is reaped, its id may be another's. */
    if (tw_process_running(process)) {
        kill(process->has_group ? -process->id : process->id, SIGKILL);
        reap(process, 0);
    }
    tw_close(&process->exit_fd);
    free(process);
}

static tw_status collect(tw_op *op, struct pollfd streams[2], tw_buf *into[2], size_t max_size)
{
    size_t total = 0;
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        tw_status rc = tw_op_poll(op, streams, 2);
        if (rc)
            return rc;
        for (int i = 0; i < 2; i++) {
            if (!streams[i].revents)
                continue;
            char piece[16384];
            ssize_t size = read(streams[i].fd, piece, sizeof piece);
            if (size == 0 || (size < 0 && errno != EINTR))
                streams[i].fd = -1;
            if (size <= 0 || !into[i])
                continue;
            if ((total += (size_t)size) > max_size)
                return tw_op_fail(op, TW_ELIMIT, "it wrote more than %zu bytes", max_size);
            tw_buf_add(into[i], piece, (size_t)size);
        }
    }
    return tw_buf_check(op, into[0]);
}

tw_status tw_process_run(tw_op *op, const tw_process_options *options, size_t max_size,
                         tw_buf *output, tw_buf *errors, int *exit_code)
{
    int out[2] = {-1, -1}, err[2] = {-1, -1};
    tw_process *process = NULL;
    tw_status rc;
    if (!(rc = tw_pipe(op, out)) && !(rc = tw_pipe(op, err))) {
        tw_process_options piped = *options;
        piped.fds[1] = out[1];
        piped.fds[2] = err[1];
        rc = tw_process_start(op, &piped, &process);
    }
    tw_close(&out[1]);
    tw_close(&err[1]);
    struct pollfd streams[2] = {{out[0], POLLIN, 0}, {err[0], POLLIN, 0}};
    if (!rc && ((rc = collect(op, streams, (tw_buf *[]){output, errors}, max_size)) ||
                (rc = tw_process_wait(op, process, exit_code))))
        tw_op_prefix_message(op, "%s", options->argv[0]);
    tw_process_free(process);
    tw_close(&out[0]);
    tw_close(&err[0]);
    return rc;
}

static char *if_executable(char *path)
{
    if (path && access(path, X_OK) == 0 && !tw_is_folder(path))
        return path;
    free(path);
    return NULL;
}

char *tw_process_find(const char *name)
{
    if (strchr(name, '/'))
        return if_executable(strdup(name));
    char *found = NULL;
    for (const char *folder = getenv("PATH"); folder && *folder && !found;) {
        size_t size = strcspn(folder, ":");
        if (size)
            found = if_executable(tw_format("%.*s/%s", (int)size, folder, name));
        folder += size + (folder[size] == ':');
    }
    return found;
}

tw_status tw_write_all(tw_op *op, int fd, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size;) {
        tw_status rc = tw_op_poll(op, &(struct pollfd){fd, POLLOUT, 0}, 1);
        if (rc)
            return rc;
        /* More than PIPE_BUF could block past the deadline. */
        size_t piece = size - at < PIPE_BUF ? size - at : PIPE_BUF;
        ssize_t written = tw_write_no_signal(fd, (const char *)bytes + at, piece);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return tw_op_fail(op, TW_EIO, "cannot write: %s", tw_errno_text(errno));
        at += written > 0 ? (size_t)written : 0;
    }
    return TW_OK;
}

tw_status tw_thread_start(tw_op *op, pthread_t *thread, void *(*run)(void *), void *argument)
{
    enum { STACK_SIZE = 8 << 20 }; /* as on Linux; macOS would give 512 KiB */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? tw_op_fail(op, TW_ENOMEM, "cannot start a thread: %s", tw_errno_text(error))
                 : TW_OK;
}
