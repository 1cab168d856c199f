#include "cli/batch/nats/admit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "cli/batch/rows/rows.h"

/* The message is the same for a file that is missing and one that is outside. */
static tw_status confine(tw_op *op, cJSON *job, const char *field, const cJSON *flags,
                         const char *flag)
{
    const char *name = tw_json_string(job, field, NULL),
               *folder = tw_json_string(flags, flag, NULL);
    char root[PATH_MAX], real[PATH_MAX];
    if (!name)
        return TW_OK;
    if (!folder)
        return tw_op_fail(op, TW_EUSAGE, "this worker offers no %s; start it with --%s DIR", flag,
                          flag);
    char *path = tw_path_join(folder, name);
    if (!path)
        return tw_op_nomem(op);
    bool inside = realpath(folder, root) && realpath(path, real) && tw_str_starts(real, root) &&
                  real[strlen(root)] == '/';
    free(path);
    if (!inside)
        return tw_op_fail(op, TW_EUSAGE, "there is no %s in the worker's --%s folder", name, flag);
    return tw_json_set(op, job, field, tw_json("%s", real));
}

/* The option takes a file. */
static tw_status store_schema(tw_op *op, cJSON *job, const cJSON *schema)
{
    char id[17];
    tw_random_hex(id, sizeof id - 1);
    char *path = tw_format("%s/tabwright-schema-%s.json", tw_temp_folder(), id);
    char *text = tw_json_print(schema);
    tw_status rc =
        tw_json_set(op, job, "output_schema_file", path && text ? tw_json("%s", path) : NULL);
    if (!rc && text)
        rc = tw_file_write(op, path, text, strlen(text), 0600);
    free(text);
    free(path);
    return rc;
}

tw_status tw_job_admit(tw_op *op, const cJSON *flags, const cJSON *message, cJSON **job)
{
    const cJSON *schema = tw_json_get(message, "output_schema");
    *job = tw_json("{task:%s, flow:%s, url:%s, login:%s, vars:%j, safe_to_retry:%b}",
                   tw_json_string(message, "task", NULL), tw_json_string(message, "flow", NULL),
                   tw_json_string(message, "url", NULL), tw_json_string(message, "login", NULL),
                   tw_json_get(message, "vars"), tw_json_bool(message, "safe_to_retry", false));
    tw_status rc = *job ? tw_job_check(op, *job) : tw_op_nomem(op);
    if (rc || (rc = confine(op, *job, "flow", flags, "flows")) ||
        (rc = confine(op, *job, "login", flags, "logins")))
        return rc;
    return schema ? store_schema(op, *job, schema) : TW_OK;
}

void tw_job_release(cJSON *job)
{
    const char *schema = tw_json_string(job, "output_schema_file", NULL);
    if (schema)
        unlink(schema);
    cJSON_Delete(job);
}
