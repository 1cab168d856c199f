#include <stdlib.h>
#include <string.h>

#include "agent/driver/driver.h"
#include "agent/history/escape.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_ERRORS = 3, MAX_ERROR_SIZE = 300, MAX_REMOVED = 10, REMOVED_CHARACTERS = 80 };

static void write_line(tw_buf *out, const char *text)
{
    tw_message_escape_line(out, text, strlen(text));
    tw_buf_putc(out, '\n');
}

static void write_outcome(tw_buf *out, const cJSON *result, bool is_named)
{
    const char *content = tw_json_string(result, "content", NULL);

    if (is_named)
        tw_buf_printf(out, "%s %s: ", tw_json_string(result, "name", ""),
                      tw_json_string(result, "status", ""));
    write_line(out, tw_json_string(result, "text", ""));
    if (content) {
        tw_message_escape(out, content, strlen(content));
        tw_buf_putc(out, '\n');
    }
}

/* A result quotes the first uncaught error of its action, unless that loaded another document. */
static void write_errors(tw_buf *out, const tw_driver_reply *reply)
{
    const cJSON *item;
    int quoted = 0, count = 0;

    cJSON_ArrayForEach(item, reply->results)
        quoted +=
            tw_json_at(item, "effect.page.errors") && !tw_json_at(item, "effect.page.new_document");
    cJSON_ArrayForEach(item, reply->errors) {
        const char *text = tw_json_string(item, "text", "");
        size_t size = strcspn(text, "\n");
        if ((tw_json_get(item, "uncaught") && quoted-- > 0) || ++count > MAX_ERRORS)
            continue;
        tw_buf_puts(out, "Console error: ");
        tw_message_escape(out, text,
                          tw_utf8_fit(text, size < MAX_ERROR_SIZE ? size : MAX_ERROR_SIZE));
        tw_buf_putc(out, '\n');
    }
    if (count > MAX_ERRORS)
        tw_buf_printf(out, "The console has %d more.\n", count - MAX_ERRORS);
}

/* What has gone was read before, so a reminder is enough. */
static void write_changes(tw_buf *out, const tw_driver_reply *reply)
{
    const cJSON *removed = tw_json_get(reply->changes, "removed"), *line;
    const cJSON *added = tw_json_get(reply->changes, "added");
    int count = 0;

    if (reply->acted && !removed->child && !added->child)
        tw_buf_puts(out, "The page did not change.\n");
    cJSON_ArrayForEach(line, removed) {
        if (++count > MAX_REMOVED)
            continue;
        tw_buf_puts(out, "- ");
        tw_utf8_shorten(out, line->valuestring, REMOVED_CHARACTERS);
        tw_buf_putc(out, '\n');
    }
    if (count > MAX_REMOVED)
        tw_buf_printf(out, "(%d more went)\n", count - MAX_REMOVED);
    cJSON_ArrayForEach(line, added)
        tw_buf_printf(out, "+ %s\n", line->valuestring);
}

void tw_driver_reply_write(tw_buf *out, const tw_driver_reply *reply)
{
    const cJSON *item;
    bool is_plain = reply->brief && !reply->failed && cJSON_GetArraySize(reply->results) == 1;

    if (reply->result) {
        tw_json_write(out, reply->result);
        return;
    }
    cJSON_ArrayForEach(item, reply->results)
        write_outcome(out, item, !is_plain);
    cJSON_ArrayForEach(item, reply->notices)
        write_line(out, item->valuestring);
    if (reply->brief)
        write_errors(out, reply);
    if (reply->brief && reply->changes)
        write_changes(out, reply);
    else if (reply->page)
        tw_buf_printf(out, "<browser_state>\n%s%s</browser_state>", reply->page,
                      tw_str_ends(reply->page, "\n") ? "" : "\n");
}

void tw_driver_reply_clear(tw_driver_reply *reply)
{
    cJSON_Delete(reply->results);
    cJSON_Delete(reply->notices);
    cJSON_Delete(reply->errors);
    cJSON_Delete(reply->changes);
    cJSON_Delete(reply->images);
    cJSON_Delete(reply->result);
    free(reply->page);
    *reply = (tw_driver_reply){0};
}
