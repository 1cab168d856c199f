#pragma once

#include "base/text/buf.h"

enum { TW_REPLACEMENT_CHARACTER = 0xFFFD };

/* Decodes the character at text and returns its size in bytes, or 0 if it is not valid UTF-8. */
size_t tw_utf8_decode(const char *text, size_t size, uint32_t *code);
void tw_utf8_encode(tw_buf *out, uint32_t code);

/* Valid UTF-8 with no NUL. */
bool tw_utf8_valid(const char *text, size_t size);

/* Appends bytes with each invalid sequence and NUL replaced by U+FFFD. */
void tw_utf8_repair(tw_buf *out, const char *bytes, size_t size);

/* The number of characters. */
size_t tw_utf8_length(const char *text);
/* The size in bytes of the first `characters` characters. */
size_t tw_utf8_offset(const char *text, size_t characters);
/* The largest size up to max_bytes that does not split a character. */
size_t tw_utf8_fit(const char *text, size_t max_bytes);

/* Appends at most max_characters of text, and an ellipsis if there was more. */
void tw_utf8_shorten(tw_buf *out, const char *text, size_t max_characters);

/* Appends text without what could steer a terminal: control characters (but for newline and tab)
 * and bidirectional overrides. */
void tw_utf8_printable(tw_buf *out, const char *text);

/* The same for JSON text, which loses nothing: those characters become \u escapes. */
void tw_utf8_escape_steering(tw_buf *out, const char *json);
