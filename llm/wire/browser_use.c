/* The first gateway of browser-use. Its current one speaks Responses. */
#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_request(const tw_wire_call *call)
{
    return tw_json("{model:%s, fast:false, request_type:%s, anonymized_telemetry:false,"
                   " output_format:%j, messages:%o}",
                   call->model, tw_str_equal(call->purpose, "judge") ? "judge" : "browser_agent",
                   call->format == TW_FORMAT_SCHEMA ? call->schema : NULL,
                   tw_wire_chat_messages(call));
}

static bool recognises(const cJSON *body)
{
    return tw_json_get(body, "completion") != NULL;
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    const cJSON *usage = tw_json_get(body, "usage");

    answer->has_usage = cJSON_IsObject(usage);
    answer->usage.input_tokens = tw_wire_count(usage, "prompt_tokens");
    answer->usage.cached_tokens = tw_wire_count(usage, "prompt_cached_tokens");
    answer->usage.output_tokens = tw_wire_count(usage, "completion_tokens");
    tw_wire_add_arguments(&answer->text, tw_json_get(body, "completion"));
}

const tw_wire tw_wire_browser_use = {
    .version = "/v1",
    .path = "/chat/completions",
    .formats = 1 << TW_FORMAT_SCHEMA,
    .never_sends = TW_SEND_TEMPERATURE | TW_SEND_EFFORT,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
};
