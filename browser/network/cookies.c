#include "browser/network/cookies.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { DOMAIN, SUBDOMAINS, PATH, SECURE, EXPIRES, NAME, VALUE, FIELD_COUNT };

static const char http_only_mark[] = "#HttpOnly_";

/* Fields are set apart by tabs, or by spaces where an editor has replaced those. */
static int split_fields(char *line, char *fields[FIELD_COUNT])
{
    bool tabs = strchr(line, '\t') != NULL;
    int count = 0;
    while (line && count < FIELD_COUNT) {
        line += tabs ? 0 : strspn(line, " ");
        fields[count] = count == VALUE && !tabs ? line : strsep(&line, tabs ? "\t" : " ");
        count++;
    }
    return count;
}

static tw_status add_line(tw_op *op, cJSON *cookies, char *line)
{
    line += strspn(line, " ");
    bool http_only = tw_str_starts_nocase(line, http_only_mark);
    if (tw_str_blank(line) || (line[0] == '#' && !http_only))
        return TW_OK;
    char *fields[FIELD_COUNT] = {0};
    double expires = 0;
    if (split_fields(line + (http_only ? strlen(http_only_mark) : 0), fields) < VALUE ||
        tw_str_blank(fields[SUBDOMAINS]) ||
        (*fields[EXPIRES] && !tw_str_number(fields[EXPIRES], &expires)))
        return tw_op_fail(op, TW_EUSAGE,
                          "expected a storage state in JSON, or the fields of a cookies.txt: "
                          "domain, subdomains, path, secure, expiry, name and value");
    bool below = tw_str_equal_nocase(fields[SUBDOMAINS], "TRUE") && fields[DOMAIN][0] != '.';
    char *domain = tw_format("%s%s", below ? "." : "", fields[DOMAIN]);
    if (!domain)
        return tw_op_nomem(op);
    tw_status rc = tw_json_push(
        op, cookies,
        tw_json("{name:%s, value:%s, domain:%s, path:%s, expires:%f, httpOnly:%b, secure:%b}",
                fields[NAME], fields[VALUE] ? fields[VALUE] : "", domain, fields[PATH],
                expires > 0 ? expires : -1.0, http_only,
                tw_str_equal_nocase(fields[SECURE], "TRUE")));
    free(domain);
    return rc;
}

static tw_status parse_netscape(tw_op *op, const char *text, cJSON **cookies)
{
    char *copy = strdup(text), *rest = copy;
    *cookies = cJSON_CreateArray();
    tw_status rc = copy && *cookies ? TW_OK : tw_op_nomem(op);
    for (int number = 1; !rc && rest; number++)
        if ((rc = add_line(op, *cookies, strsep(&rest, "\n"))))
            tw_op_prefix_message(op, "line %d", number);
    free(copy);
    return rc;
}

bool tw_is_cookies_txt(const char *text)
{
    return !strchr("{[", text[strspn(text, " \t\n")]);
}

void tw_cookies_txt_write(tw_buf *out, const cJSON *cookies)
{
    const cJSON *cookie;
    tw_buf_puts(out, "# Netscape HTTP Cookie File\n");
    cJSON_ArrayForEach(cookie, cookies) {
        const char *domain = tw_json_string(cookie, "domain", "");
        double expires = tw_json_number(cookie, "expires", 0);
        tw_buf_printf(out, "%s%s\t%s\t%s\t%s\t%lld\t%s\t%s\n",
                      tw_json_bool(cookie, "httpOnly", false) ? http_only_mark : "", domain,
                      *domain == '.' ? "TRUE" : "FALSE", tw_json_string(cookie, "path", "/"),
                      tw_json_bool(cookie, "secure", false) ? "TRUE" : "FALSE",
                      expires > 0 ? (long long)expires : 0, tw_json_string(cookie, "name", ""),
                      tw_json_string(cookie, "value", ""));
    }
}

tw_status tw_storage_state_parse(tw_op *op, const char *text, cJSON **out)
{
    *out = NULL;
    cJSON *value = NULL;
    tw_status rc = tw_str_blank(text) || tw_is_cookies_txt(text)
                       ? parse_netscape(op, text, &value)
                       : tw_json_parse_text(op, text, &value);
    if (!rc && cJSON_IsObject(value) && value->child && !tw_json_get(value, "cookies") &&
        !tw_json_get(value, "origins"))
        rc = tw_op_fail(op, TW_EUSAGE, "a storage state has \"cookies\" or \"origins\"");
    if (rc) {
        cJSON_Delete(value);
        return rc;
    }
    *out = cJSON_IsArray(value) ? tw_json("{cookies:%o}", value) : value;
    return *out ? TW_OK : tw_op_nomem(op);
}

static const char *same_site_of(const cJSON *cookie)
{
    const char *given = tw_json_string(cookie, "sameSite", "");
    if (tw_str_equal_nocase(given, "Strict"))
        return "Strict";
    if (tw_str_equal_nocase(given, "Lax"))
        return "Lax";
    /* The browser drops a cookie that is for all sites and not secure. */
    bool none = tw_str_equal_nocase(given, "None") || tw_str_equal(given, "no_restriction");
    return none && tw_json_bool(cookie, "secure", false) ? "None" : NULL;
}

static tw_status add_for_cdp(tw_op *op, cJSON *list, const cJSON *cookie)
{
    const char *name = tw_json_string(cookie, "name", NULL);
    const char *value = tw_json_string(cookie, "value", NULL);
    const char *domain = tw_json_string(cookie, "domain", NULL);
    const char *url = tw_json_string(cookie, "url", NULL);
    const char *partition = tw_json_string(cookie, "partitionKey", NULL);
    if (!name || !value || !(domain || url))
        return tw_op_fail(op, TW_EUSAGE, "each cookie needs a name, a value and a domain, as text");
    double expires;
    if (!tw_str_number(tw_json_string(cookie, "expires", ""), &expires))
        expires = tw_json_number(cookie, "expires", tw_json_number(cookie, "expirationDate", -1));
    if (expires > 0 && expires * 1000 < (double)tw_wall_ms())
        return TW_OK;
    cJSON *param =
        tw_json("{name:%s, value:%s, domain:%s, url:%s, path:%s, httpOnly:%b, secure:%b, "
                "sameSite:%s}",
                name, value, domain, url, tw_json_string(cookie, "path", "/"),
                tw_json_bool(cookie, "httpOnly", false), tw_json_bool(cookie, "secure", false),
                same_site_of(cookie));
    tw_status rc = tw_json_push(op, list, param);
    if (!rc && expires > 0)
        rc = tw_json_set(op, param, "expires", cJSON_CreateNumber(expires));
    if (!rc && partition)
        rc = tw_json_set(op, param, "partitionKey",
                         tw_json("{topLevelSite:%s, hasCrossSiteAncestor:%b}", partition,
                                 tw_json_bool(cookie, "_crHasCrossSiteAncestor", true)));
    return rc;
}

tw_status tw_cookies_to_cdp(tw_op *op, const cJSON *cookies, cJSON **out)
{
    *out = NULL;
    if (cookies && !cJSON_IsArray(cookies))
        return tw_op_fail(op, TW_EUSAGE, "\"cookies\" must be an array");
    cJSON *list = cJSON_CreateArray();
    tw_status rc = list ? TW_OK : tw_op_nomem(op);
    const cJSON *cookie;
    cJSON_ArrayForEach(cookie, cookies)
        if (!rc)
            rc = add_for_cdp(op, list, cookie);
    if (rc)
        cJSON_Delete(list);
    else
        *out = list;
    return rc;
}

static int compare_cookies(const void *first, const void *second)
{
    static const char *const keys[] = {"domain", "path", "name"};
    int order = 0;
    for (size_t i = 0; !order && i < TW_COUNT(keys); i++)
        order = strcmp(tw_json_string(*(const cJSON *const *)first, keys[i], ""),
                       tw_json_string(*(const cJSON *const *)second, keys[i], ""));
    return order;
}

static cJSON *from_cdp(const cJSON *cookie)
{
    const cJSON *partition = tw_json_get(cookie, "partitionKey");
    return tw_json("{name:%s, value:%s, domain:%s, path:%s, expires:%f, httpOnly:%b, secure:%b, "
                   "sameSite:%s, partitionKey:%j, _crHasCrossSiteAncestor:%j}",
                   tw_json_string(cookie, "name", ""), tw_json_string(cookie, "value", ""),
                   tw_json_string(cookie, "domain", ""), tw_json_string(cookie, "path", "/"),
                   tw_json_number(cookie, "expires", -1), tw_json_bool(cookie, "httpOnly", false),
                   tw_json_bool(cookie, "secure", false), tw_json_string(cookie, "sameSite", "Lax"),
                   tw_json_get(partition, "topLevelSite"),
                   tw_json_get(partition, "hasCrossSiteAncestor"));
}

cJSON *tw_cookies_from_cdp(const cJSON *cookies)
{
    const cJSON **sorted = calloc((size_t)cJSON_GetArraySize(cookies) + 1, sizeof *sorted), *cookie;
    if (!sorted)
        return NULL;
    size_t count = 0;
    cJSON_ArrayForEach(cookie, cookies)
        sorted[count++] = cookie;
    qsort(sorted, count, sizeof *sorted, compare_cookies);
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; list && i < count; i++) {
        if (!cJSON_AddItemToArray(list, from_cdp(sorted[i]))) {
            cJSON_Delete(list);
            list = NULL;
        }
    }
    free(sorted);
    return list;
}
