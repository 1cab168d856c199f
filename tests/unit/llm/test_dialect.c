#include "base/model_traits.h"
#include "llm/dialect.h"
#include "tests/support/scripted_server.h"

static void assert_written(tw_dialect dialect, const char *schema, bool strict,
                           const char *expected)
{
    tw_op *op = test_op();
    char *given = test_quoted(schema), *wanted = test_quoted(expected);
    cJSON *original = test_json(given), *written;
    bool is_strict;

    assert_ok(op, tw_dialect_write(op, dialect, original, &written, &is_strict));
    assert_json(written, wanted);
    assert_int_equal(is_strict, strict);
    cJSON_Delete(original);
    cJSON_Delete(written);
    free(given);
    free(wanted);
}

static void strict_mode_turns_optional_into_nullable(void **state)
{
    (void)state;
    assert_written(
        TW_DIALECT_STRICT,
        "{`type`:`object`,`required`:[`format`],`definitions`:{`K`:{`const`:`k`}},`properties`:{"
        "`format`:{`type`:`string`,`pattern`:`^a`,`title`:`F`},`n`:{`type`:`integer`,`default`:1},"
        "`k`:{`allOf`:[{`$ref`:`#/definitions/K`}],`description`:`d`},"
        "`u`:{`oneOf`:[{`type`:`string`},{`$ref`:`#`}]}}}",
        true,
        "{`type`:`object`,`required`:[`format`,`n`,`k`,`u`],`additionalProperties`:false,"
        "`$defs`:{`K`:{`enum`:[`k`],`type`:`string`}},`properties`:{"
        "`format`:{`type`:`string`,`description`:`(pattern: \\`^a\\`)`},"
        "`n`:{`type`:[`integer`,`null`]},`k`:{`anyOf`:[{`$ref`:`#/$defs/K`},{`type`:`null`}]},"
        "`u`:{`anyOf`:[{`type`:`string`},{`$ref`:`#`},{`type`:`null`}]}}}");
}

static void what_strict_mode_cannot_express_is_sent_whole_and_not_strict(void **state)
{
    static const char *const parts[] = {
        "{`type`:`object`}",
        "{`type`:`object`,`additionalProperties`:{`type`:`number`}}",
        "{}",
        "true",
        "{`type`:`array`,`prefixItems`:[{`type`:`string`}]}",
        "{`$ref`:`#/properties/y`}"};

    (void)state;
    for (size_t i = 0; i < TW_COUNT(parts); i++) {
        char *schema = tw_format("{`type`:`object`,`properties`:{`x`:%s}}", parts[i]);
        assert_written(TW_DIALECT_STRICT, schema, false, schema);
        free(schema);
    }
}

static void gemini_and_grammars_keep_maps_and_optional_properties(void **state)
{
    (void)state;
    for (tw_dialect dialect = TW_DIALECT_GEMINI; dialect <= TW_DIALECT_GRAMMAR; dialect++)
        assert_written(dialect,
                       "{`$schema`:`x`,`type`:`object`,`properties`:{`r`:{`$ref`:`#`,`default`:1}},"
                       "`additionalProperties`:{`type`:`string`,`maxLength`:9000}}",
                       false,
                       "{`type`:`object`,`properties`:{`r`:{`$ref`:`#`}},`additionalProperties`:"
                       "{`type`:`string`,`description`:`(maxLength: 9000)`}}");
}

static void traits_ignore_letter_case_and_gateway_prefixes(void **state)
{
    (void)state;
    assert_true(tw_model_traits_of("gateway/anthropic/Claude-Haiku-4.5").long_flash_prompt);
    assert_true(tw_model_traits_of("us.anthropic.claude-opus-4-6-v1:0").long_flash_prompt);
    assert_true(tw_model_traits_of("models/gemini-3.8-flash").long_flash_prompt);
    assert_false(tw_model_traits_of("claude-sonnet-4-5").long_flash_prompt);
    assert_true(tw_model_traits_of("proxy/Browser-Use/bu-30b").browser_use_tuned);
    assert_false(tw_model_traits_of("bu-2-0").browser_use_tuned);
    assert_int_equal(tw_model_traits_of("anthropic/Claude-Sonnet-5.5").image_width, 1400);
    assert_false(tw_model_traits_of("DeepSeek-V4-Pro").takes_images);
    assert_true(tw_model_traits_of("llama3.2-vision:11b").takes_images);
    assert_false(tw_model_traits_of("openai/o3").takes_temperature);
    assert_true(tw_model_traits_of("yolo3").takes_temperature);
    assert_int_equal(tw_model_traits_of(NULL).context_tokens, 128000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strict_mode_turns_optional_into_nullable),
        cmocka_unit_test(what_strict_mode_cannot_express_is_sent_whole_and_not_strict),
        cmocka_unit_test(gemini_and_grammars_keep_maps_and_optional_properties),
        cmocka_unit_test(traits_ignore_letter_case_and_gateway_prefixes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
