#include "base/system/process.h"
#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/format/format.h"
#include "tests/fuzz/fuzz.h"
#include "tools/guards/secrets.h"
#include "tools/schema/schema.h"

static tw_session *plain_session(tw_op *op)
{
    static tw_session *session;
    if (!session) {
        tw_config *config = tw_config_new();
        REQUIRE(config && !tw_session_new(op, &(tw_session_options){.config = config}, &session));
        tw_config_free(config);
    }
    return session;
}

/* A schema, then a value. */
FUZZ(schema)
{
    cJSON *schema = fuzz_json(in->first), *value = fuzz_json(in->second);
    cJSON *defs = tw_json("{}"), *hoisted = NULL, *mended = NULL;
    if (schema && value && fuzz_ok(in, tw_schema_check(in->op, schema))) {
        fuzz_ok(in, tw_schema_validate(in->op, schema, "data", value));
        fuzz_ok(in, tw_schema_mend(in->op, schema, "data", value, &mended));
        fuzz_ok(in, tw_schema_hoist(in->op, schema, "data", defs, &hoisted));
    }
    cJSON *made[] = {schema, value, defs, hoisted, mended};
    for (size_t i = 0; i < TW_COUNT(made); i++)
        cJSON_Delete(made[i]);
}

FUZZ(actions)
{
    cJSON *actions = fuzz_json(in->text), *calls;
    const tw_registry *registry = tw_session_registry(plain_session(in->op));
    if (actions && fuzz_ok(in, tw_registry_parse(in->op, registry, actions, NULL, &calls))) {
        const cJSON *call;
        cJSON_ArrayForEach(call, calls)
            REQUIRE(tw_registry_find(registry, tw_json_string(call, "name", "")));
        cJSON_Delete(calls);
    }
    cJSON_Delete(actions);
}

/* Takes the place of tw_process_run(), since a command that the fuzzer made up must never run. */
tw_status run_nothing(tw_op *op, const tw_process_options *options, size_t max_size, tw_buf *output,
                      tw_buf *errors, int *exit_code) __asm__("__wrap_tw_process_run");

tw_status run_nothing(tw_op *op, const tw_process_options *options, size_t max_size, tw_buf *output,
                      tw_buf *errors, int *exit_code)
{
    (void)op, (void)max_size, (void)errors;
    tw_buf_puts(output, options->argv[0]);
    *exit_code = 0;
    return TW_OK;
}

static void load_secrets(const fuzz_input *in, const char *name)
{
    tw_secrets secrets = {0};
    tw_buf text = {0};
    tw_config *config = tw_config_new();
    REQUIRE(config && !tw_config_set(config, "secrets", fuzz_file(in, name)));
    tw_decoding how = {0};
    tw_status rc = tw_secrets_load(in->op, &secrets, config, &how);
    tw_buf_clear(&how.warnings);
    if (fuzz_ok(in, rc)) {
        tw_secrets_describe(&secrets, &text);
        fuzz_ok(in,
                tw_secrets_fill(in->op, &secrets, "<secret>a</secret>", "https://a.test", &text));
        fuzz_ok(in, tw_secrets_fill(in->op, &secrets, in->text, "https://a.test", &text));
    }
    tw_buf_clear(&text);
    tw_secrets_clear(&secrets);
    tw_config_free(config);
}

FUZZ(secrets_file)
{
    load_secrets(in, "secrets.json");
    load_secrets(in, "secrets.yaml");
}

/* A value, then a text. The value is also put at the end of the text. */
FUZZ(masking)
{
    enum { ALWAYS_MASKED_SIZE = 4 };
    static const char placeholder[] = "\xff"; /* which is not in any valid text */
    tw_mask mask = {NULL};
    tw_buf masked = {0};
    char *text = tw_format("%s %s", in->second, in->first);
    REQUIRE(text && !tw_mask_add(in->op, &mask, in->first, placeholder));
    bool changed = tw_mask_filter(&mask, text, &masked);
    const char *value = tw_str_trim(text + strlen(in->second));
    /* "[1234]<" is an element's index, and stays. */
    if (strlen(value) >= ALWAYS_MASKED_SIZE && !strstr(in->text, "]<"))
        REQUIRE(changed && !strstr(tw_buf_text(&masked), value));
    tw_buf_clear(&masked);
    tw_mask_clear(&mask);
    free(text);
}

FUZZ(flow)
{
    tw_flow *flow;
    tw_buf written = {0};
    const tw_registry *registry = tw_session_registry(plain_session(in->op));
    /* The root keeps includes inside the current folder. It also forbids some keys, so the text is
     * checked once more as the user's own. */
    if (fuzz_ok(in, tw_flow_load(in->op, plain_session(in->op), fuzz_file(in, "flow.yaml"), ".",
                                 &flow)))
        tw_flow_free(flow);
    cJSON *root, *again;
    if (!fuzz_ok(in, tw_yaml_parse(in->op, "flow", in->text, TW_YAML_TEXT_SCALARS, &root)))
        return;
    if (fuzz_ok(in, tw_flow_check(in->op, registry, "flow", root, true))) {
        REQUIRE(!tw_flow_write(in->op, root, &written));
        REQUIRE(!tw_yaml_parse(in->op, "flow", written.data, TW_YAML_TEXT_SCALARS, &again));
        cJSON_Delete(again);
    }
    tw_buf_clear(&written);
    cJSON_Delete(root);
}
