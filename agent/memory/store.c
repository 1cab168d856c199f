#include <stdlib.h>

#include "agent/memory/database.h"
#include "agent/memory/words.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_HISTORY = 200 };

static tw_status find_entry(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory, "SELECT id FROM entries WHERE kind = ? AND text = ?",
                                   tw_json("[%s, %s]", entry->kind, entry->text), &rows);
    *id = tw_json_int64(cJSON_GetArrayItem(rows, 0), "id", 0);
    cJSON_Delete(rows);
    return rc;
}

static tw_status insert_entry(tw_op *op, tw_memory *memory, const tw_memory_entry *entry,
                              int64_t *id)
{
    tw_status rc = tw_memory_query(
        op, memory, "INSERT INTO entries (kind, text, created, run_id, url) VALUES (?, ?, ?, ?, ?)",
        tw_json("[%s, %s, %l, %s, %s]", entry->kind, entry->text, tw_wall_ms() / 1000, entry->run,
                entry->url),
        NULL);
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

/* A repeated run moves to the front, so that the newest history is what happened last. */
static tw_status make_room_in_history(tw_op *op, tw_memory *memory, const char *text)
{
    return tw_memory_query(op, memory,
                           "DELETE FROM entries WHERE kind = 'history' AND (text = ? OR id NOT IN"
                           " (SELECT id FROM entries WHERE kind = 'history'"
                           " ORDER BY id DESC LIMIT ?))",
                           tw_json("[%s, %d]", text, MAX_HISTORY - 1), NULL);
}

tw_status tw_memory_add(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id)
{
    if (tw_str_blank(entry->text))
        return tw_op_fail(op, TW_EUSAGE, "there is no text to remember");
    if (tw_utf8_length(entry->text) > TW_MEMORY_MAX_CHARS)
        return tw_op_fail(op, TW_EUSAGE, "an entry holds at most %d characters; split this one",
                          TW_MEMORY_MAX_CHARS);
    tw_status rc = tw_memory_begin(op, memory);
    if (rc)
        return rc;
    if (tw_str_equal(entry->kind, "history"))
        rc = make_room_in_history(op, memory, entry->text);
    if (!rc && !(rc = find_entry(op, memory, entry, id)) && !*id)
        rc = insert_entry(op, memory, entry, id);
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
                           " WHERE kind = coalesce(?, kind) ORDER BY id DESC LIMIT ?",
                           tw_json("[%s, %d]", kind, limit ? limit : -1), out);
}

tw_status tw_memory_size(tw_op *op, tw_memory *memory, size_t *chars)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory, "SELECT sum(length(text)) AS chars FROM entries",
                                   tw_json("[]"), &rows);
    *chars = (size_t)tw_json_int64(cJSON_GetArrayItem(rows, 0), "chars", 0);
    cJSON_Delete(rows);
    return rc;
}
