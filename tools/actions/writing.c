/* Writing text files in the workspace. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system/file.h"
#include "base/text/cells.h"
#include "base/text/str.h"
#include "tools/actions/shared.h"
#include "tools/session/authors.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

typedef struct {
    const char *path;
    tw_decoding *decoding;
    tw_buf bytes; /* the file's, which an editor changes */
    int defused;  /* cells that looked like formulas */
} open_file;

/* Says what it did in outcome. Bytes that the edit does not concern stay as they are. */
typedef tw_status (*editor)(tw_op *op, open_file *file, const cJSON *args, tw_outcome *outcome);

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

static tw_status read_bytes(tw_op *op, open_file *file, const char **encoding)
{
    const char *name = tw_path_name(file->path);
    tw_status rc = tw_file_read(op, file->path, TW_FILE_MAX_SIZE, &file->bytes);
    *encoding = tw_encoding_of(&file->bytes, name, file->decoding);
    if (!rc && strlen(tw_buf_text(&file->bytes)) < file->bytes.size &&
        !tw_str_starts_nocase(*encoding, "UTF-16"))
        rc = tw_op_fail(op, TW_EFAILED, "%s is not a text file", name);
    return rc;
}

static bool is_sheet(const char *name)
{
    return tw_str_ends_nocase(name, ".csv") || tw_str_ends_nocase(name, ".tsv");
}

static int count_formulas(const char *name, const char *text)
{
    tw_buf unused = {0};
    int count = is_sheet(name) ? tw_cells_defuse(&unused, text) : 0;
    tw_buf_clear(&unused);
    return count;
}

/* Adds text to the file's bytes. What came from a page must not run in a spreadsheet. */
static tw_status add_text(tw_op *op, open_file *file, const char *text, const char *encoding)
{
    const char *name = tw_path_name(file->path);
    if (!is_sheet(name))
        return tw_text_encode(op, text, name, encoding, &file->bytes);
    tw_buf safe = {0};
    file->defused = tw_cells_defuse(&safe, text);
    tw_status rc = tw_buf_check(op, &safe);
    if (!rc)
        rc = tw_text_encode(op, tw_buf_text(&safe), name, encoding, &file->bytes);
    tw_buf_clear(&safe);
    return rc;
}

static tw_status compose(tw_op *op, open_file *file, const cJSON *args, tw_outcome *outcome)
{
    const char *content = tw_json_string(args, "content", ""), *encoding = "UTF-8";
    bool appends = tw_json_bool(args, "append", false) && tw_file_exists(file->path);
    bool ends_line =
        tw_json_bool(args, "trailing_newline", true) && *content && !tw_str_ends(content, "\n");
    char *text = tw_format("%s%s%s", tw_json_bool(args, "leading_newline", false) ? "\n" : "",
                           content, ends_line ? "\n" : "");
    tw_status rc = !text ? tw_op_nomem(op) : appends ? read_bytes(op, file, &encoding) : TW_OK;
    if (!rc)
        rc = add_text(op, file, text, encoding);
    tw_buf_puts(&outcome->text, appends ? "Added to " : "Wrote ");
    free(text);
    return rc;
}

/* The text with its BOM and line ends, provided that it converts back to the very same bytes. */
static tw_status decode_reversibly(tw_op *op, const open_file *file, const char *encoding,
                                   tw_buf *text)
{
    tw_buf back = {0};
    bool same = tw_convert(text, "UTF-8", encoding, file->bytes.data, file->bytes.size) &&
                tw_convert(&back, encoding, "UTF-8", text->data, strlen(tw_buf_text(text))) &&
                back.size == file->bytes.size &&
                !memcmp(tw_buf_text(&back), tw_buf_text(&file->bytes), back.size);
    tw_buf_clear(&back);
    return same ? TW_OK
                : tw_op_fail(op, TW_EFAILED, "%s is not text in %s, so it was not changed",
                             tw_path_name(file->path), encoding);
}

static tw_status replace_text(tw_op *op, const char *old, const cJSON *args, tw_buf *text,
                              size_t *count)
{
    const char *wanted = tw_json_string(args, "old_str", "");
    /* The model reads every file with LF. */
    const char *line_end = strstr(old, wanted) ? "\n" : strstr(old, "\r\n") ? "\r\n" : "\r";
    tw_buf from = {0}, to = {0};
    tw_str_replace(&from, wanted, "\n", line_end);
    tw_str_replace(&to, tw_json_string(args, "new_str", ""), "\n", line_end);
    tw_status rc = from.failed || to.failed ? tw_op_nomem(op) : TW_OK;
    for (const char *at = old; !rc && (at = strstr(at, from.data)); at += from.size)
        ++*count;
    if (!rc && *count * to.size > TW_FILE_MAX_SIZE)
        rc = tw_op_fail(op, TW_ELIMIT, "a file may hold at most %d MiB", TW_FILE_MAX_SIZE >> 20);
    if (!rc)
        tw_str_replace(text, old, from.data, tw_buf_text(&to));
    tw_buf_clear(&from);
    tw_buf_clear(&to);
    return rc ? rc : tw_buf_check(op, text);
}

static tw_status substitute(tw_op *op, open_file *file, const cJSON *args, tw_outcome *outcome)
{
    const char *name = tw_path_name(file->path), *encoding;
    tw_buf old = {0}, text = {0};
    size_t count = 0;
    if (!*tw_json_string(args, "old_str", ""))
        return tw_op_fail(op, TW_EFAILED, "old_str is empty");
    tw_status rc = read_bytes(op, file, &encoding);
    if (!rc && !(rc = decode_reversibly(op, file, encoding, &old)) &&
        !(rc = replace_text(op, tw_buf_text(&old), args, &text, &count)) && !count)
        rc = tw_op_fail(op, TW_EFAILED, "old_str is not in %s, so nothing was replaced", name);
    tw_buf_clear(&file->bytes);
    /* The user's own formulas stay as they are. */
    if (!rc && count_formulas(name, tw_buf_text(&text)) > count_formulas(name, tw_buf_text(&old)))
        rc = tw_op_fail(op, TW_EFAILED,
                        "new_str would start a cell with =, +, - or @, which a spreadsheet runs as "
                        "a formula; put an apostrophe before it");
    if (!rc)
        rc = tw_text_encode(op, tw_buf_text(&text), name, encoding, &file->bytes);
    tw_buf_printf(&outcome->text, "Replaced %zu occurrence%s in ", count, count == 1 ? "" : "s");
    tw_buf_clear(&old);
    tw_buf_clear(&text);
    return rc;
}

static tw_status rewrite(tw_op *op, open_file *file, const cJSON *args, editor edit,
                         tw_outcome *outcome)
{
    struct stat old;
    tw_status rc = edit(op, file, args, outcome);
    if (!rc && file->bytes.size > TW_FILE_MAX_SIZE)
        rc = tw_op_fail(op, TW_ELIMIT, "a file may hold at most %d MiB", TW_FILE_MAX_SIZE >> 20);
    if (!rc)
        rc = tw_file_write(op, file->path, tw_buf_text(&file->bytes), file->bytes.size,
                           stat(file->path, &old) ? 0644 : old.st_mode & 0777);
    tw_buf_clear(&file->bytes);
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
        open_file file = {.path = path, .decoding = &session->decoding};
        bool whole = edit == compose && !tw_json_bool(args, "append", false);
        pthread_mutex_lock(&session->shared->file_lock);
        if (!(whole && (rc = tw_authors_check_overwrite(op, session, path))) &&
            !(rc = rewrite(op, &file, masked, edit, outcome)))
            rc = tw_authors_note_write(op, session, path, whole);
        pthread_mutex_unlock(&session->shared->file_lock);
        tw_buf_puts(&outcome->text, tw_workspace_name_of(session, path));
        if (file.defused)
            tw_buf_puts(&outcome->text, ". A cell that looked like a formula got an apostrophe");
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
        .description = "Write a text file.",
        .parameters = TW_PARAMS({.name = "file_name", .role = TW_ROLE_OUTPUT, .required = true},
                                {.name = "content", .required = true},
                                {.name = "append", .type = TW_PARAM_BOOLEAN, .fallback = "false"},
                                {.name = "trailing_newline",
                                 .rare = true,
                                 .type = TW_PARAM_BOOLEAN,
                                 .fallback = "true"},
                                {.name = "leading_newline",
                                 .rare = true,
                                 .type = TW_PARAM_BOOLEAN,
                                 .fallback = "false"}),
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOCAL,
                   .evidence = TW_EVIDENCE_STORED,
                   .recording = TW_RECORD_NOTHING},
        .handler = write_file,
    },
    {
        .name = "replace_file",
        .rare = true,
        .description = "Replace text in a file.",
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
