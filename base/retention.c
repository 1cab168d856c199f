#include "base/retention.h"

#include <string.h>

#include "base/option.h"
#include "base/text/str.h"

bool tw_retention_parse(const char *text, tw_retention *out)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"KB", 1e3}, {"MB", 1e6}, {"GB", 1e9}};
    char digits[16] = "";
    size_t size = strspn(text, "0123456789. ");
    double count;
    *out = (tw_retention){0};
    /* 30 may be meant as days or runs, and 6m as months or megabytes: a guess would delete runs. */
    if (!text[size] || tw_str_equal_nocase(text + size, "m") || size >= sizeof digits ||
        !tw_str_number(memcpy(digits, text, size), &count))
        return false;
    for (size_t i = 0; i < TW_COUNT(units); i++)
        if (tw_str_equal_nocase(text + size, units[i].name) && count < 1e9)
            out->bytes = (int64_t)(count * units[i].bytes);
    return out->bytes > 0 || (tw_duration_parse(text, &out->ms) && out->ms > 0);
}
