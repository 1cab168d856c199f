#include "agent/checks/annotate.h"

#include <stdlib.h>
#include <string.h>

#include "agent/checks/citations.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_TITLE_CHARACTERS = 200 };

typedef enum { PROSE, HTML, DATA } file_format;

static const char never_opened[] = "UNVERIFIED - page never visited";
static const char never_seen[] = " [UNVERIFIED - not seen on any page]";
static const char section_start[] = "<!-- sources -->";
static const char section_end[] = "<!-- /sources -->";

typedef struct {
    tw_buf *out;
    file_format format;
    const tw_findings *findings;
    cJSON *sources;   /* {page key: url} */
    cJSON *unvisited; /* {page key: url} */
    cJSON *unseen;    /* {claim: claim} */
} annotation;

static file_format format_of(const char *name)
{
    static const char *const prose[] = {".md", ".markdown", ".txt"};
    if (tw_str_ends_nocase(name, ".html") || tw_str_ends_nocase(name, ".htm"))
        return HTML;
    for (size_t i = 0; i < TW_COUNT(prose); i++)
        if (tw_str_ends_nocase(name, prose[i]))
            return PROSE;
    return strchr(name, '.') ? DATA : PROSE;
}

/* A page chose its title, so no part of that may act as markup or as a separator. */
static void write_escaped(tw_buf *out, file_format format, const char *text)
{
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ' || (format == DATA && strchr("\",;\\[]<>&'", *c)))
            tw_buf_putc(out, ' ');
        else if (format == HTML && strchr("&<>\"[]", *c))
            tw_buf_printf(out, "&#%d;", *c);
        else if (format == PROSE &&
                 (strchr("[]<\\", *c) || (*c == '(' && c > text && c[-1] == ']')))
            tw_buf_printf(out, "\\%c", *c);
        else
            tw_buf_putc(out, *c);
    }
}

static void write_link(tw_buf *out, file_format format, const char *title, const char *url)
{
    if (format == HTML) {
        tw_buf_puts(out, "<a href=\"");
        write_escaped(out, format, url);
        tw_buf_puts(out, "\">");
        write_escaped(out, format, title);
        tw_buf_puts(out, "</a>");
        return;
    }
    tw_buf_putc(out, '[');
    write_escaped(out, format, title);
    tw_buf_printf(out, "](%s)", url);
}

void tw_markdown_link(tw_buf *out, const char *title, const char *url)
{
    write_link(out, PROSE, title, url);
}

static void note(annotation *a, cJSON *list, const char *key, const char *value)
{
    a->out->failed |= !tw_json_get(list, key) && !cJSON_AddStringToObject(list, key, value);
}

/* A citation keeps its form, so that it can be checked again after a follow-up. */
static void write_citation(annotation *a, const tw_citation *citation)
{
    char *url = strndup(citation->url, citation->url_size), *key = url ? tw_page_key(url) : NULL;
    tw_buf label = {0};
    if (key) {
        const char *title = tw_json_string(a->findings->titles, key, NULL);
        note(a, title ? a->sources : a->unvisited, key, url);
        tw_utf8_shorten(&label, !title ? never_opened : *title ? title : url, MAX_TITLE_CHARACTERS);
        tw_buf_puts(a->out, "[citation:");
        write_escaped(a->out, a->format, tw_buf_text(&label));
        tw_buf_printf(a->out, "](%s)", url);
    }
    a->out->failed |= !key || label.failed;
    tw_buf_clear(&label);
    free(key);
    free(url);
}

static bool is_alnum(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c);
}

/* Whether the number or the address before `end` is only the start of a longer one. */
static bool goes_on(const char *end)
{
    if (*end == '.' || *end == ',')
        return tw_is_digit(end[1]);
    return tw_is_digit(*end) || (*end == '/' && tw_is_alpha(end[-1]) && is_alnum(end[1]));
}

/* The ungrounded claim that stands at `at`, or NULL. */
static const char *claim_at(const annotation *a, const char *text, const char *at)
{
    const cJSON *claim;
    const char *longest = NULL;
    if (at > text &&
        (is_alnum(at[-1]) || (at - text > 1 && strchr(".,", at[-1]) && tw_is_digit(at[-2]))))
        return NULL;
    cJSON_ArrayForEach(claim, a->findings->ungrounded) {
        const char *words = cJSON_GetStringValue(claim);
        if (!words || *words != *at || !tw_str_starts(at, words))
            continue;
        if (!goes_on(at + strlen(words)) && (!longest || strlen(words) > strlen(longest)))
            longest = words;
    }
    return longest;
}

/* Where a span that begins at `at` ends, if a mark inside it would break it: code, a link's address
 * or a tag. Otherwise NULL. */
static const char *unbreakable_end(file_format format, const char *at)
{
    static const struct {
        file_format format;
        const char *start, *end;
    } spans[] = {
        {PROSE, "```", "```\n"},
        {PROSE, "`", "`"},
        {PROSE, "](", ")"},
        {PROSE, "<http", ">"},
        {HTML, "<script", "</script>"},
        {HTML, "<style", "</style>"},
        {HTML, "<", ">"},
    };
    for (size_t i = 0; i < TW_COUNT(spans); i++) {
        if (spans[i].format != format || !tw_str_starts_nocase(at, spans[i].start))
            continue;
        const char *end = tw_str_find_nocase(at + strlen(spans[i].start), spans[i].end);
        return end ? end + strlen(spans[i].end) : NULL;
    }
    return NULL;
}

static void write_body(annotation *a, const char *text)
{
    const char *span_end = text;
    bool mark_due = false;
    tw_citation citation;
    bool cites = tw_citation_find(text, &citation);
    for (const char *at = text; *at;) {
        const char *claim = NULL, *end;
        if (cites && at >= citation.start) {
            write_citation(a, &citation);
            at = citation.end;
            cites = tw_citation_find(at, &citation);
            continue;
        }
        if (at >= span_end && (end = unbreakable_end(a->format, at)))
            span_end = end;
        if (a->format != DATA && (claim = claim_at(a, text, at)))
            note(a, a->unseen, claim, claim);
        end = at + (claim ? strlen(claim) : 1);
        while (claim && tw_is_alpha(*end)) /* its unit */
            end++;
        tw_buf_add(a->out, at, (size_t)(end - at));
        at = end;
        mark_due |= claim != NULL;
        if (!mark_due || at < span_end)
            continue;
        if (!tw_str_starts(at, never_seen))
            tw_buf_printf(a->out, "%s%s", never_seen, at[-1] == '\n' ? "\n" : "");
        mark_due = false;
    }
}

static void write_list(annotation *a, const char *heading, const cJSON *items)
{
    const cJSON *item;
    bool html = a->format == HTML;
    if (!items->child)
        return;
    tw_buf_printf(a->out, html ? "<h2>%s</h2>\n<ul>\n" : "\n## %s\n\n", heading);
    cJSON_ArrayForEach(item, items) {
        const char *title = tw_json_string(a->findings->titles, item->string, "");
        tw_buf_puts(a->out, html ? "<li>" : "- ");
        if (items == a->sources)
            write_link(a->out, a->format, *title ? title : item->valuestring, item->valuestring);
        else
            write_escaped(a->out, a->format, item->valuestring);
        tw_buf_puts(a->out, html ? "</li>\n" : "\n");
    }
    tw_buf_puts(a->out, html ? "</ul>\n" : "");
}

static void write_section(annotation *a)
{
    if (a->format == DATA || !(a->sources->child || a->unvisited->child || a->unseen->child))
        return;
    tw_buf_printf(a->out, "\n%s\n", section_start);
    write_list(a, "Sources", a->sources);
    write_list(a, "Cited, but never visited", a->unvisited);
    write_list(a, "Not seen on any page", a->unseen);
    tw_buf_printf(a->out, "%s%s\n", a->format == HTML ? "" : "\n", section_end);
}

/* Appends the text as the model wrote it, as far as an earlier call can be undone. */
static void remove_additions(tw_buf *out, const char *text, bool marks_too)
{
    const char *start = strstr(text, section_start),
               *end = start ? strstr(start, section_end) : NULL;
    tw_buf rest = {0};
    if (end) {
        end += strlen(section_end);
        tw_buf_add(&rest, text, (size_t)(start - text) - (start > text && start[-1] == '\n'));
        text = end + (*end == '\n');
    }
    tw_buf_puts(&rest, text);
    tw_str_replace(out, tw_buf_text(&rest), never_seen, marks_too ? "" : never_seen);
    out->failed |= rest.failed;
    tw_buf_clear(&rest);
}

void tw_annotate(tw_buf *out, const char *name, const char *text, const tw_findings *findings)
{
    annotation a = {out, format_of(name), findings, tw_json("{}"), tw_json("{}"), tw_json("{}")};
    tw_buf draft = {0};
    remove_additions(&draft, text, findings->rechecked);
    const char *whole = tw_buf_text(&draft);
    const char *closing = a.format == HTML ? tw_str_find_nocase(whole, "</body") : NULL;
    char *body = strndup(whole, closing ? (size_t)(closing - whole) : draft.size);
    if (body && a.sources && a.unvisited && a.unseen && !draft.failed) {
        write_body(&a, body);
        write_section(&a);
        tw_buf_puts(out, closing);
    } else {
        out->failed = true;
    }
    free(body);
    tw_buf_clear(&draft);
    cJSON_Delete(a.sources);
    cJSON_Delete(a.unvisited);
    cJSON_Delete(a.unseen);
}
