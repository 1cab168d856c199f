#include <stdio.h>
#include <string.h>

#include "base/text/letters.h"
#include "base/text/str.h"
#include "flow/format/format.h"
#include "flow/record/recorder.h"

/* A shorter value, such as "1", stands for a variable only where it is the whole text. */
enum { SHORTEST_INNER_VALUE = 3 };

static bool is_word_part(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c) || c == '_';
}

/* How many bytes at `at` spell value, as it is or as an address has it; 0 if none do. */
static size_t spelled(const char *at, const char *value, bool is_url)
{
    const char *start = at;
    for (; *value; value++) {
        char code[4];
        snprintf(code, sizeof code, "%%%02X", (unsigned char)*value);
        if (is_url && tw_str_starts_nocase(at, code))
            at += 3;
        else if (*at == *value || (is_url && *value == ' ' && *at == '+'))
            at++;
        else
            return 0;
    }
    return (size_t)(at - start);
}

typedef struct {
    const cJSON *vars;
    bool is_url;
    size_t shortest;
    const char *task; /* or NULL */
} finding;

static bool has_whole(const char *text, const char *part, size_t size)
{
    for (const char *at = text; size && (at = memmem(at, strlen(at), part, size)); at++)
        if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[size]))
            return true;
    return false;
}

static bool follows_word_of_task(const char *text, const char *at, size_t size, const char *task)
{
    const char *end = at, *start;
    if (!task || !has_whole(task, at, size) || (at[size] == '.' && tw_is_digit(at[size + 1])))
        return false;
    while (end > text && strchr(" :=%<>(", end[-1]))
        end--;
    for (start = end; start > text && tw_is_alpha(start[-1]);)
        start--;
    return has_whole(task, start, (size_t)(end - start));
}

static bool stands_alone(const char *text, const char *at, size_t size, const finding *how)
{
    if (at == text && !at[size])
        return true;
    if (how->is_url && at > text && at[-1] == '=' && (!at[size] || at[size] == '&'))
        return size >= SHORTEST_INNER_VALUE;
    const char *host = how->is_url ? strstr(text, "://") : NULL;
    if (host && at > text && at < host + 3 + strcspn(host + 3, "/"))
        return false;
    return (at == text || !is_word_part(at[-1])) && !is_word_part(at[size]) &&
           (size >= how->shortest || follows_word_of_task(text, at, size, how->task));
}

static const cJSON *variable_at(const char *text, const char *at, const finding *how, size_t *size)
{
    const cJSON *variable, *longest = NULL;
    *size = 0;
    cJSON_ArrayForEach(variable, how->vars) {
        size_t found =
            cJSON_IsString(variable) ? spelled(at, variable->valuestring, how->is_url) : 0;
        if (found > *size && stands_alone(text, at, found, how)) {
            longest = variable;
            *size = found;
        }
    }
    return longest;
}

/* In braces, unless the bare name reads back whole and ends before the text that follows. */
static void write_reference(tw_buf *out, const char *name, const char *rest)
{
    tw_reference reference;
    size_t start = out->size;
    tw_buf_printf(out, "$%s%.4s", name, rest);
    bool is_bare = !out->failed && tw_reference_at(out->data + start, &reference) &&
                   reference.size == strlen(name);
    tw_buf_truncate(out, start);
    tw_buf_printf(out, is_bare ? "$%s" : "${%s}", name);
}

static void parameterise(tw_buf *out, const char *text, const finding *how, cJSON *used)
{
    size_t size;
    for (const char *at = text; *at;) {
        const char *end = tw_str_starts(at, "<secret>") ? strstr(at, "</secret>") : NULL;
        const cJSON *variable = end ? NULL : variable_at(text, at, how, &size);
        if (end) {
            size = (size_t)(end - at) + strlen("</secret>");
            tw_buf_add(out, at, size);
        } else if (variable) {
            write_reference(out, variable->string, at + size);
            if (!tw_json_get(used, variable->string) &&
                !cJSON_AddTrueToObject(used, variable->string))
                out->failed = true;
        } else {
            if (*at == '$' && (tw_name_size(at + 1) || (at[1] && strchr("{$", at[1])) ||
                               variable_at(text, at + 1, how, &size)))
                tw_buf_putc(out, '$');
            tw_buf_putc(out, *at);
            size = 1;
        }
        at += size;
    }
}

void tw_parameterise(tw_buf *out, const char *text, bool is_url, const cJSON *vars, cJSON *used)
{
    parameterise(out, text, &(finding){vars, is_url, SHORTEST_INNER_VALUE}, used);
}

void tw_parameterise_beside(tw_buf *out, const char *text, const char *task, const cJSON *vars,
                            cJSON *used)
{
    parameterise(out, text, &(finding){vars, false, SHORTEST_INNER_VALUE, task}, used);
}

void tw_parameterise_words(tw_buf *out, const char *text, const cJSON *vars, cJSON *used)
{
    parameterise(out, text, &(finding){vars, false, 1}, used);
}

void tw_parameterise_name(tw_buf *out, const char *text, const cJSON *vars, cJSON *used)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, vars)
        if (*text && tw_str_equal_nocase(cJSON_GetStringValue(variable), text))
            text = variable->valuestring;
    tw_parameterise(out, text, false, vars, used);
}

void tw_parameterise_selector(tw_buf *out, const char *css, const cJSON *vars, cJSON *used)
{
    tw_buf part = {0};
    for (bool quoted = false; *css; quoted = !quoted) {
        size_t size = 0;
        while (css[size] && css[size] != '"')
            size += css[size] == '\\' && css[size + 1] ? 2 : 1;
        tw_buf_truncate(&part, 0);
        tw_buf_add(&part, css, size);
        tw_parameterise(out, tw_buf_text(&part), false, quoted ? vars : NULL, used);
        css += size;
        if (*css)
            tw_buf_putc(out, *css++);
    }
    out->failed |= part.failed;
    tw_buf_clear(&part);
}
