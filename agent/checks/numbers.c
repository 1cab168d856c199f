/* Numbers in all their spellings. A spelling may have two readings: 1.249 is a little over one in
 * London and a little over a thousand in Berlin. Evidence supports each, and a claim needs one. */
#include <stdlib.h>
#include <string.h>

#include "agent/checks/facts.h"
#include "base/text/encoding.h"
#include "base/text/str.h"

enum { MAX_DIGITS = 40, MIN_PHONE_DIGITS = 7, MAX_PHONE_DIGITS = 19 };

typedef struct {
    const char *start;
    const char *end;
} span;

/* digits × 10^exponent, with no zero at either end of the digits. */
typedef struct {
    char digits[MAX_DIGITS];
    int count;
    int exponent;
} decimal;

typedef struct {
    const char *word;
    int exponent;
    bool may_be_a_unit; /* 5m may be metres */
} scale;

static const scale scales[] = {
    {"k", 3},       {"thousand", 3}, {"lakh", 5},     {"m", 6, true},   {"mn", 6},
    {"mio", 6},     {"million", 6},  {"millions", 6}, {"millionen", 6}, {"crore", 7},
    {"b", 9, true}, {"bn", 9},       {"billion", 9},  {"trillion", 12}, {"千", 3},
    {"万", 4},      {"萬", 4},       {"亿", 8},       {"億", 8},
};

/* A page may spell out what an answer gives in digits. Each list counts from 1. */
static const char *const counting_words[] = {"one",   "two",   "three", "four", "five",   "six",
                                             "seven", "eight", "nine",  "ten",  "eleven", "twelve"};
static const char *const months[] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};

static void trim_zeros(decimal *number)
{
    while (number->count && number->digits[number->count - 1] == '0') {
        number->count--;
        number->exponent++;
    }
}

static bool push_digit(decimal *number, char digit)
{
    if (number->count == MAX_DIGITS)
        return false;
    if (number->count || digit != '0')
        number->digits[number->count++] = digit;
    return true;
}

static uint64_t key_of(decimal number, int shift)
{
    trim_zeros(&number);
    uint64_t exponent = number.count ? (uint64_t)(number.exponent + shift) : 0;
    return tw_hash(number.digits, (size_t)number.count) + exponent * UINT64_C(0x9E3779B97F4A7C15);
}

/* The key of a rounded figure. Only a claim such as 1.2k may rest on one. */
static uint64_t rounded_key(uint64_t key)
{
    return ~key;
}

/* Groups of three, or of two and then three as in India. */
static bool is_grouped(const char *start, const char *end)
{
    int groups = 0;

    for (const char *at = start; at < end; at++, groups++) {
        const char *group = at;
        while (at < end && tw_is_digit(*at))
            at++;
        if (at == end)
            return !groups || at - group == 3;
        if (at - group > 3 || (groups ? at - group < 2 : *group == '0'))
            return false;
    }
    return true;
}

/* Reads text with `point` as its decimal mark, and any other mark as a grouping. */
static bool read_as(span text, char point, decimal *number)
{
    const char *mark = memchr(text.start, point, (size_t)(text.end - text.start));

    *number = (decimal){0};
    if (!is_grouped(text.start, mark ? mark : text.end))
        return false;
    for (const char *at = text.start; at < text.end; at++) {
        bool in_fraction = mark && at > mark;
        if (tw_is_digit(*at) ? !push_digit(number, *at) : in_fraction)
            return false;
        number->exponent -= in_fraction;
    }
    return true;
}

static size_t readings_of(span text, decimal readings[2])
{
    size_t count = read_as(text, '.', &readings[0]);
    bool has_marks = text.start + strspn(text.start, "0123456789") < text.end;

    return count + (has_marks && read_as(text, ',', &readings[count]));
}

/* The number that begins at `at`, with the marks between its digits. */
static span number_at(const char *text, const char *at, const char *end)
{
    span number = {at, at};
    bool may_group_by_space = strspn(at, "0123456789") <= 3;

    if (at > text && at[-1] == '.' && (at - 1 == text || strchr(" \n\t($", at[-2])))
        number.start--;
    for (;;) {
        while (at < end && tw_is_digit(*at))
            at++;
        if (end - at < 2 || !tw_is_digit(at[1]))
            break;
        if (*at == '.' || *at == ',')
            may_group_by_space = false;
        else if ((*at != ' ' && *at != '\'') || !may_group_by_space ||
                 strspn(at + 1, "0123456789") != 3)
            break;
        at++;
    }
    number.end = at;
    return number;
}

/* The word such as k or million that follows a number, or NULL. *end moves past it. */
static const scale *scale_after(const char **end)
{
    const char *word = *end + (**end == ' ');

    for (size_t i = 0; i < TW_COUNT(scales); i++) {
        const char *name = scales[i].word;
        if (tw_to_lower(*word) != *name || !tw_str_starts_nocase(word, name))
            continue;
        const char *after = word + strlen(name);
        if (!tw_is_alpha(*name) || !(tw_is_alpha(*after) || tw_is_digit(*after))) {
            *end = after;
            return &scales[i];
        }
    }
    return NULL;
}

/* The mark at which a span may be several numbers rather than one, or 0. */
static char splitting_mark(const char *text, span number, size_t reading_count)
{
    size_t size = (size_t)(number.end - number.start);
    bool among_fields = (number.start > text && strchr(",[", number.start[-1])) ||
                        (*number.end == ',' && number.end[1] && number.end[1] != ' ');

    if (memchr(number.start, ' ', size))
        return ' ';
    if ((among_fields || !reading_count) && memchr(number.start, ',', size))
        return ',';
    return !reading_count && memchr(number.start + 1, '.', size - 1) ? '.' : '\0';
}

/* Takes the next piece off the front of *rest. */
static bool next_piece(span *rest, char mark, span *piece)
{
    if (rest->start >= rest->end)
        return false;
    const char *stop = memchr(rest->start + 1, mark, (size_t)(rest->end - rest->start - 1));
    *piece = (span){rest->start, stop ? stop : rest->end};
    rest->start = stop ? stop + 1 : rest->end;
    return true;
}

/* Digits in groups, as in +1 (555) 010-2030. Gives their end, or NULL; keys[0] stands for them all
 * and keys[1] for those after the first group, which may be a country's code. */
static const char *phone_number_at(const char *at, const char *end, uint64_t keys[2])
{
    decimal all = {0}, local = {0};
    int digits = 0, groups = 1, points = 0;

    for (; digits <= MAX_PHONE_DIGITS; at++, digits++) {
        size_t gap = at < end ? strspn(at, " -().") : 0;
        if (at + gap >= end || gap > 2 || !tw_is_digit(at[gap]) || (gap == 2 && *at == '.'))
            break;
        groups += gap > 0;
        points += *at == '.';
        at += gap;
        push_digit(&all, *at);
        if (groups > 1)
            push_digit(&local, *at);
    }
    if (groups < 2 || points == 1 || digits < MIN_PHONE_DIGITS || digits > MAX_PHONE_DIGITS)
        return NULL;
    keys[0] = key_of(all, 0);
    keys[1] = local.count >= MIN_PHONE_DIGITS ? key_of(local, 0) : keys[0];
    return at;
}

static uint64_t key_of_integer(int value, int shift)
{
    decimal number = {0};

    for (int place = 1000; place; place /= 10)
        push_digit(&number, (char)('0' + value / place % 10));
    return key_of(number, shift);
}

/* 1,249 supports 1.2k and 1.25k. */
static void add_roundings(const decimal *number, const tw_fact_sink *sink)
{
    int leading = number->count ? number->digits[0] - '0' : 0;

    for (int kept = 2; kept <= 3 && kept < number->count; kept++) {
        leading = leading * 10 + number->digits[kept - 1] - '0';
        int rounded = leading + (number->digits[kept] >= '5');
        int shift = number->count - kept + number->exponent;
        if (number->count + number->exponent > 3)
            sink->add(sink->user, rounded_key(key_of_integer(rounded, shift)));
    }
}

static void read_number(const char *text, span number, const tw_fact_sink *sink)
{
    decimal readings[2];
    size_t count = readings_of(number, readings);
    const char *end = number.end;
    const scale *scaled = scale_after(&end);
    char mark = splitting_mark(text, number, count);

    if (!count)
        sink->add(sink->user, tw_hash(number.start, (size_t)(number.end - number.start)));
    for (size_t i = 0; i < count; i++) {
        sink->add(sink->user, key_of(readings[i], 0));
        if (scaled)
            sink->add(sink->user, key_of(readings[i], scaled->exponent));
        add_roundings(&readings[i], sink);
    }
    for (span piece; mark && next_piece(&number, mark, &piece);)
        read_number(text, piece, sink);
}

/* 5:30 pm supports 17:30, and the reverse. */
static void read_hour(span number, const tw_fact_sink *sink)
{
    const char *rest = number.end;
    bool has_minutes = *rest == ':' && strspn(rest + 1, "0123456789") == 2;
    int hour = number.end - number.start <= 2 ? (int)strtol(number.start, NULL, 10) : 0;

    rest += has_minutes ? 3 : 0;
    rest += *rest == ' ';
    bool is_pm = (tw_str_starts_nocase(rest, "pm") && !tw_is_alpha(rest[2])) ||
                 tw_str_starts_nocase(rest, "p.m.");
    if (is_pm && hour >= 1 && hour <= 11)
        sink->add(sink->user, key_of_integer(hour + 12, 0));
    else if (has_minutes && hour >= 13 && hour <= 23)
        sink->add(sink->user, key_of_integer(hour - 12, 0));
}

/* An observation writes a price with raised cents as 24^99. */
static void read_raised_cents(span number, const tw_fact_sink *sink)
{
    decimal readings[2];
    const char *cents = number.end + 1;

    if (*number.end != '^' || strspn(cents, "0123456789") != 2)
        return;
    for (size_t i = readings_of(number, readings); i--;)
        if (!readings[i].exponent && push_digit(&readings[i], cents[0]) &&
            push_digit(&readings[i], cents[1]))
            sink->add(sink->user, key_of(readings[i], -2));
}

static void read_word(const char *word, size_t length, const tw_fact_sink *sink)
{
    if (length == 4 && tw_str_starts_nocase(word, "zero"))
        sink->add(sink->user, key_of_integer(0, 0));
    for (int i = 0; length >= 3 && i < (int)TW_COUNT(months); i++) {
        const char *count = counting_words[i];
        bool is_count = tw_to_lower(*word) == *count && length == strlen(count) &&
                        tw_str_starts_nocase(word, count);
        bool is_month = *word == *months[i] && (length == 3 || length == strlen(months[i])) &&
                        !strncmp(word, months[i], length);
        if (is_count || is_month)
            sink->add(sink->user, key_of_integer(i + 1, 0));
    }
}

void tw_numbers_read(const char *text, const char *start, const char *end, const tw_fact_sink *sink)
{
    uint64_t keys[2];

    for (const char *at = start; at < end;) {
        if (tw_is_digit(*at)) {
            span number = number_at(text, at, end);
            if (phone_number_at(at, end, keys)) {
                sink->add(sink->user, keys[0]);
                sink->add(sink->user, keys[1]);
            }
            read_number(text, number, sink);
            read_hour(number, sink);
            read_raised_cents(number, sink);
            at = number.end;
        } else if (tw_is_alpha(*at)) {
            const char *word = at;
            while (at < end && tw_is_alpha(*at))
                at++;
            read_word(word, (size_t)(at - word), sink);
        } else if (at[0] == '&' && at[1] == '#') {
            at += 2 + strspn(at + 2, "x0123456789");
        } else {
            at++;
        }
    }
}

/* 5.3.2026 may be put together from its parts, but a version such as 2.14.2 may not. */
static bool is_dotted_date(span number)
{
    ptrdiff_t sizes[4] = {0};
    size_t count = 0;

    for (span piece; count < 4 && next_piece(&number, '.', &piece);)
        sizes[count++] = piece.end - piece.start;
    return count == 3 && sizes[1] <= 2 &&
           (sizes[0] == 4 || sizes[2] == 4 || (sizes[0] == 2 && sizes[1] == 2 && sizes[2] == 2));
}

static bool is_known(const char *text, span number, const tw_fact_judge *judge)
{
    decimal readings[2];
    size_t count = readings_of(number, readings);
    const char *end = number.end;
    const scale *scaled = scale_after(&end);
    char mark = splitting_mark(text, number, count);

    if (!count &&
        judge->knows(judge->user, tw_hash(number.start, (size_t)(number.end - number.start))))
        return true;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(readings[i], scaled ? scaled->exponent : 0);
        if (judge->knows(judge->user, key) ||
            (scaled && judge->knows(judge->user, rounded_key(key))) ||
            (scaled && scaled->may_be_a_unit && judge->knows(judge->user, key_of(readings[i], 0))))
            return true;
    }
    if (mark == '.' && !is_dotted_date(number))
        return false;
    for (span piece; mark && next_piece(&number, mark, &piece);)
        if (!is_known(text, piece, judge))
            return false;
    return mark;
}

static void check_number(const char *text, span number, const tw_fact_judge *judge)
{
    decimal readings[2];
    const char *end = number.end;

    if (is_known(text, number, judge))
        return;
    if (splitting_mark(text, number, readings_of(number, readings)) == ',') {
        for (span piece; next_piece(&number, ',', &piece);)
            check_number(text, piece, judge);
        return;
    }
    const scale *scaled = scale_after(&end);
    if (scaled && scaled->may_be_a_unit && *number.end == ' ')
        end = number.end;
    judge->unknown(judge->user, number.start, (size_t)(end - number.start), false);
}

/* Whether the number stands where a list's does: 1. or 1) or (1) or [1], #1, Step 1, | 1 |. */
static bool stands_as_a_label(const char *text, span number, bool continues_list)
{
    const char *before = number.start;
    const char *after = number.end + strspn(number.end, "*");

    while (before > text && strchr(" \t*#>-|", before[-1]))
        before--;
    bool opens_line = before == text || before[-1] == '\n';
    char previous = number.start > text ? number.start[-1] : '\n';
    bool word_follows = after[0] && after[1] && strchr(" *", after[1]);

    if ((previous == '[' && *after == ']') || previous == '#' ||
        (before - text >= 4 && tw_str_starts_nocase(before - 4, "step")))
        return true;
    if (*after == ')')
        return word_follows && strchr(" \n\t*(", previous);
    if (*after == '.')
        return word_follows &&
               (opens_line || before[-1] == ':' || (continues_list && previous == ' '));
    return opens_line && (tw_str_starts(after, " |") || tw_str_starts(after, "、"));
}

/* A label counts as numbering only in sequence, so that "249. That is the price" stays a claim. */
static bool numbers_a_list(const char *text, span number, int *list_position)
{
    int value = 0;

    for (const char *at = number.start; at < number.end; at++) {
        if (!tw_is_digit(*at) || value > *list_position)
            return false;
        value = value * 10 + *at - '0';
    }
    bool is_next = value == *list_position + 1;
    if (value > *list_position + 1 || !stands_as_a_label(text, number, is_next && value > 1))
        return false;
    *list_position += is_next;
    return true;
}

void tw_numbers_check(const char *text, const char *start, const char *end, int *list_position,
                      const tw_fact_judge *judge)
{
    uint64_t keys[2];

    for (const char *at = start; at < end;) {
        if (!tw_is_digit(*at)) {
            at++;
            continue;
        }
        span number = number_at(text, at, end);
        const char *phone_end = phone_number_at(at, end, keys);
        if (phone_end && judge->knows(judge->user, keys[0]))
            number.end = phone_end;
        else if (!numbers_a_list(text, number, list_position))
            check_number(text, number, judge);
        at = number.end;
    }
}
