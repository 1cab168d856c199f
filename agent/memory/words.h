/* Text as FTS5 needs it. Its tokenizers take a run of Chinese or Japanese for one word, and its
 * trigrams miss the many words of two characters. So each such character is indexed as a word, and
 * a query looks for neighbouring pairs. */
#pragma once

#include "base/text/buf.h"

void tw_words_for_index(tw_buf *out, const char *text);

/* Appends an FTS5 query that matches any word of text; nothing if it has none. No character of
 * text is query syntax. With `loose`, one ideograph of a longer phrase is enough for a match. */
void tw_words_for_query(tw_buf *out, const char *text, bool loose);
