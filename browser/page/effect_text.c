/* An effect in words. Only what is out of the ordinary is said. */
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
    if (tw_json_bool(facts, "printed", false))
        tw_note(out, "It asked to print the page.");
}

static void say_pending(const cJSON *pending, tw_buf *out)
{
    const cJSON *work = pending ? pending->child : NULL;
    if (tw_json_is(work, "kind", "navigation"))
        tw_note(out, "The next page has not arrived yet.");
    else if (tw_json_is(work, "kind", "frozen"))
        tw_note(out, "The page has stopped responding.");
    else if (work)
        tw_note(out, "The page is still busy.");
}

void tw_effect_describe(const tw_page *page, const cJSON *effect, tw_buf *out)
{
    say_surprises(page, tw_json_get(effect, "surprises"), out);
    say_page(page, tw_json_get(effect, "page"), out);
    say_pending(tw_json_get(effect, "pending"), out);
}
