#include "agent/mcp/catalogue.h"

#include <stdio.h>
#include <string.h>

#include "agent/section.h"
#include "base/text/str.h"

/* The size of "list_" in "list_orders", or 0. */
static size_t prefix_size(const char *name)
{
    size_t size = strcspn(name, "_-.");
    return name[size] && name[size + 1] ? size + 1 : 0;
}

static bool share_prefix(const tw_outside_tool *a, const tw_outside_tool *b)
{
    size_t size = prefix_size(a->name);
    return size && size == prefix_size(b->name) && !strncmp(a->name, b->name, size);
}

/* Writes list_{orders,users} for two names with one prefix. */
static void write_names(const tw_outside_tool *tools, size_t count, tw_buf *out)
{
    for (size_t i = 0; i < count; i++) {
        bool follows = i && share_prefix(&tools[i - 1], &tools[i]);
        bool leads = i + 1 < count && share_prefix(&tools[i], &tools[i + 1]);
        int prefix = follows || leads ? (int)prefix_size(tools[i].name) : 0;
        if (follows)
            tw_buf_putc(out, ',');
        else
            tw_buf_printf(out, " %.*s%s", prefix, tools[i].name, leads ? "{" : "");
        tw_buf_printf(out, "%s%s", tools[i].name + prefix, follows && !leads ? "}" : "");
    }
}

static size_t write_server(const tw_outside_tool *tools, size_t count, size_t max_size, tw_buf *out)
{
    tw_buf_puts(out, "- ");
    tw_harness_write_inline(out, tools->server);
    tw_buf_putc(out, ':');
    size_t start = out->size, shown = count;
    write_names(tools, shown, out);
    size_t whole = out->size;
    while (shown && out->size - start > max_size) {
        shown = shown * max_size / (out->size - start);
        tw_buf_truncate(out, start);
        write_names(tools, shown, out);
    }
    size_t cut = whole - out->size;
    if (shown < count)
        tw_buf_printf(out, " and %zu more", count - shown);
    tw_buf_putc(out, '\n');
    return cut;
}

size_t tw_catalogue_write(const tw_outside_tool *tools, size_t count, size_t max_size, tw_buf *out)
{
    size_t cut = 0, limit = out->size + max_size;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tools[end].client == tools[first].client)
            end++;
        size_t room = out->size < limit ? limit - out->size : 0;
        cut +=
            write_server(tools + first, end - first, room * (end - first) / (count - first), out);
    }
    return cut;
}

enum { EXACT_NAME = 1 << 20, IN_NAME = 3, IN_DESCRIPTION = 1, SHORTEST_WORD = 2 };

static const char *next_word(const char *at, const char *separators, char word[TW_TOOL_NAME_SIZE])
{
    at += strspn(at, separators);
    size_t size = strcspn(at, separators);
    snprintf(word, TW_TOOL_NAME_SIZE, "%.*s", (int)size, at);
    return size ? at + size : NULL;
}

static int score(const tw_outside_tool *tool, const char *query)
{
    char word[TW_TOOL_NAME_SIZE];
    int points = 0;
    for (const char *at = query; (at = next_word(at, " \t\n,:\"'", word));)
        /* A tool named "search" does not claim every query that has that word. */
        if (tw_str_equal_nocase(word, tool->name) &&
            (prefix_size(word) || tw_str_equal(word, query)))
            return EXACT_NAME;
    for (const char *at = query; (at = next_word(at, " \t\n,:\"'_-.{}*?", word));) {
        size_t size = strlen(word);
        if (size > 3 && word[size - 1] == 's')
            word[size - 1] = '\0';
        if (size < SHORTEST_WORD)
            continue;
        points += tw_str_find_nocase(tool->name, word) ? IN_NAME : 0;
        if (tw_str_find_nocase(tw_json_string(tool->definition, "description", ""), word) ||
            tw_str_find_nocase(tool->server, word))
            points += IN_DESCRIPTION;
    }
    return points;
}

size_t tw_catalogue_search(const tw_outside_tool *tools, size_t count, const char *query,
                           size_t *found, size_t most)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        int points = score(&tools[i], query);
        size_t place = kept;
        while (points && place && score(&tools[found[place - 1]], query) < points)
            place--;
        if (!points || place == most)
            continue;
        kept += kept < most;
        memmove(found + place + 1, found + place, (kept - place - 1) * sizeof *found);
        found[place] = i;
    }
    /* Matches far behind the best would only crowd the schema. */
    while (kept && score(&tools[found[kept - 1]], query) * 2 <= score(&tools[found[0]], query))
        kept--;
    return kept;
}
