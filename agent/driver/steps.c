/* One action or one read as a step of a program: it gives a value, or it fails. */
#include "agent/driver/driver.h"
#include "agent/internal.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "browser/reading.h"
#include "flow/script/script.h"
#include "tools/targets/targets.h"

/* Delete *value whatever the status. */
typedef tw_status (*step_function)(tw_op *op, tw_agent *agent, const char *name, cJSON *params,
                                   cJSON **value);

/* A program gives an index, or a match from "all", where it would give a name. */
static tw_status move_indexes(tw_op *op, const tw_action *action, cJSON *params)
{
    tw_status rc = TW_OK;
    for (const tw_param *param = action->parameters; !rc && param && param->name; param++) {
        const char *key = tw_target_parameter(action, param->name);
        const cJSON *given = key ? tw_json_get(params, key) : NULL;
        const cJSON *index = cJSON_IsNumber(given) ? given : tw_json_get(given, "index");
        if (index && !(rc = tw_json_set(op, params, param->name, tw_json("%j", index))))
            cJSON_DeleteItemFromObjectCaseSensitive(params, key);
    }
    return rc;
}

static tw_status require_success(tw_op *op, const char *name, const cJSON *result)
{
    if (tw_action_took_place(result))
        return TW_OK;
    const char *guard = tw_json_string(result, "guard", NULL);
    bool is_refused = guard && !tw_str_equal(guard, "element") && !tw_str_equal(guard, "page");
    return tw_op_fail(op, is_refused ? TW_EBLOCKED : TW_EFAILED, "%s: %s", name,
                      tw_json_string(result, "text", ""));
}

static tw_status call_action(tw_op *op, tw_agent *agent, const char *name, cJSON *params,
                             cJSON **value)
{
    const tw_action *action = tw_registry_find(tw_session_registry(agent->session), name);
    cJSON *given = NULL, *results = NULL;
    tw_status rc = action ? move_indexes(op, action, params) : TW_OK;
    if (!rc)
        rc = (given = tw_json("{%s:%j}", name, params))
                 ? tw_agent_act_json(op, agent, given, &results)
                 : tw_op_nomem(op);
    if (!rc)
        rc = require_success(op, name, *value = cJSON_DetachItemFromArray(results, 0));
    cJSON_Delete(results);
    cJSON_Delete(given);
    return rc;
}

/* Half a list would pass for the whole. */
static tw_status extract(tw_op *op, tw_agent *agent, cJSON *params, cJSON **value)
{
    cJSON *result = NULL;
    tw_status rc = call_action(op, agent, "extract", params, &result);
    if (!rc && tw_json_get(result, "next_char"))
        rc = tw_op_fail(op, TW_ELIMIT,
                        "extract: the page is too long for one model call; read it with rows() or "
                        "a task, or in parts with the extract action and start_from_char");
    if (!rc)
        *value = cJSON_DetachItemFromObjectCaseSensitive(
            result, tw_json_get(result, "data") ? "data" : "content");
    cJSON_Delete(result);
    return rc;
}

/* *index gets the element that the screenshot's target means, or 0. */
static tw_status find_pictured(tw_op *op, tw_session *session, cJSON *params, int *index)
{
    cJSON *call = tw_json("{name:'screenshot'}");
    const tw_action *action = tw_action_of(NULL, call);
    tw_status rc = call ? move_indexes(op, action, params) : tw_op_nomem(op);
    cJSON *target = tw_json_get(params, "target");
    if (!rc && target && !(rc = tw_target_mend(op, target)))
        rc = tw_targets_resolve(op, session, action, params);
    *index = tw_action_index(action, params);
    cJSON_Delete(call);
    return rc;
}

/* The action of that name would leave a file, or an image for the model. */
static tw_status take_screenshot(tw_op *op, tw_session *session, cJSON *params, cJSON **value)
{
    tw_buf image = {0}, digits = {0};
    tw_context *context;
    tw_page *page;
    int index;
    bool is_cut;
    tw_status rc;
    if ((rc = tw_session_context(op, session, &context)) ||
        (rc = tw_session_page(op, session, &page)))
        return rc;
    if (tw_context_position(context).dialog_open)
        return tw_op_fail(op, TW_EFAILED, "a dialog is open, and must be answered first");
    if ((rc = find_pictured(op, session, params, &index)))
        return rc;
    rc = index || tw_json_bool(params, "full_page", false)
             ? tw_page_screenshot_of(op, page, index, true, &image, &is_cut)
             : tw_page_screenshot(op, page, &(tw_screenshot_options){.png = true}, &image);
    tw_base64_encode(&digits, image.data, image.size);
    if (!rc && (image.failed || digits.failed || !(*value = tw_json("%s", tw_buf_text(&digits)))))
        rc = tw_op_nomem(op);
    tw_buf_clear(&image);
    tw_buf_clear(&digits);
    return rc;
}

static tw_status read_page(tw_op *op, tw_agent *agent, const char *name, cJSON *params,
                           cJSON **value)
{
    if (tw_str_equal(name, "extract"))
        return extract(op, agent, params, value);
    bool is_picture = tw_str_equal(name, "screenshot");
    const cJSON *given;
    cJSON_ArrayForEach(given, params)
        if (!tw_str_equal(given->string, "target") &&
            !(is_picture && tw_str_equal(given->string, "full_page")))
            return tw_op_fail(op, TW_EUSAGE, "%.80s takes no \"%.80s\"", name, given->string);
    tw_status rc = tw_agent_prepare_driving(op, agent, false);
    if (rc)
        return rc;
    if (is_picture)
        rc = take_screenshot(op, agent->session, params, value);
    else if (!(rc = tw_script_read(op, agent->session, name, tw_json_get(params, "target"), value)))
        rc = tw_session_mask_json(op, agent->session, *value);
    return rc ? tw_op_wrap(op, rc, "%.80s", name) : TW_OK;
}

static tw_status run_step(tw_op *op, tw_agent *agent, step_function function, const char *name,
                          const char *params, char **json)
{
    cJSON *parsed = NULL, *value = NULL;
    *json = NULL;
    if (tw_str_blank(name))
        return tw_op_fail(op, TW_EUSAGE, "no name was given, such as click or rows");
    tw_status rc = tw_json_parse_text(op, params ? params : "{}", &parsed);
    if (rc)
        return tw_op_wrap(op, rc, "parameters of %.80s", name);
    if (!cJSON_IsObject(parsed))
        rc = tw_op_fail(op, TW_EUSAGE, "the parameters of %.80s must be a JSON object", name);
    else if (!(rc = function(op, tw_agent_acting(op, agent), name, parsed, &value)) &&
             !(*json = tw_json_print(value)))
        rc = tw_op_nomem(op);
    cJSON_Delete(value);
    cJSON_Delete(parsed);
    return rc;
}

tw_status tw_agent_call(tw_op *op, tw_agent *agent, const char *action, const char *params,
                        char **json)
{
    return run_step(op, agent, call_action, action, params, json);
}

tw_status tw_agent_read(tw_op *op, tw_agent *agent, const char *what, const char *params,
                        char **json)
{
    return run_step(op, agent, read_page, what, params, json);
}
