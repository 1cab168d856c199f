/* A flow under way. A step that fails returns TW_EFAILED, with the reason in op. */
#pragma once

#include "flow/format/format.h"
#include "tools/targets/targets.h"

typedef struct {
    tw_session *session;
    const tw_flow_options *options;
    bool for_model; /* only a script's condition is run: it has no variables, and sees no secret */
    const tw_flow *main;
    const tw_flow *flow; /* the file whose steps are running */
    int64_t timeout_ms;  /* of a step that names none */

    char *base;        /* what a relative address is resolved against, or NULL */
    char *home_origin; /* the flow's own, which is moved; NULL until it is known */
    char *new_origin;  /* where it is moved to, or NULL */

    cJSON *scope;     /* variables by name */
    cJSON *from_page; /* the names of those that hold what a page said */
    cJSON *values;    /* where captures go: the result's, or a loop's entry */
    cJSON *downloads; /* [{path, named?}] in the order that they arrived */
    cJSON *changes;   /* healed steps: [{file, line, action, steps}] */

    cJSON *effect;    /* of the last action that could change the page, and what has come since */
    cJSON *unsettled; /* that step's check, while a write of it that fails late still counts */
    cJSON *stubs;     /* [{method?, path}] */
    cJSON *answer;
    const cJSON *following; /* the step that will run after this one, or NULL */

    const cJSON *script; /* the step whose script is running, or NULL */

    cJSON *locator; /* of the element that an action step has just found, for the record */
    cJSON *details; /* expected, actual and candidates, from the step that is failing */
    cJSON *failure;
    char *question;
    bool target_missing; /* the failing step found no match, and did nothing */
    bool target_unclear; /* it found several, or one that it could not use, and did nothing */
    bool refused;        /* it ran, and the page or the site turned it down */

    cJSON *branches; /* {number: whether it held} for each `if` so far */
    int loops;       /* how many are under way */
    const char
        *seeking; /* the number of the question that a resumed flow is skipping to, or NULL */

    tw_buf number; /* of the step, such as "4.2" */
    int steps;
    int passed;     /* of the outermost steps */
    bool stopped;   /* at a step that was judged */
    bool answered;  /* such a script of the main file has given the answer */
    bool ended;     /* a script has done the work of the file's other steps too */
    int event_step; /* the last in the session's events */
} tw_flow_state;

tw_status tw_run_steps(tw_op *op, tw_flow_state *run, const cJSON *steps);
/* Opens a flow's `url` and runs its steps. */
tw_status tw_run_file(tw_op *op, tw_flow_state *run, const tw_flow *flow);

/* One for each kind of step. */
tw_status tw_run_action(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_expect(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_capture(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_if(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_for_each(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_include(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_ask(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_stub(tw_op *op, tw_flow_state *run, const cJSON *step);
tw_status tw_run_task(tw_op *op, tw_flow_state *run, const cJSON *step);

/* Hands a task to the agent, whose steps are numbered as parts of the current one. */
tw_status tw_run_agent(tw_op *op, tw_flow_state *run, const char *task, const tw_flow_goal *healing,
                       cJSON **result);

/* Waits for the download that comes after `position` others, and gives it the name in the step. */
tw_status tw_run_name_download(tw_op *op, tw_flow_state *run, const cJSON *step, int position);
/* Whether states, which are a target's, are known and say what the step's `to_be` says, or else the
 * opposite. */
bool tw_run_has_state(const cJSON *step, const cJSON *states, bool same);

/* Runs an action step or what it was healed into, and heals it if that is asked for. */
tw_status tw_run_healable(tw_op *op, tw_flow_state *run, const cJSON *step);
/* Adds `diff` to result, and writes the healed files if that is asked for and the flow passed. */
tw_status tw_finish_healing(tw_op *op, tw_flow_state *run, bool passed, cJSON *result);

/* Says what was expected beside what was there, and returns TW_EFAILED. It takes both over. */
tw_status tw_run_mismatch(tw_op *op, tw_flow_state *run, cJSON *expected, cJSON *actual);

/* ---- Checks ---- */

/* Adds to run->effect what the page has told since then. */
tw_status tw_run_catch_up(tw_op *op, tw_flow_state *run);
/* After a step's action: waits for the signs in its `check`, and fails on what contradicts it. */
tw_status tw_run_check(tw_op *op, tw_flow_state *run, const cJSON *step);
/* Waits for the signs of a check. What contradicts them is TW_EBLOCKED. */
tw_status tw_run_await_signs(tw_op *op, tw_flow_state *run, const cJSON *check, int64_t timeout_ms);
/* TW_EBLOCKED if the last action led to a login or an error page, unless the check allows that. */
tw_status tw_run_check_page(tw_op *op, const tw_flow_state *run, const cJSON *check);
/* Holds an action of run->script to the step's check; with NULL, the page that it begins on. */
tw_status tw_run_check_in_script(tw_op *op, tw_flow_state *run, const tw_event *finished);
tw_status tw_run_end_script(tw_op *op, tw_flow_state *run, const cJSON *result);
/* Looks once. False for a step whose `check` has no sign. */
bool tw_run_shows_signs(tw_op *op, tw_flow_state *run, const cJSON *step);
/* TW_EBLOCKED if a write of the last action has failed since its step passed. */
tw_status tw_run_check_late(tw_op *op, tw_flow_state *run);
/* The same after the last step. If that left the page busy, it waits for the site's answer. */
tw_status tw_run_check_end(tw_op *op, tw_flow_state *run);
/* A sign has its variables still in it. A path must fit as a whole, and text anywhere. */
tw_status tw_sign_fits(tw_op *op, tw_flow_state *run, const char *sign, bool is_path,
                       const char *actual, bool *fits);
/* Adds to a step's failure what the page says, and whether the login has expired. */
tw_status tw_run_describe_stop(tw_op *op, tw_flow_state *run, const cJSON *step, cJSON *failure);

/* ---- The result ---- */

/* Sets run->answer, if the flow has one. */
tw_status tw_run_answer(tw_op *op, tw_flow_state *run);
/* Appends the flow's name, with today's values. */
void tw_run_write_name(tw_flow_state *run, tw_buf *out);

/* ---- Pausing at a question ---- */

/* Takes up what a paused flow knew, if options.paused is set. */
tw_status tw_run_resume(tw_op *op, tw_flow_state *run);
/* Whether a resumed flow has already done the step with the current number. */
bool tw_run_has_done(const tw_flow_state *run);

/* ---- Waiting ---- */

/* One try. TW_EFAILED asks for another; `last` says that there will be none. */
typedef tw_status (*tw_attempt)(tw_op *op, tw_flow_state *run, void *user, bool last);

/* Tries until it works or the time is up, and waits for the page to change in between. */
tw_status tw_run_retry(tw_op *op, tw_flow_state *run, int64_t timeout_ms, tw_attempt attempt,
                       void *user);
int64_t tw_step_timeout(const tw_flow_state *run, const cJSON *step);

/* Looks once for a target whose variables are filled in. It fails with no match, and with more than
 * query.most. *items gets the matches. */
tw_status tw_run_locate(tw_op *op, tw_flow_state *run, const cJSON *target, tw_locate_query query,
                        cJSON **items);

/* Makes {name: params} from an action step, with the indexes that its targets have now. */
tw_status tw_run_resolve_action(tw_op *op, tw_flow_state *run, const cJSON *step,
                                const tw_field *beside, bool explain, cJSON **out);

/* ---- Variables ---- */

/* A copy of a member with its variables filled in, each quoted as its place needs. With `acts`, a
 * value from a page may not bring in a secret's placeholder. */
tw_status tw_run_expand(tw_op *op, tw_flow_state *run, const cJSON *member, bool acts, cJSON **out);
/* Keeps what was read, as a variable and in the result. It takes value over. */
tw_status tw_run_keep(tw_op *op, tw_flow_state *run, const char *name, cJSON *value);
/* Fills in the scope, and refuses a flow that uses a variable which nothing sets. */
tw_status tw_run_bind(tw_op *op, tw_flow_state *run, const tw_flow *flow);
/* Gives each of a flow's parameters that has no value its default. */
tw_status tw_run_take_defaults(tw_op *op, tw_flow_state *run, const tw_flow *flow);

/* ---- Addresses and comparisons ---- */

/* Notes where the flow is moved to. url may be NULL. */
tw_status tw_run_move_to(tw_op *op, tw_flow_state *run, const char *url);
/* The absolute address, on the origin that the flow was moved to. */
tw_status tw_run_address(tw_op *op, tw_flow_state *run, const char *address, char **out);
/* Splits "POST /api/pay" into a method, or "", and an absolute pattern. */
tw_status tw_run_request(tw_op *op, tw_flow_state *run, const char *request, char method[16],
                         char **pattern);
/* * stands for anything. The query and the fragment count only if the pattern has one. */
bool tw_url_fits(const char *pattern, const char *url);

/* Whether text is what `match` says. With `anywhere`, plain text need only be part of it. */
tw_status tw_text_fits(tw_op *op, const cJSON *match, const char *text, bool anywhere, bool *fits);
/* The same for an address, where plain text is a pattern that may be relative. */
tw_status tw_address_fits(tw_op *op, tw_flow_state *run, const cJSON *match, const char *url,
                          bool *fits);

/* Waits for a condition. *holds is false, with the reason in op, if the time ran out. With
 * `recalls`, text also counts if it came and went since the last action. */
tw_status tw_run_await(tw_op *op, tw_flow_state *run, const cJSON *condition, int64_t timeout_ms,
                       bool recalls, bool *holds);
