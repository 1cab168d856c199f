/* The tools of MCP servers: named in the prompt, and loaded into the schema on request. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/mcp/action.h"
#include "agent/mcp/search.h"
#include "agent/section.h"
#include "base/text/str.h"

/* The catalogue's size keeps a first request within a tenth of a plain one's. */
enum { CATALOGUE_SIZE = 1500, LOADED_BY_A_SEARCH = 5 };

typedef struct {
    tw_session *session;
    cJSON *servers;
    tw_mcp_client **clients; /* one for each server; NULL until the first task */
    tw_outside_tool *tools;
    size_t tool_count;
    /* Of a run that is being resumed. */
    cJSON *earlier_queries;
    cJSON *earlier_calls; /* the names of its actions */
} outside;

static tw_status load_matches(tw_op *op, tw_session *session, outside *self, const char *query,
                              tw_buf *told)
{
    size_t found[LOADED_BY_A_SEARCH], count = TW_COUNT(found), loaded = 0;
    if (tw_tools_search(op, self->tools, self->tool_count, query, found, &count))
        return TW_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        tw_outside_tool *tool = &self->tools[found[i]];
        tw_status rc = tw_outside_tool_register(op, session, tool);
        if (rc == TW_ENOMEM)
            return rc;
        loaded += !rc;
        tw_buf_printf(told, "%s%s %s", i ? "; " : "", rc ? "could not load" : "loaded",
                      rc ? op->message : tool->name);
    }
    if (loaded)
        return TW_OK;
    return tw_op_fail(op, TW_EFAILED, "%s",
                      count ? tw_buf_text(told) : "no outside tool matches that");
}

static tw_status load_named(tw_op *op, void *user, const char *name)
{
    outside *self = user;
    for (size_t i = 0; i < self->tool_count; i++) {
        if (!tw_str_equal(self->tools[i].name, name))
            continue;
        tw_status rc = tw_outside_tool_register(op, self->session, &self->tools[i]);
        return !rc || rc == TW_ENOMEM ? rc : tw_op_wrap(op, TW_EFAILED, "could not load it");
    }
    return TW_OK;
}

/* A tool that no longer loads is no reason not to resume. */
static tw_status load_earlier(tw_op *op, outside *self)
{
    tw_status rc = TW_OK;
    cJSON *item;
    while (rc != TW_ENOMEM && (item = cJSON_DetachItemFromArray(self->earlier_queries, 0))) {
        tw_buf told = {0};
        rc = load_matches(op, self->session, self, item->valuestring, &told);
        tw_buf_clear(&told);
        cJSON_Delete(item);
    }
    while (rc != TW_ENOMEM && (item = cJSON_DetachItemFromArray(self->earlier_calls, 0))) {
        rc = load_named(op, self, item->valuestring);
        cJSON_Delete(item);
    }
    return rc == TW_ENOMEM ? rc : TW_OK;
}

static tw_status tool_search(tw_op *op, tw_session *session, const cJSON *args, void *user,
                             tw_outcome *outcome)
{
    return load_matches(op, session, user, tw_json_string(args, "query", ""), &outcome->text);
}

static bool is_taken(tw_session *session, const outside *self, const char *name)
{
    for (size_t i = 0; i < self->tool_count; i++)
        if (tw_str_equal(self->tools[i].name, name))
            return true;
    return tw_str_equal(name, "tool_search") ||
           tw_registry_find(tw_session_registry(session), name);
}

static void write_name(tw_outside_tool *tool, bool with_server)
{
    snprintf(tool->name, sizeof tool->name, "%s%s%s", with_server ? tool->server : "",
             with_server ? "_" : "", tw_json_string(tool->definition, "name", ""));
    for (char *at = tool->name; *at; at++)
        if (!tw_is_alpha(*at) && !tw_is_digit(*at) && !strchr("-.", *at))
            *at = '_';
}

static void offer(tw_session *session, outside *self, tw_outside_tool tool)
{
    const tw_config *config = tw_session_config(session);
    if (tw_config_flag(config, "read-only") &&
        !cJSON_IsTrue(tw_json_at(tool.definition, "annotations.readOnlyHint")))
        return;
    write_name(&tool, false);
    if (is_taken(session, self, tool.name))
        write_name(&tool, true);
    if (!*tool.name || is_taken(session, self, tool.name))
        return;
    if (!tw_json_contains(tw_config_list(config, "disable-action"), tool.name))
        self->tools[self->tool_count++] = tool;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const tw_outside_tool *)a)->name, ((const tw_outside_tool *)b)->name);
}

static tw_status offer_all(tw_op *op, tw_session *session, outside *self, const char *server,
                           tw_mcp_client *client)
{
    const cJSON *definitions = tw_mcp_tools(client), *definition;
    size_t first = self->tool_count, room = first + (size_t)cJSON_GetArraySize(definitions) + 1;
    tw_outside_tool *tools = realloc(self->tools, room * sizeof *tools);
    if (!tools)
        return tw_op_nomem(op);
    self->tools = tools;
    cJSON_ArrayForEach(definition, definitions)
        offer(session, self,
              (tw_outside_tool){.server = server, .definition = definition, .client = client});
    qsort(tools + first, self->tool_count - first, sizeof *tools, by_name);
    return TW_OK;
}

static void disconnect(outside *self)
{
    for (int i = 0; self->clients && i < cJSON_GetArraySize(self->servers); i++)
        tw_mcp_client_free(self->clients[i]);
    free(self->clients);
    self->clients = NULL;
    self->tool_count = 0;
}

/* A server that does not answer costs its own tools, not the run. */
static tw_status connect_all(tw_op *op, tw_session *session, outside *self)
{
    self->clients = calloc((size_t)cJSON_GetArraySize(self->servers) + 1, sizeof *self->clients);
    tw_mcp_client **client = self->clients;
    tw_status rc = client ? TW_OK : tw_op_nomem(op);
    for (const cJSON *server = self->servers->child; server && !rc;
         server = server->next, client++) {
        if (!(rc = tw_mcp_connect(op, server, client))) {
            rc = offer_all(op, session, self, server->string, *client);
        } else if (rc != TW_ENOMEM && !(rc = tw_op_check(op))) {
            tw_op_prefix_message(op, "The MCP server \"%s\" is left out", server->string);
            rc = tw_session_emit(op, session, "notice",
                                 tw_json("{kind:'warning', text:%s}", op->message));
        }
    }
    if (rc)
        disconnect(self);
    return rc;
}

static tw_status set_catalogue(tw_op *op, tw_agent *agent, const outside *self)
{
    tw_buf names = {0};
    const tw_prompt_section section = {
        .slot = TW_SLOT_TOOLS,
        .name = "outside_tools",
        .source = "--mcp-config",
        .cut_chars = tw_catalogue_write(self->tools, self->tool_count, CATALOGUE_SIZE, &names)};
    tw_status rc = tw_harness_set_section(
        op, agent, section, names.failed ? NULL : tw_json("{catalogue:%s}", tw_buf_text(&names)));
    tw_buf_clear(&names);
    return rc;
}

static const tw_action actions[] = {
    {
        .name = "tool_search",
        .description = "Load outside tools, by name or by what they do.",
        .parameters = (const tw_param[]){{.name = "query", .required = true}, {0}},
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = tool_search,
    },
    {0},
};

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    (void)task;
    outside *self = state;
    tw_session *session = tw_agent_session(agent);
    tw_registry *registry = tw_session_registry(session);
    tw_action search = actions[0];
    search.user = self;
    tw_status rc = self->clients ? TW_OK : connect_all(op, session, self);
    if (rc || !self->tool_count || (rc = tw_registry_add(op, registry, &search)) ||
        !tw_registry_find(registry, search.name))
        return rc;
    tw_registry_set_loader(registry, load_named, self);
    return (rc = load_earlier(op, self)) ? rc : set_catalogue(op, agent, self);
}

static tw_status reload(tw_op *op, tw_agent *agent, void *state, const cJSON *event)
{
    outside *self = state;
    const char *name = tw_json_string(event, "name", "");
    (void)agent;
    if (tw_json_is(event, "type", "action_started") && !tw_json_contains(self->earlier_calls, name))
        return tw_json_push(op, self->earlier_calls, tw_json("%s", name));
    if (!tw_str_equal(name, actions[0].name) || !tw_json_is(event, "status", "ok"))
        return TW_OK;
    return tw_json_push(op, self->earlier_queries,
                        tw_json("%s", tw_json_string(tw_json_get(event, "params"), "query", "")));
}

static void free_outside(void *state)
{
    outside *self = state;
    tw_registry_set_loader(tw_session_registry(self->session), NULL, NULL);
    disconnect(self);
    free(self->tools);
    cJSON_Delete(self->earlier_calls);
    cJSON_Delete(self->earlier_queries);
    cJSON_Delete(self->servers);
    free(self);
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    const char *path = tw_config_text(tw_harness_config(agent), "mcp-config");
    if (!path)
        return TW_OK;
    outside *self = calloc(1, sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    self->session = tw_agent_session(agent);
    tw_status rc =
        (self->earlier_queries = cJSON_CreateArray()) && (self->earlier_calls = cJSON_CreateArray())
            ? tw_mcp_read_servers(op, path, &self->servers)
            : tw_op_nomem(op);
    if (rc)
        free_outside(self);
    else
        *state = self;
    return rc;
}

/* Late, so that it knows every other action's name. */
const tw_feature tw_feature_outside_tools = {.name = "outside_tools",
                                             .actions = actions,
                                             .attach = attach,
                                             .prepare = prepare,
                                             .reload = reload,
                                             .free = free_outside};
