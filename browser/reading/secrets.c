/* Keeps secrets out of pictures and PDFs. */
#include <stdlib.h>
#include <string.h>

#include "browser/reading/internal.h"

tw_status tw_secrets_glance(tw_op *op, tw_page *page, tw_world *top, tw_glance *out)
{
    cJSON *seen = NULL;
    tw_status rc = tw_reading_call(op, top, "glanceForPicture", tw_json("[]"), &seen);
    *out = (tw_glance){tw_json_number(seen, "width", 1), tw_json_number(seen, "height", 1),
                       tw_page_has_mask(page) || tw_json_bool(seen, "exposed", false)};
    cJSON_Delete(seen);

    /* A password that its page has revealed may be in a frame. */
    size_t count = 0;
    const tw_label *labels = tw_page_labels(page, &count);
    tw_world *asked = top;
    for (size_t i = 0; !rc && !out->may_show_secrets && i < count; i++) {
        tw_world *world = NULL;
        if (!labels[i].index || tw_page_world_of(op, page, labels[i].index, &world) ||
            world == top || world == asked)
            continue;
        asked = world;
        seen = NULL;
        rc = tw_reading_call(op, world, "glanceForPicture", tw_json("[]"), &seen);
        out->may_show_secrets = tw_json_bool(seen, "exposed", true);
        cJSON_Delete(seen);
        if (rc == TW_EFAILED)
            rc = TW_OK;
    }
    return rc;
}

/* Scripts count in UTF-16 units. */
static size_t script_length(const char *text, size_t size)
{
    size_t units = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        units += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
    }
    return units;
}

/* [position, start, end] around all that masking changed in a text. */
static cJSON *finding(int position, const char *text, const tw_buf *masked)
{
    size_t start = 0, end = strlen(text), masked_end = masked->size;
    while (start < end && text[start] == masked->data[start] && text[start] != '<')
        start++;
    while (end > start && masked_end > start && text[end - 1] == masked->data[masked_end - 1] &&
           text[end - 1] != '>')
        end--, masked_end--;
    return tw_json("[%d, %z, %z]", position, script_length(text, start), script_length(text, end));
}

/* *found gets {findings, frames}: see secrets.js. */
static tw_status search(tw_op *op, tw_page *page, tw_world *world, bool for_print, cJSON **found)
{
    cJSON *findings = NULL;
    const cJSON *text;
    tw_buf masked = {0};
    int position = 0;
    tw_status rc = tw_reading_call(op, world, "listWordings", tw_json("[%b]", for_print), found);
    if (!rc)
        rc = tw_json_set(op, *found, "findings", findings = cJSON_CreateArray());
    if (rc)
        return rc;
    cJSON_ArrayForEach(text, tw_json_get(*found, "texts")) {
        tw_buf_truncate(&masked, 0);
        bool changed = cJSON_IsString(text) && tw_page_mask_text(page, text->valuestring, &masked);
        if (!(rc = tw_buf_check(op, &masked)) && changed)
            rc = tw_json_push(op, findings, finding(position, text->valuestring, &masked));
        if (rc)
            break;
        position++;
    }
    tw_buf_clear(&masked);
    return rc;
}

static tw_status locate(tw_op *op, tw_page *page, tw_world *world, int depth, cJSON **patches);

/* A frame that cannot be searched is null, and so is blacked out whole. */
static tw_status locate_in_frames(tw_op *op, tw_page *page, tw_world *world, int depth,
                                  const cJSON *ids, cJSON *by_id)
{
    const cJSON *id;
    cJSON_ArrayForEach(id, ids) {
        tw_world *child = NULL;
        cJSON *inner = NULL;
        tw_status rc = depth < TW_READING_MAX_FRAME_DEPTH
                           ? tw_world_child(op, world, id->valuestring, &child)
                           : TW_EFAILED;
        if (!rc)
            rc = locate(op, page, child, depth + 1, &inner);
        if (!rc || rc == TW_EFAILED)
            rc = tw_json_set(op, by_id, id->valuestring, rc ? cJSON_CreateNull() : inner);
        if (rc)
            return rc;
    }
    return TW_OK;
}

static tw_status locate(tw_op *op, tw_page *page, tw_world *world, int depth, cJSON **patches)
{
    cJSON *found = NULL, *by_id = cJSON_CreateObject();
    tw_status rc = by_id ? tw_world_reveal(op, world) : tw_op_nomem(op);
    if (!rc)
        rc = search(op, page, world, false, &found);
    if (!rc)
        rc = locate_in_frames(op, page, world, depth, tw_json_get(found, "frames"), by_id);
    if (!rc)
        rc = tw_reading_call(op, world, "secretPatches",
                             tw_json("[%j, %j]", tw_json_get(found, "findings"), by_id), patches);
    cJSON_Delete(found);
    cJSON_Delete(by_id);
    return rc;
}

tw_status tw_secrets_locate(tw_op *op, tw_page *page, tw_world *top, cJSON *patches)
{
    cJSON *found = NULL;
    tw_status rc = locate(op, page, top, 0, &found);
    while (!rc && found->child)
        rc = tw_json_push(op, patches, cJSON_DetachItemViaPointer(found, found->child));
    cJSON_Delete(found);
    return rc;
}

tw_status tw_page_shows_secret(tw_op *op, tw_page *page, bool *shown)
{
    tw_placed_world *frames = NULL;
    size_t count = 0;
    tw_status rc = tw_page_worlds(op, page, &frames, &count);
    *shown = false;
    for (size_t i = 0; !rc && i < count; i++) {
        cJSON *found = NULL;
        rc = search(op, page, frames[i].world, false, &found);
        *shown |= tw_json_at(found, "findings.0") || tw_json_bool(found, "exposed", false);
        cJSON_Delete(found);
    }
    free(frames);
    return rc;
}

static tw_status remove_secrets(tw_op *op, tw_page *page, tw_world *world)
{
    cJSON *found = NULL;
    tw_status rc = search(op, page, world, true, &found);
    if (!rc)
        rc = tw_reading_call(op, world, "removeSecrets",
                             tw_json("[%j]", tw_json_get(found, "findings")), NULL);
    cJSON_Delete(found);
    return rc;
}

static tw_status check_still_removed(tw_op *op, tw_page *page, tw_world *world)
{
    cJSON *found = NULL;
    tw_status rc = search(op, page, world, true, &found);
    if (!rc && cJSON_GetArraySize(tw_json_get(found, "findings")) > 0)
        rc = tw_op_fail(op, TW_EBLOCKED, "the page shows a secret that cannot be left out");
    cJSON_Delete(found);
    return rc;
}

tw_status tw_secrets_leave_out(tw_op *op, tw_page *page, tw_status (*work)(tw_op *op, void *user),
                               void *user)
{
    tw_placed_world *frames = NULL;
    size_t count = 0, changed = 0;
    tw_status rc = tw_page_worlds(op, page, &frames, &count);
    while (!rc && changed < count)
        rc = remove_secrets(op, page, frames[changed++].world);
    if (!rc)
        rc = work(op, user);
    for (size_t i = 0; !rc && i < count; i++)
        rc = check_still_removed(op, page, frames[i].world);

    /* The page gets its text back even when op has ended. */
    tw_op restoring;
    tw_op_init(&restoring, NULL, rc == TW_ECANCELLED ? 300 : 10000);
    for (size_t i = 0; i < changed; i++)
        tw_reading_call(&restoring, frames[i].world, "restoreSecrets", tw_json("[]"), NULL);
    free(frames);
    return rc;
}
