#include <stdlib.h>

#include "agent/memory/database.h"
#include "agent/memory/words.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_HISTORY = 200, MAX_REPORTS = 50 };

/* By date first, since an import adds old entries under new ids. */
#define NEWEST_FIRST " ORDER BY entries.created DESC, id DESC"

/* A new string, or NULL when memory runs out. */
static char *stored_kind(const char *kind, const char *watch)
{
    return tw_format("%s%s%s", kind, watch ? ":" : "", watch ? watch : "");
}

static tw_status check_text(tw_op *op, const tw_memory_entry *entry)
{
    if (tw_str_blank(entry->text))
        return tw_op_fail(op, TW_EUSAGE, "there is no text to remember");
    if (!entry->watch && tw_utf8_length(entry->text) > TW_MEMORY_MAX_CHARS)
        return tw_op_fail(op, TW_EUSAGE, "an entry holds at most %d characters; split this one",
                          TW_MEMORY_MAX_CHARS);
    return TW_OK;
}

static tw_status find_entry(tw_op *op, tw_memory *memory, const char *kind, const char *text,
                            int64_t *id)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory, "SELECT id FROM entries WHERE kind = ? AND text = ?",
                                   tw_json("[%s, %s]", kind, text), &rows);
    *id = tw_json_int64(cJSON_GetArrayItem(rows, 0), "id", 0);
    cJSON_Delete(rows);
    return rc;
}

static tw_status insert_entry(tw_op *op, tw_memory *memory, const char *kind,
                              const tw_memory_entry *entry, int64_t *id)
{
    int64_t created = entry->created ? entry->created : tw_wall_ms() / 1000;
    tw_status rc = tw_memory_query(
        op, memory, "INSERT INTO entries (kind, text, created, run_id, url) VALUES (?, ?, ?, ?, ?)",
        tw_json("[%s, %s, %l, %s, %s]", kind, entry->text, created, entry->run, entry->url), NULL);
    if (rc)
        return rc;
    *id = sqlite3_last_insert_rowid(memory->db);
    tw_buf words = {0};
    tw_words_for_index(&words, entry->text);
    rc = tw_memory_query(op, memory, "INSERT INTO words (rowid, text) VALUES (?, ?)",
                         words.failed ? NULL : tw_json("[%l, %s]", *id, tw_buf_text(&words)), NULL);
    tw_buf_clear(&words);
    return rc;
}

tw_status tw_memory_insert(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id,
                           bool *added)
{
    char *kind = stored_kind(entry->kind, entry->watch);
    tw_status rc = kind ? check_text(op, entry) : tw_op_nomem(op);
    *added = !rc && !(rc = find_entry(op, memory, kind, entry->text, id)) && !*id;
    if (*added)
        rc = insert_entry(op, memory, kind, entry, id);
    free(kind);
    return rc;
}

/* Repeated text moves to the front, so that the newest entry is what happened last. */
static tw_status make_room(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int most)
{
    char *kind = stored_kind(entry->kind, entry->watch);
    tw_status rc =
        tw_memory_query(op, memory,
                        "DELETE FROM entries WHERE kind = ?1 AND (text = ?2 OR id NOT IN"
                        " (SELECT id FROM entries WHERE kind = ?1" NEWEST_FIRST " LIMIT ?3))",
                        kind ? tw_json("[%s, %s, %d]", kind, entry->text, most - 1) : NULL, NULL);
    free(kind);
    return rc;
}

tw_status tw_memory_add(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id)
{
    bool added;
    tw_status rc = tw_memory_begin(op, memory);
    if (rc)
        return rc;
    if (entry->watch || tw_str_equal(entry->kind, "history"))
        rc = make_room(op, memory, entry, entry->watch ? MAX_REPORTS : MAX_HISTORY);
    if (!rc)
        rc = tw_memory_insert(op, memory, entry, id, &added);
    return tw_memory_end(op, memory, rc);
}

tw_status tw_memory_forget(tw_op *op, tw_memory *memory, int64_t id)
{
    tw_status rc = tw_memory_begin(op, memory);
    if (rc)
        return rc;
    rc = tw_memory_query(op, memory, "DELETE FROM entries WHERE ? IN (id, 0)", tw_json("[%l]", id),
                         NULL);
    if (!rc && id && !sqlite3_changes(memory->db))
        rc = tw_op_fail(op, TW_EUSAGE, "there is no entry %lld", (long long)id);
    /* The index keeps a deleted row's words until it is rebuilt. */
    if (!rc)
        rc = tw_memory_query(op, memory, "INSERT INTO words (words) VALUES ('rebuild')",
                             tw_json("[]"), NULL);
    return tw_memory_end(op, memory, rc);
}

tw_status tw_memory_list(tw_op *op, tw_memory *memory, const char *kind, int limit, cJSON **out)
{
    return tw_memory_query(op, memory,
                           "SELECT " TW_MEMORY_COLUMNS " FROM entries"
                           " WHERE entries.kind = coalesce(?, entries.kind)" NEWEST_FIRST
                           " LIMIT ?",
                           tw_json("[%s, %d]", kind, limit ? limit : -1), out);
}

tw_status tw_memory_reports(tw_op *op, tw_memory *memory, const char *watch, cJSON **out)
{
    char *kind = stored_kind("report", watch);
    *out = NULL;
    tw_status rc = kind ? tw_memory_list(op, memory, kind, 0, out) : tw_op_nomem(op);
    free(kind);
    return rc;
}

tw_status tw_memory_size(tw_op *op, tw_memory *memory, size_t *chars)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory,
                                   "SELECT sum(length(text)) AS chars FROM entries"
                                   " WHERE kind NOT GLOB 'report:*'",
                                   tw_json("[]"), &rows);
    *chars = (size_t)tw_json_int64(cJSON_GetArrayItem(rows, 0), "chars", 0);
    cJSON_Delete(rows);
    return rc;
}
