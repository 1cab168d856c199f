/* The stream of events, and the masking of what leaves the session. */
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "tools/session/internal.h"

enum { DELIVERY_TIMEOUT_MS = 60000 };

bool tw_session_has_secrets(const tw_session *session)
{
    return tw_secrets_loaded(&session->shared->secrets);
}

void tw_session_mask(const tw_session *session, const char *text, tw_buf *out)
{
    if (text && !tw_mask_filter(&session->shared->secrets.mask, text, out))
        tw_buf_puts(out, text);
}

tw_status tw_session_mask_json(tw_op *op, const tw_session *session, cJSON *value)
{
    return tw_mask_json(op, &session->shared->secrets.mask, value);
}

void tw_session_describe_secrets(const tw_session *session, tw_buf *out)
{
    tw_secrets_describe(&session->shared->secrets, out);
}

bool tw_session_secrets_digest(const tw_session *session, unsigned char digest[32])
{
    const tw_secrets *secrets = &session->shared->secrets;
    const cJSON *entry;
    memset(digest, 0, SHA256_DIGEST_LENGTH);
    /* A sum, so that the order in the file does not count. */
    cJSON_ArrayForEach(entry, secrets->entries) {
        unsigned char halves[2 * SHA256_DIGEST_LENGTH], whole[SHA256_DIGEST_LENGTH];
        const char *name = tw_json_string(entry, "name", "");
        const char *value = tw_json_string(entry, "value", "");
        if (!SHA256((const unsigned char *)name, strlen(name), halves) ||
            !SHA256((const unsigned char *)value, strlen(value), halves + SHA256_DIGEST_LENGTH) ||
            !SHA256(halves, sizeof halves, whole))
            return false;
        for (size_t i = 0; i < sizeof whole; i++)
            digest[i] += whole[i];
    }
    return tw_secrets_loaded(secrets);
}

tw_status tw_session_listen(tw_op *op, tw_session *session, tw_listener listener, void *user)
{
    tw_listening *added = malloc(sizeof *added), **link = &session->listeners;
    if (!added)
        return tw_op_nomem(op);
    *added = (tw_listening){listener, user, NULL};
    pthread_mutex_lock(&session->shared->event_lock);
    while (*link)
        link = &(*link)->next;
    *link = added;
    pthread_mutex_unlock(&session->shared->event_lock);
    return TW_OK;
}

void tw_session_unlisten(tw_session *session, tw_listener listener, void *user)
{
    tw_listening **link = &session->listeners;
    pthread_mutex_lock(&session->shared->event_lock);
    while (*link && ((*link)->listener != listener || (*link)->user != user))
        link = &(*link)->next;
    tw_listening *removed = *link;
    if (removed)
        *link = removed->next;
    pthread_mutex_unlock(&session->shared->event_lock);
    free(removed);
}

/* These hold words of ours that programs switch on, which a secret such as "ok" must not change. */
static bool is_keyword_field(const char *key)
{
    static const char *const keys[] = {"name", "status", "guard", "kind", "purpose", "finish"};
    for (size_t i = 0; i < TW_COUNT(keys); i++)
        if (tw_str_equal(key, keys[i]))
            return true;
    return false;
}

/* Takes fields over. */
void tw_session_set_outer_step(tw_session *session, const char *position)
{
    snprintf(session->outer_position, sizeof session->outer_position, "%s",
             position ? position : "");
    session->outer_step = session->step;
}

static tw_status add_position(tw_op *op, const tw_session *session, cJSON *event)
{
    char position[48];
    if (!*session->outer_position || session->step <= session->outer_step)
        return TW_OK;
    snprintf(position, sizeof position, "%s.%d", session->outer_position,
             session->step - session->outer_step);
    return tw_json_set(op, event, "position", tw_json("%s", position));
}

static tw_status build_event(tw_op *op, tw_session *session, const char *type, cJSON *fields,
                             cJSON **out)
{
    *out = tw_json("{type:%s, run_id:%s, agent:%s, step:%d, time:%l}", type,
                   session->shared->run_id, session->agent_name, (int)session->step, tw_wall_ms());
    tw_status rc = *out && fields ? add_position(op, session, *out) : tw_op_nomem(op);
    for (cJSON *field = rc ? NULL : fields->child; field && !rc; field = field->next)
        if (!is_keyword_field(field->string))
            rc = tw_session_mask_json(op, session, field);
    if (!rc)
        return tw_json_merge(op, *out, fields);
    cJSON_Delete(fields);
    return rc;
}

static tw_status deliver(tw_op *op, tw_session *session, const tw_event *event)
{
    tw_status rc = TW_OK;
    pthread_mutex_lock(&session->shared->event_lock);
    for (const tw_session *hearer = session; hearer; hearer = hearer->parent)
        for (const tw_listening *each = hearer->listeners; each && !rc; each = each->next)
            rc = each->listener(op, each->user, event);
    if (!rc && tw_session_has_hook(session, TW_HOOK_EVENT)) {
        tw_buf ignored = {0};
        tw_session_call_hook(op, session, TW_HOOK_EVENT, event->json, &ignored);
        tw_buf_clear(&ignored);
    }
    pthread_mutex_unlock(&session->shared->event_lock);
    return rc;
}

tw_status tw_session_emit_with(tw_op *op, tw_session *session, const char *type, cJSON *fields,
                               const void *attachment, size_t attachment_size)
{
    tw_op fresh; /* the end of a cancelled run must be heard too */
    tw_op_init(&fresh, NULL, DELIVERY_TIMEOUT_MS);
    cJSON *json;
    tw_status rc = build_event(&fresh, session, type, fields, &json);
    if (!rc)
        rc = deliver(&fresh, session,
                     &(tw_event){type, json, attachment, attachment_size,
                                 tw_action_of(session->registry, json)});
    cJSON_Delete(json);
    return tw_op_adopt(op, &fresh, rc);
}

tw_status tw_session_emit(tw_op *op, tw_session *session, const char *type, cJSON *fields)
{
    return tw_session_emit_with(op, session, type, fields, NULL, 0);
}

tw_status tw_session_notify(tw_op *op, tw_session *session, const char *kind, const char *text)
{
    return tw_session_emit(op, session, "notice", tw_json("{kind:%s, text:%s}", kind, text));
}

bool tw_notice_is_for_the_record(const cJSON *notice)
{
    return tw_json_is(notice, "kind", "console_error") ||
           tw_json_is(notice, "kind", "request_failed");
}
