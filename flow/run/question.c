/* An `ask` step, and what lets a flow go on from it in another process. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/yaml.h"
#include "flow/run/run.h"

/* A loop's rows and a served folder's port would not be there to come back to. */
static tw_status put_on_record(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    if (run->loops || run->options->nested || tw_json_get(run->main->root, "serve"))
        return TW_OK;
    char *path = realpath(run->main->path, NULL);
    tw_status rc = tw_session_emit(
        op, run->session, "flow_paused",
        tw_json("{flow:%s, position:%s, line:%d, branches:%j, scope:%j, from_page:%j, values:%j,"
                " home_origin:%s}",
                path ? path : run->main->path, tw_buf_text(&run->number), tw_yaml_line(step),
                run->branches, run->scope, run->from_page, run->values, run->home_origin));
    free(path);
    return rc;
}

static tw_status pause_at(tw_op *op, tw_flow_state *run, const cJSON *step, const char *question)
{
    tw_status rc = tw_str_set(op, &run->question, question);
    if (rc || (rc = put_on_record(op, run, step)))
        return rc;
    return tw_op_fail(op, TW_EWAITING, "nobody is there to answer \"%s\" (--var %s=ANSWER would)",
                      question, tw_json_string(step, "as", ""));
}

/* The event puts the answer in the journal, and before a model whose action runs this flow. */
static tw_status take_answer(tw_op *op, tw_flow_state *run, const char *name, const cJSON *question,
                             const char *answer)
{
    tw_status rc = tw_json_set(op, run->scope, name, tw_json("%s", answer));
    return rc ? rc
              : tw_session_emit(op, run->session, "instruction",
                                tw_json("{text:%s, question:%j}", answer, question));
}

tw_status tw_run_ask(tw_op *op, tw_flow_state *run, const cJSON *step)
{
    const char *name = tw_json_string(step, "as", "");
    cJSON *question, *request = NULL;
    tw_buf answer = {0};
    if (run->seeking) {
        if (tw_yaml_line(step) != tw_json_int(run->options->paused, "line", 0))
            return TW_OK;
        run->seeking = NULL;
        return take_answer(op, run, name, tw_json_get(step, "ask"), run->options->answer);
    }
    if (tw_json_get(run->options->vars, name))
        return TW_OK;
    if (!tw_str_equal(tw_session_agent_name(run->session), "main"))
        return tw_op_fail(op, TW_EFAILED, "a subagent cannot ask; give %s as a variable", name);
    tw_status rc = tw_run_expand(op, run, tw_json_get(step, "ask"), false, &question);
    if (!rc && !(request = tw_json("{question:%j, clarification_type:'missing_info'}", question)))
        rc = tw_op_nomem(op);
    if (!rc && !(rc = tw_session_mask_json(op, run->session, request)))
        rc = tw_session_call_hook(op, run->session, TW_HOOK_QUESTION, request, &answer);
    if (rc == TW_EWAITING)
        rc = pause_at(op, run, step, tw_json_string(request, "question", ""));
    if (!rc && !(rc = tw_buf_check(op, &answer)))
        rc = take_answer(op, run, name, question, answer.data ? tw_str_trim(answer.data) : "");
    tw_buf_clear(&answer);
    cJSON_Delete(request);
    cJSON_Delete(question);
    return rc;
}

tw_status tw_run_resume(tw_op *op, tw_flow_state *run)
{
    const cJSON *paused = run->options->paused;
    const char *const keys[] = {"branches", "scope", "from_page", "values"};
    cJSON *const objects[] = {run->branches, run->scope, run->from_page, run->values};
    if (!paused)
        return TW_OK;
    run->seeking = tw_json_string(paused, "position", "");
    run->event_step = tw_json_int(paused, "step", 0);
    tw_status rc = tw_str_set(op, &run->home_origin, tw_json_string(paused, "home_origin", NULL));
    for (size_t i = 0; i < TW_COUNT(keys) && !rc; i++)
        rc = tw_json_merge(op, objects[i], tw_json("%j", tw_json_get(paused, keys[i])));
    return rc;
}

bool tw_run_has_done(const tw_flow_state *run)
{
    size_t size = run->number.size;
    if (!run->seeking)
        return false;
    return strncmp(run->seeking, tw_buf_text(&run->number), size) != 0 ||
           (run->seeking[size] && run->seeking[size] != '.');
}
