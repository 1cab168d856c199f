/* The eight prompts as lists of sections, and the rules that choose among them. */
#pragma once

#include "prompts/prompts.h"

typedef struct {
    const char *path; /* under prompts/sections/; the last part is the section's name */
    bool tagged;      /* stands between <name> and </name> */
} tw_base_section;

typedef struct {
    const char *name;
    tw_output_mode mode;
    const tw_base_section *sections; /* ends with an empty entry */
    bool compact;                    /* the action list is one paragraph */
    bool calls_output_tool;
} tw_variant;

/* Ends with an empty entry. */
extern const tw_variant tw_variants[];

/* What stands in for a variant's sections under option "prompt-mode". */
extern const tw_base_section tw_minimal_sections[], tw_bare_sections[];

/* *rule says why, in words for a person. An unknown name in option "prompt" is TW_EUSAGE. */
tw_status tw_variant_choose(tw_op *op, const tw_prompt_inputs *inputs, const tw_variant **out,
                            const char **rule);
