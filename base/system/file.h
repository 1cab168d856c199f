/* Files and folders. Failures are TW_EIO with the path and the system's reason. */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "base/text/charset.h"

/* Appends the file's bytes. A larger one than max_size is TW_ELIMIT. */
tw_status tw_file_read(tw_op *op, const char *path, size_t max_size, tw_buf *out);

/* Reads a file that a person saved: see tw_text_decode(). One that is not text is TW_EUSAGE. */
tw_status tw_file_read_text(tw_op *op, const char *path, size_t max_size, tw_decoding *how,
                            char **out);
tw_status tw_file_read_json(tw_op *op, const char *path, size_t max_size, cJSON **out);

/* Replaces the file in one step, so that a crash or a full disk leaves the old one whole. */
tw_status tw_file_write(tw_op *op, const char *path, const void *bytes, size_t size, mode_t mode);

bool tw_file_exists(const char *path);
bool tw_is_folder(const char *path);

/* Makes the folder and any that are missing above it. */
tw_status tw_folder_make(tw_op *op, const char *path, mode_t mode);

/* The names in a folder, sorted, as an array. */
tw_status tw_folder_list(tw_op *op, const char *path, cJSON **names);

/* Removes a file or a whole tree, following no link. */
void tw_remove_tree(const char *path);

/* A new string: name if it is absolute, else folder/name. NULL when memory runs out. */
char *tw_path_join(const char *folder, const char *name);
/* The part after the last slash. */
const char *tw_path_name(const char *path);
/* A new string: the part before the last slash, or ".". */
char *tw_path_folder(const char *path);

/* Whether path is folder or lies below it. It compares text, so resolve both first. */
bool tw_path_is_within(const char *path, const char *folder);
/* The real path of a name in folder, as a new string. NULL if it is missing or leads outside. */
char *tw_path_find_within(const char *folder, const char *name);

/* TMPDIR, or /tmp. */
const char *tw_temp_folder(void);
