/* From a row's cells to a job: {task or flow, url?, login?, vars, safe_to_retry}. If its flow is on
 * the workers alone, it also has the `columns` and `uses_column` that they need for tw_flow_fill().
 */
#pragma once

#include "batch/rows/flow_variables.h"
#include "batch/rows/table.h"

/* What holds for a row that does not say otherwise. */
typedef struct {
    const char *task; /* with $name for a column */
    const char *flow;
    const char *url;
    const cJSON *vars;
    const char *folder; /* where a row's own paths start; NULL leaves them as written */
    cJSON *flows;       /* {path: its variables, or null}; gains each flow that a row names */
} tw_row_defaults;

typedef enum {
    TW_CELL_UNUSED,
    TW_CELL_SETTING, /* it may be empty */
    TW_CELL_VALUE    /* it fills a variable */
} tw_cell_use;

/* What a job made of its row. */
typedef struct {
    unsigned char cells[TW_MAX_COLUMNS]; /* a tw_cell_use for each */
    const cJSON *work, *url;             /* the row's own task or flow, and address; or NULL */
    tw_flow_fit fit;
} tw_job_use;

/* Delete *job and clear use->fit.defaults whatever the status. Safe from many threads for rows that
 * it has seen before. */
tw_status tw_job_make(tw_op *op, const cJSON *input, const tw_row_defaults *defaults, cJSON **job,
                      tw_job_use *use);
/* The names of the columns that a header is likely to have, as a new array. */
tw_status tw_job_columns(tw_op *op, const tw_row_defaults *defaults, cJSON **names);
/* Checks a job, which may have come from another machine. */
tw_status tw_job_check(tw_op *op, const cJSON *job);
