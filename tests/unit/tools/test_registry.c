#include "base/system/file.h"
#include "tests/support/acting.h"
#include "tools/schema/schema.h"

static char *offered(tw_session *session)
{
    tw_op *op = test_op();
    cJSON *schema;
    assert_ok(op, tw_registry_schema(op, tw_session_registry(session), NULL, &schema));
    assert_ok(op, tw_schema_check(op, schema));
    char *text = tw_json_print(schema);
    cJSON_Delete(schema);
    return text;
}

static void the_manual_lists_each_action_with_all_its_parameters(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_session *session = open_session(NULL, test_config(NULL));
    tw_buf lines = {0};
    char *manual;
    tw_buf_puts(&lines, "```text\n");
    tw_registry_describe(tw_session_registry(session), &lines);
    tw_buf_puts(&lines, "```\n");
    assert_ok(op, tw_file_read_text(op, TW_SOURCE_DIR "/docs/reference/actions.md", 1 << 20, NULL,
                                    &manual));

    assert_contains(manual, lines.data);
    free(manual);
    tw_buf_clear(&lines);
    tw_session_free(session);
}

static void the_offer_stays_small_even_without_scripts(void **state)
{
    (void)state;
    tw_session *session = open_session(NULL, test_config(NULL));
    tw_buf lines = {0};
    char *schema = offered(session);
    tw_registry_describe(tw_session_registry(session), &lines);

    assert_in_range(strlen(schema), 1, 8500);
    assert_in_range(lines.size, 1, 3500);
    free(schema);
    tw_buf_clear(&lines);
    tw_session_free(session);
}

static void a_bad_list_runs_nothing_and_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[]", "at least one action"},
        {"[{'wait': {}}, {'clik': {'index': 1}}]", "action[1]: there is no action \"clik\"; did"},
        {"[{'click': {}}]", "click.index is missing"},
        {"[{'click': {'coordinate_x': 4}}]", "coordinate_y"},
        {"[{'click': {'index': 'the button'}}]", "click.index: \"the button\" is not of type"},
        {"[{'click': {'index': 1e12}}]", "must be at most"},
        {"[{'scroll': {'speed': 'fast'}}]", "scroll.speed is not expected; the names are"},
        {"[{'input': {'index': 1, 'text': null}}]", "input.text"},
        {"[{'wait': {}, 'go_back': {}}]", "one key"},
        {"['wait']", "an action is an object"},
    };
    tw_session *session = open_session(NULL, test_config(NULL));
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        const char *report = act(session, "%s", cases[i][0]);
        assert_contains(report, "invalid: ");
        assert_contains(report, cases[i][1]);
    }
    tw_session_free(session);
}

static void a_list_as_models_write_it_is_mended(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "[{'wait': {'seconds': '0'}}]",
        "{'wait': {'seconds': 0}}",
        "[{'click': null, 'wait': {'seconds': 0, 'reason': null}}]",
        "'[{\\'wait\\': {\\'seconds\\': 0}}]'",
        "[{'wait': '{\\'seconds\\': 0}'}]",
    };
    tw_session *session = open_session(NULL, test_config(NULL));
    for (size_t i = 0; i < TW_COUNT(cases); i++)
        assert_string_equal(act(session, "%s", cases[i]), "ok(): Waited 0 s\n");
    tw_session_free(session);
}

static void check_offer(tw_config *config, const char *word, bool wanted)
{
    tw_session *session = open_session(NULL, config);
    char *schema = offered(session);
    test_check_part(schema, word, wanted, __FILE__, __LINE__);
    free(schema);
    tw_session_free(session);
}

static void the_options_shape_what_is_offered(void **state)
{
    (void)state;
    const char *secrets = test_file("secrets.json", "{\"pw\": \"hunter-7731\"}");
    check_offer(test_config(NULL), "coordinate_x", false);
    check_offer(test_config("vision", "on", NULL), "coordinate_x", true);
    check_offer(test_config("model", "claude-sonnet-4-6", NULL), "coordinate_x", true);
    check_offer(test_config("model", "deepseek-chat", "vision", "on", NULL), "coordinate_x", false);
    check_offer(test_config("disable-action", "upload_file", NULL), "upload_file", false);
    check_offer(test_config("secrets", secrets, NULL), "evaluate", false);
    check_offer(test_config("secrets", secrets, "allow-evaluate", "true", NULL), "evaluate", true);
}

static void a_mistyped_name_does_not_leave_an_action_on(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_config *config = test_config("disable-action", "upload", NULL);
    tw_session *session;
    assert_status(op, tw_session_new(op, &(tw_session_options){.config = config}, &session),
                  TW_EUSAGE);
    assert_contains(op->message, "did you mean upload_file");
    tw_config_free(config);
}

static void typed_done_needs_valid_data_and_an_explicit_claim(void **state)
{
    (void)state;
    const char *path = test_file(
        "tree.json", "{\"type\": \"object\", \"required\": [\"n\"], \"properties\": {\"n\": "
                     "{\"type\": \"number\"}, \"kids\": {\"items\": {\"$ref\": \"#\"}}}}");
    tw_session *session = open_session(NULL, test_config("output-schema", path, NULL));
    free(offered(session));

    assert_contains(
        act(session, "[{'done': {'data': {'n': 1, 'kids': [{'n': 'x'}]}, 'success': true}}]"),
        "done.data.kids[0].n: \"x\"");
    assert_contains(act(session, "[{'done': {'data': {'n': 1}}}]"), "done.success is missing");
    assert_contains(act(session, "[{'done': {'text': 'One.', 'success': true}}]"),
                    "data is missing");
    assert_contains(act(session, "[{'done': {'data': null, 'success': false}}]"), "ok()");
    assert_contains(act(session, "[{'done': {'data': {'n': 1}, 'success': true}}]"), "ok()");
    tw_session_free(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_each_action_with_all_its_parameters),
        cmocka_unit_test(the_offer_stays_small_even_without_scripts),
        cmocka_unit_test(a_bad_list_runs_nothing_and_says_what_is_wrong),
        cmocka_unit_test(a_list_as_models_write_it_is_mended),
        cmocka_unit_test(the_options_shape_what_is_offered),
        cmocka_unit_test(a_mistyped_name_does_not_leave_an_action_on),
        cmocka_unit_test(typed_done_needs_valid_data_and_an_explicit_claim),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
