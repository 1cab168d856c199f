/* Every call that differs between Linux and macOS. A port changes platform.c alone.
 * Where nothing else is said, failure is false or -1, with errno set. */
#pragma once

#include <pthread.h>
#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The last `byte` among `size` bytes, or NULL. */
const char *tw_find_last(const char *bytes, char byte, size_t size);
/* Zeroes memory that held a secret. The compiler cannot drop it. */
void tw_wipe(void *bytes, size_t size);
uint64_t tw_random_bits(void);
/* The system's text for an errno value. Safe from any thread. */
const char *tw_errno_text(int number);
/* The process's variables, as "NAME=value" entries that end with NULL. Use it for `environ`. */
char **tw_environment(void);

/* These descriptors are closed on exec, and the sockets do not block. */
bool tw_pipe_open(int ends[2]);
int tw_tcp_open(void);
int tw_tcp_accept(int listener);
/* write() that reports a closed reader as EPIPE and raises no SIGPIPE. */
ssize_t tw_write_no_signal(int fd, const void *bytes, size_t size);

/* Locks on one byte of a file. They belong to the descriptor, so they also hold between threads. */
bool tw_byte_lock(int fd, int64_t offset);
void tw_byte_unlock(int fd, int64_t offset);
bool tw_byte_is_locked(int fd, int64_t offset);

/* posix_spawnp(), with a child that closes every descriptor from first_closed up and enters folder
 * unless it is NULL. The actions must make every lower descriptor. Returns an errno value. */
int tw_spawn(pid_t *id, posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes,
             char *const *argv, char *const *variables, int first_closed, const char *folder);
/* A descriptor that becomes readable when the child ends. Not every system has one. */
int tw_exit_descriptor(pid_t child);

/* A condition variable whose waits ignore changes to the wall clock. */
void tw_cond_init(pthread_cond_t *cond);
void tw_cond_wait_ms(pthread_cond_t *cond, pthread_mutex_t *mutex, int ms);
