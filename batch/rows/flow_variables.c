#include "batch/rows/flow_variables.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "batch/rows/table.h"
#include "flow/format/format.h"

enum { MAX_FILES = 100, SHOWN_CHARACTERS = 40 };

/* The files are read as plain YAML, since a batch that only submits has no session to check them.
 */
typedef struct {
    tw_op *op;
    cJSON *variables;
    int files;
} search;

static tw_status search_file(search *s, const char *path, const cJSON *passed);

static tw_status add_references(search *s, const char *text)
{
    tw_reference reference;
    tw_status rc = TW_OK;
    for (; !rc && (text = strchr(text, '$')); text += text[1] == '$' ? 2 : 1) {
        if (!tw_reference_at(text, &reference))
            continue;
        char *name = tw_format("%.*s", (int)reference.size, reference.name);
        if (!name)
            rc = tw_op_nomem(s->op);
        else if (!tw_json_get(s->variables, name))
            rc = tw_json_set(s->op, s->variables, name, tw_json("true"));
        free(name);
    }
    return rc;
}

static tw_status search_included(search *s, const char *path, const char *name, const cJSON *passed)
{
    if (!name)
        return TW_OK;
    char *folder = tw_path_folder(path), *whole = folder ? tw_path_join(folder, name) : NULL;
    tw_status rc = whole ? search_file(s, whole, passed) : tw_op_nomem(s->op);
    free(folder);
    free(whole);
    return rc;
}

static tw_status search_value(search *s, const char *path, const cJSON *value)
{
    const cJSON *member;
    if (value && cJSON_IsString(value))
        return add_references(s, value->valuestring);
    /* No column fills a name that a step sets, but one may answer a question. */
    const char *kept = tw_json_string(value, "as", NULL);
    tw_status rc = TW_OK;
    if (kept && !tw_json_get(s->variables, kept))
        rc = tw_json_set(s->op, s->variables, kept,
                         tw_json("%b", tw_json_get(value, "ask") != NULL));
    cJSON_ArrayForEach(member, value)
        if (!rc)
            rc = search_value(s, path, member);
    return rc ? rc
              : search_included(s, path, tw_json_string(value, "include", NULL),
                                tw_json_get(value, "vars"));
}

static tw_status search_file(search *s, const char *path, const cJSON *passed)
{
    char *text = NULL;
    cJSON *root = NULL;
    const cJSON *parameter;
    tw_op reading;
    tw_op_init(&reading, s->op, 0);
    if (s->files < MAX_FILES && !tw_file_read_text(&reading, path, TW_FLOW_MAX_SIZE, NULL, &text))
        tw_yaml_parse(&reading, path, text, TW_YAML_TEXT_SCALARS, &root);
    s->files += root != NULL;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(parameter, tw_json_get(root, "vars"))
        if (!rc && parameter->string && !tw_json_get(passed, parameter->string) &&
            !tw_json_get(s->variables, parameter->string))
            rc = tw_json_set(s->op, s->variables, parameter->string, tw_json("%j", parameter));
    if (!rc && !(rc = search_included(s, path, tw_json_string(root, "login", NULL), NULL)))
        rc = search_value(s, path, root);
    cJSON_Delete(root);
    free(text);
    return rc;
}

tw_status tw_flow_variables(tw_op *op, const char *path, cJSON **out)
{
    search s = {op, tw_json("{}")};
    tw_status rc = s.variables ? search_file(&s, path, NULL) : tw_op_nomem(op);
    for (cJSON *each = rc ? NULL : s.variables->child, *next; each; each = next) {
        next = each->next;
        if (cJSON_IsFalse(each))
            cJSON_Delete(cJSON_DetachItemViaPointer(s.variables, each));
    }
    *out = rc || !s.files ? NULL : s.variables;
    if (!*out)
        cJSON_Delete(s.variables);
    return rc;
}

/* From an array, or from the keys of an object. */
static void write_names(tw_buf *out, const cJSON *names)
{
    for (const cJSON *name = names->child; name; name = name->next)
        tw_buf_printf(out, "\"%s\"%s",
                      name->string           ? name->string
                      : cJSON_IsString(name) ? name->valuestring
                                             : "",
                      name->next ? ", " : "");
}

static tw_status refuse(tw_op *op, const char *path, const char *lack, const char *names,
                        const cJSON *columns)
{
    tw_buf list = {0};
    write_names(&list, columns);
    tw_op_set_message(
        op, "%s %s %s; name a column after the variable, or give --var. The columns are %s", path,
        lack, names, tw_buf_text(&list));
    tw_buf_clear(&list);
    return TW_EUSAGE;
}

static const cJSON *value_in_columns(const char *variable, const cJSON *columns, const cJSON *vars)
{
    const cJSON *column;
    tw_column name = tw_column_of(variable, SIZE_MAX);
    cJSON_ArrayForEach(column, columns)
        if (cJSON_IsString(column) &&
            tw_str_equal(name.text, tw_column_of(column->valuestring, SIZE_MAX).text))
            return tw_json_get(vars, name.text);
    return NULL;
}

tw_status tw_flow_fill(tw_op *op, const char *path, const cJSON *variables, const cJSON *columns,
                       cJSON *vars, tw_flow_fit *fit)
{
    const cJSON *variable;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(variable, variables) {
        const char *name = variable->string;
        const cJSON *value = value_in_columns(name, columns, vars);
        fit->uses_column |= value != NULL;
        if (value && tw_is_variable_name(name) &&
            (rc = tw_json_set(op, vars, name, tw_json("%j", value))))
            return rc;
        if (tw_json_get(vars, name))
            continue;
        if (cJSON_IsNull(variable))
            return refuse(op, path, "has no value for", name, columns);
        if (cJSON_IsString(variable)) {
            tw_buf_printf(&fit->defaults, "%s$%s (\"", fit->defaults.size ? ", " : "", name);
            tw_utf8_shorten(&fit->defaults, variable->valuestring, SHOWN_CHARACTERS);
            tw_buf_puts(&fit->defaults, "\")");
        }
    }
    return tw_buf_check(op, &fit->defaults);
}

tw_status tw_flow_judge_fit(tw_op *op, const char *path, const cJSON *columns,
                            const tw_flow_fit *fit, tw_buf *warnings)
{
    if (!fit->defaults.size)
        return TW_OK;
    if (!fit->uses_column)
        return refuse(op, path, "uses no column, so every row would repeat", fit->defaults.data,
                      columns);
    tw_buf_printf(warnings, "%s keeps its default for %s, which no column or --var gives.\n", path,
                  fit->defaults.data);
    return tw_buf_check(op, warnings);
}
