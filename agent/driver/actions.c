/* The actions that only a caller outside has, for debugging and testing its own application. */
#include <stdio.h>
#include <string.h>

#include "agent/driver/internal.h"
#include "base/text/str.h"
#include "flow/flow.h"

static TW_HANDLER(stub)
{
    const char *request = tw_json_string(args, "request", ""), *space = strchr(request, ' ');
    const char *pattern = space ? space + strspn(space, " ") : request;
    char method[16];
    snprintf(method, sizeof method, "%.*s", space ? (int)(space - request) : 0, request);
    if (*pattern != '/' && *pattern != '*' && !strstr(pattern, "://"))
        return tw_op_fail(
            op, TW_EFAILED,
            "write the request as a path or a whole address, such as \"POST /api/pay\"");
    tw_context *context;
    cJSON *rule = tw_json("{url:%s, method:%s, guarded:true}", pattern, *method ? method : NULL);
    tw_status rc = rule ? tw_json_merge(op, rule, tw_json("%j", args)) : tw_op_nomem(op);
    if (!rc && !(rc = tw_session_context(op, session, &context)))
        rc = tw_context_add_stub(op, context, rule);
    cJSON_Delete(rule);
    tw_buf_printf(&outcome->text, "%s is now answered with status %d", request,
                  tw_json_int(args, "status", 200));
    return rc == TW_EUSAGE ? TW_EFAILED : rc;
}

static TW_HANDLER(expect)
{
    int64_t timeout_ms;
    if (!tw_duration_parse(tw_json_string(args, "timeout", ""), &timeout_ms))
        return tw_op_fail(op, TW_EFAILED, "the timeout must be a time such as 500ms or 2s");
    cJSON *step = NULL, *downloads = tw_session_downloads(session);
    tw_status rc = downloads ? tw_flow_own_step(op, user, args, &step) : tw_op_nomem(op);
    if (!rc)
        rc = tw_flow_expect(op, session, step->child, timeout_ms, downloads);
    tw_buf_puts(&outcome->text, "It holds");
    cJSON_Delete(step);
    cJSON_Delete(downloads);
    return rc;
}

#define FILTER_PARAM                                                                               \
    {                                                                                              \
        .name = "filter", .description = "Only the lines that have this text"                      \
    }
#define CLEAR_PARAM                                                                                \
    {                                                                                              \
        .name = "clear", .type = TW_PARAM_BOOLEAN, .description = "Empty the log after showing it" \
    }

static const tw_action actions[] = {
    {
        .name = "console",
        .description = "Show the newest console messages and uncaught errors.",
        .parameters = TW_PARAMS(FILTER_PARAM, CLEAR_PARAM),
        .unlisted = true,
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = tw_show_console,
    },
    {
        .name = "requests",
        .description = "Show the newest requests, with the bodies of those that failed.",
        .parameters = TW_PARAMS(FILTER_PARAM, CLEAR_PARAM,
                                {.name = "all",
                                 .type = TW_PARAM_BOOLEAN,
                                 .description = "Also the scripts, styles and images that loaded"}),
        .unlisted = true,
        .ignores_page = true,
        .traits = {.reach = TW_REACH_LOOKS, .recording = TW_RECORD_NOTHING},
        .handler = tw_show_requests,
    },
    {
        .name = "stub",
        .description = "Answer such requests from now on, in place of the server.",
        /* A body can be a script on any site, so it is guarded as code is. */
        .parameters = TW_PARAMS(
            {.name = "request",
             .required = true,
             .description = "Such as POST /api/pay; the method is optional, and * is anything"},
            {.name = "status", .type = TW_PARAM_INTEGER, .fallback = "200", .min = 200, .max = 599},
            {.name = "body", .role = TW_ROLE_CODE}, {.name = "headers", .type = TW_PARAM_OBJECT}),
        .unlisted = true,
        .traits = {.reach = TW_REACH_LOCAL,
                   .evidence = TW_EVIDENCE_NONE,
                   .recording = TW_RECORD_OWN_STEP},
        .handler = stub,
    },
    {
        .name = "expect",
        .description = "Wait until a condition holds, or fail. An exported test keeps the check.",
        .parameters = TW_PARAMS(
            {.name = "condition",
             .required = true,
             .description =
                 "Text on the page, or a mapping such as {url: /orders/*}, {element: {label: "
                 "Total}, text: $12}, {request: POST /api/pay, count: 1} or {not: Error}"},
            {.name = "timeout", .fallback = "\"10s\""}),
        .unlisted = true,
        .traits = {.reach = TW_REACH_LOOKS,
                   .evidence = TW_EVIDENCE_NONE,
                   .recording = TW_RECORD_OWN_STEP},
        .handler = expect,
    },
    {0},
};

tw_status tw_driver_add_actions(tw_op *op, tw_session *session)
{
    tw_status rc = TW_OK;
    for (const tw_action *entry = actions; entry->name && !rc; entry++) {
        tw_action action = *entry;
        action.user = (void *)entry;
        rc = tw_session_add_action(op, session, &action);
    }
    return rc;
}

/* A driver adds them itself. They are listed here for whoever reads a stored run. */
const tw_feature tw_feature_driving = {.name = "driving", .actions = actions};
