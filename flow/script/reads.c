/* A script's functions that look at the page. What they see is the evidence for its answer. */
#include <stdlib.h>

#include "base/text/str.h"
#include "browser/reading.h"
#include "flow/run/run.h"
#include "flow/script/internal.h"

enum { MAX_MATCHES = 5000, EXPECT_SECONDS = 5, LONGEST_EXPECT_SECONDS = 300 };

/* The index that an argument is, or that a match from all() has; else NULL. */
static const cJSON *index_in(const cJSON *arg)
{
    const cJSON *index = cJSON_IsNumber(arg) ? arg : tw_json_get(arg, "index");
    return cJSON_IsNumber(index) ? index : NULL;
}

/* A new target for the element that has an index, or NULL. */
static cJSON *locator_of(tw_op *op, tw_script *script, const cJSON *index)
{
    cJSON *locator = NULL;
    tw_page *page = tw_session_started_page(script->session);
    tw_op asking;
    tw_op_init(&asking, op, 0);
    if (page && index && cJSON_IsNumber(index) && index->valueint)
        tw_locate_identify(&asking, page, index->valueint, TW_PURPOSE_POINT, &locator);
    return locator;
}

/* Reports a read that worked, with what it saw; `seen` may be NULL. */
static tw_status report(tw_op *op, tw_script *script, const char *function, const cJSON *args,
                        const cJSON *seen)
{
    if (!script->shared) /* see tw_script_read() */
        return TW_OK;
    script->reads++;
    script->shared->unchecked = false;
    const cJSON *element = tw_json_at(args, "0.element");
    /* So that a recording can do without the index. */
    cJSON *locator = locator_of(op, script, element ? element : args->child);
    cJSON *fields = tw_json("{function:%s, args:%j, value:%j, script_line:%d, locator:%j}",
                            function, args, seen, script->line, locator);
    cJSON_Delete(locator);
    return tw_session_emit(op, script->session, "script_read", fields);
}

static tw_status copy_target(tw_op *op, const cJSON *arg, cJSON **target)
{
    *target = arg ? tw_json("%j", arg) : tw_json("null");
    return *target ? tw_target_mend(op, *target) : tw_op_nomem(op);
}

/* The indexes of the elements that an argument means. With no argument it is [0], the page. */
static tw_status find_indexes(tw_op *op, tw_script *script, const cJSON *arg, tw_locate_query query,
                              cJSON *indexes)
{
    if (!arg || index_in(arg))
        return tw_json_push(op, indexes, tw_json("%d", arg ? index_in(arg)->valueint : 0));
    cJSON *target, *matches = NULL;
    const cJSON *match;
    tw_status rc = copy_target(op, arg, &target);
    if (!rc)
        rc = tw_target_await(op, script->session, target, query, &matches);
    cJSON_ArrayForEach(match, matches)
        if (!rc)
            rc = tw_json_push(op, indexes, tw_json("%d", tw_json_int(match, "index", 0)));
    cJSON_Delete(matches);
    cJSON_Delete(target);
    return rc;
}

static tw_status read_content(tw_op *op, tw_script *script, const cJSON *arg, tw_content what,
                              cJSON **out)
{
    bool of_list = what == TW_CONTENT_ROWS || what == TW_CONTENT_REGION;
    tw_locate_query query = {.read = of_list ? TW_READ_LIST : TW_READ_MATCH,
                             .most = what == TW_CONTENT_ROWS ? MAX_MATCHES : 1};
    tw_page *page;
    cJSON *indexes = tw_json("[]");
    tw_status rc = indexes ? find_indexes(op, script, arg, query, indexes) : tw_op_nomem(op);
    if (!rc && !(rc = tw_session_page(op, script->session, &page)))
        rc = tw_locate_content(op, page, indexes, what, out);
    cJSON_Delete(indexes);
    return rc;
}

static tw_status read_shown_text(tw_op *op, tw_script *script, cJSON **out)
{
    tw_page *page;
    tw_buf text = {0};
    tw_status rc = tw_session_page(op, script->session, &page);
    if (!rc && !(rc = tw_page_shown_text(op, page, &text)) &&
        (text.failed || !(*out = tw_json("%s", tw_buf_text(&text)))))
        rc = tw_op_nomem(op);
    tw_buf_clear(&text);
    return rc;
}

TW_SCRIPT_FUNCTION(tw_script_text)
{
    tw_status rc = args->child ? read_content(op, script, args->child, TW_CONTENT_TEXT, value)
                               : read_shown_text(op, script, value);
    return rc ? rc : report(op, script, "text", args, *value);
}

/* Looks once, since no match is an answer too. */
static tw_status find_now(tw_op *op, tw_script *script, const cJSON *arg, int most, cJSON **found)
{
    tw_locate_query query = {.read = TW_READ_NAMED, .most = most, .for_model = true};
    cJSON *target;
    tw_status rc = copy_target(op, arg, &target);
    if (!rc)
        rc = tw_target_find(op, script->session, target, query, found);
    cJSON_Delete(target);
    return rc;
}

TW_SCRIPT_FUNCTION(tw_script_exists)
{
    cJSON *found = NULL;
    bool by_index = index_in(args->child) != NULL;
    tw_status rc = by_index ? read_content(op, script, args->child, TW_CONTENT_MATCH, &found)
                            : find_now(op, script, args->child, 0, &found);
    bool exists = by_index ? !rc : tw_json_int(found, "count", 0) > 0;
    cJSON_Delete(found);
    if (rc && !(by_index && rc == TW_EFAILED))
        return rc;
    return (*value = tw_json("%b", exists)) ? report(op, script, "exists", args, *value)
                                            : tw_op_nomem(op);
}

static tw_status name_match(tw_op *op, cJSON *match)
{
    cJSON *locator = cJSON_DetachItemFromObjectCaseSensitive(match, "locator");
    tw_status rc = cJSON_IsObject(locator)
                       ? tw_json_set(op, match, "target", tw_target_for_model(locator))
                       : TW_OK;
    cJSON_Delete(locator);
    return rc;
}

TW_SCRIPT_FUNCTION(tw_script_all)
{
    cJSON *found = NULL, *match;
    tw_status rc = find_now(op, script, args->child, MAX_MATCHES, &found);
    int count = tw_json_int(found, "count", 0);
    if (!rc && count > MAX_MATCHES)
        rc = tw_op_fail(op, TW_EFAILED, "%d elements match, and all() lists at most %d", count,
                        MAX_MATCHES);
    cJSON_ArrayForEach(match, tw_json_get(found, "items"))
        if (!rc)
            rc = name_match(op, match);
    if (!rc)
        *value = cJSON_DetachItemFromObjectCaseSensitive(found, "items");
    cJSON_Delete(found);
    return rc ? rc : report(op, script, "all", args, *value);
}

TW_SCRIPT_FUNCTION(tw_script_rows)
{
    tw_status rc = read_content(op, script, args->child, TW_CONTENT_ROWS, value);
    return rc ? rc : report(op, script, "rows", args, *value);
}

TW_SCRIPT_FUNCTION(tw_script_page)
{
    tw_observation seen = {0};
    tw_status rc = args->child ? read_content(op, script, args->child, TW_CONTENT_REGION, value)
                               : tw_session_observe(op, script->session, &seen);
    if (!rc && seen.text && !(*value = tw_json("%s", seen.text)))
        rc = tw_op_nomem(op);
    tw_observation_clear(&seen);
    /* An observation has its own event. */
    return rc ? rc : report(op, script, "page", args, args->child ? *value : NULL);
}

TW_SCRIPT_FUNCTION(tw_script_url)
{
    tw_context *context;
    tw_buf url = {0}, masked = {0};
    tw_status rc = tw_session_context(op, script->session, &context);
    if (rc)
        return rc;
    tw_context_url(context, &url);
    tw_session_mask(script->session, tw_buf_text(&url), &masked);
    *value = url.failed || masked.failed ? NULL : tw_json("%s", tw_buf_text(&masked));
    tw_buf_clear(&url);
    tw_buf_clear(&masked);
    return *value ? report(op, script, "url", args, *value) : tw_op_nomem(op);
}

/* The text that a condition has shown to be on the page, or NULL. */
static const cJSON *proven_text(const cJSON *condition)
{
    const cJSON *text = cJSON_IsString(condition) ? condition : tw_json_get(condition, "text");
    return cJSON_IsString(text) ? text : tw_json_get(text, "contains");
}

/* A condition takes only a target. */
static tw_status name_element(tw_op *op, tw_script *script, cJSON *condition)
{
    const cJSON *index = index_in(tw_json_get(condition, "element"));
    if (!index)
        return TW_OK;
    cJSON *locator = locator_of(op, script, index);
    tw_status rc = locator
                       ? tw_json_set(op, condition, "element", tw_target_for_model(locator))
                       : tw_op_fail(op, TW_EFAILED, "element %d is gone, or has no name to go by",
                                    index->valueint);
    cJSON_Delete(locator);
    return rc;
}

TW_SCRIPT_FUNCTION(tw_script_expect)
{
    const cJSON *given = args->child, *second = cJSON_GetArrayItem(args, 1);
    (void)value;
    /* What the code asserts by itself is no look at the page. */
    if (cJSON_IsBool(given))
        return cJSON_IsTrue(given) ? TW_OK
                                   : tw_op_fail(op, TW_EFAILED, "%s",
                                                cJSON_IsString(second) ? second->valuestring
                                                                       : "expect() got false");
    double seconds = tw_json_number(second, "timeout", EXPECT_SECONDS);
    double patience = (double)tw_targets_wait(script->session) / 1000;
    if (seconds < 0 || seconds > LONGEST_EXPECT_SECONDS)
        return tw_op_fail(op, TW_EFAILED, "`timeout` is in seconds, up to %d",
                          LONGEST_EXPECT_SECONDS);
    if (!tw_json_get(second, "timeout") && patience > seconds)
        seconds = patience;
    cJSON *condition = !given                                        ? tw_json("null")
                       : TW_COUNT_KEYS(given, "contains", "matches") ? tw_json("{text:%j}", given)
                                                                     : tw_json("%j", given);
    tw_status rc = condition ? name_element(op, script, condition) : tw_op_nomem(op);
    if (!rc)
        rc = tw_flow_expect(op, script->session, condition, (int64_t)(seconds * 1000),
                            script->shared->downloads);
    const cJSON *subject = condition;
    while (tw_json_get(subject, "not"))
        subject = tw_json_get(subject, "not");
    if (!rc && !tw_json_get(subject, "that"))
        rc = report(op, script, "expect", args, proven_text(condition));
    cJSON_Delete(condition);
    return rc;
}

tw_status tw_script_read(tw_op *op, tw_session *session, const char *name, const cJSON *target,
                         cJSON **value)
{
    static const struct {
        const char *name;
        TW_SCRIPT_FUNCTION((*call));
    } reads[] = {{"text", tw_script_text},
                 {"exists", tw_script_exists},
                 {"all", tw_script_all},
                 {"rows", tw_script_rows}};
    size_t i = 0;
    while (i < TW_COUNT(reads) && !tw_str_equal(name, reads[i].name))
        i++;
    if (i == TW_COUNT(reads))
        return tw_op_fail(op, TW_EUSAGE, "there is no read \"%.80s\"", name);
    cJSON *args = target ? tw_json("[%j]", target) : tw_json("[]");
    tw_status rc =
        args ? reads[i].call(op, &(tw_script){.session = session}, args, value) : tw_op_nomem(op);
    cJSON_Delete(args);
    return rc;
}
