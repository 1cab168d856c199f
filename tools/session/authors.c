/* shared->authors is {path: {agent: [the agents that have seen all that it wrote there]}}. */
#include "tools/session/authors.h"

#include "base/system/file.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

tw_status tw_authors_check_overwrite(tw_op *op, const tw_session *session, const char *path)
{
    const cJSON *readers;
    cJSON_ArrayForEach(readers, tw_json_get(session->shared->authors, path))
        if (!tw_json_contains(readers, session->agent_name) && tw_file_exists(path))
            return tw_op_fail(op, TW_EFAILED,
                              "%s has text from the agent \"%s\" that you have not read, so "
                              "nothing was written. Use another name or append=true, or read it "
                              "first",
                              tw_workspace_name_of(session, path), readers->string);
    return TW_OK;
}

tw_status tw_authors_note_write(tw_op *op, const tw_session *session, const char *path, bool whole)
{
    cJSON *files = session->shared->authors;
    tw_status rc =
        whole || !tw_json_get(files, path) ? tw_json_set(op, files, path, tw_json("{}")) : TW_OK;
    return rc ? rc
              : tw_json_set(op, tw_json_get(files, path), session->agent_name,
                            tw_json("[%s]", session->agent_name));
}

tw_status tw_authors_note_read(tw_op *op, const tw_session *session, const char *path)
{
    cJSON *readers;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(readers, tw_json_get(session->shared->authors, path))
        if (!rc && !tw_json_contains(readers, session->agent_name))
            rc = tw_json_push(op, readers, tw_json("%s", session->agent_name));
    return rc;
}
