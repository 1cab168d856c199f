#include "agent/watch/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/internal.h"
#include "agent/section.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum { MAX_REMARK_CHARACTERS = 300 };

/* The second is what HEARTBEAT.md files written for other harnesses ask for. */
static const char *const all_clear[] = {"NOTHING_TO_REPORT", "HEARTBEAT_OK"};
static const char *const reservations[] = {"but",      "however",   "except", "though",
                                           "although", "otherwise", "else",   "apart"};
static const char decoration[] = " \t*_`\"'()[]";
static const char sentence_ends[] = ".!?\n";

tw_status tw_watch_begin_round(tw_op *op, tw_agent *agent, const char *subject)
{
    tw_prompt_section section = {.slot = TW_SLOT_CALLER, .name = "watch", .source = "watch"};
    const char *url = tw_config_text(tw_harness_config(agent), "url");
    char *both = tw_format("%s\n%s", subject, url ? url : "");
    if (!both)
        return tw_op_nomem(op);
    snprintf(agent->watch, sizeof agent->watch, "%016llx",
             (unsigned long long)tw_hash(both, strlen(both)));
    free(both);
    tw_agent_set_background(agent);
    return tw_harness_set_section(op, agent, section, tw_json("{}"));
}

const char *tw_watch_id(const tw_agent *agent)
{
    return *agent->watch ? agent->watch : NULL;
}

static bool has_words(const char *from, const char *to)
{
    for (; from < to; from++)
        if (!strchr(decoration, *from) && !strchr(sentence_ends, *from))
            return true;
    return false;
}

static bool has_reservation(const char *text)
{
    for (size_t i = 0; i < TW_COUNT(reservations); i++)
        for (const char *at = text; (at = tw_str_find_nocase(at, reservations[i])); at++)
            if ((at == text || !tw_is_alpha(at[-1])) && !tw_is_alpha(at[strlen(reservations[i])]))
                return true;
    return false;
}

/* "Checked. X" and "No changes: X" are about the whole round; "Tea: 3. Milk: X" is about a part. */
static bool concludes(const char *text, const char *verdict)
{
    static const char *const marks[] = {":", ",", ";", " -", "–", "—"};
    while (verdict > text && strchr(decoration, verdict[-1]))
        verdict--;
    if (verdict == text || strchr(sentence_ends, verdict[-1]) ||
        (verdict - text > 3 && tw_str_starts(verdict - 3, "。")))
        return true;
    const char *first_break = text + strcspn(text, ".!?\n:,;");
    for (size_t i = 0; i < TW_COUNT(marks); i++) {
        size_t size = strlen(marks[i]);
        if ((size_t)(verdict - text) >= size && tw_str_starts(verdict - size, marks[i]))
            return first_break >= verdict - size;
    }
    return false;
}

static bool ends_sentence(const char *rest)
{
    rest += strspn(rest, decoration);
    return strchr(sentence_ends, *rest) != NULL;
}

/* Models add a remark before or after the verdict. In doubt it is news, since a needless report
 * costs less than a lost one. */
bool tw_watch_is_quiet(const char *answer)
{
    const char *end = answer + strlen(answer);
    if (tw_utf8_length(answer) > MAX_REMARK_CHARACTERS || has_reservation(answer))
        return false;
    for (size_t i = 0; i < TW_COUNT(all_clear); i++) {
        const char *verdict = tw_str_find_nocase(answer, all_clear[i]);
        if (!verdict)
            continue;
        const char *rest = verdict + strlen(all_clear[i]);
        return has_words(answer, verdict) ? !has_words(rest, end) && concludes(answer, verdict)
                                          : ends_sentence(rest);
    }
    return !has_words(answer, end);
}
