/* Addresses, and whether a text is what a flow says that it is. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/regex.h"
#include "base/text/str.h"
#include "base/url.h"
#include "flow/run/run.h"

/* ---- Addresses ---- */

static bool is_web_address(const char *url)
{
    return tw_str_starts_nocase(url, "http://") || tw_str_starts_nocase(url, "https://");
}

static const char *after_origin(const char *url)
{
    const char *host = strstr(url, "://") + 3;
    return host + strcspn(host, "/?#");
}

static tw_status origin_of(tw_op *op, const char *url, char **out)
{
    tw_origin origin;
    tw_buf text = {0};
    if (tw_url_origin(url, &origin))
        tw_origin_write(&text, &origin);
    else
        tw_buf_add(&text, url, (size_t)(after_origin(url) - url));
    return tw_buf_finish(op, &text, out);
}

tw_status tw_run_move_to(tw_op *op, tw_flow_state *run, const char *url)
{
    tw_buf complete = {0};
    if (!url)
        return TW_OK;
    tw_url_complete(&complete, url);
    tw_status rc = tw_buf_finish(op, &complete, &run->base);
    if (!rc && !is_web_address(run->base))
        return tw_op_fail(op, TW_EUSAGE, "a flow can be moved to an http or https address, not %s",
                          url);
    return rc ? rc : origin_of(op, run->base, &run->new_origin);
}

/* The first site that a flow names is its own. */
static tw_status move_address(tw_op *op, tw_flow_state *run, const char *url, char **out)
{
    char *origin;
    tw_status rc = origin_of(op, url, &origin);
    if (!rc && !run->home_origin)
        rc = tw_str_set(op, &run->home_origin, origin);
    if (!rc) {
        bool moves = run->new_origin && !strcmp(origin, run->home_origin);
        const char *rest = after_origin(url);
        *out = tw_format("%s%s%s", moves ? run->new_origin : origin, *rest == '/' ? "" : "/", rest);
        if (strchr(origin, '*') || memchr(url, '@', (size_t)(rest - url)))
            rc = moves ? TW_OK : tw_str_set(op, out, url);
    }
    free(origin);
    return rc || *out ? rc : tw_op_nomem(op);
}

static tw_status resolve_relative(tw_op *op, tw_flow_state *run, const char *address, char **out)
{
    tw_buf here = {0};
    tw_context *context;
    tw_status rc = TW_OK;
    if (run->base)
        tw_buf_puts(&here, run->base);
    else if (!(rc = tw_session_context(op, run->session, &context)))
        tw_context_url(context, &here);
    if (!rc && !(rc = tw_buf_check(op, &here)) && !is_web_address(tw_buf_text(&here)))
        rc = tw_op_fail(op, TW_EUSAGE, "no site is known for %s; give --url, or a whole address",
                        address);
    if (!rc && !run->home_origin)
        rc = origin_of(op, here.data, &run->home_origin);
    if (!rc && address[0] == '/' && address[1] != '/') {
        tw_buf_truncate(&here, (size_t)(after_origin(here.data) - here.data));
        tw_buf_puts(&here, address);
        return tw_buf_finish(op, &here, out);
    }
    if (!rc)
        rc = tw_url_resolve(op, here.data, address, out);
    tw_buf_clear(&here);
    return rc;
}

/* "shop.example/a" and "localhost:8000" name a site; "cart", "cart.html" and "./a.b" do not. */
static bool names_a_site(const tw_flow_state *run, const char *address)
{
    size_t first = strcspn(address, "/?#");
    if (address[0] == '.' || !first)
        return false;
    if (memchr(address, ':', first))
        return true;
    const char *dot = tw_find_last(address, '.', first);
    return dot && !(run->base && (tw_str_starts(dot, ".htm") || tw_str_starts(dot, ".php")));
}

tw_status tw_run_address(tw_op *op, tw_flow_state *run, const char *address, char **out)
{
    tw_buf url = {0};
    *out = NULL;
    if (address[0] == '*')
        return tw_str_set(op, out, address);
    if (!names_a_site(run, address))
        return resolve_relative(op, run, address, out);
    if (is_web_address(address))
        tw_buf_puts(&url, address);
    else
        tw_url_complete(&url, address);
    if (url.failed || !is_web_address(tw_buf_text(&url)))
        return tw_buf_finish(op, &url, out);
    tw_status rc = move_address(op, run, url.data, out);
    tw_buf_clear(&url);
    return rc;
}

tw_status tw_run_request(tw_op *op, tw_flow_state *run, const char *request, char method[16],
                         char **pattern)
{
    size_t size = strcspn(request, " ");
    bool has_method = request[size] && size < 16 && tw_is_alpha(request[0]);
    for (size_t i = 0; has_method && i < size; i++) {
        has_method = tw_is_alpha(request[i]);
        method[i] = (char)(request[i] & ~0x20);
    }
    method[has_method ? size : 0] = 0;
    if (has_method)
        request += size + strspn(request + size, " ");
    return tw_run_address(op, run, request, pattern);
}

bool tw_url_fits(const char *pattern, const char *url)
{
    const char *star = NULL, *resume = NULL;
    const char *end = url + strcspn(url, strchr(pattern, '#')   ? ""
                                         : strchr(pattern, '?') ? "#"
                                                                : "?#");
    while (url < end) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = url;
        } else if (*pattern == *url) {
            pattern++;
            url++;
        } else if (star) {
            pattern = star;
            url = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

tw_status tw_address_fits(tw_op *op, tw_flow_state *run, const cJSON *match, const char *url,
                          bool *fits)
{
    char *pattern;
    if (!cJSON_IsString(match))
        return tw_text_fits(op, match, url, false, fits);
    tw_status rc = tw_run_address(op, run, match->valuestring, &pattern);
    *fits = !rc && tw_url_fits(pattern, url);
    free(pattern);
    return rc;
}

/* ---- Text ---- */

/* Each run of white space, a no-break space too, becomes one space. */
static void add_squeezed(tw_buf *out, const char *text)
{
    bool space = false;
    for (; *text; text++) {
        bool no_break = tw_str_starts(text, "\xC2\xA0");
        if (tw_is_space(*text) || no_break) {
            space = true;
            text += no_break;
            continue;
        }
        if (space && out->size)
            tw_buf_putc(out, ' ');
        space = false;
        tw_buf_putc(out, *text);
    }
}

static tw_status part_fits(tw_op *op, const char *key, const char *wanted, const char *text,
                           bool *fits)
{
    double bound, number;
    if (!strcmp(key, "matches"))
        return tw_regex_test(op, wanted, 0, text, fits);
    tw_buf plain = {0};
    add_squeezed(&plain, wanted);
    tw_status rc = tw_buf_check(op, &plain);
    if (!strcmp(key, "equals"))
        *fits = !strcmp(text, tw_buf_text(&plain));
    else if (!rc && !strcmp(key, "contains") && !plain.size) /* every text would have it */
        rc = tw_op_fail(op, TW_EFAILED, "the text to look for is empty");
    else if (!strcmp(key, "contains"))
        *fits = strstr(text, tw_buf_text(&plain)) != NULL;
    else if (!rc && !tw_number_in(tw_buf_text(&plain), &bound))
        rc = tw_op_fail(op, TW_EFAILED, "`%s` needs a number, not \"%s\"", key, wanted);
    else if (!rc)
        *fits = tw_number_in(text, &number) && (key[0] == 'a' ? number > bound : number < bound);
    tw_buf_clear(&plain);
    return rc;
}

tw_status tw_text_fits(tw_op *op, const cJSON *match, const char *text, bool anywhere, bool *fits)
{
    const cJSON *part;
    tw_buf plain = {0};
    add_squeezed(&plain, text);
    tw_status rc = tw_buf_check(op, &plain);
    *fits = true;
    if (!rc && cJSON_IsString(match))
        rc = part_fits(op, anywhere ? "contains" : "equals", match->valuestring,
                       tw_buf_text(&plain), fits);
    cJSON_ArrayForEach(part, match)
        if (!rc && *fits)
            rc = part_fits(op, part->string, part->valuestring, tw_buf_text(&plain), fits);
    tw_buf_clear(&plain);
    return rc;
}
