#include "prompts/variants.h"

#include <string.h>

#include "base/model_traits.h"
#include "base/text/str.h"

#define STEM "system_prompt"

/* With the actions and the schema, this is in every request: keep the three under 12,000
 * characters.
 */
static const tw_base_section long_sections[] = {
    {"core/identity"},         {"core/rules"},
    {"long/inputs"},           {"long/browser_rules", true},
    {"long/action_sequences"}, {"core/pre_done_verification", true},
    {"core/output"},           {0},
};

/* Its models cache nothing under 4,096 tokens, so for them more teaching costs less. */
static const tw_base_section cacheable_sections[] = {
    {"core/identity"},
    {"core/rules", true},
    {"long/inputs", true},
    {"long/results", true},
    {"long/browser_rules", true},
    {"long/techniques", true},
    {"core/file_system", true},
    {"core/pre_done_verification", true},
    {"long/action_sequences", true},
    {"long/reasoning", true},
    {"long/examples", true},
    {"long/worked_steps", true},
    {"long/error_recovery", true},
    {"long/reminders", true},
    {"core/output", true},
    {0},
};

static const tw_base_section short_sections[] = {
    {"core/identity"}, {"short/essentials"},
    {"core/rules"},    {"core/pre_done_verification", true},
    {"core/output"},   {0},
};

static const tw_base_section tuned_sections[] = {
    {"core/identity"}, {"short/tuned"},
    {"core/rules"},    {"short/constraint_enforcement", true},
    {"core/output"},   {0},
};

const tw_base_section tw_minimal_sections[] = {
    {"core/identity"},
    {"short/essentials"},
    {"core/rules"},
    {"core/file_system", true},
    {"core/pre_done_verification", true},
    {"core/output"},
    {0},
};

const tw_base_section tw_bare_sections[] = {
    {"core/identity"},
    {"core/rules"},
    {"core/output"},
    {0},
};

enum {
    DEFAULT,
    NO_THINKING,
    ANTHROPIC_FLASH,
    FLASH,
    FLASH_ANTHROPIC,
    TUNED,
    TUNED_NO_THINKING,
    TUNED_FLASH
};

const tw_variant tw_variants[] = {
    [DEFAULT] = {STEM, TW_MODE_THINKING, long_sections},
    [NO_THINKING] = {STEM "_no_thinking", TW_MODE_NO_THINKING, long_sections},
    [ANTHROPIC_FLASH] = {STEM "_anthropic_flash", TW_MODE_FLASH, cacheable_sections},
    [FLASH] = {STEM "_flash", TW_MODE_FLASH, short_sections, .compact = true},
    [FLASH_ANTHROPIC] = {STEM "_flash_anthropic", TW_MODE_FLASH, short_sections, .compact = true,
                         .calls_output_tool = true},
    [TUNED] = {STEM "_browser_use", TW_MODE_THINKING, tuned_sections, .compact = true},
    [TUNED_NO_THINKING] = {STEM "_browser_use_no_thinking", TW_MODE_NO_THINKING, tuned_sections,
                           .compact = true},
    [TUNED_FLASH] = {STEM "_browser_use_flash", TW_MODE_FLASH, tuned_sections, .compact = true},
    {0},
};

/* "system_prompt_flash", "_flash" and "flash" are the same prompt. */
static const char *suffix_of(const char *name)
{
    if (tw_str_starts_nocase(name, STEM))
        name += strlen(STEM);
    return name + (*name == '_');
}

static const tw_variant *find_variant(const char *name)
{
    for (const tw_variant *variant = tw_variants; name && variant->name; variant++)
        if (tw_str_equal_nocase(suffix_of(variant->name), suffix_of(name)))
            return variant;
    return NULL;
}

static tw_status refuse_name(tw_op *op, const char *name)
{
    tw_buf names = {0};
    for (const tw_variant *variant = tw_variants; variant->name; variant++)
        tw_buf_printf(&names, "%s%s", names.size ? ", " : "", variant->name);
    tw_op_set_message(op, "--prompt: there is no prompt \"%s\"; choose one of %s", name,
                      tw_buf_text(&names));
    tw_buf_clear(&names);
    return TW_EUSAGE;
}

/* The fallback model counts, because it takes over with the same prompt. */
static bool refuses_written_reasoning(const tw_config *config, const char *model)
{
    return tw_model_traits_of(model).refuses_written_reasoning ||
           tw_model_traits_of(tw_config_text(config, "fallback-model")).refuses_written_reasoning;
}

tw_output_mode tw_output_mode_of(const tw_config *config, const char *provider, const char *model)
{
    const tw_variant *picked = find_variant(tw_config_text(config, "prompt"));
    tw_output_mode mode = picked ? picked->mode : TW_MODE_THINKING;
    if (mode == TW_MODE_FLASH || tw_config_flag(config, "flash") ||
        tw_str_equal(provider, "browser-use"))
        return TW_MODE_FLASH;
    if (tw_config_flag(config, "no-thinking") ||
        (!picked && refuses_written_reasoning(config, model)))
        return TW_MODE_NO_THINKING;
    return mode;
}

bool tw_prompt_is_tuned(const tw_config *config, const char *provider, const char *model)
{
    const tw_variant *picked = find_variant(tw_config_text(config, "prompt"));
    return picked ? picked->sections == tuned_sections
                  : tw_model_traits_of(model).browser_use_tuned ||
                        tw_str_equal(provider, "browser-use");
}

static int apply_rules(const tw_prompt_inputs *inputs, const char **rule)
{
    tw_output_mode mode = tw_output_mode_of(inputs->config, inputs->provider, inputs->model);
    tw_model_traits traits = tw_model_traits_of(inputs->model);
    if (traits.browser_use_tuned) {
        *rule = "the model is tuned on browser-use's short prompts";
        if (mode == TW_MODE_FLASH)
            return TUNED_FLASH;
        return mode == TW_MODE_THINKING ? TUNED : TUNED_NO_THINKING;
    }
    if (mode == TW_MODE_THINKING) {
        *rule = "thinking mode, the default";
        return DEFAULT;
    }
    if (mode == TW_MODE_NO_THINKING) {
        *rule = tw_config_flag(inputs->config, "no-thinking")
                    ? "--no-thinking"
                    : "the model thinks natively, and refuses to write its reasoning out";
        return NO_THINKING;
    }
    if (traits.long_flash_prompt) {
        *rule = "flash mode, and the model caches only a prompt of 4,096 tokens or more";
        return ANTHROPIC_FLASH;
    }
    if (tw_str_equal(inputs->provider, "anthropic")) {
        *rule = "flash mode with the provider anthropic";
        return FLASH_ANTHROPIC;
    }
    *rule = tw_config_flag(inputs->config, "flash") ? "flash mode"
                                                    : "the provider browser-use forces flash mode";
    return FLASH;
}

tw_status tw_variant_choose(tw_op *op, const tw_prompt_inputs *inputs, const tw_variant **out,
                            const char **rule)
{
    const char *name = tw_config_text(inputs->config, "prompt");
    if (!name) {
        *out = &tw_variants[apply_rules(inputs, rule)];
        return TW_OK;
    }
    *rule = "picked with --prompt";
    *out = find_variant(name);
    return *out ? TW_OK : refuse_name(op, name);
}
