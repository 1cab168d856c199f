/* Flows as YAML. libyaml quotes the values; the layout and the comments are ours. */
#include <string.h>
#include <yaml.h>

#include "base/text/str.h"
#include "flow/format/format.h"

static int append(void *user, unsigned char *bytes, size_t size)
{
    tw_buf_add(user, bytes, size);
    return !((tw_buf *)user)->failed;
}

static bool is_hidden(const cJSON *member)
{
    return member->string && member->string[0] == '#';
}

/* Whether some YAML reader would take it for another type than text. */
static bool needs_quotes(const char *text)
{
    static const char *const words[] = {"", "~", "null", "true", "false", "yes", "no", "on", "off"};
    for (size_t i = 0; i < TW_COUNT(words); i++)
        if (tw_str_equal_nocase(text, words[i]))
            return true;
    return !text[strspn(text, "0123456789+-.:_eE")];
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_text)
{
    yaml_event_t event;
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (strchr(text, '\n') || strstr(text, "\xE2\x80\xA8") || strstr(text, "\xE2\x80\xA9") ||
        strstr(text, "\xC2\x85") || (is_text && needs_quotes(text)))
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1,
                                        style) &&
           yaml_emitter_emit(emitter, &event);
}

/* A flag or a count of a file that was read is held as text, and is written bare again. */
static bool is_typed_field(const cJSON *value)
{
    const tw_field *const tables[] = {tw_step_fields, tw_shape_target.fields,
                                      tw_step_shape("capture")->fields,
                                      tw_step_shape("expect")->fields->shape->fields,
                                      tw_field_find(tw_step_fields, "check")->shape->fields};
    for (size_t i = 0; value->string && *value->valuestring && i < TW_COUNT(tables); i++) {
        const tw_field *field = tw_field_find(tables[i], value->string);
        if (field && (field->kind == TW_FIELD_FLAG || field->kind == TW_FIELD_COUNT ||
                      (field->shape && field->shape->takes_flag)))
            return !tw_str_equal_nocase(value->valuestring, "null");
    }
    return false;
}

static bool emit_value(yaml_emitter_t *emitter, const cJSON *value)
{
    yaml_event_t event;
    const cJSON *member;
    bool mapping = cJSON_IsObject(value);
    if (cJSON_IsString(value))
        return emit_scalar(emitter, value->valuestring, !is_typed_field(value));
    if (!mapping && !cJSON_IsArray(value)) {
        tw_buf text = {0};
        tw_json_write(&text, value);
        bool ok = !text.failed && emit_scalar(emitter, tw_buf_text(&text), false);
        tw_buf_clear(&text);
        return ok;
    }
    if (!(mapping
              ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_FLOW_MAPPING_STYLE)
              : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1,
                                                     YAML_FLOW_SEQUENCE_STYLE)) ||
        !yaml_emitter_emit(emitter, &event))
        return false;
    cJSON_ArrayForEach(member, value)
        if (!is_hidden(member) && ((mapping && !emit_scalar(emitter, member->string, true)) ||
                                   !emit_value(emitter, member)))
            return false;
    return (mapping ? yaml_mapping_end_event_initialize(&event)
                    : yaml_sequence_end_event_initialize(&event)) &&
           yaml_emitter_emit(emitter, &event);
}

void tw_flow_write_inline(tw_buf *out, const cJSON *value)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter)) {
        out->failed = true;
        return;
    }
    size_t start = out->size;
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    if (!yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) ||
        !yaml_emitter_emit(&emitter, &event) ||
        !yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) ||
        !yaml_emitter_emit(&emitter, &event) || !emit_value(&emitter, value) ||
        !yaml_document_end_event_initialize(&event, 1) || !yaml_emitter_emit(&emitter, &event) ||
        !yaml_emitter_flush(&emitter))
        out->failed = true;
    yaml_emitter_delete(&emitter);
    tw_buf_truncate(out, start + strcspn(tw_buf_text(out) + start, "\n"));
}

static void write_comment(tw_buf *out, const cJSON *owner, size_t column)
{
    const char *line = tw_json_string(owner, "#", "");
    while (*line) {
        int size = (int)strcspn(line, "\n");
        tw_buf_printf(out, "%*s# %.*s\n", (int)column, "", size, line);
        line += size + (line[size] == '\n');
    }
}

static void write_member(tw_buf *out, const cJSON *member)
{
    tw_buf_printf(out, "%s:", member->string);
    if (!cJSON_IsNull(member)) {
        tw_buf_putc(out, ' ');
        tw_flow_write_inline(out, member);
    }
    tw_buf_putc(out, '\n');
}

/* What YAML would fold, drop or refuse in a block. */
static bool fits_block(const char *code)
{
    for (const unsigned char *at = (const unsigned char *)code; *at; at++)
        if ((*at < ' ' && *at != '\n') || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0) ||
            *at == 0xEF || (*at == 0xE2 && at[1] == 0x80 && (at[2] & 0xFE) == 0xA8))
            return false;
    return !tw_str_blank(code);
}

/* Code is written as a block, so that it can be read and edited. */
static void write_with_code(tw_buf *out, const cJSON *params, int column)
{
    const cJSON *member;
    const char *line = tw_json_string(params, "code", "");
    line += strspn(line, " \n");
    tw_buf_printf(out, "%s:\n%*scode: |-\n", params->string, column, "");
    while (*line) {
        int size = (int)strcspn(line, "\n");
        tw_buf_printf(out, "%*s%.*s\n", size ? column + 2 : 0, "", size, line);
        line += size + (line[size] == '\n');
    }
    cJSON_ArrayForEach(member, params)
        if (strcmp(member->string, "code") != 0) {
            tw_buf_printf(out, "%*s", column, "");
            write_member(out, member);
        }
}

tw_status tw_step_write(tw_op *op, const cJSON *step, size_t column, tw_buf *out)
{
    const cJSON *member;
    char dash = '-';
    write_comment(out, step, column);
    cJSON_ArrayForEach(member, step) {
        if (is_hidden(member))
            continue;
        tw_buf_printf(out, "%*s%c ", (int)column, "", dash);
        if (dash == '-' && fits_block(tw_json_string(member, "code", "")))
            write_with_code(out, member, (int)column + 4);
        else
            write_member(out, member);
        dash = ' ';
    }
    return tw_buf_check(op, out);
}

tw_status tw_flow_write(tw_op *op, const cJSON *root, tw_buf *out)
{
    const cJSON *member, *item;
    write_comment(out, root, 0);
    cJSON_ArrayForEach(member, root) {
        if (is_hidden(member))
            continue;
        if (!member->child || !strcmp(member->string, "answer")) {
            write_member(out, member);
            continue;
        }
        tw_buf_printf(out, "%s:\n", member->string);
        cJSON_ArrayForEach(item, member) {
            if (cJSON_IsArray(member)) {
                tw_step_write(op, item, 2, out);
            } else {
                tw_buf_puts(out, "  ");
                write_member(out, item);
            }
        }
    }
    return tw_buf_check(op, out);
}
