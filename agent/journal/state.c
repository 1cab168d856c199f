#include "agent/journal/state.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/journal/database.h"
#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"

enum { FORMAT_VERSION = 1, MAX_SIZE = 64 << 20, NONCE_SIZE = 12, TAG_SIZE = 16 };

static char *path_of(const tw_journal *journal, const char *run_id, const char *suffix)
{
    return tw_format("%s/%s.resume%s", journal->folder, run_id, suffix);
}

/* AES-256-GCM, in place. Encrypting writes tag, and decrypting checks it. */
static bool run_cipher(bool encrypt, const unsigned char *key, const unsigned char *nonce,
                       unsigned char *bytes, size_t size, unsigned char *tag)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int done = 0;
    bool ok = cipher && EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce, encrypt) &&
              EVP_CipherUpdate(cipher, bytes, &done, bytes, (int)size) &&
              (encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, tag)) &&
              EVP_CipherFinal_ex(cipher, bytes + done, &done) &&
              (!encrypt || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag));
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

/* Appends nonce, tag and encrypted text, in base64. */
static tw_status seal(tw_op *op, const unsigned char *key, const char *text, tw_buf *out)
{
    static const char head[NONCE_SIZE + TAG_SIZE];
    tw_buf sealed = {0};
    tw_buf_add(&sealed, head, sizeof head);
    tw_buf_puts(&sealed, text);
    unsigned char *bytes = (unsigned char *)sealed.data;
    tw_status rc = tw_buf_check(op, &sealed);
    if (!rc && (RAND_bytes(bytes, NONCE_SIZE) != 1 ||
                !run_cipher(true, key, bytes, bytes + sizeof head, sealed.size - sizeof head,
                            bytes + NONCE_SIZE)))
        rc = tw_op_fail(op, TW_EIO, "cannot encrypt the state for resuming");
    if (!rc)
        tw_base64_encode(out, sealed.data, sealed.size);
    tw_buf_clear(&sealed);
    return rc;
}

static tw_status unseal(tw_op *op, const unsigned char *key, const char *text, cJSON **out)
{
    const size_t head = NONCE_SIZE + TAG_SIZE;
    tw_buf sealed = {0};
    bool decoded = tw_base64_decode(&sealed, text) && sealed.size > head;
    unsigned char *bytes = (unsigned char *)sealed.data;
    tw_status rc = tw_buf_check(op, &sealed);
    if (!rc &&
        !(decoded && key &&
          run_cipher(false, key, bytes, bytes + head, sealed.size - head, bytes + NONCE_SIZE)))
        rc = tw_op_fail(op, TW_EBLOCKED, "they were saved under secrets that have changed since");
    if (!rc)
        rc = tw_json_parse(op, sealed.data + head, sealed.size - head, out);
    tw_buf_clear(&sealed);
    return rc;
}

/* Unlike tw_file_write() this never waits for the disk, since a step waits for it. Only the process
 * that holds the run's lock writes, so the temporary name can be fixed. */
static tw_status replace_file(tw_op *op, const char *path, const char *temporary,
                              const tw_buf *text)
{
    int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    errno = fd < 0 ? errno : ENOSPC; /* a short write sets none */
    bool written = fd >= 0 && write(fd, text->data, text->size) == (ssize_t)text->size &&
                   rename(temporary, path) == 0;
    int cause = errno;
    tw_close(&fd);
    if (written)
        return TW_OK;
    unlink(temporary);
    return tw_op_fail(op, TW_EIO, "cannot write %s: %s", path, tw_errno_text(cause));
}

tw_status tw_state_write(tw_op *op, const tw_journal *journal, const char *run_id,
                         const char *browser, const unsigned char *secret)
{
    char *path = path_of(journal, run_id, "");
    char *temporary = path_of(journal, run_id, ".new");
    tw_buf text = {0};
    tw_status rc = path && temporary ? TW_OK : tw_op_nomem(op);
    tw_buf_printf(&text, "{\"version\":%d,", FORMAT_VERSION);
    if (secret && !rc) {
        tw_buf_puts(&text, "\"sealed\":\"");
        rc = seal(op, secret, browser, &text);
        tw_buf_puts(&text, "\"}");
    } else {
        tw_buf_printf(&text, "\"browser\":%s}", browser);
    }
    if (!rc && !(rc = tw_buf_check(op, &text)))
        rc = replace_file(op, path, temporary, &text);
    tw_buf_clear(&text);
    free(path);
    free(temporary);
    return rc;
}

tw_status tw_state_read(tw_op *op, const tw_journal *journal, const char *run_id,
                        const unsigned char *secret, cJSON **browser)
{
    cJSON *file = NULL;
    char *path = path_of(journal, run_id, "");
    tw_status rc = path ? TW_OK : tw_op_nomem(op);
    *browser = NULL;
    if (!rc && !tw_file_exists(path))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "run %s cannot be resumed: its record is incomplete, so what it did is "
                        "not known. Start a new run",
                        run_id);
    if (!rc)
        rc = tw_file_read_json(op, path, MAX_SIZE, &file);
    if (!rc && tw_json_int(file, "version", 0) != FORMAT_VERSION)
        rc = tw_op_fail(op, TW_EUSAGE,
                        "%s has format %d, and this release reads %d: upgrade tabwright", path,
                        tw_json_int(file, "version", 0), FORMAT_VERSION);
    if (!rc && tw_json_get(file, "sealed"))
        rc = unseal(op, secret, tw_json_string(file, "sealed", ""), browser);
    else if (!rc)
        *browser = cJSON_DetachItemFromObjectCaseSensitive(file, "browser");
    cJSON_Delete(file);
    free(path);
    return rc;
}

tw_status tw_state_remove(tw_op *op, const tw_journal *journal, const char *run_id)
{
    static const char *const suffixes[] = {"", ".new"};
    for (size_t i = 0; i < TW_COUNT(suffixes); i++) {
        char *path = path_of(journal, run_id, suffixes[i]);
        if (!path)
            return tw_op_nomem(op);
        unlink(path);
        free(path);
    }
    return TW_OK;
}
