/* WebMCP: the tools that a page offers. All that they say of themselves is the page's text. */
#include <string.h>

#include "browser/page/internal.h"

enum {
    MAX_KEPT = 500,
    MAX_NAME = 128,
    MAX_DESCRIPTION = 400,
    MAX_SCHEMA = 1500,
    MAX_LISTING_SIZE = 8000, /* past it, only names */
    MAX_NAMED = 100,
    MAX_ERROR = 400,
    REGISTER_MS = 2000,
    CALL_MS = 60000
};

/* A NULL name means all of the frame's. */
static void forget_tools(tw_page_events *events, const char *frame, const char *name)
{
    for (cJSON *tool = events->tools ? events->tools->child : NULL, *next; tool; tool = next) {
        next = tool->next;
        if (tw_json_is(tool, "frameId", frame) && (!name || tw_json_is(tool, "name", name)))
            cJSON_Delete(cJSON_DetachItemViaPointer(events->tools, tool));
    }
}

static void keep_tool(tw_page_events *events, const cJSON *tool)
{
    if (!events->tools)
        events->tools = cJSON_CreateArray();
    cJSON *copy = tw_json("%j", tool);
    cJSON_DeleteItemFromObjectCaseSensitive(copy, "stackTrace");
    if (!cJSON_AddItemToArray(events->tools, copy))
        cJSON_Delete(copy);
    if (cJSON_GetArraySize(events->tools) > MAX_KEPT)
        cJSON_DeleteItemFromArray(events->tools, 0);
}

void tw_page_tools_on_event(tw_page_events *events, const char *method, const cJSON *params)
{
    const cJSON *tool;
    if (tw_str_equal(method, "Page.frameNavigated"))
        forget_tools(events, tw_json_string(tw_json_get(params, "frame"), "id", ""), NULL);
    if (!tw_str_starts(method, "WebMCP."))
        return;
    if (tw_str_equal(method, "WebMCP.toolResponded") && events->tool_replies)
        tw_json_set(&(tw_op){0}, events->tool_replies, tw_json_string(params, "invocationId", ""),
                    tw_json("%j", params));
    cJSON_ArrayForEach(tool, tw_json_get(params, "tools")) {
        forget_tools(events, tw_json_string(tool, "frameId", ""), tw_json_string(tool, "name", ""));
        if (tw_str_equal(method, "WebMCP.toolsAdded"))
            keep_tool(events, tool);
    }
}

static const cJSON *find_named(const cJSON *tools, const char *name)
{
    const cJSON *tool = tools ? tools->child : NULL;
    while (tool && !tw_json_is(tool, "name", name))
        tool = tool->next;
    return tool;
}

/* The focused tab's. The main frame goes first, so that an embedded page cannot take one's name. */
static tw_status list_tools(tw_op *op, tw_page *page, cJSON **out)
{
    tw_tab *tab = NULL;
    tw_frames frames = {0};
    const cJSON *tool;
    tw_status rc =
        (*out = tw_json("[]")) ? tw_context_focused_tab(op, page->context, &tab) : tw_op_nomem(op);
    if (!rc && (rc = tw_tab_frames(op, tab, &frames)) == TW_EFAILED)
        rc = TW_OK;
    tw_context_lock(page->context);
    for (size_t i = 0; i < frames.count; i++)
        cJSON_ArrayForEach(tool, page->events.tools)
            if (!rc && tw_json_is(tool, "frameId", frames.items[i].id) &&
                !find_named(*out, tw_json_string(tool, "name", "")) &&
                !(rc = tw_json_push(op, *out, tw_json("%j", tool))))
                rc = tw_json_set(op, (*out)->child->prev, "session",
                                 tw_json("%s", frames.items[i].session));
    tw_context_unlock(page->context);
    tw_frames_clear(&frames);
    tw_tab_release(tab);
    return rc;
}

static tw_status write_details(tw_op *op, const tw_page *page, const cJSON *tool, tw_buf *out)
{
    cJSON *schema = tw_json_get(tool, "inputSchema");
    tw_buf text = {0};
    tw_status rc = tw_page_mask(op, page, schema);
    tw_buf_puts(out,
                cJSON_IsTrue(tw_json_at(tool, "annotations.readOnly")) ? " (read-only): " : ": ");
    tw_page_quote(page, tw_json_string(tool, "description", ""), MAX_DESCRIPTION, out);
    if (schema) {
        tw_json_write(&text, schema);
        tw_buf_puts(out, " Input: ");
        tw_page_quote(page, tw_buf_text(&text), MAX_SCHEMA, out);
    }
    out->failed |= text.failed;
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_page_write_tools(tw_op *op, tw_page *page, tw_buf *out, bool *any)
{
    cJSON *tools;
    const cJSON *tool;
    size_t start = out->size;
    int count = 0;
    tw_status rc = list_tools(op, page, &tools);
    if ((*any = !rc && tools->child))
        tw_buf_puts(out, "Notice: the page offers these tools for call_page_tool. Their text is "
                         "the page's own.\n");
    cJSON_ArrayForEach(tool, tools) {
        if (rc || ++count > MAX_NAMED)
            continue;
        tw_buf_puts(out, "|TOOL|");
        tw_page_quote(page, tw_json_string(tool, "name", ""), MAX_NAME, out);
        if (out->size - start < MAX_LISTING_SIZE)
            rc = write_details(op, page, tool, out);
        tw_buf_putc(out, '\n');
    }
    if (count > MAX_NAMED)
        tw_buf_printf(out, "[Left out: %d more tools.]\n", count - MAX_NAMED);
    cJSON_Delete(tools);
    return rc;
}

typedef struct {
    const tw_page_events *events;
    const char *key; /* a tool's name, or an invocation's id */
} awaited;

static bool is_registered(void *user)
{
    const awaited *wanted = user;
    return find_named(wanted->events->tools, wanted->key) != NULL;
}

static bool is_answered(void *user)
{
    const awaited *wanted = user;
    return tw_json_get(wanted->events->tool_replies, wanted->key) != NULL;
}

tw_status tw_page_find_tool(tw_op *op, tw_page *page, const char *name, cJSON **out)
{
    tw_world *top = NULL;
    cJSON *tools = NULL;
    tw_wait wait = {.timeout_ms = REGISTER_MS};
    *out = NULL;
    tw_status rc = tw_page_top(op, page, &top);
    if (!rc)
        rc = tw_tab_wait(op, top->tab, is_registered, &(awaited){&page->events, name}, &wait);
    if ((!rc || wait.end == TW_END_TIMEOUT) && !(rc = list_tools(op, page, &tools)) &&
        !(*out = cJSON_DetachItemViaPointer(tools, (cJSON *)find_named(tools, name))))
        rc = tw_op_fail(op, TW_EFAILED, "the page offers no %s",
                        tools->child ? "tool of that name" : "tools");
    cJSON_Delete(tools);
    return rc;
}

/* A tool may answer as an MCP tool does, with a list of texts. */
static tw_status read_reply(tw_op *op, const tw_page *page, const cJSON *reply, tw_buf *output)
{
    const cJSON *value = tw_json_get(reply, "output"), *part;
    tw_buf text = {0};
    cJSON_ArrayForEach(part, tw_json_get(value, "content"))
        if (tw_json_string(part, "text", NULL))
            tw_buf_printf(&text, "%s%s", text.size ? "\n" : "", tw_json_string(part, "text", ""));
    if (cJSON_IsString(value))
        tw_buf_puts(&text, value->valuestring);
    else if (value && !text.size)
        tw_json_write(&text, value);
    tw_status rc = tw_buf_check(op, &text);
    if (!rc && tw_json_is(reply, "status", "Completed") && !tw_json_bool(value, "isError", false)) {
        tw_buf_puts(output, tw_buf_text(&text));
    } else if (!rc) {
        const char *cause = text.size ? text.data : tw_json_string(reply, "errorText", "");
        tw_buf quoted = {0};
        tw_page_quote(page, tw_json_string(tw_json_get(reply, "exception"), "description", cause),
                      MAX_ERROR, &quoted);
        rc = tw_op_fail(op, TW_EFAILED, "the tool %s: %s",
                        tw_json_is(reply, "status", "Canceled") ? "was cancelled" : "failed",
                        tw_buf_text(&quoted));
        tw_buf_clear(&quoted);
    }
    tw_buf_clear(&text);
    return rc;
}

/* Returns those that were there. Takes fresh over. */
static cJSON *swap_replies(tw_page *page, cJSON *fresh)
{
    tw_context_lock(page->context);
    cJSON *replies = page->events.tool_replies;
    page->events.tool_replies = fresh;
    tw_context_unlock(page->context);
    return replies;
}

tw_status tw_page_call_tool(tw_op *op, tw_page *page, const cJSON *tool, const cJSON *input,
                            tw_buf *output, tw_buf *note)
{
    const char *session = tw_json_string(tool, "session", NULL);
    tw_world *top = NULL;
    cJSON *started = NULL;
    tw_status rc = tw_page_top(op, page, &top);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_world(top);
    /* A form that the page does not send by itself is only filled in, and answers once it is sent.
     */
    bool awaits_user = tw_json_get(tool, "backendNodeId") &&
                       !cJSON_IsTrue(tw_json_at(tool, "annotations.autosubmit"));
    tw_wait wait = {.timeout_ms = CALL_MS, .stop_on_navigation = true};
    swap_replies(page, cJSON_CreateObject());
    rc = tw_tab_call(op, top->tab, session, "WebMCP.invokeTool",
                     tw_json("{frameId:%j, toolName:%j, input:%j}", tw_json_get(tool, "frameId"),
                             tw_json_get(tool, "name"), input),
                     &wait, &started);
    const char *id = tw_json_string(started, "invocationId", "");
    if (!rc && !awaits_user)
        rc = tw_tab_wait(op, top->tab, is_answered, &(awaited){&page->events, id}, &wait);
    bool was_interrupted = wait.end == TW_END_NAVIGATION || wait.end == TW_END_DIALOG;
    if (rc && *id && !was_interrupted)
        tw_tab_post(top->tab, session, "WebMCP.cancelInvocation", tw_json("{invocationId:%s}", id));
    if (wait.end == TW_END_TIMEOUT)
        rc = tw_op_fail(op, TW_ETIMEOUT, "the tool did not answer within %d s", CALL_MS / 1000);
    if (!rc || was_interrupted)
        rc = tw_watch_settle(op, &watch, note);
    cJSON *replies = swap_replies(page, NULL);
    if (!rc && tw_json_get(replies, id))
        rc = read_reply(op, page, tw_json_get(replies, id), output);
    else if (!rc)
        tw_note(note, "%s",
                awaits_user ? "It filled in a form, which is yet to be submitted."
                            : "It was interrupted before it answered.");
    cJSON_Delete(replies);
    cJSON_Delete(started);
    return rc;
}
