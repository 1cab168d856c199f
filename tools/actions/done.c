/* The action that ends a run. It only checks the claim's form; the loop reads its parameters. */
#include <stdlib.h>

#include "tools/actions/shared.h"
#include "tools/schema/schema.h"
#include "tools/workspace.h"

static TW_HANDLER(done)
{
    const cJSON *name;
    outcome->guard = "files";
    cJSON_ArrayForEach(name, tw_json_get(args, "files_to_display")) {
        char *path;
        tw_status rc = tw_workspace_resolve(op, session, name->valuestring, TW_ACCESS_READ, &path);
        free(path);
        if (rc)
            return tw_op_wrap(op, rc, "files_to_display");
    }
    tw_buf_puts(&outcome->text,
                tw_json_bool(args, "success", false) ? "Reported success" : "Reported failure");
    return TW_OK;
}

/* A run that failed need not have data, or the model would have to invent some. */
static tw_status check_data(tw_op *op, const cJSON *args)
{
    if (tw_json_get(args, "data") || !tw_json_bool(args, "success", false))
        return TW_OK;
    return tw_op_fail(op, TW_EFAILED,
                      "done.data is missing: success needs data that fits the schema");
}

tw_status tw_done_add_typed(tw_op *op, tw_registry *registry, const tw_action *plain,
                            const cJSON *output_schema)
{
    cJSON *data = NULL, *schema = NULL, *defs = tw_json("{}");
    tw_status rc = defs ? tw_schema_hoist(op, output_schema, "", defs, &data) : tw_op_nomem(op);
    if (!rc && !(schema = tw_json("{type:'object', properties:{data:%o, success:{type:'boolean'}, "
                                  "files_to_display:{type:'array', items:{type:'string'}}}, "
                                  "required:['success'], %s:%j}",
                                  data, "$defs", defs->child ? defs : NULL)))
        rc = tw_op_nomem(op);
    tw_action typed = *plain;
    typed.description = "End the run with the answer as data. success is true only if the whole "
                        "task was done; if not, leave data out rather than invent it.";
    typed.parameters = NULL;
    typed.schema = schema;
    typed.check = check_data;
    typed.carries_data = true;
    if (!rc)
        rc = tw_registry_add(op, registry, &typed);
    cJSON_Delete(schema);
    cJSON_Delete(defs);
    return rc;
}

const tw_action tw_actions_done[] = {
    {
        .name = "done",
        .description = "End the run with the answer.",
        .parameters =
            TW_PARAMS({.name = "text", .required = true},
                      {.name = "success", .type = TW_PARAM_BOOLEAN, .fallback = "true"},
                      {.name = "files_to_display", .type = TW_PARAM_STRINGS, .fallback = "[]"}),
        .ignores_page = true,
        .takes_placeholders = true,
        .traits = {.reach = TW_REACH_LOOKS,
                   .ends_run = true,
                   .evidence = TW_EVIDENCE_NONE,
                   .recording = TW_RECORD_NOTHING},
        .handler = done,
    },
    {0},
};
