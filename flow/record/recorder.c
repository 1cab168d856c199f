/* Follows a run's events, and keeps what a flow will need of them. */
#include <stdlib.h>

#include "base/text/str.h"
#include "flow/record/internal.h"
#include "tools/session.h"

enum { MOST_SEEN_PAGES = 30 };

tw_status tw_record_follow(tw_op *op, tw_recorder *r, const cJSON *finished)
{
    return tw_effect_follow(op, &r->last_effect, tw_action_of(r->registry, finished), finished);
}

/* What an action's handler does in turn is part of that action, unless its entry says otherwise. */
static tw_status finish_action(tw_op *op, tw_recorder *r, const cJSON *finished)
{
    const cJSON *outer;
    cJSON *started = cJSON_DetachItemFromArray(r->under_way, cJSON_GetArraySize(r->under_way) - 1);
    bool counts = started != NULL, in_script = false;
    cJSON_ArrayForEach(outer, r->under_way) {
        const tw_action_traits *traits = &tw_action_of(r->registry, outer)->traits;
        counts &= traits->recording == TW_RECORD_INNER || traits->runs_script;
        in_script |= traits->runs_script;
    }
    if (started)
        tw_record_note_typed(r, tw_action_text(tw_action_of(r->registry, started),
                                               tw_json_get(started, "params"), TW_ROLE_TYPED));
    tw_status rc =
        !counts ? TW_OK
        : in_script
            ? tw_json_push(op, r->inner, tw_json("{started:%j, finished:%j}", started, finished))
        : tw_action_of(r->registry, started)->traits.runs_script
            ? tw_record_script(op, r, finished)
            : tw_record_action(op, r, started, finished);
    if (!rc && counts && tw_action_took_place(finished))
        rc = tw_record_note_asked_for(op, r, started);
    if (!rc && !in_script && !(rc = tw_record_mark_asked_for(op, r)))
        rc = tw_record_follow(op, r, finished);
    cJSON_Delete(started);
    return rc;
}

static tw_status take_notice(tw_op *op, tw_recorder *r, const cJSON *notice)
{
    cJSON *last = tw_record_last_step(r);
    if (!last || r->inner->child || tw_json_get(last, "task") || tw_json_get(last, "ask"))
        return TW_OK;
    if (tw_json_is(notice, "kind", "tab_opened") || tw_json_is(notice, "kind", "tab_closed"))
        return tw_json_set(op, last, "#tab", tw_json("%j", tw_json_get(notice, "kind")));
    if (!tw_json_is(notice, "kind", "download") || !tw_json_get(notice, "path"))
        return TW_OK;
    /* Today's name, such as invoice-april.pdf, would be a lie on tomorrow's file. */
    return tw_json_set(op, last, "download", tw_json("'*'"));
}

static tw_status take_observation(tw_op *op, tw_recorder *r, const cJSON *event)
{
    const char *url = tw_json_string(event, "url", "");
    cJSON_Delete(r->tabs);
    r->tabs = tw_json("%j", tw_json_get(event, "tabs"));
    tw_status rc = r->tabs ? TW_OK : tw_op_nomem(op);
    if (!rc && !r->origin && !r->start_url && !r->steps->child && tw_str_starts(url, "http"))
        rc = tw_record_set_start(op, r, url);
    const char *text = tw_json_string(event, "page_text", NULL);
    if (!rc && text && r->unobserved && !(rc = tw_record_new_lines(op, r, text)))
        rc = tw_record_target_left(op, r, text);
    r->unobserved = 0;
    if (rc || (rc = tw_str_set(op, &r->page_text, text)) || (rc = tw_record_set_path(op, r, url)))
        return rc;
    return tw_str_set(op, &r->url, url);
}

static tw_status add_wording(tw_op *op, tw_recorder *r, const char *text)
{
    cJSON *used = tw_json("{}");
    if (text && used) {
        tw_parameterise_words(&r->wording, text, r->given, used);
        tw_buf_putc(&r->wording, '\n');
    }
    r->wording.failed |= !used;
    cJSON_Delete(used);
    return tw_buf_check(op, &r->wording);
}

tw_status tw_recorder_add(tw_op *op, tw_recorder *r, const cJSON *event)
{
    if (tw_json_is(event, "type", "action_started"))
        return tw_json_push(op, r->under_way, tw_json("%j", event));
    if (tw_json_is(event, "type", "action_finished"))
        return finish_action(op, r, event);
    if (tw_json_is(event, "type", "script_read"))
        return tw_json_push(op, r->inner, tw_json("%j", event));
    if (tw_json_is(event, "type", "notice"))
        return take_notice(op, r, event);
    if (tw_json_is(event, "type", "observed"))
        return take_observation(op, r, event);
    if (tw_json_is(event, "type", "decided"))
        return tw_str_set(
            op, &r->goal,
            tw_json_string(event, "next_goal", tw_json_string(event, "memory", NULL)));
    if (tw_json_is(event, "type", "instruction"))
        return add_wording(op, r, tw_json_string(event, "text", NULL));
    if (!tw_json_is(event, "type", "run_started"))
        return TW_OK;
    while (r->under_way->child) /* a crash left them open */
        cJSON_DeleteItemFromArray(r->under_way, 0);
    tw_status rc = add_wording(op, r, tw_json_string(event, "task", NULL));
    return rc || r->task ? rc : tw_str_set(op, &r->task, tw_json_string(event, "task", NULL));
}

tw_status tw_recorder_see(tw_op *op, tw_recorder *r, cJSON *values)
{
    if (cJSON_GetArraySize(r->seen) == MOST_SEEN_PAGES)
        cJSON_DeleteItemFromArray(r->seen, 0);
    return tw_json_push(op, r->seen,
                        tw_json("{position:%d, values:%o}", cJSON_GetArraySize(r->steps), values));
}

tw_status tw_record_count_used(tw_op *op, tw_recorder *r)
{
    const cJSON *variable;
    tw_buf url = {0};
    tw_status rc = TW_OK;
    while (r->used->child)
        cJSON_DeleteItemFromArray(r->used, 0);
    cJSON_ArrayForEach(variable, r->given)
        if (!rc && tw_refers_to(r->steps, variable->string))
            rc = tw_json_set(op, r->used, variable->string, tw_json("true"));
    tw_parameterise(&url, r->start_url ? r->start_url : "", true, r->vars, r->used);
    rc = rc ? rc : tw_buf_check(op, &url);
    tw_buf_clear(&url);
    return rc;
}

tw_status tw_recorder_restart(tw_op *op, tw_recorder *r, const cJSON *steps, int count)
{
    tw_status rc = TW_OK;
    while (r->steps->child)
        cJSON_DeleteItemFromArray(r->steps, 0);
    for (const cJSON *step = steps->child; step && count-- && !rc; step = step->next)
        if (!(rc = tw_json_push(op, r->steps, tw_json("%j", step)))) /* it may have written */
            rc = tw_json_set(op, tw_record_last_step(r), "#sent", tw_json("true"));
    return rc ? rc : tw_record_count_used(op, r);
}

const cJSON *tw_recorder_vars(const tw_recorder *r)
{
    return r->given;
}

const char *tw_recorder_start_url(const tw_recorder *r)
{
    return r->start_url;
}

const cJSON *tw_recorder_steps(const tw_recorder *r)
{
    return r->steps;
}

tw_status tw_recorder_new(tw_op *op, const tw_registry *registry, const cJSON *vars,
                          const char *origin, tw_recorder **out)
{
    tw_recorder *r = calloc(1, sizeof *r);
    *out = NULL;
    if (!r)
        return tw_op_nomem(op);
    r->registry = registry;
    if (!(r->given = vars ? tw_json("%j", vars) : tw_json("{}")) ||
        !(r->vars = tw_json("%j", r->given)) || !(r->used = tw_json("{}")) ||
        !(r->steps = tw_json("[]")) || !(r->under_way = tw_json("[]")) ||
        !(r->inner = tw_json("[]")) || !(r->seen = tw_json("[]")) ||
        !(r->varying = tw_json("[]")) || !(r->asked_for = tw_json("[]")) ||
        !(r->housekeeping = tw_json("[]")) || tw_str_set(op, &r->origin, origin)) {
        tw_recorder_free(r);
        return tw_op_nomem(op);
    }
    *out = r;
    return TW_OK;
}

void tw_recorder_free(tw_recorder *r)
{
    if (!r)
        return;
    cJSON *values[] = {r->given,   r->vars,        r->used,      r->steps,       r->under_way,
                       r->tabs,    r->seen,        r->varying,   r->done,        r->inner,
                       r->opening, r->last_effect, r->asked_for, r->housekeeping};
    char *texts[] = {r->origin, r->start_url, r->task, r->goal, r->url, r->path, r->page_text};
    for (size_t i = 0; i < TW_COUNT(values); i++)
        cJSON_Delete(values[i]);
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        free(texts[i]);
    tw_buf_clear(&r->wording);
    free(r);
}
