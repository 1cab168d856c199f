/* CSV as spreadsheets save and open it, on libcsv. */
#pragma once

#include "base/json.h"

/* Finds the separator and the header, which is the line with the most of the `expected` column
 * names. *header gets the names, and *records [{line, cells: {name: text}}] without blank rows.
 * With may_be_torn, a last record that was cut short is no error. */
tw_status tw_csv_read(tw_op *op, const char *path, const char *text, const cJSON *expected,
                      bool may_be_torn, cJSON **header, cJSON **records);

/* Appends a line with the cells of these columns, or with NULL the columns' names. */
void tw_csv_write_line(tw_buf *out, const cJSON *columns, const cJSON *cells);

/* The form in which column names are compared: "First Name" is first_name. */
typedef struct {
    char text[128];
} tw_column;

tw_column tw_column_of(const char *name, size_t size);
