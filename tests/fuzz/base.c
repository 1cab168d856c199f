#include "base/text/charset.h"
#include "base/text/encoding.h"
#include "base/text/utf8.h"
#include "base/url.h"
#include "base/yaml.h"
#include "tests/fuzz/fuzz.h"

static void require_writable(const cJSON *value)
{
    char *text = tw_json_print(value);
    REQUIRE(text && tw_utf8_valid(text, strlen(text)));
    cJSON *again = fuzz_json(text);
    REQUIRE(again);
    cJSON_Delete(again);
    free(text);
}

FUZZ(json)
{
    cJSON *value;
    if (!fuzz_ok(in, tw_json_parse(in->op, in->bytes, in->size, &value)))
        return;
    require_writable(value);
    cJSON_Delete(value);
}

FUZZ(yaml)
{
    for (unsigned flags = 0; flags <= TW_YAML_TEXT_SCALARS; flags++) {
        cJSON *value;
        if (!fuzz_ok(in, tw_yaml_parse(in->op, "input", in->text, flags, &value)))
            continue;
        require_writable(value);
        cJSON_Delete(value);
    }
}

FUZZ(text)
{
    tw_buf decoded = {0}, printable = {0}, encoded = {0}, bytes = {0};
    tw_buf_add(&bytes, in->bytes, in->size);
    if (!tw_text_decode(in->op, &bytes, "file", NULL, &decoded))
        REQUIRE(tw_utf8_valid(tw_buf_text(&decoded), decoded.size));
    tw_utf8_printable(&printable, in->text);
    REQUIRE(!strchr(tw_buf_text(&printable), '\x1b'));
    tw_base64_decode(&bytes, in->text);
    tw_buf_clear(&bytes);
    tw_base64_encode(&encoded, in->bytes, in->size);
    REQUIRE(tw_base64_decode(&bytes, tw_buf_text(&encoded)));
    REQUIRE(bytes.size == in->size && memcmp(tw_buf_text(&bytes), in->bytes, in->size) == 0);
    tw_buf_clear(&decoded);
    tw_buf_clear(&printable);
    tw_buf_clear(&encoded);
    tw_buf_clear(&bytes);
}

/* An address, then a domain pattern or a reference. */
FUZZ(url)
{
    tw_origin origin, again;
    tw_domain domain;
    tw_buf written = {0};
    char *resolved;
    bool is_pattern = fuzz_ok(in, tw_domain_parse(in->op, in->second, &domain));
    if (tw_url_origin(in->first, &origin) && origin.host[0]) {
        tw_origin_write(&written, &origin);
        if (tw_url_origin(written.data, &again) && tw_origin_is_loopback(&origin))
            REQUIRE(tw_origin_is_loopback(&again));
        if (is_pattern && domain.origin.host[0] && tw_domain_matches(&domain, &origin))
            REQUIRE(strstr(origin.host, domain.origin.host));
    }
    tw_url_complete(&written, in->first);
    tw_buf_clear(&written);
    if (fuzz_ok(in, tw_url_resolve(in->op, in->first, in->second, &resolved)))
        free(resolved);
}
