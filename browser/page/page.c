#include <stdlib.h>

#include "base/text/encoding.h"
#include "browser/bundle.h"
#include "browser/page/internal.h"

tw_status tw_page_new(tw_op *op, tw_context *context, const tw_config *config, tw_text_filter mask,
                      void *mask_user, tw_page **out)
{
    *out = NULL;
    tw_page *page = calloc(1, sizeof *page);
    if (!page)
        return tw_op_nomem(op);
    page->context = context;
    page->attached = tw_config_text(config, "cdp-url") != NULL;
    page->mask = mask;
    page->mask_user = mask_user;
    page->next_index = 1;
    page->scale_x = page->scale_y = 1;
    tw_random_hex(page->channel, sizeof page->channel - 1);
    page->hook = tw_format("%s.index.installHook('%s', typeof getEventListeners === 'function' "
                           "? getEventListeners : null)",
                           tw_bundle_named("hook")->code, page->channel);
    tw_status rc = page->hook ? tw_page_events_start(op, page) : tw_op_nomem(op);
    if (rc)
        tw_page_free(page);
    else
        *out = page;
    return rc;
}

void tw_page_free(tw_page *page)
{
    if (!page)
        return;
    tw_context_remove_observer(page->context, page);
    tw_worlds_sweep(page, true);
    tw_buf_clear(&page->ranges);
    tw_buf_clear(&page->labels);
    cJSON_Delete(page->effect);
    cJSON_Delete(page->aftermath);
    cJSON_Delete(page->events.facts);
    cJSON_Delete(page->events.form);
    cJSON_Delete(page->events.tools);
    free(page->printout);
    free(page->hook);
    free(page);
}

tw_context *tw_page_context(tw_page *page)
{
    return page->context;
}

bool tw_page_has_mask(const tw_page *page)
{
    return page->mask != NULL;
}

bool tw_page_mask_text(const tw_page *page, const char *text, tw_buf *out)
{
    if (page->mask && page->mask(page->mask_user, text, out))
        return true;
    tw_buf_puts(out, text);
    return false;
}

tw_status tw_page_mask(tw_op *op, const tw_page *page, cJSON *value)
{
    if (!page->mask)
        return TW_OK;
    tw_status rc = TW_OK;
    if (cJSON_IsString(value)) {
        tw_buf masked = {0};
        bool changed = page->mask(page->mask_user, value->valuestring, &masked);
        if (masked.failed || (changed && !cJSON_SetValuestring(value, tw_buf_text(&masked))))
            rc = tw_op_nomem(op);
        tw_buf_clear(&masked);
    }
    for (cJSON *item = value ? value->child : NULL; item && !rc; item = item->next)
        rc = tw_page_mask(op, page, item);
    return rc;
}

const tw_label *tw_page_labels(const tw_page *page, size_t *count)
{
    *count = page->labels.size / sizeof(tw_label);
    return (const tw_label *)page->labels.data;
}

void tw_page_set_screenshot_scale(tw_page *page, double x, double y)
{
    page->scale_x = x;
    page->scale_y = y;
}
