/* Lets the model ask the user something, and pauses the run when nobody is there to answer. */
#include <stdlib.h>

#include "agent/section.h"
#include "base/text/str.h"

typedef struct {
    cJSON *unanswered; /* {question, clarification_type, options} */
} questions;

static tw_status ask(tw_op *op, tw_session *session, const cJSON *args, void *user,
                     tw_outcome *outcome)
{
    questions *self = user;
    if (tw_str_blank(tw_json_string(args, "question", NULL)))
        return tw_op_fail(op, TW_EFAILED, "the question is empty");
    cJSON *request = cJSON_Duplicate(args, true);
    tw_buf answer = {0};
    tw_status rc = request ? tw_session_mask_json(op, session, request) : tw_op_nomem(op);
    if (!rc)
        rc = tw_session_call_hook(op, session, TW_HOOK_QUESTION, request, &answer);
    if (rc == TW_EWAITING) {
        cJSON_Delete(self->unanswered);
        self->unanswered = request;
        tw_buf_clear(&answer);
        return tw_op_fail(op, rc, "waiting for an answer: %s",
                          tw_json_string(request, "question", ""));
    }
    if (!rc && tw_str_blank(tw_buf_text(&answer))) {
        tw_buf_puts(&outcome->text, "The user gave no answer, which is not a yes.");
    } else if (!rc) {
        tw_buf_puts(&outcome->answer, tw_str_trim(answer.data));
        tw_buf_printf(&outcome->text, "The user answered: %s", tw_buf_text(&outcome->answer));
    }
    tw_buf_clear(&answer);
    cJSON_Delete(request);
    return rc;
}

static const tw_param parameters[] = {
    {.name = "question", .type = TW_PARAM_STRING, .required = true},
    {.name = "clarification_type",
     .type = TW_PARAM_STRING,
     .fallback = "\"missing_info\"",
     .choices = "missing_info|ambiguous_requirement|approach_choice|risk_confirmation|suggestion"},
    {.name = "options", .type = TW_PARAM_STRINGS, .fallback = "[]"},
    {0},
};

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    if (tw_agent_is_subagent(agent) ||
        tw_str_equal(tw_config_text(tw_harness_config(agent), "clarify"), "off"))
        return TW_OK;
    *state = calloc(1, sizeof(questions));
    return *state ? TW_OK : tw_op_nomem(op);
}

static const tw_action actions[] = {
    {
        .name = "ask_clarification",
        .description = "Ask the user a question and get the answer.",
        .parameters = parameters,
        .terminates_sequence = true,
        .ignores_page = true,
        .takes_placeholders = true,
        .traits = {.reach = TW_REACH_OUTSIDE, .recording = TW_RECORD_QUESTION},
        .handler = ask,
    },
    {0},
};

/* The action is added here, since hooks are set after the agent is made. */
static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    (void)task;
    tw_session *session = tw_agent_session(agent);
    tw_registry *registry = tw_session_registry(session);
    tw_action action = actions[0];
    action.user = state;
    const tw_action *present = tw_registry_find(registry, action.name);
    bool wanted = tw_session_has_hook(session, TW_HOOK_QUESTION) ||
                  tw_str_equal(tw_config_text(tw_session_config(session), "clarify"), "on");
    tw_status rc = TW_OK;

    if (!wanted && !present)
        return TW_OK;
    if (!present)
        rc = tw_registry_add(op, registry, &action);
    else if (!wanted && present->handler == ask)
        tw_registry_remove(registry, action.name);
    tw_prompt_section section = {.slot = TW_SLOT_TOOLS, .name = "questions", .source = "--clarify"};
    return rc ? rc : tw_harness_set_section(op, agent, section, tw_json("{}"));
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    (void)agent;
    questions *self = state;
    cJSON *unanswered = self->unanswered;
    self->unanswered = NULL;
    return unanswered ? tw_json_merge(op, result, unanswered) : TW_OK;
}

static void free_questions(void *state)
{
    questions *self = state;
    cJSON_Delete(self->unanswered);
    free(self);
}

const tw_feature tw_feature_questions = {.name = "questions",
                                         .actions = actions,
                                         .attach = attach,
                                         .prepare = prepare,
                                         .finish = finish,
                                         .free = free_questions};
