/* What the model is shown of the page: its text, and at times its picture. */
#include <stdlib.h>

#include "base/text/str.h"
#include "browser/reading.h"
#include "tools/session/internal.h"

enum { SCREENSHOT_TIMEOUT_MS = 10000 };

/* The page masks each string as it reads it; this catches a value that several of them make up. */
static tw_status mask_again(tw_op *op, tw_session *session, char **text)
{
    tw_buf masked = {0};
    if (!*text || !tw_mask_filter(&session->shared->secrets.mask, *text, &masked))
        return TW_OK;
    free(*text);
    return tw_buf_finish(op, &masked, text);
}

/* Few pages have tools, so no request pays for the action before one does. */
static tw_status list_page_tool_action(tw_op *op, tw_session *session)
{
    const tw_action *entry;
    for (size_t i = 0; (entry = tw_registry_at(session->registry, i)); i++) {
        if (!entry->traits.calls_page_tool || !entry->unlisted)
            continue;
        tw_action listed = *entry;
        listed.unlisted = false;
        listed.schema = NULL;
        return tw_registry_add(op, session->registry, &listed);
    }
    return TW_OK;
}

static tw_status look(tw_op *op, tw_session *session, tw_observation *out)
{
    tw_page *page;
    tw_status rc;
    if ((rc = tw_session_page(op, session, &page)) || (rc = tw_page_observe(op, page, out)) ||
        (rc = mask_again(op, session, &out->text)) || (rc = mask_again(op, session, &out->url)) ||
        (rc = mask_again(op, session, &out->title)))
        return rc;
    session->observed_at = tw_context_position(session->context);
    session->has_observation = true;
    session->page_is_drawn = out->is_drawn;
    return out->has_tools ? list_page_tool_action(op, session) : TW_OK;
}

static tw_status ask_person(tw_op *op, tw_session *session, const char *url)
{
    tw_buf answer = {0};
    cJSON *request = tw_json(
        "{question:%s, url:%s}",
        "The page shows a captcha. Solve it in the browser's window, then answer to go on.", url);
    tw_status rc = request ? tw_session_call_hook(op, session, TW_HOOK_QUESTION, request, &answer)
                           : tw_op_nomem(op);
    cJSON_Delete(request);
    tw_buf_clear(&answer);
    return rc;
}

/* Once for each document. After a person has had their turn, the page is observed afresh. */
static tw_status report_captcha(tw_op *op, tw_session *session, tw_observation *seen)
{
    if (tw_str_equal(session->captcha_at.tab_id, session->observed_at.tab_id) &&
        session->captcha_at.document == session->observed_at.document)
        return TW_OK;
    session->captcha_at = session->observed_at;
    tw_status rc = tw_config_flag(session->config, "headed") ? ask_person(op, session, seen->url)
                                                             : TW_EWAITING;
    if (rc == TW_ENOMEM || (rc && tw_op_check(op)))
        return rc;
    if (rc)
        return tw_session_notify(op, session, "captcha",
                                 "This page shows a captcha, which only a person may solve. If it "
                                 "stands in the way, stop and say so.");
    tw_observation_clear(seen);
    rc = tw_session_notify(op, session, "captcha", "A captcha was handed to the user to solve.");
    return rc ? rc : look(op, session, seen);
}

tw_status tw_session_observe(tw_op *op, tw_session *session, tw_observation *out)
{
    int64_t started = tw_now_ms();
    *out = (tw_observation){0};
    tw_status rc = look(op, session, out);
    int64_t ms = tw_now_ms() - started;
    if (!rc && out->captcha)
        rc = report_captcha(op, session, out);
    if (!rc)
        rc = tw_session_warn_of_names(op, session);
    if (!rc)
        rc = tw_session_emit_notices(op, session);
    if (!rc)
        rc = tw_session_emit(op, session, "observed",
                             tw_json("{url:%s, title:%s, state:%s, tabs:%j, page_text:%s, ms:%l}",
                                     out->url, out->title, out->text, out->tabs, out->page_text,
                                     ms));
    if (rc)
        tw_observation_clear(out);
    return rc;
}

bool tw_session_has_vision(const tw_session *session)
{
    return session->traits.takes_images &&
           !tw_str_equal(tw_config_text(session->config, "vision"), "off");
}

static bool is_image_due(tw_session *session)
{
    bool always = tw_str_equal(tw_config_text(session->config, "vision"), "on");
    if (!session->page || !tw_session_has_vision(session) ||
        !(always || session->page_is_drawn || session->step_image_wanted))
        return false;
    if (session->step_image_wanted)
        return true;
    tw_buf url = {0};
    tw_context_url(session->context, &url);
    bool is_blank = tw_str_equal(tw_buf_text(&url), "about:blank");
    tw_buf_clear(&url);
    return !is_blank && !tw_context_position(session->context).dialog_open;
}

tw_status tw_session_step_image(tw_op *op, tw_session *session, tw_buf *jpeg)
{
    if (!is_image_due(session))
        return TW_OK;
    session->step_image_wanted = false;
    tw_screenshot_options options = {.labels = true,
                                     .width = session->traits.image_width,
                                     .height = session->traits.image_height};
    size_t start = jpeg->size;
    tw_op limited;
    tw_op_init(&limited, op, SCREENSHOT_TIMEOUT_MS);
    tw_status rc = tw_page_screenshot(&limited, session->page, &options, jpeg);
    if (!rc)
        return tw_session_emit_with(op, session, "screenshot", tw_json("{media_type:'image/jpeg'}"),
                                    jpeg->data + start, jpeg->size - start);
    tw_buf_truncate(jpeg, start);
    if (rc == TW_ENOMEM || rc == TW_EBROWSER || tw_op_check(op))
        return tw_op_adopt(op, &limited, rc);
    tw_op_prefix_message(&limited, "There is no screenshot this step");
    return tw_session_notify(op, session, "warning", limited.message);
}

bool tw_session_take_image(tw_session *session, tw_buf *image, const char **media_type)
{
    if (!session->image.size)
        return false;
    tw_buf_clear(image);
    *image = session->image;
    *media_type = session->image_type;
    session->image = (tw_buf){0};
    return true;
}
