/* The evaluate action: the model's own code, in the page's own world. */
#include <stdlib.h>
#include <string.h>

#include "browser/bundle.h"
#include "browser/page/internal.h"

enum { EVALUATE_MS = 30000, MAX_ERROR = 400 };

static tw_status run_code(tw_op *op, tw_tab *tab, const char *code, tw_wait *wait, cJSON **reply)
{
    return tw_tab_call(op, tab, NULL, "Runtime.evaluate",
                       tw_json("{expression:%s, replMode:true, awaitPromise:true, userGesture:true,"
                               " objectGroup:'evaluate', timeout:%d}",
                               code, EVALUATE_MS),
                       wait, reply);
}

static const char *thrown(const cJSON *reply)
{
    const cJSON *details = tw_json_get(reply, "exceptionDetails");
    const cJSON *exception = tw_json_get(details, "exception");
    const char *text = tw_json_string(details, "text", NULL);
    return tw_json_string(exception, "description", tw_json_string(exception, "value", text));
}

/* Code may also be written as a function's body. */
static tw_status run_either_way(tw_op *op, tw_tab *tab, const char *code, tw_wait *wait,
                                cJSON **reply)
{
    tw_status rc = run_code(op, tab, code, wait, reply);
    if (rc || !thrown(*reply) || !tw_str_starts(thrown(*reply), "SyntaxError: Illegal return"))
        return rc;
    char *wrapped = tw_format("(async () => {%s\n})()", code);
    cJSON_Delete(*reply);
    *reply = NULL;
    rc = wrapped ? run_code(op, tab, wrapped, wait, reply) : tw_op_nomem(op);
    free(wrapped);
    return rc;
}

/* Replaces a reply that names an object with one that holds its data. */
static tw_status fetch_value(tw_op *op, tw_tab *tab, tw_wait *wait, cJSON **reply)
{
    const char *id = tw_json_string(tw_json_get(*reply, "result"), "objectId", NULL);
    if (!id || thrown(*reply))
        return TW_OK;
    char *present =
        tw_format("(value) => %s.index.presentValue(value)", tw_bundle_named("evaluate")->code);
    if (!present)
        return tw_op_nomem(op);
    cJSON *value = NULL;
    tw_status rc = tw_tab_call(
        op, tab, NULL, "Runtime.callFunctionOn",
        tw_json(
            "{functionDeclaration:%s, objectId:%s, arguments:[{objectId:%s}], awaitPromise:true,"
            " returnByValue:true, userGesture:true}",
            present, id, id),
        wait, &value);
    free(present);
    cJSON_Delete(*reply);
    *reply = value;
    return rc;
}

static tw_status write_value(tw_op *op, const tw_page *page, const cJSON *reply, tw_buf *note)
{
    const cJSON *result = tw_json_get(reply, "result");
    cJSON *value = tw_json_get(result, "value");
    if (thrown(reply)) {
        tw_buf error = {0};
        tw_page_quote(page, thrown(reply), MAX_ERROR, &error);
        tw_op_set_message(op, "the code threw %s", tw_buf_text(&error));
        tw_buf_clear(&error);
        return TW_EFAILED;
    }
    tw_buf text = {0};
    tw_status rc = TW_OK;
    if (cJSON_IsString(value))
        tw_buf_puts(&text, value->valuestring);
    else if (!value)
        tw_buf_puts(&text, tw_json_string(result, "unserializableValue", "undefined"));
    else if (!(rc = tw_page_mask(op, page, value)))
        tw_json_write(&text, value);
    tw_page_mask_text(page, tw_buf_text(&text), note);
    note->failed |= text.failed;
    tw_buf_clear(&text);
    return rc;
}

tw_status tw_page_evaluate(tw_op *op, tw_page *page, const char *code, tw_buf *note)
{
    tw_world *top = NULL;
    cJSON *reply = NULL;
    tw_status rc = tw_page_main_world(op, page, &top);
    if (rc || (rc = tw_world_run(op, top, "runsScripts", tw_json("[]"), NULL)))
        return rc;
    tw_watch watch = tw_watch_world(top);
    tw_wait wait = {.timeout_ms = EVALUATE_MS + 1000};
    if (!(rc = run_either_way(op, top->tab, code, &wait, &reply)))
        rc = fetch_value(op, top->tab, &wait, &reply);
    tw_tab_post(top->tab, NULL, "Runtime.releaseObjectGroup", tw_json("{objectGroup:'evaluate'}"));
    tw_tab_state state = tw_tab_get_state(top->tab);
    if (!rc) {
        rc = write_value(op, page, reply, note);
    } else if (rc == TW_EFAILED &&
               (state.dialog_open || state.navigations != watch.before.navigations)) {
        tw_note(note, "The code was interrupted before it gave a value.");
        rc = TW_OK;
    } else if (wait.end == TW_END_TIMEOUT) {
        rc = tw_op_fail(op, rc, "the code did not finish within %d s", EVALUATE_MS / 1000);
    }
    cJSON_Delete(reply);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}
