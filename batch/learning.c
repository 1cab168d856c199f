#include "batch/learning.h"

#include <stdlib.h>

#include "agent/reuse/store.h"
#include "base/system/file.h"

/* It has to fit into a message beside the result. */
enum { LARGEST_SHARED_FLOW = 128 << 10 };

tw_status tw_learning_configure(tw_op *op, tw_config *config, const cJSON *job)
{
    const cJSON *flow = tw_json_get(job, "kept_flow");
    if (!tw_json_bool(job, "reuse", false))
        return TW_OK;
    tw_status rc = tw_config_replace(op, config, "reuse", "true");
    return rc || !flow ? rc
                       : tw_kept_import(op, config, tw_json_string(flow, "id", ""),
                                        tw_json_string(flow, "text", ""));
}

/* If it cannot be shared, each worker learns the task for itself. */
void tw_learning_share(const cJSON *job, cJSON *result)
{
    const cJSON *reuse = tw_json_get(result, "reuse");
    const char *path = tw_json_string(reuse, "path", NULL);
    char *text = NULL;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (path && tw_json_bool(job, "reuse", false) && !tw_json_get(job, "kept_flow") &&
        !tw_file_read_text(&op, path, LARGEST_SHARED_FLOW, NULL, &text))
        tw_json_set(&op, result, "kept_flow",
                    tw_json("{id:%j, text:%s}", tw_json_get(reuse, "flow"), text));
    free(text);
}
