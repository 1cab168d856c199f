#include <string.h>

#include "agent/journal/database.h"
#include "agent/journal/upgrade.h"
#include "base/text/str.h"

#define SELECT_RUNS                                                                                \
    "SELECT key, id, started, status, options,"                                                    \
    " (SELECT json_extract(json, '$.time') FROM events WHERE run = runs.key ORDER BY key DESC "    \
    "LIMIT 1),"                                                                                    \
    " (SELECT count(*) FROM events WHERE run = runs.key AND type = 'step_started'"                 \
    "   AND json_extract(json, '$.agent') = 'main'),"                                              \
    " (SELECT json_object("                                                                        \
    "    'input_tokens', total(json_extract(json, '$.usage.input_tokens')),"                       \
    "    'cached_tokens', total(json_extract(json, '$.usage.cached_tokens')),"                     \
    "    'output_tokens', total(json_extract(json, '$.usage.output_tokens')),"                     \
    "    'cost', iif(count(*) = count(json_extract(json, '$.usage.cost')),"                        \
    "                total(json_extract(json, '$.usage.cost')), NULL))"                            \
    "  FROM events WHERE run = runs.key AND type = 'model_reply')"                                 \
    " FROM runs "

enum { KEY, ID, STARTED, STATUS, OPTIONS, UPDATED, STEPS, USAGE };

typedef struct {
    const tw_journal *journal;
    cJSON *runs;
    const char *status; /* NULL for any */
    int limit;          /* 0 for none */
    bool with_options;
    int count;
} run_list;

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static tw_status json_at(tw_op *op, sqlite3_stmt *row, int column, cJSON **out)
{
    const char *text = text_at(row, column);
    tw_status rc = text ? tw_json_parse_text(op, text, out) : tw_op_nomem(op);
    return rc == TW_EUSAGE ? tw_op_wrap(op, TW_EIO, "the journal is damaged") : rc;
}

static tw_status add_run(tw_op *op, void *user, sqlite3_stmt *row)
{
    run_list *list = user;
    cJSON *started = NULL, *usage = NULL, *options = NULL;
    const char *status = text_at(row, STATUS);
    if (tw_journal_is_running(list->journal, sqlite3_column_int64(row, KEY)))
        status = "running";
    else if (tw_str_equal(status, "running"))
        status = "crashed";
    if (list->status &&
        (!tw_str_equal(status, list->status) || (list->limit && list->count == list->limit)))
        return TW_OK;
    list->count++;

    tw_status rc = json_at(op, row, STARTED, &started);
    if (!rc)
        rc = json_at(op, row, USAGE, &usage);
    if (!rc && list->with_options)
        rc = json_at(op, row, OPTIONS, &options);
    if (!rc) {
        int64_t time = tw_json_int64(started, "time", 0);
        int64_t updated = sqlite3_column_int64(row, UPDATED);
        rc = tw_json_push(op, list->runs,
                          tw_json("{id:%s, task:%j, flow:%j, model:%j, status:%s, started:%l,"
                                  " updated:%l, steps:%d, usage:%j, background:%j, options:%j}",
                                  text_at(row, ID), tw_json_get(started, "task"),
                                  tw_json_get(started, "flow"), tw_json_get(started, "model"),
                                  status, time, updated > time ? updated : time,
                                  sqlite3_column_int(row, STEPS), usage,
                                  tw_json_get(started, "background"), options));
    }
    cJSON_Delete(started);
    cJSON_Delete(usage);
    cJSON_Delete(options);
    return rc;
}

/* Newest first: the runs whose id starts or ends with part. Only a run's lock tells running from
 * crashed, so those two are told apart, and counted, in add_run(). */
static tw_status select_runs(tw_op *op, tw_journal *journal, const char *part, run_list list,
                             cJSON **runs)
{
    const char *stored = tw_str_equal(list.status, "crashed") ? "running" : list.status;
    bool limited = list.limit && !tw_str_equal(stored, "running");
    list.journal = journal;
    tw_status rc = (list.runs = cJSON_CreateArray()) ? TW_OK : tw_op_nomem(op);
    if (!rc)
        rc = tw_journal_query(
            op, journal, add_run, &list,
            SELECT_RUNS "WHERE ?1 IN (substr(id, 1, length(?1)), substr(id, -length(?1)))"
                        " AND ?2 IN (status, '') ORDER BY key DESC LIMIT ?3",
            "ssl", part, stored ? stored : "", (int64_t)(limited ? list.limit : -1));
    if (rc)
        cJSON_Delete(list.runs);
    *runs = rc ? NULL : list.runs;
    return rc;
}

tw_status tw_journal_list(tw_op *op, tw_journal *journal, const char *status, int limit,
                          cJSON **runs)
{
    return select_runs(op, journal, "", (run_list){.status = status, .limit = limit}, runs);
}

tw_status tw_journal_find(tw_op *op, tw_journal *journal, const char *name, cJSON **run)
{
    cJSON *runs = NULL;
    *run = NULL;
    if (tw_str_blank(name))
        return tw_op_fail(op, TW_EUSAGE, "name a run by its id, or say `last`");
    bool last = tw_str_equal_nocase(name, "last");
    tw_status rc = select_runs(op, journal, last ? "" : name,
                               (run_list){.limit = last ? 1 : 2, .with_options = true}, &runs);
    if (rc)
        return rc;
    if (!runs->child && last)
        rc = tw_op_fail(op, TW_EUSAGE, "the journal in %s has no runs yet", journal->folder);
    else if (!runs->child)
        rc = tw_op_fail(op, TW_EUSAGE, "the journal has no run %s: `tabwright runs` lists them",
                        name);
    else if (runs->child->next)
        rc = tw_op_fail(op, TW_EUSAGE, "several runs match %s, such as %s and %s", name,
                        tw_json_string(runs->child, "id", ""),
                        tw_json_string(runs->child->next, "id", ""));
    else
        *run = cJSON_DetachItemViaPointer(runs, runs->child);
    cJSON_Delete(runs);
    return rc;
}

tw_status tw_journal_find_to_resume(tw_op *op, tw_journal *journal, const char *name, cJSON **run)
{
    run_list wanted = {.status = "waiting", .limit = 2, .with_options = true};
    cJSON *waiting = NULL;
    tw_status rc = tw_journal_find(op, journal, name, run);
    if (rc || !tw_str_equal_nocase(name, "last") ||
        !(tw_json_is(*run, "status", "running") || tw_json_get(*run, "background")))
        return rc;
    rc = select_runs(op, journal, "", wanted, &waiting);
    if (!rc && cJSON_GetArraySize(waiting) > 1 && !tw_json_is(*run, "status", "waiting"))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "several runs wait for an answer, so name one: `tabwright runs --status "
                        "waiting` lists them");
    if (rc || waiting->child) {
        cJSON_Delete(*run);
        *run = rc ? NULL : cJSON_DetachItemFromArray(waiting, 0);
    }
    cJSON_Delete(waiting);
    return rc;
}

typedef struct {
    tw_journal_visitor visit;
    void *user;
} event_reader;

static tw_status visit_event(tw_op *op, void *user, sqlite3_stmt *row)
{
    const event_reader *reader = user;
    cJSON *event = NULL;
    tw_status rc = tw_op_check(op);
    if (rc || (rc = json_at(op, row, 0, &event)))
        return rc;
    const void *attachment = sqlite3_column_blob(row, 1);
    size_t size = attachment ? (size_t)sqlite3_column_bytes(row, 1) : 0;
    if (!(rc = tw_event_upgrade(op, event)))
        rc = reader->visit(op, reader->user, event, attachment, size);
    cJSON_Delete(event);
    return rc;
}

tw_status tw_journal_read(tw_op *op, tw_journal *journal, const char *run_id, bool attachments,
                          tw_journal_visitor visit, void *user)
{
    event_reader reader = {visit, user};
    return tw_journal_query(
        op, journal, visit_event, &reader,
        "SELECT json, iif(?, (SELECT bytes FROM attachments WHERE event = events.key), NULL)"
        " FROM events WHERE run = (SELECT key FROM runs WHERE id = ?) ORDER BY key",
        "ls", (int64_t)attachments, run_id);
}

static tw_status collect(tw_op *op, void *events, const cJSON *event, const void *attachment,
                         size_t attachment_size)
{
    (void)attachment, (void)attachment_size;
    return tw_json_push(op, events, cJSON_Duplicate(event, true));
}

tw_status tw_journal_load(tw_op *op, const tw_config *config, const char *name, cJSON **run,
                          cJSON **events)
{
    tw_journal *journal = NULL;
    *run = NULL;
    *events = cJSON_CreateArray();
    tw_status rc = *events ? tw_journal_open(op, config, false, &journal) : tw_op_nomem(op);
    if (!rc)
        rc = tw_journal_find(op, journal, name, run);
    if (!rc)
        rc = tw_journal_read(op, journal, tw_json_string(*run, "id", ""), false, collect, *events);
    tw_journal_free(journal);
    if (rc) {
        cJSON_Delete(*run);
        cJSON_Delete(*events);
        *run = *events = NULL;
    }
    return rc;
}
