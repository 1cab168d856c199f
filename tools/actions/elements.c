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

static tw_status check_click(tw_op *op, const cJSON *args)
{
    if (tw_json_get(args, "index") ||
        (tw_json_get(args, "coordinate_x") && tw_json_get(args, "coordinate_y")))
        return TW_OK;
    bool has_half = tw_json_get(args, "coordinate_x") || tw_json_get(args, "coordinate_y");
    return tw_op_fail(op, TW_EFAILED, "%s",
                      has_half ? "click needs both coordinate_x and coordinate_y"
                               : "click.index is missing");
}

static TW_HANDLER(click)
{
    int x = tw_json_int(args, "coordinate_x", 0), y = tw_json_int(args, "coordinate_y", 0);
    tw_buf note = {0};
    /* A native select opens outside the page, where the model could not see it. */
    if (index_of(args) && tw_json_is(outcome->target, "tag", "select"))
        return dropdown_options(op, session, args, NULL, outcome);
    tw_buf_puts(&outcome->text, "Clicked ");
    tw_say_target(outcome, args);
    if (index_of(args))
        return tw_say_note(outcome, &note, tw_page_click(op, session->page, index_of(args), &note));
    tw_buf_printf(&outcome->text, " at %d, %d", x, y);
    return tw_say_note(outcome, &note, tw_page_click_at(op, session->page, x, y, &note));
}

#define COORDINATE(axis, its_role, is_hidden)                                                      \
    {                                                                                              \
        .name = "coordinate_" axis, .type = TW_PARAM_INTEGER, .max = INT16_MAX,                    \
        .hidden = (is_hidden), .role = (its_role)                                                  \
    }

void tw_click_offer_coordinates(tw_action *action)
{
    static const tw_param parameters[] = {
        {.name = "index",
         .type = TW_PARAM_INTEGER,
         .min = 1,
         .max = INT32_MAX,
         .role = TW_ROLE_TARGET},
        COORDINATE("x", TW_ROLE_X, false),
        COORDINATE("y", TW_ROLE_Y, false),
        {0},
    };
    action->description =
        "Click an element or, where there is no index, a pixel of the screenshot.";
    action->parameters = parameters;
}

static TW_HANDLER(hover)
{
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Moved the mouse over ");
    tw_say_target(outcome, args);
    return tw_say_note(outcome, &note, tw_page_hover(op, session->page, index_of(args), &note));
}

static TW_HANDLER(drag)
{
    int to_index = tw_json_int(args, "to_index", 0);
    tw_buf note = {0};
    tw_buf_puts(&outcome->text, "Dragged ");
    tw_say_target(outcome, args);
    tw_buf_printf(&outcome->text, " to element %d", to_index);
    return tw_say_note(outcome, &note,
                       tw_page_drag(op, session->page, index_of(args), to_index, &note));
}

static TW_HANDLER(scroll)
{
    bool down = tw_json_bool(args, "down", true);
    double pages = tw_json_number(args, "pages", 1);
    tw_buf note = {0};
    tw_status rc = tw_page_scroll(op, session->page, index_of(args), down ? pages : -pages, &note);
    /* The page's note says how far it really went. */
    if (!note.size)
        tw_buf_puts(&outcome->text, down ? "Scrolled down" : "Scrolled up");
    return tw_say_note(outcome, &note, rc);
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

static TW_HANDLER(upload_file)
{
    const char *name = tw_json_string(args, "path", "");
    char *path;
    tw_buf note = {0};
    outcome->guard = "files";
    tw_status rc = tw_workspace_resolve(op, session, name, TW_ACCESS_READ, &path);
    if (!rc)
        rc = tw_page_upload(op, session->page, index_of(args), path, &note);
    free(path);
    tw_buf_printf(&outcome->text, "Gave %s to ", name);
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

const tw_action tw_actions_elements[] = {
    {
        .name = "click",
        .description = "Click an element.",
        .parameters = TW_PARAMS(TW_INDEX_PARAM, COORDINATE("x", TW_ROLE_X, true),
                                COORDINATE("y", TW_ROLE_Y, true)),
        .target = TW_TARGET_USABLE,
        .check = check_click,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_CLICK,
                   .presses = true,
                   .playwright = TW_PLAYWRIGHT({"await $index.click();"})},
        .handler = click,
    },
    {
        .name = "hover",
        .description = "Rest the mouse on an element, to open a menu or a tooltip.",
        .parameters = TW_PARAMS(TW_INDEX_PARAM),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_PAGE, .playwright = TW_PLAYWRIGHT({"await $index.hover();"})},
        .handler = hover,
    },
    {
        .name = "drag",
        .description = "Drag one element onto another.",
        .parameters = TW_PARAMS(TW_INDEX_PARAM, {.name = "to_index",
                                                 .role = TW_ROLE_DESTINATION,
                                                 .type = TW_PARAM_INTEGER,
                                                 .required = true,
                                                 .min = 1,
                                                 .max = INT32_MAX}),
        .target = TW_TARGET_USABLE,
        .traits = {.reach = TW_REACH_PAGE,
                   .presses = true,
                   .playwright = TW_PLAYWRIGHT({"await $index.dragTo($to_index);"})},
        .handler = drag,
    },
    {
        .name = "scroll",
        .description = "Scroll the page, or the container at index, by its visible height.",
        .parameters =
            TW_PARAMS({.name = "down", .type = TW_PARAM_BOOLEAN, .fallback = "true"},
                      {.name = "pages", .type = TW_PARAM_NUMBER, .fallback = "1", .max = 1000000},
                      {.name = "index",
                       .role = TW_ROLE_CONTAINER,
                       .type = TW_PARAM_INTEGER,
                       .max = INT32_MAX}),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_LOOKS,
                   .playwright = TW_PLAYWRIGHT({"await scroll($index, $*);", "index"},
                                               {"await scroll(page.locator(\"html\"), $*);"})},
        .handler = scroll,
    },
    {
        .name = "find_text",
        .description = "Scroll to where this text is.",
        .parameters = TW_PARAMS({.name = "text", .role = TW_ROLE_SOUGHT, .required = true}),
        .traits = {.reach = TW_REACH_LOOKS,
                   .playwright = TW_PLAYWRIGHT(
                       {"await page.getByText($text).first().scrollIntoViewIfNeeded();"})},
        .handler = find_text,
    },
    {
        .name = "dropdown_options",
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
        .description = "Choose a dropdown's option by its text.",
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
        .description = "Give a workspace or allowed file to a file input or upload button.",
        .parameters =
            TW_PARAMS(TW_INDEX_PARAM, {.name = "path", .role = TW_ROLE_UPLOAD, .required = true}),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_PAGE,
                   .purpose = TW_PURPOSE_UPLOAD,
                   .playwright = TW_PLAYWRIGHT({"await upload(page, $index, $path);"})},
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
