/* A script is recorded as it is, with targets in place of its indexes and `vars` in place of
 * values. */
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "flow/record/internal.h"

typedef struct {
    tw_recorder *r;
    cJSON *elements; /* {index: locator} for those that it did not find by itself */
    cJSON *replaced; /* those of them that are out of the code now */
    cJSON *vars;     /* the variables that the code has now */
    tw_buf code;
} rewriting;

static bool is_name_part(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c) || c == '_' || c == '$' || c == '.';
}

/* ---- What it did ---- */

static bool was_listed(const cJSON *inner, int index)
{
    const cJSON *event, *match;
    cJSON_ArrayForEach(event, inner)
        cJSON_ArrayForEach(match, tw_json_get(event, "value"))
            if (tw_json_int(match, "index", 0) == index)
                return true;
    return false;
}

static tw_status note_element(tw_op *op, rewriting *w, const cJSON *index, const cJSON *locator)
{
    if (!cJSON_IsNumber(index) || !index->valueint || was_listed(w->r->inner, index->valueint))
        return TW_OK;
    char *key = tw_format("%d", index->valueint);
    tw_status rc =
        key ? tw_json_set(op, w->elements, key, tw_json("%j", locator)) : tw_op_nomem(op);
    free(key);
    return rc;
}

static tw_status note_elements(tw_op *op, rewriting *w, const cJSON *event)
{
    const cJSON *started = tw_json_get(event, "started"), *index;
    const cJSON *expected = tw_json_at(event, "args.0.element");
    tw_status rc = started ? TW_OK
                           : note_element(op, w, expected ? expected : tw_json_at(event, "args.0"),
                                          tw_json_get(event, "locator"));
    cJSON_ArrayForEach(index, tw_json_get(started, "script_indexes")) {
        bool is_first = tw_json_int(tw_json_get(started, "target"), "index", 0) == index->valueint;
        if (!rc)
            rc = note_element(
                op, w, index,
                tw_json_at(started, is_first ? "target.locator" : "to_target.locator"));
    }
    return rc;
}

/* ---- Rewriting ---- */

/* Appends the inside of a string, closing and reopening it around each variable. */
static void add_with_variables(rewriting *w, const char *text, size_t size, char quote)
{
    tw_buf plain = {0}, marked = {0};
    tw_reference reference;
    tw_buf_add(&plain, text, size);
    /* A template's own ${} comes back escaped, and so stays as it was. */
    tw_record_parameterise(w->r, tw_buf_text(&plain), w->vars, &marked);
    bool joins = quote != '`' && marked.size && strcmp(marked.data, plain.data) != 0;
    tw_buf_printf(&w->code, "%s%c", joins ? "(" : "", quote);
    for (const char *at = tw_buf_text(&marked); *at;) {
        if (!tw_reference_at(at, &reference)) {
            tw_buf_putc(&w->code, *at);
            at += tw_str_starts(at, "$$") ? 2 : 1;
            continue;
        }
        if (quote == '`')
            tw_buf_printf(&w->code, "${vars.%.*s}", (int)reference.size, reference.name);
        else
            tw_buf_printf(&w->code, "%c + vars.%.*s + %c", quote, (int)reference.size,
                          reference.name, quote);
        at = reference.end;
    }
    tw_buf_printf(&w->code, "%c%s", quote, joins ? ")" : "");
    w->code.failed |= plain.failed || marked.failed;
    tw_buf_clear(&plain);
    tw_buf_clear(&marked);
}

static void add_target(rewriting *w, const cJSON *value)
{
    const cJSON *member;
    tw_buf text = {0};
    if (cJSON_IsString(value)) {
        tw_json_write_string(&text, value->valuestring);
        if (!text.failed)
            add_with_variables(w, text.data + 1, text.size - 2, '"');
        w->code.failed |= text.failed;
        tw_buf_clear(&text);
    } else if (!value->child) {
        tw_json_write(&w->code, value);
    } else {
        const char *joint = cJSON_IsArray(value) ? "[" : "{";
        cJSON_ArrayForEach(member, value)
            if (!member->string || member->string[0] != '#') {
                tw_buf_printf(&w->code, "%s%s%s", joint, member->string ? member->string : "",
                              member->string ? ": " : "");
                add_target(w, member);
                joint = ", ";
            }
        tw_buf_putc(&w->code, cJSON_IsArray(value) ? ']' : '}');
    }
}

/* Whether the code so far ends with the opening of a call that takes an element first. */
static bool opens_element_call(const rewriting *w)
{
    static const char *const reads[] = {"text", "exists", "rows", "page"};
    const char *code = tw_buf_text(&w->code), *end = code + w->code.size, *start;
    while (end > code && tw_is_space(end[-1]))
        end--;
    if (end - code >= 8 && tw_str_starts(end - 8, "element:"))
        return true;
    if (end == code || *--end != '(')
        return false;
    for (start = end; start > code && is_name_part(start[-1]);)
        start--;
    char *name = strndup(start, (size_t)(end - start));
    const tw_action *action = name ? tw_registry_find(w->r->registry, name) : NULL;
    bool takes = action && tw_action_form(action) == TW_FORM_TARGET;
    for (size_t i = 0; i < TW_COUNT(reads); i++)
        takes |= tw_str_equal(name, reads[i]);
    free(name);
    return takes;
}

static const char *add_number(rewriting *w, const char *at)
{
    size_t size = strspn(at, "0123456789");
    char *digits = strndup(at, size);
    const cJSON *locator = digits ? tw_json_get(w->elements, digits) : NULL;
    if (cJSON_IsObject(locator) && strchr(",)}", at[size + strspn(at + size, " ")]) &&
        opens_element_call(w)) {
        add_target(w, locator);
        w->code.failed |= !cJSON_AddTrueToObject(w->replaced, digits);
    } else {
        tw_buf_add(&w->code, at, size);
    }
    free(digits);
    return at + size;
}

/* A string may be a key, where an expression cannot stand. */
static bool is_key(const rewriting *w, const char *after)
{
    size_t size = w->code.size;
    while (size && tw_is_space(w->code.data[size - 1]))
        size--;
    return size && strchr("{,", w->code.data[size - 1]) && after[strspn(after, " ")] == ':';
}

/* The end of the string that opens at `at`; NULL for a quote in a comment or a pattern. */
static const char *string_end(const char *at)
{
    for (const char *end = at + 1; *end && (*end != '\n' || *at == '`');
         end += *end == '\\' && end[1] ? 2 : 1)
        if (*end == *at)
            return end;
    return NULL;
}

static void rewrite(rewriting *w, const char *code)
{
    for (const char *at = code, *end; *at;) {
        if (tw_str_starts(at, "//") && (at == code || at[-1] != '\\')) {
            tw_buf_add(&w->code, at, strcspn(at, "\n"));
            at += strcspn(at, "\n");
        } else if (strchr("'\"`", *at) && (end = string_end(at))) {
            if (is_key(w, end + 1))
                tw_buf_add(&w->code, at, (size_t)(end + 1 - at));
            else
                add_with_variables(w, at + 1, (size_t)(end - at - 1), *at);
            at = end + 1;
        } else if (tw_is_digit(*at) && (at == code || !is_name_part(at[-1]))) {
            at = add_number(w, at);
        } else {
            tw_buf_putc(&w->code, *at++);
        }
    }
}

/* ---- What the model wrote into it ---- */

static bool is_written_in(const rewriting *w, const char *text)
{
    return *text && strstr(tw_buf_text(&w->code), text);
}

/* A script that works a choice out makes it afresh. One that spells it out does not. */
static bool spells_out_choice(const rewriting *w, const cJSON *started)
{
    const tw_action *action = tw_action_of(w->r->registry, started);
    const cJSON *params = tw_json_get(started, "params"),
                *choice = tw_json_at(started, "target.locator.#choice"), *text;
    const char *texts[] = {tw_action_text(action, params, TW_ROLE_TYPED),
                           tw_action_text(action, params, TW_ROLE_OPTION)};
    bool spelled = false, named = false;
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        if (is_written_in(w, texts[i]) && !tw_record_is_named(w->r, texts[i], NULL))
            return true;
    cJSON_ArrayForEach(text, choice) {
        spelled |= strlen(text->valuestring) > 2 && is_written_in(w, text->valuestring);
        named |= tw_record_is_named(w->r, text->valuestring, NULL) ||
                 tw_record_variable_valued(w->r, text->valuestring);
    }
    return spelled && !named;
}

/* As `done("Yes")` does, where the model had made up its mind before the script ran. */
static bool spells_out_answer(const char *code)
{
    for (const char *at = code; (at = strstr(at, "done(")); at++) {
        const char *start = at + strlen("done("),
                   *end = *start && strchr("'\"", *start) ? string_end(start) : NULL;
        if (end && strchr(",)", end[1]) && !strstr(end, "done(") && strstr(code, "done(") == at)
            return true;
    }
    return false;
}

static tw_status make_step(tw_op *op, rewriting *w, const char *name, cJSON *step)
{
    const cJSON *each;
    bool judged = false, wrote = false;
    tw_status rc = TW_OK;
    for (cJSON *variable = w->vars->child, *next; variable && !rc; variable = next) {
        char *reference = tw_format("$%s", variable->string);
        next = variable->next;
        if (!(rc = tw_json_set(op, w->r->used, variable->string, tw_json("true"))) &&
            !(reference && cJSON_ReplaceItemInObjectCaseSensitive(w->vars, reference + 1,
                                                                  tw_json("%s", reference))))
            rc = tw_op_nomem(op);
        free(reference);
    }
    cJSON_ArrayForEach(each, w->r->inner) {
        judged |= w->r->wording.size && spells_out_choice(w, tw_json_get(each, "started"));
        wrote |= tw_json_at(each, "finished.effect.writes") != NULL;
    }
    if (!rc)
        rc = tw_json_merge(op, step,
                           tw_json("{%s:{code:%s, vars:%j}, %s:%b}", name, tw_buf_text(&w->code),
                                   w->vars->child ? w->vars : NULL, "#wrote", wrote));
    return rc || !judged ? rc : tw_json_set(op, step, "judged", tw_json("true"));
}

tw_status tw_record_script(tw_op *op, tw_recorder *r, const cJSON *finished, cJSON *step)
{
    const char *code = tw_json_string(tw_json_get(finished, "params"), "code", "");
    rewriting w = {r, tw_json("{}"), tw_json("{}"), tw_json("{}")};
    const cJSON *each;
    bool is_free_of_indexes = true;
    tw_status rc = w.elements && w.replaced && w.vars ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(each, r->inner)
        rc = rc ? rc : note_elements(op, &w, each);
    if (!rc)
        rewrite(&w, code);
    cJSON_ArrayForEach(each, w.elements)
        is_free_of_indexes &= tw_json_get(w.replaced, each->string) != NULL;
    if (!rc && !(rc = tw_buf_check(op, &w.code)) && is_free_of_indexes)
        rc = make_step(op, &w, tw_json_string(finished, "name", ""), step);
    r->script_answers = step->child && tw_json_get(finished, "done") && !spells_out_answer(code);
    cJSON_Delete(w.elements);
    cJSON_Delete(w.replaced);
    cJSON_Delete(w.vars);
    tw_buf_clear(&w.code);
    return rc;
}
