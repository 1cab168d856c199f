/* For debugging an application by hand. These are built in so that a recorded flow can have them.
 */
#include "tools/actions/shared.h"
#include "tools/session/internal.h"

static TW_HANDLER(resize)
{
    int width = tw_json_int(args, "width", 0), height = tw_json_int(args, "height", 0);
    tw_buf note = {0};
    tw_buf_printf(&outcome->text, "Resized the page to %dx%d", width, height);
    return tw_say_note(outcome, &note, tw_page_resize(op, session->page, width, height, &note));
}

static TW_HANDLER(unstub)
{
    (void)op, (void)args;
    int count = tw_context_remove_stubs(session->context);
    tw_buf_printf(&outcome->text, "Removed %d stub%s", count, count == 1 ? "" : "s");
    return TW_OK;
}

#define SIZE_PARAM(side)                                                                           \
    {                                                                                              \
        .name = (side), .type = TW_PARAM_INTEGER, .required = true, .min = 100, .max = 10000       \
    }

const tw_action tw_actions_debugging[] = {
    {
        .name = "resize",
        .description = "Set the size of the page, in CSS pixels.",
        .parameters = TW_PARAMS(SIZE_PARAM("width"), SIZE_PARAM("height")),
        .unlisted = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .playwright = TW_PLAYWRIGHT({"await page.setViewportSize($*);"})},
        .handler = resize,
    },
    {
        .name = "unstub",
        .description = "Remove every stub, so that requests reach the server again.",
        .unlisted = true,
        .traits = {.reach = TW_REACH_LOCAL,
                   .playwright = TW_PLAYWRIGHT({"await page.context().unrouteAll();"})},
        .handler = unstub,
    },
    {0},
};
