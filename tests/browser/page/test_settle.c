#include "tests/browser/page/fixture.h"

#define assert_settled() assert_lacks(tw_buf_text(&the.said), "still busy")

/* Clicks a button that runs `code`, after which done() must have been called. The setup
 * may hide the button until it is ready. */
static void assert_awaited(const char *setup, const char *code)
{
    char *html =
        tw_format("<button id=b>Go</button><p id=o>Waiting</p><script>const done = () => "
                  "o.textContent = 'Finished'; %s; b.onclick = async () => { %s }</script>",
                  setup, code);
    visit(html);
    free(html);
    for (int i = 0; i < 30 && !strstr(the.seen.text, "/>Go"); i++) {
        next_action();
        assert_ok(the.op, tw_page_await_change(the.op, the.page, 1000));
        look();
    }
    assert_acts(press, at("Go"));
    assert_settled();
    assert_contains(look(), "Finished");
}

TEST(a_chain_of_timers_and_requests_is_awaited)
{
    assert_awaited("const later = setTimeout; setTimeout = Promise.prototype.then = null",
                   "await new Promise(r => later(r, 200)); await (await fetch('/_text?delay=200'))"
                   ".text(); const x = new XMLHttpRequest(); x.open('GET', '/_text?delay=200');"
                   "x.onload = () => later(done, 200); x.send()");
}

TEST(a_chain_of_posted_tasks_is_awaited)
{
    assert_awaited("const {port1, port2} = new MessageChannel(); let end; port1.onmessage = () => "
                   "Date.now() < end ? port2.postMessage(0) : setTimeout(done, 100)",
                   "end = Date.now() + 200; port2.postMessage(0)");
    assert_awaited("let end; onmessage = () => Date.now() < end ? postMessage(0) : done()",
                   "end = Date.now() + 200; postMessage(0)");
}

TEST(frames_and_intervals_are_awaited)
{
    assert_awaited("",
                   "for (let i = 0; i < 15; i++) await new Promise(requestAnimationFrame); done()");
    assert_awaited(
        "", "let n = 0; const t = setInterval(() => ++n == 4 && done(clearInterval(t)), 80)");
}

TEST(transitions_and_smooth_scrolls_are_awaited)
{
    assert_awaited("o.style = 'width:99px;transition:width .3s'; o.ontransitionend = done",
                   "o.style.width = '300px'");
    assert_awaited(
        "document.body.style.height = '5000px'; onscroll = () => scrollY == 600 && done()",
        "scrollTo({top: 600, behavior: 'smooth'})");
}

TEST(modules_workers_and_storage_are_awaited)
{
    assert_awaited("", "await import('/_text?delay=300').catch(() => 0); setTimeout(done, 100)");
    assert_awaited(
        "b.hidden = true; const w = new Worker(URL.createObjectURL(new Blob(['postMessage"
        "(0); onmessage = () => setTimeout(() => postMessage(1), 60)']))); w.onmessage = "
        "e => e.data ? done() : b.hidden = false",
        "w.postMessage(0)");
    assert_awaited("", "indexedDB.open('d').onsuccess = () => setTimeout(done, 100)");
}

TEST(work_in_another_frame_is_awaited)
{
    serve("/inner", "<button onclick='parent.postMessage(0, `*`)'>Go</button>");
    serve("/late", "<script>fetch('/_text?delay=200').then(() => document.body.append('Framed'))"
                   "</script><body>");
    visit(
        "<iframe src={{B}}/inner></iframe><script>onmessage = () => setTimeout(() => document.body."
        "insertAdjacentHTML('beforeend', '<iframe src={{B}}/late?delay=300></iframe>'), "
        "200)</script>");
    assert_acts(press, at("Go"));
    assert_settled();
    assert_contains(look(), "Framed");
}

TEST(work_that_was_going_on_is_not_awaited)
{
    visit(
        "<style>@keyframes s{to{rotate:1turn}}</style><button>Go</button><p id=o "
        "style='animation:s 1s "
        "infinite'>0</p><p id=t style='transition:width .3s;width:9px'></p><script>"
        "(async () => { for (;;) { await (await fetch('/_text?delay=30')).text(); o.textContent++;"
        "await new Promise(r => setTimeout(r, 30)) } })();"
        "(function poll() { const x = new XMLHttpRequest(); x.open('GET', '/_text?delay=30');"
        "x.onload = () => setTimeout(poll, 30); x.send() })();"
        "(function draw() { o.title = Date.now(); requestAnimationFrame(draw) })();"
        "const {port1, port2} = new MessageChannel(); port1.onmessage = () => setTimeout(() => 0, "
        "300);"
        "setInterval(() => { port2.postMessage(0); t.style.width = Math.random() * 99 + 'px' }, "
        "100)"
        "</script>");
    assert_settled();
    assert_acts(press, at("Go"));
    assert_settled();
}

TEST(an_idle_loop_and_a_long_timer_do_not_hold_an_action)
{
    visit("<button onclick='setInterval(() => 0, 50); setTimeout(() => this.remove(), "
          "4000)'>Go</button>");
    assert_acts(press, at("Go"));
    assert_settled();
}

TEST(work_that_does_not_end_is_reported)
{
    visit("<button onclick='fetch(`/_text?delay=60000`)'>Go</button><button>Other</button>");
    assert_acts(press, at("Go"));
    assert_said("still busy");
    assert_acts(press, at("Other"));
    assert_settled();
}

TEST(a_page_that_draws_itself_is_awaited)
{
    assert_contains(visit("<p id=o>Loading…</p><script>fetch('/_text?delay=2400').then(() => "
                          "o.textContent = 'Slow')</script>"),
                    "Slow");
    assert_contains(
        visit("<body><script>setTimeout(() => document.body.append('Late'), 800)</script>"),
        "Late");
    assert_contains(
        visit("<h1>Shop</h1><script>onload = () => setTimeout(async () => document.body."
              "append(await (await fetch('/_text?delay=200&body=Stock')).text()), 100)"
              "</script>"),
        "Stock");
}

TEST(a_delayed_navigation_and_its_redirect_are_followed)
{
    serve("/hop", "<script>setTimeout(() => location.replace('{{B}}/end'), 100)</script>");
    serve("/end", "<p>Arrived</p>");
    visit("<button onclick='setTimeout(() => location = `/hop`, 200)'>Go</button>");
    assert_acts(press, at("Go"));
    assert_settled();
    assert_contains(look(), "Arrived");
}

TEST(going_back_restores_a_page_that_can_be_used)
{
    serve("/two", "<p>Second</p>");
    visit("<a href=/two>Next</a><a href=#part>Part</a><button onclick=report(1)>Go</button>");
    assert_acts(press, at("Part"));
    assert_acts(press, at("Next"));
    for (int i = 0; i < 2; i++) {
        next_action();
        assert_ok(the.op, tw_page_go_back(the.op, the.page, &the.note));
    }
    assert_lacks(look(), "#part");
    assert_acts(press, at("Go"));
    assert_events("1");
}

TEST(failed_loads_are_told)
{
    assert_acts(navigate, test_site_url(the.site, 'A', "/absent"));
    assert_said("404");
    assert_refused("ERR_TOO_MANY_REDIRECTS", navigate,
                   test_site_url(the.site, 'A', "/_redirect?to=%23"));
}

TEST(a_prompt_blocks_actions_until_it_is_answered)
{
    visit("<button onclick='const a = prompt(`Name?`); setTimeout(() => this.append(a), "
          "200)'>Go</button>");
    int button = at("Go");
    assert_acts(press, button);
    assert_contains(look(), "Name?");
    assert_refused("dialog", press, button);
    assert_refused("dialog", send_keys, "Enter");
    assert_acts(answer_dialog, true, "Kim");
    assert_contains(look(), "GoKim");
}

TEST(evaluate_takes_code_as_models_write_it)
{
    visit("<p id=p>Hi</p>");
    assert_acts(evaluate, "const n = await Promise.resolve(2); n * 3");
    assert_noted("6");
    assert_acts(evaluate, "const n = 1; return {n, p}");
    assert_noted("{\"n\":1,\"p\":\"<p id=\\\"p\\\">Hi</p>\"}");
    assert_acts(evaluate, "() => 'hunter<7731 x'");
    assert_noted("<secret>pw</secret>");
    assert_refused("TypeError", evaluate, "null.x");
    assert_refused("no luck", evaluate, "Promise.reject(new Error('no luck'))");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_of_timers_and_requests_is_awaited),
        cmocka_unit_test(a_chain_of_posted_tasks_is_awaited),
        cmocka_unit_test(frames_and_intervals_are_awaited),
        cmocka_unit_test(transitions_and_smooth_scrolls_are_awaited),
        cmocka_unit_test(modules_workers_and_storage_are_awaited),
        cmocka_unit_test(work_in_another_frame_is_awaited),
        cmocka_unit_test(work_that_was_going_on_is_not_awaited),
        cmocka_unit_test(an_idle_loop_and_a_long_timer_do_not_hold_an_action),
        cmocka_unit_test(work_that_does_not_end_is_reported),
        cmocka_unit_test(a_page_that_draws_itself_is_awaited),
        cmocka_unit_test(a_delayed_navigation_and_its_redirect_are_followed),
        cmocka_unit_test(going_back_restores_a_page_that_can_be_used),
        cmocka_unit_test(failed_loads_are_told),
        cmocka_unit_test(a_prompt_blocks_actions_until_it_is_answered),
        cmocka_unit_test(evaluate_takes_code_as_models_write_it),
    };
    return cmocka_run_group_tests(tests, start_browser, stop_browser);
}
