#include "base/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/text/str.h"

typedef struct {
    tw_op *op;
    const char *name;
    unsigned flags;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
} reader;

static int current_line(const reader *r)
{
    return (int)r->event.start_mark.line + 1;
}

static tw_status mistake(reader *r, const char *what)
{
    return tw_op_fail(r->op, TW_EUSAGE, "%s:%d: %s", r->name, current_line(r), what);
}

static tw_status advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return TW_OK;
    if (r->parser.error == YAML_MEMORY_ERROR)
        return tw_op_nomem(r->op);
    bool in_braces = r->parser.context && strstr(r->parser.context, "flow mapping");
    return tw_op_fail(
        r->op, TW_EUSAGE, "%s:%zu: invalid YAML: %s%s%s%s", r->name,
        r->parser.problem_mark.line + 1, r->parser.problem, r->parser.context ? " " : "",
        r->parser.context ? r->parser.context : "",
        in_braces ? "; inside { }, quote a value that has a comma, a bracket or ${ in it" : "");
}

static cJSON *read_scalar(const reader *r)
{
    const char *text = (const char *)r->event.data.scalar.value;
    if (r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE || r->event.data.scalar.tag)
        return cJSON_CreateString(text);
    if (!*text || tw_str_equal(text, "~") || tw_str_equal_nocase(text, "null"))
        return cJSON_CreateNull();
    if (r->flags & TW_YAML_TEXT_SCALARS)
        return cJSON_CreateString(text);
    if (tw_str_equal_nocase(text, "true") || tw_str_equal_nocase(text, "false"))
        return cJSON_CreateBool(tw_to_lower(*text) == 't');
    double number;
    return tw_str_number(text, &number) ? cJSON_CreateNumber(number) : cJSON_CreateString(text);
}

static tw_status read_value(reader *r, int depth, cJSON **out);

static tw_status read_member(reader *r, int depth, cJSON *object)
{
    if (r->event.type != YAML_SCALAR_EVENT)
        return mistake(r, "a key must be plain text; quote a value that starts with { or [");
    char *key = strdup((const char *)r->event.data.scalar.value);
    int line = current_line(r);
    cJSON *value = NULL;
    tw_status rc = key ? TW_OK : tw_op_nomem(r->op);
    if (!rc && tw_json_get(object, key))
        rc = tw_op_fail(r->op, TW_EUSAGE, "%s:%d: \"%s\" is given twice", r->name, line, key);
    if (!rc && !(rc = advance(r)) && !(rc = read_value(r, depth, &value))) {
        value->valueint = line;
        rc = tw_json_set(r->op, object, key, value);
    }
    free(key);
    return rc;
}

static tw_status read_children(reader *r, int depth, cJSON *parent)
{
    tw_status rc;
    while (!(rc = advance(r)) && r->event.type != YAML_MAPPING_END_EVENT &&
           r->event.type != YAML_SEQUENCE_END_EVENT) {
        cJSON *item;
        if (cJSON_IsObject(parent))
            rc = read_member(r, depth, parent);
        else if (!(rc = read_value(r, depth, &item)))
            rc = tw_json_push(r->op, parent, item);
        if (rc)
            break;
    }
    return rc;
}

static tw_status read_value(reader *r, int depth, cJSON **out)
{
    yaml_event_type_t type = r->event.type;
    if (type == YAML_ALIAS_EVENT)
        return mistake(r, "aliases are not supported; quote a value that starts with *");
    if (depth > TW_JSON_MAX_DEPTH)
        return mistake(r, "nested too deeply");
    cJSON *value = type == YAML_SCALAR_EVENT          ? read_scalar(r)
                   : type == YAML_MAPPING_START_EVENT ? cJSON_CreateObject()
                                                      : cJSON_CreateArray();
    if (!value)
        return tw_op_nomem(r->op);
    /* Nothing here reads valueint as a number, and cJSON_Duplicate() keeps it. */
    value->valueint = current_line(r);
    tw_status rc = type == YAML_SCALAR_EVENT ? TW_OK : read_children(r, depth + 1, value);
    if (rc)
        cJSON_Delete(value);
    else
        *out = value;
    return rc;
}

static tw_status read_stream(reader *r, cJSON **out)
{
    tw_status rc;
    while (!(rc = advance(r)) && r->event.type != YAML_STREAM_END_EVENT) {
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (*out)
            return mistake(r, "a second document starts here; keep one to a file");
        if ((rc = advance(r)) || (rc = read_value(r, 0, out)))
            break;
    }
    if (!rc && !*out && !(*out = cJSON_CreateNull()))
        return tw_op_nomem(r->op);
    return rc;
}

tw_status tw_yaml_parse(tw_op *op, const char *name, const char *text, unsigned flags, cJSON **out)
{
    reader r = {.op = op, .name = name, .flags = flags};
    *out = NULL;
    if (!yaml_parser_initialize(&r.parser))
        return tw_op_nomem(op);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, strlen(text));
    tw_status rc = read_stream(&r, out);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    if (rc) {
        cJSON_Delete(*out);
        *out = NULL;
    }
    return rc;
}

int tw_yaml_line(const cJSON *value)
{
    return value && value->valueint > 0 ? value->valueint : 1;
}
