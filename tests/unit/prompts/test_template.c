#include "prompts/template.h"
#include "tests/support/testing.h"

static void check(const char *source, const char *expected)
{
    cJSON *scope =
        test_json("{\"click\":true, \"n\":\"5\\n\", \"raw\":\"@x {{n}} [[\", \"none\":\"\"}");
    tw_buf out = {0};
    tw_template_render(&out, source, scope);
    assert_string_equal(tw_buf_text(&out), expected);
    tw_buf_clear(&out);
    cJSON_Delete(scope);
}

static void a_line_about_something_absent_vanishes_with_its_indented_lines(void **state)
{
    (void)state;
    check("Use `@click`.\nUse `@drag`.\nEnd\n", "Use `click`.\nEnd\n");
    check("Example:\n  @click then @drag\n  more\nEnd", "End");
}

static void a_span_vanishes_without_its_line(void **state)
{
    (void)state;
    check("a[[ @drag]][[ @click[[ @drag]]]] b\n", "a click b\n");
}

static void a_condition_prints_nothing(void **state)
{
    (void)state;
    check("@?click yes\n@!click no\n@!drag also\n@?drag never\n", "yes\nalso\n");
}

static void a_value_is_plain_text_and_an_empty_one_drops_its_line(void **state)
{
    (void)state;
    check("{{n}} of {\"a\": {\"b\": 1}}\n{{raw}}\nx {{none}}\n",
          "5 of {\"a\": {\"b\": 1}}\n@x {{n}} [[\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_about_something_absent_vanishes_with_its_indented_lines),
        cmocka_unit_test(a_span_vanishes_without_its_line),
        cmocka_unit_test(a_condition_prints_nothing),
        cmocka_unit_test(a_value_is_plain_text_and_an_empty_one_drops_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
