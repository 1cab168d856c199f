/* The history's parts of a message. */
#include <stdlib.h>
#include <string.h>

#include "agent/context/files.h"
#include "agent/history/escape.h"
#include "agent/history/history.h"
#include "base/text/utf8.h"

enum { MAX_PLAN_ITEM = 300, MAX_TITLE = 300 };

size_t tw_history_size(const tw_history *history)
{
    size_t size = 0;

    for (size_t i = 0; i < history->entry_count; i++)
        size += history->entries[i].text.size;
    return size;
}

void tw_history_write_opening(tw_buf *out, const tw_history *history)
{
    tw_message_block(out, "user_request", history->request.data, history->request.size);
    tw_buf_puts(out, "<agent_history>\n");
    tw_message_block(out, "said_about_earlier_requests", history->said_earlier.data, INT32_MAX);
    tw_message_block(out, "compacted_memory", history->summary, INT32_MAX);
    out->failed |= history->said_earlier.failed;
}

/* The most bytes that each skill out of view may have. */
static size_t share_of_skills(tw_buf *out, const tw_history *history, size_t max_size)
{
    size_t *sizes = calloc((size_t)cJSON_GetArraySize(history->skills), sizeof *sizes), count = 0;
    const cJSON *skill;

    cJSON_ArrayForEach(skill, history->skills)
        if (sizes && !tw_json_get(skill, "in_view"))
            sizes[count++] = strlen(tw_json_string(skill, "content", ""));
    size_t share = tw_context_share(sizes, count, max_size, max_size);
    out->failed |= !sizes;
    free(sizes);
    return share;
}

void tw_history_write_skills(tw_buf *out, const tw_history *history, size_t max_size)
{
    const cJSON *skill;

    if (!cJSON_GetArraySize(history->skills))
        return;
    size_t share = share_of_skills(out, history, max_size);
    cJSON_ArrayForEach(skill, history->skills) {
        if (tw_json_get(skill, "in_view"))
            continue;
        tw_buf_puts(out, "From an earlier step, and still to be followed: ");
        tw_message_escape_line(out, skill->string, MAX_TITLE);
        tw_buf_putc(out, '\n');
        tw_message_block(out, "loaded_skill", tw_json_string(skill, "content", ""), share);
    }
}

void tw_history_write_entries(tw_buf *out, const tw_history *history, size_t count, size_t max_size)
{
    size_t first = count;

    for (size_t size = 0; first > 0; first--)
        if ((size += history->entries[first - 1].text.size) > max_size && first < count)
            break;
    if (first)
        tw_buf_puts(out, "[earlier steps are left out]\n");
    for (size_t i = first; i < count; i++)
        tw_buf_puts(out, history->entries[i].text.data);
}

void tw_history_write_plan(tw_buf *out, const tw_history *history)
{
    int current = tw_json_int(history->plan, "current", 0);
    int position = 0;
    const cJSON *item;

    if (!history->plan)
        return;
    tw_buf_puts(out, "<plan>\n");
    cJSON_ArrayForEach(item, tw_json_get(history->plan, "items")) {
        const char *mark = position < current ? "x" : position == current ? ">" : " ";
        tw_buf_printf(out, "[%s] %d: ", mark, position++);
        tw_message_escape_line(out, cJSON_IsString(item) ? item->valuestring : "", MAX_PLAN_ITEM);
        tw_buf_putc(out, '\n');
    }
    tw_buf_puts(out, "</plan>\n");
}

void tw_history_write_unread(tw_buf *out, const tw_history *history, size_t max_size)
{
    size_t left = (size_t)cJSON_GetArraySize(history->unread);
    const cJSON *result;

    if (!left)
        return;
    tw_buf_puts(out, "<read_state>\n");
    cJSON_ArrayForEach(result, history->unread) {
        const char *content = tw_json_string(result, "content", "");
        size_t share = tw_utf8_fit(content, max_size / left--);
        tw_buf_printf(out, "From %s, shown only this once:\n", tw_json_string(result, "name", ""));
        tw_message_block(out, "result", content, share);
        max_size -= share;
    }
    tw_buf_puts(out, "</read_state>\n");
}
