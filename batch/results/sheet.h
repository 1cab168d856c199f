/* Results as lines of a spreadsheet. A line is {column: text}. */
#pragma once

#include "batch/rows/rows.h"

/* The lines for one result: one, or one for each item if it is a list. */
tw_status tw_sheet_lines(tw_op *op, const tw_row *row, const cJSON *result, cJSON **lines);

/* Adds the columns that these lines need. `key` stays last, so it shows that a line is whole. */
tw_status tw_sheet_widen(tw_op *op, cJSON *columns, const cJSON *lines);

/* Reads a file of results, less a last result that was cut short. */
tw_status tw_sheet_read(tw_op *op, const char *path, tw_decoding *how, cJSON **columns,
                        cJSON **lines);
