/* Rows in JSON Lines, or in one JSON array. */
#pragma once

#include "batch/rows/table.h"

/* Visits each as a record. In an array, places stand in for lines. It changes text. */
tw_status tw_json_rows_read(tw_op *op, const char *path, char *text, tw_record_visitor visit,
                            void *user);
