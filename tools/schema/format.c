/* The string formats that Pydantic and Zod write. Any other is a note for the model, unchecked. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "tools/schema/internal.h"

#define DATE "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])"
/* The zone may be left out: Pydantic has one name for both, and a page seldom shows it. */
#define TIME                                                                                       \
    "([01]\\d|2[0-3]):[0-5]\\d(:([0-5]\\d|60)(\\.\\d+)?)?(Z|[+-]([01]\\d|2[0-3]):[0-5]\\d)?"
#define AMOUNT(unit) "(\\d+([.,]\\d+)?" unit ")?"
#define LABEL "[\\pL\\pN]([\\pL\\pM\\pN-]{0,61}[\\pL\\pM\\pN])?"
#define UUID "[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"

/* Takes text that starts with a DATE. */
static bool is_on_the_calendar(const char *text)
{
    static const long days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    long year = strtol(text, NULL, 10), month = strtol(text + 5, NULL, 10);
    bool leaps = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return strtol(text + 8, NULL, 10) <= days[month - 1] + leaps;
}

static bool is_ipv4(const char *text)
{
    return inet_pton(AF_INET, text, &(struct in_addr){0}) == 1;
}

static bool is_ipv6(const char *text)
{
    return inet_pton(AF_INET6, text, &(struct in6_addr){0}) == 1;
}

typedef struct {
    const char *name;
    const char *complaint;
    const char *pattern;             /* of the whole text */
    bool (*holds)(const char *text); /* optional, once the pattern matches */
} format;

static const format formats[] = {
    {"date", "is not a date such as 2031-04-30", DATE, is_on_the_calendar},
    {"date-time", "is not a date and time such as 2031-04-30T17:05:00Z", DATE "T" TIME,
     is_on_the_calendar},
    {"time", "is not a time such as 17:05:00", TIME},
    {"duration", "is not a duration such as P2DT1H30M",
     "-?P(?=T?\\d)" AMOUNT("Y") AMOUNT("M") AMOUNT("W") AMOUNT("D") //
     "(T(?=\\d)" AMOUNT("H") AMOUNT("M") AMOUNT("S") ")?"},
    {"email", "is not an email address", "[^\\s@<>]+@" LABEL "(\\." LABEL ")+"},
    {"hostname", "is not a host's name", LABEL "(\\." LABEL ")*\\.?"},
    {"uri", "is not a whole address, with its scheme", "[a-z][a-z\\d+.-]*:\\S+"},
    {"uuid", "is not a UUID", UUID},
    {"uuid4", "is not a UUID of version 4", "(?=.{14}4)" UUID},
    {"ipv4", "is not an IPv4 address", ".+", is_ipv4},
    {"ipv6", "is not an IPv6 address", ".+", is_ipv6},
};

tw_status tw_schema_test_format(tw_op *op, const char *name, const char *text,
                                const char **complaint)
{
    const format *f = formats;
    *complaint = NULL;
    while (!tw_str_equal(f->name, name))
        if (++f == formats + TW_COUNT(formats))
            return TW_OK;
    char *whole = tw_format("^(?:%s)\\z", f->pattern);
    bool found = false;
    tw_status rc =
        whole ? tw_regex_test(op, whole, TW_REGEX_NOCASE, text, &found) : tw_op_nomem(op);
    free(whole);
    if (!rc && (!found || (f->holds && !f->holds(text))))
        *complaint = f->complaint;
    return rc;
}
