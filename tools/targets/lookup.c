/* From a target to the elements that it means. */
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/session/internal.h"
#include "tools/targets/shape.h"
#include "tools/targets/targets.h"

enum {
    APPEAR_MS = 2000, /* shorter than the model call that a miss costs */
    RETRY_MS = 200,
    MAX_BESIDE_INDEX = 1000, /* matches among which a given index is looked for */
    TARGET_LENGTH = 120,
    LISTING_SIZE = TW_MESSAGE_SIZE - 400
};

tw_status tw_target_find(tw_op *op, tw_session *session, const cJSON *target, tw_locate_query query,
                         cJSON **found)
{
    tw_page *page;
    *found = NULL;
    query.masked = query.for_model && tw_session_has_secrets(session);
    /* A selector can test an attribute's value letter by letter. */
    if (query.masked && tw_json_get(target, "css"))
        return tw_op_fail(op, TW_EBLOCKED,
                          "`css` is not allowed while secrets are loaded; name the element");
    cJSON *full = TW_COUNT_KEYS(target, "contains", "matches") ? tw_json("{called:%j}", target)
                                                               : tw_target_in_full(target);
    tw_status rc = full ? tw_session_page(op, session, &page) : tw_op_nomem(op);
    if (!rc)
        rc = tw_locate(op, page, full, &query, found);
    cJSON_Delete(full);
    return rc;
}

/* Each as a target that would find it. */
static void write_nearest(tw_buf *out, const cJSON *nearest)
{
    const cJSON *match;
    cJSON_ArrayForEach(match, nearest) {
        size_t before = out->size;
        cJSON *written = tw_target_for_model(match);
        tw_buf_puts(out, match == nearest->child ? "" : ", ");
        tw_json_write(out, written);
        cJSON_Delete(written);
        if (out->size > LISTING_SIZE && match != nearest->child) {
            tw_buf_truncate(out, before);
            return;
        }
    }
}

tw_status tw_target_explain_miss(tw_op *op, const cJSON *target, const cJSON *found, int most)
{
    const cJSON *nearest = tw_json_get(found, "nearest");
    int count = tw_json_int(found, "count", 0);
    tw_buf written = {0}, text = {0};
    tw_json_write(&written, target);
    tw_buf_puts(&text, count ? "" : "nothing on the page matches ");
    tw_utf8_shorten(&text, tw_buf_text(&written), TARGET_LENGTH);
    if (count && most == 1)
        tw_buf_printf(&text, " is ambiguous: %d elements match", count);
    else if (count)
        tw_buf_printf(&text, " has %d matches, and the limit is %d", count, most);
    const char *part = tw_json_string(cJSON_GetArrayItem(nearest, 0), "#part", NULL);
    if (part)
        tw_buf_printf(&text, "; `row` is a whole cell or line, so for a part write row: /%.80s/",
                      part);
    if (cJSON_GetArraySize(nearest))
        tw_buf_puts(&text, count ? ", such as " : "; nearest: ");
    write_nearest(&text, nearest);
    tw_status rc = written.failed || text.failed
                       ? tw_op_nomem(op)
                       : tw_op_fail(op, TW_EFAILED, "%s", tw_buf_text(&text));
    tw_buf_clear(&written);
    tw_buf_clear(&text);
    return rc;
}

/* A form may keep its button disabled while it checks what was just entered. */
static bool is_unready(const tw_locate_query *query, const cJSON *found)
{
    return query->purpose && *query->purpose != TW_PURPOSE_POINT &&
           tw_json_int(found, "count", 0) == 1 &&
           cJSON_IsFalse(tw_json_at(found, "items.0.enabled"));
}

tw_status tw_target_await(tw_op *op, tw_session *session, const cJSON *target,
                          tw_locate_query query, cJSON **matches)
{
    int64_t deadline =
        tw_now_ms() + (session->target_wait_ms ? session->target_wait_ms : APPEAR_MS);
    cJSON *found = NULL;
    tw_status rc;
    *matches = NULL;
    query.for_model = true;
    while (!(rc = tw_target_find(op, session, target, query, &found))) {
        int count = tw_json_int(found, "count", 0);
        bool waits = !query.explain && tw_now_ms() < deadline && is_unready(&query, found);
        if (count && count <= query.most && !waits) {
            *matches = cJSON_DetachItemFromObjectCaseSensitive(found, "items");
            break;
        }
        if (query.explain) {
            rc = tw_target_explain_miss(op, target, found, query.most);
            break;
        }
        query.explain = !waits && (count || tw_now_ms() >= deadline);
        if (!query.explain && (rc = tw_page_await_change(op, session->page, RETRY_MS)) &&
            rc != TW_EFAILED)
            break;
        cJSON_Delete(found);
    }
    cJSON_Delete(found);
    return rc;
}

static tw_status resolve(tw_op *op, tw_session *session, const tw_action *action,
                         const char *parameter, cJSON *params)
{
    const char *key = tw_target_parameter(action, parameter);
    const cJSON *target = key ? tw_json_get(params, key) : NULL, *match;
    if (!target)
        return TW_OK;
    int given = tw_json_int(params, parameter, 0), index = 0;
    tw_locate_query query = {&action->traits.purpose, TW_READ_MATCH,
                             .most = given ? MAX_BESIDE_INDEX : 1};
    cJSON *matches;
    tw_status rc = tw_target_await(op, session, target, query, &matches);
    cJSON_ArrayForEach(match, matches)
        if (!given || tw_json_int(match, "index", 0) == given)
            index = tw_json_int(match, "index", 0);
    cJSON_Delete(matches);
    if (rc)
        return rc;
    if (!index)
        return tw_op_fail(op, TW_EFAILED,
                          "element %d is not what `%s` names; give only one of them", given, key);
    cJSON_DeleteItemFromObjectCaseSensitive(params, key);
    return tw_json_set(op, params, parameter, tw_json("%d", index));
}

tw_status tw_targets_resolve(tw_op *op, tw_session *session, const tw_action *action, cJSON *params)
{
    tw_status rc = TW_OK;
    for (const tw_param *param = action->parameters; !rc && param && param->name; param++)
        rc = resolve(op, session, action, param->name, params);
    return rc;
}

void tw_targets_set_wait(tw_session *session, int64_t ms)
{
    session->target_wait_ms = ms;
}

int64_t tw_targets_wait(const tw_session *session)
{
    return session->target_wait_ms;
}
