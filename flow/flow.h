/* A flow is a YAML file of actions whose targets are described by meaning: see
 * docs/reference/flows.md. It runs on a session with no model, and every action goes through
 * tw_multi_act(). */
#pragma once

#include "tools/session.h"

typedef struct tw_flow tw_flow;

/* Reads and checks a file and those that it includes, against the actions in registry. A mistake is
 * TW_EUSAGE with a message that starts "FILE:LINE: ". Give `root` for a file that the user did not
 * write, such as a skill's: it may then include only files in that folder, and may not serve a
 * folder, stub a request or script the model. */
tw_status tw_flow_load(tw_op *op, tw_session *session, const char *path, const char *root,
                       tw_flow **out);
void tw_flow_free(tw_flow *flow);

/* The step that a call of an action with TW_RECORD_OWN_STEP stands for. Its first parameter is the
 * step's value, and a mapping if it is written as one. */
tw_status tw_flow_own_step(tw_op *op, const tw_action *action, const cJSON *params, cJSON **out);

/* Waits for a condition outside any flow. One that does not come to hold is TW_EFAILED, with what
 * was there. condition is checked in place, and downloads is [{path}]. */
tw_status tw_flow_expect(tw_op *op, tw_session *session, cJSON *condition, int64_t timeout_ms,
                         cJSON *downloads);

/* Its `name`, or else its file's name. */
const char *tw_flow_name(const tw_flow *flow);
/* Its parameters as {name: default}, where null means that one must be given; NULL if none. */
const cJSON *tw_flow_vars(const tw_flow *flow);

/* Is asked after each of the model's steps, and ends its task without a `done`. */
typedef struct {
    bool (*is_reached)(tw_op *op, void *user);
    void *user;
} tw_flow_goal;

/* Has a model carry out a task on the flow's session. *result gets {success, text}. */
typedef tw_status (*tw_flow_agent)(tw_op *op, void *user, const char *task,
                                   const tw_flow_goal *healing, cJSON **result);

/* How far a flow came. */
typedef struct {
    int passed;   /* of its outermost steps */
    bool stopped; /* before a step that was judged */
    bool refused; /* the site turned down a step that ran */
} tw_flow_progress;

typedef struct {
    const cJSON *vars;  /* {name: value}, or NULL */
    const char *url;    /* moves the flow to this origin; or NULL */
    const char *served; /* where the caller already serves the flow's `serve` folder; or NULL */
    /* It runs inside an action's handler, so the step that is under way stays the current one. */
    bool nested;

    bool logged_in;      /* the context already has what the flow's `login` would give it */
    bool check_only;     /* checks its variables and its need of a model, and gives no result */
    bool login_only;     /* runs the flow's `login`, and none of its steps */
    tw_flow_agent agent; /* for `task` steps and healing; or NULL */
    /* Called once the flow is ready to run, with {flow, resumed} to take over; or NULL. */
    tw_status (*begin)(tw_op *op, void *user, cJSON *fields);
    void *user;
    bool heal;   /* hands a step whose target is not found to the agent */
    bool update; /* writes healed steps back, once the whole flow has passed */
                 /* To go on from a question: the run's "flow_paused" event, and the answer. */
    const cJSON *paused;
    const char *answer;
    /* For a flow that stands in for the model in a task. */
    bool stays;                 /* it starts on the page that is open */
    bool stops_at_judged;       /* it ends before a step that was judged or that needs a model */
    int last_step;              /* of the session's events so far */
    tw_flow_progress *progress; /* is set with the result; or NULL */
} tw_flow_options;

/* Runs a flow to its end or its first failure. *result gets {success, text, flow, steps, values,
 * failure?: {step, file, line, text, expected?, actual?, candidates?, page?, login_expired?},
 * data?, question?, diff?}, where `text` says all that a person or a model needs. A step that fails
 * is TW_OK. With any other status *result still has what happened so far, unless the flow never
 * began or memory ran out. A question with nobody to answer it is TW_EWAITING. Threads may share
 * one flow. */
tw_status tw_flow_run(tw_op *op, const tw_flow *flow, tw_session *session,
                      const tw_flow_options *options, cJSON **result);
