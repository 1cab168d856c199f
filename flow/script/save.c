/* A script's save(): text or rows become a file's content, and the file actions do the rest. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "flow/script/internal.h"
#include "tools/workspace.h"

/* A row is on one line, so this stands only at the end of the list. */
static const char list_end[] = "\n]";

static void write_cell(tw_buf *out, const cJSON *value, char separator)
{
    tw_buf text = {0};
    if (cJSON_IsString(value))
        tw_buf_puts(&text, value->valuestring);
    else if (value && !cJSON_IsNull(value))
        tw_json_write(&text, value);
    bool quoted = strchr(tw_buf_text(&text), separator) || strpbrk(tw_buf_text(&text), "\"\r\n");
    tw_buf_puts(out, quoted ? "\"" : "");
    tw_str_replace(out, tw_buf_text(&text), "\"", "\"\"");
    tw_buf_puts(out, quoted ? "\"" : "");
    out->failed |= text.failed;
    tw_buf_clear(&text);
}

static void write_line(tw_buf *out, const cJSON *row, const cJSON *titles, char separator)
{
    const cJSON *cells = cJSON_IsObject(row) ? titles : row, *cell;
    if (!cJSON_IsObject(row) && !cJSON_IsArray(row))
        write_cell(out, row, separator);
    cJSON_ArrayForEach(cell, cells) {
        write_cell(out, cells == row ? cell : tw_json_get(row, cell->valuestring), separator);
        if (cell->next)
            tw_buf_putc(out, separator);
    }
    tw_buf_putc(out, '\n');
}

static tw_status read_titles(tw_op *op, const char *text, char separator, cJSON *titles)
{
    tw_buf title = {0};
    tw_status rc = TW_OK;
    bool quoted = false;
    for (const char *at = text; !rc; at++) {
        if (*at == '"' && !(quoted && *++at == '"')) {
            at -= quoted;
            quoted = !quoted;
        } else if (*at && (quoted || (*at != separator && *at != '\n'))) {
            tw_buf_putc(&title, *at);
        } else {
            /* Without the apostrophe that kept it from passing for a formula. */
            const char *name = tw_buf_text(&title);
            name += name[0] == '\'' && name[1] && strchr("=+-@", name[1]);
            rc = tw_json_push(op, titles, title.failed ? NULL : tw_json("%s", name));
            tw_buf_truncate(&title, 0);
            if (*at != separator)
                break;
        }
    }
    tw_buf_clear(&title);
    return rc;
}

/* Rows that are added go under the titles that the file has. */
static tw_status write_sheet(tw_op *op, const cJSON *rows, const char *old, char separator,
                             tw_buf *out)
{
    const cJSON *row, *cell;
    cJSON *titles = tw_json("[]");
    tw_status rc = !titles ? tw_op_nomem(op)
                   : old   ? read_titles(op, old, separator, titles)
                           : TW_OK;
    cJSON_ArrayForEach(row, rows)
        cJSON_ArrayForEach(cell, row) {
            if (rc || !cell->string || tw_json_contains(titles, cell->string))
                continue;
            rc = old ? tw_op_fail(op, TW_EFAILED, "the file has no column \"%.80s\"", cell->string)
                     : tw_json_push(op, titles, tw_json("%s", cell->string));
        }
    if (!rc && !old && titles->child)
        write_line(out, titles, NULL, separator);
    cJSON_ArrayForEach(row, rows)
        if (!rc)
            write_line(out, row, titles, separator);
    cJSON_Delete(titles);
    return rc;
}

static void write_items(tw_buf *out, const cJSON *items, const char *first, const char *between)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, items) {
        tw_buf_puts(out, item == items->child ? first : between);
        tw_json_write(out, item);
    }
}

static tw_status write_list(tw_op *op, const cJSON *rows, const char *old, tw_buf *out)
{
    const char *end = old ? strstr(old, list_end) : NULL;
    if (old && (!end || !tw_str_blank(end + strlen(list_end))))
        return tw_op_fail(op, TW_EFAILED, "the file is not a list that save() can add to");
    tw_buf_puts(out, old ? "" : "[");
    write_items(out, rows, old && end > old + 1 ? ",\n" : "\n", ",\n");
    tw_buf_puts(out, list_end);
    return TW_OK;
}

/* *old stays NULL for a file that is empty or not there. */
static tw_status read_old(tw_op *op, tw_session *session, const char *name, char **old)
{
    char *path;
    tw_status rc = tw_workspace_resolve(op, session, name, TW_ACCESS_WRITE, &path);
    if (!rc && tw_file_exists(path))
        rc = tw_file_read_text(op, path, TW_FILE_MAX_SIZE, tw_session_decoding(session), old);
    if (!rc && tw_str_blank(*old))
        rc = tw_str_set(op, old, NULL);
    free(path);
    return rc;
}

static tw_status write_value(tw_op *op, const char *name, const cJSON *value, const char *old,
                             tw_buf *out)
{
    bool is_json = tw_str_ends_nocase(name, ".json");
    if (cJSON_IsString(value) || (is_json && !old && !cJSON_IsArray(value))) {
        if (cJSON_IsString(value))
            tw_buf_puts(out, value->valuestring);
        else
            tw_json_write_pretty(out, value);
        return TW_OK;
    }
    cJSON *one = cJSON_IsArray(value) ? NULL : tw_json("[%j]", value);
    const cJSON *rows = cJSON_IsArray(value) ? value : one;
    tw_status rc = TW_OK;
    if (!rows)
        rc = tw_op_nomem(op);
    else if (is_json)
        rc = write_list(op, rows, old, out);
    else if (tw_str_ends_nocase(name, ".jsonl") || tw_str_ends_nocase(name, ".ndjson"))
        write_items(out, rows, "", "\n");
    else if (tw_str_ends_nocase(name, ".csv") || tw_str_ends_nocase(name, ".tsv"))
        rc = write_sheet(op, rows, old, tw_str_ends_nocase(name, ".csv") ? ',' : '\t', out);
    else
        rc = tw_op_fail(op, TW_EFAILED,
                        "rows go in a .csv, .tsv, .json or .jsonl file; any other "
                        "takes text");
    cJSON_Delete(one);
    return rc;
}

/* What was read may hold a masked secret, and no file takes a placeholder. */
static void spell_out_placeholders(tw_buf *text)
{
    tw_buf opened = {.failed = text->failed};
    tw_str_replace(&opened, tw_buf_text(text), "<secret>", "[secret ");
    tw_buf_truncate(text, 0);
    tw_str_replace(text, tw_buf_text(&opened), "</secret>", "]");
    text->failed |= opened.failed;
    tw_buf_clear(&opened);
}

TW_SCRIPT_FUNCTION(tw_script_save)
{
    const char *name = cJSON_GetStringValue(args->child);
    const cJSON *given = cJSON_GetArrayItem(args, 1);
    bool appends = tw_json_bool(cJSON_GetArrayItem(args, 2), "append", false);
    if (!name || !given || cJSON_IsNull(given))
        return tw_op_fail(op, TW_EFAILED, "save takes a path and then text or rows");
    char *old = NULL;
    tw_buf content = {0};
    tw_status rc = appends ? read_old(op, script->session, name, &old) : TW_OK;
    if (!rc && old && !tw_str_ends(old, "\n") && !tw_str_ends_nocase(name, ".json"))
        tw_buf_putc(&content, '\n');
    if (!rc)
        rc = write_value(op, name, given, old, &content);
    spell_out_placeholders(&content);
    if (!rc)
        rc = tw_buf_check(op, &content);
    if (!rc && old && !cJSON_IsString(given) && tw_str_ends_nocase(name, ".json"))
        rc = tw_script_act(op, script, "replace_file",
                           tw_json("{file_name:%s, old_str:%s, new_str:%s}", name, list_end,
                                   tw_buf_text(&content)),
                           value);
    else if (!rc)
        rc = tw_script_act(op, script, "write_file",
                           tw_json("{file_name:%s, content:%s, append:%b}", name,
                                   tw_buf_text(&content), old != NULL),
                           value);
    if (!rc && tw_str_starts(name, "outputs/") && !tw_json_contains(script->outputs, name))
        rc = tw_json_push(op, script->outputs, tw_json("%s", name));
    tw_buf_clear(&content);
    free(old);
    return rc;
}
