/* What resuming needs and the journal must not hold: a run's real URLs and its cookies. Each run
 * has one private file. A run without one cannot be resumed. */
#pragma once

#include "agent/journal/journal.h"

enum { TW_STATE_KEY_SIZE = 32 };

/* `browser` is JSON text from tw_context_snapshot(), or "null". With a `secret`, of
 * TW_STATE_KEY_SIZE bytes, it is encrypted, and only the same secret opens it. */
tw_status tw_state_write(tw_op *op, const tw_journal *journal, const char *run_id,
                         const char *browser, const unsigned char *secret);

/* TW_EBLOCKED if it is encrypted and `secret`, which may be NULL, does not open it. */
tw_status tw_state_read(tw_op *op, const tw_journal *journal, const char *run_id,
                        const unsigned char *secret, cJSON **browser);

tw_status tw_state_remove(tw_op *op, const tw_journal *journal, const char *run_id);
