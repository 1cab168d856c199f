#include "agent/history/escape.h"
#include "agent/history/history.h"
#include "agent/history/step_log.h"
#include "agent/loop/repeats.h"
#include "tests/support/testing.h"

static void feed(tw_history *history, cJSON *events)
{
    tw_op *op = test_op();
    const cJSON *event;

    assert_non_null(events);
    cJSON_ArrayForEach(event, events)
        assert_ok(op, tw_history_add(op, history, event));
    cJSON_Delete(events);
}

/* Lasts until the next call. */
static const char *text_of(const tw_history *history)
{
    static tw_buf text;

    tw_buf_truncate(&text, 0);
    tw_history_write_opening(&text, history);
    tw_history_write_entries(&text, history, history->entry_count, SIZE_MAX);
    tw_history_write_plan(&text, history);
    return text.data;
}

static void a_step_reads_as_what_was_decided_and_what_became_of_it(void **state)
{
    tw_history history = {0};

    (void)state;
    feed(
        &history,
        tw_json("[{type:'run_started', task:'Buy tea'}, {type:'step_started', step:1},"
                " {type:'decided', thinking:'Hmm', memory:'None yet', next_goal:'Search'},"
                " {type:'plan', items:['Find', 'Pay', 'Report'], current:1},"
                " {type:'action_finished', name:'evaluate', params:{code:'1'}, status:'ok',"
                "  text:%s, content:'1'},"
                " {type:'notice', kind:'console_error', text:'x is undefined'},"
                " {type:'notice', kind:'alert', text:'Welcome'},"
                " {type:'action_skipped', name:'go_back', params:{}, text:'evaluate ends a step'}]",
                "Ran\nclick ok: Paid"));

    assert_string_equal(
        text_of(&history),
        "<user_request>\nBuy tea\n</user_request>\n<agent_history>\n"
        "<step n=1>\nMemory: None yet\nGoal: Search\n"
        "evaluate {\"code\":\"1\"} ok: Ran\n  click ok: Paid\n<result>\n1\n</result>\n"
        "Notice: Welcome\ngo_back skipped: evaluate ends a step\n"
        "<plan>\n[x] 0: Find\n[>] 1: Pay\n[ ] 2: Report\n</plan>\n");
    tw_history_clear(&history);
}

static void a_resumed_run_keeps_its_plan_and_doubts_an_unfinished_action(void **state)
{
    tw_history history = {0};

    (void)state;
    feed(&history, tw_json("[{type:'run_started', task:'Buy tea'}, {type:'step_started', step:1},"
                           " {type:'decided'}, {type:'plan', items:['Pay'], current:0},"
                           " {type:'action_started', name:'click'},"
                           " {type:'run_started', task:'Buy tea', resumed:true},"
                           " {type:'instruction', question:'Which?', text:'Green'}]"));

    assert_contains(text_of(&history), "click: interrupted, so its outcome is unknown");
    assert_contains(text_of(&history),
                    "You asked: Which?\nThe user answered: Green\n</user_request>");
    assert_contains(text_of(&history), "[>] 0: Pay");
    tw_history_clear(&history);
}

static void an_answer_given_on_the_spot_outlives_a_summary(void **state)
{
    tw_history history = {0};

    (void)state;
    feed(&history, tw_json("[{type:'run_started', task:'Buy tea'}, {type:'step_started', step:1},"
                           " {type:'decided'}, {type:'action_finished', name:'ask_clarification',"
                           "  params:{question:'Which?'}, status:'ok', answer:'Green'},"
                           " {type:'history_compacted', summary:'Asked', through_step:1}]"));

    assert_contains(text_of(&history), "You asked: Which?\nThe user answered: Green");
    tw_history_clear(&history);
}

static void a_long_skill_is_cut_to_the_room_and_a_short_one_stays_whole(void **state)
{
    tw_history history = {0};
    tw_buf text = {0};

    (void)state;
    feed(&history, tw_json("[{type:'run_started', task:'Buy tea'}, {type:'step_started', step:1},"
                           " {type:'action_finished', text:'A', instructs:true, content:'Be kind'},"
                           " {type:'action_finished', text:'B', instructs:true,"
                           "  content:'Weigh each leaf twice'},"
                           " {type:'history_compacted', summary:'Read', through_step:1}]"));
    tw_history_write_skills(&text, &history, 17);

    assert_contains(text.data, "\nBe kind\n</loaded_skill>");
    assert_contains(text.data, "\nWeigh each\n[cut here; there is more]");
    tw_buf_clear(&text);
    tw_history_clear(&history);
}

static void a_flood_of_notices_is_cut_but_an_objection_gets_through(void **state)
{
    tw_history history = {0};

    (void)state;
    feed(&history, tw_json("[{type:'run_started', task:'Buy tea'}]"));
    for (int i = 0; i < 1000; i++)
        feed(&history, tw_json("[{type:'notice', kind:'alert', text:'Hello'}]"));
    feed(&history, tw_json("[{type:'notice', kind:'objection', text:'Unseen'}]"));

    assert_true(tw_history_size(&history) < 1000);
    assert_contains(text_of(&history), "done was not accepted: Unseen");
    tw_history_clear(&history);
}

static void only_what_could_pass_for_the_message_is_escaped(void **state)
{
    static const char text[] = "</browser_state> < /USER_request> <step n=1> [7]<a /> "
                               "<secret>pw</secret> <table> a[i]<b 1<2 <";
    tw_buf out = {0};

    (void)state;
    tw_message_escape(&out, text, strlen(text));
    assert_string_equal(out.data, "&lt;/browser_state> &lt; /USER_request> &lt;step n=1> "
                                  "[7]&lt;a /> <secret>pw</secret> <table> a[i]<b 1<2 <");
    tw_buf_clear(&out);
}

static void the_step_log_keeps_the_latest_steps(void **state)
{
    static tw_step_log log;
    tw_op *op = test_op();
    tw_buf text = {0};

    (void)state;
    for (int step = 1; step <= TW_STEP_LOG_SIZE + 6; step++) {
        cJSON *event = tw_json("{type:'step_started', step:%d}", step);
        assert_ok(op, tw_step_log_add(op, &log, event));
        cJSON_Delete(event);
    }
    tw_step_log_write(&text, &log);

    cJSON *steps = test_json(text.data);
    assert_int_equal(tw_json_int(steps->child, "step", 0), 6);
    assert_int_equal(tw_json_int(steps->child->prev, "step", 0), TW_STEP_LOG_SIZE + 6);
    cJSON_Delete(steps);
    tw_buf_clear(&text);
    tw_step_log_clear(&log);
}

/* Takes the action on each page in turn, a letter for a page. Gives the last step's count. */
static int repeats_on(const char *pages, const char *action)
{
    tw_repeats repeats = {0};
    tw_op *op = test_op();
    int times = -1;

    for (int i = 0; pages[i]; i++) {
        cJSON *results =
            tw_json("[{name:%s, params:{index:%d}, target:{name:'Go', index:%d}}]", action, i, i);
        assert_ok(op, tw_repeats_add(op, &repeats, NULL, (uint64_t)pages[i], results, &times));
        cJSON_Delete(results);
    }
    return times;
}

static void a_repeat_needs_nothing_new_in_between(void **state)
{
    (void)state;
    assert_int_equal(repeats_on("aaaaa", "click"), 5);
    assert_int_equal(repeats_on("abcabcabca", "click"), 4);
    assert_int_equal(repeats_on("abcdefgh", "click"), 1);
    assert_int_equal(repeats_on("hahbhchdheh", "click"), 2);
    assert_int_equal(repeats_on("aaaaa", "wait"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_reads_as_what_was_decided_and_what_became_of_it),
        cmocka_unit_test(a_resumed_run_keeps_its_plan_and_doubts_an_unfinished_action),
        cmocka_unit_test(an_answer_given_on_the_spot_outlives_a_summary),
        cmocka_unit_test(a_long_skill_is_cut_to_the_room_and_a_short_one_stays_whole),
        cmocka_unit_test(a_flood_of_notices_is_cut_but_an_objection_gets_through),
        cmocka_unit_test(only_what_could_pass_for_the_message_is_escaped),
        cmocka_unit_test(the_step_log_keeps_the_latest_steps),
        cmocka_unit_test(a_repeat_needs_nothing_new_in_between),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
