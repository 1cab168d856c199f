#include "agent/checks/citations.h"

#include <string.h>

#include "base/text/str.h"
#include "base/url.h"

enum { MAX_TITLE_SIZE = 1024, MAX_URL_SIZE = 8192 };

/* Addresses may hold parentheses of their own. */
static const char *closing_parenthesis(const char *at)
{
    int depth = 0;
    for (size_t i = 0; i < MAX_URL_SIZE && at[i] && at[i] != '\n'; i++) {
        if (at[i] == '(')
            depth++;
        else if (at[i] == ')' && depth-- == 0)
            return at + i;
    }
    return NULL;
}

/* The "](" that ends a title, which may hold brackets of its own. NULL if it closes without one. */
static const char *title_end(const char *at)
{
    int depth = 0;
    for (size_t i = 0; i < MAX_TITLE_SIZE && at[i] && at[i] != '\n'; i++) {
        if (at[i] == ']' && at[i + 1] == '(')
            return at + i;
        if (at[i] == '\\' && at[i + 1])
            i++;
        else if (at[i] == '[')
            depth++;
        else if (at[i] == ']' && --depth == 0)
            break;
    }
    return NULL;
}

bool tw_citation_find(const char *text, tw_citation *out)
{
    for (; (text = tw_str_find_nocase(text, "[citation:")); text++) {
        const char *middle = title_end(text);
        const char *close = middle ? closing_parenthesis(middle + 2) : NULL;
        if (!close)
            continue;
        const char *url = middle + 2 + strspn(middle + 2, " <");
        size_t size = 0;
        while (url + size < close && url[size] != ' ' && url[size] != '>')
            size++;
        *out = (tw_citation){.start = text, .end = close + 1, .url = url, .url_size = size};
        return true;
    }
    return false;
}

static void write_decoded(tw_buf *out, const char *at, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bool escaped = at[i] == '%' && i + 2 < size && tw_hex_value(at[i + 1]) > 0 &&
                       tw_hex_value(at[i + 2]) >= 0;
        if (escaped)
            tw_buf_putc(out, (char)(tw_hex_value(at[i + 1]) * 16 + tw_hex_value(at[i + 2])));
        else
            tw_buf_putc(out, at[i]);
        i += escaped ? 2 : 0;
    }
}

char *tw_page_key(const char *url)
{
    tw_buf key = {0};
    tw_origin origin;
    const char *rest = strstr(url, "://");
    if (rest && tw_url_origin(url, &origin)) {
        tw_origin_write(&key, &origin);
        rest += 3 + strcspn(rest + 3, "/?#");
    } else {
        rest = url;
    }
    size_t path_size = strcspn(rest, "?#");
    write_decoded(&key, rest, path_size - (path_size && rest[path_size - 1] == '/'));
    rest += path_size;
    /* After #/ or #! stands an application's route, which is a page of its own. */
    size_t query_size = strcspn(rest, "#");
    bool routed = rest[query_size] && rest[query_size + 1] && strchr("/!", rest[query_size + 1]);
    write_decoded(&key, rest, routed ? strlen(rest) : query_size);
    return tw_buf_take(&key);
}
