/* Clicking, hovering and dragging. */
#include <string.h>

#include "browser/page/internal.h"

enum { PRESS_TRIES = 3, ROUTING_TRIES = 8, DRAG_STEPS = 6, DRAG_START_PX = 6 };

static tw_status move_to(tw_op *op, tw_world *world, double x, double y, bool held)
{
    tw_input input = {.tab = world->tab};
    tw_input_mouse(&input, "mouseMoved", x, y, held);
    return tw_input_flush(op, world->page, &input);
}

static bool is_out_of_process(const tw_world *world)
{
    return strcmp(world->session, tw_tab_get_state(world->tab).session) != 0;
}

/* Moves the pointer, and for a frame in another process, until it gets there. */
static tw_status reach(tw_op *op, const tw_aim *aim)
{
    tw_status rc = TW_OK;
    bool arrived = false;
    for (int i = 0; !rc && !arrived && i < ROUTING_TRIES; i++) {
        cJSON *answer = NULL;
        rc = move_to(op, aim->world, aim->x, aim->y, false);
        if (!rc && is_out_of_process(aim->world))
            rc = tw_world_run(op, aim->world, "pointerArrived", tw_json("[]"), &answer);
        arrived = !cJSON_IsFalse(answer);
        cJSON_Delete(answer);
    }
    if (!rc && !arrived)
        return tw_op_fail(op, TW_EFAILED, "the pointer does not reach that element's frame");
    return rc;
}

static tw_status click_point(tw_op *op, tw_world *world, double x, double y)
{
    tw_input input = {.tab = world->tab};
    tw_input_mouse(&input, "mouseMoved", x, y, false);
    tw_input_mouse(&input, "mousePressed", x, y, true);
    tw_input_mouse(&input, "mouseReleased", x, y, false);
    return tw_input_flush(op, world->page, &input);
}

static tw_status press_aimed(tw_op *op, const tw_aim *aim, bool *missed)
{
    *missed = false;
    tw_status rc = is_out_of_process(aim->world) ? reach(op, aim) : TW_OK;
    if (rc || (rc = click_point(op, aim->world, aim->x, aim->y)) || aim->world->page->last_end)
        return rc;
    /* A page that cannot be asked has taken the press: a swallowed one sets nothing going. */
    return tw_world_confirm(op, aim->world, "pressMissed", tw_json("[]"), missed);
}

/* With `native`, an element that would open a window of the browser's is named there, not pressed.
 */
static tw_status press(tw_op *op, tw_page *page, int index, tw_watch *watch, char *native)
{
    tw_status rc = TW_OK;
    bool missed = true;
    for (int i = 0; !rc && missed && i < PRESS_TRIES; i++) {
        tw_aim aim;
        if ((rc = tw_page_aim(op, page, index, (tw_aim_options){.guard = true, .steady = i}, &aim)))
            break;
        *watch = tw_watch_world(aim.world);
        if (native && (*native = *tw_json_string(aim.answer, "native", ""))) {
            missed = false;
            rc = tw_world_run(op, aim.world, "pressMissed", tw_json("[]"), NULL);
        } else {
            rc = press_aimed(op, &aim, &missed);
        }
        cJSON_Delete(aim.answer);
    }
    if (!rc && missed)
        return tw_element_fail(op, page, index,
                               "moves away or gets covered when the pointer comes near");
    return rc;
}

tw_status tw_page_press(tw_op *op, tw_page *page, int index, tw_watch *watch)
{
    return press(op, page, index, watch, NULL);
}

tw_status tw_page_press_twice(tw_op *op, tw_page *page, int index, tw_watch *watch)
{
    tw_aim aim;
    tw_status rc = tw_page_aim(op, page, index, (tw_aim_options){.guard = true}, &aim);
    if (rc)
        return rc;
    cJSON_Delete(aim.answer);
    bool missed = false;
    *watch = tw_watch_world(aim.world);
    if ((rc = press_aimed(op, &aim, &missed)) || page->last_end)
        return rc;
    if (missed)
        return tw_element_fail(op, page, index, "moves away when the pointer comes near");
    tw_input input = {.tab = aim.world->tab};
    for (int down = 1; down >= 0; down--)
        tw_input_add(&input, "Input.dispatchMouseEvent",
                     tw_json("{type:%s, x:%f, y:%f, button:'left', buttons:%d, clickCount:2}",
                             down ? "mousePressed" : "mouseReleased", aim.x, aim.y, down));
    return tw_input_flush(op, page, &input);
}

void tw_world_intercept_choosers(tw_world *world, bool on)
{
    tw_tab_post(world->tab, world->session, "Page.setInterceptFileChooserDialog",
                tw_json("{enabled:%b}", on));
}

tw_status tw_page_click(tw_op *op, tw_page *page, int index, tw_buf *note)
{
    tw_world *world = NULL;
    tw_status rc = tw_page_world_of(op, page, index, &world);
    if (rc)
        return rc;
    tw_watch watch;
    char native = '\0';
    uint64_t choosers = tw_page_events_count(page, &page->events.choosers);
    tw_world_intercept_choosers(world, true);
    rc = press(op, page, index, &watch, &native);
    if (!rc && !native)
        rc = tw_watch_settle(op, &watch, note);
    tw_world_intercept_choosers(world, false);
    if (!rc && native == 's') {
        tw_note(note, "Choose one of its options with select_dropdown.\n");
        rc = tw_page_list_options(op, page, index, note);
    } else if (!rc && (native || choosers != tw_page_events_count(page, &page->events.choosers))) {
        tw_note(note, "It asks for a file: give it one with upload_file.");
    }
    return rc ? rc : tw_buf_check(op, note);
}

tw_status tw_page_click_at(tw_op *op, tw_page *page, int x, int y, tw_buf *note)
{
    tw_world *top = NULL;
    cJSON *inside = NULL;
    double page_x = x * page->scale_x;
    double page_y = y * page->scale_y;
    tw_status rc = tw_page_main_world(op, page, &top);
    if (!rc)
        rc = tw_world_run(op, top, "isOnScreen", tw_json("[%f, %f]", page_x, page_y), &inside);
    if (!rc && !cJSON_IsTrue(inside))
        rc = tw_op_fail(op, TW_EFAILED, "the point (%d, %d) is outside the viewport", x, y);
    cJSON_Delete(inside);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_world(top);
    rc = click_point(op, top, page_x, page_y);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}

tw_status tw_page_hover(tw_op *op, tw_page *page, int index, tw_buf *note)
{
    tw_aim aim;
    tw_status rc = tw_page_aim(op, page, index, (tw_aim_options){.disabled_ok = true}, &aim);
    if (rc)
        return rc;
    cJSON_Delete(aim.answer);
    tw_watch watch = tw_watch_world(aim.world);
    rc = reach(op, &aim);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}

static tw_status locate(tw_op *op, tw_page *page, int index, tw_aim_options options, tw_aim *aim)
{
    tw_status rc = tw_page_aim(op, page, index, options, aim);
    cJSON_Delete(aim->answer);
    aim->answer = NULL;
    return rc;
}

/* One move a frame, since libraries measure and reorder on each, and look again when at rest. */
static tw_status carry(tw_op *op, const tw_aim *from, const tw_aim *to)
{
    tw_status rc = TW_OK;
    for (int step = 1; !rc && step <= DRAG_STEPS + 2; step++) {
        double share = step < DRAG_STEPS ? (double)step / DRAG_STEPS : 1;
        double nudge = step == DRAG_STEPS + 1 ? 0.25 : 0;
        rc = move_to(op, from->world, from->x + (to->x - from->x) * share + nudge,
                     from->y + (to->y - from->y) * share, true);
        if (!rc)
            rc = tw_world_run(op, from->world, "nextFrame", tw_json("[]"), NULL);
    }
    return rc;
}

static tw_status set_button(tw_op *op, const tw_aim *at, bool down)
{
    tw_input input = {.tab = at->world->tab};
    tw_input_mouse(&input, down ? "mousePressed" : "mouseReleased", at->x, at->y, down);
    return tw_input_flush(op, at->world->page, &input);
}

/* With the button down. The goal is sought now, since it may have to be scrolled into view. */
static tw_status drag_to(tw_op *op, const tw_aim *from, int to_index, tw_aim *to)
{
    tw_aim_options options = {.disabled_ok = true, .covered_ok = true};
    tw_status rc = TW_OK;
    for (int step = 1; !rc && step <= 2; step++)
        rc = move_to(op, from->world, from->x + step * DRAG_START_PX, from->y + step, true);
    if (!rc)
        rc = locate(op, from->world->page, to_index, options, to);
    return rc ? rc : carry(op, from, to);
}

tw_status tw_page_drag(tw_op *op, tw_page *page, int index, int to_index, tw_buf *note)
{
    tw_aim from;
    tw_aim to;
    tw_status rc = locate(op, page, to_index, (tw_aim_options){.disabled_ok = true}, &to);
    if (rc || (rc = locate(op, page, index, (tw_aim_options){0}, &from)) || (rc = reach(op, &from)))
        return rc;
    tw_watch watch = tw_watch_world(from.world);
    if ((rc = tw_element_run(op, from.world, index, "watchDrag", tw_json("[%d]", index), NULL)) ||
        (rc = set_button(op, &from, true)))
        return rc;
    if ((rc = drag_to(op, &from, to_index, &to))) {
        tw_tab_post(from.world->tab, NULL, "Input.cancelDragging", tw_json("{}"));
        tw_tab_post(from.world->tab, NULL, "Input.dispatchMouseEvent",
                    tw_json("{type:'mouseReleased', button:'left', x:-1, y:-1}"));
        return rc;
    }
    bool refused = false;
    if (!(rc = set_button(op, &to, false)) && !(rc = tw_watch_settle(op, &watch, note)))
        rc = tw_world_confirm(op, from.world, "dropRefused", tw_json("[false]"), &refused);
    return !rc && refused ? tw_element_fail(op, page, to_index, "did not accept the drop") : rc;
}
