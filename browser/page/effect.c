/* Putting an action's effect together. */
#include <string.h>

#include "base/text/utf8.h"
#include "browser/page/internal.h"

enum { MAX_ITEMS = 50, MAX_CHARACTERS = 2000 };

void tw_effect_open(tw_page *page)
{
    cJSON_Delete(page->effect);
    page->effect = cJSON_CreateObject();
    page->effect_failed = !page->effect;
}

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
