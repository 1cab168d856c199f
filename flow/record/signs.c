/* The part of a step's effect that showed success, loosened so that it holds for other values. */
#include <stdlib.h>
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "flow/record/internal.h"

enum { LONGEST_LINE = 120, MOST_NEW_LINES = 3 };

/* ---- Paths ---- */

/* Only letters and digits, as a site keeps them when it makes a name into an address. */
static bool same_slug(const char *a, const char *b)
{
    for (int same = 0;; a++, b++, same++) {
        while (*a && !tw_is_alpha(*a) && !tw_is_digit(*a))
            a++;
        while (*b && !tw_is_alpha(*b) && !tw_is_digit(*b))
            b++;
        if (tw_to_lower(*a) != tw_to_lower(*b) || !*a)
            return !*a && !*b && same;
    }
}

static const char *variable_in_segment(const tw_recorder *r, const char *segment)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->vars)
        if (tw_json_get(r->used, variable->string) && cJSON_IsString(variable) &&
            same_slug(segment, variable->valuestring))
            return variable->string;
    return NULL;
}

static bool has_digit(const char *text)
{
    return strpbrk(text, "0123456789") != NULL;
}

static tw_status split_path(tw_op *op, const char *path, cJSON **segments)
{
    tw_status rc = (*segments = tw_json("[]")) ? TW_OK : tw_op_nomem(op);
    while (!rc && *path == '/') {
        size_t size = strcspn(++path, "/");
        char *segment = strndup(path, size);
        rc = tw_json_push(op, *segments, segment ? tw_json("%s", segment) : NULL);
        free(segment);
        path += size;
    }
    return rc;
}

static tw_status loosen_path(tw_op *op, const tw_recorder *r, const char *path, tw_buf *out)
{
    cJSON *segments;
    const cJSON *each;
    tw_status rc = split_path(op, path, &segments);
    cJSON_ArrayForEach(each, segments) {
        const char *segment = each->valuestring, *variable = variable_in_segment(r, segment);
        if (variable)
            tw_buf_printf(out, "/$%s", variable);
        else if (strpbrk(segment, "%<$ ") || tw_json_contains(r->varying, segment))
            tw_buf_puts(out, "/*");
        else
            tw_buf_printf(out, "/%s", has_digit(segment) ? ":id" : segment);
    }
    cJSON_Delete(segments);
    return rc ? rc : tw_buf_check(op, out);
}

/* A row that a variable picks has texts, and leads to an address, that no variable spells. */
static tw_status note_varying(tw_op *op, tw_recorder *r, const tw_recorded *ran, const char *path)
{
    cJSON *before = NULL, *after = NULL;
    const cJSON *each;
    bool explained = false;
    tw_status rc = split_path(op, r->path ? r->path : "", &before);
    if (!rc)
        rc = split_path(op, path, &after);
    cJSON_ArrayForEach(each, after)
        explained |= !tw_json_contains(before, each->valuestring) &&
                     (has_digit(each->valuestring) || variable_in_segment(r, each->valuestring));
    cJSON_ArrayForEach(each, after)
        if (!rc && !explained && *each->valuestring && !tw_json_contains(before, each->valuestring))
            rc = tw_json_push(op, r->varying, tw_json("%j", each));
    cJSON_ArrayForEach(each, tw_json_get(ran->locator, "#choice"))
        rc = rc ? rc : tw_json_push(op, r->varying, tw_json("%j", each));
    cJSON_Delete(before);
    cJSON_Delete(after);
    return rc;
}

/* ---- Messages ---- */

/* In order: what is kept (variables and secrets), then quotations, dates, and words with digits. */
static const char changeable[] =
    "(?:\\$\\$|\\$\\{?[\\w\\p{L}]+|<secret>.*?</secret>)(*SKIP)(*FAIL)|"
    "(?<=[\"“«「])[^\"“”«»「」$ ][^\"“”«»「」$]*(?=[\"”»」])|"
    "\\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|"
    "ober)?\\b\\.?|"
    "\\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\\b|\\b[AaPp]\\.?[Mm]\\b|"
    "[\\w#@./:-]*\\d(?:[\\w#@.,/:-]*\\w)?";

static void add_star(tw_buf *out)
{
    size_t size = out->size;
    while (size && strchr(" ,", out->data[size - 1]))
        size--;
    if (size && out->data[size - 1] == '*')
        tw_buf_truncate(out, size);
    else
        tw_buf_putc(out, '*');
}

/* A variable becomes a parameter only if an action has it, or the same action would run for any
 * value. */
cJSON *tw_record_parameters(const tw_recorder *r)
{
    const cJSON *given;
    cJSON *vars = tw_json("%j", r->vars);
    cJSON_ArrayForEach(given, r->given)
        if (!tw_json_get(r->used, given->string))
            cJSON_DeleteItemFromObjectCaseSensitive(vars, given->string);
    return vars;
}

static void add_with_variables(tw_recorder *r, const char *said, tw_buf *out)
{
    cJSON *vars = tw_record_parameters(r);
    tw_parameterise(out, said, false, vars, r->used);
    out->failed |= !vars;
    cJSON_Delete(vars);
}

static tw_status loosen_text(tw_op *op, tw_recorder *r, const char *said, tw_buf *out)
{
    tw_buf text = {0}, next = {0};
    tw_regex *regex = NULL;
    const cJSON *varying;
    add_with_variables(r, said, &text);
    cJSON_ArrayForEach(varying, r->varying)
        if (strlen(varying->valuestring) > 2 && !tw_json_get(r->vars, varying->valuestring)) {
            tw_str_replace(&next, tw_buf_text(&text), varying->valuestring, "*");
            next.failed |= text.failed;
            tw_buf_clear(&text);
            text = next;
            next = (tw_buf){0};
        }
    tw_status rc = tw_buf_check(op, &text);
    if (!rc)
        rc = tw_regex_new(op, changeable, 0, &regex);
    tw_match match = {.found = true};
    for (size_t at = 0; !rc && match.found; at = match.end) {
        rc = tw_regex_find(op, regex, tw_buf_text(&text), text.size, at, &match);
        tw_buf_add(out, tw_buf_text(&text) + at, (match.found ? match.start : text.size) - at);
        if (match.found)
            add_star(out);
    }
    tw_regex_free(regex);
    tw_buf_clear(&text);
    return rc ? rc : tw_buf_check(op, out);
}

static bool has_words(const char *text)
{
    for (; *text; text++)
        if (tw_is_alpha(*text) || (unsigned char)*text >= 0xE3 ||
            ((unsigned char)*text & 0xF0) == 0xD0)
            return true;
    return false;
}

static tw_status put_text(tw_op *op, tw_recorder *r, cJSON *owner, const char *key,
                          const char *said)
{
    tw_buf text = {0};
    tw_status rc = loosen_text(op, r, said, &text);
    if (!rc && has_words(tw_buf_text(&text)))
        rc = key ? tw_json_set(op, owner, key, tw_json("%s", text.data))
                 : tw_json_push(op, owner, tw_json("%s", text.data));
    tw_buf_clear(&text);
    return rc;
}

/* The last one, since "Saved" follows "Saving…". */
static const char *confirmation_in(const cJSON *effect)
{
    const cJSON *each;
    const char *found = NULL;
    cJSON_ArrayForEach(each, tw_json_get(effect, "messages")) {
        const char *text = tw_json_string(each, "text", "");
        if (!tw_json_is(each, "kind", "validation") && !tw_str_ends(text, "...") &&
            !tw_str_ends(text, "…"))
            found = text;
    }
    cJSON_ArrayForEach(each, tw_json_at(effect, "page.notes"))
        if (!found && tw_json_is(each, "kind", "success") && tw_json_get(effect, "writes"))
            found = tw_json_string(each, "text", "");
    return found;
}

/* ---- The check ---- */

/* Pages also count and search by POST, so any other method says more, and so does a form. */
static const cJSON *main_write(const cJSON *effect)
{
    const cJSON *write, *first = NULL;
    cJSON_ArrayForEach(write, tw_json_get(effect, "writes")) {
        if (!tw_request_writes(write))
            continue;
        if (tw_json_get(write, "form") || !tw_json_is(write, "method", "POST"))
            return write;
        first = first ? first : write;
    }
    return first;
}

static cJSON *request_sign(tw_op *op, const tw_recorder *r, const cJSON *request)
{
    tw_buf text = {0};
    tw_buf_printf(&text, "%s ", tw_json_string(request, "method", ""));
    cJSON *sign = loosen_path(op, r, tw_json_string(request, "path", ""), &text)
                      ? NULL
                      : tw_json("%s", text.data);
    tw_buf_clear(&text);
    return sign;
}

/* What went wrong in the recording too is no reason to fail. */
static tw_status list_harmless(tw_op *op, tw_recorder *r, const cJSON *effect,
                               const char *confirmation, cJSON *list)
{
    const cJSON *lists[] = {tw_json_get(effect, "messages"), tw_json_at(effect, "page.notes")},
                *each;
    tw_status rc = r->held_back ? tw_json_push(op, list, tw_json("'value_changed'")) : TW_OK;
    if (!rc && cJSON_GetNumberValue(tw_json_at(effect, "page.http_status")) >= 400)
        rc = tw_json_push(op, list, tw_json("'error_page'"));
    if (!rc && tw_json_at(effect, "page.asks_login"))
        rc = tw_json_push(op, list, tw_json("'login_page'"));
    cJSON_ArrayForEach(each, tw_json_get(effect, "surprises"))
        if (!rc && !tw_json_is(each, "kind", "write_failed"))
            rc = tw_json_push(op, list, tw_json("%j", tw_json_get(each, "kind")));
    cJSON_ArrayForEach(each, tw_json_get(effect, "requests"))
        if (!rc && tw_request_writes(each))
            rc = tw_json_push(op, list, request_sign(op, r, each));
    for (size_t i = 0; i < TW_COUNT(lists); i++)
        cJSON_ArrayForEach(each, lists[i])
            if (!rc && tw_json_is(each, "kind", "alert") &&
                !(confirmation && tw_json_is(each, "text", confirmation)))
                rc = put_text(op, r, list, NULL, tw_json_string(each, "text", ""));
    return rc;
}

static bool fills_field(const tw_recorded *ran)
{
    return ran->target && (tw_action_param(ran->action, TW_ROLE_TYPED) ||
                           tw_action_param(ran->action, TW_ROLE_OPTION));
}

/* Whether it may be the step that does the work, as a button or the Enter key may. */
static bool may_commit(const tw_recorded *ran, bool moved)
{
    const tw_action *action = ran->action;
    return !fills_field(ran) && !tw_json_get(ran->step, "to_be") &&
           !(moved && tw_json_is(ran->target, "role", "link") && action->traits.presses) &&
           !tw_json_at(ran->effect, "page.dialog") &&
           (action->traits.presses || action->traits.follows_focus ||
            tw_action_param(action, TW_ROLE_CONSENT));
}

/* Whether a write may fail to come with nothing amiss. Enter in a combobox makes only what it does
 * not find, and what a page also sends as it opens is its own housekeeping. */
static bool is_incidental(const tw_recorder *r, const tw_recorded *ran, const char *sign)
{
    return sign &&
           (tw_json_contains(r->housekeeping, sign) ||
            (ran->action->traits.follows_focus && tw_json_is(ran->target, "role", "combobox")));
}

static tw_status note_housekeeping(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    const cJSON *write;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(write, tw_json_get(ran->effect, "writes")) {
        cJSON *sign = rc ? NULL : request_sign(op, r, write);
        if (sign && tw_json_contains(r->housekeeping, sign->valuestring))
            cJSON_Delete(sign);
        else if (!rc)
            rc = tw_json_push(op, r->housekeeping, sign);
    }
    return rc;
}

/* A draft that saves itself gets an address of its own, and its form goes there. The model's pause
 * gave it time for that, so the step before has to wait for the address. */
static tw_status await_address(tw_op *op, tw_recorder *r, const cJSON *write)
{
    int count = cJSON_GetArraySize(r->steps);
    cJSON *before = cJSON_GetArrayItem(r->steps, count - 2);
    const tw_action *action = before ? tw_registry_find(r->registry, before->child->string) : NULL;
    if (!action || action->traits.reach != TW_REACH_PAGE || !r->renamed_in ||
        r->renamed_in >= count || !tw_json_is(write, "path", r->path) ||
        tw_json_at(before, "check.url"))
        return TW_OK;
    tw_buf url = {0};
    tw_status rc = loosen_path(op, r, r->path, &url);
    if (!rc && !cJSON_IsObject(tw_json_get(before, "check")))
        rc = tw_json_set(op, before, "check", tw_json("{}"));
    if (!rc)
        rc = tw_json_set(op, tw_json_get(before, "check"), "url", tw_json("%s", url.data));
    tw_buf_clear(&url);
    return rc;
}

static tw_status add_signs(tw_op *op, tw_recorder *r, const tw_recorded *ran, const char *path,
                           cJSON *check)
{
    const cJSON *write = main_write(ran->effect);
    bool moved = *path && !tw_str_equal(path, r->path), commits = may_commit(ran, moved);
    bool by_form = tw_json_get(write, "form");
    const char *confirmation =
        write || tw_json_is(ran->target, "role", "button") ? confirmation_in(ran->effect) : NULL;
    tw_buf url = {0};
    tw_status rc = by_form ? await_address(op, r, write) : TW_OK;
    if (!rc && write && (commits || by_form || tw_json_get(ran->step, "to_be")))
        rc = tw_json_set(op, check, "request", request_sign(op, r, write));
    if (!rc && !by_form && is_incidental(r, ran, tw_json_string(check, "request", NULL)))
        rc = tw_json_set(op, check, "#incidental", tw_json("true"));
    if (!rc && *path && (moved || by_form) && tw_action_form(ran->action) != TW_FORM_TAB &&
        !(rc = loosen_path(op, r, path, &url)))
        rc = tw_json_set(op, check, "url", tw_json("%s", url.data));
    tw_buf_clear(&url);
    if (!rc && confirmation && commits)
        rc = put_text(op, r, check, "text", confirmation);
    cJSON *harmless = tw_json("[]");
    if (!rc)
        rc = harmless ? list_harmless(op, r, ran->effect, commits ? confirmation : NULL, harmless)
                      : tw_op_nomem(op);
    if (!rc && harmless->child &&
        (commits || check->child || tw_json_get(ran->effect, "surprises")))
        rc = tw_json_set(op, check, "despite", tw_json("%j", harmless));
    cJSON_Delete(harmless);
    if (!rc && (commits || check->child))
        rc = tw_json_set(op, ran->step, "check",
                         check->child ? tw_json("%j", check) : tw_json("true"));
    return rc || !commits ? rc : tw_json_set(op, ran->step, "#commits", tw_json("true"));
}

tw_status tw_record_check(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    if (ran->action->traits.reach != TW_REACH_PAGE || !ran->effect)
        return TW_OK;
    tw_buf path = {0};
    cJSON *check = tw_json("{}");
    tw_flow_path_of_url(&path, tw_json_string(tw_json_get(ran->effect, "page"), "url", ""));
    tw_status rc = check ? tw_buf_check(op, &path) : tw_op_nomem(op);
    if (!rc && ran->locator && tw_has_reference(tw_json_get(ran->step, ran->action->name)))
        rc = note_varying(op, r, ran, tw_buf_text(&path));
    if (!rc && tw_action_param(ran->action, TW_ROLE_URL))
        rc = note_housekeeping(op, r, ran);
    if (!rc)
        rc = add_signs(op, r, ran, tw_buf_text(&path), check);
    if (tw_json_at(ran->effect, "page.new_document"))
        r->renamed_in = 0;
    else if (path.size && !tw_str_equal(path.data, r->path))
        r->renamed_in = cJSON_GetArraySize(r->steps);
    if (!rc && path.size)
        rc = tw_str_set(op, &r->path, path.data);
    r->unobserved += !fills_field(ran);
    tw_buf_clear(&path);
    cJSON_Delete(check);
    return rc;
}

/* ---- Confirmations that are plain text ---- */

/* A value that was typed comes back in the page's text, and confirms nothing. */
static bool was_typed(const tw_recorder *r, const char *line)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, r->steps)
        if (tw_json_is(step, "#typed", line))
            return true;
    return false;
}

tw_status tw_record_new_lines(tw_op *op, tw_recorder *r, const char *page_text)
{
    cJSON *step = tw_record_last_step(r);
    char *first = NULL;
    int count = 0;
    if (r->unobserved != 1 || !r->page_text || !tw_json_get(step, "#commits") ||
        tw_json_at(step, "check.text"))
        return TW_OK;
    for (const char *at = page_text; *at && count <= MOST_NEW_LINES; at += *at == '\n') {
        size_t size = strcspn(at, "\n");
        char *line = strndup(at, size);
        if (!line) {
            free(first);
            return tw_op_nomem(op);
        }
        bool is_new = !strstr(r->page_text, line) && !strchr(line, '/') && !was_typed(r, line) &&
                      has_words(line);
        count += is_new;
        /* An attribute's value, such as "true", is a line too. A sentence is not in lower case. */
        if (is_new && !first && size <= LONGEST_LINE &&
            !(*line >= 'a' && *line <= 'z' && !strchr(line, ' ')))
            first = line;
        else
            free(line);
        at += size;
    }
    int most = tw_json_at(step, "check.request") ? MOST_NEW_LINES : 1;
    tw_status rc = first && count <= most ? put_text(op, r, step, "#line", first) : TW_OK;
    free(first);
    return rc;
}

/* If the run writes again later, that is the write that counts. *later says that it does. */
static void waive_incidental(cJSON *check, bool *later)
{
    cJSON *calls = tw_json_get(check, "calls");
    for (int i = cJSON_GetArraySize(calls); i--;) {
        cJSON *call = cJSON_GetArrayItem(calls, i);
        waive_incidental(call, later);
        if (!call->child->next)
            cJSON_Delete(cJSON_DetachItemViaPointer(calls, call));
    }
    if (calls && !calls->child)
        cJSON_DeleteItemFromObjectCaseSensitive(check, "calls");
    if (tw_json_get(check, "#incidental") && *later)
        cJSON_DeleteItemFromObjectCaseSensitive(check, "request");
    if (cJSON_IsObject(check))
        cJSON_DeleteItemFromObjectCaseSensitive(check, "#incidental");
    *later |= tw_json_get(check, "request") != NULL;
}

tw_status tw_record_finish_checks(tw_op *op, tw_recorder *r)
{
    cJSON *last = NULL, *step;
    bool writes_later = false;
    for (int i = cJSON_GetArraySize(r->steps); i--;) {
        cJSON *check = tw_json_get(step = cJSON_GetArrayItem(r->steps, i), "check");
        waive_incidental(check, &writes_later);
        if (cJSON_IsObject(check) && !check->child &&
            tw_json_set(op, step, "check", tw_json("true")))
            return TW_ENOMEM;
    }
    cJSON_ArrayForEach(step, r->steps)
        if (tw_json_get(step, "check") || tw_json_get(step, "capture"))
            last = step;
    const cJSON *line = tw_json_get(last, "#line");
    tw_status rc = line && !cJSON_IsObject(tw_json_get(last, "check"))
                       ? tw_json_set(op, last, "check", tw_json("{}"))
                       : TW_OK;
    return rc || !line ? rc
                       : tw_json_set(op, tw_json_get(last, "check"), "text", tw_json("%j", line));
}
