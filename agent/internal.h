/* The agent's insides, for the loop and for the features that are a part of it. */
#pragma once

#include "agent/agent.h"
#include "agent/history/history.h"
#include "agent/history/step_log.h"
#include "agent/loop/repeats.h"

typedef struct {
    const tw_feature *feature;
    void *state;
} tw_attached_feature;

/* What stays the same from one request to the next. */
typedef struct {
    tw_output_mode mode;
    tw_prompt_section *sections;
    size_t section_count;
    tw_prompt prompt; /* its text is NULL while it has to be built */
    cJSON *schema;
    tw_buf schema_notes; /* see tw_llm_request */
    size_t size;         /* of both, in bytes */
    uint64_t revision;   /* the registry's, when they were built */
} tw_briefing;

/* One task, from tw_agent_start() to its result. */
typedef struct {
    bool active;
    int64_t started_ms;
    int64_t deadline_ms;
    int steps;
    int failures; /* in a row */
    char last_failure[TW_MESSAGE_SIZE / 2];
    bool is_fresh; /* not resumed, and no kept flow has been tried */
    bool one_step; /* its first actions end it: see tw_agent_act_in_words() */
    bool last_step;
    bool warned_of_budget;
    bool summary_call_failed;
    tw_repeats repeats;
    tw_usage usage; /* this agent's own */
    tw_usage step_usage;
} tw_run;

typedef struct {
    int limit;
    atomic_int spent;
} tw_step_budget;

typedef struct tw_custom_action tw_custom_action;

/* An embedder's handlers run one at a time, across an agent and its subagents. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    const tw_op *op; /* of the handler that is running, or NULL */
    tw_agent *agent; /* whose model called it */
    bool held;       /* no subagent's may begin */
} tw_action_turn;

typedef enum {
    TW_AGENT_NEW,
    TW_AGENT_DRIVEN,  /* by its caller, with no task or flow */
    TW_AGENT_RUNNING, /* a task or a flow */
    TW_AGENT_ENDED
} tw_agent_phase;

struct tw_agent {
    tw_agent_phase phase;
    bool driving_failed; /* the caller's last actions did not work */
    tw_session *session;
    bool is_subagent;
    bool in_background;
    char watch[17]; /* names the standing task of which this run is a round; or empty */
    tw_agent *parent;
    tw_attached_feature *features; /* those in use, in their order */
    size_t feature_count;
    tw_custom_action *custom_actions;
    tw_action_turn action_turn;
    tw_briefing briefing;
    tw_history history;
    tw_step_log step_log;
    tw_run run;
    const char *page_text; /* what the step under way has observed, or NULL */
    bool stepping;
    bool start_page_opened;
    size_t proven_room; /* the bytes of a message, as overflows have taught; 0 before any */

    tw_step_budget *budget; /* the top agent's own_budget, on which its subagents draw too */
    tw_step_budget own_budget;

    pthread_mutex_t instructions_lock;
    cJSON *instructions; /* those that the model has yet to read */
};

/* Why a run stops. */
typedef struct {
    const char *reason; /* the result's stop_reason; NULL while the run goes on */
    tw_buf error;       /* why it failed, unless that is the model's own report */
    cJSON *done;        /* the parameters of the model's `done`, or NULL */
} tw_ending;

/* The begin of every task, flow and stretch of direct driving; phase says which. fields describe it
 * in its first event, and are taken over. */
tw_status tw_agent_begin(tw_op *op, tw_agent *agent, tw_agent_phase phase, cJSON *fields);
/* The end of each: lets the session and the features save their work and add to `fields`, emits the
 * last event and makes the result. It takes fields over. */
tw_status tw_agent_end(tw_op *op, tw_agent *agent, cJSON *fields, tw_result **out);

/* Stops what is left of a task, finished or not, and takes its options away. */
tw_status tw_agent_drop_task(tw_op *op, tw_agent *agent);

/* Before a caller's own look at the page or, with `acts`, change to it. */
tw_status tw_agent_prepare_driving(tw_op *op, tw_agent *agent, bool acts);

/* Takes one step. A status other than TW_OK ends the run, and so does a reason in ending. */
tw_status tw_step_take(tw_op *op, tw_agent *agent, tw_ending *ending);

/* The steps that may still begin. */
int tw_agent_steps_left(const tw_agent *agent);

/* Opens option "url" or, without it, the one address that the task names. Acts only once. */
tw_status tw_agent_open_start_page(tw_op *op, tw_agent *agent);

/* Emits a notice. */
tw_status tw_agent_notify(tw_op *op, tw_agent *agent, const char *kind, const char *format, ...)
    TW_PRINTF(4);

bool tw_agent_has_instructions(tw_agent *agent);
/* Emits those that tw_agent_instruct() has queued. */
tw_status tw_agent_deliver_instructions(tw_op *op, tw_agent *agent);

/* Lets each feature add its sections for this task, which may be NULL. */
tw_status tw_briefing_prepare(tw_op *op, tw_agent *agent, const char *task);
/* Builds the prompt and the schema again if an action or a section has changed. */
tw_status tw_briefing_refresh(tw_op *op, tw_agent *agent);
void tw_briefing_clear(tw_briefing *briefing);

/* The bytes that a message may have and still fit the model's window. */
size_t tw_agent_room(tw_agent *agent);
/* Summarises old steps if the history has outgrown its share of the room. */
tw_status tw_agent_compact_if_due(tw_op *op, tw_agent *agent);
/* Makes the next message smaller than this one, which the model found too large. */
tw_status tw_agent_make_room(tw_op *op, tw_agent *agent, size_t message_size);

/* Cancels them and waits for their threads, so that no more of their events reach a listener. */
void tw_agent_stop_subagents(tw_agent *agent);

/* The subagent whose call of one of agent's handlers op belongs to; or else agent. */
tw_agent *tw_agent_acting(const tw_op *op, tw_agent *agent);
/* Between steps the agent is its caller's, who may share state with the handlers. Holding waits for
 * a subagent's handler that is running, and keeps others from beginning. */
void tw_custom_actions_hold(tw_op *op, tw_agent *agent, bool held);
tw_status tw_custom_actions_inherit(tw_op *op, tw_agent *agent);
void tw_custom_actions_free(tw_custom_action *actions);
