/* Anthropic's Messages. The schema goes in a tool that is not strict, because the limits of strict
 * tools and of output_config.format are too tight for two dozen actions. */
#include "base/text/str.h"
#include "llm/wire/wire.h"

#define API_VERSION "2026-10-21"

static cJSON *write_part(const tw_wire_call *call, const tw_llm_part *part, bool marked)
{
    cJSON *written = part->image
                         ? tw_json("{type:'image', source:{type:'base64', media_type:%s, data:%o}}",
                                   part->media_type, tw_wire_image(part, false))
                         : tw_json("{type:'text', text:%s}", part->text);

    (void)call;
    return marked ? tw_wire_merge(written, tw_json("{cache_control:{type:'ephemeral'}}")) : written;
}

static cJSON *write_tool(const tw_wire_call *call)
{
    bool forced = (call->sends & TW_SEND_FORCED_TOOL) && !tw_wire_thinks(call);

    return tw_json("{tools:[{name:%s, description:%s, input_schema:%o}],"
                   " tool_choice:{type:%s, name:%s, disable_parallel_tool_use:true}}",
                   TW_OUTPUT_TOOL, TW_OUTPUT_TOOL_HELP,
                   tw_wire_merge(tw_json("{type:'object'}"), tw_json("%j", call->schema)),
                   forced ? "tool" : "auto", forced ? TW_OUTPUT_TOOL : NULL);
}

/* Several models refuse to have thinking switched off, so "none" asks for the least. */
cJSON *tw_wire_claude_effort(const tw_wire_call *call)
{
    if (!tw_wire_thinks(call))
        return tw_json(call->traits.thinks_by_budget ? "{}" : "{output_config:{effort:'low'}}");
    if (call->traits.thinks_by_budget)
        return tw_json("{thinking:{type:'enabled', budget_tokens:%d}}",
                       tw_wire_thinking_budget(call->effort));
    return tw_json("{thinking:{type:'adaptive'}, output_config:{effort:%s}}",
                   tw_str_equal(call->effort, "minimal") ? "low" : call->effort);
}

static cJSON *write_shared_members(const tw_wire_call *call)
{
    cJSON *body = tw_json("{max_tokens:%d}", TW_CLAUDE_MAX_OUTPUT_TOKENS);
    tw_llm_part system = {.text = call->system};

    if (call->format == TW_FORMAT_TOOL)
        body = tw_wire_merge(body, write_tool(call));
    if (call->effort)
        body = tw_wire_merge(body, tw_wire_claude_effort(call));
    if (call->system)
        body = tw_wire_merge(
            body,
            tw_json("{system:[%o]}", write_part(call, &system, call->sends & TW_SEND_CACHE_MARKS)));
    return tw_wire_merge(
        body, tw_json("{messages:[{role:'user', content:%o}]}", tw_wire_parts(call, write_part)));
}

static cJSON *write_request(const tw_wire_call *call)
{
    return tw_wire_merge(tw_json("{model:%s}", call->model), write_shared_members(call));
}

/* Vertex has the model in the path, and the version in the body. */
static cJSON *write_vertex_request(const tw_wire_call *call)
{
    return tw_wire_merge(tw_json("{anthropic_version:%s}", API_VERSION),
                         write_shared_members(call));
}

static bool recognises(const cJSON *body)
{
    return cJSON_IsArray(tw_json_get(body, "content"));
}

static void read_content(const cJSON *content, tw_buf *text)
{
    const cJSON *block;

    cJSON_ArrayForEach(block, content)
        if (tw_json_is(block, "type", "tool_use"))
            tw_wire_add_arguments(text, tw_json_get(block, "input"));
    if (text->size)
        return;
    cJSON_ArrayForEach(block, content)
        if (tw_json_is(block, "type", "text"))
            tw_buf_puts(text, tw_json_string(block, "text", NULL));
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *usage = tw_json_get(body, "usage");
    const char *stop = tw_json_string(body, "stop_reason", NULL);

    answer->has_usage = cJSON_IsObject(usage);
    answer->written_tokens = tw_wire_count(usage, "cache_creation_input_tokens");
    answer->usage.cached_tokens = tw_wire_count(usage, "cache_read_input_tokens");
    answer->usage.input_tokens =
        tw_wire_count(usage, "input_tokens") + answer->written_tokens + answer->usage.cached_tokens;
    answer->usage.output_tokens = tw_wire_count(usage, "output_tokens");

    if (tw_str_equal(stop, "refusal")) {
        const cJSON *details = tw_json_get(body, "stop_details");
        tw_wire_refuse(answer, tw_json_string(details, "category", NULL),
                       tw_json_string(details, "explanation", NULL));
    } else if (tw_str_equal(stop, "model_context_window_exceeded")) {
        answer->finish = TW_FINISH_OVERFLOW;
    } else if (!tw_str_equal(stop, "schema_enforcement_failed")) {
        read_content(tw_json_get(body, "content"), &answer->text);
        if (tw_str_equal(stop, "max_tokens") || tw_str_equal(stop, "pause_turn"))
            answer->finish = TW_FINISH_TRUNCATED;
    }
}

const tw_wire tw_wire_anthropic = {
    .version = "/v1",
    .path = "/messages",
    .extra_header = {"anthropic-version", API_VERSION},
    .formats = 1 << TW_FORMAT_TOOL,
    .never_sends = TW_SEND_TEMPERATURE, /* this version of the API refuses it for every model */
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
};

const tw_wire tw_wire_vertex_claude = {
    .version = "/v1",
    .path = "/publishers/anthropic/models/{model}:rawPredict",
    .formats = 1 << TW_FORMAT_TOOL,
    .never_sends = TW_SEND_TEMPERATURE,
    .write = write_vertex_request,
    .recognises = recognises,
    .read = read_reply,
};
