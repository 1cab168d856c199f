/* Tells when a model has done a lost step, so that healing needs no second call to hear "done". */
#include "flow/run/healed.h"

/* What a click that only opens a menu or a panel brings more of. */
static int count_controls(tw_op *op, tw_flow_state *run)
{
    tw_page *page;
    cJSON *found = NULL;
    cJSON *controls =
        tw_json("{css:%s}", "a[href], button, input, select, textarea, [role^=menuitem], "
                            "[role=button], [role=option], [onclick]");
    if (controls && !tw_session_page(op, run->session, &page))
        tw_locate(op, page, controls, &(tw_locate_query){0}, &found);
    int count = tw_json_int(found, "count", -1);
    cJSON_Delete(controls);
    cJSON_Delete(found);
    return count;
}

static bool next_step_is_ready(tw_op *op, tw_flow_state *run)
{
    const cJSON *next = run->following, *condition = tw_json_get(next, "expect");
    cJSON *action = NULL;
    bool ready = false;
    if (condition)
        tw_run_await(op, run, condition, 0, true, &ready);
    else if (next && tw_step_param(tw_session_registry(run->session), next, TW_ROLE_TARGET))
        ready = !tw_run_resolve_action(op, run, next, tw_step_fields, false, &action);
    cJSON_Delete(action);
    return ready;
}

void tw_healing_begin(tw_op *op, tw_healing *healing)
{
    tw_op quiet;
    tw_op_init(&quiet, op, 0);
    healing->controls = count_controls(&quiet, healing->run);
    healing->next_was_ready = next_step_is_ready(&quiet, healing->run);
}

bool tw_healing_is_done(tw_op *op, void *user)
{
    tw_healing *healing = user;
    tw_flow_state *run = healing->run;
    const cJSON *steps = tw_recorder_steps(healing->recorder),
                *last = steps->child ? steps->child->prev : NULL;
    const cJSON *head = tw_step_head(tw_session_registry(run->session), healing->step);
    tw_op quiet;
    tw_op_init(&quiet, op, 0);
    if (!last || !tw_json_get(last, head->string) || healing->stumbled ||
        tw_json_get(run->effect, "surprises"))
        return false;
    if (tw_run_shows_signs(&quiet, run, healing->step) ||
        (!healing->next_was_ready && next_step_is_ready(&quiet, run)))
        return true;
    int before = healing->controls;
    healing->controls = count_controls(&quiet, run);
    /* It may only have cleared the way: closed a banner, opened a menu or gone to another page. */
    if (tw_json_get(last->child, "#overlay") && !tw_json_get(head, "within") &&
        tw_json_get(last, "#gone"))
        return false;
    if (tw_json_at(run->effect, "page.url"))
        return tw_json_get(run->effect, "writes") != NULL;
    return tw_json_get(last, "#typed") || healing->controls <= before;
}
