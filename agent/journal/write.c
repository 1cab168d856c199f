#include <stdlib.h>
#include <string.h>

#include "agent/journal/database.h"
#include "agent/journal/state.h"
#include "base/text/str.h"

/* Locks the run of that id. *key is 0 unless it worked. */
static tw_status claim(tw_op *op, tw_journal *journal, const char *run_id, int64_t *key)
{
    int64_t found = 0;
    bool taken = false;
    *key = 0;
    tw_status rc = tw_journal_query(op, journal, tw_journal_take_integer, &found,
                                    "SELECT key FROM runs WHERE id = ?", "s", run_id);
    if (!rc && !found)
        rc = tw_op_fail(op, TW_EUSAGE, "the journal has no run %s", run_id);
    if (!rc)
        rc = tw_journal_lock(op, journal, found, &taken);
    if (!rc && !taken)
        rc = tw_op_fail(op, TW_EBLOCKED, "run %s is still running: wait for it, or stop it first",
                        run_id);
    if (!rc)
        *key = found;
    return rc;
}

static tw_status add_run(tw_op *op, tw_journal *journal, const char *run_id, const cJSON *started,
                         const cJSON *options)
{
    char *started_text = tw_json_print(started);
    char *options_text = tw_json_print(options);
    tw_status rc = started_text && options_text ? TW_OK : tw_op_nomem(op);
    if (!rc)
        rc = tw_journal_execute(
            op, journal,
            "INSERT INTO runs(id, started, options, status) VALUES(?, ?, ?, 'running')"
            " ON CONFLICT(id) DO UPDATE SET options = excluded.options, status = 'running',"
            " started = iif(json_extract(started, '$.type') = 'driving_started', excluded.started, "
            "started)",
            "sss", run_id, started_text, options_text);
    free(started_text);
    free(options_text);
    return rc;
}

tw_status tw_journal_begin(tw_op *op, tw_journal *journal, const char *run_id, const cJSON *started,
                           const cJSON *options)
{
    int64_t key = 0;
    tw_status rc = tw_journal_start_transaction(op, journal);
    if (rc)
        return rc;
    if (started)
        rc = add_run(op, journal, run_id, started, options);
    if (!rc)
        rc = claim(op, journal, run_id, &key);
    if (!rc && journal->running && journal->running != key)
        tw_journal_unlock(journal, journal->running);
    if (!rc)
        journal->running = key;
    return tw_journal_end_transaction(op, journal, rc);
}

tw_status tw_journal_end(tw_op *op, tw_journal *journal, const char *status)
{
    tw_status rc = TW_OK;
    if (!journal->running)
        return rc;
    if (status)
        rc = tw_journal_execute(op, journal, "UPDATE runs SET status = ? WHERE key = ?", "sl",
                                status, journal->running);
    tw_journal_unlock(journal, journal->running);
    journal->running = 0;
    return rc;
}

/* A request that carries an image is mostly that image, so it falls under the cap too. These are
 * the first bytes of a JPEG and of a PNG, in base64. */
static bool holds_picture(const cJSON *event, const void *bytes, size_t size)
{
    static const char *const signatures[] = {"/9j/4AAQ", "iVBORw0KGgo"};
    for (size_t i = 0; i < TW_COUNT(signatures); i++)
        if (memmem(bytes, size, signatures[i], strlen(signatures[i])))
            return true;
    return tw_json_is(event, "type", "screenshot");
}

static tw_status drop_oldest_pictures(tw_op *op, tw_journal *journal)
{
    tw_status rc;
    do {
        rc = tw_journal_execute(op, journal,
                                "DELETE FROM attachments"
                                " WHERE event = (SELECT min(event) FROM attachments WHERE picture)"
                                " AND (SELECT picture_bytes FROM totals) > ?",
                                "l", journal->picture_bytes);
    } while (!rc && sqlite3_changes(journal->db) > 0);
    return rc;
}

static tw_status add_event(tw_op *op, tw_journal *journal, const cJSON *event)
{
    char *text = tw_json_print(event);
    if (!text)
        return tw_op_nomem(op);
    tw_status rc = tw_journal_execute(
        op, journal, "INSERT INTO events(run, type, json) SELECT key, ?, ? FROM runs WHERE id = ?",
        "sss", tw_json_string(event, "type", ""), text, tw_json_string(event, "run_id", ""));
    free(text);
    return rc;
}

tw_status tw_journal_append(tw_op *op, tw_journal *journal, const cJSON *event,
                            const void *attachment, size_t attachment_size)
{
    if (!attachment_size)
        return add_event(op, journal, event);

    bool picture = holds_picture(event, attachment, attachment_size);
    tw_status rc = tw_journal_start_transaction(op, journal);
    if (rc)
        return rc;
    rc = add_event(op, journal, event);
    if (!rc && sqlite3_changes(journal->db) > 0)
        rc = tw_journal_execute(op, journal,
                                "INSERT INTO attachments VALUES(last_insert_rowid(), ?, ?)", "lb",
                                (int64_t)picture, attachment, attachment_size);
    if (!rc && picture)
        rc = drop_oldest_pictures(op, journal);
    return tw_journal_end_transaction(op, journal, rc);
}

tw_status tw_journal_remove(tw_op *op, tw_journal *journal, const char *run_id)
{
    static const char *const removals[] = {
        "DELETE FROM attachments WHERE event IN (SELECT key FROM events WHERE run = ?)",
        "DELETE FROM events WHERE run = ?",
        "DELETE FROM runs WHERE key = ?",
    };
    int64_t key = 0;
    tw_status rc = tw_journal_start_transaction(op, journal);
    if (rc)
        return rc;
    rc = claim(op, journal, run_id, &key);
    for (size_t i = 0; !rc && i < TW_COUNT(removals); i++)
        rc = tw_journal_execute(op, journal, removals[i], "l", key);
    if (!rc)
        rc = tw_state_remove(op, journal, run_id);
    rc = tw_journal_end_transaction(op, journal, rc);
    if (key)
        tw_journal_unlock(journal, key);
    return rc;
}

tw_status tw_journal_shrink(tw_op *op, tw_journal *journal)
{
    tw_status rc = tw_journal_execute(op, journal, "PRAGMA incremental_vacuum", "");
    return rc ? rc : tw_journal_execute(op, journal, "PRAGMA wal_checkpoint(PASSIVE)", "");
}
