/* An AWS account's region and access keys: from the usual variables, or else from a profile. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "llm/transport/endpoint.h"

enum { MAX_FILE_SIZE = 1 << 20 };

static const char token_header[] = "X-Amz-Security-Token";

static const char *profile_name(void)
{
    const char *name = tw_llm_variable("AWS_PROFILE");

    return name ? name : "default";
}

/* header is what follows a "[". The config file writes [profile NAME], the other file [NAME]. */
static bool opens_profile(char *header)
{
    header[strcspn(header, "]")] = '\0';
    header = tw_str_trim(header);
    if (tw_str_starts(header, "profile "))
        header = tw_str_trim(header + strlen("profile "));
    return tw_str_equal(header, profile_name());
}

/* Adds the profile's "name = value" lines to settings. Changes text. */
static tw_status read_section(tw_op *op, char *text, cJSON *settings)
{
    bool in_profile = false;
    char *rest = NULL;
    tw_status rc = TW_OK;

    for (char *line = strtok_r(text, "\r\n", &rest); line && !rc;
         line = strtok_r(NULL, "\r\n", &rest)) {
        char *equals = strchr(line = tw_str_trim(line), '=');
        if (*line == '[') {
            in_profile = opens_profile(line + 1);
        } else if (in_profile && equals && !tw_str_blank(equals + 1)) {
            *equals = '\0';
            rc = tw_json_set(op, settings, tw_str_lower(tw_str_trim(line)),
                             tw_json("%s", tw_str_trim(equals + 1)));
        }
    }
    return rc;
}

static tw_status read_file(tw_op *op, const char *variable, const char *name_in_home,
                           cJSON *settings)
{
    const char *named = tw_llm_variable(variable), *home = tw_llm_variable("HOME");
    char *text = NULL;

    if (!named && !home)
        return TW_OK;
    char *path = named ? strdup(named) : tw_path_join(home, name_in_home);
    tw_status rc = path ? TW_OK : tw_op_nomem(op);
    if (!rc && tw_file_exists(path) &&
        !(rc = tw_file_read_text(op, path, MAX_FILE_SIZE, NULL, &text)))
        rc = read_section(op, text, settings);
    free(text);
    free(path);
    return rc && rc != TW_ENOMEM ? tw_op_wrap(op, TW_EUSAGE, "AWS profile") : rc;
}

/* The caller frees *settings whatever the status. */
static tw_status read_profile(tw_op *op, cJSON **settings)
{
    if (!(*settings = cJSON_CreateObject()))
        return tw_op_nomem(op);
    tw_status rc = read_file(op, "AWS_CONFIG_FILE", ".aws/config", *settings);
    return rc ? rc : read_file(op, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials", *settings);
}

static tw_status set_trimmed(tw_op *op, char **slot, const char *text)
{
    tw_status rc = tw_str_set(op, slot, text + strspn(text, " \t\r\n"));

    if (!rc)
        tw_str_trim(*slot);
    return rc;
}

static tw_status use_keys(tw_op *op, tw_endpoint *endpoint, const char *id, const char *secret,
                          const char *session_token)
{
    char *token = NULL;
    tw_status rc;

    cJSON_DeleteItemFromObjectCaseSensitive(endpoint->headers, token_header);
    if (!(rc = set_trimmed(op, &endpoint->key_id, id)) &&
        !(rc = set_trimmed(op, &endpoint->secret_key, secret)) && session_token &&
        !(rc = set_trimmed(op, &token, session_token)))
        rc = tw_json_set(op, endpoint->headers, token_header, tw_json("%s", token));
    free(token);
    return rc;
}

static tw_status use_profile_keys(tw_op *op, tw_endpoint *endpoint, const cJSON *profile)
{
    const char *id = tw_json_string(profile, "aws_access_key_id", NULL);
    const char *secret = tw_json_string(profile, "aws_secret_access_key", NULL);

    endpoint->credentials_name = "your AWS profile's keys and permissions";
    /* Beside a role, the keys are only for assuming it, and are another identity's. */
    if (id && secret && !tw_json_get(profile, "role_arn"))
        return use_keys(op, endpoint, id, secret,
                        tw_json_string(profile, "aws_session_token", NULL));
    return tw_op_fail(op, TW_EUSAGE,
                      "bedrock needs AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and "
                      "AWS_SECRET_ACCESS_KEY, or keys in the AWS profile \"%s\". For SSO or a "
                      "role, run: eval \"$(aws configure export-credentials --format env)\"",
                      profile_name());
}

static tw_status load_keys(tw_op *op, tw_endpoint *endpoint)
{
    const char *id = tw_llm_variable("AWS_ACCESS_KEY_ID");
    const char *secret = tw_llm_variable("AWS_SECRET_ACCESS_KEY");
    cJSON *profile;

    if (id && !secret)
        return tw_op_fail(op, TW_EUSAGE,
                          "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY: set both");
    if (id) {
        endpoint->credentials_name = "AWS_ACCESS_KEY_ID and its permissions";
        return use_keys(op, endpoint, id, secret, tw_llm_variable("AWS_SESSION_TOKEN"));
    }
    tw_status rc = read_profile(op, &profile);
    if (!rc)
        rc = use_profile_keys(op, endpoint, profile);
    cJSON_Delete(profile);
    return rc;
}

static tw_status load_region(tw_op *op, tw_endpoint *endpoint)
{
    const char *variable = tw_llm_variable("AWS_REGION") ? "AWS_REGION" : "AWS_DEFAULT_REGION";
    cJSON *profile;

    if (tw_llm_variable(variable))
        return tw_endpoint_set_region(op, endpoint, tw_llm_variable(variable), variable);
    tw_status rc = read_profile(op, &profile);
    const char *region = tw_json_string(profile, "region", NULL);
    if (!rc && region)
        rc = tw_endpoint_set_region(op, endpoint, region, "your AWS profile");
    else if (!rc)
        rc =
            tw_op_fail(op, TW_EUSAGE, "bedrock needs a region, as in: export AWS_REGION=us-east-1");
    cJSON_Delete(profile);
    return rc;
}

static tw_status open_account(tw_op *op, tw_endpoint *endpoint, tw_buf *url)
{
    /* Only the address and the signature need the region. */
    if (endpoint->has_key && endpoint->is_users_url)
        return TW_OK;
    tw_status rc = endpoint->has_key ? TW_OK : load_keys(op, endpoint);
    if (!rc && !(rc = load_region(op, endpoint)))
        tw_buf_printf(url, "https://bedrock-runtime.%s.amazonaws.com", endpoint->region);
    return rc;
}

/* The keys are read each time, since tools renew short-lived ones in the profile during a run. */
static tw_status send_signed(tw_op *op, tw_endpoint *endpoint, const tw_http_request *request,
                             tw_http_reply *reply)
{
    tw_http_request with_keys = *request;
    tw_status rc = load_keys(op, endpoint);

    with_keys.aws =
        (tw_aws_signing){"bedrock", endpoint->region, endpoint->key_id, endpoint->secret_key};
    return rc ? rc : tw_http_send(op, endpoint->http, &with_keys, reply);
}

/* us.anthropic.claude-haiku-4-5-20251001-v1:0 is anthropic/claude-haiku-4-5-20251001. Only the
 * global profiles are at Anthropic's price. GovCloud has prices of its own. */
static double list_price(const tw_endpoint *endpoint, const char *model, tw_buf *name)
{
    const char *maker = strstr(model, "anthropic.");

    (void)endpoint;
    if (maker && !strstr(model, "us-gov")) {
        const char *start = maker + strlen("anthropic."), *version = strstr(start, "-v1");
        tw_buf_puts(name, "anthropic/");
        tw_buf_add(name, start, version ? (size_t)(version - start) : strlen(start));
    }
    return strstr(model, "global.") ? 1 : TW_CLOUD_REGIONAL_MARKUP;
}

const tw_cloud tw_cloud_bedrock = {open_account, send_signed, list_price};
