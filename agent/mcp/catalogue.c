#include "agent/mcp/catalogue.h"

#include <string.h>

#include "agent/section.h"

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
