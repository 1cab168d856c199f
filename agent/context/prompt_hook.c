/* An embedder's before_prompt_build hook. */
#include "agent/section.h"

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    (void)op;
    *state = tw_config_flag(tw_harness_config(agent), "allow-prompt-hooks") ? agent : NULL;
    return TW_OK;
}

static tw_status call_hook(tw_op *op, tw_session *session, const char *task, tw_buf *text)
{
    tw_llm_choice choice = tw_llm_choose(tw_session_config(session));
    cJSON *request = tw_json("{task:%s, agent:%s, provider:%s, model:%s}", task,
                             tw_session_agent_name(session), choice.provider, choice.model);
    tw_buf answer = {0};
    tw_status rc =
        request ? tw_session_call_hook(op, session, TW_HOOK_BEFORE_PROMPT_BUILD, request, &answer)
                : tw_op_nomem(op);
    tw_session_mask(session, tw_buf_text(&answer), text);
    tw_buf_clear(&answer);
    cJSON_Delete(request);
    return rc ? tw_op_wrap(op, rc, "the before_prompt_build hook") : tw_buf_check(op, text);
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    (void)state;
    tw_session *session = tw_agent_session(agent);
    tw_buf text = {0};
    tw_status rc = TW_OK;
    if (tw_session_has_hook(session, TW_HOOK_BEFORE_PROMPT_BUILD))
        rc = call_hook(op, session, task, &text);
    if (!rc)
        rc = tw_agent_set_section(op, agent,
                                  &(tw_prompt_section){.slot = TW_SLOT_CALLER,
                                                       .name = "hook",
                                                       .source = "before_prompt_build",
                                                       .text = tw_buf_text(&text)});
    tw_buf_clear(&text);
    return rc;
}

const tw_feature tw_feature_prompt_hook = {
    .name = "prompt_hook", .attach = attach, .prepare = prepare};
