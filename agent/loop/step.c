/* One step: observe, ask the model, check its reply, act, and check progress. */
#include "agent/loop/step.h"

#include <stdlib.h>
#include <string.h>

#include "agent/loop/reply.h"
#include "tools/workspace.h"

enum { SMALL_RESULT = 2000 }; /* its gist fits in the model's notes, so it needs no file */

bool tw_agent_failed_too_often(const tw_agent *agent)
{
    return agent->run.failures >=
           tw_config_integer(tw_session_config(agent->session), "max-failures");
}

int tw_agent_steps_left(const tw_agent *agent)
{
    int left = agent->budget->limit - atomic_load(&agent->budget->spent);

    return left > 0 ? left : 0;
}

/* Before a task's first step. The prompt comes first, so that a mistake in it starts no browser. */
static tw_status prepare_first_step(tw_op *op, tw_agent *agent)
{
    tw_status rc;

    if ((rc = tw_briefing_prepare(op, agent, agent->history.task)) ||
        (rc = tw_briefing_refresh(op, agent)))
        return rc;
    return tw_agent_open_start_page(op, agent);
}

static tw_status begin(tw_op *op, tw_agent *agent, tw_step *step)
{
    tw_run *run = &agent->run;
    int number = agent->history.step + 1;
    int budget = agent->budget->limit;
    int spent = atomic_fetch_add(&agent->budget->spent, 1) + 1;
    int left = spent < budget ? budget - spent : 0;

    run->steps++;
    run->step_usage = (tw_usage){0};
    run->last_step = !run->one_step && (!left || tw_agent_failed_too_often(agent));
    step->only = run->last_step ? "done" : NULL;
    tw_session_set_step(agent->session, number);
    tw_status rc = tw_session_emit(op, agent->session, "step_started",
                                   tw_json("{max_steps:%d}", number + left));
    if (rc || !left || run->last_step || run->warned_of_budget || spent * 4 < budget * 3)
        return rc;
    run->warned_of_budget = true;
    return tw_agent_notify(op, agent, "budget", "%d of %d steps are spent.", spent, budget);
}

static tw_status observe(tw_op *op, tw_agent *agent, tw_step *step)
{
    tw_status rc = tw_session_observe(op, agent->session, &step->page);

    if (rc)
        return rc;
    agent->page_text = step->view.page = step->page.text;
    tw_session_take_image(agent->session, &step->view.image, &step->view.image_type);
    return tw_session_step_image(op, agent->session, &step->view.screenshot);
}

/* The "plan" event that a reply calls for, or NULL in *plan. */
static tw_status revise_plan(tw_op *op, const tw_history *history, const cJSON *fields,
                             cJSON **plan)
{
    const cJSON *items = tw_json_get(fields, "plan_update");
    int current = 0;

    *plan = NULL;
    /* A model may write the same plan out at each step, which is no reason to start it again. */
    if (!items || !items->child ||
        cJSON_Compare(items, tw_json_get(history->plan, "items"), true)) {
        if (!history->plan || !tw_json_get(fields, "current_plan_item"))
            return TW_OK;
        items = tw_json_get(history->plan, "items");
        double asked = tw_json_number(fields, "current_plan_item", 0);
        int last = cJSON_GetArraySize(items) - 1;
        current = asked < 0 ? 0 : asked > last ? last : (int)asked;
        if (current == tw_json_int(history->plan, "current", 0))
            return TW_OK;
    }
    *plan = tw_json("{items:%j, current:%d}", items, current);
    return *plan ? TW_OK : tw_op_nomem(op);
}

static tw_status decide(tw_op *op, tw_agent *agent, tw_step *step)
{
    cJSON *fields, *plan;
    tw_status rc = tw_reply_read(op, agent->briefing.mode, tw_session_registry(agent->session),
                                 step->only, &step->reply, &fields, &step->calls);

    if (rc == TW_EFAILED) {
        tw_buf_puts(&step->failure, op->message);
        return tw_session_emit(op, agent->session, "reply_rejected",
                               tw_json("{error:%s}", op->message));
    }
    if (rc || (rc = revise_plan(op, &agent->history, fields, &plan))) {
        cJSON_Delete(fields);
        return rc;
    }
    rc = tw_session_emit(op, agent->session, "decided", fields);
    if (!rc && plan)
        return tw_session_emit(op, agent->session, "plan", plan);
    cJSON_Delete(plan);
    return rc;
}

static tw_status keep_as_file(tw_op *op, tw_agent *agent, const char *action, const char *content)
{
    char *wanted = tw_format("results/step-%d-%s.txt", agent->history.step, action);
    char *saved = NULL;
    tw_status rc =
        wanted ? tw_workspace_save(op, agent->session, wanted, content, strlen(content), &saved)
               : tw_op_nomem(op);

    if (!rc)
        rc = tw_agent_notify(op, agent, "saved", "The whole result of %s is in %s.", action, saved);
    else if (rc != TW_ENOMEM)
        rc = tw_agent_notify(op, agent, "not_saved", "The result of %s could not be saved: %s",
                             action, op->message);
    free(saved);
    free(wanted);
    return rc;
}

/* A step fails if an action fails or a guard refuses its target, even after others worked. */
static bool is_failure(const cJSON *result, bool first)
{
    if (tw_json_is(result, "status", "skipped"))
        return first && !tw_json_is(result, "guard", "done");
    return tw_json_is(result, "status", "failed");
}

static tw_status act(tw_op *op, tw_agent *agent, tw_step *step)
{
    const cJSON *result;
    tw_status rc = tw_multi_act(op, agent->session, step->calls, &step->results);

    cJSON_ArrayForEach(result, step->results) {
        const char *name = tw_json_string(result, "name", "");
        const char *content = tw_json_string(result, "content", NULL);
        bool read_from_a_file =
            tw_action_of(tw_session_registry(agent->session), result)->traits.reads_file;
        if (!step->failure.size && is_failure(result, result == step->results->child))
            tw_buf_printf(&step->failure, "%s: %s", name, tw_json_string(result, "text", ""));
        if (!rc && !read_from_a_file && tw_history_shows_once(result) &&
            strlen(content) > SMALL_RESULT)
            rc = keep_as_file(op, agent, name, content);
    }
    return rc;
}

/* Emits "step_finished" however the step went. An earlier failure keeps its status and message. */
static tw_status finish(tw_op *op, tw_agent *agent, int64_t started_ms, tw_status status)
{
    tw_op own;

    tw_op_init(&own, op, 0);
    tw_status rc =
        tw_session_emit(&own, agent->session, "step_finished",
                        tw_json("{usage:%o, ms:%l}", tw_usage_json(&agent->run.step_usage),
                                tw_now_ms() - started_ms));
    return status ? status : tw_op_adopt(op, &own, rc);
}

static void clear_step(tw_step *step)
{
    tw_observation_clear(&step->page);
    tw_buf_clear(&step->view.screenshot);
    tw_buf_clear(&step->view.image);
    tw_llm_reply_clear(&step->reply);
    cJSON_Delete(step->calls);
    cJSON_Delete(step->results);
    tw_buf_clear(&step->failure);
}

tw_status tw_agent_rehearse(tw_op *op, tw_agent *agent, const char *task, bool with_page,
                            tw_usage *usage)
{
    tw_step step = {.view.page = "No page is open."};
    tw_status rc = tw_agent_start(op, agent, task);

    agent->start_page_opened = !with_page;
    if (!rc && !(rc = prepare_first_step(op, agent)) && !(rc = begin(op, agent, &step)) &&
        !(with_page && (rc = observe(op, agent, &step))) &&
        !(rc = tw_step_ask_model(op, agent, &step)) && !(rc = decide(op, agent, &step)) &&
        step.failure.size)
        rc = tw_op_fail(op, TW_EMODEL, "the model was reached, but its reply is of no use: %s",
                        step.failure.data);
    *usage = agent->run.usage;
    agent->page_text = NULL;
    clear_step(&step);
    return rc;
}

tw_status tw_step_take(tw_op *op, tw_agent *agent, tw_ending *ending)
{
    tw_step step = {0};
    tw_status rc;

    if ((rc = tw_op_check(op)) || (rc = tw_meter_check(op, tw_session_meter(agent->session))) ||
        (rc = tw_session_await_unpaused(op, agent->session)) ||
        (!agent->run.steps && (rc = prepare_first_step(op, agent))))
        return rc;
    int64_t started_ms = tw_now_ms();
    rc = begin(op, agent, &step);
    if (!rc)
        rc = observe(op, agent, &step);
    if (!rc)
        rc = tw_step_ask_model(op, agent, &step);
    if (!rc)
        rc = decide(op, agent, &step);
    if (!rc && step.calls)
        rc = act(op, agent, &step);
    if (!rc)
        rc = tw_step_check_progress(op, agent, &step, ending);
    agent->page_text = NULL;
    clear_step(&step);
    return finish(op, agent, started_ms, rc);
}
