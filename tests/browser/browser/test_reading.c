#include "base/system/file.h"
#include "base/text/str.h"
#include "browser/reading.h"
#include "browser/reading/canvas.h"
#include "tests/support/site.h"

#define SECRET "hunter|7731"

typedef struct {
    tw_op *op;
    test_site *site;
    tw_browser *browser;
    tw_config *config;
    tw_context *context;
    tw_page *page;
    tw_buf out;
    tw_canvas canvas;
} fixture;

static bool mask(void *user, const char *text, tw_buf *out)
{
    (void)user;
    return strstr(text, SECRET) && tw_str_replace(out, text, SECRET, "<secret>pw</secret>");
}

/* At device scale 2, so that a mix-up of pixels and CSS pixels shows. */
static int set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    f->op = test_op();
    f->site = test_site_start();
    f->config = test_config("device-scale", "2", NULL);
    tw_context_options options = {.download_folder = test_folder()};
    assert_ok(f->op, tw_browser_launch(f->op, f->config, &f->browser));
    assert_ok(f->op, tw_context_open(f->op, f->browser, f->config, &options, &f->context));
    assert_ok(f->op, tw_page_new(f->op, f->context, f->config, mask, NULL, &f->page));
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    tw_canvas_clear(&f->canvas);
    tw_buf_clear(&f->out);
    tw_page_free(f->page);
    tw_context_free(f->context);
    tw_browser_free(f->browser);
    tw_config_free(f->config);
    test_site_stop(f->site);
    free(f);
    return 0;
}

static tw_buf *fresh(fixture *f)
{
    tw_buf_clear(&f->out);
    return &f->out;
}

static fixture *open_page(void **state, const char *html)
{
    fixture *f = *state;
    tw_observation observation = {0};
    f->op = test_op();
    assert_ok(f->op,
              tw_page_navigate(f->op, f->page, test_site_page(f->site, "/", html), fresh(f)));
    assert_ok(f->op, tw_page_observe(f->op, f->page, &observation));
    tw_observation_clear(&observation);
    return f;
}

static const char *markdown(fixture *f, bool links)
{
    assert_ok(f->op, tw_page_markdown(f->op, f->page, links, links, fresh(f)));
    return tw_buf_text(&f->out);
}

static const char *query(fixture *f, const char *selector, const char *attributes, int limit)
{
    cJSON *names = test_json(attributes), *found = NULL;
    assert_ok(f->op, tw_page_query(f->op, f->page, selector, names, limit, true, &found));
    tw_json_write(fresh(f), found);
    cJSON_Delete(names);
    cJSON_Delete(found);
    return f->out.data;
}

static void photograph(fixture *f, tw_screenshot_options options)
{
    assert_ok(f->op, tw_page_screenshot(f->op, f->page, &options, fresh(f)));
    tw_canvas_clear(&f->canvas);
    assert_ok(f->op, tw_canvas_decode(f->op, &f->out, options.png, &f->canvas));
}

static int brightness(const fixture *f, int x, int y)
{
    const unsigned char *pixel = f->canvas.pixels + ((size_t)y * f->canvas.width + x) * 3;
    return (pixel[0] + pixel[1] + pixel[2]) / 3;
}

static void a_page_becomes_blocks_of_markdown(void **state)
{
    fixture *f = open_page(
        state, "<h2>Tea <b>shop</b></h2><p>Was <s>9</s> now\n 7<sup>2</sup>, see <a "
               "href='https://a.test/x'>terms</a>.<br>Run <code>brew</code></p>"
               "<ol start=3><li>One<ul><li>Inner</li></ul></li><li>Two</li></ol>"
               "<pre>a\n  b</pre><blockquote>Wise</blockquote>"
               "<p><input type=checkbox checked>Gift <select><option>A<option selected>B</select>");

    assert_string_equal(markdown(f, true),
                        "## Tea shop\n\nWas ~~9~~ now 7^2, see [terms](https://a.test/x).\n"
                        "Run `brew`\n\n3. One\n   - Inner\n4. Two\n\n```\na\n  b\n```\n\n> Wise\n\n"
                        "[x] Gift B");
    assert_contains(markdown(f, false), "see terms.");
}

static void tables_keep_their_columns(void **state)
{
    fixture *f = open_page(
        state, "<table><tr><td><p>Layout</p></td><td><table><caption>Prices</caption>"
               "<tr><th>Item<th colspan=2>Cost"
               "<tr><td rowspan=2>a|b<td><td>1<tr><td><p>x<p>y<td>2</table></table>"
               "<div role=grid><div role=row><i role=columnheader>K</i><i role=columnheader>V</i>"
               "</div><div role=row><i role=gridcell>k</i><i role=gridcell>v</i></div></div>");

    assert_string_equal(markdown(f, false),
                        "Layout\n\nPrices\n\n| Item | Cost | Cost |\n| --- | --- | --- |\n"
                        "| a\\|b |  | 1 |\n| a\\|b | x y | 2 |\n\n"
                        "| K | V |\n| --- | --- |\n| k | v |");
}

static void a_long_table_repeats_its_header_where_it_can_be_cut(void **state)
{
    fixture *f = open_page(state, "<table id=t></table><script>t.innerHTML = '<tr><th>N<th>Text' +"
                                  "`<tr><td>1<td>${'word '.repeat(20)}`.repeat(300)</script>");

    assert_contains(markdown(f, false), "word |\n\n| N | Text |\n| --- | --- |\n| 1 | word");
}

static void frames_and_shadow_roots_are_read_in_place_however_far_down(void **state)
{
    test_site_page(((fixture *)*state)->site, "/inner",
                   "<p class=n>Third</p><iframe srcdoc='<p class=n>Fourth'></iframe>");
    fixture *f = open_page(
        state, "<p class=n style='height:9000px'>First</p><div id=h><b>slotted</b></div>"
               "<iframe src='{{B}}/inner' height=400></iframe><p>Last</p><script>"
               "h.attachShadow({mode: 'closed'}).innerHTML = '<p class=n>Second <slot>'</script>");

    assert_string_equal(markdown(f, false), "First\n\nSecond slotted\n\nThird\n\nFourth\n\nLast");
    assert_ok(f->op, tw_page_text(f->op, f->page, ".n", fresh(f)));
    assert_string_equal(f->out.data, "First\nSecond slotted\nThird\nFourth");
    assert_contains(query(f, ".n", "[]", 3), "{\"total\":4,");
    assert_contains(f->out.data, "Third");
    assert_lacks(f->out.data, "Fourth");
}

static void hidden_text_is_left_out(void **state)
{
    fixture *f = open_page(
        state, "<p>Plain</p><p hidden>ghost</p><p style='opacity:0'>ghost</p>"
               "<p style='color:white'>ghost</p><p style='position:absolute;left:-9999px'>ghost</p>"
               "<details><summary>More</summary>ghost</details><input type=hidden value=ghost>"
               "<iframe hidden srcdoc=ghost></iframe><img hidden alt=ghost>");

    assert_string_equal(markdown(f, true), "Plain\n\nMore");
    assert_lacks(query(f, "p", "[]", 50), "ghost");
}

static void no_password_or_secret_comes_out_as_text(void **state)
{
    cJSON *found = NULL;
    fixture *f =
        open_page(state, "<input type=password value=pass-9917 data-copy=pass-9917>"
                         "<input autocomplete=current-password value=pass-9917>"
                         "<table><tr><td>Key<td title='" SECRET "'>hunt<b>er|77</b>31</table>");

    assert_lacks(markdown(f, true), "9917");
    assert_contains(f->out.data, "| Key | <secret>pw</secret> |");
    assert_lacks(query(f, "*", "[\"value\", \"VALUE\", \"data-copy\", \"title\"]", 50), "9917");
    assert_lacks(f->out.data, "7731");
    assert_status(f->op, tw_page_query(f->op, f->page, "[v\\61lue^=p]", NULL, 5, true, &found),
                  TW_EFAILED);
}

static void a_bad_or_idle_selector_is_an_error(void **state)
{
    fixture *f = open_page(state, "<p>Text</p>");

    assert_status(f->op, tw_page_text(f->op, f->page, "p[", fresh(f)), TW_EFAILED);
    assert_contains(f->op->message, "not a valid CSS selector");
    assert_status(f->op, tw_page_text(f->op, f->page, "nav", fresh(f)), TW_EFAILED);
    assert_contains(f->op->message, "no element matches");
}

static void labels_are_drawn_where_the_page_cannot_see_them(void **state)
{
    fixture *f = open_page(
        state, "<a href=# style='position:fixed;left:640px;top:360px;width:320px;height:180px' "
               "onclick='report([event.clientX, event.clientY])'>Go</a><script>onload = () => {"
               "new MutationObserver(() => report('changed')).observe(document, "
               "{subtree: true, childList: true, attributes: true});"
               "onresize = onscroll = () => report('moved') }</script>");

    photograph(f, (tw_screenshot_options){0});
    assert_int_equal(f->canvas.width, 1280);
    assert_true(brightness(f, 800, 540) > 240);

    photograph(f, (tw_screenshot_options){.labels = true, .width = 1400, .height = 850});
    assert_int_equal(f->canvas.width, 1400);
    assert_int_equal(f->canvas.height, 850);
    assert_true(brightness(f, 700, 500) < 150);

    assert_ok(f->op, tw_page_click(f->op, f->page, (tw_spot){.x = 875, .y = 510}, (tw_clicking){0},
                                   fresh(f)));
    assert_string_equal(test_site_take_events(f->site), "800,432");
}

static void secrets_are_blacked_out_in_pictures(void **state)
{
#define STYLE                                                                                      \
    "<style>body{margin:0}body>*{display:block;margin:0;border:0;padding:0;height:50px;"           \
    "font:40px monospace}</style>"
    test_site_page(((fixture *)*state)->site, "/inner", STYLE "<p>" SECRET);
    fixture *f = open_page(state, STYLE "<p>é😀 hunt<b>er|77</b>31 .</p><input value='" SECRET "'>"
                                        "<input autocomplete=new-password value=.>"
                                        "<iframe src='{{B}}/inner' width=600></iframe><p>. . . .");

    for (int png = 0; png < 2; png++) {
        photograph(f, (tw_screenshot_options){.png = png});
        for (int line = 0; line < 4; line++)
            for (int x = 110; x < 250; x++)
                assert_true(brightness(f, x, line * 50 + 12) < 30);
        assert_true(brightness(f, 10, 3) > 200);
        assert_true(brightness(f, 120, 212) > 200);
    }
}

static void a_printed_page_reads_back_without_its_secrets(void **state)
{
    fixture *f = open_page(state, "<title>" SECRET "</title><p>Paid by " SECRET " today</p>"
                                  "<input value='" SECRET "'><p style='break-before:page'>Terms");
    const char *path = test_file("page.pdf", "");

    assert_ok(f->op, tw_page_pdf(f->op, f->page, NULL, fresh(f)));
    assert_null(memmem(f->out.data, f->out.size, "hunter", 6));
    assert_ok(f->op, tw_file_write(f->op, path, f->out.data, f->out.size, 0600));
    assert_ok(f->op, tw_pdf_text(f->op, path, fresh(f)));

    assert_contains(f->out.data, "Paid by");
    assert_contains(strstr(f->out.data, "\n\n[Page 2]"), "Terms");
    assert_lacks(f->out.data, "hunter");
    assert_contains(markdown(f, false), "Paid by <secret>pw</secret> today\n\n<secret>pw</secret>");
}

static void a_file_that_is_no_pdf_is_an_error(void **state)
{
    fixture *f = *state;
    assert_status(f->op, tw_pdf_text(f->op, test_file("bad.pdf", "<html>"), fresh(f)), TW_EFAILED);
    assert_contains(f->op->message, "no PDF");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_becomes_blocks_of_markdown),
        cmocka_unit_test(tables_keep_their_columns),
        cmocka_unit_test(a_long_table_repeats_its_header_where_it_can_be_cut),
        cmocka_unit_test(frames_and_shadow_roots_are_read_in_place_however_far_down),
        cmocka_unit_test(hidden_text_is_left_out),
        cmocka_unit_test(no_password_or_secret_comes_out_as_text),
        cmocka_unit_test(a_bad_or_idle_selector_is_an_error),
        cmocka_unit_test(labels_are_drawn_where_the_page_cannot_see_them),
        cmocka_unit_test(secrets_are_blacked_out_in_pictures),
        cmocka_unit_test(a_printed_page_reads_back_without_its_secrets),
        cmocka_unit_test(a_file_that_is_no_pdf_is_an_error),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
