#pragma once

#include "base/text/buf.h"

void tw_base64_encode(tw_buf *out, const void *bytes, size_t size);
/* False if text is not base64. */
bool tw_base64_decode(tw_buf *out, const char *text);

/* Percent-encodes all but letters, digits and -._~ */
void tw_percent_encode(tw_buf *out, const char *text);

/* Safe between tags and inside a quoted attribute. */
void tw_html_escape(tw_buf *out, const char *text);

/* Writes `digits` random hex digits and a NUL. */
void tw_random_hex(char *out, size_t digits);

/* FNV-1a: for telling whether two things are the same, not for security. */
uint64_t tw_hash(const void *bytes, size_t size);
