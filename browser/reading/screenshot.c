/* The browser only captures. Scaling it there, or adding labels to the DOM, would show the page
 * that it is being watched, and could move what the picture is meant to show. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/encoding.h"
#include "browser/reading/canvas.h"
#include "browser/reading/internal.h"

enum { CAPTURE_LIMIT_MS = 10000, CAPTURE_QUALITY = 75 };

/* A picture is stretched to the size that a model likes if its shape changes by less than this. */
static const double MOST_STRETCH = 1.15;

typedef struct {
    tw_glance viewport;
    tw_buf image;   /* as the browser gave it, in device pixels */
    cJSON *patches; /* to black out */
} capture;

static void capture_clear(capture *shot)
{
    tw_buf_clear(&shot->image);
    cJSON_Delete(shot->patches);
}

static tw_status capture_image(tw_op *op, tw_tab *tab, bool png, tw_buf *image)
{
    cJSON *reply = NULL;
    cJSON *params = png ? tw_json("{format:'png', optimizeForSpeed:true}")
                        : tw_json("{format:'jpeg', quality:%d}", CAPTURE_QUALITY);
    tw_status rc = tw_tab_call(op, tab, NULL, "Page.captureScreenshot", params,
                               &(tw_wait){.timeout_ms = CAPTURE_LIMIT_MS}, &reply);
    if (!rc && !tw_base64_decode(image, tw_json_string(reply, "data", "?")))
        rc = tw_op_fail(op, TW_EFAILED, "the browser sent no picture");
    cJSON_Delete(reply);
    return rc ? rc : tw_buf_check(op, image);
}

static tw_status capture_page(tw_op *op, tw_page *page, bool png, capture *shot)
{
    tw_world *top = NULL;
    tw_status rc;
    if (!(shot->patches = cJSON_CreateArray()))
        return tw_op_nomem(op);
    if ((rc = tw_page_top(op, page, &top)) ||
        (rc = tw_secrets_glance(op, page, top, &shot->viewport)))
        return rc;
    /* Before and after, in case the page changes in between. */
    if (shot->viewport.may_show_secrets)
        rc = tw_secrets_locate(op, page, top, shot->patches);
    if (!rc)
        rc = capture_image(op, tw_world_tab(top), png, &shot->image);
    if (!rc && shot->viewport.may_show_secrets)
        rc = tw_secrets_locate(op, page, top, shot->patches);
    return rc;
}

static int to_pixel(double position, double scale)
{
    return (int)lround(fmax(-1e6, fmin(1e6, position * scale)));
}

static tw_area area_of(const tw_canvas *canvas, const tw_glance *viewport, tw_box box)
{
    double across = canvas->width / viewport->width, down = canvas->height / viewport->height;
    return (tw_area){to_pixel(box.x, across), to_pixel(box.y, down),
                     to_pixel(box.x + box.width, across), to_pixel(box.y + box.height, down)};
}

static double number_at(const cJSON *array, int position)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(array, position));
}

static void black_out(tw_canvas *canvas, const capture *shot)
{
    const double margin = 2; /* for letters that lean out of their box */
    const cJSON *patch;
    cJSON_ArrayForEach(patch, shot->patches) {
        tw_box box = {number_at(patch, 0) - margin, number_at(patch, 1) - margin,
                      number_at(patch, 2) + 2 * margin, number_at(patch, 3) + 2 * margin};
        tw_canvas_fill(canvas, area_of(canvas, &shot->viewport, box), 0x000000);
    }
}

static tw_status draw_labels(tw_op *op, tw_canvas *canvas, const tw_glance *viewport,
                             const tw_page *page)
{
    size_t count = 0;
    const tw_label *labels = tw_page_labels(page, &count);
    tw_marked_area *marks = calloc(count + 1, sizeof *marks);
    if (!marks)
        return tw_op_nomem(op);
    for (size_t i = 0; i < count; i++)
        marks[i] = (tw_marked_area){area_of(canvas, viewport, labels[i].box), labels[i].index};
    tw_canvas_label(canvas, marks, count);
    free(marks);
    return TW_OK;
}

static tw_box size_for(const tw_glance *viewport, const tw_screenshot_options *options)
{
    if (options->width <= 0 || options->height <= 0)
        return (tw_box){.width = viewport->width, .height = viewport->height};
    double across = options->width / viewport->width, down = options->height / viewport->height;
    if (fmax(across, down) > MOST_STRETCH * fmin(across, down))
        across = down = fmin(across, down);
    return (tw_box){.width = fmax(1, round(viewport->width * across)),
                    .height = fmax(1, round(viewport->height * down))};
}

static tw_status develop(tw_op *op, const tw_page *page, const capture *shot,
                         const tw_screenshot_options *options, tw_buf *image)
{
    tw_canvas canvas = {0};
    tw_box size = size_for(&shot->viewport, options);
    tw_status rc = tw_canvas_decode(op, &shot->image, options->png, &canvas);
    if (rc)
        return rc;
    if (!options->labels && !shot->patches->child && canvas.width == (int)size.width &&
        canvas.height == (int)size.height) {
        tw_buf_add(image, shot->image.data, shot->image.size);
        rc = tw_buf_check(op, image);
    } else if (!(rc = tw_canvas_resize(op, &canvas, (int)size.width, (int)size.height))) {
        black_out(&canvas, shot);
        if (options->labels)
            rc = draw_labels(op, &canvas, &shot->viewport, page);
        if (!rc)
            rc = tw_canvas_encode(op, &canvas, options->png, image);
    }
    tw_canvas_clear(&canvas);
    return rc;
}

tw_status tw_page_screenshot(tw_op *op, tw_page *page, const tw_screenshot_options *options,
                             tw_buf *image)
{
    capture shot = {0};
    tw_status rc = capture_page(op, page, options->png, &shot);
    if (!rc)
        rc = develop(op, page, &shot, options, image);
    if (!rc && !options->png) { /* a PNG goes to a file, and no click is aimed by it */
        tw_box size = size_for(&shot.viewport, options);
        tw_page_set_screenshot_scale(page, shot.viewport.width / size.width,
                                     shot.viewport.height / size.height);
    }
    capture_clear(&shot);
    return rc;
}

static tw_status describe_layout(tw_op *op, const tw_page *page, const tw_glance *viewport,
                                 cJSON **out)
{
    size_t count = 0;
    const tw_label *labels = tw_page_labels(page, &count);
    *out = tw_json("{width:%f, height:%f, boxes:{}}", viewport->width, viewport->height);
    tw_status rc = *out ? TW_OK : tw_op_nomem(op);
    for (size_t i = 0; !rc && i < count; i++) {
        char index[16];
        tw_box box = labels[i].box;
        if (!labels[i].index)
            continue;
        snprintf(index, sizeof index, "%d", labels[i].index);
        rc = tw_json_set(op, tw_json_get(*out, "boxes"), index,
                         tw_json("[%d, %d, %d, %d]", to_pixel(box.x, 1), to_pixel(box.y, 1),
                                 to_pixel(box.width, 1), to_pixel(box.height, 1)));
    }
    return rc;
}

tw_status tw_page_picture(tw_op *op, tw_page *page, tw_buf *image, cJSON **layout)
{
    capture shot = {0};
    *layout = NULL;
    tw_status rc = capture_page(op, page, false, &shot);
    if (!rc && shot.patches->child) {
        rc = develop(op, page, &shot, &(tw_screenshot_options){0}, image);
    } else if (!rc) {
        tw_buf_add(image, shot.image.data, shot.image.size);
        rc = tw_buf_check(op, image);
    }
    if (!rc)
        rc = describe_layout(op, page, &shot.viewport, layout);
    capture_clear(&shot);
    return rc;
}
