/* OpenAI's Chat Completions, which most other servers speak too. */
#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_part(const tw_wire_call *call, const tw_llm_part *part, bool marked)
{
    cJSON *written =
        part->image ? tw_json("{type:'image_url', image_url:{url:%o}}", tw_wire_image(part, true))
                    : tw_json("{type:'text', text:%s}", part->text);

    if (!marked)
        return written;
    return tw_wire_merge(written, call->traits.is_claude
                                      ? tw_json("{cache_control:{type:'ephemeral'}}")
                                      : tw_json("{prompt_cache_breakpoint:{mode:'explicit'}}"));
}

/* Content is a plain string wherever it can be, since some servers take nothing else. */
cJSON *tw_wire_chat_messages(const tw_wire_call *call)
{
    cJSON *messages = cJSON_CreateArray();

    if (call->system) {
        tw_llm_part part = {.text = call->system};
        cJSON *content = call->sends & TW_SEND_CACHE_MARKS
                             ? tw_json("[%o]", write_part(call, &part, true))
                             : tw_json("%s", call->system);
        messages = tw_wire_append(messages, tw_json("{role:'system', content:%o}", content));
    }
    cJSON *content = call->sends & (TW_SEND_IMAGES | TW_SEND_CACHE_MARKS)
                         ? tw_wire_parts(call, write_part)
                         : tw_wire_text(call);
    return tw_wire_append(messages, tw_json("{role:'user', content:%o}", content));
}

static cJSON *write_format(const tw_wire_call *call)
{
    switch (call->format) {
    case TW_FORMAT_SCHEMA:
        return tw_json(
            "{response_format:{type:'json_schema', json_schema:{name:%s, strict:%b, schema:%j}}}",
            TW_OUTPUT_TOOL, call->strict, call->schema);
    case TW_FORMAT_TOOL:
        return tw_json(
            "{tools:[{type:'function', function:{name:%s, description:%s, parameters:%j}}],"
            " tool_choice:%o}",
            TW_OUTPUT_TOOL, TW_OUTPUT_TOOL_HELP, call->schema,
            call->sends & TW_SEND_FORCED_TOOL
                ? tw_json("{type:'function', function:{name:%s}}", TW_OUTPUT_TOOL)
                : tw_json("'auto'"));
    case TW_FORMAT_JSON:
        return tw_json("{response_format:{type:'json_object'}}");
    default:
        return cJSON_CreateObject();
    }
}

static cJSON *write_effort(const tw_wire_call *call)
{
    bool thinks = tw_wire_thinks(call);

    switch (call->provider->effort_style) {
    case TW_EFFORT_OBJECT:
        return tw_json("{reasoning:{effort:%s}}", call->effort);
    case TW_EFFORT_SWITCH:
        return tw_json("{thinking:{type:%s}, reasoning_effort:%s}", thinks ? "enabled" : "disabled",
                       thinks ? call->effort : NULL);
    case TW_EFFORT_FLAG:
        return tw_json("{enable_thinking:%b}", thinks);
    default:
        return tw_json("{reasoning_effort:%s}", call->effort);
    }
}

static cJSON *write_request(const tw_wire_call *call)
{
    cJSON *body = tw_wire_merge(tw_json("{model:%s}", call->model), write_format(call));

    if (call->sends & TW_SEND_TEMPERATURE)
        body = tw_wire_merge(body, tw_json("{temperature:%f}", call->temperature));
    if (call->effort)
        body = tw_wire_merge(body, write_effort(call));
    body = tw_wire_merge(body, tw_wire_cache_options(call));
    return tw_wire_merge(body, tw_json("{messages:%o}", tw_wire_chat_messages(call)));
}

static bool recognises(const cJSON *body)
{
    return cJSON_IsArray(tw_json_get(body, "choices"));
}

static void read_message(const cJSON *message, tw_buf *text)
{
    const cJSON *calls = tw_json_get(message, "tool_calls");
    const cJSON *content = tw_json_get(message, "content"), *item;

    cJSON_ArrayForEach(item, calls)
        tw_wire_add_arguments(text, tw_json_at(item, "function.arguments"));
    if (text->size)
        return;
    if (!cJSON_IsArray(content))
        tw_wire_add_arguments(text, content);
    else
        cJSON_ArrayForEach(item, content)
            if (tw_json_is(item, "type", "text"))
                tw_buf_puts(text, tw_json_string(item, "text", NULL));
}

static void read_usage(const cJSON *usage, tw_wire_reply *answer)
{
    int64_t cached = tw_wire_count(usage, "prompt_tokens_details.cached_tokens");

    answer->has_usage = cJSON_IsObject(usage);
    answer->usage.input_tokens = tw_wire_count(usage, "prompt_tokens");
    answer->usage.cached_tokens = cached ? cached : tw_wire_count(usage, "prompt_cache_hit_tokens");
    answer->usage.output_tokens = tw_wire_count(usage, "completion_tokens");
    /* Some servers count reasoning only in the total, and bill it all the same. */
    int64_t beyond_input = tw_wire_count(usage, "total_tokens") - answer->usage.input_tokens;
    if (answer->usage.input_tokens && beyond_input > answer->usage.output_tokens)
        answer->usage.output_tokens = beyond_input;
    answer->written_tokens = tw_wire_count(usage, "prompt_tokens_details.cache_write_tokens");
    answer->usage.cost = tw_json_number(usage, "cost", -1);
    answer->has_cost = answer->usage.cost >= 0;
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *choice = tw_json_at(body, "choices.0");
    const cJSON *message = tw_json_get(choice, "message");
    const char *refusal = tw_json_string(message, "refusal", NULL);

    read_usage(tw_json_get(body, "usage"), answer);
    if (!tw_str_blank(refusal) || tw_json_is(choice, "finish_reason", "content_filter")) {
        /* A gateway may pass on the upstream vendor's own word for it. */
        const char *category =
            tw_json_is(choice, "finish_reason", "content_filter")
                ? tw_json_string(choice, "native_finish_reason", "content_filter")
                : "refusal";
        tw_wire_refuse(answer, category, refusal);
        return;
    }
    read_message(message, &answer->text);
    if (tw_json_is(choice, "finish_reason", "length") ||
        tw_json_is(choice, "finish_reason", "error") ||
        tw_json_is(choice, "finish_reason", "insufficient_system_resource"))
        answer->finish = TW_FINISH_TRUNCATED;
}

static cJSON *write_embed(const char *model, const char *text)
{
    return tw_json("{model:%s, input:%s, encoding_format:'float'}", model, text);
}

const tw_wire tw_wire_chat = {
    .path = "/chat/completions",
    .formats = 1 << TW_FORMAT_SCHEMA | 1 << TW_FORMAT_TOOL | 1 << TW_FORMAT_JSON,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
    .embed_path = "/embeddings",
    .write_embed = write_embed,
    .vector_at = "data.0.embedding",
};
