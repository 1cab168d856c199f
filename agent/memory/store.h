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
    const char *kind; /* "user" from the user, "fact" from the model, "history" from the engine */
    const char *text;
    const char *run; /* both may be NULL */
    const char *url;
} tw_memory_entry;

/* The same text of the same kind is kept once, and *id is then the earlier entry's. Only the newest
 * history is kept. Text that is empty or past TW_MEMORY_MAX_CHARS is TW_EUSAGE. */
tw_status tw_memory_add(tw_op *op, tw_memory *memory, const tw_memory_entry *entry, int64_t *id);

/* Removes an entry, or all with id 0, from the file's bytes too. An unknown id is TW_EUSAGE. */
tw_status tw_memory_forget(tw_op *op, tw_memory *memory, int64_t id);

/* [{id, kind, text, created, run_id?, url?}], newest first. kind may be NULL, and limit 0. */
tw_status tw_memory_list(tw_op *op, tw_memory *memory, const char *kind, int limit, cJSON **out);

/* The same, best match first: by words and, with an embedder, by meaning too. `model` names the
 * embedder's model. Entries that lack a vector from that model get one here. */
tw_status tw_memory_search(tw_op *op, tw_memory *memory, const char *query, tw_llm *embedder,
                           const char *model, int limit, cJSON **out);

/* The characters in all entries. */
tw_status tw_memory_size(tw_op *op, tw_memory *memory, size_t *chars);
