/* What a model's name says about it, from one table. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool browser_use_tuned; /* trained on the short _browser_use prompts */
    bool long_flash_prompt; /* caches only a prefix of 4,096 tokens or more */
    bool takes_images;
    bool clicks_by_coordinates;
    int image_width, image_height; /* what screenshots are scaled to; 0 keeps the viewport's */
    int context_tokens; /* on the safe side; tw_llm_context_tokens() also heeds the options */
    bool takes_temperature;
    bool takes_forced_tool;
    bool needs_responses_api; /* at OpenAI and Azure */
    bool thinks_by_budget;    /* takes a number of thinking tokens, and no effort */
    bool takes_cache_marks;
    bool refuses_written_reasoning; /* thinks natively, and refuses a reply field for it */
    bool sees_schema;               /* its maker shows it the reply's schema */
    bool is_claude;
} tw_model_traits;

/* Ignores letter case and gateway prefixes. NULL or an unknown name gives the defaults. */
tw_model_traits tw_model_traits_of(const char *model);
