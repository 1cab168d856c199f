/* Learning from errors. What a model refused is never sent to it again by the same client. */
#include "base/text/str.h"
#include "llm/client.h"

/* All that Gemini says of a schema that is too complex for it. */
#define VAGUE_SCHEMA_ERROR "Request contains an invalid argument"

/* The first whose phrases an error mentions is blamed. The order matters: an error about a forced
 * tool may well mention thinking. */
static const struct {
    unsigned flag;
    const char *phrases;
    const char *name;
} extras[] = {
    {TW_SEND_TEMPERATURE, "temperature", "--temperature"},
    {TW_SEND_CACHE_KEY, "prompt_cache_key", "a cache key"},
    {TW_SEND_CACHE_MARKS, "cache_control|prompt_cache|prompt caching|cachePoint|must be a string",
     "cache breakpoints"},
    {TW_SEND_FORCED_TOOL, "tool_choice|tool choice|toolChoice", "a forced tool call"},
    {TW_SEND_EFFORT, "effort|reasoning|think", "--reasoning-effort"},
    {TW_SEND_IMAGES, "image|vision|multimodal|multi-modal|must be a string", "images"},
};

static const struct {
    const char *name;
    const char *phrases;
} formats[] = {
    [TW_FORMAT_SCHEMA] = {"a JSON schema",
                          "schema|response_format|response format|text.format|"
                          "output_format|structured|grammar|guided|"
                          "invalid format|requested parameters|JSON mode|" VAGUE_SCHEMA_ERROR},
    [TW_FORMAT_TOOL] = {"a tool call",
                        "tool|function|schema|requested parameters|" VAGUE_SCHEMA_ERROR},
    [TW_FORMAT_JSON] = {"JSON mode with the schema in the prompt",
                        "json_object|response_format|response format|text.format|JSON mode|mime"},
    [TW_FORMAT_TEXT] = {"plain text with the schema in the prompt", ""},
};

static tw_status use_responses(tw_op *op, tw_llm *llm, const tw_fault *fault)
{
    if (!llm->model.endpoint.provider->has_responses_api || llm->model.wire == &tw_wire_responses ||
        !tw_fault_mentions(fault, "v1/responses|Responses API|chatCompletion operation"))
        return TW_EMODEL;
    llm->model.wire = &tw_wire_responses;
    return tw_llm_notice(op, &llm->options, "step_down", "%s needs the Responses API; using that",
                         llm->model.name);
}

enum { EFFORT_NONE, EFFORT_MINIMAL, EFFORT_LOW, EFFORT_MEDIUM, EFFORT_COUNT = 7 };

static const char *const efforts[EFFORT_COUNT] = {"none", "minimal", "low", "medium",
                                                  "high", "xhigh",   "max"};

/* A bit for each level of effort that the error names. */
static unsigned named_efforts(const tw_fault *fault)
{
    unsigned named = 0;

    for (int level = 0; level < EFFORT_COUNT; level++)
        if (tw_fault_mentions(fault, efforts[level]))
            named |= 1U << level;
    return named;
}

static int level_of(const char *effort)
{
    int level = 0;

    while (level < EFFORT_COUNT - 1 && !tw_str_equal(effort, efforts[level]))
        level++;
    return level;
}

/* The level to try after a refused one: the lowest for a user who asked for little, else the
 * highest below it. NULL if the model takes no effort at all, or none is left. */
static const char *next_effort(tw_llm *llm, const tw_fault *fault)
{
    tw_model *model = &llm->model;
    int asked = level_of(tw_config_text(llm->config, "reasoning-effort"));
    int refused = level_of(model->effort);
    unsigned named = named_efforts(fault);

    model->refused_efforts |= 1U << refused;
    /* Gemini's levels start at minimal, which is also what "none" is sent as. */
    if (refused <= EFFORT_MINIMAL && model->endpoint.provider->dialect == TW_DIALECT_GEMINI &&
        !model->traits.thinks_by_budget)
        model->refused_efforts |= 1U << EFFORT_NONE | 1U << EFFORT_MINIMAL;
    /* An error that names no level is about the parameter itself, unless thinking is mandatory. */
    if (!named && (refused > EFFORT_MINIMAL ||
                   tw_fault_mentions(fault, "unsupported parameter|unknown|unrecognized|extra")))
        return NULL;
    unsigned listed = named & ~model->refused_efforts;
    unsigned open = listed ? listed : ~model->refused_efforts;
    int step = asked < EFFORT_MEDIUM ? 1 : -1;
    for (int level = asked <= EFFORT_MINIMAL ? EFFORT_NONE : asked;
         level >= 0 && level < EFFORT_COUNT; level += step)
        if (open & 1U << level)
            return efforts[level];
    return NULL;
}

static tw_status change_effort(tw_op *op, tw_llm *llm, const char *effort, const tw_fault *fault)
{
    const char *refused = llm->model.effort;

    llm->model.effort = effort;
    return tw_llm_notice(op, &llm->options, "step_down",
                         "%s refused --reasoning-effort %s; using %s (%s)", llm->model.name,
                         refused, effort, tw_buf_text(&fault->message));
}

static tw_status drop_extra(tw_op *op, tw_llm *llm, unsigned sent, const tw_fault *fault)
{
    for (size_t i = 0; i < TW_COUNT(extras); i++) {
        if (!(sent & extras[i].flag) || !tw_fault_mentions(fault, extras[i].phrases))
            continue;
        const char *effort = extras[i].flag == TW_SEND_EFFORT ? next_effort(llm, fault) : NULL;
        if (effort)
            return change_effort(op, llm, effort, fault);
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

tw_status tw_llm_fall_back(tw_op *op, tw_llm *llm)
{
    if (!llm->fallback.name)
        return TW_EMODEL;
    tw_model_clear(&llm->model);
    cJSON_Delete(llm->refusals->child); /* some wires do not name the model in the body */
    llm->refusals->child = NULL;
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
        (fault->kind == TW_FAULT_NOT_FOUND || fault->status == 404 || tw_fault_is_transient(fault)))
        rc = tw_llm_fall_back(op, llm);
    return rc;
}

/* An Azure deployment's name need not say which model it is. Only the models that take breakpoints
 * report cache writes. */
void tw_llm_learn_from_reply(tw_llm *llm, const tw_wire_reply *answer)
{
    tw_model *model = &llm->model;

    if (answer->written_tokens && model->endpoint.provider->has_responses_api &&
        !model->traits.is_claude && !(model->reported & TW_SEND_CACHE_MARKS))
        model->refuses &= ~(unsigned)TW_SEND_CACHE_MARKS;
}
