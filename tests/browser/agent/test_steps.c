/* A program's own steps, instructions in words, and one task's options. */
#include "tests/browser/agent/script.h"

static tw_agent *agent_on_a_shop(script *model)
{
    const char *url =
        test_site_page(site, "/", "<button onclick=\"this.textContent='Bought'\">Buy</button>");
    return agent_with(test_config("url", url, NULL), play, model);
}

static void a_step_gives_its_value_or_fails(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_agent *agent = agent_on_a_shop(NULL);
    char *json;

    assert_ok(op, tw_agent_call(op, agent, "click", "{\"target\": \"Buy\"}", &json));
    free(json);
    assert_ok(op, tw_agent_read(op, agent, "text", NULL, &json));
    assert_string_equal(json, "\"Bought\"");
    free(json);
    assert_status(op, tw_agent_call(op, agent, "click", "{\"target\": 99}", &json), TW_EFAILED);
    assert_null(json);
    assert_status(op, tw_agent_call(op, agent, "click", "[]", &json), TW_EUSAGE);
    assert_status(op, tw_agent_call(op, agent, NULL, NULL, &json), TW_EUSAGE);
    assert_status(op, tw_agent_read(op, agent, "smell", NULL, &json), TW_EUSAGE);
    assert_status(op, tw_agent_read(op, agent, "text", "{\"traget\": 1}", &json), TW_EUSAGE);
    tw_agent_free(agent);
}

static void a_tasks_options_are_plain_json_and_bad_ones_leave_no_trace(void **state)
{
    (void)state;
    static const char *const bad[] = {"[]", "{\"fresh\": 1}", "{\"max-steps\": 0}",
                                      "{\"read-only\": false}",
                                      "{\"output-schema\": {\"type\": \"prose\"}}"};
    script model = {{"[{\"done\":{\"data\":3,\"success\":true}}]", DONE("three")}};
    tw_op *op = test_op();
    tw_agent *agent = agent_on_a_shop(&model);
    tw_result *result;

    assert_ok(op, tw_agent_run_with(op, agent, "Count",
                                    "{\"max-steps\": 1, \"output-schema\": {\"type\": \"number\"}}",
                                    &result));
    assert_string_equal(tw_result_text(result), "3");
    tw_result_free(result);
    for (size_t i = 0; i < TW_COUNT(bad); i++)
        assert_status(op, tw_agent_start_with(op, agent, "Count", bad[i]), TW_EUSAGE);
    assert_ok(op, tw_agent_run(op, agent, "In words", &result));
    assert_string_equal(tw_result_text(result), "three");
    tw_result_free(result);
    script_clear(&model);
    tw_agent_free(agent);
}

static tw_status refuse(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)user, (void)request;
    tw_answer_set(answer, "that is enough");
    return TW_EFAILED;
}

static void an_instruction_waits_for_the_task_which_a_step_hook_can_end(void **state)
{
    (void)state;
    script model = {{CLICK}};
    tw_op *op = test_op();
    tw_agent *agent = agent_on_a_shop(&model);
    tw_result *result;

    assert_ok(op, tw_agent_start(op, agent, "Shop"));
    assert_status(op, tw_agent_act_in_words(op, agent, "Buy", NULL, &result), TW_EUSAGE);
    assert_int_equal(tw_agent_set_hook(agent, TW_HOOK_STEP, refuse, NULL), TW_OK);
    assert_status(op, tw_agent_step(op, agent, &result), TW_EFAILED);
    assert_non_null(strstr(tw_result_text(result), "that is enough"));
    tw_result_free(result);
    assert_int_equal(tw_agent_set_hook(agent, TW_HOOK_STEP, NULL, NULL), TW_OK);
    assert_ok(op, tw_agent_act_in_words(op, agent, "Buy", NULL, &result));
    assert_int_equal(model.calls, 2);
    tw_result_free(result);
    script_clear(&model);
    tw_agent_free(agent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_gives_its_value_or_fails),
        cmocka_unit_test(a_tasks_options_are_plain_json_and_bad_ones_leave_no_trace),
        cmocka_unit_test(an_instruction_waits_for_the_task_which_a_step_hook_can_end),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
