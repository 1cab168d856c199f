/* Pictures that reach beyond the viewport: of one element, or of the whole document. */
#include <math.h>

#include "base/text/encoding.h"
#include "browser/page/internal.h"
#include "browser/reading/internal.h"

enum { CAPTURE_LIMIT_MS = 30000, MAX_SIDE = 16000 };

typedef struct {
    tw_world *top;
    int index;
    bool png, is_cut;
    tw_buf *image;
} region_shot;

static tw_box read_box(const cJSON *box)
{
    return (tw_box){tw_json_number(box, "x", 0), tw_json_number(box, "y", 0),
                    tw_json_number(box, "width", 0), tw_json_number(box, "height", 0)};
}

/* In the document's CSS pixels. */
static tw_status measure(tw_op *op, const region_shot *shot, tw_box *box, bool *is_in_view)
{
    cJSON *metrics = NULL, *target = NULL;
    tw_status rc =
        tw_world_command(op, shot->top, "Page.getLayoutMetrics", tw_json("{}"), &metrics);
    if (!rc && shot->index)
        rc = tw_page_check(op, shot->top->page, shot->index, false, &target);
    const cJSON *view = tw_json_get(metrics, "cssVisualViewport");
    *box = read_box(target ? tw_json_get(target, "box") : tw_json_get(metrics, "cssContentSize"));
    *is_in_view = target && box->x >= 0 && box->y >= 0 &&
                  box->x + box->width <= tw_json_number(view, "clientWidth", 0) &&
                  box->y + box->height <= tw_json_number(view, "clientHeight", 0);
    if (target) {
        box->x += tw_json_number(view, "pageX", 0);
        box->y += tw_json_number(view, "pageY", 0);
    }
    cJSON_Delete(metrics);
    cJSON_Delete(target);
    if (!rc && (box->width < 1 || box->height < 1))
        return tw_op_fail(op, TW_EFAILED, "it has no size, so there is nothing to show");
    return rc;
}

static tw_status capture(tw_op *op, void *user)
{
    region_shot *shot = user;
    cJSON *reply = NULL;
    tw_box box;
    bool is_in_view;
    tw_status rc = measure(op, shot, &box, &is_in_view);
    if (rc)
        return rc;
    shot->is_cut = fmax(box.width, box.height) > MAX_SIDE;
    rc = tw_tab_call(op, shot->top->tab, NULL, "Page.captureScreenshot",
                     tw_json("{format:%s, captureBeyondViewport:%b, "
                             "clip:{x:%f, y:%f, width:%f, height:%f, scale:1}}",
                             shot->png ? "png" : "jpeg", !is_in_view, box.x, box.y,
                             fmin(box.width, MAX_SIDE), fmin(box.height, MAX_SIDE)),
                     &(tw_wait){.timeout_ms = CAPTURE_LIMIT_MS}, &reply);
    if (!rc && !tw_base64_decode(shot->image, tw_json_string(reply, "data", "?")))
        rc = tw_op_fail(op, TW_EFAILED, "the browser sent no picture");
    cJSON_Delete(reply);
    return rc ? rc : tw_buf_check(op, shot->image);
}

static tw_status scroll_into_view(tw_op *op, tw_page *page, int index)
{
    tw_aim aim;
    tw_status rc = tw_page_aim(op, page, index,
                               (tw_aim_options){.disabled_ok = true, .covered_ok = true}, &aim);
    cJSON_Delete(aim.answer);
    return rc;
}

tw_status tw_page_screenshot_of(tw_op *op, tw_page *page, int index, bool png, tw_buf *image,
                                bool *is_cut)
{
    region_shot shot = {.index = index, .png = png, .image = image};
    tw_glance glance;
    tw_status rc = index ? scroll_into_view(op, page, index) : TW_OK;
    if (!rc && !(rc = tw_page_top(op, page, &shot.top)) &&
        !(rc = tw_secrets_glance(op, page, shot.top, &glance)))
        rc = glance.may_show_secrets ? tw_secrets_leave_out(op, page, capture, &shot)
                                     : capture(op, &shot);
    *is_cut = shot.is_cut;
    return rc;
}
