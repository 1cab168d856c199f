/* Writes the lines of an observation, and cuts them to size. */
#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/page/internal.h"

enum {
    MAX_LISTING_SIZE = 32000,
    MAX_TEXT = 8000,
    MAX_ATTRIBUTE = 100,
    MAX_VALUE = 400,
    MAX_LINES_VALUE = 2000,
    MAX_INDENT = 8
};

typedef struct {
    size_t start, size;
    double distance; /* negative above the viewport, and 0 inside it */
} listed_line;

void tw_write_extent(tw_buf *out, const cJSON *extent)
{
    tw_buf_number(out, tw_json_number(extent, "above", 0), -1);
    tw_buf_puts(out, " pages above, ");
    tw_buf_number(out, tw_json_number(extent, "below", 0), -1);
    tw_buf_puts(out, " below");
    if (!tw_json_number(extent, "left", 0) && !tw_json_number(extent, "right", 0))
        return;
    tw_buf_puts(out, ", ");
    tw_buf_number(out, tw_json_number(extent, "left", 0), -1);
    tw_buf_puts(out, " left, ");
    tw_buf_number(out, tw_json_number(extent, "right", 0), -1);
    tw_buf_puts(out, " right");
}

/* Values go without quotes, unless they could be taken for more attributes. */
static void write_attribute(const tw_page *page, const char *name, const char *value, tw_buf *out)
{
    tw_buf safe = {0};
    bool long_one = strcmp(name, "value") == 0 || strcmp(name, "options") == 0;
    bool keeps_spaces =
        long_one && (strchr(value, '\n') || *value == ' ' || tw_str_ends(value, " "));
    if (keeps_spaces)
        tw_page_quote_lines(page, value, MAX_LINES_VALUE, &safe);
    else
        tw_page_quote(page, value, long_one ? MAX_VALUE : MAX_ATTRIBUTE, &safe);
    tw_buf_printf(out, " %s=", name);
    if (keeps_spaces || strchr(tw_buf_text(&safe), '=') || *tw_buf_text(&safe) == '"' ||
        !safe.size || tw_str_ends(safe.data, " /"))
        tw_json_write_string(out, tw_buf_text(&safe));
    else
        tw_buf_puts(out, tw_buf_text(&safe));
    out->failed |= safe.failed;
    tw_buf_clear(&safe);
}

static void write_element(const tw_page *page, const cJSON *line, tw_buf *out)
{
    int index = tw_json_int(line, "index", 0);
    if (index)
        tw_buf_printf(out, "%s[%d]<", tw_json_bool(line, "fresh", false) ? "*" : "", index);
    else
        tw_buf_putc(out, '<');
    /* A page names its own tags, and must not be able to write <user_request>. */
    const char *tag = tw_json_string(line, "tag", "");
    for (size_t i = 0; tag[i] && i < 40; i++)
        tw_buf_putc(out, (char)(tw_is_alpha(tag[i]) || tw_is_digit(tag[i]) ? tag[i] : '-'));
    const cJSON *attributes = tw_json_get(line, "attributes");
    for (const cJSON *name = attributes ? attributes->child : NULL; name && name->next;
         name = name->next->next)
        if (cJSON_IsString(name) && cJSON_IsString(name->next))
            write_attribute(page, name->valuestring, name->next->valuestring, out);
    tw_buf_puts(out, " />");
}

static void write_line(const tw_page *page, const cJSON *line, tw_buf *out)
{
    const cJSON *scroll = tw_json_get(line, "scroll");
    bool is_element = tw_json_get(line, "tag") != NULL;
    if (tw_json_get(line, "shadow"))
        tw_buf_printf(out, "|SHADOW(%s)|", tw_json_is(line, "shadow", "open") ? "open" : "closed");
    if (tw_json_get(line, "frame"))
        tw_buf_puts(out, "|IFRAME|");
    if (tw_json_get(line, "folded"))
        tw_buf_printf(out, "[Left out: %d more like these. find_elements lists them.]",
                      tw_json_int(line, "folded", 0));
    if (scroll)
        tw_buf_puts(out, "|SCROLL|");
    if (is_element)
        write_element(page, line, out);
    for (int i = 0; i < tw_json_int(line, "indent", 0) && i < MAX_ATTRIBUTE; i++)
        tw_buf_putc(out, ' ');
    tw_buf text = {0};
    tw_page_quote(page, tw_json_string(line, "text", ""), MAX_TEXT, &text);
    if (!is_element && tw_mimics_state_line(tw_buf_text(&text)))
        tw_buf_putc(out, '\\');
    tw_buf_puts(out, tw_buf_text(&text));
    out->failed |= text.failed;
    tw_buf_clear(&text);
    if (scroll) {
        tw_buf_puts(out, " (");
        tw_write_extent(out, scroll);
        tw_buf_putc(out, ')');
    }
}

static void add_label(tw_listing *listing, const cJSON *line, const tw_placed_world *frame)
{
    const cJSON *seen = tw_json_get(line, "seen");
    if (!seen)
        return;
    tw_label label = {tw_json_int(line, "index", 0),
                      {frame->box.x + frame->scale_x * tw_json_number(seen, "x", 0),
                       frame->box.y + frame->scale_y * tw_json_number(seen, "y", 0),
                       frame->scale_x * tw_json_number(seen, "width", 0),
                       frame->scale_y * tw_json_number(seen, "height", 0)}};
    if (label.box.y < listing->viewport_height && label.box.y + label.box.height > 0)
        tw_buf_add(&listing->page->labels, &label, sizeof label);
}

static void add_shape(tw_listing *listing, const cJSON *line)
{
    tw_buf shape = {0};
    tw_buf_puts(&shape, tw_json_string(line, "tag", ""));
    tw_json_write(&shape, tw_json_get(line, "scroll"));
    listing->shape = listing->shape * 31 + tw_hash(tw_buf_text(&shape), shape.size);
    listing->text.failed |= shape.failed;
    tw_buf_clear(&shape);
}

void tw_listing_add(tw_listing *listing, const cJSON *line, int depth, const tw_placed_world *frame)
{
    tw_buf *text = &listing->text;
    listed_line listed = {.start = text->size};
    depth += tw_json_int(line, "depth", 0);
    for (int i = 0; i < tw_json_int(line, "blanks", 0); i++)
        tw_buf_putc(text, '\n');
    for (int i = 0; i < depth && i < MAX_INDENT; i++)
        tw_buf_putc(text, '\t');
    size_t indented = text->size;
    write_line(listing->page, line, text);
    if (text->size == indented) {
        tw_buf_truncate(text, listed.start);
        return;
    }
    tw_buf_putc(text, '\n');
    listed.size = text->size - listed.start;
    double top = frame->box.y + frame->scale_y * tw_json_number(line, "top", 0);
    double bottom = frame->box.y + frame->scale_y * tw_json_number(line, "bottom", 0);
    if (bottom < 0)
        listed.distance = bottom;
    else if (top > listing->viewport_height)
        listed.distance = top - listing->viewport_height;
    tw_buf_add(&listing->lines, &listed, sizeof listed);
    add_label(listing, line, frame);
    add_shape(listing, line);
}

static double magnitude(double value)
{
    return value < 0 ? -value : value;
}

static size_t size_within(const listed_line *lines, size_t count, double reach)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += magnitude(lines[i].distance) <= reach ? lines[i].size : 0;
    return size;
}

/* The greatest distance up to which all lines fit, or 0. */
static double reach_that_fits(const listed_line *lines, size_t count)
{
    double low = 0;
    double high = 1e9;
    if (size_within(lines, count, high) <= MAX_LISTING_SIZE)
        return high;
    while (high - low > 1) {
        double middle = (low + high) / 2;
        if (size_within(lines, count, middle) <= MAX_LISTING_SIZE)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void tw_listing_write(const tw_listing *listing, tw_buf *out)
{
    const listed_line *lines = (const listed_line *)listing->lines.data;
    size_t count = listing->lines.size / sizeof *lines;
    if (listing->text.failed || listing->lines.failed) {
        out->failed = true;
        return;
    }
    double reach = reach_that_fits(lines, count);
    size_t above = 0;
    size_t below = 0;
    size_t written = 0;
    for (size_t i = 0; i < count; i++)
        above += lines[i].distance < -reach;
    if (above)
        tw_buf_printf(out, "[Left out: %zu lines above. Scroll up for them.]\n", above);
    for (size_t i = 0; i < count; i++) {
        if (lines[i].distance < -reach)
            continue;
        if (lines[i].distance > reach || (written += lines[i].size) > MAX_LISTING_SIZE)
            below++;
        else
            tw_buf_add(out, listing->text.data + lines[i].start, lines[i].size);
    }
    if (below)
        tw_buf_printf(out, "[Left out: %zu lines below. Scroll down for them.]\n", below);
}

void tw_listing_clear(tw_listing *listing)
{
    tw_buf_clear(&listing->text);
    tw_buf_clear(&listing->lines);
    listing->shape = 0;
}
