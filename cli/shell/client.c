#include "cli/shell/client.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "cli/shell/daemon.h"
#include "cli/shell/sockets.h"
#include "cli/view/view.h"
#include "tools/session.h"

enum {
    MAX_NAME_SIZE = 64,
    DEFAULT_IDLE_MS = 3600000,
    DESCRIBE_LIMIT_MS = 5000,
    STOP_LIMIT_MS = 120000
};

static tw_status session_name(const tw_invocation *call, const char **out)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    const char *variable = getenv("TABWRIGHT_SESSION");
    const char *name = *out =
        tw_json_string(call->flags, "session", tw_str_blank(variable) ? "default" : variable);
    if (!*name || *name == '.' || strlen(name) > MAX_NAME_SIZE || name[strspn(name, allowed)])
        return tw_op_fail(call->op, TW_EUSAGE,
                          "--session: a name has up to %d letters, digits, '_', '-' and '.', and "
                          "starts with no '.'",
                          MAX_NAME_SIZE);
    return TW_OK;
}

/* The options that this command was given, from wherever they came. Delete *out whatever the
 * status. */
static tw_status list_settings(const tw_invocation *call, const char *flows, cJSON **out)
{
    const tw_config *config = call->config;
    tw_status rc = (*out = tw_config_export(config)) ? TW_OK : tw_op_nomem(call->op);
    /* The export leaves out those that may hold a credential. */
    for (const tw_option_group *const *group = tw_option_groups; *group; group++)
        for (const tw_option *option = (*group)->options; option->name && !rc; option++)
            if (tw_config_is_set(config, option->name) && !tw_json_get(*out, option->name))
                rc = tw_json_set(call->op, *out, option->name,
                                 tw_json("[%s, %j]", tw_config_text(config, option->name),
                                         tw_config_list(config, option->name)));
    cJSON_DeleteItemFromObjectCaseSensitive(*out, "home");
    return rc ? rc
              : tw_json_merge(call->op, *out,
                              tw_json("{flows:%s, %s:%j}",
                                      tw_json_get(call->flags, "flows") ? flows : NULL,
                                      "idle-timeout", tw_json_get(call->flags, "idle-timeout")));
}

/* With `start`, a session that does not run is started. Else the connection's fd is then -1. */
static tw_status reach(const tw_invocation *call, const char *name, tw_daemon_options *start,
                       tw_lines *out)
{
    tw_op *op = call->op;
    int folder;
    *out = tw_connection_of(-1);
    tw_status rc = tw_sessions_open(op, call->config, &folder);
    if (!rc && !(rc = tw_sessions_lock(op, folder))) {
        rc = tw_sessions_connect(op, folder, name, &out->fd);
        if (!rc && out->fd < 0 && start) {
            start->folder = folder;
            if (!(rc = tw_daemon_start(op, start)))
                rc = tw_sessions_connect(op, folder, name, &out->fd);
        }
        tw_sessions_unlock(folder);
    }
    tw_close(&folder);
    return rc;
}

static tw_status answer_approval(tw_op *op, int connection, const cJSON *message)
{
    tw_buf answer = {0};
    cJSON *request;
    tw_status rc = tw_json_parse_text(op, tw_json_string(message, "approve", ""), &request);
    if (!rc)
        rc = tw_callback_call(op, tw_view_approve, NULL, request, &answer);
    if (!rc || rc == TW_EWAITING)
        rc = tw_message_send(op, connection, tw_json("{answer:%s}", tw_buf_text(&answer)));
    cJSON_Delete(request);
    tw_buf_clear(&answer);
    return rc;
}

/* Takes request over. A limit of 0 leaves it to the deadlines of the session's own waits. */
static tw_status ask(tw_op *op, tw_lines *connection, cJSON *request, int limit_ms, cJSON **reply)
{
    tw_op limited;
    tw_op_init(&limited, op, limit_ms);
    *reply = NULL;
    tw_status rc = tw_message_send(&limited, connection->fd, request);
    while (!rc && !(rc = tw_message_receive(&limited, connection, reply)) &&
           tw_json_get(*reply, "approve")) {
        rc = answer_approval(&limited, connection->fd, *reply);
        cJSON_Delete(*reply);
        *reply = NULL;
    }
    if (rc == TW_EIO)
        return tw_op_fail(op, TW_EBROWSER,
                          "the session ended before it replied, so the outcome is unknown. The "
                          "next command starts a new one");
    return rc == TW_ETIMEOUT ? tw_op_fail(op, TW_EBROWSER, "the session does not answer")
                             : tw_op_adopt(op, &limited, rc);
}

static int print_reply(const tw_invocation *call, const cJSON *reply)
{
    tw_status status = (tw_status)tw_json_int(reply, "status", TW_OK);
    const char *error = tw_json_string(reply, "error", "");
    if (status && !tw_json_get(reply, "text"))
        return tw_cli_fail(call, tw_op_fail(call->op, status, "%s", error));
    if (tw_json_bool(call->flags, "json", false))
        tw_cli_print_json(tw_json_get(reply, "json"));
    else
        tw_cli_print("%s", tw_json_string(reply, "text", ""));
    if (status)
        tw_cli_warn("tabwright: %s\n", error);
    return tw_json_bool(reply, "failed", false) ? tw_cli_exit_status(status) : TW_EXIT_SUCCESS;
}

int tw_shell_run_tool(const tw_invocation *call, const char *tool, const cJSON *arguments)
{
    tw_daemon_options start = {.config = call->config,
                               .idle_ms =
                                   tw_json_int64(call->flags, "idle-timeout", DEFAULT_IDLE_MS)};
    tw_lines connection = tw_connection_of(-1);
    cJSON *settings = NULL, *reply = NULL;
    char *flows = NULL;
    tw_status rc = session_name(call, &start.name);
    if (!rc && !(rc = tw_cli_flows_folder(call, &flows)))
        rc = list_settings(call, flows, &settings);
    start.flows = flows;
    start.settings = settings;
    if (!rc && !(rc = reach(call, start.name, &start, &connection)))
        rc = ask(call->op, &connection,
                 tw_json("{call:%s, arguments:%j, settings:%j, full:%j, json:%j, interactive:%b}",
                         tool, arguments, settings, tw_json_get(call->flags, "full"),
                         tw_json_get(call->flags, "json"), tw_view_is_interactive()),
                 0, &reply);
    int status = rc ? tw_cli_fail(call, rc) : print_reply(call, reply);
    tw_connection_close(&connection);
    cJSON_Delete(settings);
    cJSON_Delete(reply);
    free(flows);
    return status;
}

int tw_shell_stop(const tw_invocation *call)
{
    static const char none[] = "No such session is running.\n";
    const char *name;
    tw_lines connection = tw_connection_of(-1);
    cJSON *reply = NULL;
    tw_status rc = session_name(call, &name);
    if (!rc && !(rc = reach(call, name, NULL, &connection)) && connection.fd >= 0)
        rc = ask(call->op, &connection, tw_json("{stop:true}"), STOP_LIMIT_MS, &reply);
    else if (!rc && !(reply = tw_json("{text:%s, json:{success:true, text:%s}}", none, none)))
        rc = tw_op_nomem(call->op);
    int status = rc ? tw_cli_fail(call, rc) : print_reply(call, reply);
    tw_connection_close(&connection);
    cJSON_Delete(reply);
    return status;
}

static tw_status add_session(const tw_invocation *call, const char *name, cJSON *sessions)
{
    tw_lines connection;
    cJSON *reply = NULL;
    tw_status rc = reach(call, name, NULL, &connection);
    if (!rc && connection.fd >= 0) {
        rc = ask(call->op, &connection, tw_json("{describe:true}"), DESCRIBE_LIMIT_MS, &reply);
        if (!rc || rc == TW_EBROWSER)
            rc = tw_json_push(call->op, sessions,
                              tw_json_get(reply, "json") ? tw_json("%j", tw_json_get(reply, "json"))
                                                         : tw_json("{name:%s, busy:true}", name));
    }
    tw_connection_close(&connection);
    cJSON_Delete(reply);
    return rc;
}

int tw_shell_list(const tw_invocation *call)
{
    cJSON *names = NULL, *sessions = tw_json("[]");
    const cJSON *each;
    tw_status rc =
        sessions ? tw_sessions_list(call->op, call->config, &names) : tw_op_nomem(call->op);
    cJSON_ArrayForEach(each, names)
        rc = rc ? rc : add_session(call, each->valuestring, sessions);
    if (!rc && tw_json_bool(call->flags, "json", false))
        tw_cli_print_json(sessions);
    else if (!rc && !sessions->child)
        tw_cli_warn("No session is running.\n");
    else if (!rc)
        cJSON_ArrayForEach(each, sessions)
            tw_cli_print("%-12s %s  %s%s\n", tw_json_string(each, "name", ""),
                         tw_json_string(each, "run_id", ""), tw_json_string(each, "url", ""),
                         tw_json_bool(each, "busy", false) ? " (busy)" : "");
    cJSON_Delete(names);
    cJSON_Delete(sessions);
    return rc ? tw_cli_fail(call, rc) : TW_EXIT_SUCCESS;
}
