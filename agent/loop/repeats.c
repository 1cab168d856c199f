#include "agent/loop/repeats.h"

#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"

static void describe(tw_buf *out, const cJSON *result)
{
    static const char *const identity[] = {"role", "name", "row", "frame", "box"};
    const cJSON *target = tw_json_get(result, "target");
    const char *content = tw_json_string(result, "content", "");
    uint64_t content_hash = tw_hash(content, strlen(content));
    const cJSON *param;

    tw_buf_puts(out, tw_json_string(result, "name", ""));
    tw_buf_puts(out, tw_json_string(result, "status", ""));
    tw_buf_add(out, &content_hash, sizeof content_hash);
    /* Each load of a page gives its elements new indexes, which an action's text also quotes. */
    if (!target)
        tw_buf_puts(out, tw_json_string(result, "text", ""));
    for (size_t i = 0; target && i < TW_COUNT(identity); i++)
        tw_json_write(out, tw_json_get(target, identity[i]));
    cJSON_ArrayForEach(param, tw_json_get(result, "params"))
        if (!target || !tw_str_ends(param->string, "index"))
            tw_json_write(out, param);
}

static bool only_waits(const tw_registry *registry, const cJSON *results)
{
    const cJSON *result;

    cJSON_ArrayForEach(result, results)
        if (!tw_action_of(registry, result)->traits.waits)
            return false;
    return true;
}

static int count_among_latest(const tw_repeats *repeats, uint64_t step, size_t latest)
{
    int found = 0;

    for (size_t back = 1; back <= latest && back <= TW_REPEATS_WINDOW; back++)
        found += repeats->steps[(repeats->count - back) % TW_REPEATS_WINDOW] == step;
    return found;
}

tw_status tw_repeats_add(tw_op *op, tw_repeats *repeats, const tw_registry *registry,
                         uint64_t page_hash, const cJSON *results, int *times)
{
    tw_buf text = {0};
    const cJSON *result;

    *times = 0;
    if (only_waits(registry, results))
        return TW_OK;
    tw_buf_add(&text, &page_hash, sizeof page_hash);
    cJSON_ArrayForEach(result, results)
        describe(&text, result);
    uint64_t step = tw_hash(tw_buf_text(&text), text.size);
    tw_status rc = tw_buf_check(op, &text);
    tw_buf_clear(&text);

    bool known = count_among_latest(repeats, step, repeats->count) > 0;
    repeats->since_new = known ? repeats->since_new + 1 : 0;
    repeats->steps[repeats->count++ % TW_REPEATS_WINDOW] = step;
    *times = 1 + count_among_latest(repeats, step, repeats->since_new);
    return rc;
}
