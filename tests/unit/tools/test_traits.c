/* An action that no other code has heard of is treated as its one entry says. */
#include "agent/agent.h"
#include "agent/checks/evidence.h"
#include "flow/export/playwright.h"
#include "flow/format/format.h"
#include "flow/record/recorder.h"
#include "tests/support/acting.h"
#include "tools/actions/shared.h"
#include "tools/guards/approval.h"

static tw_status never_run(tw_op *op, tw_session *session, const cJSON *args, void *user,
                           tw_outcome *outcome)
{
    (void)session, (void)args, (void)user, (void)outcome;
    return tw_op_fail(op, TW_EFAILED, "only its events are played");
}

static const tw_action stamp = {
    .name = "stamp",
    .parameters = TW_PARAMS(
        {.name = "on", .type = TW_PARAM_INTEGER, .required = true, .role = TW_ROLE_TARGET},
        {.name = "words", .required = true, .role = TW_ROLE_TYPED}, {.name = "ink"}),
    .target = TW_TARGET_USABLE,
    .traits = {.reach = TW_REACH_PAGE,
               .presses = true,
               .playwright = TW_PLAYWRIGHT({"await $on.stamp($words, $*);"})},
    .handler = never_run,
};

static const tw_action bare = {
    .name = "bare",
    .parameters =
        TW_PARAMS({.name = "on", .type = TW_PARAM_INTEGER}, {.name = "words"}, {.name = "ink"}),
    .handler = never_run,
};

/* Plays the action on a button, and returns what each layer made of it. */
static const char *treatment(const tw_action *entry, const char *button)
{
    static tw_buf report;
    tw_op *op = test_op();
    tw_config *config = tw_config_new();
    tw_approval approval = {0};
    tw_evidence evidence = {0};
    tw_registry *registry;
    tw_recorder *recorder;
    const char *reason;
    const cJSON *json;
    cJSON *flow, *unseen = tw_json("[]"), *answer = tw_json("'48213 and 90577'");
    cJSON *call = tw_json("{name:%s, params:{on:4, words:'No. 48213', ink:'red'}}", entry->name);
    cJSON *events =
        tw_json("[%j, %j, {type:'observed', url:'http://a.test/', state:'No. 48213'}]", call, call);
    assert_ok(op, tw_json_merge(op, events->child,
                                tw_json("{type:'action_started', target:{role:'button', name:%s, "
                                        "locator:{role:'button', name:%s}}}",
                                        button, button)));
    assert_ok(
        op, tw_json_merge(op, events->child->next,
                          tw_json("{type:'action_finished', status:'ok', text:'Receipt 90577'}")));
    assert_int_equal(tw_config_set(config, "approve", "risky"), TW_OK);
    assert_ok(op, tw_approval_init(op, &approval, config));
    assert_ok(op, tw_registry_new(op, NULL, &registry));
    assert_ok(op, tw_registry_add(op, registry, entry));
    assert_ok(op, tw_recorder_new(op, registry, NULL, NULL, &recorder));

    assert_ok(op, tw_approval_reason(op, &approval, tw_action_of(registry, call), events->child,
                                     &reason));
    cJSON_ArrayForEach(json, events) {
        tw_event event = {tw_json_string(json, "type", ""), json,
                          .action = tw_action_of(registry, json)};
        assert_ok(op, tw_recorder_add(op, recorder, json));
        assert_ok(op, tw_evidence_add_event(op, &evidence, "main", &event));
    }
    assert_ok(op, tw_evidence_check(op, &evidence, answer, unseen, unseen));
    assert_ok(op, tw_recorder_flow(op, recorder, &flow));
    tw_buf_clear(&report);
    tw_buf_printf(&report, "approval: %s\nunseen: ", reason ? reason : "none");
    tw_json_write(&report, unseen);
    assert_ok(op, tw_flow_write(op, flow, &report));
    if (tw_playwright_write(op, registry, flow, &report))
        tw_buf_puts(&report, op->message);

    cJSON *values[] = {flow, unseen, answer, call, events};
    for (size_t i = 0; i < TW_COUNT(values); i++)
        cJSON_Delete(values[i]);
    tw_recorder_free(recorder);
    tw_registry_free(registry);
    tw_evidence_clear(&evidence);
    tw_approval_clear(&approval);
    tw_config_free(config);
    return tw_buf_text(&report);
}

static void one_entry_decides_approval_recording_grounding_and_export(void **state)
{
    (void)state;
    assert_contains(treatment(&stamp, "Delete"), "approval: its target reads like");
    const char *report = treatment(&stamp, "Draft");
    assert_contains(report, "approval: none");
    assert_contains(report, "unseen: [\"48213\"]");
    assert_contains(report, "stamp: {button: Draft}");
    assert_contains(report, "named(\"Draft\") }).stamp(\"No. 48213\", { ink: \"red\" });");
}

static void an_entry_without_traits_is_treated_with_the_most_care(void **state)
{
    (void)state;
    const char *report = treatment(&bare, "Draft");
    assert_contains(report, "approval: nothing says what it can change");
    assert_contains(report, "unseen: [\"48213\",\"90577\"]");
    assert_contains(report, "- bare:");
    assert_contains(report, "Playwright cannot do");
}

static void every_action_of_ours_states_its_reach(void **state)
{
    (void)state;
    tw_session *session = open_session(NULL, tw_config_new());
    tw_registry *registry = tw_session_registry(session);
    const tw_action *action;
    assert_ok(test_op(), tw_features_list_actions(test_op(), registry));
    for (size_t i = 0; (action = tw_registry_at(registry, i)); i++)
        if (action->traits.reach == TW_REACH_UNSTATED)
            fail_msg("%s states no reach", action->name);
    tw_session_free(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_entry_decides_approval_recording_grounding_and_export),
        cmocka_unit_test(an_entry_without_traits_is_treated_with_the_most_care),
        cmocka_unit_test(every_action_of_ours_states_its_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
