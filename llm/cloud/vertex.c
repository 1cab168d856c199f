/* A Google Cloud project, and access tokens for it: from a service account's key, or a command. */
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/url.h"
#include "llm/cloud/jwt.h"
#include "llm/transport/endpoint.h"

#define FILE_VARIABLE "GOOGLE_APPLICATION_CREDENTIALS"
#define COMMAND_VARIABLE "VERTEX_TOKEN_COMMAND"
#define COMMAND_EXAMPLE "export " COMMAND_VARIABLE "='gcloud auth print-access-token'"

enum {
    MAX_SIZE = 64 << 10, /* of a key file, a command's output or a token's reply */
    TOKEN_LIFE_S = 3600,
    COMMAND_TOKEN_LIFE_S = 300 /* a command does not say how long its token lasts */
};

static const char *token_url(const cJSON *account)
{
    return tw_json_string(account, "token_uri", "https://oauth2.googleapis.com/token");
}

/* Files of other types name further places to fetch credentials from, metadata services among
 * them. None is followed. */
static tw_status check_service_account(tw_op *op, const cJSON *account)
{
    tw_origin origin;

    if (!tw_json_is(account, "type", "service_account") ||
        !tw_json_string(account, "client_email", NULL) ||
        !tw_json_string(account, "private_key", NULL))
        return tw_op_fail(
            op, TW_EUSAGE,
            "it is not a service account's key. For any other kind of login, " COMMAND_EXAMPLE);
    if (!tw_url_origin(token_url(account), &origin) ||
        !(tw_str_equal(origin.scheme, "https") ||
          (tw_str_equal(origin.scheme, "http") && tw_origin_is_loopback(&origin))))
        return tw_op_fail(op, TW_EUSAGE, "its token_uri is not an https address");
    return TW_OK;
}

static tw_status load_credentials(tw_op *op, tw_endpoint *endpoint)
{
    const char *path = tw_llm_variable(FILE_VARIABLE);
    tw_status rc;

    endpoint->credentials_name = endpoint->has_key ? "--model-header" : COMMAND_VARIABLE;
    if (endpoint->has_key || tw_llm_variable(COMMAND_VARIABLE))
        return TW_OK;
    if (!path)
        return tw_op_fail(
            op, TW_EUSAGE,
            "vertex needs credentials: name a service account's key file in " FILE_VARIABLE
            ", or " COMMAND_EXAMPLE);
    endpoint->credentials_name = FILE_VARIABLE;
    if (!(rc = tw_file_read_json(op, path, MAX_SIZE, &endpoint->service_account)))
        rc = check_service_account(op, endpoint->service_account);
    return rc ? tw_op_wrap(op, rc == TW_ENOMEM ? rc : TW_EUSAGE, FILE_VARIABLE) : TW_OK;
}

static tw_status set_project(tw_op *op, tw_endpoint *endpoint)
{
    const char *project = tw_llm_variable("GOOGLE_CLOUD_PROJECT");
    tw_buf path = {0};

    if (!project && !(project = tw_json_string(endpoint->service_account, "project_id", NULL)))
        return tw_op_fail(op, TW_EUSAGE, "vertex needs a project: export GOOGLE_CLOUD_PROJECT=...");
    tw_buf_puts(&path, "/projects/");
    tw_percent_encode(&path, project);
    tw_buf_printf(&path, "/locations/%s", endpoint->region);
    return tw_buf_finish(op, &path, &endpoint->project_path);
}

static tw_status open_account(tw_op *op, tw_endpoint *endpoint, tw_buf *url)
{
    const char *location = tw_llm_variable("GOOGLE_CLOUD_LOCATION");
    tw_status rc;

    if ((rc = load_credentials(op, endpoint)) ||
        (rc = tw_endpoint_set_region(op, endpoint, location ? location : "global",
                                     "GOOGLE_CLOUD_LOCATION")) ||
        (rc = set_project(op, endpoint)))
        return rc;
    location = endpoint->region;
    if (!strcmp(location, "global"))
        tw_buf_puts(url, "https://aiplatform.googleapis.com");
    else if (!strcmp(location, "us") || !strcmp(location, "eu"))
        tw_buf_printf(url, "https://aiplatform.%s.rep.googleapis.com", location);
    else
        tw_buf_printf(url, "https://%s-aiplatform.googleapis.com", location);
    return TW_OK;
}

static tw_status use_token(tw_op *op, tw_endpoint *endpoint, const char *token, int life_s)
{
    /* Renewed with a tenth of its life left, so that it does not end on the way. */
    endpoint->token_renewal_ms = tw_now_ms() + (int64_t)life_s * 900;
    return tw_endpoint_set_key(op, endpoint, token);
}

static tw_status run_token_command(tw_op *op, tw_endpoint *endpoint)
{
    const char *argv[] = {"/bin/sh", "-c", tw_llm_variable(COMMAND_VARIABLE), NULL};
    tw_buf output = {0}, errors = {0};
    int exit_code = 0;
    tw_status rc = tw_process_run(op, &(tw_process_options){.argv = argv}, MAX_SIZE, &output,
                                  &errors, &exit_code);
    const char *token = output.data ? tw_str_trim(output.data) : "";

    if (rc == TW_ELIMIT || rc == TW_EIO)
        rc = tw_op_wrap(op, TW_EUSAGE, COMMAND_VARIABLE);
    else if (!rc && exit_code > 0)
        rc = tw_op_fail(op, TW_EUSAGE, COMMAND_VARIABLE " ended with status %d: %s", exit_code,
                        tw_buf_text(&errors));
    else if (!rc && (!*token || strpbrk(token, " \t\r\n")))
        rc = tw_op_fail(op, TW_EUSAGE, COMMAND_VARIABLE " must print one token and nothing else");
    else if (!rc)
        rc = use_token(op, endpoint, token, COMMAND_TOKEN_LIFE_S);
    tw_buf_clear(&output);
    tw_buf_clear(&errors);
    return rc;
}

/* The form that trades a signed statement for an access token (RFC 7523). */
static tw_status write_grant(tw_op *op, const cJSON *account, tw_buf *form)
{
    int64_t now = tw_wall_ms() / 1000;
    cJSON *claims = tw_json("{iss:%s, scope:'https://www.googleapis.com/auth/cloud-platform',"
                            " aud:'https://oauth2.googleapis.com/token', iat:%l, exp:%l}",
                            tw_json_string(account, "client_email", ""), now, now + TOKEN_LIFE_S);

    tw_buf_puts(form,
                "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=");
    tw_status rc = claims ? tw_jwt_write(op, claims, tw_json_string(account, "private_key", ""),
                                         tw_json_string(account, "private_key_id", NULL), form)
                          : tw_op_nomem(op);
    cJSON_Delete(claims);
    return rc ? tw_op_wrap(op, rc, FILE_VARIABLE) : TW_OK;
}

static tw_status read_grant(tw_op *op, tw_endpoint *endpoint, const tw_http_reply *reply)
{
    cJSON *body = NULL;
    tw_status rc = tw_json_parse(op, tw_buf_text(&reply->body), reply->body.size, &body);
    const char *token = tw_json_string(body, "access_token", NULL);
    bool is_transient = reply->status == 429 || reply->status >= 500;

    if (reply->status == 200 && !tw_str_blank(token))
        rc = use_token(op, endpoint, token, tw_json_int(body, "expires_in", TOKEN_LIFE_S));
    else if (rc != TW_ENOMEM)
        rc = tw_op_fail(
            op, is_transient ? TW_EIO : TW_EUSAGE,
            "the token server answered %d: %s (check " FILE_VARIABLE ")", reply->status,
            tw_json_string(body, "error_description", tw_json_string(body, "error", "no token")));
    cJSON_Delete(body);
    return rc;
}

static tw_status request_token(tw_op *op, tw_endpoint *endpoint)
{
    cJSON *headers = tw_json("{'Content-Type':'application/x-www-form-urlencoded'}");
    tw_buf form = {0};
    tw_http_reply reply = {0};
    tw_status rc = headers ? write_grant(op, endpoint->service_account, &form) : tw_op_nomem(op);
    tw_http_request request = {.url = token_url(endpoint->service_account),
                               .headers = headers,
                               .body = form.data,
                               .body_size = form.size,
                               .max_reply_size = MAX_SIZE};

    if (!rc && !(rc = tw_http_send(op, endpoint->http, &request, &reply)))
        rc = read_grant(op, endpoint, &reply);
    tw_http_reply_clear(&reply);
    tw_buf_clear(&form);
    cJSON_Delete(headers);
    return rc;
}

static tw_status send_with_token(tw_op *op, tw_endpoint *endpoint, const tw_http_request *request,
                                 tw_http_reply *reply)
{
    tw_status rc;

    if (tw_now_ms() < endpoint->token_renewal_ms) {
        /* A token may end sooner than we think, so a 401 earns one try with a new one. */
        if ((rc = tw_http_send(op, endpoint->http, request, reply)) || reply->status != 401)
            return rc;
        tw_http_reply_clear(reply);
    }
    rc = endpoint->service_account ? request_token(op, endpoint) : run_token_command(op, endpoint);
    return rc ? rc : tw_http_send(op, endpoint->http, request, reply);
}

/* claude-haiku-4-5@20251001 is anthropic/claude-haiku-4-5. */
static double list_price(const tw_endpoint *endpoint, const char *model, tw_buf *name)
{
    tw_buf_puts(name, tw_model_traits_of(model).is_claude ? "anthropic/" : "google/");
    tw_buf_add(name, model, strcspn(model, "@"));
    return tw_str_equal(endpoint->region, "global") ? 1 : TW_CLOUD_REGIONAL_MARKUP;
}

const tw_cloud tw_cloud_vertex = {open_account, send_with_token, list_price};
