#include <string.h>

#include "base/json.h"
#include "base/text/utf8.h"

void tw_json_write(tw_buf *out, const cJSON *value)
{
    if (!value) {
        tw_buf_puts(out, "null");
        return;
    }
    char *text = cJSON_PrintUnformatted(value);
    if (text)
        tw_utf8_repair(out, text, strlen(text));
    else
        out->failed = true;
    cJSON_free(text);
}

void tw_json_write_string(tw_buf *out, const char *text)
{
    const cJSON string = {.type = cJSON_String, .valuestring = (char *)text};
    tw_json_write(out, &string);
}

static void write_indented(tw_buf *out, const cJSON *value, int indent)
{
    if (!value || !value->child) {
        tw_json_write(out, value);
        return;
    }
    bool is_object = cJSON_IsObject(value);
    tw_buf_putc(out, is_object ? '{' : '[');
    for (const cJSON *item = value->child; item; item = item->next) {
        tw_buf_printf(out, "\n%*s", indent + 2, "");
        if (is_object) {
            tw_json_write_string(out, item->string);
            tw_buf_puts(out, ": ");
        }
        write_indented(out, item, indent + 2);
        tw_buf_puts(out, item->next ? "," : "");
    }
    tw_buf_printf(out, "\n%*s%c", indent, "", is_object ? '}' : ']');
}

void tw_json_write_pretty(tw_buf *out, const cJSON *value)
{
    write_indented(out, value, 0);
}

char *tw_json_print(const cJSON *value)
{
    tw_buf out = {0};
    tw_json_write(&out, value);
    return tw_buf_take(&out);
}
