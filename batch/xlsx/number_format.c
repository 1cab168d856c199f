#include "batch/xlsx/number_format.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "batch/xlsx/format_section.h"

enum { PRECISION = 15, MAX_DENOMINATOR = 9999 };

/* A number in decimal, with the 15 digits that a spreadsheet works with: 2.675 rounds up, although
 * the nearest double is just below it. */
typedef struct {
    char digits[PRECISION + 2]; /* the first is a 0 for a carry */
    int exponent;               /* of that one */
} decimal;

static decimal to_decimal(double number)
{
    char text[32];
    decimal d = {"0"};
    snprintf(text, sizeof text, "%.*e", PRECISION - 1, fabs(number));
    const char *e = strchr(text, 'e');
    d.digits[1] = text[0];
    memcpy(d.digits + 2, e - (PRECISION - 1), PRECISION - 1);
    d.exponent = (int)strtol(e + 1, NULL, 10) + 1;
    return d;
}

static char digit_at(const decimal *d, int power)
{
    int place = d->exponent - power;
    if (place < 0 || place > PRECISION)
        return '0';
    return d->digits[place];
}

static void round_to(decimal *d, int decimals)
{
    bool carries = digit_at(d, -decimals - 1) >= '5';
    for (int place = PRECISION; place >= 0; place--) {
        if (d->exponent - place < -decimals || (carries && d->digits[place] == '9')) {
            d->digits[place] = '0';
        } else if (carries) {
            d->digits[place]++;
            carries = false;
        }
    }
}

/* The powers of its first and last digit that are not 0. For zero, they are below and above all. */
static int highest(const decimal *d)
{
    size_t zeros = strspn(d->digits, "0");
    return d->digits[zeros] ? d->exponent - (int)zeros : INT_MIN;
}

static int lowest(const decimal *d)
{
    for (int place = PRECISION; place >= 0; place--)
        if (d->digits[place] != '0')
            return d->exponent - place;
    return INT_MAX;
}

/* Never with an exponent, which a spreadsheet shows only because its column is narrow. */
static void add_general(tw_buf *out, double number)
{
    decimal d = to_decimal(number);
    for (int power = highest(&d) > 0 ? highest(&d) : 0; power >= 0 || power >= lowest(&d);
         power--) {
        tw_buf_puts(out, power == -1 ? "." : "");
        tw_buf_putc(out, digit_at(&d, power));
    }
}

/* ---- Digits ---- */

static int count_digits(const tw_format_section *section, int from, int to)
{
    int count = 0;
    for (; from < to; from++)
        count += section->tokens[from].kind == TW_TOKEN_DIGIT;
    return count;
}

typedef struct {
    decimal value;
    int point, end; /* the places of the point and of the exponent, or else the end */
    int whole;      /* how many digits stand before the point */
    int exponent;
    bool has_groups; /* of thousands */
} layout;

static layout lay_out(double number, const tw_format_section *section)
{
    layout l = {to_decimal(number), .end = tw_format_section_find(section, TW_TOKEN_EXPONENT, 0)};
    l.point = tw_format_section_find(section, TW_TOKEN_POINT, 0);
    l.point = l.point < l.end ? l.point : l.end;
    l.whole = count_digits(section, 0, l.point);
    for (int i = 0; i < l.end; i++) {
        bool is_comma = section->tokens[i].kind == TW_TOKEN_COMMA && count_digits(section, 0, i);
        bool groups = is_comma && count_digits(section, i, l.point);
        l.has_groups |= groups;
        l.value.exponent += section->tokens[i].kind == TW_TOKEN_PERCENT ? 2
                            : is_comma && !groups                       ? -3
                                                                        : 0;
    }
    int decimals = count_digits(section, l.point, l.end);
    /* Twice, since rounding may add a digit. */
    for (int i = 0; i < 2; i++) {
        if (l.end < section->count && highest(&l.value) != INT_MIN) {
            int step = l.whole ? l.whole : 1;
            int shift = (int)floor((double)highest(&l.value) / step) * step;
            l.exponent += shift;
            l.value.exponent -= shift;
        }
        round_to(&l.value, decimals);
    }
    return l;
}

static void add_whole_digits(tw_buf *out, const layout *l, int from, int to)
{
    for (int power = from; power >= to; power--) {
        tw_buf_putc(out, digit_at(&l->value, power));
        tw_buf_puts(out, l->has_groups && power && power % 3 == 0 ? "," : "");
    }
}

/* The first digit of the format takes all that the number has beyond it. */
static void add_digit(tw_buf *out, const layout *l, char placeholder, int power)
{
    int top = highest(&l->value);
    if (power >= 0 && (placeholder == '0' || top >= power))
        add_whole_digits(out, l, power == l->whole - 1 && top > power ? top : power, power);
    else if (power < 0 && (placeholder == '0' || lowest(&l->value) <= power))
        tw_buf_putc(out, digit_at(&l->value, power));
}

/* Excel shows "7." for 7 in the format #.##, which no form would take. */
static bool is_bare_point(const layout *l, const tw_format_section *section)
{
    const tw_format_token *next =
        l->point + 1 < section->count ? &section->tokens[l->point + 1] : NULL;
    return next && next->kind == TW_TOKEN_DIGIT && *next->text != '0' && lowest(&l->value) >= 0;
}

static void add_number(tw_buf *out, double number, bool is_negative,
                       const tw_format_section *section)
{
    layout l = lay_out(number, section);
    bool is_general = tw_format_section_find(section, TW_TOKEN_GENERAL, 0) < section->count ||
                      tw_format_section_find(section, TW_TOKEN_TEXT, 0) < section->count;
    tw_buf_puts(out, is_negative && (is_general || highest(&l.value) != INT_MIN) ? "-" : "");
    for (int i = 0, power = l.whole - 1; i < section->count; i++) {
        const tw_format_token *token = &section->tokens[i];
        if (i == l.point && i < l.end && !l.whole)
            add_whole_digits(out, &l, highest(&l.value), 0);
        if (token->kind == TW_TOKEN_GENERAL || token->kind == TW_TOKEN_TEXT)
            add_general(out, number);
        else if (token->kind == TW_TOKEN_DIGIT && i < l.end)
            add_digit(out, &l, *token->text, power--);
        else if (i == l.end)
            tw_buf_printf(out, "%c%s%0*d", *token->text,
                          l.exponent < 0          ? "-"
                          : token->text[1] == '+' ? "+"
                                                  : "",
                          count_digits(section, i, section->count), abs(l.exponent));
        else if (token->kind != TW_TOKEN_DIGIT && token->kind != TW_TOKEN_COMMA &&
                 (i != l.point || !is_bare_point(&l, section)))
            tw_buf_add(out, token->text, (size_t)token->size);
    }
}

/* ---- Fractions, as in "# ?/?" and "# ??/16" ---- */

static bool is_fraction(const tw_format_section *section, int slash)
{
    return slash > 0 && slash + 1 < section->count &&
           section->tokens[slash - 1].kind == TW_TOKEN_DIGIT &&
           (*section->tokens[slash - 1].text == '?' || *section->tokens[slash + 1].text == '?');
}

static long best_denominator(double part, long most)
{
    long best = 1;
    for (long each = 2; each <= most && each <= MAX_DENOMINATOR; each++)
        if (fabs(round(part * (double)each) / (double)each - part) + 1e-12 <
            fabs(round(part * (double)best) / (double)best - part))
            best = each;
    return best;
}

static void add_fraction(tw_buf *out, double number, bool is_negative,
                         const tw_format_section *section, int slash)
{
    int start = slash;
    while (start && section->tokens[start - 1].kind == TW_TOKEN_DIGIT)
        start--;
    double size = fabs(number), part = size - floor(size);
    long below = strtol(section->tokens[slash + 1].text, NULL, 10);
    if (below <= 0 || below > MAX_DENOMINATOR)
        below = best_denominator(
            part, lround(fmin(pow(10, count_digits(section, slash, section->count)) - 1,
                              MAX_DENOMINATOR)));
    double above = round(part * (double)below), whole = floor(size) + floor(above / (double)below);
    bool is_mixed = count_digits(section, 0, start) > 0;
    above = fmod(above, (double)below) + (is_mixed ? 0 : whole * (double)below);
    tw_buf_puts(out, is_negative && (whole || above) ? "-" : "");
    if (is_mixed && (whole || !above))
        add_general(out, whole);
    if (is_mixed && !above)
        return;
    tw_buf_puts(out, is_mixed && whole ? " " : "");
    add_general(out, fmin(above, 1e300));
    tw_buf_printf(out, "/%ld", below);
}

/* ---- Sections ---- */

static bool holds(const char *condition, double number)
{
    char text[32] = "";
    size_t signs = strspn(condition, "<>="), size = strcspn(condition + signs, "]");
    double bound;
    if (size >= sizeof text || !tw_str_number(memcpy(text, condition + signs, size), &bound))
        return false;
    return memchr(condition, number < bound ? '<' : number > bound ? '>' : '=', signs) != NULL;
}

/* With no conditions, they are for positive numbers, negative ones and zero. Returns whether the
 * section shows the sign in its own way. */
static bool choose_section(const char *format, double number, tw_format_section *section)
{
    const char *next = tw_format_section_read(format, section);
    if (section->condition) {
        while (next && section->condition && !holds(section->condition, number))
            next = tw_format_section_read(next, section);
        return section->condition && !holds(section->condition, 0) &&
               !holds(section->condition, -number) && *section->condition == '<';
    }
    int wanted = number > 0 ? 0 : number < 0 ? 1 : 2;
    for (; wanted && next; wanted--)
        next = tw_format_section_read(next, section);
    if (!wanted && tw_format_section_find(section, TW_TOKEN_TEXT, 0) == section->count)
        return number < 0;
    tw_format_section_read(format, section);
    return false;
}

void tw_number_show(tw_buf *out, double number, const char *format, bool counts_from_1904)
{
    tw_format_section section;
    bool is_negative =
        !choose_section(*format ? format : "General", number, &section) && number < 0;
    int slash = tw_format_section_find(&section, TW_TOKEN_SLASH, 0);
    if (tw_format_section_find(&section, TW_TOKEN_DATE, 0) < section.count ||
        tw_format_section_find(&section, TW_TOKEN_ELAPSED, 0) < section.count) {
        if (!tw_date_show(out, is_negative ? number : fabs(number), &section, counts_from_1904))
            tw_number_show(out, number, "General", false);
    } else if (is_fraction(&section, slash)) {
        add_fraction(out, number, is_negative, &section, slash);
    } else {
        add_number(out, number, is_negative, &section);
    }
}

void tw_text_show(tw_buf *out, const char *text, const char *format)
{
    tw_format_section section;
    while ((format = tw_format_section_read(format, &section)))
        continue;
    int place = tw_format_section_find(&section, TW_TOKEN_TEXT, 0);
    if (place == section.count)
        tw_buf_puts(out, text);
    for (int i = 0; place < section.count && i < section.count; i++)
        if (section.tokens[i].kind == TW_TOKEN_TEXT)
            tw_buf_puts(out, text);
        else
            tw_buf_add(out, section.tokens[i].text, (size_t)section.tokens[i].size);
}
