/* The latest steps as data, for tw_agent_history(). Like the history, it is made from events. */
#pragma once

#include "base/json.h"

enum { TW_STEP_LOG_SIZE = 1000 };

/* Start with {0}. */
typedef struct {
    char *steps[TW_STEP_LOG_SIZE]; /* a ring of JSON texts */
    size_t count;                  /* how many were ever added */
    cJSON *current;                /* the step under way, or NULL */
} tw_step_log;

tw_status tw_step_log_add(tw_op *op, tw_step_log *log, const cJSON *event);
/* Appends a JSON array. */
void tw_step_log_write(tw_buf *out, const tw_step_log *log);
/* The JSON of the latest step that has ended. */
const char *tw_step_log_last(const tw_step_log *log);
void tw_step_log_clear(tw_step_log *log);
