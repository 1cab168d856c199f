/* The whole focused page, frames and shadow roots included, as text, pictures and PDF.
 * Text comes back masked, and leaves out what a person cannot see. */
#pragma once

#include "browser/page.h"

/* A tab that shows a PDF gives that document's text. */
tw_status tw_page_markdown(tw_op *op, tw_page *page, bool links, bool images, tw_buf *out);

/* Plain text, of the elements that match css_scope unless it is NULL. */
tw_status tw_page_text(tw_op *op, tw_page *page, const char *css_scope, tw_buf *out);

/* The question of the confirm or prompt that is open, or else the whole page's plain text. */
tw_status tw_page_shown_text(tw_op *op, tw_page *page, tw_buf *out);

/* {total, elements: [{tag, text?, attributes}]}. attributes is an array of names, or NULL. */
tw_status tw_page_query(tw_op *op, tw_page *page, const char *selector, const cJSON *attributes,
                        int max_results, bool include_text, cJSON **out);

typedef struct {
    bool png;          /* else JPEG */
    bool labels;       /* draw the last observation's indexes */
    int width, height; /* scale to fit these; 0 keeps the viewport's size */
} tw_screenshot_options;

/* Fields that hold a secret, and secrets in the page's text, are blacked out. */
tw_status tw_page_screenshot(tw_op *op, tw_page *page, const tw_screenshot_options *options,
                             tw_buf *image);

/* A picture of one element, or with index 0 of the whole document. Secrets are left out, as from a
 * PDF. *is_cut says that it was too large to show whole. */
tw_status tw_page_screenshot_of(tw_op *op, tw_page *page, int index, bool png, tw_buf *image,
                                bool *is_cut);

/* A JPEG for the record, which changes nothing that a later action goes by. *layout gets the
 * viewport's size and the last observation's elements: {width, height, boxes: {INDEX: [x, y, w,
 * h]}}. */
tw_status tw_page_picture(tw_op *op, tw_page *page, tw_buf *image, cJSON **layout);

/* options has save_as_pdf's parameters. A tab that shows a PDF gives that document's own bytes.
 * Secrets are left out of a printed page. */
tw_status tw_page_pdf(tw_op *op, tw_page *page, const cJSON *options, tw_buf *pdf);

/* What the page asked to print: html is from tw_effect_take_printout(). */
tw_status tw_page_printout(tw_op *op, tw_page *page, const char *html, tw_buf *pdf);

/* Whether any frame has a secret in its text or in a field. */
tw_status tw_page_shows_secret(tw_op *op, tw_page *page, bool *shown);

/* The text of a PDF file, by poppler. Not masked. */
tw_status tw_pdf_text(tw_op *op, const char *path, tw_buf *out);
