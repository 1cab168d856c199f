#include "base/system/platform.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text/str.h"

const char *tw_find_last(const char *bytes, char byte, size_t size)
{
    return memrchr(bytes, byte, size);
}

void tw_wipe(void *bytes, size_t size)
{
    explicit_bzero(bytes, size);
}

/* A request this small cannot fail on any kernel since 3.17. */
uint64_t tw_random_bits(void)
{
    uint64_t bits;
    return getentropy(&bits, sizeof bits) == 0 ? bits : 0;
}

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

int tw_spawn_isolate(posix_spawn_file_actions_t *actions, int first_closed, const char *folder)
{
    int error = posix_spawn_file_actions_addclosefrom_np(actions, first_closed);
    return error || !folder ? error : posix_spawn_file_actions_addchdir_np(actions, folder);
}

int tw_exit_descriptor(pid_t child)
{
    return (int)syscall(SYS_pidfd_open, child, 0);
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
