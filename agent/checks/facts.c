#include "agent/checks/facts.h"

#include <stdlib.h>
#include <string.h>

#include "agent/checks/links.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/url.h"

enum { MAX_REFERENCE = 2000 };

/* The ASCII character that stands for a digit, space or separator of another script, or 0. */
static char ascii_for(uint32_t code, uint32_t previous)
{
    static const uint32_t zeros[] = {0x0660, 0x06F0, 0x0966, 0x09E6, 0x0E50, 0xFF10};

    for (size_t i = 0; i < TW_COUNT(zeros); i++)
        if (code >= zeros[i] && code <= zeros[i] + 9)
            return (char)('0' + code - zeros[i]);
    if (code == 0xA0 || code == 0x2007 || code == 0x2009 || code == 0x202F)
        return ' ';
    if (code == 0x066B || code == 0xFF0E)
        return '.';
    /* After any other character, the wide comma separates the items of a list. */
    if (code == 0xFF0C && previous >= 0xFF10 && previous <= 0xFF19)
        return ',';
    return code == 0x066C ? ',' : code == 0x2019 ? '\'' : '\0';
}

static void write_plain(tw_buf *out, const char *text)
{
    const char *end = text + strlen(text);
    const char *copied = text;
    uint32_t previous = 0;

    for (const char *at = text; at < end;) {
        uint32_t code = 0;
        size_t size = *at & 0x80 ? tw_utf8_decode(at, (size_t)(end - at), &code) : 1;
        char ascii = code ? ascii_for(code, previous) : '\0';
        previous = code;
        if (ascii) {
            tw_buf_add(out, copied, (size_t)(at - copied));
            tw_buf_putc(out, ascii);
            copied = at + size;
        }
        at += size ? size : 1;
    }
    tw_buf_add(out, copied, (size_t)(end - copied));
}

/* Puts the link's one spelling in scratch. */
static const char *spell(tw_buf *scratch, const tw_link *link)
{
    tw_buf_truncate(scratch, 0);
    tw_link_normalise(scratch, link->start, link->end);
    return tw_buf_text(scratch);
}

/* An address is evidence for itself, for its page without the query, and for its site. */
static void read_link(tw_buf *scratch, const tw_link *link, const tw_fact_sink *sink)
{
    const char *text = spell(scratch, link);
    const char *at_sign = link->kind == TW_LINK_EMAIL ? strchr(text, '@') : NULL;

    sink->add(sink->user, tw_hash(text, strlen(text)));
    sink->add(sink->user, tw_hash(text, strcspn(text, "?#")));
    sink->add(sink->user, tw_hash(text, strcspn(text, "/?#")));
    if (at_sign)
        sink->add(sink->user, tw_hash(at_sign + 1, strlen(at_sign + 1)));
}

/* Where a relative link begins, if `at` announces one: href="a.html", ](a.html) or a bare /path. */
static const char *reference_at(const char *text, const char *at)
{
    if (*at == '/')
        return (at == text || strchr(" \n\t\"'=(", at[-1])) && at[1] > ' ' ? at : NULL;
    if (*at == ']')
        return at[1] == '(' ? at + 2 : NULL;
    size_t name = tw_str_starts(at, "href") ? 4 : tw_str_starts(at, "src") ? 3 : 0;
    size_t marks = name ? strspn(at + name, "\"':= ") : 0;
    bool assigns = memchr(at + name, '=', marks) || memchr(at + name, ':', marks);
    return assigns ? at + name + marks : NULL;
}

static bool read_references(tw_buf *scratch, const char *text, const char *base_url,
                            const tw_fact_sink *sink)
{
    tw_op op;

    tw_op_init(&op, NULL, 0);
    for (const char *at = text; *at; at++) {
        const char *start = strchr("/]hs", *at) ? reference_at(text, at) : NULL;
        const char *end = start ? tw_link_end(start) : NULL;
        char *url = NULL;
        if (end == start)
            continue;
        at = end - 1;
        if (end - start > MAX_REFERENCE || tw_str_starts(start, "http"))
            continue;
        tw_buf_truncate(scratch, 0);
        tw_buf_add(scratch, start, (size_t)(end - start));
        tw_status rc = tw_url_resolve(&op, base_url, tw_buf_text(scratch), &url);
        if (rc == TW_ENOMEM)
            return false;
        if (!rc)
            read_link(scratch, &(tw_link){TW_LINK_URL, url, url + strlen(url)}, sink);
        free(url);
    }
    return true;
}

bool tw_facts_read(const char *text, const char *base_url, const tw_fact_sink *sink)
{
    tw_buf plain = {0}, scratch = {0};
    tw_link link;

    write_plain(&plain, text);
    const char *all = tw_buf_text(&plain);
    const char *numbers_from = all;
    for (const char *at = all; tw_link_find(at, &link); at = link.end) {
        read_link(&scratch, &link, sink);
        if (link.kind == TW_LINK_NAME)
            continue;
        /* The digits of a host and its port count nothing; an id in the path may. */
        tw_numbers_read(all, numbers_from, link.start, sink);
        numbers_from = link.host_end;
    }
    tw_numbers_read(all, numbers_from, all + strlen(all), sink);
    bool ok = (!base_url || read_references(&scratch, all, base_url, sink)) && !plain.failed &&
              !scratch.failed;
    tw_buf_clear(&scratch);
    tw_buf_clear(&plain);
    return ok;
}

/* In a CSV row, what follows a comma is the next field, not more of the address. */
static bool knows_link(tw_buf *scratch, tw_link *link, const tw_fact_judge *judge)
{
    const char *text = spell(scratch, link);
    const char *comma = memchr(link->start, ',', (size_t)(link->end - link->start));

    if (judge->knows(judge->user, tw_hash(text, strlen(text))))
        return true;
    tw_link field = {link->kind, link->start, comma, link->host_end};
    if (!comma || !knows_link(scratch, &field, judge))
        return false;
    link->end = comma;
    return true;
}

bool tw_facts_check(const char *text, const tw_fact_judge *judge)
{
    tw_buf plain = {0}, scratch = {0};
    int list_position = 0;
    tw_link link;

    write_plain(&plain, text);
    const char *all = tw_buf_text(&plain);
    const char *numbers_from = all;
    for (const char *at = all; tw_link_find(at, &link); at = link.end) {
        bool is_file_name = link.kind == TW_LINK_NAME && tw_is_alpha(*link.start);
        if (link.kind == TW_LINK_NAME && !is_file_name)
            continue;
        tw_numbers_check(all, numbers_from, link.start, &list_position, judge);
        if (!is_file_name && !knows_link(&scratch, &link, judge))
            judge->unknown(judge->user, link.start, (size_t)(link.end - link.start),
                           link.kind == TW_LINK_URL);
        numbers_from = link.end;
    }
    tw_numbers_check(all, numbers_from, all + strlen(all), &list_position, judge);
    bool ok = !plain.failed && !scratch.failed;
    tw_buf_clear(&scratch);
    tw_buf_clear(&plain);
    return ok;
}
