/* Reading the whole page without a model. */
#include "browser/reading.h"

#include <string.h>

#include "base/text/encoding.h"
#include "base/text/regex.h"
#include "base/text/str.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"

enum { EVALUATE_TIMEOUT_MS = 30000 };

static TW_HANDLER(search_page)
{
    const char *scope = tw_json_string(args, "css_scope", NULL);
    tw_grep grep = {
        .pattern = tw_json_string(args, "pattern", ""),
        .flags = (tw_json_bool(args, "regex", false) ? 0 : TW_REGEX_LITERAL) |
                 (tw_json_bool(args, "case_sensitive", false) ? 0 : TW_REGEX_NOCASE),
        .context = (size_t)tw_json_int(args, "context_chars", 0),
        .max_shown = tw_json_int(args, "max_results", 0),
    };
    tw_buf text = {0}, masked = {0};
    tw_status rc = tw_page_text(op, session->page, tw_str_blank(scope) ? NULL : scope, &text);
    tw_session_mask(session, tw_buf_text(&text), &masked);
    if (!rc && !(rc = tw_buf_check(op, &masked)))
        rc = tw_grep_text(op, &grep, tw_buf_text(&masked), outcome);
    tw_buf_clear(&text);
    tw_buf_clear(&masked);
    return rc;
}

/* Not in the shape of an indexed element, since it has no index. */
static void describe_found(const cJSON *element, tw_buf *out)
{
    const char *text = tw_json_string(element, "text", "");
    const cJSON *attribute;
    tw_buf_printf(out, "- %s", tw_json_string(element, "tag", ""));
    cJSON_ArrayForEach(attribute, tw_json_get(element, "attributes")) {
        if (cJSON_IsNull(attribute))
            continue;
        tw_buf_printf(out, " %s=", attribute->string);
        tw_json_write(out, attribute);
    }
    if (*text) {
        tw_buf_puts(out, ": ");
        tw_str_replace(out, text, "\n", " ");
    }
    tw_buf_putc(out, '\n');
}

static TW_HANDLER(find_elements)
{
    const char *selector = tw_json_string(args, "selector", "");
    cJSON *found = NULL;
    const cJSON *element;
    tw_status rc = tw_page_query(op, session->page, selector, tw_json_get(args, "attributes"),
                                 tw_json_int(args, "max_results", 0),
                                 tw_json_bool(args, "include_text", true), &found);
    const cJSON *elements = tw_json_get(found, "elements");
    int total = tw_json_int(found, "total", 0), shown = cJSON_GetArraySize(elements);
    tw_buf_printf(&outcome->text, "%d element%s ", total, total == 1 ? " matches" : "s match");
    tw_say_quoted(&outcome->text, selector);
    if (shown < total)
        tw_buf_printf(&outcome->text, ", of which the first %d are shown", shown);
    cJSON_ArrayForEach(element, elements)
        describe_found(element, &outcome->content);
    cJSON_Delete(found);
    return rc;
}

/* A value such as canvas.toDataURL() is of use only as a picture. */
static bool show_as_image(tw_outcome *outcome)
{
    const char *value = tw_buf_text(&outcome->content), *digits = strchr(value, ',');
    bool is_png = tw_str_starts(value, "data:image/png;base64,iVBORw0K");
    if (!is_png && !tw_str_starts(value, "data:image/jpeg;base64,/9j/"))
        return false;
    if (!tw_base64_decode(&outcome->image, digits + 1) || outcome->image.size > TW_IMAGE_MAX_SIZE) {
        tw_buf_clear(&outcome->image);
        return false;
    }
    outcome->image_type = is_png ? "image/png" : "image/jpeg";
    tw_buf_clear(&outcome->content);
    return true;
}

static TW_HANDLER(evaluate)
{
    tw_status rc =
        tw_page_evaluate(op, session->page, tw_json_string(args, "code", ""), &outcome->content);
    tw_buf_puts(&outcome->text,
                outcome->content.size ? "Ran the script" : "Ran the script, which gave no value");
    if (!rc && tw_session_has_vision(session) && show_as_image(outcome))
        tw_buf_puts(&outcome->text, ". The image that it gave comes with the next step");
    return rc;
}

const tw_action tw_actions_reading[] = {
    {
        .name = "search_page",
        .description = "Find text anywhere on the page, with what stands around it. Instant.",
        .parameters = TW_PARAMS(
            {.name = "pattern", .required = true},
            {.name = "regex", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
            {.name = "case_sensitive", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
            {.name = "context_chars", .type = TW_PARAM_INTEGER, .fallback = "150", .max = 10000},
            {.name = "css_scope"},
            {.name = "max_results",
             .type = TW_PARAM_INTEGER,
             .fallback = "25",
             .min = 1,
             .max = 10000}),
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = search_page,
    },
    {
        .name = "find_elements",
        .description = "List what a CSS selector matches, with attributes such as href. Instant.",
        .parameters =
            TW_PARAMS({.name = "selector", .required = true},
                      {.name = "attributes", .type = TW_PARAM_STRINGS},
                      {.name = "max_results",
                       .type = TW_PARAM_INTEGER,
                       .fallback = "50",
                       .min = 1,
                       .max = 10000},
                      {.name = "include_text", .type = TW_PARAM_BOOLEAN, .fallback = "true"}),
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = find_elements,
    },
    {
        .name = "evaluate",
        .description = "Run JavaScript in the page and get its awaited value. A last resort.",
        .parameters = TW_PARAMS({.name = "code", .role = TW_ROLE_CODE, .required = true}),
        .terminates_sequence = true,
        .timeout_ms = EVALUATE_TIMEOUT_MS,
        .traits = {.reach = TW_REACH_PAGE,
                   .evidence = TW_EVIDENCE_COMPUTED,
                   .recording = TW_RECORD_VALUE,
                   .playwright = TW_PLAYWRIGHT({"await page.evaluate($code);"})},
        .handler = evaluate,
    },
    {0},
};
