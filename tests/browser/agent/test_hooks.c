/* What an embedder's callbacks change. None of this needs a browser or a model. */
#include "agent/agent.h"
#include "tests/support/testing.h"

static tw_status say(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)request;
    return tw_answer_set(answer, user);
}

static tw_status echo(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)user;
    return tw_answer_set(answer, request);
}

static tw_agent *agent_with(const char *option, const char *value)
{
    tw_op *op = test_op();
    tw_config *config = test_config(option, value, NULL);
    tw_agent *agent = NULL;
    assert_ok(op, tw_agent_new(op, NULL, config, &agent));
    tw_config_free(config);
    return agent;
}

static bool prompt_has(tw_agent *agent, const char *text)
{
    tw_op *op = test_op();
    tw_prompt prompt;
    cJSON *schema = NULL;
    assert_ok(op, tw_agent_preview(op, agent, &prompt, &schema));
    bool found = strstr(prompt.text, text);
    tw_prompt_clear(&prompt);
    cJSON_Delete(schema);
    return found;
}

static void the_prompt_hook_adds_text_only_when_it_is_allowed(void **state)
{
    (void)state;
    for (int allowed = 0; allowed < 2; allowed++) {
        tw_agent *agent = agent_with("allow-prompt-hooks", allowed ? "true" : "false");
        tw_agent_set_hook(agent, TW_HOOK_BEFORE_PROMPT_BUILD, say, "Tenant 4471");
        assert_int_equal(prompt_has(agent, "Tenant 4471"), allowed);
        tw_agent_set_hook(agent, TW_HOOK_BEFORE_PROMPT_BUILD, NULL, NULL);
        assert_false(prompt_has(agent, "Tenant 4471"));
        tw_agent_free(agent);
    }
}

static void questions_are_offered_while_somebody_can_answer(void **state)
{
    (void)state;
    tw_agent *agent = agent_with(NULL, NULL);
    assert_false(prompt_has(agent, "ask_clarification"));
    tw_agent_set_hook(agent, TW_HOOK_QUESTION, say, "Monday");
    assert_true(prompt_has(agent, "Clarify, then plan, then act"));
    tw_agent_set_hook(agent, TW_HOOK_QUESTION, NULL, NULL);
    assert_false(prompt_has(agent, "ask_clarification"));
    tw_agent_free(agent);

    agent = agent_with("clarify", "off");
    tw_agent_set_hook(agent, TW_HOOK_QUESTION, say, "Monday");
    assert_false(prompt_has(agent, "ask_clarification"));
    tw_agent_free(agent);
}

static void the_callback_gets_the_question_and_its_answer_ends_the_sequence(void **state)
{
    (void)state;
    tw_agent *agent = agent_with(NULL, NULL);
    char *json = NULL;
    tw_agent_set_hook(agent, TW_HOOK_QUESTION, echo, NULL);
    assert_true(prompt_has(agent, "ask_clarification"));

    tw_op *op = test_op();
    assert_ok(op, tw_agent_act(op, agent,
                               "[{\"ask_clarification\": {\"question\": \"Day?\", \"options\": "
                               "[\"Mon\"]}}, {\"read_file\": {\"file_name\": \"a.md\"}}]",
                               &json));

    cJSON *results = test_json(json);
    cJSON *request = test_json(strchr(tw_json_string(results->child, "text", ""), '{'));
    assert_json(request, "{\"question\": \"Day?\", \"clarification_type\": \"missing_info\", "
                         "\"options\": [\"Mon\"]}");
    assert_true(tw_json_is(results->child->next, "status", "skipped"));
    cJSON_Delete(request);
    cJSON_Delete(results);
    free(json);
    tw_agent_free(agent);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_prompt_hook_adds_text_only_when_it_is_allowed),
        cmocka_unit_test(questions_are_offered_while_somebody_can_answer),
        cmocka_unit_test(the_callback_gets_the_question_and_its_answer_ends_the_sequence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
