/* A browser context with its registry, workspace, secrets, approval, model and events. */
#pragma once

#include "base/text/charset.h"
#include "browser/page.h"
#include "llm/llm.h"
#include "tools/registry.h"

typedef struct {
    tw_browser *browser;     /* NULL: the session starts its own when it first needs one */
    const tw_config *config; /* copied */
    /* For a subagent: it shares the parent's browser, run, workspace, secrets, meter, hooks and
     * listeners, in a context of its own that starts with the parent's logins. */
    tw_session *parent;
    const char *agent_name; /* NULL means "main" */
    bool isolated;          /* never the browser's default context */
    tw_writes *writes;      /* counts its writes and its subagents'; or NULL */
} tw_session_options;

/* Checks the options and reads the files that they name. It starts no browser, needs no key and
 * writes nothing. */
tw_status tw_session_new(tw_op *op, const tw_session_options *options, tw_session **out);
void tw_session_free(tw_session *session);

/* Reads and checks option "output-schema"; NULL without it. Delete *out whatever the status. */
tw_status tw_output_schema_read(tw_op *op, const tw_config *config, cJSON **out);

/* See tw_config_set_for_task(). For a top session, while no subagent of it runs. */
tw_status tw_session_set_task_options(tw_op *op, tw_session *session, const cJSON *values);

const tw_config *tw_session_config(const tw_session *session);
tw_registry *tw_session_registry(tw_session *session);
/* Registers an entry as the options shape a built-in one, which may turn it off. */
tw_status tw_session_add_action(tw_op *op, tw_session *session, const tw_action *entry);
/* For reading a user's file. Its warnings become notices. */
tw_decoding *tw_session_decoding(tw_session *session);
tw_meter *tw_session_meter(tw_session *session);

/* Each is made on first use and belongs to the session. */
tw_status tw_session_context(tw_op *op, tw_session *session, tw_context **out);
tw_status tw_session_page(tw_op *op, tw_session *session, tw_page **out);
tw_status tw_session_llm(tw_op *op, tw_session *session, tw_llm **out);
/* Another client that reports, is metered and honours TW_HOOK_MODEL as the session's own does. The
 * caller frees it, before the session. model may be NULL. */
tw_status tw_session_new_llm(tw_op *op, tw_session *session, const char *model, tw_llm **out);
/* The workspace's absolute path: option "workspace", or a folder for this run under the home. */
tw_status tw_session_workspace(tw_op *op, tw_session *session, const char **out);
/* NULL until the browser has been started. */
tw_page *tw_session_started_page(tw_session *session);

/* Has the browser, once it starts, keep the logs of browser/network/logs.h. */
void tw_session_keep_logs(tw_session *session);
/* While on, results name a file by its whole path: a caller outside does not know the workspace. */
void tw_session_name_whole_paths(tw_session *session, bool on);

/* Opens option "url", the first time that it is called. It is reported as a navigate action and
 * the network policy holds, but it needs no approval. Returns the navigation's failure. */
tw_status tw_session_open_start_url(tw_op *op, tw_session *session);
/* After this, tw_session_open_start_url() does nothing. */
void tw_session_skip_start_url(tw_session *session);

/* A new [{path}] of the downloads so far, or NULL when memory runs out. */
cJSON *tw_session_downloads(tw_session *session);

/* Takes in a finished action, and keeps the effect of the last one that could change the page. */
tw_status tw_effect_follow(tw_op *op, cJSON **kept, const tw_action *action, const cJSON *result);
/* What the session has kept in that way, or NULL. */
cJSON *tw_session_last_effect(const tw_session *session);
/* Tells the result's `downloads` that the caller has renamed one of them. */
tw_status tw_session_download_moved(tw_op *op, tw_session *session, const char *from,
                                    const char *to);

/* Emits what the browser has to tell as "notice" events. */
tw_status tw_session_emit_notices(tw_op *op, tw_session *session);

/* Observes the page, and emits the browser's notices and "observed". */
tw_status tw_session_observe(tw_op *op, tw_session *session, tw_observation *out);

/* Ends a run or a flow, even a cancelled one: saves the login if that was asked for, and adds
 * `workspace`, `downloads` and `blocked_hosts` to result. */
tw_status tw_session_finish(tw_op *op, tw_session *session, cJSON *result);
/* See tw_context_hurry(). */
void tw_session_hurry(tw_session *session);

/* The only way that any action runs; a handler may call it too. calls come from
 * tw_registry_parse(). *results gets, for each, {name, params, status: "ok"|"failed"|"skipped",
 * text, content?, guard?, target?, notices?, outcome_unknown?}. An action that fails is TW_OK. Any
 * other status ends the run, and *results still has what happened so far. A `done` that is "ok"
 * has params {text or data, success, files_to_display}, and its files exist. A script that called
 * it has those as `done`. */
tw_status tw_multi_act(tw_op *op, tw_session *session, const cJSON *calls, cJSON **results);

/* What tells an action's call from others: its name, its target and the page. NULL when memory runs
 * out. */
cJSON *tw_session_describe_call(tw_session *session, const cJSON *call);
/* Refuses each of those calls once, and removes it from the array, which stays the caller's. NULL
 * ends that. */
void tw_session_guard_repeats(tw_session *session, cJSON *calls);

/* Whether such a result is "ok" and was not held back from the page. */
bool tw_action_took_place(const cJSON *result);

/* Hands over the image that an action asked to show. False if there is none. */
bool tw_session_take_image(tw_session *session, tw_buf *image, const char **media_type);

/* Whether the model may be shown images: option "vision" and the model's traits. */
bool tw_session_has_vision(const tw_session *session);

/* Call it after tw_session_observe(). Appends the step's labelled JPEG, sized for the model, and
 * emits "screenshot", if one is due: always with "vision" on, and with auto once the screenshot
 * action has asked. A page that cannot be pictured gives no image and TW_OK. */
tw_status tw_session_step_image(tw_op *op, tw_session *session, tw_buf *jpeg);

/* Holds tw_session_await_unpaused(), and so each action, a subagent's too. Safe from any thread. */
void tw_session_pause(tw_session *session, bool paused);
tw_status tw_session_await_unpaused(tw_op *op, tw_session *session);

/* ---- Secrets ---- */

bool tw_session_has_secrets(const tw_session *session);

/* Masks every string in value, in place. */
tw_status tw_session_mask_json(tw_op *op, const tw_session *session, cJSON *value);

/* Appends text with each secret's value replaced by its placeholder. */
void tw_session_mask(const tw_session *session, const char *text, tw_buf *out);
/* Appends the secrets' names and where each may be typed; nothing if there are none. */
void tw_session_describe_secrets(const tw_session *session, tw_buf *out);
/* A SHA-256 of the secrets' names and values. False if there are none. */
bool tw_session_secrets_digest(const tw_session *session, unsigned char digest[32]);

/* ---- Hooks ---- */

void tw_session_set_hook(tw_session *session, tw_hook hook, tw_callback callback, void *user);
bool tw_session_has_hook(const tw_session *session, tw_hook hook);
/* The callback, or NULL, and its user. */
tw_callback tw_session_hook(const tw_session *session, tw_hook hook, void **user);
/* Appends the hook's answer. TW_EWAITING if it is not set. */
tw_status tw_session_call_hook(tw_op *op, tw_session *session, tw_hook hook, const cJSON *request,
                               tw_buf *answer);
/* Calls an embedder's callback and appends its answer; a failure's answer becomes op's message. */
tw_status tw_callback_call(tw_op *op, tw_callback callback, void *user, const cJSON *request,
                           tw_buf *answer);

/* ---- Events: see docs/reference/events.md ---- */

typedef struct {
    const char *type;
    const cJSON *json;
    const void *attachment; /* a request's body or a screenshot, which stay out of the JSON */
    size_t attachment_size;
    const tw_action *action; /* in an action's events, tw_action_of() it */
} tw_event;

/* Whether a notice is only kept in the journal and the events, and told to no model or person. */
bool tw_notice_is_for_the_record(const cJSON *notice);

/* Runs on the emitting thread, one event at a time across a parent and its subagents. It must not
 * emit. A failure stops the run. */
typedef tw_status (*tw_listener)(tw_op *op, void *user, const tw_event *event);

/* A listener hears this session's events and its subagents'. */
tw_status tw_session_listen(tw_op *op, tw_session *session, tw_listener listener, void *user);
void tw_session_unlisten(tw_session *session, tw_listener listener, void *user);

/* Adds type, run, agent, step and time to fields, masks them and delivers them. It takes fields
 * over, and a NULL is TW_ENOMEM. It works after op has ended. */
tw_status tw_session_emit(tw_op *op, tw_session *session, const char *type, cJSON *fields);
tw_status tw_session_emit_with(tw_op *op, tw_session *session, const char *type, cJSON *fields,
                               const void *attachment, size_t attachment_size);

const char *tw_session_run_id(const tw_session *session);
/* For resuming, before the workspace is first used. */
tw_status tw_session_set_run_id(tw_op *op, tw_session *session, const char *run_id);
const char *tw_session_agent_name(const tw_session *session);
void tw_session_set_step(tw_session *session, int step);
/* The model's steps from here on are inside the flow's step at this position, such as "3". NULL
 * ends that. */
void tw_session_set_outer_step(tw_session *session, const char *position);
