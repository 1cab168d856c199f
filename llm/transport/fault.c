#include "llm/transport/fault.h"

#include <stdio.h>
#include <string.h>

#include "base/option.h"
#include "base/text/str.h"

static const char overflow_phrases[] =
    "context_length_exceeded|maximum context length|exceed_context_size|Range of input length|"
    "prompt is too long|exceed context limit|exceeds the maximum number of tokens|"
    "exceeds the context|exceeds the available context|context window|context length|"
    "reduce the length of the messages|input is too long|exceed max message tokens|"
    "maximum model length|prompt too long|request_too_large";
static const char quota_phrases[] = "insufficient_quota|spend_limit_reached|billing_hard_limit|"
                                    "credit balance|insufficient balance|Arrearage|AccountOverdue";
static const char key_phrases[] = "API_KEY_INVALID|API key not valid|API key expired|"
                                  "invalid_api_key|authentication_error";
static const char missing_phrases[] =
    "model_not_found|model_decommissioned|Model Not Exist|"
    "not a valid model|DeploymentNotFound|invalid_model|"
    "model_not_on_gateway|model identifier is invalid|access to the model";
static const char filter_phrases[] = "content_filter|content_policy_violation|invalid_prompt|"
                                     "data_inspection_failed|SensitiveContentDetected";
/* Local servers report as their own failure what they are unable to do. */
static const char unable_phrases[] = "not support|unsupported|requires --jinja|"
                                     "missing data required for image|grammar|JSON schema";

/* A word also starts at the capital in "responseSchema". */
static bool starts_word(const char *text, const char *at)
{
    return at == text || !tw_is_alpha(at[-1]) ||
           (tw_to_lower(at[-1]) == at[-1] && tw_to_lower(*at) != *at);
}

bool tw_fault_mentions(const tw_fault *fault, const char *phrases)
{
    const char *clues = tw_buf_text(&fault->clues);

    while (*phrases) {
        char phrase[64];
        size_t size = strcspn(phrases, "|");

        snprintf(phrase, sizeof phrase, "%.*s", (int)size, phrases);
        for (const char *at = clues; (at = tw_str_find_nocase(at, phrase)); at++)
            if (starts_word(clues, at))
                return true;
        phrases += size + (phrases[size] == '|');
    }
    return false;
}

bool tw_fault_is_transient(const tw_fault *fault)
{
    return fault->kind == TW_FAULT_TRANSIENT || fault->kind == TW_FAULT_RATE_LIMIT ||
           fault->kind == TW_FAULT_RUNAWAY;
}

void tw_fault_clear(tw_fault *fault)
{
    tw_buf_clear(&fault->message);
    tw_buf_clear(&fault->clues);
    tw_buf_clear(&fault->output);
    *fault = (tw_fault){.delay_ms = -1};
}

static const cJSON *find_error(const cJSON *body)
{
    static const char *const places[] = {"error", "0.error", "choices.0.error"};

    for (size_t i = 0; i < TW_COUNT(places); i++) {
        const cJSON *error = tw_json_at(body, places[i]);
        if ((cJSON_IsObject(error) && error->child) ||
            (cJSON_IsString(error) && *error->valuestring))
            return error;
    }
    return NULL;
}

static void read_message(const cJSON *error, tw_buf *out)
{
    const cJSON *detail = tw_json_get(error, "detail"), *item;
    const char *upstream = tw_json_string(tw_json_get(error, "metadata"), "raw", NULL);

    if (cJSON_IsString(error)) {
        tw_buf_puts(out, error->valuestring);
    } else if (tw_json_string(error, "message", NULL)) {
        tw_buf_puts(out, tw_json_string(error, "message", NULL));
    } else if (tw_json_string(error, "Message", NULL)) { /* AWS writes it both ways */
        tw_buf_puts(out, tw_json_string(error, "Message", NULL));
    } else if (cJSON_IsArray(detail)) { /* FastAPI's, which also quotes our whole request */
        cJSON_ArrayForEach(item, detail) {
            tw_json_write(out, tw_json_get(item, "loc"));
            tw_buf_printf(out, ": %s. ", tw_json_string(item, "msg", ""));
        }
    } else if (detail) {
        read_message(detail, out);
    } else {
        tw_json_write(out, error);
    }
    if (upstream)
        tw_buf_printf(out, ": %s", upstream);
}

static void read_clues(const cJSON *error, tw_fault *fault)
{
    static const char *const keys[] = {"code", "type", "param", "status", "details"};

    tw_buf_puts(&fault->clues, tw_buf_text(&fault->message));
    for (size_t i = 0; i < TW_COUNT(keys); i++)
        if (tw_json_get(error, keys[i]))
            tw_json_write(&fault->clues, tw_json_get(error, keys[i]));
}

/* Gemini gives its delay in the body, like "8.5s". */
static int64_t delay_in_body(const cJSON *error)
{
    const cJSON *details = tw_json_get(error, "details"), *detail;
    int64_t ms;

    cJSON_ArrayForEach(detail, details)
        if (tw_duration_parse(tw_json_string(detail, "retryDelay", ""), &ms))
            return ms;
    return -1;
}

static int64_t read_delay(const tw_http_reply *reply, const cJSON *error)
{
    double exact;

    if (tw_str_number(tw_json_string(reply->headers, "retry-after-ms", ""), &exact) && exact >= 0 &&
        exact < 1e12)
        return (int64_t)exact;
    int64_t ms = tw_http_retry_after_ms(tw_json_string(reply->headers, "retry-after", NULL));
    return ms >= 0 ? ms : delay_in_body(error);
}

/* Gemini words its limits per minute as OpenAI words a spent quota, but it names a delay. */
static bool is_quota(const tw_fault *fault)
{
    return fault->status == 402 || tw_fault_mentions(fault, quota_phrases) ||
           (tw_fault_mentions(fault, "exceeded your current quota") &&
            (tw_fault_mentions(fault, "PerDay") ||
             !tw_fault_mentions(fault, "RESOURCE_EXHAUSTED")));
}

static tw_fault_kind classify(const tw_fault *fault, int status)
{
    if (is_quota(fault))
        return TW_FAULT_QUOTA;
    /* OpenAI's answer to a good key whose project may not use the model. */
    if (status == 403 && tw_fault_mentions(fault, missing_phrases))
        return TW_FAULT_NOT_FOUND;
    /* One request is over the account's tokens per minute, so no wait would help. */
    if (status == 429 && tw_fault_mentions(fault, "Request too large"))
        return TW_FAULT_OVERFLOW;
    if (status == 401 || status == 403 || tw_fault_mentions(fault, key_phrases))
        return TW_FAULT_KEY;
    if (status == 429 || (fault->status == 200 && tw_fault_mentions(fault, "rate_limit")))
        return TW_FAULT_RATE_LIMIT;
    if (status == 413 || tw_fault_mentions(fault, overflow_phrases))
        return TW_FAULT_OVERFLOW;
    if (tw_fault_mentions(fault, "json_validate_failed|tool_use_failed"))
        return TW_FAULT_BAD_OUTPUT;
    if (tw_fault_mentions(fault, filter_phrases))
        return TW_FAULT_FILTERED;
    /* OpenRouter and OpenAI also answer 404 to a model that exists but cannot do what is asked. */
    if (status == 404)
        return tw_fault_mentions(fault, "endpoints found that|v1/responses") ? TW_FAULT_REJECTED
                                                                             : TW_FAULT_NOT_FOUND;
    if (tw_fault_mentions(fault, missing_phrases))
        return TW_FAULT_NOT_FOUND;
    if (status == 501 || (status == 500 && tw_fault_mentions(fault, unable_phrases)))
        return TW_FAULT_REJECTED;
    /* 424 is Bedrock's word for a failure inside the model. */
    return status == 408 || status == 409 || status == 424 || status >= 500 ? TW_FAULT_TRANSIENT
                                                                            : TW_FAULT_REJECTED;
}

static void describe_text(const tw_http_reply *reply, tw_buf *out)
{
    const char *text = tw_buf_text(&reply->body);

    text += strspn(text, " \t\r\n");
    if (reply->status >= 300 && reply->status < 400)
        tw_buf_puts(out,
                    "it redirects, and a key never follows a redirect; give the final address");
    else if (*text == '<')
        tw_buf_puts(out, "it sent a web page (HTML), not JSON");
    else if (!*text)
        tw_buf_puts(out, "the reply is empty");
    else
        tw_buf_printf(out, "%s%s", reply->status < 300 ? "the reply is not valid JSON: " : "",
                      text);
}

void tw_fault_read(const tw_http_reply *reply, const cJSON *body, tw_fault *fault)
{
    const cJSON *error = find_error(body);
    bool accepted = reply->status >= 200 && reply->status < 300;
    bool redirected = reply->status >= 300 && reply->status < 400;
    int status = reply->status;

    fault->status = reply->status;
    if (accepted && body && !error)
        return;
    if (body && !redirected)
        read_message(error ? error : body, &fault->message);
    else
        describe_text(reply, &fault->message);
    if (body || !accepted)
        read_clues(error ? error : body, fault);
    if (accepted) /* a gateway that has already said 200 puts the real status in the body */
        status = tw_json_int(error, "code", 502);
    tw_buf_puts(&fault->output, tw_json_string(error, "failed_generation", NULL));
    fault->delay_ms = read_delay(reply, error);
    fault->kind = classify(fault, status);

    if (fault->kind == TW_FAULT_REJECTED && tw_json_is(reply->headers, "x-should-retry", "true"))
        fault->kind = TW_FAULT_TRANSIENT;
}
