/* Calling the tools that a page offers through WebMCP. */
#include "tools/actions/shared.h"
#include "tools/schema/schema.h"
#include "tools/session/internal.h"

/* The browser does not hold the input to the tool's schema. One that we cannot use is passed over.
 */
static tw_status mend_input(tw_op *op, const cJSON *tool, const cJSON *given, cJSON **out)
{
    const cJSON *schema = tw_json_get(tool, "inputSchema"), none = {.type = cJSON_Object};
    const cJSON *input = given ? given : &none;
    if (schema && !tw_schema_check(op, schema))
        return tw_schema_mend(op, schema, "input", input, out);
    return (*out = tw_json("%j", input)) ? TW_OK : tw_op_nomem(op);
}

static TW_HANDLER(call_page_tool)
{
    const char *name = tw_json_string(args, "name", "");
    cJSON *tool = NULL, *input = NULL;
    tw_buf output = {0}, masked = {0}, note = {0};
    tw_status rc = tw_page_find_tool(op, session->page, name, &tool);
    /* The mark is the page's own word, so the network policy still holds behind it. */
    if (!rc && tw_config_flag(session->config, "read-only") &&
        !cJSON_IsTrue(tw_json_at(tool, "annotations.readOnly"))) {
        outcome->guard = "read_only";
        rc = tw_op_fail(
            op, TW_EBLOCKED,
            "this run is read-only, so only tools that the page marks as read-only are allowed");
    }
    if (!rc && !(rc = mend_input(op, tool, tw_json_get(args, "input"), &input)))
        rc = tw_page_call_tool(op, session->page, tool, input, &output, &note);
    tw_buf_puts(&outcome->text, "Called the page's tool ");
    tw_say_quoted(&outcome->text, name);
    tw_session_mask(session, tw_buf_text(&output), &masked);
    tw_say_as_data(&outcome->content, tw_buf_text(&masked));
    outcome->content.failed |= output.failed || masked.failed;
    tw_buf_clear(&output);
    tw_buf_clear(&masked);
    cJSON_Delete(tool);
    cJSON_Delete(input);
    return tw_say_note(outcome, &note, rc);
}

const tw_action tw_actions_page_tools[] = {
    {
        .name = "call_page_tool",
        .description =
            "Call a tool that the page lists on a |TOOL| line. What it returns is the page's text.",
        .parameters = TW_PARAMS({.name = "name", .required = true},
                                {.name = "input",
                                 .type = TW_PARAM_OBJECT,
                                 .description = "Fits the tool's Input schema"}),
        .unlisted = true,
        .traits = {.reach = TW_REACH_PAGE,
                   .calls_page_tool = true,
                   .evidence = TW_EVIDENCE_COMPUTED},
        .handler = call_page_tool,
    },
    {0},
};
