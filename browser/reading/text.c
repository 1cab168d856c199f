#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "browser/reading/internal.h"

enum { CELL_EDGE = 0x1F, /* see text.js */ LONGEST_TEXT = 500, LONGEST_ATTRIBUTE = 2000 };

typedef struct {
    tw_page *page;
    bool markdown, links, images;
    int matches; /* of the scope, in all frames */
    tw_buf text; /* not yet masked */
} reading;

static void add_block(reading *read, const char *text)
{
    if (read->text.size)
        tw_buf_puts(&read->text, read->markdown ? "\n\n" : "\n");
    tw_buf_puts(&read->text, text);
}

static tw_status read_world(tw_op *op, reading *read, tw_world *world, const char *scope,
                            int depth);

static tw_status read_frame(tw_op *op, reading *read, tw_world *parent, const cJSON *frame,
                            const char *scope, int depth)
{
    tw_world *child = NULL;
    bool whole = tw_json_bool(frame, "whole", false);
    tw_status rc = depth < TW_READING_MAX_FRAME_DEPTH
                       ? tw_world_child(op, parent, tw_json_string(frame, "frame", ""), &child)
                       : tw_op_fail(op, TW_EFAILED, "frames are nested too deep");
    if (!rc)
        rc = read_world(op, read, child, whole ? NULL : scope, depth + 1);
    if (rc != TW_EFAILED)
        return rc;
    add_block(read, "[A frame could not be read: ");
    tw_buf_printf(&read->text, "%s]", op->message);
    return TW_OK;
}

static tw_status read_world(tw_op *op, reading *read, tw_world *world, const char *scope, int depth)
{
    cJSON *document = NULL;
    const cJSON *part;
    tw_status rc = tw_world_reveal(op, world);
    if (!rc)
        rc = tw_reading_call(op, world, "readDocument",
                             tw_json("[{markdown:%b, links:%b, images:%b, scope:%s}]",
                                     read->markdown, read->links, read->images, scope),
                             &document);
    if (!rc && tw_json_bool(document, "pdf", false)) {
        add_block(read, "");
        rc = tw_shown_pdf_text(op, world, &read->text);
    }
    read->matches += tw_json_int(document, "matches", 0);
    cJSON_ArrayForEach(part, tw_json_get(document, "parts")) {
        if (cJSON_IsString(part))
            add_block(read, part->valuestring);
        else if ((rc = read_frame(op, read, world, part, scope, depth)))
            break;
    }
    cJSON_Delete(document);
    return rc ? rc : tw_buf_check(op, &read->text);
}

/* Turns the tables' edges into `|`, and escapes those in their cells. */
static void draw_tables(const char *text, tw_buf *out)
{
    bool in_row = false;
    while (*text) {
        size_t plain = strcspn(text, (const char[]){CELL_EDGE, '|', '\n', 0});
        tw_buf_add(out, text, plain);
        char next = *(text += plain);
        if (!next)
            break;
        in_row = next == CELL_EDGE || (in_row && next != '\n');
        tw_buf_puts(out, next == '\n' ? "\n" : next == '|' && in_row ? "\\|" : "|");
        text++;
    }
}

static tw_status read_page(tw_op *op, reading *read, const char *scope, tw_buf *out)
{
    tw_world *top = NULL;
    tw_buf masked = {0};
    tw_status rc = tw_page_top(op, read->page, &top);
    if (!rc)
        rc = read_world(op, read, top, scope, 0);
    if (!rc && scope && !read->matches)
        rc = tw_op_fail(op, TW_EFAILED, "no element matches %s", scope);
    if (!rc) {
        tw_page_mask_text(read->page, tw_buf_text(&read->text), &masked);
        draw_tables(tw_buf_text(&masked), out);
        rc = masked.failed ? tw_op_nomem(op) : tw_buf_check(op, out);
    }
    tw_buf_clear(&masked);
    tw_buf_clear(&read->text);
    return rc;
}

tw_status tw_page_markdown(tw_op *op, tw_page *page, bool links, bool images, tw_buf *out)
{
    reading read = {.page = page, .markdown = true, .links = links, .images = images};
    return read_page(op, &read, NULL, out);
}

tw_status tw_page_text(tw_op *op, tw_page *page, const char *css_scope, tw_buf *out)
{
    return read_page(op, &(reading){.page = page}, css_scope, out);
}

/* ---- Elements by selector ---- */

static bool shorten(void *limit, const char *text, tw_buf *out)
{
    tw_utf8_shorten(out, text, *(size_t *)limit);
    return true;
}

static tw_status add_matches(tw_op *op, const tw_page *page, cJSON *found, cJSON *elements)
{
    size_t text_limit = LONGEST_TEXT, attribute_limit = LONGEST_ATTRIBUTE;
    tw_status rc = tw_page_mask(op, page, found);
    while (!rc && found && found->child) {
        cJSON *element = cJSON_DetachItemViaPointer(found, found->child);
        if (!(rc = tw_json_push(op, elements, element)))
            rc = tw_json_filter(op, element, shorten, &attribute_limit);
        if (!rc && tw_json_get(element, "text"))
            rc = tw_json_filter(op, tw_json_get(element, "text"), shorten, &text_limit);
    }
    return rc;
}

tw_status tw_page_query(tw_op *op, tw_page *page, const char *selector, const cJSON *attributes,
                        int max_results, bool include_text, cJSON **out)
{
    tw_placed_world *frames = NULL;
    size_t count = 0;
    int total = 0;
    cJSON *answer = tw_json("{total:0, elements:[]}");
    cJSON *elements = tw_json_get(answer, "elements");
    tw_status rc = answer ? tw_page_worlds(op, page, &frames, &count) : tw_op_nomem(op);
    for (size_t i = 0; !rc && i < count; i++) {
        cJSON *found = NULL;
        cJSON *names = cJSON_IsArray(attributes) ? tw_json("%j", attributes) : tw_json("[]");
        rc = tw_reading_call(op, frames[i].world, "queryElements",
                             tw_json("[%s, %o, %d, %b]", selector, names,
                                     max_results - cJSON_GetArraySize(elements), include_text),
                             &found);
        if (!rc)
            rc = add_matches(op, page, tw_json_get(found, "elements"), elements);
        total += tw_json_int(found, "total", 0);
        cJSON_Delete(found);
    }
    if (!rc)
        rc = tw_json_set(op, answer, "total", tw_json("%d", total));
    free(frames);
    if (rc)
        cJSON_Delete(answer);
    *out = rc ? NULL : answer;
    return rc;
}

tw_status tw_page_shown_text(tw_op *op, tw_page *page, tw_buf *out)
{
    tw_tab *tab;
    if (!tw_context_position(tw_page_context(page)).dialog_open)
        return tw_page_text(op, page, NULL, out);
    tw_status rc = tw_context_focused_tab(op, tw_page_context(page), &tab);
    if (rc)
        return rc;
    cJSON *dialog = tw_tab_dialog(tab);
    tw_page_mask_text(page, tw_json_string(dialog, "message", ""), out);
    cJSON_Delete(dialog);
    tw_tab_release(tab);
    return tw_buf_check(op, out);
}
