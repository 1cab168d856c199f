/* The public API, as an embedder uses it. */
#include <unistd.h>

#include "agent/agent.h"
#include "agent/journal/journal.h"
#include "tests/browser/agent/script.h"

static const char *counter_page(void)
{
    return test_site_page(site, "/counter",
                          "<p id=c>Count 0</p><button onclick=\"c.textContent = 'Count ' + "
                          "(window.n = (window.n || 0) + 1); report('click')\">Add</button>");
}

static void a_run_can_be_stepped_and_its_history_read(void **state)
{
    script s = {{CLICK, DONE("Count 1")}};
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), play, &s);
    tw_op *op = test_op();
    tw_result *result;
    char *history;

    (void)state;
    assert_status(op, tw_agent_step(op, agent, &result), TW_EUSAGE);
    assert_status(op, tw_agent_start(op, agent, " "), TW_EUSAGE);
    assert_ok(op, tw_agent_start(op, agent, "Add one"));
    assert_ok(op, tw_agent_step(op, agent, &result));
    assert_null(result);
    assert_string_equal(test_site_take_events(site), "click");
    assert_ok(op, tw_agent_step(op, agent, &result));
    assert_true(tw_result_success(result));
    assert_string_equal(tw_result_text(result), "Count 1");

    assert_ok(op, tw_agent_history(op, agent, &history));
    cJSON *steps = test_json(history);
    assert_int_equal(cJSON_GetArraySize(steps), 2);
    assert_json(tw_json_at(steps, "0.actions.0.name"), "\"click\"");
    assert_json(tw_json_at(steps, "0.actions.0.status"), "\"ok\"");
    assert_json(tw_json_at(steps, "1.memory"), "\"note b\"");
    assert_string_equal(tw_json_string(steps->child, "url", ""), counter_page());
    cJSON_Delete(steps);
    tw_string_free(history);
    tw_result_free(result);
    tw_agent_free(agent);
    script_clear(&s);
}

static void assert_last_run(const tw_config *config, const char *status, const char *task)
{
    cJSON *run, *events;
    tw_op *op = test_op();

    assert_ok(op, tw_journal_load(op, config, "last", &run, &events));
    assert_string_equal(tw_json_string(run, "status", ""), status);
    assert_string_equal(tw_json_string(run, "task", ""), task);
    cJSON_Delete(run);
    cJSON_Delete(events);
}

static void direct_driving_is_journalled_and_leaves_a_tasks_status(void **state)
{
    script s = {{"[{\"done\":{\"text\":\"No\",\"success\":false}}]"}};
    const char *login = test_file("login.json", "");
    tw_config *config = test_config("url", counter_page(), "save-storage-state", login, NULL);
    tw_op *op = test_op();
    tw_agent *agent;
    char *json;

    (void)state;
    unlink(login);
    assert_ok(op, tw_agent_new(op, browser, config, &agent));
    assert_int_equal(tw_agent_set_hook(agent, TW_HOOK_MODEL, play, &s), TW_OK);
    assert_ok(op, tw_agent_act(op, agent, "[{\"scroll\":{}}]", &json));
    tw_string_free(json);
    assert_last_run(config, "running", "");
    assert_ok(op, tw_agent_end_driving(op, agent));
    assert_int_equal(unlink(login), 0);
    assert_last_run(config, "succeeded", "");

    cJSON_Delete(run_expecting(op, agent, "Give up", TW_OK));
    assert_int_equal(unlink(login), 0);
    assert_ok(op, tw_agent_act(op, agent, "[{\"scroll\":{}}]", &json));
    tw_string_free(json);
    tw_agent_free(agent);
    assert_int_equal(unlink(login), 0);
    assert_last_run(config, "failed", "Give up");
    tw_config_free(config);
    script_clear(&s);
}

static void a_follow_up_keeps_history_and_tabs_and_gets_fresh_budgets(void **state)
{
    script s = {{CLICK, DONE("First answer"), CLICK, DONE("Count 2")}};
    tw_agent *agent = agent_with(test_config("max-steps", "2", NULL), play, &s);
    char *task = tw_format("Open %s and add one.", counter_page());

    (void)state;
    cJSON_Delete(run_expecting(test_op(), agent, task, TW_OK));
    cJSON *result = run_expecting(test_op(), agent, "Once more", TW_OK);

    assert_true(tw_json_bool(result, "success", false));
    assert_int_equal(tw_json_int(result, "steps", 0), 2);
    assert_true(tw_str_starts(s.messages[2], "<user_request>\nOnce more\n</user_request>"));
    assert_contains(s.messages[2], task);
    assert_contains(s.messages[2], "First answer");
    assert_contains(s.messages[2], "Count 1");
    assert_string_equal(test_site_take_events(site), "click|click");
    cJSON_Delete(result);
    free(task);
    tw_agent_free(agent);
    script_clear(&s);
}

static void an_address_is_opened_only_if_the_task_names_one_and_wants_it(void **state)
{
    const char *a = test_site_page(site, "/a", "A"), *b = test_site_page(site, "/b", "B");
    char *tasks[] = {tw_format("Compare %s with %s", a, b), tw_format("Never open %s.", a)};

    (void)state;
    test_site_take_requests(site);
    for (size_t i = 0; i < TW_COUNT(tasks); i++) {
        script s = {{DONE("No")}};
        tw_agent *agent = agent_with(test_config(NULL), play, &s);
        cJSON_Delete(run_expecting(test_op(), agent, tasks[i], TW_OK));
        assert_string_equal(test_site_take_requests(site), "");
        tw_agent_free(agent);
        script_clear(&s);
        free(tasks[i]);
    }
}

typedef struct {
    script script;
    tw_agent *agent;
    tw_op *op;
    atomic_bool paused;
    atomic_bool acted_while_paused;
} controls;

static tw_status instruct_while_answering(tw_op *op, void *user, const char *request,
                                          tw_answer *answer)
{
    controls *c = user;

    if (!c->script.calls)
        tw_agent_instruct(c->agent, "Answer in French");
    return play(op, &c->script, request, answer);
}

static void an_instruction_is_read_even_if_the_model_was_just_finishing(void **state)
{
    controls c = {.script = {{DONE("Yes"), DONE("Oui")}}};

    (void)state;
    c.agent = agent_with(test_config(NULL), instruct_while_answering, &c);
    cJSON *result = run_expecting(test_op(), c.agent, "Agree", TW_OK);

    assert_string_equal(tw_json_string(result, "text", ""), "Oui");
    assert_contains(c.script.messages[1], "Answer in French\n</user_request>");
    cJSON_Delete(result);
    tw_agent_free(c.agent);
    script_clear(&c.script);
}

static tw_status pause_at_decision(tw_op *op, void *user, const char *event, tw_answer *answer)
{
    controls *c = user;

    (void)op, (void)answer;
    if (strstr(event, "\"action_started\"") && c->paused)
        c->acted_while_paused = true;
    if (strstr(event, "\"decided\"") && c->script.calls == 1) {
        tw_agent_pause(c->agent, true);
        c->paused = true;
    }
    return TW_OK;
}

static void *end_the_pause(void *user)
{
    controls *c = user;

    while (!c->paused)
        usleep(1000);
    usleep(100000); /* time in which a run that ignored the pause would act */
    if (c->op) {
        tw_op_cancel(c->op);
    } else {
        c->paused = false;
        tw_agent_pause(c->agent, false);
    }
    return NULL;
}

static cJSON *run_with_a_pause(bool cancel)
{
    controls c = {.script = {{CLICK, DONE("Added")}}};
    pthread_t other;

    c.agent = agent_with(test_config("url", counter_page(), NULL), play, &c.script);
    tw_agent_set_hook(c.agent, TW_HOOK_EVENT, pause_at_decision, &c);
    tw_op *op = test_op();
    c.op = cancel ? op : NULL;
    assert_int_equal(pthread_create(&other, NULL, end_the_pause, &c), 0);
    cJSON *result = run_expecting(op, c.agent, "Add one", cancel ? TW_ECANCELLED : TW_OK);
    pthread_join(other, NULL);
    assert_false(c.acted_while_paused);
    tw_agent_free(c.agent);
    script_clear(&c.script);
    return result;
}

static void another_thread_can_pause_a_run_and_let_it_go_on(void **state)
{
    cJSON *result = run_with_a_pause(false);

    (void)state;
    assert_true(tw_json_bool(result, "success", false));
    assert_string_equal(test_site_take_events(site), "click");
    cJSON_Delete(result);
}

static tw_status pause_at_read(tw_op *op, void *user, const char *event, tw_answer *answer)
{
    controls *c = user;

    (void)op, (void)answer;
    c->acted_while_paused |= c->paused && strstr(event, "\"action_started\"");
    if (strstr(event, "\"script_read\"")) {
        tw_agent_pause(c->agent, true);
        c->paused = true;
    }
    return TW_OK;
}

static void a_pause_holds_a_script_that_a_program_runs(void **state)
{
    controls c = {.agent = agent_with(test_config("url", counter_page(), NULL), NULL, NULL)};
    tw_op *op = test_op();
    pthread_t other;
    char *acted;

    (void)state;
    tw_agent_set_hook(c.agent, TW_HOOK_EVENT, pause_at_read, &c);
    assert_int_equal(pthread_create(&other, NULL, end_the_pause, &c), 0);
    assert_ok(op, tw_agent_act(
                      op, c.agent,
                      "[{\"script\":{\"code\":\"await click((await all({role: 'button'}))[0])\"}}]",
                      &acted));
    pthread_join(other, NULL);

    assert_false(c.acted_while_paused);
    assert_string_equal(test_site_take_events(site), "click");
    tw_string_free(acted);
    tw_agent_free(c.agent);
}

static void a_cancelled_run_gives_its_partial_result(void **state)
{
    cJSON *result = run_with_a_pause(true);

    (void)state;
    assert_false(tw_json_bool(result, "success", true));
    assert_string_equal(tw_json_string(result, "stop_reason", ""), "cancelled");
    assert_contains(tw_json_string(result, "text", ""), "note a");
    assert_string_equal(test_site_take_events(site), "");
    cJSON_Delete(result);
}

/* Observes, acts and sends CDP, and answers with what it learnt. */
static tw_status inspect(tw_op *op, void *agent, const char *request, tw_answer *answer)
{
    char *page = NULL, *acted = NULL, *value = NULL;
    tw_result *nested;
    tw_status rc;

    if (!(rc = tw_agent_observe(op, agent, &page)) &&
        !(rc = tw_agent_act(op, agent,
                            "[{\"send_keys\":{\"keys\":\"Tab\"}},"
                            " {\"send_keys\":{\"keys\":\"Enter\"}}]",
                            &acted)) &&
        !(rc = tw_agent_cdp(op, agent, "Runtime.evaluate", "{\"expression\":\"n * 4321\"}",
                            &value))) {
        char *text =
            tw_format("%s saw=%s nested=%d %s", request, strstr(page, "Count 0") ? "yes" : "no",
                      tw_agent_run(op, agent, "Again", &nested), value);
        rc = tw_answer_set(answer, text);
        free(text);
    }
    tw_string_free(value);
    tw_string_free(acted);
    tw_string_free(page);
    return rc;
}

static tw_status refuse(tw_op *op, void *user, const char *request, tw_answer *answer)
{
    (void)op, (void)request;
    ++*(int *)user;
    tw_answer_set(answer, "the ledger is locked");
    return TW_EFAILED;
}

static void a_custom_action_can_observe_act_and_send_cdp(void **state)
{
    script s = {{"[{\"inspect\":{\"depth\":\"3\"}},{\"click\":{\"index\":@}}]", DONE("Seen")}};
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), play, &s);
    tw_op *op = test_op();

    (void)state;
    assert_ok(op, tw_agent_add_action(op, agent,
                                      "{\"name\":\"inspect\",\"description\":\"Look closely.\","
                                      "\"terminates_sequence\":true,\"domains\":[\"127.0.0.1\"],"
                                      "\"parameters\":{\"type\":\"object\",\"properties\":"
                                      "{\"depth\":{\"type\":\"integer\"}}}}",
                                      inspect, agent));
    cJSON_Delete(run_expecting(op, agent, "Inspect", TW_OK));

    assert_contains(s.messages[1], "{\"depth\":3} saw=yes nested=2");
    assert_contains(s.messages[1], "4321");
    assert_contains(s.messages[1], "skipped");
    assert_string_equal(test_site_take_events(site), "click");
    tw_agent_free(agent);
    script_clear(&s);
}

static void a_custom_action_runs_only_on_its_domains_and_may_fail(void **state)
{
    script s = {{"[{\"elsewhere\":{}}]", "[{\"anywhere\":{}}]", DONE("No")}};
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), play, &s);
    tw_op *op = test_op();
    int elsewhere = 0, anywhere = 0;

    (void)state;
    assert_ok(op, tw_agent_add_action(op, agent,
                                      "{\"name\":\"elsewhere\",\"description\":\"d\","
                                      "\"domains\":[\"*.bank.test\"]}",
                                      refuse, &elsewhere));
    assert_ok(op, tw_agent_add_action(op, agent, "{\"name\":\"anywhere\",\"description\":\"d\"}",
                                      refuse, &anywhere));
    cJSON_Delete(run_expecting(op, agent, "Post it", TW_OK));

    assert_int_equal(elsewhere, 0);
    assert_int_equal(anywhere, 1);
    assert_contains(s.messages[2], "the ledger is locked");
    tw_agent_free(agent);
    script_clear(&s);
}

static void a_bad_action_definition_is_refused_with_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"[]", "an object"},
        {"{\"name\":\"a b\",\"description\":\"d\"}", "letters"},
        {"{\"name\":\"done\",\"description\":\"d\"}", "output-schema"},
        {"{\"name\":\"a\"}", "description"},
        {"{\"name\":\"a\",\"description\":\"d\",\"domain\":[\"x.test\"]}", "\"domain\" is not"},
        {"{\"name\":\"a\",\"description\":\"d\",\"domains\":\"x.test\"}", "a list"},
        {"{\"name\":\"a\",\"description\":\"d\",\"parameters\":{\"type\":\"thing\"}}", "thing"},
    };
    tw_agent *agent = agent_with(test_config(NULL), NULL, NULL);
    tw_op *op = test_op();

    (void)state;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        assert_status(op, tw_agent_add_action(op, agent, cases[i][0], refuse, NULL), TW_EUSAGE);
        assert_contains(tw_op_message(op), cases[i][1]);
    }
    tw_agent_free(agent);
}

static void the_browser_can_be_driven_with_no_model(void **state)
{
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), NULL, NULL);
    tw_op *op = test_op();
    char *page, *acted;

    (void)state;
    assert_status(op, tw_agent_act(op, agent, "[{\"teleport\":{}}]", &acted), TW_EUSAGE);
    assert_contains(tw_op_message(op), "teleport");
    assert_ok(op, tw_agent_act(op, agent,
                               "[{\"send_keys\":{\"keys\":\"Tab\"}},{\"send_keys\":{\"keys\":"
                               "\"Enter\"}},{\"click\":{\"index\":99999}},{\"go_back\":{}}]",
                               &acted));
    assert_ok(op, tw_agent_observe(op, agent, &page));

    cJSON *results = test_json(acted);
    assert_json(tw_json_at(results, "1.status"), "\"ok\"");
    assert_json(tw_json_at(results, "3.status"), "\"skipped\"");
    assert_contains(page, "Count 1");
    test_site_take_events(site);
    cJSON_Delete(results);
    tw_string_free(acted);
    tw_string_free(page);
    tw_agent_free(agent);
}

static void the_first_page_is_opened_even_if_the_first_call_was_cancelled(void **state)
{
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), NULL, NULL);
    tw_op *cancelled = tw_op_new(0), *op = test_op();
    char *page;

    (void)state;
    tw_op_cancel(cancelled);
    assert_status(cancelled, tw_agent_observe(cancelled, agent, &page), TW_ECANCELLED);
    assert_ok(op, tw_agent_observe(op, agent, &page));
    assert_contains(page, "Count 0");
    tw_string_free(page);
    tw_op_free(cancelled);
    tw_agent_free(agent);
}

static tw_status cancel_caller(tw_op *op, void *callers_op, const char *request, tw_answer *answer)
{
    (void)request, (void)answer;
    tw_op_cancel(callers_op);
    return tw_op_check(op);
}

static void a_list_that_is_cut_short_says_how_far_it_came(void **state)
{
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), NULL, NULL);
    tw_op *op = test_op();
    char *acted;

    (void)state;
    assert_ok(op, tw_agent_add_action(op, agent, "{\"name\":\"stop\",\"description\":\"d\"}",
                                      cancel_caller, op));
    assert_status(op,
                  tw_agent_act(op, agent,
                               "[{\"send_keys\":{\"keys\":\"Tab\"}},"
                               "{\"stop\":{}},{\"go_back\":{}}]",
                               &acted),
                  TW_ECANCELLED);
    assert_contains(tw_op_message(op),
                    "(send_keys ok, stop with unknown outcome, go_back skipped)");
    tw_agent_free(agent);
}

static tw_status start_runs(tw_op *op, void *agent, const char *request, tw_answer *answer)
{
    tw_result *result;

    (void)request;
    assert_status(op, tw_agent_start(op, agent, "Again"), TW_EUSAGE);
    assert_status(op, tw_agent_replay(op, agent, "any.yaml", &result), TW_EUSAGE);
    return tw_answer_set(answer, tw_op_message(op));
}

static void a_handler_starts_no_run_on_its_own_agent(void **state)
{
    script s = {{DONE("No")}};
    tw_agent *agent = agent_with(test_config(NULL), play, &s);
    tw_op *op = test_op();
    char *acted;

    (void)state;
    assert_ok(op, tw_agent_add_action(op, agent, "{\"name\":\"nest\",\"description\":\"d\"}",
                                      start_runs, agent));
    assert_ok(op, tw_agent_act(op, agent, "[{\"nest\":{}}]", &acted));
    assert_contains(acted, "a callback cannot");
    assert_ok(op, tw_agent_start(op, agent, "Now it may"));
    tw_string_free(acted);
    tw_agent_free(agent);
}

typedef struct {
    script script;
    tw_config *config;
    tw_status status;
    tw_result *result;
} worker;

static void *work(void *user)
{
    worker *w = user;
    tw_op *op = tw_op_new(240000);
    tw_agent *agent;

    w->status = tw_agent_new(op, browser, w->config, &agent);
    if (!w->status)
        w->status = tw_agent_set_hook(agent, TW_HOOK_MODEL, play, &w->script);
    if (!w->status)
        w->status = tw_agent_run(op, agent, "Sign the book", &w->result);
    tw_agent_free(agent);
    tw_op_free(op);
    return NULL;
}

static void agents_on_many_threads_share_a_browser_but_no_cookies(void **state)
{
    enum { AGENTS = 8 };
    const char *url = test_site_page(
        site, "/book",
        "<button onclick=\"document.cookie = 'from' + location.search.slice(1) + '=1'; "
        "c.textContent = 'Jar: ' + document.cookie + ' end'\">Sign</button><p id=c></p>");
    worker workers[AGENTS];
    pthread_t threads[AGENTS];

    (void)state;
    for (int i = 0; i < AGENTS; i++) {
        char *own_url = tw_format("%s?%d", url, i);
        workers[i] = (worker){{{CLICK, DONE("Signed")}}, test_config("url", own_url, NULL)};
        free(own_url);
    }
    for (int i = 0; i < AGENTS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < AGENTS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < AGENTS; i++) {
        char *jar = tw_format("Jar: from%d=1 end", i);
        assert_int_equal(workers[i].status, TW_OK);
        assert_true(tw_result_success(workers[i].result));
        assert_contains(workers[i].script.messages[1], jar);
        free(jar);
        tw_result_free(workers[i].result);
        tw_config_free(workers[i].config);
        script_clear(&workers[i].script);
    }
}

static void a_task_within_a_flow_has_the_page_its_own_budget_and_no_history(void **state)
{
    script s = {{CLICK, DONE("Count 1"), CLICK}};
    tw_agent *agent = agent_with(test_config("url", counter_page(), NULL), play, &s);
    tw_op *op = test_op();
    cJSON *fields;

    (void)state;
    cJSON_Delete(run_expecting(op, agent, "The earlier errand", TW_OK));
    assert_ok(op, tw_agent_run_within(op, agent, "Add more", 2, NULL, &fields));
    assert_contains(s.messages[2], "Count 1");
    assert_null(strstr(s.messages[2], "errand"));
    assert_null(strstr(s.messages[2], "note a"));
    assert_json(tw_json_get(fields, "stop_reason"), "\"max_steps\"");
    assert_int_equal(s.calls, 4);
    test_site_take_events(site);
    cJSON_Delete(fields);
    tw_agent_free(agent);
    script_clear(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_can_be_stepped_and_its_history_read),
        cmocka_unit_test(direct_driving_is_journalled_and_leaves_a_tasks_status),
        cmocka_unit_test(a_follow_up_keeps_history_and_tabs_and_gets_fresh_budgets),
        cmocka_unit_test(a_task_within_a_flow_has_the_page_its_own_budget_and_no_history),
        cmocka_unit_test(an_address_is_opened_only_if_the_task_names_one_and_wants_it),
        cmocka_unit_test(an_instruction_is_read_even_if_the_model_was_just_finishing),
        cmocka_unit_test(another_thread_can_pause_a_run_and_let_it_go_on),
        cmocka_unit_test(a_pause_holds_a_script_that_a_program_runs),
        cmocka_unit_test(a_cancelled_run_gives_its_partial_result),
        cmocka_unit_test(a_custom_action_can_observe_act_and_send_cdp),
        cmocka_unit_test(a_custom_action_runs_only_on_its_domains_and_may_fail),
        cmocka_unit_test(a_bad_action_definition_is_refused_with_its_cause),
        cmocka_unit_test(the_browser_can_be_driven_with_no_model),
        cmocka_unit_test(the_first_page_is_opened_even_if_the_first_call_was_cancelled),
        cmocka_unit_test(a_list_that_is_cut_short_says_how_far_it_came),
        cmocka_unit_test(a_handler_starts_no_run_on_its_own_agent),
        cmocka_unit_test(agents_on_many_threads_share_a_browser_but_no_cookies),
    };

    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
