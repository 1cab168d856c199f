/* The console and the requests, as lines for a developer. */
#include <string.h>

#include "agent/driver/internal.h"
#include "agent/history/escape.h"
#include "base/text/str.h"
#include "base/url.h"
#include "browser/network/logs.h"

enum { MAX_SHOWN = 50, MAX_TEXT_SIZE = 2000, MAX_URL_SIZE = 300 };

typedef struct {
    tw_session *session;
    const cJSON *args;
    tw_buf origin; /* of the current page, which is left out of addresses */
} listing;

/* Masked before it is cut. */
static void add_text(const listing *list, tw_buf *out, const char *text, size_t max_size)
{
    tw_buf masked = {0};
    tw_session_mask(list->session, text, &masked);
    tw_message_escape_line(out, masked.data ? tw_str_trim(masked.data) : "", max_size);
    out->failed |= masked.failed;
    tw_buf_clear(&masked);
}

static void add_address(const listing *list, tw_buf *out, const char *url)
{
    bool is_local = tw_str_starts(url, tw_buf_text(&list->origin)) && url[list->origin.size] == '/';
    add_text(list, out, url + (is_local ? list->origin.size : 0), MAX_URL_SIZE);
}

static void write_message(const listing *list, const cJSON *message, tw_buf *out)
{
    const char *url = tw_json_string(message, "url", NULL);
    tw_buf_puts(out, tw_json_string(message, "level", ""));
    if (url) {
        tw_buf_putc(out, ' ');
        add_address(list, out, url);
    }
    if (url && tw_json_int(message, "line", 0))
        tw_buf_printf(out, ":%d", tw_json_int(message, "line", 0));
    if (tw_json_get(message, "times"))
        tw_buf_printf(out, " (%d times)", tw_json_int(message, "times", 0));
    tw_buf_puts(out, ": ");
    add_text(list, out, tw_json_string(message, "text", ""), MAX_TEXT_SIZE);
}

static bool is_asset(const cJSON *request)
{
    static const char *const types[] = {"Script", "Stylesheet", "Image",    "Font",
                                        "Media",  "Manifest",   "Preflight"};
    for (size_t i = 0; i < TW_COUNT(types); i++)
        if (tw_json_is(request, "type", types[i]))
            return true;
    return false;
}

static void write_request(const listing *list, const cJSON *request, tw_buf *out)
{
    static const char *const bodies[] = {"sent", "answer"};
    if (is_asset(request) && !tw_logged_request_failed(request) &&
        !tw_json_bool(list->args, "all", false))
        return;
    tw_buf_printf(out, "%s ", tw_json_string(request, "method", ""));
    add_address(list, out, tw_json_string(request, "url", ""));
    if (tw_json_get(request, "status"))
        tw_buf_printf(out, " %d", tw_json_int(request, "status", 0));
    else
        tw_buf_printf(out, " %s",
                      tw_json_string(request, "error",
                                     tw_json_get(request, "cancelled") ? "cancelled" : "pending"));
    if (tw_json_get(request, "ms"))
        tw_buf_printf(out, " (%d ms)", tw_json_int(request, "ms", 0));
    for (size_t i = 0; i < TW_COUNT(bodies); i++) {
        if (!tw_json_get(request, bodies[i]))
            continue;
        tw_buf_printf(out, "\n  %s: ", bodies[i]);
        add_text(list, out, tw_json_string(request, bodies[i], ""), MAX_TEXT_SIZE);
    }
}

static tw_status read_log(tw_op *op, listing *list, tw_log log, cJSON **out)
{
    tw_context *context;
    tw_buf url = {0};
    tw_origin origin;
    if (!tw_session_started_page(list->session))
        return TW_OK;
    tw_status rc = tw_session_context(op, list->session, &context);
    if (rc)
        return rc;
    tw_context_url(context, &url);
    if (tw_url_origin(tw_buf_text(&url), &origin) && origin.host[0])
        tw_origin_write(&list->origin, &origin);
    tw_buf_clear(&url);
    return tw_context_read_log(op, context, log, tw_json_bool(list->args, "clear", false), out);
}

/* The filter sees only masked text, so it cannot be used to guess a secret. */
static tw_status show(tw_op *op, listing *list, tw_log log, tw_outcome *outcome)
{
    const char *noun = log == TW_LOG_CONSOLE ? "message" : "request";
    cJSON *entries = NULL, *lines = tw_json("[]");
    const cJSON *each;
    tw_status rc = lines ? read_log(op, list, log, &entries) : tw_op_nomem(op);
    cJSON_ArrayForEach(each, entries) {
        tw_buf line = {0};
        (log == TW_LOG_CONSOLE ? write_message : write_request)(list, each, &line);
        if (!rc && !(rc = tw_buf_check(op, &line)) && line.size &&
            tw_str_find_nocase(line.data, tw_json_string(list->args, "filter", "")))
            rc = tw_json_push(op, lines, tw_json("%s", line.data));
        tw_buf_clear(&line);
    }
    int count = cJSON_GetArraySize(lines), older = count - MAX_SHOWN;
    if (older > 0)
        tw_buf_printf(&outcome->text, "The last %d of %d %ss; give a filter to find others",
                      MAX_SHOWN, count, noun);
    else
        tw_buf_printf(&outcome->text, "%d %s%s", count, noun, count == 1 ? "" : "s");
    cJSON_ArrayForEach(each, lines)
        if (older-- <= 0)
            tw_buf_printf(&outcome->content, "%s%s", each->valuestring, each->next ? "\n" : "");
    cJSON_Delete(entries);
    cJSON_Delete(lines);
    tw_buf_clear(&list->origin);
    return rc;
}

TW_HANDLER(tw_show_console)
{
    return show(op, &(listing){session, args}, TW_LOG_CONSOLE, outcome);
}

TW_HANDLER(tw_show_requests)
{
    return show(op, &(listing){session, args}, TW_LOG_REQUESTS, outcome);
}
