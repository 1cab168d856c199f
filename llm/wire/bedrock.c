/* Amazon Bedrock's Converse, which is one format for all of its models. */
#include <string.h>

#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_block(const tw_llm_part *part)
{
    if (!part->image)
        return tw_json("{text:%s}", part->text);
    const char *slash = strchr(part->media_type, '/');
    return tw_json("{image:{format:%s, source:{bytes:%o}}}", slash ? slash + 1 : part->media_type,
                   tw_wire_image(part, false));
}

/* A breakpoint is a block of its own, so a part is a list of one block or two. */
static cJSON *write_part(const tw_wire_call *call, const tw_llm_part *part, bool marked)
{
    (void)call;
    return tw_json(marked ? "[%o, {cachePoint:{type:'default'}}]" : "[%o]", write_block(part));
}

static cJSON *write_content(const tw_wire_call *call)
{
    cJSON *parts = tw_wire_parts(call, write_part), *part;
    cJSON *blocks = parts ? cJSON_CreateArray() : NULL;

    cJSON_ArrayForEach(part, parts)
        while (part->child)
            blocks = tw_wire_append(blocks, cJSON_DetachItemFromArray(part, 0));
    cJSON_Delete(parts);
    return blocks;
}

static cJSON *write_tool(const tw_wire_call *call)
{
    cJSON *config = tw_json("{tools:[{toolSpec:{name:%s, description:%s, inputSchema:{json:%o}}}]}",
                            TW_OUTPUT_TOOL, TW_OUTPUT_TOOL_HELP,
                            tw_wire_merge(tw_json("{type:'object'}"), tw_json("%j", call->schema)));

    if ((call->sends & TW_SEND_FORCED_TOOL) && !tw_wire_thinks(call))
        config = tw_wire_merge(config, tw_json("{toolChoice:{tool:{name:%s}}}", TW_OUTPUT_TOOL));
    return tw_json("{toolConfig:%o}", config);
}

/* What Converse has no field for goes to Claude in Anthropic's own terms. */
static cJSON *write_claude_settings(const tw_wire_call *call)
{
    cJSON *settings = tw_json("{inferenceConfig:{maxTokens:%d}, additionalModelResponseFieldPaths:"
                              "['/stop_details']}",
                              TW_CLAUDE_MAX_OUTPUT_TOKENS);

    if (!call->effort)
        return settings;
    return tw_wire_merge(settings,
                         tw_json("{additionalModelRequestFields:%o}", tw_wire_claude_effort(call)));
}

static cJSON *write_settings(const tw_wire_call *call)
{
    cJSON *settings = call->sends & TW_SEND_TEMPERATURE
                          ? tw_json("{inferenceConfig:{temperature:%f}}", call->temperature)
                          : cJSON_CreateObject();

    if (!call->effort)
        return settings;
    return tw_wire_merge(settings, tw_json("{outputConfig:{effort:%s}}", call->effort));
}

static cJSON *write_request(const tw_wire_call *call)
{
    cJSON *body = call->traits.is_claude ? write_claude_settings(call) : write_settings(call);
    tw_llm_part system = {.text = call->system};

    if (call->format == TW_FORMAT_TOOL)
        body = tw_wire_merge(body, write_tool(call));
    if (call->system)
        body = tw_wire_merge(
            body,
            tw_json("{system:%o}", write_part(call, &system, call->sends & TW_SEND_CACHE_MARKS)));
    return tw_wire_merge(body,
                         tw_json("{messages:[{role:'user', content:%o}]}", write_content(call)));
}

static bool recognises(const cJSON *body)
{
    return tw_json_string(body, "stopReason", NULL) != NULL;
}

static void read_content(const cJSON *content, tw_buf *text)
{
    const cJSON *block;

    cJSON_ArrayForEach(block, content)
        if (tw_json_get(block, "toolUse"))
            tw_wire_add_arguments(text, tw_json_at(block, "toolUse.input"));
    if (text->size)
        return;
    cJSON_ArrayForEach(block, content)
        tw_buf_puts(text, tw_json_string(block, "text", NULL));
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *usage = tw_json_get(body, "usage");
    const cJSON *details = tw_json_at(body, "additionalModelResponseFields.stop_details");
    const char *stop = tw_json_string(body, "stopReason", "");

    answer->has_usage = cJSON_IsObject(usage);
    answer->written_tokens = tw_wire_count(usage, "cacheWriteInputTokens");
    answer->usage.cached_tokens = tw_wire_count(usage, "cacheReadInputTokens");
    answer->usage.input_tokens =
        tw_wire_count(usage, "inputTokens") + answer->written_tokens + answer->usage.cached_tokens;
    answer->usage.output_tokens = tw_wire_count(usage, "outputTokens");

    if (!strcmp(stop, "content_filtered") || !strcmp(stop, "guardrail_intervened") ||
        !strcmp(stop, "refusal")) {
        tw_wire_refuse(answer, tw_json_string(details, "category", stop),
                       tw_json_string(details, "explanation", NULL));
    } else if (!strcmp(stop, "model_context_window_exceeded")) {
        answer->finish = TW_FINISH_OVERFLOW;
    } else if (!tw_str_starts(stop, "malformed_")) {
        read_content(tw_json_at(body, "output.message.content"), &answer->text);
        if (!strcmp(stop, "max_tokens"))
            answer->finish = TW_FINISH_TRUNCATED;
    }
}

const tw_wire tw_wire_bedrock = {
    .path = "/model/{model}/converse",
    .formats = 1 << TW_FORMAT_TOOL,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
};
