/* Reading a file: text, a PDF's text, or an image. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/reading.h"
#include "tools/actions/shared.h"
#include "tools/session/authors.h"
#include "tools/session/internal.h"
#include "tools/workspace.h"

enum { MAX_SHOWN_CHARACTERS = 30000, MATCH_CONTEXT = 300, MAX_MATCHES = 100 };

static const char *image_type_of(const tw_buf *bytes)
{
    const char *start = tw_buf_text(bytes);
    if (tw_str_starts(start, "RIFF") && bytes->size > 12 && !memcmp(start + 8, "WEBP", 4))
        return "image/webp";
    return tw_str_starts(start, "\x89PNG")                                    ? "image/png"
           : tw_str_starts(start, "\xFF\xD8\xFF")                             ? "image/jpeg"
           : tw_str_starts(start, "GIF87a") || tw_str_starts(start, "GIF89a") ? "image/gif"
                                                                              : NULL;
}

static tw_status show_image(tw_op *op, tw_session *session, const char *name, const tw_buf *bytes,
                            tw_outcome *outcome)
{
    if (!tw_session_has_vision(session))
        return tw_op_fail(op, TW_EFAILED, "%s is an image, and none are shown in this run", name);
    if (bytes->size > TW_IMAGE_MAX_SIZE)
        return tw_op_fail(op, TW_ELIMIT, "%s is over the %d bytes that an image may have", name,
                          TW_IMAGE_MAX_SIZE);
    tw_buf_add(&outcome->image, bytes->data, bytes->size);
    outcome->image_type = image_type_of(bytes);
    tw_buf_printf(&outcome->text, "The image %s comes with the next step", name);
    return TW_OK;
}

static const char *skip_lines(const char *text, int count)
{
    while (*text && count-- > 0) {
        text += strcspn(text, "\n");
        text += *text != 0;
    }
    return text;
}

static int count_lines(const char *from, const char *to)
{
    int count = 0;
    for (; from < to; from = skip_lines(from, 1))
        count++;
    return count;
}

/* Shows as much of [start, end) as one step takes, and says how to get the rest. */
static void show_part(const char *name, const char *text, const char *start, const char *end,
                      tw_outcome *outcome)
{
    const char *limit = start + tw_utf8_offset(start, MAX_SHOWN_CHARACTERS), *cut = end;
    const char *last_break = limit < end ? tw_find_last(start, '\n', limit - start) : NULL;
    if (limit < end)
        cut = last_break ? last_break + 1 : limit;
    tw_buf_add(&outcome->content, start, cut - start);
    tw_buf_printf(&outcome->text, "Read %s", name);
    if (start == text && !*cut) {
        tw_buf_puts(&outcome->text, *text ? "" : ", which is empty");
        return;
    }
    int last = count_lines(text, cut);
    tw_buf_printf(&outcome->text, ", lines %d to %d of %d", last - count_lines(start, cut) + 1,
                  last, count_lines(text, text + strlen(text)));
    if (last_break)
        tw_buf_printf(&outcome->text, ". For more, use start_line=%d", last + 1);
    else if (cut < end)
        tw_buf_printf(&outcome->text,
                      ". The line is cut; for more, use start_from_char=%zu and no start_line",
                      tw_utf8_length(text) - tw_utf8_length(cut));
}

static tw_status show_matches(tw_op *op, const char *name, const char *pattern, const char *text,
                              const char *start, const char *end, tw_outcome *outcome)
{
    tw_grep grep = {pattern, TW_REGEX_NOCASE, MATCH_CONTEXT, MAX_MATCHES, true};
    for (const char *at = text; at < start; at++)
        grep.lines_before += *at == '\n';
    char *part = strndup(start, (size_t)(end - start));
    tw_status rc = part ? tw_grep_text(op, &grep, part, outcome) : tw_op_nomem(op);
    tw_buf_printf(&outcome->text, " in %s%s", start > text || *end ? "that range of " : "", name);
    free(part);
    return rc;
}

static tw_status show_text(tw_op *op, const char *name, const char *text, const cJSON *args,
                           tw_outcome *outcome)
{
    const char *pattern = tw_json_string(args, "pattern", "");
    int first = tw_json_int(args, "start_line", 0), last = tw_json_int(args, "end_line", 0);
    const char *start = skip_lines(text, first - 1);
    start += tw_utf8_offset(start, (size_t)tw_json_int(args, "start_from_char", 0));
    const char *end = last ? skip_lines(text, last) : start + strlen(start);
    if (*text && start >= end)
        return tw_op_fail(op, TW_EFAILED, "that range is empty; %s has %d lines", name,
                          count_lines(text, text + strlen(text)));
    if (*pattern)
        return show_matches(op, name, pattern, text, start, end, outcome);
    show_part(name, text, start, end, outcome);
    return TW_OK;
}

static tw_status show_document(tw_op *op, tw_session *session, const char *path,
                               const tw_buf *bytes, const cJSON *args, tw_outcome *outcome)
{
    const char *name = tw_json_string(args, "file_name", "");
    tw_buf text = {0}, masked = {0};
    tw_status rc = TW_OK;
    if (tw_str_starts(tw_buf_text(bytes), "%PDF-"))
        rc = tw_pdf_text(op, path, &text);
    else if ((rc = tw_text_decode(op, bytes, name, tw_session_decoding(session), &text)) ==
             TW_EUSAGE)
        rc = tw_op_wrap(op, TW_EFAILED, "not text, a PDF or an image");
    tw_session_mask(session, tw_buf_text(&text), &masked);
    if (!rc)
        rc = text.failed || masked.failed
                 ? tw_op_nomem(op)
                 : show_text(op, name, tw_buf_text(&masked), args, outcome);
    tw_buf_clear(&text);
    tw_buf_clear(&masked);
    return rc;
}

static TW_HANDLER(read_file)
{
    const char *name = tw_json_string(args, "file_name", "");
    char *path;
    tw_buf bytes = {0};
    outcome->guard = "files";
    tw_status rc = tw_workspace_resolve(op, session, name, TW_ACCESS_READ, &path);
    pthread_mutex_lock(&session->shared->file_lock);
    if (!rc && !(rc = tw_file_read(op, path, TW_FILE_MAX_SIZE, &bytes)))
        rc = tw_authors_note_read(op, session, path);
    pthread_mutex_unlock(&session->shared->file_lock);
    if (!rc)
        rc = image_type_of(&bytes) ? show_image(op, session, name, &bytes, outcome)
                                   : show_document(op, session, path, &bytes, args, outcome);
    tw_buf_clear(&bytes);
    free(path);
    return rc;
}

const tw_action tw_actions_read_file[] = {
    {
        .name = "read_file",
        .description = "Read a text file, PDF or image.",
        .parameters = TW_PARAMS(
            {.name = "file_name", .required = true},
            {.name = "start_line", .type = TW_PARAM_INTEGER, .max = INT32_MAX},
            {.name = "end_line", .rare = true, .type = TW_PARAM_INTEGER, .max = INT32_MAX},
            {.name = "start_from_char", .rare = true, .type = TW_PARAM_INTEGER, .max = INT32_MAX},
            {.name = "pattern", .rare = true}),
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOOKS,
                   .reads_file = true,
                   .evidence = TW_EVIDENCE_READ_BACK,
                   .recording = TW_RECORD_NOTHING},
        .handler = read_file,
    },
    {0},
};
