/* Runs a queue of actions, and drops the rest of it once it no longer fits what the model saw. */
#include <stdio.h>

#include "base/text/str.h"
#include "tools/guards/admit.h"
#include "tools/session/internal.h"
#include "tools/session/perform.h"

typedef struct {
    tw_session *session;
    int started;          /* how many actions have had their turn */
    bool has_position;    /* false until the browser has been started */
    tw_position position; /* before the last of them */
    int last_target;      /* the index that it acted on, or 0 */
    const char *guard;    /* set once the rest is dropped */
    char reason[256];
} queue;

static void drop_rest(queue *q, const char *guard, const char *subject, const char *reason)
{
    q->guard = guard;
    snprintf(q->reason, sizeof q->reason, "%s%s", subject, reason);
}

static const char *page_replaced(const tw_position *before, const tw_position *now)
{
    if (!tw_str_equal(before->tab_id, now->tab_id))
        return "another tab has the focus";
    return before->document != now->document ? "the page has changed: a new document was loaded"
                                             : NULL;
}

static const char *page_moved(const tw_position *before, const tw_position *now)
{
    const char *reason = page_replaced(before, now);
    if (reason)
        return reason;
    if (before->url_hash != now->url_hash)
        return "the page's URL has changed";
    if (now->navigating)
        return "a navigation is under way";
    return now->dialog_open && !before->dialog_open ? "a dialog has opened" : NULL;
}

/* Why the page is no longer the one that this call was written for, or NULL. The first call has the
 * element guard; one that names no element is held to the page that was observed. */
static const char *check_page(queue *q, const tw_action *action, const cJSON *call)
{
    tw_session *session = q->session;
    if (!session->context)
        return NULL;
    tw_position now = tw_context_position(session->context);
    const char *reason = NULL;
    if (q->has_position)
        reason = page_moved(&q->position, &now);
    else if (session->has_observation && tw_call_is_unaimed(action, call))
        reason = page_replaced(&session->observed_at, &now);
    if (!reason && q->last_target && tw_call_is_unaimed(action, call) && !now.dialog_open &&
        tw_page_has_left(session->page, q->last_target))
        reason = "the frame has changed: a new document was loaded";
    session->has_observation &= action->traits.runs_script; /* whose first action is held to it */
    q->position = now;
    q->has_position = true;
    return reason;
}

/* A first action that a guard refuses has failed, so that a model which makes no headway runs out
 * of tries. A later one was only overtaken by those before it. */
static tw_status refuse_call(tw_op *op, queue *q, cJSON *call, tw_status status, const char *guard)
{
    const char *name = tw_json_string(call, "name", "");
    bool is_stale = tw_str_equal(guard, "element");
    if (is_stale)
        drop_rest(q, "element", name, " before it could not reach its target");
    else
        drop_rest(q, "error", name, " before it failed");
    tw_status rc = is_stale && q->started ? tw_skip(op, q->session, call, guard, op->message)
                                          : tw_refuse(op, q->session, call, guard);
    return rc || !tw_ends_run(op, status) ? rc : status;
}

static tw_status run(tw_op *op, queue *q, const tw_action *action, cJSON *call)
{
    const char *name = tw_json_string(call, "name", ""), *guard;
    bool terminates = action->terminates_sequence;
    tw_status status = tw_admit(op, q->session, action, call, &guard);
    if (status)
        return refuse_call(op, q, call, status, guard);
    tw_status rc = tw_perform(op, q->session, action, call, &status);
    q->started++;
    q->last_target = tw_json_int(tw_json_get(call, "target"), "index", 0);
    if (status)
        drop_rest(q, "error", name,
                  status == TW_EWAITING ? " before it waits for an answer" : " before it failed");
    else if (tw_json_at(call, "effect.surprises"))
        drop_rest(q, "error", name, " before it did not have the expected effect");
    else if (terminates)
        drop_rest(q, "static", name, " ends a sequence");
    return rc || !tw_ends_run(op, status) ? rc : status;
}

static tw_status take_turn(tw_op *op, queue *q, cJSON *call)
{
    tw_session *session = q->session;
    tw_page *page;
    tw_status rc = tw_session_await_unpaused(op, session);
    if (rc)
        return rc;
    const char *name = tw_json_string(call, "name", "");
    const tw_action *action = tw_registry_find(session->registry, name);
    if (!action)
        return refuse_call(op, q, call, tw_op_fail(op, TW_EFAILED, "there is no action %s", name),
                           NULL);
    if (!action->ignores_page && (rc = tw_session_page(op, session, &page)))
        return rc;
    const char *change = check_page(q, action, call);
    if (!change)
        return run(op, q, action, call);
    drop_rest(q, "page", "", change);
    return tw_skip(op, session, call, q->guard, q->reason);
}

static tw_status handle(tw_op *op, queue *q, cJSON *call, bool is_alone)
{
    if (tw_action_of(q->session->registry, call)->traits.ends_run && !is_alone)
        return tw_skip(
            op, q->session, call, "done",
            "done must be the only action of its step, after the results have been seen");
    int64_t limit = tw_config_integer(q->session->config, "max-actions");
    if (!q->guard && q->started >= limit) {
        q->guard = "max_actions";
        snprintf(q->reason, sizeof q->reason, "a step runs at most %d action%s", (int)limit,
                 limit == 1 ? "" : "s");
    }
    return q->guard ? tw_skip(op, q->session, call, q->guard, q->reason) : take_turn(op, q, call);
}

/* After a failure that ends the run, which op goes on describing. */
static void abandon(queue *q, cJSON *results)
{
    tw_op quiet;
    tw_op_init(&quiet, NULL, 0);
    for (cJSON *call = results->child, *next; call; call = next) {
        next = call->next;
        if (!tw_json_get(call, "status") &&
            tw_skip(&quiet, q->session, call, "error", q->guard ? q->reason : "the run stopped"))
            cJSON_Delete(cJSON_DetachItemViaPointer(results, call));
    }
}

tw_status tw_multi_act(tw_op *op, tw_session *session, const cJSON *calls, cJSON **results)
{
    queue q = {.session = session};
    if (!(*results = calls ? tw_json("%j", calls) : tw_json("[]")))
        return tw_op_nomem(op);
    bool is_alone = cJSON_GetArraySize(calls) == 1;
    tw_status rc = TW_OK;
    for (cJSON *call = (*results)->child; call && !rc; call = call->next)
        rc = handle(op, &q, call, is_alone);
    if (rc)
        abandon(&q, *results);
    return rc;
}

bool tw_action_took_place(const cJSON *result)
{
    return tw_json_is(result, "status", "ok") && !tw_json_at(result, "effect.held_back");
}
