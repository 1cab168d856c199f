/* Each loaded tool is in every later request, so a search loads the best match and its equals, and
 * another only if the query spells out its name. */
#include "agent/mcp/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { IN_NAME = 3, IN_DESCRIPTION = 1, SHORTEST_PREFIX = 4, WORD_SIZE = 64 };

static const char *const filler[] = {"a",  "an", "and", "at", "by", "for", "from", "in",   "is",
                                     "it", "my", "of",  "on", "or", "the", "to",   "tool", "with"};

typedef struct {
    double score;
    bool spelled_out; /* its name has several words, and the query has them in a row */
} match;

static bool is_word_char(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c) || (c & 0x80);
}

/* Makes "creates", "created" and "creating" one word. */
static void drop_ending(char *word)
{
    static const char *const endings[] = {"ies", "ing", "ed", "es", "e", "s", "y"};
    size_t size = strlen(word);
    for (size_t i = 0; i < TW_COUNT(endings); i++)
        if (size >= strlen(endings[i]) + 3 && tw_str_ends(word, endings[i])) {
            word[size - strlen(endings[i])] = '\0';
            return;
        }
}

static bool is_filler(const char *word)
{
    for (size_t i = 0; i < TW_COUNT(filler); i++)
        if (tw_str_equal(word, filler[i]))
            return true;
    return false;
}

/* Reads the stem of the next word that counts, in snake_case and camelCase too. NULL at the end. */
static const char *next_word(const char *at, char word[WORD_SIZE])
{
    do {
        size_t size = 0;
        while (*at && !is_word_char(*at))
            at++;
        for (bool ends = false; !ends && is_word_char(*at); at++) {
            if (size < WORD_SIZE - 1)
                word[size++] = tw_to_lower(*at);
            ends = *at >= 'a' && *at <= 'z' && at[1] >= 'A' && at[1] <= 'Z';
        }
        word[size] = '\0';
    } while (is_filler(word));
    drop_ending(word);
    return *word ? at : NULL;
}

static bool has_word(const char *text, const char *wanted)
{
    char word[WORD_SIZE];
    bool long_enough = strlen(wanted) >= SHORTEST_PREFIX;
    /* Some scripts have no spaces, and a name may run its words together, as in "github". */
    if (*wanted & 0x80 || strlen(wanted) > SHORTEST_PREFIX)
        return tw_str_find_nocase(text, wanted) != NULL;
    while ((text = next_word(text, word)))
        if (long_enough ? tw_str_starts(word, wanted) : tw_str_equal(word, wanted))
            return true;
    return false;
}

static int points_for(const tw_outside_tool *tool, const char *word)
{
    if (has_word(tool->name, word))
        return IN_NAME;
    return has_word(tw_json_string(tool->definition, "description", ""), word) ||
                   has_word(tool->server, word)
               ? IN_DESCRIPTION
               : 0;
}

/* A word that many tools have, such as "get", says little. */
static void score_word(const tw_outside_tool *tools, size_t count, const char *word, match *matches)
{
    double holders = 0;
    for (size_t i = 0; i < count; i++)
        holders += points_for(&tools[i], word) > 0;
    for (size_t i = 0; holders > 0 && i < count; i++)
        matches[i].score += points_for(&tools[i], word) / sqrt(holders);
}

/* How many words the name has, if text begins with them all; otherwise 0. */
static int words_at_start(const char *text, const char *name)
{
    char wanted[WORD_SIZE], word[WORD_SIZE];
    int words = 0;
    for (; (name = next_word(name, wanted)); words++)
        if (!(text = next_word(text, word)) || !tw_str_equal(word, wanted))
            return 0;
    return words;
}

static bool is_spelled_out(const char *name, const char *query)
{
    char word[WORD_SIZE];
    while (query && words_at_start(query, name) < 2)
        query = next_word(query, word);
    return query != NULL;
}

/* A tool named "search" does not claim every query that has that word. */
static bool is_named(const char *name, const char *query)
{
    static const char separators[] = " \t\n,:\"'`";
    size_t size = strlen(name);
    if (!strpbrk(name, "_-."))
        return tw_str_equal_nocase(name, query);
    for (const char *at = query; *(at += strspn(at, separators)); at += strcspn(at, separators))
        if (strcspn(at, separators) == size && tw_str_starts_nocase(at, name))
            return true;
    return false;
}

static void score_all(const tw_outside_tool *tools, size_t count, const char *query, match *matches)
{
    char word[WORD_SIZE];
    bool any_named = false;
    for (size_t i = 0; i < count; i++)
        if (is_named(tools[i].name, query)) {
            matches[i].score = 1;
            any_named = true;
        }
    if (any_named)
        return;
    for (const char *at = query; (at = next_word(at, word));)
        score_word(tools, count, word, matches);
    for (size_t i = 0; i < count; i++)
        if ((matches[i].spelled_out = is_spelled_out(tools[i].name, query)))
            matches[i].score *= 2;
}

tw_status tw_tools_search(tw_op *op, const tw_outside_tool *tools, size_t count, const char *query,
                          size_t *found, size_t *found_count)
{
    match *matches = calloc(count + 1, sizeof *matches);
    size_t room = *found_count;
    double best = 0;
    *found_count = 0;
    if (!matches)
        return tw_op_nomem(op);
    score_all(tools, count, query, matches);
    for (size_t i = 0; i < count; i++)
        best = fmax(best, matches[i].score);
    for (size_t i = 0; best > 0 && i < count && *found_count < room; i++)
        if (matches[i].score >= best)
            found[(*found_count)++] = i;
    for (size_t i = 0; i < count && *found_count < room; i++)
        if (matches[i].spelled_out && matches[i].score < best)
            found[(*found_count)++] = i;
    free(matches);
    return TW_OK;
}
