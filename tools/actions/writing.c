/* Writing text files in the workspace. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/actions/shared.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

/* Builds the file's new text from its path and the action's parameters, and says what it did. */
typedef tw_status (*editor)(tw_op *op, const char *path, const cJSON *args, tw_buf *text,
                            tw_outcome *outcome);

/* Text under such a name would be a broken file that passes for a deliverable. */
static tw_status check_is_text_name(tw_op *op, const char *name)
{
    static const char *const binary[] = {".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx",
                                         ".odt", ".ods", ".png",  ".jpg", ".jpeg", ".gif", ".webp",
                                         ".zip", ".gz",  ".mp3",  ".mp4", ".exe"};
    for (size_t i = 0; i < TW_COUNT(binary); i++)
        if (tw_str_ends_nocase(name, binary[i]))
            return tw_op_fail(op, TW_EFAILED,
                              "%s is not a text format; use one such as .md, .txt, .csv, .json or "
                              ".html",
                              binary[i]);
    return TW_OK;
}

/* A UTF-8 file keeps its BOM and line ends, unless `wanted` is only found without them. */
static tw_status read_for_editing(tw_op *op, const char *path, const char *wanted, tw_buf *text)
{
    tw_buf bytes = {0};
    tw_status rc = tw_file_read(op, path, TW_FILE_MAX_SIZE, &bytes);
    const char *raw = tw_buf_text(&bytes);
    if (!rc && tw_utf8_valid(raw, bytes.size) && strstr(raw, wanted))
        tw_buf_add(text, raw, bytes.size);
    else if (!rc && !tw_text_decode(text, raw, bytes.size))
        rc = tw_op_fail(op, TW_EFAILED, "%s is not a text file", tw_path_name(path));
    tw_buf_clear(&bytes);
    return rc;
}

static tw_status compose(tw_op *op, const char *path, const cJSON *args, tw_buf *text,
                         tw_outcome *outcome)
{
    const char *content = tw_json_string(args, "content", "");
    bool appends = tw_json_bool(args, "append", false) && tw_file_exists(path);
    tw_status rc = appends ? read_for_editing(op, path, "", text) : TW_OK;
    if (tw_json_bool(args, "leading_newline", false))
        tw_buf_putc(text, '\n');
    tw_buf_puts(text, content);
    if (tw_json_bool(args, "trailing_newline", true) && *content && !tw_str_ends(content, "\n"))
        tw_buf_putc(text, '\n');
    tw_buf_puts(&outcome->text, appends ? "Added to " : "Wrote ");
    return rc;
}

static tw_status substitute(tw_op *op, const char *path, const cJSON *args, tw_buf *text,
                            tw_outcome *outcome)
{
    const char *from = tw_json_string(args, "old_str", ""),
               *to = tw_json_string(args, "new_str", "");
    tw_buf old = {0};
    size_t count = 0;
    tw_status rc = *from ? read_for_editing(op, path, from, &old)
                         : tw_op_fail(op, TW_EFAILED, "old_str is empty");
    if (!rc)
        rc = tw_buf_check(op, &old);
    for (const char *at = tw_buf_text(&old); !rc && (at = strstr(at, from)); at += strlen(from))
        count++;
    if (!rc && !count)
        rc = tw_op_fail(op, TW_EFAILED, "old_str is not in %s, so nothing was replaced",
                        tw_path_name(path));
    if (!rc && count * strlen(to) > TW_FILE_MAX_SIZE)
        rc = tw_op_fail(op, TW_ELIMIT, "a file may hold at most %d MiB", TW_FILE_MAX_SIZE >> 20);
    if (!rc)
        tw_str_replace(text, tw_buf_text(&old), from, to);
    tw_buf_printf(&outcome->text, "Replaced %zu occurrence%s in ", count, count == 1 ? "" : "s");
    tw_buf_clear(&old);
    return rc;
}

static tw_status rewrite(tw_op *op, const char *path, const cJSON *args, editor edit,
                         tw_outcome *outcome)
{
    tw_buf text = {0};
    struct stat old;
    tw_status rc = edit(op, path, args, &text, outcome);
    if (!rc)
        rc = tw_buf_check(op, &text);
    if (!rc && text.size > TW_FILE_MAX_SIZE)
        rc = tw_op_fail(op, TW_ELIMIT, "a file may hold at most %d MiB", TW_FILE_MAX_SIZE >> 20);
    if (!rc)
        rc = tw_file_write(op, path, tw_buf_text(&text), text.size,
                           stat(path, &old) ? 0644 : old.st_mode & 0777);
    tw_buf_clear(&text);
    return rc;
}

static tw_status edit_file(tw_op *op, tw_session *session, const cJSON *args, editor edit,
                           tw_outcome *outcome)
{
    const char *name = tw_json_string(args, "file_name", "");
    char *path = NULL;
    cJSON *masked = tw_json("%j", args);
    tw_status rc = masked ? check_is_text_name(op, name) : tw_op_nomem(op);
    outcome->guard = "files";
    if (!rc)
        rc = tw_session_mask_json(op, session, masked);
    if (!rc)
        rc = tw_workspace_resolve(op, session, name, TW_ACCESS_WRITE, &path);
    if (!rc) {
        pthread_mutex_lock(&session->shared->file_lock);
        rc = rewrite(op, path, masked, edit, outcome);
        pthread_mutex_unlock(&session->shared->file_lock);
        tw_buf_puts(&outcome->text, tw_workspace_name_of(session, path));
    }
    cJSON_Delete(masked);
    free(path);
    return rc;
}

static TW_HANDLER(write_file)
{
    return edit_file(op, session, args, compose, outcome);
}

static TW_HANDLER(replace_file)
{
    return edit_file(op, session, args, substitute, outcome);
}

const tw_action tw_actions_writing[] = {
    {
        .name = "write_file",
        .description = "Write a text file in the workspace.",
        .parameters =
            TW_PARAMS({.name = "file_name", .role = TW_ROLE_OUTPUT, .required = true},
                      {.name = "content", .required = true},
                      {.name = "append", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
                      {.name = "trailing_newline", .type = TW_PARAM_BOOLEAN, .fallback = "true"},
                      {.name = "leading_newline", .type = TW_PARAM_BOOLEAN, .fallback = "false"}),
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOCAL,
                   .evidence = TW_EVIDENCE_STORED,
                   .recording = TW_RECORD_NOTHING},
        .handler = write_file,
    },
    {
        .name = "replace_file",
        .description = "Replace every occurrence of old_str in a file.",
        .parameters =
            TW_PARAMS({.name = "file_name", .role = TW_ROLE_OUTPUT, .required = true},
                      {.name = "old_str", .required = true}, {.name = "new_str", .required = true}),
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOCAL,
                   .evidence = TW_EVIDENCE_STORED,
                   .recording = TW_RECORD_NOTHING},
        .handler = replace_file,
    },
    {0},
};
