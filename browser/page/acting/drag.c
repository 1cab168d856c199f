/* Dragging: onto an element, by an offset, or along a path. */
#include "browser/page/internal.h"

enum { LEG_STEPS = 6, PATH_LEG_STEPS = 2, START_PX = 6, PAST_PX = 1 };

static double number_at(const cJSON *pair, int position)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(pair, position));
}

/* One move a frame, since libraries measure and reorder on each. */
static tw_status step_to(tw_op *op, tw_world *world, double x, double y)
{
    tw_status rc = tw_pointer_move(op, world, x, y, true);
    return rc ? rc : tw_world_run(op, world, "nextFrame", tw_json("[]"), NULL);
}

static tw_status carry(tw_op *op, tw_aim *at, double x, double y, int steps)
{
    tw_status rc = TW_OK;
    for (int step = 1; !rc && step <= steps; step++)
        rc = step_to(op, at->world, at->x + (x - at->x) * step / steps,
                     at->y + (y - at->y) * step / steps);
    at->x = x;
    at->y = y;
    return rc;
}

/* Libraries look again once the pointer is at rest. */
static tw_status carry_and_rest(tw_op *op, tw_aim *at, double x, double y)
{
    tw_status rc = carry(op, at, x, y, LEG_STEPS);
    if (!rc)
        rc = step_to(op, at->world, x + 0.25, y);
    return rc ? rc : step_to(op, at->world, x, y);
}

/* A sortable list makes room only once the pointer has crossed an item's middle. */
static double just_past(double from, double to)
{
    return to + (to > from + 2 * START_PX ? PAST_PX : to < from - 2 * START_PX ? -PAST_PX : 0);
}

/* Whether a list makes room depends on the way that the pointer came, and in a grid that led over
 * other items. While an item is in the goal's place, the pointer crosses it both ways. */
static tw_status make_room(tw_op *op, tw_aim *at)
{
    static const double shifts[] = {0.3, -0.3, 0};
    const double x = at->x, y = at->y;
    tw_status rc = TW_OK;
    for (size_t i = 0; !rc && i < TW_COUNT(shifts); i++) {
        cJSON *slot = NULL;
        rc = tw_world_run(op, at->world, "takenSlot", tw_json("[]"), &slot);
        bool taken = cJSON_IsObject(slot);
        if (!rc && taken)
            rc = carry(op, at, x + shifts[i] * tw_json_number(slot, "width", 0),
                       y + shifts[i] * tw_json_number(slot, "height", 0), PATH_LEG_STEPS);
        cJSON_Delete(slot);
        if (!taken)
            break;
    }
    return rc;
}

/* The goal is sought only now, since it may have to be scrolled into view. */
static tw_status carry_onto(tw_op *op, tw_aim *at, int to_index)
{
    tw_aim_options options = {.disabled_ok = true, .covered_ok = true};
    tw_aim to;
    tw_status rc = TW_OK;
    for (int step = 1; !rc && step <= 2; step++)
        rc = tw_pointer_move(op, at->world, at->x + step * START_PX, at->y + step, true);
    if (!rc)
        rc = tw_page_find_spot(op, at->world->page, (tw_spot){to_index}, options, &to);
    if (!rc)
        rc = carry_and_rest(op, at, just_past(at->x, to.x), just_past(at->y, to.y));
    return rc ? rc : make_room(op, at);
}

/* box turns a point of the list into one of the viewport. */
static tw_status carry_along(tw_op *op, tw_aim *at, const cJSON *points, tw_box box)
{
    int steps = cJSON_GetArraySize(points) > LEG_STEPS ? PATH_LEG_STEPS : LEG_STEPS;
    tw_status rc = TW_OK;
    for (const cJSON *point = points->child->next; point && !rc; point = point->next)
        rc = carry(op, at, box.x + number_at(point, 0) * box.width,
                   box.y + number_at(point, 1) * box.height, steps);
    return rc;
}

static tw_status set_button(tw_op *op, const tw_aim *at, bool down)
{
    tw_input input = {.tab = at->world->tab};
    tw_input_mouse(&input, down ? "mousePressed" : "mouseReleased", at->x, at->y, down);
    return tw_input_flush(op, at->world->page, &input);
}

static tw_status find_start(tw_op *op, tw_page *page, const tw_dragging *drag, tw_aim *at,
                            tw_box *box)
{
    if (drag->path) {
        tw_spot first = {.x = (int)number_at(drag->path->child, 0),
                         .y = (int)number_at(drag->path->child, 1)};
        *box = (tw_box){0, 0, page->scale_x, page->scale_y};
        return tw_page_find_spot(op, page, first, (tw_aim_options){0}, at);
    }
    tw_status rc = drag->to_index ? tw_page_find_spot(op, page, (tw_spot){drag->to_index},
                                                      (tw_aim_options){.disabled_ok = true}, at)
                                  : TW_OK;
    if (rc ||
        (rc = tw_page_aim(op, page, drag->index,
                          (tw_aim_options){.at = drag->through ? drag->through->child : NULL}, at)))
        return rc;
    const cJSON *own = tw_json_at(at->answer, "target.box");
    *box = (tw_box){tw_json_number(own, "x", 0), tw_json_number(own, "y", 0),
                    tw_json_number(own, "width", 0), tw_json_number(own, "height", 0)};
    cJSON_Delete(at->answer);
    at->answer = NULL;
    return TW_OK;
}

static tw_status hold_and_carry(tw_op *op, const tw_dragging *drag, int64_t since_ms, tw_aim *at,
                                tw_box box)
{
    tw_status rc = tw_world_run(op, at->world, "awaitHold", tw_json("[%l]", since_ms), NULL);
    if (rc || (drag->hold_ms && (rc = tw_op_sleep(op, drag->hold_ms))))
        return rc;
    if (drag->to_index)
        return carry_onto(op, at, drag->to_index);
    if (drag->path || drag->through)
        return carry_along(op, at, drag->path ? drag->path : drag->through, box);
    return carry_and_rest(op, at, at->x + drag->by_x, at->y + drag->by_y);
}

tw_status tw_page_drag(tw_op *op, tw_page *page, const tw_dragging *drag, tw_buf *note)
{
    tw_aim at;
    tw_box box;
    tw_status rc = find_start(op, page, drag, &at, &box);
    if (rc || (rc = tw_pointer_reach(op, &at)))
        return rc;
    tw_watch watch = tw_watch_world(at.world);
    if ((rc = tw_element_run(op, at.world, drag->index, "watchDrag",
                             tw_json("[%d, %d]", drag->index, drag->to_index), NULL)) ||
        (rc = set_button(op, &at, true)))
        return rc;
    if ((rc = hold_and_carry(op, drag, watch.since_ms, &at, box))) {
        tw_tab_post(at.world->tab, NULL, "Input.cancelDragging", tw_json("{}"));
        tw_tab_post(at.world->tab, NULL, "Input.dispatchMouseEvent",
                    tw_json("{type:'mouseReleased', button:'left', x:-1, y:-1}"));
        return rc;
    }
    bool refused = false;
    if (!(rc = set_button(op, &at, false)) && !(rc = tw_watch_settle(op, &watch, note)))
        rc = tw_world_confirm(op, at.world, "dropRefused", tw_json("[false]"), &refused);
    if (rc || !refused)
        return rc;
    return drag->to_index ? tw_element_fail(op, page, drag->to_index, "did not accept the drop")
                          : tw_op_fail(op, TW_EFAILED, "nothing there accepted the drop");
}
