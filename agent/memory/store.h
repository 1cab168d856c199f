/* What is remembered between runs, in SQLite under the home. Any number of processes may have it
 * open; one tw_memory serves one thread at a time. */
#pragma once

#include "llm/llm.h"

enum { TW_MEMORY_VERSION = 1, TW_MEMORY_MAX_CHARS = 2000 };

typedef struct tw_memory tw_memory;

/* Without `create`, a home that has no store reads as an empty one, and nothing is written.
 * A store from a newer release is TW_EUSAGE. */
tw_status tw_memory_open(tw_op *op, const tw_config *config, bool create, tw_memory **out);
void tw_memory_free(tw_memory *memory);

typedef struct {
    /* "user" from the user, "fact" from the model, "history" or "report" from the engine */
    const char *kind;
    const char *text;
    const char *run; /* both may be NULL */
    const char *url;
    const char *watch; /* the standing task of a report */
    int64_t created;   /* in seconds since the Unix epoch; 0 for now */
} tw_memory_entry;

/* The same text of the same kind is kept once, and *id is then the earlier entry's. Only the newest
 * history, and each watch's newest reports, are kept. Text that is empty, or past
 * TW_MEMORY_MAX_CHARS and no report, is TW_EUSAGE. */
tw_status tw_memory_add(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id);

/* Adds the entries of an export, or of a bare list, to those that are there. If one is faulty, it
 * is TW_EUSAGE and none is added. *known counts those that were there already. */
tw_status tw_memory_import(tw_op *op, tw_memory *memory, const cJSON *export, int *added,
                           int *known);

/* Removes an entry, or all with id 0, from the file's bytes too. An unknown id is TW_EUSAGE. */
tw_status tw_memory_forget(tw_op *op, tw_memory *memory, int64_t id);

/* [{id, kind, text, created, run_id?, url?, watch?}], newest first. kind may be NULL, and limit 0.
 */
tw_status tw_memory_list(tw_op *op, tw_memory *memory, const char *kind, int limit, cJSON **out);

/* The same for the reports of one watch. */
tw_status tw_memory_reports(tw_op *op, tw_memory *memory, const char *watch, cJSON **out);

/* The same, best match first: by words and, with an embedder, by meaning too. `model` names the
 * embedder's model. Entries that lack a vector from that model get one here. */
tw_status tw_memory_search(tw_op *op, tw_memory *memory, const char *query, tw_llm *embedder,
                           const char *model, int limit, cJSON **out);

/* The characters in all entries but the reports. */
tw_status tw_memory_size(tw_op *op, tw_memory *memory, size_t *chars);
