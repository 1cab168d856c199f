#include "base/model_traits.h"

#include "base/text/str.h"

enum { DEFAULT_CONTEXT_TOKENS = 128000 };

enum {
    TUNED = 1 << 0,
    LONG_FLASH = 1 << 1,
    TEXT_ONLY = 1 << 2,
    SEES = 1 << 3, /* an exception to a later TEXT_ONLY row */
    COORDINATES = 1 << 4,
    NO_TEMPERATURE = 1 << 5,
    NO_FORCED_TOOL = 1 << 6,
    RESPONSES = 1 << 7,
    THINKING_BUDGET = 1 << 8,
    CACHE_MARKS = 1 << 9,
    NO_WRITTEN_REASONING = 1 << 10,
    SEES_SCHEMA = 1 << 11,
    CLAUDE = 1 << 12
};

/* A name takes the flags of every row that it matches, and the sizes of the first that has them.
 * `words` are alternatives, split by |. Each must start a word of the name, and end one unless it
 * ends in *. A hyphen also stands for a point, an underscore or a colon. 5+ is any digit
 * from 5 up. */
static const struct {
    const char *words;
    unsigned flags;
    int context_tokens;
    int image_width, image_height;
} rows[] = {
    {"browser-use/*", TUNED | COORDINATES},
    {"bu-30b", 0, 65536},
    {"bu-4+|bu-fast|bu-ultrafast|bu-smart", NO_TEMPERATURE, 272000},

    {"opus-4-5|opus-4-6|haiku-4-5|4-5-opus|4-6-opus|4-5-haiku", LONG_FLASH},
    {"opus4-5|haiku4-5", LONG_FLASH},
    {"claude-sonnet-4|claude-opus-4|claude-fable-5", COORDINATES},
    {"claude-sonnet-5+|claude-opus-5+", COORDINATES},
    {"opus-4-7|opus-4-8", NO_TEMPERATURE},
    {"claude-5+|opus-5+|sonnet-5+|haiku-5+|opus5+|sonnet5+|haiku5+|fable|mythos|"
     "opus-latest|sonnet-latest|haiku-latest",
     NO_TEMPERATURE | NO_WRITTEN_REASONING},
    {"opus-5+|sonnet-5+|fable|mythos", NO_FORCED_TOOL},
    {"opus-4-1|opus-4-5|sonnet-4-5|haiku-4-5|claude-3|gemini-2-5", THINKING_BUDGET},
    {"claude-sonnet", 0, 0, 1400, 850},
    {"claude", CLAUDE | CACHE_MARKS | SEES_SCHEMA, 200000},

    {"gemini-3-1-pro|gemini-4|gemini-flash-latest|gemini-pro-latest", LONG_FLASH},
    {"gemini-3-5-flash|gemini-3-6-flash|gemini-3-7-flash|gemini-3-8-flash", LONG_FLASH},
    {"gemini-3-pro|gemini-3-1-pro", COORDINATES},
    {"gemini-3-5-flash-lite|gemini-3-6|gemini-3-7|gemini-3-8", NO_TEMPERATURE},
    {"gemini", SEES_SCHEMA, 1000000},

    {"astra|codex|o1-pro|o3-pro|gpt-5-pro|gpt-5-2-pro|gpt-5-4-pro|gpt-5-5-pro", RESPONSES},
    {"gpt-5-6+|gpt-6+", CACHE_MARKS},
    {"gpt-5+", NO_TEMPERATURE | SEES_SCHEMA, 272000},
    {"gpt-4*", SEES_SCHEMA},
    {"o1|o3|o4", NO_TEMPERATURE | SEES_SCHEMA, 200000},
    {"o1-mini|o3-mini|gpt-oss", TEXT_ONLY},
    {"gpt-4-1", 0, 1000000},
    {"gpt-3-5", TEXT_ONLY, 16000},

    {"vl|vision|qwen2-5vl", SEES},
    {"deepseek*|grok-3|grok-code|qwq|llama-3|llama3", TEXT_ONLY},
    {"qwen2*", TEXT_ONLY, 32768},
    {"smollm*", TEXT_ONLY, 8192},
};

static bool is_word_character(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c);
}

static bool matches_at(const char *name, const char *word)
{
    for (; *word && *word != '|'; word++, name++) {
        if (*word == '*')
            return true;
        if (word[1] == '+') {
            if (*name < *word || *name > '9')
                return false;
            word++;
            continue;
        }
        bool separator = *name == '.' || *name == '_' || *name == ':';
        if (*word != (separator ? '-' : tw_to_lower(*name)))
            return false;
    }
    return !is_word_character(*name);
}

static bool matches(const char *name, const char *words)
{
    for (const char *word = words; *word; word++) {
        if (word != words && word[-1] != '|')
            continue;
        for (const char *at = name; *at; at++)
            if ((at == name || !is_word_character(at[-1])) && matches_at(at, word))
                return true;
    }
    return false;
}

tw_model_traits tw_model_traits_of(const char *model)
{
    tw_model_traits traits = {0};
    unsigned flags = 0;

    for (size_t i = 0; model && i < TW_COUNT(rows); i++) {
        if (!matches(model, rows[i].words))
            continue;
        flags |= rows[i].flags;
        if (!traits.context_tokens)
            traits.context_tokens = rows[i].context_tokens;
        if (!traits.image_width) {
            traits.image_width = rows[i].image_width;
            traits.image_height = rows[i].image_height;
        }
    }
    if (!traits.context_tokens)
        traits.context_tokens = DEFAULT_CONTEXT_TOKENS;
    traits.browser_use_tuned = flags & TUNED;
    traits.long_flash_prompt = flags & LONG_FLASH;
    traits.takes_images = !(flags & TEXT_ONLY) || (flags & SEES);
    traits.clicks_by_coordinates = flags & COORDINATES;
    traits.takes_temperature = !(flags & NO_TEMPERATURE);
    traits.takes_forced_tool = !(flags & NO_FORCED_TOOL);
    traits.needs_responses_api = flags & RESPONSES;
    traits.thinks_by_budget = flags & THINKING_BUDGET;
    traits.takes_cache_marks = flags & CACHE_MARKS;
    traits.refuses_written_reasoning = flags & NO_WRITTEN_REASONING;
    traits.sees_schema = flags & SEES_SCHEMA;
    traits.is_claude = flags & CLAUDE;
    return traits;
}
