#include "tools/guards/secrets.h"

#include "base/text/encoding.h"
#include "base/text/utf8.h"
#include "tests/support/testing.h"
#include "tools/guards/totp.h"

static void check_masked(tw_mask *mask, const char *text, const char *expected)
{
    tw_buf out = {0};
    assert_string_equal(tw_mask_filter(mask, text, &out) ? tw_buf_text(&out) : text, expected);
    tw_buf_clear(&out);
}

static void a_value_is_masked_in_every_spelling(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "p&ss w/\"ö%😀",
        "P&SS W/\"ö%😀",
        "p%26ss%20w%2F%22%C3%B6%25%F0%9F%98%80",
        "p%26ss+w%2f%22%c3%b6%25%f0%9f%98%80",
        "p&ss%20w/%22%C3%B6%%F0%9F%98%80",
        "p%2526ss%2Bw%252F%2522%25C3%25B6%2525%25F0%259F%2598%2580",
        "p&amp;ss w/&quot;ö%😀",
        "&#112;&#x26;ss&nbsp;w&#x2F;&#34;&#246;%&#x1F600;",
        "p&amp;amp;ss w/&amp;quot;ö%😀",
        "p\\u0026ss w\\/\\\"\\u00f6%\\ud83d\\ude00",
        "p&ss w/\\\\\\\"ö%😀",
        "p&ss\nw/\"ö%😀",
    };
    tw_op *op = test_op();
    tw_mask mask = {NULL};
    assert_ok(op, tw_mask_add(op, &mask, spellings[0], "#"));
    for (size_t i = 0; i < TW_COUNT(spellings); i++) {
        char *text = tw_format("a=%s;", spellings[i]);
        check_masked(&mask, text, "a=#;");
        free(text);
    }
    check_masked(&mask, "p&ss w/ 100% &#1; \\", "p&ss w/ 100% &#1; \\");
    tw_mask_clear(&mask);
}

static void random_values_are_masked_after_each_encoder(void **state)
{
    (void)state;
    static const uint32_t alphabet[] = {'a',  'Z', '2', '5', '%',  '&',
                                        '\\', '"', '<', '+', 0xE9, 0x6771};
    void (*const encoders[])(tw_buf *, const char *) = {tw_buf_puts, tw_percent_encode,
                                                        tw_html_escape, tw_json_write_string};
    unsigned seed = 7;
    for (int round = 0; round < 500; round++) {
        tw_op *op = test_op();
        tw_buf value = {0};
        tw_mask mask = {NULL};
        for (int i = 0; i < 10; i++)
            tw_utf8_encode(&value, alphabet[rand_r(&seed) % TW_COUNT(alphabet)]);
        assert_ok(op, tw_mask_add(op, &mask, value.data, "§"));
        for (size_t i = 0; i < TW_COUNT(encoders); i++) {
            tw_buf encoded = {0}, out = {0};
            encoders[i](&encoded, value.data);
            assert_true(tw_mask_filter(&mask, encoded.data, &out));
            assert_contains(out.data, "§");
            assert_in_range(tw_utf8_length(out.data), 1, 3); /* JSON adds its quotes */
            tw_buf_clear(&encoded);
            tw_buf_clear(&out);
        }
        tw_buf_clear(&value);
        tw_mask_clear(&mask);
    }
}

static void masking_spares_what_is_no_secret(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_mask mask = {NULL};
    assert_ok(op, tw_mask_add(op, &mask, "secret", "<secret>pw</secret>"));
    assert_ok(op, tw_mask_add(op, &mask, "secret-and-more", "<secret>long</secret>"));
    assert_ok(op, tw_mask_add(op, &mask, "123", "<secret>cvc</secret>"));

    check_masked(&mask, "secret-and-more secret", "<secret>long</secret> <secret>pw</secret>");
    check_masked(&mask, "<secret>pw</secret>", "<secret>pw</secret>");
    check_masked(&mask, "[123]<a 51234 cvc=123", "[123]<a 51234 cvc=<secret>cvc</secret>");
    check_masked(&mask,
                 "Basic a2ltOnNlY3JldC1hbmQtbW9yZQ==", "Basic a2ltOn<secret>long</secret>Q==");
    tw_mask_clear(&mask);
}

static void one_time_codes_are_those_of_rfc_6238(void **state)
{
    (void)state;
#define KEY "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
    static const struct {
        const char *seed;
        int64_t time;
        const char *code;
    } cases[] = {
        {KEY, 59, "287082"},
        {"gezd gnbv gy3t qojq gezd gnbv gy3t qojq", 1111111109, "081804"},
        {"otpauth://totp/Shop:kim?digits=8&secret=" KEY, 20000000000, "65353130"},
        {"otpauth://totp/x?secret=" KEY "GEZDGNBVGY3TQOJQGEZA====&algorithm=SHA256&digits=8", 59,
         "46119246"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        tw_buf code = {0};
        assert_ok(op, tw_totp_code(op, cases[i].seed, cases[i].time, &code));
        assert_string_equal(code.data, cases[i].code);
        tw_buf_clear(&code);
    }
}

static tw_status load(tw_op *op, tw_secrets *secrets, const char *text)
{
    tw_config *config = test_config("secrets", test_file("secrets.json", text), NULL);
    tw_status rc = tw_secrets_load(op, secrets, config, &(tw_decoding){0});
    tw_config_free(config);
    return rc;
}

static void check_fill(tw_secrets *secrets, const char *text, const char *origin, tw_status status,
                       const char *expected)
{
    tw_op *op = test_op();
    tw_buf out = {0};
    assert_status(op, tw_secrets_fill(op, secrets, text, origin, &out), status);
    assert_contains(status ? op->message : tw_buf_text(&out), expected);
    tw_buf_clear(&out);
}

static void a_value_goes_only_to_its_own_origin(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_secrets secrets = {0};
    assert_ok(op, load(op, &secrets,
                       "\xEF\xBB\xBF{\"*.shop.test\": {\"pw\": \"wide\"},\r\n"
                       " \"pay.shop.test\": {\"pw\": \"narrow\"},"
                       " \"http://old.test:81\": {\"pw\": \"plain\"}, \"pin\": 4821}"));

    check_fill(&secrets, "<secret>pw</secret>", "https://www.shop.test", TW_OK, "wide");
    check_fill(&secrets, "<secret>pw</secret>", "https://pay.shop.test", TW_OK, "narrow");
    check_fill(&secrets, "<secret>pw</secret>", "http://old.test:81", TW_OK, "plain");
    check_fill(&secrets, "(<secret>pin</secret>)", "http://any.test", TW_OK, "(4821)");
    static const char *const foreign[] = {"http://shop.test", "https://shop.test.evil.test",
                                          "https://myshop.test", "http://old.test", "null"};
    for (size_t i = 0; i < TW_COUNT(foreign); i++)
        check_fill(&secrets, "<secret>pw</secret>", foreign[i], TW_EBLOCKED, foreign[i]);
    check_fill(&secrets, "<secret>pass</secret>", "https://shop.test", TW_EBLOCKED, "pin");
    check_fill(&secrets, "<secret>pw", "https://shop.test", TW_EBLOCKED, "nothing was typed");
    tw_secrets_clear(&secrets);
}

static void values_come_from_variables_commands_and_seeds(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_secrets secrets = {0};
    tw_buf code = {0};
    setenv("TEST_SHOP_PASSWORD", "from-variable", 1);
    setenv("TEST_VENDOR_API_KEY", "sk-0123456789", 1);
    assert_ok(op, load(op, &secrets,
                       "{\"a\": {\"env\": \"TEST_SHOP_PASSWORD\"},"
                       " \"b\": {\"command\": \"printf 'from-shell\\\\nlogin: kim'\"},"
                       " \"c\": {\"command\": [\"echo\", \"$literal\"]},"
                       " \"shop_bu_2fa_code\": \"" KEY "\"}"));

    check_fill(&secrets, "<secret>a</secret> <secret>b</secret> <secret>c</secret>.", "null", TW_OK,
               "from-variable from-shell $literal.");
    assert_ok(op,
              tw_secrets_fill(op, &secrets, "<secret>shop_bu_2fa_code</secret>", "null", &code));
    assert_int_equal(strspn(code.data, "0123456789"), 6);
    check_masked(&secrets.mask, code.data, "<secret>shop_bu_2fa_code</secret>");
    check_masked(&secrets.mask, KEY, "<secret>shop_bu_2fa_code</secret>");
    check_masked(&secrets.mask, "Bearer sk-0123456789", "Bearer [API key]");
    tw_buf_clear(&code);
    tw_secrets_clear(&secrets);
}

static void a_bad_file_is_explained_without_quoting_a_value(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"pw\": hunter2}", "line 1"},
        {"[\"hunter2\"]", "expected {name: value}"},
        {"{\"pw\": [\"hunter2\"]}", "secret \"pw\""},
        {"{\"pw\": \"\"}", "empty"},
        {"{\"pw\": {\"env\": \"TEST_NOT_SET\"}}", "TEST_NOT_SET"},
        {"{\"pw\": {\"command\": \"echo hunter2; exit 3\"}}", "status 3"},
        {"{\"code\": {\"totp\": \"hunter2!\"}}", "base32"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        tw_secrets secrets = {0};
        assert_status(op, load(op, &secrets, cases[i][0]), TW_EUSAGE);
        assert_contains(op->message, cases[i][1]);
        assert_lacks(op->message, "unter2");
        tw_secrets_clear(&secrets);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_masked_in_every_spelling),
        cmocka_unit_test(random_values_are_masked_after_each_encoder),
        cmocka_unit_test(masking_spares_what_is_no_secret),
        cmocka_unit_test(one_time_codes_are_those_of_rfc_6238),
        cmocka_unit_test(a_value_goes_only_to_its_own_origin),
        cmocka_unit_test(values_come_from_variables_commands_and_seeds),
        cmocka_unit_test(a_bad_file_is_explained_without_quoting_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
