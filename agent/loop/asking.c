/* A step's call to the model. */
#include "agent/loop/reply.h"
#include "agent/loop/step.h"
#include "base/text/str.h"

enum { MAX_OVERFLOWS = 5 };

static void announce_thinking(tw_op *op, tw_agent *agent, bool begins)
{
    tw_op own; /* so that no feature overwrites the message of a failed call */

    for (size_t i = 0; i < agent->feature_count; i++) {
        const tw_attached_feature *at = &agent->features[i];
        tw_op_init(&own, op, 0);
        if (at->feature->thinking)
            at->feature->thinking(begins ? op : &own, agent, at->state, begins);
    }
}

static tw_status send_message(tw_op *op, tw_agent *agent, const cJSON *schema, tw_step *step,
                              size_t *message_size)
{
    tw_message message;
    tw_llm *llm;
    tw_status rc = tw_message_build(op, agent, &step->view, &message);

    if (!rc && !(rc = tw_session_llm(op, agent->session, &llm))) {
        tw_llm_request request = {
            .purpose = "step",
            .system = agent->briefing.prompt.text,
            .parts = message.parts,
            .part_count = message.part_count,
            .schema = schema,
            .schema_notes = agent->briefing.schema_notes.data,
        };
        announce_thinking(op, agent, true);
        rc = tw_llm_complete(op, llm, &request, &step->reply);
        announce_thinking(op, agent, false);
    }
    *message_size = message.size;
    tw_message_clear(&message);
    return rc;
}

static const char *way_around_refusal(const tw_agent *agent, const char *category)
{
    if (!tw_str_starts(category, "reasoning_extraction"))
        return "reword the task, or name a --fallback-model";
    return agent->briefing.mode == TW_MODE_THINKING
               ? "this model will not write its reasoning out, so use --no-thinking"
               : "take out of your task, prompt and schema whatever asks for the model's reasoning";
}

static tw_status send_until_it_fits(tw_op *op, tw_agent *agent, const cJSON *schema, tw_step *step)
{
    for (int overflows = 1;; overflows++) {
        size_t size;
        tw_status rc = send_message(op, agent, schema, step, &size);
        /* The next step's request would be all but the same, and each refusal may be billed. */
        if (!rc && step->reply.finish == TW_FINISH_REFUSED)
            return tw_op_fail(op, TW_EMODEL,
                              "the model refused the request (%.500s). It was not sent again; %s",
                              step->reply.text, way_around_refusal(agent, step->reply.text));
        if (rc || step->reply.finish != TW_FINISH_OVERFLOW)
            return rc;
        if (overflows == MAX_OVERFLOWS)
            return tw_op_fail(op, TW_EMODEL,
                              "the request does not fit the model's window even with the history "
                              "and the page cut down; give the model a larger window, or use "
                              "--flash or --prompt-mode minimal%s%s",
                              *step->reply.text ? ". The provider said: " : "", step->reply.text);
        tw_llm_reply_clear(&step->reply);
        if ((rc = tw_agent_notify(op, agent, "retry",
                                  "The request was too large for the model; shortening it.")) ||
            (rc = tw_agent_make_room(op, agent, size)))
            return rc;
    }
}

tw_status tw_step_ask_model(tw_op *op, tw_agent *agent, tw_step *step)
{
    cJSON *closing_schema = NULL;
    tw_status rc;

    if ((rc = tw_session_await_unpaused(op, agent->session)) ||
        (rc = tw_briefing_refresh(op, agent)) || (rc = tw_agent_compact_if_due(op, agent)) ||
        (rc = tw_agent_deliver_instructions(op, agent)))
        return rc;
    if (step->only)
        rc = tw_reply_schema(op, agent->briefing.mode, tw_session_registry(agent->session),
                             step->only, &closing_schema);
    if (!rc)
        rc = send_until_it_fits(op, agent, step->only ? closing_schema : agent->briefing.schema,
                                step);
    cJSON_Delete(closing_schema);
    return rc;
}
