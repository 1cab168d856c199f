/* Filling placeholders. */
#include "tools/guards/secrets.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"
#include "base/url.h"
#include "tools/guards/totp.h"

#define OPEN "<secret>"
#define CLOSE "</secret>"

bool tw_has_placeholder(const char *text)
{
    return tw_str_find_nocase(text, OPEN) || tw_str_find_nocase(text, CLOSE);
}

bool tw_json_has_placeholder(const cJSON *value)
{
    const cJSON *child;
    cJSON_ArrayForEach(child, value)
        if (tw_json_has_placeholder(child))
            return true;
    return value && cJSON_IsString(value) && tw_has_placeholder(value->valuestring);
}

tw_status tw_secrets_hide(tw_op *op, tw_secrets *secrets, const char *name, const char *value)
{
    char *placeholder = tw_format(OPEN "%s" CLOSE, name);
    tw_status rc =
        placeholder ? tw_mask_add(op, &secrets->mask, value, placeholder) : tw_op_nomem(op);
    free(placeholder);
    return rc;
}

tw_status tw_secret_scope_admits(tw_op *op, const char *scope, const char *origin, bool *out)
{
    static const char either_scheme[] = "http*://";
    bool any_scheme = tw_str_starts(scope, either_scheme) || tw_str_equal(scope, "*");
    if (tw_str_starts(scope, either_scheme))
        scope += strlen(either_scheme);
    tw_domain domain;
    tw_origin parsed;
    tw_status rc = tw_domain_parse(op, scope, &domain);
    *out = !rc && origin && tw_url_origin(origin, &parsed) && tw_domain_matches(&domain, &parsed);
    /* A bare host must not let a secret travel in the clear. */
    if (*out && !any_scheme && !domain.origin.scheme[0])
        *out = tw_str_equal(parsed.scheme, "https") || tw_origin_is_loopback(&parsed);
    return rc;
}

static tw_status refuse(tw_op *op, const tw_secrets *secrets, const char *name, const char *origin)
{
    tw_buf scopes = {0}, names = {0};
    const cJSON *entry;
    cJSON_ArrayForEach(entry, secrets->entries) {
        if (tw_json_is(entry, "name", name))
            tw_buf_printf(&scopes, "%s%s", scopes.size ? ", " : "",
                          tw_json_string(entry, "scope", ""));
        tw_buf_printf(&names, "%s%s", names.size ? ", " : "", tw_json_string(entry, "name", ""));
    }
    tw_origin parsed;
    bool is_in_clear = tw_url_origin(origin, &parsed) && tw_str_equal(parsed.scheme, "http") &&
                       !tw_origin_is_loopback(&parsed);
    if (scopes.size)
        tw_op_set_message(op, "the secret \"%s\" is for %s, and this field belongs to %s%s", name,
                          tw_buf_text(&scopes), origin,
                          is_in_clear ? " (a pattern with no scheme means https: for plain http, "
                                        "the user must write http:// before it)"
                                      : "");
    else if (tw_secrets_loaded(secrets))
        tw_op_set_message(op, "there is no secret \"%.80s\"; the names are %s", name,
                          tw_buf_text(&names));
    else
        tw_op_set_message(op, "there is no secret \"%.80s\": none are loaded", name);
    tw_buf_clear(&scopes);
    tw_buf_clear(&names);
    return tw_op_wrap(op, TW_EBLOCKED, "nothing was typed");
}

/* The entry with the narrowest scope that admits the origin, or NULL. */
static tw_status choose(tw_op *op, const tw_secrets *secrets, const char *name, const char *origin,
                        const cJSON **out)
{
    const cJSON *entry;
    size_t best = 0;
    *out = NULL;
    cJSON_ArrayForEach(entry, secrets->entries) {
        const char *scope = tw_json_string(entry, "scope", NULL);
        bool admitted = tw_json_is(entry, "name", name);
        tw_status rc =
            admitted && scope ? tw_secret_scope_admits(op, scope, origin, &admitted) : TW_OK;
        if (rc)
            return rc;
        size_t narrowness = !scope ? 1 : 1 + strlen(scope) + (strchr(scope, '*') ? 0 : 1000);
        if (admitted && narrowness > best) {
            best = narrowness;
            *out = entry;
        }
    }
    return TW_OK;
}

static tw_status fill_one(tw_op *op, tw_secrets *secrets, const char *name, const char *origin,
                          tw_buf *out)
{
    const cJSON *entry;
    tw_status rc = choose(op, secrets, name, origin, &entry);
    if (rc || !entry)
        return rc ? rc : refuse(op, secrets, name, origin);
    const char *value = tw_json_string(entry, "value", "");
    if (!tw_json_bool(entry, "totp", false)) {
        tw_buf_puts(out, value);
        return TW_OK;
    }
    size_t start = out->size;
    rc = tw_totp_code(op, value, tw_wall_ms() / 1000, out);
    return rc ? rc : tw_secrets_hide(op, secrets, name, tw_buf_text(out) + start);
}

tw_status tw_secrets_fill(tw_op *op, tw_secrets *secrets, const char *text, const char *origin,
                          tw_buf *out)
{
    while (tw_has_placeholder(text)) {
        const char *open = tw_str_find_nocase(text, OPEN), *close = tw_str_find_nocase(text, CLOSE);
        if (!open || !close || close < open)
            return tw_op_fail(op, TW_EBLOCKED,
                              "nothing was typed: write a secret as " OPEN "name" CLOSE);
        tw_buf_add(out, text, open - text);
        open += strlen(OPEN);
        char *name = strndup(open, close - open);
        tw_status rc =
            name ? fill_one(op, secrets, tw_str_trim(name), origin, out) : tw_op_nomem(op);
        free(name);
        if (rc)
            return rc;
        text = close + strlen(CLOSE);
    }
    tw_buf_puts(out, text);
    return tw_buf_check(op, out);
}

void tw_secrets_describe(const tw_secrets *secrets, tw_buf *out)
{
    const cJSON *entry;
    if (tw_secrets_loaded(secrets))
        tw_buf_puts(out, "To type one of these, write its placeholder in the text of input. The "
                         "value is filled in for you and never shown.\n");
    cJSON_ArrayForEach(entry, secrets->entries) {
        const char *scope = tw_json_string(entry, "scope", NULL);
        tw_buf_printf(out, OPEN "%s" CLOSE "%s%s%s\n", tw_json_string(entry, "name", ""),
                      tw_json_bool(entry, "totp", false) ? " (the current one-time code)" : "",
                      scope ? " only on " : "", scope ? scope : "");
    }
}

void tw_secrets_clear(tw_secrets *secrets)
{
    cJSON *entry;
    cJSON_ArrayForEach(entry, secrets->entries) {
        char *value = cJSON_GetStringValue(tw_json_get(entry, "value"));
        if (value)
            tw_wipe(value, strlen(value));
    }
    cJSON_Delete(secrets->entries);
    secrets->entries = NULL;
    tw_mask_clear(&secrets->mask);
}
