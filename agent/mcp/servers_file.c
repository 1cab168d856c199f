#include <stdlib.h>
#include <string.h>

#include "agent/mcp/client.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "llm/llm.h"

enum { MAX_FILE_SIZE = 1 << 20 };

/* Appends the value of NAME, env:NAME or NAME:-DEFAULT. */
static tw_status add_variable(tw_op *op, char *reference, tw_buf *out)
{
    char *name = reference + (tw_str_starts(reference, "env:") ? 4 : 0),
         *fallback = strstr(name, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value = getenv(name);
    if (!value && !fallback)
        return tw_op_fail(op, TW_EUSAGE, "the variable %s is not set", name);
    tw_buf_puts(out, fallback && tw_str_blank(value) ? fallback + 2 : value);
    return TW_OK;
}

/* *out gets a scalar as text, with each ${...} filled in. */
static tw_status expand(tw_op *op, const cJSON *value, cJSON **out)
{
    tw_buf text = {0};
    tw_status rc = TW_OK;
    const char *at = cJSON_GetStringValue(value);
    if (cJSON_IsNumber(value) || cJSON_IsBool(value))
        tw_json_write(&text, value);
    else if (!at)
        rc = tw_op_fail(op, TW_EUSAGE, "expected text");
    for (const char *start, *end;
         !rc && at && (start = strstr(at, "${")) && (end = strchr(start, '}')); at = end + 1) {
        tw_buf_add(&text, at, (size_t)(start - at));
        char *reference = strndup(start + 2, (size_t)(end - start - 2));
        rc = reference ? add_variable(op, reference, &text) : tw_op_nomem(op);
        free(reference);
    }
    tw_buf_puts(&text, at);
    *out = rc || text.failed ? NULL : cJSON_CreateString(tw_buf_text(&text));
    tw_buf_clear(&text);
    return rc || *out ? rc : tw_op_nomem(op);
}

static tw_status copy_field(tw_op *op, const cJSON *entry, const char *key, int type, cJSON *server)
{
    const cJSON *value = tw_json_get(entry, key);
    cJSON *copy;
    tw_status rc;
    if (!value || cJSON_IsNull(value))
        return TW_OK;
    if (type == cJSON_String)
        return (rc = expand(op, value, &copy)) ? rc : tw_json_set(op, server, key, copy);
    if (!(value->type & type))
        return tw_op_fail(op, TW_EUSAGE, "expected %s",
                          type == cJSON_Array ? "a list" : "an object");
    cJSON *container = tw_json(type == cJSON_Array ? "[]" : "{}");
    rc = tw_json_set(op, server, key, container);
    for (const cJSON *item = value->child; item && !rc; item = item->next)
        if (!(rc = expand(op, item, &copy)))
            rc = item->string ? tw_json_set(op, container, item->string, copy)
                              : tw_json_push(op, container, copy);
    return rc;
}

static tw_status read_server(tw_op *op, const cJSON *entry, cJSON *servers)
{
    static const struct {
        const char *key;
        int type;
    } fields[] = {{"command", cJSON_String}, {"args", cJSON_Array}, {"env", cJSON_Object},
                  {"cwd", cJSON_String},     {"url", cJSON_String}, {"headers", cJSON_Object}};
    if (tw_json_bool(entry, "disabled", false))
        return TW_OK;
    if (tw_str_equal_nocase(tw_json_string(entry, "type", ""), "sse"))
        return tw_json_set(op, servers, entry->string, tw_json("{sse:true}"));
    cJSON *server = cJSON_CreateObject();
    tw_status rc = tw_json_set(op, servers, entry->string, server);
    for (size_t i = 0; i < TW_COUNT(fields) && !rc; i++)
        if ((rc = copy_field(op, entry, fields[i].key, fields[i].type, server)))
            tw_op_prefix_message(op, "\"%s\"", fields[i].key);
    if (!rc && !tw_json_get(server, "command") == !tw_json_get(server, "url"))
        rc = tw_op_fail(op, TW_EUSAGE, "give either \"command\" or \"url\"");
    return rc;
}

/* Editors allow comments and trailing commas in these files. */
static tw_status read_document(tw_op *op, const char *path, cJSON **out)
{
    char *text;
    *out = NULL;
    tw_status rc = tw_file_read_text(op, path, MAX_FILE_SIZE, NULL, &text);
    if (!rc && !(rc = tw_llm_unquote(op, text, out)) && !*out &&
        (rc = tw_json_parse_text(op, text, out)))
        tw_op_prefix_message(op, "%s", path);
    free(text);
    return rc;
}

tw_status tw_mcp_read_servers(tw_op *op, const char *path, cJSON **out)
{
    cJSON *document, *servers = NULL;
    tw_status rc = read_document(op, path, &document);
    const cJSON *entries = cJSON_GetObjectItem(document, "mcpServers");
    if (!entries)
        entries = cJSON_GetObjectItem(document, "servers");
    if (!rc && !cJSON_IsObject(entries))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "%s: expected {\"mcpServers\": {\"NAME\": {\"command\": ...}}}", path);
    if (!rc && !(servers = cJSON_CreateObject()))
        rc = tw_op_nomem(op);
    for (const cJSON *entry = rc ? NULL : entries->child; entry && !rc; entry = entry->next)
        if ((rc = read_server(op, entry, servers)))
            tw_op_prefix_message(op, "%s: server \"%s\"", path, entry->string);
    cJSON_Delete(document);
    *out = rc ? NULL : servers;
    if (rc)
        cJSON_Delete(servers);
    return rc == TW_EIO || rc == TW_ELIMIT ? TW_EUSAGE : rc;
}
