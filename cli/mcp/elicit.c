#include "cli/mcp/elicit.h"

#include "cli/view/view.h"

bool tw_elicit_is_offered(const cJSON *capabilities)
{
    const cJSON *modes = tw_json_get(capabilities, "elicitation");
    return cJSON_IsObject(modes) && (!modes->child || tw_json_get(modes, "form"));
}

/* An approval has a box to tick, since some clients accept an empty form without showing it. */
cJSON *tw_elicit_form(tw_hook hook, const cJSON *request)
{
    bool approves = hook == TW_HOOK_APPROVAL;
    const char *field = approves ? "allow" : "answer";
    tw_buf message = {0};
    (approves ? tw_view_write_approval : tw_view_write_question)(&message, request);
    cJSON *form = message.failed
                      ? NULL
                      : tw_json("{message:%s, requestedSchema:{type:'object', "
                                "properties:{%s:{type:%s, title:%s}}, required:[%s]}}",
                                tw_buf_text(&message), field, approves ? "boolean" : "string",
                                approves ? "Allow it" : "Your answer", field);
    tw_buf_clear(&message);
    return form;
}

tw_status tw_elicit_read(tw_op *op, tw_hook hook, const cJSON *result, tw_answer *answer)
{
    bool accepted = tw_json_is(result, "action", "accept");
    const cJSON *content = accepted ? tw_json_get(result, "content") : NULL;
    if (!accepted && !tw_json_is(result, "action", "decline"))
        return tw_op_fail(op, TW_EWAITING, "the user gave no answer");
    if (hook == TW_HOOK_APPROVAL)
        return tw_answer_set(answer, tw_json_bool(content, "allow", false) ? "yes" : "no");
    return tw_answer_set(answer, tw_json_string(content, "answer", ""));
}
