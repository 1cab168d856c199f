#include "batch/rows/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/letters.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "flow/format/format.h"

static const char *const reserved[] = {"task", "flow", "login", "safe_to_retry"};

static bool is_one_of(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tw_str_equal_nocase(text, words[i]))
            return true;
    return false;
}

/* ---- $name, or ${any column's name} ---- */

static bool is_unspaced_at(const char *text, size_t *size)
{
    uint32_t code = 0;
    *size = tw_utf8_decode(text, strnlen(text, 4), &code);
    return tw_is_unspaced_letter(code);
}

/* Each call gives the next longer name that the reference at text may have, and where that ends.
 * There are several in a script without spaces, where the sentence goes on right after the name. */
static const char *next_name(const char *text, const char *last, tw_column *name)
{
    if (text[1] == '{') {
        size_t size = strcspn(text + 2, "}\n");
        *name = tw_column_of(text + 2, size);
        return !last && text[2 + size] == '}' ? text + 3 + size : NULL;
    }
    const char *start = last ? last : text + 1, *end = start,
               *limit = text + 1 + tw_name_size(text + 1);
    for (size_t size, ignored; end < limit;) {
        bool may_end = is_unspaced_at(end, &size);
        end += size;
        if (may_end || is_unspaced_at(end, &ignored))
            break;
    }
    *name = tw_column_of(text + 1, (size_t)(end - text - 1));
    return end > start ? end : NULL;
}

static tw_status variables_of(tw_op *op, const tw_row_defaults *defaults, const char *flow,
                              const cJSON **out)
{
    cJSON *found;
    tw_status rc = TW_OK;
    if (!tw_json_get(defaults->flows, flow) && !(rc = tw_flow_variables(op, flow, &found)))
        rc = tw_json_set(op, defaults->flows, flow, found ? found : tw_json("null"));
    found = tw_json_get(defaults->flows, flow);
    *out = cJSON_IsObject(found) ? found : NULL;
    return rc;
}

tw_status tw_job_columns(tw_op *op, const tw_row_defaults *defaults, cJSON **names)
{
    const cJSON *variables = NULL, *variable;
    tw_column name;
    if (!(*names = tw_json("['task', 'flow', 'url', 'login', 'safe_to_retry']")))
        return tw_op_nomem(op);
    tw_status rc = defaults->flow ? variables_of(op, defaults, defaults->flow, &variables) : TW_OK;
    cJSON_ArrayForEach(variable, variables)
        if (!rc)
            rc = tw_json_push(op, *names,
                              tw_json("%s", tw_column_of(variable->string, SIZE_MAX).text));
    for (const char *at = defaults->task; at && !rc && (at = strchr(at, '$')); at++)
        for (const char *end = NULL; !rc && (end = next_name(at, end, &name));)
            if (*name.text)
                rc = tw_json_push(op, *names, tw_json("%s", name.text));
    return rc;
}

/* ---- Making a job ---- */

typedef struct {
    const cJSON *value;
    tw_column column;
} cell;

typedef struct {
    tw_op *op;
    const tw_row_defaults *defaults;
    cell *cells;
    int count;
    cJSON *job;
    tw_job_use *use;
} maker;

static int place_of(const maker *m, const char *column)
{
    for (int i = 0; i < m->count; i++)
        if (tw_str_equal(m->cells[i].column.text, column))
            return i;
    return -1;
}

/* NULL if the row has no such column. */
static const cJSON *use_cell(maker *m, const char *column, tw_cell_use use)
{
    int place = place_of(m, column);
    if (place < 0)
        return NULL;
    if (use > m->use->cells[place])
        m->use->cells[place] = (unsigned char)use;
    return m->cells[place].value;
}

/* NULL if it is missing or empty. */
static const cJSON *setting(maker *m, const char *column, tw_cell_use use)
{
    const cJSON *value = use_cell(m, column, use);
    bool is_set = value && !tw_str_blank(value->valuestring);
    m->use->fit.uses_column |= is_set && use != TW_CELL_UNUSED;
    return is_set ? value : NULL;
}

static const char *text_of(const cJSON *value, const char *fallback)
{
    return value ? value->valuestring : fallback;
}

static const cJSON *var_of(const cJSON *vars, const char *column)
{
    const cJSON *var;
    cJSON_ArrayForEach(var, vars)
        if (tw_str_equal(tw_column_of(var->string, SIZE_MAX).text, column))
            return var;
    return NULL;
}

static tw_status no_such_column(maker *m, const char *name)
{
    tw_buf names = {0};
    for (int i = 0; i < m->count; i++)
        tw_buf_printf(&names, "%s%s", i ? ", " : "", m->cells[i].value->string);
    tw_op_set_message(m->op, "--task has $%s, but the row has only %s; write $$ for a dollar sign",
                      name, tw_buf_text(&names));
    tw_buf_clear(&names);
    return TW_EUSAGE;
}

/* The longest name at text that has a value, or else the longest of all. Returns its end. */
static const char *find_reference(maker *m, const char *text, tw_column *found)
{
    const char *best = NULL;
    bool has_value = false;
    tw_column name;
    for (const char *end = NULL; *text == '$' && (end = next_name(text, end, &name));) {
        bool is_known = place_of(m, name.text) >= 0 || var_of(m->defaults->vars, name.text);
        if (is_known || !has_value) {
            best = end;
            *found = name;
        }
        has_value |= is_known;
        if ((size_t)(end - text) > sizeof name.text)
            break;
    }
    return best;
}

/* One pass, so a value is never read as a template. A row's own task keeps any other $ as it is. */
static tw_status fill_in(maker *m, const char *text, bool is_own)
{
    tw_buf task = {0};
    tw_status rc = TW_OK;
    while (*text && !rc) {
        tw_column name;
        const char *end = find_reference(m, text, &name);
        const cJSON *value = end ? use_cell(m, name.text, TW_CELL_VALUE) : NULL;
        m->use->fit.uses_column |= value != NULL;
        if (value || (end && (value = var_of(m->defaults->vars, name.text)))) {
            tw_buf_puts(&task, value->valuestring);
            text = end;
        } else if (end && !is_own) {
            rc = no_such_column(m, name.text);
        } else {
            tw_buf_putc(&task, *text);
            text += !is_own && *text == '$' && text[1] == '$' ? 2 : 1;
        }
    }
    if (!rc && !(rc = tw_buf_check(m->op, &task)))
        rc = tw_json_set(m->op, m->job, "task", cJSON_CreateString(tw_buf_text(&task)));
    tw_buf_clear(&task);
    return rc;
}

static bool is_reserved(const cell *c)
{
    return is_one_of(c->column.text, reserved, TW_COUNT(reserved));
}

/* A flow finds a column under its name as written, and in the plain form. */
static tw_status add_vars(maker *m)
{
    cJSON *vars = tw_json_get(m->job, "vars");
    tw_status rc = TW_OK;
    for (const cell *c = m->cells; c < m->cells + m->count && !rc; c++) {
        const char *names[] = {c->column.text, c->value->string};
        const char *value = cJSON_IsRaw(c->value) ? "" : c->value->valuestring;
        if (is_reserved(c))
            continue;
        if (*c->column.text && place_of(m, c->column.text) != c - m->cells)
            return tw_op_fail(m->op, TW_EUSAGE, "two columns are named \"%s\"; rename one",
                              c->column.text);
        if (tw_str_find_nocase(value, "<secret"))
            return tw_op_fail(m->op, TW_EUSAGE,
                              "the value of \"%s\" names a secret; only a task or a flow may",
                              c->value->string);
        for (size_t i = 0; i < (tw_str_equal(names[0], names[1]) ? 1 : 2) && !rc; i++)
            if (tw_is_variable_name(names[i]))
                rc = tw_json_set(m->op, vars, names[i], cJSON_CreateString(value));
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

static tw_status add_flow(maker *m, const char *folder, const char *name)
{
    const cJSON *variables = NULL, *variable;
    cJSON *columns = cJSON_CreateArray();
    tw_status rc = columns ? add_path(m->op, m->job, "flow", folder, name) : tw_op_nomem(m->op);
    const char *path = tw_json_string(m->job, "flow", "");
    if (!rc)
        rc = variables_of(m->op, m->defaults, path, &variables);
    for (int i = 0; i < m->count && !rc; i++) {
        rc = tw_json_push(m->op, columns, cJSON_CreateString(m->cells[i].value->string));
        if (!variables && !is_reserved(&m->cells[i])) /* it may use any of them */
            m->use->cells[i] = TW_CELL_SETTING;
    }
    cJSON_ArrayForEach(variable, variables)
        use_cell(m, tw_column_of(variable->string, SIZE_MAX).text, TW_CELL_VALUE);
    if (!rc && variables)
        rc = tw_flow_fill(m->op, path, variables, columns, tw_json_get(m->job, "vars"),
                          &m->use->fit);
    else if (!rc)
        rc = tw_json_merge(
            m->op, m->job,
            tw_json("{columns:%j, uses_column:%b}", columns, m->use->fit.uses_column));
    m->use->fit.uses_column |= !variables;
    cJSON_Delete(columns);
    return rc;
}

static tw_status add_work(maker *m)
{
    const tw_row_defaults *defaults = m->defaults;
    const cJSON *task = setting(m, "task", TW_CELL_SETTING);
    const cJSON *flow = setting(m, "flow", TW_CELL_SETTING);
    m->use->work = task ? task : flow;
    if (task && flow)
        return tw_op_fail(m->op, TW_EUSAGE, "the row has both a task and a flow; keep one");
    if (flow)
        return add_flow(m, defaults->folder, flow->valuestring);
    if (task || defaults->task)
        return fill_in(m, text_of(task, defaults->task), task != NULL);
    if (defaults->flow)
        return add_flow(m, NULL, defaults->flow);
    return tw_op_fail(m->op, TW_EUSAGE,
                      "the row has nothing to do: give it a \"task\" or a \"flow\", or pass --task "
                      "or --flow");
}

static tw_status make(maker *m)
{
    const char *login = text_of(setting(m, "login", TW_CELL_SETTING), NULL);
    const char *mark = text_of(setting(m, "safe_to_retry", TW_CELL_UNUSED), NULL);
    m->use->url = setting(m, "url", TW_CELL_SETTING);
    if (!(m->job = tw_json("{url:%s, vars:%j}", text_of(m->use->url, m->defaults->url),
                           m->defaults->vars)))
        return tw_op_nomem(m->op);
    tw_status rc;
    if ((rc = add_vars(m)) || (rc = add_work(m)) ||
        (rc = add_path(m->op, m->job, "login", m->defaults->folder, login)))
        return rc;
    return add_retry_mark(m->op, mark, m->job);
}

tw_status tw_job_make(tw_op *op, const cJSON *input, const tw_row_defaults *defaults, cJSON **job,
                      tw_job_use *use)
{
    maker m = {op, defaults, calloc((size_t)cJSON_GetArraySize(input) + 1, sizeof(cell)),
               .use = use};
    *use = (tw_job_use){0};
    for (const cJSON *value = input->child; value && m.cells; value = value->next)
        m.cells[m.count++] = (cell){value, tw_column_of(value->string, SIZE_MAX)};
    tw_status rc = m.cells ? make(&m) : tw_op_nomem(op);
    free(m.cells);
    *job = m.job;
    return rc;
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
