/* What a worker accepts of a job. */
#pragma once

#include "base/json.h"

/* *job gets a message's task or flow, URL, login, variables and schema, and nothing else of it. A
 * flow or a login must be a file in the folder that flags "flows" or "logins" names. Delete the
 * job whatever the status. */
tw_status tw_job_admit(tw_op *op, const cJSON *flags, const cJSON *message, cJSON **job);
