/* Keeps text from pages, files and models from passing for a part of the step's message. */
#pragma once

#include "base/text/buf.h"

/* Appends the first `size` bytes of text, with the "<" of anything that looks like one of the
 * message's tags or like an element line turned into "&lt;". Other markup is left as it is, so that
 * a file which was read can be edited by its exact text. */
void tw_message_escape(tw_buf *out, const char *text, size_t size);

/* The same for text that belongs to one line: at most max_size bytes, with any further lines
 * indented so that none can pass for a line of its own. */
void tw_message_escape_line(tw_buf *out, const char *text, size_t max_size);

/* Appends escaped text between <tag> and </tag> lines, cut to max_size with a note that says so.
 * Blank text appends nothing. */
void tw_message_block(tw_buf *out, const char *tag, const char *text, size_t max_size);
