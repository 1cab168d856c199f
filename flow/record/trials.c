/* Which steps were only a look around, and can be forgotten when the model starts over. */
#include <string.h>

#include "base/text/str.h"
#include "flow/record/internal.h"

tw_status tw_record_note_asked_for(tw_op *op, tw_recorder *r, const cJSON *started)
{
    const tw_action *action = tw_action_of(r->registry, started);
    const char *option = tw_action_text(action, tw_json_get(started, "params"), TW_ROLE_OPTION);
    const char *name =
        *option ? option : tw_json_string(tw_json_get(started, "target"), "name", "");
    bool is_asked_for = (*option || action->traits.presses) && strlen(name) > 2 && r->task &&
                        tw_str_find_nocase(r->task, name);
    return is_asked_for ? tw_json_push(op, r->asked_for, tw_json("%s", name)) : TW_OK;
}

tw_status tw_record_mark_asked_for(tw_op *op, tw_recorder *r)
{
    cJSON *step = tw_record_last_step(r), *name;
    tw_status rc = TW_OK;
    if (step && r->asked_for->child && !tw_json_get(step, "#asked_for"))
        rc = tw_json_set(op, step, "#asked_for", tw_json("[]"));
    while ((name = cJSON_DetachItemFromArray(r->asked_for, 0)))
        if (rc || !step)
            cJSON_Delete(name);
        else
            rc = tw_json_push(op, tw_json_get(step, "#asked_for"), name);
    return rc;
}

static bool left_something(const cJSON *step)
{
    return tw_json_get(step, "#sent") || tw_json_bool(step, "#wrote", false) ||
           tw_json_bool(step, "#saves", false) || tw_json_at(step, "check.request") ||
           tw_json_at(step, "check.calls") || tw_json_get(step, "download") ||
           tw_json_get(step, "ask") || tw_json_get(step, "stub") ||
           tw_json_get(step, "needs_model");
}

/* A press that the task asks for and the new code does not repeat may have set something that the
 * browser remembers, such as the account to work in. */
static bool is_built_on(const tw_recorder *r, const cJSON *step, const char *source)
{
    const cJSON *name;
    cJSON_ArrayForEach(name, tw_json_get(step, "#asked_for")) {
        const cJSON *variable = tw_record_variable_valued(r, name->valuestring);
        if (!tw_str_find_nocase(source, name->valuestring) &&
            !(variable && strstr(source, variable->string)))
            return true;
    }
    return false;
}

tw_status tw_record_forget_trials(tw_op *op, tw_recorder *r, const char *source)
{
    for (cJSON *step; (step = tw_record_last_step(r)) && !left_something(step) &&
                      !is_built_on(r, step, source);) {
        cJSON_DeleteItemFromObjectCaseSensitive(r->vars, tw_json_string(step, "as", ""));
        cJSON_Delete(cJSON_DetachItemViaPointer(r->steps, step));
    }
    while (r->seen->child)
        cJSON_DeleteItemFromArray(r->seen, 0);
    r->touched = false;
    return tw_record_count_used(op, r);
}
