#include "base/option.h"

#include <math.h>
#include <string.h>

#include "base/text/str.h"
#include "base/url.h"

static const char flag_words[] = "true|false|yes|no|on|off|1|0";

const tw_option *tw_option_find_in(const tw_option *options, const char *name)
{
    for (; options && options->name; options++)
        if (tw_str_equal(options->name, name))
            return options;
    return NULL;
}

const tw_option *tw_option_find(const char *name)
{
    const tw_option *found = NULL;
    for (const tw_option_group *const *group = tw_option_groups; *group && !found; group++)
        found = tw_option_find_in((*group)->options, name);
    return found;
}

bool tw_duration_parse(const char *text, int64_t *ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"", 1e3},    {"ms", 1},   {"s", 1e3},  {"m", 6e4},
                 {"min", 6e4}, {"h", 36e5}, {"d", 864e5}};
    char digits[32] = "";
    size_t size = strspn(text, "0123456789. ");
    double count;
    if (size >= sizeof digits || !tw_str_number(memcpy(digits, text, size), &count))
        return false;
    for (size_t i = 0; i < TW_COUNT(units); i++) {
        if (tw_str_equal_nocase(text + size, units[i].name) && count * units[i].ms < 1e15) {
            *ms = (int64_t)ceil(count * units[i].ms);
            return true;
        }
    }
    return false;
}

/* Where text stands in "a|b|c", or NULL. */
static const char *find_choice(const char *choices, const char *text)
{
    for (const char *at = choices; *at;) {
        size_t size = strcspn(at, "|");
        if (size == strlen(text) && tw_str_starts_nocase(at, text))
            return at;
        at += size + (at[size] == '|');
    }
    return NULL;
}

bool tw_option_withholds(const tw_option *option, const char *text)
{
    return option->sensitive || (option->is_address && text && strpbrk(text, "@?"));
}

static tw_status expected(tw_op *op, const tw_option *option, const char *what, const char *text)
{
    if (option->sensitive)
        return tw_op_fail(op, TW_EUSAGE, "expected %s", what);
    return tw_op_fail(op, TW_EUSAGE, "expected %s, not \"%.200s\"", what, text);
}

static tw_status read_number(tw_op *op, const tw_option *option, const char *text, cJSON **out)
{
    double number = 0;
    int64_t ms = 0;
    bool is_duration = option->type == TW_OPTION_DURATION,
         whole = option->type == TW_OPTION_INTEGER;
    if (is_duration && !tw_duration_parse(text, &ms))
        return expected(op, option, "a duration such as 500ms, 30s, 5m or 2h", text);
    bool good = is_duration || tw_str_number(text, &number);
    if (is_duration)
        number = (double)ms;
    double max = option->max != 0 ? option->max : 1e15;
    if (good && number >= option->min && number <= max && (!whole || number == floor(number))) {
        *out = cJSON_CreateNumber(number);
        return TW_OK;
    }
    tw_buf range = {0};
    tw_buf_printf(&range, "a %s from ",
                  is_duration ? "duration"
                  : whole     ? "whole number"
                              : "number");
    tw_buf_number(&range, option->min, -1);
    if (option->max != 0) {
        tw_buf_puts(&range, " to ");
        tw_buf_number(&range, option->max, -1);
    }
    tw_buf_puts(&range, is_duration ? " ms" : "");
    tw_buf_puts(&range, option->max != 0 ? "" : " up");
    tw_status rc = expected(op, option, tw_buf_text(&range), text);
    tw_buf_clear(&range);
    return rc;
}

bool tw_option_takes_as_flag(const tw_option *option, const char *text)
{
    return option->type == TW_OPTION_FLAG || (option->borrows && find_choice(flag_words, text));
}

static tw_status read_value(tw_op *op, const tw_option *option, const char *text, cJSON **out)
{
    const char *choice = NULL;
    tw_domain domain;
    switch (tw_option_takes_as_flag(option, text) ? TW_OPTION_FLAG : option->type) {
    case TW_OPTION_FLAG:
        if (!find_choice(flag_words, text))
            return expected(op, option, "true or false", text);
        *out = cJSON_CreateBool(find_choice("true|yes|on|1", text) != NULL);
        return TW_OK;
    case TW_OPTION_INTEGER:
    case TW_OPTION_NUMBER:
    case TW_OPTION_DURATION:
        return read_number(op, option, text, out);
    case TW_OPTION_CHOICE:
        if (!(choice = find_choice(option->argument, text)))
            return expected(op, option, option->argument, text);
        break;
    case TW_OPTION_PAIR:
        if (!strchr(text, '=') || *text == '=')
            return expected(op, option, option->argument ? option->argument : "NAME=VALUE", text);
        break;
    case TW_OPTION_DOMAIN:
        if (tw_domain_parse(op, text, &domain))
            return TW_EUSAGE;
        break;
    case TW_OPTION_TEXT:
    case TW_OPTION_PATH:
        break;
    }
    if ((*out = cJSON_CreateString(text)) && choice)
        memcpy((*out)->valuestring, choice, strlen(text));
    return TW_OK;
}

tw_status tw_option_store(tw_op *op, const tw_option *option, const char *text, cJSON *values)
{
    cJSON *value = NULL;
    tw_status rc = read_value(op, option, text, &value);
    if (!rc && option->check)
        rc = option->check(op, text);
    if (rc) {
        cJSON_Delete(value);
        return tw_op_wrap(op, rc, "--%s", option->name);
    }
    if (!option->repeats)
        return tw_json_set(op, values, option->name, value);
    cJSON *list = tw_json_get(values, option->name);
    return list ? tw_json_push(op, list, value)
                : tw_json_set(op, values, option->name, tw_json("[%o]", value));
}

tw_status tw_option_store_defaults(tw_op *op, const tw_option *options, cJSON *values)
{
    tw_status rc = TW_OK;
    for (; options && options->name && !rc; options++)
        if (options->fallback && !tw_json_get(values, options->name))
            rc = tw_option_store(op, options, options->fallback, values);
    return rc;
}
