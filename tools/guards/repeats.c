/* Keeps a model from doing again what a flow has just done for it. */
#include "tools/guards/repeats.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/session/internal.h"

cJSON *tw_session_describe_call(tw_session *session, const cJSON *call)
{
    const cJSON *target = tw_json_get(call, "target");
    char page[17];
    snprintf(page, sizeof page, "%" PRIx64,
             session->context ? tw_context_position(session->context).url_hash : 0);
    return tw_json("{name:%j, page:%s, role:%j, target:%j, row:%j}", tw_json_get(call, "name"),
                   page, tw_json_get(target, "role"), tw_json_get(target, "name"),
                   tw_json_get(target, "row"));
}

void tw_session_guard_repeats(tw_session *session, cJSON *calls)
{
    session->done_already = calls;
}

/* One button may rightly be pressed twice, as "Add" is, so a model that insists has its way. */
tw_status tw_check_repeat(tw_op *op, tw_session *session, const cJSON *call)
{
    bool found = false;
    if (!session->done_already || !session->done_already->child)
        return TW_OK;
    cJSON *ours = tw_session_describe_call(session, call);
    if (!ours)
        return tw_op_nomem(op);
    for (cJSON *each = session->done_already->child, *next; each; each = next) {
        next = each->next;
        if (cJSON_Compare(each, ours, true)) {
            found = true;
            cJSON_Delete(cJSON_DetachItemViaPointer(session->done_already, each));
        }
    }
    cJSON_Delete(ours);
    return found
               ? tw_op_fail(
                     op, TW_EBLOCKED,
                     "the kept flow has done this already, and the site took it. Ask again only if "
                     "the task needs it done a second time")
               : TW_OK;
}
