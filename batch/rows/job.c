/* From a row's cells to a job. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/rows/csv.h"
#include "batch/rows/rows.h"
#include "flow/format/format.h"

static const char *const reserved[] = {"task", "flow", "login", "safe_to_retry"};

static bool is_one_of(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tw_str_equal_nocase(text, words[i]))
            return true;
    return false;
}

/* $name, or ${any column's name}. Returns its end, or NULL if none starts at text. */
static const char *reference_at(const char *text, tw_column *name)
{
    if (text[0] != '$')
        return NULL;
    size_t size = 0;
    if (text[1] == '{') {
        size = strcspn(text + 2, "}\n");
        *name = tw_column_of(text + 2, size);
        return text[2 + size] == '}' ? text + 3 + size : NULL;
    }
    while (tw_is_alpha(text[1 + size]) || text[1 + size] == '_' ||
           (size && tw_is_digit(text[1 + size])))
        size++;
    *name = tw_column_of(text + 1, size);
    return size ? text + 1 + size : NULL;
}

static tw_status add_references(tw_op *op, const char *text, cJSON *names)
{
    tw_column name;
    tw_status rc = TW_OK;
    for (; text && *text && !rc; text++)
        if (reference_at(text, &name) && *name.text)
            rc = tw_json_push(op, names, tw_json("%s", name.text));
    return rc;
}

tw_status tw_job_columns(tw_op *op, const tw_row_defaults *defaults, cJSON **names)
{
    char *flow = NULL;
    if (!(*names = tw_json("['task', 'flow', 'url', 'login', 'safe_to_retry']")))
        return tw_op_nomem(op);
    /* Only a hint: the flow may exist on the workers alone. */
    if (defaults->flow)
        tw_file_read_text(op, defaults->flow, TW_FLOW_MAX_SIZE, NULL, &flow);
    tw_status rc = add_references(op, flow ? flow : defaults->task, *names);
    free(flow);
    return rc;
}

static const char *cell_of(const cJSON *cells, const char *column)
{
    const cJSON *cell;
    cJSON_ArrayForEach(cell, cells)
        if (tw_str_equal(tw_column_of(cell->string, SIZE_MAX).text, column))
            return cell->valuestring;
    return NULL;
}

static const char *filled_cell_of(const cJSON *cells, const char *column)
{
    const char *text = cell_of(cells, column);
    return tw_str_blank(text) ? NULL : text;
}

static tw_status no_such_column(tw_op *op, const cJSON *input, const char *name)
{
    tw_buf names = {0};
    const cJSON *cell;
    cJSON_ArrayForEach(cell, input)
        tw_buf_printf(&names, "%s%s", names.size ? ", " : "", cell->string);
    tw_op_set_message(op, "--task has $%s, but the row has only %s; write $$ for a dollar sign",
                      name, tw_buf_text(&names));
    tw_buf_clear(&names);
    return TW_EUSAGE;
}

/* One pass, so a value is never read as a template. A row's own task keeps any other $ as it is. */
static tw_status fill_in(tw_op *op, const char *text, bool is_own, const cJSON *input,
                         const cJSON *vars, cJSON *job)
{
    tw_buf task = {0};
    int values = 0, blanks = 0;
    tw_status rc = TW_OK;
    while (*text && !rc) {
        tw_column name;
        const char *end = reference_at(text, &name), *value = NULL;
        if (end && !(value = cell_of(input, name.text)))
            value = cell_of(vars, name.text);
        if (value) {
            tw_buf_puts(&task, value);
            values++;
            blanks += tw_str_blank(value);
            text = end;
        } else if (end && !is_own) {
            rc = no_such_column(op, input, name.text);
        } else {
            tw_buf_putc(&task, *text);
            text += !is_own && tw_str_starts(text, "$$") ? 2 : 1;
        }
    }
    if (!rc && blanks && blanks == values)
        rc = tw_op_fail(op, TW_EUSAGE,
                        "every cell that the task uses is empty; fill or remove the row");
    if (!rc && blanks)
        rc = tw_json_set(op, job, "has_blanks", tw_json("true"));
    if (!rc && !(rc = tw_buf_check(op, &task)))
        rc = tw_json_set(op, job, "task", tw_json("%s", tw_buf_text(&task)));
    tw_buf_clear(&task);
    return rc;
}

/* A flow finds a column under its name as written, and in the plain form. */
static tw_status add_vars(tw_op *op, const cJSON *input, cJSON *vars)
{
    const cJSON *cell;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(cell, input) {
        tw_column column = tw_column_of(cell->string, SIZE_MAX);
        const char *names[] = {column.text, cell->string};
        if (is_one_of(column.text, reserved, TW_COUNT(reserved)))
            continue;
        if (*column.text && cell_of(input, column.text) != cell->valuestring)
            return tw_op_fail(op, TW_EUSAGE, "two columns are named \"%s\"; rename one",
                              column.text);
        if (tw_str_find_nocase(cell->valuestring, "<secret"))
            return tw_op_fail(op, TW_EUSAGE,
                              "the value of \"%s\" names a secret; only a task or a flow may",
                              cell->string);
        for (size_t i = 0; i < TW_COUNT(names) && !rc; i++)
            if (tw_is_variable_name(names[i]))
                rc = tw_json_set(op, vars, names[i], tw_json("%s", cell->valuestring));
    }
    return rc;
}

static tw_status add_retry_mark(tw_op *op, const char *mark, cJSON *job)
{
    static const char *const yes[] = {"true", "yes", "y", "x", "1"}, *const no[] = {"false", "no",
                                                                                    "n", "0"};
    bool safe = is_one_of(mark, yes, TW_COUNT(yes));
    if (mark && !safe && !is_one_of(mark, no, TW_COUNT(no)))
        return tw_op_fail(op, TW_EUSAGE, "safe_to_retry is \"%s\"; write yes or no", mark);
    return tw_json_set(op, job, "safe_to_retry", tw_json("%b", safe));
}

static tw_status add_path(tw_op *op, cJSON *job, const char *key, const char *folder,
                          const char *path)
{
    if (!path)
        return TW_OK;
    char *whole = folder ? tw_path_join(folder, path) : strdup(path);
    tw_status rc = tw_json_set(op, job, key, whole ? tw_json("%s", whole) : NULL);
    free(whole);
    return rc;
}

static tw_status add_work(tw_op *op, const cJSON *input, const tw_row_defaults *defaults,
                          cJSON *job)
{
    const char *task = filled_cell_of(input, "task"), *flow = filled_cell_of(input, "flow");
    if (task && flow)
        return tw_op_fail(op, TW_EUSAGE, "the row has both a task and a flow; keep one");
    if (flow)
        return add_path(op, job, "flow", defaults->folder, flow);
    if (task || defaults->task)
        return fill_in(op, task ? task : defaults->task, task != NULL, input, defaults->vars, job);
    if (defaults->flow)
        return add_path(op, job, "flow", NULL, defaults->flow);
    return tw_op_fail(op, TW_EUSAGE,
                      "the row has nothing to do: give it a \"task\" or a \"flow\", or pass --task "
                      "or --flow");
}

tw_status tw_job_make(tw_op *op, const cJSON *input, const tw_row_defaults *defaults, cJSON **job)
{
    const char *url = filled_cell_of(input, "url");
    tw_status rc;
    if (!(*job = tw_json("{url:%s, vars:%j}", url ? url : defaults->url, defaults->vars)))
        return tw_op_nomem(op);
    if ((rc = add_vars(op, input, tw_json_get(*job, "vars"))) ||
        (rc = add_work(op, input, defaults, *job)) ||
        (rc = add_path(op, *job, "login", defaults->folder, filled_cell_of(input, "login"))))
        return rc;
    return add_retry_mark(op, filled_cell_of(input, "safe_to_retry"), *job);
}

tw_status tw_job_check(tw_op *op, const cJSON *job)
{
    const cJSON *vars = tw_json_get(job, "vars"), *var;
    if (!tw_json_string(job, "task", NULL) == !tw_json_string(job, "flow", NULL))
        return tw_op_fail(op, TW_EUSAGE, "a job has either a task or a flow");
    cJSON_ArrayForEach(var, vars)
        if (!var->string || !tw_is_variable_name(var->string) || !cJSON_IsString(var) ||
            tw_str_find_nocase(var->valuestring, "<secret"))
            return tw_op_fail(op, TW_EUSAGE,
                              "a job's vars are names with text that names no secret");
    return TW_OK;
}
