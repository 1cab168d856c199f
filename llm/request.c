/* Decides what a request holds, given the options and what the model is known to refuse. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "llm/client.h"

static const char image_note[] = "(An image was left out here, because you cannot read images.)";

static unsigned wanted_extras(const tw_llm *llm, const tw_llm_request *request)
{
    unsigned flags = TW_SEND_CACHE_MARKS | TW_SEND_CACHE_KEY;

    if (tw_config_is_set(llm->config, "temperature"))
        flags |= TW_SEND_TEMPERATURE;
    if (llm->model.effort)
        flags |= TW_SEND_EFFORT;
    if (request->schema && llm->model.format == TW_FORMAT_TOOL)
        flags |= TW_SEND_FORCED_TOOL;
    for (size_t i = 0; i < request->part_count; i++)
        if (request->parts[i].image)
            flags |= TW_SEND_IMAGES;
    return flags;
}

/* Tells the user, once, of each thing that they asked for and the model does not take. */
static tw_status report_unsent(tw_op *op, tw_llm *llm, const char *purpose, unsigned unsent)
{
    static const struct {
        unsigned flag;
        const char *name;
    } asked[] = {{TW_SEND_TEMPERATURE, "--temperature"},
                 {TW_SEND_EFFORT, "--reasoning-effort"},
                 {TW_SEND_IMAGES, "images (--vision)"}};
    tw_status rc = TW_OK;

    /* No screenshot is taken for such a model, so none shows up among the request's parts. */
    if (tw_str_equal(purpose, "step") && tw_str_equal(tw_config_text(llm->config, "vision"), "on"))
        unsent |= llm->model.refuses & TW_SEND_IMAGES;
    for (size_t i = 0; !rc && i < TW_COUNT(asked); i++)
        if (unsent & ~llm->model.reported & asked[i].flag) {
            llm->model.reported |= asked[i].flag;
            rc = tw_llm_notice(op, &llm->options, "warning", "%s takes no %s; going on without",
                               llm->model.name, asked[i].name);
        }
    return rc;
}

/* Providers refuse an empty part. `out` has room for all of the request's. */
static size_t copy_sendable_parts(const tw_llm_request *request, unsigned sends, tw_llm_part *out)
{
    size_t count = 0;

    for (size_t i = 0; i < request->part_count; i++) {
        tw_llm_part part = request->parts[i];

        if (part.image && !(sends & TW_SEND_IMAGES))
            part = (tw_llm_part){.text = image_note, .ends_stable_prefix = part.ends_stable_prefix};
        if (part.image || !tw_str_blank(part.text))
            out[count++] = part;
        else if (count)
            out[count - 1].ends_stable_prefix |= part.ends_stable_prefix;
    }
    return count;
}

/* Servers of open models compile a schema to a grammar, which limits the reply but is never read.
 */
static bool hides_schema(const tw_wire_call *call)
{
    return call->format == TW_FORMAT_SCHEMA && (call->provider->local || !call->traits.sees_schema);
}

static void write_system(const tw_llm_request *request, const tw_wire_call *call, tw_buf *out)
{
    tw_buf_puts(out, request->system);
    if (hides_schema(call) && !tw_str_blank(request->schema_notes))
        tw_buf_printf(out, "\n\n%s", request->schema_notes);
    if (!request->schema || call->format < TW_FORMAT_JSON)
        return;
    tw_buf_puts(out,
                "\n\nAnswer with one JSON object and nothing else. It must fit this schema:\n");
    tw_json_write(out, request->schema);
}

/* Sets the member that a dotted path names, and takes value over. A null removes the member. */
static tw_status set_path(tw_op *op, cJSON *object, char *path, cJSON *value)
{
    for (char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        *dot = '\0';
        tw_status rc = cJSON_IsObject(tw_json_get(object, path))
                           ? TW_OK
                           : tw_json_set(op, object, path, cJSON_CreateObject());
        if (rc) {
            cJSON_Delete(value);
            return rc;
        }
        object = tw_json_get(object, path);
    }
    if (!cJSON_IsNull(value))
        return tw_json_set(op, object, path, value);
    cJSON_DeleteItemFromObjectCaseSensitive(object, path);
    cJSON_Delete(value);
    return TW_OK;
}

static tw_status add_user_field(tw_op *op, cJSON *body, const cJSON *field)
{
    const char *text = field->valuestring;
    char *path = strdup(field->string);
    cJSON *value = NULL;
    tw_status rc = path ? tw_json_parse_text(op, text, &value) : tw_op_nomem(op);

    if (rc == TW_EUSAGE && *text != '{' && *text != '[')
        rc = set_path(op, body, path, tw_json("%s", text));
    else if (!rc)
        rc = set_path(op, body, path, value);
    free(path);
    return rc ? tw_op_wrap(op, rc, "--model-field %s", field->string) : TW_OK;
}

static tw_status write_body(tw_op *op, const tw_llm *llm, const tw_wire_call *call, tw_buf *out)
{
    cJSON *body = llm->model.wire->write(call);
    const cJSON *field;
    tw_status rc = body ? TW_OK : tw_op_nomem(op);

    cJSON_ArrayForEach(field, llm->fields)
        rc = rc ? rc : add_user_field(op, body, field);
    if (!rc)
        tw_json_write(out, body);
    cJSON_Delete(body);
    return rc;
}

tw_status tw_llm_write_request(tw_op *op, tw_llm *llm, const tw_llm_request *request, tw_buf *body,
                               unsigned *sends)
{
    const tw_model *model = &llm->model;
    unsigned asked = wanted_extras(llm, request);
    tw_wire_call call = {.provider = llm->model.endpoint.provider,
                         .model = model->name,
                         .traits = model->traits,
                         .purpose = request->purpose,
                         .format = request->schema ? model->format : TW_FORMAT_TEXT,
                         .sends = *sends = asked & ~model->refuses,
                         .temperature = tw_config_number(llm->config, "temperature"),
                         .context_tokens = tw_llm_context_tokens(llm)};
    tw_llm_part *parts = calloc(request->part_count + 1, sizeof *parts);
    tw_buf system = {0};
    cJSON *schema = NULL;

    write_system(request, &call, &system);
    tw_status rc = parts && !system.failed
                       ? report_unsent(op, llm, request->purpose, asked & model->refuses)
                       : tw_op_nomem(op);
    if (!rc && call.format < TW_FORMAT_JSON) {
        bool own_dialect =
            call.format == TW_FORMAT_SCHEMA || call.provider->dialect == TW_DIALECT_GEMINI;
        rc = tw_dialect_write(op, own_dialect ? call.provider->dialect : TW_DIALECT_PLAIN,
                              request->schema, &schema, &call.strict);
    }
    if (!rc) {
        call.schema = schema;
        call.system = tw_str_blank(system.data) ? NULL : system.data;
        call.parts = parts;
        call.part_count = copy_sendable_parts(request, call.sends, parts);
        if (call.sends & TW_SEND_EFFORT)
            call.effort = model->effort;
        rc = write_body(op, llm, &call, body);
    }
    cJSON_Delete(schema);
    tw_buf_clear(&system);
    free(parts);
    return rc;
}

cJSON *tw_llm_stand_in_request(const tw_llm *llm, const tw_llm_request *request)
{
    tw_wire_call call = {.parts = request->parts, .part_count = request->part_count};
    cJSON *images = cJSON_CreateArray();

    for (const tw_llm_part *part = call.parts; part < call.parts + call.part_count; part++)
        if (part->image)
            images = tw_wire_append(images, tw_json("{media_type:%s, data:%o}", part->media_type,
                                                    tw_wire_image(part, false)));
    return tw_json("{purpose:%s, model:%s, system:%s, message:%o, images:%o, schema:%j}",
                   request->purpose, llm->model.name, request->system ? request->system : "",
                   tw_wire_text(&call), images, request->schema);
}
