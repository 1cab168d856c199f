/* Tells what the user's wording named from what the model chose, which may be wrong tomorrow. */
#include <string.h>

#include "base/text/str.h"
#include "flow/record/internal.h"

enum { SHORTEST_STEM = 4, LONGEST_ENDING = 3 };

typedef struct {
    const char *start;
    size_t size;
} word;

static bool is_word_part(const char *at)
{
    if (((unsigned char)*at & 0xC0) == 0x80 || tw_is_alpha(*at) || tw_is_digit(*at))
        return true;
    return (unsigned char)*at > 0xC2 && (unsigned char)*at != 0xE2; /* those lead signs */
}

/* The next word at or after *at, which it passes. Variables and secrets are no words. */
static bool next_word(const char **at, word *out)
{
    tw_reference reference;
    const char *text = *at;
    while (*text && !(is_word_part(text) && ((unsigned char)*text & 0xC0) != 0x80)) {
        const char *secret = tw_str_starts(text, "<secret>") ? strstr(text, "</secret>") : NULL;
        text = secret                              ? secret + strlen("</secret>")
               : tw_str_starts(text, "$$")         ? text + 2
               : tw_reference_at(text, &reference) ? reference.end
                                                   : text + 1;
    }
    out->start = text;
    while (*text && is_word_part(text))
        text++;
    out->size = (size_t)(text - out->start);
    *at = text;
    return out->size > 0;
}

static size_t common_start(word a, word b)
{
    size_t same = 0;
    while (same < a.size && same < b.size &&
           tw_to_lower(a.start[same]) == tw_to_lower(b.start[same]))
        same++;
    return same;
}

static bool same_word(word a, word b)
{
    return a.size == b.size && common_start(a, b) == a.size;
}

/* "Users" is named by "user", and "ordered" by "order". A number is named only by itself. */
static bool same_stem(word a, word b)
{
    size_t same = common_start(a, b), longer = a.size > b.size ? a.size : b.size;
    return same_word(a, b) ||
           (same >= SHORTEST_STEM - 1 && (same == a.size || same == b.size) &&
            longer - same <= (same < SHORTEST_STEM ? LONGEST_ENDING - 1 : LONGEST_ENDING) &&
            !tw_is_digit(a.start[a.size - 1]) && !tw_is_digit(b.start[b.size - 1]));
}

static bool has_word(const char *text, word wanted, bool (*same)(word, word))
{
    word each;
    while (text && next_word(&text, &each)) {
        if (same(each, wanted))
            return true;
        /* Some scripts put no spaces between words. */
        if ((unsigned char)*wanted.start >= 0xE0 &&
            memmem(each.start, each.size, wanted.start, wanted.size))
            return true;
    }
    return false;
}

bool tw_record_is_named(const tw_recorder *r, const char *text, const char *also)
{
    word each;
    while (next_word(&text, &each))
        if (!has_word(r->wording.data, each, same_stem) && !has_word(also, each, same_word))
            return false;
    return true;
}

bool tw_record_reports(const tw_recorder *r, const char *text, const char *also)
{
    word each;
    while (next_word(&text, &each))
        if (!has_word(r->wording.data, each, same_stem) && !has_word(also, each, same_word) &&
            (tw_is_digit(*each.start) || has_word(r->page_text, each, same_word) ||
             has_word("yes no not none", each, same_word)))
            return true;
    return false;
}

bool tw_record_has_own_number(const tw_recorder *r, const char *text, const char *but)
{
    word each;
    while (next_word(&text, &each))
        if (strcspn(each.start, "0123456789") < each.size &&
            !has_word(r->wording.data, each, same_word) && !has_word(but, each, same_word))
            return true;
    return false;
}

static bool has_any(const char *text, const char *words)
{
    word each;
    while (next_word(&words, &each))
        if (has_word(text, each, same_word))
            return true;
    return false;
}

static bool starts_with_any(const char *text, const char *words)
{
    word first;
    return next_word(&text, &first) && has_word(words, first, same_word);
}

bool tw_record_asks_question(const tw_recorder *r)
{
    const char *wording = tw_buf_text(&r->wording);
    return strstr(wording, "? ") || strstr(wording, "?\n") || strstr(wording, "？") ||
           has_any(wording, "what who when where how tell whether") ||
           (has_any(wording, "which") && !strstr(wording, " of which ")) ||
           starts_with_any(wording, "find list get read show count look search see verify compare "
                                    "report give return summarise summarize");
}

bool tw_record_asks_yes_or_no(const tw_recorder *r)
{
    return starts_with_any(tw_buf_text(&r->wording),
                           "is are am was were do does did has have can will");
}

static int count_conditions(const char *text)
{
    word each;
    int count = 0;
    while (next_word(&text, &each))
        count += has_word("if unless whether otherwise", each, same_word);
    return count;
}

bool tw_record_has_condition(const tw_recorder *r)
{
    return count_conditions(tw_buf_text(&r->wording)) > r->typed_ifs;
}

void tw_record_note_typed(tw_recorder *r, const char *text)
{
    if (!r->task || !count_conditions(text) || !strstr(r->task, text))
        return;
    tw_buf worded = {0};
    tw_parameterise_words(&worded, text, r->given, NULL);
    if (count_conditions(tw_buf_text(&worded)) > r->typed_ifs)
        r->typed_ifs = count_conditions(worded.data);
    tw_buf_clear(&worded);
}

/* ---- Steps ---- */

static bool names_a_choice(const tw_recorder *r, const cJSON *choice)
{
    const cJSON *text;
    word any;
    cJSON_ArrayForEach(text, choice) {
        const char *words = text->valuestring;
        if (next_word(&words, &any) && tw_record_is_named(r, text->valuestring, NULL))
            return true;
    }
    return false;
}

static bool is_judged_target(const tw_recorder *r, const cJSON *target)
{
    const cJSON *choice = tw_json_get(target, "#choice");
    if (tw_has_reference(target) || (!choice && !tw_json_get(target, "nth")))
        return false;
    return !names_a_choice(r, choice);
}

/* What a query may say about a view of the data, whatever that is. */
static const char view_words[] =
    "all any none open closed active asc desc id name title date true false edit list new";

/* The model may know the way to /settings, but an id or a query it has read or worked out. */
bool tw_record_has_own_id(const tw_recorder *r, const char *url)
{
    const char *host = strstr(url, "://"), *path = host ? host + 3 + strcspn(host + 3, "/?") : url;
    word each;
    while (next_word(&path, &each))
        if (((each.start > url && each.start[-1] == '=') ||
             strcspn(each.start, "0123456789") < each.size) &&
            !has_word(r->wording.data, each, same_stem) && !has_word(view_words, each, same_word))
            return true;
    return false;
}

static const char *written(const tw_recorded *ran, tw_param_role role)
{
    const char *name = tw_action_param(ran->action, role);
    const cJSON *head = ran->step->child;
    if (!name || !tw_json_get(ran->params, name))
        return "";
    if (tw_action_form(ran->action) == TW_FORM_TARGET)
        return tw_json_string(ran->step, name, "");
    return cJSON_IsString(head) ? head->valuestring : tw_json_string(head, name, "");
}

/* Of another program's action nothing is known, so each text that it is given counts. */
static bool has_unnamed_text(const tw_recorder *r, const cJSON *value)
{
    const cJSON *member;
    cJSON_ArrayForEach(member, value)
        if (has_unnamed_text(r, member))
            return true;
    return cJSON_IsNumber(value) ||
           (cJSON_IsString(value) && !tw_record_is_named(r, value->valuestring, NULL));
}

tw_status tw_record_mark_judged(tw_op *op, tw_recorder *r, const tw_recorded *ran)
{
    const char *keys = written(ran, TW_ROLE_KEYS), *url = written(ran, TW_ROLE_URL);
    if (!r->wording.size || ran->action->traits.reach == TW_REACH_LOOKS)
        return TW_OK;
    tw_reach reach = ran->action->traits.reach;
    bool judged = ((reach == TW_REACH_UNSTATED || reach == TW_REACH_OUTSIDE) &&
                   has_unnamed_text(r, ran->step->child)) ||
                  is_judged_target(r, ran->step->child) ||
                  is_judged_target(r, tw_json_get(ran->step, "to")) ||
                  !tw_record_is_named(r, written(ran, TW_ROLE_TYPED), NULL) ||
                  !tw_record_is_named(r, written(ran, TW_ROLE_OPTION), NULL) ||
                  (*keys && !tw_names_keys(keys) && !tw_record_is_named(r, keys, NULL)) ||
                  tw_record_has_own_id(r, url);
    return judged ? tw_json_set(op, ran->step, "judged", tw_json("true")) : TW_OK;
}
