#include "llm/transport/endpoint.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/url.h"
#include "llm/providers.h"

/* Anything shorter is a placeholder, and masking it would garble the message. */
enum { MIN_KEY_SIZE = 6 };

static const char azure_api_version[] = "2025-04-01-preview";

const char *tw_llm_variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return tw_str_blank(value) ? NULL : value;
}

static void cut_suffix(tw_buf *text, const char *suffix)
{
    if (tw_str_ends(tw_buf_text(text), suffix))
        tw_buf_truncate(text, text->size - strlen(suffix));
}

/* Whether the last segment is like v1 or v1beta. */
static bool ends_in_version(const char *path)
{
    const char *segment = strrchr(path, '/');

    return segment && segment[1] == 'v' && tw_is_digit(segment[2]);
}

/* People give the server, its API's root or a whole request's address. All lead to the root. */
static void write_base(const tw_provider *provider, const char *url, tw_buf *base)
{
    const tw_wire *wire = provider->wire;
    const char *version = provider->api_version ? provider->api_version : wire->version;
    size_t size = strcspn(url, "?# \t\r\n");

    if (!strstr(url, "://")) { /* as OLLAMA_HOST is often written */
        tw_buf_printf(base, "http://%.*s", (int)size, url);
        if (wire == &tw_wire_ollama && !strpbrk(url, ":/"))
            tw_buf_puts(base, ":11434");
    } else {
        tw_buf_add(base, url, size);
    }
    cut_suffix(base, "/");
    cut_suffix(base, wire->path);
    if (wire == &tw_wire_ollama)
        cut_suffix(base, "/v1");

    const char *host = strstr(tw_buf_text(base), "://");
    const char *path = host ? host + 3 + strcspn(host + 3, "/") : "";
    if (provider->has_deployments) {
        const char *deployment = strstr(path, "/deployments/");
        if (deployment)
            tw_buf_truncate(base, (size_t)(deployment - base->data));
        if (!ends_in_version(path) && !tw_str_ends(path, "/openai"))
            tw_buf_puts(base, "/openai");
    } else if (version) {
        if (!ends_in_version(path) && !tw_str_ends(path, version))
            tw_buf_puts(base, version);
    } else if (provider->local && !*path) {
        tw_buf_puts(base, "/v1");
    }
}

static tw_status set_address(tw_op *op, tw_endpoint *endpoint, const char *url)
{
    const tw_provider *provider = endpoint->provider;
    tw_buf text = {0};
    tw_origin origin;
    tw_status rc;

    url += strspn(url, " \t");
    write_base(provider, url, &text);
    if ((rc = tw_buf_finish(op, &text, &endpoint->base)) ||
        (rc = tw_str_set(op, &endpoint->query, strchr(url, '?'))))
        return rc;
    if (!tw_url_origin(endpoint->base, &origin) || !tw_str_starts(origin.scheme, "http"))
        return tw_op_fail(op, TW_EUSAGE, "the address of %s is no http or https URL: check %s",
                          provider->name,
                          provider->url_variable ? provider->url_variable : "--base-url");
    tw_buf_printf(&text, "%s (", provider->name);
    tw_origin_write(&text, &origin);
    tw_buf_putc(&text, ')');
    return tw_buf_finish(op, &text, &endpoint->label);
}

tw_status tw_endpoint_set_key(tw_op *op, tw_endpoint *endpoint, const char *key)
{
    const char *header = endpoint->provider->key_header;
    char *value = tw_format("%s%s", header ? "" : "Bearer ", key + strspn(key, " \t\r\n"));
    tw_status rc = tw_json_set(op, endpoint->headers, header ? header : "Authorization",
                               value ? tw_json("%s", tw_str_trim(value)) : NULL);

    free(value);
    return rc;
}

static tw_status add_user_headers(tw_op *op, tw_endpoint *endpoint, const tw_config *config,
                                  const char *option)
{
    cJSON *own = tw_config_pairs(config, option);
    const cJSON *header;

    cJSON_ArrayForEach(header, own)
        for (cJSON *ours = endpoint->headers->child, *next; ours; ours = next) {
            next = ours->next;
            if (tw_str_equal_nocase(ours->string, header->string))
                cJSON_Delete(cJSON_DetachItemViaPointer(endpoint->headers, ours));
        }
    return tw_json_merge(op, endpoint->headers, own);
}

tw_status tw_endpoint_set_region(tw_op *op, tw_endpoint *endpoint, const char *region,
                                 const char *source)
{
    tw_status rc = tw_str_set(op, &endpoint->region, region + strspn(region, " \t"));

    if (rc)
        return rc;
    region = tw_str_lower(tw_str_trim(endpoint->region));
    if (region[strspn(region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        return tw_op_fail(op, TW_EUSAGE, "\"%.60s\" is not a region's name: check %s", region,
                          source);
    return TW_OK;
}

static tw_status open_cloud(tw_op *op, tw_endpoint *endpoint, const char *url)
{
    tw_buf regional = {0};
    tw_status rc;

    if (!(rc = endpoint->provider->cloud->open(op, endpoint, &regional)) &&
        !(rc = tw_buf_check(op, &regional)))
        rc = set_address(op, endpoint, url ? url : regional.data);
    tw_buf_clear(&regional);
    return rc;
}

static tw_status open_with_key(tw_op *op, tw_endpoint *endpoint, const char *url,
                               bool has_user_headers)
{
    const tw_provider *provider = endpoint->provider;

    if (!url && !provider->url)
        return tw_op_fail(op, TW_EUSAGE, "%s needs your resource's address: set %s or --base-url",
                          provider->name, provider->url_variable);
    /* A gateway may need no key, or take it in a header of its own. */
    if (!endpoint->has_key && !provider->local && !has_user_headers && (!url || !provider->url))
        return tw_op_fail(op, TW_EUSAGE, "%s needs a key: export %s=...", provider->name,
                          provider->key_variables[0]);
    return set_address(op, endpoint, url ? url : provider->url);
}

tw_status tw_endpoint_open(tw_op *op, const tw_config *config, const tw_provider *provider,
                           const char *url, const char *header_option, tw_endpoint *endpoint)
{
    const char *const *extra = provider->wire->extra_header;
    const char *key = tw_provider_key(provider);
    bool has_user_headers =
        header_option && cJSON_GetArraySize(tw_config_list(config, header_option));
    tw_status rc;

    if (!url)
        url = tw_llm_variable(provider->url_variable);
    *endpoint = (tw_endpoint){.provider = provider,
                              .headers = tw_json("{'Content-Type':'application/json'}"),
                              .credentials_name = tw_provider_key_variable(provider),
                              .is_users_url = url != NULL};
    if (!endpoint->headers)
        return tw_op_nomem(op);
    if ((key && (rc = tw_endpoint_set_key(op, endpoint, key))) ||
        (extra[0] &&
         (rc = tw_json_set(op, endpoint->headers, extra[0], tw_json("%s", extra[1])))) ||
        (has_user_headers && (rc = add_user_headers(op, endpoint, config, header_option))))
        return rc;
    endpoint->has_key = key || cJSON_GetObjectItem(endpoint->headers, "authorization");
    rc = provider->cloud ? open_cloud(op, endpoint, url)
                         : open_with_key(op, endpoint, url, has_user_headers);
    return rc ? rc : tw_http_new(op, &endpoint->http);
}

tw_status tw_endpoint_send(tw_op *op, tw_endpoint *endpoint, const tw_http_request *request,
                           tw_http_reply *reply)
{
    const tw_cloud *cloud = endpoint->provider->cloud;
    tw_http_request with_headers = *request;

    with_headers.headers = endpoint->headers;
    if (cloud && !endpoint->has_key)
        return cloud->send(op, endpoint, &with_headers, reply);
    return tw_http_send(op, endpoint->http, &with_headers, reply);
}

void tw_endpoint_close(tw_endpoint *endpoint)
{
    free(endpoint->base);
    free(endpoint->query);
    free(endpoint->label);
    free(endpoint->region);
    free(endpoint->project_path);
    free(endpoint->key_id);
    free(endpoint->secret_key);
    cJSON_Delete(endpoint->service_account);
    cJSON_Delete(endpoint->headers);
    tw_http_free(endpoint->http);
    *endpoint = (tw_endpoint){0};
}

/* Vertex's names have an @ before their date, and its SDKs send that unescaped. */
static void write_model(tw_buf *out, const char *model)
{
    tw_buf escaped = {0};

    tw_percent_encode(&escaped,
                      tw_str_starts(model, "models/") ? model + strlen("models/") : model);
    tw_str_replace(out, tw_buf_text(&escaped), "%40", "@");
    out->failed |= escaped.failed;
    tw_buf_clear(&escaped);
}

void tw_endpoint_url(const tw_endpoint *endpoint, const char *path, const char *model, tw_buf *out)
{
    const char *slot = strstr(path, "{model}");
    bool dated = endpoint->provider->has_deployments && !ends_in_version(endpoint->base);

    tw_buf_puts(out, endpoint->base);
    tw_buf_puts(out, endpoint->project_path);
    if (dated && strcmp(path, tw_wire_responses.path) != 0) {
        tw_buf_puts(out, "/deployments/");
        tw_percent_encode(out, model);
    }
    if (slot) {
        tw_buf_add(out, path, (size_t)(slot - path));
        write_model(out, model);
        path = slot + strlen("{model}");
    }
    tw_buf_puts(out, path);
    tw_buf_puts(out, endpoint->query);
    if (dated && !(endpoint->query && strstr(endpoint->query, "api-version="))) {
        const char *version = tw_llm_variable("OPENAI_API_VERSION");
        tw_buf_puts(out, endpoint->query ? "&api-version=" : "?api-version=");
        tw_percent_encode(out, version ? version : azure_api_version);
    }
}

void tw_endpoint_mask(const tw_endpoint *endpoint, tw_buf *text)
{
    const cJSON *header;

    cJSON_ArrayForEach(header, endpoint->headers) {
        const char *space = strrchr(header->valuestring, ' ');
        const char *secret = space ? space + 1 : header->valuestring;
        tw_buf masked = {.failed = text->failed};

        if (strlen(secret) < MIN_KEY_SIZE || tw_str_equal(header->string, "Content-Type") ||
            tw_str_equal(header->string, endpoint->provider->wire->extra_header[0]))
            continue;
        tw_str_replace(&masked, tw_buf_text(text), secret, "[key]");
        tw_buf_clear(text);
        *text = masked;
    }
}
