/* The element guard, and the way from an element to a point of the top frame. */
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "browser/page/internal.h"

/* Where it is, then scrolled to the middle, the end and the start; in a frame, other points too. */
enum { ATTEMPTS = 4, FRAME_ATTEMPTS = 7, MAX_FRAME_DEPTH = 20, MAX_NAME = 200 };

tw_status tw_element_fail(tw_op *op, const tw_page *page, int index, const char *reason)
{
    tw_buf safe = {0};
    tw_page_quote(page, reason, MAX_NAME, &safe);
    tw_status rc = safe.failed
                       ? tw_op_nomem(op)
                       : tw_op_fail(op, TW_EFAILED, "element %d %s", index, tw_buf_text(&safe));
    tw_buf_clear(&safe);
    return rc;
}

tw_status tw_element_run(tw_op *op, tw_world *world, int index, const char *function, cJSON *args,
                         cJSON **result)
{
    tw_status rc = tw_world_run(op, world, function, args, result);
    if (rc != TW_EFAILED || world->page->last_end != TW_END_NONE)
        return rc;
    char reason[TW_MESSAGE_SIZE];
    memcpy(reason, op->message, sizeof reason);
    return tw_op_fail(op, rc, "element %d %s", index, reason);
}

tw_status tw_element_check_kept(tw_op *op, tw_world *world, int index)
{
    bool undone = false;
    tw_status rc = tw_world_confirm(op, world, "valueWasUndone", tw_json("[]"), &undone);
    return rc || !undone ? rc
                         : tw_element_fail(op, world->page, index,
                                           "refused that value: the page changed it back");
}

static void move_box(cJSON *box, const cJSON *place)
{
    tw_placed_world top = {.scale_x = 1, .scale_y = 1};
    tw_placed_world frame = tw_place_within(&top, place);
    const struct {
        const char *key;
        double offset, scale;
    } sides[] = {{"x", frame.box.x, frame.scale_x},
                 {"y", frame.box.y, frame.scale_y},
                 {"width", 0, frame.scale_x},
                 {"height", 0, frame.scale_y}};
    for (size_t i = 0; i < TW_COUNT(sides); i++) {
        cJSON *side = tw_json_get(box, sides[i].key);
        if (side)
            cJSON_SetNumberValue(side, sides[i].offset + sides[i].scale * side->valuedouble);
    }
}

/* Carries an answer's point and box up to the top frame. A frame that is covered there sets the
 * answer's `problem`. */
static tw_status lift(tw_op *op, tw_world *world, cJSON *answer)
{
    tw_status rc = TW_OK;
    for (; !rc && world->parent; world = world->parent) {
        cJSON *lifted = NULL;
        rc = tw_world_run(op, world->parent, "liftPoint",
                          tw_json("[%s, {x:%f, y:%f}]", world->frame_id,
                                  tw_json_number(answer, "x", 0), tw_json_number(answer, "y", 0)),
                          &lifted);
        if (!rc) {
            move_box(tw_json_at(answer, "target.box"), tw_json_get(lifted, "place"));
            rc = tw_json_merge(op, answer, lifted);
        }
    }
    return rc;
}

tw_status tw_page_aim(tw_op *op, tw_page *page, int index, tw_aim_options options, tw_aim *out)
{
    *out = (tw_aim){0};
    cJSON *answer = NULL;
    tw_status rc = tw_page_world_of(op, page, index, &out->world);
    int attempts = !rc && out->world->parent ? FRAME_ATTEMPTS : ATTEMPTS;
    for (int attempt = 0; !rc && attempt < attempts; attempt++) {
        cJSON_Delete(answer);
        rc = tw_element_run(op, out->world, index, "aimAt",
                            tw_json("[%d, {attempt:%d, guard:%b, steady:%b, disabledOk:%b, "
                                    "coveredOk:%b, clicks:%b, at:%j}]",
                                    index, attempt, options.guard, options.steady,
                                    options.disabled_ok, options.covered_ok, options.clicks,
                                    options.at),
                            &answer);
        if (!rc && tw_json_get(answer, "x"))
            rc = lift(op, out->world, answer);
        /* It shows only while the pointer is over something else. */
        if (!rc && tw_json_bool(answer, "reveals", false))
            rc = tw_pointer_move(op, out->world, tw_json_number(answer, "x", 0),
                                 tw_json_number(answer, "y", 0), false);
        if (!rc && !tw_json_get(answer, "problem")) {
            out->x = tw_json_number(answer, "x", 0);
            out->y = tw_json_number(answer, "y", 0);
            out->answer = answer;
            return TW_OK;
        }
    }
    if (!rc && options.guard)
        rc = tw_world_run(op, out->world, "pressMissed", tw_json("[]"), NULL);
    if (!rc)
        rc = tw_element_fail(op, page, index, tw_json_string(answer, "problem", ""));
    cJSON_Delete(answer);
    return rc;
}

/* Takes the target out of a script's answer. Its texts are masked and cut, and its origin is not.
 */
static tw_status take_target(tw_op *op, const tw_world *world, cJSON *answer, cJSON **out)
{
    static const char *const texts[] = {"tag",     "role", "name",   "label",
                                        "caption", "row",  "submit", "frame"};
    cJSON *target = cJSON_DetachItemFromObjectCaseSensitive(answer, "target");
    if (!target)
        return TW_OK;
    tw_status rc = tw_json_merge(
        op, target, tw_json("{frame:%s, origin:%j}", world->name, tw_json_get(answer, "origin")));
    for (size_t i = 0; i < TW_COUNT(texts) && !rc; i++) {
        const char *text = tw_json_string(target, texts[i], NULL);
        if (!text)
            continue;
        tw_buf masked = {0};
        tw_buf cut = {0};
        tw_page_mask_text(world->page, text, &masked);
        tw_utf8_shorten(&cut, tw_buf_text(&masked), MAX_NAME);
        rc = masked.failed || cut.failed
                 ? tw_op_nomem(op)
                 : tw_json_set(op, target, texts[i], tw_json("%s", tw_buf_text(&cut)));
        tw_buf_clear(&masked);
        tw_buf_clear(&cut);
    }
    if (!rc && out)
        *out = target;
    else
        cJSON_Delete(target);
    return rc;
}

tw_status tw_page_check(tw_op *op, tw_page *page, int index, bool pointer, cJSON **target)
{
    tw_aim aim = {0};
    tw_status rc;
    if (target)
        *target = NULL;
    if (pointer && (rc = tw_page_await_scripts(op, page)))
        return rc;
    if (pointer)
        rc = tw_page_aim(op, page, index, (tw_aim_options){0}, &aim);
    else if (!(rc = tw_page_world_of(op, page, index, &aim.world)) &&
             !(rc = tw_element_run(op, aim.world, index, "checkTarget", tw_json("[%d]", index),
                                   &aim.answer)))
        rc = lift(op, aim.world, aim.answer);
    if (!rc)
        rc = take_target(op, aim.world, aim.answer, target);
    cJSON_Delete(aim.answer);
    return rc;
}

/* Asks the top frame, then each frame that an answer points into. */
static tw_status find_target(tw_op *op, tw_page *page, const char *function, double x, double y,
                             cJSON **target)
{
    *target = NULL;
    tw_world *world = NULL;
    cJSON *answer = NULL;
    tw_status rc = tw_page_main_world(op, page, &world);
    for (int depth = 0; !rc && depth < MAX_FRAME_DEPTH; depth++) {
        cJSON_Delete(answer);
        rc = tw_world_run(op, world, function, tw_json("[%f, %f]", x, y), &answer);
        if (!rc && tw_json_int(answer, "unexamined", 0)) {
            bool found_roots = false;
            rc = tw_world_discover(op, world, &found_roots, NULL);
            continue;
        }
        const char *frame = tw_json_string(answer, "frame", NULL);
        if (rc || !frame)
            break;
        x = tw_json_number(answer, "x", 0);
        y = tw_json_number(answer, "y", 0);
        tw_world *parent = world;
        rc = tw_world_child(op, parent, frame, &world);
    }
    if (!rc && tw_json_get(answer, "target") && !(rc = lift(op, world, answer)))
        rc = take_target(op, world, answer, target);
    cJSON_Delete(answer);
    return rc;
}

tw_status tw_page_target_at(tw_op *op, tw_page *page, int x, int y, cJSON **target)
{
    return find_target(op, page, "targetAt", x * page->scale_x, y * page->scale_y, target);
}

tw_status tw_page_focused_target(tw_op *op, tw_page *page, cJSON **target)
{
    return find_target(op, page, "focusedTarget", 0, 0, target);
}

static double middle_of(const cJSON *target, const char *start, const char *size)
{
    const cJSON *box = tw_json_get(target, "box");
    return tw_json_number(box, start, 0) + tw_json_number(box, size, 0) / 2;
}

tw_status tw_page_target_beside(tw_op *op, tw_page *page, const cJSON *other, int by_x, int by_y,
                                cJSON **target)
{
    return find_target(op, page, "targetAt", middle_of(other, "x", "width") + by_x,
                       middle_of(other, "y", "height") + by_y, target);
}

static double share_of(const cJSON *target, const char *start, const char *size, double pixel)
{
    const cJSON *box = tw_json_get(target, "box");
    double whole = tw_json_number(box, size, 0);
    return whole > 0
               ? (double)(int64_t)(1e4 * (pixel + 0.5 - tw_json_number(box, start, 0)) / whole) /
                     1e4
               : 0.5;
}

cJSON *tw_page_place_within(const tw_page *page, const cJSON *target, int x, int y)
{
    return tw_json("[%f, %f]", share_of(target, "x", "width", x * page->scale_x),
                   share_of(target, "y", "height", y * page->scale_y));
}
