#include "flow/record/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/url.h"
#include "flow/format/format.h"

enum { NAME_CHARACTERS = 100 };

struct tw_recorder {
    const tw_registry *registry;
    cJSON *given; /* the variables that came from outside */
    cJSON *vars;  /* those, and the answers to questions */
    cJSON *used;
    cJSON *steps;
    cJSON *under_way; /* "action_started" events, outermost first */
    char *origin;
    char *start_url;
    char *task, *goal;
    char *url;   /* of the last observation */
    cJSON *tabs; /* likewise */
    int values;  /* how many steps keep one */
    bool wrote_files;
    bool answered;
};

static bool is_left_out(const tw_action *action, const cJSON *params)
{
    tw_record_kind recording = action->traits.recording;
    return recording == TW_RECORD_NOTHING || recording == TW_RECORD_INNER ||
           (recording == TW_RECORD_IF_NAMED &&
            tw_str_blank(tw_action_text(action, params, TW_ROLE_OUTPUT)) &&
            tw_str_blank(tw_action_text(action, params, TW_ROLE_AWAITED)));
}

static tw_status with_variables(tw_op *op, tw_recorder *r, cJSON *value, bool is_url)
{
    cJSON *member;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, value) {
        const char *key = member->string ? member->string : "";
        if (!rc && *key != '#' && strcmp(key, "role") != 0 && strcmp(key, "code") != 0)
            rc = with_variables(op, r, member, !strcmp(key, "url"));
    }
    if (!cJSON_IsString(value))
        return rc;
    tw_buf text = {0};
    const char *given = value->valuestring;
    if (tw_str_equal(value->string, "css"))
        tw_parameterise_selector(&text, given, r->vars, r->used);
    else
        tw_parameterise(&text, given, is_url,
                        tw_str_equal(value->string, "column") ? NULL : r->vars, r->used);
    size_t origin = is_url && r->origin ? strlen(r->origin) : 0;
    bool local = origin && tw_str_starts(tw_buf_text(&text), r->origin) &&
                 text.data[origin] == '/' && text.data[origin + 1] != '/';
    if (text.failed || !cJSON_SetValuestring(value, tw_buf_text(&text) + (local ? origin : 0)))
        rc = tw_op_nomem(op);
    tw_buf_clear(&text);
    return rc;
}

/* Takes value over. */
static tw_status put(tw_op *op, tw_recorder *r, cJSON *step, const char *key, cJSON *value,
                     bool is_url)
{
    tw_status rc = tw_json_set(op, step, key, value);
    return rc ? rc : with_variables(op, r, value, is_url);
}

static tw_status put_target(tw_op *op, tw_recorder *r, cJSON *step, const char *key,
                            const cJSON *target)
{
    const cJSON *locator = tw_json_get(target, "locator");
    tw_status rc = put(op, r, step, key, tw_target_as_written(locator), false);
    if (!rc && tw_json_get(locator, "nth"))
        rc = tw_json_set(op, step, "#", tw_json("'Only its position tells this from its twins.'"));
    return rc;
}

/* A new object with the parameters that differ from their defaults and name no element. */
static cJSON *stated_params(const tw_action *action, const cJSON *params)
{
    cJSON *stated = cJSON_IsObject(params) ? tw_json("%j", params) : tw_json("{}");
    const cJSON *properties = tw_json_get(action->schema, "properties"), *param;
    cJSON_ArrayForEach(param, params) {
        const cJSON *property = tw_json_get(properties, param->string);
        const char *key = tw_action_key(action, param->string);
        if (cJSON_IsNull(param) || !tw_str_equal(key, param->string) ||
            tw_action_role(action, param->string) == TW_ROLE_IGNORED ||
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

/* Leaves the step empty if the page gave no words for the action's target. */
static tw_status describe(tw_op *op, tw_recorder *r, const cJSON *started, cJSON *step)
{
    const char *name = tw_json_string(started, "name", "");
    const tw_action *action = tw_action_of(r->registry, started);
    const cJSON *given = tw_json_get(started, "params"), *target = tw_json_get(started, "target");
    const cJSON *to = tw_action_arg(action, given, TW_ROLE_DESTINATION)
                          ? tw_json_get(started, "to_target")
                          : NULL;
    const char *place = tw_action_param(action, TW_ROLE_PLACE);
    tw_form form = tw_action_form(action);
    bool scrolls_inside = target && tw_action_target_param(action, "in");
    if (((form == TW_FORM_TARGET || scrolls_inside) && !tw_json_get(target, "locator")) ||
        (to && !tw_json_get(to, "locator")))
        return TW_OK;
    if (form == TW_FORM_TAB) {
        cJSON *address = tab_address(r, tw_action_text(action, given, TW_ROLE_TAB));
        return address ? put(op, r, step, name, address, true) : TW_OK;
    }
    cJSON *params = stated_params(action, given);
    tw_status rc = params ? with_variables(op, r, params, false) : tw_op_nomem(op);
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

static tw_status keep_value(tw_op *op, tw_recorder *r, cJSON *step, const char *stem)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, ++r->values);
    return tw_json_set(op, step, "as", tw_json("%s", name));
}

static tw_status describe_question(tw_op *op, tw_recorder *r, const cJSON *finished, cJSON *step)
{
    const cJSON *answer = tw_json_get(finished, "answer");
    tw_status rc =
        put(op, r, step, "ask", tw_json("%j", tw_json_at(finished, "params.question")), false);
    if (!rc && !(rc = keep_value(op, r, step, "answer")) && answer)
        rc = tw_json_set(op, r->vars, tw_json_string(step, "as", ""), tw_json("%j", answer));
    return rc;
}

static tw_status describe_as_task(tw_op *op, tw_recorder *r, const cJSON *started, cJSON *step)
{
    const char *task = tw_json_string(tw_json_get(started, "params"), "task", r->goal);
    tw_status rc =
        put(op, r, step, "task",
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
    cJSON *stated = stated_params(action, params), *own = NULL;
    tw_status rc = stated ? tw_flow_own_step(op, action, stated, &own) : tw_op_nomem(op);
    if (!rc && !(rc = with_variables(op, r, own, false)))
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

static tw_status set_start(tw_op *op, tw_recorder *r, const char *url)
{
    tw_buf complete = {0}, text = {0};
    tw_origin origin;
    tw_url_complete(&complete, url);
    tw_status rc = tw_buf_finish(op, &complete, &r->start_url);
    if (rc || !tw_url_origin(r->start_url, &origin) || !origin.host[0])
        return rc;
    tw_origin_write(&text, &origin);
    return tw_buf_finish(op, &text, &r->origin);
}

static tw_status add_step(tw_op *op, tw_recorder *r, const cJSON *started, const cJSON *finished)
{
    const tw_action *action = tw_action_of(r->registry, started);
    tw_record_kind recording = action->traits.recording;
    const cJSON *params = tw_json_get(started, "params");
    const char *url = tw_action_text(action, params, TW_ROLE_URL);
    r->wrote_files |= recording == TW_RECORD_NOTHING && tw_action_param(action, TW_ROLE_OUTPUT);
    r->answered |= action->traits.ends_run;
    if (is_left_out(action, params))
        return TW_OK;
    if (*url && !r->origin && !r->start_url && has_only_stubs(r))
        return set_start(op, r, url);
    free(r->url); /* the page may have moved on since it was observed */
    r->url = NULL;
    cJSON *step = tw_json("{}");
    tw_status rc = tw_json_push(op, r->steps, step);
    if (!rc && recording == TW_RECORD_QUESTION)
        return describe_question(op, r, finished, step);
    if (!rc && recording == TW_RECORD_OWN_STEP)
        return describe_own_step(op, r, action, params, step);
    if (!rc && recording != TW_RECORD_TASK)
        rc = describe(op, r, started, step);
    if (!rc && !step->child)
        return describe_as_task(op, r, started, step);
    if (!rc && action->traits.calls_model)
        rc = tw_json_set(op, step, "needs_model", tw_json("true"));
    if (!rc && recording == TW_RECORD_VALUE)
        rc = keep_value(op, r, step, "value");
    return rc;
}

/* What an action's handler does in turn is part of that action, unless its entry says otherwise. */
static tw_status finish_action(tw_op *op, tw_recorder *r, const cJSON *finished)
{
    const cJSON *outer;
    cJSON *started = cJSON_DetachItemFromArray(r->under_way, cJSON_GetArraySize(r->under_way) - 1);
    bool counts = started && tw_json_is(finished, "status", "ok") &&
                  !tw_json_at(finished, "effect.held_back");
    cJSON_ArrayForEach(outer, r->under_way)
        counts &= tw_action_of(r->registry, outer)->traits.recording == TW_RECORD_INNER;
    tw_status rc = counts ? add_step(op, r, started, finished) : TW_OK;
    cJSON_Delete(started);
    return rc;
}

static tw_status take_notice(tw_op *op, tw_recorder *r, const cJSON *notice)
{
    cJSON *last = r->steps->child ? r->steps->child->prev : NULL;
    if (!last || tw_json_get(last, "task") || tw_json_get(last, "ask"))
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
        rc = set_start(op, r, url);
    return rc ? rc : tw_str_set(op, &r->url, url);
}

tw_status tw_recorder_add(tw_op *op, tw_recorder *r, const cJSON *event)
{
    if (tw_json_is(event, "type", "action_started"))
        return tw_json_push(op, r->under_way, tw_json("%j", event));
    if (tw_json_is(event, "type", "action_finished"))
        return finish_action(op, r, event);
    if (tw_json_is(event, "type", "notice"))
        return take_notice(op, r, event);
    if (tw_json_is(event, "type", "observed"))
        return take_observation(op, r, event);
    if (tw_json_is(event, "type", "decided"))
        return tw_str_set(
            op, &r->goal,
            tw_json_string(event, "next_goal", tw_json_string(event, "memory", NULL)));
    if (!tw_json_is(event, "type", "run_started"))
        return TW_OK;
    while (r->under_way->child) /* a crash left them open */
        cJSON_DeleteItemFromArray(r->under_way, 0);
    return r->task ? TW_OK : tw_str_set(op, &r->task, tw_json_string(event, "task", NULL));
}

const cJSON *tw_recorder_steps(const tw_recorder *r)
{
    return r->steps;
}

static cJSON *used_vars(const tw_recorder *r, const cJSON *used)
{
    cJSON *vars = tw_json("{}");
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->given) {
        tw_buf text = {0};
        tw_parameterise(&text, variable->valuestring, false, NULL, NULL);
        if (vars && tw_json_get(used, variable->string) &&
            (text.failed || !cJSON_AddStringToObject(vars, variable->string, tw_buf_text(&text)))) {
            cJSON_Delete(vars);
            vars = NULL;
        }
        tw_buf_clear(&text);
    }
    return vars;
}

tw_status tw_recorder_flow(tw_op *op, const tw_recorder *r, cJSON **out)
{
    tw_buf name = {0}, url = {0}, comment = {0};
    *out = NULL;
    if (!r->steps->child && !r->start_url)
        return tw_op_fail(op, TW_EFAILED, "no action ran in the browser, so there is no flow");
    cJSON *used = tw_json("%j", r->used);
    tw_utf8_shorten(&name, r->task ? r->task : "", NAME_CHARACTERS);
    if (r->start_url && used)
        tw_parameterise(&url, r->start_url, true, r->vars, used);
    if (r->answered)
        tw_buf_puts(
            &comment,
            "The run's answer is not replayed. To read values afresh, add `capture` steps.\n");
    if (r->wrote_files)
        tw_buf_puts(&comment, "Files that the model wrote are not written again.\n");
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->given)
        if (!tw_json_get(used, variable->string))
            tw_buf_printf(&comment, "No step has the value of `%s`, so it is not a parameter.\n",
                          variable->string);
    bool has_steps = r->steps->child != NULL;
    cJSON *vars = used ? used_vars(r, used) : NULL;
    if (vars && !name.failed && !url.failed && !comment.failed)
        *out = tw_json("{%s:%s, version:%d, name:%s, url:%s, vars:%j, steps:%o, %s:%s}", "#",
                       comment.data, TW_FLOW_VERSION, name.size ? name.data : NULL,
                       has_steps && url.size ? url.data : NULL, vars->child ? vars : NULL,
                       has_steps ? tw_json("%j", r->steps) : tw_json("[{navigate:%s}]", url.data),
                       "#end", r->url);
    cJSON_Delete(vars);
    cJSON_Delete(used);
    tw_buf_clear(&name);
    tw_buf_clear(&url);
    tw_buf_clear(&comment);
    return *out ? TW_OK : tw_op_nomem(op);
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
        tw_str_set(op, &r->origin, origin)) {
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
    cJSON *values[] = {r->given, r->vars, r->used, r->steps, r->under_way, r->tabs};
    char *texts[] = {r->origin, r->start_url, r->task, r->goal, r->url};
    for (size_t i = 0; i < TW_COUNT(values); i++)
        cJSON_Delete(values[i]);
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        free(texts[i]);
    free(r);
}
