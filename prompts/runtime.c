#include "prompts/runtime.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A name such as Europe/Oslo where the system has one, else the abbreviation. */
static void write_zone_name(tw_buf *out, const struct tm *now)
{
    static const char folder[] = "zoneinfo/";
    char link[PATH_MAX] = "";
    const char *zone = getenv("TZ");
    if (!zone && readlink("/etc/localtime", link, sizeof link - 1) > 0)
        zone = link;
    const char *inside = zone ? strstr(zone, folder) : NULL;
    if (inside)
        zone = inside + strlen(folder);
    else if (zone && *zone == ':')
        zone++;
    bool named = zone && *zone != '/' && strchr(zone, '/') && !strchr(zone, ',');
    tw_buf_puts(out, named ? zone : now->tm_zone);
}

void tw_prompt_runtime_line(tw_buf *out)
{
    static const char *const days[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};
    time_t seconds = (time_t)(tw_wall_ms() / 1000);
    struct tm now;
    if (!localtime_r(&seconds, &now))
        return;
    long minutes = labs(now.tm_gmtoff) / 60;
    tw_buf_printf(out, "Today is %s, %04d-%02d-%02d. Time zone: ", days[now.tm_wday],
                  now.tm_year + 1900, now.tm_mon + 1, now.tm_mday);
    write_zone_name(out, &now);
    tw_buf_printf(out, " (UTC%c%02ld:%02ld).", now.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                  minutes % 60);
}
