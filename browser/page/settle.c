/* Waiting for what an action caused. The scripts follow work inside a document
 * (scripts/page/act/settle.js); this follows it across frames, navigations and tabs. */
#include <string.h>

#include "browser/page/internal.h"

enum {
    POPUP_MS = 3000,
    PARSING_MS = 15000,
    BUILDING_MS = 20000,
    LOAD_GRACE_MS = 2000, /* as in settle.js */
    LOAD_POLL_MS = 100,   /* an entry that expires is announced by no event */
    MAX_WATCHED_FRAMES = 8,
    MAX_HOPS = 10 /* documents and tabs that one action may lead through */
};

void tw_note(tw_buf *note, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (note->size && !tw_is_space(note->data[note->size - 1]))
        tw_buf_putc(note, ' ');
    tw_buf_vprintf(note, format, args);
    va_end(args);
}

bool tw_shows_pdf(const tw_tab_state *state)
{
    return strcmp(state->mime_type, "application/pdf") == 0;
}

tw_watch tw_watch_tab(tw_page *page, tw_tab *tab)
{
    return (tw_watch){
        .page = page,
        .tab = tab,
        .before = tw_tab_get_state(tab),
        .since_ms = tw_wall_ms() + page->clock_offset_ms - 1,
        .loads_begun = tw_page_events_count(page, &page->events.loads_begun),
        .downloads = tw_page_events_count(page, &page->events.downloads),
        .url_hash = tw_context_position(page->context).url_hash,
    };
}

tw_watch tw_watch_world(tw_world *world)
{
    tw_watch watch = tw_watch_tab(world->page, world->tab);
    watch.world = world;
    return watch;
}

static bool has_arrived(void *tab)
{
    return !tw_tab_get_state(tab).navigating;
}

static bool is_parsed(void *tab)
{
    tw_tab_state state = tw_tab_get_state(tab);
    return state.dom_ready || !state.loading;
}

static bool has_no_popups(void *tab)
{
    return tw_tab_get_state(tab).popups_pending == 0;
}

tw_status tw_tab_await_arrival(tw_op *op, tw_page *page, tw_tab *tab, int timeout_ms)
{
    tw_wait wait = {.timeout_ms = timeout_ms};
    tw_status rc = tw_tab_wait(op, tab, has_arrived, tab, &wait);
    rc = tw_page_explain(op, page, rc, wait.end);
    if (wait.end == TW_END_TIMEOUT)
        return tw_op_fail(op, rc, "the tab is still waiting for a page to arrive");
    return rc;
}

typedef struct {
    const tw_world *world;
    uint64_t serial;
} load_wait;

static bool has_loaded(void *user)
{
    const load_wait *wait = user;
    return !tw_page_events_loading(wait->world->page, wait->world->tab, wait->serial);
}

/* Waits for the scripts, style sheets and frames that began to load after `serial`. */
static tw_status await_loads(tw_op *op, tw_world *world, uint64_t serial, int64_t deadline_ms,
                             bool *waited)
{
    load_wait loads = {world, serial};
    while (!has_loaded(&loads) && tw_now_ms() < deadline_ms) {
        tw_wait wait = {.timeout_ms = LOAD_POLL_MS, .stop_on_navigation = true};
        tw_status rc = tw_tab_wait(op, world->tab, has_loaded, &loads, &wait);
        *waited = true;
        if (rc && wait.end != TW_END_TIMEOUT)
            return tw_page_explain(op, world->page, rc, wait.end);
    }
    return TW_OK;
}

static tw_status await_parsing(tw_op *op, tw_page *page, tw_tab *tab)
{
    tw_wait wait = {.timeout_ms = PARSING_MS, .stop_on_navigation = true};
    tw_status rc = tw_tab_wait(op, tab, is_parsed, tab, &wait);
    return wait.end == TW_END_TIMEOUT ? TW_OK : tw_page_explain(op, page, rc, wait.end);
}

static int64_t later(int64_t a_ms, int64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

/* A page that is still getting its parts is not stuck, so a wait counts from the last of them. */
static int64_t deadline_after(int64_t start_ms, int64_t progress_ms, int limit_ms)
{
    int64_t deadline_ms = later(start_ms, progress_ms) + limit_ms;
    return deadline_ms < start_ms + BUILDING_MS ? deadline_ms : start_ms + BUILDING_MS;
}

static tw_status ask_to_load(tw_op *op, tw_world *world, int64_t since_ms, int64_t deadline_ms,
                             int limit_ms, cJSON **outcome)
{
    cJSON *args = tw_json("[%l, %l]", deadline_ms - tw_now_ms(), tw_now_ms() - since_ms);
    /* A large page may be deaf for a while as it is first laid out. */
    return tw_world_await(op, tw_world_send(world, "page", "settleLoad", args),
                          world->parent ? 2 * limit_ms : 2 * limit_ms + TW_ANSWER_MS, outcome);
}

tw_status tw_world_settle_load(tw_op *op, tw_world *world, int limit_ms, bool *busy)
{
    tw_status rc = TW_OK;
    int64_t start = tw_now_ms(), progress = start;
    for (bool again = !world->settled; again && !rc;) {
        cJSON *outcome = NULL;
        rc = ask_to_load(op, world, progress, deadline_after(start, progress, limit_ms), limit_ms,
                         &outcome);
        bool blank = tw_json_bool(outcome, "blank", false);
        bool unfinished = tw_json_get(outcome, "busy") != NULL;
        cJSON_Delete(outcome);
        again = false;
        if (!rc && !world->parent) {
            tw_arrivals seen = tw_page_events_arrivals(world->page, world->tab);
            int64_t arrived = blank ? seen.any_ms : seen.script_ms;
            again = arrived > progress && tw_now_ms() < deadline_after(start, arrived, limit_ms);
            progress = later(progress, arrived);
            int patience = blank || seen.awaits_script ? limit_ms : LOAD_GRACE_MS;
            rc = await_loads(op, world, 0, deadline_after(start, progress, patience), &again);
            unfinished |= seen.awaits_script;
        }
        if (busy)
            *busy = unfinished;
    }
    if (!rc || world->silent)
        world->settled = true;
    return rc;
}

/* What one round of waiting in the frames found. */
typedef struct {
    bool waited, busy, download;
} findings;

static tw_script_call ask_to_settle(const tw_watch *watch, tw_world *world, int64_t deadline_ms,
                                    bool draws)
{
    return tw_world_send(
        world, "page", "settleAction",
        tw_json("[%l, %l, %b]", watch->since_ms, deadline_ms - tw_now_ms(), draws));
}

static tw_status hear_settled(tw_op *op, tw_script_call call, int64_t deadline_ms, findings *found)
{
    cJSON *outcome = NULL;
    int64_t left = deadline_ms - tw_now_ms();
    int timeout_ms = call.world->silent ? 0 : (int)(left > 0 ? left : 0) + 1500;
    tw_status rc = tw_world_await(op, call, timeout_ms, &outcome);
    found->waited |= tw_json_bool(outcome, "waited", false);
    found->download |= tw_json_bool(outcome, "download", false);
    found->busy |= tw_json_get(outcome, "busy") != NULL;
    cJSON_Delete(outcome);
    /* The main frame's troubles are the action's; a child frame's only end the wait for it. */
    return rc == TW_EFAILED && call.world->parent ? TW_OK : rc;
}

/* The frame that was acted on goes first, so that what it posts to the others has reached them. */
static tw_status settle_frames(tw_op *op, const tw_watch *watch, tw_world *top, int64_t deadline_ms,
                               bool draws, findings *found, bool *again)
{
    tw_world *first = watch->world;
    if (!first || first->gone || first->tab != top->tab)
        first = top;
    tw_status rc =
        hear_settled(op, ask_to_settle(watch, first, deadline_ms, draws), deadline_ms, found);
    tw_script_call calls[MAX_WATCHED_FRAMES];
    size_t count = 0;
    if (!rc && first != top)
        calls[count++] = ask_to_settle(watch, top, deadline_ms, false);
    for (tw_world *world = top->page->worlds; world && !rc; world = world->next)
        if (world != first && world->parent && world->tab == top->tab && world->settled &&
            !world->gone && !world->silent && count < MAX_WATCHED_FRAMES)
            calls[count++] = ask_to_settle(watch, world, deadline_ms, false);
    found->waited = false;
    for (size_t i = 0; i < count; i++) {
        if (rc)
            tw_cdp_request_abandon(calls[i].call);
        else
            rc = hear_settled(op, calls[i], deadline_ms, found);
    }
    *again = found->waited;
    return rc;
}

static tw_status settle_action(tw_op *op, const tw_watch *watch, tw_world *top, bool *busy)
{
    tw_page *page = watch->page;
    int64_t start = tw_now_ms(), deadline_ms = start + TW_SETTLE_MS;
    findings found = {0};
    tw_status rc = TW_OK;
    bool draws = !watch->skips_frame;
    for (bool again = true; again && !rc && !found.busy; draws = false) {
        rc = tw_worlds_review(op, page);
        if (!rc)
            rc = settle_frames(op, watch, top, deadline_ms, draws, &found, &again);
        if (!rc)
            rc = await_loads(op, top, watch->loads_begun, deadline_ms, &again);
        int64_t before_ms = deadline_ms;
        deadline_ms =
            deadline_after(start, tw_page_events_arrivals(page, top->tab).script_ms, TW_SETTLE_MS);
        if (deadline_ms > before_ms) {
            again = true;
            found.busy = false;
        }
        found.busy |= again && tw_now_ms() >= deadline_ms;
    }
    if (!rc && found.download)
        rc = tw_page_events_await(op, top->tab, &page->events.downloads, watch->downloads,
                                  TW_SETTLE_MS);
    *busy = found.busy;
    return rc;
}

/* A page may open a blank tab at the click, and tell it where to go once its server has answered.
 */
static tw_status await_opener(tw_op *op, const tw_watch *watch, tw_tab *tab)
{
    tw_world *opener = watch->world;
    if (tab == watch->tab || !opener || opener->gone || tw_tab_get_state(tab).http_status ||
        tw_tab_get_state(watch->tab).closed)
        return TW_OK;
    int64_t deadline_ms = tw_now_ms() + TW_SETTLE_MS;
    tw_status rc = hear_settled(op, ask_to_settle(watch, opener, deadline_ms, false), deadline_ms,
                                &(findings){0});
    return rc && rc != TW_EFAILED ? rc
                                  : tw_tab_await_arrival(op, watch->page, tab, TW_NAVIGATION_MS);
}

/* Waits in the tab's present document, or in the one that it is on its way to. */
static tw_status settle_tab(tw_op *op, const tw_watch *watch, tw_tab *tab, bool *busy, bool *moved)
{
    tw_page *page = watch->page;
    tw_world *top = NULL;
    tw_status rc = tw_tab_await_arrival(op, page, tab, TW_NAVIGATION_MS);
    if (!rc)
        rc = await_opener(op, watch, tab);
    tw_tab_state state = tw_tab_get_state(tab);
    bool is_new = tab != watch->tab || state.document != watch->before.document;
    /* Our scripts load while the parser waits for the page's. */
    if (!rc && !tw_shows_pdf(&state) &&
        !(rc = tw_world_open(op, page, tab, NULL, is_new ? PARSING_MS : TW_ANSWER_MS, &top)))
        rc = tw_world_load(op, top, "page");
    if (!rc && is_new)
        rc = await_parsing(op, page, tab);
    if (rc || !top)
        return rc;
    if (is_new && !top->settled)
        rc = tw_world_settle_load(op, top, TW_SETTLE_MS, busy);
    else
        rc = settle_action(op, watch, top, busy);
    if (!rc) {
        tw_wait wait = {.timeout_ms = POPUP_MS};
        rc = tw_tab_wait(op, tab, has_no_popups, tab, &wait);
        rc = rc == TW_EFAILED ? TW_OK : rc;
    }
    tw_tab_state after = tw_tab_get_state(tab);
    *moved = after.navigating || after.closed || !after.focused || after.document != top->document;
    return rc;
}

static void record_arrival(const tw_watch *watch, tw_tab *tab)
{
    tw_tab_state state = tw_tab_get_state(tab);
    bool same_tab = tab == watch->tab;
    tw_buf url = {0};
    tw_tab_url(tab, &url);
    if (!same_tab || state.document != watch->before.document ||
        tw_context_position(watch->page->context).url_hash != watch->url_hash)
        tw_effect_add(watch->page, tw_json("{page:{url:%s}}", tw_buf_text(&url)));
    tw_buf_clear(&url);
    if (same_tab && state.navigations == watch->before.navigations)
        return;
    bool is_new = !same_tab || state.document != watch->before.document;
    if (is_new)
        tw_effect_add(watch->page, tw_json("{page:{new_document:true}}"));
    if (is_new && state.http_status)
        tw_effect_add(watch->page, tw_json("{page:{http_status:%d}}", state.http_status));
    if (state.blocked)
        tw_effect_add(watch->page, tw_json("{page:{blocked:true}}"));
    if (*state.net_error && !state.blocked && strcmp(state.net_error, "net::ERR_ABORTED") != 0)
        tw_effect_add(watch->page, tw_json("{page:{load_error:%s}}", state.net_error));
}

tw_status tw_watch_settle(tw_op *op, const tw_watch *watch, tw_buf *note)
{
    tw_page *page = watch->page;
    tw_tab *tab = NULL;
    tw_status rc = TW_OK;
    bool busy = false;
    bool moved = true;
    for (int hop = 0; moved && hop < MAX_HOPS; hop++) {
        tw_tab_release(tab);
        if ((rc = tw_context_focused_tab(op, page->context, &tab)))
            return rc;
        moved = false;
        rc = settle_tab(op, watch, tab, &busy, &moved);
        if (rc)
            moved = rc == TW_EFAILED && page->last_end != TW_END_TIMEOUT &&
                    page->last_end != TW_END_DIALOG && page->last_end != TW_END_NONE;
    }
    tw_tab_state state = tw_tab_get_state(tab);
    page->interrupted_since_ms = state.dialog_open ? watch->since_ms : 0;
    /* An action may settle more than once, and only the last time tells what is left. */
    cJSON_DeleteItemFromObjectCaseSensitive(page->effect, "pending");
    const char *pending = state.navigating                                       ? "navigation"
                          : rc == TW_EFAILED && page->last_end == TW_END_TIMEOUT ? "frozen"
                          : busy || moved || rc                                  ? "work"
                                                                                 : NULL;
    if (state.dialog_open)
        tw_effect_add(page, tw_json("{page:{dialog:true}}"));
    else if (pending)
        tw_effect_add(page, tw_json("{pending:[{kind:%s}]}", pending));
    record_arrival(watch, tab);
    tw_tab_release(tab);
    return rc && rc != TW_EFAILED ? rc : tw_buf_check(op, note);
}
