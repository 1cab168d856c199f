/* What the model remembers of a run. It is made from events and from nothing else, so feeding it a
 * stored run gives the history that the run had. */
#pragma once

#include "base/json.h"

/* One step as the model reads it. Once a later entry exists, it never changes. */
typedef struct {
    int step;
    tw_buf text;
} tw_history_entry;

/* Start with {0}. */
typedef struct tw_history {
    char *task;          /* as it was given */
    tw_buf request;      /* the task, then the answers and instructions added to it */
    tw_buf said_earlier; /* the answers and instructions of the requests before this one */
    /* {title: {content, step, once, in_view}}: each file of a skill that was read. While it is
     * in_view, the model has it in that step's entry or in `unread`. */
    cJSON *skills;
    char *summary; /* of the entries that were dropped, or NULL */
    tw_history_entry *entries;
    size_t entry_count;
    cJSON *unread; /* [{name, content}]: large results that the model is shown once */
    tw_buf nudges; /* for the next request only */
    cJSON *plan;   /* the last "plan" event, or NULL */
    char *memory;  /* the model's latest notes */
    char *url;
    char *action_under_way;
    int script_actions; /* those that have worked, if it is a script */
    tw_buf script_progress;
    cJSON *ending; /* {stop_reason, success, question} of the last run; NULL while one goes on */
    int step;      /* the latest that was begun */
    int notice_count;
    struct tw_history *shelved; /* the history that goes on after a task of one step, or NULL */
} tw_history;

tw_status tw_history_add(tw_op *op, tw_history *history, const cJSON *event);

/* Whether the result of this action is too large to stay in the history whole. */
bool tw_history_shows_once(const cJSON *result);

/* The bytes in the entries. */
size_t tw_history_size(const tw_history *history);

/* Appends <user_request>, and <agent_history> as far as the first entry. */
void tw_history_write_opening(tw_buf *out, const tw_history *history);
/* Appends the skills that are no longer in view, which share max_size. */
void tw_history_write_skills(tw_buf *out, const tw_history *history, size_t max_size);
/* Appends the first `count` entries, less the oldest of them if they pass max_size together. */
void tw_history_write_entries(tw_buf *out, const tw_history *history, size_t count,
                              size_t max_size);
void tw_history_write_plan(tw_buf *out, const tw_history *history);
/* Appends <read_state>, if there is anything in it. */
void tw_history_write_unread(tw_buf *out, const tw_history *history, size_t max_size);

void tw_history_clear(tw_history *history);
