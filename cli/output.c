/* What a command prints, and its exit status. */
#include <stdio.h>
#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "cli/command.h"

static void write_printable(FILE *stream, const char *format, va_list args)
{
    tw_buf text = {0}, printable = {0};
    tw_buf_vprintf(&text, format, args);
    tw_utf8_printable(&printable, tw_buf_text(&text));
    fputs(tw_buf_text(&printable), stream);
    if (text.failed || printable.failed)
        fputs("tabwright: out of memory, so some output is missing\n", stderr);
    fflush(stream);
    tw_buf_clear(&printable);
    tw_buf_clear(&text);
}

void tw_cli_print(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_printable(stdout, format, args);
    va_end(args);
}

void tw_cli_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_printable(stderr, format, args);
    va_end(args);
}

void tw_cli_write_json_line(FILE *stream, const char *json)
{
    tw_buf line = {0};
    tw_utf8_escape_steering(&line, json);
    tw_buf_putc(&line, '\n');
    fputs(line.failed ? "{\"success\":false,\"text\":\"out of memory\",\"ungrounded\":[]}\n"
                      : line.data,
          stream);
    fflush(stream);
    tw_buf_clear(&line);
}

void tw_cli_print_json(const cJSON *value)
{
    tw_buf text = {0};
    tw_json_write(&text, value);
    tw_cli_write_json_line(stdout, tw_buf_text(&text));
    tw_buf_clear(&text);
}

int tw_cli_exit_status(tw_status status)
{
    switch (status) {
    case TW_EUSAGE:
        return TW_EXIT_USAGE;
    case TW_EMODEL:
    case TW_EBROWSER:
        return TW_EXIT_UNAVAILABLE;
    case TW_EWAITING:
        return TW_EXIT_WAITING;
    case TW_ECANCELLED:
        return TW_EXIT_INTERRUPTED;
    default:
        return TW_EXIT_FAILED;
    }
}

int tw_cli_fail(const tw_invocation *call, tw_status status)
{
    const char *message = tw_op_message(call->op);
    tw_cli_warn("tabwright: %s\n", message);
    if (tw_json_bool(call->flags, "json", false)) {
        cJSON *failure =
            tw_json("{success:false, text:%s, ungrounded:[], error:%s}", message, message);
        tw_cli_print_json(failure);
        cJSON_Delete(failure);
    }
    /* Before any run, these are about a file that the user named. */
    return status == TW_EIO || status == TW_ELIMIT ? TW_EXIT_USAGE : tw_cli_exit_status(status);
}

static void warn_of_list(const cJSON *fields, const char *key, const char *heading)
{
    const cJSON *list = tw_json_get(fields, key), *item;
    cJSON_ArrayForEach(item, list)
        tw_cli_warn("%s%s%s", item == list->child ? heading : ", ",
                    cJSON_IsString(item) ? item->valuestring : "?", item->next ? "" : "\n");
}

/* The model names a file within the workspace, which the user may never have seen, or else as
 * --allow-file gave it. */
static void warn_of_presented_files(const tw_invocation *call, const cJSON *fields)
{
    const cJSON *files = tw_json_get(fields, "files"), *file;
    cJSON_ArrayForEach(file, files) {
        const char *name = cJSON_IsString(file) ? file->valuestring : "?";
        bool is_given = tw_json_contains(tw_config_list(call->config, "allow-file"), name);
        char *path =
            is_given ? NULL : tw_path_find_within(tw_json_string(fields, "workspace", "."), name);
        if (!path)
            path = realpath(name, NULL);
        tw_cli_warn("%s%s\n", file == files->child ? "Files: " : "       ", path ? path : name);
        free(path);
    }
}

/* Standard output has the answer alone; what qualifies it goes to standard error. */
static void print_for_people(const tw_invocation *call, tw_status status, const tw_result *result)
{
    const char *text = tw_result_text(result), *message = tw_op_message(call->op);
    if (!tw_str_blank(text))
        tw_cli_print("%s%s", text, tw_str_ends(text, "\n") ? "" : "\n");
    if (tw_json_bool(call->flags, "events", false))
        return;
    if (status && !tw_str_find_nocase(text, message))
        tw_cli_warn("tabwright: %s\n", message);
    cJSON *fields;
    tw_json_parse_text(&(tw_op){0}, tw_result_json(result), &fields);
    warn_of_list(fields, "ungrounded", "Never seen on any page: ");
    warn_of_presented_files(call, fields);
    warn_of_list(fields, "downloads", "Downloads: ");
    warn_of_list(fields, "blocked_hosts", "Blocked hosts: ");
    if (status == TW_EWAITING && tw_json_string(fields, "question", NULL) &&
        tw_json_string(fields, "run_id", NULL))
        tw_cli_warn("To answer: tabwright resume %s \"ANSWER\"\n",
                    tw_json_string(fields, "run_id", ""));
    cJSON_Delete(fields);
}

int tw_cli_finish(const tw_invocation *call, tw_status status, tw_result *result)
{
    if (!result)
        return tw_cli_fail(call, status);
    if (tw_json_bool(call->flags, "json", false))
        tw_cli_write_json_line(stdout, tw_result_json(result));
    else
        print_for_people(call, status, result);
    bool success = !status && tw_result_success(result);
    tw_result_free(result);
    return success ? TW_EXIT_SUCCESS : tw_cli_exit_status(status);
}

void tw_cli_name_step(tw_buf *out, const cJSON *event)
{
    const char *position = tw_json_string(event, "position", NULL);
    if (position)
        tw_buf_printf(out, "Step %s", position);
    else
        tw_buf_printf(out, "Step %d", tw_json_int(event, "step", 0));
}

void tw_cli_warn_of_files(tw_decoding *how)
{
    if (how->warnings.size)
        tw_cli_warn("%.400s\n", tw_str_trim(how->warnings.data));
    tw_buf_clear(&how->warnings);
}
