#include "base/text/letters.h"

#include <pthread.h>
#include <string.h>
#include <wctype.h>

#include "base/text/str.h"
#include "base/text/utf8.h"

static locale_t unicode;

static void make_locale(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode) /* its name on macOS */
        unicode = newlocale(LC_CTYPE_MASK, "UTF-8", (locale_t)0);
}

/* A system without it knows the ASCII letters alone. */
static locale_t unicode_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_locale);
    return unicode ? unicode : tw_c_locale();
}

/* Accents and vowel signs count too. */
static bool is_letter(uint32_t code)
{
    if (code < 0x80)
        return tw_is_alpha((char)code);
    locale_t locale = unicode_locale();
    return iswalpha_l(code, locale) || iswctype_l(code, wctype_l("combining", locale), locale);
}

bool tw_is_unspaced_letter(uint32_t code)
{
    bool is_thai_to_khmer = code >= 0xE00 && code < 0x1800, is_east_asian = code >= 0x2E80;
    return (is_thai_to_khmer || is_east_asian) && is_letter(code);
}

uint32_t tw_lower_letter(uint32_t code)
{
    return towlower_l(code, unicode_locale());
}

static size_t name_size(const char *text, bool stops_at_script)
{
    size_t size = 0;
    for (;;) {
        uint32_t code = 0;
        size_t bytes = text[size] ? tw_utf8_decode(text + size, strnlen(text + size, 4), &code) : 0;
        stops_at_script &= size || !tw_is_unspaced_letter(code);
        if (!bytes || !(is_letter(code) || code == '_' || (size && tw_is_digit(text[size]))) ||
            (stops_at_script && tw_is_unspaced_letter(code)))
            return size;
        size += bytes;
    }
}

size_t tw_name_size(const char *text)
{
    return name_size(text, false);
}

size_t tw_bare_name_size(const char *text)
{
    return name_size(text, true);
}
