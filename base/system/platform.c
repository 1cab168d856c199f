#include "base/system/platform.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"

/* TW_PORTABLE has Linux take the paths of other systems, so that its tests run them. */
#if defined __linux__ && !defined TW_PORTABLE
#define HAS_LINUX_CALLS
#include <sys/syscall.h>
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
#define HAS_SPAWN_EXTENSIONS
#endif
#endif

#ifdef __APPLE__
#include <crt_externs.h>
#endif

/* A request this small cannot fail on any kernel since 3.17. */
uint64_t tw_random_bits(void)
{
    uint64_t bits;
    return getentropy(&bits, sizeof bits) == 0 ? bits : 0;
}

#ifdef HAS_LINUX_CALLS

const char *tw_find_last(const char *bytes, char byte, size_t size)
{
    return memrchr(bytes, byte, size);
}

void tw_wipe(void *bytes, size_t size)
{
    explicit_bzero(bytes, size);
}

bool tw_pipe_open(int ends[2])
{
    return pipe2(ends, O_CLOEXEC) == 0;
}

int tw_tcp_open(void)
{
    return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int tw_tcp_accept(int listener)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

int tw_exit_descriptor(pid_t child)
{
    enum { PIDFD_OPEN = 434 }; /* older headers have no name for it */
    return (int)syscall(PIDFD_OPEN, child, 0);
}

#else

const char *tw_find_last(const char *bytes, char byte, size_t size)
{
    while (size--)
        if (bytes[size] == byte)
            return bytes + size;
    return NULL;
}

void tw_wipe(void *bytes, size_t size)
{
    for (volatile char *byte = bytes; size--; byte++)
        *byte = 0;
}

bool tw_pipe_open(int ends[2])
{
    if (pipe(ends))
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

static int set_socket_flags(int fd)
{
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        fcntl(fd, F_SETFL, O_NONBLOCK);
    }
    return fd;
}

int tw_tcp_open(void)
{
    return set_socket_flags(socket(AF_INET, SOCK_STREAM, 0));
}

int tw_tcp_accept(int listener)
{
    return set_socket_flags(accept(listener, NULL, NULL));
}

int tw_exit_descriptor(pid_t child)
{
    (void)child;
    errno = ENOSYS;
    return -1;
}

#endif

#ifdef __APPLE__

const char *tw_errno_text(int number)
{
    static _Thread_local char text[128];
    strerror_r(number, text, sizeof text);
    return text;
}

char **tw_environment(void)
{
    return *_NSGetEnviron();
}

/* macOS raises SIGPIPE in any thread of the process, so blocking it in this one is no help. */
ssize_t tw_write_no_signal(int fd, const void *bytes, size_t size)
{
    fcntl(fd, F_SETNOSIGPIPE, 1);
    return write(fd, bytes, size);
}

void tw_cond_init(pthread_cond_t *cond)
{
    pthread_cond_init(cond, NULL);
}

void tw_cond_wait_ms(pthread_cond_t *cond, pthread_mutex_t *mutex, int ms)
{
    struct timespec span = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L};
    pthread_cond_timedwait_relative_np(cond, mutex, &span);
}

#else

const char *tw_errno_text(int number)
{
    return strerror_l(number, tw_c_locale());
}

/* A program may hold its own copy of `environ`. Loaded with RTLD_DEEPBIND, as the Node package
 * does, we would be given libc's unused original, so the program is asked. */
char **tw_environment(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    char ***variables = program ? dlsym(program, "__environ") : NULL;
    if (program)
        dlclose(program);
    return variables ? *variables : environ;
}

/* Blocks SIGPIPE around the write, and takes back the one that the write raised. */
ssize_t tw_write_no_signal(int fd, const void *bytes, size_t size)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t written = write(fd, bytes, size);
    int cause = errno;
    if (written < 0 && cause == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written;
}

void tw_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

void tw_cond_wait_ms(pthread_cond_t *cond, pthread_mutex_t *mutex, int ms)
{
    int64_t until_ms = tw_now_ms() + ms;
    struct timespec until = {.tv_sec = until_ms / 1000, .tv_nsec = until_ms % 1000 * 1000000};
    pthread_cond_timedwait(cond, mutex, &until);
}

#endif

static struct flock byte_at(int64_t offset, short type)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

bool tw_byte_lock(int fd, int64_t offset)
{
    struct flock lock = byte_at(offset, F_WRLCK);
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

void tw_byte_unlock(int fd, int64_t offset)
{
    struct flock lock = byte_at(offset, F_UNLCK);
    fcntl(fd, F_OFD_SETLK, &lock);
}

bool tw_byte_is_locked(int fd, int64_t offset)
{
    struct flock lock = byte_at(offset, F_WRLCK);
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int close_from(posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes, int first)
{
#if defined __APPLE__
    /* The child keeps only the descriptors that the actions make. */
    (void)actions, (void)first;
    short flags = 0;
    posix_spawnattr_getflags(attributes, &flags);
    return posix_spawnattr_setflags(attributes, (short)(flags | POSIX_SPAWN_CLOEXEC_DEFAULT));
#elif defined HAS_SPAWN_EXTENSIONS
    (void)attributes;
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    (void)attributes;
    DIR *open_files = opendir("/proc/self/fd");
    int error = open_files ? 0 : errno;
    for (const struct dirent *entry; open_files && !error && (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first)
            error = posix_spawn_file_actions_addclose(actions, fd);
    }
    if (open_files)
        closedir(open_files);
    return error;
#endif
}

static int spawn_in(const char *folder, pid_t *id, posix_spawn_file_actions_t *actions,
                    const posix_spawnattr_t *attributes, char *const *argv, char *const *variables)
{
#ifdef HAS_SPAWN_EXTENSIONS
    int error = posix_spawn_file_actions_addchdir_np(actions, folder);
    return error ? error : posix_spawnp(id, argv[0], actions, attributes, argv, variables);
#else
    /* glibc 2.28 cannot enter a folder, and macOS then mistakes a relative program. A shell can.
     * What would fail inside it is checked first, so that the caller learns the cause. */
    struct stat info;
    if (stat(folder, &info))
        return errno;
    if (!S_ISDIR(info.st_mode))
        return ENOTDIR;
    bool is_below = strchr(argv[0], '/') && argv[0][0] != '/';
    char *name = is_below ? tw_path_join(folder, argv[0]) : strdup(argv[0]);
    char *program = name ? tw_process_find(name) : NULL;
    size_t count = 1;
    while (argv[count])
        count++;
    const char *start[] = {"/bin/sh", "-c", "CDPATH= cd -P -- \"$0\" && exec \"$@\"", folder,
                           is_below ? argv[0] : program};
    char **words = calloc(TW_COUNT(start) + count, sizeof *words);
    int error = !name || !words ? ENOMEM : program ? 0 : ENOENT;
    if (!error) {
        memcpy(words, start, sizeof start);
        memcpy(words + TW_COUNT(start), argv + 1, count * sizeof *words);
        error = posix_spawn(id, words[0], actions, attributes, words, variables);
    }
    free(words);
    free(program);
    free(name);
    return error;
#endif
}

int tw_spawn(pid_t *id, posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes,
             char *const *argv, char *const *variables, int first_closed, const char *folder)
{
    int error = close_from(actions, attributes, first_closed);
    if (error)
        return error;
    return folder ? spawn_in(folder, id, actions, attributes, argv, variables)
                  : posix_spawnp(id, argv[0], actions, attributes, argv, variables);
}
