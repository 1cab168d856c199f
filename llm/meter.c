#include <stdlib.h>

#include "llm/llm.h"

struct tw_meter {
    pthread_mutex_t mutex;
    tw_usage total;
    int64_t max_tokens;
    double max_cost;
};

cJSON *tw_usage_json(const tw_usage *usage)
{
    /* Whole billionths, so that a sum does not print its rounding error. */
    double cost =
        usage->cost < 1e9 ? (double)(int64_t)(usage->cost * 1e9 + 0.5) / 1e9 : usage->cost;

    return tw_json("{input_tokens:%l, cached_tokens:%l, output_tokens:%l, cost:%o}",
                   usage->input_tokens, usage->cached_tokens, usage->output_tokens,
                   usage->cost_unknown ? cJSON_CreateNull() : tw_json("%f", cost));
}

void tw_usage_add(tw_usage *total, const tw_usage *more)
{
    total->input_tokens += more->input_tokens;
    total->cached_tokens += more->cached_tokens;
    total->output_tokens += more->output_tokens;
    total->cost += more->cost;
    total->cost_unknown |= more->cost_unknown;
}

tw_status tw_meter_new(tw_op *op, const tw_config *config, tw_meter **out)
{
    tw_meter *meter = *out = calloc(1, sizeof *meter);

    if (!meter)
        return tw_op_nomem(op);
    pthread_mutex_init(&meter->mutex, NULL);
    tw_meter_set_budgets(meter, config);
    return TW_OK;
}

void tw_meter_set_budgets(tw_meter *meter, const tw_config *config)
{
    meter->max_tokens = tw_config_integer(config, "max-tokens");
    meter->max_cost = tw_config_number(config, "max-cost");
}

tw_usage tw_meter_total(tw_meter *meter)
{
    pthread_mutex_lock(&meter->mutex);
    tw_usage total = meter->total;
    pthread_mutex_unlock(&meter->mutex);
    return total;
}

void tw_meter_reset(tw_meter *meter)
{
    pthread_mutex_lock(&meter->mutex);
    meter->total = (tw_usage){0};
    pthread_mutex_unlock(&meter->mutex);
}

void tw_meter_charge(tw_meter *meter, const tw_usage *usage)
{
    pthread_mutex_lock(&meter->mutex);
    tw_usage_add(&meter->total, usage);
    pthread_mutex_unlock(&meter->mutex);
}

tw_status tw_meter_check(tw_op *op, tw_meter *meter)
{
    tw_usage total = tw_meter_total(meter);
    int64_t tokens = total.input_tokens + total.output_tokens;
    tw_buf text = {0};

    if (meter->max_tokens && tokens >= meter->max_tokens)
        return tw_op_fail(op, TW_ELIMIT, "the token budget is spent: %lld used, --max-tokens %lld",
                          (long long)tokens, (long long)meter->max_tokens);
    if (meter->max_cost <= 0 || total.cost < meter->max_cost)
        return TW_OK;
    tw_buf_number(&text, total.cost, 4);
    tw_buf_puts(&text, " used, --max-cost ");
    tw_buf_number(&text, meter->max_cost, -1);
    tw_op_set_message(op, "the cost budget is spent: $%s", tw_buf_text(&text));
    tw_buf_clear(&text);
    return TW_ELIMIT;
}

void tw_meter_free(tw_meter *meter)
{
    if (!meter)
        return;
    pthread_mutex_destroy(&meter->mutex);
    free(meter);
}
