/* A script's `check`, which is about the actions that it runs. */
#include "base/text/str.h"
#include "flow/run/run.h"

static tw_status find_call(tw_op *op, tw_flow_state *run, const char *name, const cJSON **found)
{
    const cJSON *call;
    tw_status rc = TW_OK;
    *found = NULL;
    cJSON_ArrayForEach(call, tw_json_at(run->script, "check.calls")) {
        cJSON *filled = NULL;
        if (!rc && !(rc = tw_run_expand(op, run, tw_json_get(call, "name"), false, &filled)) &&
            tw_str_equal_nocase(filled->valuestring, name))
            *found = call;
        cJSON_Delete(filled);
    }
    return rc;
}

tw_status tw_run_check_in_script(tw_op *op, tw_flow_state *run, const tw_event *finished)
{
    const cJSON *call = NULL, *check = tw_json_get(run->script, "check");
    if (!check || !tw_flow_flag(run->script, "check", true) ||
        (finished &&
         (finished->action->traits.runs_script || finished->action->traits.reach != TW_REACH_PAGE ||
          !tw_action_took_place(finished->json))))
        return TW_OK;
    tw_status rc = tw_run_check_page(op, run, check);
    if (!rc && finished)
        rc = find_call(op, run, tw_flow_control_name(finished->action, finished->json), &call);
    if (!rc && call && (rc = tw_run_await_signs(op, run, call, tw_step_timeout(run, run->script))))
        tw_op_prefix_message(op, "after \"%s\"", tw_json_string(call, "name", ""));
    run->refused |= rc == TW_EBLOCKED;
    return rc == TW_EBLOCKED ? TW_EFAILED : rc;
}

/* A surprise ends a script before its work is done. What it gives to `done` is the flow's answer.
 */
tw_status tw_run_end_script(tw_op *op, tw_flow_state *run, const cJSON *result)
{
    const cJSON *done = tw_json_get(result, "done"), *data = tw_json_get(done, "data");
    run->refused =
        tw_json_at(result, "effect.surprises") && tw_flow_flag(run->script, "check", true);
    if (run->refused)
        return tw_op_fail(op, TW_EFAILED, "%s", tw_json_string(result, "text", ""));
    if (done && !tw_json_bool(done, "success", false))
        return tw_op_fail(op, TW_EFAILED, "the script reported failure: %s",
                          tw_json_string(result, "content", ""));
    if (!done && tw_flow_flag(tw_json_get(run->script, "check"), "done", false))
        return tw_op_fail(op, TW_EFAILED, "the script ended before it came to `done`: %.300s",
                          tw_json_string(result, "content", tw_json_string(result, "text", "")));
    run->ended = done && !tw_flow_flag(tw_json_get(run->script, "check"), "done", true);
    run->answered |= run->ended && run->flow == run->main;
    if (!done || tw_json_is(run->main->root, "judged", "answer"))
        return TW_OK;
    cJSON_Delete(run->answer);
    run->answer = tw_json("%j", data ? data : tw_json_get(done, "text"));
    return run->answer ? TW_OK : tw_op_nomem(op);
}
