/* A stored run as a log for people: what was asked and done, and when. */
#pragma once

#include "agent/journal/journal.h"

tw_status tw_log_print(tw_op *op, tw_journal *journal, const char *run_id);

typedef enum { TW_LOG_DAY_AND_MINUTE, TW_LOG_DAY_AND_ZONE, TW_LOG_SECOND } tw_log_time;

/* Appends milliseconds since the Unix epoch as local time. */
void tw_log_write_time(tw_buf *out, int64_t ms, tw_log_time form);
