#include "flow/record/code.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { DEEPEST_TEMPLATE = 20 };

typedef struct {
    tw_recorder *r;
    const char *source;
    const cJSON *elements;
    cJSON *replaced;
    tw_code *out;
    tw_buf *text;
    int depth;              /* of brackets */
    uint64_t lists;         /* a bit for each open bracket that is square, the last one lowest */
    int in_done, in_expect; /* the depth of such a call's arguments, or 0 */
    int templates;          /* that are open */
    bool takes_variables_apart; /* as `const {name} = vars` does */
} rewriting;

static bool is_name_part(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c) || c == '_' || c == '$' || (c & 0x80);
}

static const char *after_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* The end of the code so far, without its spaces. */
static const char *written_end(const rewriting *w)
{
    const char *code = tw_buf_text(w->text), *end = code + w->text->size;
    while (end > code && tw_is_space(end[-1]))
        end--;
    return end;
}

static bool follows(const rewriting *w, const char *text)
{
    const char *end = written_end(w);
    size_t size = strlen(text);
    return (size_t)(end - tw_buf_text(w->text)) >= size && !memcmp(end - size, text, size);
}

static bool follows_one_of(const rewriting *w, const char *signs)
{
    const char *end = written_end(w);
    return end > tw_buf_text(w->text) && strchr(signs, end[-1]);
}

static bool is_key(const rewriting *w, const char *after)
{
    return follows_one_of(w, "{,") && *after_spaces(after) == ':';
}

static bool is_compared(const rewriting *w)
{
    return (follows_one_of(w, "<>") && !follows(w, "=>")) || follows(w, "<=") || follows(w, ">=") ||
           follows(w, "==") || follows(w, "!=");
}

static cJSON *variables_here(const rewriting *w)
{
    int depth = w->depth - follows(w, "${vars.");
    return w->in_done && depth == w->in_done ? w->out->quoted : w->out->vars;
}

static void note_variable(rewriting *w, const char *name)
{
    if (!tw_json_get(variables_here(w), name) && !cJSON_AddTrueToObject(variables_here(w), name))
        w->text->failed = true;
}

/* Notes a piece of a string or a pattern, or a number, that stays as the model wrote it. */
static void note_constant(rewriting *w, const char *text, bool is_string)
{
    bool ok = !is_string || cJSON_AddItemToArray(w->out->strings, tw_json("%s", text));
    if (w->in_expect)
        ok &= cJSON_AddItemToArray(w->out->expected, tw_json("%s", text));
    w->out->answers_number |= w->in_done && tw_record_has_own_number(w->r, text, NULL);
    w->text->failed |= !ok;
}

/* ---- Strings ---- */

static void add_piece(rewriting *w, tw_buf *pieces, tw_buf *piece, char quote)
{
    if (!piece->size)
        return;
    note_constant(w, piece->data, true);
    if (quote == '`')
        tw_buf_puts(pieces, piece->data);
    else
        tw_buf_printf(pieces, "%s%c%s%c", pieces->size ? " + " : "", quote, piece->data, quote);
    tw_buf_truncate(piece, 0);
}

/* Appends a string whose inside is text, or a part of a template, around each variable in it. */
static void add_string(rewriting *w, const char *text, size_t size, char quote)
{
    tw_buf plain = {0}, marked = {0}, piece = {0}, pieces = {0};
    tw_reference reference;
    bool joins = false;
    tw_buf_add(&plain, text, size);
    tw_record_parameterise(w->r, tw_buf_text(&plain), variables_here(w), &marked);
    for (const char *at = tw_buf_text(&marked); *at;) {
        if (!tw_reference_at(at, &reference)) {
            tw_buf_putc(&piece, *at);
            at += tw_str_starts(at, "$$") ? 2 : 1;
            continue;
        }
        add_piece(w, &pieces, &piece, quote);
        joins |= quote != '`' && (pieces.size || *reference.end);
        if (quote == '`')
            tw_buf_printf(&pieces, "${vars.%.*s}", (int)reference.size, reference.name);
        else
            tw_buf_printf(&pieces, "%svars.%.*s", pieces.size ? " + " : "", (int)reference.size,
                          reference.name);
        at = reference.end;
    }
    add_piece(w, &pieces, &piece, quote);
    if (!size && quote != '`')
        tw_buf_printf(&pieces, "%c%c", quote, quote);
    if (quote != '`' && w->text->size && is_name_part(w->text->data[w->text->size - 1]))
        tw_buf_putc(w->text, ' '); /* as in return'Ann' */
    tw_buf_printf(w->text, joins ? "(%s)" : "%s", tw_buf_text(&pieces));
    tw_buf *texts[] = {&plain, &marked, &piece, &pieces};
    for (size_t i = 0; i < TW_COUNT(texts); i++) {
        w->text->failed |= texts[i]->failed;
        tw_buf_clear(texts[i]);
    }
}

/* The first of `signs` that is not escaped, or the end. */
static const char *find_unescaped(const char *at, const char *signs)
{
    while (*at && !strchr(signs, *at))
        at += *at == '\\' && at[1] ? 2 : 1;
    return at;
}

/* Code that reads a variable may tell its values apart, as in `vars.size == 'L'` or in a list of
 * all sizes. Such a string must stay. Only in the first form is it sure not to be a slip. */
static bool is_one_case(rewriting *w, const char *text, size_t size)
{
    char *value = strndup(text, size);
    const cJSON *variable = value ? tw_record_variable_valued(w->r, value) : NULL;
    char *read = variable ? tw_format("vars.%s", variable->string) : NULL;
    bool stays =
        read && strstr(w->source, read) && (is_compared(w) || follows(w, "case") || (w->lists & 1));
    const char *code = tw_buf_text(w->text), *end = written_end(w);
    while (end > code && strchr("=! ", end[-1]))
        end--;
    w->out->has_value |= stays && ((size_t)(end - code) < strlen(read) ||
                                   memcmp(end - strlen(read), read, strlen(read)) != 0);
    w->text->failed |= !value || (variable && !read);
    free(read);
    free(value);
    return stays;
}

static const char *add_quoted(rewriting *w, const char *at)
{
    const char *end = find_unescaped(at + 1, (char[]){*at, 0}), *after = end + (*end != '\0');
    if (is_key(w, after) || is_one_case(w, at + 1, (size_t)(end - at - 1)))
        tw_buf_add(w->text, at, (size_t)(after - at));
    else
        add_string(w, at + 1, (size_t)(end - at - 1), *at);
    return after;
}

static const char *add_code(rewriting *w, const char *at, bool until_brace);

static const char *add_template(rewriting *w, const char *at)
{
    tw_buf_putc(w->text, *at++);
    w->templates++;
    while (*at) {
        const char *end = find_unescaped(at, "`$");
        while (*end == '$' && (end[1] != '{' || w->templates > DEEPEST_TEMPLATE))
            end = find_unescaped(end + 1, "`$");
        add_string(w, at, (size_t)(end - at), '`');
        if (*(at = end) != '$')
            break;
        tw_buf_puts(w->text, "${");
        at = add_code(w, at + 2, true);
    }
    w->templates--;
    tw_buf_putc(w->text, '`');
    return at + (*at != '\0');
}

/* Where a value may begin, a slash opens a pattern; after one, it divides. */
static bool opens_pattern(const rewriting *w)
{
    return !w->text->size || follows_one_of(w, "(,=:[!&|?{;>") || follows(w, "return");
}

static const char *add_pattern(rewriting *w, const char *at)
{
    const char *end = find_unescaped(at + 1, "/[\n");
    while (*end == '[')
        end = find_unescaped(find_unescaped(end, "]\n"), "/[\n");
    tw_buf words = {0}, marked = {0};
    cJSON *found = tw_json("{}");
    for (const char *each = at + 1; each < end; each++)
        if (*each != '\\')
            tw_buf_putc(&words, *each);
        else if (++each < end) /* a class, as in \d, is no word */
            tw_buf_add(&words, tw_is_alpha(*each) ? " " : each, 1);
    tw_parameterise(&marked, tw_buf_text(&words), false, w->r->given, found);
    w->out->has_value |= cJSON_GetArraySize(found) > 0;
    if (!w->in_done)
        note_constant(w, tw_buf_text(&words), true);
    w->text->failed |= !found || words.failed || marked.failed;
    cJSON_Delete(found);
    tw_buf_clear(&words);
    tw_buf_clear(&marked);
    end += *end == '/';
    tw_buf_add(w->text, at, (size_t)(end - at));
    return end;
}

/* ---- Numbers ---- */

static void add_target(rewriting *w, const cJSON *value)
{
    const cJSON *member;
    tw_buf text = {0};
    if (cJSON_IsString(value)) {
        tw_json_write_string(&text, value->valuestring);
        if (!text.failed)
            add_string(w, text.data + 1, text.size - 2, '"');
        w->text->failed |= text.failed;
        tw_buf_clear(&text);
    } else if (!value->child) {
        tw_json_write(w->text, value);
    } else {
        const char *joint = cJSON_IsArray(value) ? "[" : "{";
        cJSON_ArrayForEach(member, value)
            if (!member->string || member->string[0] != '#') {
                tw_buf_printf(w->text, "%s%s%s", joint, member->string ? member->string : "",
                              member->string ? ": " : "");
                add_target(w, member);
                joint = ", ";
            }
        tw_buf_putc(w->text, cJSON_IsArray(value) ? ']' : '}');
    }
}

/* Whether the code so far ends with the opening of a call that takes an element first. */
static bool opens_element_call(const rewriting *w)
{
    static const char *const reads[] = {"text", "exists", "rows", "page"};
    const char *code = tw_buf_text(w->text), *end = written_end(w), *start;
    if (follows(w, "element:"))
        return true;
    if (end == code || *--end != '(')
        return false;
    for (start = end; start > code && (is_name_part(start[-1]) || start[-1] == '.');)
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
    size_t size = strspn(at, "0123456789.");
    char *digits = strndup(at, size);
    if (!digits) {
        w->text->failed = true;
        return at + size;
    }
    const cJSON *locator = tw_json_get(w->elements, digits);
    const cJSON *variable = tw_record_variable_valued(w->r, digits);
    if (cJSON_IsObject(locator) && strchr(",)}", *after_spaces(at + size)) &&
        opens_element_call(w)) {
        add_target(w, locator);
        w->text->failed |= !cJSON_AddTrueToObject(w->replaced, digits);
    } else if (variable && size > 1 && is_compared(w) && !is_name_part(at[size])) {
        tw_buf_printf(w->text, "Number(vars.%s)", variable->string);
        note_variable(w, variable->string);
    } else {
        w->out->has_value |= variable && size > 1;
        if (size > 2 && !cJSON_AddItemToArray(w->out->strings, tw_json("%s", digits)))
            w->text->failed = true;
        /* In an answer, only a number that stands for itself: done(12) or done({count: 12}). */
        if (w->in_done ? w->depth == w->in_done || follows(w, ":") : follows(w, "count:"))
            note_constant(w, digits, false);
        tw_buf_add(w->text, at, size);
    }
    free(digits);
    return at + size;
}

/* ---- Names ---- */

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* An answer that is worked out from a variable does more than repeat it. */
static void note_read_variable(rewriting *w, const char *name, const char *after)
{
    const char *code = tw_buf_text(w->text), *start = written_end(w);
    if (follows(w, "vars."))
        start -= strlen("vars.");
    while (start > code && strchr("+ ", start[-1]))
        start--;
    int in_done = w->in_done;
    if ((start > code && strchr("<>=*/%", start[-1])) ||
        (*after && strchr("<>=!*/%?", *after_spaces(after))))
        w->in_done = 0;
    w->out->computes_answer |= in_done != w->in_done;
    note_variable(w, name);
    w->in_done = in_done;
}

static void note_name(rewriting *w, const char *name, const char *after)
{
    static const char *const inert[] = {"vars", "String", "Number", "JSON", "true", "false", NULL};
    static const char *const branching[] = {"if", "switch", "while", NULL};
    bool is_member = follows(w, ".") && !follows(w, "..."), is_call = *after_spaces(after) == '(';
    if ((follows(w, "vars.") || w->takes_variables_apart) && tw_json_get(w->r->given, name))
        note_read_variable(w, name, after);
    if (is_member || is_key(w, after))
        return;
    w->out->uses_state |= !strcmp(name, "state");
    w->out->asserts |= !strcmp(name, "expect") || !strcmp(name, "throw");
    w->out->branches |= is_one_of(name, branching);
    w->out->saves |= !strcmp(name, "save");
    w->out->computes_answer |= w->in_done && !is_one_of(name, inert);
    if (is_call && !strcmp(name, "expect"))
        w->in_expect = w->depth + 1;
    if (is_call && !strcmp(name, "done")) {
        w->in_done = w->depth + 1;
        w->out->answers++;
    }
}

static const char *add_name(rewriting *w, const char *at)
{
    const char *end = at;
    while (is_name_part(*end))
        end++;
    char *name = strndup(at, (size_t)(end - at));
    if (name)
        note_name(w, name, end);
    w->text->failed |= !name;
    tw_buf_add(w->text, at, (size_t)(end - at));
    free(name);
    return end;
}

/* ---- The whole ---- */

static const char *comment_end(const char *at)
{
    const char *end = tw_str_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
    return end ? end + 2 : tw_str_starts(at, "//") ? at + strcspn(at, "\n") : NULL;
}

static void add_sign(rewriting *w, char sign)
{
    w->out->branches |= strchr("?&|", sign) != NULL;
    if (strchr("([{", sign)) {
        w->depth++;
        w->lists = w->lists << 1 | (sign == '[');
    } else if (strchr(")]}", sign)) {
        w->in_done = w->in_done == w->depth ? 0 : w->in_done;
        w->in_expect = w->in_expect == w->depth ? 0 : w->in_expect;
        w->depth--;
        w->lists >>= 1;
    }
    tw_buf_putc(w->text, sign);
}

/* To the end, or through the brace that closes a template's ${. */
static const char *add_code(rewriting *w, const char *at, bool until_brace)
{
    int outer = w->depth;
    w->depth += until_brace;
    w->lists <<= until_brace;
    for (const char *end; *at && (!until_brace || w->depth > outer);) {
        if ((end = comment_end(at))) {
            tw_buf_add(w->text, at, (size_t)(end - at));
            at = end;
        } else if (*at == '\'' || *at == '"') {
            at = add_quoted(w, at);
        } else if (*at == '`') {
            at = add_template(w, at);
        } else if (*at == '/' && opens_pattern(w)) {
            at = add_pattern(w, at);
        } else if (tw_is_digit(*at)) {
            at = add_number(w, at);
        } else if (is_name_part(*at)) {
            at = add_name(w, at);
        } else {
            add_sign(w, *at++);
        }
    }
    return at;
}

static bool has_bare_vars(const char *source)
{
    for (const char *at = source; (at = strstr(at, "vars")); at++)
        if ((at == source || !is_name_part(at[-1])) && !is_name_part(at[4]) && at[4] != '.')
            return true;
    return false;
}

tw_status tw_code_rewrite(tw_op *op, tw_recorder *r, const char *source, const cJSON *elements,
                          tw_code *out)
{
    const cJSON *each;
    *out = (tw_code){.vars = tw_json("{}"),
                     .quoted = tw_json("{}"),
                     .strings = tw_json("[]"),
                     .expected = tw_json("[]")};
    rewriting w = {r,
                   source,
                   elements,
                   tw_json("{}"),
                   out,
                   &out->text,
                   .takes_variables_apart = has_bare_vars(source)};
    out->text.failed = !w.replaced || !out->vars || !out->quoted || !out->strings || !out->expected;
    if (!out->text.failed)
        add_code(&w, source, false);
    /* As in vars['name']. One that the code may reach with no name keeps today's value. */
    cJSON_ArrayForEach(each, r->given)
        if (w.takes_variables_apart && tw_json_contains(out->strings, each->string))
            note_variable(&w, each->string);
        else if (w.takes_variables_apart && r->task && strstr(r->task, each->valuestring))
            out->text.failed |= !cJSON_AddTrueToObject(out->quoted, each->string);
    cJSON_ArrayForEach(each, elements)
        out->has_index |= !tw_json_get(w.replaced, each->string);
    cJSON_Delete(w.replaced);
    return tw_buf_check(op, &out->text);
}

bool tw_code_spells_out(const tw_code *code, const char *text)
{
    const cJSON *string;
    cJSON_ArrayForEach(string, code->strings)
        if (*text && (strlen(text) > 2 ? strstr(string->valuestring, text) != NULL
                                       : !strcmp(string->valuestring, text)))
            return true;
    return false;
}

void tw_code_clear(tw_code *code)
{
    tw_buf_clear(&code->text);
    cJSON_Delete(code->vars);
    cJSON_Delete(code->quoted);
    cJSON_Delete(code->strings);
    cJSON_Delete(code->expected);
}
