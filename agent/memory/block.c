#include "agent/memory/block.h"

#include <string.h>

#include "agent/history/escape.h"
#include "agent/section.h"
#include "base/text/utf8.h"

enum { NEWEST = 200, MAX_URL_CHARS = 100, MAX_EARLIER_REPORTS_SIZE = 12000 };

/* Each part may use this share of the tokens that the parts before it left. */
static const struct {
    const char *kind;
    const char *heading;
    size_t percent;
    int max_entries;
} parts[] = {
    {"user", "User context:\n", 60, NEWEST},
    {"history", "History:\n", 30, 5},
    {"fact", "Facts:\n", 100, NEWEST},
};

typedef struct {
    tw_buf *out;
    size_t part;
    size_t tokens_left;
    int entry_count;
    size_t shown_chars;
} filling;

void tw_memory_write_entry(tw_buf *out, const cJSON *entry)
{
    const char *url = tw_json_string(entry, "url", NULL);
    tw_buf_puts(out, "- ");
    tw_harness_write_inline(out, tw_json_string(entry, "text", ""));
    tw_buf_printf(out, " (%.10s", tw_json_string(entry, "created", ""));
    if (url) {
        tw_buf page = {0};
        tw_utf8_shorten(&page, url, MAX_URL_CHARS);
        tw_buf_puts(out, ", on ");
        tw_harness_write_inline(out, tw_buf_text(&page));
        out->failed |= page.failed;
        tw_buf_clear(&page);
    }
    tw_buf_puts(out, ")\n");
}

/* On the high side for any tokenizer: three bytes are a token, or one Chinese character. */
static size_t tokens_in(size_t bytes)
{
    return (bytes + 2) / 3;
}

static void try_entry(filling *f, const cJSON *entry)
{
    if (!tw_json_is(entry, "kind", parts[f->part].kind) ||
        f->entry_count == parts[f->part].max_entries)
        return;
    size_t start = f->out->size;
    if (!f->entry_count)
        tw_buf_puts(f->out, parts[f->part].heading);
    tw_memory_write_entry(f->out, entry);
    size_t tokens = tokens_in(f->out->size - start);
    if (tokens > f->tokens_left) {
        tw_buf_truncate(f->out, start);
        return;
    }
    f->tokens_left -= tokens;
    f->entry_count++;
    f->shown_chars += tw_utf8_length(tw_json_string(entry, "text", ""));
}

static bool holds(const cJSON *entries, const cJSON *wanted)
{
    const cJSON *entry;
    cJSON_ArrayForEach(entry, entries) {
        if (tw_json_int64(entry, "id", 0) == tw_json_int64(wanted, "id", 0))
            return true;
    }
    return false;
}

static tw_status fill_part(tw_op *op, tw_memory *memory, const cJSON *relevant, filling *f)
{
    cJSON *newest = NULL;
    const cJSON *entry;
    tw_status rc = tw_memory_list(op, memory, parts[f->part].kind, NEWEST, &newest);
    cJSON_ArrayForEach(entry, relevant)
        try_entry(f, entry);
    cJSON_ArrayForEach(entry, newest) {
        if (!holds(relevant, entry))
            try_entry(f, entry);
    }
    cJSON_Delete(newest);
    return rc;
}

tw_status tw_memory_write_block(tw_op *op, tw_memory *memory, const cJSON *relevant,
                                size_t max_tokens, tw_buf *out, size_t *cut_chars)
{
    size_t stored = 0, shown = 0;
    tw_status rc = tw_memory_size(op, memory, &stored);
    for (size_t part = 0; !rc && part < TW_COUNT(parts); part++) {
        size_t share = max_tokens * parts[part].percent / 100;
        filling f = {.out = out, .part = part, .tokens_left = share};
        rc = fill_part(op, memory, relevant, &f);
        max_tokens -= share - f.tokens_left;
        shown += f.shown_chars;
    }
    *cut_chars = stored > shown ? stored - shown : 0;
    return rc ? rc : tw_buf_check(op, out);
}

size_t tw_memory_write_reports(tw_buf *out, const cJSON *reports)
{
    size_t earlier_size = 0, cut_chars = 0;
    const cJSON *report;
    cJSON_ArrayForEach(report, reports) {
        const char *text = tw_json_string(report, "text", "");
        earlier_size += report == reports->child ? 0 : strlen(text);
        if (earlier_size > MAX_EARLIER_REPORTS_SIZE) {
            cut_chars += tw_utf8_length(text);
            continue;
        }
        tw_buf_printf(out, "Reported at %s:\n", tw_json_string(report, "created", ""));
        tw_message_block(out, "earlier_report", text, strlen(text));
    }
    return cut_chars;
}
