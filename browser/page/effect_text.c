/* An effect in words. Only what is out of the ordinary is said. */
#include <stdlib.h>
#include <string.h>

#include "browser/page/internal.h"

enum { MAX_QUOTE = 200, MAX_SURPRISE = 400, MAX_SAID = 3 };

static void quote(const tw_page *page, const char *opening, const char *text, tw_buf *out)
{
    tw_note(out, "%s \"", opening);
    tw_page_quote(page, text, MAX_QUOTE, out);
    tw_buf_puts(out, "\".");
}

static void say_surprises(const tw_page *page, const cJSON *surprises, tw_buf *out)
{
    const cJSON *surprise = surprises ? surprises->child : NULL;
    for (int said = 0; surprise && said < MAX_SAID; surprise = surprise->next, said++) {
        tw_note(out, "%s", "");
        tw_page_quote(page, tw_json_string(surprise, "text", ""), MAX_SURPRISE, out);
    }
}

static void say_state(const cJSON *target, tw_buf *out)
{
    static const char *const states[][3] = {{"checked", "checked", "unchecked"},
                                            {"pressed", "pressed", "not pressed"},
                                            {"expanded", "expanded", "collapsed"}};
    for (size_t i = 0; i < TW_COUNT(states); i++)
        if (tw_json_get(target, states[i][0]))
            tw_note(out, "It is now %s.",
                    states[i][tw_json_bool(target, states[i][0], false) ? 1 : 2]);
}

/* Of many, the last ones: "Saved" follows "Saving". */
static void say_messages(const tw_page *page, const cJSON *messages, tw_buf *out)
{
    int skipped = cJSON_GetArraySize(messages) - MAX_SAID;
    const cJSON *message;
    cJSON_ArrayForEach(message, messages)
        if (skipped-- <= 0 && !tw_json_is(message, "kind", "validation"))
            quote(page, "The page showed", tw_json_string(message, "text", ""), out);
}

void tw_effect_describe_request(const cJSON *request, tw_buf *out)
{
    int status = tw_json_int(request, "status", 0);
    tw_buf_printf(out, "%s %s ", tw_json_string(request, "method", ""),
                  tw_json_string(request, "path", ""));
    if (status)
        tw_buf_printf(out, "failed with HTTP status %d", status);
    else
        tw_buf_puts(out, "was blocked or got no answer");
}

/* Pages ask whether things exist, so a read that ends in 404 is nothing out of the ordinary. */
static void say_requests(const tw_page *page, const cJSON *requests, bool writes, tw_buf *out)
{
    int said = 0;
    const cJSON *request;
    cJSON_ArrayForEach(request, requests) {
        bool reads = tw_json_is(request, "method", "GET");
        if (reads == writes || (reads && tw_json_int(request, "status", 0) == 404) ||
            ++said > MAX_SAID)
            continue;
        tw_buf text = {0};
        tw_effect_describe_request(request, &text);
        tw_note(out, "%s", "");
        tw_page_quote(page, tw_buf_text(&text), MAX_QUOTE, out);
        tw_buf_putc(out, '.');
        tw_buf_clear(&text);
    }
}

static void say_error(const tw_page *page, const cJSON *facts, tw_buf *out)
{
    const char *error = cJSON_GetStringValue(tw_json_at(facts, "errors.0"));
    const char *stack = error ? strstr(error, "\n    at ") : NULL;
    char *message = error && !tw_json_get(facts, "new_document")
                        ? strndup(error, stack ? (size_t)(stack - error) : strlen(error))
                        : NULL;
    if (message)
        quote(page, "A script of the page threw", message, out);
    free(message);
}

static void say_page(const tw_page *page, const cJSON *facts, tw_buf *out)
{
    const char *copied = tw_json_string(facts, "copied", NULL);
    if (tw_json_int(facts, "http_status", 0) >= 400)
        tw_note(out, "The server answered with HTTP status %d.",
                tw_json_int(facts, "http_status", 0));
    else if (tw_json_get(facts, "load_error"))
        tw_note(out, "The page could not be loaded: %s.", tw_json_string(facts, "load_error", ""));
    if (tw_json_bool(facts, "dialog", false))
        tw_note(out, "It opened a dialog, which waits for your answer.");
    if (copied)
        quote(page, "It copied", copied, out);
    say_error(page, facts, out);
}

/* Most timers only take a message away again. After typing, one is likely to be a debounce. */
static void say_pending(const cJSON *effect, tw_buf *out)
{
    const cJSON *work = tw_json_at(effect, "pending.0");
    if (tw_json_is(work, "kind", "navigation"))
        tw_note(out, "The next page has not arrived yet.");
    else if (tw_json_is(work, "kind", "frozen"))
        tw_note(out, "The page has stopped responding.");
    else if (tw_json_is(work, "kind", "work"))
        tw_note(out, "The page is still busy.");
    else if (work && tw_json_at(effect, "target.value") && !tw_json_get(effect, "messages"))
        tw_note(out, "A timer of %d ms is still pending.", tw_json_int(work, "ms", 0));
}

void tw_effect_describe(const tw_page *page, const cJSON *effect, tw_buf *out)
{
    say_surprises(page, tw_json_get(effect, "surprises"), out);
    if (!tw_json_get(effect, "surprises"))
        say_state(tw_json_get(effect, "target"), out);
    say_messages(page, tw_json_get(effect, "messages"), out);
    say_requests(page, tw_json_get(effect, "requests"), false, out);
    say_page(page, tw_json_get(effect, "page"), out);
    say_pending(effect, out);
}

void tw_effect_describe_aftermath(const tw_page *page, const cJSON *effect, tw_buf *out)
{
    say_surprises(page, tw_json_get(effect, "surprises"), out);
    say_messages(page, tw_json_get(effect, "messages"), out);
    say_requests(page, tw_json_get(effect, "requests"), true, out);
}
