/* A provider is one entry here, and its name in option "provider". */
#include "llm/providers.h"

#include <stdlib.h>

#include "base/text/str.h"

/* In the order in which their keys are looked for. */
static const tw_provider providers[] = {
    {"openai",
     &tw_wire_chat,
     "https://api.openai.com/v1",
     "OPENAI_BASE_URL",
     {"OPENAI_API_KEY"},
     .default_model = "gpt-6.2-sol",
     .model_prefix = "gpt-",
     .dialect = TW_DIALECT_STRICT,
     .has_responses_api = true},

    {"anthropic",
     &tw_wire_anthropic,
     "https://api.anthropic.com",
     "ANTHROPIC_BASE_URL",
     {"ANTHROPIC_API_KEY"},
     .default_model = "claude-sonnet-5-5",
     .model_prefix = "claude-",
     .first_format = TW_FORMAT_TOOL,
     .passes_cache_control = true},

    {"google",
     &tw_wire_google,
     "https://generativelanguage.googleapis.com",
     "GOOGLE_GEMINI_BASE_URL",
     {"GOOGLE_API_KEY", "GEMINI_API_KEY"},
     "x-goog-api-key",
     .default_model = "gemini-3.8-flash",
     .model_prefix = "gemini-",
     .dialect = TW_DIALECT_GEMINI},

    {"azure",
     &tw_wire_chat,
     NULL,
     "AZURE_OPENAI_ENDPOINT",
     {"AZURE_OPENAI_API_KEY"},
     "api-key",
     .default_model = "gpt-6.2-sol",
     .model_prefix = "gpt-",
     .dialect = TW_DIALECT_STRICT,
     .has_responses_api = true,
     .has_deployments = true},

    {"browser-use",
     &tw_wire_browser_use,
     "https://llm.api.browser-use.com",
     "BROWSER_USE_LLM_URL",
     {"BROWSER_USE_API_KEY"},
     .default_model = "bu-2-0",
     .model_prefix = "bu-"},

    {"openrouter",
     &tw_wire_chat,
     "https://openrouter.ai/api/v1",
     NULL,
     {"OPENROUTER_API_KEY"},
     .default_model = "openai/gpt-6.2-sol",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_OBJECT,
     .reports_cost = true,
     .passes_cache_control = true},

    /* It thinks by default, and then refuses a forced tool. */
    {"deepseek",
     &tw_wire_chat,
     "https://api.deepseek.com/v1",
     NULL,
     {"DEEPSEEK_API_KEY"},
     .default_model = "deepseek-flash",
     .model_prefix = "deepseek-",
     .first_format = TW_FORMAT_TOOL,
     .effort_style = TW_EFFORT_SWITCH,
     .refuses_forced_tool = true},

    {"groq",
     &tw_wire_chat,
     "https://api.groq.com/openai/v1",
     NULL,
     {"GROQ_API_KEY"},
     .default_model = "openai/gpt-oss-120b",
     .dialect = TW_DIALECT_STRICT},

    {"dashscope",
     &tw_wire_chat,
     "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
     NULL,
     {"DASHSCOPE_API_KEY"},
     .default_model = "qwen3.8-max",
     .model_prefix = "qwen",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_FLAG},

    {"ark",
     &tw_wire_chat,
     "https://ark.cn-beijing.volces.com/api/v3",
     NULL,
     {"ARK_API_KEY"},
     .default_model = "doubao-seed-2-1-pro-260915",
     .model_prefix = "doubao-",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_SWITCH},

    {"ollama",
     &tw_wire_ollama,
     "http://127.0.0.1:11434",
     "OLLAMA_HOST",
     {"OLLAMA_API_KEY"},
     .dialect = TW_DIALECT_GRAMMAR,
     .max_default_context = 32768,
     .local = true},

    /* It serves one model, whatever the request calls it. */
    {"llama.cpp",
     &tw_wire_chat,
     "http://127.0.0.1:8080/v1",
     NULL,
     {"LLAMA_API_KEY"},
     .default_model = "default",
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},

    {"vllm",
     &tw_wire_chat,
     "http://127.0.0.1:8000/v1",
     NULL,
     {"VLLM_API_KEY"},
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},

    {"lmstudio",
     &tw_wire_chat,
     "http://127.0.0.1:1234/v1",
     NULL,
     {"LM_API_TOKEN"},
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},
};

const tw_provider tw_embedding_server = {"the embedding server", &tw_wire_chat,
                                         .key_variables = {"EMBEDDING_API_KEY"}, .local = true};

const char *tw_provider_key_variable(const tw_provider *provider)
{
    for (size_t i = 0; i < TW_COUNT(provider->key_variables) && provider->key_variables[i]; i++)
        if (!tw_str_blank(getenv(provider->key_variables[i])))
            return provider->key_variables[i];
    return provider->key_variables[0];
}

const char *tw_provider_key(const tw_provider *provider)
{
    const char *key = getenv(tw_provider_key_variable(provider));

    return tw_str_blank(key) ? NULL : key;
}

const tw_provider *tw_provider_choose(const tw_config *config)
{
    const char *name = tw_config_text(config, "provider");
    const char *model = tw_config_text(config, "model");
    const tw_provider *first = NULL;

    for (const tw_provider *p = providers; p < providers + TW_COUNT(providers); p++) {
        if (tw_str_equal(name, p->name))
            return p;
        if (name || p->local || !tw_provider_key(p))
            continue;
        if (model && p->model_prefix && tw_str_starts_nocase(model, p->model_prefix))
            return p;
        if (!first)
            first = p;
    }
    return first || !tw_config_text(config, "base-url") ? first : &providers[0];
}

tw_llm_choice tw_llm_choose(const tw_config *config)
{
    const tw_provider *provider = tw_provider_choose(config);
    const char *model = tw_config_text(config, "model");

    if (!provider)
        return (tw_llm_choice){NULL, model};
    return (tw_llm_choice){provider->name, model ? model : provider->default_model};
}
