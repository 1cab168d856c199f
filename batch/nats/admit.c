#include "batch/nats/admit.h"

#include <stdlib.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "batch/rows/job.h"

/* The message is the same for a file that is missing and one that is outside. */
static tw_status confine(tw_op *op, cJSON *job, const char *field, const char *folder,
                         const char *flag)
{
    const char *name = tw_json_string(job, field, NULL);
    if (!name)
        return TW_OK;
    if (!folder)
        return tw_op_fail(op, TW_EUSAGE, "this worker offers no %s; start it with --%s DIR", flag,
                          flag);
    char *path = tw_path_find_within(folder, name);
    if (!path)
        return tw_op_fail(op, TW_EUSAGE, "there is no %s in the worker's --%s folder", name, flag);
    tw_status rc = tw_json_set(op, job, field, tw_json("%s", path));
    free(path);
    return rc;
}

/* As text, which the option takes too. Text that is no object would be read as a file's name. */
static tw_status add_schema(tw_op *op, cJSON *job, const cJSON *schema)
{
    if (!cJSON_IsObject(schema))
        return tw_op_fail(op, TW_EUSAGE, "a job's output_schema is an object");
    char *text = tw_json_print(schema);
    tw_status rc = tw_json_set(op, job, "output_schema", text ? tw_json("%s", text) : NULL);
    free(text);
    return rc;
}

/* What the batch would have done, had it had the flow. */
static tw_status fill_flow(tw_op *op, cJSON *job, const cJSON *message)
{
    const char *name = tw_json_string(message, "flow", NULL);
    const cJSON *columns = tw_json_get(message, "columns");
    cJSON *variables, *vars = tw_json_get(job, "vars");
    tw_flow_fit fit = {tw_json_bool(message, "uses_column", false)};
    tw_buf warning = {0};
    if (!name || !cJSON_IsArray(columns) || !cJSON_IsObject(vars))
        return TW_OK;
    tw_status rc = tw_flow_variables(op, tw_json_string(job, "flow", ""), &variables);
    if (!rc && !(rc = tw_flow_fill(op, name, variables, columns, vars, &fit)) &&
        !(rc = tw_flow_judge_fit(op, name, columns, &fit, &warning)) && warning.size)
        rc = tw_json_set(op, job, "warning", tw_json("%s", tw_str_trim(warning.data)));
    tw_buf_clear(&warning);
    tw_buf_clear(&fit.defaults);
    cJSON_Delete(variables);
    return rc;
}

tw_status tw_job_admit(tw_op *op, const tw_worker_options *options, const cJSON *message,
                       cJSON **job)
{
    const cJSON *schema = tw_json_get(message, "output_schema");
    *job = tw_json(
        "{task:%s, flow:%s, url:%s, login:%s, vars:%j, safe_to_retry:%b, reuse:%j, kept_flow:%j}",
        tw_json_string(message, "task", NULL), tw_json_string(message, "flow", NULL),
        tw_json_string(message, "url", NULL), tw_json_string(message, "login", NULL),
        tw_json_get(message, "vars"), tw_json_bool(message, "safe_to_retry", false),
        tw_json_get(message, "reuse"), tw_json_get(message, "kept_flow"));
    tw_status rc = *job ? tw_job_check(op, *job) : tw_op_nomem(op);
    if (rc || (rc = confine(op, *job, "flow", options->flows, "flows")) ||
        (rc = confine(op, *job, "login", options->logins, "logins")) ||
        (rc = fill_flow(op, *job, message)))
        return rc;
    return schema ? add_schema(op, *job, schema) : TW_OK;
}
