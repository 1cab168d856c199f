/* What the page says where a flow has stopped. */
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/effect.h"
#include "browser/reading.h"
#include "flow/run/run.h"

enum { QUOTED_CHARACTERS = 300, LOOKING_MS = 2000, LOGIN_STEPS = 3 };

static bool is_about_password(const cJSON *value)
{
    const cJSON *member;
    cJSON_ArrayForEach(member, value)
        if (is_about_password(member))
            return true;
    const char *text = cJSON_GetStringValue(value);
    return text && (strstr(text, "<secret>") || tw_str_find_nocase(text, "passw"));
}

/* A flow that is logging in is meant to be on a login page. */
static bool is_logging_in(const cJSON *step)
{
    const cJSON *before = step, *after = step;
    bool found = is_about_password(step);
    for (int i = 0; i < LOGIN_STEPS; i++) {
        before = before && before->prev && before->prev->next ? before->prev : NULL;
        after = after ? after->next : NULL;
        found |= is_about_password(before) || is_about_password(after);
    }
    return found;
}

static bool was_unauthorised(const cJSON *effect)
{
    const cJSON *request;
    cJSON_ArrayForEach(request, tw_json_get(effect, "requests"))
        if (tw_json_int(request, "status", 0) == 401)
            return true;
    return tw_json_int(tw_json_get(effect, "page"), "http_status", 0) == 401;
}

static void add_messages(tw_buf *out, const cJSON *messages)
{
    const cJSON *message;
    cJSON_ArrayForEach(message, messages) {
        const char *text = tw_json_string(message, "text", "");
        if (!strstr(tw_buf_text(out), text))
            tw_buf_printf(out, "%s%s", out->size ? "\n" : "", text);
    }
}

static void add_page_text(tw_op *op, tw_page *page, tw_buf *out)
{
    tw_buf text = {0};
    if (tw_page_text(op, page, "main, [role=main]", &text) || tw_str_blank(text.data))
        tw_page_text(op, page, NULL, &text);
    for (char *at = text.data; at && (at = strchr(at, '\n'));)
        *at = ' ';
    tw_utf8_shorten(out, text.data ? tw_str_trim(text.data) : "", QUOTED_CHARACTERS);
    tw_buf_clear(&text);
}

tw_status tw_run_describe_stop(tw_op *op, tw_flow_state *run, const cJSON *step, cJSON *failure)
{
    tw_page *page = tw_session_started_page(run->session);
    cJSON *standing = NULL;
    tw_buf quote = {0}, text = {0};
    tw_op looking;
    if (!page)
        return TW_OK;
    tw_op_init(&looking, op, LOOKING_MS);
    tw_run_catch_up(&looking, run);
    tw_effect_standing(&looking, page, &standing);
    add_messages(&quote, tw_json_get(run->effect, "messages"));
    add_messages(&quote, tw_json_get(standing, "notes"));
    if (!quote.size && standing && !tw_json_get(failure, "actual"))
        add_page_text(&looking, page, &quote);
    bool signed_out = tw_flow_flag(tw_json_get(step, "check"), "signed_in", false) &&
                      cJSON_IsFalse(tw_json_get(standing, "signed_in"));
    bool expired = (tw_json_bool(standing, "asks_login", false) || signed_out ||
                    was_unauthorised(run->effect)) &&
                   !is_logging_in(step);
    if (expired)
        tw_buf_printf(&text, "the login has expired, and the site asks for a new one: %s",
                      tw_json_string(failure, "text", ""));
    cJSON *more = tw_json("{page:%s, text:%s}", quote.size ? quote.data : NULL, text.data);
    tw_op_init(&looking, NULL, 0);
    tw_status rc = tw_json_merge(&looking, failure, more);
    if (!rc && expired)
        rc = tw_json_set(&looking, failure, "login_expired", tw_json("true"));
    cJSON_Delete(standing);
    tw_buf_clear(&quote);
    tw_buf_clear(&text);
    return rc ? tw_op_nomem(op) : TW_OK;
}
