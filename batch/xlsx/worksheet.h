/* One sheet of a workbook as lines of cells, each as the sheet shows it. */
#pragma once

#include "batch/rows/table.h"
#include "batch/xlsx/workbook.h"

/* Finds the header among the first lines. *has_rows says whether any line is below it. */
tw_status tw_worksheet_find_header(tw_op *op, const tw_workbook *book, const char *part,
                                   tw_header_guess *guess, bool *has_rows);

typedef struct {
    int failed_line; /* the row that a failure is about, or 0 */
    int hidden_rows; /* which were left out */
    bool has_regional_dates;
} tw_worksheet_report;

/* Visits the records below table->header_line. */
tw_status tw_worksheet_read(tw_op *op, const tw_workbook *book, const char *part, tw_table *table,
                            tw_worksheet_report *report);
