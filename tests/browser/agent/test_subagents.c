#include "tests/browser/agent/script.h"

#define CREATE(name) "{\"create_agent\":{\"name\":\"" name "\",\"task\":\"Be " name "\"}}"
#define WAIT "{\"wait_agents\":{}}"

enum { MAIN, ONE, TWO, ROLES };

/* The model of every agent: it tells them apart by the word in their task. */
typedef struct {
    script scripts[ROLES];
    bool meet;             /* the two subagents answer only once both have asked */
    bool hang[ROLES];      /* answers only when cancelled */
    bool hold_for_message; /* "one" answers only once the parent's message is sent */
    tw_op *cancel;         /* cancelled once both subagents have asked */
    atomic_int arrived;
    atomic_int cancelled;
    atomic_bool message_sent;
    atomic_bool may_nest[ROLES];
    atomic_bool long_prompt[ROLES];
    atomic_int events_of_one;
} cast;

static bool must_wait(cast *c, int role)
{
    return c->hang[role] || (role != MAIN && c->meet && c->arrived < 2) ||
           (role == ONE && c->hold_for_message && !c->message_sent);
}

static tw_status play_cast(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    cast *c = user;
    char *message = message_of(request);
    int role = tw_str_starts(message, "<user_request>\nBe one")   ? ONE
               : tw_str_starts(message, "<user_request>\nBe two") ? TWO
                                                                  : MAIN;
    tw_status rc = TW_OK;

    c->may_nest[role] = strstr(request, "\"create_agent\":{");
    c->long_prompt[role] = strstr(request, "<browser_rules>");
    if (role != MAIN && !c->scripts[role].calls && ++c->arrived == 2 && c->cancel)
        tw_op_cancel(c->cancel);
    while (must_wait(c, role) && !rc)
        rc = tw_op_sleep(op, 2);
    if (!rc)
        return play_step(&c->scripts[role], message, answer);
    c->cancelled++;
    free(message);
    return rc;
}

static tw_status hear(tw_op *op, void *user, const char *event, tw_answer *answer)
{
    cast *c = user;

    (void)op, (void)answer;
    c->events_of_one += strstr(event, "\"agent\":\"one\"") != NULL;
    if (strstr(event, "\"action_finished\"") && strstr(event, "\"send_message\""))
        c->message_sent = true;
    return TW_OK;
}

static cJSON *run_cast(cast *c, tw_config *config, tw_status expected)
{
    tw_agent *agent = agent_with(config, play_cast, c);
    tw_op *op = test_op();

    tw_agent_set_hook(agent, TW_HOOK_EVENT, hear, c);
    c->cancel = expected == TW_ECANCELLED ? op : NULL;
    cJSON *result = run_expecting(op, agent, "Lead the private plan", expected);
    tw_agent_free(agent);
    return result;
}

static void clear(cast *c, cJSON *result)
{
    for (int i = 0; i < ROLES; i++)
        script_clear(&c->scripts[i]);
    cJSON_Delete(result);
}

static void subagents_run_at_once_each_in_its_own_context(void **state)
{
    const char *home =
        test_site_page(site, "/", "<script>document.cookie = 'login=kim'</script>Hi");
    const char *jar = test_site_page(site, "/jar",
                                     "<p id=c></p><p>Price 4410</p><script>document.cookie = "
                                     "location.search.slice(1) + '=1'; c.textContent = 'Jar: ' + "
                                     "document.cookie + ' end'</script>");
    char *create =
        tw_format("[{\"create_agent\":{\"name\":\"one\",\"task\":\"Be one\",\"url\":\"%s?one\"}},"
                  "{\"create_agent\":{\"name\":\"two\",\"task\":\"Be two at %s?two\"}}," WAIT "]",
                  jar, jar);
    cast c = {{{{create, DONE("4410 and 5520")}}, {{DONE("It is 4410")}}, {{DONE("It is 5520")}}},
              .meet = true};

    (void)state;
    cJSON *result = run_cast(&c, test_config("url", home, "subagents", "2", NULL), TW_OK);

    assert_contains(c.scripts[ONE].messages[0], "Jar: login=kim; one=1 end");
    assert_contains(c.scripts[TWO].messages[0], "Jar: login=kim; two=1 end");
    assert_lacks(c.scripts[ONE].messages[0], "private plan");
    assert_true(c.long_prompt[MAIN] && c.may_nest[MAIN]);
    assert_false(c.long_prompt[ONE] || c.may_nest[ONE]);
    assert_contains(c.scripts[MAIN].messages[1], "one succeeded (done): It is 4410");
    assert_contains(c.scripts[MAIN].messages[1], "do not rely on them: 5520");
    assert_lacks(c.scripts[MAIN].messages[1], "Jar:");
    assert_json(tw_json_get(result, "ungrounded"), "[\"5520\"]");
    assert_json(tw_json_at(result, "subagents.1.name"), "\"two\"");
    assert_true(c.events_of_one > 0);
    free(create);
    clear(&c, result);
}

static void the_cap_holds_and_a_stopped_subagent_frees_its_place(void **state)
{
    cast c = {
        {{{"[" CREATE("one") "," CREATE("two") "]",
           "[{\"terminate_agent\":{\"name\":\"one\"}}," CREATE("two") "," WAIT "]", DONE("Fine")}},
         {{0}},
         {{DONE("Here")}}},
        .hang[ONE] = true};

    (void)state;
    cJSON *result = run_cast(&c, test_config("subagents", "1", NULL), TW_OK);

    assert_contains(c.scripts[MAIN].messages[1], "the limit of 1 subagents");
    assert_contains(c.scripts[MAIN].messages[2], "one failed (cancelled)");
    assert_contains(c.scripts[MAIN].messages[2], "two succeeded");
    clear(&c, result);
}

static void a_second_level_exists_only_when_asked_for_and_has_no_third(void **state)
{
    cast c = {{{{"[" CREATE("one") "," WAIT "]", DONE("Fine")}},
               {{"[" CREATE("two") "," CREATE("three") "]", "[{\"wait_agents\":{\"seconds\":1}}]",
                 DONE("Both")}}},
              .hang[TWO] = true};

    (void)state;
    cJSON *result = run_cast(&c, test_config("subagents", "2", "subagent-depth", "2", NULL), TW_OK);

    assert_contains(c.scripts[ONE].messages[1], "the limit of 2 subagents");
    assert_contains(c.scripts[ONE].messages[2], "two is still running");
    assert_false(c.may_nest[TWO]);
    clear(&c, result);
}

static void a_message_reaches_a_running_subagent(void **state)
{
    cast c = {
        {{{"[" CREATE("one") ",{\"send_message\":{\"name\":\"one\",\"message\":\"In euros\"}}," WAIT
                             "]",
           DONE("Fine")}},
         {{DONE("Priced")}}},
        .hold_for_message = true};

    (void)state;
    cJSON *result = run_cast(&c, test_config("subagents", "1", NULL), TW_OK);

    assert_contains(c.scripts[ONE].messages[c.scripts[ONE].calls - 1], "In euros");
    clear(&c, result);
}

static void guards_are_inherited_and_steps_are_shared(void **state)
{
    char *leave =
        tw_format("[{\"navigate\":{\"url\":\"%s\"}}]", test_site_url(site, 'B', "/outside"));
    cast c = {{{{"[" CREATE("one") "," WAIT "]", DONE("Partly")}}, {{leave}}}};

    (void)state;
    test_site_take_requests(site);
    cJSON *result = run_cast(
        &c, test_config("subagents", "1", "max-steps", "4", "allow-domain", "127.0.0.1", NULL),
        TW_OK);

    assert_string_equal(test_site_take_requests(site), "");
    assert_int_equal(c.scripts[ONE].calls, 3);
    assert_contains(c.scripts[MAIN].messages[1], "one failed (max_steps)");
    assert_contains(c.scripts[MAIN].messages[1], "This is the last step");
    free(leave);
    clear(&c, result);
}

static void cancelling_reaches_every_subagent(void **state)
{
    cast c = {{{{"[" CREATE("one") "," CREATE("two") "," WAIT "]"}}}, .hang = {false, true, true}};

    (void)state;
    cJSON *result = run_cast(&c, test_config("subagents", "2", NULL), TW_ECANCELLED);

    assert_int_equal(c.cancelled, 2);
    assert_json(tw_json_at(result, "subagents.0.stop_reason"), "\"cancelled\"");
    clear(&c, result);
}

typedef struct {
    tw_agent *agent;
    int inside, most_inside; /* not atomic, so that ThreadSanitizer sees two at once */
} looker;

static tw_status look(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    looker *l = user;
    char *page = NULL;

    (void)request;
    if (++l->inside > l->most_inside)
        l->most_inside = l->inside;
    tw_status rc = tw_agent_observe(op, l->agent, &page);
    if (!rc)
        rc = tw_answer_set(answer, strstr(page, "Room one")   ? "Saw the first"
                                   : strstr(page, "Room two") ? "Saw the second"
                                                              : "Saw neither");
    l->inside--;
    tw_string_free(page);
    return rc;
}

static void custom_actions_are_inherited_and_see_the_page_of_their_caller(void **state)
{
    static const char call[] = "[{\"look\":{}}]";
    char *create = tw_format(
        "[{\"create_agent\":{\"task\":\"Be one\",\"url\":\"%s\"}},"
        "{\"create_agent\":{\"task\":\"Be two\",\"url\":\"%s\"}},{\"look\":{}}," WAIT "]",
        test_site_page(site, "/one", "Room one"), test_site_page(site, "/two", "Room two"));
    cast c = {{{{create, DONE("Fine")}}, {{call, DONE("Fine")}}, {{call, DONE("Fine")}}},
              .meet = true};
    looker l = {agent_with(test_config("subagents", "2", NULL), play_cast, &c)};
    tw_op *op = test_op();

    (void)state;
    assert_ok(op, tw_agent_add_action(op, l.agent, "{\"name\":\"look\",\"description\":\"Look.\"}",
                                      look, &l));
    cJSON *result = run_expecting(op, l.agent, "Lead", TW_OK);

    assert_contains(c.scripts[MAIN].messages[1], "Saw neither");
    assert_contains(c.scripts[ONE].messages[1], "Saw the first");
    assert_contains(c.scripts[TWO].messages[1], "Saw the second");
    assert_int_equal(l.most_inside, 1);
    tw_agent_free(l.agent);
    free(create);
    clear(&c, result);
}

static tw_status note_call(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)request;
    *(atomic_bool *)user = true;
    return tw_answer_set(answer, "Noted");
}

static tw_status hear_of_note(tw_op *op, void *user, const char *event, tw_answer *answer)
{
    (void)op, (void)answer;
    if (strstr(event, "\"action_started\"") && strstr(event, "\"name\":\"note\""))
        *(atomic_bool *)user = true;
    return TW_OK;
}

static void a_subagents_custom_action_waits_for_the_next_step(void **state)
{
    cast c = {
        {{{"[" CREATE("one") "]", "[" WAIT "]", DONE("Fine")}}, {{"[{\"note\":{}}]", DONE("Did")}}},
        .hold_for_message = true};
    tw_agent *agent = agent_with(test_config("subagents", "1", NULL), play_cast, &c);
    atomic_bool begun = false, called = false;
    tw_result *result = NULL;
    tw_op *op = test_op();

    (void)state;
    tw_agent_set_hook(agent, TW_HOOK_EVENT, hear_of_note, &begun);
    assert_ok(op, tw_agent_add_action(op, agent, "{\"name\":\"note\",\"description\":\"Note.\"}",
                                      note_call, &called));
    assert_ok(op, tw_agent_start(op, agent, "Lead"));
    assert_ok(op, tw_agent_step(op, agent, &result));
    c.message_sent = true;
    while (!begun)
        assert_ok(op, tw_op_sleep(op, 2));
    assert_ok(op, tw_op_sleep(op, 100)); /* in which a handler that was not held would run */

    assert_false(called);
    assert_ok(op, tw_agent_step(op, agent, &result));
    assert_true(called);
    tw_agent_free(agent);
    clear(&c, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subagents_run_at_once_each_in_its_own_context),
        cmocka_unit_test(the_cap_holds_and_a_stopped_subagent_frees_its_place),
        cmocka_unit_test(a_second_level_exists_only_when_asked_for_and_has_no_third),
        cmocka_unit_test(a_message_reaches_a_running_subagent),
        cmocka_unit_test(guards_are_inherited_and_steps_are_shared),
        cmocka_unit_test(cancelling_reaches_every_subagent),
        cmocka_unit_test(a_subagents_custom_action_waits_for_the_next_step),
        cmocka_unit_test(custom_actions_are_inherited_and_see_the_page_of_their_caller),
    };

    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
