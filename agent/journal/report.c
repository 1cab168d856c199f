/* The file holds the run as JSON, and a script that builds the page from it with text nodes. */
#include "agent/journal/report.h"

#include <stdlib.h>
#include <string.h>

#include "agent/journal/journal.h"
#include "base/asset.h"
#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

/* JSON inside a script element, where any `<` could start a tag or a comment. */
static void embed_json(tw_buf *html, const cJSON *value)
{
    char *text = tw_json_print(value);
    if (text)
        tw_str_replace(html, text, "<", "\\u003c");
    else
        html->failed = true;
    free(text);
}

static bool is_base64(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c) || c == '+' || c == '/' || c == '=';
}

/* The report shows each image once, as a picture, and not again inside the request. */
static void add_without_images(tw_buf *out, const char *body, size_t size)
{
    enum { SHORTEST_IMAGE = 2000 };
    size_t copied = 0;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && is_base64(body[end]))
            end++;
        if (end - start < SHORTEST_IMAGE)
            continue;
        tw_utf8_repair(out, body + copied, start - copied);
        tw_buf_printf(out, "[%zu characters of base64]", end - start);
        copied = end;
    }
    tw_utf8_repair(out, body + copied, size - copied);
}

static tw_status add_event(tw_op *op, void *html, const cJSON *event, const void *attachment,
                           size_t attachment_size)
{
    tw_buf text = {0};
    if (attachment && tw_json_is(event, "type", "screenshot"))
        tw_base64_encode(&text, attachment, attachment_size);
    else if (attachment)
        add_without_images(&text, attachment, attachment_size);
    cJSON *entry = text.failed ? NULL : tw_json("{event:%j, attachment:%s}", event, text.data);
    tw_buf_clear(&text);
    if (!entry)
        return tw_op_nomem(op);
    tw_buf_puts(html, ",\n");
    embed_json(html, entry);
    cJSON_Delete(entry);
    return tw_buf_check(op, html);
}

/* Appends the template from *rest up to its next {{slot}}, or to its end. */
static void copy_to_slot(tw_buf *html, const char **rest)
{
    const char *slot = strstr(*rest, "{{");
    tw_buf_add(html, *rest, slot ? (size_t)(slot - *rest) : strlen(*rest));
    *rest = slot ? strstr(slot, "}}") + 2 : "";
}

static tw_status fill_template(tw_op *op, tw_journal *journal, const cJSON *run, tw_buf *html)
{
    const char *rest = tw_asset("agent/assets/report.html");
    char nonce[33];
    tw_random_hex(nonce, sizeof nonce - 1);
    const char *slots[] = {nonce, tw_asset("agent/assets/report.css"), NULL, nonce,
                           tw_asset("agent/assets/report.js")};
    tw_status rc = TW_OK;
    for (size_t i = 0; !rc && i < TW_COUNT(slots); i++) {
        copy_to_slot(html, &rest);
        tw_buf_puts(html, slots[i]);
        if (slots[i])
            continue;
        tw_buf_putc(html, '[');
        embed_json(html, run);
        rc = tw_journal_read(op, journal, tw_json_string(run, "id", ""), true, add_event, html);
        tw_buf_putc(html, ']');
    }
    copy_to_slot(html, &rest);
    return rc ? rc : tw_buf_check(op, html);
}

tw_status tw_report_write(tw_op *op, const tw_config *config, const char *name, const char *path)
{
    tw_journal *journal = NULL;
    cJSON *run = NULL;
    tw_buf html = {0};
    tw_status rc = tw_journal_open(op, config, false, &journal);
    if (!rc)
        rc = tw_journal_find(op, journal, name, &run);
    if (!rc) {
        cJSON_DeleteItemFromObjectCaseSensitive(run, "options"); /* a report gets passed on */
        rc = fill_template(op, journal, run, &html);
    }
    if (!rc)
        rc = tw_file_write(op, path, html.data, html.size, 0600);
    tw_buf_clear(&html);
    cJSON_Delete(run);
    tw_journal_free(journal);
    return rc;
}
