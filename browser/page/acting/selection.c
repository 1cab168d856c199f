/* Selecting text, as a drag of the mouse across it would. */
#include <stdlib.h>

#include "browser/page/internal.h"

/* *count gets how many places have the text. Only a single one is selected. */
static tw_status select_in(tw_op *op, tw_world *world, int index, const char *text, int *count,
                           tw_buf *note)
{
    cJSON *found = NULL;
    tw_watch watch = tw_watch_world(world);
    tw_status rc = tw_world_run(op, world, "selectText", tw_json("[%d, %s]", index, text), &found);
    *count = cJSON_IsNumber(found) ? found->valueint : 0;
    cJSON_Delete(found);
    return rc || *count != 1 ? rc : tw_watch_settle(op, &watch, note);
}

tw_status tw_page_select_text(tw_op *op, tw_page *page, int index, const char *text, tw_buf *note)
{
    tw_placed_world *frames = NULL;
    tw_world *world = NULL;
    size_t frame_count = 0;
    int count = 0;
    if (tw_str_blank(text))
        return tw_op_fail(op, TW_EFAILED, "no text was given");
    tw_status rc = index ? tw_page_world_of(op, page, index, &world)
                         : tw_page_worlds(op, page, &frames, &frame_count);
    if (!rc && index)
        rc = select_in(op, world, index, text, &count, note);
    for (size_t i = 0; i < frame_count && !rc && !count; i++)
        rc = select_in(op, frames[i].world, 0, text, &count, note);
    free(frames);
    if (rc || count == 1)
        return rc;
    return count ? tw_op_fail(op, TW_EFAILED,
                              "that text stands in %d places: give more of it, or the index of the "
                              "element that has it",
                              count)
                 : tw_op_fail(op, TW_EFAILED, "that text was not found");
}

tw_status tw_page_places_of(tw_op *op, tw_page *page, const cJSON *texts, int limit, cJSON **out)
{
    tw_world *top = NULL;
    *out = NULL;
    tw_status rc = tw_page_main_world(op, page, &top);
    if (!rc)
        rc = tw_world_run(op, top, "registerPlacesOf", tw_json("[%j, %d]", texts, limit), out);
    return rc == TW_EFAILED ? TW_OK : rc ? rc : tw_page_mask(op, page, *out);
}
