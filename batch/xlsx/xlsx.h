/* Rows from an Excel workbook. */
#pragma once

#include "batch/rows/table.h"

/* Whether a file starts as workbooks do, those that cannot be read too. */
bool tw_is_workbook(const tw_buf *bytes);

/* Visits the records of the sheet with this name. With NULL, that is the only visible one whose
 * header has the most expected names. Appends a line for each warning. */
tw_status tw_xlsx_read(tw_op *op, const char *path, const tw_buf *bytes, const char *sheet,
                       tw_table *table, tw_buf *warnings);
