/* Ollama's own chat API, which unlike its OpenAI-compatible one can set the window. */
#include "base/text/str.h"
#include "llm/wire/wire.h"

static cJSON *write_messages(const tw_wire_call *call)
{
    cJSON *user = tw_json("{role:'user', content:%o}", tw_wire_text(call));

    if (call->sends & TW_SEND_IMAGES) {
        cJSON *images = cJSON_CreateArray();
        for (size_t i = 0; i < call->part_count; i++)
            if (call->parts[i].image)
                images = tw_wire_append(images, tw_wire_image(&call->parts[i], false));
        user = tw_wire_merge(user, tw_json("{images:%o}", images));
    }
    return call->system ? tw_json("[{role:'system', content:%s}, %o]", call->system, user)
                        : tw_json("[%o]", user);
}

static cJSON *write_effort(const tw_wire_call *call)
{
    if (!tw_wire_thinks(call))
        return tw_json("{think:false}");
    if (tw_str_equal(call->effort, "minimal") || tw_str_equal(call->effort, "low"))
        return tw_json("{think:'low'}");
    return tw_json("{think:%s}", tw_str_equal(call->effort, "medium") ? "medium" : "high");
}

static cJSON *write_request(const tw_wire_call *call)
{
    cJSON *options = tw_json("{num_ctx:%d}", call->context_tokens);

    if (call->sends & TW_SEND_TEMPERATURE)
        options = tw_wire_merge(options, tw_json("{temperature:%f}", call->temperature));
    /* Left to itself, it cuts what does not fit the window and says nothing. */
    cJSON *body = tw_json("{model:%s, stream:false, truncate:false, shift:false, options:%o}",
                          call->model, options);
    if (call->format == TW_FORMAT_SCHEMA)
        body = tw_wire_merge(body, tw_json("{format:%j}", call->schema));
    else if (call->format == TW_FORMAT_JSON)
        body = tw_wire_merge(body, tw_json("{format:'json'}"));
    if (call->effort)
        body = tw_wire_merge(body, write_effort(call));
    return tw_wire_merge(body, tw_json("{messages:%o}", write_messages(call)));
}

static bool recognises(const cJSON *body)
{
    return cJSON_IsObject(tw_json_get(body, "message"));
}

static void read_reply(const cJSON *body, tw_wire_reply *answer)
{
    answer->has_usage = tw_json_get(body, "eval_count") != NULL;
    answer->usage.input_tokens = tw_wire_count(body, "prompt_eval_count");
    answer->usage.output_tokens = tw_wire_count(body, "eval_count");
    tw_buf_puts(&answer->text, tw_json_string(tw_json_get(body, "message"), "content", NULL));
    if (tw_json_is(body, "done_reason", "length") || !tw_json_bool(body, "done", true))
        answer->finish = TW_FINISH_TRUNCATED;
}

static cJSON *write_embed(const char *model, const char *text)
{
    return tw_json("{model:%s, input:%s}", model, text);
}

const tw_wire tw_wire_ollama = {
    .version = "/api",
    .path = "/chat",
    .formats = 1 << TW_FORMAT_SCHEMA | 1 << TW_FORMAT_JSON,
    .write = write_request,
    .recognises = recognises,
    .read = read_reply,
    .embed_path = "/embed",
    .write_embed = write_embed,
    .vector_at = "embeddings.0",
};
