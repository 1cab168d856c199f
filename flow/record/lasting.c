/* A step says what was meant, where today's gesture would not do tomorrow. */
#include <string.h>

#include "base/text/str.h"
#include "flow/record/internal.h"

tw_status tw_record_put_state(tw_op *op, const tw_recorded *ran)
{
    const cJSON *before = tw_json_get(ran->locator, "#switches"),
                *after = tw_json_get(ran->effect, "target");
    for (const tw_toggle_state *state = tw_toggle_states; state->name; state++)
        if (tw_json_bool(after, state->key, !state->on) == state->on &&
            tw_json_bool(before, state->key, state->on) != state->on)
            return tw_json_set(op, ran->step, "to_be", tw_json("%s", state->name));
    return TW_OK;
}

const cJSON *tw_record_variable_valued(const tw_recorder *r, const char *text)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->vars)
        if (!tw_str_blank(text) && tw_str_equal_nocase(cJSON_GetStringValue(variable), text))
            return variable;
    return NULL;
}

/* A row that has a variable's value was picked for it, whatever else would name that row today. */
static tw_status name_row_by_variable(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    cJSON *target = tw_json_get(ran->step, ran->action->name);
    const cJSON *text;
    if (!tw_json_get(target, "row") || tw_has_reference(target))
        return TW_OK;
    cJSON_ArrayForEach(text, tw_json_get(ran->locator, "#choice"))
        if (tw_record_variable_valued(r, text->valuestring)) {
            static const char *const about_the_old_key[] = {"column", "#row_key_alone",
                                                            "#row_key_at"};
            for (size_t i = 0; i < TW_COUNT(about_the_old_key); i++)
                cJSON_DeleteItemFromObjectCaseSensitive(target, about_the_old_key[i]);
            return tw_record_put(op, r, target, "row", tw_json("%j", text), false);
        }
    return TW_OK;
}

/* "Fin", typed to find the option $tag, would find nothing for another tag. */
static tw_status follow_variable(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    cJSON *typing = ran->step->prev;
    const cJSON *variable;
    if (ran->step == r->steps->child)
        return TW_OK;
    while (typing != r->steps->child && !tw_json_get(typing, "#typed") &&
           !tw_has_reference(typing) && !tw_json_at(typing, "check.request"))
        typing = typing->prev;
    const char *key = tw_step_param(r->registry, typing, TW_ROLE_TYPED);
    const char *typed = tw_json_string(typing, "#typed", "");
    if (!key || !*typed || !tw_json_get(typing, key) || tw_has_reference(tw_json_get(typing, key)))
        return TW_OK;
    cJSON_ArrayForEach(variable, r->given) {
        const char *found = tw_str_find_nocase(variable->valuestring, typed);
        bool is_picked =
            !tw_json_get(ran->step, "#typed") && tw_refers_to(ran->step, variable->string);
        bool is_entered = tw_action_param(ran->action, TW_ROLE_KEYS) && typing->next == ran->step &&
                          found == variable->valuestring && !tw_json_get(r->used, variable->string);
        if (found && (is_picked || is_entered)) {
            cJSON_DeleteItemFromObjectCaseSensitive(typing, "judged");
            return tw_record_put(op, r, typing, key, tw_json("%j", variable), false);
        }
    }
    return TW_OK;
}

/* A dialog came by itself if nothing was done to the page before it. One that leads somewhere, or
 * that may be the confirmation of a link, is the work itself. */
static tw_status note_dismissal(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    bool moved = tw_json_at(ran->effect, "page.url") != NULL;
    bool dismisses =
        !r->touched && ran->action->traits.purpose == TW_PURPOSE_CLICK &&
        tw_json_get(ran->locator, "#overlay") && !moved && !tw_has_reference(ran->step) &&
        (tw_json_at(ran->effect, "target.gone") || tw_json_get(ran->locator, "within"));
    const cJSON *before = ran->step == r->steps->child ? NULL : ran->step->prev;
    if (tw_json_get(ran->effect, "writes") && tw_step_param(r->registry, before, TW_ROLE_TARGET) &&
        !tw_json_get(before, "#dismisses"))
        dismisses = false;
    if (ran->action->traits.reach == TW_REACH_PAGE && !dismisses)
        r->touched = !tw_json_at(ran->effect, "page.new_document");
    return dismisses ? tw_json_set(op, ran->step, "#dismisses", tw_json("true")) : TW_OK;
}

tw_status tw_record_make_lasting(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    tw_status rc;
    if ((rc = tw_record_put_state(op, ran)) || (rc = name_row_by_variable(op, r, ran)) ||
        (rc = follow_variable(op, r, ran)) || (rc = note_dismissal(op, r, ran)))
        return rc;
    if (ran->action->traits.purpose != TW_PURPOSE_CLICK || tw_json_get(ran->step, "to_be"))
        return TW_OK;
    return tw_json_merge(op, ran->step,
                         tw_json("{%s:%j, %s:%j}", "#name", tw_json_get(ran->target, "name"),
                                 "#gone", tw_json_at(ran->effect, "target.gone")));
}

tw_status tw_record_target_left(tw_op *op, tw_recorder *r, const char *page_text)
{
    cJSON *step = tw_record_last_step(r);
    const char *name = tw_json_string(step, "#name", NULL);
    return name && !strstr(page_text, name) ? tw_json_set(op, step, "#gone", tw_json("true"))
                                            : TW_OK;
}

/* ---- The whole run ---- */

static bool only_looks(const tw_recorder *r, const cJSON *step)
{
    const tw_action *action = tw_registry_find(r->registry, step->child->string);
    return action && action->traits.reach == TW_REACH_LOOKS;
}

static bool same_click(const cJSON *a, const cJSON *b)
{
    cJSON *ours = a->child, *theirs = b->child;
    return tw_json_is(b, "#name", tw_json_string(a, "#name", "")) &&
           tw_str_equal(ours->string, theirs->string) && !tw_json_get(ours, "row") &&
           !tw_json_get(theirs, "row") && !tw_json_get(ours, "nth") &&
           !tw_json_get(a, "#dismisses");
}

/* The same click again and again, until there was nothing to click, is "until the end". */
static tw_status fold_paging(tw_op *op, tw_recorder *r, cJSON *first)
{
    cJSON *last = first;
    for (cJSON *step = first->next; step && (same_click(first, step) || only_looks(r, step));
         step = step->next)
        last = only_looks(r, step) ? last : step;
    if (!tw_json_get(last, "#gone") || (last == first && !tw_json_get(first->child, "#pages")))
        return TW_OK;
    for (bool ended = last == first; !ended;) {
        ended = first->next == last;
        cJSON_Delete(cJSON_DetachItemViaPointer(r->steps, first->next));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(first, "#line");
    cJSON_DeleteItemFromObjectCaseSensitive(first, "#commits");
    cJSON_DeleteItemFromObjectCaseSensitive(tw_json_get(first, "check"), "text");
    if (!tw_json_at(first, "check.request"))
        cJSON_DeleteItemFromObjectCaseSensitive(first, "check");
    return tw_json_merge(
        op, first, tw_json("{repeat:true, optional:%j}", tw_json_get(first->child, "#pages")));
}

/* Only clicks that end with the dialog gone, and that other steps follow, may be left out. */
static bool is_dismissal(const tw_recorder *r, const cJSON *step, bool answers)
{
    bool gone = false;
    if (!tw_json_get(step, "#dismisses"))
        return false;
    for (; step && (tw_json_get(step, "#dismisses") || only_looks(r, step)); step = step->next)
        gone = only_looks(r, step) ? gone : tw_json_get(step, "#gone") != NULL;
    return gone && (step || answers);
}

tw_status tw_record_finish_steps(tw_op *op, tw_recorder *r)
{
    cJSON *step;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(step, r->steps) {
        if (!rc && is_dismissal(r, step, tw_record_asks_question(r))) {
            cJSON_DeleteItemFromObjectCaseSensitive(step, "check");
            cJSON_DeleteItemFromObjectCaseSensitive(step, "#commits");
            rc = tw_json_set(op, step, "optional", tw_json("true"));
        } else if (!rc && tw_json_get(step, "#name")) {
            rc = fold_paging(op, r, step);
        }
    }
    return rc;
}
