/* CSV as spreadsheets save and open it, on libcsv. */
#pragma once

#include "batch/rows/table.h"

/* Finds the separator and the header, and visits the table's records. With may_be_torn, a last one
 * that was cut short is no error. */
tw_status tw_csv_read(tw_op *op, const char *path, const char *text, bool may_be_torn,
                      tw_table *table);

/* Appends a line with the cells of these columns, or with NULL the columns' names. */
void tw_csv_write_line(tw_buf *out, const cJSON *columns, const cJSON *cells);
