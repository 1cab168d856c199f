#include "llm/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "llm/providers.h"
#include "llm/unwrap.h"

/* The TW_SEND_ flags of what the model is known not to take, before it has been asked. */
static unsigned unsupported_extras(const tw_model *model)
{
    const tw_provider *provider = model->endpoint.provider;
    const tw_model_traits *traits = &model->traits;
    bool is_claude = model->wire == &tw_wire_anthropic || traits->is_claude;
    bool speaks_openai = model->wire == &tw_wire_chat || model->wire == &tw_wire_responses;
    bool is_at_openai =
        provider->has_responses_api && (provider->has_deployments || !model->endpoint.is_users_url);
    bool takes_marks =
        is_claude ? provider->passes_cache_control : speaks_openai && traits->takes_cache_marks;
    bool takes_key = !is_claude && (takes_marks || is_at_openai);

    return model->wire->never_sends | provider->never_sends |
           (traits->takes_temperature && !(is_claude && provider->cloud) ? 0
                                                                         : TW_SEND_TEMPERATURE) |
           (traits->takes_images ? 0 : TW_SEND_IMAGES) | (takes_marks ? 0 : TW_SEND_CACHE_MARKS) |
           (takes_key ? 0 : TW_SEND_CACHE_KEY) |
           (traits->takes_forced_tool && !provider->refuses_forced_tool ? 0 : TW_SEND_FORCED_TOOL);
}

static tw_status find_price(tw_op *op, const tw_config *config, tw_model *model)
{
    const tw_provider *provider = model->endpoint.provider;
    tw_buf makers_name = {0};
    tw_price_query query = {
        .provider = provider->name, .model = model->name, .at_ms = tw_wall_ms()};

    if (provider->cloud) {
        query.markup = provider->cloud->list_price(&model->endpoint, model->name, &makers_name);
        query.makers_name = makers_name.data;
    }
    tw_status rc =
        makers_name.failed ? tw_op_nomem(op) : tw_price_find(op, config, &query, &model->price);
    tw_buf_clear(&makers_name);
    if (rc || model->price.known || provider->reports_cost ||
        tw_config_number(config, "max-cost") <= 0)
        return rc;
    return tw_op_fail(op, TW_EUSAGE,
                      "--max-cost cannot be kept, because the price of %s is unknown: give it in "
                      "--prices FILE, or use --max-tokens",
                      model->name);
}

static tw_status set_up_model(tw_op *op, tw_llm *llm, const char *name, tw_model *model)
{
    const tw_provider *provider = tw_provider_choose(llm->config, name);
    const char *url = tw_config_text(llm->config, "base-url");
    tw_status rc = tw_str_set(op, &model->name, name);

    model->traits = tw_model_traits_of(name);
    if (rc || llm->options.stand_in ||
        (rc = tw_endpoint_open(op, llm->config, provider, url, "model-header", &model->endpoint)))
        return rc;
    /* A server that is given by --base-url is only known to have Chat Completions. */
    bool has_responses = provider->has_responses_api && (provider->has_deployments || !url);
    model->wire =
        has_responses && model->traits.needs_responses_api ? &tw_wire_responses : provider->wire;
    model->format = provider->first_format;
    model->refuses = unsupported_extras(model);
    model->effort = tw_config_text(llm->config, "reasoning-effort");
    return find_price(op, llm->config, model);
}

static tw_status set_up(tw_op *op, tw_llm *llm)
{
    const char *name = llm->options.model;
    const char *fallback = tw_config_text(llm->config, "fallback-model");
    tw_llm_choice choice = tw_llm_choose(llm->config);
    tw_status rc;

    if (llm->options.stand_in) {
        name = name ? name : tw_config_text(llm->config, "model");
        return set_up_model(op, llm, name ? name : "custom", &llm->model);
    }
    if (!choice.provider)
        return tw_op_fail(
            op, TW_EUSAGE,
            "no model is set up: export OPENAI_API_KEY, ANTHROPIC_API_KEY or "
            "GOOGLE_API_KEY, or name a local one, as in --provider ollama --model NAME "
            "(docs/reference/models.md has the other providers)");
    if (!name && !(name = choice.model))
        return tw_op_fail(op, TW_EUSAGE, "%s has no default model: name one with --model",
                          choice.provider);
    if (!(llm->fields = tw_config_pairs(llm->config, "model-field")) ||
        !(llm->refusals = cJSON_CreateObject()))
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

void tw_model_clear(tw_model *model)
{
    tw_endpoint_close(&model->endpoint);
    free(model->name);
    *model = (tw_model){0};
}

void tw_llm_free(tw_llm *llm)
{
    if (!llm)
        return;
    tw_endpoint_close(&llm->embeddings);
    cJSON_Delete(llm->fields);
    cJSON_Delete(llm->refusals);
    tw_model_clear(&llm->model);
    tw_model_clear(&llm->fallback);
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
    int cap = llm->model.endpoint.provider ? llm->model.endpoint.provider->max_default_context : 0;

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

/* For an answer that no model worked on. */
static void mark_as_free(tw_wire_reply *answer)
{
    answer->has_usage = answer->has_cost = true;
}

/* Some errors are about this one message, so the caller hears of them as it hears of a reply. */
static bool answer_from_fault(const tw_fault *fault, tw_wire_reply *answer)
{
    if (fault->kind == TW_FAULT_OVERFLOW) {
        answer->finish = TW_FINISH_OVERFLOW;
        tw_buf_puts(&answer->text, tw_buf_text(&fault->message));
    } else if (fault->kind == TW_FAULT_FILTERED) {
        tw_wire_refuse(answer, "content_filter", tw_buf_text(&fault->message));
    } else if (fault->kind == TW_FAULT_BAD_OUTPUT) {
        tw_buf_puts(&answer->text, tw_buf_text(&fault->output));
    } else {
        return false;
    }
    mark_as_free(answer);
    return true;
}

static tw_status send_body(tw_op *op, tw_llm *llm, const tw_buf *body, tw_wire_reply *answer,
                           tw_fault *fault)
{
    const tw_wire *wire = llm->model.wire;
    tw_exchange exchange = {.endpoint = &llm->model.endpoint,
                            .path = wire->path,
                            .model = llm->model.name,
                            .body = body,
                            .timeout_ms = tw_config_integer(llm->config, "model-timeout"),
                            .recognises = wire->recognises,
                            .options = &llm->options};
    cJSON *reply;
    tw_status rc = tw_exchange_run(op, &exchange, &reply, fault);

    if (!rc)
        wire->read(reply, answer);
    cJSON_Delete(reply);
    return rc == TW_EMODEL && answer_from_fault(fault, answer) ? TW_OK : rc;
}

/* A refusal may be billed, and the same request would get the same one. */
static tw_status send_unless_refused_before(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                                            const tw_buf *body, tw_wire_reply *answer,
                                            tw_fault *fault)
{
    char hash[17];
    tw_status rc;

    snprintf(hash, sizeof hash, "%016" PRIx64, tw_hash(tw_buf_text(body), body->size));
    const char *refusal = tw_json_string(llm->refusals, hash, NULL);
    if (refusal) {
        answer->finish = TW_FINISH_REFUSED;
        tw_buf_puts(&answer->text, refusal);
        mark_as_free(answer);
        return TW_OK;
    }
    if ((rc = report_request(op, llm, request, body)) ||
        (rc = send_body(op, llm, body, answer, fault)) || answer->finish != TW_FINISH_REFUSED)
        return rc;
    return tw_json_set(op, llm->refusals, hash, tw_json("%s", tw_buf_text(&answer->text)));
}

static tw_status ask_provider(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                              tw_wire_reply *answer)
{
    tw_status rc;
    bool again;

    /* Each round gives something up for good, so this ends. */
    do {
        tw_buf body = {0};
        tw_fault fault = {0};
        unsigned sent = 0;

        if (!(rc = tw_llm_write_request(op, llm, request, &body, &sent)))
            rc = send_unless_refused_before(op, llm, request, &body, answer, &fault);
        again = rc == TW_EMODEL && !(rc = tw_llm_adapt(op, llm, request, sent, &fault));
        tw_fault_clear(&fault);
        tw_buf_clear(&body);
    } while (again);
    if (!rc)
        tw_llm_learn_from_reply(llm, answer);
    return rc;
}

static tw_status price_and_meter(tw_op *op, tw_llm *llm, tw_wire_reply *answer)
{
    /* Another server's "cost" may be in any currency. */
    if (!answer->has_cost || !llm->model.endpoint.provider->reports_cost)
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

static tw_status publish_reply(tw_op *op, const tw_llm *llm, const tw_llm_request *request,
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

static tw_status ask_once(tw_op *op, tw_llm *llm, const tw_llm_request *request,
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
    if (!rc && !(rc = price_and_meter(op, llm, &answer)))
        rc = publish_reply(op, llm, request, &answer, tw_now_ms() - started_ms, reply);
    if (rc)
        tw_llm_reply_clear(reply);
    tw_buf_clear(&answer.text);
    return rc;
}

tw_status tw_llm_complete(tw_op *op, tw_llm *llm, const tw_llm_request *request,
                          tw_llm_reply *reply)
{
    tw_status rc = ask_once(op, llm, request, reply);

    if (rc || reply->finish != TW_FINISH_REFUSED || !llm->fallback.name)
        return rc;
    tw_op_set_message(op, "%s refused the request (%s)", llm->model.name, reply->text);
    tw_llm_reply_clear(reply);
    return (rc = tw_llm_fall_back(op, llm)) ? rc : ask_once(op, llm, request, reply);
}
