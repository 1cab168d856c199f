#include "prompts/prompts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "prompts/runtime.h"
#include "prompts/template.h"
#include "prompts/variants.h"

enum { MAX_SYSTEM_FILE_SIZE = 1 << 20, SOURCE_SIZE = 128 };

typedef struct {
    tw_op *op;
    const tw_prompt_inputs *inputs;
    const tw_variant *variant;
    tw_output_mode mode;
    tw_prompt_extent extent;
    cJSON *scope;
    cJSON *sections;     /* of the report */
    cJSON *switched_off; /* of the report */
    tw_buf text;
} assembly;

static const char *const mode_names[] = {"thinking", "no-thinking", "flash"};

/* Each field of a reply, with the leanest mode that still has it. */
static const struct {
    const char *name;
    tw_output_mode last_mode;
} fields[] = {
    {"thinking", TW_MODE_THINKING},
    {"evaluation_previous_goal", TW_MODE_NO_THINKING},
    {"memory", TW_MODE_FLASH},
    {"next_goal", TW_MODE_NO_THINKING},
    {"current_plan_item", TW_MODE_NO_THINKING},
    {"plan_update", TW_MODE_NO_THINKING},
    {"action", TW_MODE_FLASH},
};

tw_prompt_extent tw_prompt_extent_of(const tw_config *config)
{
    const char *mode = tw_config_text(config, "prompt-mode");
    if (tw_str_equal(mode, "none"))
        return TW_PROMPT_NONE;
    return tw_str_equal(mode, "minimal") ? TW_PROMPT_MINIMAL : TW_PROMPT_FULL;
}

static tw_status switch_off(assembly *a, const char *name)
{
    return tw_json_push(a->op, a->switched_off, tw_json("%s", name));
}

static tw_status scope_fields(assembly *a)
{
    tw_status rc = TW_OK;
    for (size_t i = 0; !rc && i < TW_COUNT(fields); i++)
        rc = a->mode <= fields[i].last_mode
                 ? tw_json_set(a->op, a->scope, fields[i].name, tw_json("true"))
                 : switch_off(a, fields[i].name);
    return !rc && a->mode == TW_MODE_FLASH ? switch_off(a, "planning") : rc;
}

static tw_status scope_actions(assembly *a)
{
    tw_buf ending = {0};
    tw_status rc = TW_OK;
    const cJSON *action;
    cJSON_ArrayForEach(action, a->inputs->actions) {
        const char *name = tw_json_string(action, "name", "");
        /* An embedder's action that is called "thinking" must not bring the field back. */
        if (!rc && !tw_json_contains(a->switched_off, name))
            rc = tw_json_set(a->op, a->scope, name, tw_json("true"));
        if (tw_json_bool(action, "terminates_sequence", false))
            tw_buf_printf(&ending, "%s`%s`", ending.size ? ", " : "", name);
    }
    if (!rc)
        rc = tw_buf_check(a->op, &ending);
    if (!rc)
        rc = tw_json_set(a->op, a->scope, "ending_actions", tw_json("%s", tw_buf_text(&ending)));
    tw_buf_clear(&ending);
    return rc;
}

static tw_status scope_options(assembly *a)
{
    const tw_config *config = a->inputs->config;
    int limit = (int)tw_config_integer(config, "max-actions");
    char max_actions[32];
    snprintf(max_actions, sizeof max_actions, "%d action%s", limit, limit == 1 ? "" : "s");
    bool tool = a->variant->calls_output_tool || tw_str_equal(a->inputs->provider, "anthropic");
    return tw_json_merge(a->op, a->scope,
                         tw_json("{max_actions:%s, output_format:%s, output_tool:%b, secrets:%b,"
                                 " output_schema:%b, grounding:%b, vision:%b}",
                                 max_actions, a->inputs->output_format, tool,
                                 tw_config_is_set(config, "secrets"),
                                 tw_config_text(config, "output-schema") != NULL,
                                 !tw_str_equal(tw_config_text(config, "grounding"), "off"),
                                 !tw_str_equal(tw_config_text(config, "vision"), "off")));
}

static tw_status add_section(assembly *a, const tw_prompt_section *section, bool tagged)
{
    if (tw_str_blank(section->text) && !section->cut_chars)
        return TW_OK;
    size_t start = a->text.size;
    size_t size = section->text ? strlen(section->text) : 0;
    while (size && tw_is_space(section->text[size - 1]))
        size--;
    if (tagged)
        tw_buf_printf(&a->text, "<%s>\n", section->name);
    if (size) {
        tw_buf_add(&a->text, section->text, size);
        tw_buf_putc(&a->text, '\n');
    }
    if (tagged)
        tw_buf_printf(&a->text, "</%s>\n", section->name);
    if (a->text.failed)
        return tw_op_nomem(a->op);
    return tw_json_push(a->op, a->sections,
                        tw_json("{name:%s, source:%s, chars:%z, cut_chars:%z}", section->name,
                                section->source ? section->source : "built in",
                                tw_utf8_length(tw_buf_text(&a->text) + start), section->cut_chars));
}

/* Clears body. */
static tw_status add_built(assembly *a, const char *name, const char *source, tw_buf *body,
                           bool tagged)
{
    tw_prompt_section section = {.name = name, .source = source, .text = tw_buf_text(body)};
    tw_status rc = body->failed ? tw_op_nomem(a->op) : add_section(a, &section, tagged);
    tw_buf_clear(body);
    return rc;
}

static bool lists(const tw_base_section *list, const char *path)
{
    while (list->path && !tw_str_equal(list->path, path))
        list++;
    return list->path != NULL;
}

static tw_status add_base(assembly *a)
{
    const tw_base_section *const by_extent[] = {a->variant->sections, tw_minimal_sections,
                                                tw_bare_sections};
    const tw_base_section *list = by_extent[a->extent];
    tw_status rc = TW_OK;
    for (const tw_base_section *full = a->variant->sections; !rc && full->path; full++)
        if (!lists(list, full->path))
            rc = switch_off(a, tw_path_name(full->path));
    for (; !rc && list->path; list++) {
        char source[SOURCE_SIZE];
        tw_buf body = {0};
        snprintf(source, sizeof source, "prompts/sections/%s.md", list->path);
        tw_template_render_section(&body, list->path, a->scope);
        rc = add_built(a, tw_path_name(list->path), source, &body, list->tagged);
    }
    return rc;
}

static tw_status add_actions(assembly *a)
{
    if (a->extent == TW_PROMPT_NONE)
        return switch_off(a, "actions");
    tw_buf body = {0};
    const char *at = a->inputs->actions_text;
    if (at && a->variant->compact && tw_str_starts(at, "- "))
        at += 2;
    for (; at && *at; at++) {
        bool joins = a->variant->compact && tw_str_starts(at, "\n- ");
        tw_buf_add(&body, joins ? " " : at, 1);
        at += joins ? 2 : 0;
    }
    return add_built(a, "actions", "the action registry", &body, true);
}

static tw_status add_system_file(assembly *a, const char *path)
{
    char *text = NULL;
    tw_status rc = tw_file_read_text(a->op, path, MAX_SYSTEM_FILE_SIZE, a->inputs->decoding, &text);
    if (rc)
        return tw_op_wrap(a->op, rc == TW_ENOMEM ? rc : TW_EUSAGE, "--system-file");
    tw_prompt_section section = {.name = "system_file", .source = path, .text = text};
    rc = tw_str_blank(text) ? tw_op_fail(a->op, TW_EUSAGE, "--system-file: %s is empty", path)
                            : add_section(a, &section, false);
    free(text);
    return rc;
}

static bool keeps(tw_prompt_extent extent, tw_prompt_slot slot)
{
    return extent == TW_PROMPT_FULL || slot == TW_SLOT_CALLER ||
           (extent == TW_PROMPT_MINIMAL && slot == TW_SLOT_TOOLS);
}

static tw_status add_slots(assembly *a)
{
    tw_status rc = TW_OK;
    for (tw_prompt_slot slot = TW_SLOT_TOOLS; slot <= TW_SLOT_CALLER; slot++) {
        for (size_t i = 0; !rc && i < a->inputs->section_count; i++) {
            const tw_prompt_section *section = &a->inputs->sections[i];
            if (section->slot != slot)
                continue;
            if (keeps(a->extent, slot))
                rc = add_section(a, section, false);
            else if (!tw_str_blank(section->text))
                rc = switch_off(a, section->name);
        }
    }
    tw_prompt_section extension = {.name = "extension",
                                   .source = "--extend-system",
                                   .text = tw_config_text(a->inputs->config, "extend-system")};
    return rc ? rc : add_section(a, &extension, false);
}

static tw_status add_runtime(assembly *a)
{
    if (a->extent == TW_PROMPT_NONE)
        return switch_off(a, "runtime");
    tw_buf body = {0};
    tw_prompt_runtime_line(&body);
    return add_built(a, "runtime", "the clock", &body, false);
}

static tw_status assemble(assembly *a, const char *system_file)
{
    tw_status rc;
    if ((rc = scope_fields(a)) || (rc = scope_actions(a)) || (rc = scope_options(a)))
        return rc;
    if (system_file)
        return (rc = add_system_file(a, system_file)) ? rc : add_slots(a);
    if ((rc = add_base(a)) || (rc = add_actions(a)) || (rc = add_slots(a)))
        return rc;
    return add_runtime(a);
}

tw_status tw_prompt_build(tw_op *op, const tw_prompt_inputs *inputs, tw_prompt *out)
{
    const char *system_file = tw_config_text(inputs->config, "system-file");
    const char *rule = NULL;
    assembly a = {
        .op = op,
        .inputs = inputs,
        .mode = tw_output_mode_of(inputs->config, inputs->provider, inputs->model),
        .extent = tw_prompt_extent_of(inputs->config),
        .scope = cJSON_CreateObject(),
        .sections = cJSON_CreateArray(),
        .switched_off = cJSON_CreateArray(),
    };
    *out = (tw_prompt){0};
    tw_status rc = a.scope && a.sections && a.switched_off ? TW_OK : tw_op_nomem(op);
    if (rc || (rc = tw_variant_choose(op, inputs, &a.variant, &rule)) ||
        (rc = assemble(&a, system_file)))
        goto done;
    out->report = tw_json("{variant:%s, rule:%s, mode:%s, switched_off:%j, sections:%j, chars:%z}",
                          system_file ? "custom" : a.variant->name,
                          system_file ? "replaced with --system-file" : rule, mode_names[a.mode],
                          a.switched_off, a.sections, tw_utf8_length(tw_buf_text(&a.text)));
    /* A system file may be an edited copy of one of our prompts. */
    out->lists_actions = system_file ? strstr(tw_buf_text(&a.text), "<actions>") != NULL
                                     : a.extent != TW_PROMPT_NONE;
    rc = out->report ? tw_buf_finish(op, &a.text, &out->text) : tw_op_nomem(op);
done:
    if (rc)
        tw_prompt_clear(out);
    tw_buf_clear(&a.text);
    cJSON_Delete(a.scope);
    cJSON_Delete(a.sections);
    cJSON_Delete(a.switched_off);
    return rc;
}

void tw_prompt_clear(tw_prompt *prompt)
{
    free(prompt->text);
    cJSON_Delete(prompt->report);
    *prompt = (tw_prompt){0};
}
