/* The page as a picture or a PDF. */
#include <stdlib.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/reading.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

enum { TITLE_SIZE = 80 };

static tw_status save(tw_op *op, tw_session *session, const char *name, const char *extension,
                      const tw_buf *bytes, tw_outcome *outcome)
{
    char *full = tw_format("%s%s", name, tw_str_ends_nocase(name, extension) ? "" : extension);
    char *saved = NULL;
    outcome->guard = "files";
    tw_status rc = full && !bytes->failed
                       ? tw_workspace_save(op, session, full, bytes->data, bytes->size, &saved)
                       : tw_op_nomem(op);
    if (!rc)
        tw_buf_printf(&outcome->text, "Saved %s (%zu bytes)", saved, bytes->size);
    free(full);
    free(saved);
    return rc;
}

/* With no name, it is shown in place of being saved. */
static tw_status shoot_region(tw_op *op, tw_session *session, int index, const char *name,
                              const char *extension, tw_outcome *outcome)
{
    tw_buf image = {0};
    bool shows = tw_str_blank(name), is_cut;
    tw_status rc = tw_page_screenshot_of(
        op, session->page, index, !shows && tw_str_equal(extension, ".png"), &image, &is_cut);
    if (!rc && shows && image.size <= TW_IMAGE_MAX_SIZE) {
        tw_buf_add(&outcome->image, image.data, image.size);
        outcome->image_type = "image/jpeg";
        tw_buf_puts(&outcome->text, "Took a screenshot");
    } else if (!rc) {
        rc = save(op, session, shows ? "screenshot" : name, shows ? ".jpg" : extension, &image,
                  outcome);
    }
    if (!rc && is_cut)
        tw_buf_puts(&outcome->text, ". It is too large to show whole, so its end is cut off");
    tw_buf_clear(&image);
    return rc;
}

static TW_HANDLER(screenshot)
{
    const char *name = tw_json_string(args, "file_name", NULL);
    if (tw_str_blank(name) && !tw_session_has_vision(session))
        return tw_op_fail(op, TW_EFAILED,
                          "no images are shown in this run; give a file_name to save one");
    if (tw_context_position(session->context).dialog_open)
        return tw_op_fail(op, TW_EFAILED, "a dialog is open, and must be answered first");
    const char *given = name ? name : "";
    const char *extension = tw_str_ends_nocase(given, ".jpg")    ? ".jpg"
                            : tw_str_ends_nocase(given, ".jpeg") ? ".jpeg"
                                                                 : ".png";
    int index = tw_json_int(args, "index", 0);
    if (index || tw_json_bool(args, "full_page", false))
        return shoot_region(op, session, index, name, extension, outcome);
    if (tw_str_blank(name)) {
        session->step_image_wanted = true;
        tw_buf_puts(&outcome->text, "A screenshot comes with the next step");
        return TW_OK;
    }
    tw_screenshot_options options = {.png = tw_str_equal(extension, ".png")};
    tw_buf image = {0};
    tw_status rc = tw_page_screenshot(op, session->page, &options, &image);
    if (!rc)
        rc = save(op, session, name, extension, &image, outcome);
    tw_buf_clear(&image);
    return rc;
}

/* A file name from the focused tab's title, which the page chose. */
static tw_status name_after_title(tw_op *op, tw_session *session, tw_buf *name)
{
    cJSON *tabs = NULL;
    const cJSON *tab;
    tw_buf title = {0};
    tw_status rc = tw_context_tabs(op, session->context, &tabs);
    cJSON_ArrayForEach(tab, tabs)
        if (tw_json_bool(tab, "focused", false))
            tw_session_mask(session, tw_json_string(tab, "title", ""), &title);
    const char *text = tw_buf_text(&title);
    bool is_between_words = false;
    for (size_t i = 0, size = tw_utf8_fit(text, TITLE_SIZE); i < size; i++) {
        bool is_kept = tw_is_alpha(text[i]) || tw_is_digit(text[i]) || (text[i] & 0x80);
        if (is_kept && is_between_words && name->size)
            tw_buf_putc(name, '-');
        if (is_kept)
            tw_buf_putc(name, text[i]);
        is_between_words = !is_kept;
    }
    tw_buf_puts(name, name->size ? "" : "page");
    tw_buf_clear(&title);
    cJSON_Delete(tabs);
    return rc;
}

static TW_HANDLER(save_as_pdf)
{
    const char *given = tw_json_string(args, "file_name", NULL);
    tw_buf name = {0}, pdf = {0};
    tw_status rc = TW_OK;
    if (tw_str_blank(given))
        rc = name_after_title(op, session, &name);
    else
        tw_buf_puts(&name, given);
    if (!rc && !(rc = tw_buf_check(op, &name)))
        rc = tw_page_pdf(op, session->page, args, &pdf);
    if (!rc)
        rc = save(op, session, tw_buf_text(&name), ".pdf", &pdf, outcome);
    tw_buf_clear(&name);
    tw_buf_clear(&pdf);
    return rc;
}

const tw_action tw_actions_snapshot[] = {
    {
        .name = "screenshot",
        .description = "See the page in the next step, or save a PNG.",
        .parameters = TW_PARAMS({.name = "file_name", .role = TW_ROLE_OUTPUT},
                                {.name = "full_page",
                                 .type = TW_PARAM_BOOLEAN,
                                 .description = "All of the page, not only what is in view",
                                 .unlisted = true},
                                {.name = "index",
                                 .type = TW_PARAM_INTEGER,
                                 .description = "Only this element",
                                 .min = 1,
                                 .max = INT32_MAX,
                                 .unlisted = true,
                                 .role = TW_ROLE_CONTAINER},
                                {.name = "description", .role = TW_ROLE_IGNORED, .hidden = true}),
        .target = TW_TARGET_PRESENT,
        .traits = {.reach = TW_REACH_LOOKS,
                   .recording = TW_RECORD_IF_NAMED,
                   .playwright = TW_PLAYWRIGHT(
                       {"await savePicture($index, $file_name);", "index"},
                       {"await savePicture(page, $file_name, $full_page);", "full_page"},
                       {"await savePicture(page, $file_name);"})},
        .handler = screenshot,
    },
    {
        .name = "save_as_pdf",
        .rare = true,
        .description = "Save the page as a PDF.",
        .parameters = TW_PARAMS(
            {.name = "file_name", .role = TW_ROLE_OUTPUT},
            {.name = "print_background",
             .rare = true,
             .type = TW_PARAM_BOOLEAN,
             .fallback = "true"},
            {.name = "landscape", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
            {.name = "scale",
             .rare = true,
             .type = TW_PARAM_NUMBER,
             .fallback = "1",
             .min = 0.1,
             .max = 2},
            {.name = "paper_format",
             .rare = true,
             .choices = "Letter|Legal|A4|A3|Tabloid",
             .fallback = "\"Letter\""},
            {.name = "display_header_footer",
             .rare = true,
             .type = TW_PARAM_BOOLEAN,
             .fallback = "true"},
            {.name = "header_template", .rare = true}, {.name = "footer_template", .rare = true}),
        .traits = {.reach = TW_REACH_LOCAL,
                   .playwright = TW_PLAYWRIGHT({"await savePdf(page, $*);"})},
        .handler = save_as_pdf,
    },
    {0},
};
