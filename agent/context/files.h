/* The files of a project context folder. */
#pragma once

#include "base/text/charset.h"

/* The text of the file of that name in any letter case, and its path. Both stay NULL if the folder
 * has none. A file that cannot be read as text is TW_EUSAGE. */
tw_status tw_context_file_read(tw_op *op, const char *folder, const char *name, tw_decoding *how,
                               char **text, char **path);

/* The largest size, up to per_file, to which the texts can be cut and fit in total. Short files
 * stay whole, and long ones share what is left. */
size_t tw_context_share(const size_t *lengths, size_t count, size_t per_file, size_t total);

/* Appends at most max_chars of text, from its start and its end, with a mark where the rest was.
 * Returns how many characters were left out. */
size_t tw_context_write_cut(tw_buf *out, const char *text, size_t max_chars);
