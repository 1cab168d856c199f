/* An observation: the tabs, then the focused one's frames joined into one listing. */
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/page/internal.h"

enum {
    MAX_TRIES = 4,
    MAX_ROOT_DEPTH = 16,
    MAX_FRAMES = 40,
    FRAME_LOAD_MS = 1000,
    FRAMES_BUDGET_MS = 10000, /* for all child frames together */
    MAX_URL = 300,
    MAX_TITLE = 100,
    MAX_DIALOG_TEXT = 1000
};

typedef struct {
    tw_listing listing;
    cJSON *top; /* what the main frame answered */
    int frames;
    int64_t frames_deadline_ms;
    bool captcha, is_drawn;
} page_survey;

/* Observes again for as long as that brings closed shadow roots to light. */
static tw_status look_at(tw_op *op, tw_world *world, const cJSON *limit, cJSON **view,
                         cJSON **frames)
{
    tw_status rc = TW_OK;
    bool more = true;
    for (int round = 0; !rc && more && round < MAX_ROOT_DEPTH; round++) {
        cJSON_Delete(*view);
        cJSON_Delete(*frames);
        *frames = NULL;
        more = false;
        rc = tw_world_run(op, world, "observeFrame", tw_json("[%j, %b]", limit, round > 0), view);
        if (!rc && tw_json_int(*view, "unexamined", 0))
            rc = tw_world_discover(op, world, &more, frames);
    }
    return rc;
}

static const char *frame_id_at(const cJSON *frames, int position)
{
    const cJSON *pair;
    cJSON_ArrayForEach(pair, frames)
        if (pair->child->valueint == position)
            return pair->child->next->valuestring;
    return "";
}

/* Adds a line of our own making where `place` is on the page. */
static tw_status add_own_line(tw_op *op, page_survey *survey, cJSON *line, const cJSON *place,
                              int depth, const tw_placed_world *frame)
{
    if (!line)
        return tw_op_nomem(op);
    tw_status rc = tw_json_merge(op, line,
                                 tw_json("{top:%f, bottom:%f}", tw_json_number(place, "top", 0),
                                         tw_json_number(place, "bottom", 0)));
    if (!rc)
        tw_listing_add(&survey->listing, line, depth, frame);
    cJSON_Delete(line);
    return rc;
}

static tw_status list_view(tw_op *op, page_survey *survey, const tw_placed_world *frame,
                           const cJSON *view, const cJSON *frames, int depth);

static tw_status list_child(tw_op *op, page_survey *survey, const tw_placed_world *parent,
                            const cJSON *line, const char *frame_id, int depth)
{
    const cJSON *place = tw_json_get(line, "frame");
    tw_placed_world child = tw_place_within(parent, place);
    cJSON *view = NULL;
    cJSON *frames = NULL;
    tw_status rc = TW_EFAILED;
    if (++survey->frames <= MAX_FRAMES && tw_now_ms() < survey->frames_deadline_ms)
        rc = tw_world_child(op, parent->world, frame_id, &child.world);
    if (!rc)
        rc = tw_world_settle_load(op, child.world, FRAME_LOAD_MS, NULL);
    if (!rc)
        rc = look_at(op, child.world, tw_json_get(place, "limit"), &view, &frames);
    if (!rc && tw_json_get(view, "index"))
        rc = add_own_line(op, survey,
                          tw_json("{tag:'html', index:%j, scroll:%j}", tw_json_get(view, "index"),
                                  tw_json_get(view, "extent")),
                          line, depth, parent);
    if (!rc)
        rc = list_view(op, survey, &child, view, frames, depth);
    if (rc == TW_EFAILED)
        rc = add_own_line(op, survey, tw_json("{text:'(this frame could not be read)'}"), line,
                          depth, parent);
    cJSON_Delete(view);
    cJSON_Delete(frames);
    return rc;
}

static tw_status list_view(tw_op *op, page_survey *survey, const tw_placed_world *frame,
                           const cJSON *view, const cJSON *frames, int depth)
{
    survey->captcha |= tw_json_bool(view, "captcha", false);
    survey->is_drawn |= tw_json_bool(view, "drawn", false);
    const cJSON *line;
    cJSON_ArrayForEach(line, tw_json_get(view, "lines")) {
        tw_listing_add(&survey->listing, line, depth, frame);
        const cJSON *child = tw_json_get(line, "frame");
        if (!child)
            continue;
        const char *id = frame_id_at(frames, tw_json_int(child, "position", -1));
        tw_status rc =
            list_child(op, survey, frame, line, id, depth + tw_json_int(line, "depth", 0) + 1);
        if (rc)
            return rc;
    }
    return TW_OK;
}

static void restart(page_survey *survey)
{
    tw_page *page = survey->listing.page;
    tw_listing_clear(&survey->listing);
    tw_buf_clear(&page->labels);
    tw_buf_clear(page->quoted);
    cJSON_Delete(survey->top);
    survey->top = NULL;
    survey->frames = 0;
    survey->captcha = survey->is_drawn = false;
}

/* A label with no index keeps the others' tags off a picture. */
static void label_pictures(tw_page *page, const cJSON *pictures)
{
    const cJSON *area;
    cJSON_ArrayForEach(area, pictures) {
        double left = tw_json_number(area, "left", 0), top = tw_json_number(area, "top", 0);
        tw_label label = {.box = {left, top, tw_json_number(area, "right", 0) - left,
                                  tw_json_number(area, "bottom", 0) - top}};
        tw_buf_add(&page->labels, &label, sizeof label);
    }
}

/* Leaves survey->top NULL for a PDF. */
static tw_status survey_once(tw_op *op, tw_page *page, page_survey *survey)
{
    tw_placed_world top = {.scale_x = 1, .scale_y = 1};
    cJSON *frames = NULL;
    tw_status rc = tw_page_top(op, page, &top.world);
    if (rc)
        return rc;
    tw_tab_state state = tw_tab_get_state(top.world->tab);
    if (tw_shows_pdf(&state))
        return TW_OK;
    rc = tw_world_settle_load(op, top.world, TW_SETTLE_MS, NULL);
    if (!rc)
        rc = look_at(op, top.world, NULL, &survey->top, &frames);
    survey->listing.viewport_height = tw_json_number(survey->top, "height", 0);
    survey->frames_deadline_ms = tw_now_ms() + FRAMES_BUDGET_MS;
    if (!rc)
        rc = list_view(op, survey, &top, survey->top, frames, 0);
    label_pictures(page, tw_json_get(survey->top, "pictures"));
    cJSON_Delete(frames);
    return rc;
}

static tw_status write_dialog(tw_op *op, tw_page *page, tw_buf *out)
{
    tw_tab *tab = NULL;
    tw_status rc = tw_context_focused_tab(op, page->context, &tab);
    if (rc)
        return rc;
    cJSON *dialog = tw_tab_dialog(tab);
    if (tw_json_is(dialog, "type", "beforeunload")) {
        tw_buf_puts(out, "Notice: a dialog asks whether to leave this page and lose its changes.");
    } else {
        tw_buf_printf(out, "Notice: a %s dialog is open: \"",
                      tw_json_string(dialog, "type", "confirm"));
        tw_page_quote(page, tw_json_string(dialog, "message", ""), MAX_DIALOG_TEXT, out);
        tw_buf_puts(out, "\".");
    }
    if (*tw_json_string(dialog, "default_text", "")) {
        tw_buf_puts(out, " It offers the text \"");
        tw_page_quote(page, tw_json_string(dialog, "default_text", ""), MAX_DIALOG_TEXT, out);
        tw_buf_puts(out, "\".");
    }
    tw_buf_puts(out, " The page is blocked until you answer with the dialog action.\n");
    cJSON_Delete(dialog);
    tw_tab_release(tab);
    return TW_OK;
}

/* Says why there is no listing. op has the last failure's message. */
static tw_status write_obstacle(tw_op *op, tw_page *page, tw_buf *out)
{
    tw_position position = tw_context_position(page->context);
    if (position.dialog_open)
        return write_dialog(op, page, out);
    if (position.navigating)
        tw_buf_puts(out, "Notice: the tab is still waiting for a page to arrive.");
    else if (page->last_end == TW_END_TIMEOUT)
        tw_buf_puts(out, "Notice: the page is not responding.");
    else
        tw_buf_printf(out, "Notice: the page could not be read: %s.", op->message);
    tw_buf_puts(out, " You can wait, or navigate.\n");
    return TW_OK;
}

static void write_flashes(const cJSON *indexes, tw_buf *out)
{
    const cJSON *index;
    if (!indexes)
        return;
    tw_buf_puts(out, "Notice: since your last input, these elements flashed, in this order:");
    cJSON_ArrayForEach(index, indexes)
        tw_buf_printf(out, " %d%s", index->valueint, index->next ? "," : ".\n");
}

static void write_survey(const page_survey *survey, tw_buf *out)
{
    if (!survey->top) {
        tw_buf_puts(out, "Notice: this tab shows a PDF, which has no elements. Read it with "
                         "extract, or save it with save_as_pdf.\n");
        return;
    }
    if (survey->captcha)
        tw_buf_puts(out, "Notice: this page shows a captcha, which only a person may solve.\n");
    if (tw_json_bool(survey->top, "loading", false))
        tw_buf_puts(out,
                    "Notice: the page is still being built. Wait for what you expect on it.\n");
    if (tw_json_bool(survey->top, "modal", false))
        tw_buf_puts(out, "Notice: a dialog is open, and the page behind it is left out.\n");
    write_flashes(tw_json_get(survey->top, "flashed"), out);
    if (tw_json_bool(survey->top, "moving", false))
        tw_buf_puts(out,
                    "Notice: the page keeps changing by itself, faster than your steps. To act "
                    "on that, use one script that reads and acts in a loop.\n");
    tw_buf_puts(out, "Page: ");
    tw_write_extent(out, tw_json_get(survey->top, "extent"));
    tw_buf_puts(out, survey->listing.lines.size ? "\n" : "; it shows nothing here\n");
    tw_listing_write(&survey->listing, out);
}

static tw_status mask_into(tw_op *op, const tw_page *page, const char *text, char **out)
{
    tw_buf masked = {0};
    tw_page_mask_text(page, text, &masked);
    free(*out);
    return tw_buf_finish(op, &masked, out);
}

/* The browser hears of a new title late, so the focused tab's comes from the page itself. */
static tw_status write_tabs(tw_op *op, tw_page *page, const cJSON *view, tw_buf *text,
                            tw_observation *out)
{
    cJSON *tabs = NULL;
    const char *current = "";
    tw_status rc =
        tw_context_tabs_titled(op, page->context, tw_json_string(view, "title", NULL), &tabs);
    for (const cJSON *tab = tabs ? tabs->child : NULL; tab && !rc; tab = tab->next) {
        const char *url = tw_json_string(tab, "url", "");
        const char *title = tw_json_string(tab, "title", "");
        if (tw_json_bool(tab, "focused", false)) {
            current = tw_json_string(tab, "id", "");
            if (!(rc = mask_into(op, page, url, &out->url)))
                rc = mask_into(op, page, title, &out->title);
        }
        tw_buf_printf(text, "Tab %s: ", tw_json_string(tab, "id", ""));
        tw_page_quote(page, url, MAX_URL, text);
        tw_buf_puts(text, " - ");
        tw_page_quote(page, title, MAX_TITLE, text);
        tw_buf_putc(text, '\n');
    }
    tw_buf_printf(text, "Current tab: %s\n", current);
    if (!rc && !out->url && !(rc = mask_into(op, page, "", &out->url)))
        rc = mask_into(op, page, "", &out->title);
    out->tabs = tabs;
    return rc ? rc : tw_page_mask(op, page, tabs);
}

/* The size of the time to the second that text starts with, such as 9:41:07 or 09:41:07.25, or 0.
 */
static size_t clock_size(const char *text)
{
    static const char digits[] = "0123456789";
    const char *at = text + (tw_is_digit(*text) ? 1 + tw_is_digit(text[1]) : 0);
    if (at == text)
        return 0;
    for (int part = 0; part < 2; part++, at += 3)
        if (*at != ':' || strspn(at + 1, digits) != 2)
            return 0;
    return (size_t)(at - text) + (*at == '.' ? 1 + strspn(at + 1, digits) : 0);
}

/* Leaves out one clock, which changes by itself. More times than one are content. */
static tw_status hash_content(tw_op *op, const page_survey *survey, tw_observation *out)
{
    tw_buf plain = {0};
    const char *clock = out->page_text;
    while (*clock && !clock_size(clock))
        clock++;
    tw_buf_add(&plain, out->page_text, (size_t)(clock - out->page_text));
    tw_buf_puts(&plain, clock + clock_size(clock));
    tw_buf_puts(&plain, tw_context_position(survey->listing.page->context).tab_id);
    tw_write_extent(&plain, tw_json_get(survey->top, "extent"));
    out->hash = tw_hash(tw_buf_text(&plain), plain.size) + survey->listing.shape;
    tw_status rc = tw_buf_check(op, &plain);
    tw_buf_clear(&plain);
    return rc;
}

/* Whether the page changed under the survey, so that another may succeed. */
static bool worth_another_try(tw_page *page)
{
    return page->last_end != TW_END_TIMEOUT && page->last_end != TW_END_DIALOG &&
           page->last_end != TW_END_NONE;
}

tw_status tw_page_observe(tw_op *op, tw_page *page, tw_observation *out)
{
    *out = (tw_observation){0};
    page_survey survey = {.listing.page = page};
    tw_buf body = {0};
    tw_buf text = {0};
    tw_buf quoted = {0};
    tw_status rc;
    int tries = 0;
    page->quoted = &quoted;
    page->was_observed = true;
    do {
        restart(&survey);
        rc = survey_once(op, page, &survey);
    } while (rc == TW_EFAILED && worth_another_try(page) && ++tries < MAX_TRIES);
    tw_effect_tell_aftermath(page, tw_buf_text(&quoted), &body);
    if (rc == TW_EFAILED)
        rc = write_obstacle(op, page, &body);
    else if (!rc)
        write_survey(&survey, &body);
    if (!rc && survey.top)
        rc = tw_page_write_tools(op, page, &body, &out->has_tools);
    if (!rc)
        rc = write_tabs(op, page, survey.top, &text, out);
    if (body.size)
        tw_buf_add(&text, body.data, body.size - 1);
    text.failed |= body.failed || page->labels.failed;
    page->quoted = NULL;
    if (!rc && !(rc = tw_buf_finish(op, &text, &out->text)) &&
        !(rc = tw_buf_finish(op, &quoted, &out->page_text)))
        rc = hash_content(op, &survey, out);
    out->captcha = survey.captcha;
    out->is_drawn = survey.is_drawn;
    if (rc)
        tw_observation_clear(out);
    tw_listing_clear(&survey.listing);
    cJSON_Delete(survey.top);
    tw_buf_clear(&quoted);
    tw_buf_clear(&body);
    tw_buf_clear(&text);
    return rc;
}

void tw_observation_clear(tw_observation *observation)
{
    free(observation->text);
    free(observation->page_text);
    cJSON_Delete(observation->tabs);
    free(observation->url);
    free(observation->title);
    *observation = (tw_observation){0};
}
