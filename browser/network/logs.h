/* What a developer would look up in the browser's tools: the newest console messages and requests
 * of a context that was opened with keeps_logs. Nothing in them is masked. */
#pragma once

#include "browser/context.h"

typedef enum {
    TW_LOG_CONSOLE, /* as from tw_console_entry(), with `times` for one that repeated */
    /* {method, url, type, status?, error?, ms?}, and for one that failed {sent?, answer?} */
    TW_LOG_REQUESTS
} tw_log;

/* A copy, oldest first. It waits a moment for the bodies that are on their way. */
tw_status tw_context_read_log(tw_op *op, tw_context *context, tw_log log, bool clear, cJSON **out);

bool tw_logged_request_failed(const cJSON *request);
