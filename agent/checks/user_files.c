#include "agent/checks/user_files.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "agent/checks/annotate.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/workspace.h"

/* Sets `mark` on the entry of each named file that still exists. */
static tw_status mark_files(tw_op *op, tw_session *session, const cJSON *names, const char *mark,
                            cJSON *files)
{
    const cJSON *name;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(name, names) {
        char *path = NULL;
        if (rc != TW_ENOMEM && cJSON_IsString(name))
            rc = tw_workspace_resolve(op, session, name->valuestring, TW_ACCESS_READ, &path);
        if (path && !tw_json_get(files, path))
            rc = tw_json_set(op, files, path, tw_json("{}"));
        if (path && !rc)
            rc = tw_json_set(op, tw_json_get(files, path), mark, tw_json("true"));
        free(path);
    }
    return rc == TW_ENOMEM ? rc : TW_OK;
}

tw_status tw_user_files_list(tw_op *op, tw_session *session, const cJSON *written,
                             const cJSON *presented, cJSON **out)
{
    if (!(*out = tw_json("{}")))
        return tw_op_nomem(op);
    tw_status rc = mark_files(op, session, written, "written", *out);
    if (!rc)
        rc = mark_files(op, session, presented, "presented", *out);
    for (cJSON *file = (*out)->child, *next; file; file = next) {
        next = file->next;
        if (!tw_json_get(file, "presented") &&
            !tw_str_starts(tw_workspace_name_of(session, file->string), "outputs/"))
            cJSON_Delete(cJSON_DetachItemViaPointer(*out, file));
    }
    return rc;
}

/* Bytes that are not UTF-8 are a file of the user's that was added to, and stay as they are. */
static tw_status annotate_file(tw_op *op, const char *path, const tw_findings *findings)
{
    tw_buf old = {0}, new = {0};
    struct stat info;
    tw_status rc = tw_file_read(op, path, TW_FILE_MAX_SIZE, &old);
    if (!rc && tw_utf8_valid(tw_buf_text(&old), old.size) && !stat(path, &info)) {
        tw_annotate(&new, tw_path_name(path), tw_buf_text(&old), findings);
        if (!(rc = tw_buf_check(op, &new)) && !tw_str_equal(tw_buf_text(&old), tw_buf_text(&new)))
            rc = tw_file_write(op, path, new.data, new.size, info.st_mode & 0777);
    }
    tw_buf_clear(&old);
    tw_buf_clear(&new);
    return rc;
}

tw_status tw_user_files_annotate(tw_op *op, tw_session *session, const cJSON *written,
                                 const cJSON *titles, const cJSON *result)
{
    cJSON *files = NULL;
    const cJSON *file;
    tw_status rc = tw_user_files_list(op, session, written, tw_json_get(result, "files"), &files);
    cJSON_ArrayForEach(file, files) {
        tw_findings findings = {titles, tw_json_get(result, "ungrounded"),
                                tw_json_bool(file, "presented", false)};
        if (rc || !tw_json_bool(file, "written", false))
            continue;
        if ((rc = annotate_file(op, file->string, &findings)) && rc != TW_ENOMEM) {
            tw_op_prefix_message(op, "A file was left without its sources");
            rc = tw_session_emit(op, session, "notice",
                                 tw_json("{kind:'warning', text:%s}", op->message));
        }
    }
    cJSON_Delete(files);
    return rc;
}
