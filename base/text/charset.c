#include "base/text/charset.h"

#include <iconv.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"

static const char bom[] = "\xEF\xBB\xBF";

bool tw_convert(tw_buf *out, const char *to, const char *from, const char *bytes, size_t size)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)bytes;
    for (bool moving = true; moving;) {
        char piece[4096], *end = piece;
        size_t room = sizeof piece;
        iconv(converter, size ? &in : NULL, &size, &end, &room); /* NULL flushes */
        tw_buf_add(out, piece, (size_t)(end - piece));
        moving = end != piece;
    }
    iconv_close(converter);
    return size == 0;
}

static int line_at_end(const tw_buf *text)
{
    int number = 1;
    for (size_t i = 0; i < text->size; i++)
        number += text->data[i] == '\n';
    return number;
}

/* Shows the first line that is not UTF-8, as it reads in the encoding that was assumed. */
static void warn(const tw_buf *bytes, const char *name, const char *encoding, tw_decoding *how)
{
    tw_buf before = {0}, text = {0};
    if (tw_str_starts(encoding, "Windows"))
        tw_convert(&before, "UTF-8", "UTF-8", bytes->data, bytes->size);
    int number = line_at_end(&before);
    if (tw_convert(&text, "UTF-8", encoding, bytes->data, bytes->size) &&
        strlen(tw_buf_text(&text)) == text.size) {
        const char *line = tw_buf_text(&text);
        for (int i = 1; i < number && strchr(line, '\n'); i++)
            line = strchr(line, '\n') + 1;
        tw_buf_printf(&how->warnings,
                      "%s is not UTF-8, so it was read as %s; if that is wrong, give --encoding. "
                      "See line %d%s%.*s\n",
                      name, encoding, number, how->quotes_nothing ? "." : ": ",
                      how->quotes_nothing ? 0 : (int)strcspn(line, "\r\n"), line);
    }
    tw_buf_clear(&before);
    tw_buf_clear(&text);
}

const char *tw_encoding_of(const tw_buf *bytes, const char *name, tw_decoding *how)
{
    const char *at = tw_buf_text(bytes);
    if (tw_str_starts(at, "\xFF\xFE") || tw_str_starts(at, "\xFE\xFF"))
        return *at == '\xFF' ? "UTF-16LE" : "UTF-16BE";
    if (tw_str_starts(at, bom) || tw_utf8_valid(at, bytes->size))
        return "UTF-8";
    if (how && how->encoding)
        return how->encoding;
    /* With no BOM, UTF-16 shows in the NULs beside its first two ASCII characters. */
    bool is_wide = bytes->size >= 4 && !at[0] != !at[1] && !at[0] == !at[2] && !at[1] == !at[3];
    const char *assumed = !is_wide ? "Windows-1252" : *at ? "UTF-16LE" : "UTF-16BE";
    if (how)
        warn(bytes, name, assumed, how);
    return assumed;
}

static void add_with_line_feeds(tw_buf *out, const char *text)
{
    for (const char *cr; (cr = strchr(text, '\r')); text = cr + 1) {
        tw_buf_add(out, text, (size_t)(cr - text));
        if (cr[1] != '\n')
            tw_buf_putc(out, '\n');
    }
    tw_buf_puts(out, text);
}

tw_status tw_text_decode(tw_op *op, const tw_buf *bytes, const char *name, tw_decoding *how,
                         tw_buf *out)
{
    tw_buf converted = {0};
    const char *encoding = tw_encoding_of(bytes, name, how);
    bool whole = tw_convert(&converted, "UTF-8", encoding, bytes->data, bytes->size);
    const char *text = tw_buf_text(&converted);
    tw_status rc = tw_buf_check(op, &converted);
    if (!rc && !(whole && tw_utf8_valid(text, converted.size)))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "%s is not a text file in %s (line %d); save it as UTF-8, or give "
                        "--encoding",
                        name, encoding, line_at_end(&converted));
    while (tw_str_starts(text, bom))
        text += strlen(bom);
    if (!rc)
        add_with_line_feeds(out, text);
    tw_buf_clear(&converted);
    return rc ? rc : tw_buf_check(op, out);
}

tw_status tw_text_encode(tw_op *op, const char *text, const char *name, const char *encoding,
                         tw_buf *out)
{
    if (tw_convert(out, encoding, "UTF-8", text, strlen(text)))
        return tw_buf_check(op, out);
    return tw_op_fail(op, TW_EFAILED,
                      "%s is read as %s, which lacks some of these characters, so it was not "
                      "changed; write another file, or give --encoding",
                      name, encoding);
}
