/* Finds the one answer in a model's text. When in doubt it finds none: a wrong guess would run. */
#include "llm/unwrap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/text/utf8.h"
#include "llm/llm.h"
#include "llm/loose_json.h"

enum { MAX_WRAPPERS = 3, MAX_KEYS_COMPARED = 64, QUOTED_BYTES = 40 };

/* An object that is quoted in passing loses to one that looks more like an answer. */
typedef enum { RANK_NONE, RANK_EMPTY, RANK_OBJECT, RANK_ACTIONS } rank;

typedef struct {
    cJSON *best;
    rank rank;
    const char *best_end;
    bool ambiguous;
    bool thinking; /* inside a think tag that is never closed */
    rank broken;   /* of the JSON that could not be read, with the reason in `problem` */
    char problem[200];
} search;

/* The size of the think tag that text starts with, or 0. opener is "<" or "</". */
static size_t think_tag(const char *text, const char *opener)
{
    static const char *const names[] = {"think>", "thinking>", "thought>", "reasoning>",
                                        "seed:think>"};

    if (!tw_str_starts(text, opener))
        return 0;
    for (size_t i = 0; i < TW_COUNT(names); i++)
        if (tw_str_starts_nocase(text + strlen(opener), names[i]))
            return strlen(opener) + strlen(names[i]);
    return 0;
}

static const char *find_think_end(const char *text)
{
    for (; (text = strchr(text, '<')); text++)
        if (think_tag(text, "</"))
            return text;
    return NULL;
}

static const char *skip_space(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

const char *tw_skip_thinking(const char *text)
{
    const char *end = think_tag(skip_space(text), "<") ? find_think_end(text) : NULL;

    return end ? skip_space(end + think_tag(end, "</")) : text;
}

/* *value is NULL if the text is not a whole value. */
static tw_status read_json(tw_op *op, const char *text, tw_loose_result *read, cJSON **value)
{
    tw_buf json = {0};
    tw_status rc;

    *value = NULL;
    *read = tw_loose_json_read(text, &json);
    if (!(rc = tw_buf_check(op, &json)) && !read->expected)
        rc = tw_json_parse(op, json.data, json.size, value);
    tw_buf_clear(&json);
    if (rc && rc != TW_ENOMEM)
        read->expected = "well-formed numbers before this";
    return rc == TW_ENOMEM ? rc : TW_OK;
}

tw_status tw_llm_unquote(tw_op *op, const char *text, cJSON **out)
{
    tw_loose_result read;
    tw_status rc = read_json(op, text, &read, out);

    if (*skip_space(read.end)) {
        cJSON_Delete(*out);
        *out = NULL;
    }
    return rc;
}

static tw_status answers_differ(tw_op *op, const cJSON *a, const cJSON *b, bool *differ)
{
    char *first = tw_json_print(a), *second = tw_json_print(b);
    tw_status rc = first && second ? TW_OK : tw_op_nomem(op);

    *differ = !tw_str_equal(first, second);
    free(first);
    free(second);
    return rc;
}

static bool has_actions(const cJSON *object)
{
    const cJSON *action = tw_json_get(object, "action");

    return action &&
           (action->child || (cJSON_IsString(action) && strchr(action->valuestring, '{') != NULL));
}

/* The one member of a wrapper such as {"AgentOutput": ...} or {"name": ..., "arguments": ...}. */
static const cJSON *wrapped_member(const cJSON *object)
{
    const cJSON *member, *found = NULL;

    if (!cJSON_IsObject(object) || tw_json_get(object, "action"))
        return NULL;
    cJSON_ArrayForEach(member, object) {
        const char *key = member->string;
        if (cJSON_IsString(member) &&
            (!strcmp(key, "name") || !strcmp(key, "type") || !strcmp(key, "id")))
            continue;
        if (found)
            return NULL;
        found = member;
    }
    return found;
}

/* *out gets a copy of the object with actions that lies inside value's wrappers, or NULL. */
static tw_status strip_wrappers(tw_op *op, const cJSON *value, int depth, cJSON **out)
{
    const cJSON *member = depth < MAX_WRAPPERS ? wrapped_member(value) : NULL;
    cJSON *decoded = NULL;
    tw_status rc = TW_OK;

    *out = NULL;
    if (cJSON_IsString(member)) {
        rc = tw_llm_unquote(op, member->valuestring, &decoded);
        member = decoded;
    }
    if (!rc && has_actions(member))
        rc = (*out = tw_json("%j", member)) ? TW_OK : tw_op_nomem(op);
    else if (!rc && member)
        rc = strip_wrappers(op, member, depth + 1, out);
    cJSON_Delete(decoded);
    return rc;
}

/* Takes object over. */
static tw_status consider_candidate(tw_op *op, search *s, cJSON *object, const char *end)
{
    cJSON *inner;
    bool differ = false;
    tw_status rc = strip_wrappers(op, object, 0, &inner);

    if (inner) {
        cJSON_Delete(object);
        object = inner;
    }
    rank found = has_actions(object) ? RANK_ACTIONS : object->child ? RANK_OBJECT : RANK_EMPTY;
    if (!rc && found == s->rank && !s->thinking && !s->ambiguous)
        rc = answers_differ(op, object, s->best, &differ);
    if (rc || found < s->rank) {
        cJSON_Delete(object);
        return rc;
    }
    s->ambiguous = found == s->rank && (s->ambiguous || differ);
    if (found == RANK_ACTIONS || found > s->broken)
        s->broken = RANK_NONE; /* that was a sketch of what has now come */
    cJSON_Delete(s->best);
    s->best = object;
    s->rank = found;
    s->best_end = end;
    return TW_OK;
}

/* Where broken JSON seems to end, so that no object inside it passes for the answer. */
static const char *skip_broken(tw_loose_result read, bool *closed)
{
    const char *at = read.end;

    for (; *at && read.depth > 0 && !think_tag(at, "</"); at++)
        read.depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    *closed = read.depth <= 0;
    return at;
}

/* Returns where the search goes on. */
static const char *note_broken(search *s, const char *start, tw_loose_result read)
{
    char first = *skip_space(start + 1);
    bool closed;

    if (first != '"' && first != '\'' && read.depth <= 1 && (*read.end || !strchr(start, ':')))
        return read.end; /* a brace in the prose */
    const char *end = skip_broken(read, &closed);
    rank found = !closed || memmem(start, (size_t)(end - start), "action", strlen("action"))
                     ? RANK_ACTIONS
                     : RANK_OBJECT;
    if (found < s->broken)
        return end;
    s->broken = found;
    if (!*skip_space(read.end))
        snprintf(s->problem, sizeof s->problem, "the JSON is cut off: expected %s", read.expected);
    else
        snprintf(s->problem, sizeof s->problem, "the JSON is not valid: expected %s at `%.*s`",
                 read.expected, (int)tw_utf8_fit(read.end, QUOTED_BYTES), read.end);
    return end;
}

static tw_status scan(tw_op *op, search *s, const char *at)
{
    tw_status rc = TW_OK;

    while (!rc && (at = strpbrk(at, "{<"))) {
        if (*at == '{') {
            tw_loose_result read;
            cJSON *object;
            if (!(rc = read_json(op, at, &read, &object)) && object)
                rc = consider_candidate(op, s, object, read.end);
            at = object || rc ? read.end : note_broken(s, at, read);
        } else if (think_tag(at, "</")) { /* all before it was thought, with or without a start */
            cJSON_Delete(s->best);
            *s = (search){0};
            at++;
        } else if (!s->thinking && think_tag(at, "<")) {
            const char *end = find_think_end(at);
            s->thinking = !end;
            if (s->rank == RANK_ACTIONS) /* an afterthought, which leaves the answer standing */
                s->thinking = false;
            at = !end ? (s->thinking ? at + 1 : "") : end + 1;
        } else {
            at++;
        }
    }
    return rc;
}

/* A key that is given twice leaves it open which value is meant. */
static tw_status check_keys(tw_op *op, const cJSON *value)
{
    const cJSON *member;
    tw_status rc = TW_OK;

    cJSON_ArrayForEach(member, value) {
        const cJSON *other = cJSON_IsObject(value) ? value->child : member;
        bool differ = false;

        for (int i = 0; other != member && i < MAX_KEYS_COMPARED; i++, other = other->next)
            if (!strcmp(other->string, member->string)) {
                rc = answers_differ(op, other, member, &differ);
                break;
            }
        if (!rc && differ)
            rc = tw_op_fail(op, TW_EFAILED, "one object has the key \"%.60s\" twice",
                            member->string);
        if (rc || (rc = check_keys(op, member)))
            return rc;
    }
    return TW_OK;
}

static tw_status check_one_answer(tw_op *op, const search *s)
{
    if (s->broken && s->broken >= s->rank)
        return tw_op_fail(op, TW_EFAILED, "%s", s->problem);
    if (s->thinking && (!s->best || s->best_end[strspn(s->best_end, " \t\r\n`")]))
        return tw_op_fail(op, TW_EFAILED,
                          "the reply ends inside its thinking, with no JSON object");
    if (!s->best)
        return tw_op_fail(op, TW_EFAILED, "the reply holds no JSON object");
    if (s->ambiguous)
        return tw_op_fail(op, TW_EFAILED, "the reply holds several JSON objects; send exactly one");
    return check_keys(op, s->best);
}

tw_status tw_llm_unwrap(tw_op *op, const char *text, cJSON **out)
{
    search s = {0};
    cJSON *quoted = NULL;
    tw_status rc = TW_OK;

    *out = NULL;
    /* Perhaps the whole answer was encoded twice. */
    if (*skip_space(text) == '"' && !(rc = tw_llm_unquote(op, text, &quoted)) && quoted)
        text = quoted->valuestring;
    if (!rc && !(rc = scan(op, &s, text)) && !(rc = check_one_answer(op, &s)))
        *out = s.best;
    else
        cJSON_Delete(s.best);
    cJSON_Delete(quoted);
    return rc;
}
