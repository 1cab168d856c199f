#include "cli/shell/syntax.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/lines.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "base/yaml.h"
#include "tools/targets/targets.h"

enum { MAX_INPUT_SIZE = 16 << 20 };

static const cJSON *properties_of(const tw_syntax *syntax)
{
    return tw_json_at(syntax->tool, "inputSchema.properties");
}

static tw_param_role role_of(const tw_syntax *syntax, const char *name)
{
    return syntax->action ? tw_action_role(syntax->action, name) : TW_ROLE_PLAIN;
}

/* The parameter that takes a name in place of this one, if it is an element's index. */
static const char *target_of(const tw_syntax *syntax, const char *name)
{
    return syntax->action ? tw_target_parameter(syntax->action, name) : NULL;
}

static bool is_target(const tw_syntax *syntax, const char *name)
{
    const cJSON *property;
    cJSON_ArrayForEach(property, properties_of(syntax))
        if (tw_str_equal(target_of(syntax, property->string), name))
            return true;
    return false;
}

static bool is_required(const tw_syntax *syntax, const char *name)
{
    return tw_json_contains(tw_json_at(syntax->tool, "inputSchema.required"), name);
}

/* What it acts on and what it needs; or else its first parameter, or its choice of words. */
static void choose_positionals(tw_syntax *syntax)
{
    const cJSON *property, *fallback = cJSON_GetArrayItem(properties_of(syntax), 0);
    cJSON_ArrayForEach(property, properties_of(syntax)) {
        tw_param_role role = role_of(syntax, property->string);
        bool is_file = role == TW_ROLE_UPLOAD && tw_json_is(property, "type", "string");
        if (syntax->count < TW_MAX_POSITIONALS &&
            (is_required(syntax, property->string) || is_file || role == TW_ROLE_TARGET ||
             role == TW_ROLE_DESTINATION))
            syntax->positionals[syntax->count++] = property->string;
        if (tw_json_is(fallback, "type", "boolean") && tw_json_get(property, "enum"))
            fallback = property;
    }
    if (!syntax->count && fallback)
        syntax->positionals[syntax->count++] = fallback->string;
}

static void write_placeholder(tw_buf *out, const tw_syntax *syntax, const cJSON *property)
{
    const cJSON *choices = tw_json_get(property, "enum"), *choice;
    cJSON_ArrayForEach(choice, choices)
        tw_buf_printf(out, "%s%s", cJSON_IsString(choice) ? choice->valuestring : "",
                      choice->next ? "|" : "");
    if (choices)
        return;
    if (target_of(syntax, property->string) || is_target(syntax, property->string))
        tw_buf_puts(out, "TARGET");
    else if (tw_json_is(property, "type", "boolean"))
        tw_buf_puts(out, role_of(syntax, property->string) == TW_ROLE_CONSENT ? "accept|dismiss"
                                                                              : "true|false");
    else
        for (const char *at = property->string; *at; at++)
            tw_buf_putc(out, *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at);
}

/* Clears text, and returns a copy that lives as long as the syntax. */
static const char *keep(tw_syntax *syntax, tw_buf *text)
{
    cJSON *copy = text->failed ? NULL : tw_json("%s", tw_buf_text(text));
    tw_buf_clear(text);
    if (copy && !tw_json_push(&(tw_op){0}, syntax->texts, copy))
        return copy->valuestring;
    syntax->usage.failed = true;
    return "";
}

static tw_option flag_for(tw_syntax *syntax, const cJSON *property)
{
    tw_option flag = {.type = tw_json_is(property, "type", "boolean") ? TW_OPTION_FLAG
                                                                      : TW_OPTION_TEXT};
    const char *meaning = tw_json_string(property, "description", "");
    tw_buf text = {0};
    tw_str_replace(&text, property->string, "_", "-");
    flag.name = keep(syntax, &text);
    write_placeholder(&text, syntax, property);
    flag.argument = keep(syntax, &text);
    tw_buf_printf(&text, "%s%s", meaning, !*meaning ? "" : tw_str_ends(meaning, ".") ? " " : ". ");
    if (tw_json_get(property, "default")) {
        tw_buf_puts(&text, "Default: ");
        tw_json_write(&text, tw_json_get(property, "default"));
        tw_buf_putc(&text, '.');
    }
    flag.help = keep(syntax, &text);
    return flag;
}

tw_status tw_syntax_of(tw_op *op, const cJSON *tool, const tw_action *action, const tw_option *more,
                       tw_syntax *out)
{
    size_t more_count = 0;
    const cJSON *property;
    *out = (tw_syntax){.tool = tool, .action = action, .texts = tw_json("[]")};
    while (more && more[more_count].name)
        more_count++;
    out->flags =
        calloc((size_t)cJSON_GetArraySize(properties_of(out)) + more_count + 1, sizeof *out->flags);
    if (!out->flags || !out->texts)
        return tw_op_nomem(op);
    cJSON_ArrayForEach(property, properties_of(out))
        out->flags[out->parameter_count++] = flag_for(out, property);
    for (size_t i = 0; i < more_count; i++)
        out->flags[out->parameter_count + i] = more[i];
    choose_positionals(out);
    tw_buf_puts(&out->usage, tw_json_string(tool, "name", ""));
    for (const char **name = out->positionals; *name; name++) {
        bool is_optional = !is_required(out, *name) && !target_of(out, *name);
        tw_buf_puts(&out->usage, is_optional ? " [" : " ");
        write_placeholder(&out->usage, out, tw_json_get(properties_of(out), *name));
        tw_buf_puts(&out->usage, is_optional ? "]" : "");
    }
    return tw_buf_check(op, &out->usage);
}

void tw_syntax_clear(tw_syntax *syntax)
{
    free(syntax->flags);
    tw_buf_clear(&syntax->usage);
    cJSON_Delete(syntax->texts);
}

static tw_status read_input(tw_op *op, char **out)
{
    tw_lines input = {.fd = STDIN_FILENO, .max_size = MAX_INPUT_SIZE};
    tw_buf text = {0};
    tw_status rc = TW_OK;
    while (!rc && !input.ended && !(rc = tw_op_poll(op, &(struct pollfd){input.fd, POLLIN, 0}, 1)))
        rc = input.pending.size > MAX_INPUT_SIZE
                 ? tw_op_fail(op, TW_EUSAGE, "standard input has more than %d MiB",
                              MAX_INPUT_SIZE >> 20)
                 : tw_lines_fill(op, &input);
    tw_utf8_repair(&text, tw_buf_text(&input.pending), input.pending.size);
    if (!rc)
        rc = tw_buf_finish(op, &text, out);
    tw_buf_clear(&text);
    tw_buf_clear(&input.pending);
    return rc;
}

/* Numbers and booleans stay text: the session mends them, as it does a model's. */
static tw_status set_value(tw_op *op, const tw_syntax *syntax, const char *name, const char *word,
                           cJSON *arguments)
{
    const cJSON *property = tw_json_get(properties_of(syntax), name);
    tw_param_role role = role_of(syntax, name);
    bool is_for_page = role == TW_ROLE_TYPED || role == TW_ROLE_KEYS || role == TW_ROLE_OPTION;
    char *input = NULL;
    cJSON *value = NULL;
    /* A number is an index. Anything else names a target, in words or as a flow's mapping. */
    if (target_of(syntax, name) && (!*word || word[strspn(word, "0123456789")]))
        name = target_of(syntax, name);
    if (role == TW_ROLE_CONSENT && (tw_str_equal(word, "accept") || tw_str_equal(word, "dismiss")))
        word = tw_str_equal(word, "accept") ? "true" : "false";
    bool names_element = is_target(syntax, name);
    tw_status rc =
        tw_str_equal(word, "-") && !is_for_page && !names_element ? read_input(op, &input) : TW_OK;
    const char *text = input ? input : word;
    bool is_data = names_element
                       ? *text == '{'
                       : (*text == '{' || *text == '[') && !tw_json_is(property, "type", "string");
    if (!rc && is_data && tw_json_parse_text(op, text, &value))
        rc = tw_yaml_parse(op, name, text, TW_YAML_TEXT_SCALARS, &value);
    if (!rc)
        rc = tw_json_set(op, arguments, name, value ? value : tw_json("%s", text));
    free(input);
    return rc;
}

/* A shell cannot show a picture, so one that could be shown or saved is saved. */
static tw_status name_output(tw_op *op, const tw_action *action, cJSON *arguments)
{
    const char *name = action ? tw_action_param(action, TW_ROLE_OUTPUT) : NULL;
    if (!name || action->traits.reach != TW_REACH_LOOKS ||
        action->traits.recording != TW_RECORD_IF_NAMED || tw_json_get(arguments, name))
        return TW_OK;
    return tw_json_set(op, arguments, name, tw_json("'screenshot.png'"));
}

tw_status tw_syntax_read(tw_op *op, const tw_syntax *syntax, const char **words, int count,
                         const cJSON *flags, cJSON **out)
{
    const tw_option *flag = syntax->flags;
    const cJSON *property;
    tw_status rc = (*out = tw_json("{}")) ? TW_OK : tw_op_nomem(op);
    cJSON_ArrayForEach(property, properties_of(syntax)) {
        const cJSON *given = tw_json_get(flags, flag++->name);
        if (!rc && given)
            rc = cJSON_IsString(given)
                     ? set_value(op, syntax, property->string, given->valuestring, *out)
                     : tw_json_set(op, *out, property->string, tw_json("%j", given));
    }
    int used = 0;
    for (const char *const *name = syntax->positionals; *name && !rc; name++) {
        const char *target = target_of(syntax, *name);
        if (tw_json_get(*out, *name) || (target && tw_json_get(*out, target)))
            continue;
        if (used < count)
            rc = set_value(op, syntax, *name, words[used++], *out);
        else if (is_required(syntax, *name) || (target && !(*out)->child))
            rc = tw_op_fail(op, TW_EUSAGE, "an argument is missing; usage: tabwright browser %s",
                            syntax->usage.data);
    }
    if (!rc && used < count)
        rc = tw_op_fail(op, TW_EUSAGE,
                        "unexpected argument \"%s\" (put text with spaces in quotes); usage: "
                        "tabwright browser %s",
                        words[used], syntax->usage.data);
    return rc ? rc : name_output(op, syntax->action, *out);
}
