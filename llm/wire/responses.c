/* OpenAI's Responses API. */
#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_part(const tw_wire_call *call, const tw_llm_part *part, bool marked)
{
    cJSON *written = part->image ? tw_json("{type:'input_image', image_url:%o, detail:'auto'}",
                                           tw_wire_image(part, true))
                                 : tw_json("{type:'input_text', text:%s}", part->text);

    (void)call;
    if (marked)
        written = tw_wire_merge(written, tw_json("{prompt_cache_breakpoint:{mode:'explicit'}}"));
    return written;
}

static cJSON *write_format(const tw_wire_call *call)
{
    switch (call->format) {
    case TW_FORMAT_SCHEMA:
        return tw_json("{text:{format:{type:'json_schema', name:%s, strict:%b, schema:%j}}}",
                       TW_OUTPUT_TOOL, call->strict, call->schema);
    case TW_FORMAT_TOOL:
        return tw_json(
            "{tools:[{type:'function', name:%s, description:%s, parameters:%j, strict:false}],"
            " tool_choice:%s}",
            TW_OUTPUT_TOOL, TW_OUTPUT_TOOL_HELP, call->schema,
            call->sends & TW_SEND_FORCED_TOOL ? "required" : "auto");
    case TW_FORMAT_JSON:
        return tw_json("{text:{format:{type:'json_object'}}}");
    default:
        return cJSON_CreateObject();
    }
}

static cJSON *write_request(const tw_wire_call *call)
{
    cJSON *body =
        tw_wire_merge(tw_json("{model:%s, store:false}", call->model), write_format(call));

    if (call->sends & TW_SEND_TEMPERATURE)
        body = tw_wire_merge(body, tw_json("{temperature:%f}", call->temperature));
    if (call->effort)
        body = tw_wire_merge(body, tw_json("{reasoning:{effort:%s}}", call->effort));
    body = tw_wire_merge(body, tw_wire_cache_options(call));
    return tw_wire_merge(body, tw_json("{instructions:%s, input:[{role:'user', content:%o}]}",
                                       call->system, tw_wire_parts(call, write_part)));
}

static bool recognises(const cJSON *body)
{
    return cJSON_IsArray(tw_json_get(body, "output"));
}

/* Appends the messages' parts of one type. */
static void read_parts(const cJSON *output, const char *type, const char *key, tw_buf *text)
{
    const cJSON *item, *part;

    cJSON_ArrayForEach(item, output) {
        const cJSON *content = tw_json_get(item, "content");
        cJSON_ArrayForEach(part, content)
            if (tw_json_is(part, "type", type))
                tw_buf_puts(text, tw_json_string(part, key, NULL));
    }
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *usage = tw_json_get(body, "usage");
    const cJSON *output = tw_json_get(body, "output"), *item;

    answer->has_usage = cJSON_IsObject(usage);
    answer->usage.input_tokens = tw_wire_count(usage, "input_tokens");
    answer->usage.cached_tokens = tw_wire_count(usage, "input_tokens_details.cached_tokens");
    answer->usage.output_tokens = tw_wire_count(usage, "output_tokens");
    answer->written_tokens = tw_wire_count(usage, "input_tokens_details.cache_write_tokens");
    /* The browser-use gateway gives its charge as a decimal string. */
    answer->has_cost =
        tw_str_number(tw_json_string(tw_json_get(body, "browser_use"), "charge_usd", ""),
                      &answer->usage.cost) &&
        answer->usage.cost >= 0;

    read_parts(output, "refusal", "refusal", &answer->text);
    if (!answer->text.size &&
        tw_json_is(tw_json_get(body, "incomplete_details"), "reason", "content_filter"))
        tw_buf_puts(&answer->text, "content_filter");
    if (answer->text.size) {
        answer->finish = TW_FINISH_REFUSED;
        return;
    }
    cJSON_ArrayForEach(item, output)
        if (tw_json_is(item, "type", "function_call"))
            tw_wire_add_arguments(&answer->text, tw_json_get(item, "arguments"));
    if (!answer->text.size)
        read_parts(output, "output_text", "text", &answer->text);
    if (tw_json_string(body, "status", NULL) && !tw_json_is(body, "status", "completed"))
        answer->finish = TW_FINISH_TRUNCATED;
}

const tw_wire tw_wire_responses = {
    .path = "/responses",
    .formats = 1 << TW_FORMAT_SCHEMA | 1 << TW_FORMAT_TOOL | 1 << TW_FORMAT_JSON,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
};
