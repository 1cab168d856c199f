/* An embedder's callbacks, and the model client that one of them can stand in for. */
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "tools/session/internal.h"

struct tw_answer {
    tw_buf text;
};

tw_status tw_answer_set(tw_answer *answer, const char *text)
{
    if (!answer)
        return TW_EUSAGE;
    tw_buf_clear(&answer->text);
    if (text)
        tw_utf8_repair(&answer->text, text, strlen(text));
    return answer->text.failed ? TW_ENOMEM : TW_OK;
}

tw_status tw_callback_call(tw_op *op, tw_callback callback, void *user, const cJSON *request,
                           tw_buf *answer)
{
    tw_answer given = {0};
    char *text = tw_json_print(request);
    if (!text)
        return tw_op_nomem(op);
    op->message[0] = 0;
    tw_status rc = callback(op, user, text, &given);
    if (rc && given.text.size)
        tw_op_set_message(op, "%s", given.text.data);
    else if (rc && !op->message[0] && !tw_op_check(op))
        tw_op_set_message(op, "the callback failed and gave no reason");
    if (!rc)
        tw_buf_puts(answer, tw_buf_text(&given.text));
    if (!rc && (given.text.failed || answer->failed))
        rc = tw_op_nomem(op);
    tw_buf_clear(&given.text);
    free(text);
    return rc;
}

void tw_session_set_hook(tw_session *session, tw_hook hook, tw_callback callback, void *user)
{
    if ((unsigned)hook >= TW_HOOK_COUNT)
        return;
    session->hooks[hook].callback = callback;
    session->hooks[hook].user = user;
}

tw_callback tw_session_hook(const tw_session *session, tw_hook hook, void **user)
{
    *user = NULL;
    if (!session || (unsigned)hook >= TW_HOOK_COUNT)
        return NULL;
    if (!session->hooks[hook].callback)
        return tw_session_hook(session->parent, hook, user);
    *user = session->hooks[hook].user;
    return session->hooks[hook].callback;
}

bool tw_session_has_hook(const tw_session *session, tw_hook hook)
{
    void *user;
    return tw_session_hook(session, hook, &user) != NULL;
}

tw_status tw_session_call_hook(tw_op *op, tw_session *session, tw_hook hook, const cJSON *request,
                               tw_buf *answer)
{
    void *user;
    tw_callback callback = tw_session_hook(session, hook, &user);
    return callback ? tw_callback_call(op, callback, user, request, answer)
                    : tw_op_fail(op, TW_EWAITING, "nobody is there to answer");
}

/* A listener that fails here fails again at the next event, where the run can be stopped. */
static void report(void *user, const char *type, cJSON *fields, const char *body, size_t body_size)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    tw_session_emit_with(&op, user, type, fields, body, body_size);
}

static tw_status ask_hook(tw_op *op, void *user, const cJSON *request, tw_buf *answer)
{
    return tw_session_call_hook(op, user, TW_HOOK_MODEL, request, answer);
}

tw_status tw_session_new_llm(tw_op *op, tw_session *session, const char *model, tw_llm **out)
{
    tw_llm_options options = {
        .model = model,
        .meter = session->shared->meter,
        .report = report,
        .stand_in = tw_session_has_hook(session, TW_HOOK_MODEL) ? ask_hook : NULL,
        .user = session,
    };
    return tw_llm_new(op, session->config, &options, out);
}

tw_status tw_session_llm(tw_op *op, tw_session *session, tw_llm **out)
{
    tw_llm **slot =
        tw_session_has_hook(session, TW_HOOK_MODEL) ? &session->hook_llm : &session->provider_llm;
    tw_status rc = *slot ? TW_OK : tw_session_new_llm(op, session, NULL, slot);
    *out = *slot;
    return rc;
}
