/* A picture in memory. Screenshots are drawn on here, where no page can see it. */
#pragma once

#include "base/text/buf.h"

typedef struct {
    unsigned char *pixels; /* red, green and blue, row by row */
    int width, height;
} tw_canvas;

/* In pixels; right and bottom lie just outside. It may reach past the canvas. */
typedef struct {
    int left, top, right, bottom;
} tw_area;

tw_status tw_canvas_new(tw_op *op, int width, int height, tw_canvas *out);
void tw_canvas_clear(tw_canvas *canvas);

/* From and to PNG, or else JPEG. */
tw_status tw_canvas_decode(tw_op *op, const tw_buf *image, bool png, tw_canvas *out);
tw_status tw_canvas_encode(tw_op *op, const tw_canvas *canvas, bool png, tw_buf *image);

tw_status tw_canvas_resize(tw_op *op, tw_canvas *canvas, int width, int height);

/* colour is 0xRRGGBB. */
void tw_canvas_fill(tw_canvas *canvas, tw_area area, uint32_t colour);

typedef struct {
    tw_area area;
    int index;
} tw_marked_area;

/* Draws an outline around each area, and its index on a tag. An area with index 0 gets neither,
 * and is kept clear. */
void tw_canvas_label(tw_canvas *canvas, const tw_marked_area *marks, size_t count);
