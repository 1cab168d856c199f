/* Hands a step whose target is lost to the agent, and takes what it did as the new step. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/run/healed.h"

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    tw_healing *healing = user;
    if (!tw_json_is(event->json, "agent", tw_session_agent_name(healing->run->session)))
        return TW_OK;
    if (!strcmp(event->type, "decided"))
        healing->stumbled = false;
    healing->stumbled |=
        tw_json_is(event->json, "status", "failed") ||
        (!strcmp(event->type, "action_skipped") && !event->action->traits.ends_run);
    return tw_recorder_add(op, healing->recorder, event->json);
}

static void write_task(tw_buf *out, tw_flow_state *run, const cJSON *step, const char *reason)
{
    tw_buf_puts(out, "The saved flow \"");
    tw_run_write_name(run, out);
    tw_buf_printf(out, "\" has stopped at this step, because %s:\n", reason);
    tw_flow_write_inline(out, step);
    tw_buf_puts(out,
                "\nThe page has probably changed since the flow was saved. Do what this one step "
                "meant to do, on the element that now serves the same purpose, and nothing "
                "more: the flow goes on by itself afterwards. If you are asked again when it is "
                "done, finish with done. If no "
                "element clearly serves that purpose, do not guess: finish with done and "
                "success false.");
}

/* The variables that the step names, so that what the agent does is written with them too. */
static tw_status variables_in(tw_op *op, tw_flow_state *run, const cJSON *value, cJSON *vars)
{
    const cJSON *member;
    tw_reference reference;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(member, value)
        if (!rc)
            rc = variables_in(op, run, member, vars);
    for (const char *at = cJSON_IsString(value) ? value->valuestring : ""; *at && !rc; at++) {
        if (!tw_reference_at(at, &reference))
            continue;
        cJSON *text = NULL, *written;
        char *name = tw_format("%.*s", (int)(reference.end - at), at);
        if (!(written = name ? tw_json("%s", name) : NULL))
            rc = tw_op_nomem(op);
        else if (!tw_run_expand(op, run, written, false, &text))
            rc = tw_json_set(op, vars, name + 1, text);
        cJSON_Delete(written);
        free(name);
    }
    return rc;
}

static tw_status ask_agent(tw_op *op, tw_flow_state *run, const cJSON *step, const char *reason,
                           cJSON **done)
{
    tw_healing healing = {run, step};
    tw_buf task = {0};
    cJSON *filled = NULL, *result = NULL, *vars = tw_json("{}");
    const cJSON *parameter;
    const char *origin = run->new_origin ? run->new_origin : run->home_origin;
    tw_status rc = vars ? variables_in(op, run, step, vars) : tw_op_nomem(op);
    /* A fresh recording would know the flow's other parameters too. */
    cJSON_ArrayForEach(parameter, tw_flow_vars(run->flow))
        if (!rc && cJSON_IsString(tw_json_get(run->scope, parameter->string)))
            rc = tw_json_set(op, vars, parameter->string,
                             tw_json("%j", tw_json_get(run->scope, parameter->string)));
    if (!rc && !(rc = tw_run_expand(op, run, step, true, &filled))) {
        cJSON_DeleteItemFromObjectCaseSensitive(filled, "check");
        cJSON_DeleteItemFromObjectCaseSensitive(filled, "judged");
        write_task(&task, run, filled, reason);
        tw_healing_begin(op, &healing);
        rc = tw_buf_check(op, &task);
    }
    if (!rc &&
        !(rc = tw_recorder_new(op, tw_session_registry(run->session), vars, origin ? origin : "",
                               &healing.recorder)) &&
        !(rc = tw_session_listen(op, run->session, hear, &healing))) {
        rc = tw_run_agent(op, run, task.data, &(tw_flow_goal){tw_healing_is_done, &healing},
                          &result);
        tw_session_unlisten(run->session, hear, &healing);
    }
    if (!rc && !tw_json_bool(result, "success", false))
        rc = tw_op_fail(op, TW_EFAILED, "%s; the model could not heal it: %s", reason,
                        tw_json_string(result, "text", ""));
    else if (!rc && !tw_recorder_steps(healing.recorder)->child)
        rc = tw_op_fail(op, TW_EFAILED, "%s; the model did nothing in its place", reason);
    if (!rc && !(*done = tw_json("%j", tw_recorder_steps(healing.recorder))))
        rc = tw_op_nomem(op);
    tw_recorder_free(healing.recorder);
    tw_buf_clear(&task);
    cJSON_Delete(result);
    cJSON_Delete(filled);
    cJSON_Delete(vars);
    return rc;
}

/* The agent may only find another element. Whether it typed or chose what the step says is not
 * taken on trust, since the flow would go on as if it had. */
static tw_status check_same_text(tw_op *op, tw_flow_state *run, const cJSON *step,
                                 const cJSON *done)
{
    cJSON *wanted = NULL, *given = NULL;
    if (!tw_json_get(step, "text") || !tw_json_get(done, "text"))
        return TW_OK;
    tw_status rc = tw_run_expand(op, run, tw_json_get(step, "text"), false, &wanted);
    if (!rc && !(rc = tw_run_expand(op, run, tw_json_get(done, "text"), false, &given)) &&
        !(rc = tw_session_mask_json(op, run->session, wanted)) &&
        !(tw_step_param(tw_session_registry(run->session), step, TW_ROLE_OPTION)
              ? tw_str_equal_nocase
              : tw_str_equal)(wanted->valuestring, given->valuestring))
        rc = tw_op_fail(op, TW_EFAILED, "the model used \"%s\" where the step has \"%s\"",
                        given->valuestring, wanted->valuestring);
    cJSON_Delete(wanted);
    cJSON_Delete(given);
    return rc;
}

/* The last step of the same action keeps all that the user wrote, but for its targets. */
static tw_status keep_users_words(tw_op *op, tw_flow_state *run, const cJSON *step,
                                  const char *action, cJSON *steps)
{
    cJSON *done, *same = NULL;
    cJSON_ArrayForEach(done, steps)
        if (tw_json_get(done, action))
            same = done;
    if (!same)
        return TW_OK;
    tw_status rc = check_same_text(op, run, step, same);
    if (rc)
        return rc;
    cJSON *kept = tw_json("%j", step);
    rc = kept ? tw_json_merge(op, kept,
                              tw_json("{%s:%j, to:%j, %s:true}", action, tw_json_get(same, action),
                                      tw_json_get(same, "to"), "#kept"))
              : tw_op_nomem(op);
    if (rc)
        cJSON_Delete(kept);
    else
        cJSON_ReplaceItemViaPointer(steps, same, kept);
    return rc;
}

static tw_status variables_in_targets(tw_op *op, tw_flow_state *run, const cJSON *step,
                                      const char *action, cJSON *vars)
{
    tw_status rc = variables_in(op, run, tw_json_get(step, action), vars);
    return rc ? rc : variables_in(op, run, tw_json_get(step, "to"), vars);
}

/* A new target that has lost a variable would be the same element in every round and for every
 * value, so it must not be used again. */
static tw_status keeps_variables(tw_op *op, tw_flow_state *run, const cJSON *step,
                                 const char *action, const cJSON *steps, bool *keeps)
{
    const cJSON *each;
    cJSON *before = tw_json("{}"), *after = tw_json("{}");
    tw_status rc =
        before && after ? variables_in_targets(op, run, step, action, before) : tw_op_nomem(op);
    cJSON_ArrayForEach(each, steps)
        if (!rc)
            rc = tw_json_get(each, "#kept") ? variables_in_targets(op, run, each, action, after)
                                            : variables_in(op, run, each, after);
    *keeps = true;
    cJSON_ArrayForEach(each, before)
        *keeps &= tw_json_get(after, each->string) != NULL;
    cJSON_Delete(before);
    cJSON_Delete(after);
    return rc;
}

static tw_status heal(tw_op *op, tw_flow_state *run, const cJSON *step, const char *action)
{
    cJSON *steps = NULL;
    char *reason = tw_format("%s", op->message);
    int downloads = cJSON_GetArraySize(run->downloads);
    tw_status rc = reason ? ask_agent(op, run, step, reason, &steps) : tw_op_nomem(op);
    bool reusable = false;
    /* Whoever did it, the step has to show what its check says. */
    if (!rc && !(rc = tw_run_check(op, run, step)) &&
        !(rc = keep_users_words(op, run, step, action, steps)))
        rc = keeps_variables(op, run, step, action, steps, &reusable);
    if (!rc && reusable)
        rc = tw_json_push(op, run->changes,
                          tw_json("{file:%s, line:%d, action:%s, step:%j, steps:%j}",
                                  run->flow->path, tw_yaml_line(step), action, step, steps));
    else if (!rc)
        rc =
            tw_session_emit(op, run->session, "notice",
                            tw_json("{kind:'warning', text:%s}",
                                    "The step was healed for this once, and the change is not "
                                    "kept: its new target lacks a variable that the old one has."));
    if (!rc && tw_json_get(step, "download"))
        rc = tw_run_name_download(op, run, step, downloads);
    cJSON_Delete(steps);
    free(reason);
    return rc;
}

static const cJSON *earlier_change(const tw_flow_state *run, const cJSON *step)
{
    const cJSON *change;
    cJSON_ArrayForEach(change, run->changes)
        if (tw_json_is(change, "file", run->flow->path) &&
            tw_json_int(change, "line", 0) == tw_yaml_line(step) &&
            cJSON_Compare(tw_json_get(change, "step"), step, true))
            return change;
    return NULL;
}

/* Only a step that did nothing is healed: never an expectation, and never a guard's refusal. */
tw_status tw_run_healable(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const tw_registry *registry = tw_session_registry(run->session);
    const cJSON *change = earlier_change(run, step), *head = tw_step_head(registry, step), *healed;
    tw_status rc = change ? TW_OK : tw_run_action(op, run, step);
    cJSON_ArrayForEach(healed, tw_json_get(change, "steps"))
        if (!rc)
            rc = tw_run_action(op, run, healed);
    if (rc != TW_EFAILED)
        return rc;
    if (run->target_missing && tw_flow_flag(step, "optional", false))
        return tw_session_emit(op, run->session, "notice",
                               tw_json("{kind:'optional', text:'Its target is not there, so the "
                                       "optional step is left out.'}"));
    if (change || !head || !run->options->heal || !run->options->agent ||
        !(run->target_missing || run->target_unclear) ||
        tw_action_form(tw_registry_find(registry, head->string)) != TW_FORM_TARGET)
        return rc;
    return heal(op, run, step, head->string);
}

typedef struct {
    tw_op *op;
    const tw_flow_state *run;
    bool writes;
    cJSON *seen; /* paths */
    tw_buf diff;
} updater;

static tw_status update_file(updater *u, const tw_flow *flow)
{
    const cJSON *change;
    cJSON *own = tw_json("[]");
    tw_buf text = {0};
    tw_status rc = own ? TW_OK : tw_op_nomem(u->op);
    cJSON_ArrayForEach(change, u->run->changes)
        if (!rc && tw_json_is(change, "file", flow->path) && !tw_json_contains(u->seen, flow->path))
            rc = tw_json_push(u->op, own, tw_json("%j", change));
    if (!rc && own->child && !(rc = tw_json_push(u->op, u->seen, tw_json("%s", flow->path))) &&
        !(rc = tw_flow_patch(u->op, flow, own, &text, &u->diff)) && u->writes)
        rc = tw_flow_save(u->op, flow, tw_session_decoding(u->run->session)->encoding, text.data);
    for (const tw_include *include = flow->includes; include && !rc; include = include->next)
        rc = update_file(u, include->flow);
    tw_buf_clear(&text);
    cJSON_Delete(own);
    return rc;
}

tw_status tw_finish_healing(tw_op *op, tw_flow_state *run, bool passed, cJSON *result)
{
    if (!run->changes->child)
        return TW_OK;
    updater u = {op, run, passed && run->options->update, tw_json("[]")};
    tw_status rc = u.seen ? update_file(&u, run->flow) : tw_op_nomem(op);
    tw_status added = tw_json_merge(
        op, result, tw_json("{diff:%s, updated:%b}", tw_buf_text(&u.diff), u.writes && !rc));
    cJSON_Delete(u.seen);
    tw_buf_clear(&u.diff);
    return rc ? rc : added;
}
