/* Child processes and threads that leave the host's signals and children alone. */
#pragma once

#include <sys/types.h>

#include "base/text/buf.h"

enum { TW_PROCESS_MAX_FDS = 5 };

typedef struct {
    const char *const *argv;      /* ends with NULL; argv[0] is looked up on PATH */
    const char *const *extra_env; /* "NAME=value" entries that end with NULL, or NULL */
    bool clean_env;               /* pass extra_env only, so that no key reaches the child */
    const char *folder;           /* the working folder, or NULL */
    /* fds[n] becomes the child's descriptor n; 0 gives /dev/null. It inherits no others. */
    int fds[TW_PROCESS_MAX_FDS];
    bool keep_terminal; /* stay in our process group, so that it can ask for a passphrase */
} tw_process_options;

typedef struct tw_process tw_process;

/* Starts a program in a process group of its own, so that Ctrl-C reaches us and not it.
 * One that cannot be found or started is TW_EIO. */
tw_status tw_process_start(tw_op *op, const tw_process_options *options, tw_process **out);

pid_t tw_process_id(const tw_process *process);
bool tw_process_running(tw_process *process);

/* *exit_code is 128 + N after signal N, and -1 if the host's SIGCHLD handling took it. */
tw_status tw_process_wait(tw_op *op, tw_process *process, int *exit_code);

/* Kills the process and its group if it still runs, and reaps it. */
void tw_process_free(tw_process *process);

/* Runs a program to its end and collects what it writes; options->fds[1] and [2] are ignored.
 * More than max_size of output is TW_ELIMIT. errors may be NULL. */
tw_status tw_process_run(tw_op *op, const tw_process_options *options, size_t max_size,
                         tw_buf *output, tw_buf *errors, int *exit_code);

/* A new string with the program's path, or NULL if it is not on PATH. */
char *tw_process_find(const char *name);

/* A pipe whose ends are closed on exec. */
tw_status tw_pipe(tw_op *op, int ends[2]);

/* Closes *fd unless it is negative, and sets it to -1. */
void tw_close(int *fd);

/* Writes all of bytes to a pipe or socket. A closed reader is TW_EIO, never SIGPIPE. */
tw_status tw_write_all(tw_op *op, int fd, const void *bytes, size_t size);

/* Starts a thread with every signal blocked, so that the host's handlers never run on it. */
tw_status tw_thread_start(tw_op *op, pthread_t *thread, void *(*run)(void *), void *argument);
