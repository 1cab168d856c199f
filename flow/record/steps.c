/* An action that ran becomes a step, with variables in place of their values. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/url.h"
#include "flow/record/internal.h"
#include "tools/session.h"

static bool is_left_out(const tw_action *action, const cJSON *params)
{
    tw_record_kind recording = action->traits.recording;
    return recording == TW_RECORD_NOTHING || recording == TW_RECORD_INNER ||
           (recording == TW_RECORD_IF_NAMED &&
            tw_str_blank(tw_action_text(action, params, TW_ROLE_OUTPUT)) &&
            tw_str_blank(tw_action_text(action, params, TW_ROLE_AWAITED)));
}

/* "Invoice 17" has the variable that is 17 if the task says "Invoice 17" too. */
static bool quotes_task(const tw_recorder *r, const char *text)
{
    return r->task && strchr(text, ' ') && tw_str_find_nocase(r->task, text);
}

void tw_record_parameterise(const tw_recorder *r, const char *text, cJSON *used, tw_buf *out)
{
    if (quotes_task(r, text))
        tw_parameterise_words(out, text, r->vars, used);
    else
        tw_parameterise_beside(out, text, r->task, r->vars, used);
}

static void add_words(tw_recorder *r, const char *key, const char *given, bool is_url,
                      bool is_target, tw_buf *out)
{
    if (tw_str_equal(key, "css"))
        tw_parameterise_selector(out, given, r->vars, r->used);
    else if (is_url || tw_str_equal(key, "column"))
        tw_parameterise(out, given, is_url, is_url ? r->vars : NULL, r->used);
    else if (is_target && !quotes_task(r, given))
        tw_parameterise_name(out, given, r->vars, r->used);
    else
        tw_record_parameterise(r, given, r->used, out);
}

static tw_status with_variables(tw_op *op, tw_recorder *r, cJSON *value, bool is_url,
                                bool is_target)
{
    cJSON *member;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, value) {
        const char *key = member->string ? member->string : "";
        if (!rc && *key != '#' && strcmp(key, "role") != 0 && strcmp(key, "code") != 0)
            rc = with_variables(op, r, member, !strcmp(key, "url"), is_target);
    }
    if (!cJSON_IsString(value))
        return rc;
    tw_buf text = {0};
    add_words(r, value->string, value->valuestring, is_url, is_target, &text);
    size_t origin = is_url && r->origin ? strlen(r->origin) : 0;
    bool local = origin && tw_str_starts(tw_buf_text(&text), r->origin) &&
                 text.data[origin] == '/' && text.data[origin + 1] != '/';
    if (text.failed || !cJSON_SetValuestring(value, tw_buf_text(&text) + (local ? origin : 0)))
        rc = tw_op_nomem(op);
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_record_put(tw_op *op, tw_recorder *r, cJSON *step, const char *key, cJSON *value,
                        bool is_url)
{
    tw_status rc = tw_json_set(op, step, key, value);
    return rc ? rc
              : with_variables(op, r, value, is_url, cJSON_IsObject(value) || !strcmp(key, "row"));
}

tw_status tw_record_put_variables(tw_op *op, tw_recorder *r, cJSON *values)
{
    cJSON *value;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(value, values)
        rc = rc ? rc : with_variables(op, r, value, false, false);
    return rc;
}

cJSON *tw_record_last_step(const tw_recorder *r)
{
    return r->steps->child ? r->steps->child->prev : NULL;
}

static tw_status put_target(tw_op *op, tw_recorder *r, cJSON *step, const char *key,
                            const cJSON *target)
{
    const cJSON *locator = tw_json_get(target, "locator");
    tw_status rc = tw_record_put(op, r, step, key, tw_target_as_written(locator), false);
    if (!rc && tw_json_get(locator, "nth"))
        rc = tw_json_set(op, step, "#", tw_json("'Only its position tells this from its twins.'"));
    return rc;
}

/* A new object with the parameters that differ from their defaults and name no element. */
static cJSON *stated_params(const tw_action *action, const cJSON *params, bool has_destination)
{
    cJSON *stated = cJSON_IsObject(params) ? tw_json("%j", params) : tw_json("{}");
    const cJSON *properties = tw_json_get(action->schema, "properties"), *param;
    cJSON_ArrayForEach(param, params) {
        const cJSON *property = tw_json_get(properties, param->string);
        const char *key = tw_action_key(action, param->string);
        if (cJSON_IsNull(param) || !tw_str_equal(key, param->string) ||
            tw_action_role(action, param->string) == TW_ROLE_IGNORED ||
            (has_destination && tw_action_role(action, param->string) == TW_ROLE_OFFSET) ||
            cJSON_Compare(tw_json_get(property, "default"), param, true))
            cJSON_DeleteItemFromObjectCaseSensitive(stated, param->string);
    }
    return stated;
}

/* The address of a tab in the last observation, without its query. NULL if it was not there. */
static cJSON *tab_address(const tw_recorder *r, const char *id)
{
    const cJSON *tab;
    cJSON_ArrayForEach(tab, r->tabs) {
        if (!tw_str_equal_nocase(tw_json_string(tab, "id", ""), id))
            continue;
        const char *whole = tw_json_string(tab, "url", "");
        char *url = tw_format("%.*s", (int)strcspn(whole, "?#"), whole);
        cJSON *value = url ? tw_json("%s", url) : NULL;
        free(url);
        return value;
    }
    return NULL;
}

static tw_status put_params(tw_op *op, const tw_action *action, const char *name,
                            const cJSON *params, cJSON *step)
{
    const char *first = tw_action_positional(action, 0);
    bool short_form = first && cJSON_IsString(tw_json_get(params, first)) && !params->child->next;
    cJSON *value =
        !params->child ? tw_json("null") : tw_json("%j", short_form ? params->child : params);
    return tw_json_set(op, step, name, value);
}

/* Pixels that led from under one heading to under another will not do so tomorrow. */
static bool crosses_columns(const cJSON *started)
{
    const char *from = tw_json_string(tw_json_at(started, "target.locator"), "#heading", NULL);
    const char *to = tw_json_string(tw_json_at(started, "to_target.locator"), "#heading", NULL);
    return from && to && strcmp(from, to) != 0;
}

/* Leaves the step empty if the page gave no words for the action's target. */
static tw_status describe(tw_op *op, tw_recorder *r, const cJSON *started, cJSON *step)
{
    const char *name = tw_json_string(started, "name", "");
    const tw_action *action = tw_action_of(r->registry, started);
    const cJSON *given = tw_json_get(started, "params"), *target = tw_json_get(started, "target");
    bool crosses = crosses_columns(started);
    const cJSON *to = crosses || tw_action_arg(action, given, TW_ROLE_DESTINATION)
                          ? tw_json_get(started, "to_target")
                          : NULL;
    const char *place = crosses ? NULL : tw_action_param(action, TW_ROLE_PLACE);
    tw_form form = tw_action_form(action);
    bool scrolls_inside = target && tw_action_target_param(action, "in");
    if (((form == TW_FORM_TARGET || scrolls_inside) && !tw_json_get(target, "locator")) ||
        (to && !tw_json_get(to, "locator")))
        return TW_OK;
    if (form == TW_FORM_TAB) {
        cJSON *address = tab_address(r, tw_action_text(action, given, TW_ROLE_TAB));
        return address ? tw_record_put(op, r, step, name, address, true) : TW_OK;
    }
    cJSON *params = stated_params(action, given, crosses);
    tw_status rc = params ? with_variables(op, r, params, false,
                                           tw_action_param(action, TW_ROLE_OPTION) != NULL)
                          : tw_op_nomem(op);
    if (!rc && form == TW_FORM_PARAMS)
        rc = put_params(op, action, name, params, step);
    if (!rc && (form == TW_FORM_TARGET || scrolls_inside))
        rc = put_target(op, r, step, scrolls_inside ? "in" : name, target);
    if (!rc && to)
        rc = put_target(op, r, step, "to", to);
    if (!rc && place && tw_json_get(target, "place"))
        rc = tw_json_set(op, step, place, tw_json("%j", tw_json_get(target, "place")));
    if (!rc && form == TW_FORM_TARGET)
        return tw_json_merge(op, step, params);
    cJSON_Delete(params);
    return rc;
}

static bool is_taken(const tw_recorder *r, const char *name)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, r->steps)
        if (tw_json_is(step, "as", name))
            return true;
    return tw_json_get(r->vars, name) || !strcmp(name, "run_id");
}

tw_status tw_record_name_value(tw_op *op, tw_recorder *r, cJSON *step, const char *stem,
                               bool numbered)
{
    char name[64];
    snprintf(name, sizeof name, numbered ? "%s1" : "%s", stem);
    for (int number = 2; is_taken(r, name); number++)
        snprintf(name, sizeof name, "%s%d", stem, number);
    return tw_json_set(op, step, "as", tw_json("%s", name));
}

static tw_status describe_question(tw_op *op, tw_recorder *r, const cJSON *finished, cJSON *step)
{
    const cJSON *answer = tw_json_get(finished, "answer");
    tw_status rc = tw_record_put(op, r, step, "ask",
                                 tw_json("%j", tw_json_at(finished, "params.question")), false);
    if (!rc && !(rc = tw_record_name_value(op, r, step, "answer", true)) && answer)
        rc = tw_json_set(op, r->vars, tw_json_string(step, "as", ""), tw_json("%j", answer));
    return rc;
}

static tw_status describe_as_task(tw_op *op, tw_recorder *r, const cJSON *started, cJSON *step)
{
    const char *task = tw_json_string(tw_json_get(started, "params"), "task", r->goal);
    tw_status rc = tw_record_put(
        op, r, step, "task",
        tw_json("%s", tw_str_blank(task) ? tw_json_string(started, "name", "") : task), false);
    return rc ? rc
              : tw_json_merge(
                    op, step,
                    tw_json("{needs_model:true, %s:%s}", "#",
                            "This could not be recorded as an action on a named element."));
}

static tw_status describe_own_step(tw_op *op, tw_recorder *r, const tw_action *action,
                                   const cJSON *params, cJSON *step)
{
    cJSON *stated = stated_params(action, params, false), *own = NULL;
    tw_status rc = stated ? tw_flow_own_step(op, action, stated, &own) : tw_op_nomem(op);
    if (!rc && !(rc = with_variables(op, r, own, false, true)))
        rc = tw_json_merge(op, step, tw_json("%j", own));
    cJSON_Delete(stated);
    cJSON_Delete(own);
    return rc;
}

/* Stubs at the top of a flow are in place before its start page opens. */
static bool has_only_stubs(const tw_recorder *r)
{
    const cJSON *step = r->steps->child;
    while (tw_json_get(step, "stub"))
        step = step->next;
    return !step;
}

tw_status tw_record_set_start(tw_op *op, tw_recorder *r, const char *url)
{
    tw_buf complete = {0}, text = {0};
    tw_origin origin;
    tw_url_complete(&complete, url);
    tw_status rc = tw_buf_finish(op, &complete, &r->start_url);
    if (!rc) /* so that its variables are known in the paths that follow */
        tw_parameterise(&text, r->start_url, true, r->vars, r->used);
    tw_buf_clear(&text);
    if (rc || !tw_url_origin(r->start_url, &origin) || !origin.host[0])
        return rc;
    tw_origin_write(&text, &origin);
    return tw_buf_finish(op, &text, &r->origin);
}

static tw_status open_start(tw_op *op, tw_recorder *r, const char *url, tw_recorded *ran)
{
    if (!(ran->step = r->opening = tw_json("{}")))
        return tw_op_nomem(op);
    tw_status rc = tw_record_set_start(op, r, url);
    return rc ? rc : tw_record_check(op, r, ran);
}

tw_status tw_record_set_answer(tw_op *op, tw_recorder *r, const cJSON *done)
{
    cJSON_Delete(r->done);
    return (r->done = tw_json("%j", done)) ? TW_OK : tw_op_nomem(op);
}

tw_status tw_record_set_path(tw_op *op, tw_recorder *r, const char *url)
{
    tw_buf path = {0};
    tw_flow_path_of_url(&path, url);
    if (!tw_str_equal(path.data, r->path))
        r->renamed_in = cJSON_GetArraySize(r->steps);
    free(r->path);
    return tw_buf_finish(op, &path, &r->path);
}

tw_status tw_record_keep_result(tw_op *op, tw_recorder *r, const cJSON *finished, cJSON *step)
{
    const char *content = tw_json_string(finished, "content", "");
    tw_status rc = tw_record_name_value(op, r, step, "value", true);
    if (rc || !*content || tw_record_variable_valued(r, content))
        return rc;
    return tw_json_set(op, r->vars, tw_json_string(step, "as", ""), tw_json("%s", content));
}

static tw_status refine(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    const char *typed = tw_action_text(ran->action, ran->params, TW_ROLE_TYPED);
    tw_status rc = *typed ? tw_json_set(op, ran->step, "#typed", tw_json("%s", typed)) : TW_OK;
    if (rc || (rc = tw_record_make_lasting(op, r, ran)) || (rc = tw_record_mark_judged(op, r, ran)))
        return rc;
    return tw_record_check(op, r, ran);
}

static tw_status add_step(tw_op *op, tw_recorder *r, const cJSON *started, const cJSON *finished)
{
    const tw_action *action = tw_action_of(r->registry, started);
    tw_record_kind recording = action->traits.recording;
    const cJSON *params = tw_json_get(started, "params");
    const char *url = tw_action_text(action, params, TW_ROLE_URL),
               *typed = tw_action_text(action, params, TW_ROLE_TYPED);
    r->wrote_files |= recording == TW_RECORD_NOTHING && tw_action_param(action, TW_ROLE_OUTPUT);
    if (action->traits.ends_run) {
        r->script_ended = r->script_answers = false;
        return tw_record_set_answer(op, r, params);
    }
    if (is_left_out(action, params))
        return TW_OK;
    if (*url && !r->origin && !r->start_url && has_only_stubs(r))
        return open_start(
            op, r, url, &(tw_recorded){action, params, .effect = tw_json_get(finished, "effect")});
    free(r->url); /* the page may have moved on since it was observed */
    r->url = NULL;
    tw_status rc = *typed ? tw_record_capture_typed(op, r, typed) : TW_OK;
    cJSON *step = rc ? NULL : tw_json("{}");
    if (rc || (rc = tw_json_push(op, r->steps, step)))
        return rc;
    if (recording == TW_RECORD_QUESTION)
        return describe_question(op, r, finished, step);
    if (recording == TW_RECORD_OWN_STEP)
        return describe_own_step(op, r, action, params, step);
    if (recording != TW_RECORD_TASK)
        rc = describe(op, r, started, step);
    if (!rc && !step->child)
        return describe_as_task(op, r, started, step);
    if (!rc && action->traits.calls_model)
        rc = tw_json_set(op, step, "needs_model", tw_json("true"));
    if (!rc && recording == TW_RECORD_VALUE)
        rc = tw_record_keep_result(op, r, finished, step);
    return rc ? rc
              : refine(op, r,
                       &(tw_recorded){action, params, tw_json_get(started, "target"),
                                      tw_json_at(started, "target.locator"),
                                      tw_json_get(finished, "effect"), step});
}

/* With other values the form would go out at this try, and again at the next. */
static bool left_form_unsent(const cJSON *finished)
{
    const cJSON *surprise;
    cJSON_ArrayForEach(surprise, tw_json_at(finished, "effect.surprises"))
        if (tw_json_is(surprise, "kind", "form_not_sent"))
            return true;
    return false;
}

tw_status tw_record_action(tw_op *op, tw_recorder *r, const cJSON *started, const cJSON *finished)
{
    bool held_back = tw_json_at(finished, "effect.held_back") != NULL;
    bool counts = tw_json_is(finished, "status", "ok") && !held_back && !left_form_unsent(finished);
    tw_status rc = counts ? add_step(op, r, started, finished) : TW_OK;
    r->held_back = held_back;
    if (!rc && counts && tw_json_at(finished, "effect.writes") && r->steps->child)
        rc = tw_json_set(op, tw_record_last_step(r), "#sent", tw_json("true"));
    return rc;
}
