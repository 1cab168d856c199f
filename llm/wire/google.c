/* Gemini's generateContent. */
#include <stdlib.h>

#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_part(const tw_wire_call *call, const tw_llm_part *part, bool marked)
{
    (void)call;
    (void)marked;
    if (!part->image)
        return tw_json("{text:%s}", part->text);
    return tw_json("{inlineData:{mimeType:%s, data:%o}}", part->media_type,
                   tw_wire_image(part, false));
}

static cJSON *write_thinking(const tw_wire_call *call)
{
    static const char *const levels[][2] = {{"none", "MINIMAL"},
                                            {"minimal", "MINIMAL"},
                                            {"low", "LOW"},
                                            {"medium", "MEDIUM"},
                                            {"high", "HIGH"}};
    const char *level = "XHIGH";

    if (call->traits.thinks_by_budget)
        return tw_json("{thinkingBudget:%d}", tw_wire_thinking_budget(call->effort));
    for (size_t i = 0; i < TW_COUNT(levels); i++)
        if (tw_str_equal(call->effort, levels[i][0]))
            level = levels[i][1];
    return tw_json("{thinkingLevel:%s}", level);
}

static cJSON *write_settings(const tw_wire_call *call)
{
    bool has_schema = call->format == TW_FORMAT_SCHEMA;
    cJSON *settings =
        tw_json("{responseMimeType:%s, responseJsonSchema:%j}",
                has_schema || call->format == TW_FORMAT_JSON ? "application/json" : NULL,
                has_schema ? call->schema : NULL);

    if (call->sends & TW_SEND_TEMPERATURE)
        settings = tw_wire_merge(settings, tw_json("{temperature:%f}", call->temperature));
    if (call->effort)
        settings = tw_wire_merge(settings, tw_json("{thinkingConfig:%o}", write_thinking(call)));
    return settings;
}

static cJSON *write_request(const tw_wire_call *call)
{
    cJSON *body = tw_json("{generationConfig:%o}", write_settings(call));

    if (call->format == TW_FORMAT_TOOL)
        body = tw_wire_merge(
            body,
            tw_json("{tools:[{functionDeclarations:[{name:%s, description:%s,"
                    " parametersJsonSchema:%j}]}], toolConfig:{functionCallingConfig:{mode:%s}}}",
                    TW_OUTPUT_TOOL, TW_OUTPUT_TOOL_HELP, call->schema,
                    call->sends & TW_SEND_FORCED_TOOL ? "ANY" : "AUTO"));
    if (call->system)
        body =
            tw_wire_merge(body, tw_json("{systemInstruction:{parts:[{text:%s}]}}", call->system));
    return tw_wire_merge(
        body, tw_json("{contents:[{role:'user', parts:%o}]}", tw_wire_parts(call, write_part)));
}

static bool recognises(const cJSON *body)
{
    return tw_json_get(body, "candidates") || tw_json_get(body, "promptFeedback") ||
           tw_json_get(body, "usageMetadata");
}

static void read_parts(const cJSON *parts, tw_buf *text)
{
    const cJSON *part;

    cJSON_ArrayForEach(part, parts)
        if (tw_json_get(part, "functionCall"))
            tw_wire_add_arguments(text, tw_json_at(part, "functionCall.args"));
    if (text->size)
        return;
    cJSON_ArrayForEach(part, parts)
        if (!tw_json_bool(part, "thought", false))
            tw_buf_puts(text, tw_json_string(part, "text", NULL));
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *usage = tw_json_get(body, "usageMetadata");
    const cJSON *candidate = tw_json_at(body, "candidates.0");
    const char *blocked = tw_json_string(tw_json_get(body, "promptFeedback"), "blockReason", NULL);
    const char *reason = blocked ? blocked : tw_json_string(candidate, "finishReason", "STOP");
    bool cut = tw_str_equal(reason, "MAX_TOKENS") || tw_str_equal(reason, "CONTINUATION");

    answer->has_usage = cJSON_IsObject(usage);
    answer->usage.input_tokens = tw_wire_count(usage, "promptTokenCount");
    answer->usage.cached_tokens = tw_wire_count(usage, "cachedContentTokenCount");
    answer->usage.output_tokens =
        tw_wire_count(usage, "candidatesTokenCount") + tw_wire_count(usage, "thoughtsTokenCount");

    if (cut || tw_str_equal(reason, "STOP")) {
        read_parts(tw_json_at(candidate, "content.parts"), &answer->text);
        answer->finish = cut ? TW_FINISH_TRUNCATED : TW_FINISH_COMPLETE;
    } else if (!tw_str_starts(reason, "MALFORMED_")) {
        tw_wire_refuse(answer, reason, tw_json_string(candidate, "finishMessage", NULL));
    }
}

static cJSON *write_embed(const char *model, const char *text)
{
    char *name = tw_format("%s%s", tw_str_starts(model, "models/") ? "" : "models/", model);
    cJSON *body =
        name ? tw_json("{requests:[{model:%s, content:{parts:[{text:%s}]}}]}", name, text) : NULL;

    free(name);
    return body;
}

const tw_wire tw_wire_google = {
    .version = "/v1",
    .path = "/models/{model}:generateContent",
    .formats = 1 << TW_FORMAT_SCHEMA | 1 << TW_FORMAT_TOOL | 1 << TW_FORMAT_JSON,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
    .embed_path = "/models/{model}:batchEmbedContents",
    .write_embed = write_embed,
    .vector_at = "embeddings.0.values",
};

const tw_wire tw_wire_vertex_gemini = {
    .version = "/v1",
    .path = "/publishers/google/models/{model}:generateContent",
    .formats = 1 << TW_FORMAT_SCHEMA | 1 << TW_FORMAT_TOOL | 1 << TW_FORMAT_JSON,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
};
