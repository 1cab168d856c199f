/* Each tab's tree of frames, across processes. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/network/network.h"

const tw_frame *tw_frames_find(const tw_frames *frames, const char *id)
{
    for (size_t i = 0; id && i < frames->count; i++)
        if (!strcmp(frames->items[i].id, id))
            return &frames->items[i];
    return NULL;
}

static tw_frame *find(tw_tab *tab, const char *id)
{
    return (tw_frame *)tw_frames_find(&tab->frames, id);
}

void tw_frames_clear(tw_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].url);
        free(frames->items[i].origin);
    }
    free(frames->items);
    *frames = (tw_frames){0};
}

tw_status tw_tab_frames(tw_op *op, tw_tab *tab, tw_frames *out)
{
    tw_context_lock(tab->context);
    size_t count = tab->frames.count;
    *out = (tw_frames){.items = calloc(count + 1, sizeof *out->items)};
    bool failed = !out->items;
    for (size_t i = 0; !failed && i < count; i++) {
        tw_frame *copy = &out->items[out->count++];
        *copy = tab->frames.items[i];
        copy->url = strdup(copy->url ? copy->url : "about:blank");
        copy->origin = strdup(copy->origin ? copy->origin : "://");
        failed = !copy->url || !copy->origin;
    }
    tw_context_unlock(tab->context);
    if (failed || !count)
        tw_frames_clear(out);
    if (!failed && !count)
        return tw_op_fail(op, TW_EFAILED, "the tab closed");
    return failed ? tw_op_nomem(op) : TW_OK;
}

tw_tab *tw_tab_by_frame(tw_browser *browser, const char *frame_id)
{
    for (tw_context *context = browser->contexts; context; context = context->next)
        for (tw_tab *tab = context->tabs; tab; tab = tab->next)
            if (find(tab, frame_id))
                return tab;
    return NULL;
}

const tw_gone_frame *tw_gone_frame_find(tw_browser *browser, const char *frame_id)
{
    for (size_t i = 0; i < TW_GONE_FRAMES && i < browser->gone_count; i++)
        if (tw_str_equal(browser->gone_frames[i].id, frame_id))
            return &browser->gone_frames[i];
    return NULL;
}

static void remember_gone(const tw_context *context, const tw_frame *frame)
{
    tw_browser *browser = context->browser;
    tw_gone_frame *gone = &browser->gone_frames[browser->gone_count++ % TW_GONE_FRAMES];
    *gone = (tw_gone_frame){
        .context = context->serial,
        .read_only = context->policy.read_only,
        .ungated = context->socket_script && tw_policy_limits_domains(&context->policy),
    };
    tw_id_copy(gone->id, frame->id);
}

/* Removes the frames that match, each where it is not NULL, and all below them. */
static void remove_frames(tw_tab *tab, const char *id, const char *parent_id, const char *session)
{
    tw_frames *frames = &tab->frames, kept = {frames->items, 0};
    for (size_t i = 0; i < frames->count; i++) {
        tw_frame *frame = &frames->items[i];
        bool matches = (!id || !strcmp(frame->id, id)) &&
                       (!parent_id || !strcmp(frame->parent_id, parent_id)) &&
                       (!session || !strcmp(frame->session, session));
        if (!matches && (i == 0 || tw_frames_find(&kept, frame->parent_id))) {
            memmove(&kept.items[kept.count++], frame, sizeof *frame);
            continue;
        }
        remember_gone(tab->context, frame);
        free(frame->url);
        free(frame->origin);
    }
    frames->count = kept.count;
}

void tw_frames_drop(tw_tab *tab, const char *session)
{
    /* A closed tab keeps its main frame, and so its address. */
    if (!session && tab->frames.count)
        remember_gone(tab->context, &tab->frames.items[0]);
    remove_frames(tab, NULL, session ? NULL : tab->state.main_frame, session);
}

tw_frame *tw_frame_place(tw_tab *tab, const char *id, const char *parent_id, const char *session)
{
    tw_frames *frames = &tab->frames;
    tw_frame *frame = find(tab, id);
    if (frame) {
        tw_id_copy(frame->session, session);
        return frame;
    }
    if (frames->count ? !find(tab, parent_id) : !tw_str_equal(id, tab->state.main_frame))
        return NULL;
    if (frames->count >= TW_MAX_FRAMES) {
        if (!tab->too_many_frames)
            tw_notify(tab->context, tw_json("{kind:'limit'}"),
                      "Tab %s has more than %d frames, and those past that limit are not shown.",
                      tab->state.id, TW_MAX_FRAMES);
        tab->too_many_frames = true;
        return NULL;
    }
    tw_frame *items = realloc(frames->items, (frames->count + 1) * sizeof *items);
    if (!items)
        return NULL;
    frames->items = items;
    frame = &items[frames->count];
    *frame = (tw_frame){.document = frames->count ? tw_next_serial() : tab->state.document};
    tw_id_copy(frame->id, id);
    tw_id_copy(frame->parent_id, frames->count ? parent_id : "");
    tw_id_copy(frame->session, session);
    frames->count++;
    return frame;
}

static void replace_text(char **slot, const char *text, const char *more)
{
    free(*slot);
    *slot = tw_format("%s%s", text, more);
}

/* An error page goes by the address that could not be reached. */
static void describe(tw_frame *frame, const cJSON *described)
{
    const char *unreachable = tw_json_string(described, "unreachableUrl", NULL);
    const char *url = unreachable ? unreachable : tw_json_string(described, "url", "");
    if (!*url || tw_str_equal(url, ":"))
        url = "about:blank";
    replace_text(&frame->url, url, unreachable ? "" : tw_json_string(described, "urlFragment", ""));
    replace_text(&frame->origin, tw_json_string(described, "securityOrigin", "://"), "");
}

/* Fills in what was there before the session's events began. */
static void merge_tree(const tw_attachment *attachment, const cJSON *tree)
{
    const cJSON *described = tw_json_get(tree, "frame"), *child;
    const char *id = tw_json_string(described, "id", "");
    tw_frame *frame = find(attachment->tab, id);
    if (!frame)
        frame = tw_frame_place(attachment->tab, id, tw_json_string(described, "parentId", NULL),
                               attachment->id);
    if (frame && !frame->url)
        describe(frame, described);
    cJSON_ArrayForEach(child, tw_json_get(tree, "childFrames"))
        merge_tree(attachment, child);
}

static void on_tree(tw_context *context, const char *session, const cJSON *result)
{
    const tw_attachment *attachment = tw_attachment_find(context->browser, session);
    if (!attachment)
        return;
    merge_tree(attachment, tw_json_get(result, "frameTree"));
    attachment->tab->ready = true;
}

void tw_frames_refresh(tw_attachment *attachment)
{
    tw_context_ask(attachment->context, attachment->id, "Page.getFrameTree", tw_json("{}"), on_tree,
                   attachment->id);
}

static void on_navigated(tw_attachment *from, const cJSON *params)
{
    tw_tab *tab = from->tab;
    const cJSON *described = tw_json_get(params, "frame");
    const char *id = tw_json_string(described, "id", "");
    remove_frames(tab, NULL, id, NULL);
    tw_frame *frame =
        tw_frame_place(tab, id, tw_json_string(described, "parentId", NULL), from->id);
    if (!frame)
        return;
    describe(frame, described);
    frame->document = tw_next_serial();
    if (frame == tab->frames.items) {
        tab->state.document = frame->document;
        tab->too_many_frames = false;
        if (!tab->unlisted)
            tw_storage_on_document(tab->context, frame->origin);
    }
    if (tw_json_is(params, "type", "BackForwardCacheRestore"))
        tw_frames_refresh(from);
}

void tw_frames_on_event(const tw_cdp_event *event)
{
    if (!tw_str_starts(event->method, "Page."))
        return;
    const char *name = event->method + strlen("Page."), *session = event->from->id;
    const char *id = tw_json_string(event->params, "frameId", "");
    tw_tab *tab = event->from->tab;
    tw_frame *frame = find(tab, id);
    if (tw_str_equal(name, "frameAttached"))
        tw_frame_place(tab, id, tw_json_string(event->params, "parentFrameId", NULL), session);
    else if (tw_str_equal(name, "frameNavigated"))
        on_navigated(event->from, event->params);
    else if (!frame)
        return;
    else if (tw_str_equal(name, "navigatedWithinDocument"))
        replace_text(&frame->url, tw_json_string(event->params, "url", ""), "");
    else if (tw_str_equal(name, "frameStartedLoading") || tw_str_equal(name, "frameStoppedLoading"))
        frame->loading = tw_str_equal(name, "frameStartedLoading");
    else if (tw_str_equal(name, "frameDetached") && tw_json_is(event->params, "reason", "swap"))
        remove_frames(tab, NULL, id, session); /* it lives on in another process */
    else if (tw_str_equal(name, "frameDetached") && frame != tab->frames.items)
        remove_frames(tab, id, NULL, NULL);
}
