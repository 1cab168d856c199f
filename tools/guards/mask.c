#include "tools/guards/mask.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/charset.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum {
    SHORT_VALUE = 4, /* a shorter one is masked only where it stands as a word */
    LONG_VALUE = 8,  /* from here on, also in another letter case, in groups and in base64 */
    MAX_READINGS = 16
};

struct tw_mask_rule {
    tw_mask_rule *next;
    size_t size;
    bool has_ascii;
    const char *replacement; /* NULL keeps the text: it is a replacement already */
    char value[];
};

/* The places where the text read so far may end. There can be several, since "%25" is both a
 * percent sign and the start of three plain characters. */
typedef struct {
    const char *ends[MAX_READINGS];
    size_t count;
} readings;

static void note(readings *set, const char *end)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->ends[i] == end)
            return;
    if (end && set->count < MAX_READINGS)
        set->ends[set->count++] = end;
}

/* Reads exactly `digits` digits, or with 0 up to eight. NULL if they are not there. */
static const char *read_number(const char *at, uint32_t base, int digits, uint32_t *out)
{
    int count = 0;
    for (*out = 0; count < (digits ? digits : 8); count++) {
        char c = tw_to_lower(at[count]);
        uint32_t digit = (uint32_t)(tw_is_digit(c) ? c - '0' : tw_is_alpha(c) ? c - 'a' + 10 : 99);
        if (digit >= base)
            break;
        *out = *out * base + digit;
    }
    return count && (!digits || count == digits) ? at + count : NULL;
}

/* The bytes, each as %XX, in a URL that was itself encoded `layers` more times. */
static const char *read_percent(const char *at, const char *bytes, size_t size, int layers)
{
    for (size_t i = 0; i < size; i++) {
        uint32_t byte;
        if (*at++ != '%')
            return NULL;
        for (int layer = 0; layer < layers; layer++, at += 2)
            if (at[0] != '2' || at[1] != '5')
                return NULL;
        if (!(at = read_number(at, 16, 2, &byte)) || byte != (unsigned char)bytes[i])
            return NULL;
    }
    return at;
}

static void read_url_escape(readings *set, const char *at, uint32_t code, const char *bytes,
                            size_t size)
{
    const char latin1 = (char)code;
    for (int layers = 0; layers < 3; layers++) {
        note(set, read_percent(at, bytes, size, layers));
        if (code == ' ')
            note(set, read_percent(at, "+", 1, layers));
        if (code >= 0x80 && code < 0x100)
            note(set, read_percent(at, &latin1, 1, layers));
    }
}

/* `at` is just after the ampersand. */
static void read_entity(readings *set, const char *at, uint32_t code)
{
    static const struct {
        const char *name;
        uint32_t code;
    } named[] = {{"amp;", '&'},  {"lt;", '<'},    {"gt;", '>'},
                 {"quot;", '"'}, {"apos;", '\''}, {"nbsp;", ' '}};
    for (size_t i = 0; i < TW_COUNT(named); i++)
        if (named[i].code == code && tw_str_starts_nocase(at, named[i].name))
            note(set, at + strlen(named[i].name));
    if (at[0] != '#')
        return;
    uint32_t number;
    bool is_hex = tw_to_lower(at[1]) == 'x';
    const char *end = read_number(at + 1 + is_hex, is_hex ? 16 : 10, 0, &number);
    if (end && *end == ';' && number == code)
        note(set, end + 1);
}

/* `at` is just after the backslash. */
static void read_backslash_escape(readings *set, const char *at, uint32_t code)
{
    uint32_t number = 0, low;
    const char *end = NULL;
    if (*at == 'u' || *at == 'x') {
        end = read_number(at + 1, 16, *at == 'u' ? 4 : 2, &number);
    } else if (*at) {
        end = at + 1;
        number = *at == 'n' ? '\n' : *at == 't' ? '\t' : *at == 'r' ? '\r' : 0;
        if (!tw_is_alpha(*at) && !tw_is_digit(*at))
            number = (unsigned char)*at;
    }
    if (end && number >= 0xD800 && number < 0xDC00 && tw_str_starts(end, "\\u") &&
        (end = read_number(end + 2, 16, 4, &low)))
        number = 0x10000 + ((number - 0xD800) << 10) + (low - 0xDC00);
    if (number == code)
        note(set, end);
}

/* For Latin-1, Greek and Cyrillic too, whose capitals stand 32 before their small letters. */
static uint32_t small_letter(uint32_t code)
{
    bool is_capital = (code >= 'A' && code <= 'Z') || (code >= 0xC0 && code <= 0xDE) ||
                      (code >= 0x391 && code <= 0x3A9) || (code >= 0x410 && code <= 0x42F);
    return is_capital ? code + 32 : code;
}

/* Notes where each spelling of one character ends, if it starts at `at`. */
static void read_character(readings *set, const char *at, const char *bytes, size_t size,
                           uint32_t code, bool any_case)
{
    uint32_t found = (unsigned char)*at;
    bool may_differ =
        any_case && code && (size == 1 || tw_utf8_decode(at, strnlen(at, size), &found) == size);
    if (!strncmp(at, bytes, size) || (may_differ && small_letter(found) == small_letter(code)))
        note(set, at + size);
    if (tw_is_space(*bytes) && (*at == '+' || tw_is_space(*at)))
        note(set, at + 1);
    /* A file's name has an underscore or a hyphen for each sign that it may not hold. */
    if (any_case && (*at == '_' || *at == '-') && size == 1 && strchr("/\\:*?\"<>|~%", *bytes))
        note(set, at + 1);
    if (*at == '%')
        read_url_escape(set, at, code, bytes, size);
    if (*at == '&')
        read_entity(set, at + 1, code);
    if (tw_str_starts(at, "&amp;"))
        read_entity(set, at + strlen("&amp;"), code);
    for (int layers = 1; layers < 4 && at[layers - 1] == '\\'; layers++)
        read_backslash_escape(set, at + layers, code);
}

static bool is_separator(char c)
{
    return c == ' ' || c == '-';
}

/* Pages show a long number in groups of their own choosing, or a code in a box for each sign. */
static void read_regrouped(readings *set, const char *at, const char *bytes, size_t size,
                           uint32_t code)
{
    size_t gap = is_separator(*at) ? 1 : tw_str_starts(at, "\xC2\xA0") ? 2 : 0;
    if (gap)
        read_character(set, at + gap, bytes, size, code, true);
    if (is_separator(*bytes))
        note(set, at);
}

/* Text in one code page that is read in another keeps its ASCII and has other letters for the rest.
 * With no ASCII to go by, only Windows-1252's count, or any word of that length would match. */
static void read_miscoded(readings *set, const char *at, bool has_ascii)
{
    uint32_t code = 0;
    size_t size = tw_utf8_decode(at, strnlen(at, 4), &code);
    if (size > 1 && (has_ascii || code < 0x2E0 || (code >= 0x2013 && code <= 0x2122)))
        note(set, at + size);
}

/* Where the longest spelling of the rule's value that starts at `start` ends, or NULL. */
static const char *read_value(const tw_mask_rule *rule, const char *start)
{
    readings now = {{start}, 1};
    for (size_t offset = 0, size; offset < rule->size && now.count; offset += size) {
        const char *bytes = rule->value + offset;
        uint32_t code = 0;
        size = tw_utf8_decode(bytes, rule->size - offset, &code);
        size += !size;
        readings next = {.count = 0};
        for (size_t i = 0; i < now.count; i++) {
            read_character(&next, now.ends[i], bytes, size, code, rule->size >= LONG_VALUE);
            if (code >= 0x80)
                read_miscoded(&next, now.ends[i], rule->has_ascii);
            if (offset && rule->size >= LONG_VALUE)
                read_regrouped(&next, now.ends[i], bytes, size, code);
            if (tw_is_space(*bytes)) /* pages collapse white space, and fields drop line breaks */
                if (*bytes != ' ' || tw_is_space(bytes[-1]))
                    note(&next, now.ends[i]);
        }
        now = next;
    }
    const char *end = NULL;
    for (size_t i = 0; i < now.count; i++)
        end = !end || now.ends[i] > end ? now.ends[i] : end;
    return end;
}

static bool is_word_character(char c)
{
    return tw_is_alpha(c) || tw_is_digit(c);
}

static bool is_coincidence(const tw_mask_rule *rule, const char *text, const char *start,
                           const char *end)
{
    char before = start > text ? start[-1] : ' ';
    if (before == '[' && tw_str_starts(end, "]<") && tw_is_digit(*start))
        return true; /* an element's index */
    return rule->size < SHORT_VALUE && (is_word_character(before) || is_word_character(*end));
}

/* The rule that covers the most text from `start`, so that a value that begins with another is
 * masked whole. */
static const tw_mask_rule *longest_at(const tw_mask_rule *rules, const char *text,
                                      const char *start, const char **end)
{
    const tw_mask_rule *best = NULL;
    for (const tw_mask_rule *rule = rules; rule; rule = rule->next) {
        const char *reach = read_value(rule, start);
        if (reach && (!best || reach > *end) && !is_coincidence(rule, text, start, reach)) {
            best = rule;
            *end = reach;
        }
    }
    return best;
}

bool tw_mask_filter(void *mask, const char *text, tw_buf *out)
{
    const tw_mask_rule *rules = atomic_load(&((tw_mask *)mask)->rules);
    bool may_start[256] = {['%'] = true, ['&'] = true, ['\\'] = true, ['_'] = true};
    const char *copied = text;
    if (!rules)
        return false;
    for (const tw_mask_rule *rule = rules; rule; rule = rule->next) {
        unsigned char first = rule->value[0];
        may_start[first] = may_start[first ^ (tw_is_alpha((char)first) ? 0x20 : 0)] = true;
        if (first >= 0x80) /* another case or code page has another first byte */
            memset(may_start + 0xC2, true, 0x100 - 0xC2);
    }
    for (const char *at = text, *end; *at; at = end) {
        end = at + 1;
        const tw_mask_rule *rule =
            may_start[(unsigned char)*at] ? longest_at(rules, text, at, &end) : NULL;
        if (!rule || !rule->replacement)
            continue;
        tw_buf_add(out, copied, at - copied);
        tw_buf_puts(out, rule->replacement);
        copied = end;
    }
    if (copied != text)
        tw_buf_puts(out, copied);
    return copied != text;
}

tw_status tw_mask_json(tw_op *op, tw_mask *mask, cJSON *value)
{
    if (!value || !atomic_load(&mask->rules))
        return TW_OK;
    tw_status rc = cJSON_IsString(value) ? tw_json_filter(op, value, tw_mask_filter, mask) : TW_OK;
    for (cJSON *child = value->child; child && !rc; child = child->next)
        rc = tw_mask_json(op, mask, child);
    return rc;
}

static tw_status add_rule(tw_op *op, tw_mask *mask, const char *value, size_t size,
                          const char *replacement)
{
    size_t extra = replacement ? strlen(replacement) + 1 : 0;
    tw_mask_rule *rule = calloc(1, sizeof *rule + size + 1 + extra);
    if (!rule)
        return tw_op_nomem(op);
    memcpy(rule->value, value, size);
    rule->size = size;
    for (size_t i = 0, count = 0; i < size; i++)
        rule->has_ascii = (count += is_word_character(value[i])) >= SHORT_VALUE;
    if (replacement)
        rule->replacement = memcpy(rule->value + size + 1, replacement, extra);
    rule->next = atomic_load(&mask->rules);
    while (!atomic_compare_exchange_weak(&mask->rules, &rule->next, rule))
        continue;
    return TW_OK;
}

/* Inside longer base64 the value starts `shift` bytes into a group of three. The digits that
 * depend on it alone are the same whatever stands around it. */
static tw_status add_base64(tw_op *op, tw_mask *mask, const char *value, size_t size, size_t shift,
                            const char *replacement)
{
    tw_buf shifted = {0}, digits = {0};
    tw_buf_add(&shifted, "..", shift);
    tw_buf_add(&shifted, value, size);
    tw_base64_encode(&digits, tw_buf_text(&shifted), shifted.size);
    size_t first = (shift * 8 + 5) / 6, last = (shift + size) * 8 / 6;
    tw_status rc = shifted.failed || digits.failed
                       ? tw_op_nomem(op)
                       : add_rule(op, mask, digits.data + first, last - first, replacement);
    tw_buf_clear(&shifted);
    tw_buf_clear(&digits);
    return rc;
}

/* The value's UTF-8 in a file that is read in this encoding. */
static tw_status add_misread(tw_op *op, tw_mask *mask, const char *value, size_t size,
                             const char *encoding, const char *replacement)
{
    tw_buf misread = {0};
    /* The last byte may begin a character that the text after it ends. */
    bool converts = encoding && (tw_convert(&misread, "UTF-8", encoding, value, size) ||
                                 misread.size + 1 >= size);
    tw_status rc = tw_buf_check(op, &misread);
    if (!rc && converts && misread.size && strncmp(misread.data, value, size) != 0)
        rc = add_rule(op, mask, misread.data, misread.size, replacement);
    tw_buf_clear(&misread);
    return rc;
}

tw_status tw_mask_add(tw_op *op, tw_mask *mask, const char *value, const char *replacement)
{
    while (tw_is_space(*value))
        value++;
    size_t size = strlen(value);
    while (size && tw_is_space(value[size - 1]))
        size--;
    if (!size)
        return TW_OK;
    tw_status rc = add_rule(op, mask, replacement, strlen(replacement), NULL);
    for (size_t shift = 0; !rc && size >= LONG_VALUE && shift < 3; shift++)
        rc = add_base64(op, mask, value, size, shift, replacement);
    if (rc || (rc = add_misread(op, mask, value, size, "Windows-1252", replacement)) ||
        (rc = add_misread(op, mask, value, size, mask->encoding, replacement)))
        return rc;
    return add_rule(op, mask, value, size, replacement);
}

void tw_mask_clear(tw_mask *mask)
{
    for (tw_mask_rule *rule = atomic_exchange(&mask->rules, NULL), *next; rule; rule = next) {
        next = rule->next;
        tw_wipe(rule->value, rule->size);
        free(rule);
    }
}
