/* Calls into a world: loading its bundles, and reading its answers. */
#include <stdlib.h>
#include <string.h>

#include "browser/bundle.h"
#include "browser/page/internal.h"

/* A page that has already failed to answer gets less time. */
enum { SILENT_ANSWER_MS = 1000, CLOCK_JUMP_MS = 1000 };

/* Sends a bundle, and those it needs, unless the world has it; false when memory runs out. The
 * reply is not read: a world that comes back from the browser's history refuses a bundle because it
 * still has it, and any other fault shows when a function is called. */
static bool send_bundle(tw_world *world, const char *bundle)
{
    if (tw_json_contains(world->bundles, bundle))
        return true;
    const tw_bundle *found = tw_bundle_named(bundle);
    for (const char *const *need = found->needs; *need; need++)
        if (!send_bundle(world, *need))
            return false;
    tw_buf source = {0};
    tw_buf_printf(&source, "const $%s = %s;\nObject.assign(globalThis, $%s.index);\n", bundle,
                  found->code, bundle);
    if (strcmp(bundle, "core") == 0)
        tw_buf_printf(&source, "connectHook('%s');\n", world->page->channel);
    tw_buf_puts(&source, "void 0");
    cJSON *name = cJSON_CreateString(bundle);
    tw_cdp_request *call = NULL;
    if (name && !source.failed)
        call = tw_tab_send(
            world->tab, world->session, "Runtime.evaluate",
            tw_json("{expression:%s, contextId:%d, silent:true}", source.data, world->context_id));
    bool sent = call != NULL;
    tw_cdp_request_abandon(call);
    if (sent)
        cJSON_AddItemToArray(world->bundles, name);
    else
        cJSON_Delete(name);
    tw_buf_clear(&source);
    return sent;
}

tw_status tw_world_load(tw_op *op, tw_world *world, const char *bundle)
{
    return send_bundle(world, bundle) ? TW_OK : tw_op_nomem(op);
}

tw_script_call tw_world_send(tw_world *world, const char *bundle, const char *function, cJSON *args)
{
    tw_script_call sent = {.world = world};
    char *declaration = tw_format("(...given) => serveCall(%s, ...given)", function);
    if (declaration && send_bundle(world, bundle))
        sent.call = tw_tab_send(
            world->tab, world->session, "Runtime.callFunctionOn",
            tw_json(
                "{functionDeclaration:%s, executionContextId:%d, awaitPromise:true, silent:true,"
                " returnByValue:true, arguments:[{value:%o}, {value:%d}, {value:%d}]}",
                declaration, world->context_id, args, world->page->next_index, world->last_index));
    else
        cJSON_Delete(args);
    free(declaration);
    return sent;
}

tw_status tw_page_explain(tw_op *op, tw_page *page, tw_status status, tw_wait_end end)
{
    page->last_end = end;
    switch (status == TW_EFAILED ? end : TW_END_NONE) {
    case TW_END_TIMEOUT:
        return tw_op_fail(op, status, "the page is not responding");
    case TW_END_DIALOG:
        return tw_op_fail(op, status, "a dialog is open: answer it with the dialog action first");
    case TW_END_NAVIGATION:
        return tw_op_fail(op, status, "the tab is on its way to another page");
    case TW_END_DETACHED:
        return tw_op_fail(op, status, "the page or its frame has changed meanwhile");
    default:
        return status;
    }
}

static tw_status await_reply(tw_op *op, tw_world *world, tw_cdp_request *call, int timeout_ms,
                             cJSON **reply)
{
    tw_wait wait = {.timeout_ms = timeout_ms, .stop_on_navigation = true};
    if (!timeout_ms)
        wait.timeout_ms = world->silent ? SILENT_ANSWER_MS : TW_ANSWER_MS;
    tw_status rc = tw_cdp_request_await(op, call, &wait, reply);
    world->silent = wait.end == TW_END_TIMEOUT;
    if (wait.end == TW_END_ERROR &&
        (tw_str_find_nocase(op->message, "context") || strstr(op->message, "navigated"))) {
        world->gone = true;
        wait.end = TW_END_DETACHED;
    }
    return tw_page_explain(op, world->page, rc, wait.end);
}

/* An answer is always older than its arrival, so the largest difference is the truest. */
static void set_clock(tw_page *page, int64_t browser_ms)
{
    int64_t offset = browser_ms - tw_wall_ms();
    if (!page->clock_known || offset > page->clock_offset_ms ||
        offset < page->clock_offset_ms - CLOCK_JUMP_MS)
        page->clock_offset_ms = offset;
    page->clock_known = true;
}

static tw_status take_indexes(tw_op *op, tw_world *world, int count)
{
    tw_page *page = world->page;
    if (count <= 0)
        return TW_OK;
    tw_index_range range = {page->next_index, page->next_index + count - 1, world};
    tw_buf_add(&page->ranges, &range, sizeof range);
    if (page->ranges.failed) {
        page->ranges.failed = false;
        return tw_op_nomem(op);
    }
    world->last_index = range.last;
    page->next_index += count;
    return TW_OK;
}

static tw_status read_answer(tw_op *op, tw_world *world, const cJSON *reply, cJSON **result)
{
    const char *text = tw_json_string(tw_json_get(reply, "result"), "value", NULL);
    if (!text)
        return tw_op_fail(op, TW_EFAILED, "a page script failed: %s",
                          tw_json_string(tw_json_get(reply, "result"), "description", "no answer"));
    cJSON *answer = NULL;
    tw_status rc = tw_json_parse_text(op, text, &answer);
    if (!rc)
        rc = take_indexes(op, world, tw_json_int(answer, "issued", 0));
    if (!rc && tw_json_get(answer, "error")) {
        tw_buf message = {0};
        tw_page_quote(world->page, tw_json_string(answer, "error", ""), 300, &message);
        rc = message.failed ? tw_op_nomem(op)
                            : tw_op_fail(op, TW_EFAILED, "%s", tw_buf_text(&message));
        tw_buf_clear(&message);
    }
    if (!rc)
        set_clock(world->page, tw_json_int64(answer, "now", 0));
    if (!rc && result)
        *result = cJSON_DetachItemFromObjectCaseSensitive(answer, "value");
    cJSON_Delete(answer);
    return rc;
}

tw_status tw_world_await(tw_op *op, tw_script_call call, int timeout_ms, cJSON **result)
{
    cJSON *reply = NULL;
    if (result)
        *result = NULL;
    tw_status rc = await_reply(op, call.world, call.call, timeout_ms, &reply);
    if (!rc)
        rc = read_answer(op, call.world, reply, result);
    cJSON_Delete(reply);
    return rc;
}

tw_status tw_world_call(tw_op *op, tw_world *world, const char *bundle, const char *function,
                        cJSON *args, cJSON **result)
{
    /* Reading a whole document may take a healthy page longer than acting on it does. */
    bool long_work = !world->silent && strcmp(bundle, "page") != 0;
    return tw_world_await(op, tw_world_send(world, bundle, function, args),
                          long_work ? 3 * TW_ANSWER_MS : 0, result);
}

tw_status tw_world_run(tw_op *op, tw_world *world, const char *function, cJSON *args,
                       cJSON **result)
{
    return tw_world_call(op, world, "page", function, args, result);
}

tw_status tw_world_send_masked(tw_op *op, tw_world *world, const cJSON *texts)
{
    cJSON *masked = tw_json("%j", texts);
    tw_status rc = masked ? tw_page_mask(op, world->page, masked) : tw_op_nomem(op);
    if (!rc)
        rc = tw_world_call(op, world, "core", "learnMasked", tw_json("[%j]", masked), NULL);
    cJSON_Delete(masked);
    return rc;
}

tw_status tw_world_confirm(tw_op *op, tw_world *world, const char *function, cJSON *args, bool *yes)
{
    cJSON *answer = NULL;
    tw_status rc = tw_world_run(op, world, function, args, &answer);
    *yes = cJSON_IsTrue(answer);
    cJSON_Delete(answer);
    return rc == TW_EFAILED ? TW_OK : rc;
}

tw_status tw_world_command(tw_op *op, tw_world *world, const char *method, cJSON *params,
                           cJSON **result)
{
    return await_reply(op, world, tw_tab_send(world->tab, world->session, method, params), 0,
                       result);
}

tw_status tw_world_pass_node(tw_op *op, tw_world *world, const char *function, int backend_id)
{
    cJSON *node = NULL;
    tw_status rc = tw_world_command(
        op, world, "DOM.resolveNode",
        tw_json("{backendNodeId:%d, executionContextId:%d}", backend_id, world->context_id), &node);
    const char *id = tw_json_string(tw_json_get(node, "object"), "objectId", "");
    if (!rc) {
        tw_tab_post(world->tab, world->session, "Runtime.callFunctionOn",
                    tw_json("{functionDeclaration:%s, objectId:%s, arguments:[{objectId:%s}]}",
                            function, id, id));
        tw_tab_post(world->tab, world->session, "Runtime.releaseObject",
                    tw_json("{objectId:%s}", id));
    }
    cJSON_Delete(node);
    return rc;
}
