/* Finding the address of a browser that runs. */
#include <stdlib.h>
#include <string.h>

#include "base/http.h"
#include "base/text/str.h"
#include "base/url.h"
#include "browser/launch/launch.h"

/* The query stays, since hosted browsers take their token there. */
static char *version_url(const char *url)
{
    const char *query = url + strcspn(url, "?#");
    size_t size = (size_t)(query - url);
    while (size && url[size - 1] == '/')
        size--;
    static const char page[] = "/json/version";
    if (size > strlen(page) && !strncmp(url + size - strlen(page), page, strlen(page)))
        size -= strlen(page);
    return tw_format("%.*s%s%s", (int)size, url, page, query);
}

/* A browser behind a tunnel or in a container knows only its own loopback address. */
static char *reachable_url(const char *asked, const char *given)
{
    tw_origin origin;
    if (!tw_url_origin(given, &origin) ||
        !(tw_origin_is_loopback(&origin) || tw_str_equal(origin.host, "0.0.0.0")))
        return strdup(given);
    const char *authority = strstr(asked, "://") + 3;
    const char *path = strchr(strstr(given, "://") + 3, '/');
    return tw_format("%s://%.*s%s", tw_str_starts_nocase(asked, "https") ? "wss" : "ws",
                     (int)strcspn(authority, "/?#"), authority, path ? path : "/");
}

/* Chrome's own switch for remote debugging serves no HTTP. It takes this path, without the id that
 * a browser otherwise asks for, and then asks its user. */
static char *switch_url(const char *asked)
{
    return reachable_url(asked, "ws://127.0.0.1/devtools/browser");
}

static tw_status read_version(tw_op *op, const char *url, const tw_http_reply *reply, char **out)
{
    cJSON *version = NULL;
    if (tw_json_parse(op, tw_buf_text(&reply->body), reply->body.size, &version) == TW_ENOMEM)
        return TW_ENOMEM;
    const char *given = tw_json_string(version, "webSocketDebuggerUrl", "");
    tw_status rc = TW_OK;
    if (!tw_str_starts(given, "ws://") && !tw_str_starts(given, "wss://"))
        rc = tw_op_fail(op, TW_EBROWSER, "it answers (HTTP %d), but not as a browser",
                        reply->status);
    else if (!(*out = reachable_url(url, given)))
        rc = tw_op_nomem(op);
    cJSON_Delete(version);
    return rc;
}

tw_status tw_endpoint_resolve(tw_op *op, const char *url, char **out)
{
    *out = NULL;
    if (tw_str_starts_nocase(url, "ws"))
        return tw_str_set(op, out, url);
    char *address = version_url(url);
    if (!address)
        return tw_op_nomem(op);
    tw_http *http = NULL;
    tw_http_reply reply = {0};
    tw_status rc = tw_http_new(op, &http);
    if (!rc)
        rc = tw_http_send(op, http, &(tw_http_request){.url = address, .max_reply_size = 1 << 20},
                          &reply);
    if (!rc && reply.status == 404)
        rc = (*out = switch_url(url)) ? TW_OK : tw_op_nomem(op);
    else if (!rc)
        rc = read_version(op, url, &reply, out);
    tw_http_reply_clear(&reply);
    tw_http_free(http);
    free(address);
    return rc;
}
