/* Going to pages and between tabs, and waiting. */
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/url.h"
#include "browser/effect.h"
#include "browser/reading.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"

enum { PAUSE_SECONDS = 3, UNTIL_SECONDS = 30, MAX_WAIT_SECONDS = 60, URL_LENGTH = 300 };

/* Where the tab really is, which after a redirect is not where it was sent. */
static void say_url(tw_session *session, tw_outcome *outcome)
{
    tw_buf url = {0}, masked = {0};
    tw_context_url(session->context, &url);
    tw_session_mask(session, tw_buf_text(&url), &masked);
    tw_utf8_shorten(&outcome->text, tw_buf_text(&masked), URL_LENGTH);
    outcome->text.failed |= url.failed || masked.failed;
    outcome->ends_with_url = true;
    tw_buf_clear(&url);
    tw_buf_clear(&masked);
}

/* The note goes first, so that no full stop joins the URL. */
static void say_arrival(tw_session *session, const char *words, tw_buf *note, tw_outcome *outcome)
{
    tw_say_note(outcome, note, TW_OK);
    tw_buf_printf(&outcome->text, "%s%s", outcome->text.size ? " " : "", words);
    say_url(session, outcome);
}

static tw_status open_url(tw_op *op, tw_session *session, const char *url, bool new_tab,
                          tw_outcome *outcome)
{
    tw_buf note = {0};
    outcome->guard = "domain";
    if (tw_str_starts_nocase(url, "javascript:"))
        return tw_op_fail(op, TW_EBLOCKED, "javascript: addresses are not allowed");
    tw_status rc = new_tab ? tw_context_check_url(op, session->context, url) : TW_OK;
    if (!rc && new_tab)
        rc = tw_context_open_tab(op, session->context);
    if (!rc)
        rc = tw_page_navigate(op, session->page, url, &note);
    say_arrival(session, new_tab ? "A new tab is at " : "The tab is at ", &note, outcome);
    return rc;
}

TW_HANDLER(tw_navigate)
{
    const char *address = tw_json_string(args, "url", "");
    tw_buf url = {0};
    while (tw_is_space(*address))
        address++;
    if (!*address)
        return tw_op_fail(op, TW_EFAILED, "the URL is empty");
    if (address[0] == '/' && address[1] != '/') { /* a path, as links give it */
        char *whole = NULL;
        tw_context_url(session->context, &url);
        tw_status rc = tw_url_resolve(op, tw_buf_text(&url), address, &whole);
        tw_buf_clear(&url);
        if (rc)
            return rc;
        tw_buf_puts(&url, whole);
        tw_string_free(whole);
    } else {
        tw_url_complete(&url, address);
    }
    tw_status rc = tw_buf_check(op, &url);
    if (!rc)
        rc =
            open_url(op, session, tw_buf_text(&url), tw_json_bool(args, "new_tab", false), outcome);
    tw_buf_clear(&url);
    return rc;
}

static const char *engine_url(const char *engine)
{
    return tw_str_equal(engine, "google") ? "https://www.google.com/search?udm=14&q={query}"
           : tw_str_equal(engine, "bing") ? "https://www.bing.com/search?q={query}"
                                          : "https://duckduckgo.com/?q={query}";
}

static void write_search_url(tw_buf *url, const char *template, const char *words)
{
    static const char *const slots[] = {"{query}", "{q}", "{searchTerms}", "{}", "%s"};
    for (size_t i = 0; i < TW_COUNT(slots); i++) {
        if (strstr(template, slots[i])) {
            tw_str_replace(url, template, slots[i], words);
            return;
        }
    }
    const char *joint = tw_str_ends(template, "=") ? "" : strchr(template, '?') ? "&q=" : "?q=";
    tw_buf_printf(url, "%s%s%s", template, joint, words);
}

static TW_HANDLER(search)
{
    const char *own = tw_config_text(session->config, "search-url");
    const char *query = tw_json_string(args, "query", "");
    if (tw_str_blank(query))
        return tw_op_fail(op, TW_EFAILED, "the query is empty");
    tw_buf words = {0}, url = {0};
    tw_percent_encode(&words, query);
    write_search_url(&url, own ? own : engine_url(tw_json_string(args, "engine", "")),
                     tw_buf_text(&words));
    tw_status rc = words.failed || url.failed
                       ? tw_op_nomem(op)
                       : open_url(op, session, tw_buf_text(&url), false, outcome);
    tw_buf_clear(&words);
    tw_buf_clear(&url);
    return rc;
}

static TW_HANDLER(go_back)
{
    tw_buf note = {0};
    (void)args;
    tw_status rc = tw_page_go_back(op, session->page, &note);
    say_arrival(session, "Went back to ", &note, outcome);
    return rc;
}

static TW_HANDLER(switch_tab)
{
    const char *id = tw_json_string(args, "tab_id", "");
    tw_status rc = tw_context_switch_tab(op, session->context, id);
    tw_buf_printf(&outcome->text, "Switched to tab %s, at ", id);
    say_url(session, outcome);
    return rc;
}

static TW_HANDLER(close_tab)
{
    const char *id = tw_json_string(args, "tab_id", "");
    tw_buf_printf(&outcome->text, "Closed tab %s", id);
    return tw_context_close_tab(op, session->context, id);
}

static bool is_among(const cJSON *messages, const char *text)
{
    const cJSON *message;
    cJSON_ArrayForEach(message, messages)
        if (tw_str_find_nocase(tw_json_string(message, "text", ""), text))
            return true;
    return false;
}

/* A page that cannot be read just now has neither shown the text nor lost it. */
static tw_status look_for(tw_op *op, tw_page *page, const char *text, bool gone, bool *met)
{
    tw_buf shown = {0}, flat = {0};
    tw_status rc = tw_page_text(op, page, NULL, &shown);
    tw_str_replace(&flat, tw_buf_text(&shown), "\n", " ");
    bool found = tw_str_find_nocase(tw_buf_text(&flat), text) ||
                 (!gone && is_among(tw_json_get(tw_effect_aftermath(page), "messages"), text));
    *met = !rc && found != gone;
    tw_buf_clear(&shown);
    tw_buf_clear(&flat);
    return rc == TW_EFAILED ? TW_OK : rc;
}

static tw_status await_text(tw_op *op, tw_session *session, const char *text, bool gone,
                            double seconds, tw_outcome *outcome)
{
    int64_t start = tw_now_ms(), deadline = start + (int64_t)(seconds * 1000);
    bool met = false;
    tw_page *page;
    tw_status rc = tw_session_page(op, session, &page);
    while (!rc && !(rc = look_for(op, page, text, gone, &met)) && !met && tw_now_ms() < deadline)
        rc = tw_page_await_change(op, page, (int)(deadline - tw_now_ms()) + 1);
    tw_say_quoted(&outcome->text, text);
    tw_buf_puts(&outcome->text, gone ? (met ? " was gone after " : " was still there after ")
                                     : (met ? " was there after " : " had not appeared after "));
    tw_buf_number(&outcome->text, (double)(tw_now_ms() - start) / 1000, 1);
    tw_buf_puts(&outcome->text, " s");
    return rc || met ? rc : tw_op_fail(op, TW_EFAILED, "%s", tw_buf_text(&outcome->text));
}

static TW_HANDLER(wait_seconds)
{
    const char *text = tw_json_string(args, "until", NULL);
    double asked =
        tw_json_number(args, "seconds", tw_str_blank(text) ? PAUSE_SECONDS : UNTIL_SECONDS);
    double seconds = asked < MAX_WAIT_SECONDS ? asked : MAX_WAIT_SECONDS;
    if (!tw_str_blank(text))
        return await_text(op, session, text, tw_json_bool(args, "gone", false), seconds, outcome);
    tw_buf_puts(&outcome->text, "Waited ");
    tw_buf_number(&outcome->text, seconds, -1);
    tw_buf_puts(&outcome->text, seconds < asked ? " s, the longest that one wait can be" : " s");
    return tw_op_sleep(op, (int64_t)(seconds * 1000));
}

const tw_action tw_actions_navigation[] = {
    {
        .name = "navigate",
        .description = "Open a URL.",
        .parameters = TW_PARAMS({.name = "url", .role = TW_ROLE_URL, .required = true},
                                {.name = "new_tab", .type = TW_PARAM_BOOLEAN, .fallback = "false"}),
        .terminates_sequence = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright = TW_PLAYWRIGHT(
                       {"page = await context.newPage();\n  await page.goto($url);", "new_tab"},
                       {"await page.goto($url);"})},
        .handler = tw_navigate,
    },
    {
        .name = "search",
        .description = "Search the web in this tab.",
        .parameters = TW_PARAMS({.name = "query", .role = TW_ROLE_TYPED, .required = true},
                                {.name = "engine",
                                 .rare = true,
                                 .choices = "duckduckgo|google|bing",
                                 .fallback = "\"duckduckgo\""}),
        .terminates_sequence = true,
        .traits = {.reach = TW_REACH_PAGE},
        .handler = search,
    },
    {
        .name = "go_back",
        .description = "Return to the previous page.",
        .parameters = TW_PARAMS({.name = "description", .role = TW_ROLE_IGNORED, .hidden = true}),
        .terminates_sequence = true,
        .traits = {.reach = TW_REACH_PAGE, .playwright = TW_PLAYWRIGHT({"await page.goBack();"})},
        .handler = go_back,
    },
    {
        .name = "switch",
        .description = "Focus another tab.",
        .parameters = TW_PARAMS({.name = "tab_id", .role = TW_ROLE_TAB, .required = true}),
        .terminates_sequence = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright = TW_PLAYWRIGHT({"page = await tab(context, $tab_id);"})},
        .handler = switch_tab,
    },
    {
        .name = "close",
        .rare = true,
        .description = "Close a tab.",
        .parameters = TW_PARAMS({.name = "tab_id", .role = TW_ROLE_TAB, .required = true}),
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright =
                       TW_PLAYWRIGHT({"await (await tab(context, $tab_id)).close();\n  if "
                                      "(page.isClosed()) page = context.pages().at(-1);"})},
        .handler = close_tab,
    },
    {
        .name = "wait",
        .description = "Wait for slow work, or until a text appears. Other actions already wait.",
        .parameters = TW_PARAMS({.name = "seconds", .type = TW_PARAM_NUMBER, .max = INT32_MAX},
                                {.name = "until", .role = TW_ROLE_AWAITED},
                                {.name = "gone", .rare = true, .type = TW_PARAM_BOOLEAN}),
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOOKS,
                   .waits = true,
                   .recording = TW_RECORD_IF_NAMED,
                   .playwright = TW_PLAYWRIGHT({"await awaitText(page, $*);"})},
        .handler = wait_seconds,
    },
    {0},
};
