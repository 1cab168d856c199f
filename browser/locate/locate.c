#include "browser/locate/locate.h"

#include <stdlib.h>

#include "browser/page/script.h"

enum { MAX_MASKING_ROUNDS = 12 };

static const char bundle[] = "locate";

/* Names the frame in a target that was made inside it. */
static tw_status add_frame(tw_op *op, const tw_world *world, cJSON *target)
{
    const char *name = tw_world_name(world);
    return name ? tw_json_set(op, target, "frame", tw_json("%s", name)) : TW_OK;
}

static tw_status add_answer(tw_op *op, const tw_world *world, cJSON *answer, bool counts,
                            cJSON *total)
{
    cJSON *item;
    tw_status rc = TW_OK;
    if (counts)
        rc = tw_json_set(
            op, total, "count",
            tw_json("%d", tw_json_int(total, "count", 0) + tw_json_int(answer, "count", 0)));
    while (!rc && counts && (item = cJSON_DetachItemFromArray(tw_json_get(answer, "items"), 0))) {
        cJSON *locator = tw_json_get(item, "locator");
        if (!(rc = tw_json_push(op, tw_json_get(total, "items"), item)) && cJSON_IsObject(locator))
            rc = add_frame(op, world, locator);
    }
    /* A match in a frame that was not asked for is the best hint of all. */
    bool matched = tw_json_int(answer, "count", 0) > 0;
    cJSON *nearest = tw_json_get(total, "nearest");
    while (!rc && (counts || matched) &&
           (item = cJSON_DetachItemFromArray(tw_json_get(answer, "nearest"), 0))) {
        if (counts || !nearest->child)
            cJSON_AddItemToArray(nearest, item);
        else
            cJSON_InsertItemInArray(nearest, 0, item);
        rc = add_frame(op, world, item);
    }
    return rc;
}

/* As the page scripts name each tw_purpose. */
static const char *const purposes[] = {"point", "press", "type", "choose", "upload"};

static tw_status search(tw_op *op, tw_world *world, const cJSON *target,
                        const tw_locate_query *query, bool counts, cJSON *total)
{
    static const char *const reads[] = {NULL, "value", "state", "item", "match", "list", "named"};
    cJSON *answer = NULL;
    tw_status rc = TW_OK;
    for (int round = 1; !rc; round++) {
        rc = tw_world_call(
            op, world, bundle, "locateTarget",
            tw_json("[%o, {purpose:%s, read:%s, attribute:%s, attributes:%j, most:%d, explain:%b, "
                    "forModel:%b, masked:%b, mayAsk:%b}]",
                    tw_json(cJSON_IsString(target) ? "{called:%j}" : "%j", target),
                    query->purpose ? purposes[*query->purpose] : "read", reads[query->read],
                    query->attribute, query->attributes, counts ? query->most : 0, query->explain,
                    query->for_model, query->masked, round < MAX_MASKING_ROUNDS),
            &answer);
        if (rc || !tw_json_get(answer, "unmasked"))
            break;
        rc = tw_world_send_masked(op, world, tw_json_get(answer, "unmasked"));
        cJSON_Delete(answer);
        answer = NULL;
    }
    if (!rc)
        rc = add_answer(op, world, answer, counts, total);
    cJSON_Delete(answer);
    return rc;
}

static tw_status is_named(tw_op *op, tw_page *page, tw_world *world, const cJSON *frame,
                          const tw_locate_query *query, bool *named)
{
    cJSON *answer = NULL;
    const char *name = tw_world_name(world);
    *named = !frame && (!name || query->for_model);
    if (!frame || !name)
        return TW_OK;
    cJSON *shown = tw_json("%s", name);
    tw_status rc = !shown ? tw_op_nomem(op) : query->masked ? tw_page_mask(op, page, shown) : TW_OK;
    if (!rc)
        rc = tw_world_call(op, world, bundle, "frameHasName", tw_json("[%j, %j]", frame, shown),
                           &answer);
    *named = cJSON_IsTrue(answer);
    cJSON_Delete(shown);
    cJSON_Delete(answer);
    return rc;
}

/* Begins with frame number `first`, where 0 is the top document. */
static tw_status search_frames(tw_op *op, tw_page *page, const cJSON *target,
                               const tw_locate_query *query, size_t first, cJSON *total)
{
    tw_placed_world *worlds = NULL;
    size_t count = 0;
    tw_status rc = tw_page_worlds(op, page, &worlds, &count);
    for (size_t i = first; i < count && !rc; i++) {
        bool named;
        rc = is_named(op, page, worlds[i].world, tw_json_get(target, "frame"), query, &named);
        if (!rc && (named || query->explain))
            rc = search(op, worlds[i].world, target, query, named, total);
    }
    free(worlds);
    return rc;
}

tw_status tw_locate(tw_op *op, tw_page *page, const cJSON *target, const tw_locate_query *query,
                    cJSON **out)
{
    tw_world *top;
    cJSON *total = tw_json("{count:0, items:[], nearest:[]}");
    tw_status rc = total ? TW_OK : tw_op_nomem(op);
    if (!rc && (tw_json_get(target, "frame") || (query->explain && !query->for_model)))
        rc = search_frames(op, page, target, query, 0, total);
    else if (!rc && !(rc = tw_page_top(op, page, &top)) && !(rc = tw_world_reveal(op, top)) &&
             !(rc = search(op, top, target, query, true, total)) && query->for_model &&
             !tw_json_int(total, "count", 0))
        rc = search_frames(op, page, target, query, 1, total);
    if (!rc)
        rc = tw_page_mask(op, page, total);
    if (rc)
        cJSON_Delete(total);
    *out = rc ? NULL : total;
    return rc;
}

tw_status tw_locate_identify(tw_op *op, tw_page *page, int index, tw_purpose purpose, cJSON **out)
{
    tw_world *world;
    cJSON *target = NULL;
    tw_status rc = tw_page_world_of(op, page, index, &world);
    if (!rc)
        rc = tw_world_call(op, world, bundle, "identifyElement",
                           tw_json("[%d, %s]", index, purposes[purpose]), &target);
    if (!rc && cJSON_IsObject(target) && !(rc = add_frame(op, world, target)))
        rc = tw_page_mask(op, page, target);
    *out = !rc && cJSON_IsObject(target) ? target : NULL;
    if (!*out)
        cJSON_Delete(target);
    return rc;
}

tw_status tw_locate_annotate(tw_op *op, tw_page *page, tw_purpose purpose, cJSON *target)
{
    cJSON *locator = NULL;
    int index = tw_json_int(target, "index", 0);
    tw_status rc = index ? tw_locate_identify(op, page, index, purpose, &locator) : TW_OK;
    if (locator)
        return tw_json_set(op, target, "locator", locator);
    return rc == TW_EFAILED ? TW_OK : rc;
}

/* A column's title is a key, and may be a secret too. */
static bool mask_text(void *page, const char *text, tw_buf *out)
{
    return tw_page_mask_text(page, text, out);
}

tw_status tw_locate_content(tw_op *op, tw_page *page, const cJSON *indexes, tw_content what,
                            cJSON **out)
{
    static const char *const functions[] = {"readMatch", "readRegion", "readRows", "readText"};
    int index = indexes->child->valueint;
    tw_world *world;
    tw_status rc =
        index ? tw_page_world_of(op, page, index, &world) : tw_page_top(op, page, &world);
    *out = NULL;
    /* A long list takes several calls, and each but the last gives null. */
    for (bool first = true; !rc && (first || cJSON_IsNull(*out)); first = false) {
        cJSON_Delete(*out);
        *out = NULL;
        rc = tw_world_call(op, world, bundle, functions[what], tw_json("[%j, %b]", indexes, first),
                           out);
    }
    if (!rc && (rc = tw_json_filter(op, *out, mask_text, page))) {
        cJSON_Delete(*out);
        *out = NULL;
    }
    return rc;
}

tw_status tw_locate_labelled(tw_op *op, tw_page *page, cJSON **out)
{
    tw_world *top;
    *out = NULL;
    tw_status rc = tw_page_top(op, page, &top);
    if (!rc)
        rc = tw_world_call(op, top, bundle, "labelledValues", tw_json("[]"), out);
    return rc ? rc : tw_page_mask(op, page, *out);
}
