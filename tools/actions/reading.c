/* Reading the whole page without a model. */
#include "browser/reading.h"

#include <string.h>

#include "base/text/encoding.h"
#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"

enum { EVALUATE_TIMEOUT_MS = 30000, MAX_PLACES = 10, MAX_PLACE_TEXT = 60 };

static void describe_found(const cJSON *element, tw_buf *out)
{
    const char *text = tw_json_string(element, "text", "");
    const cJSON *attribute;
    tw_buf_puts(out, "- ");
    if (tw_json_get(element, "index"))
        tw_buf_printf(out, "[%d] ", tw_json_int(element, "index", 0));
    tw_buf_puts(out, tw_json_string(element, "tag", ""));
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

/* The page looked at text that was not masked, so a match counts only if it is still there. */
static bool shows_any(const cJSON *place, const cJSON *texts)
{
    const cJSON *text;
    cJSON_ArrayForEach(text, texts)
        if (strstr(tw_json_string(place, "text", ""), text->valuestring))
            return true;
    return false;
}

static tw_status list_places(tw_op *op, tw_page *page, const cJSON *texts, tw_buf *out)
{
    cJSON *places = NULL, *place;
    tw_buf text = {0};
    tw_status rc = texts->child ? tw_page_places_of(op, page, texts, MAX_PLACES, &places) : TW_OK;
    cJSON_ArrayForEach(place, places) {
        if (rc || !shows_any(place, texts))
            continue;
        tw_buf_truncate(&text, 0);
        tw_utf8_shorten(&text, tw_json_string(place, "text", ""), MAX_PLACE_TEXT);
        if (!(rc = tw_json_set(op, place, "text", tw_json("%s", tw_buf_text(&text)))))
            describe_found(place, out);
    }
    tw_buf_clear(&text);
    cJSON_Delete(places);
    return rc;
}

static TW_HANDLER(search_page)
{
    const char *scope = tw_json_string(args, "css_scope", NULL);
    tw_grep grep = {
        .pattern = tw_json_string(args, "pattern", ""),
        .flags = (tw_json_bool(args, "regex", false) ? 0 : TW_REGEX_LITERAL) |
                 (tw_json_bool(args, "case_sensitive", false) ? 0 : TW_REGEX_NOCASE),
        .context = (size_t)tw_json_int(args, "context_chars", 0),
        .max_shown = tw_json_int(args, "max_results", 0),
        .matched = tw_json("[]"),
    };
    tw_buf text = {0}, masked = {0}, note = {0};
    tw_status rc = !grep.matched
                       ? tw_op_nomem(op)
                       : tw_page_text(op, session->page, tw_str_blank(scope) ? NULL : scope, &text);
    tw_session_mask(session, tw_buf_text(&text), &masked);
    if (!rc && !(rc = tw_buf_check(op, &masked)))
        rc = tw_grep_text(op, &grep, tw_buf_text(&masked), outcome);
    if (!rc && tw_str_blank(scope))
        rc = list_places(op, session->page, grep.matched, &outcome->content);
    if (!rc)
        rc = tw_page_note_partial_list(op, session->page, &note);
    cJSON_Delete(grep.matched);
    tw_buf_clear(&text);
    tw_buf_clear(&masked);
    return tw_say_note(outcome, &note, rc);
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
        .description = "Find text anywhere on the page.",
        .parameters = TW_PARAMS(
            {.name = "pattern", .required = true},
            {.name = "regex", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
            {.name = "case_sensitive", .rare = true, .type = TW_PARAM_BOOLEAN, .fallback = "false"},
            {.name = "context_chars",
             .rare = true,
             .type = TW_PARAM_INTEGER,
             .fallback = "150",
             .max = 10000},
            {.name = "css_scope", .rare = true, .role = TW_ROLE_SELECTOR},
            {.name = "max_results",
             .rare = true,
             .type = TW_PARAM_INTEGER,
             .fallback = "25",
             .min = 1,
             .max = 10000}),
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = search_page,
    },
    {
        .name = "find_elements",
        .rare = true,
        .description = "List what a CSS selector matches.",
        .parameters = TW_PARAMS(
            {.name = "selector", .role = TW_ROLE_SELECTOR, .required = true},
            {.name = "attributes", .type = TW_PARAM_STRINGS},
            {.name = "max_results",
             .rare = true,
             .type = TW_PARAM_INTEGER,
             .fallback = "50",
             .min = 1,
             .max = 10000},
            {.name = "include_text", .rare = true, .type = TW_PARAM_BOOLEAN, .fallback = "true"}),
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = find_elements,
    },
    {
        .name = "evaluate",
        .rare = true,
        .description = "Run JavaScript in the page. A last resort.",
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
