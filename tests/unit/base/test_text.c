#include "base/text/charset.h"
#include "base/text/encoding.h"
#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tests/support/testing.h"

static void assert_buf(tw_buf *buf, const char *expected)
{
    assert_string_equal(tw_buf_text(buf), expected);
    tw_buf_clear(buf);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static tw_status decode(const char *bytes, size_t size, tw_buf *out)
{
    return tw_text_decode(&(tw_op){0}, &(tw_buf){(char *)bytes, size}, "file", NULL, out);
}

static void a_text_file_reads_the_same_however_it_was_saved(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
    } files[] = {
        {BYTES("Zo\xC3\xAB\n1\n")},
        {BYTES("\xEF\xBB\xBFZo\xC3\xAB\r\n1\r\n")},
        {BYTES("Zo\xEB\r1\r")},
        {BYTES("\xFF\xFEZ\0o\0\xEB\0\r\0\n\0\x31\0\n\0")},
        {BYTES("\xFE\xFF\0Z\0o\0\xEB\0\n\0\x31\0\n")},
        {BYTES("Z\0o\0\xEB\0\n\0\x31\0\n\0")},
    };
    tw_buf out = {0};
    for (size_t i = 0; i < TW_COUNT(files); i++) {
        assert_int_equal(decode(files[i].bytes, files[i].size, &out), TW_OK);
        assert_buf(&out, "Zoë\n1\n");
    }
    assert_int_equal(decode(BYTES("\x89PNG\r\n\x1A\n\0\0\0\rIHDR"), &out), TW_EUSAGE);
    tw_buf_clear(&out);
}

static void any_bytes_are_repaired_to_valid_utf8_and_survive_base64(void **state)
{
    (void)state;
    unsigned seed = 7;
    char bytes[7000];
    for (int round = 0; round < 200; round++) {
        size_t size = (size_t)rand_r(&seed) % (round % 20 ? 12 : sizeof bytes);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)rand_r(&seed);
        tw_buf repaired = {0}, digits = {0}, back = {0};
        tw_utf8_repair(&repaired, bytes, size);
        assert_true(tw_utf8_valid(tw_buf_text(&repaired), repaired.size));
        tw_base64_encode(&digits, bytes, size);
        assert_true(tw_base64_decode(&back, tw_buf_text(&digits)));
        assert_int_equal(back.size, size);
        assert_memory_equal(tw_buf_text(&back), bytes, size);
        tw_buf_clear(&repaired);
        tw_buf_clear(&digits);
        tw_buf_clear(&back);
    }
}

static void a_cut_never_splits_a_character(void **state)
{
    (void)state;
    tw_buf out = {0};
    tw_utf8_shorten(&out, "東京都", 2);
    assert_buf(&out, "東京…");
    assert_int_equal(tw_utf8_fit("東京都", 5), 3);
    assert_int_equal(tw_utf8_fit("ab", 5), 2);
}

static void printable_text_cannot_steer_a_terminal(void **state)
{
    (void)state;
    tw_buf out = {0};
    tw_utf8_printable(&out, "a\x1B[2Jb\r\xC2\x9B\tc\n");
    assert_buf(&out, "a[2Jb\tc\n");
}

static void text_stays_text_in_html_and_in_a_query(void **state)
{
    (void)state;
    tw_buf out = {0};
    tw_html_escape(&out, "<a b='\"'>&");
    assert_buf(&out, "&lt;a b=&#39;&quot;&#39;&gt;&amp;");
    tw_percent_encode(&out, "a&b=é ~");
    assert_buf(&out, "a%26b%3D%C3%A9%20~");
}

static void only_plain_decimals_are_numbers(void **state)
{
    (void)state;
    double number = 0;
    assert_true(tw_str_number(" -1.5e2 ", &number));
    assert_true(number == -150);
    const char *others[] = {"", "0x10", "inf", "nan", "1,5", "1e999", "1 2", "-"};
    for (size_t i = 0; i < TW_COUNT(others); i++)
        assert_false(tw_str_number(others[i], &number));
}

static const char *suggest(const char *word)
{
    tw_suggestion suggestion = {.word = word};
    const char *names[] = {"max-actions", "max-steps", "url", "allow-domain"};
    for (size_t i = 0; i < TW_COUNT(names); i++)
        tw_suggestion_offer(&suggestion, names[i]);
    return suggestion.best;
}

static void a_suggestion_is_near_or_absent(void **state)
{
    (void)state;
    assert_string_equal(suggest("max-setps"), "max-steps");
    assert_string_equal(suggest("domain"), "allow-domain");
    assert_null(suggest("banana"));
}

static void a_match_is_found_anywhere_in_a_long_text(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_regex *regex;
    assert_ok(op, tw_regex_new(op, "(?<=é)inv-\\d+", TW_REGEX_NOCASE, &regex));
    for (size_t before = 120; before < 270; before++) {
        tw_buf text = {0};
        for (size_t i = 0; i < before; i++)
            tw_buf_puts(&text, "é");
        tw_buf_puts(&text, "INV-20417 due");
        tw_match match;
        assert_ok(op, tw_regex_find(op, regex, text.data, text.size, 0, &match));
        assert_int_equal(match.start, 2 * before);
        assert_int_equal(match.end, 2 * before + 9);
        tw_buf_clear(&text);
    }
    tw_regex_free(regex);
}

static void a_runaway_pattern_is_stopped_and_a_bad_one_named(void **state)
{
    (void)state;
    tw_op *op = test_op();
    bool found;
    const char *text = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!";
    assert_status(op, tw_regex_test(op, "(a+)+$", 0, text, &found), TW_ELIMIT);
    assert_status(op, tw_regex_test(op, "(", 0, text, &found), TW_EUSAGE);
    assert_contains(tw_op_message(op), "parenthesis");
    assert_ok(op, tw_regex_test(op, "(", TW_REGEX_LITERAL, "a(b", &found));
    assert_true(found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(any_bytes_are_repaired_to_valid_utf8_and_survive_base64),
        cmocka_unit_test(a_cut_never_splits_a_character),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(text_stays_text_in_html_and_in_a_query),
        cmocka_unit_test(only_plain_decimals_are_numbers),
        cmocka_unit_test(a_suggestion_is_near_or_absent),
        cmocka_unit_test(a_match_is_found_anywhere_in_a_long_text),
        cmocka_unit_test(a_runaway_pattern_is_stopped_and_a_bad_one_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
