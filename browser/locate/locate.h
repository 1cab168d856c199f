/* Elements by their meaning, as flows describe them: see docs/reference/flows.md.
 *
 * A target is text, or {role, name, label, text, row, column, within, frame, css, nth, of}. Without
 * `frame` it is in the top document. Shadow roots are searched, and so is all that is off screen.
 */
#pragma once

#include "browser/locate/purpose.h"
#include "browser/page.h"

typedef enum {
    TW_READ_INDEX, /* {index, enabled}; for an action, also tw_locate_identify()'s `locator` */
    TW_READ_VALUE, /* its text, its value, a table's rows or an attribute; null for a secret */
    TW_READ_STATE, /* {text, value, enabled, checked, focused, attributes} */
    TW_READ_ITEM,  /* {"": what tells it from the others, text, href, each column of its row} */
    TW_READ_MATCH, /* {index, role, name, text, enabled, checked?, href?, row?} */
    TW_READ_LIST,  /* {index}, where plain text names a table or a list */
    TW_READ_NAMED  /* as TW_READ_MATCH, and for the first few a `locator` */
} tw_locate_read;

typedef struct {
    const tw_purpose *purpose; /* of an action, or NULL for reading */
    tw_locate_read read;
    const char *attribute;   /* for TW_READ_VALUE, or NULL */
    const cJSON *attributes; /* names for TW_READ_STATE, or NULL */
    int most;                /* more matches than this are counted and not read */
    bool explain;            /* fill `nearest`, which takes longer */
    bool for_model;          /* who names no frames, so they are searched if the top has no match */
    bool masked;             /* words are compared with masked text */
} tw_locate_query;

/* Looks once. *out gets {count, items, nearest}, masked, where `nearest` has a target for each of
 * the first few matches or, with none, for the elements that come closest. TW_EFAILED if the page
 * cannot answer just now. */
tw_status tw_locate(tw_op *op, tw_page *page, const cJSON *target, const tw_locate_query *query,
                    cJSON **out);

/* A target that finds this element and no other, or NULL if nothing describes it. Members that
 * start with "#" are hints for exporters. */
tw_status tw_locate_identify(tw_op *op, tw_page *page, int index, tw_purpose purpose, cJSON **out);

/* The top document's values that have a label or a row: [{value, named_by, capture, pattern?}],
 * where the last two are what a flow's `capture` needs to read it again. Masked. */
tw_status tw_locate_labelled(tw_op *op, tw_page *page, cJSON **out);

/* Adds tw_locate_identify()'s answer as `locator` to a target from tw_page_check(). A page that
 * does not answer leaves it out, and is TW_OK. target may be NULL. */
tw_status tw_locate_annotate(tw_op *op, tw_page *page, tw_purpose purpose, cJSON *target);

/* What a script reads of an element, masked. Index 0 is the top document. */
typedef enum {
    TW_CONTENT_MATCH,  /* as TW_READ_MATCH */
    TW_CONTENT_REGION, /* its lines of text, with the indexes of its controls */
    TW_CONTENT_ROWS,   /* an object for each row or card; a virtual list is scrolled through */
    TW_CONTENT_TEXT /* its text or value; a code editor is asked for the lines that it does not draw
                     */
} tw_content;

/* indexes is an array. Only TW_CONTENT_ROWS takes several, each of which is then one row. */
tw_status tw_locate_content(tw_op *op, tw_page *page, const cJSON *indexes, tw_content what,
                            cJSON **out);
