/* From the steps that were recorded to a whole flow. */
#include <string.h>

#include "base/text/utf8.h"
#include "flow/record/internal.h"

enum { NAME_CHARACTERS = 100 };

/* The variables that a step has: as they were given, or with their dollar signs escaped. */
static cJSON *used_vars(const tw_recorder *r, bool escaped)
{
    cJSON *vars = tw_json("{}");
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->given) {
        tw_buf text = {0};
        tw_parameterise(&text, variable->valuestring, false, NULL, NULL);
        if (vars && tw_json_get(r->used, variable->string) &&
            (text.failed ||
             !cJSON_AddStringToObject(vars, variable->string,
                                      escaped ? tw_buf_text(&text) : variable->valuestring))) {
            cJSON_Delete(vars);
            vars = NULL;
        }
        tw_buf_clear(&text);
    }
    return vars;
}

/* The variables that the task names and no step has. A replay cannot follow another value. */
static cJSON *fixed_vars(const tw_recorder *r)
{
    cJSON *named = tw_json("{}"), *fixed = tw_json("{}");
    const cJSON *variable;
    tw_buf text = {0};
    tw_parameterise_words(&text, r->task ? r->task : "", r->given, named);
    bool ok = named && fixed && !text.failed;
    cJSON_ArrayForEach(variable, r->given)
        if (ok && tw_json_get(named, variable->string) && !tw_json_get(r->used, variable->string) &&
            !strstr(variable->valuestring, "<secret>"))
            ok = cJSON_AddStringToObject(fixed, variable->string, variable->valuestring) != NULL;
    cJSON_Delete(named);
    tw_buf_clear(&text);
    if (ok)
        return fixed;
    cJSON_Delete(fixed);
    return NULL;
}

static void describe_fixed(const cJSON *fixed, tw_buf *out)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, fixed)
        tw_buf_printf(out,
                      "No step has the value of `%s`, so it is not a parameter, and another value "
                      "needs a model.\n",
                      variable->string);
}

static void describe_judged(const tw_recorder *r, const cJSON *ending, int number, tw_buf *out)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, r->steps) {
        number++;
        if (tw_flow_flag(step, "judged", false))
            tw_buf_printf(
                out, "Step %d repeats a choice that the model made and the task does not name.\n",
                number);
        else if (tw_flow_flag(step, "needs_model", false))
            tw_buf_printf(out, "Step %d needs a model.\n", number);
        else if (tw_json_get(step, "#expects"))
            tw_buf_printf(out,
                          "Step %d expects a number that the model saw, and needs a model for "
                          "other data.\n",
                          number);
    }
    if (tw_json_is(ending, "judged", "route"))
        tw_buf_puts(
            out,
            "What the model did depended on what it read, and the flow always does the same.\n");
    else if (tw_json_get(ending, "judged"))
        tw_buf_puts(out, "The answer needs a model, so it is left out. To read values afresh, add "
                         "`capture` steps.\n");
}

static void add_comment(const tw_recorder *r, const tw_buf *judged, const cJSON *fixed, tw_buf *out)
{
    const cJSON *variable;
    tw_buf_puts(out, judged->data);
    if (r->wrote_files)
        tw_buf_puts(out, "Files that the model wrote are not written again.\n");
    cJSON_ArrayForEach(variable, r->given)
        if (!tw_json_get(r->used, variable->string) && !tw_json_get(fixed, variable->string))
            tw_buf_printf(out, "No step has the value of `%s`, so it is not a parameter.\n",
                          variable->string);
}

/* With no target and no check, a flow would pass on any page. Then opening its own is a step. */
static bool needs_opening_step(const tw_recorder *r)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, r->steps) {
        const tw_action *action = tw_registry_find(r->registry, step->child->string);
        if (!action || action->traits.reach == TW_REACH_PAGE || tw_json_get(step, "in"))
            return false;
    }
    return r->start_url != NULL;
}

static cJSON *steps_after_opening(const tw_recorder *r, const char *url)
{
    const cJSON *step;
    cJSON *steps = tw_json("[{navigate:%s, check:%j}]", url, tw_json_get(r->opening, "check"));
    cJSON_ArrayForEach(step, r->steps)
        if (steps && !cJSON_AddItemToArray(steps, tw_json("%j", step))) {
            cJSON_Delete(steps);
            return NULL;
        }
    return steps;
}

static tw_status assemble(tw_op *op, tw_recorder *r, const cJSON *ending, cJSON **out)
{
    tw_buf task = {0}, name = {0}, url = {0}, judged = {0}, comment = {0};
    bool opens = needs_opening_step(r);
    if (r->start_url)
        tw_parameterise(&url, r->start_url, true, r->vars, r->used);
    cJSON *given = used_vars(r, false), *vars = used_vars(r, true), *fixed = fixed_vars(r);
    tw_parameterise_words(&task, r->task ? r->task : "", given, r->used);
    tw_utf8_shorten(&name, tw_buf_text(&task), NAME_CHARACTERS);
    describe_judged(r, ending, opens, &judged);
    describe_fixed(fixed, &judged);
    add_comment(r, &judged, fixed, &comment);
    if (given && vars && fixed && !task.failed && !name.failed && !url.failed && !judged.failed &&
        !comment.failed)
        *out = tw_json("{%s:%s, version:%d, name:%s, url:%s, vars:%j, fixed:%j, steps:%o, "
                       "answer:%j, judged:%j,"
                       " %s:%s, %s:%s, %s:%s, %s:%b, %s:%b}",
                       "#", comment.data, TW_FLOW_VERSION, name.size ? name.data : NULL,
                       !opens && url.size ? url.data : NULL, vars->child ? vars : NULL,
                       fixed->child ? fixed : NULL,
                       opens ? steps_after_opening(r, url.data) : tw_json("%j", r->steps),
                       tw_json_get(ending, "answer"), tw_json_get(ending, "judged"), "#end", r->url,
                       "#judged", judged.data, "#task", task.data, "#wrote_files", r->wrote_files,
                       "#answers",
                       r->script_answers ||
                           (tw_json_get(ending, "answer") && !tw_json_get(ending, "#silent")));
    cJSON_Delete(given);
    cJSON_Delete(vars);
    cJSON_Delete(fixed);
    tw_buf *texts[] = {&task, &name, &url, &judged, &comment};
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        tw_buf_clear(texts[i]);
    return *out ? TW_OK : tw_op_nomem(op);
}

/* It works on a copy, since a follow-up may add to the recording. */
tw_status tw_recorder_flow(tw_op *op, const tw_recorder *recorder, cJSON **out)
{
    tw_recorder r = *recorder;
    cJSON *ending = NULL;
    *out = NULL;
    if (!r.steps->child && !r.start_url)
        return tw_op_fail(op, TW_EFAILED, "no action ran in the browser, so there is no flow");
    r.steps = tw_json("%j", r.steps);
    r.used = tw_json("%j", r.used);
    r.seen = tw_json("%j", r.seen);
    tw_status rc =
        r.steps && r.used && r.seen ? tw_record_answer(op, &r, &ending) : tw_op_nomem(op);
    if (!rc && !(rc = tw_record_finish_scripts(op, &r, ending)) &&
        !(rc = tw_record_finish_steps(op, &r)) && !(rc = tw_record_finish_checks(op, &r)))
        rc = assemble(op, &r, ending, out);
    cJSON_Delete(ending);
    cJSON_Delete(r.steps);
    cJSON_Delete(r.used);
    cJSON_Delete(r.seen);
    return rc;
}
