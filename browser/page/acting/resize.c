#include "browser/page/internal.h"

tw_status tw_page_resize(tw_op *op, tw_page *page, int width, int height, tw_buf *note)
{
    tw_world *top = NULL;
    tw_status rc = tw_page_top(op, page, &top);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_world(top);
    tw_context_resize(page->context, width, height);
    /* The reply comes once the page has been laid out at its new size. */
    rc = tw_world_command(op, top, "Page.getLayoutMetrics", tw_json("{}"), NULL);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}
