/* What the model read off a page becomes a `capture`, and its answer a template. */
#include <stdlib.h>
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "flow/record/internal.h"

enum { LONGEST_NAME = 24 };

static const char number_pattern[] = "[-−]?\\d(?:[\\d.,]*\\d)?";
/* Words that an answer may have without saying anything that could go out of date. */
static const char neutral_words[] =
    "a an the this that your you i it its s is are was were be been has have had of for to in on "
    "at as "
    "with and there now current currently shows says reads costs page done successfully";

/* A labelled value, and the place in the flow from which it can be read. */
typedef struct {
    cJSON *page;
    const cJSON *entry;
    tw_buf part; /* all of the value, or the number in it */
    bool named;
} source;

static bool is_named(const tw_recorder *r, const cJSON *entry)
{
    const cJSON *name;
    bool named = false;
    cJSON_ArrayForEach(name, tw_json_get(entry, "named_by")) {
        tw_buf text = {0};
        cJSON *used = tw_json("{}");
        tw_parameterise_name(&text, name->valuestring, r->given, used);
        named |= text.size &&
                 tw_record_is_named(r, text.data, "your total the of are is there you have number");
        cJSON_Delete(used);
        tw_buf_clear(&text);
    }
    return named;
}

static bool is_given(const tw_recorder *r, const char *value)
{
    return tw_record_variable_valued(r, value) || tw_record_is_named(r, value, NULL);
}

static bool continues_word(const char *at, int way)
{
    return tw_is_alpha(*at) || tw_is_digit(*at) ||
           ((*at == '.' || *at == ',') && tw_is_digit(at[way]));
}

static const char *find_whole(const char *text, const char *part)
{
    for (const char *at = text; *part && (at = strstr(at, part)); at++)
        if ((at == text || !continues_word(at - 1, at - 1 > text ? -1 : 0)) &&
            !continues_word(at + strlen(part), 1))
            return at;
    return NULL;
}

/* The 4 in "Batch 4" was not read off the page if a variable is "Batch 4". */
static bool is_in_variable(const tw_recorder *r, const cJSON *wanted, const char *part)
{
    const cJSON *variable;
    cJSON_ArrayForEach(variable, r->given)
        if (cJSON_IsString(wanted) && find_whole(variable->valuestring, part) &&
            strstr(wanted->valuestring, variable->valuestring))
            return true;
    return false;
}

/* Appends the number in value, if it has exactly one. */
static void add_only_number(tw_buf *out, const char *value)
{
    const char *start = value + strcspn(value, "0123456789"), *end = start;
    while (tw_is_digit(*end) || (*end && strchr(".,", *end) && tw_is_digit(end[1])))
        end++;
    if (start > value && start[-1] == '-')
        start--;
    if (!strpbrk(end, "0123456789"))
        tw_buf_add(out, start, (size_t)(end - start));
}

/* Appends the part of a labelled value that `wanted` has: text holds it, and a number equals it. */
static void add_part_in(tw_buf *part, const cJSON *wanted, const char *value, bool whole)
{
    double number;
    const char *text = cJSON_GetStringValue(wanted);
    if (text && (whole ? !strcmp(text, value) : find_whole(text, value) != NULL)) {
        tw_buf_puts(part, value);
        return;
    }
    add_only_number(part, value);
    if (text ? whole ? strcmp(text, tw_buf_text(part)) != 0 : !find_whole(text, tw_buf_text(part))
             : !tw_number_in(tw_buf_text(part), &number) || number != wanted->valuedouble)
        tw_buf_truncate(part, 0);
}

/* The newest page wins, then a value that the user named, then the longer one. With two that are
 * as good there is no telling which the model meant, and none is found. */
static bool find_source(const tw_recorder *r, const cJSON *wanted, bool whole, source *best)
{
    cJSON *page;
    const cJSON *entry;
    bool tied = false;
    cJSON_ArrayForEach(page, r->seen)
        cJSON_ArrayForEach(entry, tw_json_get(page, "values")) {
            source next = {page, entry};
            add_part_in(&next.part, wanted, tw_json_string(entry, "value", ""), whole);
            bool counts = next.part.size && !is_given(r, next.part.data) &&
                          !is_in_variable(r, wanted, next.part.data) &&
                          !strstr(next.part.data, "<secret");
            next.named = counts && is_named(r, entry);
            int gain = next.named != best->named ? next.named - best->named
                                                 : (int)next.part.size - (int)best->part.size;
            if (counts && !gain && page == best->page) {
                tied |= !strcmp(next.part.data, best->part.data) && next.named;
            } else if (counts && gain >= 0) {
                tw_buf_clear(&best->part);
                *best = next;
                tied = false;
                continue;
            }
            tw_buf_clear(&next.part);
        }
    return best->entry && !tied;
}

static void add_variable_name(tw_buf *out, const cJSON *entry)
{
    const char *label = tw_json_string(tw_json_get(entry, "capture"), "under",
                                       cJSON_GetStringValue(tw_json_at(entry, "named_by.0")));
    for (; label && *label && out->size < LONGEST_NAME; label++)
        if (tw_is_alpha(*label))
            tw_buf_putc(out, tw_to_lower(*label));
        else if (*label == ' ' && out->size && tw_is_alpha(label[1]))
            tw_buf_putc(out, '_');
    tw_buf_puts(out, out->size ? "" : "value");
}

static void insert_step(tw_recorder *r, cJSON *page, cJSON *step)
{
    int position = tw_json_int(page, "position", 0);
    /* Some releases of cJSON_InsertItemInArray() refuse any place but the first. */
    cJSON_AddItemToArray(r->steps, step);
    for (cJSON *later; (later = cJSON_GetArrayItem(r->steps, position)) && later != step;)
        cJSON_AddItemToArray(r->steps, cJSON_DetachItemViaPointer(r->steps, later));
    for (; page; page = page->next)
        cJSON_SetNumberValue(tw_json_get(page, "position"), tw_json_int(page, "position", 0) + 1);
}

/* *name gets the variable's, which belongs to the step. */
static tw_status add_capture(tw_op *op, tw_recorder *r, const source *from, bool as_number,
                             bool judged, const char **name)
{
    bool narrows = !as_number && !tw_json_is(from->entry, "value", from->part.data);
    tw_buf stem = {0};
    cJSON *step = tw_json("{}");
    add_variable_name(&stem, from->entry);
    tw_status rc = step ? tw_buf_check(op, &stem) : tw_op_nomem(op);
    if (!rc &&
        !(rc = tw_record_put(op, r, step, "capture",
                             tw_json("%j", tw_json_get(from->entry, "capture")), false)) &&
        (narrows || tw_json_get(from->entry, "pattern")))
        rc = tw_record_put(
            op, r, step, "pattern",
            tw_json("%s", narrows ? number_pattern : tw_json_string(from->entry, "pattern", "")),
            false);
    if (!rc && as_number)
        rc = tw_json_set(op, step, "number", tw_json("true"));
    if (!rc && judged)
        rc = tw_json_set(op, step, "judged", tw_json("true"));
    if (!rc)
        rc = tw_record_name_value(op, r, step, stem.data, false);
    tw_buf_clear(&stem);
    if (rc) {
        cJSON_Delete(step);
        return rc;
    }
    insert_step(r, from->page, step);
    *name = tw_json_string(step, "as", "");
    return TW_OK;
}

tw_status tw_record_capture_typed(tw_op *op, tw_recorder *r, const char *text)
{
    source from = {0};
    const char *name;
    cJSON *wanted = tw_json("%s", text);
    tw_status rc = wanted ? TW_OK : tw_op_nomem(op);
    /* Of the rows of a table, the model chose one, unless the user named it. */
    if (!rc && find_source(r, wanted, true, &from) &&
        !(rc = add_capture(op, r, &from, false,
                           !from.named && tw_json_at(from.entry, "capture.row"), &name)))
        rc = tw_json_set(op, r->vars, name, tw_json("%j", wanted));
    tw_buf_clear(&from.part);
    cJSON_Delete(wanted);
    return rc;
}

/* ---- The answer ---- */

typedef struct {
    tw_recorder *r;
    bool acted;  /* the run did more than look */
    bool judged; /* something in the answer is neither read, nor given, nor neutral */
    int captures;
    cJSON *quoted; /* the variables in it */
    tw_buf labels; /* of those, and the neutral words */
} answering;

/* A run that acted may quote a number, such as an order's, that the task had no word for. */
static bool find_for_answer(const answering *a, const cJSON *wanted, source *from)
{
    return find_source(a->r, wanted, false, from) &&
           (from->named || (a->acted && strpbrk(from->part.data, "0123456789") &&
                            !tw_json_at(from->entry, "capture.row")));
}

static tw_status capture_for_answer(tw_op *op, answering *a, const source *from, bool as_number,
                                    const char **name)
{
    tw_buf_printf(&a->labels, " %s %s ",
                  cJSON_GetStringValue(tw_json_at(from->entry, "named_by.0")),
                  tw_json_string(tw_json_get(from->entry, "capture"), "under", ""));
    a->captures++;
    return add_capture(op, a->r, from, as_number, false, name);
}

static tw_status add_template(tw_op *op, answering *a, const char *text, size_t size, tw_buf *out)
{
    source from = {0};
    const char *name;
    char *piece = strndup(text, size);
    cJSON *wanted = piece ? tw_json("%s", piece) : NULL;
    tw_status rc = wanted ? TW_OK : tw_op_nomem(op);
    if (!rc && !find_for_answer(a, wanted, &from)) {
        tw_parameterise_words(out, piece, a->r->vars, a->quoted);
    } else if (!rc && !(rc = capture_for_answer(op, a, &from, false, &name))) {
        const char *at = find_whole(piece, from.part.data), *rest = at + from.part.size;
        rc = add_template(op, a, piece, (size_t)(at - piece), out);
        tw_buf_puts(out, at > piece && at[-1] == '$' ? "$" : "");
        tw_buf_printf(out, *rest == '_' || (*rest & 0x80) ? "${%s}" : "$%s", name);
        if (!rc)
            rc = add_template(op, a, rest, strlen(rest), out);
    }
    tw_buf_clear(&from.part);
    cJSON_Delete(wanted);
    free(piece);
    return rc;
}

static tw_status template_of_scalar(tw_op *op, answering *a, const cJSON *value, cJSON **out)
{
    source from = {0};
    tw_buf text = {0};
    const char *name;
    tw_status rc = TW_OK;
    if (cJSON_IsString(value)) {
        rc = add_template(op, a, value->valuestring, strlen(value->valuestring), &text);
        a->judged |= !tw_record_is_named(a->r, tw_buf_text(&text), tw_buf_text(&a->labels));
    } else if (cJSON_IsNumber(value) && find_for_answer(a, value, &from)) {
        if (!(rc = capture_for_answer(op, a, &from, true, &name)))
            tw_buf_printf(&text, "$%s", name);
    } else {
        a->judged |= !(a->acted && cJSON_IsTrue(value));
    }
    *out = text.failed ? NULL : text.data ? tw_json("%s", text.data) : tw_json("%j", value);
    tw_buf_clear(&from.part);
    tw_buf_clear(&text);
    return rc || *out ? rc : tw_op_nomem(op);
}

static tw_status template_of(tw_op *op, answering *a, const cJSON *value, cJSON **out)
{
    const cJSON *member;
    if (!cJSON_IsObject(value))
        return template_of_scalar(op, a, value, out);
    tw_status rc = (*out = tw_json("{}")) ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(member, value) {
        cJSON *part = NULL;
        if (!rc && (rc = template_of(op, a, member, &part)))
            cJSON_Delete(part);
        else if (!rc)
            rc = tw_json_set(op, *out, member->string, part);
    }
    return rc;
}

/* Logging in writes too, and changes nothing that was asked for. */
static bool has_written(const tw_recorder *r, bool *acted)
{
    const cJSON *step;
    bool wrote = false, logs_in = false;
    *acted = false;
    cJSON_ArrayForEach(step, r->steps) {
        wrote |= tw_json_bool(step, "#wrote", false);
        *acted |= wrote || tw_json_at(step, "check.calls");
        logs_in |= tw_json_get(step->child, "#secret") != NULL;
        if (tw_json_get(step, "#wrote") ||
            (!tw_json_get(step, "check") && !tw_json_get(step, "to_be") &&
             !tw_json_get(step, "download")))
            continue;
        wrote |= !logs_in && tw_json_at(step, "check.request");
        *acted = wrote || tw_json_get(step, "download") ||
                 ((tw_json_get(step, "#commits") || !tw_json_at(step, "check.url")) &&
                  !tw_json_get(step, "repeat"));
        logs_in = false;
    }
    return wrote;
}

static tw_status record_models_answer(tw_op *op, tw_recorder *r, cJSON **members)
{
    const cJSON *data = tw_json_get(r->done, "data"),
                *said = data ? data : tw_json_get(r->done, "text");
    answering a = {r, .quoted = tw_json("{}")};
    const cJSON *variable;
    cJSON *template = NULL;
    bool wrote = has_written(r, &a.acted);
    bool asks = !a.acted || tw_record_asks_question(r) || tw_record_asks_yes_or_no(r) ||
                tw_json_is(r->done, "judged", "answer");
    tw_buf_puts(&a.labels, neutral_words);
    tw_status rc = !a.quoted ? tw_op_nomem(op)
                   : said    ? template_of(op, &a, said, &template)
                             : TW_OK;
    /* It must not name a value that the steps take no notice of. */
    cJSON_ArrayForEach(variable, a.quoted) {
        a.judged |=
            tw_json_get(r->given, variable->string) && !tw_json_get(r->used, variable->string);
        a.captures += !tw_json_get(r->given, variable->string);
    }
    a.judged |=
        !said || tw_json_is(r->done, "judged", "answer") ||
        (asks && (!a.captures || tw_record_asks_yes_or_no(r) || tw_record_has_condition(r)));
    const char *text = cJSON_GetStringValue(template);
    /* With no write, it may have been a search, and then what it reports is the point. */
    bool reports = !wrote && tw_record_reports(r, text ? text : "", tw_buf_text(&a.labels));
    const char *judged =
        tw_json_is(r->done, "judged", "route") || (a.acted && tw_record_has_condition(r)) ? "route"
        : r->done && a.judged && (asks || data || reports)                                ? "answer"
                                                                                          : NULL;
    /* Else the script's own words, which hold for today only, would be the answer. */
    bool silences = a.judged && r->script_ended && !tw_str_equal(judged, "answer");
    *members = rc         ? NULL
               : silences ? tw_json("{answer:'Done.', judged:%s, %s:true}", judged, "#silent")
                          : tw_json("{answer:%j, judged:%s}", a.judged ? NULL : template, judged);
    cJSON_Delete(template);
    cJSON_Delete(a.quoted);
    tw_buf_clear(&a.labels);
    return rc || *members ? rc : tw_op_nomem(op);
}

tw_status tw_record_answer(tw_op *op, tw_recorder *r, cJSON **members)
{
    r->script_answers &= !tw_json_is(r->done, "judged", "answer");
    if (!r->script_answers)
        return record_models_answer(op, r, members);
    *members = tw_json("{judged:%s}", tw_json_is(r->done, "judged", "route") ? "route" : NULL);
    return *members ? TW_OK : tw_op_nomem(op);
}
