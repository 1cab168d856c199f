/* A step that is an action: its targets become indexes, and tw_multi_act() does the rest. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/reading.h"
#include "flow/run/run.h"
#include "tools/workspace.h"

enum { END_OF_LIST_MS = 1000, MOST_REPEATS = 10000 };

static tw_status resolve_target(tw_op *op, tw_flow_state *run, const tw_action *action,
                                const cJSON *member, bool waits, bool explain, cJSON *params)
{
    bool second = !strcmp(member->string, "to");
    cJSON *target, *items = NULL;
    tw_status rc = tw_run_expand(op, run, member, false, &target);
    if (!rc)
        rc = tw_run_locate(
            op, run, target,
            (tw_locate_query){&action->traits.purpose, .most = 1, .explain = explain}, &items);
    /* At the end it is left to the element guard, which puts the refusal on record. */
    if (!rc && waits && !explain && action->target == TW_TARGET_USABLE &&
        !tw_json_bool(items->child, "enabled", true))
        rc = tw_op_fail(op, TW_EFAILED, "the element is disabled");
    if (!rc)
        rc = tw_json_set(op, params, tw_action_target_param(action, member->string),
                         tw_json("%d", tw_json_int(items->child, "index", 0)));
    if (!rc && !second)
        run->locator = cJSON_DetachItemFromObjectCaseSensitive(items->child, "locator");
    cJSON_Delete(items);
    cJSON_Delete(target);
    return rc;
}

static tw_status tab_fits(tw_op *op, tw_flow_state *run, const cJSON *match, const cJSON *tab,
                          bool *fits)
{
    tw_status rc = tw_text_fits(op, match, tw_json_string(tab, "title", ""), false, fits);
    if (rc || *fits || (cJSON_IsString(match) && !strpbrk(match->valuestring, "/*:")))
        return rc;
    return tw_address_fits(op, run, match, tw_json_string(tab, "url", ""), fits);
}

static tw_status resolve_tab(tw_op *op, tw_flow_state *run, const cJSON *member, cJSON *params)
{
    tw_context *context;
    cJSON *match, *tabs = NULL;
    const cJSON *tab;
    tw_buf open = {0};
    int count = 0;
    tw_status rc = tw_run_expand(op, run, member, false, &match);
    if (!rc && !(rc = tw_session_context(op, run->session, &context)))
        rc = tw_context_tabs(op, context, &tabs);
    cJSON_ArrayForEach(tab, tabs) {
        bool fits = false;
        if (!rc && !(rc = tab_fits(op, run, match, tab, &fits)) && fits)
            rc = tw_json_set(op, params, "tab_id", tw_json("%j", tw_json_get(tab, "id")));
        count += fits;
        tw_buf_printf(&open, "%s%s (%s)", open.size ? ", " : "", tw_json_string(tab, "url", ""),
                      tw_json_string(tab, "title", ""));
    }
    if (!rc && count != 1) {
        run->target_missing = !count;
        rc = tw_op_fail(op, TW_EFAILED, "%s tab matches; open are %s",
                        count ? "more than one" : "no", tw_buf_text(&open));
    }
    tw_buf_clear(&open);
    cJSON_Delete(tabs);
    cJSON_Delete(match);
    return rc;
}

static tw_status resolve_address(tw_op *op, tw_flow_state *run, const char *key, cJSON *params)
{
    char *url;
    tw_status rc = tw_run_address(op, run, tw_json_string(params, key, ""), &url);
    if (!rc)
        rc = tw_json_set(op, params, key, tw_json("%s", url));
    free(url);
    return rc;
}

/* A file beside the flow is meant if the guards allow it; any other name is left to the action. */
static tw_status resolve_upload(tw_op *op, tw_flow_state *run, cJSON *name)
{
    char *path = NULL, *beside = tw_flow_path(run->flow, name->valuestring);
    char *real_path = beside ? realpath(beside, NULL) : NULL;
    tw_status rc = beside ? TW_OK : tw_op_nomem(op);
    if (real_path && !tw_workspace_resolve(op, run->session, real_path, TW_ACCESS_READ, &path) &&
        !cJSON_SetValuestring(name, path))
        rc = tw_op_nomem(op);
    free(path);
    free(real_path);
    free(beside);
    return rc;
}

static tw_status resolve_uploads(tw_op *op, tw_flow_state *run, const tw_action *action,
                                 cJSON *params)
{
    tw_status rc = TW_OK;
    for (cJSON *param = params->child; param; param = param->next)
        for (cJSON *name = param->child ? param->child : param; name;
             name = name == param ? NULL : name->next)
            if (!rc && cJSON_IsString(name) &&
                tw_action_role(action, param->string) == TW_ROLE_UPLOAD)
                rc = resolve_upload(op, run, name);
    return rc;
}

tw_status tw_run_resolve_action(tw_op *op, tw_flow_state *run, const cJSON *step,
                                const tw_field *beside, bool explain, cJSON **out)
{
    const tw_registry *registry = tw_session_registry(run->session);
    const cJSON *head = tw_step_head(registry, step), *member;
    const tw_action *action = head ? tw_registry_find(registry, head->string) : NULL;
    cJSON *written = NULL, *params = NULL;
    *out = NULL;
    cJSON_Delete(run->locator);
    run->locator = NULL;
    if (!action)
        return tw_op_fail(op, TW_EBLOCKED, "this action is turned off");
    tw_status rc = tw_step_params(op, action, step, beside, &written);
    if (!rc && (rc = tw_run_expand(op, run, written, true, &params)) == TW_EFAILED)
        rc = TW_EBLOCKED; /* no wait mends it */
    if (!rc && tw_action_param(action, TW_ROLE_URL))
        rc = resolve_address(op, run, tw_action_param(action, TW_ROLE_URL), params);
    if (!rc)
        rc = resolve_uploads(op, run, action, params);
    if (!rc && tw_action_form(action) == TW_FORM_TAB)
        rc = resolve_tab(op, run, head, params);
    cJSON_ArrayForEach(member, step)
        if (!rc && tw_action_target_param(action, member->string))
            rc = resolve_target(op, run, action, member, beside == tw_step_fields, explain, params);
    if (!rc && !(*out = tw_json("{%s:%j}", action->name, params)))
        rc = tw_op_nomem(op);
    cJSON_Delete(params);
    cJSON_Delete(written);
    return rc;
}

typedef struct {
    const cJSON *step;
    cJSON *results;
    bool refused;  /* the element guard has turned it down once */
    bool needless; /* its target has the state that the step is to reach */
} acting;

static tw_status await_dialog(tw_op *op, tw_flow_state *run)
{
    tw_context *context;
    tw_status rc = tw_session_context(op, run->session, &context);
    if (rc || tw_context_position(context).dialog_open)
        return rc;
    run->target_missing = true;
    return tw_op_fail(op, TW_EFAILED, "no dialog is open");
}

/* Only what certainly did nothing is tried again. Any other failure is TW_EBLOCKED, which ends the
 * tries. */
static tw_status check_result(tw_op *op, tw_flow_state *run, const cJSON *step, const cJSON *result)
{
    const char *text = tw_json_string(result, "text", "");
    bool is_checked = tw_json_get(step, "check") && tw_flow_flag(step, "check", true);
    if (tw_json_at(result, "effect.held_back"))
        return tw_op_fail(
            op,
            is_checked && !tw_json_contains(tw_json_at(step, "check.despite"), "value_changed")
                ? TW_EBLOCKED
                : TW_EFAILED,
            "%s", text);
    if (tw_json_is(result, "status", "ok"))
        return TW_OK;
    run->target_unclear = tw_json_is(result, "guard", "element");
    run->target_missing =
        tw_action_param(tw_action_of(tw_session_registry(run->session), result), TW_ROLE_SOUGHT) &&
        !tw_json_get(result, "guard");
    return tw_op_fail(op, run->target_unclear || run->target_missing ? TW_EFAILED : TW_EBLOCKED,
                      "%s", text);
}

/* Waits for a covered target without putting each try on record. */
static tw_status check_quietly(tw_op *op, tw_flow_state *run, const cJSON *call)
{
    const tw_action *action =
        tw_registry_find(tw_session_registry(run->session), tw_json_string(call, "name", ""));
    int index = tw_action_index(action, tw_json_get(call, "params"));
    cJSON *target = NULL;
    tw_page *page;
    tw_status rc = tw_session_page(op, run->session, &page);
    if (!rc && index)
        rc = tw_page_check(op, page, index, action->target == TW_TARGET_USABLE, &target);
    cJSON_Delete(target);
    return rc;
}

bool tw_run_has_state(const cJSON *step, const cJSON *states, bool same)
{
    for (const tw_toggle_state *state = tw_toggle_states; state->name; state++)
        if (tw_json_is(step, "to_be", state->name) && cJSON_IsBool(tw_json_get(states, state->key)))
            return (tw_json_bool(states, state->key, false) == state->on) == same;
    return false;
}

static tw_status give_toggles(tw_op *op, tw_flow_state *run, cJSON *params)
{
    const cJSON *written = tw_json_get(run->script, "toggles");
    cJSON *toggles = NULL;
    tw_status rc = written ? tw_run_expand(op, run, written, false, &toggles) : TW_OK;
    return toggles ? tw_json_set(op, params, "#toggles", toggles) : rc;
}

static tw_status attempt_action(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    acting *act = user;
    cJSON *action = NULL, *list = NULL, *calls = NULL;
    tw_status rc = tw_step_param(tw_session_registry(run->session), act->step, TW_ROLE_CONSENT)
                       ? await_dialog(op, run)
                       : TW_OK;
    cJSON_Delete(act->results);
    act->results = NULL;
    if (!rc && !(rc = tw_run_resolve_action(op, run, act->step, tw_step_fields, last, &action)) &&
        !(list = tw_json("[%o]", action)))
        rc = tw_op_nomem(op);
    if (!rc && (rc = tw_registry_parse(op, tw_session_registry(run->session), list, NULL,
                                       &calls)) == TW_EFAILED)
        rc = TW_EBLOCKED;
    act->needless =
        !rc && tw_run_has_state(act->step, tw_json_get(run->locator, "#switches"), true);
    if (!rc && run->locator)
        rc = tw_json_set(op, calls->child, "locator", tw_json("%j", run->locator));
    if (!rc && run->script)
        rc = give_toggles(op, run, tw_json_get(calls->child, "params"));
    if (!rc && act->refused && !last && !act->needless)
        rc = check_quietly(op, run, calls->child);
    if (!rc && !act->needless && !(rc = tw_run_check_late(op, run))) {
        cJSON_Delete(run->unsettled);
        run->unsettled = NULL;
        if ((rc = tw_multi_act(op, run->session, calls, &act->results)) == TW_EFAILED)
            rc = TW_EBLOCKED;
        if (!rc)
            rc = check_result(op, run, act->step, act->results->child);
    }
    act->refused |= act->results && run->target_unclear;
    cJSON_Delete(calls);
    cJSON_Delete(list);
    return rc;
}

static tw_status attempt_download(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    tw_context *context;
    tw_status rc;
    (void)last;
    if ((rc = tw_session_context(op, run->session, &context)) ||
        (rc = tw_context_await_downloads(op, context)) ||
        (rc = tw_session_emit_notices(op, run->session)))
        return rc;
    return cJSON_GetArraySize(run->downloads) > *(int *)user
               ? TW_OK
               : tw_op_fail(op, TW_EFAILED, "no file was downloaded");
}

static tw_status check_name_is_free(tw_op *op, const tw_flow_state *run, const cJSON *download,
                                    const char *path)
{
    const cJSON *other;
    cJSON_ArrayForEach(other, run->downloads)
        if (other != download && tw_json_is(other, "path", path))
            return tw_op_fail(op, TW_EFAILED,
                              "an earlier download is named %s too; put a variable in the name",
                              tw_path_name(path));
    return TW_OK;
}

tw_status tw_run_name_download(tw_op *op, tw_flow_state *run, const cJSON *step, int position)
{
    cJSON *name = NULL, *download;
    char *relative = NULL, *path = NULL;
    tw_status rc = tw_run_retry(op, run, tw_step_timeout(run, step), attempt_download, &position);
    if (rc || tw_json_is(step, "download", "*") ||
        (rc = tw_run_expand(op, run, tw_json_get(step, "download"), false, &name)))
        return rc;
    download = cJSON_GetArrayItem(run->downloads, position);
    relative = tw_format("downloads/%s", name->valuestring);
    rc = relative ? tw_workspace_resolve(op, run->session, relative, TW_ACCESS_WRITE, &path)
                  : tw_op_nomem(op);
    if (!rc && !(rc = check_name_is_free(op, run, download, path)) &&
        rename(tw_json_string(download, "path", ""), path) != 0)
        rc = tw_op_fail(op, TW_EIO, "cannot name the download %s: %s", path, tw_errno_text(errno));
    if (!rc)
        rc =
            tw_session_download_moved(op, run->session, tw_json_string(download, "path", ""), path);
    if (!rc)
        rc = tw_json_set(op, download, "path", tw_json("%s", path));
    free(path);
    free(relative);
    cJSON_Delete(name);
    return rc;
}

static tw_status run_once(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    acting act = {step};
    const char *name = tw_json_string(step, "as", NULL);
    bool downloads = tw_json_get(step, "download") != NULL;
    tw_context *context;
    tw_status rc = TW_OK;
    /* An earlier step's file must not be taken for this one's. */
    if (downloads && !(rc = tw_session_context(op, run->session, &context)) &&
        !(rc = tw_context_await_downloads(op, context)))
        rc = tw_session_emit_notices(op, run->session);
    int earlier = cJSON_GetArraySize(run->downloads);
    const tw_registry *registry = tw_session_registry(run->session);
    const cJSON *head = tw_step_head(registry, step);
    const tw_action *action = head ? tw_registry_find(registry, head->string) : NULL;
    run->script = action && action->traits.runs_script ? step : NULL;
    /* No model is thinking while the page catches up, so a script waits as any step does. */
    tw_targets_set_wait(run->session, run->script ? tw_step_timeout(run, step) : 0);
    if (!rc && !(rc = tw_run_check_in_script(op, run, NULL)))
        rc = tw_run_retry(op, run, tw_step_timeout(run, step), attempt_action, &act);
    tw_targets_set_wait(run->session, 0);
    if (!rc && act.needless)
        return TW_OK;
    if (!rc && tw_run_has_state(step, tw_json_at(act.results->child, "effect.target"), false))
        rc = tw_op_fail(op, TW_EFAILED, "it ran, but its target is not %s",
                        tw_json_string(step, "to_be", ""));
    if (!rc && run->script)
        rc = tw_run_end_script(op, run, act.results->child);
    if (!rc && action && action->traits.reach == TW_REACH_PAGE)
        rc = tw_run_check(op, run, step);
    run->script = NULL;
    if (!rc && downloads)
        rc = tw_run_name_download(op, run, step, earlier);
    if (!rc && name) {
        const cJSON *result = act.results->child;
        rc = tw_run_keep(
            op, run, name,
            tw_json("%s", tw_json_string(result, "content", tw_json_string(result, "text", ""))));
    }
    cJSON_Delete(act.results);
    return rc == TW_EBLOCKED ? TW_EFAILED : rc;
}

/* TW_OK if the target can be used once more. A list that is loading may take it away for a moment.
 */
static tw_status attempt_more(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    cJSON *action;
    (void)last;
    tw_status rc = tw_run_resolve_action(op, run, user, tw_step_fields, false, &action);
    cJSON_Delete(action);
    return rc;
}

static tw_status hash_page(tw_op *op, tw_flow_state *run, uint64_t *hash)
{
    tw_page *page;
    tw_buf text = {0};
    tw_status rc = tw_session_page(op, run->session, &page);
    if (!rc)
        rc = tw_page_text(op, page, NULL, &text);
    *hash = tw_hash(tw_buf_text(&text), text.size);
    tw_buf_clear(&text);
    return rc;
}

/* The end is a target that is gone or disabled, or that no longer changes the page. */
tw_status tw_run_action(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    uint64_t before = 0, after;
    tw_status rc = run_once(op, run, step);
    for (int round = 1; !rc && tw_flow_flag(step, "repeat", false); round++) {
        rc = tw_run_retry(op, run, END_OF_LIST_MS, attempt_more, (void *)step);
        if (rc == TW_EFAILED && !run->target_unclear)
            return TW_OK;
        if (rc || (rc = hash_page(op, run, &after)) || after == before)
            break;
        before = after;
        rc = round < MOST_REPEATS
                 ? run_once(op, run, step)
                 : tw_op_fail(op, TW_EFAILED, "there is no end after %d times", MOST_REPEATS);
    }
    return rc;
}
