#include "batch/xlsx/format_section.h"

#include <string.h>

#include "base/text/str.h"

static void add(tw_format_section *section, tw_token_kind kind, const char *text, size_t size)
{
    if (section->count < (int)TW_COUNT(section->tokens))
        section->tokens[section->count++] = (tw_format_token){kind, text, (int)size};
}

static size_t character_size(const char *text)
{
    size_t size = *text != '\0';
    while (size && (text[size] & 0xC0) == 0x80)
        size++;
    return size;
}

static size_t run_size(const char *text)
{
    size_t size = 1;
    while (tw_to_lower(text[size]) == tw_to_lower(*text))
        size++;
    return size;
}

/* A currency and its region, a condition, elapsed time, or something that changes no text. */
static void add_bracket(tw_format_section *section, const char *text, size_t size)
{
    if (*text == '$')
        add(section, TW_TOKEN_LITERAL, text + 1, strcspn(text + 1, "-]"));
    else if (size && strchr("<>=", *text))
        section->condition = text;
    else if (size && strchr("hms", tw_to_lower(*text)) && run_size(text) == size)
        add(section, TW_TOKEN_ELAPSED, text, size);
}

static tw_token_kind kind_at(const char *at, size_t *size)
{
    static const struct {
        const char *text;
        tw_token_kind kind;
    } words[] = {
        {"General", TW_TOKEN_GENERAL}, {"AM/PM", TW_TOKEN_HALF_DAY}, {"A/P", TW_TOKEN_HALF_DAY},
        {"E+", TW_TOKEN_EXPONENT},     {"E-", TW_TOKEN_EXPONENT},    {"0", TW_TOKEN_DIGIT},
        {"#", TW_TOKEN_DIGIT},         {"?", TW_TOKEN_DIGIT},        {".", TW_TOKEN_POINT},
        {",", TW_TOKEN_COMMA},         {"%", TW_TOKEN_PERCENT},      {"/", TW_TOKEN_SLASH},
        {"@", TW_TOKEN_TEXT}};
    for (size_t i = 0; i < TW_COUNT(words); i++)
        if (tw_str_starts_nocase(at, words[i].text)) {
            *size = strlen(words[i].text);
            return words[i].kind;
        }
    bool is_date = strchr("ymdhs", tw_to_lower(*at)) != NULL;
    *size = is_date ? run_size(at) : character_size(at);
    return is_date ? TW_TOKEN_DATE : TW_TOKEN_LITERAL;
}

const char *tw_format_section_read(const char *format, tw_format_section *out)
{
    const char *at = format;
    out->count = 0;
    out->condition = NULL;
    for (size_t size; *at && *at != ';'; at += size) {
        if (*at == '"' || *at == '[') {
            size = strcspn(at + 1, *at == '"' ? "\"" : "]");
            if (*at == '"')
                add(out, TW_TOKEN_LITERAL, at + 1, size);
            else
                add_bracket(out, at + 1, size);
            size += at[1 + size] ? 2 : 1;
        } else if (strchr("\\_*", *at)) {
            size = 1 + character_size(at + 1);
            if (*at == '\\')
                add(out, TW_TOKEN_LITERAL, at + 1, size - 1);
        } else {
            tw_token_kind kind = kind_at(at, &size);
            add(out, kind, at, size);
        }
    }
    return *at ? at + 1 : NULL;
}

int tw_format_section_find(const tw_format_section *section, tw_token_kind kind, int from)
{
    while (from < section->count && section->tokens[from].kind != kind)
        from++;
    return from < section->count ? from : section->count;
}
