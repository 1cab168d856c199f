#include "agent/context/files.h"

#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_FILE_SIZE = 16 << 20 };

tw_status tw_context_file_read(tw_op *op, const char *folder, const char *name, tw_decoding *how,
                               char **text, char **path)
{
    cJSON *names = NULL;
    const cJSON *entry;
    const char *found = NULL;
    tw_status rc = tw_folder_list(op, folder, &names);

    *text = *path = NULL;
    cJSON_ArrayForEach(entry, names) {
        if (!found && tw_str_equal_nocase(entry->valuestring, name))
            found = entry->valuestring;
    }
    if (found) {
        *path = tw_path_join(folder, found);
        rc = *path ? tw_file_read_text(op, *path, MAX_FILE_SIZE, how, text) : tw_op_nomem(op);
    }
    cJSON_Delete(names);
    if (!rc)
        return TW_OK;
    free(*path);
    *path = NULL;
    return tw_op_wrap(op, rc == TW_EIO || rc == TW_ELIMIT ? TW_EUSAGE : rc, "--context");
}

size_t tw_context_share(const size_t *lengths, size_t count, size_t per_file, size_t total)
{
    size_t low = 0, high = per_file;
    while (low < high) {
        size_t share = (low + high + 1) / 2, sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += lengths[i] < share ? lengths[i] : share;
        if (sum <= total)
            low = share;
        else
            high = share - 1;
    }
    return low;
}

size_t tw_context_write_cut(tw_buf *out, const char *text, size_t max_chars)
{
    size_t length = tw_utf8_length(text);
    if (length <= max_chars) {
        tw_buf_puts(out, text);
        return 0;
    }
    /* People add their newest notes at the end. */
    size_t tail = max_chars / 4;
    tw_buf_add(out, text, tw_utf8_offset(text, max_chars - tail));
    tw_buf_printf(out, "\n[truncated: %zu characters cut here]\n", length - max_chars);
    tw_buf_puts(out, text + tw_utf8_offset(text, length - tail));
    return length - max_chars;
}
