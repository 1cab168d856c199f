/* The SQLite side of the store, for the files of this folder. */
#pragma once

#include <sqlite3.h>

#include "agent/memory/store.h"

struct tw_memory {
    sqlite3 *db;
    char *path;
    tw_op *op; /* of the call under way, whose end stops the wait for a lock */
};

/* A report's stored kind is "report:WATCH", so that each watch has entries of its own. */
#define TW_MEMORY_COLUMNS                                                                          \
    "id, iif(kind GLOB 'report:*', 'report', kind) AS kind, text,"                                 \
    " strftime('%Y-%m-%dT%H:%M:%SZ', created, 'unixepoch') AS created, run_id, url,"               \
    " iif(kind GLOB 'report:*', substr(kind, 8), NULL) AS watch"

/* Within a transaction: adds the entry unless its text is there. *id is that of either. */
tw_status tw_memory_insert(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id,
                           bool *added);

/* Prepares sql and binds the array `values`, which it takes over. */
tw_status tw_memory_prepare(tw_op *op, tw_memory *memory, const char *sql, cJSON *values,
                            sqlite3_stmt **out);

/* Turns SQLite's result into a status. A row or the end is TW_OK. */
tw_status tw_memory_check(tw_op *op, tw_memory *memory, int result);

/* Runs one statement. *rows, unless rows is NULL, gets an object for each row. */
tw_status tw_memory_query(tw_op *op, tw_memory *memory, const char *sql, cJSON *values,
                          cJSON **rows);

tw_status tw_memory_begin(tw_op *op, tw_memory *memory);
/* Commits if rc is TW_OK, and otherwise rolls back and returns rc. */
tw_status tw_memory_end(tw_op *op, tw_memory *memory, tw_status rc);
