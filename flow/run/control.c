/* The steps that read, branch, loop, include and stub. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "flow/run/run.h"

enum { MOST_MATCHES = 10000 };

typedef struct {
    cJSON *target;
    tw_locate_query query;
    const char *pattern;
    bool as_number;
    cJSON *items;
} reading;

/* Narrows text to the pattern's first group, or to its whole match if it has none. */
static tw_status narrow(tw_op *op, const char *pattern, cJSON *text)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
    pcre2_match_data *match = code ? pcre2_match_data_create_from_pattern(code, NULL) : NULL;
    int found = match ? pcre2_match(code, (PCRE2_SPTR)text->valuestring, PCRE2_ZERO_TERMINATED, 0,
                                    0, match, NULL)
                      : 0;
    tw_status rc = TW_OK;
    if (found > 0) {
        const PCRE2_SIZE *range = pcre2_get_ovector_pointer(match);
        range += found > 1 && range[2] != PCRE2_UNSET ? 2 : 0;
        size_t size = range[1] > range[0] ? range[1] - range[0] : 0;
        memmove(text->valuestring, text->valuestring + range[0], size);
        text->valuestring[size] = 0;
    } else {
        rc = tw_op_fail(op, TW_EFAILED, "/%s/ is not found in \"%.300s\"", pattern,
                        text->valuestring);
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return rc;
}

static tw_status check_value(tw_op *op, const reading *read, cJSON *value)
{
    if (cJSON_IsNull(value) && read->query.attribute)
        return tw_op_fail(op, TW_EFAILED, "the element has no `%s` that may be read",
                          read->query.attribute);
    if (cJSON_IsNull(value))
        return tw_op_fail(op, TW_EFAILED, "the element holds a secret, which is never read");
    if (read->pattern && !cJSON_IsString(value))
        return tw_op_fail(op, TW_EFAILED, "`pattern` is for text, and this is a table");
    tw_status rc = read->pattern ? narrow(op, read->pattern, value) : TW_OK;
    double number;
    if (rc || !read->as_number)
        return rc;
    if (!cJSON_IsString(value) || !tw_number_in(value->valuestring, &number))
        return tw_op_fail(op, TW_EFAILED, "there is no number in \"%.300s\"",
                          cJSON_IsString(value) ? value->valuestring : "a table");
    cJSON *typed = tw_json("%f", number);
    return typed && cJSON_ReplaceItemViaPointer(read->items, value, typed) ? TW_OK
                                                                           : tw_op_nomem(op);
}

static tw_status attempt_reading(tw_op *op, tw_flow_state *run, void *user, bool last)
{
    reading *read = user;
    cJSON_Delete(read->items);
    read->query.explain = last;
    tw_status rc = tw_run_locate(op, run, read->target, read->query, &read->items);
    for (cJSON *value = rc ? NULL : read->items->child, *next; value && !rc; value = next) {
        next = value->next;
        rc = check_value(op, read, value);
    }
    return rc;
}

/* *items is NULL if the step is optional and nothing matches. */
static tw_status read_matches(tw_op *op, tw_flow_state *run, const cJSON *step, const char *key,
                              tw_locate_query query, cJSON **items)
{
    cJSON *pattern = NULL;
    reading read = {.query = query, .as_number = tw_flow_flag(step, "number", false)};
    tw_status rc = tw_run_expand(op, run, tw_json_get(step, key), false, &read.target);
    if (!rc && tw_json_get(step, "pattern") &&
        !(rc = tw_run_expand(op, run, tw_json_get(step, "pattern"), false, &pattern)))
        read.pattern = pattern->valuestring;
    if (!rc)
        rc = tw_run_retry(op, run, tw_step_timeout(run, step), attempt_reading, &read);
    if (rc)
        cJSON_Delete(read.items);
    *items = rc ? NULL : read.items;
    cJSON_Delete(read.target);
    cJSON_Delete(pattern);
    return rc == TW_EFAILED && run->target_missing && tw_flow_flag(step, "optional", false) ? TW_OK
                                                                                            : rc;
}

tw_status tw_run_capture(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    bool all = tw_flow_flag(step, "all", false);
    tw_locate_query query = {.read = TW_READ_VALUE,
                             .attribute = tw_json_string(step, "attribute", NULL),
                             .most = all ? MOST_MATCHES : 1};
    cJSON *items;
    tw_status rc = read_matches(op, run, step, "capture", query, &items);
    if (!rc)
        rc = tw_run_keep(op, run, tw_json_string(step, "as", ""),
                         items ? tw_json("%j", all ? items : items->child)
                               : tw_json(all ? "[]" : "null"));
    cJSON_Delete(items);
    return rc;
}

tw_status tw_run_if(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const char *number = tw_buf_text(&run->number);
    bool holds = tw_json_bool(run->branches, number, false);
    tw_status rc = run->seeking ? TW_OK
                                : tw_run_await(op, run, tw_json_get(step, "if"),
                                               tw_flow_duration(step, "timeout", 0), false, &holds);
    if (!rc)
        rc = tw_json_set(op, run->branches, number, tw_json("%b", holds));
    return rc ? rc : tw_run_steps(op, run, tw_json_get(step, holds ? "then" : "else"));
}

/* A step that one round leaves out must not find the value from the round before. */
static void forget_last_round(tw_flow_state *run, const cJSON *before_loop)
{
    for (cJSON *variable = run->scope->child, *next; variable; variable = next) {
        next = variable->next;
        if (!tw_json_get(before_loop, variable->string))
            cJSON_Delete(cJSON_DetachItemViaPointer(run->scope, variable));
    }
}

/* What is captured in one round goes into that round's entry, beside the item itself. */
static tw_status run_round(tw_op *op, tw_flow_state *run, const cJSON *step, const char *name,
                           const cJSON *item, cJSON *entries)
{
    cJSON *outer = run->values, *entry = tw_json("{%s:%j}", name, tw_json_get(item, ""));
    tw_status rc = tw_json_push(op, entries, entry);
    if (rc || (rc = tw_json_set(op, run->scope, name, tw_json("%j", item))))
        return rc;
    run->values = entry;
    run->loops++;
    rc = tw_run_steps(op, run, tw_json_get(step, "steps"));
    run->loops--;
    run->values = outer;
    return rc;
}

/* Two rounds with one name would both act on the same row. */
static tw_status check_distinct(tw_op *op, const cJSON *items)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, items)
        if (item->next && tw_json_is(item->next, "", tw_json_string(item, "", "")) &&
            tw_json_is(item->next, "text", tw_json_string(item, "text", "")) &&
            tw_json_is(item->next, "href", tw_json_string(item, "href", "")))
            return tw_op_fail(op, TW_EFAILED, "nothing tells two of the matches apart: \"%.200s\"",
                              tw_json_string(item, "text", ""));
    return TW_OK;
}

/* The rows are listed first and found again by name, so a round may leave the page or remove one.
 */
tw_status tw_run_for_each(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const char *name = tw_json_string(step, "as", "item");
    const cJSON *item;
    cJSON *items, *entries = NULL;
    tw_status rc =
        read_matches(op, run, step, "for_each",
                     (tw_locate_query){.read = TW_READ_ITEM, .most = MOST_MATCHES}, &items);
    if (!rc && !(rc = check_distinct(op, items)) &&
        !(rc = tw_run_keep(op, run, name, tw_json("[]"))))
        entries = tw_json_get(run->values, name);
    cJSON *before = tw_json("%j", run->scope);
    if (!rc && !before)
        rc = tw_op_nomem(op);
    for (item = items ? items->child : NULL; item && !rc; item = item->next) {
        forget_last_round(run, before);
        rc = run_round(op, run, step, name, item, entries);
    }
    cJSON_Delete(before);
    if (!rc)
        rc = tw_json_set(op, run->scope, name, tw_json("%j", entries));
    cJSON_Delete(items);
    return rc;
}

/* Puts each of `names` back as it was in `before`. */
static tw_status restore(tw_op *op, cJSON *now, const cJSON *before, const cJSON *names)
{
    const cJSON *name;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(name, names) {
        const cJSON *value = tw_json_get(before, name->string);
        cJSON_DeleteItemFromObjectCaseSensitive(now, name->string);
        if (!rc && value)
            rc = tw_json_set(op, now, name->string, tw_json("%j", value));
    }
    return rc;
}

tw_status tw_run_include(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const tw_flow *flow = tw_flow_included(run->flow, tw_json_get(step, "include"));
    const cJSON *vars = tw_json_get(step, "vars");
    cJSON *given, *before = tw_json("%j", run->scope);
    tw_status rc = before ? TW_OK : tw_op_nomem(op);
    if (!rc && vars && !(rc = tw_run_expand(op, run, vars, true, &given)))
        rc = tw_json_merge(op, run->scope, given);
    if (!rc && !(rc = tw_run_file(op, run, flow)) && !(rc = restore(op, run->scope, before, vars)))
        rc = restore(op, run->scope, before, tw_flow_vars(flow));
    cJSON_Delete(before);
    return rc;
}

static tw_status add_stub(tw_op *op, tw_context *context, const cJSON *step, const char *method,
                          const char *pattern)
{
    const char *body = tw_json_string(step, "body", "");
    const cJSON *header;
    bool typed = false;
    cJSON_ArrayForEach(header, tw_json_get(step, "headers"))
        typed |= tw_str_equal_nocase(header->string, "content-type");
    const char *type = *body == '{' || *body == '[' ? "application/json"
                       : *body == '<'               ? "text/html; charset=utf-8"
                                                    : "text/plain; charset=utf-8";
    cJSON *stub = tw_json("{url:%s, method:%s, status:%d, headers:{%s:%s}, body:%s}", pattern,
                          *method ? method : NULL, tw_flow_count(step, "status", 200),
                          "Content-Type", typed ? NULL : type, body);
    tw_status rc = stub ? TW_OK : tw_op_nomem(op);
    if (!rc && tw_json_get(step, "headers"))
        rc = tw_json_merge(op, tw_json_get(stub, "headers"),
                           tw_json("%j", tw_json_get(step, "headers")));
    if (!rc)
        rc = tw_context_add_stub(op, context, stub);
    cJSON_Delete(stub);
    return rc;
}

/* An effect knows a request by its path. */
static tw_status remember_stub(tw_op *op, tw_flow_state *run, const char *method,
                               const char *pattern)
{
    tw_buf path = {0};
    if (strstr(pattern, "://"))
        tw_flow_path_of_url(&path, pattern);
    else
        tw_buf_add(&path, pattern, strcspn(pattern, "?"));
    cJSON *stub =
        path.failed ? NULL
                    : tw_json("{method:%s, path:%s}", *method ? method : NULL, tw_buf_text(&path));
    tw_buf_clear(&path);
    return tw_json_push(op, run->stubs, stub);
}

tw_status tw_run_stub(tw_op *op, tw_flow_state *run, const cJSON *written)
{
    char method[16], *pattern = NULL;
    tw_context *context;
    cJSON *step;
    tw_status rc = tw_run_expand(op, run, written, false, &step);
    if (!rc &&
        !(rc = tw_run_request(op, run, tw_json_string(step, "stub", ""), method, &pattern)) &&
        !(rc = tw_session_context(op, run->session, &context)))
        rc = add_stub(op, context, step, method, pattern);
    if (!rc)
        rc = remember_stub(op, run, method, pattern);
    free(pattern);
    cJSON_Delete(step);
    return rc;
}
