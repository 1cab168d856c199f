#include "llm/client.h"

#include <stdlib.h>

#include "base/text/str.h"
#include "llm/providers.h"
#include "llm/unwrap.h"

static unsigned known_refusals(const tw_llm *llm, const tw_model *model)
{
    const tw_provider *provider = llm->endpoint.provider;
    const tw_model_traits *traits = &model->traits;
    bool is_claude = model->wire == &tw_wire_anthropic || tw_str_find_nocase(model->name, "claude");
    bool is_at_openai = provider->has_responses_api && !provider->has_deployments &&
                        !tw_config_text(llm->config, "base-url");
    bool takes_marks =
        is_claude ? provider->passes_cache_control : is_at_openai && traits->takes_cache_marks;

    return model->wire->never_sends | (traits->takes_temperature ? 0 : TW_SEND_TEMPERATURE) |
           (traits->takes_images ? 0 : TW_SEND_IMAGES) | (takes_marks ? 0 : TW_SEND_CACHE_MARKS) |
           (traits->takes_forced_tool && !provider->refuses_forced_tool ? 0 : TW_SEND_FORCED_TOOL);
}

static tw_status set_up_model(tw_op *op, tw_llm *llm, const char *name, tw_model *model)
{
    const tw_provider *provider = llm->endpoint.provider;
    tw_status rc = tw_str_set(op, &model->name, name);

    model->traits = tw_model_traits_of(name);
    if (rc || !provider)
        return rc;
    /* A server that is given by --base-url is only known to have Chat Completions. */
    bool has_responses = provider->has_responses_api &&
                         (provider->has_deployments || !tw_config_text(llm->config, "base-url"));
    model->wire =
        has_responses && model->traits.needs_responses_api ? &tw_wire_responses : provider->wire;
    model->format = provider->first_format;
    model->refuses = known_refusals(llm, model);

    if ((rc = tw_price_find(op, llm->config, provider->name, name, &model->price)))
        return rc;
    if (!model->price.known && !provider->reports_cost &&
        tw_config_number(llm->config, "max-cost") > 0)
        return tw_op_fail(op, TW_EUSAGE,
                          "--max-cost cannot be kept, because the price of %s is unknown: give it "
                          "in --prices FILE, or use --max-tokens",
                          name);
    return TW_OK;
}

static tw_status open_provider(tw_op *op, tw_llm *llm)
{
    const tw_config *config = llm->config;
    const tw_provider *provider = tw_provider_choose(config);

    if (!provider)
        return tw_op_fail(
            op, TW_EUSAGE,
            "no model is set up: export OPENAI_API_KEY, ANTHROPIC_API_KEY or "
            "GOOGLE_API_KEY, or name a local one, as in --provider ollama --model NAME "
            "(docs/models.md has the other providers)");
    return tw_endpoint_open(op, config, provider, tw_config_text(config, "base-url"),
                            "model-header", &llm->endpoint);
}

static tw_status set_up(tw_op *op, tw_llm *llm)
{
    const char *name = llm->options.model;
    const char *fallback = tw_config_text(llm->config, "fallback-model");
    tw_status rc;

    if (llm->options.stand_in) {
        name = name ? name : tw_config_text(llm->config, "model");
        return set_up_model(op, llm, name ? name : "custom", &llm->model);
    }
    if ((rc = open_provider(op, llm)))
        return rc;
    if (!name && !(name = tw_llm_choose(llm->config).model))
        return tw_op_fail(op, TW_EUSAGE, "%s has no default model: name one with --model",
                          llm->endpoint.provider->name);
    if (!(llm->fields = tw_config_pairs(llm->config, "model-field")))
        return tw_op_nomem(op);
    if ((rc = set_up_model(op, llm, name, &llm->model)) || !fallback ||
        tw_str_equal(fallback, name))
        return rc;
    return set_up_model(op, llm, fallback, &llm->fallback);
}

tw_status tw_llm_new(tw_op *op, const tw_config *config, const tw_llm_options *options,
                     tw_llm **out)
{
    tw_llm *llm = calloc(1, sizeof *llm);

    *out = NULL;
    if (!llm)
        return tw_op_nomem(op);
    llm->config = config;
    if (options)
        llm->options = *options;
    tw_status rc = set_up(op, llm);
    if (rc)
        tw_llm_free(llm);
    else
        *out = llm;
    return rc;
}

void tw_llm_free(tw_llm *llm)
{
    if (!llm)
        return;
    tw_endpoint_close(&llm->endpoint);
    tw_endpoint_close(&llm->embeddings);
    cJSON_Delete(llm->fields);
    free(llm->model.name);
    free(llm->fallback.name);
    free(llm);
}

const char *tw_llm_model(const tw_llm *llm)
{
    return llm->model.name;
}

int tw_llm_context_tokens(const tw_llm *llm)
{
    int given = (int)tw_config_integer(llm->config, "context-window");
    int known = llm->model.traits.context_tokens;
    int cap = llm->endpoint.provider ? llm->endpoint.provider->max_default_context : 0;

    if (given)
        return given;
    return cap && cap < known ? cap : known;
}

void tw_llm_reply_clear(tw_llm_reply *reply)
{
    free(reply->text);
    *reply = (tw_llm_reply){0};
}

static tw_status report_request(tw_op *op, const tw_llm *llm, const tw_llm_request *request,
                                const tw_buf *body)
{
    if (body->failed)
        return tw_op_nomem(op);
    return tw_llm_report(
        op, &llm->options, "model_request",
        tw_json("{purpose:%s, model:%s, size:%z}", request->purpose, llm->model.name, body->size),
        body);
}

static tw_status ask_stand_in(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                              tw_wire_reply *answer)
{
    cJSON *question = tw_llm_stand_in_request(llm, request);
    tw_buf body = {.failed = !question};

    tw_json_write(&body, question);
    tw_status rc = report_request(op, llm, request, &body);
    if (!rc)
        rc = llm->options.stand_in(op, llm->options.user, question, &answer->text);
    if (rc == TW_EFAILED)
        rc = tw_op_wrap(op, TW_EMODEL, "the model callback failed");
    tw_buf_clear(&body);
    cJSON_Delete(question);
    return rc;
}

/* Some errors are about this one message, so the caller hears of them as it hears of a reply. */
static bool answer_from_fault(const tw_fault *fault, tw_wire_reply *answer)
{
    if (fault->kind == TW_FAULT_OVERFLOW)
        answer->finish = TW_FINISH_OVERFLOW;
    else if (fault->kind == TW_FAULT_FILTERED)
        answer->finish = TW_FINISH_REFUSED;
    else if (fault->kind != TW_FAULT_BAD_OUTPUT)
        return false;
    tw_buf_puts(&answer->text, tw_buf_text(answer->finish ? &fault->message : &fault->output));
    answer->has_usage = answer->has_cost = true; /* of no tokens, at no cost */
    return true;
}

static tw_status ask_provider(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                              tw_wire_reply *answer)
{
    tw_status rc;
    bool again;

    /* Each round gives something up for good, so this ends. */
    do {
        const tw_wire *wire = llm->model.wire;
        tw_buf body = {0};
        tw_exchange exchange = {&llm->endpoint,
                                wire->path,
                                llm->model.name,
                                &body,
                                tw_config_integer(llm->config, "model-timeout"),
                                wire->recognises,
                                &llm->options};
        tw_fault fault = {0};
        cJSON *reply = NULL;
        unsigned sent = 0;

        if (!(rc = tw_llm_write_request(op, llm, request, &body, &sent)) &&
            !(rc = report_request(op, llm, request, &body)) &&
            !(rc = tw_exchange_run(op, &exchange, &reply, &fault)))
            wire->read(reply, answer);
        if (rc == TW_EMODEL && answer_from_fault(&fault, answer))
            rc = TW_OK;
        again = rc == TW_EMODEL && !(rc = tw_llm_adapt(op, llm, request, sent, &fault));
        cJSON_Delete(reply);
        tw_fault_clear(&fault);
        tw_buf_clear(&body);
    } while (again);
    return rc;
}

static tw_status charge(tw_op *op, tw_llm *llm, tw_wire_reply *answer)
{
    /* Another server's "cost" may be in any currency. */
    if (!answer->has_cost || !llm->endpoint.provider->reports_cost)
        tw_price_apply(&llm->model.price, answer->written_tokens, &answer->usage);
    answer->usage.cost_unknown |= !answer->has_usage;
    if (llm->options.meter)
        tw_meter_charge(llm->options.meter, &answer->usage);

    bool uncounted = (tw_config_integer(llm->config, "max-tokens") && !answer->has_usage) ||
                     (tw_config_number(llm->config, "max-cost") > 0 && answer->usage.cost_unknown);
    if (!uncounted || llm->reported_no_usage)
        return TW_OK;
    llm->reported_no_usage = true;
    return tw_llm_notice(op, &llm->options, "warning",
                         "%s reported no usage, so the budget does not count its replies",
                         llm->model.name);
}

static tw_status deliver(tw_op *op, const tw_llm *llm, const tw_llm_request *request,
                         const tw_wire_reply *answer, int64_t ms, tw_llm_reply *reply)
{
    static const char *const finishes[] = {"complete", "truncated", "refused", "empty", "overflow"};
    const char *text = tw_buf_text(&answer->text);
    tw_status rc;

    if (!request->schema)
        text = tw_skip_thinking(text);
    if ((rc = tw_buf_check(op, &answer->text)) || (rc = tw_str_set(op, &reply->text, text)))
        return rc;
    reply->finish = !answer->finish && tw_str_blank(text) ? TW_FINISH_EMPTY : answer->finish;
    reply->usage = answer->usage;
    return tw_llm_report(op, &llm->options, "model_reply",
                         tw_json("{purpose:%s, model:%s, text:%s, finish:%s, usage:%o, ms:%l}",
                                 request->purpose, llm->model.name, text, finishes[reply->finish],
                                 tw_usage_json(&reply->usage), ms),
                         NULL);
}

tw_status tw_llm_complete(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                          tw_llm_reply *reply)
{
    int64_t started_ms = tw_now_ms();
    tw_wire_reply answer = {0};
    tw_status rc = tw_op_check(op);

    *reply = (tw_llm_reply){0};
    if (!rc && llm->options.meter)
        rc = tw_meter_check(op, llm->options.meter);
    if (!rc)
        rc = (llm->options.stand_in ? ask_stand_in : ask_provider)(op, llm, request, &answer);
    if (!rc && !(rc = charge(op, llm, &answer)))
        rc = deliver(op, llm, request, &answer, tw_now_ms() - started_ms, reply);
    if (rc)
        tw_llm_reply_clear(reply);
    tw_buf_clear(&answer.text);
    return rc;
}
