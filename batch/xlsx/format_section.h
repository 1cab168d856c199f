/* One of a number format's sections, which semicolons divide, as tokens. */
#pragma once

#include "base/text/buf.h"

typedef enum {
    TW_TOKEN_LITERAL,
    TW_TOKEN_DIGIT, /* 0, # or ? */
    TW_TOKEN_POINT,
    TW_TOKEN_COMMA,
    TW_TOKEN_PERCENT,
    TW_TOKEN_SLASH,
    TW_TOKEN_EXPONENT, /* E+ */
    TW_TOKEN_GENERAL,
    TW_TOKEN_TEXT,    /* @ */
    TW_TOKEN_DATE,    /* a run of y, m, d, h or s */
    TW_TOKEN_ELAPSED, /* the same in brackets, which are not part of it */
    TW_TOKEN_HALF_DAY /* AM/PM */
} tw_token_kind;

typedef struct {
    tw_token_kind kind;
    const char *text;
    int size;
} tw_format_token;

typedef struct {
    tw_format_token tokens[256];
    int count;
    const char *condition; /* as in ">=100]...", or NULL */
} tw_format_section;

/* Returns where the next section starts, or NULL. */
const char *tw_format_section_read(const char *format, tw_format_section *out);
/* The place of the first token of this kind from `from` on, or else the count. */
int tw_format_section_find(const tw_format_section *section, tw_token_kind kind, int from);

/* False, with nothing appended, if the number is no date that a spreadsheet can show. */
bool tw_date_show(tw_buf *out, double days, const tw_format_section *section,
                  bool counts_from_1904);
