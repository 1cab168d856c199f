#include "base/text/encoding.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/text/str.h"

/* Whole groups of three bytes and of four digits, so that pieces join with no padding. */
enum { PIECE_BYTES = 3072, PIECE_DIGITS = 4096 };

void tw_base64_encode(tw_buf *out, const void *bytes, size_t size)
{
    unsigned char digits[PIECE_DIGITS + 1];
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        size_t piece = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
        int written = EVP_EncodeBlock(digits, (const unsigned char *)bytes + at, (int)piece);
        tw_buf_add(out, digits, (size_t)written);
    }
}

bool tw_base64_decode(tw_buf *out, const char *text)
{
    unsigned char bytes[PIECE_BYTES];
    size_t size = strlen(text);
    if (size % 4)
        return false;
    for (size_t at = 0; at < size; at += PIECE_DIGITS) {
        size_t piece = size - at < PIECE_DIGITS ? size - at : PIECE_DIGITS;
        int written = EVP_DecodeBlock(bytes, (const unsigned char *)text + at, (int)piece);
        if (written < 3)
            return false;
        if (at + piece == size)
            written -= (text[size - 1] == '=') + (text[size - 2] == '=');
        tw_buf_add(out, bytes, (size_t)written);
    }
    return true;
}

void tw_percent_encode(tw_buf *out, const char *text)
{
    for (; *text; text++) {
        if (tw_is_alpha(*text) || tw_is_digit(*text) || strchr("-._~", *text))
            tw_buf_putc(out, *text);
        else
            tw_buf_printf(out, "%%%02X", (unsigned char)*text);
    }
}

void tw_html_escape(tw_buf *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (;; text++) {
        size_t plain = strcspn(text, special);
        tw_buf_add(out, text, plain);
        text += plain;
        if (!*text)
            return;
        tw_buf_puts(out, entities[strchr(special, *text) - special]);
    }
}

void tw_random_hex(char *out, size_t digits)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < digits; i++, bits >>= 4) {
        if (i % 16 == 0)
            bits = tw_random_bits();
        out[i] = "0123456789abcdef"[bits & 15];
    }
    out[digits] = '\0';
}

uint64_t tw_hash(const void *bytes, size_t size)
{
    uint64_t hash = 0xCBF29CE484222325u;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3u;
    return hash;
}
