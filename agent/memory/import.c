/* Reads back what `memory export` wrote. */
#include "agent/memory/database.h"
#include "base/text/str.h"

static tw_status read_date(tw_op *op, tw_memory *memory, const char *text, int64_t *seconds)
{
    cJSON *rows = NULL;
    tw_status rc = tw_memory_query(op, memory,
                                   "SELECT CAST(strftime('%s', ?1) AS INTEGER) AS seconds"
                                   " WHERE ?1 GLOB '[0-9][0-9][0-9][0-9]-*'",
                                   tw_json("[%s]", text), &rows);
    *seconds = tw_json_int64(cJSON_GetArrayItem(rows, 0), "seconds", -1);
    cJSON_Delete(rows);
    if (!rc && *seconds < 0)
        return tw_op_fail(op, TW_EUSAGE,
                          "\"created\" is \"%.40s\", but should be a date such as "
                          "2026-03-31T09:30:00Z",
                          text);
    return rc;
}

static tw_status check_members(tw_op *op, const cJSON *item)
{
    static const char *const keys[] = {"text", "kind", "created", "run_id", "url", "watch"};
    if (!tw_json_get(item, "text"))
        return tw_op_fail(op, TW_EUSAGE, "expected an object such as {\"text\": \"I like tea\"}");
    for (size_t i = 0; i < TW_COUNT(keys); i++) {
        const cJSON *value = tw_json_get(item, keys[i]);
        if (value && !cJSON_IsString(value) && !cJSON_IsNull(value))
            return tw_op_fail(op, TW_EUSAGE, "\"%s\" should be text in quotes", keys[i]);
    }
    return TW_OK;
}

static tw_status check_kind(tw_op *op, const tw_memory_entry *entry)
{
    static const char *const kinds[] = {"user", "fact", "history", "report"};
    bool watch_fits = tw_str_equal(entry->kind, "report") == (entry->watch != NULL);
    for (size_t i = 0; i < TW_COUNT(kinds); i++)
        if (tw_str_equal(entry->kind, kinds[i]))
            return watch_fits
                       ? TW_OK
                       : tw_op_fail(op, TW_EUSAGE,
                                    "a report needs its \"watch\", and no other kind has one");
    return tw_op_fail(op, TW_EUSAGE,
                      "\"kind\" is \"%.40s\", but should be user, fact, history or report",
                      entry->kind);
}

static tw_status import_entry(tw_op *op, tw_memory *memory, const cJSON *item, bool *added)
{
    const char *created = tw_json_string(item, "created", NULL);
    tw_memory_entry entry = {.kind = tw_json_string(item, "kind", "user"),
                             .text = tw_json_string(item, "text", ""),
                             .run = tw_json_string(item, "run_id", NULL),
                             .url = tw_json_string(item, "url", NULL),
                             .watch = tw_json_string(item, "watch", NULL)};
    int64_t id;
    tw_status rc;
    if ((rc = tw_op_check(op)) || (rc = check_members(op, item)) || (rc = check_kind(op, &entry)) ||
        (created && (rc = read_date(op, memory, created, &entry.created))))
        return rc;
    return tw_memory_insert(op, memory, &entry, &id, added);
}

tw_status tw_memory_import(tw_op *op, tw_memory *memory, const cJSON *export, int *added,
                           int *known)
{
    const cJSON *entries = cJSON_IsArray(export) ? export : tw_json_get(export, "entries");
    int version = tw_json_int(export, "version", TW_MEMORY_VERSION);
    *added = *known = 0;
    if (version > TW_MEMORY_VERSION)
        return tw_op_fail(op, TW_EUSAGE,
                          "it is from a newer tabwright (version %d of the format); upgrade to "
                          "use it",
                          version);
    if (!entries || !cJSON_IsArray(entries))
        return tw_op_fail(
            op, TW_EUSAGE,
            "it has no list of \"entries\"; give what `tabwright memory export` wrote");
    tw_status rc = tw_memory_begin(op, memory);
    if (rc)
        return rc;
    /* From the end, since the newest stands first. */
    const cJSON *item = entries->child;
    for (int position = cJSON_GetArraySize(entries); !rc && position; position--) {
        bool is_new = false;
        item = item->prev;
        if ((rc = import_entry(op, memory, item, &is_new)))
            tw_op_prefix_message(op, "entry %d", position);
        ++*(is_new ? added : known);
    }
    return tw_memory_end(op, memory, rc);
}
