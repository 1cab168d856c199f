/* tabwright: a browser-automation agent runtime.
 *
 * Handles are opaque, options are set by name and structured data crosses as JSON text, so a
 * program built against one release keeps working with later ones. Strings are UTF-8 and are
 * copied. Only the free functions accept a NULL handle, and a handle belongs to one thread at a
 * time, unless a function says otherwise. The library never exits, prints or installs a signal
 * handler. */
#ifndef TABWRIGHT_H
#define TABWRIGHT_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_API __attribute__((visibility("default")))

typedef enum {
    TW_OK = 0,
    TW_EFAILED = 1,    /* an action, a flow step or a callback failed */
    TW_EUSAGE = 2,     /* a bad option, argument or input file */
    TW_EMODEL = 3,     /* the model cannot be reached, or refuses the request */
    TW_EBROWSER = 4,   /* the browser cannot be started, or is gone */
    TW_EWAITING = 5,   /* the run needs an answer and nobody is there to give it */
    TW_ECANCELLED = 6, /* tw_op_cancel() */
    TW_ETIMEOUT = 7,   /* a deadline passed */
    TW_EBLOCKED = 8,   /* a guard refused */
    TW_ELIMIT = 9,     /* a stated limit or budget was reached */
    TW_EIO = 10,       /* a file cannot be read or written */
    TW_ENOMEM = 11
} tw_status;

/* The library's version, such as "0.1.0". */
TW_API const char *tw_version(void);

/* Frees a string that a function handed over through a char ** parameter. */
TW_API void tw_string_free(char *string);

/* ---- Operations: the deadline, the cancel flag and the error message of blocking calls ---- */

typedef struct tw_op tw_op;

/* An op that ends timeout_ms from now, or never with 0. NULL when memory runs out. */
TW_API tw_op *tw_op_new(long timeout_ms);

/* Ends the calls that use op with TW_ECANCELLED. Safe from any thread and in a signal handler. */
TW_API void tw_op_cancel(tw_op *op);

/* Why the last call with op failed. Valid until the next call with op. */
TW_API const char *tw_op_message(const tw_op *op);

TW_API void tw_op_free(tw_op *op);

/* ---- Options ---- */

typedef struct tw_config tw_config;

/* Every option at its default. NULL when memory runs out. */
TW_API tw_config *tw_config_new(void);

/* Sets the option that the flag --NAME sets; one that can be repeated gains a value.
 * An unknown name or a bad value is TW_EUSAGE and leaves config unchanged. */
TW_API tw_status tw_config_set(tw_config *config, const char *name, const char *value);

/* Reads TABWRIGHT_* variables and a YAML file (with NULL, the user's own if there is one).
 * tw_config_set() beats a variable, which beats the file. */
TW_API tw_status tw_config_load(tw_config *config, const char *path);

/* Why the last tw_config_set() or tw_config_load() failed. */
TW_API const char *tw_config_message(const tw_config *config);

TW_API void tw_config_free(tw_config *config);

/* ---- Browsers ---- */

typedef struct tw_browser tw_browser;

/* Starts a browser, or attaches to the one that "cdp-url" names. Agents on any number of threads
 * may share it. On failure *out is NULL. */
TW_API tw_status tw_browser_launch(tw_op *op, const tw_config *config, tw_browser **out);

/* Stops a browser that we started and leaves one that we attached to. Free its agents first. */
TW_API void tw_browser_free(tw_browser *browser);

/* ---- Results ---- */

typedef struct tw_result tw_result;

TW_API bool tw_result_success(const tw_result *result);

/* The answer, or why there is none. Valid until the result is freed. */
TW_API const char *tw_result_text(const tw_result *result);

/* The object that `tabwright run --json` prints. Valid until the result is freed. */
TW_API const char *tw_result_json(const tw_result *result);

TW_API void tw_result_free(tw_result *result);

/* ---- Agents ---- */

typedef struct tw_agent tw_agent;

/* An agent with its own tabs, cookies and workspace. With a NULL browser it starts its own when it
 * first needs one. No model or key is needed until a task is run. config is copied. */
TW_API tw_status tw_agent_new(tw_op *op, tw_browser *browser, const tw_config *config,
                              tw_agent **out);

TW_API void tw_agent_free(tw_agent *agent);

/* Runs a task to its end. A later task is a follow-up, with the same history and tabs.
 * TW_OK means that the run ended by itself, well or not: ask tw_result_success(). On any other
 * status *out still holds the partial result, unless the run never began or memory ran out. */
TW_API tw_status tw_agent_run(tw_op *op, tw_agent *agent, const char *task, tw_result **out);

/* tw_agent_run() in pieces: start, then step until *out is set or the status is not TW_OK.
 * Between steps you may observe and act. Another task or a flow drops an unfinished one. */
TW_API tw_status tw_agent_start(tw_op *op, tw_agent *agent, const char *task);
TW_API tw_status tw_agent_step(tw_op *op, tw_agent *agent, tw_result **out);

/* tw_agent_run() and tw_agent_start() with options for this task alone. options is NULL or a JSON
 * object, such as {"fresh": true, "max-steps": 5, "output-schema": {"type": "number"}}. With
 * "fresh" the task has the same tabs and none of the history. The others are "max-steps",
 * "max-failures", "timeout", "max-cost", "max-tokens", "output-schema", "reuse" and "var". */
TW_API tw_status tw_agent_run_with(tw_op *op, tw_agent *agent, const char *task,
                                   const char *options, tw_result **out);
TW_API tw_status tw_agent_start_with(tw_op *op, tw_agent *agent, const char *task,
                                     const char *options);

/* Carries out one instruction, such as "sign out", with one model call, or with none once "reuse"
 * has kept it. It neither reads nor changes the history of tasks. options and *out are as for
 * tw_agent_run_with(), but one that was not carried out is TW_EFAILED. */
TW_API tw_status tw_agent_act_in_words(tw_op *op, tw_agent *agent, const char *instruction,
                                       const char *options, tw_result **out);

/* Goes on with a run from the journal ("last" names the newest), on an agent that has not run yet.
 * text, which may be NULL, is a follow-up or the answer to the run's question. Ends as
 * tw_agent_run() does. */
TW_API tw_status tw_agent_resume(tw_op *op, tw_agent *agent, const char *run_id, const char *text,
                                 tw_result **out);

/* Runs a flow file with no model. Ends as tw_agent_run() does. */
TW_API tw_status tw_agent_replay(tw_op *op, tw_agent *agent, const char *path, tw_result **out);

/* Holds the run before its next model call or action, or lets it go on. Safe from any thread. */
TW_API void tw_agent_pause(tw_agent *agent, bool paused);

/* Adds an instruction that the model reads at its next step. Safe from any thread. */
TW_API tw_status tw_agent_instruct(tw_agent *agent, const char *text);

/* The steps so far, as a JSON array. */
TW_API tw_status tw_agent_history(tw_op *op, tw_agent *agent, char **json);

/* ---- The browser with no model. An action's handler and the step hook may call these too. ---- */

/* The page as the model would see it. */
TW_API tw_status tw_agent_observe(tw_op *op, tw_agent *agent, char **text);

/* Runs a JSON array of actions, such as [{"click":{"index":3}}], through every guard. *json gets
 * an array with what became of each. An action that failed or was skipped is still TW_OK. If
 * the call itself fails, its message says how far it came. */
TW_API tw_status tw_agent_act(tw_op *op, tw_agent *agent, const char *actions, char **json);

/* Runs one action, such as "click" with {"target": "Sign in"}. A target may also be an index or a
 * match. *json gets what became of it. One that did not take place is TW_EFAILED or TW_EBLOCKED. */
TW_API tw_status tw_agent_call(tw_op *op, tw_agent *agent, const char *action, const char *params,
                               char **json);

/* Reads the page. params may be NULL, and *json gets the value. what is one of:
 *   "text", "exists", "all", "rows"  as in a script, with {"target": TARGET}
 *   "screenshot"                     a PNG in base64: of the view, a "target" or the "full_page"
 *   "extract"                        a model's answer to {"query", "output_schema"}: data that fits
 *                                    the schema, or text without one */
TW_API tw_status tw_agent_read(tw_op *op, tw_agent *agent, const char *what, const char *params,
                               char **json);

/* Sends one CDP command to the focused tab. params may be NULL. *json gets the result. */
TW_API tw_status tw_agent_cdp(tw_op *op, tw_agent *agent, const char *method, const char *params,
                              char **json);

/* The calls above are journalled as a run. This ends it, and writes what "save-storage-state"
 * and "save-flow" ask for. The end of a task or a flow does that too, and so does tw_agent_free(),
 * which cannot report a failure. The agent can be used again. */
TW_API tw_status tw_agent_end_driving(tw_op *op, tw_agent *agent);

/* ---- Callbacks ---- */

typedef struct tw_answer tw_answer;

/* Gets a JSON request and answers with tw_answer_set(). To fail, set the reason as the answer and
 * return TW_EFAILED. op and the request last for the call. Subagents call from their own threads.
 */
typedef tw_status (*tw_callback)(tw_op *op, void *user, const char *request, tw_answer *answer);

TW_API tw_status tw_answer_set(tw_answer *answer, const char *text);

typedef enum {
    TW_HOOK_EVENT = 0,               /* each event as it happens; answer and status are ignored */
    TW_HOOK_MODEL = 1,               /* stands in for the provider; answer with the model's reply */
    TW_HOOK_APPROVAL = 2,            /* answer "yes" to let the action run */
    TW_HOOK_QUESTION = 3,            /* answer with what the person said */
    TW_HOOK_BEFORE_PROMPT_BUILD = 4, /* answer with text to add; needs "allow-prompt-hooks" */
    TW_HOOK_STEP = 5                 /* after each of the model's steps; it may use the page */
} tw_hook;

/* Sets a hook, or clears it with NULL. Not while a step is under way. */
TW_API tw_status tw_agent_set_hook(tw_agent *agent, tw_hook hook, tw_callback callback, void *user);

/* Adds an action. definition is {"name", "description", "parameters": JSON Schema,
 * "terminates_sequence": bool, "domains": [patterns]}; the last three are optional. The handler's
 * request is the validated parameters, and its answer goes to the model. */
TW_API tw_status tw_agent_add_action(tw_op *op, tw_agent *agent, const char *definition,
                                     tw_callback handler, void *user);

#ifdef __cplusplus
}
#endif

#endif
