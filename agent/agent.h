/* The agent as its features see it. A feature is a part that a run may do without, such as the
 * journal or skills. Each has a folder in agent/, and a line in features.c. */
#pragma once

#include "flow/flow.h"
#include "prompts/prompts.h"
#include "tools/session.h"

/* Every member but name may be NULL. */
typedef struct {
    const char *name;
    /* Every action that it may add, ending with an empty entry; or NULL. */
    const tw_action *actions;
    /* Changes the agent's copy of the options before the session is made. */
    tw_status (*configure)(tw_op *op, tw_config *config);
    /* Adds actions and listeners when the agent is made; starts no browser and no model call.
     * A feature that is not in use leaves *state NULL, and none of what follows is called. */
    tw_status (*attach)(tw_op *op, tw_agent *agent, void **state);
    /* Before a task's prompt is built, when hooks are set: adds sections with
     * tw_agent_set_section(). task is NULL when the prompt is only being shown. */
    tw_status (*prepare)(tw_op *op, tw_agent *agent, void *state, const char *task);
    /* Gets each stored event when a run is resumed; listeners hear only new ones. */
    tw_status (*reload)(tw_op *op, tw_agent *agent, void *state, const cJSON *event);
    /* Brackets each step's model call. Between the two calls the loop leaves the page alone. */
    void (*thinking)(tw_op *op, tw_agent *agent, void *state, bool begins);
    /* Sees a `done` before it counts. Text appended to objection sends it back to the model; on the
     * last step, when it cannot go back, it makes the run fail. */
    tw_status (*check_done)(tw_op *op, tw_agent *agent, void *state, const cJSON *params,
                            tw_buf *objection);
    /* Adds to the result before "run_finished". Called however the run ended, with a fresh op. */
    tw_status (*finish)(tw_op *op, tw_agent *agent, void *state, cJSON *result);
    bool finishes_each_task; /* finish weighs an answer, so a task within a flow calls it too */
    void (*free)(void *state);
} tw_feature;

extern const tw_feature *const tw_features[];
extern const size_t tw_feature_count;
/* For reading a stored run: adds the actions of every feature, which must then not be run. */
tw_status tw_features_list_actions(tw_op *op, tw_registry *registry);

/* tw_agent_new() with every choice that a session has. */
tw_status tw_agent_open(tw_op *op, const tw_session_options *options, tw_agent **out);
/* The same for a subagent, which gets its parent's custom actions. Call it on the parent's thread.
 */
tw_status tw_agent_open_under(tw_op *op, tw_agent *parent, const tw_session_options *options,
                              tw_agent **out);

tw_session *tw_agent_session(tw_agent *agent);
bool tw_agent_is_subagent(const tw_agent *agent);
/* NULL for the top agent. It runs on another thread, so look at it only in `attach`. */
tw_agent *tw_agent_parent(const tw_agent *agent);
/* Marks its runs as started by a schedule or a queue, so that `resume last` is wary of them. */
void tw_agent_set_background(tw_agent *agent);
/* Whether no step can follow the one under way. */
bool tw_agent_is_last_step(const tw_agent *agent);
/* The state of the feature of that name, or NULL if it is not in use. */
void *tw_agent_feature(tw_agent *agent, const char *name);

/* Copies a section into the system prompt, in place of any of the same name. */
tw_status tw_agent_set_section(tw_op *op, tw_agent *agent, const tw_prompt_section *section);

/* The system prompt and the reply's schema, as a first step would send them. Needs no key. */
tw_status tw_agent_preview(tw_op *op, tw_agent *agent, tw_prompt *prompt, cJSON **schema);

/* Sends a task's first step as a run would and checks the reply, but runs none of its actions.
 * Without with_page it needs no browser. Free the agent afterwards. */
tw_status tw_agent_rehearse(tw_op *op, tw_agent *agent, const char *task, bool with_page,
                            tw_usage *usage);

/* Feeds the history one stored event, in order, so that a run can go on in a new process. */
tw_status tw_agent_reload_event(tw_op *op, tw_agent *agent, const cJSON *event);
/* Goes on after reloading, with fresh budgets. text is a follow-up or an answer, or NULL. */
tw_status tw_agent_continue(tw_op *op, tw_agent *agent, const char *text, tw_result **out);

/* Runs a task inside a run that is under way, such as a flow: on the current page, with an empty
 * history, and with "task_started" in place of the run's own events. max_steps 0 means the option.
 * It ends as tw_agent_run() does, or once goal, which may be NULL, is reached. *fields gets the
 * result's own. */
tw_status tw_agent_run_within(tw_op *op, tw_agent *agent, const char *task, int max_steps,
                              const tw_flow_goal *goal, cJSON **fields);

const cJSON *tw_result_fields(const tw_result *result);
