/* The worlds that a page has opened, and which of them holds an index. */
#include <stdlib.h>
#include <string.h>

#include "browser/page/internal.h"

enum { ARRIVAL_MS = 10000, CHILD_ANSWER_MS = 3000 };

static void free_world(tw_world *world)
{
    tw_tab_release(world->tab);
    cJSON_Delete(world->bundles);
    free(world->name);
    free(world);
}

static tw_status create_world(tw_op *op, tw_page *page, tw_tab *tab, const tw_frame *frame,
                              int timeout_ms, tw_world **out)
{
    cJSON *reply = NULL;
    tw_wait wait = {.timeout_ms = timeout_ms, .stop_on_navigation = true};
    tw_status rc =
        tw_tab_call(op, tab, frame->session, "Page.createIsolatedWorld",
                    tw_json("{frameId:%s, worldName:%s}", frame->id, page->channel), &wait, &reply);
    if (rc) {
        tw_page_explain(op, page, rc, wait.end);
        return rc;
    }
    int context_id = tw_json_int(reply, "executionContextId", 0);
    cJSON_Delete(reply);
    tw_world *world = calloc(1, sizeof *world);
    if (!world || !(world->bundles = cJSON_CreateArray())) {
        free(world);
        return tw_op_nomem(op);
    }
    world->page = page;
    world->tab = tw_tab_retain(tab);
    world->document = frame->document;
    world->context_id = context_id;
    memcpy(world->frame_id, frame->id, TW_ID_SIZE);
    memcpy(world->session, frame->session, TW_ID_SIZE);
    world->next = page->worlds;
    *out = page->worlds = world;
    return TW_OK;
}

static tw_world *find_world(const tw_page *page, const tw_tab *tab, const tw_frame *frame)
{
    for (tw_world *world = page->worlds; world; world = world->next)
        if (!world->gone && world->tab == tab && world->document == frame->document &&
            strcmp(world->frame_id, frame->id) == 0 && strcmp(world->session, frame->session) == 0)
            return world;
    return NULL;
}

tw_status tw_world_open(tw_op *op, tw_page *page, tw_tab *tab, const char *frame_id, int timeout_ms,
                        tw_world **out)
{
    *out = NULL;
    tw_frames frames = {0};
    tw_status rc = tw_tab_frames(op, tab, &frames);
    if (rc)
        return rc;
    const tw_frame *frame = frames.count ? frames.items : NULL;
    if (frame_id)
        frame = tw_frames_find(&frames, frame_id);
    if (!frame) {
        rc = TW_EFAILED;
        tw_page_explain(op, page, rc, TW_END_DETACHED);
    } else if (!(*out = find_world(page, tab, frame))) {
        rc = create_world(op, page, tab, frame, timeout_ms, out);
    }
    tw_frames_clear(&frames);
    return rc;
}

tw_status tw_worlds_review(tw_op *op, tw_page *page)
{
    tw_status rc = TW_OK;
    tw_frames frames = {0};
    const tw_tab *listed = NULL;
    for (tw_world *world = page->worlds; world && !rc; world = world->next) {
        tw_tab_state state = tw_tab_get_state(world->tab);
        if (state.closed || state.crashed)
            world->gone = true;
        if (world->gone)
            continue;
        if (listed != world->tab) {
            tw_frames_clear(&frames);
            if ((rc = tw_tab_frames(op, world->tab, &frames)))
                break;
            listed = world->tab;
        }
        const tw_frame *frame = tw_frames_find(&frames, world->frame_id);
        world->gone = !frame || find_world(page, world->tab, frame) != world;
    }
    tw_frames_clear(&frames);
    return rc;
}

static bool is_lost(const tw_world *world)
{
    while (world && !world->gone)
        world = world->parent;
    return world != NULL;
}

void tw_worlds_sweep(tw_page *page, bool all)
{
    for (tw_world *world = page->worlds; world; world = world->next)
        world->gone = all || is_lost(world);
    tw_index_range *ranges = (tw_index_range *)page->ranges.data;
    size_t kept = 0;
    for (size_t i = 0; i < page->ranges.size / sizeof *ranges; i++)
        if (!ranges[i].world->gone)
            ranges[kept++] = ranges[i];
    tw_buf_truncate(&page->ranges, kept * sizeof *ranges);
    for (tw_world **link = &page->worlds; *link;) {
        tw_world *world = *link;
        if (world->gone) {
            *link = world->next;
            free_world(world);
        } else {
            link = &world->next;
        }
    }
}

tw_status tw_page_main_world(tw_op *op, tw_page *page, tw_world **out)
{
    *out = NULL;
    tw_tab *tab = NULL;
    page->last_end = TW_END_NONE;
    tw_status rc = tw_context_focused_tab(op, page->context, &tab);
    if (!rc)
        rc = tw_tab_await_arrival(op, page, tab, ARRIVAL_MS);
    if (!rc)
        rc = tw_world_open(op, page, tab, NULL, TW_ANSWER_MS, out);
    tw_tab_release(tab);
    return rc;
}

tw_status tw_page_top(tw_op *op, tw_page *page, tw_world **out)
{
    *out = NULL;
    tw_status rc = tw_worlds_review(op, page);
    if (rc)
        return rc;
    tw_worlds_sweep(page, false);
    return tw_page_main_world(op, page, out);
}

tw_status tw_world_child(tw_op *op, tw_world *parent, const char *frame_id, tw_world **out)
{
    *out = NULL;
    tw_world *child = NULL;
    tw_status rc = tw_world_open(op, parent->page, parent->tab, frame_id ? frame_id : "",
                                 CHILD_ANSWER_MS, &child);
    if (!rc && !child->parent && child != parent) {
        cJSON *name = NULL;
        rc = tw_world_call(op, parent, "core", "frameName", tw_json("[%s]", frame_id), &name);
        const char *own = cJSON_IsString(name) ? name->valuestring : "frame";
        if (!rc && !(child->name = parent->name ? tw_format("%s > %s", parent->name, own)
                                                : tw_format("%s", own)))
            rc = tw_op_nomem(op);
        if (!rc)
            child->parent = parent;
        cJSON_Delete(name);
    }
    if (!rc)
        *out = child;
    return rc;
}

bool tw_page_has_left(tw_page *page, int index)
{
    tw_op quiet;
    tw_op_init(&quiet, NULL, 0);
    tw_world *world;
    return tw_page_world_of(&quiet, page, index, &world) == TW_EFAILED;
}

tw_status tw_page_world_of(tw_op *op, tw_page *page, int index, tw_world **out)
{
    *out = NULL;
    if (index < 1 || index >= page->next_index)
        return tw_op_fail(op, TW_EFAILED, "there is no element %d on the page%s", index,
                          page->was_observed ? ""
                                             : ", which has not been observed yet: observe it "
                                               "first to get its indexes, or name the target");
    tw_status rc = tw_worlds_review(op, page);
    if (rc)
        return rc;
    const tw_index_range *ranges = (const tw_index_range *)page->ranges.data;
    for (size_t i = 0; i < page->ranges.size / sizeof *ranges; i++) {
        tw_world *world = ranges[i].world;
        if (index < ranges[i].first || index > ranges[i].last || is_lost(world))
            continue;
        tw_tab_state state = tw_tab_get_state(world->tab);
        if (!state.focused)
            return tw_op_fail(op, TW_EFAILED, "element %d is in tab %s: switch to it first", index,
                              state.id);
        if (state.dialog_open)
            return tw_page_explain(op, page, TW_EFAILED, TW_END_DIALOG);
        *out = world;
        return TW_OK;
    }
    return tw_op_fail(op, TW_EFAILED, "element %d is gone: its page has been left or reloaded",
                      index);
}

tw_tab *tw_world_tab(const tw_world *world)
{
    return world->tab;
}

const char *tw_world_session(const tw_world *world)
{
    return world->session;
}

const char *tw_world_name(const tw_world *world)
{
    return world->name;
}
