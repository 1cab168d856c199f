/* Putting an action's effect together. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/url.h"
#include "browser/page/internal.h"

enum { MAX_ITEMS = 50, MAX_CHARACTERS = 2000 };

static bool holds(const cJSON *array, const cJSON *value)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, array)
        if (cJSON_Compare(item, value, true))
            return true;
    return false;
}

static tw_status merge(tw_op *op, cJSON *into, const cJSON *facts)
{
    tw_status rc = TW_OK;
    for (const cJSON *fact = facts->child; fact && !rc; fact = fact->next) {
        cJSON *known = cJSON_IsObject(into) ? tw_json_get(into, fact->string) : NULL;
        if (cJSON_IsArray(into)) {
            if (cJSON_GetArraySize(into) < MAX_ITEMS && !holds(into, fact))
                rc = tw_json_push(op, into, tw_json("%j", fact));
        } else if (cJSON_IsObject(fact) || cJSON_IsArray(fact)) {
            if (fact->child && (!known || known->type != fact->type))
                rc = tw_json_set(op, into, fact->string,
                                 known = tw_json(cJSON_IsArray(fact) ? "[]" : "{}"));
            if (fact->child && !rc)
                rc = merge(op, known, fact);
        } else {
            rc = tw_json_set(op, into, fact->string, tw_json("%j", fact));
        }
    }
    return rc;
}

void tw_effect_add(tw_page *page, cJSON *facts)
{
    tw_op op;
    tw_op_init(&op, NULL, 0);
    if (page->effect && (!facts || (cJSON_IsObject(facts) && merge(&op, page->effect, facts))))
        page->effect_failed = true;
    cJSON_Delete(facts);
}

void tw_effect_surprise(tw_page *page, const char *kind, const char *format, ...)
{
    tw_buf text = {0};
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(&text, format, args);
    va_end(args);
    tw_effect_add(
        page,
        text.failed ? NULL : tw_json("{surprises:[{kind:%s, text:%s}]}", kind, tw_buf_text(&text)));
    tw_buf_clear(&text);
}

/* ---- What the page scripts tell ---- */

static bool is_same_request(const cJSON *a, const cJSON *b)
{
    return tw_json_is(a, "method", tw_json_string(b, "method", "")) &&
           tw_json_is(a, "path", tw_json_string(b, "path", ""));
}

/* A new string. */
static char *path_of(const char *url)
{
    const char *host = strstr(url, "://"), *start = host ? host + 3 + strcspn(host + 3, "/") : "";
    return strndup(start, strcspn(start, "?#"));
}

/* Only the site's own requests count, and of those only the ones that the action led to. */
static cJSON *read_request(const tw_page *page, cJSON *record, const cJSON *request)
{
    const char *url = tw_json_string(request, "url", ""), *host = strstr(url, "://");
    int status = tw_json_int(request, "status", 0);
    if (!host || tw_json_int64(request, "began", 0) < page->effect_since_ms ||
        !tw_url_same_site(url, tw_json_string(request, "from", "")))
        return tw_json("{}");
    char *path = path_of(url);
    cJSON *entry = path ? tw_json("{method:%j, path:%s, status:%d}", tw_json_get(request, "method"),
                                  path, status)
                        : NULL;
    free(path);
    if (!status || status >= 400)
        return tw_json("{requests:[%o]}", entry);
    cJSON *failed = tw_json_get(record, "requests");
    for (cJSON *each = failed ? failed->child : NULL, *next; each; each = next) {
        next = each->next;
        if (is_same_request(each, entry)) /* the page has tried again */
            cJSON_Delete(cJSON_DetachItemViaPointer(failed, each));
    }
    return tw_json("{writes:[%o]}", entry);
}

static cJSON *read_facts(tw_page *page, cJSON *record, const cJSON *facts)
{
    if (tw_json_get(facts, "request"))
        return read_request(page, record, tw_json_get(facts, "request"));
    if (tw_json_get(facts, "timer"))
        return tw_json("{pending:[{kind:'timer', ms:%d}]}", tw_json_int(facts, "timer", 0));
    if (!tw_json_get(facts, "printout"))
        return tw_json("%j", facts);
    free(page->printout);
    page->printout = strdup(tw_json_string(facts, "printout", ""));
    return tw_json("{page:{printed:true}}");
}

static void take_facts(tw_page *page, cJSON *record)
{
    const cJSON *told;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    tw_context_lock(page->context);
    cJSON *all = page->events.facts;
    page->events.facts = NULL;
    tw_context_unlock(page->context);
    cJSON_ArrayForEach(told, all) {
        cJSON *facts = record ? read_facts(page, record, told) : NULL;
        page->effect_failed |= !facts || merge(&op, record, facts);
        cJSON_Delete(facts);
    }
    cJSON_Delete(all);
}

static void take_aftermath(tw_page *page)
{
    if (!page->aftermath)
        page->aftermath = cJSON_CreateObject();
    take_facts(page, page->aftermath);
}

void tw_effect_open(tw_page *page)
{
    take_aftermath(page);
    cJSON_Delete(page->effect);
    page->effect = cJSON_CreateObject();
    page->effect_failed = !page->effect;
    /* What follows the answer to a dialog belongs to the action that opened it. */
    if (!page->interrupted_since_ms)
        page->effect_since_ms = tw_wall_ms() + page->clock_offset_ms - 1;
}

bool tw_effect_is_held_back(tw_page *page)
{
    if (page->effect)
        take_facts(page, page->effect);
    return tw_json_bool(page->effect, "held_back", false);
}

char *tw_effect_take_printout(tw_page *page)
{
    if (page->effect)
        take_facts(page, page->effect);
    char *printout = page->printout;
    page->printout = NULL;
    return printout;
}

static void drop_where(cJSON *list, bool (*test)(const cJSON *item, const char *text),
                       const char *text)
{
    for (cJSON *item = list ? list->child : NULL, *next; item; item = next) {
        next = item->next;
        if (test(item, text))
            cJSON_Delete(cJSON_DetachItemViaPointer(list, item));
    }
}

static bool is_of_kind(const cJSON *item, const char *kind)
{
    return tw_json_is(item, "kind", kind);
}

static bool is_shown_in(const cJSON *message, const char *shown)
{
    return strstr(shown, tw_json_string(message, "text", "")) != NULL;
}

/* A form that left the page is a write too. A server that took it may lead on to another page. */
static void weigh_form(tw_page *page, const cJSON *form)
{
    const cJSON *arrival = tw_json_get(page->effect, "page");
    const char *url = tw_json_string(form, "url", "");
    bool arrived = tw_json_get(arrival, "new_document") && !tw_json_get(arrival, "load_error");
    if (!tw_url_same_site(url, tw_json_string(form, "from", "")) ||
        !(arrived || tw_json_get(arrival, "load_error") || tw_json_get(arrival, "blocked")))
        return;
    char *path = path_of(url), *landing = path_of(tw_json_string(arrival, "url", url));
    int status = !arrived                      ? 0
                 : tw_str_equal(path, landing) ? tw_json_int(arrival, "http_status", 200)
                                               : 303;
    tw_effect_add(page, path && landing
                            ? tw_json("{%s:[{method:'POST', path:%s, status:%d, form:true}]}",
                                      status && status < 400 ? "writes" : "requests", path, status)
                            : NULL);
    free(landing);
    free(path);
}

/* A site answers what was sent in text that stays, too. A page that cannot say has none. */
static void add_notes(tw_op *op, tw_page *page)
{
    const cJSON *record = page->effect;
    cJSON *notes = NULL;
    tw_world *top;
    tw_op asking;
    tw_op_init(&asking, op, 0);
    tw_position now = tw_context_position(page->context);
    if ((tw_json_get(record, "writes") || tw_json_at(record, "page.new_document")) &&
        !now.navigating && !now.dialog_open &&
        !tw_json_is(tw_json_at(record, "pending.0"), "kind", "frozen") &&
        !tw_page_top(&asking, page, &top) &&
        !tw_world_call(&asking, top, "page", "readStanding", tw_json("[false]"), &notes))
        tw_effect_add(page, tw_json("{page:%j}", notes));
    cJSON_Delete(notes);
}

tw_status tw_effect_standing(tw_op *op, tw_page *page, cJSON **out)
{
    tw_world *top;
    *out = NULL;
    tw_status rc = tw_page_top(op, page, &top);
    if (!rc)
        rc = tw_world_call(op, top, "page", "readStanding", tw_json("[true]"), out);
    return rc ? rc : tw_page_mask(op, page, *out);
}

/* Settles what only the whole record can tell. */
static void weigh(tw_page *page)
{
    const cJSON *request;
    cJSON *record = page->effect, *form = cJSON_DetachItemFromObjectCaseSensitive(record, "posted");
    if (form)
        weigh_form(page, form);
    cJSON_Delete(form);
    cJSON_ArrayForEach(request, tw_json_get(record, "requests")) {
        tw_buf text = {0};
        tw_effect_describe_request(request, &text);
        if (!tw_json_is(request, "method", "GET") && !tw_json_is(request, "method", "HEAD"))
            tw_effect_surprise(page, "write_failed", "%s, whatever the page says.",
                               tw_buf_text(&text));
        tw_buf_clear(&text);
    }
    if (tw_json_get(record, "writes") || tw_json_at(record, "page.new_document"))
        drop_where(tw_json_get(record, "surprises"), is_of_kind, "form_not_sent");
    if (tw_json_get(record, "writes"))
        drop_where(tw_json_get(record, "surprises"), is_of_kind, "nothing_moved");
    for (cJSON *part = record->child, *next; part; part = next) {
        next = part->next;
        if ((cJSON_IsArray(part) || cJSON_IsObject(part)) && !part->child)
            cJSON_Delete(cJSON_DetachItemViaPointer(record, part));
    }
}

const cJSON *tw_effect_aftermath(tw_page *page)
{
    take_aftermath(page);
    return page->aftermath;
}

tw_status tw_effect_join_aftermath(tw_op *op, tw_page *page, cJSON *effect)
{
    take_aftermath(page);
    tw_status rc = page->aftermath ? tw_page_mask(op, page, page->aftermath) : tw_op_nomem(op);
    if (!rc)
        rc = merge(op, effect, page->aftermath);
    cJSON_Delete(page->aftermath);
    page->aftermath = NULL;
    return rc;
}

void tw_effect_tell_aftermath(tw_page *page, const char *shown, tw_buf *out)
{
    tw_buf sentences = {0};
    take_aftermath(page);
    drop_where(tw_json_get(page->aftermath, "messages"), is_shown_in, shown);
    tw_effect_describe_aftermath(page, page->aftermath, &sentences);
    if (sentences.size)
        tw_buf_printf(out, "Notice: this happened between actions. %s\n", sentences.data);
    out->failed |= sentences.failed;
    tw_buf_clear(&sentences);
    cJSON_Delete(page->aftermath);
    page->aftermath = NULL;
}

static bool shorten(void *user, const char *text, tw_buf *out)
{
    (void)user;
    if (strnlen(text, MAX_CHARACTERS + 1) <= MAX_CHARACTERS)
        return false;
    tw_utf8_shorten(out, text, MAX_CHARACTERS);
    return true;
}

tw_status tw_effect_close(tw_op *op, tw_page *page, cJSON **effect, tw_buf *sentences)
{
    cJSON *record = page->effect;
    if (record) {
        take_facts(page, record);
        add_notes(op, page);
        weigh(page);
    }
    page->effect = NULL;
    *effect = NULL;
    tw_status rc = page->effect_failed ? tw_op_nomem(op) : TW_OK;
    page->effect_failed = false;
    if (!rc && record && record->child) {
        tw_effect_describe(page, record, sentences);
        if (!(rc = tw_page_mask(op, page, record)) &&
            !(rc = tw_json_filter(op, record, shorten, NULL)) &&
            !(rc = tw_buf_check(op, sentences))) {
            *effect = record;
            return TW_OK;
        }
    }
    cJSON_Delete(record);
    return rc;
}
