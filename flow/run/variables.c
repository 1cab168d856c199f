#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/run/run.h"

/* ---- Filling in ---- */

static void add_escaped(tw_buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            tw_buf_putc(out, '\\');
        tw_buf_putc(out, *text);
    }
}

/* At the start a variable is an address, in the path it may hold several parts, and after that it
 * is one value. */
static void add_to_address(tw_buf *out, const char *text)
{
    const char *so_far = tw_buf_text(out), *host = strstr(so_far, "://");
    if (strpbrk(so_far, "?#")) {
        tw_percent_encode(out, text);
    } else if (!*so_far || (host && !strchr(host + 3, '/'))) {
        tw_buf_puts(out, text);
    } else {
        for (; *text; text++)
            if (*text == '/')
                tw_buf_putc(out, '/');
            else
                tw_percent_encode(out, (char[]){*text, 0});
    }
}

/* A value stays text, whatever the key that it stands under makes of it. */
static void add_quoted(tw_buf *out, const char *key, const char *text)
{
    if (tw_str_equal(key, "matches") || tw_str_equal(key, "pattern")) {
        add_escaped(out, text, "\\^$.|?*+()[]{}-");
    } else if (tw_str_equal(key, "css") || tw_str_equal(key, "selector")) {
        add_escaped(out, text, "\\\"'#.,:;>+~*[]{}()=&/@!?%^|$ ");
    } else if (tw_str_equal(key, "url")) {
        add_to_address(out, text);
    } else if (tw_str_equal(key, "download")) {
        for (; *text; text++)
            tw_buf_putc(out, strchr("/\\", *text) ? '_' : *text);
    } else {
        tw_buf_puts(out, text);
    }
}

/* A column's title may have a dot in it, so the whole rest is tried as a key first. */
static const cJSON *part_of(const cJSON *value, const char *path)
{
    const cJSON *part = tw_json_get(value, path);
    return part ? part : tw_json_at(value, path);
}

static tw_status look_up(tw_op *op, const tw_flow_state *run, const tw_reference *reference,
                         tw_buf *text, bool *from_page)
{
    char *name = tw_format("%.*s", (int)reference->size, reference->name);
    if (!name)
        return tw_op_nomem(op);
    char *dot = strchr(name, '.');
    if (dot)
        *dot = 0;
    const cJSON *value = tw_json_get(run->scope, name);
    *from_page = tw_json_get(run->from_page, name) != NULL;
    value = dot ? part_of(value, dot + 1) : tw_json_get(value, "") ? tw_json_get(value, "") : value;
    free(name);
    if (!value || cJSON_IsNull(value))
        return tw_op_fail(op, TW_EFAILED, "${%.*s} has no value", (int)reference->size,
                          reference->name);
    if (cJSON_IsString(value))
        tw_buf_puts(text, value->valuestring);
    else
        tw_json_write(text, value);
    return tw_buf_check(op, text);
}

static tw_status expand_text(tw_op *op, const tw_flow_state *run, const char *key, const char *text,
                             bool acts, tw_buf *out)
{
    tw_buf value = {0};
    tw_reference reference;
    bool page_may_open_tag = false;
    tw_status rc = TW_OK;
    while (*text && !rc) {
        bool from_page = false;
        if (!tw_reference_at(text, &reference)) {
            tw_buf_putc(out, *text);
            text += tw_str_starts(text, "$$") ? 2 : 1;
            continue;
        }
        tw_buf_truncate(&value, 0);
        rc = look_up(op, run, &reference, &value, &from_page);
        page_may_open_tag |= from_page && strchr(tw_buf_text(&value), '<');
        add_quoted(out, key, tw_buf_text(&value));
        text = reference.end;
    }
    tw_buf_clear(&value);
    if (!rc && acts && page_may_open_tag && tw_str_find_nocase(tw_buf_text(out), "<secret"))
        return tw_op_fail(op, TW_EFAILED, "a value that was read from a page names a secret");
    return rc ? rc : tw_buf_check(op, out);
}

static tw_status expand_in_place(tw_op *op, const tw_flow_state *run, cJSON *value, bool acts)
{
    cJSON *member;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, value)
        if (!rc && !tw_is_code(value, member))
            rc = expand_in_place(op, run, member, acts);
    if (!cJSON_IsString(value) || !strchr(value->valuestring, '$'))
        return rc;
    tw_buf text = {0};
    rc = expand_text(op, run, value->string, value->valuestring, acts, &text);
    if (!rc && !cJSON_SetValuestring(value, tw_buf_text(&text)))
        rc = tw_op_nomem(op);
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_run_expand(tw_op *op, tw_flow_state *run, const cJSON *member, bool acts, cJSON **out)
{
    cJSON *copy = cJSON_Duplicate(member, true);
    tw_status rc = !copy            ? tw_op_nomem(op)
                   : run->for_model ? TW_OK
                                    : expand_in_place(op, run, copy, acts);
    if (rc)
        cJSON_Delete(copy);
    *out = rc ? NULL : copy;
    return rc;
}

tw_status tw_run_keep(tw_op *op, tw_flow_state *run, const char *name, cJSON *value)
{
    tw_status rc = value ? tw_session_mask_json(op, run->session, value) : tw_op_nomem(op);
    if (!rc && !(rc = tw_json_set(op, run->from_page, name, tw_json("true"))) &&
        !(rc = tw_json_set(op, run->scope, name, tw_json("%j", value))))
        return tw_json_set(op, run->values, name, value);
    cJSON_Delete(value);
    return rc;
}

tw_status tw_run_take_defaults(tw_op *op, tw_flow_state *run, const tw_flow *flow)
{
    const cJSON *parameter;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(parameter, tw_flow_vars(flow)) {
        cJSON *value;
        if (!rc && cJSON_IsString(parameter) && !tw_json_get(run->scope, parameter->string) &&
            !(rc = tw_run_expand(op, run, parameter, true, &value)))
            rc = tw_json_set(op, run->scope, parameter->string, value);
    }
    return rc;
}

/* ---- Checking, before anything runs ---- */

typedef struct {
    tw_op *op;
    const tw_registry *registry;
    cJSON *known; /* names that are set by the time a step runs */
    cJSON *used;
} binder;

static tw_status check_file(binder *b, const tw_flow *flow);

static tw_status add_name(binder *b, const char *name)
{
    return name ? tw_json_set(b->op, b->known, name, tw_json("true")) : TW_OK;
}

static tw_status check_reference(binder *b, const tw_flow *flow, const cJSON *where,
                                 const tw_reference *reference)
{
    char name[128];
    const cJSON *known;
    snprintf(name, sizeof name, "%.*s", (int)reference->size, reference->name);
    name[strcspn(name, ".")] = 0;
    if (tw_json_get(b->known, name))
        return tw_json_set(b->op, b->used, name, tw_json("true"));
    tw_suggestion suggestion = {name};
    cJSON_ArrayForEach(known, b->known)
        tw_suggestion_offer(&suggestion, known->string);
    if (suggestion.best)
        return tw_op_fail(b->op, TW_EUSAGE, "%s:%d: nothing sets $%s; did you mean $%s?",
                          flow->path, tw_yaml_line(where), name, suggestion.best);
    return tw_op_fail(b->op, TW_EUSAGE,
                      "%s:%d: nothing sets $%s; give --var %s=VALUE, or write $$ for a dollar sign",
                      flow->path, tw_yaml_line(where), name, name);
}

static tw_status check_uses(binder *b, const tw_flow *flow, const cJSON *value)
{
    const cJSON *member;
    tw_reference reference;
    tw_status rc = TW_OK;
    const tw_action *action = cJSON_IsString(value) && value->string
                                  ? tw_registry_find(b->registry, value->string)
                                  : NULL;
    if (!value || (action && (tw_action_param(action, TW_ROLE_CODE) || action->traits.runs_script)))
        return TW_OK;
    cJSON_ArrayForEach(member, value)
        if (!rc && !tw_is_code(value, member))
            rc = check_uses(b, flow, member);
    for (const char *at = cJSON_IsString(value) ? value->valuestring : ""; *at && !rc;) {
        if (tw_reference_at(at, &reference)) {
            rc = check_reference(b, flow, value, &reference);
            at = reference.end;
        } else {
            at += tw_str_starts(at, "$$") ? 2 : 1;
        }
    }
    return rc;
}

static bool holds_steps(const cJSON *head, const cJSON *member)
{
    return tw_step_shape(head->string) && cJSON_IsArray(member) &&
           !tw_str_equal(member->string, "replies");
}

static tw_status check_steps(binder *b, const tw_flow *flow, const cJSON *steps);

static tw_status check_step(binder *b, const tw_flow *flow, const cJSON *step)
{
    const cJSON *head = tw_step_head(b->registry, step), *member;
    tw_status rc = TW_OK;
    if (!head)
        return TW_OK; /* the action has been removed since; the step will say so */
    cJSON_ArrayForEach(member, step)
        if (!rc && !holds_steps(head, member))
            rc = check_uses(b, flow, member);
    if (!rc)
        rc = add_name(b, tw_json_string(step, "as", tw_json_get(step, "for_each") ? "item" : NULL));
    if (!rc && tw_json_get(step, "ask"))
        rc = tw_json_set(b->op, b->used, tw_json_string(step, "as", ""), tw_json("true"));
    cJSON_ArrayForEach(member, step)
        if (!rc && holds_steps(head, member))
            rc = check_steps(b, flow, member);
    if (!tw_flow_included(flow, head))
        return rc;
    cJSON_ArrayForEach(member, tw_json_get(step, "vars"))
        if (!rc)
            rc = add_name(b, member->string);
    return rc ? rc : check_file(b, tw_flow_included(flow, head));
}

static tw_status check_steps(binder *b, const tw_flow *flow, const cJSON *steps)
{
    const cJSON *step;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(step, steps)
        if (!rc)
            rc = check_step(b, flow, step);
    return rc;
}

static tw_status check_file(binder *b, const tw_flow *flow)
{
    const cJSON *parameter;
    const tw_flow *login = tw_flow_included(flow, tw_json_get(flow->root, "login"));
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(parameter, tw_flow_vars(flow)) {
        const char *name = parameter->string;
        if (cJSON_IsNull(parameter) && !tw_json_get(b->known, name))
            return tw_op_fail(b->op, TW_EUSAGE, "%s:%d: %s has no default; give --var %s=VALUE",
                              flow->path, tw_yaml_line(parameter), name, name);
        if ((rc = check_uses(b, flow, parameter)) || (rc = add_name(b, name)))
            return rc;
    }
    if ((login && (rc = check_file(b, login))) ||
        (rc = check_uses(b, flow, tw_json_get(flow->root, "url"))))
        return rc;
    rc = check_steps(b, flow, tw_json_get(flow->root, "steps"));
    return rc ? rc : check_uses(b, flow, tw_json_get(flow->root, "answer"));
}

/* A mistyped name would quietly leave the default in force. Other spare names are harmless. */
static tw_status check_given(binder *b, const tw_flow *flow, const cJSON *given)
{
    const cJSON *value, *parameter;
    cJSON_ArrayForEach(value, given) {
        tw_suggestion suggestion = {value->string};
        const char *fixed = tw_json_string(tw_json_get(flow->root, "fixed"), value->string, NULL);
        if (fixed && !tw_str_equal(fixed, cJSON_GetStringValue(value)))
            return tw_op_fail(b->op, TW_EUSAGE,
                              "%s works only with %s=%s, since no step has that variable; put $%s "
                              "in a step and take it out of `fixed`, or run the task with a model",
                              flow->path, value->string, fixed, value->string);
        if (tw_json_get(b->used, value->string) || tw_json_get(tw_flow_vars(flow), value->string))
            continue;
        cJSON_ArrayForEach(parameter, tw_flow_vars(flow))
            if (!tw_json_get(given, parameter->string))
                tw_suggestion_offer(&suggestion, parameter->string);
        if (suggestion.best && suggestion.distance <= 2)
            return tw_op_fail(b->op, TW_EUSAGE, "%s has no variable \"%s\"; did you mean \"%s\"?",
                              flow->path, value->string, suggestion.best);
    }
    return TW_OK;
}

tw_status tw_run_bind(tw_op *op, tw_flow_state *run, const tw_flow *flow)
{
    const cJSON *given = run->options->vars;
    binder b = {op, tw_session_registry(run->session)};
    tw_status rc =
        tw_json_set(op, run->scope, "run_id", tw_json("%s", tw_session_run_id(run->session)));
    if (!rc && given)
        rc = tw_json_merge(op, run->scope, tw_json("%j", given));
    if (!rc && (!(b.known = tw_json("%j", run->scope)) || !(b.used = tw_json("{}"))))
        rc = tw_op_nomem(op);
    if (!rc && !(rc = check_file(&b, flow)))
        rc = check_given(&b, flow, given);
    cJSON_Delete(b.known);
    cJSON_Delete(b.used);
    return rc;
}
