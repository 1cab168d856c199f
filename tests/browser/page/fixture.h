/* One browser, one site and one page for a whole test program. Elements are found as a model finds
 * them: in the text of the last observation. */
#pragma once

#include "base/text/str.h"
#include "browser/effect.h"
#include "tests/support/site.h"

static struct {
    tw_config *config;
    tw_browser *browser;
    tw_context *context;
    tw_page *page;
    test_site *site;
    tw_observation seen;
    tw_op *op;
    tw_buf note;
    cJSON *effect; /* of the last action */
    tw_buf said;   /* the same in words */
} the;

#define SECRET "hunter<7731 x"

static inline bool mask_secret(void *user, const char *text, tw_buf *out)
{
    (void)user;
    return strstr(text, SECRET) && tw_str_replace(out, text, SECRET, "<secret>pw</secret>");
}

static inline int start_browser(void **state)
{
    (void)state;
    tw_op *op = test_op();
    tw_context_options options = {.download_folder = test_folder()};
    the.site = test_site_start();
    /* The headless shell would keep frames from other sites in the page's process. */
    the.config = test_config("browser-arg", "--site-per-process", NULL);
    assert_ok(op, tw_browser_launch(op, the.config, &the.browser));
    assert_ok(op, tw_context_open(op, the.browser, the.config, &options, &the.context));
    assert_ok(op, tw_page_new(op, the.context, the.config, mask_secret, NULL, &the.page));
    return 0;
}

static inline int stop_browser(void **state)
{
    (void)state;
    tw_observation_clear(&the.seen);
    tw_buf_clear(&the.note);
    tw_buf_clear(&the.said);
    cJSON_Delete(the.effect);
    tw_page_free(the.page);
    tw_context_free(the.context);
    tw_browser_free(the.browser);
    tw_config_free(the.config);
    test_site_stop(the.site);
    return 0;
}

static inline const char *look(void)
{
    tw_op *op = test_op();
    tw_observation_clear(&the.seen);
    assert_ok(op, tw_page_observe(op, the.page, &the.seen));
    return the.seen.text;
}

/* Readies the.op and the.note for an action. */
static inline void next_action(void)
{
    the.op = test_op();
    tw_buf_truncate(&the.note, 0);
    tw_effect_open(the.page);
}

static inline tw_status end_action(tw_status status)
{
    tw_op closing, *op = &closing; /* the.op keeps its message */
    tw_op_init(op, NULL, 0);
    cJSON_Delete(the.effect);
    tw_buf_truncate(&the.said, 0);
    assert_ok(op, tw_effect_close(op, the.page, &the.effect, &the.said));
    return status;
}

/* The plain forms of the gestures. */
#define tw_page_press(op, page, element, note)                                                     \
    tw_page_click(op, page, (tw_spot){.index = (element)}, (tw_clicking){0}, note)
#define tw_page_press_at(op, page, left, top, note)                                                \
    tw_page_click(op, page, (tw_spot){.x = (left), .y = (top)}, (tw_clicking){0}, note)

#define ACT(action, ...)                                                                           \
    (next_action(), end_action(tw_page_##action(the.op, the.page, __VA_ARGS__, &the.note)))
#define assert_acts(...)                                                                           \
    do {                                                                                           \
        tw_status status = ACT(__VA_ARGS__);                                                       \
        assert_ok(the.op, status);                                                                 \
    } while (0)
#define assert_refused(reason, ...)                                                                \
    do {                                                                                           \
        tw_status status = ACT(__VA_ARGS__);                                                       \
        assert_status(the.op, status, TW_EFAILED);                                                 \
        assert_contains(the.op->message, reason);                                                  \
    } while (0)
#define assert_events(expected) assert_string_equal(test_site_take_events(the.site), expected)
#define assert_noted(part) assert_contains(tw_buf_text(&the.note), part)
#define assert_no_note() assert_string_equal(tw_buf_text(&the.note), "")
#define assert_said(part) assert_contains(tw_buf_text(&the.said), part)
#define assert_effect(path, json) assert_json(tw_json_at(the.effect, path), json)
#define assert_no_surprise() assert_null(tw_json_get(the.effect, "surprises"))
#define TYPED(what) (&(tw_typing){.text = (what), .clear = true})

static inline void serve(const char *path, const char *html)
{
    test_site_page(the.site, path, html);
}

/* Opens a page and observes it. */
static inline const char *visit(const char *html)
{
    const char *url = test_site_page(the.site, "/", html);
    test_site_take_events(the.site);
    assert_acts(navigate, url);
    return look();
}

/* The index on the nth element line that holds a text. */
static inline int nth(int n, const char *text)
{
    for (const char *found = the.seen.text; (found = strstr(found, text)); found++) {
        const char *line = found;
        while (line > the.seen.text && line[-1] != '\n')
            line--;
        const char *open = memmem(line, strcspn(line, "\n"), "]<", 2);
        while (open && *open != '[')
            open--;
        if (open && --n == 0)
            return (int)strtol(open + 1, NULL, 10);
    }
    fail_msg("no element has \"%s\" in:\n%s", text, the.seen.text);
    return 0;
}

static inline int at(const char *text)
{
    return nth(1, text);
}

#define TEST(name) static void name(__attribute__((unused)) void **state)
