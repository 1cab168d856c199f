#include "agent/checks/citations.h"
#include "tests/support/testing.h"

static void a_citation_may_hold_brackets_and_parentheses(void **state)
{
    (void)state;
    tw_citation found;
    assert_true(
        tw_citation_find("A [link](x) (so [citation:[PDF] Tea](https://a.test/Tea_(meal))), "
                         "[Citation: B](<https://b.test/> \"B\").",
                         &found));
    assert_int_equal(found.url_size, strlen("https://a.test/Tea_(meal)"));
    assert_memory_equal(found.url, "https://a.test/Tea_(meal)", found.url_size);
    assert_true(tw_citation_find(found.end, &found));
    assert_int_equal(found.url_size, strlen("https://b.test/"));
    assert_string_equal(found.end, ".");
    assert_false(tw_citation_find("[citation:3] and a [link](https://a.test)", &found));
    assert_false(tw_citation_find("[citation:cut](https://a.test", &found));
}

static bool same_page(const char *a, const char *b)
{
    char *first = tw_page_key(a), *second = tw_page_key(b);
    bool same = strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

static void only_spellings_of_one_address_are_the_same_page(void **state)
{
    (void)state;
    assert_true(same_page("https://A.test:443", "https://a.test/"));
    assert_true(same_page("https://a.test/docs/#part", "https://a.test/docs"));
    assert_true(same_page("https://a.test/caf%C3%A9?q=%41", "https://a.test/café?q=A"));
    assert_false(same_page("https://a.test/", "https://a.test/almanac"));
    assert_false(same_page("https://a.test/?id=1", "https://a.test/?id=2"));
    assert_false(same_page("https://a.test/#/cart", "https://a.test/#/orders"));
    assert_false(same_page("https://a.test/", "https://a.test@b.test/"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_citation_may_hold_brackets_and_parentheses),
        cmocka_unit_test(only_spellings_of_one_address_are_the_same_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
