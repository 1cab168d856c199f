#include "agent/agent.h"
#include "agent/checks/evidence.h"
#include "tests/support/testing.h"

static void hear(tw_evidence *evidence, cJSON *json)
{
    tw_op *op = test_op();

    if (!tw_json_get(json, "agent"))
        assert_ok(op, tw_json_set(op, json, "agent", tw_json("'main'")));
    tw_registry *registry;
    assert_ok(op, tw_registry_new(op, NULL, &registry));
    assert_ok(op, tw_features_list_actions(op, registry));
    tw_event event = {tw_json_string(json, "type", ""), json,
                      .action = tw_action_of(registry, json)};
    assert_ok(op, tw_evidence_add_event(op, evidence, "main", &event));
    tw_registry_free(registry);
    cJSON_Delete(json);
}

static void see(tw_evidence *evidence, const char *page)
{
    hear(evidence,
         tw_json("{type:'observed', url:'http://shop.test:8123/a/', page_text:%s}", page));
}

static void act(tw_evidence *evidence, const char *name, const char *params, const char *text,
                const char *content)
{
    hear(evidence, tw_json("{type:'action_started', name:%s, params:%o}", name, test_json(params)));
    hear(evidence, tw_json("{type:'action_finished', name:%s, params:%o, status:'ok', text:%s, "
                           "content:%s}",
                           name, test_json(params), text, content));
}

/* expected is the unseen claims, joined with "|". It takes answer over. */
static void assert_unseen_in(const tw_evidence *evidence, cJSON *answer, const char *expected)
{
    tw_op *op = test_op();
    cJSON *unseen = tw_json("[]"), *urls = tw_json("[]");
    tw_buf joined = {0};
    const cJSON *claim;

    assert_ok(op, tw_evidence_check(op, evidence, answer, unseen, urls));
    cJSON_ArrayForEach(claim, unseen)
        tw_buf_printf(&joined, "%s%s", claim->valuestring, claim->next ? "|" : "");
    if (strcmp(tw_buf_text(&joined), expected) != 0)
        fail_msg("%s: unseen \"%s\", not \"%s\"", tw_json_print(answer), tw_buf_text(&joined),
                 expected);
    tw_buf_clear(&joined);
    cJSON_Delete(urls);
    cJSON_Delete(unseen);
    cJSON_Delete(answer);
}

static void assert_unseen(const tw_evidence *evidence, const char *answer, const char *expected)
{
    assert_unseen_in(evidence, tw_json("%s", answer), expected);
}

typedef struct {
    const char *page, *answer, *unseen;
} example;

static void check_examples(const example *examples, size_t count)
{
    for (const example *e = examples; e < examples + count; e++) {
        tw_evidence evidence = {0};
        see(&evidence, e->page);
        assert_unseen(&evidence, e->answer, e->unseen);
        tw_evidence_clear(&evidence);
    }
}

static void every_spelling_of_a_number_supports_every_other(void **state)
{
    static const char *const spellings[] = {
        "1249",     "$1,249.00",      "1.249,00 €", "1 249", "1\u00A0249,0", "1\u202F249", "1'249",
        "1’249.00", "USD1249.0 only", "１２４９円", "١٢٤٩",  "1.249k",       "１，２４９",
    };

    (void)state;
    for (size_t page = 0; page < TW_COUNT(spellings); page++)
        for (size_t answer = 0; answer < TW_COUNT(spellings); answer++)
            check_examples(&(example){spellings[page], spellings[answer], ""}, 1);
}

static void numbers_are_matched_by_value(void **state)
{
    static const example examples[] = {
        {"1.2k stars", "1,200 stars", ""},
        {"1200 stars", "1.2K stars", ""},
        {"1,249 stars", "about 1.2k", ""},
        {"1,249 stars", "1.3k or 1200", "1.3k|1200"},
        {"rated 1.2", "1.2k", "1.2k"},
        {"3,500,000", "3.5 million, or 350万", ""},
        {"12,34,567", "1234567", ""},
        {"a pole of 5 metres", "5m", ""},
        {"$1,249.00", "249, 12490, 124.9 and 1", "249|12490|124.9|1"},
        {"19,90 €", "19.9, not 19", "19"},
        {"only $.50", "0.5", ""},
        {"Anvil,149.50,3", "3 at 149.5", ""},
        {"7 and 120", "7,120,8", "8"},
        {"sizes 10 200", "10 and 200", ""},
        {"version 1.22.3", "1.22.3, not 1.22.4", "1.22.4"},
        {"v2.14.1 at 10.0.0.1", "2.14.1, not 2.14.2 or 10.0.1.0", "2.14.2|10.0.1.0"},
        {"5:30 PM to 21:15", "17:30 to 9:15 pm, not 18:30", "18"},
        {"$1,024^99", "1024.99, not 102499", "102499"},
        {"March 5, 2026", "2026-03-05 or 05.03.2026", ""},
        {"three left", "3 left, 4 sold", "4"},
        {"+1 (555) 010-2030", "15550102030 or 555-010-2030", ""},
        {"5550102030", "(555) 010-2030", ""},
        {"INV-20417", "INV-20417, INV-20418, INV-20418", "20418"},
        {"nothing", "It is in report2026.csv", ""},
    };

    (void)state;
    check_examples(examples, TW_COUNT(examples));
}

static void list_numbering_is_not_a_claim(void **state)
{
    static const example examples[] = {
        {"x", "1. Kettle\n2. Teapot\n   1) red\n   2) blue\n**3.** Cup", ""},
        {"x", "Two ways: (1) walk, (2) ride. Step 3: rest [1]", ""},
        {"x", "Ranking: 1. Kettle 2. Teapot", ""},
        {"x", "| 1 | Kettle | 24 |\n| 2 | Teapot | 31 |", "24|31"},
        {"x", "249. That is the price.", "249"},
        {"x", "I found 1. It is red.", "1"},
        {"x", "1. Buy 2 kettles", "2"},
    };

    (void)state;
    check_examples(examples, TW_COUNT(examples));
}

static void addresses_are_matched_whatever_surrounds_them(void **state)
{
    static const char page[] = "See https://www.Docs.test/v2/a%20b.pdf?x=1&amp;y=2, "
                               "https://wiki.test/Tea_(drink) or help.example.org/faq/. "
                               "Write to Kim.Lee+shop@mail.test.";
    static const example examples[] = {
        {page, "(https://docs.test/v2/a%20b.pdf?x=1&y=2).", ""},
        {page, "[Tea](https://wiki.test/Tea_(drink)), **http://docs.test/**!", ""},
        {page, "<https://help.example.org/faq#top> and 'https://docs.test/v2/a%20b.pdf'", ""},
        {page, "见https://wiki.test/Tea_(drink)。", ""},
        {page, "kim.lee+shop@MAIL.test; http://shop.test:8123/a", ""},
        {page, "(https://docs.test), [https://docs.test]. https://docs.test? https://wiki.test.",
         ""},
        {page, "Tea,https://help.example.org/faq,77", "77"},
        {page, "[New](https://docs.test/v3/a%20b.pdf).", "https://docs.test/v3/a%20b.pdf"},
        {page, "https://docs.test/v2", "https://docs.test/v2"},
        {page, "https://docs.test.evil.test/", "https://docs.test.evil.test/"},
        {page, "www.other.test, other.com/x", "www.other.test|other.com/x"},
        {page, "lee@mail.test.", "lee@mail.test"},
        {page, "Node.js and notes.md, e.g. this", ""},
    };

    (void)state;
    check_examples(examples, TW_COUNT(examples));
}

static void relative_links_count_as_seen(void **state)
{
    tw_evidence evidence = {0};

    (void)state;
    see(&evidence, "Shop");
    act(&evidence, "find_elements", "{}", "Found", "a href=\"/kettle\"\na href=cup.html");
    assert_unseen(&evidence, "http://shop.test:8123/kettle http://shop.test:8123/a/cup.html", "");
    tw_evidence_clear(&evidence);
}

static void what_the_model_typed_or_wrote_is_no_evidence(void **state)
{
    tw_evidence evidence = {0};

    (void)state;
    see(&evidence, "Order 5120");
    act(&evidence, "input", "{\"index\":77,\"text\":\"5120 1387.50\"}", "Typed into 77", NULL);
    act(&evidence, "write_file", "{\"file_name\":\"n.md\",\"content\":\"9921 a@b.test\"}", "",
        NULL);
    act(&evidence, "read_file", "{\"file_name\":\"n.md\"}", "", "9921 a@b.test");
    act(&evidence, "evaluate", "{\"code\":\"[4242, stock]\"}", "", "[4242,808]");
    act(&evidence, "evaluate", "{\"code\":\"p.textContent = '6161'\"}", "", "");
    act(&evidence, "search_page", "{\"pattern\":\"3131\"}", "No match for 3131", NULL);
    act(&evidence, "search_page", "{\"pattern\":\"7007\"}", "Found 7007", "Room 7007");
    hear(&evidence, tw_json("{type:'action_finished', name:'navigate', status:'ok', params:{url:"
                            "'http://shop.test/gone'}, effect:{page:{http_status:404}}}"));
    act(&evidence, "navigate", "{\"url\":\"http://shop.test/s?q=5544\"}", "Opened", NULL);
    act(&evidence, "wait_agents", "{}", "", "It costs 2323");
    see(&evidence, "You sought 1,387.5 and 5544 and 6161 at http://shop.test/gone");

    assert_unseen(&evidence, "5120, 808, 7007, http://shop.test/s?q=5544", "");
    assert_unseen(&evidence, "77, 1387.50, 9921, a@b.test, 4242, 6161, 3131, 5544, 2323",
                  "77|1387.50|9921|a@b.test|4242|6161|3131|5544|2323");
    assert_unseen(&evidence, "http://shop.test/gone", "http://shop.test/gone");
    see(&evidence, "A page shows 9921 by itself");
    assert_unseen(&evidence, "9921", "");
    tw_evidence_clear(&evidence);
}

static void only_the_users_own_tasks_are_evidence(void **state)
{
    tw_evidence evidence = {0};

    (void)state;
    hear(&evidence, tw_json("{type:'run_started', task:'Buy 14'}"));
    hear(&evidence, tw_json("{type:'instruction', text:'Mail kim@mail.test'}"));
    hear(&evidence, tw_json("{type:'run_started', agent:'scout', task:'Confirm 15'}"));
    hear(&evidence, tw_json("{type:'observed', agent:'scout', page_text:'16'}"));
    hear(&evidence, tw_json("{type:'notice', kind:'objection', text:'Unseen: 17'}"));
    assert_unseen(&evidence, "14, 15, 16, 17, kim@mail.test", "15|17");
    tw_evidence_clear(&evidence);
}

static void data_is_checked_to_any_depth(void **state)
{
    tw_evidence evidence = {0};

    (void)state;
    see(&evidence, "24,50 € and 1249");
    assert_unseen_in(&evidence,
                     test_json("{\"k9\":[{\"a\":24.5,\"b\":\"31 cups\"},1249,0.25,true]}"),
                     "31|0.25");
    tw_evidence_clear(&evidence);
}

static void a_full_set_forgets_its_oldest_keys_and_stops_growing(void **state)
{
    const uint64_t total = UINT64_C(3) * TW_SEEN_SET_KEEPS + 5;
    tw_seen_set set = {0};

    (void)state;
    for (uint64_t key = 1; key <= total; key++)
        tw_seen_add(&set, key);
    for (uint64_t key = total; key > total - TW_SEEN_SET_KEEPS; key -= 97)
        assert_true(tw_seen_has(&set, key));
    assert_false(tw_seen_has(&set, 1));
    assert_true((set.newer.capacity + set.older.capacity) * sizeof(uint64_t) <= 8 << 20);
    tw_seen_clear(&set);
}

static void any_text_supports_itself(void **state)
{
    static const char *const pieces[] = {
        "1",  "23",     "456", "0", ",", ".", " ",  "\n", "k",    "(",    ")",       "-", "'",
        "万", "\u00A0", "@",   "/", "?", "a", "%2", "#",  ".com", "www.", "http://", "[", ":"};
    unsigned seed = 7;

    (void)state;
    for (int round = 0; round < 5000; round++) {
        tw_evidence evidence = {0};
        tw_buf text = {0};
        tw_op *op = test_op();
        for (int i = 0; i < 12; i++)
            tw_buf_puts(&text, pieces[(size_t)rand_r(&seed) % TW_COUNT(pieces)]);
        assert_ok(op, tw_evidence_add_given(op, &evidence, text.data));
        assert_unseen(&evidence, text.data, "");
        tw_buf_clear(&text);
        tw_evidence_clear(&evidence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_number_supports_every_other),
        cmocka_unit_test(numbers_are_matched_by_value),
        cmocka_unit_test(list_numbering_is_not_a_claim),
        cmocka_unit_test(addresses_are_matched_whatever_surrounds_them),
        cmocka_unit_test(relative_links_count_as_seen),
        cmocka_unit_test(what_the_model_typed_or_wrote_is_no_evidence),
        cmocka_unit_test(only_the_users_own_tasks_are_evidence),
        cmocka_unit_test(data_is_checked_to_any_depth),
        cmocka_unit_test(a_full_set_forgets_its_oldest_keys_and_stops_growing),
        cmocka_unit_test(any_text_supports_itself),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
