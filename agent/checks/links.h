/* Finds web and email addresses in prose, Markdown, JSON and page text. */
#pragma once

#include "base/text/buf.h"

typedef enum {
    TW_LINK_URL,  /* with http://, https:// or www., or with a well-known ending such as .com */
    TW_LINK_NAME, /* dotted like a host, but it may as well be a file's name */
    TW_LINK_EMAIL
} tw_link_kind;

typedef struct {
    tw_link_kind kind;
    const char *start;
    const char *end; /* before any punctuation that belongs to the sentence */
    const char *host_end;
} tw_link;

/* The first link in text. */
bool tw_link_find(const char *text, tw_link *link);

/* Where an address that begins at start ends. */
const char *tw_link_end(const char *start);

/* Appends one spelling for all that mean the same address: no scheme, www., default port, final
 * slash or anchor, a lower-case host, and escapes decoded. */
void tw_link_normalise(tw_buf *out, const char *start, const char *end);
