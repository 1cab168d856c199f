#include "browser/network/cookies.h"
/* The source is included to reach its parser without a gate that would relay anything. */
#include "browser/network/gate.c" // NOLINT(bugprone-suspicious-include)
#include "tests/fuzz/fuzz.h"

FUZZ(proxy_request)
{
    static tw_gate gate = {.stop = {-1, -1}};
    static relay link = {.gate = &gate};
    tw_origin origin;
    int ends[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
    REQUIRE(send(ends[0], in->bytes, in->size, 0) >= 0 && !shutdown(ends[0], SHUT_WR));
    link.browser = ends[1];
    if (read_request(&link, &origin))
        REQUIRE(origin.host[0] && origin.port >= 0 && origin.port <= UINT16_MAX);
    close(ends[0]);
    close(ends[1]);
}

FUZZ(storage_state)
{
    cJSON *state, *cookies;
    if (!fuzz_ok(in, tw_storage_state_parse(in->op, in->text, &state)))
        return;
    if (fuzz_ok(in, tw_cookies_to_cdp(in->op, tw_json_get(state, "cookies"), &cookies))) {
        cJSON *back = tw_cookies_from_cdp(cookies);
        REQUIRE(back);
        cJSON_Delete(back);
        cJSON_Delete(cookies);
    }
    cJSON_Delete(state);
}
