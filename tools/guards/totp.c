#include "tools/guards/totp.h"

#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { MAX_KEY_SIZE = 256 };

/* What follows "name=" in an otpauth address's query, or NULL. */
static const char *setting(const char *seed, const char *name)
{
    if (!tw_str_starts_nocase(seed, "otpauth://"))
        return NULL;
    for (const char *at = strchr(seed, '?'); at; at = strchr(at + 1, '&'))
        if (tw_str_starts_nocase(at + 1, name) && at[1 + strlen(name)] == '=')
            return at + 2 + strlen(name);
    return NULL;
}

static long number_setting(const char *seed, const char *name, long fallback)
{
    const char *text = setting(seed, name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static const EVP_MD *digest_of(const char *seed)
{
    const char *name = setting(seed, "algorithm");
    if (!name || tw_str_starts_nocase(name, "SHA1"))
        return EVP_sha1();
    return tw_str_starts_nocase(name, "SHA256")   ? EVP_sha256()
           : tw_str_starts_nocase(name, "SHA512") ? EVP_sha512()
                                                  : NULL;
}

static const char *key_text(const char *seed, size_t *length)
{
    const char *inner = setting(seed, "secret"), *text = inner ? inner : seed;
    *length = strcspn(text, inner ? "&=%" : "=");
    return text;
}

void tw_totp_key_text(const char *seed, tw_buf *out)
{
    size_t length;
    const char *text = key_text(seed, &length);
    tw_buf_add(out, text, length);
}

/* The key's size, or 0 if the seed is not base32. */
static size_t decode_key(const char *seed, unsigned char key[MAX_KEY_SIZE])
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz234567";
    size_t length, size = 0;
    const char *text = key_text(seed, &length);
    unsigned bits = 0, held = 0;
    for (size_t i = 0; i < length; i++) {
        if (tw_is_space(text[i]) || text[i] == '-')
            continue;
        const char *digit = strchr(alphabet, tw_to_lower(text[i]));
        if (!digit || size == MAX_KEY_SIZE)
            return 0;
        bits = bits << 5 | (unsigned)(digit - alphabet);
        if ((held += 5) >= 8)
            key[size++] = (unsigned char)(bits >> (held -= 8));
    }
    return size;
}

tw_status tw_totp_code(tw_op *op, const char *seed, int64_t unix_seconds, tw_buf *out)
{
    unsigned char key[MAX_KEY_SIZE], counter[8], hash[EVP_MAX_MD_SIZE];
    size_t key_size = decode_key(seed, key);
    long digits = number_setting(seed, "digits", 6), period = number_setting(seed, "period", 30);
    const EVP_MD *digest = digest_of(seed);
    if (!key_size || !digest || digits < 6 || digits > 9 || period < 1 ||
        tw_str_starts_nocase(seed, "otpauth://hotp"))
        return tw_op_fail(op, TW_EUSAGE,
                          "a TOTP seed is base32 (A-Z and 2-7), or an otpauth://totp/ address");
    for (int i = 0; i < 8; i++)
        counter[i] = (unsigned char)((uint64_t)(unix_seconds / period) >> (56 - 8 * i));
    unsigned size;
    if (!HMAC(digest, key, (int)key_size, counter, sizeof counter, hash, &size))
        return tw_op_fail(op, TW_EFAILED, "the one-time code could not be computed");
    const unsigned char *at = hash + (hash[size - 1] & 15);
    unsigned code = (at[0] & 127U) << 24 | at[1] << 16 | at[2] << 8 | at[3], modulus = 1;
    for (long i = 0; i < digits; i++)
        modulus *= 10;
    tw_buf_printf(out, "%0*u", (int)digits, code % modulus);
    return tw_buf_check(op, out);
}
