#include "agent/memory/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system/file.h"

enum { LOCK_POLL_MS = 5, LOCK_TRIES = 2000 };

static const char schema[] =
    "CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL,"
    " text TEXT NOT NULL, created INTEGER NOT NULL, run_id TEXT, url TEXT, UNIQUE (kind, text));"
    "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text,"
    " tokenize = 'porter unicode61 remove_diacritics 2');"
    "CREATE TABLE IF NOT EXISTS vectors (id INTEGER PRIMARY KEY, model TEXT NOT NULL,"
    " vector BLOB NOT NULL);"
    "CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON entries BEGIN"
    " DELETE FROM words WHERE rowid = old.id; DELETE FROM vectors WHERE id = old.id; END;"
    "PRAGMA user_version = 1;";

tw_status tw_memory_check(tw_op *op, tw_memory *memory, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return TW_OK;
    if (result == SQLITE_NOMEM)
        return tw_op_nomem(op);
    tw_status rc = tw_op_check(op);
    return rc ? rc : tw_op_fail(op, TW_EIO, "%s: %s", memory->path, sqlite3_errmsg(memory->db));
}

static tw_status run_script(tw_op *op, tw_memory *memory, const char *sql)
{
    memory->op = op;
    return tw_memory_check(op, memory, sqlite3_exec(memory->db, sql, NULL, NULL, NULL));
}

tw_status tw_memory_begin(tw_op *op, tw_memory *memory)
{
    return run_script(op, memory, "BEGIN IMMEDIATE");
}

tw_status tw_memory_end(tw_op *op, tw_memory *memory, tw_status rc)
{
    if (rc || (rc = run_script(op, memory, "COMMIT")))
        sqlite3_exec(memory->db, "ROLLBACK", NULL, NULL, NULL);
    return rc;
}

static int bind_value(sqlite3_stmt *statement, int position, const cJSON *value)
{
    if (cJSON_IsString(value))
        return sqlite3_bind_text(statement, position, value->valuestring, -1, SQLITE_TRANSIENT);
    if (cJSON_IsNumber(value))
        return sqlite3_bind_int64(statement, position, (int64_t)value->valuedouble);
    return SQLITE_OK;
}

tw_status tw_memory_prepare(tw_op *op, tw_memory *memory, const char *sql, cJSON *values,
                            sqlite3_stmt **out)
{
    const cJSON *value;
    int position = 0;
    *out = NULL;
    memory->op = op;
    int result = values ? sqlite3_prepare_v2(memory->db, sql, -1, out, NULL) : SQLITE_NOMEM;
    cJSON_ArrayForEach(value, values) {
        if (result == SQLITE_OK)
            result = bind_value(*out, ++position, value);
    }
    cJSON_Delete(values);
    return tw_memory_check(op, memory, result);
}

static tw_status push_row(tw_op *op, sqlite3_stmt *statement, cJSON *rows)
{
    cJSON *row = cJSON_CreateObject();
    tw_status rc = tw_json_push(op, rows, row);
    for (int i = 0; !rc && i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        const char *name = sqlite3_column_name(statement, i);
        if (!name)
            return tw_op_nomem(op);
        if (type == SQLITE_INTEGER)
            rc = tw_json_set(op, row, name,
                             tw_json("%l", (int64_t)sqlite3_column_int64(statement, i)));
        else if (type == SQLITE_TEXT)
            rc = tw_json_set(op, row, name,
                             cJSON_CreateString((const char *)sqlite3_column_text(statement, i)));
    }
    return rc;
}

tw_status tw_memory_query(tw_op *op, tw_memory *memory, const char *sql, cJSON *values,
                          cJSON **rows)
{
    sqlite3_stmt *statement;
    cJSON *found = cJSON_CreateArray();
    tw_status rc = tw_memory_prepare(op, memory, sql, values, &statement);
    int result = SQLITE_DONE;
    if (!rc && !found)
        rc = tw_op_nomem(op);
    while (!rc && (result = sqlite3_step(statement)) == SQLITE_ROW)
        rc = push_row(op, statement, found);
    if (!rc)
        rc = tw_memory_check(op, memory, result);
    sqlite3_finalize(statement);
    if (rows)
        *rows = rc ? NULL : found;
    if (rc || !rows)
        cJSON_Delete(found);
    return rc;
}

static int wait_for_lock(void *user, int tries)
{
    tw_memory *memory = user;
    return tries < LOCK_TRIES && tw_op_sleep(memory->op, LOCK_POLL_MS) == TW_OK;
}

/* SQLite would make the file readable by all. */
static tw_status create_private(tw_op *op, const char *path)
{
    char *folder = tw_path_folder(path);
    tw_status rc = folder ? tw_folder_make(op, folder, 0700) : tw_op_nomem(op);
    free(folder);
    if (rc)
        return rc;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    else if (errno != EEXIST)
        return tw_op_fail(op, TW_EIO, "cannot create %s: %s", path, tw_errno_text(errno));
    return TW_OK;
}

static tw_status check_version(tw_op *op, tw_memory *memory)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory, "PRAGMA user_version", tw_json("[]"), &rows);
    int version = tw_json_int(cJSON_GetArrayItem(rows, 0), "user_version", 0);
    cJSON_Delete(rows);
    if (rc || version == TW_MEMORY_VERSION)
        return rc;
    if (version > TW_MEMORY_VERSION)
        return tw_op_fail(op, TW_EUSAGE,
                          "%s is from a newer tabwright (version %d of the format); upgrade to "
                          "use it",
                          memory->path, version);
    if ((rc = tw_memory_begin(op, memory)))
        return rc;
    return tw_memory_end(op, memory, run_script(op, memory, schema));
}

static tw_status open_database(tw_op *op, tw_memory *memory, bool create)
{
    bool exists = tw_file_exists(memory->path);
    tw_status rc = create && !exists ? create_private(op, memory->path) : TW_OK;
    if (rc)
        return rc;
    int result = sqlite3_open_v2(create || exists ? memory->path : ":memory:", &memory->db,
                                 SQLITE_OPEN_READWRITE, NULL);
    if ((rc = tw_memory_check(op, memory, result)))
        return rc;
    sqlite3_busy_handler(memory->db, wait_for_lock, memory);
    rc = run_script(op, memory, "PRAGMA secure_delete = ON");
    return rc ? rc : check_version(op, memory);
}

tw_status tw_memory_open(tw_op *op, const tw_config *config, bool create, tw_memory **out)
{
    tw_memory *memory = calloc(1, sizeof *memory);
    tw_status rc =
        memory ? tw_config_home_path(op, config, "memory.db", &memory->path) : tw_op_nomem(op);
    if (rc || (rc = open_database(op, memory, create))) {
        tw_memory_free(memory);
        memory = NULL;
    }
    *out = memory;
    return rc;
}

void tw_memory_free(tw_memory *memory)
{
    if (!memory)
        return;
    sqlite3_close(memory->db);
    free(memory->path);
    free(memory);
}
