/* What the mouse does: clicking, hovering, dragging, scrolling and choosing. */
#include <stdlib.h>

#include "base/text/str.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

static int index_of(const cJSON *args)
{
    return tw_json_int(args, "index", 0);
}

static TW_HANDLER(dropdown_options)
{
    tw_buf_puts(&outcome->text, "Listed the options of ");
    tw_say_target(outcome, args);
    return tw_page_list_options(op, session->page, index_of(args), &outcome->content);
}

static TW_HANDLER(select_dropdown)
{
    const char *text = tw_json_string(args, "text", "");
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Chose ");
    tw_say_quoted(&outcome->text, text);
    tw_buf_puts(&outcome->text, " in ");
    tw_say_target(outcome, args);
    return tw_say_note(outcome, &note,
                       tw_page_select(op, session->page, index_of(args), text, &note));
}

static tw_status check_spot(tw_op *op, const char *name, const cJSON *args)
{
    if (tw_json_get(args, "index") ||
        (tw_json_get(args, "coordinate_x") && tw_json_get(args, "coordinate_y")))
        return TW_OK;
    if (tw_json_get(args, "coordinate_x") || tw_json_get(args, "coordinate_y"))
        return tw_op_fail(op, TW_EFAILED, "%s needs both coordinate_x and coordinate_y", name);
    return tw_op_fail(op, TW_EFAILED, "%s.index is missing", name);
}

static tw_status check_click(tw_op *op, const cJSON *args)
{
    return check_spot(op, "click", args);
}

static tw_status check_hover(tw_op *op, const cJSON *args)
{
    return check_spot(op, "hover", args);
}

/* Also appends it to the outcome's text. */
static tw_spot say_spot(const cJSON *args, tw_outcome *outcome)
{
    tw_spot spot = {index_of(args), tw_json_get(args, "at"), tw_json_int(args, "coordinate_x", 0),
                    tw_json_int(args, "coordinate_y", 0)};
    tw_say_target(outcome, args);
    if (!spot.index)
        tw_buf_printf(&outcome->text, " at %d, %d", spot.x, spot.y);
    return spot;
}

static TW_HANDLER(click)
{
    static const char *const verbs[] = {"Clicked ", "Clicked ", "Double-clicked ",
                                        "Triple-clicked "};
    tw_clicking how = {tw_json_string(args, "button", NULL), tw_json_int(args, "count", 0),
                       tw_json_get(args, "modifiers")};
    tw_buf note = {0};
    /* A native select opens outside the page, where the model could not see it. */
    if (index_of(args) && tw_json_is(outcome->target, "tag", "select"))
        return dropdown_options(op, session, args, NULL, outcome);
    tw_buf_puts(&outcome->text, verbs[how.count]);
    tw_spot spot = say_spot(args, outcome);
    if (how.button && !tw_str_equal(how.button, "left"))
        tw_buf_printf(&outcome->text, " with the %s button", how.button);
    return tw_say_note(outcome, &note, tw_page_click(op, session->page, spot, how, &note));
}

static TW_HANDLER(hover)
{
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Moved the mouse over ");
    tw_spot spot = say_spot(args, outcome);
    return tw_say_note(outcome, &note, tw_page_hover(op, session->page, spot, &note));
}

static tw_dragging dragging_of(const cJSON *args)
{
    return (tw_dragging){index_of(args),
                         tw_json_int(args, "to_index", 0),
                         tw_json_int(args, "by_x", 0),
                         tw_json_int(args, "by_y", 0),
                         tw_json_get(args, "path"),
                         tw_json_get(args, "through"),
                         (int)(1000 * tw_json_number(args, "hold", 0))};
}

static tw_status check_drag(tw_op *op, const cJSON *args)
{
    tw_dragging drag = dragging_of(args);
    int goals = !!drag.to_index + (drag.by_x || drag.by_y) + !!drag.path + !!drag.through;
    if (!drag.index == !drag.path)
        return tw_op_fail(op, TW_EFAILED, "%s",
                          drag.path ? "a drag along a path takes no index"
                                    : "drag.index is missing");
    return goals == 1 || (!goals && drag.hold_ms)
               ? TW_OK
               : tw_op_fail(op, TW_EFAILED, "drag needs one goal: to_index, or by_x and by_y");
}

static void say_goal(tw_op *op, tw_session *session, int index, tw_buf *out)
{
    cJSON *target = NULL, *args = tw_json("{index:%d}", index);
    /* If it is gone, the drag says so. */
    (void)tw_page_check(op, session->page, index, false, &target);
    tw_outcome goal = {.target = target};
    tw_say_target(&goal, args);
    tw_buf_printf(out, " to %s", tw_buf_text(&goal.text));
    cJSON_Delete(args);
    cJSON_Delete(target);
    tw_buf_clear(&goal.text);
}

static TW_HANDLER(drag)
{
    tw_dragging how = dragging_of(args);
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Dragged ");
    tw_say_target(outcome, args);
    if (how.to_index)
        say_goal(op, session, how.to_index, &outcome->text);
    else if (how.path || how.through)
        tw_buf_puts(&outcome->text, " along the path");
    else
        tw_buf_printf(&outcome->text, " by %d, %d", how.by_x, how.by_y);
    return tw_say_note(outcome, &note, tw_page_drag(op, session->page, &how, &note));
}

static TW_HANDLER(scroll)
{
    const char *way =
        tw_json_string(args, "direction", tw_json_bool(args, "down", true) ? "down" : "up");
    bool sideways = tw_str_equal(way, "left") || tw_str_equal(way, "right");
    double pages = tw_json_number(args, "pages", 1) *
                   (tw_str_equal(way, "up") || tw_str_equal(way, "left") ? -1 : 1);
    tw_buf note = {0};
    tw_status rc = tw_page_scroll(op, session->page, index_of(args), pages, sideways, &note);
    /* The page's note says how far it really went. */
    if (!note.size)
        tw_buf_printf(&outcome->text, "Scrolled %s", way);
    return tw_say_note(outcome, &note, rc);
}

static TW_HANDLER(select_text)
{
    const char *text = tw_json_string(args, "text", "");
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Selected ");
    tw_say_quoted(&outcome->text, text);
    return tw_say_note(outcome, &note,
                       tw_page_select_text(op, session->page, index_of(args), text, &note));
}

static TW_HANDLER(find_text)
{
    const char *text = tw_json_string(args, "text", "");
    tw_buf note = {0};
    if (tw_str_blank(text))
        return tw_op_fail(op, TW_EFAILED, "the text is empty");
    tw_buf_puts(&outcome->text, "Scrolled to ");
    tw_say_quoted(&outcome->text, text);
    return tw_say_note(outcome, &note, tw_page_scroll_to_text(op, session->page, text, &note));
}

static tw_status check_upload(tw_op *op, const cJSON *args)
{
    if (!tw_json_get(args, "index"))
        return tw_op_fail(op, TW_EFAILED, "upload_file.index is missing");
    return tw_json_get(args, "path") || tw_json_at(args, "paths.0")
               ? TW_OK
               : tw_op_fail(op, TW_EFAILED, "upload_file.path is missing");
}

static tw_status add_upload(tw_op *op, tw_session *session, const char *name, cJSON *paths,
                            tw_outcome *outcome)
{
    char *path;
    tw_status rc = tw_workspace_resolve(op, session, name, TW_ACCESS_READ, &path);
    if (!rc && !tw_json_contains(paths, path)) {
        tw_buf_printf(&outcome->text, "%s%s", paths->child ? ", " : "Gave ", name);
        rc = tw_json_push(op, paths, tw_json("%s", path));
    }
    free(path);
    return rc;
}

static TW_HANDLER(upload_file)
{
    const char *first = tw_json_string(args, "path", NULL);
    const cJSON *name;
    cJSON *paths = tw_json("[]");
    tw_buf note = {0};
    outcome->guard = "files";
    tw_status rc = !paths  ? tw_op_nomem(op)
                   : first ? add_upload(op, session, first, paths, outcome)
                           : TW_OK;
    cJSON_ArrayForEach(name, tw_json_get(args, "paths"))
        rc = rc ? rc : add_upload(op, session, name->valuestring, paths, outcome);
    if (!rc)
        rc = tw_page_upload(op, session->page, index_of(args), paths, &note);
    cJSON_Delete(paths);
    tw_buf_puts(&outcome->text, " to ");
    tw_say_target(outcome, args);
    return tw_say_note(outcome, &note, rc);
}

static TW_HANDLER(dialog)
{
    bool accept = tw_json_bool(args, "accept", false);
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, accept ? "Accepted the dialog" : "Dismissed the dialog");
    return tw_say_note(outcome, &note,
                       tw_page_answer_dialog(op, session->page, accept,
                                             tw_json_string(args, "text", NULL), &note));
}

#define SPOT_PARAMS                                                                                \
    {.name = "coordinate_x",                                                                       \
     .type = TW_PARAM_INTEGER,                                                                     \
     .max = INT16_MAX,                                                                             \
     .role = TW_ROLE_X,                                                                            \
     .description = "With coordinate_y, a pixel of the screenshot, where there is no index"},      \
        {.name = "coordinate_y", .type = TW_PARAM_INTEGER, .max = INT16_MAX, .role = TW_ROLE_Y},   \
    {                                                                                              \
        .name = "at", .type = TW_PARAM_POINT, .rare = true, .role = TW_ROLE_PLACE,                 \
        .description = "A place in the element, as shares of its width and height"                 \
    }
#define OFFSET_PARAM(its_name)                                                                     \
    {                                                                                              \
        .name = (its_name), .type = TW_PARAM_INTEGER, .min = INT16_MIN, .max = INT16_MAX,          \
        .role = TW_ROLE_OFFSET                                                                     \
    }
#define CONTAINER_PARAM                                                                            \
    {                                                                                              \
        .name = "index", .role = TW_ROLE_CONTAINER, .type = TW_PARAM_INTEGER, .max = INT32_MAX     \
    }

const tw_action tw_actions_elements[] = {
    {
        .name = "click",
        .description = "Click an element.",
        .parameters =
            TW_PARAMS(TW_INDEX_PARAM, SPOT_PARAMS,
                      {.name = "button", .rare = true, .choices = "left|right|middle"},
                      {.name = "count", .rare = true, .type = TW_PARAM_INTEGER, .min = 1, .max = 3},
                      {.name = "modifiers",
                       .rare = true,
                       .type = TW_PARAM_STRINGS,
                       .description = "Keys to hold, such as Shift"}),
        .target = TW_TARGET_USABLE,
        .check = check_click,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_CLICK,
                   .presses = true,
                   .playwright =
                       TW_PLAYWRIGHT({"await press($index, $*);", "*"}, {"await $index.click();"})},
        .handler = click,
    },
    {
        .name = "hover",
        .rare = true,
        .description = "Rest the mouse on it.",
        .parameters = TW_PARAMS(TW_INDEX_PARAM, SPOT_PARAMS),
        .target = TW_TARGET_PRESENT,
        .check = check_hover,
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright = TW_PLAYWRIGHT({"await carry($index, { through: [$at] });", "at"},
                                               {"await $index.hover();"})},
        .handler = hover,
    },
    {
        .name = "drag",
        .rare = true,
        .description = "Drag an element onto another, or by so many pixels.",
        .parameters =
            TW_PARAMS(TW_INDEX_PARAM,
                      {.name = "to_index",
                       .role = TW_ROLE_DESTINATION,
                       .type = TW_PARAM_INTEGER,
                       .min = 1,
                       .max = INT32_MAX},
                      OFFSET_PARAM("by_x"), OFFSET_PARAM("by_y"),
                      {.name = "hold",
                       .type = TW_PARAM_NUMBER,
                       .max = 10,
                       .description = "Seconds to press before moving"},
                      {.name = "path",
                       .type = TW_PARAM_POINTS,
                       .role = TW_ROLE_PATH,
                       .description = "[[x, y], ...] of the screenshot, in place of the rest"},
                      {.name = "through",
                       .type = TW_PARAM_POINTS,
                       .rare = true,
                       .role = TW_ROLE_PLACE,
                       .description = "A path, as shares of the element's width and height"}),
        .target = TW_TARGET_USABLE,
        .check = check_drag,
        .traits = {.reach = TW_REACH_PAGE,
                   .presses = true,
                   .playwright = TW_PLAYWRIGHT({"await carry($index, $*, $to_index);"})},
        .handler = drag,
    },
    {
        .name = "scroll",
        .description = "Scroll the page or a container.",
        .parameters = TW_PARAMS(
            {.name = "down", .type = TW_PARAM_BOOLEAN, .fallback = "true"},
            {.name = "pages", .type = TW_PARAM_NUMBER, .fallback = "1", .max = 1000000},
            CONTAINER_PARAM, {.name = "direction", .rare = true, .choices = "up|down|left|right"}),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_LOOKS,
                   .playwright = TW_PLAYWRIGHT({"await scroll($index, $*);", "index"},
                                               {"await scroll(page.locator(\"html\"), $*);"})},
        .handler = scroll,
    },
    {
        .name = "select_text",
        .rare = true,
        .description = "Select these words.",
        .parameters =
            TW_PARAMS({.name = "text", .role = TW_ROLE_SOUGHT, .required = true}, CONTAINER_PARAM),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_LOOKS,
                   .playwright =
                       TW_PLAYWRIGHT({"await selectWords($index, $text);", "index"},
                                     {"await selectWords(page.locator(\"body\"), $text);"})},
        .handler = select_text,
    },
    {
        .name = "find_text",
        .rare = true,
        .description = "Scroll to where this text is.",
        .parameters = TW_PARAMS({.name = "text", .role = TW_ROLE_SOUGHT, .required = true}),
        .traits = {.reach = TW_REACH_LOOKS,
                   .playwright = TW_PLAYWRIGHT(
                       {"await page.getByText($text).first().scrollIntoViewIfNeeded();"})},
        .handler = find_text,
    },
    {
        .name = "dropdown_options",
        .rare = true,
        .description = "List a dropdown's options.",
        .parameters = TW_PARAMS(TW_INDEX_PARAM),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_LOOKS,
                   .purpose = TW_PURPOSE_CHOOSE,
                   .presses = true,
                   .recording = TW_RECORD_NOTHING},
        .handler = dropdown_options,
    },
    {
        .name = "select_dropdown",
        .description = "Choose an option of a dropdown or autocomplete.",
        .parameters =
            TW_PARAMS(TW_INDEX_PARAM, {.name = "text", .role = TW_ROLE_OPTION, .required = true}),
        .target = TW_TARGET_USABLE,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_CHOOSE,
                   .presses = true,
                   .playwright = TW_PLAYWRIGHT({"await choose(page, $index, $text);"})},
        .handler = select_dropdown,
    },
    {
        .name = "upload_file",
        .description = "Give files to a file input or upload button.",
        .parameters = TW_PARAMS(
            TW_INDEX_PARAM, {.name = "path", .role = TW_ROLE_UPLOAD},
            {.name = "paths", .rare = true, .type = TW_PARAM_STRINGS, .role = TW_ROLE_UPLOAD}),
        .check = check_upload,
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_UPLOAD,
                   .playwright = TW_PLAYWRIGHT(
                       {"await upload(page, $index, [$path ?? [], $paths].flat());", "paths"},
                       {"await upload(page, $index, $path);"})},
        .handler = upload_file,
    },
    {
        .name = "dialog",
        .description = "Answer the open confirm or prompt.",
        .parameters = TW_PARAMS(
            {.name = "accept", .role = TW_ROLE_CONSENT, .type = TW_PARAM_BOOLEAN, .required = true},
            {.name = "text", .role = TW_ROLE_TYPED}),
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright =
                       TW_PLAYWRIGHT({"answers.push({ accept: $accept, text: $text });"})},
        .handler = dialog,
    },
    {0},
};
