/* Scrolling by pages, and to a text. */
#include <stdlib.h>

#include "browser/page/internal.h"

enum { MAX_FRAME_DEPTH = 5 };

/* A page that is one large frame hands the scrolling on to it. */
static tw_status scroll_in(tw_op *op, tw_world **world, int index, double pages, bool sideways,
                           cJSON **moved)
{
    if (index)
        return tw_element_run(op, *world, index, "scrollByScreens",
                              tw_json("[%d, %f, %b]", index, pages, sideways), moved);
    tw_status rc = TW_OK;
    for (int depth = 0; !rc && depth < MAX_FRAME_DEPTH; depth++) {
        cJSON_Delete(*moved);
        rc = tw_world_run(op, *world, "scrollByScreens", tw_json("[0, %f, %b]", pages, sideways),
                          moved);
        const char *frame = tw_json_string(*moved, "frame", NULL);
        if (!frame)
            break;
        rc = tw_world_child(op, *world, frame, world);
    }
    return rc;
}

static tw_status turn_wheel(tw_op *op, tw_world *world, const cJSON *wheel, tw_buf *note)
{
    tw_input input = {.tab = world->tab};
    tw_input_add(&input, "Input.dispatchMouseEvent",
                 tw_json("{type:'mouseWheel', x:%j, y:%j, deltaX:%j, deltaY:%j}",
                         tw_json_get(wheel, "x"), tw_json_get(wheel, "y"),
                         tw_json_get(wheel, "across"), tw_json_get(wheel, "down")));
    tw_note(note, "Turned the mouse wheel: only the page's own script can move it.");
    return tw_input_flush(op, world->page, &input);
}

/* Only once the page has settled can it be told whether a list ends here or has loaded more. */
static tw_status report_edge(tw_op *op, tw_world *world, int index, const cJSON *moved,
                             tw_buf *note)
{
    const char *edge = tw_json_string(moved, "edge", "end");
    bool grown = false;
    tw_status rc = tw_world_confirm(op, world, "scrollerHasGrown", tw_json("[]"), &grown);
    if (rc || grown)
        return rc;
    if (tw_json_number(moved, "moved", 0) == 0 && index)
        return tw_op_fail(op, TW_EFAILED, "nothing moved: it is already at the %s", edge);
    if (tw_json_number(moved, "moved", 0) == 0) {
        tw_note(note, "Nothing moved: the page is already at the %s.", edge);
        return TW_OK;
    }
    tw_note(note, "It reached the %s after ", edge);
    tw_buf_number(note, tw_json_number(moved, "screens", 0), 1);
    tw_buf_puts(note, " pages.");
    return TW_OK;
}

tw_status tw_page_scroll(tw_op *op, tw_page *page, int index, double pages, bool sideways,
                         tw_buf *note)
{
    tw_world *world = NULL;
    cJSON *moved = NULL;
    tw_status rc =
        index ? tw_page_world_of(op, page, index, &world) : tw_page_main_world(op, page, &world);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_world(world);
    rc = scroll_in(op, &watch.world, index, pages, sideways, &moved);
    if (!rc && tw_json_get(moved, "wheel"))
        rc = turn_wheel(op, world, tw_json_get(moved, "wheel"), note);
    if (!rc)
        rc = tw_watch_settle(op, &watch, note);
    if (!rc && tw_json_get(moved, "edge"))
        rc = report_edge(op, watch.world, index, moved, note);
    cJSON_Delete(moved);
    return rc;
}

tw_status tw_page_note_partial_list(tw_op *op, tw_page *page, tw_buf *note)
{
    tw_world *top = NULL;
    cJSON *index = NULL;
    tw_status rc = tw_page_main_world(op, page, &top);
    if (!rc)
        rc = tw_world_run(op, top, "registerPartialList", tw_json("[]"), &index);
    if (index && cJSON_IsNumber(index))
        tw_note(note,
                "Element %d is a list that holds more than is drawn, and only what is drawn was "
                "searched: find_text scrolls through all of it.",
                index->valueint);
    cJSON_Delete(index);
    return rc == TW_EFAILED ? TW_OK : rc;
}

tw_status tw_page_scroll_to_text(tw_op *op, tw_page *page, const char *text, tw_buf *note)
{
    if (tw_str_blank(text))
        return tw_op_fail(op, TW_EFAILED, "no text was given");
    tw_placed_world *frames = NULL;
    size_t count = 0;
    int matches = 0;
    tw_status rc = tw_page_worlds(op, page, &frames, &count);
    for (size_t i = 0; i < count && !rc && !matches; i++) {
        cJSON *found = NULL;
        tw_watch watch = tw_watch_world(frames[i].world);
        rc = tw_world_run(op, frames[i].world, "scrollToText", tw_json("[%s]", text), &found);
        matches = tw_json_int(found, "count", 0);
        if (matches > 1)
            tw_note(note, "This is match %d of %d; ask again for the next.",
                    tw_json_int(found, "position", 1), matches);
        if (matches)
            rc = tw_watch_settle(op, &watch, note);
        else if (rc == TW_EFAILED && i > 0)
            rc = TW_OK;
        cJSON_Delete(found);
    }
    free(frames);
    if (!rc && !matches)
        return tw_op_fail(op, TW_EFAILED, "that text was not found on the page");
    return rc;
}
