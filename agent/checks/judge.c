/* A second model call that checks the agent's claim against the trace. */
#include <stdlib.h>

#include "agent/history/escape.h"
#include "agent/internal.h"
#include "base/asset.h"
#include "tools/schema/schema.h"

typedef struct {
    cJSON *verdict; /* on the latest answer */
    int answer_step;
    bool sent_back;
} judge;

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    if (!tw_config_flag(tw_session_config(agent->session), "judge"))
        return TW_OK;
    *state = calloc(1, sizeof(judge));
    return *state ? TW_OK : tw_op_nomem(op);
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    judge *self = state;

    (void)op, (void)agent, (void)task;
    self->sent_back = false;
    return TW_OK;
}

static void write_trace(tw_buf *out, tw_agent *agent, const cJSON *params)
{
    const tw_history *history = &agent->history;
    size_t share = tw_agent_room(agent) / 3;
    tw_buf claim = {0};

    tw_history_write_opening(out, history);
    tw_history_write_entries(out, history, history->entry_count, share);
    tw_buf_puts(out, "</agent_history>\n");
    tw_message_block(out, "final_page", agent->page_text, share);
    tw_json_write(&claim, params);
    tw_message_block(out, "claim", claim.data, share);
    out->failed |= claim.failed;
    tw_buf_clear(&claim);
}

/* It has no field for reasoning: models that think natively refuse one. */
static cJSON *verdict_schema(void)
{
    return tw_json("{type:'object', properties:{evidence:{type:'string'}, "
                   "verdict:{type:'boolean'}}, required:['verdict']}");
}

/* A model callback may answer with the result's own fields, "reasoning" and "failure_reason". */
static cJSON *result_fields(const cJSON *answer, bool holds)
{
    const char *evidence = tw_json_string(answer, "evidence", "");

    return tw_json("{verdict:%b, reasoning:%s, failure_reason:%s}", holds,
                   tw_json_string(answer, "reasoning", evidence),
                   tw_json_string(answer, "failure_reason", holds ? "" : evidence));
}

static tw_status read_verdict(tw_op *op, const cJSON *schema, const tw_llm_reply *reply,
                              cJSON **verdict)
{
    cJSON *given = NULL, *mended = NULL;
    tw_status rc;

    if (reply->finish == TW_FINISH_REFUSED)
        return tw_op_fail(op, TW_EFAILED, "the model refused (%s)", reply->text);
    if (reply->finish != TW_FINISH_COMPLETE)
        return tw_op_fail(op, TW_EFAILED, "the judge gave no complete reply");
    if (!(rc = tw_llm_unwrap(op, reply->text, &given)) &&
        !(rc = tw_schema_mend(op, schema, "reply", given, &mended)) &&
        !(*verdict = result_fields(given, tw_json_bool(mended, "verdict", false))))
        rc = tw_op_nomem(op);
    cJSON_Delete(mended);
    cJSON_Delete(given);
    return rc;
}

static tw_status ask(tw_op *op, tw_agent *agent, const cJSON *params, cJSON **verdict)
{
    cJSON *schema = verdict_schema();
    tw_llm_reply reply = {0};
    tw_buf trace = {0};
    tw_llm *llm;

    write_trace(&trace, agent, params);
    tw_llm_request request = {
        .purpose = "judge",
        .system = tw_asset("agent/assets/judge.md"),
        .parts = &(tw_llm_part){.text = tw_buf_text(&trace)},
        .part_count = 1,
        .schema = schema,
    };
    tw_status rc = schema ? tw_buf_check(op, &trace) : tw_op_nomem(op);
    if (!rc && !(rc = tw_session_llm(op, agent->session, &llm)) &&
        !(rc = tw_llm_complete(op, llm, &request, &reply)))
        rc = read_verdict(op, schema, &reply, verdict);
    tw_llm_reply_clear(&reply);
    tw_buf_clear(&trace);
    cJSON_Delete(schema);
    return rc;
}

static tw_status check_done(tw_op *op, tw_agent *agent, void *state, const cJSON *params,
                            tw_buf *objection)
{
    judge *self = state;
    bool may_go_back = !tw_agent_is_last_step(agent);

    if (objection->size && may_go_back)
        return TW_OK;
    cJSON_Delete(self->verdict);
    self->verdict = NULL;
    self->answer_step = agent->history.step;
    tw_status rc = ask(op, agent, params, &self->verdict);
    if (rc == TW_ENOMEM || rc == TW_ECANCELLED)
        return rc;
    /* The answer is not lost for want of a verdict. */
    if (rc && !(self->verdict = tw_json("{verdict:null, error:%s}", op->message)))
        return tw_op_nomem(op);
    if (rc)
        return tw_agent_notify(op, agent, "warning",
                               "The judge gave no verdict, so the answer is unchecked: %s",
                               tw_json_string(self->verdict, "error", ""));
    if (!tw_json_bool(self->verdict, "verdict", true) && may_go_back && !self->sent_back) {
        const char *reason = tw_json_string(self->verdict, "failure_reason", "");
        self->sent_back = true;
        tw_buf_printf(objection, "A judge found that the steps do not support your answer: %s",
                      *reason ? reason : tw_json_string(self->verdict, "reasoning", ""));
    }
    return TW_OK;
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    judge *self = state;
    cJSON *verdict = self->verdict;

    self->verdict = NULL;
    if (verdict && self->answer_step == agent->history.step)
        return tw_json_set(op, result, "judge", verdict);
    cJSON_Delete(verdict);
    return TW_OK;
}

static void free_judge(void *state)
{
    judge *self = state;

    cJSON_Delete(self->verdict);
    free(self);
}

const tw_feature tw_feature_judge = {
    .name = "judge",
    .attach = attach,
    .prepare = prepare,
    .check_done = check_done,
    .finish = finish,
    .finishes_each_task = true,
    .free = free_judge,
};
