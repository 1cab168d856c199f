/* What the browser has to tell between actions, and the lists that the result makes of it. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

enum {
    LAST_DOWNLOAD_WAIT_MS = 60000,
    SAVE_TIMEOUT_MS = 10000,
    MAX_LISTED = 10000,
    MAX_WARNING_CHARACTERS = 400
};

static tw_status remember(tw_op *op, tw_shared *shared, cJSON *list, const char *item)
{
    tw_status rc = TW_OK;
    pthread_mutex_lock(&shared->event_lock);
    if (item && *item && !tw_json_contains(list, item) && cJSON_GetArraySize(list) < MAX_LISTED)
        rc = tw_json_push(op, list, tw_json("%s", item));
    pthread_mutex_unlock(&shared->event_lock);
    return rc;
}

cJSON *tw_session_downloads(tw_session *session)
{
    cJSON *list = tw_json("[]");
    const cJSON *path;
    pthread_mutex_lock(&session->shared->event_lock);
    cJSON_ArrayForEach(path, session->shared->downloads) {
        if (list && tw_json_push(&(tw_op){0}, list, tw_json("{path:%j}", path))) {
            cJSON_Delete(list);
            list = NULL;
        }
    }
    pthread_mutex_unlock(&session->shared->event_lock);
    return list;
}

tw_status tw_session_download_moved(tw_op *op, tw_session *session, const char *from,
                                    const char *to)
{
    tw_shared *shared = session->shared;
    pthread_mutex_lock(&shared->event_lock);
    cJSON *old = shared->downloads->child;
    while (old && !tw_str_equal(old->valuestring, from))
        old = old->next;
    cJSON_Delete(cJSON_DetachItemViaPointer(shared->downloads, old));
    pthread_mutex_unlock(&shared->event_lock);
    return remember(op, shared, shared->downloads, to);
}

static tw_status announce_download(tw_op *op, tw_session *session, cJSON *notice)
{
    char *path = NULL, *text = NULL;
    tw_status rc =
        tw_workspace_rename_if_secret(op, session, tw_json_string(notice, "path", ""), &path);
    /* The model knows a file by the name that read_file takes. */
    if (!rc && !(text = tw_format("Downloaded %s", tw_workspace_name_of(session, path))))
        rc = tw_op_nomem(op);
    if (!rc)
        rc = tw_json_merge(op, notice, tw_json("{path:%s, text:%s}", path, text));
    if (!rc)
        rc = remember(op, session->shared, session->shared->downloads, path);
    free(path);
    free(text);
    return rc;
}

static tw_status take_in(tw_op *op, tw_session *session, cJSON *notice)
{
    tw_shared *shared = session->shared;
    if (tw_json_is(notice, "kind", "blocked"))
        return remember(op, shared, shared->blocked_hosts, tw_json_string(notice, "host", NULL));
    return tw_json_is(notice, "kind", "download") ? announce_download(op, session, notice) : TW_OK;
}

/* A download that outlasts one wait is announced, and holds up no later action. */
static tw_status await_downloads(tw_op *op, tw_session *session, int max_wait_ms)
{
    bool was_slow = session->download_is_slow;
    tw_op limited;
    tw_op_init(&limited, op, was_slow ? 1 : max_wait_ms);
    tw_status rc = tw_context_await_downloads(&limited, session->context);
    session->download_is_slow = rc == TW_ETIMEOUT && !tw_op_check(op);
    if (session->download_is_slow && !was_slow)
        return tw_session_notify(op, session, "download_running", "A download is still running.");
    return rc == TW_ENOMEM ? tw_op_nomem(op) : TW_OK;
}

/* Each is masked before it is cut. */
static tw_status add_file_warnings(tw_op *op, tw_session *session, cJSON **notices)
{
    tw_buf masked = {0}, text = {0};
    char *rest = NULL;
    tw_session_mask(session, session->decoding.warnings.data, &masked);
    tw_buf_clear(&session->decoding.warnings);
    tw_status rc =
        masked.data && (*notices || (*notices = tw_json("[]"))) ? TW_OK : tw_op_nomem(op);
    for (char *line = masked.data; !rc && (line = strtok_r(line, "\n", &rest)); line = NULL) {
        tw_utf8_shorten(&text, line, MAX_WARNING_CHARACTERS);
        rc = tw_json_push(op, *notices, tw_json("{kind:'warning', text:%s}", tw_buf_text(&text)));
        tw_buf_clear(&text);
    }
    tw_buf_clear(&masked);
    return rc;
}

tw_status tw_session_take_notices(tw_op *op, tw_session *session, int max_wait_ms, cJSON **out)
{
    cJSON *notice;
    tw_status rc =
        session->context && max_wait_ms ? await_downloads(op, session, max_wait_ms) : TW_OK;
    *out = session->context ? tw_context_take_notices(session->context) : NULL;
    cJSON_ArrayForEach(notice, *out)
        rc = rc ? rc : take_in(op, session, notice);
    return rc || !session->decoding.warnings.size ? rc : add_file_warnings(op, session, out);
}

tw_status tw_session_emit_each_notice(tw_op *op, tw_session *session, const cJSON *notices)
{
    const cJSON *notice;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(notice, notices)
        rc = rc ? rc : tw_session_emit(op, session, "notice", tw_json("%j", notice));
    return rc;
}

static tw_status drain(tw_op *op, tw_session *session, int max_wait_ms)
{
    cJSON *notices;
    tw_status rc = tw_session_take_notices(op, session, max_wait_ms, &notices);
    if (!rc)
        rc = tw_session_emit_each_notice(op, session, notices);
    cJSON_Delete(notices);
    return rc;
}

tw_status tw_session_emit_notices(tw_op *op, tw_session *session)
{
    return drain(op, session, 0);
}

static tw_status list_in_result(tw_op *op, tw_session *session, cJSON *result)
{
    tw_shared *shared = session->shared;
    pthread_mutex_lock(&shared->event_lock);
    cJSON *lists = tw_json("{workspace:%s, downloads:%j, blocked_hosts:%j}", shared->workspace,
                           shared->downloads, shared->blocked_hosts);
    pthread_mutex_unlock(&shared->event_lock);
    tw_status rc = tw_session_mask_json(op, session, lists);
    if (!rc)
        return tw_json_merge(op, result, lists);
    cJSON_Delete(lists);
    return rc;
}

void tw_session_hurry(tw_session *session)
{
    if (session->context)
        tw_context_hurry(session->context);
}

tw_status tw_session_finish(tw_op *op, tw_session *session, cJSON *result)
{
    /* The login goes first, so that an interrupted run does not spend its time on a download. */
    tw_op saving;
    tw_op_init(&saving, op, SAVE_TIMEOUT_MS);
    tw_status saved = session->context && !session->parent
                          ? tw_context_save_storage(&saving, session->context)
                          : TW_OK;
    session->download_is_slow = false;
    tw_status rc = drain(op, session, LAST_DOWNLOAD_WAIT_MS);
    tw_status listed = list_in_result(op, session, result);
    return saved ? tw_op_adopt(op, &saving, saved) : rc ? rc : listed;
}
