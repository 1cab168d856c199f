#include "llm/wire/wire.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"

/* Providers allow four, and the system prompt takes one. */
enum { MAX_MARKED_PARTS = 3 };

static cJSON *unless_failed(cJSON *value, tw_status rc)
{
    if (!rc)
        return value;
    cJSON_Delete(value);
    return NULL;
}

cJSON *tw_wire_merge(cJSON *object, cJSON *members)
{
    tw_op op;

    if (!object)
        return unless_failed(members, TW_ENOMEM);
    tw_op_init(&op, NULL, 0);
    return unless_failed(object, tw_json_merge(&op, object, members));
}

cJSON *tw_wire_append(cJSON *array, cJSON *item)
{
    tw_op op;

    if (!array)
        return unless_failed(item, TW_ENOMEM);
    tw_op_init(&op, NULL, 0);
    return unless_failed(array, tw_json_push(&op, array, item));
}

cJSON *tw_wire_parts(const tw_wire_call *call,
                     cJSON *(*write)(const tw_wire_call *call, const tw_llm_part *part,
                                     bool marked))
{
    cJSON *parts = cJSON_CreateArray();
    size_t marks_left = 0;

    for (size_t i = 0; i < call->part_count; i++)
        marks_left += call->parts[i].ends_stable_prefix;
    for (size_t i = 0; i < call->part_count; i++) {
        const tw_llm_part *part = &call->parts[i];
        bool marked = part->ends_stable_prefix && marks_left-- <= MAX_MARKED_PARTS &&
                      (call->sends & TW_SEND_CACHE_MARKS);
        parts = tw_wire_append(parts, write(call, part, marked));
    }
    return parts;
}

cJSON *tw_wire_cache_options(const tw_wire_call *call)
{
    bool marks = (call->sends & TW_SEND_CACHE_MARKS) && !call->traits.is_claude;
    const char *system = call->system ? call->system : "";
    char key[32];

    /* Requests with one key reach one cache, so those that start alike must share it. */
    snprintf(key, sizeof key, "tabwright-%016" PRIx64, tw_hash(system, strlen(system)));
    return tw_wire_merge(
        tw_json("{prompt_cache_key:%s}", call->sends & TW_SEND_CACHE_KEY ? key : NULL),
        tw_json(marks ? "{prompt_cache_options:{mode:'explicit'}}" : "{}"));
}

static cJSON *finish_string(tw_buf *text)
{
    cJSON *value = text->failed ? NULL : tw_json("%s", tw_buf_text(text));

    tw_buf_clear(text);
    return value;
}

static void start_line(tw_buf *text)
{
    if (text->size && text->data[text->size - 1] != '\n')
        tw_buf_putc(text, '\n');
}

cJSON *tw_wire_text(const tw_wire_call *call)
{
    tw_buf text = {0};

    for (size_t i = 0; i < call->part_count; i++)
        if (!call->parts[i].image) {
            start_line(&text);
            tw_buf_puts(&text, call->parts[i].text);
        }
    return finish_string(&text);
}

cJSON *tw_wire_image(const tw_llm_part *part, bool as_url)
{
    tw_buf text = {0};

    if (as_url)
        tw_buf_printf(&text, "data:%s;base64,", part->media_type);
    tw_base64_encode(&text, part->image, part->image_size);
    return finish_string(&text);
}

int tw_wire_thinking_budget(const char *effort)
{
    if (tw_str_equal(effort, "none"))
        return 0;
    if (tw_str_equal(effort, "minimal") || tw_str_equal(effort, "low"))
        return 1024;
    return tw_str_equal(effort, "medium") ? 4096 : 12000;
}

bool tw_wire_thinks(const tw_wire_call *call)
{
    return call->effort && !tw_str_equal(call->effort, "none");
}

void tw_wire_refuse(tw_wire_reply *answer, const char *category, const char *reason)
{
    answer->finish = TW_FINISH_REFUSED;
    tw_buf_puts(&answer->text, tw_str_blank(category) ? "no category" : category);
    if (!tw_str_blank(reason))
        tw_buf_printf(&answer->text, ": %s", reason);
}

int64_t tw_wire_count(const cJSON *object, const char *path)
{
    const cJSON *count = tw_json_at(object, path);

    if (!cJSON_IsNumber(count) || count->valuedouble < 0 || count->valuedouble > 1e10)
        return 0;
    return (int64_t)count->valuedouble;
}

void tw_wire_add_arguments(tw_buf *text, const cJSON *arguments)
{
    start_line(text);
    if (cJSON_IsString(arguments))
        tw_buf_puts(text, arguments->valuestring);
    else if (arguments && !cJSON_IsNull(arguments))
        tw_json_write(text, arguments);
}
