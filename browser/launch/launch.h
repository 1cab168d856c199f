/* Finding a browser, starting one, and finding the address of one that runs. */
#pragma once

#include "base/config.h"
#include "base/system/process.h"

/* A new string: the program that a run with this config would start. TW_EBROWSER if there is none,
 * with how to get one. */
tw_status tw_browser_find(tw_op *op, const tw_config *config, char **path);

/* The command that installs a browser on this system, and on the one that os_release describes. */
const char *tw_browser_install_command(void);
const char *tw_linux_install_command(const char *os_release, bool has_snapd);

/* The size of option "viewport". */
void tw_viewport_size(const tw_config *config, int *width, int *height);

/* A browser process of ours, with its temporary files. It dies with this process. */
typedef struct tw_chromium tw_chromium;

/* more_flags is an array of strings. */
tw_status tw_chromium_start(tw_op *op, const tw_config *config, const cJSON *more_flags,
                            tw_chromium **out);
/* Its WebSocket address. */
const char *tw_chromium_url(const tw_chromium *chromium);
/* The only folder that it can download to, or NULL if it can use any. */
const char *tw_chromium_confinement(const tw_chromium *chromium);
/* Returns at once. */
void tw_chromium_kill(tw_chromium *chromium);
/* Gives it grace_ms to exit by itself, kills it, and removes its temporary files. */
void tw_chromium_free(tw_chromium *chromium, int grace_ms);

/* A folder that is ours for as long as `lock` is open. */
typedef struct {
    char *path;
    int lock;
} tw_held_folder;

/* A window on option "profile" with no remote control, for sites that refuse a sign-in under it.
 * The caller frees the process, and then releases the profile. */
tw_status tw_plain_window_open(tw_op *op, const tw_config *config, const char *url,
                               tw_held_folder *profile, tw_process **out);

/* A new string: the WebSocket address behind an http, https, ws or wss one. */
tw_status tw_endpoint_resolve(tw_op *op, const char *url, char **out);

/* ---- The parts of a start ---- */

/* A new array with the program and its flags. */
tw_status tw_chromium_arguments(tw_op *op, const tw_config *config, const char *program,
                                const char *profile, const cJSON *more_flags, cJSON **out);
/* The same for a plain window. */
tw_status tw_plain_window_arguments(tw_op *op, const tw_config *config, const char *program,
                                    const char *profile, const char *url, cJSON **out);
/* A new array of NAME=value: what a browser needs from our environment, and nothing else. */
tw_status tw_chromium_environment(tw_op *op, const char *scratch, cJSON **out);

/* Fails with the cause and the fix for a browser that ended at once, having written this log. */
tw_status tw_chromium_explain_exit(tw_op *op, const char *program, tw_buf *log);

/* Whether the program is a snap, which has a /tmp of its own and sees no hidden folder. */
bool tw_is_snap(const char *program);

/* Makes a temporary folder where the program can reach it. */
tw_status tw_scratch_make(tw_op *op, const char *program, tw_held_folder *out);
/* Removes the temporary folders beside this one that no live process holds. */
void tw_scratch_sweep(const tw_held_folder *scratch);
void tw_scratch_remove(tw_held_folder *scratch);

/* Makes or opens a person's profile. One that is in use, is the browser's own or is out of
 * the program's reach is TW_EUSAGE. */
tw_status tw_profile_hold(tw_op *op, const char *program, const char *path, tw_held_folder *out);
void tw_folder_release(tw_held_folder *folder);
