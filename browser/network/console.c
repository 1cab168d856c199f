#include "browser/network/console.h"

#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/network/policy.h"

enum { MAX_TEXT_SIZE = 16 << 10, ABBREVIATED_SIZE = 100 };

/* The browser takes the middle out of a long string, and half a secret would not be masked. */
static void write_member(tw_buf *out, const cJSON *member)
{
    const char *value = tw_json_string(member, "value", tw_json_string(member, "type", ""));
    if (strlen(value) >= ABBREVIATED_SIZE && strstr(value, "…"))
        tw_buf_puts(out, "…");
    else if (tw_json_is(member, "type", "string"))
        tw_buf_printf(out, "\"%s\"", value);
    else
        tw_buf_puts(out, value);
}

static void write_preview(tw_buf *out, const cJSON *preview)
{
    bool is_array = tw_json_is(preview, "subtype", "array");
    const cJSON *members = tw_json_get(preview, "properties"), *member;
    tw_buf_putc(out, is_array ? '[' : '{');
    cJSON_ArrayForEach(member, members) {
        tw_buf_puts(out, member == members->child ? "" : ", ");
        if (!is_array)
            tw_buf_printf(out, "%s: ", tw_json_string(member, "name", ""));
        write_member(out, member);
    }
    tw_buf_printf(out, "%s%c", tw_json_bool(preview, "overflow", false) ? ", …" : "",
                  is_array ? ']' : '}');
}

static void write_value(tw_buf *out, const cJSON *remote)
{
    const cJSON *value = tw_json_get(remote, "value"), *preview = tw_json_get(remote, "preview");
    if (preview && (!tw_json_get(preview, "subtype") || tw_json_is(preview, "subtype", "array")))
        write_preview(out, preview);
    else if (cJSON_IsString(value) || !value)
        tw_buf_puts(out, value ? value->valuestring
                               : tw_json_string(remote, "description", "undefined"));
    else
        tw_json_write(out, value);
}

/* The first value may have places for the others, such as %s. %c takes a style, which is dropped.
 */
static void write_values(tw_buf *out, const cJSON *first)
{
    const char *format = tw_json_string(first, "value", NULL);
    const cJSON *next = format ? first->next : first;
    for (const char *at = format; at && *at; at++) {
        if (*at != '%' || !next || !at[1] || !strchr("sdifoOc", at[1])) {
            tw_buf_putc(out, *at);
            continue;
        }
        if (*++at != 'c')
            write_value(out, next);
        next = next->next;
    }
    for (; next; next = next->next) {
        tw_buf_puts(out, out->size ? " " : "");
        write_value(out, next);
    }
}

static const char *level_of(const char *type)
{
    if (tw_str_equal(type, "error") || tw_str_equal(type, "assert"))
        return "error";
    return tw_str_equal(type, "warning") ? "warning" : "log";
}

/* Clears text. */
static cJSON *make_entry(const char *level, tw_buf *text, const cJSON *place, bool uncaught)
{
    const char *url = tw_json_string(place, "url", "");
    bool has_place = tw_str_starts(url, "http") && strnlen(url, MAX_TEXT_SIZE) < MAX_TEXT_SIZE;
    tw_buf_truncate(text, tw_utf8_fit(tw_buf_text(text), MAX_TEXT_SIZE));
    cJSON *entry = text->size
                       ? tw_json("{level:%s, text:%s, url:%s, line:%d}", level, text->data,
                                 has_place ? url : NULL, tw_json_int(place, "lineNumber", -1) + 1)
                       : NULL;
    if (entry && uncaught)
        cJSON_AddTrueToObject(entry, "uncaught");
    tw_buf_clear(text);
    return entry;
}

cJSON *tw_console_entry(const char *method, const cJSON *params)
{
    tw_buf text = {0};
    if (tw_str_equal(method, "Runtime.exceptionThrown")) {
        const cJSON *details = tw_json_get(params, "exceptionDetails");
        const cJSON *thrown = tw_json_get(details, "exception");
        tw_buf_printf(&text, "%s%s", tw_json_string(details, "text", "Uncaught"),
                      thrown ? " " : "");
        if (thrown)
            write_value(&text, thrown);
        return make_entry("error", &text, details, true);
    }
    if (tw_str_equal(method, "Runtime.consoleAPICalled")) {
        const cJSON *first = tw_json_at(params, "args.0");
        if (!tw_json_is(first, "value", TW_SOCKET_REFUSED) &&
            !tw_json_is(params, "type", "endGroup"))
            write_values(&text, first);
        return make_entry(level_of(tw_json_string(params, "type", "")), &text,
                          tw_json_at(params, "stackTrace.callFrames.0"), false);
    }
    /* The browser's own remarks, such as why CORS refused. Failed requests have their own log. */
    const cJSON *remark =
        tw_str_equal(method, "Log.entryAdded") ? tw_json_get(params, "entry") : NULL;
    if (!tw_json_is(remark, "level", "verbose") &&
        !(tw_json_is(remark, "source", "network") && tw_json_get(remark, "networkRequestId")))
        tw_buf_puts(&text, tw_json_string(remark, "text", ""));
    return make_entry(level_of(tw_json_string(remark, "level", "")), &text, remark, false);
}
