/* A flow's `expect` and `stub` steps as Playwright's statements. */
#include "base/text/str.h"
#include "flow/export/internal.h"
#include "flow/format/format.h"

typedef struct {
    tw_buf *out;
    const cJSON *element; /* the target that it is about, or NULL for the page */
    int64_t timeout_ms;
    bool negated;
    bool is_unknown; /* something in it has no assertion */
} assertion;

static void begin(const assertion *a, const char *subject, const char *matcher, bool wanted)
{
    tw_buf_printf(a->out, "  await expect(%s", a->element ? "" : subject);
    const char *name = cJSON_GetStringValue(a->element);
    if (name)
        tw_export_text(a->out, "byName(page, ", name, ")");
    else if (a->element)
        tw_export_locator(a->out, a->element);
    tw_buf_puts(a->out, a->element ? subject : "");
    tw_buf_printf(a->out, ")%s.%s(", wanted != a->negated ? "" : ".not", matcher);
}

static void end(const assertion *a, const char *options)
{
    tw_buf_printf(a->out, "{ %stimeout: %lld });\n", options, (long long)a->timeout_ms);
}

/* Plain text goes between before and after. */
static void add_match(assertion *a, const cJSON *match, const char *before, const char *after)
{
    if (cJSON_IsString(match))
        tw_export_text(a->out, before, match->valuestring, after);
    else if (cJSON_GetArraySize(match) == 1 && tw_json_get(match, "contains"))
        tw_export_text(a->out, "containing(", tw_json_string(match, "contains", ""), ")");
    else if (cJSON_GetArraySize(match) == 1 && tw_json_get(match, "matches"))
        tw_export_text(a->out, "new RegExp(", tw_json_string(match, "matches", ""), ")");
    else
        a->is_unknown = true;
    tw_buf_puts(a->out, ", ");
}

static void add_comparison(assertion *a, const char *subject, const char *matcher,
                           const cJSON *match, const char *options)
{
    begin(a, subject, matcher, true);
    add_match(a, match, "", "");
    end(a, options);
}

static void add_state(assertion *a, const cJSON *condition, const cJSON *member)
{
    static const char *const states[][3] = {{"visible", ".first()", "toBeVisible"},
                                            {"enabled", "", "toBeEnabled"},
                                            {"checked", "", "toBeChecked"},
                                            {"focused", "", "toBeFocused"}};
    const cJSON *attribute;
    for (size_t i = 0; i < TW_COUNT(states); i++) {
        if (!tw_str_equal(member->string, states[i][0]))
            continue;
        begin(a, states[i][1], states[i][2], tw_flow_flag(condition, member->string, true));
        end(a, "");
    }
    if (tw_str_equal(member->string, "text"))
        add_comparison(a, "", "toHaveText", member, "useInnerText: true, ");
    if (tw_str_equal(member->string, "value"))
        add_comparison(a, "", "toHaveValue", member, "");
    if (tw_str_equal(member->string, "count")) {
        begin(a, "", "toHaveCount", true);
        tw_buf_printf(a->out, "%d, ", tw_flow_count(condition, "count", 0));
        end(a, "");
    }
    cJSON_ArrayForEach(attribute, (tw_str_equal(member->string, "attributes") ? member : NULL)) {
        begin(a, "", "toHaveAttribute", true);
        tw_export_text(a->out, "", attribute->string, ", ");
        add_match(a, attribute, "", "");
        end(a, "");
    }
}

static void add_element(assertion *a, const cJSON *condition)
{
    const cJSON *member;
    int size = cJSON_GetArraySize(condition);
    /* That not all of several hold is no single assertion. */
    a->is_unknown |=
        a->negated && (size > 2 || cJSON_GetArraySize(tw_json_get(condition, "attributes")) > 1);
    if (size == 1) {
        begin(a, ".first()", "toBeVisible", true);
        end(a, "");
    }
    cJSON_ArrayForEach(member, condition)
        add_state(a, condition, member);
}

static void add_request(const assertion *a, const cJSON *condition)
{
    int count = tw_flow_count(condition, "count", -1);
    tw_export_text(a->out,
                   "  await expect.poll(() => requests.filter(isRequest(address(home.href), ",
                   tw_json_string(condition, "request", ""), ")).length, ");
    tw_buf_printf(a->out, "{ timeout: %lld })%s.%s(%d);\n", (long long)a->timeout_ms,
                  a->negated ? ".not" : "", count < 0 ? "toBeGreaterThan" : "toBe",
                  count < 0 ? 0 : count);
}

tw_status tw_export_condition(tw_op *op, tw_buf *out, const cJSON *condition, int64_t timeout_ms)
{
    assertion a = {.out = out, .timeout_ms = timeout_ms ? timeout_ms : 1}; /* 0 is no limit there */
    for (; tw_json_get(condition, "not"); condition = tw_json_get(condition, "not"))
        a.negated = !a.negated;
    const cJSON *text = cJSON_IsString(condition) ? condition : tw_json_get(condition, "text");
    if ((a.element = tw_json_get(condition, "element"))) {
        add_element(&a, condition);
    } else if (tw_json_get(condition, "request")) {
        add_request(&a, condition);
    } else if (tw_json_get(condition, "url")) {
        begin(&a, "page", "toHaveURL", true);
        add_match(&a, tw_json_get(condition, "url"), "pattern(address(", "))");
        end(&a, "");
    } else if (tw_json_get(condition, "title")) {
        add_comparison(&a, "page", "toHaveTitle", tw_json_get(condition, "title"), "");
    } else if (text && !tw_json_get(condition, "download")) {
        add_comparison(&a, "page.locator(\"body\")", "toContainText", text, "useInnerText: true, ");
    } else {
        a.is_unknown = true;
    }
    return a.is_unknown ? tw_op_fail(op, TW_EFAILED,
                                     "the run has an `expect` that Playwright has no assertion "
                                     "for; export it as a flow")
                        : TW_OK;
}

void tw_export_stub(tw_buf *out, const cJSON *step)
{
    const cJSON *header;
    tw_export_text(out, "  await stub(context, isRequest(address(home.href), ",
                   tw_json_string(step, "stub", ""), "), ");
    tw_buf_printf(out, "{ status: %d, headers: {", tw_json_int(step, "status", 200));
    cJSON_ArrayForEach(header, tw_json_get(step, "headers")) {
        tw_export_text(out, " ", header->string, ": ");
        if (cJSON_IsString(header))
            tw_export_text(out, "", header->valuestring, ",");
        else
            tw_buf_printf(out, "\"%d\",", header->valueint);
    }
    tw_export_text(out, " }, body: ", tw_json_string(step, "body", ""), " });\n");
}
