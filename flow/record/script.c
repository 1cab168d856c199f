/* A script becomes one step, or else the actions that it ran. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "flow/record/code.h"

/* ---- Its indexes ---- */

/* Whether the code may give this number as an index. A single digit is mostly something else. */
static bool has_number(const char *source, int number)
{
    for (const char *at = source; *(at += strcspn(at, "0123456789"));) {
        char *end;
        bool is_argument = at > source && at[-1] == '(';
        if (strtol(at, &end, 10) == number && (is_argument || end - at > 1))
            return true;
        at = end;
    }
    return false;
}

/* Whether the script found an index by itself: among matches, or in the text of page(). */
static bool was_listed(const cJSON *inner, const char *source, int index)
{
    const cJSON *event, *match;
    cJSON_ArrayForEach(event, inner) {
        if (tw_json_is(event, "function", "page") && !has_number(source, index))
            return true;
        cJSON_ArrayForEach(match, tw_json_get(event, "value"))
            if (tw_json_int(match, "index", 0) == index)
                return true;
    }
    return false;
}

static tw_status note_element(tw_op *op, const cJSON *inner, const char *source, const cJSON *index,
                              const cJSON *locator, cJSON *elements)
{
    if (!cJSON_IsNumber(index) || !index->valueint || was_listed(inner, source, index->valueint))
        return TW_OK;
    char *key = tw_format("%d", index->valueint);
    tw_status rc = key ? tw_json_set(op, elements, key, tw_json("%j", locator)) : tw_op_nomem(op);
    free(key);
    return rc;
}

/* Adds {index: locator} for the elements of an event that the script did not find by itself. */
static tw_status note_elements(tw_op *op, const cJSON *inner, const char *source,
                               const cJSON *event, cJSON *elements)
{
    const cJSON *started = tw_json_get(event, "started"), *index;
    const cJSON *expected = tw_json_at(event, "args.0.element");
    tw_status rc =
        started ? TW_OK
                : note_element(op, inner, source, expected ? expected : tw_json_at(event, "args.0"),
                               tw_json_get(event, "locator"), elements);
    cJSON_ArrayForEach(index, tw_json_get(started, "script_indexes")) {
        bool is_first = tw_json_int(tw_json_get(started, "target"), "index", 0) == index->valueint;
        if (!rc)
            rc = note_element(
                op, inner, source, index,
                tw_json_at(started, is_first ? "target.locator" : "to_target.locator"), elements);
    }
    return rc;
}

/* ---- What the model wrote into it ---- */

static bool spells_out_address(const tw_recorder *r, const tw_code *code, const char *url)
{
    const cJSON *string;
    cJSON_ArrayForEach(string, code->strings)
        if (strpbrk(string->valuestring, "/=") && strstr(url, string->valuestring) &&
            tw_record_has_own_id(r, string->valuestring))
            return true;
    return false;
}

/* A script that works a choice out makes it afresh. One that spells it out does not. */
static bool spells_out_choice(const tw_recorder *r, const tw_code *code, const cJSON *started)
{
    const tw_action *action = tw_action_of(r->registry, started);
    const cJSON *params = tw_json_get(started, "params"), *text;
    const char *texts[] = {tw_action_text(action, params, TW_ROLE_TYPED),
                           tw_action_text(action, params, TW_ROLE_OPTION)};
    bool spelled = false, named = false;
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        if (tw_code_spells_out(code, texts[i]) && !tw_record_is_named(r, texts[i], NULL))
            return true;
    cJSON_ArrayForEach(text, tw_json_at(started, "target.locator.#choice")) {
        spelled |= strlen(text->valuestring) > 2 && tw_code_spells_out(code, text->valuestring);
        named |= tw_record_is_named(r, text->valuestring, NULL) ||
                 tw_record_variable_valued(r, text->valuestring);
    }
    return (spelled && !named) ||
           spells_out_address(r, code, tw_action_text(action, params, TW_ROLE_URL));
}

/* The smallest numbers say how a page is built, rather than what data it has. */
static const char *expected_number(const tw_recorder *r, const tw_code *code)
{
    const cJSON *text;
    cJSON_ArrayForEach(text, code->expected)
        if (tw_record_has_own_number(r, text->valuestring, "0 1 2"))
            return text->valuestring;
    return NULL;
}

/* ---- What it did ---- */

typedef struct {
    bool acts, waits, reads, wrote, judged;
} summary;

static summary summarise(const tw_recorder *r, const tw_code *code, const cJSON *end)
{
    summary all = {.judged = code->has_value};
    for (const cJSON *each = r->inner->child; each != end; each = each->next) {
        const cJSON *started = tw_json_get(each, "started");
        const tw_action *action = tw_action_of(r->registry, started);
        bool expects = tw_json_is(each, "function", "expect");
        all.reads |= started ? tw_json_at(each, "finished.content") != NULL : !expects;
        all.waits |= expects || tw_action_param(action, TW_ROLE_AWAITED);
        all.acts |= started && (action->traits.reach != TW_REACH_LOOKS ||
                                action->traits.recording != TW_RECORD_NOTHING);
        all.wrote |= tw_json_at(each, "finished.effect.writes") != NULL;
        all.judged |= started && r->wording.size && spells_out_choice(r, code, started);
    }
    return all;
}

/* ---- The step ---- */

static tw_status add_variables(tw_op *op, tw_recorder *r, const tw_code *code, cJSON *vars)
{
    const cJSON *variable;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(variable, code->vars) {
        char *reference = tw_format("$%s", variable->string);
        if (!rc && !(rc = tw_json_set(op, r->used, variable->string, tw_json("true"))))
            rc = tw_json_set(op, vars, variable->string,
                             reference ? tw_json("%s", reference) : NULL);
        free(reference);
    }
    return rc;
}

static tw_status add_step(tw_op *op, tw_recorder *r, const tw_code *code, const cJSON *finished,
                          const cJSON *end)
{
    const cJSON *done = tw_json_get(finished, "done"), *own = tw_json_at(finished, "params.vars");
    summary all = summarise(r, code, end);
    bool only_reads =
        !all.acts && !all.waits && !code->asserts && !done && !code->uses_state && !code->saves;
    cJSON *vars = cJSON_IsObject(own) ? tw_json("%j", own) : tw_json("{}"), *step = NULL;
    tw_status rc = vars ? tw_record_put_variables(op, r, vars) : tw_op_nomem(op);
    if (!rc)
        rc = add_variables(op, r, code, vars);
    if (!rc) {
        step = tw_json("{%s:{code:%s, vars:%j}, %s:%b, %s:%b, %s:%b, %s:%s, %s:%j}",
                       tw_json_string(finished, "name", ""), tw_buf_text(&code->text),
                       vars->child ? vars : NULL, "#wrote", all.wrote, "#saves", code->saves,
                       "#only_reads", only_reads, "#expects", expected_number(r, code), "#quoted",
                       code->quoted);
        rc = tw_json_push(op, r->steps, step);
    }
    cJSON_Delete(vars);
    if (rc ||
        (rc = tw_record_check_script(
             op, r, code, end,
             done || code->answers ? tw_json("{done:%b}", done != NULL) : tw_json("{}"), step)) ||
        (all.judged && (rc = tw_json_set(op, step, "judged", tw_json("true")))))
        return rc;
    r->touched = true;
    r->unobserved = 2; /* no line of the next page is one action's confirmation */
    free(r->url);
    r->url = NULL;
    if (!done)
        return tw_json_get(finished, "ran") ? TW_OK : tw_record_keep_result(op, r, finished, step);
    r->script_ended = true;
    r->script_answers = (code->computes_answer || code->answers > 1) && !code->answers_number &&
                        (all.reads || code->uses_state || all.acts);
    return tw_record_set_answer(op, r, done);
}

/* *kept says whether the code, which ran the inner events before `end`, became a step. */
static tw_status record_code(tw_op *op, tw_recorder *r, const cJSON *finished, const char *source,
                             const cJSON *end, bool *kept)
{
    cJSON *elements = tw_json("{}");
    tw_code code = {0};
    tw_status rc = elements ? TW_OK : tw_op_nomem(op);
    for (const cJSON *each = r->inner->child; each != end && !rc; each = each->next)
        rc = note_elements(op, r->inner, source, each, elements);
    if (!rc && !(rc = tw_code_rewrite(op, r, source, elements, &code)) && (*kept = !code.has_index))
        rc = add_step(op, r, &code, finished, end);
    tw_code_clear(&code);
    cJSON_Delete(elements);
    return rc;
}

/* The first inner action that was not among a script's first `calls` calls, or NULL. */
static const cJSON *first_after(const cJSON *inner, int calls)
{
    const cJSON *each = inner->child;
    while (each && tw_json_int(tw_json_get(each, "started"), "script_call", 0) <= calls)
        each = each->next;
    return each;
}

static tw_status add_action(tw_op *op, tw_recorder *r, const cJSON *event)
{
    return tw_json_get(event, "started") ? tw_record_action(op, r, tw_json_get(event, "started"),
                                                            tw_json_get(event, "finished"))
                                         : TW_OK;
}

/* An action of a script that could not be kept. What the code chose after reading is now frozen. */
static tw_status add_loose_action(tw_op *op, tw_recorder *r, const char *source, const cJSON *event)
{
    const cJSON *target = tw_json_at(event, "started.target"), *before = tw_record_last_step(r);
    const char *name = tw_json_string(target, "name", "");
    bool has_read = false;
    for (const cJSON *each = r->inner->child; each != event; each = each->next)
        has_read |= tw_json_get(each, "function") && !tw_json_is(each, "function", "expect");
    tw_status rc = add_action(op, r, event);
    cJSON *step = tw_record_last_step(r);
    if (rc || step == before || !target || !has_read || !r->wording.size)
        return rc;
    name = *name ? name : tw_json_string(tw_json_get(target, "locator"), "text", "");
    return tw_str_find_nocase(source, name) || tw_has_reference(step->child) ||
                   tw_record_is_named(r, name, NULL)
               ? TW_OK
               : tw_json_set(op, step, "judged", tw_json("true"));
}

/* A script that is kept may have left something in `state`. */
static tw_status empty_state(tw_op *op, tw_recorder *r)
{
    const cJSON *step;
    cJSON_ArrayForEach(step, r->steps)
        if (strstr(tw_json_string(step->child, "code", ""), "state"))
            return tw_json_push(op, r->steps,
                                tw_json("{%s:%s}", step->child->string, "state = {}"));
    return TW_OK;
}

/* Its first inner action opened the start page, which a flow with no other step has just done. */
static tw_status start_over(tw_op *op, tw_recorder *r, const char *source)
{
    cJSON *opening = cJSON_DetachItemFromArray(r->inner, 0);
    const cJSON *finished = tw_json_get(opening, "finished");
    const char *url = tw_json_string(tw_json_at(finished, "effect.page"), "url", "");
    tw_status rc = TW_OK;
    if (tw_json_is(finished, "status", "ok") && !(rc = tw_record_forget_trials(op, r, source)) &&
        !(rc = tw_record_follow(op, r, finished)))
        rc = r->steps->child ? add_action(op, r, opening) : tw_record_set_path(op, r, url);
    cJSON_Delete(opening);
    return rc ? rc : empty_state(op, r);
}

/* A script that broke off would do so again. Its statements up to there are kept, and after them
 * the actions that ran. */
tw_status tw_record_script(tw_op *op, tw_recorder *r, const cJSON *finished)
{
    const cJSON *params = tw_json_get(finished, "params"), *ran = tw_json_get(finished, "ran");
    bool kept = false, is_whole = tw_json_is(finished, "status", "ok") &&
                                  !tw_json_at(finished, "effect.surprises");
    tw_status rc = tw_json_bool(params, "restart", false)
                       ? start_over(op, r, tw_json_string(params, "code", ""))
                       : TW_OK;
    const char *source = tw_json_string(is_whole ? params : ran, "code", "");
    const cJSON *end = is_whole ? NULL : first_after(r->inner, tw_json_int(ran, "calls", 0));
    if (!rc && !tw_str_blank(source))
        rc = record_code(op, r, finished, source, end, &kept);
    for (const cJSON *each = kept ? end : r->inner->child; each && !rc; each = each->next)
        rc = add_loose_action(op, r, tw_json_string(params, "code", ""), each);
    for (; r->inner->child; cJSON_DeleteItemFromArray(r->inner, 0))
        if (!rc && tw_json_get(r->inner->child, "finished"))
            rc = tw_record_follow(op, r, tw_json_get(r->inner->child, "finished"));
    return rc;
}

/* ---- The whole run ---- */

/* With no answer, what was read is all that the flow has to give. */
static bool is_result_needed(const tw_recorder *r, const cJSON *step, const cJSON *ending)
{
    const char *name = tw_json_string(step, "as", "");
    return tw_json_is(ending, "judged", "answer") || tw_refers_to(r->steps, name) ||
           tw_refers_to(ending, name);
}

/* An answer must not name a value that the steps take no notice of, so that one stays as it was. */
static tw_status give_quoted(tw_op *op, const tw_recorder *r, cJSON *step)
{
    const cJSON *name;
    tw_status rc = TW_OK;
    cJSON_ArrayForEach(name, tw_json_get(step, "#quoted")) {
        tw_buf text = {0};
        if (tw_json_get(r->given, name->string) && !tw_json_get(r->used, name->string))
            tw_parameterise(&text, tw_json_string(r->given, name->string, ""), false, NULL, NULL);
        else
            tw_buf_printf(&text, "$%s", name->string);
        if (!rc && !tw_json_get(step->child, "vars"))
            rc = tw_json_set(op, step->child, "vars", tw_json("{}"));
        if (!rc && !(rc = tw_buf_check(op, &text)))
            rc = tw_json_set(op, tw_json_get(step->child, "vars"), name->string,
                             tw_json("%s", tw_buf_text(&text)));
        tw_buf_clear(&text);
    }
    return rc;
}

tw_status tw_record_finish_scripts(tw_op *op, tw_recorder *r, const cJSON *ending)
{
    cJSON *step, *next;
    for (step = r->steps->child; step; step = next) {
        next = step->next;
        if (!tw_json_get(step, "#only_reads") || is_result_needed(r, step, ending))
            continue;
        cJSON_DeleteItemFromObjectCaseSensitive(step, "as");
        if (tw_json_bool(step, "#only_reads", false) && (next || step != r->steps->child))
            cJSON_Delete(cJSON_DetachItemViaPointer(r->steps, step));
    }
    tw_status rc = tw_record_count_used(op, r);
    cJSON_ArrayForEach(step, r->steps)
        rc = rc ? rc : give_quoted(op, r, step);
    return rc;
}
