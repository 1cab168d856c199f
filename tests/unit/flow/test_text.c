#include "tests/support/testing.h"

#include "base/yaml.h"
#include "flow/record/recorder.h"
#include "flow/run/run.h"

static uint32_t next_random(uint32_t *seed)
{
    *seed = *seed * 1664525 + 1013904223;
    return *seed >> 16;
}

/* Records text, writes it as a flow, reads that back and fills in its variables. */
static void assert_survives(const char *text, const cJSON *vars)
{
    tw_op *op = test_op();
    tw_buf recorded = {0}, file = {0};
    cJSON *used = tw_json("{}"), *read, *filled;
    tw_parameterise(&recorded, text, false, vars, used);
    const char *written = tw_buf_text(&recorded);
    cJSON *step = tw_json("{input:{textbox:%s}, text:%s}", written, written);
    assert_ok(op, tw_step_write(op, step, 2, &file));
    assert_ok(op, tw_yaml_parse(op, "flow", file.data, TW_YAML_TEXT_SCALARS, &read));
    assert_ok(op, tw_run_expand(op, &(tw_flow_state){.scope = (cJSON *)vars}, read->child, true,
                                &filled));

    assert_string_equal(tw_json_string(filled, "text", "(none)"), text);
    assert_string_equal(tw_json_string(filled->child, "textbox", "(none)"), text);

    cJSON *owned[] = {used, read, filled, step};
    for (size_t i = 0; i < TW_COUNT(owned); i++)
        cJSON_Delete(owned[i]);
    tw_buf_clear(&recorded);
    tw_buf_clear(&file);
}

static void any_recorded_text_is_replayed_as_it_was(void **state)
{
    static const char *const parts[] = {
        "$",  "$$", "${",   "}",  "who", "Kim Lee", "1",  " ",   "\n",
        "\t", "\r", ": ",   " #", "- ",  "'",       "\"", "\\",  "[",
        ",",  "*",  "null", "~",  "007", "é",       "😀",  "---", "\xE2\x80\xA8",
    };
    cJSON *vars = test_json("{\"who\": \"Kim Lee\", \"count\": \"1\"}");
    uint32_t seed = 6;
    (void)state;
    for (int round = 0; round < 3000; round++) {
        tw_buf text = {0};
        for (uint32_t count = next_random(&seed) % 6; count; count--)
            tw_buf_puts(&text, parts[next_random(&seed) % TW_COUNT(parts)]);
        assert_survives(tw_buf_text(&text), vars);
        tw_buf_clear(&text);
    }
    cJSON_Delete(vars);
}

static void a_variable_stays_text_wherever_it_goes(void **state)
{
    tw_op *op = test_op();
    tw_flow_state run = {.scope = test_json("{\"v\": \"a&b/c.d\\\"\"}")};
    cJSON *filled,
        *written = test_json("{\"url\": \"/$v?q=$v\", \"matches\": \"^$v$\", \"css\": \"[id=$v]\","
                             " \"download\": \"$v.pdf\", \"code\": \"$v\"}");
    (void)state;
    assert_ok(op, tw_run_expand(op, &run, written, true, &filled));
    assert_string_equal(tw_json_string(filled, "url", ""), "/a%26b/c.d%22?q=a%26b%2Fc.d%22");
    assert_string_equal(tw_json_string(filled, "matches", ""), "^a&b/c\\.d\"$");
    assert_string_equal(tw_json_string(filled, "css", ""), "[id=a\\&b\\/c\\.d\\\"]");
    assert_string_equal(tw_json_string(filled, "download", ""), "a&b_c.d\".pdf");
    assert_string_equal(tw_json_string(filled, "code", ""), "$v");
    cJSON_Delete(filled);
    cJSON_Delete(written);
    cJSON_Delete(run.scope);
}

static void numbers_are_read_as_people_write_them(void **state)
{
    static const char *const cases[][3] = {
        {"$1,234.50", "1234.4", "1234.6"}, {"1.234,5 €", "1234.4", "1234.6"},
        {"1 234 kr", "1233", "1235"},      {"1,234", "1233", "1235"},
        {"0,125 kg", "0.12", "0.13"},      {"Total: -$3.20", "-3.3", "-3.1"},
        {"Order A-17.", "16", "18"},       {"1.234.567", "1234566", "1234568"},
        {"Owed: −€5", "-6", "-4"},
    };
    (void)state;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        cJSON *between = tw_json("{above:%s, below:%s}", cases[i][1], cases[i][2]);
        bool fits;
        assert_ok(op, tw_text_fits(op, between, cases[i][0], false, &fits));
        if (!fits)
            fail_msg("%s was misread", cases[i][0]);
        assert_ok(op, tw_text_fits(op, between, "nothing", false, &fits));
        assert_false(fits);
        cJSON_Delete(between);
    }
}

static void only_the_flows_own_site_is_moved(void **state)
{
    static const char *const cases[][2] = {
        {"https://shop.test/cart?a=1", "http://localhost:81/cart?a=1"},
        {"https://SHOP.test:443", "http://localhost:81/"},
        {"/orders/*", "http://localhost:81/orders/*"},
        {"https://shop.test.other.test/", "https://shop.test.other.test/"},
        {"login.test/sso", "https://login.test/sso"},
        {"cart.html", "http://localhost:81/cart.html"},
    };
    tw_op *op = test_op();
    tw_flow_state run = {0};
    (void)state;
    assert_ok(op, tw_run_move_to(op, &run, "localhost:81"));
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        char *url;
        assert_ok(op, tw_run_address(op, &run, cases[i][0], &url));
        assert_string_equal(url, cases[i][1]);
        free(url);
    }
    free(run.base);
    free(run.home_origin);
    free(run.new_origin);
}

static void a_skills_flow_cannot_reach_outside_its_folder(void **state)
{
    static const char *const cases[][2] = {
        {"version: 1\nsteps:\n- include: ../outside.yaml\n", "outside the flow's folder"},
        {"version: 1\nserve: /\nsteps:\n- click: A\n", "cannot have `serve`"},
        {"version: 1\nsteps:\n- stub: /api\n", "cannot have `stub`"},
    };
    tw_op *op = test_op();
    tw_config *config = test_config(NULL);
    tw_session *session;
    tw_flow *flow;
    char *root = tw_format("%s/skill", test_folder());
    (void)state;
    test_file("outside.yaml", "version: 1\nsteps:\n- click: A\n");
    assert_ok(op, tw_session_new(op, &(tw_session_options){.config = config}, &session));
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        const char *path = test_file("skill/flow.yaml", cases[i][0]);
        assert_status(op, tw_flow_load(op, session, path, root, &flow), TW_EUSAGE);
        assert_contains(op->message, cases[i][1]);
        assert_ok(op, tw_flow_load(op, session, path, NULL, &flow));
        tw_flow_free(flow);
    }
    tw_session_free(session);
    tw_config_free(config);
    free(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_recorded_text_is_replayed_as_it_was),
        cmocka_unit_test(a_variable_stays_text_wherever_it_goes),
        cmocka_unit_test(numbers_are_read_as_people_write_them),
        cmocka_unit_test(only_the_flows_own_site_is_moved),
        cmocka_unit_test(a_skills_flow_cannot_reach_outside_its_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
