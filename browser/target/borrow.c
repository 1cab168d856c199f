/* Option "tab": working in a tab that the user, or another program, has open. */
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/target/state.h"

enum { MAX_LISTED = 6, LISTED_CHARACTERS = 50, ANSWER_LIMIT_MS = 10000 };

typedef enum { FIT_NONE, FIT_PART, FIT_WHOLE } fit;

static fit fit_of(const cJSON *target, const char *text)
{
    const char *url = tw_json_string(target, "url", ""),
               *title = tw_json_string(target, "title", "");
    if (!tw_json_is(target, "type", "page") || tw_json_get(target, "subtype") ||
        tw_str_starts(url, "devtools:"))
        return FIT_NONE;
    if (tw_json_is(target, "targetId", text) || tw_str_equal(url, text) ||
        tw_str_equal(title, text))
        return FIT_WHOLE;
    return tw_str_find_nocase(url, text) || tw_str_find_nocase(title, text) ? FIT_PART : FIT_NONE;
}

/* Only the tabs that fit are named, since the others are none of this run's business. */
static tw_status choose(tw_op *op, const cJSON *targets, const char *text, const cJSON **out)
{
    const cJSON *target;
    tw_buf named = {0};
    int count = 0;
    for (fit wanted = FIT_WHOLE; wanted != FIT_NONE && !count; wanted--) {
        cJSON_ArrayForEach(target, targets) {
            if (fit_of(target, text) != wanted || ++count > MAX_LISTED)
                continue;
            *out = target;
            tw_buf_printf(&named, "\n  %s  ", tw_json_string(target, "targetId", ""));
            tw_utf8_shorten(&named, tw_json_string(target, "title", ""), LISTED_CHARACTERS);
        }
    }
    tw_status rc = TW_OK;
    if (!count)
        rc = tw_op_fail(op, TW_EUSAGE, "--tab: no open tab has \"%s\" in its address or title",
                        text);
    else if (count > 1)
        rc =
            tw_op_fail(op, TW_EUSAGE,
                       "--tab: \"%s\" fits %d tabs; give more of the address or title, or an id:%s",
                       text, count, tw_buf_text(&named));
    tw_buf_clear(&named);
    return rc;
}

tw_status tw_borrow_find(tw_op *op, tw_context *context)
{
    cJSON *targets = NULL, *contexts = NULL;
    const cJSON *target = NULL;
    tw_status rc;
    if (!(rc = tw_browser_call(op, context, "Target.getTargets", tw_json("{}"), &targets)) &&
        !(rc = tw_browser_call(op, context, "Target.getBrowserContexts", tw_json("{}"), &contexts)))
        rc = choose(op, tw_json_get(targets, "targetInfos"), tw_config_text(context->config, "tab"),
                    &target);
    const char *reason =
        rc ? NULL
           : tw_policy_refuses_url(&context->policy, tw_json_string(target, "url", ""), true);
    if (reason)
        rc = tw_op_fail(op, TW_EUSAGE, "--tab: that tab cannot be used: %s", reason);
    /* Playwright keeps its pages in contexts of their own. */
    const char *owner = tw_json_string(target, "browserContextId", "");
    tw_context_lock(context);
    if (!rc)
        tw_id_copy(context->borrowed, tw_json_string(target, "targetId", ""));
    if (!rc && tw_json_contains(tw_json_get(contexts, "browserContextIds"), owner))
        tw_id_copy(context->id, owner);
    tw_context_unlock(context);
    cJSON_Delete(targets);
    cJSON_Delete(contexts);
    return rc;
}

static bool is_ready(void *tab)
{
    return ((tw_tab *)tab)->ready;
}

tw_status tw_borrow_claim(tw_op *op, tw_context *context, tw_tab **out)
{
    tw_wait wait = {.timeout_ms = ANSWER_LIMIT_MS};
    /* The browser freezes tabs in the background, and this wakes it. */
    tw_status rc = tw_browser_call(op, context, "Target.activateTarget",
                                   tw_json("{targetId:%s}", context->borrowed), NULL);
    if (!rc && !(rc = tw_tab_claim(op, context, context->borrowed, out)))
        rc = tw_tab_wait(op, *out, is_ready, *out, &wait);
    if (wait.end == TW_END_TIMEOUT || wait.end == TW_END_DIALOG)
        return tw_op_fail(op, TW_EBROWSER,
                          "--tab: that tab does not answer; close any dialog in it, or reload it");
    return rc;
}

bool tw_tab_is_borrowed(const tw_tab *tab)
{
    return tw_str_equal(tab->state.main_frame, tab->context->borrowed);
}
