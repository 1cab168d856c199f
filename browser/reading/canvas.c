#include "browser/reading/canvas.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_PIXELS = 64 << 20 };

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static unsigned char *row_of(const tw_canvas *canvas, int y)
{
    return canvas->pixels + (size_t)y * canvas->width * 3;
}

tw_status tw_canvas_new(tw_op *op, int width, int height, tw_canvas *out)
{
    *out = (tw_canvas){NULL, width, height};
    if (width < 1 || height < 1 || (int64_t)width * height > MAX_PIXELS)
        return tw_op_fail(op, TW_EFAILED, "a picture of %dx%d is outside the limit of %d pixels",
                          width, height, MAX_PIXELS);
    out->pixels = calloc((size_t)width * height, 3);
    return out->pixels ? TW_OK : tw_op_nomem(op);
}

void tw_canvas_clear(tw_canvas *canvas)
{
    free(canvas->pixels);
    *canvas = (tw_canvas){0};
}

/* ---- Resizing ---- */

/* A new pixel lies between two old ones, `weight` 256ths of the way to the second. */
typedef struct {
    int first, second, weight;
} blend;

static blend blend_at(int position, int new_size, int old_size)
{
    int centre = larger(0, (int)((2 * (int64_t)position + 1) * old_size * 128 / new_size) - 128);
    return (blend){centre / 256, smaller(centre / 256 + 1, old_size - 1), centre % 256};
}

static unsigned char mix(int first, int second, int weight)
{
    return (unsigned char)((uint16_t)(first * (256 - weight) + second * weight + 128) >> 8);
}

static void interpolate(const tw_canvas *from, tw_canvas *to, blend *columns,
                        unsigned char *restrict between)
{
    const int width = to->width, old_bytes = from->width * 3;
    for (int x = 0; x < width; x++)
        columns[x] = blend_at(x, width, from->width);
    for (int y = 0; y < to->height; y++) {
        blend row = blend_at(y, to->height, from->height);
        const unsigned char *upper = row_of(from, row.first), *lower = row_of(from, row.second);
        for (int i = 0; i < old_bytes; i++)
            between[i] = mix(upper[i], lower[i], row.weight);
        unsigned char *restrict out = row_of(to, y);
        for (int x = 0; x < width; x++) {
            blend at = columns[x];
            for (int c = 0; c < 3; c++)
                *out++ = mix(between[at.first * 3 + c], between[at.second * 3 + c], at.weight);
        }
    }
}

static tw_status resize_once(tw_op *op, tw_canvas *canvas, int width, int height)
{
    tw_canvas resized = {0};
    blend *columns = calloc((size_t)width, sizeof *columns);
    unsigned char *between = calloc((size_t)canvas->width, 3);
    tw_status rc =
        columns && between ? tw_canvas_new(op, width, height, &resized) : tw_op_nomem(op);
    if (!rc) {
        interpolate(canvas, &resized, columns, between);
        tw_canvas_clear(canvas);
        *canvas = resized;
    }
    free(columns);
    free(between);
    return rc;
}

tw_status tw_canvas_resize(tw_op *op, tw_canvas *canvas, int width, int height)
{
    tw_status rc = TW_OK;
    /* By halves at most, or thin strokes would fall between the samples. */
    while (!rc && (canvas->width != width || canvas->height != height))
        rc = resize_once(op, canvas, larger(width, canvas->width / 2),
                         larger(height, canvas->height / 2));
    return rc;
}

/* ---- Drawing ---- */

void tw_canvas_fill(tw_canvas *canvas, tw_area area, uint32_t colour)
{
    for (int y = larger(area.top, 0); y < smaller(area.bottom, canvas->height); y++) {
        unsigned char *row = row_of(canvas, y);
        for (int x = larger(area.left, 0); x < smaller(area.right, canvas->width); x++) {
            row[x * 3] = (unsigned char)(colour >> 16);
            row[x * 3 + 1] = (unsigned char)(colour >> 8);
            row[x * 3 + 2] = (unsigned char)colour;
        }
    }
}

/* Neighbours differ, and each is dark enough for white digits. */
static uint32_t colour_of(int index)
{
    static const uint32_t colours[] = {0xC2185B, 0x1565C0, 0x2E7D32, 0xBF360C, 0x6A1B9A, 0x00695C};
    return colours[(unsigned)index % TW_COUNT(colours)];
}

static void draw_outline(tw_canvas *canvas, tw_area area, int index)
{
    const tw_area sides[] = {
        {area.left - 1, area.top - 1, area.right + 1, area.top + 1},
        {area.left - 1, area.bottom - 1, area.right + 1, area.bottom + 1},
        {area.left - 1, area.top, area.left + 1, area.bottom},
        {area.right - 1, area.top, area.right + 1, area.bottom},
    };
    for (size_t i = 0; i < TW_COUNT(sides); i++)
        tw_canvas_fill(canvas, sides[i], colour_of(index));
}

enum { DIGIT_WIDTH = 7, DIGIT_HEIGHT = 10, DIGIT_ADVANCE = 9, TAG_PADDING = 2 };

static void draw_digit(tw_canvas *canvas, int left, int top, int digit)
{
    static const char *const rows[DIGIT_HEIGHT] = {
        " #####     ##    #####   #####      ### #######   ####  #######  #####   #####  ",
        "##   ##   ###   ##   ## ##   ##    #### ##       ##          ## ##   ## ##   ## ",
        "##   ##  ####        ##      ##   ## ## ##      ##          ##  ##   ## ##   ## ",
        "##   ##    ##        ##      ##  ##  ## ######  ######      ##  ##   ## ##   ## ",
        "##   ##    ##       ##    ####  ##   ##      ## ##   ##    ##    #####  ##   ## ",
        "##   ##    ##      ##        ## ##   ##      ## ##   ##    ##   ##   ##  ###### ",
        "##   ##    ##     ##         ## #######      ## ##   ##   ##    ##   ##      ## ",
        "##   ##    ##    ##          ##      ##      ## ##   ##   ##    ##   ##      ## ",
        "##   ##    ##   ##      ##   ##      ## ##   ## ##   ##   ##    ##   ##     ##  ",
        " #####   ###### #######  #####       ##  #####   #####    ##     #####   ####   ",
    };
    for (int y = 0; y < DIGIT_HEIGHT; y++)
        for (int x = 0; x < DIGIT_WIDTH; x++)
            if (rows[y][digit * (DIGIT_WIDTH + 1) + x] == '#')
                tw_canvas_fill(canvas, (tw_area){left + x, top + y, left + x + 1, top + y + 1},
                               0xFFFFFF);
}

static bool touches_any(tw_area spot, const tw_marked_area *marks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tw_area other = marks[i].area;
        bool holds_spot = other.left < spot.left - 2 && other.right > spot.right; /* a container */
        if (!holds_spot && other.left < spot.right && other.right > spot.left &&
            other.top < spot.bottom && other.bottom > spot.top)
            return true;
    }
    return false;
}

static bool is_small(tw_area area, int tag_height)
{
    return area.right - area.left < 3 * tag_height && area.bottom - area.top < 3 * tag_height;
}

/* Whether a tag would lie on a small target or picture, beyond its outline. */
static bool hides_small(tw_area tag, const tw_marked_area *marks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tw_area other = marks[i].area;
        if ((!marks[i].index || is_small(other, tag.bottom - tag.top)) &&
            other.left + 1 < tag.right && other.right - 1 > tag.left &&
            other.top + 1 < tag.bottom && other.bottom - 1 > tag.top)
            return true;
    }
    return false;
}

/* A tag must not hide its element's text. It goes inside a large element, and beside another or,
 * if a neighbour is there, above it. Where every place hides a small target, there is no tag. */
static bool find_tag_spot(const tw_canvas *canvas, tw_area area, int width, int height,
                          const tw_marked_area *marks, size_t count, tw_area *tag)
{
    bool large = area.right - area.left > 300 || area.bottom - area.top > 4 * height;
    bool tiny = area.right - area.left < 2 * height; /* a checkbox's text is beside it */
    *tag = (tw_area){area.right + 1, area.top - 1, area.right + 1 + width, area.top - 1 + height};
    if (!large && !tiny && tag->top >= 0 && tag->right <= canvas->width &&
        !touches_any(*tag, marks, count))
        return true;
    const struct {
        int left, top;
    } places[] = {{area.right + 1 - width, area.top - (large ? 0 : height - 3)},
                  {area.right + 1 - width, area.top - height},
                  {area.left - width, area.top},
                  {area.right + 1 - width, area.bottom},
                  {area.right + 1, area.top}};
    for (size_t i = 0; i < TW_COUNT(places); i++) {
        int left = larger(0, smaller(places[i].left, canvas->width - width));
        int top = larger(0, smaller(places[i].top, canvas->height - height));
        *tag = (tw_area){left, top, left + width, top + height};
        if (!hides_small(*tag, marks, count))
            return true;
    }
    return false;
}

void tw_canvas_label(tw_canvas *canvas, const tw_marked_area *marks, size_t count)
{
    for (size_t i = 0; i < count; i++) /* first, so that no line crosses a number */
        if (marks[i].index)
            draw_outline(canvas, marks[i].area, marks[i].index);
    for (size_t i = 0; i < count; i++) {
        char digits[16];
        int length = snprintf(digits, sizeof digits, "%u", (unsigned)marks[i].index);
        tw_area tag;
        if (!marks[i].index ||
            !find_tag_spot(canvas, marks[i].area, length * DIGIT_ADVANCE + TAG_PADDING,
                           DIGIT_HEIGHT + 2 * TAG_PADDING, marks, count, &tag))
            continue;
        tw_canvas_fill(canvas, tag, colour_of(marks[i].index));
        for (int d = 0; d < length; d++)
            draw_digit(canvas, tag.left + TAG_PADDING + d * DIGIT_ADVANCE, tag.top + TAG_PADDING,
                       digits[d] - '0');
    }
}
