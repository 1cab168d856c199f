/* Dates and times, which a spreadsheet keeps as a number of days. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/text/str.h"
#include "batch/xlsx/format_section.h"
#include "batch/xlsx/number_format.h"

enum {
    DAY_S = 86400,
    DAYS_FROM_1900 = 25569, /* to 1970, with the 29 February 1900 that spreadsheets believe in */
    DAYS_FROM_1904 = 24107,
    FALSE_LEAP_DAY = 60,
    LAST_DAY = 2958465,
    MAX_DECIMALS = 3
};

typedef struct {
    struct tm fields;
    long long seconds; /* since day 0 */
    int decimals, fraction;
    bool has_half_day;
} moment;

static int decimals_at(const tw_format_section *section, int point)
{
    int count = 0;
    while (count < MAX_DECIMALS && point + count + 1 < section->count &&
           section->tokens[point + count + 1].kind == TW_TOKEN_DIGIT)
        count++;
    return section->tokens[point].kind == TW_TOKEN_POINT ? count : 0;
}

static char nearest_part(const tw_format_section *section, int place, int step)
{
    for (place += step; place >= 0 && place < section->count; place += step)
        if (section->tokens[place].kind == TW_TOKEN_DATE ||
            section->tokens[place].kind == TW_TOKEN_ELAPSED)
            return tw_to_lower(*section->tokens[place].text);
    return '\0';
}

static void add_name(tw_buf *out, const struct tm *fields, const char *pattern, bool is_initial)
{
    char name[32];
    size_t size = strftime(name, sizeof name, pattern, fields);
    tw_buf_add(out, name, is_initial && size ? 1 : size);
}

/* An m means minutes after hours or before seconds, and the month elsewhere. */
static void add_part(tw_buf *out, const moment *m, const tw_format_section *section, int place)
{
    const struct tm *f = &m->fields;
    int size = section->tokens[place].size, width = size > 1 ? 2 : 1;
    char part = tw_to_lower(*section->tokens[place].text);
    bool is_minutes =
        nearest_part(section, place, -1) == 'h' || nearest_part(section, place, 1) == 's';
    if (part == 'y')
        tw_buf_printf(out, "%02d", size > 2 ? f->tm_year + 1900 : (f->tm_year + 1900) % 100);
    else if (part == 'm' && size > 2)
        add_name(out, f, size == 3 ? "%b" : "%B", size == 5);
    else if (part == 'm')
        tw_buf_printf(out, "%0*d", width, is_minutes ? f->tm_min : f->tm_mon + 1);
    else if (part == 'd' && size > 2)
        add_name(out, f, size == 3 ? "%a" : "%A", false);
    else if (part == 'd')
        tw_buf_printf(out, "%0*d", width, f->tm_mday);
    else if (part == 'h')
        tw_buf_printf(out, "%0*d", width,
                      m->has_half_day ? (f->tm_hour + 11) % 12 + 1 : f->tm_hour);
    else
        tw_buf_printf(out, "%0*d", width, f->tm_sec);
}

static void add_token(tw_buf *out, const moment *m, const tw_format_section *section, int place)
{
    const tw_format_token *token = &section->tokens[place];
    int half = token->size / 2;
    char unit = tw_to_lower(*token->text);
    if (token->kind == TW_TOKEN_DATE)
        add_part(out, m, section, place);
    else if (token->kind == TW_TOKEN_ELAPSED)
        tw_buf_printf(out, "%0*lld", token->size,
                      m->seconds / (unit == 'h'   ? 3600
                                    : unit == 'm' ? 60
                                                  : 1));
    else if (token->kind == TW_TOKEN_HALF_DAY)
        tw_buf_add(out, token->text + (m->fields.tm_hour < 12 ? 0 : half + 1), (size_t)half);
    else if (decimals_at(section, place))
        tw_buf_printf(out, ".%0*d", m->decimals, m->fraction);
    else if (token->kind != TW_TOKEN_TEXT)
        tw_buf_add(out, token->text, (size_t)token->size);
}

bool tw_date_show(tw_buf *out, double days, const tw_format_section *section, bool counts_from_1904)
{
    moment m = {.has_half_day =
                    tw_format_section_find(section, TW_TOKEN_HALF_DAY, 0) < section->count};
    if (fabs(days) > LAST_DAY)
        return false;
    for (int i = 0; i < section->count && !m.decimals; i++)
        m.decimals = decimals_at(section, i);
    bool is_elapsed = tw_format_section_find(section, TW_TOKEN_ELAPSED, 0) < section->count;
    long long per_second = llround(pow(10, m.decimals));
    long long ticks = llround((is_elapsed ? fabs(days) : days) * DAY_S * (double)per_second);
    m.seconds = ticks / per_second;
    m.fraction = (int)(llabs(ticks) % per_second);
    int epoch =
        counts_from_1904 ? DAYS_FROM_1904 : DAYS_FROM_1900 - (days > 0 && days < FALSE_LEAP_DAY);
    time_t time = (time_t)(m.seconds - (long long)epoch * DAY_S);
    if (!gmtime_r(&time, &m.fields))
        return false;
    tw_buf_puts(out, is_elapsed && days < 0 ? "-" : "");
    for (int i = 0; i < section->count; i += 1 + decimals_at(section, i))
        add_token(out, &m, section, i);
    return true;
}

bool tw_date_number(const char *text, bool counts_from_1904, double *out)
{
    struct tm fields = {.tm_year = 70, .tm_mday = 1};
    const char *after_date = strptime(text, "%Y-%m-%d", &fields);
    if (!after_date)
        fields = (struct tm){.tm_year = 70, .tm_mday = 1};
    const char *clock = after_date ? after_date : text;
    if (!strptime(clock + (*clock == 'T'), "%H:%M:%S", &fields) && !after_date)
        return false;
    int epoch = !after_date ? 0 : counts_from_1904 ? DAYS_FROM_1904 : DAYS_FROM_1900;
    *out = (double)timegm(&fields) / DAY_S + epoch;
    return true;
}
