/* The session as the rest of tools/ sees it. */
#pragma once

#include "base/model_traits.h"
#include "tools/guards/approval.h"
#include "tools/guards/secrets.h"
#include "tools/session.h"

enum { TW_HOOK_COUNT = TW_HOOK_STEP + 1 };

/* What a session has in common with its subagents. The top session owns it. */
typedef struct {
    char *run_id;
    char *workspace; /* real and absolute; the folder may not exist yet */
    char *home;      /* likewise, or NULL if there is none */
    tw_secrets secrets;
    tw_meter *meter;
    tw_browser *browser;
    bool owns_browser;

    pthread_mutex_t event_lock; /* listeners, delivery, and the two lists below */
    cJSON *downloads, *blocked_hosts;

    pthread_mutex_t file_lock; /* held from reading a file to writing it back */
    cJSON *authors;            /* under file_lock: see authors.h */

    pthread_mutex_t pause_lock; /* each session's `paused` */
    pthread_cond_t unpaused;
} tw_shared;

typedef struct tw_listening {
    tw_listener listener;
    void *user;
    struct tw_listening *next;
} tw_listening;

struct tw_session {
    tw_session *parent;
    tw_shared *shared;
    tw_config *config;
    tw_config *context_config; /* a copy for the browser's thread, which no task changes */
    bool has_task_options;
    char *agent_name;
    bool isolated;
    tw_writes *writes;
    atomic_int step;
    bool paused;

    tw_registry *registry;
    cJSON *output_schema;
    tw_approval approval;
    tw_model_traits traits;
    tw_decoding decoding;

    struct {
        tw_callback callback;
        void *user;
    } hooks[TW_HOOK_COUNT];
    tw_listening *listeners;

    tw_context *context;
    tw_page *page;
    tw_llm *provider_llm, *hook_llm, *extract_llm;

    bool keeps_logs;
    bool names_whole_paths;
    bool start_url_handled;
    bool warned_of_names;
    bool download_is_slow;
    int64_t target_wait_ms;  /* see tw_targets_set_wait() */
    cJSON *done_already;     /* see tw_session_guard_repeats() */
    char outer_position[32]; /* see tw_session_set_outer_step() */
    int outer_step;
    bool has_observation;    /* one that no action has followed yet */
    tw_position observed_at; /* where it was made */
    tw_position captcha_at;  /* the last captcha that was reported */

    cJSON *last_effect;

    bool step_image_wanted;
    bool page_is_drawn; /* at the last observation */
    tw_buf image;
    const char *image_type;
};

/* Fills the registry with the built-in actions, as the options shape them. */
tw_status tw_session_add_builtins(tw_op *op, tw_session *session);
/* Warns, once, of "disable-action" names that no action has had. */
tw_status tw_session_warn_of_names(tw_op *op, tw_session *session);

/* Emits a "notice". */
tw_status tw_session_notify(tw_op *op, tw_session *session, const char *kind, const char *text);

/* The browser's notices since the last call, once its downloads have ended or had max_wait_ms.
 * *out is NULL if there are none. Emit them with tw_session_emit_each_notice(). */
tw_status tw_session_take_notices(tw_op *op, tw_session *session, int max_wait_ms, cJSON **out);
tw_status tw_session_emit_each_notice(tw_op *op, tw_session *session, const cJSON *notices);

/* Works out shared->workspace, and checks that the "allow-file" paths exist. */
tw_status tw_workspace_locate(tw_op *op, tw_session *session);
/* A new string with the folder for downloads. Nothing is made. */
tw_status tw_workspace_download_folder(tw_op *op, const tw_session *session, char **out);
/* A download that is named after a secret, as statements are after an account, could be neither
 * shown nor asked for, so it takes the secret's name instead. *out gets its path either way. */
tw_status tw_workspace_rename_if_secret(tw_op *op, tw_session *session, const char *path,
                                        char **out);
