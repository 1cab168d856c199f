/* The files that actions may touch: the workspace, and what option "allow-file" names. */
#pragma once

#include "tools/session.h"

enum { TW_FILE_MAX_SIZE = 16 << 20 }; /* for a file that an action reads or writes */

typedef enum {
    TW_ACCESS_READ, /* a file that exists, in the workspace or allowed */
    TW_ACCESS_WRITE /* inside the workspace; the folders above it are made */
} tw_access;

/* A new string with the real, absolute path of a name that the model gave. TW_EBLOCKED if it leads
 * outside, through links too; TW_EFAILED if there is no such file to read. */
tw_status tw_workspace_resolve(tw_op *op, tw_session *session, const char *name, tw_access access,
                               char **out);

/* The part of a resolved path that the model knows it by. Points into path. */
const char *tw_workspace_name_of(const tw_session *session, const char *path);

/* Appends "NAME (N bytes)" for each file in the workspace, a line each; nothing if it is empty.
 * It does not make the folder. */
void tw_workspace_describe(const tw_session *session, tw_buf *out);
/* Appends the "allow-file" paths as they were given, a line each. */
void tw_workspace_describe_allowed(const tw_session *session, tw_buf *out);

/* Saves bytes under name, such as "results/extract.md", or "results/extract-2.md" and so on if that
 * is taken. *saved_name gets the name that read_file takes. */
tw_status tw_workspace_save(tw_op *op, tw_session *session, const char *name, const void *bytes,
                            size_t size, char **saved_name);
