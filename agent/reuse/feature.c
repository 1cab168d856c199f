/* Option "reuse": a task's first success is kept as a flow, and later runs replay it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/recording/values.h"
#include "agent/reuse/reuse.h"
#include "agent/reuse/store.h"
#include "agent/watch/watch.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/url.h"
#include "flow/format/format.h"

/* A run waits for this many others to learn its task, and then asks the model itself. */
enum { MOST_WAITS = 3 };

/* One task. */
typedef struct {
    cJSON *request; /* from tw_reuse_request(), or NULL */
    cJSON *asked;   /* {task, vars, site, schema?}, masked */
    tw_recorder *recorder;
    int turn; /* to learn, or -1 */
    char *path;
    tw_flow *flow; /* the one at path */
    tw_flow_progress progress;
    cJSON *replayed; /* the flow's result */
    cJSON *writes;   /* its actions that wrote to the site */
    bool replaying;
    bool amended; /* the user added to the task */
    int model_calls;
} reusing;

typedef struct {
    tw_session *session;
    cJSON *request; /* for the next task */
    reusing task;
} reuse;

static tw_kept_key key_of(const reusing *task)
{
    return (tw_kept_key){tw_json_string(task->asked, "task", ""), tw_json_get(task->asked, "vars"),
                         tw_json_string(task->asked, "site", ""),
                         tw_json_get(task->asked, "schema")};
}

static const cJSON *kept_root(const reusing *task)
{
    return task->flow ? task->flow->root : NULL;
}

static const cJSON *kept_steps(const reusing *task)
{
    return tw_json_get(kept_root(task), "steps");
}

static void end_task(reuse *self)
{
    reusing *task = &self->task;
    tw_session_guard_repeats(self->session, NULL);
    if (task->turn >= 0)
        close(task->turn);
    tw_recorder_free(task->recorder);
    tw_flow_free(task->flow);
    cJSON_Delete(task->request);
    cJSON_Delete(task->asked);
    cJSON_Delete(task->replayed);
    cJSON_Delete(task->writes);
    free(task->path);
    *task = (reusing){.turn = -1};
}

/* ---- Listening ---- */

static tw_status note_write(tw_op *op, reuse *self, const tw_event *event)
{
    cJSON *writes = self->task.writes;
    if (event->action->traits.runs_script)
        return TW_OK;
    if (!strcmp(event->type, "action_started"))
        return tw_json_push(op, writes, tw_session_describe_call(self->session, event->json));
    if (!strcmp(event->type, "action_finished") &&
        (!tw_json_at(event->json, "effect.writes") ||
         tw_action_param(event->action, TW_ROLE_TYPED) != NULL))
        cJSON_DeleteItemFromArray(writes, cJSON_GetArraySize(writes) - 1);
    return TW_OK;
}

/* Steps that pass stay as they were kept. Only the one that breaks, and the model's, are recorded.
 */
static tw_status follow_replay(tw_op *op, reuse *self, const tw_event *event)
{
    double number;
    const char *position = tw_json_string(event->json, "position", "");
    if (!strcmp(event->type, "step_started") && !strchr(position, '.') &&
        tw_str_number(position, &number) && number >= 1)
        return tw_recorder_restart(op, self->task.recorder, kept_steps(&self->task),
                                   (int)number - 1);
    return note_write(op, self, event);
}

static tw_status hear(tw_op *op, void *user, const tw_event *event)
{
    reuse *self = user;
    reusing *task = &self->task;
    if (!tw_json_is(event->json, "agent", tw_session_agent_name(self->session)))
        return TW_OK;
    if (!strcmp(event->type, "run_started"))
        end_task(self);
    if (!task->recorder)
        return TW_OK;
    task->model_calls += !strcmp(event->type, "model_reply");
    task->amended |= !strcmp(event->type, "instruction");
    tw_status rc = task->replaying ? follow_replay(op, self, event) : TW_OK;
    return rc ? rc : tw_recorder_add(op, task->recorder, event->json);
}

static void thinking(tw_op *op, tw_agent *agent, void *state, bool begins)
{
    reuse *self = state;
    if (!begins && self->task.recorder)
        tw_recording_see_page(op, agent, self->task.recorder);
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    const tw_recorder *recorder = ((reuse *)state)->task.recorder;
    return recorder || !tw_agent_feature(agent, "recorder")
               ? tw_recording_brief(op, agent, recorder, task)
               : TW_OK;
}

/* ---- Before the model's first step ---- */

/* Takes event over. */
static tw_status tell_recorder(tw_op *op, reusing *task, cJSON *event)
{
    tw_status rc = event ? tw_recorder_add(op, task->recorder, event) : tw_op_nomem(op);
    cJSON_Delete(event);
    return rc;
}

static tw_status check_vars(tw_op *op, const cJSON *vars)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, vars)
        if (!tw_is_variable_name(variable->string) || !cJSON_IsString(variable))
            return tw_op_fail(
                op, TW_EUSAGE,
                "\"%s\" cannot be a variable: name it with letters, digits and _, and give it text",
                variable->string);
    return TW_OK;
}

static tw_status begin_recording(tw_op *op, tw_agent *agent, reusing *task)
{
    const tw_config *config = tw_session_config(agent->session);
    cJSON *schema = NULL;
    tw_status rc = tw_output_schema_read(op, config, &schema);
    /* One step's flow must not pass for that of a whole task in the same words. */
    if (!rc && agent->run.one_step && !(schema = tw_json("'one step'")))
        rc = tw_op_nomem(op);
    task->asked = tw_json("{task:%s, vars:%o, schema:%j}", agent->history.task,
                          tw_config_pairs(config, "var"), schema);
    cJSON_Delete(schema);
    cJSON *vars = tw_json_get(task->asked, "vars");
    if (!rc && (!task->asked || !(task->writes = tw_json("[]"))))
        rc = tw_op_nomem(op);
    if (!rc && tw_json_get(task->request, "vars"))
        rc = tw_json_merge(op, vars, tw_json("%j", tw_json_get(task->request, "vars")));
    if (rc || (rc = tw_session_mask_json(op, agent->session, vars)) ||
        (rc = check_vars(op, vars)) ||
        (rc = tw_recording_drop_unseen(op, vars, agent->history.task,
                                       tw_config_text(config, "url"))) ||
        (rc =
             tw_recorder_new(op, tw_session_registry(agent->session), vars, NULL, &task->recorder)))
        return rc;
    return tell_recorder(op, task, tw_json("{type:'run_started', task:%s}", agent->history.task));
}

static void add_current_url(tw_session *session, tw_buf *out)
{
    tw_buf url = {0};
    tw_context *context;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (tw_session_started_page(session) && !tw_session_context(&op, session, &context))
        tw_context_url(context, &url);
    tw_session_mask(session, tw_buf_text(&url), out);
    tw_buf_clear(&url);
}

static tw_status note_site(tw_op *op, reuse *self)
{
    tw_buf url = {0}, site = {0};
    tw_origin origin;
    add_current_url(self->session, &url);
    if (tw_str_starts(tw_buf_text(&url), "http") && tw_url_origin(url.data, &origin))
        tw_origin_write(&site, &origin);
    else if (tw_str_starts(tw_buf_text(&url), "file:"))
        tw_buf_puts(&site, url.data);
    tw_status rc = tw_json_set(op, self->task.asked, "site",
                               site.failed ? NULL : tw_json("%s", tw_buf_text(&site)));
    if (!rc)
        rc =
            tell_recorder(op, &self->task, tw_json("{type:'observed', url:%s}", tw_buf_text(&url)));
    tw_buf_clear(&url);
    tw_buf_clear(&site);
    return rc;
}

/* Of the rows of a batch that begin together, one learns and the others wait for it. */
static tw_status find_flow(tw_op *op, tw_agent *agent, reusing *task)
{
    const tw_config *config = tw_session_config(agent->session);
    tw_kept_key key = key_of(task);
    tw_status rc = tw_kept_find(op, config, &key, &task->path);
    for (int waits = 0; !rc && !task->path && task->turn < 0 && waits < MOST_WAITS; waits++)
        if (!(rc = tw_kept_take_turn(op, config, &key, &task->turn)))
            rc = tw_kept_find(op, config, &key, &task->path);
    if (task->path && task->turn >= 0) {
        close(task->turn);
        task->turn = -1;
    }
    /* It may have come from another machine, so it is held to what a model could do. */
    char *folder = task->path ? tw_path_folder(task->path) : NULL;
    if (!rc && task->path)
        rc = folder ? tw_flow_load(op, agent->session, task->path, folder, &task->flow)
                    : tw_op_nomem(op);
    free(folder);
    return rc == TW_EUSAGE || rc == TW_EIO
               ? tw_agent_notify(op, agent, "warning", "No kept flow can be used: %s", op->message)
               : rc;
}

static tw_status replay(tw_op *op, tw_agent *agent, reusing *task)
{
    const tw_flow_options options = {.vars = key_of(task).vars,
                                     .stays = *key_of(task).site != '\0',
                                     .stops_at_judged = true,
                                     .last_step = agent->history.step,
                                     .progress = &task->progress};
    task->replaying = true;
    tw_status rc = tw_flow_run(op, task->flow, agent->session, &options, &task->replayed);
    task->replaying = false;
    tw_session_guard_repeats(agent->session, task->writes);
    if (rc == TW_EUSAGE && !task->replayed)
        return tw_agent_notify(op, agent, "warning", "No kept flow can be used: %s", op->message);
    return rc;
}

static tw_status hand_over(tw_op *op, tw_agent *agent, const reusing *task)
{
    static const char ran[] = "A flow that was kept for this task has run the actions above. They "
                              "are done, so do not repeat any that changed something.";
    const cJSON *failure = tw_json_get(task->replayed, "failure");
    if (!tw_json_bool(task->replayed, "success", false))
        return tw_agent_notify(op, agent, "reuse", "%s It broke at `%s`: %s. Go on from there.",
                               ran, tw_json_string(failure, "what", "its end"),
                               tw_json_string(failure ? failure : task->replayed, "text", ""));
    if (!task->progress.passed)
        return TW_OK;
    return tw_agent_notify(op, agent, "reuse",
                           "%s What is left has to be decided afresh: go on from here.", ran);
}

tw_status tw_reuse_request(tw_op *op, tw_agent *agent, cJSON *request)
{
    reuse *self = tw_agent_feature(agent, "reuse");
    if (!request)
        return tw_op_nomem(op);
    cJSON_Delete(self->request);
    self->request = request;
    return TW_OK;
}

tw_status tw_reuse_replay(tw_op *op, tw_agent *agent, tw_ending *ending)
{
    reuse *self = tw_agent_feature(agent, "reuse");
    if (!self)
        return TW_OK;
    reusing *task = &self->task;
    task->request = self->request;
    self->request = NULL;
    if (!tw_json_bool(task->request, "reuse",
                      tw_config_flag(tw_session_config(agent->session), "reuse")))
        return TW_OK;
    tw_status rc = tw_recording_ask_judged(op, tw_session_registry(agent->session));
    if (rc || (rc = begin_recording(op, agent, task)) ||
        (rc = tw_agent_open_start_page(op, agent)) || (rc = note_site(op, self)) ||
        (rc = find_flow(op, agent, task)) || !task->flow ||
        tw_json_is(task->flow->root, "judged", "route") || (rc = replay(op, agent, task)) ||
        !task->replayed)
        return rc;
    if (!tw_json_bool(task->replayed, "success", false) || task->progress.stopped ||
        tw_json_get(task->flow->root, "judged"))
        return hand_over(op, agent, task);
    ending->reason = "done";
    ending->done = tw_json("{success:true, text:%j, data:%j}", tw_json_get(task->replayed, "text"),
                           tw_json_get(task->replayed, "data"));
    return ending->done ? TW_OK : tw_op_nomem(op);
}

/* ---- Keeping ---- */

static bool has_check(const cJSON *step)
{
    for (; step; step = step->next)
        if (cJSON_IsObject(tw_json_get(step, "check")))
            return true;
    return false;
}

static bool types_plain_password(const cJSON *steps)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, steps)
        if (tw_json_get(step->child, "#secret") && tw_json_get(step, "#typed") &&
            !tw_has_reference(step) && !strstr(tw_json_string(step, "#typed", ""), "<secret>"))
            return true;
    return false;
}

static const char *why_not_keep(const reusing *task, const cJSON *flow)
{
    const cJSON *steps = tw_json_get(flow, "steps");
    int passed = task->progress.passed;
    if (task->amended)
        return "the task was added to while it ran";
    if (types_plain_password(steps))
        return "it typed a password; give that with --secrets";
    if (!task->replayed)
        return NULL;
    if (task->progress.refused)
        return "the site refused a step this time, which says nothing against the flow";
    const cJSON *broken = cJSON_GetArrayItem(kept_steps(task), passed);
    if (cJSON_IsObject(tw_json_get(broken, "check")) &&
        !has_check(cJSON_GetArrayItem(steps, passed)))
        return "nothing showed that the mended step worked";
    return NULL;
}

/* The model takes over at a `task` step in any case. Returns whether there was one. */
static bool cut_at_task_step(cJSON *steps)
{
    cJSON *step = steps->child;
    while (step && !tw_json_get(step, "task"))
        step = step->next;
    bool found = step != NULL;
    for (cJSON *next; step; step = next) {
        next = step->next;
        cJSON_Delete(cJSON_DetachItemViaPointer(steps, step));
    }
    return found;
}

/* A kept flow has no values of its own, and a name that is the whole wording. */
static tw_status make_keepable(tw_op *op, const reusing *task, const cJSON *usage, bool watches,
                               cJSON *flow)
{
    const cJSON *old = kept_root(task);
    cJSON *vars = tw_json_get(flow, "vars");
    for (cJSON *each = vars ? vars->child : NULL, *next; each; each = next) {
        next = each->next;
        if (!cJSON_ReplaceItemInObjectCaseSensitive(vars, each->string, cJSON_CreateNull()))
            return tw_op_nomem(op);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(flow, "fixed"); /* those stay in the wording */
    cJSON *steps = tw_json_get(flow, "steps");
    bool cut = cut_at_task_step(steps);
    if (cut)
        cJSON_DeleteItemFromObjectCaseSensitive(flow, "answer");
    if (!steps->child) {
        if (tw_json_push(op, steps,
                         tw_json("{navigate:%s}", tw_json_string(flow, "url", "about:blank"))))
            return TW_ENOMEM;
        cJSON_DeleteItemFromObjectCaseSensitive(flow, "url");
    }
    /* To a watch, "it worked" says nothing. */
    bool lacks_answer = watches && !tw_json_bool(flow, "#answers", false);
    const char *judged =
        tw_json_string(flow, "judged",
                       cut || lacks_answer || tw_json_bool(flow, "#wrote_files", false)
                           ? "answer"
                           : tw_json_string(old, "judged", NULL));
    int64_t tokens =
        tw_json_int64(usage, "input_tokens", 0) + tw_json_int64(usage, "output_tokens", 0);
    return tw_json_merge(
        op, flow,
        tw_json("{name:%j, judged:%s, learned:%o}", tw_json_get(flow, "#task"), judged,
                tw_json_get(old, "learned")
                    ? tw_json("%j", tw_json_get(old, "learned"))
                    : tw_json("{model_calls:%d, tokens:%l}", task->model_calls, tokens)));
}

static tw_status keep(tw_op *op, tw_agent *agent, reusing *task, bool *kept)
{
    cJSON *flow = NULL, *usage = tw_usage_json(&agent->run.usage);
    char *path = NULL;
    tw_kept_key key = key_of(task);
    tw_status rc = tw_recorder_flow(op, task->recorder, &flow);
    const char *objection = rc ? NULL : why_not_keep(task, flow);
    if (objection)
        rc = tw_op_fail(op, TW_EFAILED, "%s", objection);
    if (!rc && !(rc = make_keepable(op, task, usage, tw_watch_id(agent) != NULL, flow)) &&
        !(rc = tw_kept_write(op, tw_session_config(agent->session), &key, flow, &path))) {
        if (task->flow && strcmp(path, task->path) != 0)
            unlink(task->path);
        *kept = true;
        rc = tw_str_set(op, &task->path, path);
    }
    free(path);
    cJSON_Delete(usage);
    cJSON_Delete(flow);
    return rc == TW_EFAILED || rc == TW_EIO
               ? tw_agent_notify(op, agent, "warning", "This run was not kept: %s.", op->message)
               : rc;
}

static tw_status report(tw_op *op, tw_agent *agent, const reusing *task, bool kept, cJSON *result)
{
    const cJSON *learned = task->replayed ? tw_json_get(kept_root(task), "learned") : NULL;
    int calls = tw_flow_count(learned, "model_calls", 0) - task->model_calls;
    int64_t tokens = tw_flow_count(learned, "tokens", 0) - agent->run.usage.input_tokens -
                     agent->run.usage.output_tokens;
    tw_buf id = {0}, url = {0};
    if (task->path)
        tw_kept_write_id(&id, task->path);
    add_current_url(agent->session, &url);
    tw_status rc = tw_json_merge(op, result,
                                 tw_json("{values:%j, url:%s, reuse:{model_used:%b, flow:%s, "
                                         "path:%s, replayed_steps:%d, kept:%b,"
                                         " saved:{model_calls:%d, tokens:%l}}}",
                                         tw_json_get(task->replayed, "values"),
                                         task->model_calls ? NULL : url.data, task->model_calls > 0,
                                         id.data, task->path, task->progress.passed, kept,
                                         calls > 0 ? calls : 0, tokens > 0 ? tokens : 0));
    if (!rc && !task->model_calls && task->replayed)
        rc = tw_json_set(op, result, "steps", tw_json("%d", task->progress.passed));
    if (!rc && kept)
        rc = tw_agent_notify(op, agent, "reuse", "%s as flow %s.",
                             task->flow ? "Mended and kept" : "Kept", id.data);
    else if (!rc && !task->model_calls && tw_json_bool(result, "success", false))
        rc = tw_agent_notify(
            op, agent, "reuse",
            "Flow %s ran with no model, which saved about %d call%s and %lld tokens.", id.data,
            calls, calls == 1 ? "" : "s", (long long)tokens);
    tw_buf_clear(&id);
    tw_buf_clear(&url);
    return rc;
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    reuse *self = state;
    reusing *task = &self->task;
    bool kept = false, broke = task->replayed && !tw_json_bool(task->replayed, "success", false);
    if (!task->recorder)
        return TW_OK;
    tw_status rc = tw_json_bool(result, "success", false) && (!task->flow || broke)
                       ? keep(op, agent, task, &kept)
                       : TW_OK;
    if (!rc)
        rc = report(op, agent, task, kept, result);
    end_task(self);
    return rc;
}

/* ---- The feature ---- */

static void release(void *state)
{
    reuse *self = state;
    tw_session_unlisten(self->session, hear, self);
    end_task(self);
    cJSON_Delete(self->request);
    free(self);
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    if (agent->is_subagent)
        return TW_OK;
    reuse *self = malloc(sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    *self = (reuse){agent->session, .task = {.turn = -1}};
    tw_status rc = tw_session_listen(op, agent->session, hear, self);
    if (rc)
        release(self);
    else
        *state = self;
    return rc;
}

const tw_feature tw_feature_reuse = {
    .name = "reuse",
    .attach = attach,
    .prepare = prepare,
    .thinking = thinking,
    .finish = finish,
    .free = release,
};
