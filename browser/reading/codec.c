/* JPEG by libjpeg and PNG by libpng. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h> /* before jerror.h, which needs its version */

#include <jerror.h>
#include <png.h>

#include "browser/reading/canvas.h"

enum { JPEG_QUALITY = 75 };

typedef struct {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer is ours */
    jmp_buf way_out;
} jpeg_errors;

static void leave_jpeg(j_common_ptr codec)
{
    longjmp(((jpeg_errors *)codec->err)->way_out, 1);
}

static void print_nothing(j_common_ptr codec)
{
    (void)codec;
}

static struct jpeg_error_mgr *catch_errors(jpeg_errors *errors)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = leave_jpeg;
    errors->manager.output_message = print_nothing;
    return &errors->manager;
}

static tw_status jpeg_failure(tw_op *op, j_common_ptr codec)
{
    char reason[JMSG_LENGTH_MAX];
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY)
        return tw_op_nomem(op);
    codec->err->format_message(codec, reason);
    return tw_op_fail(op, TW_EFAILED, "cannot process the screenshot: %s", reason);
}

static tw_status read_jpeg(tw_op *op, j_decompress_ptr codec, const tw_buf *image, tw_canvas *out)
{
    if (setjmp(((jpeg_errors *)codec->err)->way_out))
        return jpeg_failure(op, (j_common_ptr)codec);
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, (const unsigned char *)image->data, image->size);
    jpeg_read_header(codec, TRUE);
    codec->out_color_space = JCS_RGB;
    jpeg_start_decompress(codec);
    tw_status rc = tw_canvas_new(op, (int)codec->output_width, (int)codec->output_height, out);
    while (!rc && codec->output_scanline < codec->output_height) {
        JSAMPROW row = out->pixels + (size_t)codec->output_scanline * out->width * 3;
        jpeg_read_scanlines(codec, &row, 1);
    }
    return rc;
}

/* libjpeg's own destination in memory loses its buffer when an error comes. */
typedef struct {
    struct jpeg_destination_mgr manager; /* first, as above */
    tw_buf *image;
    JOCTET piece[16384];
} jpeg_destination;

static void start_piece(j_compress_ptr codec)
{
    jpeg_destination *destination = (jpeg_destination *)codec->dest;
    destination->manager.next_output_byte = destination->piece;
    destination->manager.free_in_buffer = sizeof destination->piece;
}

static void keep_piece(j_compress_ptr codec)
{
    jpeg_destination *destination = (jpeg_destination *)codec->dest;
    tw_buf_add(destination->image, destination->piece,
               sizeof destination->piece - destination->manager.free_in_buffer);
}

static boolean keep_full_piece(j_compress_ptr codec)
{
    codec->dest->free_in_buffer = 0;
    keep_piece(codec);
    start_piece(codec);
    return TRUE;
}

static tw_status write_jpeg(tw_op *op, j_compress_ptr codec, const tw_canvas *canvas,
                            jpeg_destination *destination)
{
    if (setjmp(((jpeg_errors *)codec->err)->way_out))
        return jpeg_failure(op, (j_common_ptr)codec);
    jpeg_create_compress(codec);
    codec->dest = &destination->manager;
    codec->image_width = (JDIMENSION)canvas->width;
    codec->image_height = (JDIMENSION)canvas->height;
    codec->input_components = 3;
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, JPEG_QUALITY, TRUE);
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < codec->image_height) {
        JSAMPROW row = canvas->pixels + (size_t)codec->next_scanline * canvas->width * 3;
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    return tw_buf_check(op, destination->image);
}

static tw_status png_failure(tw_op *op, const png_image *codec)
{
    return tw_op_fail(op, TW_EFAILED, "cannot process the screenshot: %s", codec->message);
}

static tw_status read_png(tw_op *op, const tw_buf *image, tw_canvas *out)
{
    png_image codec = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(&codec, image->data, image->size))
        return png_failure(op, &codec);
    codec.format = PNG_FORMAT_RGB;
    tw_status rc = tw_canvas_new(op, (int)codec.width, (int)codec.height, out);
    if (!rc && !png_image_finish_read(&codec, NULL, out->pixels, 0, NULL))
        rc = png_failure(op, &codec);
    png_image_free(&codec);
    return rc;
}

static tw_status write_png(tw_op *op, const tw_canvas *canvas, tw_buf *image)
{
    png_image codec = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)canvas->width,
                       .height = (png_uint_32)canvas->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(codec);
    void *bytes = malloc(size);
    if (!bytes)
        return tw_op_nomem(op);
    bool written = png_image_write_to_memory(&codec, bytes, &size, 0, canvas->pixels, 0, NULL);
    if (written)
        tw_buf_add(image, bytes, size);
    free(bytes);
    return written ? tw_buf_check(op, image) : png_failure(op, &codec);
}

tw_status tw_canvas_decode(tw_op *op, const tw_buf *image, bool png, tw_canvas *out)
{
    jpeg_errors errors;
    struct jpeg_decompress_struct codec = {.err = catch_errors(&errors)};
    *out = (tw_canvas){0};
    tw_status rc = png ? read_png(op, image, out) : read_jpeg(op, &codec, image, out);
    jpeg_destroy_decompress(&codec);
    if (rc)
        tw_canvas_clear(out);
    return rc;
}

tw_status tw_canvas_encode(tw_op *op, const tw_canvas *canvas, bool png, tw_buf *image)
{
    if (png)
        return write_png(op, canvas, image);
    jpeg_errors errors;
    struct jpeg_compress_struct codec = {.err = catch_errors(&errors)};
    jpeg_destination destination = {
        .manager = {.init_destination = start_piece,
                    .empty_output_buffer = keep_full_piece,
                    .term_destination = keep_piece},
        .image = image,
    };
    tw_status rc = write_jpeg(op, &codec, canvas, &destination);
    jpeg_destroy_compress(&codec);
    return rc;
}
