#include "agent/skills/header.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"

enum { MAX_NAME_CHARS = 64 };

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool is_fence(const char *line)
{
    if (!tw_str_starts(line, "---"))
        return false;
    line += 3 + strspn(line + 3, " \t");
    return *line == '\n' || !*line;
}

/* The result starts with an empty line, so that its line numbers are the file's. */
static tw_status cut_front_matter(tw_op *op, const char *text, char **out)
{
    text += strspn(text, " \t\n");
    if (!is_fence(text))
        return tw_op_fail(op, TW_EUSAGE, "SKILL.md must start with a line of ---");
    const char *start = text + strcspn(text, "\n"), *end = next_line(text);
    while (*end && !is_fence(end))
        end = next_line(end);
    if (!*end)
        return tw_op_fail(op, TW_EUSAGE, "the front matter of SKILL.md has no closing ---");
    *out = strndup(start, (size_t)(end - start));
    return *out ? TW_OK : tw_op_nomem(op);
}

/* A quote or a bracket that is never closed, as opposed to one with more words after it. */
static bool is_torn(const char *value)
{
    static const char opening[] = "\"'[{", closing[] = "\"']}";
    const char *at = *value ? strchr(opening, *value) : NULL;
    return at ? !strchr(value + 1, closing[at - opening]) : strchr("|>", *value) != NULL;
}

/* Reads one key by itself, and takes a plain value that is not YAML as text. */
static tw_status salvage_key(tw_op *op, const char *yaml, const char *key, cJSON *fields)
{
    size_t size = strlen(key);
    const char *line = yaml;
    while (*line && !(tw_str_starts(line, key) && line[size] == ':'))
        line = next_line(line);
    if (!*line)
        return TW_OK;
    const char *end = next_line(line);
    while (tw_is_space(*end))
        end = next_line(end);
    char *entry = strndup(line, (size_t)(end - line));
    if (!entry)
        return tw_op_nomem(op);
    cJSON *parsed = NULL;
    tw_status rc = tw_yaml_parse(op, key, entry, TW_YAML_TEXT_SCALARS, &parsed);
    char *value = tw_str_trim(entry + size + 1);
    if (!rc && tw_json_get(parsed, key))
        rc = tw_json_set(op, fields, key, tw_json("%j", tw_json_get(parsed, key)));
    else if (rc != TW_ENOMEM && !is_torn(value))
        rc = tw_json_set(op, fields, key, tw_json("%s", value));
    cJSON_Delete(parsed);
    free(entry);
    return rc;
}

/* Many published skills are not valid YAML: a description holds ": ", or a hint reads "[a] [b]".
 * The tools that they were written for load them, so the keys that matter are read one by one. */
static tw_status parse_leniently(tw_op *op, const char *yaml, cJSON **fields)
{
    static const char *const keys[] = {"name", "description", "disable-model-invocation"};
    tw_status verdict = tw_yaml_parse(op, "SKILL.md", yaml, TW_YAML_TEXT_SCALARS, fields);
    if (verdict != TW_EUSAGE)
        return verdict;
    tw_op attempt;
    tw_op_init(&attempt, op, 0);
    *fields = cJSON_CreateObject();
    tw_status rc = *fields ? TW_OK : TW_ENOMEM;
    for (size_t i = 0; !rc && i < TW_COUNT(keys); i++)
        rc = salvage_key(&attempt, yaml, keys[i], *fields);
    if (rc == TW_ENOMEM)
        return tw_op_nomem(op);
    return rc || !tw_json_get(*fields, "description") ? verdict : TW_OK;
}

/* A value that is not plainly "no" hides the skill, since showing it is the riskier mistake. */
static bool is_hidden(const cJSON *fields)
{
    const cJSON *value = tw_json_get(fields, "disable-model-invocation");
    if (!value || cJSON_IsNull(value))
        return false;
    static const char *const negatives[] = {"false", "no", "off", "0", ""};
    for (size_t i = 0; cJSON_IsString(value) && i < TW_COUNT(negatives); i++)
        if (tw_str_equal_nocase(value->valuestring, negatives[i]))
            return false;
    return true;
}

static tw_status describe(tw_op *op, const cJSON *fields, const char *folder_name, cJSON **out)
{
    const char *name = tw_json_string(fields, "name", NULL);
    const char *description = tw_json_string(fields, "description", NULL);
    if (tw_str_blank(name))
        name = folder_name;
    if (tw_utf8_length(name) > MAX_NAME_CHARS || strpbrk(name, "<>\n\t"))
        return tw_op_fail(op, TW_EUSAGE, "its name must be at most %d plain characters",
                          MAX_NAME_CHARS);
    if (tw_str_blank(description))
        return tw_op_fail(op, TW_EUSAGE, "SKILL.md needs a description in its front matter");
    *out = tw_json("{name:%s, description:%s, hidden:%b}", name, description, is_hidden(fields));
    return *out ? TW_OK : tw_op_nomem(op);
}

tw_status tw_skill_header_parse(tw_op *op, const char *text, const char *folder_name, cJSON **out)
{
    char *yaml = NULL;
    cJSON *fields = NULL;
    tw_status rc;
    *out = NULL;
    if (!(rc = cut_front_matter(op, text, &yaml)) && !(rc = parse_leniently(op, yaml, &fields)))
        rc = describe(op, fields, folder_name, out);
    cJSON_Delete(fields);
    free(yaml);
    return rc;
}
