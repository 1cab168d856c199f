/* Reading the secrets file, and the variables and commands that it names. No message here quotes a
 * value. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "tools/guards/secrets.h"
#include "tools/guards/totp.h"

enum {
    MAX_FILE_SIZE = 1 << 20,
    MAX_VALUE_SIZE = 64 << 10,
    MAX_COMMAND_WORDS = 64,
    COMMAND_TIMEOUT_MS = 120000, /* time to unlock a password manager */
    MIN_KEY_LENGTH = 8
};

static tw_status command_words(tw_op *op, const cJSON *command, const char **argv)
{
    const cJSON *word;
    size_t count = 0;
    if (cJSON_IsString(command)) {
        argv[count++] = "/bin/sh";
        argv[count++] = "-c";
        argv[count++] = command->valuestring;
    }
    cJSON_ArrayForEach(word, command) {
        if (!cJSON_IsString(word) || count == MAX_COMMAND_WORDS) {
            count = 0;
            break;
        }
        argv[count++] = word->valuestring;
    }
    return count ? TW_OK : tw_op_fail(op, TW_EUSAGE, "a command is a string or a list of strings");
}

/* The value is the first line, as `pass` and its like print it. */
static tw_status run_command(tw_op *op, const cJSON *command, tw_buf *value)
{
    const char *argv[MAX_COMMAND_WORDS + 1] = {0};
    tw_buf output = {0};
    int exit_code = 0;
    tw_op limited;
    tw_op_init(&limited, op, COMMAND_TIMEOUT_MS);
    tw_status rc = command_words(&limited, command, argv);
    if (!rc)
        rc = tw_process_run(&limited, &(tw_process_options){.argv = argv, .keep_terminal = true},
                            MAX_VALUE_SIZE, &output, NULL, &exit_code);
    if (!rc && exit_code > 0)
        rc = tw_op_fail(&limited, TW_EUSAGE, "its command ended with status %d", exit_code);
    tw_buf_add(value, tw_buf_text(&output), strcspn(tw_buf_text(&output), "\r\n"));
    tw_buf_clear(&output);
    return tw_op_adopt(op, &limited, rc);
}

static tw_status read_variable(tw_op *op, const char *name, tw_buf *value)
{
    const char *text = getenv(name);
    tw_buf_puts(value, text);
    return text ? TW_OK : tw_op_fail(op, TW_EUSAGE, "the variable %s is not set", name);
}

static tw_status read_value(tw_op *op, const cJSON *source, tw_buf *value, bool *is_totp)
{
    const cJSON *inner = cJSON_IsObject(source) ? source->child : NULL;
    const char *kind = inner && !inner->next ? inner->string : NULL;
    if (cJSON_IsString(source)) {
        tw_buf_puts(value, source->valuestring);
    } else if (cJSON_IsNumber(source) && source->valuedouble < 1e15) {
        tw_json_write(value, source);
    } else if (kind && tw_str_equal(kind, "env") && cJSON_IsString(inner)) {
        return read_variable(op, inner->valuestring, value);
    } else if (kind && tw_str_equal(kind, "command")) {
        return run_command(op, inner, value);
    } else if (kind && tw_str_equal(kind, "totp")) {
        *is_totp = true;
        return read_value(op, inner, value, is_totp);
    } else {
        return tw_op_fail(op, TW_EUSAGE,
                          "expected text in quotes, {\"env\": NAME}, {\"command\": COMMAND} or "
                          "{\"totp\": SEED}");
    }
    return TW_OK;
}

static tw_status check_and_hide_seed(tw_op *op, tw_secrets *secrets, const char *name,
                                     const char *seed)
{
    tw_buf text = {0};
    tw_status rc = tw_totp_code(op, seed, 0, &text);
    tw_buf_truncate(&text, 0);
    tw_totp_key_text(seed, &text);
    if (!rc && !(rc = tw_buf_check(op, &text)))
        rc = tw_secrets_hide(op, secrets, name, tw_buf_text(&text));
    tw_buf_clear(&text);
    return rc;
}

static tw_status add_secret(tw_op *op, tw_secrets *secrets, const cJSON *source, const char *scope)
{
    const char *name = source->string;
    bool is_totp = tw_str_ends(name, "bu_2fa_code");
    tw_buf buffer = {0};
    tw_status rc = tw_str_blank(name) || strpbrk(name, "<>\n")
                       ? tw_op_fail(op, TW_EUSAGE, "a name is one line with no angle brackets")
                       : read_value(op, source, &buffer, &is_totp);
    const char *value = tw_buf_text(&buffer);
    is_totp |= tw_str_starts_nocase(value, "otpauth://");
    if (!rc)
        rc = tw_buf_check(op, &buffer);
    if (!rc && tw_str_blank(value))
        rc = tw_op_fail(op, TW_EUSAGE, "its value is empty");
    if (!rc && (buffer.size > MAX_VALUE_SIZE || !tw_utf8_valid(value, buffer.size)))
        rc = tw_op_fail(op, TW_EUSAGE, "its value must be UTF-8 text of at most 64 KiB");
    if (!rc)
        rc = is_totp ? check_and_hide_seed(op, secrets, name, value)
                     : tw_secrets_hide(op, secrets, name, value);
    if (!rc)
        rc = tw_json_push(
            op, secrets->entries,
            tw_json("{name:%s, value:%s, totp:%b, scope:%s}", name, value, is_totp, scope));
    tw_buf_clear(&buffer);
    return rc ? tw_op_wrap(op, rc, "secret \"%s\"", name) : TW_OK;
}

/* Both {"pw": {"env": "PW"}} and {"example.com": {"pw": "..."}} are objects inside the file. */
static bool is_scope(const cJSON *member)
{
    if (!cJSON_IsObject(member))
        return false;
    if (strpbrk(member->string, ".:*") || tw_str_equal(member->string, "localhost"))
        return true;
    return !tw_json_get(member, "env") && !tw_json_get(member, "command") &&
           !tw_json_get(member, "totp");
}

static tw_status add_member(tw_op *op, tw_secrets *secrets, const cJSON *member)
{
    if (!is_scope(member))
        return add_secret(op, secrets, member, NULL);
    const cJSON *source;
    bool unused;
    tw_status rc = tw_secret_scope_admits(op, member->string, NULL, &unused);
    cJSON_ArrayForEach(source, member)
        rc = rc ? rc : add_secret(op, secrets, source, member->string);
    return rc;
}

static tw_status parse_file(tw_op *op, const char *path, tw_decoding *how, cJSON **out)
{
    bool is_yaml = tw_str_ends_nocase(path, ".yaml") || tw_str_ends_nocase(path, ".yml");
    char *text = NULL;
    how->quotes_nothing = true;
    tw_status rc = tw_file_read_text(op, path, MAX_FILE_SIZE, how, &text);
    how->quotes_nothing = false;
    if (!rc)
        rc = is_yaml ? tw_yaml_parse(op, tw_path_name(path), text, TW_YAML_TEXT_SCALARS, out)
                     : tw_json_parse_text(op, text, out);
    free(text);
    if (!rc && !cJSON_IsObject(*out))
        rc = tw_op_fail(op, TW_EUSAGE, "expected {name: value} or {domain: {name: value}}");
    return rc;
}

static tw_status load_file(tw_op *op, tw_secrets *secrets, const char *path, tw_decoding *how)
{
    const cJSON *member;
    cJSON *file = NULL;
    tw_status rc =
        (secrets->entries = tw_json("[]")) ? parse_file(op, path, how, &file) : tw_op_nomem(op);
    cJSON_ArrayForEach(member, file)
        rc = rc ? rc : add_member(op, secrets, member);
    cJSON_Delete(file);
    if (rc && rc != TW_ENOMEM && rc != TW_ECANCELLED)
        return tw_op_wrap(op, TW_EUSAGE, "--secrets %s", path);
    return rc;
}

static tw_status hide_key(tw_op *op, tw_secrets *secrets, const char *key)
{
    bool is_real = key && strlen(key) >= MIN_KEY_LENGTH && !strchr(key, ' ');
    return is_real ? tw_mask_add(op, &secrets->mask, key, "[API key]") : TW_OK;
}

static tw_status hide_provider_keys(tw_op *op, tw_secrets *secrets, const tw_config *config)
{
    static const char suffix[] = "_API_KEY=";
    tw_status rc = hide_key(op, secrets, tw_config_text(config, "api-key"));
    for (char **variable = tw_environment(); !rc && variable && *variable; variable++) {
        const char *found = strstr(*variable, suffix);
        if (found && found < strchr(*variable, '='))
            rc = hide_key(op, secrets, found + strlen(suffix));
    }
    return rc;
}

tw_status tw_secrets_load(tw_op *op, tw_secrets *secrets, const tw_config *config, tw_decoding *how)
{
    secrets->mask.encoding = how->encoding;
    const char *path = tw_config_text(config, "secrets");
    tw_status rc = hide_provider_keys(op, secrets, config);
    return rc || !path ? rc : load_file(op, secrets, path, how);
}
