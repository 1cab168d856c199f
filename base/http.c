#include "base/http.h"

#include <curl/curl.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text/str.h"
#include "base/url.h"

enum { DEFAULT_MAX_REPLY = 16 << 20, CONNECT_TIMEOUT_MS = 20000, POLL_MS = 25 };

/* The multi interface keeps connections open, and lets a wait look at its op. */
struct tw_http {
    CURLM *multi;
    CURL *easy;
};

typedef struct {
    const tw_http_request *request;
    tw_http_reply *reply;
    size_t limit;
    bool too_large;
    bool complete;
    char error[CURL_ERROR_SIZE];
} transfer;

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

tw_status tw_http_new(tw_op *op, tw_http **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    tw_http *http = calloc(1, sizeof *http);
    *out = NULL;
    if (!http || !(http->multi = curl_multi_init()) || !(http->easy = curl_easy_init())) {
        tw_http_free(http);
        return tw_op_nomem(op);
    }
    *out = http;
    return TW_OK;
}

void tw_http_free(tw_http *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->easy);
    curl_multi_cleanup(http->multi);
    free(http);
}

static size_t on_body(char *bytes, size_t one, size_t size, void *user)
{
    (void)one;
    transfer *t = user;
    tw_buf *body = &t->reply->body;
    if ((t->too_large = size > t->limit - body->size))
        return 0;
    tw_buf_add(body, bytes, size);
    if (!body->failed && t->request->is_complete)
        t->complete = t->request->is_complete(t->request->user, body);
    return body->failed || t->complete ? 0 : size;
}

static tw_status add_header(tw_op *op, struct curl_slist **list, const char *name,
                            const char *value)
{
    if (!*name || name[strcspn(name, ": \t\r\n")] || strpbrk(value, "\r\n"))
        return tw_op_fail(op, TW_EUSAGE, "header \"%s\" has a bad name or holds a line break",
                          name);
    char *line = tw_format("%s: %s", name, value);
    struct curl_slist *longer = line ? curl_slist_append(*list, line) : NULL;
    free(line);
    if (!longer)
        return tw_op_nomem(op);
    *list = longer;
    return TW_OK;
}

static tw_status make_headers(tw_op *op, const tw_http_request *request, struct curl_slist **list)
{
    /* An empty value removes the header, and with it a round trip before each large body. Older
     * versions of libcurl would still sign it. */
    tw_status rc = request->aws.service ? TW_OK : add_header(op, list, "Expect", "");
    const cJSON *header;
    cJSON_ArrayForEach(header, request->headers)
        if (!rc && cJSON_IsString(header))
            rc = add_header(op, list, header->string, header->valuestring);
    return rc;
}

/* A libcurl or OpenSSL that travels in a package looks for the CAs where its builder kept them. */
const char *tw_ca_bundle(void)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *named = getenv("SSL_CERT_FILE");
    if (!tw_str_blank(named))
        return named;
    if (!access(X509_get_default_cert_file(), R_OK))
        return X509_get_default_cert_file();
    for (size_t i = 0; i < TW_COUNT(usual); i++)
        if (!access(usual[i], R_OK))
            return usual[i];
    return NULL;
}

static bool finds_own_bundle(CURL *easy)
{
    char *built_in = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &built_in);
    return !built_in || !access(built_in, R_OK);
}

static void set_route(CURL *easy, const char *url)
{
    tw_origin origin;
    if (tw_url_origin(url, &origin) && tw_origin_is_loopback(&origin))
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    const char *bundle = getenv("CURL_CA_BUNDLE"), *folder = getenv("SSL_CERT_DIR");
    if (tw_str_blank(bundle) && (!tw_str_blank(getenv("SSL_CERT_FILE")) || !finds_own_bundle(easy)))
        bundle = tw_ca_bundle();
    if (!tw_str_blank(bundle))
        curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    if (!tw_str_blank(folder))
        curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
}

static void set_options(CURL *easy, transfer *t, struct curl_slist *headers)
{
    const tw_http_request *request = t->request;
    curl_easy_reset(easy);
    set_route(easy, request->url);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tabwright/" TW_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, t->error);
    curl_easy_setopt(easy, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)t->limit);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, t);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    }
}

/* AWS signs a path with its escapes escaped again, which libcurl does from 8.14 on. An older one is
 * given that form as the address, and the true path as what to send. */
static bool escape_path_for_signing(CURL *easy, const char *url)
{
    const char *host = strstr(url, "://"), *path = host ? strchr(host + 3, '/') : NULL;
    tw_buf escaped = {0};
    if (!path || curl_version_info(CURLVERSION_NOW)->version_num >= 0x080e00)
        return true;
    tw_str_replace(&escaped, url, "%", "%25");
    bool done = !escaped.failed && !curl_easy_setopt(easy, CURLOPT_URL, escaped.data) &&
                !curl_easy_setopt(easy, CURLOPT_REQUEST_TARGET, path);
    tw_buf_clear(&escaped);
    return done;
}

static tw_status set_signing(tw_op *op, CURL *easy, const tw_http_request *request)
{
    const tw_aws_signing *aws = &request->aws;
    char *scope = tw_format("aws:amz:%s:%s", aws->region, aws->service);
    bool done = scope && !curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, scope) &&
                !curl_easy_setopt(easy, CURLOPT_USERNAME, aws->key_id) &&
                !curl_easy_setopt(easy, CURLOPT_PASSWORD, aws->secret_key) &&
                escape_path_for_signing(easy, request->url);
    free(scope);
    return done ? TW_OK : tw_op_fail(op, TW_EUSAGE, "this libcurl cannot sign requests for AWS");
}

static tw_status drive(tw_op *op, CURLM *multi, CURLcode *result)
{
    tw_status rc;
    while (!(rc = tw_op_check(op))) {
        int running, queued;
        CURLMcode code = curl_multi_perform(multi, &running);
        const CURLMsg *done = curl_multi_info_read(multi, &queued);
        if (done) {
            *result = done->data.result;
            break;
        }
        if (code || (code = curl_multi_poll(multi, NULL, 0, POLL_MS, NULL)))
            return tw_op_fail(op, TW_EIO, "%s", curl_multi_strerror(code));
    }
    return rc;
}

static tw_status explain_transfer(tw_op *op, const transfer *t, CURLcode result)
{
    const char *reason = t->error[0] ? t->error : curl_easy_strerror(result);
    if (t->reply->body.failed || result == CURLE_OUT_OF_MEMORY)
        return tw_op_nomem(op);
    if (t->too_large || result == CURLE_FILESIZE_EXCEEDED)
        return tw_op_fail(op, TW_ELIMIT, "the reply is larger than the limit of %zu bytes",
                          t->limit);
    if (result == CURLE_OK || t->complete)
        return TW_OK;
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE)
        return tw_op_fail(op, TW_EUSAGE, "%s (name your own CA's file in CURL_CA_BUNDLE)", reason);
    bool bad_url = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL;
    return tw_op_fail(op, bad_url ? TW_EUSAGE : TW_EIO, "%s", reason);
}

static tw_status read_head(tw_op *op, CURL *easy, tw_http_reply *reply)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    reply->status = (int)status;
    tw_status rc = (reply->headers = cJSON_CreateObject()) ? TW_OK : tw_op_nomem(op);
    for (struct curl_header *header = NULL;
         !rc && (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header));) {
        char *name = tw_str_lower(strdup(header->name));
        rc = tw_json_set(op, reply->headers, name, cJSON_CreateString(header->value));
        free(name);
    }
    return rc;
}

tw_status tw_http_send(tw_op *op, tw_http *http, const tw_http_request *request,
                       tw_http_reply *reply)
{
    transfer t = {.request = request,
                  .reply = reply,
                  .limit = request->max_reply_size ? request->max_reply_size : DEFAULT_MAX_REPLY};
    struct curl_slist *headers = NULL;
    *reply = (tw_http_reply){0};
    tw_status rc = make_headers(op, request, &headers);
    set_options(http->easy, &t, headers);
    if (!rc && request->aws.service)
        rc = set_signing(op, http->easy, request);
    if (!rc) {
        CURLcode result = CURLE_OK;
        rc = curl_multi_add_handle(http->multi, http->easy) ? tw_op_nomem(op)
                                                            : drive(op, http->multi, &result);
        if (!rc && !(rc = explain_transfer(op, &t, result)))
            rc = read_head(op, http->easy, reply);
        curl_multi_remove_handle(http->multi, http->easy);
    }
    curl_easy_setopt(http->easy, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    return rc;
}

void tw_http_reply_clear(tw_http_reply *reply)
{
    cJSON_Delete(reply->headers);
    tw_buf_clear(&reply->body);
    *reply = (tw_http_reply){0};
}

int64_t tw_http_retry_after_ms(const char *value)
{
    double seconds;
    if (tw_str_number(value, &seconds))
        return seconds < 0 ? -1 : (int64_t)((seconds < 1e9 ? seconds : 1e9) * 1000);
    time_t date = value ? curl_getdate(value, NULL) : -1;
    if (date < 0)
        return -1;
    int64_t delay = (int64_t)date * 1000 - tw_wall_ms();
    return delay > 0 ? delay : 0;
}
