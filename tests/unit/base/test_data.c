#include "base/url.h"
#include "base/yaml.h"
#include "tests/support/testing.h"

static void json_from_a_browser_parses_whole(void **state)
{
    (void)state;
    cJSON *value = test_json("[\"a\\ud83d b\\u0000c \\ude00 \\ud83d\\ude00 \\\\ud83d \xFF\"]");
    assert_string_equal(value->child->valuestring, "a� b�c � 😀 \\ud83d �");
    cJSON_Delete(value);
}

static void bad_json_is_refused_with_its_place(void **state)
{
    (void)state;
    tw_op *op = test_op();
    cJSON *value;
    assert_status(op, tw_json_parse_text(op, "{}\n junk", &value), TW_EUSAGE);
    assert_contains(tw_op_message(op), "line 2, column 2");
    char deep[TW_JSON_MAX_DEPTH + 1];
    memset(deep, '[', sizeof deep);
    assert_status(op, tw_json_parse(op, deep, sizeof deep, &value), TW_ELIMIT);
}

static void the_builder_makes_all_or_nothing(void **state)
{
    (void)state;
    cJSON *value = tw_json("{a:%s, gone:%s, %s:[%d, %b, %s, 'x y', 1.5], o:%o}", "q\"", NULL, "k",
                           3, true, NULL, tw_json("{}"));
    assert_json(value, "{\"a\":\"q\\\"\",\"k\":[3,true,null,\"x y\",1.5],\"o\":{}}");
    assert_true(tw_json_at(value, "k.4")->valuedouble == 1.5);
    assert_null(tw_json_get(value, "A"));
    assert_null(tw_json("{a:%o, b:%o}", NULL, value));
}

static void yaml_values_know_their_lines(void **state)
{
    (void)state;
    tw_op *op = test_op();
    cJSON *value;
    const char *text = "# note\na: 007\nb:\n  - '1'\n  - {c: true}\n";
    assert_ok(op, tw_yaml_parse(op, "f", text, 0, &value));
    assert_json(value, "{\"a\":7,\"b\":[\"1\",{\"c\":true}]}");
    assert_int_equal(tw_yaml_line(tw_json_get(value, "b")), 3);
    assert_int_equal(tw_yaml_line(tw_json_at(value, "b.1.c")), 5);
    cJSON_Delete(value);
    assert_ok(op, tw_yaml_parse(op, "f", text, TW_YAML_TEXT_SCALARS, &value));
    assert_string_equal(tw_json_string(value, "a", ""), "007");
    cJSON_Delete(value);
}

static void a_yaml_mistake_names_its_line(void **state)
{
    (void)state;
    const char *texts[] = {"a: 1\na: 2", "a: &x 1\nb: *x", "a: 1\n\tb: 2", "a: 1\n---\nb: 2"};
    for (size_t i = 0; i < TW_COUNT(texts); i++) {
        tw_op *op = test_op();
        cJSON *value;
        assert_status(op, tw_yaml_parse(op, "f.yaml", texts[i], 0, &value), TW_EUSAGE);
        assert_contains(tw_op_message(op), "f.yaml:2: ");
    }
}

static void domain_patterns_compare_parsed_hosts(void **state)
{
    (void)state;
    static const struct {
        const char *pattern, *url;
        bool matches;
    } cases[] = {
        {"example.com", "HTTPS://Example.COM.:8443/a", true},
        {"example.com", "https://www.example.com/", false},
        {"example.com", "https://example.com.evil.test/", false},
        {"example.com", "https://example.com@evil.test/", false},
        {"example.com", "https://evil.test\\@example.com/", false},
        {"example.com", "https://evil.test/#@example.com", false},
        {"example.com", "blob:https://example.com/id", true},
        {"example.com", "data:text/html,example.com", false},
        {"*.example.com", "http://a.b.example.com/", true},
        {"*.example.com", "http://example.com/", true},
        {"*.example.com", "http://badexample.com/", false},
        {"https://example.com", "http://example.com/", false},
        {"https://example.com", "wss://example.com/", true},
        {"example.com:443", "https://example.com/", true},
        {"example.com:80", "https://example.com/", false},
        {"127.0.0.1", "http://2130706433:81/", true},
        {"[::1]:80", "http://[::1]/", true},
        {"bücher.test", "https://xn--bcher-kva.test/", true},
        {"*", "https://any.test/", true},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        tw_domain domain;
        tw_origin origin;
        assert_ok(op, tw_domain_parse(op, cases[i].pattern, &domain));
        assert_true(tw_url_origin(cases[i].url, &origin));
        if (tw_domain_matches(&domain, &origin) != cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].url);
    }
}

static void a_pattern_that_would_mislead_is_refused(void **state)
{
    (void)state;
    const char *patterns[] = {"", "example.com/admin", "ex*.com", "a.com,b.com", "*.", "https://"};
    for (size_t i = 0; i < TW_COUNT(patterns); i++) {
        tw_op *op = test_op();
        tw_domain domain;
        assert_status(op, tw_domain_parse(op, patterns[i], &domain), TW_EUSAGE);
    }
}

static void an_address_gains_the_scheme_that_was_meant(void **state)
{
    (void)state;
    const char *pairs[][2] = {{"example.com/a", "https://example.com/a"},
                              {"localhost:8000", "http://localhost:8000"},
                              {" about:blank ", "about:blank"}};
    for (size_t i = 0; i < TW_COUNT(pairs); i++) {
        tw_buf out = {0};
        tw_url_complete(&out, pairs[i][0]);
        assert_string_equal(out.data, pairs[i][1]);
        tw_buf_clear(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_from_a_browser_parses_whole),
        cmocka_unit_test(bad_json_is_refused_with_its_place),
        cmocka_unit_test(the_builder_makes_all_or_nothing),
        cmocka_unit_test(yaml_values_know_their_lines),
        cmocka_unit_test(a_yaml_mistake_names_its_line),
        cmocka_unit_test(domain_patterns_compare_parsed_hosts),
        cmocka_unit_test(a_pattern_that_would_mislead_is_refused),
        cmocka_unit_test(an_address_gains_the_scheme_that_was_meant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
