/* How paths, requests and numbers are read, in a recording and in a replay alike. */
#include <string.h>

#include "base/text/str.h"
#include "flow/format/format.h"

void tw_flow_path_of_url(tw_buf *out, const char *url)
{
    const char *host = strstr(url, "://"), *route = strchr(url, '#');
    if (!host)
        return;
    const char *path = host + 3 + strcspn(host + 3, "/?#");
    tw_buf_printf(out, "%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "?#"), path);
    if (route && (route[1] == '/' || route[1] == '!'))
        tw_buf_add(out, route, strcspn(route, "?"));
}

bool tw_request_writes(const cJSON *request)
{
    return !tw_json_is(request, "method", "GET") && !tw_json_is(request, "method", "HEAD");
}

static bool separates_digits(const char *at)
{
    return *at && strchr(".,' ", *at) && tw_is_digit(at[1]) &&
           (*at != ' ' || strspn(at + 1, "0123456789") == 3);
}

/* A minus sign comes before the digits or their currency sign, and is no hyphen after a word. */
static bool is_negative(const char *text, const char *digits)
{
    for (const char *at = digits; at > text && digits - at < 7;) {
        at--;
        if (*at == '-' || tw_str_starts(at, "−"))
            return at == text || !tw_is_alpha(at[-1]);
        if (*at != '$' && (unsigned char)*at < 0x80)
            break;
    }
    return false;
}

/* The last mark is the decimal one,
 * unless it repeats, or is a lone comma before three digits. */
bool tw_number_in(const char *text, double *out)
{
    const char *start = text + strcspn(text, "0123456789"), *end = start, *mark = NULL;
    char digits[64];
    size_t size = 0;
    while (tw_is_digit(*end) || (end > start && separates_digits(end))) {
        if (*end == '.' || *end == ',')
            mark = end;
        end++;
    }
    if (end == start || end - start > 60)
        return false;
    size_t before = mark ? (size_t)(mark - start) : 0;
    if (mark && (memchr(start, *mark, before) ||
                 (*mark == ',' && end - mark == 4 && *start != '0' && !memchr(start, '.', before))))
        mark = NULL;
    if (is_negative(text, start))
        digits[size++] = '-';
    for (const char *at = start; at < end; at++)
        if (tw_is_digit(*at) || at == mark)
            digits[size++] = at == mark ? '.' : *at;
    digits[size] = 0;
    return tw_str_number(digits, out);
}
