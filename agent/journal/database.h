/* The journal's files and its connection to SQLite. */
#pragma once

#include <sqlite3.h>

#include "agent/journal/journal.h"

enum { TW_JOURNAL_STATEMENTS = 32 };

struct tw_journal {
    sqlite3 *db;
    char *folder;
    int64_t picture_bytes; /* the cap */
    int lock_fd;           /* byte N is locked while the run with key N is running */
    int64_t running;       /* the key of the run that this connection has begun, or 0 */
    tw_op *op;             /* of the statement under way, for the wait on another process */
    int64_t busy_since;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } prepared[TW_JOURNAL_STATEMENTS];
};

typedef tw_status (*tw_row_visitor)(tw_op *op, void *user, sqlite3_stmt *row);

/* Runs one statement, whose text must be a literal. `types` has a letter for each parameter:
 * s const char *, l int64_t, b const void * and size_t. visit may be NULL. */
tw_status tw_journal_query(tw_op *op, tw_journal *journal, tw_row_visitor visit, void *user,
                           const char *sql, const char *types, ...);
#define tw_journal_execute(op, journal, ...) tw_journal_query(op, journal, NULL, NULL, __VA_ARGS__)

/* A visitor that stores the first column in the int64_t that `user` points to. */
tw_status tw_journal_take_integer(tw_op *op, void *user, sqlite3_stmt *row);

tw_status tw_journal_start_transaction(tw_op *op, tw_journal *journal);
/* Commits after TW_OK and rolls back otherwise. Returns the status of the whole. */
tw_status tw_journal_end_transaction(tw_op *op, tw_journal *journal, tw_status status);

/* The system drops these locks when a process dies, however it dies. */
tw_status tw_journal_lock(tw_op *op, tw_journal *journal, int64_t key, bool *taken);
void tw_journal_unlock(tw_journal *journal, int64_t key);
/* Whether another connection holds the lock. */
bool tw_journal_is_running(const tw_journal *journal, int64_t key);
