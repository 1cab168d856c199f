#include "agent/journal/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/system/file.h"
#include "base/system/process.h"

enum {
    FORMAT_VERSION = 1,
    BUSY_LIMIT_MS = 15000,
    BUSY_LIMIT_WHEN_ENDED_MS = 200 /* a cancelled run still records how it ended */
};

static const char schema[] =
    "CREATE TABLE runs(key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  started TEXT NOT NULL, options TEXT NOT NULL, status TEXT NOT NULL);"
    "CREATE TABLE events(key INTEGER PRIMARY KEY, run INTEGER NOT NULL, type TEXT NOT NULL,"
    "  json TEXT NOT NULL);"
    "CREATE INDEX events_of_run ON events(run);"
    "CREATE TABLE attachments(event INTEGER PRIMARY KEY, picture INTEGER NOT NULL,"
    "  bytes BLOB NOT NULL);"
    "CREATE INDEX pictures ON attachments(event) WHERE picture;"
    "CREATE TABLE totals(picture_bytes INTEGER NOT NULL);"
    "INSERT INTO totals VALUES(0);"
    "CREATE TRIGGER picture_added AFTER INSERT ON attachments WHEN new.picture BEGIN"
    "  UPDATE totals SET picture_bytes = picture_bytes + length(new.bytes); END;"
    "CREATE TRIGGER picture_removed AFTER DELETE ON attachments WHEN old.picture BEGIN"
    "  UPDATE totals SET picture_bytes = picture_bytes - length(old.bytes); END;"
    "PRAGMA user_version = 1;";

static tw_status check(tw_op *op, const tw_journal *journal, int code)
{
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return TW_OK;
    if (code == SQLITE_NOMEM)
        return tw_op_nomem(op);
    bool damaged = code == SQLITE_NOTADB || code == SQLITE_CORRUPT;
    return tw_op_fail(op, TW_EIO, "the journal in %s: %s%s", journal->folder,
                      sqlite3_errmsg(journal->db),
                      damaged ? "; move that folder away to start a new one" : "");
}

/* SQLite offers no way to be woken when another process commits, so this has to poll. */
static int wait_for_other_process(void *user, int tries)
{
    tw_journal *journal = user;
    if (tries == 0)
        journal->busy_since = tw_now_ms();
    int64_t limit = tw_op_check(journal->op) ? BUSY_LIMIT_WHEN_ENDED_MS : BUSY_LIMIT_MS;
    if (tw_now_ms() - journal->busy_since > limit)
        return 0;
    sqlite3_sleep(tries < 20 ? 1 : 5);
    return 1;
}

static int prepare(tw_journal *journal, const char *sql, sqlite3_stmt **out)
{
    for (size_t i = 0; i < TW_JOURNAL_STATEMENTS; i++) {
        int code = SQLITE_OK;
        if (!journal->prepared[i].sql)
            code = sqlite3_prepare_v2(journal->db, sql, -1, &journal->prepared[i].statement, NULL);
        else if (journal->prepared[i].sql != sql)
            continue;
        if (code == SQLITE_OK)
            journal->prepared[i].sql = sql;
        *out = journal->prepared[i].statement;
        return code;
    }
    return SQLITE_MISUSE;
}

static int bind(sqlite3_stmt *statement, const char *types, va_list args)
{
    int code = SQLITE_OK;
    for (int i = 0; types[i] && code == SQLITE_OK; i++) {
        if (types[i] == 'l') {
            code = sqlite3_bind_int64(statement, i + 1, va_arg(args, int64_t));
        } else if (types[i] == 's') {
            code = sqlite3_bind_text(statement, i + 1, va_arg(args, char *), -1, SQLITE_STATIC);
        } else {
            const void *bytes = va_arg(args, const void *);
            size_t size = va_arg(args, size_t);
            code = sqlite3_bind_blob64(statement, i + 1, bytes, size, SQLITE_STATIC);
        }
    }
    return code;
}

tw_status tw_journal_query(tw_op *op, tw_journal *journal, tw_row_visitor visit, void *user,
                           const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = NULL;
    journal->op = op;
    int code = prepare(journal, sql, &statement);
    if (code != SQLITE_OK)
        return check(op, journal, code);

    va_list args;
    va_start(args, types);
    code = bind(statement, types, args);
    va_end(args);

    tw_status rc = check(op, journal, code);
    while (!rc && (code = sqlite3_step(statement)) == SQLITE_ROW)
        rc = visit ? visit(op, user, statement) : TW_OK;
    if (!rc)
        rc = check(op, journal, code);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return rc;
}

tw_status tw_journal_take_integer(tw_op *op, void *user, sqlite3_stmt *row)
{
    (void)op;
    *(int64_t *)user = sqlite3_column_int64(row, 0);
    return TW_OK;
}

tw_status tw_journal_start_transaction(tw_op *op, tw_journal *journal)
{
    return tw_journal_execute(op, journal, "BEGIN IMMEDIATE", "");
}

tw_status tw_journal_end_transaction(tw_op *op, tw_journal *journal, tw_status status)
{
    if (!status)
        status = tw_journal_execute(op, journal, "COMMIT", "");
    if (!sqlite3_get_autocommit(journal->db))
        sqlite3_exec(journal->db, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

static tw_status run_script(tw_op *op, tw_journal *journal, const char *sql)
{
    journal->op = op;
    /* A change of journal mode does not call the busy handler. */
    int code = SQLITE_OK;
    for (int tries = 0; (code = sqlite3_exec(journal->db, sql, NULL, NULL, NULL)) == SQLITE_BUSY;)
        if (!wait_for_other_process(journal, tries++))
            break;
    return check(op, journal, code);
}

static tw_status read_version(tw_op *op, tw_journal *journal, int64_t *version)
{
    tw_status rc =
        tw_journal_query(op, journal, tw_journal_take_integer, version, "PRAGMA user_version", "");
    if (!rc && *version > FORMAT_VERSION)
        return tw_op_fail(op, TW_EUSAGE,
                          "the journal in %s has format %d, and this release reads up to %d: "
                          "upgrade tabwright, or use another home",
                          journal->folder, (int)*version, FORMAT_VERSION);
    return rc;
}

static tw_status create_tables(tw_op *op, tw_journal *journal)
{
    int64_t version = 0;
    /* An empty journal is not worth a wait for the disk. */
    tw_status rc = run_script(op, journal,
                              "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL;"
                              "PRAGMA journal_mode = WAL");
    if (rc || (rc = tw_journal_start_transaction(op, journal)))
        return rc;
    rc = read_version(op, journal, &version); /* another process may have been first */
    if (!rc && version == 0)
        rc = run_script(op, journal, schema);
    return tw_journal_end_transaction(op, journal, rc);
}

static tw_status open_database(tw_op *op, tw_journal *journal, const char *path, bool on_disk)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int64_t version = 0;
    tw_status rc =
        check(op, journal, sqlite3_open_v2(on_disk ? path : ":memory:", &journal->db, flags, NULL));
    if (rc)
        return rc;
    sqlite3_busy_handler(journal->db, wait_for_other_process, journal);
    rc = read_version(op, journal, &version);
    if (!rc && version == 0) {
        if (on_disk)
            chmod(path, 0600); /* SQLite gives its other files the same mode */
        rc = create_tables(op, journal);
    }
    /* With WAL, NORMAL loses nothing when a process dies, and needs no flush for each commit. */
    return rc ? rc
              : run_script(op, journal, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512");
}

static tw_status open_locks(tw_op *op, tw_journal *journal, bool required)
{
    char *path = tw_path_join(journal->folder, "running.lock");
    if (!path)
        return tw_op_nomem(op);
    tw_status rc = TW_OK;
    journal->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (journal->lock_fd < 0 && required)
        rc = tw_op_fail(op, TW_EIO, "cannot write %s: %s", path, tw_errno_text(errno));
    free(path);
    return rc;
}

tw_status tw_journal_open(tw_op *op, const tw_config *config, bool create, tw_journal **out)
{
    char *path = NULL;
    tw_journal *journal = calloc(1, sizeof *journal);
    *out = NULL;
    if (!journal)
        return tw_op_nomem(op);
    journal->lock_fd = -1;
    journal->picture_bytes = tw_config_integer(config, "journal-screenshots-mb") * 1000000;

    tw_status rc = tw_config_home_path(op, config, "journal", &journal->folder);
    if (!rc && !(path = tw_path_join(journal->folder, "runs.db")))
        rc = tw_op_nomem(op);
    if (!rc && create)
        rc = tw_folder_make(op, journal->folder, 0700);
    bool on_disk = !rc && (create || tw_file_exists(path));
    if (on_disk)
        rc = open_locks(op, journal, create);
    if (!rc)
        rc = open_database(op, journal, path, on_disk);
    free(path);
    if (rc)
        tw_journal_free(journal);
    else
        *out = journal;
    return rc;
}

void tw_journal_free(tw_journal *journal)
{
    if (!journal)
        return;
    for (size_t i = 0; i < TW_JOURNAL_STATEMENTS; i++)
        sqlite3_finalize(journal->prepared[i].statement);
    if (journal->db)
        sqlite3_busy_handler(journal->db, NULL, NULL);
    sqlite3_close(journal->db);
    tw_close(&journal->lock_fd);
    free(journal->folder);
    free(journal);
}

tw_status tw_journal_lock(tw_op *op, tw_journal *journal, int64_t key, bool *taken)
{
    *taken = tw_byte_lock(journal->lock_fd, key);
    if (*taken || errno == EAGAIN || errno == EACCES)
        return TW_OK;
    return tw_op_fail(op, TW_EIO, "cannot lock the journal in %s: %s", journal->folder,
                      tw_errno_text(errno));
}

void tw_journal_unlock(tw_journal *journal, int64_t key)
{
    tw_byte_unlock(journal->lock_fd, key);
}

bool tw_journal_is_running(const tw_journal *journal, int64_t key)
{
    return tw_byte_is_locked(journal->lock_fd, key);
}
