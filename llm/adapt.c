/* Learning from errors. What a model refused is never sent to it again by the same client. */
#include <stdlib.h>

#include "llm/client.h"

/* In the order of blame: an error about a forced tool may well mention thinking. */
static const struct {
    unsigned flag;
    const char *phrases;
    const char *name;
} extras[] = {
    {TW_SEND_TEMPERATURE, "temperature", "--temperature"},
    {TW_SEND_CACHE_MARKS, "cache_control|prompt_cache", "cache breakpoints"},
    {TW_SEND_FORCED_TOOL, "tool_choice|tool choice", "a forced tool call"},
    {TW_SEND_EFFORT, "effort|reasoning|think", "--reasoning-effort"},
    {TW_SEND_IMAGES, "image|vision|multimodal|multi-modal|must be a string", "images"},
};

static const struct {
    const char *name;
    const char *phrases;
} formats[] = {
    [TW_FORMAT_SCHEMA] = {"a JSON schema", "schema|response_format|response format|text.format|"
                                           "output_format|structured|grammar|guided|"
                                           "invalid format|requested parameters|JSON mode"},
    [TW_FORMAT_TOOL] = {"a tool call", "tool|function|schema|requested parameters"},
    [TW_FORMAT_JSON] = {"JSON mode with the schema in the prompt",
                        "json_object|response_format|response format|text.format|JSON mode|mime"},
    [TW_FORMAT_TEXT] = {"plain text with the schema in the prompt", ""},
};

static tw_status use_responses(tw_op *op, tw_llm *llm, const tw_fault *fault)
{
    if (!llm->endpoint.provider->has_responses_api || llm->model.wire == &tw_wire_responses ||
        !tw_fault_mentions(fault, "v1/responses|Responses API|chatCompletion operation"))
        return TW_EMODEL;
    llm->model.wire = &tw_wire_responses;
    return tw_llm_notice(op, &llm->options, "step_down", "%s needs the Responses API; using that",
                         llm->model.name);
}

static tw_status drop_extra(tw_op *op, tw_llm *llm, unsigned sent, const tw_fault *fault)
{
    for (size_t i = 0; i < TW_COUNT(extras); i++) {
        if (!(sent & extras[i].flag) || !tw_fault_mentions(fault, extras[i].phrases))
            continue;
        llm->model.refuses |= extras[i].flag;
        llm->model.reported |= extras[i].flag;
        return tw_llm_notice(op, &llm->options, "step_down", "%s refused %s; going on without (%s)",
                             llm->model.name, extras[i].name, tw_buf_text(&fault->message));
    }
    return TW_EMODEL;
}

static tw_status step_down(tw_op *op, tw_llm *llm, const tw_fault *fault)
{
    tw_model *model = &llm->model;
    tw_reply_format refused = model->format;

    if (!tw_fault_mentions(fault, formats[refused].phrases))
        return TW_EMODEL;
    do
        model->format++;
    while (model->format != TW_FORMAT_TEXT && !(model->wire->formats & 1U << model->format));
    return tw_llm_notice(op, &llm->options, "step_down", "%s refused %s; using %s from now on (%s)",
                         model->name, formats[refused].name, formats[model->format].name,
                         tw_buf_text(&fault->message));
}

static tw_status fall_back(tw_op *op, tw_llm *llm)
{
    if (!llm->fallback.name)
        return TW_EMODEL;
    free(llm->model.name);
    llm->model = llm->fallback;
    llm->fallback = (tw_model){0};
    return tw_llm_notice(op, &llm->options, "fallback",
                         "using the fallback model %s from now on: %s", llm->model.name,
                         op->message);
}

tw_status tw_llm_adapt(tw_op *op, tw_llm *llm, const tw_llm_request *request, unsigned sent,
                       const tw_fault *fault)
{
    tw_status rc = TW_EMODEL;

    if (fault->kind == TW_FAULT_REJECTED) {
        rc = use_responses(op, llm, fault);
        /* An error about the schema may quote its fields, such as "thinking". */
        bool about_schema = request->schema && tw_fault_mentions(fault, "schema");
        if (rc == TW_EMODEL && !about_schema)
            rc = drop_extra(op, llm, sent, fault);
        if (rc == TW_EMODEL && request->schema)
            rc = step_down(op, llm, fault);
    }
    if (rc == TW_EMODEL &&
        (fault->kind == TW_FAULT_NOT_FOUND || fault->status == 404 || tw_fault_may_pass(fault)))
        rc = fall_back(op, llm);
    return rc;
}
