#include "prompts/template.h"

#include <stdio.h>
#include <string.h>

#include "base/asset.h"
#include "base/text/str.h"

enum { NAME_SIZE = 64, PATH_SIZE = 128 };

typedef struct {
    tw_buf *out;
    const cJSON *scope;
    const char *at;
    const char *end;
} cursor;

static bool take(cursor *c, const char *mark)
{
    if (c->at >= c->end || !tw_str_starts(c->at, mark))
        return false;
    c->at += strlen(mark);
    return true;
}

static void take_name(cursor *c, char name[NAME_SIZE])
{
    size_t size = 0;
    while (size + 1 < NAME_SIZE && (tw_is_alpha(*c->at) || *c->at == '_'))
        name[size++] = *c->at++;
    name[size] = '\0';
}

static bool render_name(cursor *c)
{
    char name[NAME_SIZE];
    bool negated = take(c, "!");
    bool silent = negated || take(c, "?");
    take_name(c, name);
    if (silent)
        take(c, " ");
    else
        tw_buf_puts(c->out, name);
    return tw_json_bool(c->scope, name, false) != negated;
}

static bool render_value(cursor *c)
{
    char name[NAME_SIZE];
    take_name(c, name);
    take(c, "}}");
    const char *value = tw_json_string(c->scope, name, "");
    size_t size = strlen(value);
    while (size && value[size - 1] == '\n')
        size--;
    tw_buf_add(c->out, value, size);
    return size > 0;
}

/* Renders an item or a span, and takes it back if one of its needs is unmet. */
static void render_part(cursor *c, bool in_span)
{
    size_t start = c->out->size;
    bool met = true;
    while (c->at < c->end && !(in_span && take(c, "]]"))) {
        if (take(c, "[["))
            render_part(c, true);
        else if (take(c, "{{"))
            met &= render_value(c);
        else if (take(c, "@"))
            met &= render_name(c);
        else
            tw_buf_putc(c->out, *c->at++);
    }
    if (!met)
        tw_buf_truncate(c->out, start);
}

static const char *end_of_item(const char *at)
{
    do {
        at += strcspn(at, "\n");
        at += *at == '\n';
    } while (*at == ' ');
    return at;
}

void tw_template_render(tw_buf *out, const char *source, const cJSON *scope)
{
    cursor c = {.out = out, .scope = scope, .at = source};
    while (*c.at) {
        c.end = end_of_item(c.at);
        render_part(&c, false);
    }
}

void tw_template_render_section(tw_buf *out, const char *path, const cJSON *scope)
{
    char asset[PATH_SIZE];
    snprintf(asset, sizeof asset, "prompts/sections/%s.md", path);
    const char *source = tw_asset(asset);
    if (source)
        tw_template_render(out, source, scope);
}
