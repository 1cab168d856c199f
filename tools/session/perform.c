#include "tools/session/perform.h"

#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/effect.h"
#include "browser/reading.h"
#include "browser/target/tab.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

enum { DOWNLOAD_WAIT_MS = 15000, MAX_TEXT_SIZE = 4000, MAX_CONTENT_SIZE = 4 << 20 };

bool tw_ends_run(tw_op *op, tw_status status)
{
    tw_op probe; /* so that op keeps its message */
    tw_op_init(&probe, op, 0);
    return status == TW_ECANCELLED || status == TW_ENOMEM || status == TW_EBROWSER ||
           status == TW_EWAITING || (status && tw_op_check(&probe));
}

/* Masks, then cuts, so that no part of a secret is left. */
static tw_status set_text(tw_op *op, tw_session *session, cJSON *call, const char *key,
                          const tw_buf *text, size_t max_size)
{
    tw_buf valid = {0}, masked = {0};
    tw_utf8_repair(&valid, tw_buf_text(text), text->size);
    tw_session_mask(session, tw_buf_text(&valid), &masked);
    if (masked.size > max_size) {
        tw_buf_truncate(&masked, tw_utf8_fit(masked.data, max_size));
        tw_buf_puts(&masked, " [the rest is cut]");
    }
    bool failed = text->failed || valid.failed || masked.failed;
    tw_status rc = tw_json_set(op, call, key, failed ? NULL : tw_json("%s", tw_buf_text(&masked)));
    tw_buf_clear(&valid);
    tw_buf_clear(&masked);
    return rc;
}

/* Emits the call as it stands, less the members that the event does not have. */
static tw_status emit_call(tw_op *op, tw_session *session, const char *type, const cJSON *call)
{
    cJSON *fields = tw_json("%j", call);
    if (tw_json_get(call, "status")) {
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "target");
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "to_target");
    }
    if (tw_json_is(call, "status", "skipped"))
        cJSON_DeleteItemFromObjectCaseSensitive(fields, "status");
    return tw_session_emit(op, session, type, fields);
}

static tw_status set_status(tw_op *op, tw_session *session, cJSON *call, const char *status,
                            const char *guard, const tw_buf *text)
{
    tw_status rc = tw_session_mask_json(op, session, tw_json_get(call, "params"));
    if (!rc)
        rc = set_text(op, session, call, "text", text, MAX_TEXT_SIZE);
    return rc ? rc : tw_json_merge(op, call, tw_json("{status:%s, guard:%s}", status, guard));
}

tw_status tw_skip(tw_op *op, tw_session *session, cJSON *call, const char *guard,
                  const char *reason)
{
    tw_buf text = {0};
    tw_buf_puts(&text, reason);
    tw_status rc = set_status(op, session, call, "skipped", guard, &text);
    tw_buf_clear(&text);
    return rc ? rc : emit_call(op, session, "action_skipped", call);
}

tw_status tw_refuse(tw_op *op, tw_session *session, cJSON *call, const char *guard)
{
    tw_buf text = {0};
    tw_buf_printf(&text, "%s; the action was skipped", op->message);
    tw_status rc = emit_call(op, session, "action_started", call);
    if (!rc)
        rc = set_status(op, session, call, "failed", guard, &text);
    if (!rc)
        rc = tw_json_set(op, call, "ms", tw_json("0"));
    tw_buf_clear(&text);
    return rc ? rc : emit_call(op, session, "action_finished", call);
}

/* The input may have reached the site before the tab, the browser or our patience gave out. */
static bool is_outcome_unknown(tw_session *session, tw_status status, const cJSON *notices)
{
    const cJSON *notice;
    if (status && session->context && tw_context_is_lost(session->context))
        return true;
    cJSON_ArrayForEach(notice, notices)
        if (status &&
            (tw_json_is(notice, "kind", "crashed") || tw_json_is(notice, "kind", "restarted")))
            return true;
    return status == TW_ETIMEOUT || status == TW_EBROWSER || status == TW_ECANCELLED;
}

static void keep_image(tw_session *session, tw_outcome *outcome)
{
    if (!outcome->image.size || outcome->image.failed)
        return;
    tw_buf_clear(&session->image);
    session->image = outcome->image;
    session->image_type = outcome->image_type;
    outcome->image = (tw_buf){0};
}

static tw_status record(tw_op *op, tw_session *session, cJSON *call, tw_status status,
                        bool is_unknown, tw_outcome *outcome)
{
    tw_status rc = tw_buf_check(op, &outcome->image);
    if (!rc && is_unknown) {
        tw_buf_puts(&outcome->text, ". The outcome is unknown: it may have taken effect, so check "
                                    "before you repeat it");
        rc = tw_json_set(op, call, "outcome_unknown", tw_json("true"));
    }
    if (!rc)
        rc = set_status(op, session, call, status ? "failed" : "ok",
                        status == TW_EBLOCKED ? outcome->guard : NULL, &outcome->text);
    if (!rc && (outcome->content.size || outcome->content.failed))
        rc = set_text(op, session, call, "content", &outcome->content, MAX_CONTENT_SIZE);
    if (!rc && (outcome->answer.size || outcome->answer.failed))
        rc = set_text(op, session, call, "answer", &outcome->answer, MAX_CONTENT_SIZE);
    if (!rc && outcome->fields)
        rc = tw_json_merge(op, call, tw_json("%j", outcome->fields));
    if (!rc && !status)
        keep_image(session, outcome);
    return rc;
}

static void add_sentences(tw_outcome *outcome, const tw_buf *sentences)
{
    if (!sentences->size)
        return;
    tw_str_trim(sentences->data);
    tw_buf joined = {.failed = outcome->text.failed};
    const char *text = tw_buf_text(&outcome->text);
    if (outcome->ends_with_url)
        tw_buf_printf(&joined, "%s %s", sentences->data, text);
    else if (*text)
        tw_buf_printf(&joined, "%s%s %s", text, tw_str_ends(text, ".") ? "" : ".", sentences->data);
    else
        tw_buf_puts(&joined, sentences->data);
    tw_buf_clear(&outcome->text);
    outcome->text = joined;
}

/* There is no printer, so what the page asks to print becomes a download. */
static tw_status save_printout(tw_op *op, tw_session *session, const char *html, tw_buf *sentences)
{
    tw_buf pdf = {0};
    char *name = NULL, *path = NULL;
    tw_status rc = tw_page_printout(op, session->page, html, &pdf);
    if (!rc)
        rc = tw_workspace_save(op, session, "downloads/print.pdf", pdf.data, pdf.size, &name);
    if (!rc && (path = tw_path_join(session->shared->workspace, name)))
        tw_context_add_notice(session->context, tw_json("{kind:'download', path:%s}", path));
    tw_buf_printf(sentences, "The page asked to print, %s %s. ",
                  rc ? "which failed:" : "and the printout is", rc ? op->message : name);
    free(name);
    free(path);
    tw_buf_clear(&pdf);
    return tw_ends_run(op, rc) ? rc : TW_OK;
}

/* Closes the page's record of the action, and adds it to the call and, in words, to the sentences.
 */
static tw_status add_effect(tw_op *op, tw_page *page, cJSON *call, const cJSON *notices,
                            tw_buf *sentences)
{
    const cJSON *target = tw_json_get(call, "target"), *notice;
    cJSON *effect;
    tw_effect_add(page, tw_json("{target:{role:%j, name:%j, row:%j}}", tw_json_get(target, "role"),
                                tw_json_get(target, "name"), tw_json_get(target, "row")));
    cJSON_ArrayForEach(notice, notices)
        if (tw_json_is(notice, "kind", "download"))
            tw_effect_add(page, tw_json("{page:{downloaded:[%j]}}", tw_json_get(notice, "path")));
    tw_status rc = tw_effect_close(op, page, &effect, sentences);
    return effect ? tw_json_set(op, call, "effect", effect) : rc;
}

static tw_status announce(tw_op *op, tw_session *session, cJSON *call, int64_t started,
                          const cJSON *notices)
{
    tw_status rc = tw_json_set(op, call, "ms", tw_json("%l", tw_now_ms() - started));
    if (!rc)
        rc = emit_call(op, session, "action_finished", call);
    if (!rc)
        rc = tw_effect_follow(op, &session->last_effect, tw_action_of(session->registry, call),
                              call);
    if (!rc)
        rc = tw_session_emit_each_notice(op, session, notices);
    if (!rc && notices && !(rc = tw_json_set(op, call, "notices", tw_json("%j", notices))))
        rc = tw_session_mask_json(op, session, tw_json_get(call, "notices"));
    return rc;
}

tw_status tw_perform(tw_op *op, tw_session *session, const tw_action *entry, cJSON *call,
                     tw_status *status)
{
    const tw_action action = *entry; /* a handler may change the registry */
    tw_outcome outcome = {.target = tw_json_get(call, "target")};
    cJSON *notices = NULL;
    int64_t started = tw_now_ms();
    tw_status rc = emit_call(op, session, "action_started", call);
    if ((*status = rc))
        return rc;

    tw_page *page = action.ignores_page ? NULL : session->page;
    if (page)
        tw_effect_open(page);
    tw_op limited;
    tw_op_init(&limited, op, action.timeout_ms);
    *status = action.handler(&limited, session, tw_json_get(call, "params"), action.user, &outcome);
    if (*status == TW_ECANCELLED)
        tw_session_hurry(session);
    if (*status) {
        tw_buf_clear(&outcome.text);
        tw_buf_puts(&outcome.text, limited.message[0] ? limited.message : "it failed");
    }
    tw_buf sentences = {0};
    char *printout = page ? tw_effect_take_printout(page) : NULL;
    if (printout)
        rc = save_printout(op, session, printout, &sentences);
    free(printout);
    if (!rc)
        rc = tw_session_take_notices(op, session, action.ignores_page ? 0 : DOWNLOAD_WAIT_MS,
                                     &notices);
    /* Asked now, since closing the effect may bring a lost browser back. */
    bool is_unknown = !action.ignores_page && is_outcome_unknown(session, *status, notices);
    if (!rc && page)
        rc = add_effect(op, page, call, notices, &sentences);
    if (tw_json_at(call, "effect.held_back")) {
        tw_buf_clear(&outcome.text);
        tw_buf_puts(&outcome.text, "It was held back, and the page did not get it");
    }
    add_sentences(&outcome, &sentences);
    tw_buf_clear(&sentences);
    if (!rc && *status == TW_EWAITING)
        rc = tw_json_set(op, call, "waiting", tw_json("true"));
    if (!rc && !*status && action.traits.instructs)
        rc = tw_json_set(op, call, "instructs", tw_json("true"));
    if (!rc)
        rc = record(op, session, call, *status, is_unknown, &outcome);
    if (!rc)
        rc = announce(op, session, call, started, notices);
    if (!rc)
        tw_op_adopt(op, &limited, *status);
    cJSON_Delete(notices);
    cJSON_Delete(outcome.fields);
    tw_buf_clear(&outcome.text);
    tw_buf_clear(&outcome.content);
    tw_buf_clear(&outcome.answer);
    tw_buf_clear(&outcome.image);
    return rc;
}

tw_status tw_session_open_start_url(tw_op *op, tw_session *session)
{
    static const tw_action opening = {.name = "navigate", .handler = tw_navigate};
    const char *url = tw_config_text(session->config, "url");
    if (session->start_url_handled || !url)
        return TW_OK;
    tw_page *page;
    tw_status outcome = TW_OK, rc = tw_session_page(op, session, &page);
    if (rc)
        return rc;
    session->start_url_handled = true;
    cJSON *call = tw_json("{name:'navigate', params:{url:%s, new_tab:false}}", url);
    rc = call ? tw_perform(op, session, &opening, call, &outcome) : tw_op_nomem(op);
    cJSON_Delete(call);
    return rc ? rc : outcome;
}

void tw_session_skip_start_url(tw_session *session)
{
    session->start_url_handled = true;
}
