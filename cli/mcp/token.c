#include "cli/mcp/token.h"

#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"

enum { TOKEN_DIGITS = 48, MAX_TOKEN_SIZE = 512 };

static const char variable[] = "TABWRIGHT_MCP_TOKEN";

static tw_status read_or_make(tw_op *op, const char *path, char **token)
{
    if (tw_file_exists(path))
        return tw_file_read_text(op, path, MAX_TOKEN_SIZE, NULL, token);
    char digits[TOKEN_DIGITS + 1], *folder = tw_path_folder(path);
    tw_random_hex(digits, TOKEN_DIGITS);
    tw_status rc = folder ? tw_folder_make(op, folder, 0700) : tw_op_nomem(op);
    if (!rc && !(rc = tw_file_write(op, path, digits, TOKEN_DIGITS, 0600)))
        rc = tw_str_set(op, token, digits);
    free(folder);
    return rc;
}

tw_status tw_mcp_token(tw_op *op, const tw_config *config, char **token, char **source)
{
    const char *given = getenv(variable);
    tw_status rc;
    *token = *source = NULL;
    if (tw_str_blank(given)) {
        if (!(rc = tw_config_home_path(op, config, "mcp-token", source)))
            rc = read_or_make(op, *source, token);
    } else if (!(rc = tw_str_set(op, source, variable))) {
        rc = tw_str_set(op, token, given);
    }
    if (!rc && (!*tw_str_trim(*token) || strlen(*token) > MAX_TOKEN_SIZE))
        rc = tw_op_fail(op, TW_EUSAGE, "the token in %s must have 1 to %d characters", *source,
                        MAX_TOKEN_SIZE);
    return rc;
}

bool tw_mcp_token_fits(const char *token, const char *header)
{
    static const char scheme[] = "Bearer ";
    return tw_str_starts_nocase(header, scheme) &&
           strlen(header + strlen(scheme)) == strlen(token) &&
           CRYPTO_memcmp(header + strlen(scheme), token, strlen(token)) == 0;
}
