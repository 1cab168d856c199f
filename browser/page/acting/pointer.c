/* Clicking and hovering. */
#include <string.h>

#include "browser/page/internal.h"

enum { PRESS_TRIES = 3, ROUTING_TRIES = 8, FOLLOW_MS = 5000 };

tw_status tw_pointer_move(tw_op *op, tw_world *world, double x, double y, bool held)
{
    tw_input input = {.tab = world->tab};
    tw_input_mouse(&input, "mouseMoved", x, y, held);
    return tw_input_flush(op, world->page, &input);
}

static bool is_out_of_process(const tw_world *world)
{
    return strcmp(world->session, tw_tab_get_state(world->tab).session) != 0;
}

tw_status tw_pointer_reach(tw_op *op, const tw_aim *aim)
{
    tw_status rc = TW_OK;
    bool arrived = false;
    for (int i = 0; !rc && !arrived && i < ROUTING_TRIES; i++) {
        cJSON *answer = NULL;
        rc = tw_pointer_move(op, aim->world, aim->x, aim->y, false);
        if (!rc && is_out_of_process(aim->world))
            rc = tw_world_run(op, aim->world, "pointerArrived", tw_json("[]"), &answer);
        arrived = !cJSON_IsFalse(answer);
        cJSON_Delete(answer);
    }
    if (!rc && !arrived)
        return tw_op_fail(op, TW_EFAILED, "the pointer does not reach that element's frame");
    return rc;
}

typedef struct {
    const char *button;
    int count, modifiers;
} stroke;

static void add_button(tw_input *input, const tw_aim *aim, stroke how, int number, bool down)
{
    int held = tw_str_equal(how.button, "right") ? 2 : tw_str_equal(how.button, "middle") ? 4 : 1;
    tw_input_add(
        input, "Input.dispatchMouseEvent",
        tw_json(
            "{type:%s, x:%f, y:%f, button:%s, buttons:%d, clickCount:%d, modifiers:%d, force:%f}",
            down ? "mousePressed" : "mouseReleased", aim->x, aim->y, how.button, down ? held : 0,
            number, how.modifiers, down ? 0.5 : 0.0));
}

/* Sends what is queued, and gives the page a frame to change the field that the press has left. */
static tw_status let_field_go(tw_op *op, const tw_aim *aim, tw_input *input)
{
    bool ignored;
    tw_status rc = tw_input_flush(op, aim->world->page, input);
    return rc ? rc : tw_world_confirm(op, aim->world, "nextFrame", tw_json("[]"), &ignored);
}

/* With `guarded`, *missed tells whether the page's guard swallowed the first click. */
static tw_status click_point(tw_op *op, const tw_aim *aim, stroke how, bool guarded, bool *missed)
{
    tw_page *page = aim->world->page;
    tw_input input = {.tab = aim->world->tab};
    tw_status rc = is_out_of_process(aim->world) ? tw_pointer_reach(op, aim) : TW_OK;
    *missed = false;
    if (rc)
        return rc;
    tw_input_modifiers(&input, how.modifiers, true);
    tw_input_mouse(&input, "mouseMoved", aim->x, aim->y, false);
    for (int number = 1; !rc && !*missed && number <= how.count; number++) {
        add_button(&input, aim, how, number, true);
        if (number == 1 && tw_json_bool(aim->answer, "leavesField", false))
            rc = let_field_go(op, aim, &input);
        add_button(&input, aim, how, number, false);
        tw_status sent = tw_input_flush(op, page, &input);
        if ((rc = rc ? rc : sent) || page->last_end)
            break;
        /* A page that cannot be asked has taken the press: a swallowed one sets nothing going. */
        if (guarded && number == 1)
            rc = tw_world_confirm(op, aim->world, "pressMissed", tw_json("[]"), missed);
        if (tw_effect_is_held_back(page))
            break;
    }
    tw_input_modifiers(&input, how.modifiers, false);
    tw_status released = how.modifiers ? tw_input_flush(op, page, &input) : TW_OK;
    return rc ? rc : released;
}

/* With `native`, an element that would open a window of the browser's is named there, not pressed.
 */
static tw_status press(tw_op *op, tw_page *page, tw_spot spot, stroke how, tw_watch *watch,
                       char *native)
{
    tw_aim_options options = {.guard = true, .at = spot.at};
    options.clicks = native && how.count == 1 && !how.modifiers && tw_str_equal(how.button, "left");
    tw_status rc = TW_OK;
    bool missed = true;
    for (int i = 0; !rc && missed && i < PRESS_TRIES; i++, options.steady = true) {
        tw_aim aim;
        if ((rc = tw_page_aim(op, page, spot.index, options, &aim)))
            break;
        *watch = tw_watch_world(aim.world);
        if (native && (*native = *tw_json_string(aim.answer, "native", ""))) {
            missed = false;
            rc = tw_world_run(op, aim.world, "pressMissed", tw_json("[]"), NULL);
        } else {
            rc = click_point(op, &aim, how, true, &missed);
        }
        cJSON_Delete(aim.answer);
    }
    if (!rc && missed)
        return tw_element_fail(op, page, spot.index,
                               "moves away or gets covered when the pointer comes near");
    return rc;
}

tw_status tw_page_press(tw_op *op, tw_page *page, int index, int count, tw_watch *watch)
{
    return press(op, page, (tw_spot){index}, (stroke){"left", count}, watch, NULL);
}

void tw_world_intercept_choosers(tw_world *world, bool on)
{
    tw_tab_post(world->tab, world->session, "Page.setInterceptFileChooserDialog",
                tw_json("{enabled:%b}", on));
}

tw_status tw_page_find_spot(tw_op *op, tw_page *page, tw_spot spot, tw_aim_options options,
                            tw_aim *out)
{
    if (spot.index) {
        options.at = spot.at;
        tw_status rc = tw_page_aim(op, page, spot.index, options, out);
        cJSON_Delete(out->answer);
        out->answer = NULL;
        return rc;
    }
    cJSON *inside = NULL;
    *out = (tw_aim){.x = spot.x * page->scale_x, .y = spot.y * page->scale_y};
    tw_status rc = tw_page_main_world(op, page, &out->world);
    if (!rc)
        rc = tw_world_run(op, out->world, "isOnScreen", tw_json("[%f, %f]", out->x, out->y),
                          &inside);
    if (!rc && !cJSON_IsTrue(inside))
        rc = tw_op_fail(op, TW_EFAILED, "the point (%d, %d) is outside the viewport", spot.x,
                        spot.y);
    cJSON_Delete(inside);
    return rc;
}

static tw_status read_stroke(tw_op *op, tw_clicking how, stroke *out)
{
    const cJSON *name;
    *out = (stroke){how.button ? how.button : "left", how.count ? how.count : 1};
    cJSON_ArrayForEach(name, how.modifiers) {
        if (!tw_modifier_named(name->valuestring))
            return tw_op_fail(op, TW_EFAILED,
                              "the keys that can be held are Shift, Control, Alt and Meta");
        out->modifiers |= tw_modifier_named(name->valuestring);
    }
    return TW_OK;
}

tw_status tw_page_click(tw_op *op, tw_page *page, tw_spot spot, tw_clicking how, tw_buf *note)
{
    tw_aim aim = {0};
    stroke chosen;
    tw_status rc = read_stroke(op, how, &chosen);
    if (!rc)
        rc = spot.index ? tw_page_world_of(op, page, spot.index, &aim.world)
                        : tw_page_find_spot(op, page, spot, (tw_aim_options){0}, &aim);
    if (rc)
        return rc;
    if (tw_tab_is_on_mac(aim.world->tab)) /* where Control would open the context menu */
        chosen.modifiers = tw_meta_for_control(chosen.modifiers);
    tw_watch watch = tw_watch_world(aim.world);
    char native = '\0';
    uint64_t choosers = tw_page_events_count(page, &page->events.choosers);
    tw_world_intercept_choosers(aim.world, true);
    rc = spot.index ? press(op, page, spot, chosen, &watch, &native)
                    : click_point(op, &aim, chosen, false, &(bool){false});
    if (!rc && !native)
        rc = tw_watch_settle(op, &watch, note);
    tw_world_intercept_choosers(aim.world, false);
    if (!rc && native == 's') {
        tw_note(note, "Choose one of its options with select_dropdown.\n");
        rc = tw_page_list_options(op, page, spot.index, note);
    } else if (!rc && (native || choosers != tw_page_events_count(page, &page->events.choosers))) {
        tw_note(note, "It asks for a file: give it one with upload_file.");
    }
    return rc ? rc : tw_buf_check(op, note);
}

/* Keeps the pointer on an element that moves by itself, until it rests. */
static tw_status follow(tw_op *op, const tw_aim *aim, int index, tw_buf *note)
{
    tw_status rc = TW_OK;
    int64_t start = tw_now_ms();
    int moves = 0;
    for (bool moving = true; moving && !rc && tw_now_ms() - start < FOLLOW_MS; moves += moving) {
        cJSON *point = NULL;
        rc = tw_world_run(op, aim->world, "followedPoint", tw_json("[%d]", index), &point);
        moving = cJSON_IsObject(point);
        if (moving)
            rc = tw_pointer_move(op, aim->world, tw_json_number(point, "x", 0),
                                 tw_json_number(point, "y", 0), false);
        cJSON_Delete(point);
    }
    if (moves)
        tw_note(note, "It moves, and the mouse followed it for %.1f s.",
                (double)(tw_now_ms() - start) / 1000);
    return rc == TW_EFAILED ? TW_OK
                            : rc; /* the page has gone or is blocked, which settling tells */
}

tw_status tw_page_hover(tw_op *op, tw_page *page, tw_spot spot, tw_buf *note)
{
    tw_aim aim;
    tw_aim_options options = {.disabled_ok = true, .at = spot.at};
    tw_status rc = spot.index ? tw_page_aim(op, page, spot.index, options, &aim)
                              : tw_page_find_spot(op, page, spot, options, &aim);
    if (rc)
        return rc;
    bool follows = tw_json_bool(aim.answer, "moving", false) && !spot.at && !aim.world->parent;
    cJSON_Delete(aim.answer);
    aim.answer = NULL;
    tw_watch watch = tw_watch_world(aim.world);
    rc = tw_pointer_reach(op, &aim);
    if (!rc && follows)
        rc = follow(op, &aim, spot.index, note);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}
