/* Looks for signs that a sheet would not be run as its author meant. */
#pragma once

#include "batch/rows/job.h"

typedef struct {
    int rows;
    char column[128];
} tw_override;

/* Start with all zeros. */
typedef struct {
    int rows;
    bool uses_column;
    int with_blanks, first_blank_line;
    tw_override work, url;
    int totals_line; /* if the last row so far looks like totals */
    /* Rows with a single cell: where those at the end begin, and whether one came before a full
     * row. */
    int footer_line;
    bool ends_with_single, has_single_rows;
    cJSON *defaults; /* {flow: {text, columns}} for the first row of each that leaves defaults */
} tw_survey;

tw_status tw_survey_row(tw_op *op, tw_survey *survey, const tw_record *record, const cJSON *job,
                        const tw_job_use *use);
/* After the last row. Refuses the file, or appends a line for each warning. */
tw_status tw_survey_finish(tw_op *op, const tw_survey *survey, const char *path,
                           const tw_row_defaults *defaults, tw_buf *warnings);
void tw_survey_clear(tw_survey *survey);
