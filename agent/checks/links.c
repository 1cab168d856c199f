#include "agent/checks/links.h"

#include <string.h>

#include "base/text/str.h"

/* Endings that make a bare name an address. Those that are also file extensions are left out. */
static const char *const well_known_endings[] = {"com", "org", "net", "edu",  "gov",
                                                 "io",  "dev", "de",  "fr",   "uk",
                                                 "jp",  "cn",  "eu",  "info", "test"};

/* What follows an address in escaped text, and in sentences with no spaces. */
static const char *const closers[] = {"&lt;",     "&gt;",     "&quot;",   "&#",       "](",
                                      "\xC2\xA0", "\xC2\xBB", "\xE2\x80", "\xE3\x80", "\xEF\xBC"};

static const char sentence_marks[] = ".,;:!?'*_~([{";

static bool is_alnum(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c);
}

static bool is_host_char(char c)
{
    return is_alnum(c) || c == '-' || c == '.';
}

static bool is_word_char(char c)
{
    return is_host_char(c) || c == '_' || c == '+' || c == '%';
}

static bool closes(const char *at)
{
    if ((unsigned char)*at <= ' ' || strchr("<>\"`\\|", *at))
        return true;
    if (is_alnum(*at))
        return false;
    /* Between the fields of a CSV row, or of a list with no spaces. */
    if ((*at == ',' || *at == ';') && tw_str_starts(at + 1, "http"))
        return true;
    for (size_t i = 0; i < TW_COUNT(closers); i++)
        if (tw_str_starts(at, closers[i]))
            return true;
    return false;
}

const char *tw_link_end(const char *start)
{
    const char *at = start;

    for (int depth = 0; !closes(at); at++) {
        if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at) && --depth < 0)
            break;
    }
    while (at > start && strchr(sentence_marks, at[-1]))
        at--;
    return at;
}

/* The end of a dotted name whose last part is two or more letters, or NULL. */
static const char *dotted_name_end(const char *start, const char **last_part)
{
    const char *end = start;

    while (is_host_char(*end))
        end++;
    while (end > start && !is_alnum(end[-1]))
        end--;
    const char *part = end;
    while (part > start && tw_is_alpha(part[-1]))
        part--;
    *last_part = part;
    return end - part >= 2 && part - start >= 2 && part[-1] == '.' && is_alnum(part[-2]) ? end
                                                                                         : NULL;
}

static bool is_well_known(const char *ending, const char *end)
{
    for (size_t i = 0; i < TW_COUNT(well_known_endings); i++)
        if (strlen(well_known_endings[i]) == (size_t)(end - ending) &&
            tw_str_starts(ending, well_known_endings[i]))
            return true;
    return false;
}

static bool read_full_url(const char *start, const char *host, tw_link *link)
{
    const char *host_end = host;

    while (!closes(host_end) && !strchr("/?#,)", *host_end))
        host_end++;
    const char *end = *host_end && strchr("/?#", *host_end) ? tw_link_end(host) : host_end;
    /* An IPv6 address keeps its bracket. */
    while (end > host && end <= host_end &&
           (strchr(sentence_marks, end[-1]) || (end[-1] == ']' && *host != '[')))
        end--;
    *link = (tw_link){TW_LINK_URL, start, end, host_end < end ? host_end : end};
    return link->host_end > host;
}

/* word is a run of characters that an address may begin with. */
static bool read_link(const char *word, const char *word_end, tw_link *link)
{
    const char *ending, *end;

    if (tw_str_starts(word_end, "://")) {
        const char *scheme = word_end - (tw_to_lower(word_end[-1]) == 's' ? 5 : 4);
        return scheme >= word && tw_str_starts_nocase(scheme, "http") &&
               read_full_url(scheme, word_end + 3, link);
    }
    if (*word_end == '@' && (end = dotted_name_end(word_end + 1, &ending))) {
        *link = (tw_link){TW_LINK_EMAIL, word, end, end};
        return true;
    }
    if (!(end = dotted_name_end(word, &ending)))
        return false;
    bool certain = tw_str_starts_nocase(word, "www.") || is_well_known(ending, end);
    if (*end == ':' && tw_is_digit(end[1]))
        end += 1 + strspn(end + 1, "0123456789");
    *link = (tw_link){certain ? TW_LINK_URL : TW_LINK_NAME, word,
                      *end == '/' ? tw_link_end(end) : end, end};
    return true;
}

bool tw_link_find(const char *text, tw_link *link)
{
    for (const char *at = text; *at;) {
        if (!is_alnum(*at)) {
            at++;
            continue;
        }
        const char *word = at;
        bool dotted = false;
        for (; is_word_char(*at); at++)
            dotted |= *at == '.';
        if ((dotted || *at == ':' || *at == '@') && read_link(word, at, link))
            return true;
    }
    return false;
}

static const char *write_host(tw_buf *out, const char *at, const char *end)
{
    size_t before = out->size;

    if (end - at > 7 && tw_str_starts_nocase(at, "http://"))
        at += 7;
    else if (end - at > 8 && tw_str_starts_nocase(at, "https://"))
        at += 8;
    if (end - at > 4 && tw_str_starts_nocase(at, "www."))
        at += 4;
    for (; at < end && !strchr("/?#", *at); at++)
        tw_buf_putc(out, tw_to_lower(*at));
    const char *host = tw_buf_text(out) + before;
    if (tw_str_ends(host, ":80") || tw_str_ends(host, ":443"))
        tw_buf_truncate(out, before + (size_t)(strrchr(host, ':') - host));
    return at;
}

void tw_link_normalise(tw_buf *out, const char *start, const char *end)
{
    const char *at = write_host(out, start, end);
    const char *anchor = memchr(at, '#', (size_t)(end - at));

    /* An anchor names a place in the same page, but #/ and #! name another page of an app. */
    if (anchor && !(anchor + 2 < end && (anchor[1] == '/' || anchor[1] == '!')))
        end = anchor;
    while (at < end) {
        if (*at == '/' && (at + 1 == end || at[1] == '?')) {
            at++;
        } else if (end - at >= 3 && *at == '%' && tw_hex_value(at[1]) >= 2 &&
                   tw_hex_value(at[2]) >= 0) {
            tw_buf_putc(out, (char)(tw_hex_value(at[1]) * 16 + tw_hex_value(at[2])));
            at += 3;
        } else {
            tw_buf_putc(out, *at);
            at += end - at >= 5 && tw_str_starts(at, "&amp;") ? 5 : 1;
        }
    }
}
