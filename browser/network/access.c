#include "browser/network/access.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

static bool is_header_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!tw_is_alpha(*c) && !tw_is_digit(*c) && !strchr("!#$%&'*+-.^_`|~", *c))
            return false;
    return *name;
}

/* Splits DOMAIN=NAME:VALUE in place, and adds it. Any TW_EUSAGE still needs its message. */
static tw_status add_site_pair(tw_op *op, tw_site_pairs *pairs, char *text, bool is_header)
{
    char *name = strchr(text, '=');
    char *value = name ? strchr(name, ':') : NULL;
    if (!value)
        return TW_EUSAGE;
    *name++ = *value++ = '\0';
    if (is_header && !is_header_name(name))
        return TW_EUSAGE;
    tw_status rc = tw_domains_add(op, &pairs->domains, text);
    if (!rc && !pairs->pairs && !(pairs->pairs = cJSON_CreateArray()))
        rc = tw_op_nomem(op);
    if (rc)
        return rc;
    return tw_json_push(
        op, pairs->pairs,
        tw_json("{name:%s, value:%s}", name, is_header ? tw_str_trim(value) : value));
}

static tw_status add_common_header(tw_op *op, tw_access *access, char *text)
{
    char *value = strchr(text, ':');
    if (value)
        *value++ = '\0';
    if (!value || !is_header_name(text))
        return TW_EUSAGE;
    if (!access->headers && !(access->headers = cJSON_CreateObject()))
        return tw_op_nomem(op);
    return tw_json_set(op, access->headers, text, tw_json("%s", tw_str_trim(value)));
}

static tw_status add_entry(tw_op *op, tw_access *access, const char *entry, bool is_header)
{
    char *text = strdup(entry);
    if (!text)
        return tw_op_nomem(op);
    tw_status rc =
        add_site_pair(op, is_header ? &access->site_headers : &access->logins, text, is_header);
    if (rc == TW_EUSAGE && is_header) {
        memcpy(text, entry, strlen(entry) + 1);
        rc = add_common_header(op, access, text);
    }
    free(text);
    /* The entry holds a credential, so it is not quoted. */
    if (rc == TW_EUSAGE)
        return tw_op_fail(op, rc, "%s",
                          is_header ? "--extra-header: expected NAME:VALUE or DOMAIN=NAME:VALUE, "
                                      "such as example.com=X-Team:blue"
                                    : "--http-credentials: expected DOMAIN=USER:PASSWORD, such as "
                                      "https://example.com=kim:secret");
    return rc;
}

tw_status tw_access_read(tw_op *op, tw_access *access, const tw_config *config)
{
    *access = (tw_access){0};
    tw_status rc;
    const cJSON *entry;
    cJSON_ArrayForEach(entry, tw_config_list(config, "http-credentials"))
        if ((rc = add_entry(op, access, entry->valuestring, false)))
            return rc;
    cJSON_ArrayForEach(entry, tw_config_list(config, "extra-header"))
        if ((rc = add_entry(op, access, entry->valuestring, true)))
            return rc;
    return tw_domains_read(op, &access->trusted, config, "trust-host");
}

void tw_access_clear(tw_access *access)
{
    tw_domains_clear(&access->logins.domains);
    cJSON_Delete(access->logins.pairs);
    tw_domains_clear(&access->site_headers.domains);
    cJSON_Delete(access->site_headers.pairs);
    cJSON_Delete(access->headers);
    tw_domains_clear(&access->trusted);
    *access = (tw_access){0};
}

const cJSON *tw_access_login(const tw_access *access, const tw_origin *origin)
{
    const tw_domain *domain = access->logins.domains.items;
    const cJSON *login;
    cJSON_ArrayForEach(login, access->logins.pairs)
        if (tw_domain_matches(domain++, origin))
            return login;
    return NULL;
}

cJSON *tw_access_headers(const tw_access *access, const tw_origin *origin, const cJSON *headers)
{
    if (!tw_domains_match(&access->site_headers.domains, origin))
        return NULL;
    tw_op op;
    tw_op_init(&op, NULL, 0);
    cJSON *list = cJSON_CreateArray();
    tw_status rc = list ? TW_OK : TW_ENOMEM;
    const cJSON *header;
    cJSON_ArrayForEach(header, headers)
        if (!rc)
            rc = tw_json_push(&op, list, tw_json("{name:%s, value:%j}", header->string, header));
    /* Of two with one name, the browser keeps the later. */
    const tw_domain *domain = access->site_headers.domains.items;
    cJSON_ArrayForEach(header, access->site_headers.pairs)
        if (tw_domain_matches(domain++, origin) && !rc)
            rc = tw_json_push(&op, list, tw_json("%j", header));
    if (rc)
        cJSON_Delete(list);
    return rc ? NULL : list;
}
