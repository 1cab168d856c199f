/* Picks one of the eight system prompts and assembles it from sections. */
#pragma once

#include "base/config.h"
#include "base/text/charset.h"

typedef enum { TW_MODE_THINKING, TW_MODE_NO_THINKING, TW_MODE_FLASH } tw_output_mode;

/* From the options, any prompt that was picked outright, the provider and the model. Both names
 * may be NULL. */
tw_output_mode tw_output_mode_of(const tw_config *config, const char *provider, const char *model);

/* Whether the model, or the prompt that was picked for it, is tuned on browser-use. */
bool tw_prompt_is_tuned(const tw_config *config, const char *provider, const char *model);

/* How much of the prompt option "prompt-mode" keeps. */
typedef enum { TW_PROMPT_FULL, TW_PROMPT_MINIMAL, TW_PROMPT_NONE } tw_prompt_extent;

tw_prompt_extent tw_prompt_extent_of(const tw_config *config);

/* Where an added section goes: after the base prompt, in this order, stable parts first.
 * A minimal prompt keeps the first slot and the last; with "none", only the last stays. */
typedef enum {
    TW_SLOT_TOOLS,
    TW_SLOT_SKILLS,
    TW_SLOT_CONTEXT,
    TW_SLOT_MEMORY,
    TW_SLOT_CALLER
} tw_prompt_slot;

typedef struct {
    tw_prompt_slot slot;
    const char *name;
    const char *source; /* a file or an option, for --explain */
    const char *text;   /* an empty section vanishes */
    size_t cut_chars;   /* how much of the source was left out */
} tw_prompt_section;

typedef struct {
    const tw_config *config;
    const char *provider; /* both may be NULL */
    const char *model;
    const char *actions_text;  /* one line for each action, from the registry */
    const cJSON *actions;      /* [{name, terminates_sequence}] */
    const char *output_format; /* the reply's fields, from the mode's schema */
    const tw_prompt_section *sections;
    size_t section_count;
    tw_decoding *decoding; /* for a system file; may be NULL */
} tw_prompt_inputs;

typedef struct {
    char *text;
    bool lists_actions;
    /* {variant, rule, mode, switched_off, sections: [{name, source, chars, cut_chars}], chars} */
    cJSON *report;
} tw_prompt;

tw_status tw_prompt_build(tw_op *op, const tw_prompt_inputs *inputs, tw_prompt *out);
void tw_prompt_clear(tw_prompt *prompt);
