#include "llm/loose_json.h"
#include "llm/transport/fault.h"
#include "llm/wire/wire.h"
#include "tests/fuzz/fuzz.h"

FUZZ(json_repair)
{
    tw_buf repaired = {0};
    tw_loose_result result = tw_loose_json_read(in->text, &repaired);
    REQUIRE(result.end >= in->text && result.end <= in->text + strlen(in->text));
    cJSON *strict = fuzz_json(in->text), *loose = fuzz_json(tw_buf_text(&repaired));
    if (strict && loose && !result.expected)
        REQUIRE(strict->type == loose->type &&
                cJSON_GetArraySize(strict) == cJSON_GetArraySize(loose));
    cJSON_Delete(strict);
    cJSON_Delete(loose);
    tw_buf_clear(&repaired);
}

FUZZ(unwrap)
{
    cJSON *reply;
    if (!fuzz_ok(in, tw_llm_unwrap(in->op, in->text, &reply)))
        return;
    REQUIRE(cJSON_IsObject(reply));
    cJSON_Delete(reply);
}

static void read_with_each_wire(const cJSON *body)
{
    const tw_wire *wires[] = {&tw_wire_chat,   &tw_wire_responses, &tw_wire_anthropic,
                              &tw_wire_google, &tw_wire_ollama,    &tw_wire_browser_use,
                              &tw_wire_bedrock};
    for (size_t i = 0; body && i < TW_COUNT(wires); i++) {
        tw_wire_reply reply = {0};
        if (wires[i]->recognises(body))
            wires[i]->read(body, &reply);
        REQUIRE(reply.usage.input_tokens >= 0 && reply.usage.output_tokens >= 0);
        tw_buf_clear(&reply.text);
    }
}

/* A body, then a Retry-After value. */
FUZZ(provider_reply)
{
    static const int statuses[] = {200, 400, 429, 503};
    cJSON *body = fuzz_json(in->first);
    if (!body)
        fuzz_ok(in, tw_wire_fold_stream(in->op, in->first, &body));
    read_with_each_wire(body);
    tw_http_reply reply = {.headers =
                               tw_json("{%s:%s}", "retry-after", *in->second ? in->second : NULL)};
    tw_buf_puts(&reply.body, in->first);
    for (size_t i = 0; i < TW_COUNT(statuses); i++) {
        tw_fault fault = {0};
        reply.status = statuses[i];
        tw_fault_read(&reply, body, &fault);
        REQUIRE(reply.status == 200 || fault.kind != TW_FAULT_NONE);
        tw_fault_clear(&fault);
    }
    tw_http_reply_clear(&reply);
    cJSON_Delete(body);
}
