/* PCRE2 in UTF-8 mode, with limits so that no pattern can stall a run. */
#pragma once

#include "base/op.h"

typedef struct tw_regex tw_regex;

enum { TW_REGEX_NOCASE = 1, TW_REGEX_LITERAL = 2, TW_REGEX_MULTILINE = 4 };

typedef struct {
    bool found;
    size_t start;
    size_t end;
} tw_match;

/* A bad pattern is TW_EUSAGE. A compiled one may be used from many threads. */
tw_status tw_regex_new(tw_op *op, const char *pattern, unsigned flags, tw_regex **out);

/* The first match at or after byte `from`. TW_ELIMIT if the pattern backtracks too much. text must
 * be valid UTF-8, which is checked when `from` is 0. */
tw_status tw_regex_find(tw_op *op, const tw_regex *regex, const char *text, size_t size,
                        size_t from, tw_match *match);

/* Compiles, searches and frees. */
tw_status tw_regex_test(tw_op *op, const char *pattern, unsigned flags, const char *text,
                        bool *found);

void tw_regex_free(tw_regex *regex);
