/* We ask for no stream, but some gateways and thinking models give nothing else. */
#include <string.h>

#include "base/text/str.h"
#include "llm/wire/wire.h"

typedef struct {
    tw_buf content, arguments, refusal;
    cJSON *ending; /* the last finish_reason, usage and error */
} folded;

static tw_status copy_member(tw_op *op, folded *f, const cJSON *object, const char *key)
{
    const cJSON *value = tw_json_get(object, key);

    if (!value || cJSON_IsNull(value))
        return TW_OK;
    return tw_json_set(op, f->ending, key, tw_json("%j", value));
}

static tw_status add_chunk(tw_op *op, folded *f, const char *data, size_t size)
{
    cJSON *chunk = NULL;
    tw_status rc = tw_json_parse(op, data, size, &chunk);
    const cJSON *choice = tw_json_at(chunk, "choices.0"), *delta = tw_json_get(choice, "delta");
    const cJSON *calls = tw_json_get(delta, "tool_calls"), *call;

    tw_buf_puts(&f->content, tw_json_string(delta, "content", NULL));
    tw_buf_puts(&f->refusal, tw_json_string(delta, "refusal", NULL));
    cJSON_ArrayForEach(call, calls)
        tw_buf_puts(&f->arguments,
                    tw_json_string(tw_json_get(call, "function"), "arguments", NULL));
    if (!rc && !(rc = copy_member(op, f, choice, "finish_reason")) &&
        !(rc = copy_member(op, f, chunk, "usage")))
        rc = copy_member(op, f, chunk, "error");
    cJSON_Delete(chunk);
    return rc;
}

tw_status tw_wire_fold_stream(tw_op *op, const char *events, cJSON **out)
{
    folded f = {.ending = cJSON_CreateObject()};
    tw_status rc = f.ending ? TW_OK : tw_op_nomem(op);

    *out = NULL;
    for (const char *line = events; !rc && *line; line += strspn(line, "\r\n")) {
        const char *end = line + strcspn(line, "\r\n");
        const char *data = tw_str_starts(line, "data:") ? line + 5 + strspn(line + 5, " ") : end;
        if (*data == '{')
            rc = add_chunk(op, &f, data, (size_t)(end - data));
        line = end;
    }
    const cJSON *finish = tw_json_get(f.ending, "finish_reason");
    const cJSON *error = tw_json_get(f.ending, "error");
    if (!rc && (finish || error)) {
        if (!f.content.failed && !f.arguments.failed && !f.refusal.failed)
            *out = tw_json("{choices:[{message:{content:%s, refusal:%s}, finish_reason:%j}],"
                           " usage:%j, error:%j}",
                           tw_buf_text(f.arguments.size ? &f.arguments : &f.content),
                           tw_buf_text(&f.refusal), finish, tw_json_get(f.ending, "usage"), error);
        rc = *out ? TW_OK : tw_op_nomem(op);
    }
    tw_buf_clear(&f.content);
    tw_buf_clear(&f.arguments);
    tw_buf_clear(&f.refusal);
    cJSON_Delete(f.ending);
    return rc == TW_ENOMEM ? rc : TW_OK;
}
