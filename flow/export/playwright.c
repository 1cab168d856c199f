/* A recorded flow as a Playwright test. */
#include "flow/export/playwright.h"

#include <stdio.h>
#include <string.h>

#include "base/asset.h"
#include "base/text/str.h"
#include "flow/export/internal.h"
#include "flow/format/format.h"

static void add_span(tw_buf *out, const char *text, size_t size)
{
    tw_buf span = {0};
    tw_buf_add(&span, text, size);
    tw_json_write_string(out, tw_buf_text(&span));
    out->failed |= span.failed;
    tw_buf_clear(&span);
}

/* A JavaScript expression for text with variables and secrets in it. */
static void add_text(tw_buf *out, const char *text, bool is_url)
{
    tw_buf literal = {0};
    const char *joint = "";
    for (const char *at = text;;) {
        tw_reference reference;
        const char *end = tw_str_starts(at, "<secret>") ? strstr(at, "</secret>") : NULL;
        if (*at && !end && !tw_reference_at(at, &reference)) {
            tw_buf_putc(&literal, *at);
            at += tw_str_starts(at, "$$") ? 2 : 1;
            continue;
        }
        if (literal.size || !*text) {
            tw_buf_puts(out, joint);
            tw_json_write_string(out, tw_buf_text(&literal));
            tw_buf_truncate(&literal, 0);
            joint = " + ";
        }
        if (!*at)
            break;
        tw_buf_puts(out, joint);
        joint = " + ";
        if (end) {
            tw_buf_puts(out, "secret(");
            add_span(out, at + strlen("<secret>"), (size_t)(end - at) - strlen("<secret>"));
            tw_buf_putc(out, ')');
        } else {
            tw_buf_printf(out, is_url && at > text ? "encodeURIComponent(vars.%.*s)" : "vars.%.*s",
                          (int)reference.size, reference.name);
        }
        at = end ? end + strlen("</secret>") : reference.end;
    }
    out->failed |= literal.failed;
    tw_buf_clear(&literal);
}

void tw_export_text(tw_buf *out, const char *before, const char *text, const char *after)
{
    tw_buf_puts(out, before);
    add_text(out, text, false);
    tw_buf_puts(out, after);
}

static void add_words(tw_buf *out, const char *before, const cJSON *words, const char *after)
{
    tw_buf_puts(out, before);
    if (cJSON_IsString(words))
        tw_export_text(out, "named(", words->valuestring, ")");
    else
        add_text(out, tw_json_string(words, "contains", ""), false);
    tw_buf_puts(out, after);
}

/* ---- Locators ---- */

static void add_frames(tw_buf *out, const cJSON *target)
{
    tw_buf_puts(out, tw_json_get(target, "frame") ? "" : "page");
    if (tw_json_get(target, "frame"))
        tw_export_text(out, "frame(page, ", tw_json_string(target, "frame", ""), ")");
}

static void add_kind(tw_buf *out, const cJSON *target)
{
    const char *role = tw_json_string(target, "role", NULL),
               *tag = tw_json_string(target, "#tag", "");
    const char *css = tw_json_string(target, "css", NULL);
    const char *hint = tw_json_string(target, "#selector", NULL);
    const cJSON *name = tw_json_get(target, "name");
    bool is_editor =
        tw_str_equal(role, "textbox") && strcmp(tag, "input") != 0 && strcmp(tag, "textarea") != 0;
    bool css_alone =
        !name && !role && !tw_json_get(target, "label") && !tw_json_get(target, "text");
    if (hint || css_alone) {
        tw_export_text(out, ".locator(", hint ? hint : css ? css : "*", ")");
    } else if (name && !strcmp(tag, "summary")) {
        add_words(out, ".locator(\"summary\", { hasText: ", name, " })");
    } else if (tw_json_get(target, "label") || (name && is_editor)) {
        add_words(out, ".getByLabel(", name ? name : tw_json_get(target, "label"), ")");
    } else if (role) {
        tw_export_text(out, ".getByRole(", role, name ? "" : ")");
        if (name)
            add_words(out, ", { name: ", name, " })");
    } else {
        add_words(out, name ? ".getByTitle(" : ".getByText(",
                  name ? name : tw_json_get(target, "text"), ").filter({ visible: true })");
    }
    if (tw_json_get(target, "text") && (role || name))
        add_words(out, ".filter({ hasText: ", tw_json_get(target, "text"), " })");
    if (!css || css_alone)
        return;
    tw_buf_puts(out, ".and(");
    add_frames(out, target);
    tw_export_text(out, ".locator(", css, "))");
}

/* A key may have one value or a list of them. */
static const cJSON *first_of(const cJSON *value)
{
    return cJSON_IsArray(value) ? value->child : value;
}

static const cJSON *last_of(const cJSON *value)
{
    return cJSON_IsArray(value) && value->child ? value->child->prev : value;
}

static const char following[] = ".locator(\"xpath=following::*\")";

static bool is_heading(const cJSON *kind)
{
    return tw_str_equal(cJSON_GetStringValue(kind), "heading");
}

/* The heading or the container itself. */
static void add_section_start(tw_buf *out, const cJSON *target, const cJSON *name,
                              const cJSON *kind)
{
    const char *tag = cJSON_IsString(kind) ? kind->valuestring : "*";
    if (is_heading(kind)) {
        add_words(out, ".getByRole(\"heading\", { name: ", name, " })");
    } else if (!strcmp(tag, "landmark")) {
        tw_export_text(out, ".locator(landmark(", name->valuestring, "))");
    } else {
        tw_export_text(out, ".locator(", tag, ").and(titled(");
        add_frames(out, target);
        tw_export_text(out, ", ", name->valuestring, "))");
    }
}

static void add_section(tw_buf *out, const cJSON *target)
{
    const cJSON *names = tw_json_get(target, "within"), *kinds = tw_json_get(target, "#section");
    add_section_start(out, target, last_of(names), last_of(kinds));
    if (cJSON_IsArray(names)) {
        tw_buf_puts(out, ".and(");
        add_frames(out, target);
        add_section_start(out, target, first_of(names), first_of(kinds));
        tw_buf_printf(out, "%s).first()",
                      is_heading(first_of(kinds)) ? following : ".locator(\"*\")");
    }
    tw_buf_puts(out, is_heading(last_of(kinds)) ? following : "");
}

/* The rows that have the target's words. */
static void add_rows(tw_buf *out, const cJSON *target)
{
    const cJSON *keys = tw_json_get(target, "row"), *key = first_of(keys);
    const char *path = tw_json_string(target, "#row_key_at", ":scope");
    const char *title = tw_json_string(target, "column", NULL);
    bool alone = tw_json_bool(target, "#row_key_alone", false);
    bool placed = strcmp(path, ":scope") != 0;
    if (title) {
        tw_buf_puts(out, "(await inColumn(");
        add_frames(out, target);
        tw_buf_puts(out, ", ");
    }
    add_frames(out, target);
    tw_export_text(out, ".locator(", tw_json_string(target, "#row", "*"), ").filter({ ");
    if (alone || placed) {
        tw_buf_puts(out, "has: ");
        add_frames(out, target);
    }
    if (placed)
        tw_export_text(out, ".locator(", path, ")");
    if (alone)
        add_words(out, ".getByText(", key, ") })");
    else
        tw_export_text(out, placed ? ".filter({ hasText: " : "hasText: ", key->valuestring,
                       placed ? " }) })" : " })");
    for (const cJSON *more = cJSON_IsArray(keys) ? key->next : NULL; more; more = more->next)
        tw_export_text(out, ".filter({ hasText: ", more->valuestring, " })");
    if (title) {
        tw_export_text(out, ", ", title, ", ");
        tw_export_text(out, alone ? "named(" : "", key->valuestring, alone ? ")))" : "))");
    }
}

static void add_row(tw_buf *out, const cJSON *target)
{
    bool nests = !tw_json_is(target, "#row", "tr");
    tw_buf_puts(out, nests ? "innermost(" : "");
    add_rows(out, target);
    if (!nests)
        return;
    tw_buf_puts(out, ".filter({ has: ");
    add_frames(out, target);
    add_kind(out, target);
    tw_buf_puts(out, " }))");
}

/* What follows a heading has no end in Playwright, so there the first match is taken. */
void tw_export_locator(tw_buf *out, const cJSON *written)
{
    cJSON *target = tw_target_in_full(written);
    bool follows = is_heading(last_of(tw_json_get(target, "#section")));
    bool within = tw_json_get(target, "within"), row = tw_json_get(target, "row");
    int nth = tw_json_int(target, "nth", 0);
    out->failed |= !target;
    const char *value = tw_json_string(target, "value", NULL);
    tw_buf_puts(out, value ? "(await holding(" : "");
    tw_buf_puts(out, nth && !follows ? "(await nthOf(" : "");
    if (within || !row)
        add_frames(out, target);
    if (within)
        add_section(out, target);
    if (follows || (within && row))
        tw_buf_puts(out, follows ? ".and(" : ".locator(\"*\").and(");
    if (row)
        add_row(out, target);
    else if (follows)
        add_frames(out, target);
    add_kind(out, target);
    if (follows || (within && row))
        tw_buf_putc(out, ')');
    if (value)
        tw_export_text(out, ", ", value, "))");
    else if (follows)
        tw_buf_printf(out, ".nth(%d)", nth ? nth - 1 : 0);
    else if (nth)
        tw_buf_printf(out, ", %d, %d))", nth, tw_json_int(target, "of", 0));
    cJSON_Delete(target);
}

/* ---- Steps ---- */

enum { EXPECT_MS = 10000 };

/* A step as its action's entry sees it. */
typedef struct {
    const tw_action *action;
    const cJSON *step;
    cJSON *params; /* those that it states, apart from targets */
} action_step;

static const cJSON *stated(const action_step *s, const char *parameter)
{
    const char *key = tw_action_key(s->action, parameter);
    if (key && !tw_action_target_param(s->action, key))
        return tw_json_get(s->params, key);
    return tw_json_get(s->step, key ? key : s->action->name);
}

static void add_value(tw_buf *out, const cJSON *value)
{
    if (cJSON_IsString(value)) {
        add_text(out, value->valuestring, false);
    } else if (cJSON_IsArray(value)) {
        tw_buf_putc(out, '[');
        for (const cJSON *item = value->child; item; item = item->next) {
            add_value(out, item);
            tw_buf_puts(out, item->next ? ", " : "");
        }
        tw_buf_putc(out, ']');
    } else if (value) {
        tw_json_write(out, value);
    } else {
        tw_buf_puts(out, "undefined");
    }
}

static void add_parameter(tw_buf *out, const action_step *s, const char *name)
{
    const cJSON *value = stated(s, name);
    const cJSON *property = tw_json_get(tw_json_get(s->action->schema, "properties"), name);
    const char *text = cJSON_IsString(value) ? value->valuestring : "";
    switch (value ? tw_action_role(s->action, name) : TW_ROLE_PLAIN) {
    case TW_ROLE_TARGET:
    case TW_ROLE_CONTAINER:
    case TW_ROLE_DESTINATION:
        tw_export_locator(out, value);
        break;
    case TW_ROLE_URL:
    case TW_ROLE_TAB:
        tw_buf_puts(out, "address(");
        add_text(out, text, true);
        tw_buf_putc(out, ')');
        break;
    case TW_ROLE_CODE:
        tw_json_write_string(out, text);
        break;
    default:
        add_value(out, value ? value : tw_json_get(property, "default"));
    }
}

static void add_options(tw_buf *out, const cJSON *params)
{
    tw_buf_putc(out, '{');
    for (const cJSON *param = params->child; param; param = param->next) {
        tw_buf_printf(out, " %s: ", param->string);
        add_value(out, param);
        tw_buf_putc(out, param->next ? ',' : ' ');
    }
    tw_buf_putc(out, '}');
}

static bool fits(const action_step *s, const char *when)
{
    return !when || (*when == '*' ? s->params->child : stated(s, when));
}

static void add_code(tw_buf *out, const action_step *s, const char *code)
{
    tw_reference reference;
    tw_buf_puts(out, "  ");
    while (*code) {
        if (tw_str_starts(code, "$*")) {
            add_options(out, s->params);
            code += 2;
        } else if (tw_reference_at(code, &reference)) {
            char name[64];
            snprintf(name, sizeof name, "%.*s", (int)reference.size, reference.name);
            add_parameter(out, s, name);
            cJSON_DeleteItemFromObjectCaseSensitive(s->params, name);
            code = reference.end;
        } else {
            tw_buf_putc(out, *code++);
        }
    }
    tw_buf_putc(out, '\n');
}

static tw_status add_action(tw_op *op, tw_buf *out, const tw_registry *registry, const cJSON *step)
{
    action_step s = {tw_registry_find(registry, step->child->string), step};
    const tw_playwright_code *form = s.action ? s.action->traits.playwright : NULL;
    tw_status rc = form ? tw_step_params(op, s.action, step, tw_step_fields, &s.params) : TW_OK;
    if (rc)
        return rc;
    while (form && form->code && !fits(&s, form->when))
        form++;
    if (form && form->code)
        add_code(out, &s, form->code);
    else
        rc = tw_op_fail(op, TW_EFAILED,
                        "the run has a `%s` step, which Playwright cannot do; export it as a flow",
                        step->child->string);
    cJSON_Delete(s.params);
    return rc;
}

/* Playwright must know how to answer a dialog, and listen for a tab or a file, before the action.
 */
static tw_status add_step(tw_op *op, tw_buf *out, const tw_registry *registry, const cJSON *step)
{
    bool file = tw_json_get(step, "download");
    bool opens =
        tw_json_is(step, "#tab", "tab_opened") && !tw_step_param(registry, step, TW_ROLE_URL);
    bool closes =
        tw_json_is(step, "#tab", "tab_closed") && !tw_step_param(registry, step, TW_ROLE_TAB);
    tw_status rc = TW_OK;
    if (tw_json_get(step, "expect"))
        return tw_export_condition(op, out, tw_json_get(step, "expect"),
                                   tw_flow_duration(step, "timeout", EXPECT_MS));
    if (tw_json_get(step, "stub"))
        tw_export_stub(out, step);
    if (tw_json_get(step, "stub") || tw_step_param(registry, step, TW_ROLE_CONSENT))
        return TW_OK;
    const cJSON *checked = step; /* what a dialog's answer brings about, this step does here */
    for (const cJSON *next = step->next; !rc && tw_step_param(registry, next, TW_ROLE_CONSENT);
         next = next->next) {
        rc = add_action(op, out, registry, next);
        checked = tw_json_get(next, "check") ? next : checked;
    }
    if (tw_json_get(checked, "check"))
        tw_buf_puts(out, "  seen = await watchEffect(page);\n");
    if (file || opens || closes)
        tw_buf_printf(out, "  awaited = %s.waitForEvent(\"%s\");\n",
                      file || closes ? "page" : "context",
                      file    ? "download"
                      : opens ? "page"
                              : "close");
    if (rc || (rc = add_action(op, out, registry, step)))
        return rc;
    if (file)
        tw_buf_puts(out, "  await keep(await awaited);\n");
    else if (opens || closes)
        tw_buf_puts(out, opens ? "  page = await awaited;\n"
                               : "  await awaited;\n  page = context.pages().at(-1);\n");
    const cJSON *check = tw_json_get(checked, "check");
    if (check) {
        tw_buf_puts(out, "  await expectEffect(page, seen, ");
        if (cJSON_IsObject(check))
            tw_json_write(out, check);
        tw_buf_puts(out, cJSON_IsObject(check) ? ");\n" : "{});\n");
    }
    return TW_OK;
}

/* A toggle, an optional step and a repeated one each run on a condition about their target. */
static tw_status add_conditional_step(tw_op *op, tw_buf *out, const tw_registry *registry,
                                      const cJSON *step)
{
    const char *state = tw_json_string(step, "to_be", NULL);
    bool repeats = tw_json_get(step, "repeat");
    if (!state && !repeats && !tw_json_get(step, "optional"))
        return add_step(op, out, registry, step);
    tw_buf inner = {0};
    tw_status rc = add_step(op, &inner, registry, step);
    tw_buf_puts(out, state     ? "  if (!(await hasState("
                     : repeats ? "  while (await isThere("
                               : "  if (await isThere(");
    tw_export_locator(out, step->child);
    if (state)
        tw_buf_printf(out, ", \"%s\"))) {\n  ", state);
    else
        tw_buf_puts(out, ")) {\n  ");
    tw_buf_puts(&inner, repeats ? "  await page.waitForLoadState(\"networkidle\");\n" : "");
    tw_str_replace(out, tw_buf_text(&inner), "\n", "\n  ");
    tw_buf_puts(out, "}\n");
    out->failed |= inner.failed;
    tw_buf_clear(&inner);
    return rc;
}

/* Each helper is a paragraph of the asset that starts with its comment. Only those in use go out.
 */
static void add_helpers(tw_buf *out, const char *body)
{
    for (const char *at = strstr(tw_asset("flow/assets/playwright-helpers.js"), "\n\n") + 2; *at;) {
        const char *end = strstr(at, "\n\n"), *name = strstr(at, "function ") + strlen("function ");
        size_t size = end ? (size_t)(end - at) + 1 : strlen(at);
        char call[32];
        snprintf(call, sizeof call, "%.*s(", (int)strcspn(name, "("), name);
        if (strstr(body, call) || !strcmp(call, "named(") ||
            (!strcmp(call, "pattern(") && strstr(body, "isRequest("))) {
            tw_buf_putc(out, '\n');
            tw_buf_add(out, at, size);
        }
        at += size + (end != NULL);
    }
}

static void add_head(tw_buf *out, const cJSON *flow)
{
    const cJSON *variable;
    tw_buf_puts(out, "// BASE_URL moves this test to another origin, VAR_name sets a variable and\n"
                     "// SECRET_name gives a secret.\n"
                     "import { expect, test } from \"@playwright/test\";\n\nconst vars = {\n");
    cJSON_ArrayForEach(variable, tw_json_get(flow, "vars")) {
        tw_buf_printf(out, "  %s: process.env.VAR_%s ?? ", variable->string, variable->string);
        tw_export_text(out, "", variable->valuestring, ",\n");
    }
    const char *start =
        tw_json_string(tw_json_get(flow, "steps")->child, "navigate", "about:blank");
    tw_buf_puts(out, "};\nconst home = new URL(");
    add_text(out, tw_json_string(flow, "url", start), true);
    tw_buf_puts(out, ");\n");
}

tw_status tw_playwright_write(tw_op *op, const tw_registry *registry, const cJSON *flow,
                              tw_buf *out)
{
    const cJSON *step = tw_json_get(flow, "steps")->child;
    tw_buf steps = {0}, body = {0};
    tw_status rc = TW_OK;
    for (; tw_json_get(step, "stub"); step = step->next)
        tw_export_stub(&steps, step);
    if (tw_json_get(flow, "url"))
        tw_buf_puts(&steps, "  await page.goto(address(home.href));\n");
    for (; step && !rc; step = step->next)
        rc = add_conditional_step(op, &steps, registry, step);
    if (tw_str_starts(tw_json_string(flow, "#end", ""), "http")) {
        tw_buf_puts(&steps, "  await expect(page).toHaveURL(like(address(");
        add_span(&steps, tw_json_string(flow, "#end", ""),
                 strcspn(tw_json_string(flow, "#end", ""), "?#"));
        tw_buf_puts(&steps, ")));\n");
    }
    tw_buf_puts(&body, "\ntest(");
    tw_json_write_string(&body, tw_json_string(flow, "name", "recorded run"));
    tw_buf_puts(&body, ", async ({ context, page }) => {\n");
    if (strstr(tw_buf_text(&steps), "  answers.push("))
        tw_buf_puts(&body, "  const answers = answerDialogs(context);\n");
    if (strstr(tw_buf_text(&steps), "  seen = "))
        tw_buf_puts(&body, "  let seen;\n");
    if (strstr(tw_buf_text(&steps), " requests.filter("))
        tw_buf_puts(&body, "  const requests = [];\n  context.on(\"request\", (request) => "
                           "requests.push(request));\n");
    if (strstr(tw_buf_text(&steps), "  awaited = "))
        tw_buf_puts(&body, "  let awaited;\n");
    tw_buf_printf(&body, "%s});\n", tw_buf_text(&steps));
    add_head(out, flow);
    tw_buf_puts(out, tw_buf_text(&body));
    add_helpers(out, tw_buf_text(&body));
    out->failed |= steps.failed || body.failed;
    tw_buf_clear(&steps);
    tw_buf_clear(&body);
    return rc ? rc : tw_buf_check(op, out);
}
