#include "base/text/str.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static locale_t c_locale;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t tw_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return c_locale;
}

bool tw_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

bool tw_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool tw_is_alpha(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

char tw_to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

bool tw_str_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool tw_str_equal_nocase(const char *a, const char *b)
{
    return a && b ? tw_str_starts_nocase(a, b) && !a[strlen(b)] : a == b;
}

bool tw_str_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tw_str_starts_nocase(const char *text, const char *prefix)
{
    if (!text)
        return false;
    for (; *prefix; text++, prefix++)
        if (tw_to_lower(*text) != tw_to_lower(*prefix))
            return false;
    return true;
}

static const char *tail_as_long_as(const char *text, const char *suffix)
{
    if (!text)
        return NULL;
    size_t size = strlen(text), wanted = strlen(suffix);
    return size >= wanted ? text + size - wanted : NULL;
}

bool tw_str_ends(const char *text, const char *suffix)
{
    return tw_str_starts(tail_as_long_as(text, suffix), suffix);
}

bool tw_str_ends_nocase(const char *text, const char *suffix)
{
    return tw_str_starts_nocase(tail_as_long_as(text, suffix), suffix);
}

const char *tw_str_find_nocase(const char *text, const char *part)
{
    for (; text; text = *text ? text + 1 : NULL)
        if (tw_str_starts_nocase(text, part))
            return text;
    return NULL;
}

bool tw_str_blank(const char *text)
{
    while (text && tw_is_space(*text))
        text++;
    return !text || !*text;
}

int tw_hex_value(char c)
{
    c = tw_to_lower(c);
    return tw_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

char *tw_str_lower(char *text)
{
    for (char *at = text; at && *at; at++)
        *at = tw_to_lower(*at);
    return text;
}

char *tw_str_trim(char *text)
{
    if (!text)
        return NULL;
    const char *start = text;
    while (tw_is_space(*start))
        start++;
    size_t size = strlen(start);
    while (size && tw_is_space(start[size - 1]))
        size--;
    memmove(text, start, size);
    text[size] = '\0';
    return text;
}

tw_status tw_str_set(tw_op *op, char **slot, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy)
        return tw_op_nomem(op);
    free(*slot);
    *slot = copy;
    return TW_OK;
}

size_t tw_str_replace(tw_buf *out, const char *text, const char *from, const char *to)
{
    size_t count = 0, from_size = strlen(from);
    for (const char *hit; from_size && (hit = strstr(text, from)); count++) {
        tw_buf_add(out, text, (size_t)(hit - text));
        tw_buf_puts(out, to);
        text = hit + from_size;
    }
    tw_buf_puts(out, text);
    return count;
}

bool tw_str_number(const char *text, double *out)
{
    /* strtod would also take hex, inf and nan. */
    if (!text || text[strspn(text, "0123456789+-.eE \t\r\n")])
        return false;
    char *end;
    locale_t host = uselocale(tw_c_locale());
    double number = strtod(text, &end);
    uselocale(host);
    if (end == text || !tw_str_blank(end) || !isfinite(number))
        return false;
    *out = number;
    return true;
}

enum { LONGEST_WORD = 63 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best,
                           cost[i - 1][j - 1] + (tw_to_lower(a[i - 1]) != tw_to_lower(b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void tw_suggestion_offer(tw_suggestion *suggestion, const char *candidate)
{
    size_t size = strlen(suggestion->word), candidate_size = strlen(candidate);
    if (size > LONGEST_WORD || candidate_size > LONGEST_WORD)
        return;
    size_t allowed = size < 5 ? 1 : size < 12 ? 2 : 3;
    size_t distance = edit_distance(suggestion->word, size, candidate, candidate_size);
    /* A part of a name is a weaker hint than a near miss. */
    if (distance > allowed && (size < 4 || !tw_str_find_nocase(candidate, suggestion->word)))
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
