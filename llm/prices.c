#include "llm/prices.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/asset.h"
#include "base/system/file.h"
#include "base/text/str.h"

enum { MAX_FILE_SIZE = 1 << 20 };

static const char example[] = "{\"my-model\": {\"input\": 2, \"cached\": 0.2, \"output\": 10}}";

static tw_status check_rates(tw_op *op, const cJSON *entry, bool nested);

static bool is_day(const char *text)
{
    for (const char *shape = "0000-00-00"; *shape; shape++, text++)
        if (*shape == '0' ? !tw_is_digit(*text) : *text != '-')
            return false;
    return !*text;
}

/* {"2027-01-01": the rates from that day on, ...} */
static tw_status check_changes(tw_op *op, const cJSON *changes)
{
    static const char expected[] = "\"from\" takes days and prices, as in {\"2027-01-01\": {...}}";
    const cJSON *change;
    tw_status rc = cJSON_IsObject(changes) ? TW_OK : tw_op_fail(op, TW_EUSAGE, "%s", expected);

    cJSON_ArrayForEach(change, changes)
        if (!rc)
            rc = is_day(change->string) ? check_rates(op, change, false)
                                        : tw_op_fail(op, TW_EUSAGE, "%s", expected);
    return rc;
}

static tw_status check_rates(tw_op *op, const cJSON *entry, bool nested)
{
    const cJSON *field;

    if (!tw_json_get(entry, "input") || !tw_json_get(entry, "output") ||
        (nested && !tw_json_get(entry, "above")))
        return tw_op_fail(op, TW_EUSAGE, "\"%s\" needs %s\"input\" and \"output\", as in %s",
                          entry->string, nested ? "\"above\", " : "", example);
    cJSON_ArrayForEach(field, entry) {
        const char *key = field->string;
        tw_status rc = TW_OK;

        if (!nested && !strcmp(key, "long_context"))
            rc = check_rates(op, field, true);
        else if (!nested && !strcmp(key, "from"))
            rc = check_changes(op, field);
        else if (strcmp(key, "input") != 0 && strcmp(key, "output") != 0 &&
                 strcmp(key, "cached") != 0 && strcmp(key, "cache_write") != 0 &&
                 !(nested && !strcmp(key, "above")))
            rc = tw_op_fail(op, TW_EUSAGE, "\"%s\" is not input, cached, cache_write or output",
                            key);
        else if (!cJSON_IsNumber(field) || field->valuedouble < 0 || field->valuedouble > 1e9)
            rc = tw_op_fail(op, TW_EUSAGE, "\"%s\" must be a number, 0 or more", key);
        if (rc)
            return tw_op_wrap(op, rc, "%s", entry->string);
    }
    return TW_OK;
}

static tw_status read_file(tw_op *op, const char *path, cJSON **table)
{
    const cJSON *entry;
    tw_status rc = tw_file_read_json(op, path, MAX_FILE_SIZE, table);

    if (rc)
        return tw_op_wrap(op, rc == TW_ENOMEM ? rc : TW_EUSAGE, "--prices");
    if (!cJSON_IsObject(*table))
        return tw_op_fail(op, TW_EUSAGE, "%s: expected prices such as %s", path, example);
    cJSON_ArrayForEach(entry, *table)
        if (entry->string[0] != '_' && (rc = check_rates(op, entry, false)))
            return tw_op_wrap(op, rc, "%s", path);
    return TW_OK;
}

/* Nothing, or a snapshot's date such as -20251001 or -2025-10-01. */
static bool is_date_suffix(const char *text)
{
    size_t size = strlen(text);

    return !size ||
           (*text == '-' && (size == 9 || size == 11) && strspn(text, "-0123456789") == size);
}

static const cJSON *look_up(const cJSON *table, const char *provider, const char *model)
{
    char qualified[256];
    const char *names[] = {qualified, model};
    const cJSON *entry, *undated = NULL;

    snprintf(qualified, sizeof qualified, "%s/%s", provider, model);
    for (size_t i = 0; i < TW_COUNT(names); i++)
        cJSON_ArrayForEach(entry, table) {
            if (!cJSON_IsObject(entry) || !tw_str_starts_nocase(names[i], entry->string))
                continue;
            const char *rest = names[i] + strlen(entry->string);
            if (!*rest)
                return entry;
            if (!undated && is_date_suffix(rest))
                undated = entry;
        }
    return undated;
}

/* The entry's latest change that has begun by that time, in UTC; or else the entry. */
static const cJSON *in_force(const cJSON *entry, int64_t at_ms)
{
    const cJSON *changes = tw_json_get(entry, "from"), *change, *latest = NULL;
    time_t seconds = (time_t)(at_ms / 1000);
    struct tm utc;
    char today[16] = "";

    if (gmtime_r(&seconds, &utc))
        strftime(today, sizeof today, "%Y-%m-%d", &utc);
    cJSON_ArrayForEach(change, changes)
        if (strcmp(change->string, today) <= 0 &&
            (!latest || strcmp(change->string, latest->string) > 0))
            latest = change;
    return latest ? latest : entry;
}

static tw_rates rates_of(const cJSON *entry, double factor)
{
    double input = tw_json_number(entry, "input", 0);

    return (tw_rates){factor * input, factor * tw_json_number(entry, "cached", input),
                      factor * tw_json_number(entry, "cache_write", input),
                      factor * tw_json_number(entry, "output", 0)};
}

static tw_price price_in(const cJSON *table, const tw_price_query *query)
{
    const cJSON *entry = look_up(table, query->provider, query->model);
    double factor = 1;

    if (!entry && query->makers_name) {
        entry = look_up(table, query->provider, query->makers_name);
        factor = query->markup;
    }
    entry = in_force(entry, query->at_ms);
    const cJSON *tier = tw_json_get(entry, "long_context");
    return (tw_price){entry != NULL, rates_of(entry, factor), tw_json_int64(tier, "above", 0),
                      rates_of(tier, factor)};
}

tw_status tw_price_find(tw_op *op, const tw_config *config, const tw_price_query *query,
                        tw_price *out)
{
    const char *path = tw_config_text(config, "prices");
    cJSON *own = NULL, *built_in = NULL;
    tw_status rc = path ? read_file(op, path, &own) : TW_OK;

    *out = price_in(rc ? NULL : own, query);
    if (!rc && !out->known &&
        !(rc = tw_json_parse_text(op, tw_asset("llm/assets/prices.json"), &built_in)))
        *out = price_in(built_in, query);
    cJSON_Delete(own);
    cJSON_Delete(built_in);
    return rc;
}

void tw_price_apply(const tw_price *price, int64_t written_tokens, tw_usage *usage)
{
    bool is_long = price->long_above && usage->input_tokens > price->long_above;
    const tw_rates *rates = is_long ? &price->long_context : &price->usual;
    int64_t fresh = usage->input_tokens - usage->cached_tokens - written_tokens;

    usage->cost_unknown = !price->known;
    usage->cost = ((double)(fresh > 0 ? fresh : 0) * rates->input +
                   (double)usage->cached_tokens * rates->cached +
                   (double)written_tokens * rates->cache_write +
                   (double)usage->output_tokens * rates->output) /
                  1e6;
}
