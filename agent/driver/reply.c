#include <stdlib.h>
#include <string.h>

#include "agent/driver/driver.h"
#include "agent/history/escape.h"
#include "base/text/str.h"

static void write_line(tw_buf *out, const char *text)
{
    tw_message_escape_line(out, text, strlen(text));
    tw_buf_putc(out, '\n');
}

static void write_outcome(tw_buf *out, const cJSON *result)
{
    const char *content = tw_json_string(result, "content", NULL);

    tw_buf_printf(out, "%s %s: ", tw_json_string(result, "name", ""),
                  tw_json_string(result, "status", ""));
    write_line(out, tw_json_string(result, "text", ""));
    if (content) {
        tw_message_escape(out, content, strlen(content));
        tw_buf_putc(out, '\n');
    }
}

void tw_driver_reply_write(tw_buf *out, const tw_driver_reply *reply)
{
    const cJSON *item;

    if (reply->result) {
        tw_json_write(out, reply->result);
        return;
    }
    cJSON_ArrayForEach(item, reply->results)
        write_outcome(out, item);
    cJSON_ArrayForEach(item, reply->notices)
        write_line(out, item->valuestring);
    if (reply->page)
        tw_buf_printf(out, "<browser_state>\n%s%s</browser_state>", reply->page,
                      tw_str_ends(reply->page, "\n") ? "" : "\n");
}

void tw_driver_reply_clear(tw_driver_reply *reply)
{
    cJSON_Delete(reply->results);
    cJSON_Delete(reply->notices);
    cJSON_Delete(reply->images);
    cJSON_Delete(reply->result);
    free(reply->page);
    *reply = (tw_driver_reply){0};
}
