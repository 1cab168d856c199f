/* String helpers that ignore the host's locale. Letter case means ASCII letter case. */
#pragma once

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/text/buf.h"

/* For uselocale(), around a C library call that would follow the host's locale. */
locale_t tw_c_locale(void);

/* NULL equals only NULL. */
bool tw_str_equal(const char *a, const char *b);
bool tw_str_equal_nocase(const char *a, const char *b);
bool tw_str_starts(const char *text, const char *prefix);
bool tw_str_starts_nocase(const char *text, const char *prefix);
bool tw_str_ends(const char *text, const char *suffix);
bool tw_str_ends_nocase(const char *text, const char *suffix);
const char *tw_str_find_nocase(const char *text, const char *part);
/* NULL, empty or only white space. */
bool tw_str_blank(const char *text);

bool tw_is_space(char c);
bool tw_is_digit(char c);
bool tw_is_alpha(char c);
char tw_to_lower(char c);
/* What a hexadecimal digit stands for, or -1. */
int tw_hex_value(char c);

/* Both change text in place and return it. */
char *tw_str_lower(char *text);
char *tw_str_trim(char *text);

/* Frees *slot and puts a copy of text, which may be NULL, in its place. */
tw_status tw_str_set(tw_op *op, char **slot, const char *text);

/* Appends text with each `from` replaced by `to`. Returns how many there were. */
size_t tw_str_replace(tw_buf *out, const char *text, const char *from, const char *to);

/* True if all of text, apart from white space around it, is a finite decimal number. */
bool tw_str_number(const char *text, double *out);

/* Finds what a mistyped word may have meant: offer each candidate, then read `best`. */
typedef struct {
    const char *word;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} tw_suggestion;

void tw_suggestion_offer(tw_suggestion *suggestion, const char *candidate);
