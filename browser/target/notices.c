/* What happened in a context, kept until somebody asks. */
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/target/state.h"

/* A page can cause notices without end. Downloads are never left out. */
enum { MAX_OF_A_KIND = 50, MAX_TEXT_SIZE = 16 << 10 };

/* One notice says all that there is to say about requests to one host. */
static bool repeats(const cJSON *earlier, const cJSON *notice)
{
    const char *host = tw_json_string(notice, "host", NULL);
    if (host)
        return tw_json_is(earlier, "host", host) &&
               tw_str_equal(tw_json_string(earlier, "reason", NULL),
                            tw_json_string(notice, "reason", NULL));
    return cJSON_Compare(earlier, notice, true);
}

static bool is_needless(const cJSON *notices, const cJSON *notice)
{
    const char *kind = tw_json_string(notice, "kind", "");
    if (tw_str_equal(kind, "download"))
        return false;
    int count = 0;
    const cJSON *earlier;
    cJSON_ArrayForEach(earlier, notices)
        if (tw_json_is(earlier, "kind", kind) &&
            (repeats(earlier, notice) || ++count == MAX_OF_A_KIND))
            return true;
    return false;
}

void tw_context_add_notice(tw_context *context, cJSON *notice)
{
    if (!notice)
        return;
    tw_context_lock(context);
    if (!context->notices)
        context->notices = cJSON_CreateArray();
    if (is_needless(context->notices, notice) || !cJSON_AddItemToArray(context->notices, notice))
        cJSON_Delete(notice);
    pthread_cond_broadcast(&context->changed);
    tw_context_unlock(context);
}

void tw_notify(tw_context *context, cJSON *details, const char *format, ...)
{
    tw_buf text = {0};
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(&text, format, args);
    va_end(args);
    tw_buf_truncate(&text, tw_utf8_fit(tw_buf_text(&text), MAX_TEXT_SIZE));
    if (details && !text.failed && cJSON_AddStringToObject(details, "text", tw_buf_text(&text)))
        tw_context_add_notice(context, details);
    else
        cJSON_Delete(details);
    tw_buf_clear(&text);
}

cJSON *tw_context_take_notices(tw_context *context)
{
    tw_context_lock(context);
    cJSON *notices = context->notices;
    context->notices = NULL;
    tw_context_unlock(context);
    if (notices && notices->child)
        return notices;
    cJSON_Delete(notices);
    return NULL;
}
