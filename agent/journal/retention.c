/* Keeps the journal within option "journal-keep". */
#include <stdlib.h>
#include <sys/stat.h>

#include "agent/journal/database.h"
#include "base/retention.h"
#include "base/system/file.h"
#include "base/text/str.h"

/* A long backlog is worked off over several runs, so that none waits long for it. */
enum { TRIM_MS = 2000 };

typedef struct {
    int64_t key, started, updated;
    char *id; /* NULL if there is no such run */
} old_run;

static tw_status take_run(tw_op *op, void *user, sqlite3_stmt *row)
{
    old_run *run = user;
    *run = (old_run){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                     sqlite3_column_int64(row, 2), tw_format("%s", sqlite3_column_text(row, 3))};
    return run->id ? TW_OK : tw_op_nomem(op);
}

/* The oldest after *run that waits for no answer. */
static tw_status next_run(tw_op *op, tw_journal *journal, old_run *run)
{
    free(run->id);
    run->id = NULL;
    return tw_journal_query(
        op, journal, take_run, run,
        "SELECT key, json_extract(started, '$.time'), (SELECT json_extract(json, '$.time')"
        "  FROM events WHERE run = runs.key ORDER BY key DESC LIMIT 1), id"
        " FROM runs WHERE key > ? AND key != ? AND status != 'waiting' ORDER BY key LIMIT 1",
        "ll", run->key, journal->running);
}

static tw_status is_too_large(tw_op *op, tw_journal *journal, int64_t limit, bool *out)
{
    int64_t used = 0;
    tw_status rc = tw_journal_query(op, journal, tw_journal_take_integer, &used,
                                    "SELECT (page_count - freelist_count) * page_size FROM"
                                    " pragma_page_count, pragma_freelist_count, pragma_page_size",
                                    "");
    *out = used > limit;
    return rc;
}

tw_status tw_journal_trim(tw_op *op, tw_journal *journal, const char *keep)
{
    tw_retention limit;
    old_run run = {0};
    bool has_removed = false, goes_on = keep && tw_retention_parse(keep, &limit);
    int64_t now = tw_wall_ms(), stop_at = tw_now_ms() + TRIM_MS;
    tw_status rc = TW_OK;
    while (goes_on && !rc && tw_now_ms() < stop_at && !(rc = tw_op_check(op)) &&
           !(rc = next_run(op, journal, &run)) && run.id) {
        if (limit.bytes)
            rc = is_too_large(op, journal, limit.bytes, &goes_on);
        else
            goes_on = run.started < now - limit.ms;
        if (rc || !goes_on || (!limit.bytes && run.updated >= now - limit.ms))
            continue;
        has_removed |= !(rc = tw_journal_remove(op, journal, run.id));
        if (rc == TW_EBLOCKED || rc == TW_EUSAGE) /* it is running, or another process took it */
            rc = TW_OK;
    }
    free(run.id);
    return !rc && has_removed ? tw_journal_shrink(op, journal) : rc;
}

tw_status tw_journal_size(tw_op *op, const tw_config *config, int64_t *bytes)
{
    char *folder = NULL;
    cJSON *names = NULL;
    const cJSON *name;
    tw_status rc = tw_config_home_path(op, config, "journal", &folder);
    *bytes = 0;
    if (!rc && tw_is_folder(folder))
        rc = tw_folder_list(op, folder, &names);
    cJSON_ArrayForEach(name, names) {
        struct stat info;
        char *path = tw_path_join(folder, name->valuestring);
        /* SQLite keeps this one only while the journal is open. */
        if (path && !tw_str_ends(path, "-shm") && stat(path, &info) == 0)
            *bytes += info.st_size;
        rc = path ? rc : tw_op_nomem(op);
        free(path);
    }
    cJSON_Delete(names);
    free(folder);
    return rc;
}
