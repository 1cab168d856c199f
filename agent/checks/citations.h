/* Citations of the form [citation:TITLE](URL), and the pages that they may name. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *start; /* the opening bracket */
    const char *end;   /* just past the closing parenthesis */
    const char *url;
    size_t url_size;
} tw_citation;

/* The first citation in text. */
bool tw_citation_find(const char *text, tw_citation *out);

/* A new string that is the same for each spelling of one page's address: the host's letter case, a
 * default port, percent-encoding, a final slash and an anchor do not count. NULL when memory runs
 * out. */
char *tw_page_key(const char *url);
