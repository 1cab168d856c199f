#include "llm/cloud/jwt.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/text/encoding.h"

enum { MAX_SIGNATURE_SIZE = 1024 }; /* that of an 8,192-bit key */

static void add_base64url(tw_buf *out, const void *bytes, size_t size)
{
    tw_buf plain = {0};

    tw_base64_encode(&plain, bytes, size);
    for (const char *at = tw_buf_text(&plain); *at && *at != '='; at++)
        tw_buf_add(out, *at == '+' ? "-" : *at == '/' ? "_" : at, 1);
    out->failed |= plain.failed;
    tw_buf_clear(&plain);
}

static void add_json(tw_buf *out, const cJSON *value)
{
    tw_buf text = {0};

    tw_json_write(&text, value);
    add_base64url(out, tw_buf_text(&text), text.size);
    out->failed |= text.failed || !value;
    tw_buf_clear(&text);
}

static bool sign(const char *private_key, const tw_buf *text, unsigned char *signature,
                 size_t *size)
{
    BIO *pem = BIO_new_mem_buf(private_key, -1);
    /* With no passphrase at all, OpenSSL would ask for one on the terminal. */
    EVP_PKEY *key = pem ? PEM_read_bio_PrivateKey(pem, NULL, NULL, (char[]){""}) : NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = key && context && EVP_PKEY_base_id(key) == EVP_PKEY_RSA &&
                EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
                EVP_DigestSign(context, signature, size, (const unsigned char *)text->data,
                               text->size) == 1;

    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(pem);
    ERR_clear_error(); /* libcurl shares this thread's queue of errors */
    return done;
}

tw_status tw_jwt_write(tw_op *op, const cJSON *claims, const char *private_key, const char *key_id,
                       tw_buf *out)
{
    cJSON *header = tw_json("{alg:'RS256', typ:'JWT', kid:%s}", key_id);
    unsigned char signature[MAX_SIGNATURE_SIZE];
    size_t size = sizeof signature;
    tw_buf text = {0};

    add_json(&text, header);
    tw_buf_putc(&text, '.');
    add_json(&text, claims);
    tw_status rc = tw_buf_check(op, &text);
    if (!rc && !sign(private_key, &text, signature, &size))
        rc = tw_op_fail(op, TW_EUSAGE, "private_key is not an RSA key in PEM; download a new key");
    if (!rc) {
        tw_buf_printf(out, "%s.", text.data);
        add_base64url(out, signature, size);
        rc = tw_buf_check(op, out);
    }
    tw_buf_clear(&text);
    cJSON_Delete(header);
    return rc;
}
