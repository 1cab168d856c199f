#include <time.h>

#include "base/text/utf8.h"
#include "prompts/prompts.h"
#include "tests/support/testing.h"

static const tw_prompt_section added[] = {
    {TW_SLOT_CALLER, "hook", "a hook", "from-the-caller"},
    {TW_SLOT_MEMORY, "remembered", "--memory", "from-memory", .cut_chars = 7},
    {TW_SLOT_CONTEXT, "SOUL.md", "me/SOUL.md", "from-context"},
    {TW_SLOT_CONTEXT, "USER.md", "me/USER.md", " \n"},
    {TW_SLOT_SKILLS, "skills", "--skills", "from-skills"},
    {TW_SLOT_TOOLS, "questions", "--clarify", "from-tools"},
};

/* Frees config. */
static tw_status build(tw_op *op, tw_config *config, const char *provider, const char *model,
                       tw_prompt *out)
{
    cJSON *actions = test_json("[{\"name\":\"done\"}]");
    tw_prompt_inputs inputs = {
        config, provider,       model, "the-action-list\n", actions, "the-output-format",
        added,  TW_COUNT(added)};
    tw_status rc = tw_prompt_build(op, &inputs, out);
    cJSON_Delete(actions);
    tw_config_free(config);
    return rc;
}

static tw_prompt prompt_for(tw_config *config)
{
    tw_op *op = test_op();
    tw_prompt prompt;
    assert_ok(op, build(op, config, "openai", "any", &prompt));
    return prompt;
}

static void the_first_rule_that_matches_picks_the_prompt(void **state)
{
    (void)state;
    static const struct {
        const char *option, *value, *provider, *model, *variant, *mode;
    } cases[] = {
        {NULL, NULL, NULL, NULL, "system_prompt", "thinking"},
        {NULL, NULL, "anthropic", "claude-haiku-4-5", "system_prompt", "thinking"},
        {"no-thinking", "true", "openai", "gpt-5.5", "system_prompt_no_thinking", "no-thinking"},
        {"flash", "true", "openai", "gpt-5.5", "system_prompt_flash", "flash"},
        {"flash", "true", "anthropic", "claude-sonnet-5", "system_prompt_flash_anthropic", "flash"},
        {"flash", "true", "openrouter", "claude-sonnet-5", "system_prompt_flash", "flash"},
        {"flash", "true", "anthropic", "claude-opus-4-5", "system_prompt_anthropic_flash", "flash"},
        {"flash", "true", "openai", "x/Claude-HAIKU-4.5", "system_prompt_anthropic_flash", "flash"},
        {"flash", "true", "google", "gemini-3.8-flash", "system_prompt_anthropic_flash", "flash"},
        {NULL, NULL, "openai", "x/Browser-Use/bu", "system_prompt_browser_use", "thinking"},
        {"no-thinking", "true", "vllm", "browser-use/bu", "system_prompt_browser_use_no_thinking",
         "no-thinking"},
        {NULL, NULL, "browser-use", "browser-use/bu", "system_prompt_browser_use_flash", "flash"},
        {NULL, NULL, "browser-use", "bu-2-0", "system_prompt_flash", "flash"},
        {"prompt", "system_prompt_flash", "openai", "browser-use/bu", "system_prompt_flash",
         "flash"},
        {"prompt", "_no_thinking", NULL, NULL, "system_prompt_no_thinking", "no-thinking"},
        {"prompt", "Browser_Use", NULL, NULL, "system_prompt_browser_use", "thinking"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        tw_prompt prompt;
        assert_ok(op, build(op, test_config(cases[i].option, cases[i].value, NULL),
                            cases[i].provider, cases[i].model, &prompt));
        assert_string_equal(tw_json_string(prompt.report, "variant", ""), cases[i].variant);
        assert_string_equal(tw_json_string(prompt.report, "mode", ""), cases[i].mode);
        tw_prompt_clear(&prompt);
    }
}

static void a_bad_name_or_file_is_a_usage_error_that_says_what_to_do(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"prompt", "flashy", "system_prompt_flash"},
        {"system-file", "no-such-prompt.md", "no-such-prompt.md"},
        {"system-file", test_file("blank.md", "\n"), "is empty"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        tw_prompt prompt;
        assert_status(op,
                      build(op, test_config(cases[i][0], cases[i][1], NULL), NULL, NULL, &prompt),
                      TW_EUSAGE);
        assert_contains(tw_op_message(op), cases[i][2]);
    }
}

static void stable_parts_come_first_and_the_report_accounts_for_every_character(void **state)
{
    (void)state;
    static const char *const order[] = {
        "the-output-format", "the-action-list", "from-tools", "from-skills", "from-context",
        "from-memory",       "from-the-caller", "{{é}} @x",   "Today is ",   "Time zone: "};
    tw_prompt prompt = prompt_for(test_config("extend-system", "{{é}} @x", NULL));
    const char *at = prompt.text;
    for (size_t i = 0; i < TW_COUNT(order); i++)
        assert_non_null(at = strstr(at, order[i]));

    const cJSON *section;
    int chars = 0, cut = 0;
    cJSON_ArrayForEach(section, tw_json_get(prompt.report, "sections")) {
        assert_false(tw_json_is(section, "name", "USER.md"));
        chars += tw_json_int(section, "chars", 0);
        cut += tw_json_int(section, "cut_chars", 0);
    }
    assert_int_equal(chars, tw_utf8_length(prompt.text));
    assert_int_equal(chars, tw_json_int(prompt.report, "chars", 0));
    assert_int_equal(cut, 7);
    tw_prompt_clear(&prompt);
}

static void a_minimal_prompt_keeps_tools_workspace_and_runtime(void **state)
{
    (void)state;
    tw_prompt prompt = prompt_for(test_config("prompt-mode", "minimal", NULL));
    assert_contains(prompt.text, "the-action-list");
    assert_contains(prompt.text, "from-tools");
    assert_contains(prompt.text, "workspace");
    assert_contains(prompt.text, "Today is");
    assert_lacks(prompt.text, "from-skills");
    assert_lacks(prompt.text, "from-context");
    assert_lacks(prompt.text, "from-memory");
    assert_true(tw_json_contains(tw_json_get(prompt.report, "switched_off"), "SOUL.md"));
    assert_true(tw_json_contains(tw_json_get(prompt.report, "switched_off"), "browser_rules"));
    tw_prompt_clear(&prompt);
}

static void with_no_prompt_only_the_contract_and_the_callers_text_remain(void **state)
{
    (void)state;
    tw_prompt prompt = prompt_for(test_config("prompt-mode", "none", NULL));
    assert_contains(prompt.text, "the-output-format");
    assert_contains(prompt.text, "from-the-caller");
    assert_lacks(prompt.text, "the-action-list");
    assert_lacks(prompt.text, "from-tools");
    assert_lacks(prompt.text, "Today is");
    tw_prompt_clear(&prompt);
}

static void a_system_file_replaces_all_that_is_built_in_and_is_plain_text(void **state)
{
    (void)state;
    const char *path = test_file("mine.md", "\xEF\xBB\xBFMine {{max_actions}}\r\n@drag {a}\r\n");
    tw_prompt prompt = prompt_for(test_config("system-file", path, "extend-system", "More", NULL));
    assert_string_equal(prompt.text, "Mine {{max_actions}}\n@drag {a}\nfrom-tools\nfrom-skills\n"
                                     "from-context\nfrom-memory\nfrom-the-caller\nMore\n");
    tw_prompt_clear(&prompt);
}

static void the_runtime_line_gives_the_local_time_zone(void **state)
{
    (void)state;
    setenv("TZ", "NST3:30", 1);
    tzset();
    tw_prompt prompt = prompt_for(test_config(NULL));
    assert_contains(prompt.text, "Time zone: NST (UTC-03:30).");
    tw_prompt_clear(&prompt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_rule_that_matches_picks_the_prompt),
        cmocka_unit_test(a_bad_name_or_file_is_a_usage_error_that_says_what_to_do),
        cmocka_unit_test(stable_parts_come_first_and_the_report_accounts_for_every_character),
        cmocka_unit_test(a_minimal_prompt_keeps_tools_workspace_and_runtime),
        cmocka_unit_test(with_no_prompt_only_the_contract_and_the_callers_text_remain),
        cmocka_unit_test(a_system_file_replaces_all_that_is_built_in_and_is_plain_text),
        cmocka_unit_test(the_runtime_line_gives_the_local_time_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
