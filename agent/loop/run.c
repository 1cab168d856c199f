/* A task from its start to its result. */
#include "agent/internal.h"
#include "agent/reuse/reuse.h"
#include "base/text/str.h"

static tw_status refuse_while_stepping(tw_op *op, const tw_agent *agent)
{
    if (agent->stepping)
        return tw_op_fail(op, TW_EUSAGE, "a callback cannot run or step its own agent");
    return TW_OK;
}

static tw_status check_task(tw_op *op, const char *task)
{
    if (tw_str_blank(task))
        return tw_op_fail(op, TW_EUSAGE, "the task is empty; say what the agent should do");
    return TW_OK;
}

/* Checks the model's options and key first, so that no browser is started for nothing. */
static tw_status begin_task(tw_op *op, tw_agent *agent, const char *task, int max_steps,
                            tw_llm **llm)
{
    const tw_config *config = tw_session_config(agent->session);
    int64_t timeout_ms = tw_config_integer(config, "timeout");
    int64_t now = tw_now_ms();
    tw_status rc;

    if ((rc = check_task(op, task)) || (rc = refuse_while_stepping(op, agent)) ||
        (rc = tw_session_llm(op, agent->session, llm)))
        return rc;
    tw_agent_stop_subagents(agent); /* of a task that was left unfinished */
    agent->run = (tw_run){.started_ms = now, .deadline_ms = timeout_ms ? now + timeout_ms : 0};
    agent->own_budget.limit = max_steps ? max_steps : (int)tw_config_integer(config, "max-steps");
    atomic_store(&agent->own_budget.spent, 0);
    tw_session_set_step(agent->session, agent->history.step);
    return TW_OK;
}

typedef enum { RUN_FOLLOW_UP, RUN_RESUMED, RUN_FRESH, RUN_ONE_STEP } run_kind;

static tw_status begin_run(tw_op *op, tw_agent *agent, const char *task, run_kind kind)
{
    const char *provider = tw_llm_choose(tw_session_config(agent->session)).provider;
    tw_llm *llm;
    tw_status rc = begin_task(op, agent, task, kind == RUN_ONE_STEP ? 1 : 0, &llm);

    if (rc)
        return rc;
    cJSON *fields = tw_json("{task:%s, provider:%s, model:%s, resumed:%b}", task, provider,
                            tw_llm_model(llm), kind == RUN_RESUMED);
    const char *mark = kind == RUN_FRESH ? "fresh" : kind == RUN_ONE_STEP ? "one_step" : NULL;
    if (mark && !cJSON_AddTrueToObject(fields, mark)) {
        cJSON_Delete(fields);
        return tw_op_nomem(op);
    }
    rc = tw_agent_begin(op, agent, TW_AGENT_RUNNING, fields);
    agent->run.active = !rc;
    agent->run.is_fresh = kind != RUN_RESUMED;
    agent->run.one_step = kind == RUN_ONE_STEP;
    return rc;
}

/* *values gets the options alone, and *kind what "fresh" says. */
static tw_status read_options(tw_op *op, const char *options, cJSON **values, run_kind *kind)
{
    tw_status rc = tw_json_parse_text(op, options ? options : "{}", values);

    if (rc)
        return tw_op_wrap(op, rc, "the task's options");
    if (!cJSON_IsObject(*values))
        return tw_op_fail(op, TW_EUSAGE, "the task's options must be a JSON object");
    const cJSON *fresh = tw_json_get(*values, "fresh");
    if (fresh && !cJSON_IsBool(fresh))
        return tw_op_fail(op, TW_EUSAGE, "fresh must be true or false");
    if (cJSON_IsTrue(fresh) && *kind == RUN_FOLLOW_UP)
        *kind = RUN_FRESH;
    cJSON_DeleteItemFromObjectCaseSensitive(*values, "fresh");
    /* It gives no answer, so the agent's schema would only get in the way. */
    return *kind == RUN_ONE_STEP ? tw_json_set(op, *values, "output-schema", tw_json("''")) : TW_OK;
}

static tw_status start(tw_op *op, tw_agent *agent, const char *task, const char *options,
                       run_kind kind)
{
    cJSON *values = NULL;
    tw_op quiet;
    tw_status rc = refuse_while_stepping(op, agent);

    if (!rc && !(rc = check_task(op, task)) && !(rc = read_options(op, options, &values, &kind))) {
        tw_op_init(&quiet, NULL, 0);
        if ((rc = tw_agent_drop_task(op, agent)) ||
            (rc = tw_session_set_task_options(op, agent->session, values)) ||
            (rc = begin_run(op, agent, task, kind)))
            tw_agent_drop_task(&quiet, agent);
    }
    cJSON_Delete(values);
    return rc;
}

tw_status tw_agent_start_with(tw_op *op, tw_agent *agent, const char *task, const char *options)
{
    return start(op, agent, task, options, RUN_FOLLOW_UP);
}

tw_status tw_agent_start(tw_op *op, tw_agent *agent, const char *task)
{
    return tw_agent_start_with(op, agent, task, NULL);
}

tw_status tw_agent_drop_task(tw_op *op, tw_agent *agent)
{
    tw_agent_stop_subagents(agent);
    agent->run.active = false;
    return tw_session_set_task_options(op, agent->session, NULL);
}

/* Gives the ending of a step that failed, and the status that the caller sees. The run's own
 * budgets end it with TW_OK, as the step budget does. */
static tw_status explain(tw_op *op, tw_agent *agent, tw_status status, tw_ending *ending)
{
    const tw_run *run = &agent->run;
    tw_op probe;

    tw_op_init(&probe, NULL, 0);
    tw_buf_clear(&ending->error);
    if (status == TW_ETIMEOUT && run->deadline_ms && tw_now_ms() >= run->deadline_ms) {
        ending->reason = "timeout";
        tw_buf_puts(&ending->error, "the time limit of ");
        tw_buf_number(&ending->error, (double)(run->deadline_ms - run->started_ms) / 1000, -1);
        tw_buf_puts(&ending->error, " s has passed (--timeout)");
        return TW_OK;
    }
    if (status == TW_ELIMIT && tw_meter_check(&probe, tw_session_meter(agent->session))) {
        ending->reason = "budget";
        tw_buf_puts(&ending->error, probe.message);
        return TW_OK;
    }
    tw_op_init(&probe, op, 0);
    ending->reason = status == TW_ECANCELLED                        ? "cancelled"
                     : status == TW_EWAITING                        ? "waiting"
                     : status == TW_ETIMEOUT && tw_op_check(&probe) ? "timeout"
                                                                    : "error";
    tw_buf_puts(&ending->error, op->message);
    return status;
}

static void write_answer(tw_buf *out, const tw_agent *agent, const tw_ending *ending)
{
    const cJSON *data = tw_json_get(ending->done, "data");

    if (data) {
        tw_json_write(out, data);
    } else if (ending->done) {
        tw_buf_puts(out, tw_json_string(ending->done, "text", ""));
    } else {
        tw_buf_printf(out, "Stopped: %s", tw_buf_text(&ending->error));
        if (agent->history.memory)
            tw_buf_printf(out, "\nThe agent's last notes, unchecked: %s", agent->history.memory);
    }
}

/* NULL when memory runs out. */
static cJSON *result_fields(const tw_agent *agent, const tw_ending *ending)
{
    const cJSON *files = tw_json_get(ending->done, "files_to_display");
    bool success = tw_json_bool(ending->done, "success", false) && !ending->error.size;
    tw_buf text = {0};
    cJSON *fields = NULL;

    write_answer(&text, agent, ending);
    if (!text.failed && !ending->error.failed)
        fields = tw_json("{success:%b, text:%s, data:%j, ungrounded:[], files:%o, stop_reason:%s, "
                         "error:%s, url:%s, steps:%d, ms:%l}",
                         success, tw_buf_text(&text), tw_json_get(ending->done, "data"),
                         cJSON_IsArray(files) ? tw_json("%j", files) : tw_json("[]"),
                         ending->reason, ending->error.size ? ending->error.data : NULL,
                         agent->history.url, agent->run.steps, tw_now_ms() - agent->run.started_ms);
    tw_buf_clear(&text);
    return fields;
}

/* The hook may use the page, as a handler may, so no subagent's handler runs beside it. */
static tw_status call_step_hook(tw_op *op, tw_agent *agent)
{
    if (agent->is_subagent || !tw_session_has_hook(agent->session, TW_HOOK_STEP))
        return TW_OK;
    cJSON *request = NULL;
    tw_buf ignored = {0};
    tw_custom_actions_hold(op, agent, true);
    tw_status rc = tw_json_parse_text(op, tw_step_log_last(&agent->step_log), &request);
    if (!rc)
        rc = tw_session_call_hook(op, agent->session, TW_HOOK_STEP, request, &ignored);
    tw_custom_actions_hold(op, agent, false);
    tw_buf_clear(&ignored);
    cJSON_Delete(request);
    return rc;
}

/* Takes a step. If it ends the task, the run is no longer active, and *fields has the result unless
 * memory ran out. */
static tw_status advance(tw_op *op, tw_agent *agent, cJSON **fields)
{
    tw_ending ending = {0};
    tw_op limited;

    tw_custom_actions_hold(op, agent, false);
    tw_op_init(&limited, op, 0);
    limited.deadline_ms = agent->run.deadline_ms;
    tw_status rc = agent->run.is_fresh ? tw_reuse_replay(&limited, agent, &ending) : TW_OK;
    agent->run.is_fresh = false;
    if (!rc && !ending.reason && !(rc = tw_step_take(&limited, agent, &ending)))
        rc = call_step_hook(&limited, agent);
    if (tw_op_adopt(op, &limited, rc))
        rc = explain(op, agent, rc, &ending);
    agent->run.active = !ending.reason;
    *fields = ending.reason ? result_fields(agent, &ending) : NULL;
    tw_buf_clear(&ending.error);
    cJSON_Delete(ending.done);
    return rc;
}

static tw_status step(tw_op *op, tw_agent *agent, tw_result **out)
{
    cJSON *fields;
    tw_op closing;
    tw_status rc;

    *out = NULL;
    if ((rc = refuse_while_stepping(op, agent)))
        return rc;
    if (!agent->run.active)
        return tw_op_fail(op, TW_EUSAGE, "no task is under way; start one first");
    agent->stepping = true;
    rc = advance(op, agent, &fields);
    if (!agent->run.active) {
        tw_op_init(&closing, op, 0);
        tw_status closed = tw_agent_end(&closing, agent, fields, out);
        rc = rc ? rc : tw_op_adopt(op, &closing, closed);
        closed = tw_agent_drop_task(&closing, agent);
        rc = rc ? rc : tw_op_adopt(op, &closing, closed);
    }
    agent->stepping = false;
    return rc;
}

tw_status tw_agent_step(tw_op *op, tw_agent *agent, tw_result **out)
{
    tw_status rc = step(op, agent, out);

    if (!rc && !*out)
        tw_custom_actions_hold(op, agent, true);
    return rc;
}

tw_status tw_agent_run_within(tw_op *op, tw_agent *agent, const char *task, int max_steps,
                              const tw_flow_goal *goal, cJSON **fields)
{
    tw_llm *llm;
    tw_status rc;

    *fields = NULL;
    if ((rc = begin_task(op, agent, task, max_steps, &llm)) ||
        (rc = tw_session_emit(op, agent->session, "task_started", tw_json("{task:%s}", task))))
        return rc;
    agent->start_page_opened = agent->stepping = agent->run.active = true;
    while (agent->run.active) {
        rc = advance(op, agent, fields);
        if (agent->run.active && goal && goal->is_reached(op, goal->user)) {
            agent->run.active = false;
            *fields = tw_json("{success:true, text:''}");
        }
    }
    agent->stepping = false;
    tw_agent_stop_subagents(agent);
    if (!*fields)
        return tw_op_nomem(op);
    for (size_t i = 0; i < agent->feature_count && !rc; i++)
        if (agent->features[i].feature->finishes_each_task)
            rc = agent->features[i].feature->finish(op, agent, agent->features[i].state, *fields);
    return rc;
}

static tw_status step_to_the_end(tw_op *op, tw_agent *agent, tw_result **out)
{
    tw_status rc = TW_OK;

    while (!rc && !*out)
        rc = step(op, agent, out);
    return rc;
}

tw_status tw_agent_run_with(tw_op *op, tw_agent *agent, const char *task, const char *options,
                            tw_result **out)
{
    *out = NULL;
    tw_status rc = tw_agent_start_with(op, agent, task, options);
    return rc ? rc : step_to_the_end(op, agent, out);
}

tw_status tw_agent_run(tw_op *op, tw_agent *agent, const char *task, tw_result **out)
{
    return tw_agent_run_with(op, agent, task, NULL, out);
}

tw_status tw_agent_act_in_words(tw_op *op, tw_agent *agent, const char *instruction,
                                const char *options, tw_result **out)
{
    *out = NULL;
    if (agent->run.active)
        return tw_op_fail(op, TW_EUSAGE,
                          "an instruction in words cannot run while a task is under way; finish "
                          "the task, or instruct it");
    tw_status rc = start(op, agent, instruction, options, RUN_ONE_STEP);
    if (rc || (rc = step_to_the_end(op, agent, out)) || tw_result_success(*out))
        return rc;
    return tw_op_fail(op, TW_EFAILED, "the instruction was not carried out: %s",
                      tw_json_string(tw_result_fields(*out), "error", tw_result_text(*out)));
}

/* Takes up the same task again; text answers its question or adds to it. */
static tw_status resume_task(tw_op *op, tw_agent *agent, const char *text)
{
    const char *question = tw_json_string(agent->history.ending, "question", NULL);
    /* Both are copied first, since the start of a run changes the history. */
    cJSON *instruction = tw_json("{text:%s, question:%s}", text, question);
    char *task = tw_format("%s", agent->history.task);
    tw_status rc = instruction && task ? begin_run(op, agent, task, RUN_RESUMED) : tw_op_nomem(op);

    tw_string_free(task);
    if (!rc && text)
        return tw_session_emit(op, agent->session, "instruction", instruction);
    cJSON_Delete(instruction);
    return rc;
}

tw_status tw_agent_continue(tw_op *op, tw_agent *agent, const char *text, tw_result **out)
{
    const tw_history *history = &agent->history;
    bool answered = tw_json_is(history->ending, "stop_reason", "done");

    *out = NULL;
    if (tw_str_blank(text))
        text = NULL;
    if (text && (answered || !history->task))
        return tw_agent_run(op, agent, text, out);
    if (!history->task)
        return tw_op_fail(op, TW_EUSAGE, "that run has no task to go on with; give one");
    if (answered && tw_json_bool(history->ending, "success", false))
        return tw_op_fail(op, TW_EUSAGE, "that run has finished; give a follow-up task");
    tw_status rc = resume_task(op, agent, text);
    return rc ? rc : step_to_the_end(op, agent, out);
}
