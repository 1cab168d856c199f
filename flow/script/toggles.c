/* A replayed script leaves a toggle alone that has the state which the recording gave it. */
#include "base/text/str.h"
#include "flow/run/run.h"
#include "flow/script/internal.h"

static tw_status find_index(tw_op *op, tw_script *script, const tw_action *action,
                            const cJSON *params, int *index)
{
    const cJSON *target = tw_json_get(params, "target");
    tw_locate_query query = {&action->traits.purpose, TW_READ_MATCH, .most = 1};
    cJSON *matches = NULL;
    *index = tw_action_index(action, params);
    if (*index || !target)
        return TW_OK;
    tw_status rc = tw_target_await(op, script->session, target, query, &matches);
    if (rc == TW_EFAILED)
        tw_op_prefix_message(op, "%s", action->name);
    *index = tw_json_int(cJSON_GetArrayItem(matches, 0), "index", 0);
    cJSON_Delete(matches);
    return rc;
}

tw_status tw_script_find_needless(tw_op *op, tw_script *script, const tw_action *action,
                                  const cJSON *params, cJSON **value)
{
    tw_page *page = tw_session_started_page(script->session);
    const cJSON *toggle;
    cJSON *target = NULL;
    int index = 0;
    if (!script->toggles || !page || action->traits.purpose != TW_PURPOSE_CLICK)
        return TW_OK;
    tw_status rc = find_index(op, script, action, params, &index);
    tw_op asking; /* what stands in the way is for the action to report */
    tw_op_init(&asking, op, 0);
    if (!rc && index && !tw_page_check(&asking, page, index, false, &target))
        rc = tw_locate_annotate(op, page, action->traits.purpose, target);
    cJSON_ArrayForEach(toggle, script->toggles)
        if (!rc && !*value &&
            tw_str_equal_nocase(tw_json_string(toggle, "name", ""),
                                tw_json_string(target, "name", NULL)) &&
            tw_run_has_state(toggle, tw_json_at(target, "locator.#switches"), true) &&
            !(*value = tw_json("{text:'It was so already.'}")))
            rc = tw_op_nomem(op);
    cJSON_Delete(target);
    return rc;
}
