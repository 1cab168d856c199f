/* A batch's file as rows, each with the job that it stands for. */
#pragma once

#include "base/config.h"
#include "base/text/charset.h"

/* "v1-" and 16 hex digits. The version is that of the results that are stored under it. */
enum { TW_KEY_SIZE = 20 };
#define TW_KEY_PREFIX "v1-"

typedef struct {
    int number; /* from 1 */
    int line;
    char key[TW_KEY_SIZE]; /* from its cells, so that it holds when rows are added or sorted */
    cJSON *input;          /* {column: text} */
    cJSON *job;            /* {task or flow, url?, login?, vars, safe_to_retry} */
    bool done, succeeded;
} tw_row;

typedef struct {
    tw_row *items;
    tw_row **by_key;
    size_t count;
    int with_blanks, first_blank_line; /* rows whose task uses a cell that is empty */
} tw_rows;

/* What holds for a row that does not say otherwise. */
typedef struct {
    const char *task; /* with $name for a column */
    const char *flow;
    const char *url;
    const cJSON *vars;
    const char *folder;    /* where a row's own paths start; NULL leaves them as written */
    tw_decoding *decoding; /* or NULL */
} tw_row_defaults;

/* Reads JSON Lines or CSV, and checks every row. Clear out whatever the status. */
tw_status tw_rows_read(tw_op *op, const char *path, const tw_row_defaults *defaults, tw_rows *out);
void tw_rows_clear(tw_rows *rows);

/* NULL if there is none. */
tw_row *tw_rows_find(const tw_rows *rows, const char *key);

tw_status tw_job_make(tw_op *op, const cJSON *input, const tw_row_defaults *defaults, cJSON **job);
/* The names of the columns that a header is likely to have, as a new array. */
tw_status tw_job_columns(tw_op *op, const tw_row_defaults *defaults, cJSON **names);
/* Checks a job, which may have come from another machine. */
tw_status tw_job_check(tw_op *op, const cJSON *job);
