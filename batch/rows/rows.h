/* A batch's file as rows. They are checked one by one and put aside in a temporary file, so that
 * memory holds only an entry for each, and the file may change while the batch runs. */
#pragma once

#include "base/text/charset.h"
#include "batch/rows/job.h"

/* "v1-" and 16 hex digits. The version is that of the results that are stored under it. */
enum { TW_KEY_SIZE = 20 };
#define TW_KEY_PREFIX "v1-"

typedef struct {
    uint64_t hash;   /* of its cells, so that it holds when rows are added or sorted */
    uint32_t offset; /* in the temporary file */
    bool safe_to_retry : 1;
    bool like_previous : 1; /* it has the same flow, login and columns */
    bool done, succeeded;
    bool reopened; /* it failed in an earlier run, and is to be run again */
} tw_row_entry;

typedef struct {
    tw_row_entry *entries; /* in the file's order */
    size_t count;
    tw_row_entry **by_key;
    const tw_row_defaults *defaults;
    cJSON *columns; /* the names of a table's; NULL if each row has its own */
    int fd;
    size_t size;
} tw_rows;

typedef struct {
    int number; /* from 1 */
    char key[TW_KEY_SIZE];
    cJSON *input; /* {column: text} */
    cJSON *job;
} tw_row;

typedef struct {
    const char *path;
    const char *sheet; /* of a workbook, or NULL */
    tw_decoding *how;  /* its warnings get all that the user should hear before a row runs */
} tw_row_source;

/* Reads CSV, .xlsx or JSON Lines, and checks every row. defaults must outlive the rows. Clear out
 * whatever the status. */
tw_status tw_rows_read(tw_op *op, const tw_row_source *source, const tw_row_defaults *defaults,
                       tw_rows *out);
void tw_rows_clear(tw_rows *rows);

/* NULL if there is none. */
tw_row_entry *tw_rows_find(const tw_rows *rows, const char *key);

/* Safe from any thread. Clear out whatever the status. */
tw_status tw_rows_load(tw_op *op, const tw_rows *rows, const tw_row_entry *entry, tw_row *out);
void tw_row_clear(tw_row *row);
