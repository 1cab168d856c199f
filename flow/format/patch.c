/* Changes steps in a flow's text, and leaves every other byte as it was. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <yaml.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "flow/format/format.h"

typedef struct {
    tw_op *op;
    const tw_flow *flow;
    yaml_document_t document;
    tw_buf *text, *diff;
    size_t copied; /* bytes of the old text that are dealt with */
    int lines_gained;
} patcher;

static size_t offset_of(const patcher *p, yaml_mark_t mark)
{
    return tw_utf8_offset(p->flow->text, mark.index);
}

/* A block's own end mark lies past the comments that follow it. */
static size_t end_of(patcher *p, const yaml_node_t *node)
{
    if (node->type == YAML_MAPPING_NODE && node->data.mapping.style != YAML_FLOW_MAPPING_STYLE)
        return end_of(p,
                      yaml_document_get_node(&p->document, node->data.mapping.pairs.top[-1].value));
    if (node->type == YAML_SEQUENCE_NODE && node->data.sequence.style != YAML_FLOW_SEQUENCE_STYLE)
        return end_of(p, yaml_document_get_node(&p->document, node->data.sequence.items.top[-1]));
    size_t end = offset_of(p, node->end_mark);
    while (end && p->flow->text[end - 1] == '\n')
        end--;
    return end;
}

static const yaml_node_pair_t *pair_of(patcher *p, const yaml_node_t *mapping, const char *key)
{
    if (mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(&p->document, pair->key);
        if (name->type == YAML_SCALAR_NODE && !strcmp((const char *)name->data.scalar.value, key))
            return pair;
    }
    return NULL;
}

static int count_lines(const char *text, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

static void write_lines(tw_buf *out, char sign, const char *text, size_t size)
{
    for (const char *line = text; line < text + size;) {
        int length = (int)strcspn(line, "\n");
        tw_buf_printf(out, "%c%.*s\n", sign, length, line);
        line += length + 1;
    }
}

/* Puts `lines` in place of the whole lines from start to end, which stops before a line break. */
static void replace_lines(patcher *p, size_t start, size_t end, const tw_buf *lines)
{
    const char *old = p->flow->text;
    int first = 1 + count_lines(old, start), removed = 1 + count_lines(old + start, end - start);
    int added = 1 + count_lines(tw_buf_text(lines), lines->size);
    tw_buf_add(p->text, old + p->copied, start - p->copied);
    tw_buf_add(p->text, tw_buf_text(lines), lines->size);
    p->copied = end;
    tw_buf_printf(p->diff, "@@ -%d,%d +%d,%d @@\n", first, removed, first + p->lines_gained, added);
    write_lines(p->diff, '-', old + start, end - start);
    write_lines(p->diff, '+', tw_buf_text(lines), lines->size);
    p->lines_gained += added - removed;
}

/* Appends the step's own lines with the new targets in place of the old ones. */
static void retarget(patcher *p, const yaml_node_t *node, const cJSON *step, const char *action,
                     size_t start, size_t end, tw_buf *lines)
{
    const char *old = p->flow->text;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&p->document, pair->key);
        const yaml_node_t *value = yaml_document_get_node(&p->document, pair->value);
        const char *name = (const char *)key->data.scalar.value;
        if (strcmp(name, action) != 0 && strcmp(name, "to") != 0)
            continue;
        bool below = value->start_mark.line > key->end_mark.line;
        size_t from = offset_of(p, below ? key->end_mark : value->start_mark);
        size_t rest = below ? strcspn(old + from, "\n") : 0;
        tw_buf_add(lines, old + start, from - start);
        tw_buf_puts(lines, below ? ": " : "");
        tw_flow_write_inline(lines, tw_json_get(step, name));
        if (rest > 1 && memchr(old + from, '#', rest))
            tw_buf_add(lines, old + from + 1, rest - 1);
        start = end_of(p, value);
    }
    tw_buf_add(lines, old + start, end - start);
    tw_buf_putc(lines, '\n');
}

static tw_status change_step(patcher *p, const yaml_node_t *node, const cJSON *change)
{
    const char *old = p->flow->text;
    size_t start = offset_of(p, node->start_mark), end = end_of(p, node);
    while (start && old[start - 1] != '\n')
        start--;
    end += strcspn(old + end, "\n");
    size_t column = strspn(old + start, " ");
    if (old[start + column] != '-' || start < p->copied)
        return tw_op_fail(p->op, TW_EFAILED, "%s:%d: put the step on the line of its own dash",
                          p->flow->path, tw_json_int(change, "line", 0));

    tw_buf lines = {0};
    const cJSON *step;
    cJSON_ArrayForEach(step, tw_json_get(change, "steps")) {
        if (tw_json_get(step, "#kept"))
            retarget(p, node, step, tw_json_string(change, "action", ""), start, end, &lines);
        else
            tw_step_write(p->op, step, column, &lines);
    }
    tw_status rc = tw_buf_check(p->op, &lines);
    if (!rc) {
        tw_buf_truncate(&lines, lines.size - 1);
        replace_lines(p, start, end, &lines);
    }
    tw_buf_clear(&lines);
    return rc;
}

/* Nodes are stored in the order of the text. */
static tw_status change_steps(patcher *p, const cJSON *changes)
{
    const cJSON *change;
    tw_status rc = TW_OK;
    tw_buf_printf(p->diff, "--- %s\n+++ %s\n", p->flow->path, p->flow->path);
    for (const yaml_node_t *node = p->document.nodes.start; node < p->document.nodes.top; node++)
        cJSON_ArrayForEach(change, changes)
            if (!rc && (int)node->start_mark.line + 1 == tw_json_int(change, "line", 0) &&
                pair_of(p, node, tw_json_string(change, "action", "")))
                rc = change_step(p, node, change);
    tw_buf_puts(p->text, p->flow->text + p->copied);
    return rc;
}

tw_status tw_flow_patch(tw_op *op, const tw_flow *flow, const cJSON *changes, tw_buf *text,
                        tw_buf *diff)
{
    patcher p = {.op = op, .flow = flow, .text = text, .diff = diff};
    yaml_parser_t parser;
    cJSON *reread = NULL;
    if (!yaml_parser_initialize(&parser))
        return tw_op_nomem(op);
    yaml_parser_set_input_string(&parser, (const unsigned char *)flow->text, strlen(flow->text));
    bool loaded = yaml_parser_load(&parser, &p.document);
    yaml_parser_delete(&parser);
    if (!loaded)
        return tw_op_nomem(op); /* the same text has been parsed before */
    tw_status rc = change_steps(&p, changes);
    yaml_document_delete(&p.document);
    if (!rc && (text->failed || diff->failed))
        rc = tw_op_nomem(op);
    if (!rc)
        rc = tw_yaml_parse(op, flow->path, text->data, TW_YAML_TEXT_SCALARS, &reread);
    cJSON_Delete(reread);
    return rc;
}

tw_status tw_flow_save(tw_op *op, const tw_flow *flow, const char *encoding, const char *text)
{
    static const char bom[] = "\xEF\xBB\xBF";
    tw_decoding how = {encoding};
    tw_buf raw = {0}, now = {0}, out = {0};
    struct stat status;
    char *path = realpath(flow->path, NULL); /* a link stays a link */
    tw_status rc = path && !stat(path, &status)
                       ? tw_file_read(op, path, TW_FLOW_MAX_SIZE, &raw)
                       : tw_op_fail(op, TW_EIO, "%s is no longer there", flow->path);
    if (!rc && (tw_text_decode(op, &raw, path, &how, &now) || !tw_str_equal(now.data, flow->text)))
        rc = tw_op_fail(op, TW_EIO, "%s changed during the run, so it was not updated", flow->path);
    if (!rc) {
        /* The file keeps its encoding, its BOM and its line ends. */
        encoding = tw_encoding_of(&raw, path, &how);
        tw_convert(&out, "UTF-8", encoding, raw.data, raw.size);
        tw_buf_clear(&now);
        tw_buf_puts(&now, tw_str_starts(tw_buf_text(&out), bom) ? bom : "");
        tw_str_replace(&now, text, "\n", strchr(tw_buf_text(&out), '\r') ? "\r\n" : "\n");
        tw_buf_truncate(&out, 0);
        rc =
            now.failed ? tw_op_nomem(op) : tw_text_encode(op, now.data, flow->path, encoding, &out);
    }
    if (!rc)
        rc = tw_file_write(op, path, out.data, out.size, status.st_mode & 0777);
    free(path);
    tw_buf_clear(&how.warnings);
    tw_buf_clear(&raw);
    tw_buf_clear(&now);
    tw_buf_clear(&out);
    return rc;
}
