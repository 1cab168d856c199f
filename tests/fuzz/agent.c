#include "agent/checks/facts.h"
#include "agent/mcp/client.h"
#include "agent/skills/header.h"
#include "prompts/template.h"
#include "tests/fuzz/fuzz.h"

FUZZ(skill_header)
{
    cJSON *header;
    if (!fuzz_ok(in, tw_skill_header_parse(in->op, in->text, "folder", &header)))
        return;
    REQUIRE(*tw_json_string(header, "name", "") && *tw_json_string(header, "description", ""));
    cJSON_Delete(header);
}

static void add_key(void *keys, uint64_t key)
{
    tw_buf_add(keys, &key, sizeof key);
}

static bool knows_key(void *keys, uint64_t key)
{
    return memmem(tw_buf_text(keys), ((tw_buf *)keys)->size, &key, sizeof key) != NULL;
}

static void hear_claim(void *keys, const char *claim, size_t size, bool is_url)
{
    (void)keys, (void)is_url;
    REQUIRE(size && !memchr(claim, '\0', size));
}

/* A page, then an answer. */
FUZZ(grounding)
{
    tw_buf keys = {0};
    REQUIRE(tw_facts_read(in->first, "https://a.test/b/", &(tw_fact_sink){add_key, &keys}));
    REQUIRE(tw_facts_check(in->second, &(tw_fact_judge){knows_key, hear_claim, &keys}));
    tw_buf_clear(&keys);
}

FUZZ(template)
{
    cJSON *scope = tw_json("{click:true, value:%s, empty:''}", in->second);
    tw_buf rendered = {0};
    tw_template_render(&rendered, in->first, scope);
    REQUIRE(!rendered.failed);
    tw_buf_clear(&rendered);
    cJSON_Delete(scope);
}

FUZZ(mcp_servers)
{
    cJSON *servers, *server;
    if (!fuzz_ok(in, tw_mcp_read_servers(in->op, fuzz_file(in, "servers.json"), &servers)))
        return;
    cJSON_ArrayForEach(server, servers)
        REQUIRE(tw_json_string(server, "command", NULL) || tw_json_string(server, "url", NULL));
    cJSON_Delete(servers);
}
