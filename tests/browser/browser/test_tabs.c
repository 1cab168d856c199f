#include <stdio.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "browser/target/state.h"
#include "tests/support/site.h"

static tw_browser *browser;
static tw_config *config;
static test_site *site;
static tw_context *context;
static tw_tab *tab;
static tw_op *op;
static cJSON *kept; /* what the helpers return, until the test ends */
static char *downloads;

static const cJSON *keep(cJSON *value)
{
    cJSON_AddItemToArray(kept, value);
    return value;
}

static void take_focused_tab(void)
{
    tw_tab_release(tab);
    assert_ok(op, tw_context_focused_tab(op, context, &tab));
}

static bool is_loaded(void *unused)
{
    (void)unused;
    tw_tab_state state = tw_tab_get_state(tab);
    return !state.navigating && state.loaded && !state.loading;
}

static void go_to(const char *url)
{
    tw_tab_release(tab);
    assert_ok(op, tw_context_prepare_navigation(op, context, url, &tab));
    assert_ok(op,
              tw_tab_call(op, tab, NULL, "Page.navigate", tw_json("{url:%s}", url), NULL, NULL));
    assert_ok(op, tw_tab_wait(op, tab, is_loaded, NULL, NULL));
}

static void show(const char *html)
{
    go_to(test_site_page(site, "/", html));
}

static tw_cdp_request *start_script(const char *session, const char *code)
{
    return tw_tab_send(
        tab, session, "Runtime.evaluate",
        tw_json("{expression:%s, awaitPromise:true, userGesture:true, returnByValue:true}", code));
}

static const cJSON *run_in(const char *session, const char *code)
{
    cJSON *result;
    assert_ok(op, tw_cdp_request_await(op, start_script(session, code), NULL, &result));
    return tw_json_at(keep(result), "result.value");
}

static const cJSON *run(const char *code)
{
    return run_in(NULL, code);
}

static tw_wait_end end_of(const char *code, tw_wait wait)
{
    assert_status(op, tw_cdp_request_await(op, start_script(NULL, code), &wait, NULL), TW_EFAILED);
    return wait.end;
}

static const cJSON *await_notice(const char *kind)
{
    for (;;) {
        const cJSON *notices = keep(tw_context_take_notices(context)), *notice;
        cJSON_ArrayForEach(notice, notices)
            if (tw_json_is(notice, "kind", kind))
                return notice;
        assert_ok(op, tw_op_sleep(op, 5));
    }
}

static const char *notice_text(const char *kind)
{
    return tw_json_string(await_notice(kind), "text", "");
}

static const cJSON *tabs(void)
{
    cJSON *list;
    assert_ok(op, tw_context_tabs(op, context, &list));
    return keep(list);
}

static size_t count_frames(void)
{
    tw_frames frames;
    assert_ok(op, tw_tab_frames(op, tab, &frames));
    size_t count = frames.count;
    tw_frames_clear(&frames);
    return count;
}

static void frames_of_other_processes_have_their_own_session(void **state)
{
    (void)state;
    test_site_page(site, "/inner", "<title>Inner</title>");
    test_site_page(site, "/outer", "<title>Outer</title><iframe src='{{A}}/inner'></iframe>");
    show("<iframe src='{{B}}/outer'></iframe>");

    tw_frames frames;
    assert_ok(op, tw_tab_frames(op, tab, &frames));
    assert_int_equal(frames.count, 3);
    assert_string_equal(frames.items[1].parent_id, frames.items[0].id);
    assert_string_equal(frames.items[2].parent_id, frames.items[1].id);
    assert_string_equal(frames.items[1].url, test_site_url(site, 'B', "/outer"));
    assert_string_equal(frames.items[2].origin, test_site_url(site, 'A', ""));
    assert_json(run_in(frames.items[1].session, "document.title"), "\"Outer\"");

    run("document.querySelector('iframe').remove()");
    tw_wait wait = {0};
    assert_status(
        op,
        tw_cdp_request_await(op, start_script(frames.items[1].session, "new Promise(() => {})"),
                             &wait, NULL),
        TW_EFAILED);
    assert_int_equal(count_frames(), 1);
    tw_frames_clear(&frames);
}

static void a_reload_changes_the_document_and_a_fragment_only_the_url(void **state)
{
    (void)state;
    show("<p>Text");
    tw_position first = tw_context_position(context);
    assert_int_equal(tw_tab_get_state(tab).http_status, 200);

    run("location.hash = 'end'; new Promise(done => onhashchange = () => done())");
    tw_position moved = tw_context_position(context);
    assert_int_equal(moved.document, first.document);
    assert_int_not_equal(moved.url_hash, first.url_hash);
    assert_false(moved.navigating);

    end_of("location.reload(); new Promise(() => {})", (tw_wait){0});
    assert_ok(op, tw_tab_wait(op, tab, is_loaded, NULL, NULL));
    assert_int_not_equal(tw_context_position(context).document, first.document);
}

static void a_wait_says_why_it_ended(void **state)
{
    (void)state;
    show("<p>Text");
    assert_int_equal(end_of("new Promise(() => {})", (tw_wait){.timeout_ms = 30}), TW_END_TIMEOUT);

    assert_int_equal(end_of("window.answer = prompt('Name?', 'Kim')", (tw_wait){0}), TW_END_DIALOG);
    assert_json(keep(tw_tab_dialog(tab)),
                "{\"type\":\"prompt\", \"message\":\"Name?\", \"default_text\":\"Kim\"}");
    assert_ok(op, tw_tab_answer_dialog(op, tab, true, NULL));
    assert_json(run("answer"), "\"Kim\"");

    assert_int_equal(end_of("location = '/_text?delay=100000'; new Promise(() => {})",
                            (tw_wait){.stop_on_navigation = true}),
                     TW_END_NAVIGATION);
    show("<title>Next</title>");
    assert_json(run("document.title"), "\"Next\"");
}

static void an_alert_is_dismissed_and_told(void **state)
{
    (void)state;
    show("<p>Text");
    assert_json(run("alert('Card declined'); 7"), "7");
    assert_contains(notice_text("alert"), "Card declined");
}

static void only_our_own_navigation_overrides_a_warning_to_stay(void **state)
{
    (void)state;
    show("<script>onbeforeunload = event => event.preventDefault()</script>");
    assert_int_equal(end_of("location = '/other'; new Promise(() => {})", (tw_wait){0}),
                     TW_END_DIALOG);
    assert_ok(op, tw_tab_answer_dialog(op, tab, false, NULL));
    assert_json(run("location.pathname"), "\"/\"");
    assert_false(tw_context_position(context).navigating);

    go_to(test_site_page(site, "/other", "<p>Other"));
    assert_json(run("location.pathname"), "\"/other\"");
    assert_contains(notice_text("alert"), "may not be saved");
}

static bool has_no_popup_pending(void *unused)
{
    (void)unused;
    return !tw_tab_get_state(tab).popups_pending;
}

static void the_focus_follows_a_popup_and_returns(void **state)
{
    (void)state;
    test_site_page(site, "/popup", "<title>Consent</title>");
    show("<title>Opener</title>");
    run("open('/popup'), 0");
    assert_ok(op, tw_tab_wait(op, tab, has_no_popup_pending, NULL, NULL));
    take_focused_tab();
    assert_ok(op, tw_tab_wait(op, tab, is_loaded, NULL, NULL));
    assert_json(run("document.title"), "\"Consent\"");
    assert_json(tw_json_at(tabs(), "1.focused"), "true");

    tw_cdp_request_abandon(start_script(NULL, "close()"));
    await_notice("tab_closed");
    take_focused_tab();
    assert_json(run("document.title"), "\"Opener\"");
    assert_int_equal(cJSON_GetArraySize(tabs()), 1);
}

static void tabs_past_the_limit_are_refused(void **state)
{
    (void)state;
    show("<p>Text");
    run("open(), open(), open(), 0");
    assert_contains(notice_text("tab_closed"), "limit of 3");
    assert_int_equal(cJSON_GetArraySize(tabs()), 3);
    assert_status(op, tw_context_open_tab(op, context), TW_EFAILED);
    assert_contains(op->message, "--max-tabs");
}

/* Real frames in such numbers cost ten seconds, so these are only announced. */
static void frames_past_the_limit_are_left_out_and_told(void **state)
{
    (void)state;
    tw_context_lock(context);
    for (int i = 0; i < TW_MAX_FRAMES + 10; i++) {
        cJSON *params =
            tw_json("{frameId:%s, parentFrameId:%s}", "12345678", tab->state.main_frame);
        snprintf(tw_json_get(params, "frameId")->valuestring, 8, "%d", i);
        tw_targets_on_event(browser, tab->state.session, "Page.frameAttached", keep(params));
    }
    tw_context_unlock(context);
    assert_int_equal(count_frames(), TW_MAX_FRAMES);
    assert_contains(notice_text("limit"), "more than 500 frames");
}

static void closing_the_last_tab_leaves_a_blank_one(void **state)
{
    (void)state;
    show("<p>Text");
    assert_status(op, tw_context_switch_tab(op, context, "nope"), TW_EFAILED);
    assert_contains(op->message, tw_tab_get_state(tab).id);
    assert_ok(op, tw_context_close_tab(op, context, tw_tab_get_state(tab).id));
    assert_int_equal(end_of("new Promise(() => {})", (tw_wait){0}), TW_END_CLOSED);
    assert_json(tw_json_at(tabs(), "0.url"), "\"about:blank\"");
}

static void a_page_that_freezes_again_and_again_can_be_left(void **state)
{
    (void)state;
    show("<title>Busy</title>");
    tw_tab_state before = tw_tab_get_state(tab);
    run("setInterval(() => { for (;;); }, 20), 0");
    end_of("new Promise(done => setTimeout(done, 50))", (tw_wait){.timeout_ms = 200});
    assert_json(tw_json_at(tabs(), "0.title"), "\"Busy\"");
    show("<title>Calm</title>");
    assert_json(run("document.title"), "\"Calm\"");
    assert_string_equal(tw_tab_get_state(tab).id, before.id);
}

static void a_crashed_tab_is_reopened_and_told(void **state)
{
    (void)state;
    show("<title>Fragile</title>");
    tw_wait wait = {0};
    assert_status(op, tw_tab_call(op, tab, NULL, "Page.crash", tw_json("{}"), &wait, NULL),
                  TW_EFAILED);
    assert_contains(notice_text("crashed"), "may or may not");
    take_focused_tab();
    assert_json(run("document.title"), "\"Fragile\"");
    assert_int_equal(cJSON_GetArraySize(tabs()), 1);
}

static void downloads_keep_to_their_folder_and_overwrite_nothing(void **state)
{
    (void)state;
    show("<p>Text");
    run("location = '/_download?name=sales.csv&body=first', 0");
    assert_contains(notice_text("download"), "downloads/sales.csv");
    run("location = '/_download?name=sales.csv&body=second', 0");
    char *text;
    assert_ok(op, tw_file_read_text(op, tw_json_string(await_notice("download"), "path", ""), 99,
                                    NULL, &text));
    assert_string_equal(text, "second");
    free(text);
    assert_false(tw_context_position(context).navigating);

    run("const save = (name, size) => Object.assign(document.createElement('a'), {download: name,"
        " href: URL.createObjectURL(new Blob([new Uint8Array(size)]))}).click();"
        "save('../../up.txt', 1)");
    assert_contains(tw_json_string(await_notice("download"), "path", ""), downloads);
    run("save('large.bin', 3 << 20)");
    assert_contains(notice_text("download_failed"), "limit of 1 MiB");
    assert_ok(op, tw_context_await_downloads(op, context));
    for (cJSON *names = NULL; cJSON_GetArraySize(names) != 3; keep(names)) {
        assert_ok(op, tw_op_sleep(op, 5));
        assert_ok(op, tw_folder_list(op, downloads, &names));
    }
}

static void a_reply_past_the_limit_fails_alone(void **state)
{
    (void)state;
    assert_int_equal(end_of("'x'.repeat(65 << 20)", (tw_wait){.timeout_ms = 110000}), TW_END_ERROR);
    assert_contains(op->message, "64 MiB");
    assert_json(run("6 * 7"), "42");
}

static void page_errors_and_failed_requests_are_noticed(void **state)
{
    (void)state;
    show("<script>console.error('no stock', 7)</script>");
    assert_string_equal(notice_text("console_error"), "no stock 7");
    run("setTimeout(() => null.price), 0");
    assert_contains(notice_text("console_error"), "TypeError");
    run("fetch('http://127.0.0.1:1/api').catch(() => 0)");
    assert_contains(notice_text("request_failed"), "GET http://127.0.0.1:1/api: net::");
}

static void add_stub(const char *json)
{
    assert_ok(op, tw_context_add_stub(op, context, keep(test_json(json))));
}

static void the_newest_stub_answers_and_is_logged(void **state)
{
    (void)state;
    show("<p>Text");
    assert_ok(op, tw_context_log_requests(op, context));
    test_site_take_requests(site);
    add_stub("{\"url\":\"*/api/*\", \"status\":500, \"body\":\"old\"}");
    add_stub(
        "{\"url\":\"/api/pay\", \"method\":\"put\", \"status\":201, \"body\":{\"paid\":true}}");

    assert_json(
        run("fetch('http://localhost:2/api/pay?id=1', {method: 'PUT'}).then(r => r.json())"),
        "{\"paid\":true}");
    assert_json(run("fetch('/api/pay').then(r => r.status)"), "500");
    assert_lacks(test_site_take_requests(site), "/api");
    cJSON *requests;
    assert_ok(op, tw_context_requests(op, context, &requests));
    char *text = tw_json_print(keep(requests));
    assert_contains(text, "{\"method\":\"PUT\",\"url\":\"http://localhost:2/api/pay?id=1\"}");
    free(text);
}

static void open_context(tw_context *logins_from)
{
    tw_tab_release(tab);
    tab = NULL;
    const tw_context_options options = {
        .download_folder = downloads, .isolated = true, .logins_from = logins_from};
    assert_ok(op, tw_context_open(op, browser, config, &options, &context));
    take_focused_tab();
}

static void contexts_share_cookies_only_by_copy(void **state)
{
    (void)state;
    show("<script>document.cookie ||= 'user=kim'</script>");
    tw_context *parent = context;
    open_context(parent);
    show("<p>Text");
    assert_json(run("document.cookie"), "\"user=kim\"");
    tw_context *child = context;
    open_context(NULL);
    show("<p>Text");
    assert_json(run("document.cookie"), "\"\"");
    tw_context_free(child);
    tw_context_free(parent);
}

static void a_snapshot_brings_back_tabs_and_logins(void **state)
{
    (void)state;
    show("<p>Text");
    run("document.cookie = 'user=kim'; localStorage.token = 't1'");
    assert_ok(op, tw_context_open_tab(op, context));
    go_to(test_site_page(site, "/second", "<p>Second"));
    const cJSON *before = tabs();
    cJSON *storage, *snapshot;
    assert_ok(op, tw_context_storage(op, context, &storage));
    assert_json(tw_json_at(keep(storage), "origins.0.localStorage"),
                "[{\"name\":\"token\", \"value\":\"t1\"}]");
    assert_ok(op, tw_context_snapshot(op, context, &snapshot));
    tw_context *first = context;
    open_context(NULL);
    tw_context_free(first);

    assert_ok(op, tw_context_restore(op, context, keep(snapshot)));

    assert_true(cJSON_Compare(tabs(), before, true));
    take_focused_tab();
    assert_json(run("[location.pathname, document.cookie, localStorage.token]"),
                "[\"/second\", \"user=kim\", \"t1\"]");
}

static int set_up(void **state)
{
    (void)state;
    op = test_op();
    kept = cJSON_CreateArray();
    open_context(NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    tw_tab_release(tab);
    tab = NULL;
    tw_context_free(context);
    cJSON_Delete(kept);
    return 0;
}

static int start_browser(void **state)
{
    (void)state;
    op = test_op();
    site = test_site_start();
    downloads = tw_path_join(test_folder(), "downloads");
    config = test_config("browser-arg", "--site-per-process", "max-tabs", "3", "max-download-mb",
                         "1", "browser-timeout", "2m", NULL);
    assert_ok(op, tw_browser_launch(op, config, &browser));
    return 0;
}

static int stop_browser(void **state)
{
    (void)state;
    tw_browser_free(browser);
    tw_config_free(config);
    test_site_stop(site);
    free(downloads);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(frames_of_other_processes_have_their_own_session),
        TEST(a_reload_changes_the_document_and_a_fragment_only_the_url),
        TEST(a_wait_says_why_it_ended),
        TEST(an_alert_is_dismissed_and_told),
        TEST(only_our_own_navigation_overrides_a_warning_to_stay),
        TEST(the_focus_follows_a_popup_and_returns),
        TEST(tabs_past_the_limit_are_refused),
        TEST(frames_past_the_limit_are_left_out_and_told),
        TEST(closing_the_last_tab_leaves_a_blank_one),
        TEST(a_page_that_freezes_again_and_again_can_be_left),
        TEST(a_crashed_tab_is_reopened_and_told),
        TEST(downloads_keep_to_their_folder_and_overwrite_nothing),
        TEST(a_reply_past_the_limit_fails_alone),
        TEST(page_errors_and_failed_requests_are_noticed),
        TEST(the_newest_stub_answers_and_is_logged),
        TEST(contexts_share_cookies_only_by_copy),
        TEST(a_snapshot_brings_back_tabs_and_logins),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
