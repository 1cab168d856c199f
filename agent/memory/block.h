/* Entries as the model sees them. */
#pragma once

#include "agent/memory/store.h"

/* Appends an entry as one line, with its date and its page. */
void tw_memory_write_entry(tw_buf *out, const cJSON *entry);

/* Appends what fits in max_tokens: the user's notes, recent runs and facts, each with the entries
 * of `relevant` (which may be NULL) first and then the newest. *cut_chars gets what did not fit. */
tw_status tw_memory_write_block(tw_op *op, tw_memory *memory, const cJSON *relevant,
                                size_t max_tokens, tw_buf *out, size_t *cut_chars);

/* Appends a watch's reports, newest first and each whole: the last one however long it is, and the
 * others while they fit. Returns how many characters did not. */
size_t tw_memory_write_reports(tw_buf *out, const cJSON *reports);
