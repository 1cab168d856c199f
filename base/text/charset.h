/* Between the bytes of a file that a person saved, and text. */
#pragma once

#include "base/text/buf.h"

typedef struct {
    const char *encoding; /* option "encoding", or NULL */
    /* A line for each file whose encoding was assumed. It quotes the file, so mask it. */
    tw_buf warnings;
    bool quotes_nothing; /* for a file of credentials */
} tw_decoding;

/* Appends bytes in another encoding. False if they do not all convert; out has those that did. */
bool tw_convert(tw_buf *out, const char *to, const char *from, const char *bytes, size_t size);

/* The BOM's encoding, else UTF-8, else how's. With none of those, it assumes UTF-16 or
 * Windows-1252, and warns of the file by this name. how may be NULL. */
const char *tw_encoding_of(const tw_buf *bytes, const char *name, tw_decoding *how);

/* Appends the bytes as UTF-8, with LF line ends and no BOM. TW_EUSAGE if they are not text. */
tw_status tw_text_decode(tw_op *op, const tw_buf *bytes, const char *name, tw_decoding *how,
                         tw_buf *out);

/* Appends text in the encoding of the file of that name. TW_EFAILED if it lacks a character. */
tw_status tw_text_encode(tw_op *op, const char *text, const char *name, const char *encoding,
                         tw_buf *out);
