/* Closed shadow roots and frames, found through the browser and handed to the scripts. */
#include <stdlib.h>
#include <string.h>

#include "browser/page/internal.h"

enum { MAX_ROOT_DEPTH = 16, MAX_FRAMES = 100, MANY_ELEMENTS = 3000 };

static void release_objects(tw_world *world)
{
    tw_tab_post(world->tab, world->session, "Runtime.releaseObjectGroup",
                tw_json("{objectGroup:'discovery'}"));
}

static tw_status adopt(tw_op *op, tw_world *world, const cJSON *nodes, bool *found_roots,
                       cJSON *frames)
{
    tw_status rc = TW_OK;
    int position = 0;
    for (const cJSON *item = nodes ? nodes->child : NULL; item && !rc; item = item->next) {
        const cJSON *root = tw_json_at(item, "value.shadowRoot.value");
        const char *frame_id = tw_json_string(tw_json_get(item, "value"), "frameId", NULL);
        if (frame_id) {
            rc = tw_json_push(op, frames, tw_json("[%d, %s]", position, frame_id));
        } else if (tw_json_is(root, "mode", "closed")) {
            rc = tw_world_pass_node(op, world, "adoptRoot", tw_json_int(root, "backendNodeId", 0));
            *found_roots = true;
        }
        position++;
    }
    if (!rc && frames->child)
        tw_cdp_request_abandon(
            tw_world_send(world, "core", "adoptFrames", tw_json("[%j]", frames)).call);
    return rc;
}

tw_status tw_world_discover(tw_op *op, tw_world *world, bool *found_roots, cJSON **frames)
{
    *found_roots = false;
    cJSON *reply = NULL;
    cJSON *found = cJSON_CreateArray();
    if (!found)
        return tw_op_nomem(op);
    tw_status rc = tw_world_command(
        op, world, "Runtime.evaluate",
        tw_json("{expression:'takeUnexamined()', contextId:%d, objectGroup:'discovery',"
                " serializationOptions:{serialization:'deep', maxDepth:1,"
                " additionalParameters:{maxNodeDepth:0, includeShadowTree:'all'}}}",
                world->context_id),
        &reply);
    release_objects(world);
    if (!rc)
        rc = adopt(op, world, tw_json_at(reply, "result.deepSerializedValue.value"), found_roots,
                   found);
    cJSON_Delete(reply);
    if (!rc && frames)
        *frames = found;
    else
        cJSON_Delete(found);
    return rc;
}

/* Far cheaper than asking about each element of a large document. */
static tw_status has_closed_roots(tw_op *op, tw_world *world, bool *out)
{
    cJSON *document = NULL;
    cJSON *markup = NULL;
    tw_status rc =
        tw_world_command(op, world, "Runtime.evaluate",
                         tw_json("{expression:'document', contextId:%d, objectGroup:'discovery'}",
                                 world->context_id),
                         &document);
    if (!rc)
        rc = tw_world_command(
            op, world, "DOM.getOuterHTML",
            tw_json("{objectId:%s, includeShadowDOM:true}",
                    tw_json_string(tw_json_get(document, "result"), "objectId", "")),
            &markup);
    release_objects(world);
    *out = strstr(tw_json_string(markup, "outerHTML", ""), "shadowrootmode=\"closed\"") != NULL;
    cJSON_Delete(document);
    cJSON_Delete(markup);
    return rc;
}

static tw_status list_unexamined(tw_op *op, tw_world *world, bool frames_only, int *count)
{
    cJSON *listed = NULL;
    tw_status rc =
        tw_world_call(op, world, "core", "listUnexamined", tw_json("[%b]", frames_only), &listed);
    *count = cJSON_IsNumber(listed) ? listed->valueint : 0;
    cJSON_Delete(listed);
    return rc;
}

tw_status tw_world_reveal(tw_op *op, tw_world *world)
{
    tw_status rc = TW_OK;
    bool more = true;
    for (int depth = 0; !rc && more && depth < MAX_ROOT_DEPTH; depth++) {
        int count = 0;
        bool has_roots = true;
        more = false;
        rc = list_unexamined(op, world, false, &count);
        if (!rc && count > MANY_ELEMENTS)
            rc = has_closed_roots(op, world, &has_roots);
        if (!rc && !has_roots)
            rc = list_unexamined(op, world, true, &count);
        if (!rc && count)
            rc = tw_world_discover(op, world, &more, NULL);
    }
    return rc;
}

tw_placed_world tw_place_within(const tw_placed_world *parent, const cJSON *place)
{
    double scale_x = parent->scale_x * tw_json_number(place, "scaleX", 1);
    double scale_y = parent->scale_y * tw_json_number(place, "scaleY", 1);
    return (tw_placed_world){
        .box = {parent->box.x + parent->scale_x * tw_json_number(place, "x", 0),
                parent->box.y + parent->scale_y * tw_json_number(place, "y", 0),
                scale_x * tw_json_number(place, "width", 0),
                scale_y * tw_json_number(place, "height", 0)},
        .scale_x = scale_x,
        .scale_y = scale_y,
    };
}

static tw_status list_worlds(tw_op *op, tw_placed_world placed, tw_buf *list)
{
    cJSON *layout = NULL;
    tw_status rc = tw_world_reveal(op, placed.world);
    if (!rc)
        rc = tw_world_call(op, placed.world, "core", "frameLayout", tw_json("[]"), &layout);
    if (rc)
        return rc;
    if (!placed.world->parent) {
        placed.box.width = tw_json_number(layout, "width", 0);
        placed.box.height = tw_json_number(layout, "height", 0);
    }
    tw_buf_add(list, &placed, sizeof placed);
    const cJSON *frame;
    cJSON_ArrayForEach(frame, tw_json_get(layout, "frames")) {
        if (rc || list->size / sizeof placed >= MAX_FRAMES)
            break;
        tw_placed_world child = tw_place_within(&placed, frame);
        rc = tw_world_child(op, placed.world, tw_json_string(frame, "id", ""), &child.world);
        if (!rc)
            rc = list_worlds(op, child, list);
        if (rc == TW_EFAILED)
            rc = TW_OK;
    }
    cJSON_Delete(layout);
    return rc;
}

tw_status tw_page_worlds(tw_op *op, tw_page *page, tw_placed_world **out, size_t *count)
{
    tw_buf list = {0};
    tw_placed_world top = {.scale_x = 1, .scale_y = 1};
    tw_status rc = tw_page_top(op, page, &top.world);
    if (!rc)
        rc = list_worlds(op, top, &list);
    if (!rc)
        rc = tw_buf_check(op, &list);
    if (rc)
        tw_buf_clear(&list);
    *count = list.size / sizeof top;
    *out = (tw_placed_world *)list.data;
    return rc;
}
