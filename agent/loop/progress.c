/* After a step: is the task done, failing, going in circles or out of steps? */
#include <string.h>

#include "agent/loop/step.h"
#include "base/text/utf8.h"

enum { REPLAN_AFTER_FAILURES = 3, NUDGE_AT_REPEAT = 3, WARN_AT_REPEAT = 5, STOP_AT_REPEAT = 8 };

static const cJSON *find_done(const cJSON *results)
{
    const cJSON *result;

    cJSON_ArrayForEach(result, results) {
        const char *key = tw_action_of(NULL, result)->traits.ends_run ? "params" : "done";
        if (tw_json_is(result, "status", "ok") && tw_json_get(result, key))
            return tw_json_get(result, key);
    }
    return NULL;
}

static tw_status gather_objections(tw_op *op, tw_agent *agent, const cJSON *done, tw_buf *all)
{
    tw_status rc = TW_OK;

    if (!agent->run.last_step && tw_agent_has_instructions(agent))
        tw_buf_puts(all, "The user added to the request while you were answering.");
    for (size_t i = 0; i < agent->feature_count && !rc; i++) {
        const tw_attached_feature *at = &agent->features[i];
        size_t before = all->size;
        if (at->feature->check_done)
            rc = at->feature->check_done(op, agent, at->state, done, all);
        if (all->size > before && all->data[all->size - 1] != '\n')
            tw_buf_putc(all, '\n');
    }
    if (all->size && all->data[all->size - 1] == '\n')
        tw_buf_truncate(all, all->size - 1);
    return rc ? rc : tw_buf_check(op, all);
}

/* Ends the run with the model's answer, or sends the answer back. */
static tw_status weigh_done(tw_op *op, tw_agent *agent, tw_step *step, const cJSON *done,
                            tw_ending *ending)
{
    tw_status rc = gather_objections(op, agent, done, &step->failure);

    if (rc)
        return rc;
    if (step->failure.size && !agent->run.last_step)
        return tw_agent_notify(op, agent, "objection", "%s", step->failure.data);
    ending->reason = "done";
    tw_buf_puts(&ending->error, step->failure.data);
    return (ending->done = tw_json("%j", done)) ? TW_OK : tw_op_nomem(op);
}

/* The run has had its last step, with or without an answer. */
static void end_on_budget(tw_agent *agent, tw_ending *ending)
{
    if (tw_agent_failed_too_often(agent)) {
        ending->reason = "max_failures";
        tw_buf_clear(&ending->error);
        if (agent->run.failures > 1)
            tw_buf_printf(&ending->error,
                          "%d steps in a row failed; the last: ", agent->run.failures);
        tw_buf_puts(&ending->error, agent->run.last_failure);
    } else if (!tw_json_bool(ending->done, "success", false)) {
        ending->reason = "max_steps";
        tw_buf_clear(&ending->error);
        tw_buf_printf(&ending->error, "the budget of %d steps is spent (--max-steps)",
                      agent->budget->limit);
    }
}

static tw_status count_failure(tw_op *op, tw_agent *agent, const tw_step *step)
{
    tw_run *run = &agent->run;

    run->failures = step->failure.size ? run->failures + 1 : 0;
    size_t size = tw_utf8_fit(tw_buf_text(&step->failure), sizeof run->last_failure - 1);
    memcpy(run->last_failure, tw_buf_text(&step->failure), size);
    run->last_failure[size] = '\0';
    if (run->failures < REPLAN_AFTER_FAILURES || tw_agent_failed_too_often(agent))
        return tw_buf_check(op, &step->failure);
    return tw_agent_notify(op, agent, "nudge", "%d steps in a row have failed. %s", run->failures,
                           agent->briefing.mode == TW_MODE_FLASH
                               ? "Try a different approach."
                               : "Replan: put a different approach in plan_update.");
}

static tw_status watch_for_loop(tw_op *op, tw_agent *agent, const tw_step *step, tw_ending *ending)
{
    int times;
    tw_status rc = tw_repeats_add(op, &agent->run.repeats, tw_session_registry(agent->session),
                                  step->page.hash, step->results, &times);

    if (rc || times < NUDGE_AT_REPEAT)
        return rc;
    if (times < WARN_AT_REPEAT)
        return tw_agent_notify(op, agent, "nudge",
                               "You have repeated the same actions %d times on an unchanged page. "
                               "This looks like a loop: try something different.",
                               times);
    if (times < STOP_AT_REPEAT)
        return tw_agent_notify(op, agent, "nudge",
                               "You are stuck in a loop: the same actions %d times, and nothing "
                               "has changed. Stop repeating them. Take another way, or use done "
                               "with success false. At %d times the run ends as failed.",
                               times, STOP_AT_REPEAT);
    ending->reason = "loop";
    tw_buf_printf(&ending->error,
                  "the agent was stuck in a loop: it repeated the same actions (%s) %d times on an "
                  "unchanged page",
                  tw_json_string(step->results->child, "name", ""), times);
    return TW_OK;
}

/* It worked if every action did. Nothing checks a `done`, since that could take another call. */
static tw_status end_only_step(tw_op *op, const tw_step *step, const cJSON *done, tw_ending *ending)
{
    const cJSON *result;
    tw_buf text = {0};

    tw_buf_puts(&ending->error, step->failure.data);
    cJSON_ArrayForEach(result, step->results) {
        const char *said = tw_json_string(result, "text", "");
        if (tw_json_is(result, "guard", "done"))
            continue;
        if (tw_action_took_place(result))
            tw_buf_printf(&text, "%s%s", text.size ? "\n" : "", said);
        else if (!ending->error.size)
            tw_buf_printf(&ending->error, "%s did not run: %s", tw_json_string(result, "name", ""),
                          said);
    }
    ending->reason = ending->error.size ? "error" : "done";
    if (!ending->error.size && !text.failed)
        ending->done =
            done ? tw_json("%j", done) : tw_json("{success:true, text:%s}", tw_buf_text(&text));
    tw_buf_clear(&text);
    return ending->done || ending->error.size ? TW_OK : tw_op_nomem(op);
}

tw_status tw_step_check_progress(tw_op *op, tw_agent *agent, tw_step *step, tw_ending *ending)
{
    const cJSON *done = find_done(step->results);
    if (agent->run.one_step)
        return end_only_step(op, step, done, ending);
    tw_status rc = done ? weigh_done(op, agent, step, done, ending) : TW_OK;

    if (!rc && agent->run.last_step)
        end_on_budget(agent, ending);
    if (rc || ending->reason || (rc = count_failure(op, agent, step)))
        return rc;
    return step->results ? watch_for_loop(op, agent, step, ending) : TW_OK;
}
