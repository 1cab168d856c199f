#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/launch/launch.h"

enum { START_TIMEOUT_MS = 60000, MAX_LOG_SIZE = 1 << 20 };
enum { LOG, TO_BROWSER, FROM_BROWSER, PIPE_COUNT };

struct tw_chromium {
    tw_process *process;
    tw_held_folder scratch, profile;
    int pipes[PIPE_COUNT][2];
    char *url;
    bool confined;
};

/* NULL when memory runs out. The strings stay the array's. */
static const char **string_vector(const cJSON *array)
{
    const char **vector = calloc((size_t)cJSON_GetArraySize(array) + 1, sizeof *vector);
    size_t count = 0;
    for (const cJSON *item = array->child; vector && item; item = item->next)
        vector[count++] = item->valuestring;
    return vector;
}

static tw_status spawn(tw_op *op, tw_chromium *chromium, const cJSON *arguments,
                       const cJSON *environment)
{
    int(*pipes)[2] = chromium->pipes;
    tw_status rc = TW_OK;
    for (int i = 0; !rc && i < PIPE_COUNT; i++)
        rc = tw_pipe(op, pipes[i]);
    if (rc)
        return rc;
    /* Nobody reads the log after the start, and a full pipe must not stop the browser. */
    fcntl(pipes[LOG][1], F_SETFL, O_NONBLOCK);
    const char **argv = string_vector(arguments), **variables = string_vector(environment);
    tw_process_options options = {
        .argv = argv,
        .extra_env = variables,
        .clean_env = true,
        .fds = {0, 0, pipes[LOG][1], pipes[TO_BROWSER][0], pipes[FROM_BROWSER][1]},
    };
    rc = argv && variables ? tw_process_start(op, &options, &chromium->process) : tw_op_nomem(op);
    free(argv);
    free(variables);
    tw_close(&pipes[LOG][1]);
    tw_close(&pipes[TO_BROWSER][0]);
    tw_close(&pipes[FROM_BROWSER][1]);
    return rc == TW_EIO ? TW_EBROWSER : rc;
}

static tw_status await_address(tw_op *op, tw_chromium *chromium, const char *program)
{
    static const char announcement[] = "DevTools listening on ";
    tw_op limited;
    tw_op_init(&limited, op, START_TIMEOUT_MS);
    tw_buf log = {0};
    tw_status rc = TW_OK;
    while (!rc && !chromium->url) {
        struct pollfd readable = {chromium->pipes[LOG][0], POLLIN, 0};
        if (tw_op_poll(&limited, &readable, 1)) {
            if (!(rc = tw_op_check(op)))
                rc = tw_op_fail(op, TW_EBROWSER, "the browser %s did not start within %d s",
                                program, START_TIMEOUT_MS / 1000);
            break;
        }
        char bytes[4096];
        ssize_t size = read(readable.fd, bytes, sizeof bytes);
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (size <= 0 || log.size > MAX_LOG_SIZE) {
            rc = tw_chromium_explain_exit(op, program, &log);
            break;
        }
        tw_utf8_repair(&log, bytes, (size_t)size);
        rc = tw_buf_check(op, &log);
        const char *line = strstr(tw_buf_text(&log), announcement);
        if (!rc && line && strchr(line, '\n')) {
            line += strlen(announcement);
            if (!(chromium->url = strndup(line, strcspn(line, "\r\n"))))
                rc = tw_op_nomem(op);
        }
    }
    tw_buf_clear(&log);
    return rc;
}

static tw_status start(tw_op *op, tw_chromium *chromium, const tw_config *config,
                       const cJSON *more_flags)
{
    const char *kept = tw_config_text(config, "profile");
    char *program = NULL, *temporary = NULL;
    cJSON *arguments = NULL, *environment = NULL;
    tw_status rc;
    if ((rc = tw_browser_find(op, config, &program)) ||
        (kept && (rc = tw_profile_hold(op, program, kept, &chromium->profile))) ||
        (rc = tw_scratch_make(op, program, &chromium->scratch)))
        goto done;
    if (!(temporary = tw_path_join(chromium->scratch.path, "profile"))) {
        rc = tw_op_nomem(op);
        goto done;
    }
    if ((rc = tw_chromium_arguments(op, config, program, kept ? chromium->profile.path : temporary,
                                    more_flags, &arguments)) ||
        (rc = tw_chromium_environment(op, chromium->scratch.path, &environment)) ||
        (rc = spawn(op, chromium, arguments, environment)))
        goto done;
    chromium->confined = tw_is_snap(program);
    tw_scratch_sweep(&chromium->scratch); /* while the browser starts */
    rc = await_address(op, chromium, program);
done:
    cJSON_Delete(environment);
    cJSON_Delete(arguments);
    free(temporary);
    free(program);
    return rc;
}

tw_status tw_chromium_start(tw_op *op, const tw_config *config, const cJSON *more_flags,
                            tw_chromium **out)
{
    *out = NULL;
    tw_chromium *chromium = calloc(1, sizeof *chromium);
    if (!chromium)
        return tw_op_nomem(op);
    memset(chromium->pipes, -1, sizeof chromium->pipes);
    tw_status rc = start(op, chromium, config, more_flags);
    if (rc)
        tw_chromium_free(chromium, 0);
    else
        *out = chromium;
    return rc;
}

const char *tw_chromium_url(const tw_chromium *chromium)
{
    return chromium->url;
}

const char *tw_chromium_confinement(const tw_chromium *chromium)
{
    return chromium && chromium->confined ? chromium->scratch.path : NULL;
}

void tw_chromium_kill(tw_chromium *chromium)
{
    if (chromium->process)
        kill(-tw_process_id(chromium->process), SIGKILL);
}

void tw_chromium_free(tw_chromium *chromium, int grace_ms)
{
    if (!chromium)
        return;
    if (chromium->process && grace_ms) {
        tw_op op;
        tw_op_init(&op, NULL, grace_ms);
        int exit_code;
        tw_process_wait(&op, chromium->process, &exit_code);
    }
    tw_chromium_kill(chromium);
    tw_process_free(chromium->process);
    for (int i = 0; i < PIPE_COUNT; i++) {
        tw_close(&chromium->pipes[i][0]);
        tw_close(&chromium->pipes[i][1]);
    }
    tw_scratch_remove(&chromium->scratch);
    tw_folder_release(&chromium->profile);
    free(chromium->url);
    free(chromium);
}

tw_status tw_plain_window_open(tw_op *op, const tw_config *config, const char *url,
                               tw_held_folder *profile, tw_process **out)
{
    char *program = NULL;
    cJSON *arguments = NULL, *environment = NULL;
    tw_status rc;
    *out = NULL;
    if (!(rc = tw_browser_find(op, config, &program)) &&
        !(rc = tw_profile_hold(op, program, tw_config_text(config, "profile"), profile)) &&
        !(rc = tw_plain_window_arguments(op, config, program, profile->path, url, &arguments)) &&
        !(rc = tw_chromium_environment(op, tw_temp_folder(), &environment))) {
        const char **argv = string_vector(arguments), **variables = string_vector(environment);
        tw_process_options options = {.argv = argv, .extra_env = variables, .clean_env = true};
        rc = argv && variables ? tw_process_start(op, &options, out) : tw_op_nomem(op);
        free(argv);
        free(variables);
    }
    cJSON_Delete(arguments);
    cJSON_Delete(environment);
    free(program);
    return rc;
}
