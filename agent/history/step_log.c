#include "agent/history/step_log.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"

enum { MAX_CHARACTERS = 2000 };

static bool shorten(void *user, const char *text, tw_buf *out)
{
    (void)user;
    if (strnlen(text, MAX_CHARACTERS + 1) <= MAX_CHARACTERS)
        return false;
    tw_utf8_shorten(out, text, MAX_CHARACTERS);
    return true;
}

static tw_status close_step(tw_op *op, tw_step_log *log)
{
    if (!log->current)
        return TW_OK;
    char *text =
        tw_json_filter(op, log->current, shorten, NULL) ? NULL : tw_json_print(log->current);
    cJSON_Delete(log->current);
    log->current = NULL;
    if (!text)
        return tw_op_nomem(op);
    char **slot = &log->steps[log->count++ % TW_STEP_LOG_SIZE];
    free(*slot);
    *slot = text;
    return TW_OK;
}

/* keys ends with NULL. */
static tw_status copy_members(tw_op *op, cJSON *to, const cJSON *from, const char *const *keys)
{
    tw_status rc = TW_OK;

    for (; *keys && !rc; keys++)
        if (tw_json_get(from, *keys))
            rc = tw_json_set(op, to, *keys, tw_json("%j", tw_json_get(from, *keys)));
    return rc;
}

static tw_status add_action(tw_op *op, cJSON *step, const cJSON *event)
{
    return tw_json_push(op, tw_json_get(step, "actions"),
                        tw_json("{name:%j, params:%j, status:%s, text:%j, guard:%j}",
                                tw_json_get(event, "name"), tw_json_get(event, "params"),
                                tw_json_string(event, "status", "skipped"),
                                tw_json_get(event, "text"), tw_json_get(event, "guard")));
}

tw_status tw_step_log_add(tw_op *op, tw_step_log *log, const cJSON *event)
{
    static const char *const page[] = {"url", "title", NULL};
    static const char *const reply[] = {"evaluation_previous_goal", "memory", "next_goal", "error",
                                        NULL};
    static const char *const cost[] = {"usage", "ms", NULL};
    const char *type = tw_json_string(event, "type", "");
    tw_status rc;

    if (!strcmp(type, "run_started") && tw_json_bool(event, "fresh", false))
        tw_step_log_clear(log);
    if (!strcmp(type, "step_started")) {
        if ((rc = close_step(op, log)))
            return rc;
        log->current = tw_json("{step:%d, actions:[]}", tw_json_int(event, "step", 0));
        return log->current ? TW_OK : tw_op_nomem(op);
    }
    if (!log->current || tw_json_get(event, "script_line"))
        return TW_OK;
    if (!strcmp(type, "observed") && !tw_json_get(log->current, "url"))
        return copy_members(op, log->current, event, page);
    if (!strcmp(type, "decided") || !strcmp(type, "reply_rejected"))
        return copy_members(op, log->current, event, reply);
    if (!strcmp(type, "action_finished") || !strcmp(type, "action_skipped"))
        return add_action(op, log->current, event);
    if (!strcmp(type, "step_finished"))
        return (rc = copy_members(op, log->current, event, cost)) ? rc : close_step(op, log);
    return TW_OK;
}

void tw_step_log_write(tw_buf *out, const tw_step_log *log)
{
    size_t first = log->count > TW_STEP_LOG_SIZE ? log->count - TW_STEP_LOG_SIZE : 0;

    tw_buf_putc(out, '[');
    for (size_t i = first; i < log->count; i++)
        tw_buf_printf(out, "%s%s", i > first ? "," : "", log->steps[i % TW_STEP_LOG_SIZE]);
    if (log->current) {
        tw_buf_puts(out, log->count ? "," : "");
        tw_json_write(out, log->current);
    }
    tw_buf_putc(out, ']');
}

const char *tw_step_log_last(const tw_step_log *log)
{
    return log->count ? log->steps[(log->count - 1) % TW_STEP_LOG_SIZE] : "{}";
}

void tw_step_log_clear(tw_step_log *log)
{
    for (size_t i = 0; i < TW_STEP_LOG_SIZE; i++)
        free(log->steps[i]);
    cJSON_Delete(log->current);
    memset(log, 0, sizeof *log);
}
