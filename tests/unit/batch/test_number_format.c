#include "batch/xlsx/number_format.h"
#include "tests/support/testing.h"

typedef struct {
    const char *format;
    double number;
    const char *shown;
} example;

static void check(const example *examples, size_t count, bool counts_from_1904)
{
    for (size_t i = 0; i < count; i++) {
        tw_buf shown = {0};
        tw_number_show(&shown, examples[i].number, examples[i].format, counts_from_1904);
        assert_string_equal(tw_buf_text(&shown), examples[i].shown);
        tw_buf_clear(&shown);
    }
}

static void numbers_show_as_their_format_says(void **state)
{
    (void)state;
    static const char phone[] = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####";
    static const char books[] =
        "_(\"$\"* #,##0.00_);_(\"$\"* \\(#,##0.00\\);_(\"$\"* \"-\"??_);_(@_)";
    static const example examples[] = {
        {"General", 0.1 + 0.2, "0.3"},
        {"General", -4155550132123.0, "-4155550132123"},
        {"General", 1e-7, "0.0000001"},
        {"@", -7, "-7"},
        {"00000", 501, "00501"},
        {"00000", 1234567, "1234567"},
        {"\"INV-\"0000", 42, "INV-0042"},
        {"000\\-00\\-0000", 12345678, "012-34-5678"},
        {phone, 5550132, "555-0132"},
        {phone, 4155550132, "(415) 555-0132"},
        {"0.00", 2.675, "2.68"},
        {"0.00", -0.004, "0.00"},
        {"#.##", 7, "7"},
        {"#,##0.00 [$€-407]", 999.999, "1,000.00 €"},
        {books, -1234.5, "$(1,234.50)"},
        {books, 0, "$-"},
        {"0.0,\"k\"", 1250, "1.3k"},
        {"[Red]0.0%", 0.075, "7.5%"},
        {"0.00E+00", 99999, "1.00E+05"},
        {"##0.0E+0", 0.004, "4.0E-3"},
        {"# ?/?", -2.675, "-2 2/3"},
        {"# ?/8", 0.5, "4/8"},
    };
    check(examples, TW_COUNT(examples), false);
}

static void dates_show_as_their_format_says(void **state)
{
    (void)state;
    static const example examples[] = {
        {"dd.mm.yyyy", 46085, "04.03.2026"},
        {"m/d/yy h:mm", 46085.628, "3/4/26 15:04"},
        {"[$-409]dddd, mmm d;@", 46085, "Wednesday, Mar 4"},
        {"yyyy\"年\"m\"月\"", 46085, "2026年3月"},
        {"yyyy-mm-dd hh:mm:ss", 46085.9999999, "2026-03-05 00:00:00"},
        {"yyyy-mm-dd", 1, "1900-01-01"},
        {"h:mm AM/PM", 0.5, "12:00 PM"},
        {"mm:ss.00", 61.25 / 86400, "01:01.25"},
        {"[h]:mm", 1.25, "30:00"},
        {"yyyy-mm-dd", 20260304, "20260304"},
    };
    check(examples, TW_COUNT(examples), false);
    check(&(example){"yyyy-mm-dd", 44623, "2026-03-04"}, 1, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_show_as_their_format_says),
        cmocka_unit_test(dates_show_as_their_format_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
