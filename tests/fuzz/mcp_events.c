/* The source is included to reach its parser without a connection. */
#include "agent/mcp/http.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

static bool finds_reply(const fuzz_input *in, size_t piece)
{
    cJSON *request = tw_json("{id:1}");
    event_reader reader = {.request = request};
    tw_buf body = {0};
    bool found = false;
    for (size_t at = 0; at < in->size && !found; at += piece) {
        tw_buf_add(&body, in->bytes + at, piece < in->size - at ? piece : in->size - at);
        found = has_reply(&reader, &body);
    }
    cJSON_Delete(reader.reply);
    cJSON_Delete(request);
    tw_buf_clear(&reader.data);
    tw_buf_clear(&body);
    return found;
}

FUZZ(mcp_events)
{
    REQUIRE(finds_reply(in, in->size) == finds_reply(in, 3));
}
