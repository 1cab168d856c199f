/* Trying again until the page is as a step needs it. */
#include "base/text/str.h"
#include "flow/run/run.h"

enum {
    OPTIONAL_TIMEOUT_MS = 1000,
    /* Requests, downloads and tabs come with no change to the page. */
    LONGEST_WAIT_MS = 200
};

int64_t tw_step_timeout(const tw_flow_state *run, const cJSON *step)
{
    bool brief = tw_flow_flag(step, "optional", false) && run->timeout_ms > OPTIONAL_TIMEOUT_MS;
    return tw_flow_duration(step, "timeout", brief ? OPTIONAL_TIMEOUT_MS : run->timeout_ms);
}

tw_status tw_run_retry(tw_op *op, tw_flow_state *run, int64_t timeout_ms, tw_attempt attempt,
                       void *user)
{
    int64_t deadline = tw_now_ms() + timeout_ms;
    for (;;) {
        tw_page *page;
        bool last = tw_now_ms() >= deadline;
        run->target_missing = run->target_unclear = false;
        cJSON_Delete(run->details);
        run->details = NULL;
        tw_status rc = attempt(op, run, user, last);
        if (rc != TW_EFAILED || last)
            return rc;
        int64_t left = deadline - tw_now_ms();
        if (left <= 0)
            continue;
        if (!(rc = tw_session_page(op, run->session, &page)))
            rc = tw_page_await_change(op, page,
                                      left < LONGEST_WAIT_MS ? (int)left : LONGEST_WAIT_MS);
        if (rc == TW_EFAILED) /* the page cannot be watched, as behind a dialog */
            rc = tw_op_sleep(op, left < LONGEST_WAIT_MS ? left : LONGEST_WAIT_MS);
        if (rc || (rc = tw_op_check(op)))
            return rc;
    }
}

static tw_status set_details(tw_op *op, tw_flow_state *run, cJSON *details)
{
    cJSON_Delete(run->details);
    run->details = details;
    return details ? TW_EFAILED : tw_op_nomem(op);
}

tw_status tw_run_mismatch(tw_op *op, tw_flow_state *run, cJSON *expected, cJSON *actual)
{
    tw_op_set_message(op, "the expectation was not met");
    return set_details(op, run, tw_json("{expected:%o, actual:%o}", expected, actual));
}

static cJSON *described(const cJSON *targets)
{
    const cJSON *target;
    cJSON *list = tw_json("[]");
    cJSON_ArrayForEach(target, targets) {
        tw_buf text = {0};
        cJSON *written = tw_target_as_written(target);
        if (written)
            tw_flow_write_inline(&text, written);
        if (list && (!written || text.failed ||
                     !cJSON_AddItemToArray(list, tw_json("%s", tw_buf_text(&text))))) {
            cJSON_Delete(list);
            list = NULL;
        }
        cJSON_Delete(written);
        tw_buf_clear(&text);
    }
    return list;
}

static bool is_blank(tw_op *op, const tw_flow_state *run)
{
    tw_context *context;
    tw_buf url = {0};
    if (!run->base && !run->home_origin && !tw_session_context(op, run->session, &context))
        tw_context_url(context, &url);
    bool blank = tw_str_equal(url.data, "about:blank");
    tw_buf_clear(&url);
    return blank;
}

static tw_status refuse(tw_op *op, tw_flow_state *run, const cJSON *target, const cJSON *found,
                        int most)
{
    tw_buf text = {0};
    int count = tw_json_int(found, "count", 0);
    tw_flow_write_inline(&text, target);
    if (run->for_model)
        tw_target_explain_miss(op, target, found, most);
    else if (!count && is_blank(op, run))
        tw_op_set_message(op, "no page is open; give the flow a `url`, or give --url");
    else if (!count)
        tw_op_set_message(op, "nothing on the page matches %s", tw_buf_text(&text));
    else if (most == 1)
        tw_op_set_message(op, "%s is ambiguous: %d elements match", tw_buf_text(&text), count);
    else
        tw_op_set_message(op, "%d elements match %s, and the limit is %d", count,
                          tw_buf_text(&text), most);
    tw_buf_clear(&text);
    run->target_missing = !count;
    run->target_unclear = count > 0;
    return set_details(op, run,
                       tw_json("{candidates:%o}", described(tw_json_get(found, "nearest"))));
}

tw_status tw_run_locate(tw_op *op, tw_flow_state *run, const cJSON *target, tw_locate_query query,
                        cJSON **items)
{
    cJSON *found = NULL;
    bool explain = query.explain;
    tw_status rc;
    *items = NULL;
    query.explain = false;
    query.for_model = run->for_model;
    while (!(rc = tw_target_find(op, run->session, target, query, &found))) {
        int count = tw_json_int(found, "count", 0);
        if (count && count <= query.most) {
            *items = cJSON_DetachItemFromObjectCaseSensitive(found, "items");
            break;
        }
        if (query.explain == explain) {
            rc = refuse(op, run, target, found, query.most);
            break;
        }
        query.explain = true;
        cJSON_Delete(found);
    }
    cJSON_Delete(found);
    return rc;
}
