/* Where one script of a model runs: a worker in a browser context of its own, with no page, network
 * or storage. It can only send messages, which its owner must not trust.
 *
 *   {name, args, line, log}       a call, which waits for the answer {value} or {error}
 *   {value?, state, log}          the script has ended; value is text
 *   {error, line?, state?, log}   it has failed */
#pragma once

#include "browser/context.h"

typedef struct tw_sandbox tw_sandbox;

enum { TW_SANDBOX_QUIET_SECONDS = 10, TW_SANDBOX_MEGABYTES = 512 };

/* In the browser of `beside`, which must outlive it. */
tw_status tw_sandbox_open(tw_op *op, tw_context *beside, tw_sandbox **out);
/* Also ends whatever the script has left running. */
void tw_sandbox_free(tw_sandbox *sandbox);

/* Sends {code, functions, state} to start the script, and then each answer. It waits for the next
 * message. A script that passes a limit above is stopped, which is TW_EFAILED. Takes `sent` over.
 */
tw_status tw_sandbox_exchange(tw_op *op, tw_sandbox *sandbox, cJSON *sent, cJSON **message);
