#include "llm/llm.h"
#include "tests/support/scripted_server.h"

#define ANSWER "{`memory`:`m`,`action`:[{`click`:{`index`:1}}]}"
#define OTHER "{`memory`:`m`,`action`:[{`click`:{`index`:2}}]}"

/* In these, ` is a double quote and ~ a backtick. */
static tw_status unwrap(tw_op *op, const char *text, cJSON **value)
{
    char *reply = test_quoted(text);

    for (char *at = reply; (at = strchr(at, '~'));)
        *at = '`';
    tw_status rc = tw_llm_unwrap(op, reply, value);
    free(reply);
    return rc;
}

static void assert_unwraps(const char *text, const char *expected)
{
    tw_op *op = test_op();
    cJSON *value;
    char *json = test_quoted(expected);

    if (unwrap(op, text, &value))
        fail_msg("%s: %s", text, op->message);
    assert_json(value, json);
    cJSON_Delete(value);
    free(json);
}

static void assert_refused(const char *text, const char *reason)
{
    tw_op *op = test_op();
    cJSON *value;

    if (unwrap(op, text, &value) != TW_EFAILED)
        fail_msg("not refused: %.200s", text);
    assert_null(value);
    assert_contains(op->message, reason);
}

static void the_answer_is_found_in_a_sloppy_reply(void **state)
{
    static const char *const replies[] = {
        "Here:\n~~~json\n" ANSWER "\n~~~\nThat's it.",
        "\xEF\xBB\xBF" ANSWER,
        "I'll use {index} and {}, or { maybe. " ANSWER " See {above} :-{",
        "The form is {`action`: [...]}, so: " ANSWER,
        "I'll send {`click`: {`index`: 1}}: " ANSWER " with {`a`: 1} or {`index`}",
        "<think>" OTHER "</think>" ANSWER,
        "<THINKING>{`action`: [</THINKING>" ANSWER,
        "Maybe " OTHER "? No.</think>\n" ANSWER,
        "Maybe {`action`: [{ no</think>" ANSWER,
        "<think>Maybe " OTHER "? No.\n~~~json\n" ANSWER "\n~~~",
        ANSWER "\n" ANSWER,
        ANSWER "}",
        "[" ANSWER "]",
        "{`AgentOutput`:" ANSWER "}",
        "<tool_call>{`name`:`AgentOutput`,`arguments`:" ANSWER "}</tool_call>",
        "{`name`:`AgentOutput`,`arguments`:`{'memory':'m','action':[{'click':{'index':1}}]}`}",
        "`{\\`memory\\`:\\`m\\`,\\`action\\`:[{\\`click\\`:{\\`index\\`:1}}]}`",
        "{`memory`:`m`,`action`:[{`click`:{`index`:1,},},],}",
        "{memory:'m', // why\n action:[/* one */{click:{index:1}}]}",
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT(replies); i++)
        assert_unwraps(replies[i], ANSWER);
}

static void strings_keep_what_they_hold(void **state)
{
    (void)state;
    assert_unwraps("{`a`:`one\ntwo\t`}", "{`a`:`one\\ntwo\\t`}");
    assert_unwraps("{`a`:`</think> ,} // {<think>`}", "{`a`:`</think> ,} // {<think>`}");
    assert_unwraps("{`a`:`\\d+ it\\'s \\u00e9`}", "{`a`:`\\\\d+ it's \xC3\xA9`}");
    assert_unwraps("{'a':'say `hi`', 'b':True, 'c':None}",
                   "{`a`:`say \\`hi\\``,`b`:true,`c`:null}");
    assert_unwraps("{`row`:{`action`:`buy`}}", "{`row`:{`action`:`buy`}}");
}

static void no_part_of_an_answer_passes_for_the_whole(void **state)
{
    static const char whole[] =
        "{`AgentOutput`: {`memory`:`a } b`,`action`:[{`click`:{`index`:12}}]}}";
    char cut[sizeof whole];

    (void)state;
    for (size_t size = 0; size < strlen(whole); size++) {
        memcpy(cut, whole, size);
        cut[size] = '\0';
        assert_refused(cut, "JSON");
    }
}

static void a_doubtful_reply_is_refused_with_the_reason(void **state)
{
    (void)state;
    assert_refused("I clicked it.", "no JSON object");
    assert_refused(ANSWER " or " OTHER, "several");
    assert_refused(ANSWER OTHER ANSWER, "several");
    assert_refused(ANSWER " No, rather {`memory`:`m`,`action`:[{`cli", "cut off");
    assert_refused(ANSWER " No, rather {`action`:[{`click`:{`index`:two}}]}", "not valid");
    assert_refused("{`a`:`said `hi``, `b`:" ANSWER "}", "expected a comma or } at `hi");
    assert_refused("<think>" ANSWER "</think>", "no JSON object");
    assert_refused("<think>Perhaps " ANSWER " but then", "inside its thinking");
    assert_refused("{`action`:[{`click`:{`index`:1,`index`:2}}]}", "\"index\" twice");
    assert_refused("{`action`:[{`click`:{`index`:1.2.3}}]}", "JSON");
}

static void a_megabyte_of_brackets_is_refused(void **state)
{
    static const char *const pieces[] = {"{", "{`a`:", "{a:[", "{a: x ", "<think>", "{`a`}", "{/*"};

    (void)state;
    for (size_t i = 0; i < TW_COUNT(pieces); i++) {
        tw_buf text = {0};
        while (text.size < 1 << 20)
            tw_buf_puts(&text, pieces[i]);
        assert_refused(text.data, "JSON");
        tw_buf_clear(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answer_is_found_in_a_sloppy_reply),
        cmocka_unit_test(strings_keep_what_they_hold),
        cmocka_unit_test(no_part_of_an_answer_passes_for_the_whole),
        cmocka_unit_test(a_doubtful_reply_is_refused_with_the_reason),
        cmocka_unit_test(a_megabyte_of_brackets_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
