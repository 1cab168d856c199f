#include "agent/mcp/client.h"

#include <stdlib.h>
#include <string.h>

#include "agent/mcp/channel.h"
#include "base/text/encoding.h"
#include "base/text/str.h"

enum { CONNECT_MS = 60000, CANCEL_MS = 200, MAX_TOOLS = 5000, MAX_PAGES = 500 };

struct tw_mcp_client {
    tw_mcp_channel *channel;
    char *version; /* NULL until it is agreed */
    int last_id;
    cJSON *tools;
};

static bool is_stateless(const tw_mcp_client *client)
{
    return tw_str_equal(client->version, TW_MCP_STATELESS_VERSION);
}

/* A value that a header could not carry as it is goes in base64. */
static tw_status set_header(tw_op *op, cJSON *headers, const char *name, const char *value)
{
    bool plain = *value != ' ' && !tw_str_ends(value, " ") && !tw_str_starts(value, "=?base64?");
    for (const char *at = value; *at; at++)
        plain &= *at >= ' ' && *at <= '~';
    tw_buf text = {0};
    if (plain) {
        tw_buf_puts(&text, value);
    } else {
        tw_buf_puts(&text, "=?base64?");
        tw_base64_encode(&text, value, strlen(value));
        tw_buf_puts(&text, "?=");
    }
    tw_status rc =
        tw_json_set(op, headers, name, text.failed ? NULL : tw_json("%s", tw_buf_text(&text)));
    tw_buf_clear(&text);
    return rc;
}

/* Copies into headers the arguments that the schema marks with x-mcp-header. */
static tw_status mirror_arguments(tw_op *op, const cJSON *schema, const cJSON *value,
                                  cJSON *headers)
{
    const char *token = tw_json_string(schema, "x-mcp-header", NULL);
    tw_status rc = TW_OK;
    if (token && !cJSON_IsNull(value) && !cJSON_IsObject(value) && !cJSON_IsArray(value)) {
        char *name = tw_format("Mcp-Param-%s", token);
        char *text = cJSON_IsString(value) ? strdup(value->valuestring) : tw_json_print(value);
        rc = name && text ? set_header(op, headers, name, text) : tw_op_nomem(op);
        free(text);
        free(name);
    }
    for (const cJSON *item = cJSON_IsObject(value) ? value->child : NULL; item && !rc;
         item = item->next)
        rc = mirror_arguments(op, tw_json_get(tw_json_get(schema, "properties"), item->string),
                              item, headers);
    return rc;
}

static tw_status add_envelope(tw_op *op, cJSON *message, const cJSON *tool, cJSON *headers)
{
    cJSON *params = tw_json_get(message, "params");
    tw_status rc =
        tw_json_set(op, params, "_meta",
                    tw_json("{%s:%s, 'io.modelcontextprotocol/clientCapabilities':{},"
                            " 'io.modelcontextprotocol/clientInfo':{name:'tabwright', version:%s}}",
                            TW_MCP_META_VERSION, TW_MCP_STATELESS_VERSION, tw_version()));
    if (!rc)
        rc = set_header(op, headers, "Mcp-Method", tw_json_string(message, "method", ""));
    if (!rc && tool &&
        !(rc = set_header(op, headers, "Mcp-Name", tw_json_string(tool, "name", ""))))
        rc = mirror_arguments(op, tw_json_get(tool, "inputSchema"),
                              tw_json_get(params, "arguments"), headers);
    return rc;
}

/* Takes message over. */
static tw_status transmit(tw_op *op, tw_mcp_client *client, cJSON *message, const cJSON *tool,
                          cJSON **reply)
{
    cJSON *headers = tw_json("{MCP-Protocol-Version:%s}", client->version);
    tw_status rc = message && headers ? TW_OK : tw_op_nomem(op);
    *reply = NULL;
    if (!rc && is_stateless(client))
        rc = add_envelope(op, message, tool, headers);
    if (!rc)
        rc = client->channel->exchange(op, client->channel, message, headers, reply);
    cJSON_Delete(headers);
    cJSON_Delete(message);
    return rc;
}

static tw_status notify(tw_op *op, tw_mcp_client *client, const char *method, cJSON *params)
{
    cJSON *reply;
    tw_status rc = transmit(
        op, client, tw_json("{jsonrpc:'2.0', method:%s, params:%o}", method, params), NULL, &reply);
    cJSON_Delete(reply);
    return rc;
}

/* Takes params over. An error from the server is TW_EFAILED. */
static tw_status request(tw_op *op, tw_mcp_client *client, const char *method, cJSON *params,
                         const cJSON *tool, cJSON **result)
{
    cJSON *message =
        tw_json("{jsonrpc:'2.0', id:%d, method:%s, params:%o}", ++client->last_id, method, params);
    cJSON *reply;
    tw_status rc = transmit(op, client, message, tool, &reply);
    *result = cJSON_DetachItemFromObjectCaseSensitive(reply, "result");
    if (!rc && !*result)
        rc = tw_op_fail(
            op, TW_EFAILED, "%s",
            tw_json_string(tw_json_get(reply, "error"), "message", "its reply has no result"));
    cJSON_Delete(reply);
    return rc;
}

/* The handshake comes first, since some older servers hang on a method that they do not know. */
static tw_status agree_on_version(tw_op *op, tw_mcp_client *client)
{
    cJSON *result;
    tw_str_set(op, &client->version, NULL);
    tw_status rc = request(
        op, client, "initialize",
        tw_json("{protocolVersion:%s, capabilities:{}, clientInfo:{name:'tabwright', version:%s}}",
                TW_MCP_HANDSHAKE_VERSION, tw_version()),
        NULL, &result);
    if (rc == TW_EFAILED) {
        if (!(rc = tw_str_set(op, &client->version, TW_MCP_STATELESS_VERSION)))
            rc = request(op, client, "server/discover", tw_json("{}"), NULL, &result);
        if (!rc && !tw_json_contains(tw_json_get(result, "supportedVersions"), client->version))
            rc = tw_op_fail(op, TW_EFAILED, "it speaks no MCP version up to %s", client->version);
    } else if (!rc && !(rc = tw_str_set(
                            op, &client->version,
                            tw_json_string(result, "protocolVersion", TW_MCP_HANDSHAKE_VERSION)))) {
        rc = notify(op, client, "notifications/initialized", tw_json("{}"));
    }
    cJSON_Delete(result);
    return rc;
}

static tw_status list_tools(tw_op *op, tw_mcp_client *client)
{
    char *cursor = NULL;
    tw_status rc;
    int pages = 0;
    do {
        cJSON *page;
        rc = request(op, client, "tools/list", tw_json("{cursor:%s}", cursor), NULL, &page);
        for (cJSON *tools = tw_json_get(page, "tools");
             !rc && cJSON_IsArray(tools) && tools->child;)
            rc = tw_json_push(op, client->tools, cJSON_DetachItemFromArray(tools, 0));
        if (!rc && (cJSON_GetArraySize(client->tools) > MAX_TOOLS || ++pages > MAX_PAGES))
            rc = tw_op_fail(op, TW_ELIMIT, "it lists more than %d tools or %d pages", MAX_TOOLS,
                            MAX_PAGES);
        if (!rc)
            rc = tw_str_set(op, &cursor, tw_json_string(page, "nextCursor", NULL));
        cJSON_Delete(page);
    } while (!rc && cursor && *cursor);
    free(cursor);
    return rc;
}

tw_status tw_mcp_connect(tw_op *op, const cJSON *server, tw_mcp_client **out)
{
    *out = NULL;
    if (tw_json_get(server, "sse"))
        return tw_op_fail(
            op, TW_EUSAGE,
            "the SSE transport is not supported; give the server's streamable HTTP address");
    tw_op limited;
    tw_op_init(&limited, op, CONNECT_MS);
    tw_mcp_client *client = calloc(1, sizeof *client);
    tw_status rc = client && (client->tools = cJSON_CreateArray()) ? TW_OK : tw_op_nomem(&limited);
    if (!rc)
        rc = (tw_json_get(server, "url") ? tw_mcp_open_http : tw_mcp_open_stdio)(&limited, server,
                                                                                 &client->channel);
    if (!rc && !(rc = agree_on_version(&limited, client)))
        rc = list_tools(&limited, client);
    *out = rc ? NULL : client;
    if (rc)
        tw_mcp_client_free(client);
    return tw_op_adopt(op, &limited, rc);
}

const cJSON *tw_mcp_tools(const tw_mcp_client *client)
{
    return client->tools;
}

static tw_status call_once(tw_op *op, tw_mcp_client *client, const cJSON *tool,
                           const cJSON *arguments, cJSON **result)
{
    client->channel->expired = false;
    return request(op, client, "tools/call",
                   tw_json("{name:%j, arguments:%j}", tw_json_get(tool, "name"), arguments), tool,
                   result);
}

tw_status tw_mcp_call(tw_op *op, tw_mcp_client *client, const cJSON *tool, const cJSON *arguments,
                      cJSON **result)
{
    tw_status rc = call_once(op, client, tool, arguments, result);
    if (rc && client->channel->expired && !(rc = agree_on_version(op, client)))
        rc = call_once(op, client, tool, arguments, result);
    if (rc == TW_ECANCELLED || rc == TW_ETIMEOUT) {
        tw_op brief;
        tw_op_init(&brief, NULL, CANCEL_MS);
        notify(&brief, client, "notifications/cancelled",
               tw_json("{requestId:%d}", client->last_id));
    }
    if (!rc && tw_json_is(*result, "resultType", "input_required"))
        rc = tw_op_fail(op, TW_EFAILED, "the tool asks the user for input, which is not supported");
    return rc;
}

void tw_mcp_client_free(tw_mcp_client *client)
{
    if (!client)
        return;
    if (client->channel)
        client->channel->close(client->channel);
    cJSON_Delete(client->tools);
    free(client->version);
    free(client);
}
