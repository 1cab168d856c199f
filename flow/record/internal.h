/* The recorder's insides. Members of a step whose key starts with "#" are notes, and are not saved.
 */
#pragma once

#include "flow/format/format.h"
#include "flow/record/recorder.h"

struct tw_recorder {
    const tw_registry *registry;
    cJSON *given; /* the variables that came from outside */
    cJSON *vars;  /* those, the answers to questions, and captured values */
    cJSON *used;
    cJSON *steps;
    cJSON *under_way; /* "action_started" events, outermost first */
    cJSON *inner;     /* of the script under way: "script_read" events, and {started, finished} */
    cJSON *seen;      /* [{position, values}]: labelled values, and how many steps came before */
    cJSON *varying;   /* texts and parts of paths that will differ when a variable does */
    cJSON *asked_for; /* names from the task that the action under way has pressed or chosen */
    cJSON *housekeeping; /* the writes that pages have made as they opened */
    cJSON *done;         /* the parameters of the model's last answer, or NULL */
    cJSON *last_effect;  /* as a replay will have it when the next step begins */
    cJSON *opening;      /* has the check for opening the start page, or is NULL */
    cJSON *tabs;         /* of the last observation */
    char *origin;
    char *start_url;
    char *task, *goal;
    tw_buf wording;      /* all that the user asked, without the variables' values */
    int typed_ifs;       /* the most words of condition in a text that was typed from the task */
    char *url;           /* of the last observation, if no action came after it */
    char *path;          /* where the page is now */
    int renamed_in;      /* the step in or after which the page took that address by itself, or 0 */
    char *page_text;     /* of the last observation */
    int unobserved;      /* steps since then that did more than fill a field */
    bool touched;        /* a step has acted on the page since it was opened */
    bool held_back;      /* the last click was kept from the page */
    bool script_ended;   /* the run, with its `done` */
    bool script_answers; /* the answer comes from a script that works it out */
    bool wrote_files;
};

/* An action that ran, and the step that it has become. */
typedef struct {
    const tw_action *action;
    const cJSON *params;
    const cJSON *target; /* as in "action_started", or NULL */
    const cJSON *locator;
    const cJSON *effect;
    cJSON *step;
} tw_recorded;

/* ---- recorder.c ---- */

tw_status tw_record_follow(tw_op *op, tw_recorder *r, const cJSON *finished);
/* Makes r->used true again after steps were taken out. */
tw_status tw_record_count_used(tw_op *op, tw_recorder *r);

/* ---- trials.c ---- */

/* Notes the control or the option that an action used, if the task has its name. */
tw_status tw_record_note_asked_for(tw_op *op, tw_recorder *r, const cJSON *started);
/* Hands those to the last step. */
tw_status tw_record_mark_asked_for(tw_op *op, tw_recorder *r);
/* Drops the steps after the last one that left something behind, before this code. */
tw_status tw_record_forget_trials(tw_op *op, tw_recorder *r, const char *source);

/* ---- steps.c ---- */

/* Sets a member, with variables in place of their values. It takes value over. */
tw_status tw_record_put(tw_op *op, tw_recorder *r, cJSON *step, const char *key, cJSON *value,
                        bool is_url);
/* The same for each member of values, in place. */
tw_status tw_record_put_variables(tw_op *op, tw_recorder *r, cJSON *values);
/* Appends a text that is no address, with variables in place of their values. It sets those in
 * `used`. */
void tw_record_parameterise(const tw_recorder *r, const char *text, cJSON *used, tw_buf *out);
/* Gives a step an `as` that no other has. */
tw_status tw_record_name_value(tw_op *op, tw_recorder *r, cJSON *step, const char *stem,
                               bool numbered);
cJSON *tw_record_last_step(const tw_recorder *r);
/* Adds the step for an action, if it took place. */
tw_status tw_record_action(tw_op *op, tw_recorder *r, const cJSON *started, const cJSON *finished);
/* What an action returned is a variable from here on, which the model may type or answer with. */
tw_status tw_record_keep_result(tw_op *op, tw_recorder *r, const cJSON *finished, cJSON *step);
tw_status tw_record_set_answer(tw_op *op, tw_recorder *r, const cJSON *done);
tw_status tw_record_set_path(tw_op *op, tw_recorder *r, const char *url);
tw_status tw_record_set_start(tw_op *op, tw_recorder *r, const char *url);
/* The variable that has this value, in any letter case, or NULL. */
const cJSON *tw_record_variable_valued(const tw_recorder *r, const char *text);

/* ---- signs.c ---- */

/* A new copy of r->vars, without those from outside that no action has. */
cJSON *tw_record_parameters(const tw_recorder *r);
/* Gives a step the `check` that its effect calls for. */
tw_status tw_record_check(tw_op *op, tw_recorder *r, const tw_recorded *ran);
/* Takes a line that the last step brought onto the page as its confirmation. */
tw_status tw_record_new_lines(tw_op *op, tw_recorder *r, const char *page_text);
/* Keeps such a line only where nothing else would show a failure. */
tw_status tw_record_finish_checks(tw_op *op, tw_recorder *r);

/* ---- lasting.c ---- */

/* Rewrites a step, and the one before it, so that they mean the same on another day. */
tw_status tw_record_make_lasting(tw_op *op, tw_recorder *r, const tw_recorded *ran);
/* Gives a step that switched a toggle its `to_be`. */
tw_status tw_record_put_state(tw_op *op, const tw_recorded *ran);
/* Notes on the last step whether its target has left the page. */
tw_status tw_record_target_left(tw_op *op, tw_recorder *r, const char *page_text);
/* What only the whole run tells: which clicks are optional, and which go on until the end. */
tw_status tw_record_finish_steps(tw_op *op, tw_recorder *r);

/* ---- judged.c ---- */

/* Whether each word of text, apart from variables and secrets, is in the user's wording or in
 * `also`, which may be NULL. */
bool tw_record_is_named(const tw_recorder *r, const char *text, const char *also);
/* Whether any of its other words is a number, is on the page or is a yes or a no. */
bool tw_record_reports(const tw_recorder *r, const char *text, const char *also);
/* Whether it has a word with a digit that the user's wording has not. */
bool tw_record_has_own_number(const tw_recorder *r, const char *text, const char *but);
/* The same for an address or a part of one, where a value in the query counts too. */
bool tw_record_has_own_id(const tw_recorder *r, const char *url);
/* These go by English words, and each only makes a recording rely on the model more. */
bool tw_record_asks_question(const tw_recorder *r);
bool tw_record_asks_yes_or_no(const tw_recorder *r);
bool tw_record_has_condition(const tw_recorder *r);
/* An "if" in a text that the task gave to be typed, such as code, is no condition of the task. */
void tw_record_note_typed(tw_recorder *r, const char *text);
tw_status tw_record_mark_judged(tw_op *op, tw_recorder *r, const tw_recorded *ran);

/* ---- captures.c ---- */

/* If text is a value that a page showed, adds the step that reads it, and makes it a variable. */
tw_status tw_record_capture_typed(tw_op *op, tw_recorder *r, const char *text);
/* Adds the captures for the model's answer. *members gets the flow's `answer` or `judged`. */
tw_status tw_record_answer(tw_op *op, tw_recorder *r, cJSON **members);

/* ---- script.c ---- */

/* Makes steps of a script that has ended, and empties r->inner. */
tw_status tw_record_script(tw_op *op, tw_recorder *r, const cJSON *finished);
/* Leaves out what scripts read only for the model. ending has the flow's `answer` and `judged`. */
tw_status tw_record_finish_scripts(tw_op *op, tw_recorder *r, const cJSON *ending);
